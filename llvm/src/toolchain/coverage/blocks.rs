//! Finds the basic blocks of an x86-64 ELF file, by one linear sweep over its code.
//!
//! Compilers for x86-64 keep jump tables out of `.text`, so the sweep stays in step. A block that
//! is entered only through such a table is found because it follows a jump or a return.

use std::fs::File;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind};
use object::read::elf::ElfFile64;
use object::{Architecture, Endianness, Object, ObjectSection, ObjectSegment, ReadCache};

type Reader<'a> = ReadCache<&'a File>;

fn parse<'a>(
    file: &'a Reader<'a>,
) -> Result<ElfFile64<'a, Endianness, &'a Reader<'a>>, &'static str> {
    ElfFile64::parse(file)
        .ok()
        .filter(|elf| elf.architecture() == Architecture::X86_64)
        .ok_or("is no x86-64 ELF file")
}

/// How much of the file the loader reads. Gigabytes of debug information may follow.
pub(super) fn loaded_length(file: &File) -> Result<u64, &'static str> {
    let file = ReadCache::new(file);
    let elf = parse(&file)?;
    let ranges = elf.segments().map(|segment| segment.file_range());
    Ok(ranges
        .map(|(start, length)| start + length)
        .max()
        .unwrap_or(0))
}

/// Where each block starts in the file, in order.
pub(super) fn of_file(file: &File) -> Result<Vec<u32>, &'static str> {
    let file = ReadCache::new(file);
    let elf = parse(&file)?;
    let text = elf.section_by_name(".text");
    let (start, code) = text
        .and_then(|text| Some((text.file_range()?.0, text.data().ok()?)))
        .ok_or("has no .text section")?;
    u32::try_from(start + code.len() as u64).map_err(|_| "has more than 4 GiB of code")?;
    let in_file = |offset: usize| start as u32 + offset as u32;
    Ok(of_code(code).into_iter().map(in_file).collect())
}

fn of_code(code: &[u8]) -> Vec<usize> {
    let mut is_instruction = vec![false; code.len()];
    let mut leaders = Vec::new();
    let mut decoder = Decoder::new(64, code, DecoderOptions::NONE);
    let mut instruction = Instruction::default();
    let mut follows_branch = true;
    while decoder.can_decode() {
        decoder.decode_out(&mut instruction);
        let mnemonic = instruction.mnemonic();
        if matches!(mnemonic, Mnemonic::Nop | Mnemonic::Int3 | Mnemonic::INVALID) {
            continue;
        }
        let offset = instruction.ip() as usize;
        is_instruction[offset] = true;
        if follows_branch {
            leaders.push(offset);
        }
        let is_direct = instruction.op0_kind() == OpKind::NearBranch64;
        if is_direct {
            leaders.push(instruction.near_branch64() as usize);
        }
        follows_branch = is_direct && mnemonic != Mnemonic::Call
            || matches!(mnemonic, Mnemonic::Jmp | Mnemonic::Ret | Mnemonic::Ud2);
    }
    // Taking the mark also drops a leader that comes twice.
    leaders.retain(|&offset| is_instruction.get_mut(offset).is_some_and(std::mem::take));
    leaders.sort_unstable();
    leaders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_start_at_targets_and_after_branches_but_not_in_padding() {
        let code = [
            &[0x85, 0xff][..],         // 0: test edi, edi
            &[0x74, 0x07],             // 2: je 11
            &[0xe8, 0x05, 0, 0, 0],    // 4: call 14
            &[0xff, 0xc0],             // 9: inc eax
            &[0xc3],                   // 11: ret
            &[0xcc, 0x90],             // 12: padding
            &[0xeb, 0xf5],             // 14: jmp 5, which is inside the call
            &[0xe9, 0, 0, 0xff, 0x7f], // 16: jmp far outside
        ];
        assert_eq!(of_code(&code.concat()), [0, 4, 11, 14, 16]);
    }

    #[test]
    fn a_script_has_no_blocks() {
        let mut script = tempfile::tempfile().unwrap();
        std::io::Write::write_all(&mut script, b"#!/bin/sh\n").unwrap();
        assert_eq!(of_file(&script), Err("is no x86-64 ELF file"));
    }
}
