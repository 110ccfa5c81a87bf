//! The parts of registers that instruction selection reads, writes and puts together.
//!
//! A target's tables list many more, such as the upper half of an x86 register, that no pass is
//! meant to meet.

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Instruction, Name, Operand, RegisterOperand};

use super::selected_probe::{SelectedProbe, copy, number};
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
    pub(super) fn learn(&mut self, probe: &mut SelectedProbe<'_>) {
        let moves_parts = |instruction: &&Instruction| {
            matches!(
                &*instruction.opcode,
                "COPY" | "REG_SEQUENCE" | "INSERT_SUBREG"
            )
        };
        let instructions: Vec<_> = probe
            .function
            .instructions()
            .filter(moves_parts)
            .cloned()
            .collect();
        for instruction in &instructions {
            if let Some((to, from)) = copy(instruction) {
                let read = from
                    .subregister
                    .as_ref()
                    .and_then(|index| part_of(probe, from, index, to));
                add(&mut self.readable, read);
            } else if let Some(parts) = written_parts(probe, instruction) {
                if instruction.opcode == "REG_SEQUENCE" {
                    add(&mut self.sequences, [parts.clone()]);
                }
                add(&mut self.writable, parts.clone());
                add(&mut self.readable, parts);
            }
        }
    }

    pub(super) fn allow_write(
        &mut self,
        [whole, index, class]: [&str; 3],
        target: &Description,
        sorts: &mut Sorts,
    ) {
        add(&mut self.writable, part(whole, index, class, target, sorts));
    }
}

/// AMDGPU's selection puts whole registers into 16-bit parts, and counts on its next pass to mend
/// that. Where the operands are other values than it expects, that pass cannot. An intrinsic with a
/// type that it is not meant for may get more parts than its register has.
pub(super) fn overfills_a_part(probe: &SelectedProbe<'_>) -> bool {
    let target = probe.target;
    let bits = |index: &str| target.subreg_indices.get(index)?.bits.map(u32::from);
    let size = |value: &RegisterOperand| match &value.subregister {
        Some(index) => bits(index),
        None => Some(
            target
                .classes
                .get(probe.registers.class(&value.register)?)?
                .bits,
        ),
    };
    let overfills = |pair: &[Operand]| match pair {
        [Operand::Register(value), Operand::SubregisterIndex(index)] => {
            bits(index).is_some_and(|room| size(value) > Some(room))
        }
        _ => false,
    };
    let instructions = probe.function.instructions();
    let mut sequences = instructions.filter(|one| one.opcode == "REG_SEQUENCE");
    sequences.any(|sequence| {
        let room = sequence.defs().next().and_then(size);
        let parts = sequence.uses().map(size).sum::<Option<u32>>();
        sequence.operands.windows(2).any(overfills) || room.is_some() && parts > room
    })
}

fn add<T: PartialEq>(known: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}

/// None for an insertion into nothing, which does not show that the rest would stay.
fn written_parts(probe: &mut SelectedProbe<'_>, instruction: &Instruction) -> Option<Vec<Part>> {
    let (whole, mut pairs) = instruction.operands.split_first()?;
    if instruction.opcode == "INSERT_SUBREG" {
        let base = pairs.split_off_first()?.as_register().and_then(number)?;
        probe
            .definition(base)
            .filter(|base| base.opcode != "IMPLICIT_DEF")?;
    }
    let part = |pair: &[Operand]| match pair {
        [Operand::Register(value), Operand::SubregisterIndex(index)] => {
            part_of(probe, whole.as_register()?, index, value)
        }
        _ => None,
    };
    pairs.chunks(2).map(part).collect()
}

fn part_of(
    probe: &mut SelectedProbe<'_>,
    whole: &RegisterOperand,
    index: &str,
    value: &RegisterOperand,
) -> Option<Part> {
    let class = |operand: &RegisterOperand| probe.registers.class(&operand.register);
    part(
        class(whole)?,
        index,
        class(value)?,
        probe.target,
        probe.sorts,
    )
}

/// None if a value of `class` could not live in that part, as a scalar cannot in a vector register.
fn part(
    whole: &str,
    index: &str,
    class: &str,
    target: &Description,
    sorts: &mut Sorts,
) -> Option<Part> {
    let subreg = target
        .classes
        .get(whole)?
        .subreg(target.subreg_indices.id(index)?)?;
    let (seen, natural) = (target.classes.id(class)?, subreg.part?);
    target.common_subclass(seen, natural)?;
    (target.classes[natural].members.len() >= FEWEST_REGISTERS).then_some(())?;
    Some(Part {
        whole: sorts.of_class(subreg.supported_by, target)?,
        index: index.into(),
        sort: sorts.of_class(seen, target)?,
    })
}
