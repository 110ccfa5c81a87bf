//! Other immediates. No table says which are legal, so they come from what LLVM has selected for the same
//! operand of the same opcode.

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Instruction, MemoryAttribute, Operand};

use super::Site;
use crate::Dice;

/// With fewer, nothing says that the values between them are legal.
const LEAST_OFFSETS: usize = 3;
/// A scale, a shift or a mode stays below this.
const LEAST_SPAN: i64 = 16;

impl Site<'_> {
    /// For each operand of the instruction, the values that it has where all its other immediates are the
    /// same, in order. One immediate may restrict another.
    fn seen(&self) -> Vec<Vec<i64>> {
        let here = self.here();
        let mut seen = vec![Vec::new(); here.operands.len()];
        let all = self
            .material
            .donors
            .iter()
            .chain([&*self.function])
            .flat_map(|function| function.instructions());
        for other in all.filter(|other| {
            other.opcode == here.opcode && other.operands.len() == here.operands.len()
        }) {
            let mut differing =
                (0..seen.len()).filter(|&index| immediate(here, index) != immediate(other, index));
            if let (Some(index), None) = (differing.next(), differing.next()) {
                seen[index].extend(
                    immediate(here, index)
                        .zip(immediate(other, index))
                        .into_iter()
                        .flat_map(<[i64; 2]>::from),
                );
            }
        }
        let operands = self
            .target
            .opcodes
            .get(&here.opcode)
            .map_or(&[][..], |opcode| &opcode.operands);
        for (index, values) in seen.iter_mut().enumerate() {
            values.retain(|_| {
                operands
                    .get(index)
                    .is_some_and(|operand| !operand.predicate)
            });
            values.sort_unstable();
            values.dedup();
        }
        seen
    }

    /// The access, to the bytes beside its own or overlapping them.
    pub(super) fn beside(&self, dice: &mut Dice) -> Option<Instruction> {
        let here = self.here();
        let ([memory], true) = (
            &here.memory[..],
            here.operands
                .iter()
                .all(|operand| matches!(operand, Operand::Register(_) | Operand::Immediate(_))),
        ) else {
            return None;
        };
        let is_offset = |(_, values): &(usize, Vec<i64>)| {
            values.len() >= LEAST_OFFSETS
                && values[values.len() - 1].saturating_sub(values[0]) >= LEAST_SPAN
        };
        let (index, values) = self
            .seen()
            .into_iter()
            .enumerate()
            .find(is_offset)
            .filter(|_| memory.pointer.is_none() && memory.ordering.is_none())?;
        let stride = values
            .iter()
            .map(|value| 1_i64 << value.trailing_zeros().min(5))
            .min()?;
        let offset =
            immediate(here, index)?.checked_add(stride * dice.pick(&[1, 1, -1, 2, -2, 4, 8])?)?;
        let mut beside = here.clone();
        beside.operands[index] = Operand::Immediate(offset);
        beside.memory[0]
            .attributes
            .retain(|attribute| matches!(attribute, MemoryAttribute::AddressSpace(_)));
        (values[0]..=values[values.len() - 1])
            .contains(&offset)
            .then_some(beside)
    }
}

fn immediate(instruction: &Instruction, index: usize) -> Option<i64> {
    match instruction.operands[index] {
        Operand::Immediate(value) => Some(value),
        _ => None,
    }
}

/// To the least or the greatest that was seen, or to the one nearest to that of an earlier instruction.
pub(super) fn change(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    // Those of a generic instruction depend on its types, and an offset on what its memory operand says.
    let is_free = site
        .here()
        .memory
        .iter()
        .all(|memory| memory.pointer.is_none())
        && !site
            .here()
            .operands
            .iter()
            .any(|operand| matches!(operand, Operand::Stack(_)));
    site.target
        .opcodes
        .get(&site.here().opcode)
        .filter(|opcode| {
            is_free && !opcode.is(Traits::GENERIC | Traits::VARIADIC) && site.is_selected_ssa()
        })?;
    let seen = Vec::from_iter(
        site.seen()
            .into_iter()
            .enumerate()
            .filter(|(_, values)| values.len() > 1),
    );
    let (operand, values) = dice.pick(&seen)?;
    let earlier = site.function.blocks[site.block].instructions[..site.index]
        .iter()
        .rev();
    let neighbour = earlier
        .flat_map(|one| &one.operands)
        .find_map(Operand::as_immediate)
        .filter(|_| dice.chance(0.5));
    let wanted = neighbour.or(dice.pick(&[i64::MIN, i64::MAX]).copied())?;
    let (index, value) = (
        site.index,
        *values.iter().min_by_key(|value| value.abs_diff(wanted))?,
    );
    site.instructions()[index].operands[*operand] = Operand::Immediate(value);
    Some(())
}
