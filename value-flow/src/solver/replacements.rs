//! Instructions that a pass has put in the place of others.
//!
//! What they mean is taken on trust. They must read what the others read.

use mirfuzz_mir::target::Traits;

use super::equations::{Open, Term};
use super::operands::Reading;
use super::{Difference, Miss, Proof, Solver};
use crate::fault::Checked;
use crate::pairing::{is_gone, is_new, is_replaceable};
use crate::parts::Key;
use crate::side::{Decoded, Input, InputKind, Role, Value};
use crate::trace::Trace;
use crate::{Changes, moves};

const ACCESS: Traits = Traits::MAY_LOAD.union(Traits::MAY_STORE);

/// An address may take in an addition, and the extension of its index.
const DEEPEST_FOLD: usize = 2;

impl<'a> Trace<'a> {
    /// The inputs of `step` that are in its encoding, in their order there.
    fn encoded_inputs(&self, step: usize) -> Vec<&'a Input> {
        let inputs = self.instruction(step).inputs.iter();
        let mut inputs = Vec::from_iter(inputs.filter(|input| input.kind != InputKind::Implicit));
        inputs.sort_by_key(|input| input.operand);
        inputs
    }

    /// The step that made what is read, if one did and has no effect.
    fn maker(&mut self, reading: &Reading) -> Option<usize> {
        match self.simplify(reading.first()?.1) {
            Value::Result(step, _) if self.instruction(step as usize).role != Role::Effect => {
                Some(step as usize)
            }
            _ => None,
        }
    }
}

impl<'a> Solver<'a> {
    /// Whether `new` may be `old` with a spill, a load or an address folded into it, or out of it.
    pub(super) fn may_be_folded(&self, old: usize, new: usize) -> bool {
        let (one, other) = (self.before.instruction(old), self.after.instruction(new));
        matches!(self.changes(), Changes::Allocation | Changes::Order)
            && (is_gone(&self.before, old, &self.after) || one.is(Traits::REMATERIALIZABLE))
            && is_new(&self.before, &self.after, new)
            && (other.is(ACCESS)
                || !other.source.memory.is_empty()
                || one.is(ACCESS) && self.changes() == Changes::Order)
            && (self.changes() == Changes::Order
                || !other.is(Traits::REMATERIALIZABLE)
                || other.inputs_of(InputKind::Slot).next().is_some())
    }

    /// Whether the allocator has taken `old` for a copy, which it is not, and so made a plain spill or
    /// reload of it.
    pub(super) fn is_taken_for_copy(&self, old: usize, new: usize) -> bool {
        let (one, other) = (self.before.instruction(old), self.after.instruction(new));
        let slots = || moves::spill_slots(self.after.side.function);
        let quirks = self.before.side.target().quirks;
        quirks.false_moves.contains(&&*one.source.opcode)
            && moves::spilled_registers(other.source, &slots(), quirks).is_some()
    }

    /// Each operand of `old` is one of `new`, in the same order unless they commute. Or else what
    /// made it has been folded in, or what reads it has been split off.
    pub(super) fn folded_operands(&mut self, old: usize, new: usize) -> Result<(), Miss<'a>> {
        let others = self.after.encoded_inputs(new);
        let commutes =
            self.before.instruction(old).is(Traits::COMMUTABLE) || self.changes() == Changes::Order;
        let mut next = 0;
        for input in self.before.encoded_inputs(old) {
            let expected = self.before.reading(old, input);
            let differs = match self.find_among(&expected, new, &others[next..]) {
                Ok(place) if !commutes => {
                    next += place;
                    continue;
                }
                Ok(_) => continue,
                Err(miss) => miss,
            };
            if !self.is_folded_in(&expected, new, DEEPEST_FOLD)
                && !self.is_split_off(&expected, new)
            {
                let operand = &self.before.instruction(old).source.operands[input.operand];
                let difference = Difference {
                    expected: expected[0].1,
                    found: Value::Undefined,
                };
                return Err(differs.unwrap_or(Miss {
                    operand,
                    difference,
                }));
            }
        }
        self.implicit_operands(old, new, false)
    }

    /// The first of `inputs` that reads `expected`, or else how the first differs.
    fn find_among(
        &mut self,
        expected: &Reading,
        new: usize,
        inputs: &[&Input],
    ) -> Result<usize, Option<Miss<'a>>> {
        let mut first = None;
        let is_free = |&(_, value): &(_, Value)| {
            let value = self.before.simplify(value);
            value.demands_nothing() || value == Value::Constant
        };
        if expected.iter().all(is_free) {
            return Ok(0);
        }
        for (place, input) in inputs.iter().enumerate() {
            // That is where the stack object was.
            if input.is_reserved && self.frame.is_some() {
                continue;
            }
            match self.equal_readings(expected, &self.after.reading(new, input)) {
                Ok(()) => return Ok(place),
                // The slot is the likelier to be at fault.
                Err(difference) if first.is_none() || input.kind == InputKind::Slot => {
                    first = Some(self.miss(new, input, difference));
                }
                Err(_) => {}
            }
        }
        Err(first)
    }

    fn is_folded_in(&mut self, expected: &Reading, new: usize, depth: usize) -> bool {
        let (other, others) = (self.after.instruction(new), self.after.encoded_inputs(new));
        let has_own_access = other.is(ACCESS) && other.inputs_of(InputKind::Slot).next().is_none();
        let maker = self.before.maker(expected).filter(|_| has_own_access);
        maker.is_some_and(|maker| {
            self.before.encoded_inputs(maker).into_iter().all(|input| {
                let expected = self.before.reading(maker, input);
                self.find_among(&expected, new, &others).is_ok()
                    || depth > 1 && self.is_folded_in(&expected, new, depth - 1)
            })
        })
    }

    fn is_split_off(&mut self, expected: &Reading, new: usize) -> bool {
        self.after.encoded_inputs(new).into_iter().any(|input| {
            let maker = self.after.maker(&self.after.reading(new, input));
            let is_load = |&maker: &usize| self.after.instruction(maker).role == Role::Load;
            let maker = maker.filter(is_load);
            maker.is_some_and(|maker| {
                self.find_among(expected, maker, &self.after.encoded_inputs(maker))
                    .is_ok()
            })
        })
    }

    /// Whether `old` only moved `found` to another kind of register. Between two spill slots that
    /// takes no code.
    pub(super) fn is_cast_of(&mut self, (old, write): (usize, u16), found: Term) -> bool {
        let may_vanish = self.changes() == Changes::Allocation
            && self.before.instruction(old).is(Traits::BITCAST)
            && is_gone(&self.before, old, &self.after);
        let source = || {
            let (output, _) = self.before.output(old, write)?;
            let input = *self.before.encoded_inputs(old).first()?;
            let mut parts = self.before.reading(old, input).into_iter();
            parts.find_map(|(key, value)| (key == output.key).then_some(value))
        };
        let source = may_vanish.then(source).flatten();
        source.is_some_and(|source| self.equal(source, found).is_ok())
    }

    /// What stands where `old` stood reads each of its registers, and finds the same value there.
    pub(super) fn check_replacement(&mut self, old: usize) -> Checked {
        let (one, partner) = (self.before.instruction(old), self.pairing.partner(old));
        let added = Vec::from_iter(self.pairing.replacements(old).into_iter().flatten());
        if !is_replaceable(one) {
            return partner.map_or(Ok(()), |new| Err(self.changed(old, new)));
        }
        let is_alone = partner.is_some() && one.is(ACCESS | Traits::RETURN);
        let steps = Vec::from_iter(
            partner
                .into_iter()
                .chain(added.into_iter().filter(|_| !is_alone)),
        );
        for input in one
            .inputs
            .iter()
            .filter(|input| !input.is_reserved && !input.is_undef)
        {
            let mut is_read = input.kind != InputKind::Explicit;
            for (part, (_, expected)) in input.parts.iter().zip(self.before.reading(old, input)) {
                let expected = self.unless_restored(old, part.leaf, expected);
                let reads = |&new: &usize| {
                    let values = part
                        .leaf
                        .into_iter()
                        .flat_map(|leaf| self.after.read_in(new, leaf));
                    Vec::from_iter(values.map(|found| (new, found)))
                };
                let mut reads = Vec::from_iter(steps.iter().flat_map(reads));
                reads.retain(|&(new, _)| !self.is_making(expected, old, new));
                is_read |= !reads.is_empty() || expected.demands_nothing();
                let mut proofs = reads
                    .iter()
                    .map(|&(new, found)| (new, self.equal(expected, found)));
                if let Some((new, Err(difference))) = proofs.next()
                    && !proofs.any(|(_, proof)| proof.is_ok())
                {
                    let operand = &one.source.operands[input.operand];
                    return Err(self.fault(
                        new,
                        &Miss {
                            operand,
                            difference,
                        },
                    ));
                }
            }
            match partner {
                _ if is_read => {}
                Some(new) if is_alone => self
                    .folded_operands(old, new)
                    .map_err(|miss| self.fault(new, &miss))?,
                _ => {
                    self.doubt =
                        Some("an instruction has been replaced by code that reads other registers")
                }
            }
        }
        let Some(new) = partner else {
            return Ok(());
        };
        let mut slots = one
            .inputs_of(InputKind::Slot)
            .zip(self.after.instruction(new).inputs_of(InputKind::Slot));
        let slots = slots.try_for_each(|(one, other)| self.equal_inputs((old, one), (new, other)));
        slots.map_err(|miss| self.fault(new, &miss))?;
        let (frame, position) = (
            self.frame.filter(|_| one.is(ACCESS)),
            self.after.steps[new].position,
        );
        self.after
            .side
            .report(frame.and_then(|frame| frame.misplaced(one.source, position)))
    }

    /// Whether `new` finishes `value`, in pieces, for an instruction that was replaced just before
    /// `old`. Mips writes the upper half of a double by an instruction that reads both.
    fn is_making(&self, value: Value, old: usize, new: usize) -> bool {
        let Value::Result(maker, write) = value else {
            return false;
        };
        let leaf = (self.before.output(maker as usize, write)).and_then(|(_, leaf)| leaf);
        let last = self.pairing.replacements(old).and_then(Iterator::last);
        let writes = &self.after.instruction(new).writes;
        self.pairing.partner(maker as usize).is_none()
            && self.pairing.share_gap(maker as usize, new)
            && last != Some(new)
            && (writes.iter()).any(|&(cell, _)| self.after.side.cells.leaf(cell) == leaf)
    }

    /// False if `old` takes the address of a stack object, and `new` is known to make another.
    pub(super) fn has_same_address(&self, old: usize, new: usize) -> bool {
        let (one, position) = (self.before.instruction(old), self.after.steps[new].position);
        let frame = self.frame.filter(|_| !one.is(ACCESS));
        frame.is_none_or(|frame| frame.misplaced(one.source, position).is_none())
    }

    /// Whether it may be what a `COPY` has become, or one that is yet to be expanded.
    pub(super) fn may_be_copy(&self, new: usize) -> bool {
        let instruction = self.after.instruction(new);
        let is_plain = self.changes().is_in_place()
            && instruction.label.is_none()
            && (self.frame.is_some() || !instruction.is(ACCESS | Traits::CALL))
            && !instruction.inputs.is_empty();
        is_plain
            && self
                .frame
                .is_none_or(|frame| frame.is_copy(instruction.source))
    }

    /// The result of a copy is one of its inputs.
    pub(super) fn through_copy(
        &mut self,
        expected: Term,
        (new, write): (usize, u16),
        lane: Option<i16>,
        open: &mut Open,
    ) -> Proof {
        let (instruction, result) = (
            self.after.instruction(new),
            Value::Result(new as u32, write),
        );
        let Some((output, leaf)) = self.after.output(new, write) else {
            return self.excuse(expected.value, result);
        };
        let inputs = instruction.inputs.iter().filter(|input| !input.is_undef);
        let explicit = Vec::from_iter(
            inputs
                .clone()
                .filter(|input| input.kind == InputKind::Explicit),
        );
        let values = |inputs: &[&Input], only: Option<Key>| {
            let parts = inputs
                .iter()
                .flat_map(|input| self.after.reading(new, input));
            Vec::from_iter(
                parts
                    .filter(|&(key, _)| only.is_none_or(|only| key == only))
                    .map(|(_, value)| value),
            )
        };
        let mut sources = values(&explicit, Some(output.key));
        // One that writes half a register also reads it, and one that joins or splits two has no like part.
        let keeps_a_part = instruction.inputs_of(InputKind::Implicit).any(|input| {
            let is_tied = instruction.source.operands[input.operand]
                .as_register()
                .is_some_and(|one| one.tied_def.is_some());
            is_tied && input.parts.iter().any(|part| part.leaf == leaf)
        });
        if sources.is_empty() && instruction.source.opcode == "COPY" {
            return Ok(());
        }
        // A copy that is widened names the zero register, and reads its source implicitly.
        let names_no_source = sources.iter().all(|&source| source == Value::Constant);
        if names_no_source || keeps_a_part || output.def > 0 {
            sources.extend(values(&Vec::from_iter(inputs), None));
        }
        sources.dedup();
        if expected.value != Value::Constant
            && sources.iter().any(|&source| source != Value::Constant)
        {
            sources.retain(|&source| source != Value::Constant);
        }
        if let [value] = sources[..] {
            open.push((expected, Term { value, lane }));
            return Ok(());
        }
        let mut proofs = sources
            .into_iter()
            .map(|value| self.equal(expected, Term { value, lane }));
        match proofs.next() {
            Some(first) if first.is_ok() || proofs.any(|proof| proof.is_ok()) => Ok(()),
            _ => self.excuse(expected.value, result),
        }
    }

    /// Fails unless a pass may have had a reason, which the checker cannot see, to put one for the other.
    pub(super) fn excuse(&mut self, expected: Value, found: Value) -> Proof {
        let step = |value| match value {
            Value::Result(step, _) => Some(step as usize),
            _ => None,
        };
        let old = step(expected);
        let new = step(found).filter(|&new| is_new(&self.before, &self.after, new));
        if self.changes().is_in_place() {
            // A copy of a register that is always zero may become any instruction that makes a zero.
            if expected == Value::Constant && new.is_some() && self.changes() == Changes::Expansion
            {
                return Ok(());
            }
            // PowerPC saves registers in vectors.
            let is_saved = matches!(expected, Value::Argument(leaf) if self.kept.contains(&leaf));
            let is_foreign = |new| {
                let added = self.after.instruction(new);
                let mut inputs = added.inputs_of(InputKind::Explicit);
                self.frame
                    .is_some_and(|frame| !frame.has_meaning(added.source))
                    && inputs.any(|input| !input.is_reserved)
            };
            if is_saved && new.is_some_and(is_foreign)
                || new.is_some_and(|new| self.comes_from_memory(new, 0))
            {
                return self
                    .doubtful("a register is saved or copied in a way that is not followed");
            }
            if old.is_some_and(|old| self.has_vanished(old, expected)) {
                return self.doubtful("an instruction has been removed");
            }
        } else if let Some(new) = new.filter(|_| self.changes() != Changes::Layout) {
            let original = old.map(|old| self.before.instruction(old));
            let may_be_other_form = original.zip(old).is_some_and(|(one, old)| {
                let is_free =
                    one.is(Traits::REMATERIALIZABLE) || is_gone(&self.before, old, &self.after);
                is_free && one.source.opcode != self.after.instruction(new).source.opcode
            });
            let is_known =
                |one: &Decoded<'_>| one.source.opcode == self.after.instruction(new).source.opcode;
            if may_be_other_form && !self.before.side.code.iter().any(is_known) {
                return self.doubtful("an instruction has been rewritten");
            }
        }
        Err(Difference { expected, found })
    }

    /// Whether a new load has gone into the result of the new step.
    fn comes_from_memory(&mut self, new: usize, depth: usize) -> bool {
        const LONGEST_CHAIN: usize = 3;
        let instruction = self.after.instruction(new);
        let is_constant = self.after.side.is_invariant(self.after.steps[new].position);
        instruction.is(ACCESS | Traits::CALL) && !is_constant
            || depth < LONGEST_CHAIN
                && self.after.encoded_inputs(new).into_iter().any(|input| {
                    let maker = self.after.maker(&self.after.reading(new, input));
                    maker.is_some_and(|maker| {
                        is_new(&self.before, &self.after, maker)
                            && self.comes_from_memory(maker, depth + 1)
                    })
                })
    }

    /// Whether `old` may have needed no code, and none makes its `result`.
    fn has_vanished(&self, old: usize, result: Value) -> bool {
        let one = self.before.instruction(old);
        let (Value::Result(_, write), Some(added)) = (result, self.pairing.replacements(old))
        else {
            return false;
        };
        let leaf = self.before.output(old, write).and_then(|(_, leaf)| leaf);
        let writes_it = |new: usize| {
            let mut writes = self.after.instruction(new).writes.iter();
            writes.any(|&(cell, _)| self.after.side.cells.leaf(cell) == leaf)
        };
        let mut steps = added.chain(self.pairing.partner(old));
        // All of AMDGPU's instructions are pseudo-instructions, so being one is no reason.
        let is_identity = leaf.is_some_and(|leaf| self.before.read_in(old, leaf).next().is_some());
        let is_through_slot =
            self.frame.is_some() && self.before.side.target().quirks.moves_through_slots;
        let is_replaced = self.changes() == Changes::Expansion && steps.clone().next().is_some();
        is_replaceable(one)
            && (is_identity || is_through_slot || is_replaced)
            && !steps.any(writes_it)
    }
}
