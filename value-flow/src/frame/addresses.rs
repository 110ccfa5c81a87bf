//! Each access of a stack object is at the object's place.
//!
//! Among scalable objects, or once the stack is realigned, the offsets do not tell the places. There
//! all accesses must agree.

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::target::quirks::FrameAction as Action;
use mirfuzz_mir::{Instruction, MemoryOperand, Operand, StackObject, StackSlot};

use super::amounts::Amount;
use super::{Flaw, Frame};

/// The address that was meant, and another that is used.
type Misplacement = Option<(Amount, Amount)>;

pub(super) fn is_plain(object: &StackObject) -> bool {
    let kind = object.other.get("stack-id");
    kind.is_none_or(|kind| kind.as_str() == Some("default"))
}

/// How far an aligned address is from another is not known.
fn differ((expected, found): &(Amount, Amount)) -> bool {
    expected.entry == found.entry && expected != found
}

impl<'a> Frame<'a> {
    /// By its offset, on a back end whose accesses have rows.
    fn laid_out(&self, object: &StackObject) -> Option<Amount> {
        let quirks = self.target.quirks;
        let is_below_record = self.has_record || object.offset > Some(0);
        let origin = quirks.frame_origin - i32::from(is_below_record) * quirks.frame_record_bytes;
        let offset = Amount::bytes(object.offset.unwrap_or(0) as i32) + Amount::bytes(origin);
        let is_followed = self.rows.values().any(|action| {
            matches!(
                action,
                Action::Access(_) | Action::OffsetAccess | Action::Address
            )
        });
        (is_followed && is_plain(object)).then_some(Amount::ENTRY + offset)
    }

    /// Of an object after the pass, which an instruction has `seen` somewhere. The first access is believed.
    fn place(&self, slot: StackSlot, seen: Amount, is_access: bool) -> Option<Amount> {
        let laid_out = self.laid_out(self.new_objects.get(&slot)?.1)?;
        let may_be_shifted =
            self.target.quirks.shifts_fixed_objects && matches!(slot, StackSlot::Fixed(_));
        let mut places = self.places.borrow_mut();
        match () {
            _ if self.has_plain_layout && seen.entry == 1 && !may_be_shifted => Some(laid_out),
            _ if is_access => Some(*places.entry(slot).or_insert(seen)),
            _ => places.get(&slot).copied(),
        }
    }

    /// Of what `old` accesses or makes, as the instruction at `position` does it now.
    pub(crate) fn misplaced(&self, old: &'a Instruction, position: usize) -> Option<Flaw> {
        report(position, self.misplacement(old, position))
    }

    fn misplacement(&self, old: &'a Instruction, position: usize) -> Misplacement {
        let found = *self.addresses.get(&position)?;
        let slot = old.operands.iter().find_map(|operand| match operand {
            Operand::Stack(slot) => Some(*slot),
            _ => None,
        })?;
        let at_zero = |operand: &Operand| (*operand == slot.into()).then(Amount::default);
        let within = self.accessed_or_made(old, &at_zero)?;
        let &(index, object) = self.old_objects.get(&slot)?;
        let is_access = self.is(old, Traits::MAY_LOAD | Traits::MAY_STORE);
        let place = match slot {
            StackSlot::Fixed(_) => self.laid_out(object),
            _ => self.place(
                StackSlot::Ordinary(index as u32),
                found + within * -1,
                is_access,
            ),
        };
        Some((place? + within, found)).filter(differ)
    }

    /// Of the spill or reload at `position`.
    pub(crate) fn misplaced_spill(&self, spill: &Instruction, position: usize) -> Option<Flaw> {
        report(
            position,
            self.misplacement_of_spill(&spill.memory, position),
        )
    }

    fn misplacement_of_spill(&self, accesses: &[MemoryOperand], position: usize) -> Misplacement {
        let found = *self.addresses.get(&position)?;
        let meant = |access: &MemoryOperand| {
            let within = Amount::bytes(access.offset as i32);
            Some(
                self.place(
                    access.stack_slot()?,
                    found + within * -1,
                    accesses.len() == 1,
                )? + within,
            )
        };
        let all: Option<Vec<Amount>> = accesses.iter().map(meant).collect();
        let expected = all?.into_iter().min_by_key(|amount| amount.bytes)?;
        let second_half = self.target.quirks.second_half_offset;
        if second_half.is_some_and(|offset| found == expected + Amount::bytes(offset)) {
            self.doubt.set(Some(
                "a memory operand does not say which half of its slot it means",
            ));
            return None;
        }
        Some((expected, found)).filter(differ)
    }
}

fn report(position: usize, misplacement: Misplacement) -> Option<Flaw> {
    let (expected, found) = misplacement?;
    let base = if expected.entry == 1 {
        "on entry"
    } else {
        "once it is aligned"
    };
    Some(Flaw {
        title: "a stack object has a wrong address",
        position,
        expected: format!("access the stack at {expected} from the stack pointer {base}"),
        found: format!("it does at {found}"),
    })
}
