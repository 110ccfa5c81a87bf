//! The parts of registers that instruction selection reads, writes and puts together.
//!
//! A target's tables list many more, such as the upper half of an x86 register, that no pass is
//! meant to meet.

use mirfuzz_mir::target::{Class, Description, Id};
use mirfuzz_mir::{Instruction, Name, Operand, Register};

use super::lesson::{Lesson, number};
use super::{Sort, Sorts};

/// A part with fewer registers to live in, such as x86's `$ah`, is read only by special code.
const FEWEST_REGISTERS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Part {
    pub(crate) whole: Sort,
    pub(crate) index: Name,
    pub(crate) sort: Sort,
}

#[derive(Debug, Default)]
pub(crate) struct Tuples {
    pub(crate) readable: Vec<Part>,
    /// Those that can be written while the rest stays.
    pub(crate) writable: Vec<Part>,
    /// The operands of each form of `REG_SEQUENCE`.
    pub(crate) sequences: Vec<Vec<Part>>,
}

impl Tuples {
    pub(super) fn learn(&mut self, lesson: &mut Lesson<'_>) {
        let has_parts = |instruction: &&Instruction| {
            indices(instruction).next().is_some()
                || instruction
                    .uses()
                    .any(|operand| operand.subregister.is_some())
        };
        let instructions: Vec<_> = lesson
            .function
            .instructions()
            .filter(has_parts)
            .cloned()
            .collect();
        for instruction in &instructions {
            for operand in instruction.uses() {
                let read = operand
                    .subregister
                    .as_ref()
                    .and_then(|index| part_of(lesson, &operand.register, index));
                add(&mut self.readable, read);
            }
            let Some(whole) = instruction.defs().next() else {
                continue;
            };
            let parts = indices(instruction).map(|index| part_of(lesson, &whole.register, index));
            let Some(parts) = parts.collect::<Option<Vec<_>>>() else {
                continue;
            };
            let keeps_rest = match &*instruction.opcode {
                "REG_SEQUENCE" => {
                    add(&mut self.sequences, [parts.clone()]);
                    true
                }
                "INSERT_SUBREG" => {
                    let base = instruction
                        .uses()
                        .next()
                        .and_then(number)
                        .and_then(|base| lesson.definition(base));
                    base.is_some_and(|base| base.opcode != "IMPLICIT_DEF")
                }
                _ => false,
            };
            if keeps_rest {
                add(&mut self.writable, parts.clone());
                add(&mut self.readable, parts);
            }
        }
    }

    pub(super) fn allow_write(
        &mut self,
        class: &str,
        index: &str,
        target: &Description,
        sorts: &mut Sorts,
    ) {
        let part = target
            .classes
            .id(class)
            .and_then(|class| part(class, index, target, sorts));
        add(&mut self.writable, part);
    }
}

fn add<T: PartialEq>(known: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}

fn indices(instruction: &Instruction) -> impl Iterator<Item = &Name> {
    instruction
        .operands
        .iter()
        .filter_map(|operand| match operand {
            Operand::SubregisterIndex(index) => Some(index),
            _ => None,
        })
}

fn part_of(lesson: &mut Lesson<'_>, register: &Register, index: &str) -> Option<Part> {
    let class = lesson
        .target
        .classes
        .id(lesson.registers.class(register)?)?;
    part(class, index, lesson.target, lesson.sorts)
}

fn part(class: Id<Class>, index: &str, target: &Description, sorts: &mut Sorts) -> Option<Part> {
    let subreg = target.classes[class].subreg(target.subreg_indices.id(index)?)?;
    (target.classes[subreg.part?].members.len() >= FEWEST_REGISTERS).then_some(())?;
    Some(Part {
        whole: sorts.of_class(subreg.supported_by, target)?,
        index: index.into(),
        sort: sorts.of_class(subreg.part?, target)?,
    })
}
