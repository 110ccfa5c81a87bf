//! What the checker would take for a fault, and so does not compare.

use mirfuzz_mir::target::quirks::BlindSpot;
use mirfuzz_mir::target::{Description, Quirks, Traits};
use mirfuzz_mir::{BlockAttribute, Function, Instruction, Operand, Register};

use crate::{Changes, Checker, label_of, moves};

impl Checker<'_> {
    /// Why the two functions cannot be compared, if they cannot.
    pub(crate) fn blind_spot(self, before: &Function, after: &Function) -> Option<&'static str> {
        let mut own = self.target.quirks.blind_spots.iter();
        let own = own.find_map(|&spot| self.of_back_end(spot, before, after));
        own.or_else(|| match self.changes {
            Changes::Allocation if names_two_slots(after) => {
                Some("several spills have been folded into one instruction")
            }
            Changes::Frame if self.has_call_in_prologue(after) => {
                Some("the prologue calls a function")
            }
            Changes::Frame if has_funclets(after) => Some("each funclet has a frame of its own"),
            Changes::Frame if names_two_slots(before) => {
                Some("one spill slot is copied to another")
            }
            _ => None,
        })
    }

    fn has_call_in_prologue(self, function: &Function) -> bool {
        function.instructions().any(|one| {
            label_of(one).is_none()
                && self.target.is(one, Traits::CALL)
                && !self.target.is(one, Traits::RETURN)
        })
    }

    fn of_back_end(
        self,
        spot: BlindSpot,
        before: &Function,
        after: &Function,
    ) -> Option<&'static str> {
        let had = |holds: &dyn Fn(&Instruction) -> bool| before.instructions().any(holds);
        let count = |function: &Function, start| {
            let code = function.instructions();
            code.filter(|one| one.opcode.starts_with(start)).count()
        };
        let (applies, reason) = match (spot, self.changes) {
            (BlindSpot::FoldedSpills, Changes::Allocation) => (
                has_folded_spill(after, self.target.quirks),
                "a spill has been folded in a way that changes other instructions",
            ),
            (BlindSpot::OffsetInConstant { addition }, Changes::Frame) => (
                had(&|one| one.opcode.starts_with(addition) && names_stack_object(one)),
                "offsets are added to the function's own constants",
            ),
            (BlindSpot::ConditionInAddress { test }, Changes::Frame) => (
                count(after, test) > count(before, test),
                "the condition is kept in a bit of an address",
            ),
            (
                BlindSpot::RegisterWindow {
                    opener,
                    is_in_window,
                },
                Changes::Frame,
            ) => (
                had(&|one| names_register(one, is_in_window)) && count(after, opener) == 0,
                "the registers have been renamed",
            ),
            (BlindSpot::PushedArguments, Changes::Frame) => (
                pushes_arguments(before, self.target),
                "the function pushes arguments",
            ),
            (BlindSpot::SplitAccumulator { read }, Changes::Frame) => (
                count(after, read) > count(before, read),
                "an accumulator is moved in halves",
            ),
            (BlindSpot::OutlinedFrame { prologue }, Changes::Frame) => {
                (count(after, prologue) > 0, "the prologue is outlined")
            }
            _ => return None,
        };
        applies.then_some(reason)
    }
}

fn has_folded_spill(function: &Function, quirks: &Quirks) -> bool {
    let slots = moves::spill_slots(function);
    let mut code = function.instructions();
    code.any(|one| {
        moves::slot_operand(one, &slots).is_some()
            && moves::spilled_registers(one, &slots, quirks).is_none()
    })
}

fn has_funclets(function: &Function) -> bool {
    let mut blocks = function.blocks.iter();
    blocks.any(|block| block.attributes.contains(&BlockAttribute::EhFuncletEntry))
}

fn names_two_slots(function: &Function) -> bool {
    let slots = moves::spill_slots(function);
    let is_slot = |one: &&Operand| matches!(one, Operand::Stack(slot) if slots.contains(slot));
    let mut code = function.instructions();
    code.any(|one| one.operands.iter().filter(is_slot).count() > 1)
}

fn names_stack_object(instruction: &Instruction) -> bool {
    let mut operands = instruction.operands.iter();
    operands.any(|one| matches!(one, Operand::Stack(_)))
}

fn names_register(instruction: &Instruction, is_meant: fn(&str) -> bool) -> bool {
    let mut registers = instruction.registers();
    registers.any(|one| matches!(&one.register, Register::Physical(name) if is_meant(name)))
}

/// MIR does not record that, so the frame of such a function is wrong if it is lowered after a stop.
pub fn pushes_arguments(function: &Function, target: &Description) -> bool {
    let mut spots = target.quirks.blind_spots.iter();
    spots.any(|spot| matches!(spot, BlindSpot::PushedArguments))
        && function.instructions().any(announces_pushes)
}

fn announces_pushes(instruction: &Instruction) -> bool {
    instruction.opcode.starts_with("ADJCALLSTACKDOWN")
        && instruction.operands.get(2).and_then(Operand::as_immediate) > Some(0)
}
