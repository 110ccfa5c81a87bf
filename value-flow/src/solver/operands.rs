//! Whether two steps read the same values.

use mirfuzz_mir::target::Traits;

use super::{Difference, Miss, Proof, Solver};
use crate::Changes;
use crate::pairing::is_gone;
use crate::parts::{self, Key, Part};
use crate::side::{Input, InputKind, Value};

/// More operands than this are not tried in another order.
const MOST_PERMUTED: usize = 8;

/// How much of its name an opcode has in common with what commuting makes of it.
const FAMILY_LETTERS: usize = 3;

pub(super) type Reading = Vec<(Key, Value)>;

/// Whether each list can be given a place of its own that is not `taken`.
fn can_all_have_one(places: &[Vec<usize>], taken: &mut Vec<usize>) -> bool {
    let Some((first, rest)) = places.split_first() else {
        return true;
    };
    first.iter().any(|place| {
        let is_free = !taken.contains(place);
        taken.push(*place);
        let succeeds = is_free && can_all_have_one(rest, taken);
        taken.pop();
        succeeds
    })
}

impl<'a> Solver<'a> {
    /// Parts that only one of them has are not followed.
    pub(super) fn equal_readings(&mut self, expected: &Reading, found: &Reading) -> Proof {
        let pair = |&(key, value): &(Key, Value)| {
            let index = found.binary_search_by_key(&key, |&(key, _)| key).ok()?;
            Some((value.into(), found[index].1.into()))
        };
        self.all_equal(expected.iter().rev().filter_map(pair).collect())
    }

    pub(super) fn miss(&self, new: usize, input: &Input, difference: Difference) -> Miss<'a> {
        let operand = &self.after.instruction(new).source.operands[input.operand];
        Miss {
            operand,
            difference,
        }
    }

    pub(super) fn equal_inputs(
        &mut self,
        (old, one): (usize, &Input),
        (new, other): (usize, &Input),
    ) -> Result<(), Miss<'a>> {
        let (expected, found) = (
            self.before.reading(old, one),
            self.after.reading(new, other),
        );
        let proof = match self.changes() == Changes::Allocation && !one.is_undef {
            true => lost_definition(&expected, &found),
            false => Ok(()),
        };
        let proof = proof.and_then(|()| self.equal_readings(&expected, &found));
        proof.map_err(|difference| self.miss(new, other, difference))
    }

    /// Of two instructions of one shape. Those that are no `pair` may stand far apart.
    pub(super) fn same_operands(
        &mut self,
        old: usize,
        new: usize,
        is_pair: bool,
    ) -> Result<(), Miss<'a>> {
        let (one, other) = (self.before.instruction(old), self.after.instruction(new));
        let in_order = |solver: &mut Self, kind| {
            let mut pairs = one.inputs_of(kind).zip(other.inputs_of(kind));
            pairs.try_for_each(|(one, other)| solver.equal_inputs((old, one), (new, other)))
        };
        if let Err(miss) = self.attempt(|solver| in_order(solver, InputKind::Explicit)) {
            let may_commute = matches!(self.changes(), Changes::Allocation | Changes::Order)
                && (one.is(Traits::COMMUTABLE) || self.reads_constant(old));
            if !may_commute || !self.are_permuted(old, new) {
                return Err(miss);
            }
        }
        in_order(self, InputKind::Slot)?;
        self.implicit_operands(old, new, is_pair)
    }

    /// Of a pair whose opcode or immediates have changed.
    pub(super) fn rewritten_operands(&mut self, old: usize, new: usize) -> Result<(), Miss<'a>> {
        let (one, other) = (self.before.instruction(old), self.after.instruction(new));
        if one.label != other.label && self.may_be_folded(old, new) {
            return self.folded_operands(old, new);
        }
        let count = |inputs: &[Input]| {
            inputs
                .iter()
                .filter(|input| input.kind == InputKind::Explicit)
                .count()
        };
        if one.is(Traits::COMMUTABLE)
            && count(&one.inputs) == count(&other.inputs)
            && !self.reads_constant(old)
        {
            return self.same_operands(old, new, true);
        }
        // RISC-V simplifies an instruction that is given a zero.
        if !self.reads_constant(old)
            || self
                .attempt(|solver| solver.folded_operands(old, new))
                .is_err()
        {
            self.doubt = Some("an instruction has been rewritten");
        }
        Ok(())
    }

    /// Whether `old` may have been shared with `new` once its operands were swapped, which may change
    /// its opcode or its condition.
    pub(super) fn may_be_commuted(&self, old: usize, new: usize) -> bool {
        let (one, other) = (self.before.instruction(old), self.after.instruction(new));
        self.changes() == Changes::Order
            && is_gone(&self.before, old, &self.after)
            && one
                .traits
                .intersection(other.traits)
                .contains(Traits::COMMUTABLE)
            && one.source.operands.len() == other.source.operands.len()
            && one.source.opcode.get(..FAMILY_LETTERS) == other.source.opcode.get(..FAMILY_LETTERS)
    }

    fn reads_constant(&mut self, old: usize) -> bool {
        let mut inputs = self.before.instruction(old).inputs_of(InputKind::Explicit);
        inputs.any(|input| {
            let first = self.before.reading(old, input).first().copied();
            first.is_some_and(|(_, value)| self.before.simplify(value) == Value::Constant)
        })
    }

    fn are_permuted(&mut self, old: usize, new: usize) -> bool {
        let [ones, others] = [self.before.instruction(old), self.after.instruction(new)]
            .map(|instruction| Vec::from_iter(instruction.inputs_of(InputKind::Explicit)));
        let mut places = |one: &&Input| {
            let fits = |&place: &usize| self.equal_inputs((old, one), (new, others[place])).is_ok();
            Vec::from_iter((0..others.len()).filter(fits))
        };
        ones.len() <= MOST_PERMUTED
            && can_all_have_one(
                &Vec::from_iter(ones.iter().map(&mut places)),
                &mut Vec::new(),
            )
    }

    pub(super) fn implicit_operands(
        &mut self,
        old: usize,
        new: usize,
        is_pair: bool,
    ) -> Result<(), Miss<'a>> {
        let (one, other) = (self.before.instruction(old), self.after.instruction(new));
        let (before, after) = (self.before.side, self.after.side);
        // AMDGPU moves what reads the mask of active lanes to other blocks, and means to.
        let is_in_place = is_pair
            && (self.changes() == Changes::Layout
                || before.block_names[one.block] == after.block_names[other.block]);
        let opcode = before.target().opcodes.get(&one.source.opcode);
        for input in one.inputs_of(InputKind::Implicit) {
            let operand = &one.source.operands[input.operand];
            let register = operand
                .as_register()
                .and_then(|operand| before.cells.physical(&operand.register));
            let Some(register) = register else {
                self.implicit_virtual(old, input, new)?;
                continue;
            };
            // The others only say that a register is live.
            let is_needed = one.is(Traits::CALL | Traits::RETURN)
                || opcode.is_some_and(|opcode| opcode.implicit_uses.contains(&register));
            if input.is_undef || input.is_reserved && !is_in_place || !is_needed && !is_pair {
                continue;
            }
            let mut open = Vec::new();
            for (part, (_, expected)) in input.parts.iter().zip(self.before.reading(old, input)) {
                let expected = self.unless_restored(old, part.leaf, expected);
                let values = part
                    .leaf
                    .into_iter()
                    .flat_map(|leaf| self.after.read_in(new, leaf));
                let found = values.max_by_key(|&value| value != Value::Undefined);
                open.extend(found.map(|found| (expected, found)));
            }
            if open.is_empty()
                && is_needed
                && (!input.is_reserved || self.changes().follows_reserved())
            {
                self.doubt = Some("an operand has been removed");
            }
            let keyed = |value| (Key::Bit(0), value);
            let (expected, found) = open
                .iter()
                .map(|&(one, other)| (keyed(one), keyed(other)))
                .unzip();
            let proof = match self.changes() {
                Changes::Allocation => lost_definition(&expected, &found),
                _ => Ok(()),
            };
            let open = open
                .into_iter()
                .rev()
                .map(|(one, other)| (one.into(), other.into()));
            (proof.and_then(|()| self.all_equal(open.collect()))).map_err(|difference| Miss {
                operand,
                difference,
            })?;
        }
        Ok(())
    }

    /// It may be any implicit operand now, or a part of one that kills a larger register.
    fn implicit_virtual(&mut self, old: usize, input: &Input, new: usize) -> Result<(), Miss<'a>> {
        let expected = self.before.reading(old, input);
        let mut others = Vec::from_iter(self.after.instruction(new).inputs_of(InputKind::Implicit));
        others.sort_by_key(|other| (other.is_reserved, other.operand != input.operand));
        let (target, mut first) = (self.after.side.target(), None);
        for other in others {
            let operand = self.after.instruction(new).source.operands[other.operand].as_register();
            let register =
                operand.and_then(|operand| self.after.side.cells.physical(&operand.register));
            let whole = self.after.reading(new, other);
            let part = |(index, subregister)| {
                let read =
                    |part: Part| Some((part.key, self.after.read_in(new, part.leaf).next()?));
                let parts = parts::of(subregister, target).into_iter();
                let found: Option<Reading> = parts.map(read).collect();
                Some((target.subreg_indices[index].bits, found?))
            };
            let parts = register
                .into_iter()
                .flat_map(|id| target.registers[id].subregs())
                .filter_map(part);
            let is_as_large = |found: &Reading| {
                found
                    .iter()
                    .map(|part| part.0)
                    .eq(expected.iter().map(|part| part.0))
            };
            let (alike, mut coarser): (Vec<_>, Vec<_>) =
                parts.partition(|(_, found)| is_as_large(found));
            // Only the first half of ARM's D registers have parts, and a tuple may have both kinds.
            let size = alike.first().map(|&(size, _)| size);
            coarser.retain(|(own, found)| {
                found.len() < expected.len()
                    && !is_as_large(&whole)
                    && size.is_none_or(|size| size == *own)
            });
            let whole = (is_as_large(&whole) || alike.is_empty()).then_some(whole);
            let parts = alike.into_iter().chain(coarser).map(|(_, found)| found);
            for found in whole.into_iter().chain(parts) {
                match self.equal_readings(&expected, &found) {
                    Ok(()) => return Ok(()),
                    Err(_) if other.is_reserved && other.operand != input.operand => {}
                    Err(difference) => first = first.or(Some(self.miss(new, other, difference))),
                }
            }
        }
        if first.is_none() && !input.is_undef {
            self.doubt = Some("an operand has been removed");
        }
        first.map_or(Ok(()), Err)
    }
}

/// Even an undefined value needs an instruction that defines its register after a call.
fn lost_definition(expected: &Reading, found: &Reading) -> Proof {
    let is_lost = expected.iter().all(|&(_, value)| value == Value::Undefined)
        && found
            .iter()
            .all(|(_, value)| matches!(value, Value::Clobbered(_)));
    match found.first().filter(|_| is_lost) {
        Some(&(_, found)) => Err(Difference {
            expected: Value::Undefined,
            found,
        }),
        None => Ok(()),
    }
}
