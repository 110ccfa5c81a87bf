//! The machine code of a build, read from its x86-64 ELF file: its blocks, its functions, its passes,
//! and what differs from the code of another build.

mod blocks;
mod difference;
mod functions;
mod lines;
mod map;
mod passes;

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use object::read::elf::{ElfFile64, ElfSection64};
use object::{
    Architecture, Endianness, Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol,
    ObjectSymbolTable, ReadCache, RelocationTarget, SectionKind,
};

pub(crate) use difference::changed_blocks;
pub(crate) use functions::with_symbols;
pub use lines::{Lines, Place};
pub use map::{CodeMap, Function};

use crate::Error;

type Elf<'a> = ElfFile64<'a, Endianness, &'a ReadCache<File>>;
type Section<'a> = ElfSection64<'a, 'a, Endianness, &'a ReadCache<File>>;

/// Only what is asked for is read, since gigabytes of debug information may follow the code.
pub(crate) struct Binary<'a> {
    path: &'a Path,
    elf: &'a Elf<'a>,
    /// The addresses of `code`.
    text: Range<u64>,
    code: &'a [u8],
    /// Where `code` is in the file.
    offset: u64,
    /// Those that are loaded, with their addresses.
    sections: Vec<(Range<u64>, Section<'a>)>,
}

impl Binary<'_> {
    pub(crate) fn read<T>(
        path: &Path,
        work: impl FnOnce(&Binary<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let unfit = |reason: &str| Error::NoCoverage(format!("{} {reason}", path.display()));
        let file = File::open(path).map_err(|cause| unfit(&format!("cannot be read: {cause}")))?;
        let file = ReadCache::new(file);
        let elf = Elf::parse(&file)
            .ok()
            .filter(|elf| elf.architecture() == Architecture::X86_64)
            .ok_or_else(|| unfit("is no x86-64 ELF file"))?;
        let (address, offset, code) = elf
            .section_by_name(".text")
            .and_then(|text| Some((text.address(), text.file_range()?.0, text.data().ok()?)))
            .ok_or_else(|| unfit("has no .text section"))?;
        u32::try_from(offset + code.len() as u64)
            .map_err(|_| unfit("has more than 4 GiB of code"))?;
        let loaded = elf.sections().filter(|section| {
            section.address() != 0 && section.kind() != SectionKind::UninitializedTls
        });
        let placed = |one: &Section<'_>| one.address()..one.address() + one.size();
        work(&Binary {
            path,
            elf: &elf,
            text: address..address + code.len() as u64,
            code,
            offset,
            sections: loaded.map(|one| (placed(&one), one)).collect(),
        })
    }

    /// How much of the file the loader reads.
    pub(crate) fn loaded_length(&self) -> u64 {
        let ranges = self.elf.segments().map(|segment| segment.file_range());
        let ends = ranges.map(|(start, length)| start + length);
        ends.max().unwrap_or(0)
    }

    /// Where each block starts in the file, in order.
    pub(crate) fn block_offsets(&self) -> Vec<u32> {
        let starts = self.blocks(&self.function_starts()).into_iter();
        let in_file = |address| (address - self.text.start + self.offset) as u32;
        starts.map(in_file).collect()
    }

    /// Where each block starts, and the indices of the blocks of each function that starts at `entries`.
    fn layout(&self, entries: &[u64]) -> (Vec<u64>, Vec<Range<usize>>) {
        let starts = self.blocks(entries);
        let first_from = |address| starts.partition_point(|&start| start < address);
        let functions = extents(entries, self.text.end);
        let functions =
            Vec::from_iter(functions.map(|own| first_from(own.start)..first_from(own.end)));
        (starts, functions)
    }

    /// Without padding.
    fn instructions(&self, addresses: Range<u64>) -> impl Iterator<Item = Instruction> {
        let within = |address| (address - self.text.start) as usize;
        let code = &self.code[within(addresses.start)..within(addresses.end)];
        decoded(code, addresses.start)
    }

    fn section_of(&self, address: u64) -> Option<&Section<'_>> {
        let mut all = self.sections.iter();
        Some(&all.find(|(range, _)| range.contains(&address))?.1)
    }

    /// From `address` to the end of its section.
    fn bytes_at(&self, address: u64) -> Option<&[u8]> {
        let section = self.section_of(address)?;
        let bytes = section.data().ok()?;
        bytes.get((address - section.address()) as usize..)
    }

    /// The same, if they are data that never changes.
    fn constant_at(&self, address: u64) -> Option<&[u8]> {
        let kind = self.section_of(address)?.kind();
        matches!(
            kind,
            SectionKind::ReadOnlyData | SectionKind::ReadOnlyString
        )
        .then(|| self.bytes_at(address))?
    }

    fn string_at(&self, address: u64) -> Option<&str> {
        let bytes = self.constant_at(address)?;
        let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        let length = bytes.iter().position(|byte| !is_text(byte))?;
        (length > 0 && bytes[length] == 0).then(|| str::from_utf8(&bytes[..length]).ok())?
    }

    /// The address that an operand names. Only code that cannot be moved has any as a plain number.
    fn address_in(&self, instruction: &Instruction, operand: u32) -> Option<u64> {
        let number = match instruction.op_kind(operand) {
            OpKind::NearBranch64 => return Some(instruction.near_branch64()),
            OpKind::Memory if instruction.memory_base() == Register::RIP => {
                return Some(instruction.memory_displacement64());
            }
            OpKind::Memory => instruction.memory_displacement64(),
            _ => instruction.try_immediate(operand).ok()?,
        };
        let is_fixed = self.elf.kind() == ObjectKind::Executable;
        (is_fixed && self.section_of(number).is_some()).then_some(number)
    }

    /// The pointers that the loader writes, by their addresses. Any other stands in the file.
    fn relocated_pointers(&self) -> HashMap<u64, u64> {
        let symbols = self.elf.dynamic_symbol_table();
        let relocations = self.elf.dynamic_relocations().into_iter().flatten();
        let pointers = relocations.filter_map(|(address, relocation)| {
            let base = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    symbols.as_ref()?.symbol_by_index(index).ok()?.address()
                }
                _ => 0,
            };
            Some((address, base.wrapping_add_signed(relocation.addend())))
        });
        pointers.collect()
    }
}

fn decoded(code: &[u8], address: u64) -> impl Iterator<Item = Instruction> {
    let all = Decoder::with_ip(64, code, address, DecoderOptions::NONE).into_iter();
    all.filter(|instruction| {
        !matches!(
            instruction.mnemonic(),
            Mnemonic::Nop | Mnemonic::Int3 | Mnemonic::INVALID
        )
    })
}

/// Whether its operand is what stands at an address, and not the address.
fn reads_memory(instruction: &Instruction, operand: u32) -> bool {
    instruction.op_kind(operand) == OpKind::Memory && instruction.mnemonic() != Mnemonic::Lea
}

/// Each of `starts` up to the next, and the last up to `end`.
fn extents(starts: &[u64], end: u64) -> impl Iterator<Item = Range<u64>> {
    let ends = starts.iter().copied().skip(1).chain([end]);
    starts.iter().zip(ends).map(|(&start, end)| start..end)
}
