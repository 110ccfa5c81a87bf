//! The blocks that a patch has changed.
//!
//! A patch moves all the code after it, and shifts the line numbers in its file's assertions. So code is
//! compared without its addresses, and without the blocks that name a source file. In a function that
//! differs, the compiler has also chosen other registers, so its blocks are compared loosely first.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use iced_x86::{Instruction, Mnemonic, OpKind, Register};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Binary, extents, reads_memory};

/// If more of the functions differ than this, and more than a few, the builds are not one patch apart.
const MOST_CHANGED: f64 = 0.05;
const FEW: usize = 100;
const SOURCE_FILES: [&str; 4] = [".cpp", ".h", ".inc", ".def"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Detail {
    /// What is computed, with which constants and calls.
    Operations,
    Registers,
    /// Where each branch goes, too.
    Branches,
}

struct Code<'a> {
    binary: &'a Binary<'a>,
    names: HashMap<u64, String>,
    blocks: Vec<Range<u64>>,
    /// The indices of the blocks of each.
    functions: Vec<Range<usize>>,
}

/// A block, by its index, with what it is compared by.
type Print = (usize, u64);

/// Whether it only moves a value between registers and the stack, or control to where its block went.
fn is_housekeeping(instruction: &Instruction) -> bool {
    let is_local = |operand| match instruction.op_kind(operand) {
        OpKind::Memory => is_on_stack(instruction),
        kind => kind == OpKind::Register,
    };
    match instruction.mnemonic() {
        Mnemonic::Push | Mnemonic::Pop => true,
        Mnemonic::Add | Mnemonic::Sub => instruction.op0_register() == Register::RSP,
        Mnemonic::Mov | Mnemonic::Movaps | Mnemonic::Lea => is_local(0) && is_local(1),
        _ => false,
    }
}

fn is_on_stack(instruction: &Instruction) -> bool {
    matches!(instruction.memory_base(), Register::RSP | Register::RBP)
}

impl<'a> Code<'a> {
    fn of(binary: &'a Binary<'a>, names: HashMap<u64, String>) -> Code<'a> {
        let (blocks, functions) = binary.layout(&binary.function_starts());
        Code {
            binary,
            names,
            functions,
            blocks: extents(&blocks, binary.text.end).collect(),
        }
    }

    /// Those of its blocks in which there is anything to compare.
    fn prints(&self, function: &Range<usize>, detail: Detail) -> impl Iterator<Item = Print> {
        let blocks = function.clone();
        blocks.filter_map(move |block| Some((block, self.print(function, block, detail)?)))
    }

    fn print(&self, function: &Range<usize>, block: usize, detail: Detail) -> Option<u64> {
        let own = &self.blocks[function.clone()];
        let (mut hasher, mut is_empty) = (DefaultHasher::new(), true);
        for instruction in self.binary.instructions(self.blocks[block].clone()) {
            let target = instruction.near_branch_target();
            let successor = own.binary_search_by_key(&target, |block| block.start).ok();
            let is_jump = successor.is_some() && instruction.mnemonic() == Mnemonic::Jmp;
            if detail == Detail::Operations && (is_jump || is_housekeeping(&instruction)) {
                continue;
            }
            is_empty = false;
            instruction.mnemonic().hash(&mut hasher);
            match successor {
                Some(successor) if detail == Detail::Branches => {
                    (function.start + successor)
                        .wrapping_sub(block)
                        .hash(&mut hasher);
                }
                Some(_) => {}
                None => (0..instruction.op_count())
                    .try_for_each(|index| self.operand(&instruction, index, detail, &mut hasher))?,
            }
        }
        (!is_empty).then(|| hasher.finish())
    }

    /// None if it names a source file.
    fn operand(
        &self,
        instruction: &Instruction,
        index: u32,
        detail: Detail,
        hasher: &mut impl Hasher,
    ) -> Option<()> {
        let (binary, is_exact) = (self.binary, detail >= Detail::Registers);
        match (
            binary.address_in(instruction, index),
            instruction.op_kind(index),
        ) {
            (Some(address), _) if reads_memory(instruction, index) => {
                // An index may lead into a table of addresses.
                let is_whole = instruction.memory_index() == Register::None;
                let bytes = binary.constant_at(address).filter(|_| is_whole);
                let size = instruction.memory_size().size();
                bytes.and_then(|bytes| bytes.get(..size)).hash(hasher);
            }
            (Some(address), _) => match (self.names.get(&address), binary.string_at(address)) {
                // Lambdas are numbered, and a compiler numbers its own copies of a function.
                (Some(name), _) => (name.bytes().take_while(|&byte| byte != b'.'))
                    .filter(|byte| !byte.is_ascii_digit())
                    .for_each(|byte| hasher.write_u8(byte)),
                (_, Some(text)) if SOURCE_FILES.iter().any(|end| text.ends_with(end)) => {
                    return None;
                }
                // An entry of a jump table may look like a short string.
                (_, text) => text
                    .filter(|text| text.len() > size_of::<u32>())
                    .hash(hasher),
            },
            (None, OpKind::Register) if is_exact => instruction.op_register(index).hash(hasher),
            (None, OpKind::Register) => instruction.op_register(index).size().hash(hasher),
            (None, OpKind::Memory) => {
                if is_exact {
                    (instruction.memory_base(), instruction.memory_index()).hash(hasher);
                }
                if is_exact || !is_on_stack(instruction) {
                    instruction.memory_displacement64().hash(hasher);
                }
                (instruction.memory_index_scale(), instruction.memory_size()).hash(hasher);
            }
            (None, _) => instruction.try_immediate(index).ok().hash(hasher),
        }
        Some(())
    }

    fn function_prints(&self) -> Vec<u64> {
        let print = |function| {
            let mut hasher = DefaultHasher::new();
            let blocks = self.prints(function, Detail::Branches);
            blocks.for_each(|(_, print)| hasher.write_u64(print));
            hasher.finish()
        };
        self.functions.iter().map(print).collect()
    }

    /// The functions whose print, among `own`, is not among `others`.
    fn without(&self, own: &[u64], others: &[u64]) -> Vec<&Range<usize>> {
        let others = HashSet::<_>::from_iter(others);
        let all = self.functions.iter().zip(own);
        let left = all.filter(|(_, print)| !others.contains(print));
        left.map(|(function, _)| function).collect()
    }
}

/// The numbers of those blocks of `new`. None if the two differ by more than a patch.
pub(crate) fn changed_blocks(old: &Binary<'_>, new: &Binary<'_>) -> Option<Vec<u32>> {
    let exported = || (old.exported_names(), new.exported_names());
    let names = old
        .all_names()
        .zip(new.all_names())
        .unwrap_or_else(exported);
    let (old, new) = (Code::of(old, names.0), Code::of(new, names.1));
    let (before, after) = (old.function_prints(), new.function_prints());
    let (gone, mut unexplained) = (old.without(&before, &after), new.without(&after, &before));
    if unexplained.len() > FEW.max((after.len() as f64 * MOST_CHANGED) as usize) {
        return None;
    }
    let (came, mut changed) = (unexplained.clone(), BTreeSet::new());
    for detail in [Detail::Operations, Detail::Registers, Detail::Branches] {
        let [before, after] = [(&old, &gone), (&new, &came)].map(|(code, functions)| {
            Vec::from_iter(functions.iter().flat_map(|one| code.prints(one, detail)))
        });
        let differing = differing(&before, &after);
        unexplained.retain(|&function| {
            let mut own = differing.range(function.clone()).peekable();
            let is_alike = own.peek().is_none();
            changed.extend(own.map(|&block| block as u32));
            is_alike
        });
    }
    Some(Vec::from_iter(changed))
}

/// The blocks of `after` that are new, and those that have lost the blocks after them. One that has
/// only moved is neither.
fn differing(before: &[Print], after: &[Print]) -> BTreeSet<usize> {
    let hashes = |prints: &[Print]| Vec::from_iter(prints.iter().map(|&(_, hash)| hash));
    let (old, new) = (hashes(before), hashes(after));
    let mut surplus = HashMap::<u64, isize>::new();
    for (hashes, step) in [(&new, 1), (&old, -1)] {
        for &hash in hashes {
            *surplus.entry(hash).or_default() += step;
        }
    }
    let mut blocks = BTreeSet::new();
    for edit in capture_diff_slices(Algorithm::Patience, &old, &new) {
        let (tag, removed, added) = edit.as_tag_tuple();
        if tag == DiffTag::Delete && old[removed].iter().any(|hash| surplus[hash] < 0) {
            blocks.extend(after.get(added.start.saturating_sub(1)).map(|one| one.0));
        } else if tag != DiffTag::Equal {
            let unmatched = after[added].iter().filter(|(_, hash)| surplus[hash] > 0);
            blocks.extend(unmatched.map(|&(block, _)| block));
        }
    }
    blocks
}
