//! What single back ends do that the checker would take for a fault.

use mirfuzz_mir::{Function, Instruction};

use super::{Changes, Checker, moves};

impl Checker<'_> {
    /// Why the two functions cannot be compared, if they cannot.
    pub(super) fn blind_spot(self, before: &Function, after: &Function) -> Option<&'static str> {
        let is = |backend| self.target.backend.starts_with(backend);
        let has_access = |function: &Function, holds: &dyn Fn(&Instruction, bool) -> bool| {
            let slots = moves::spill_slots(function);
            let mut code = function.instructions();
            code.any(|one| {
                moves::slot_operand(one, &slots).is_some()
                    && holds(one, moves::is_move(one, &slots))
            })
        };
        let is_fold = |_: &Instruction, is_move: bool| !is_move;
        let is_pseudo = |one: &Instruction, _| {
            ["PS_v", "STriw_", "LDriw_"]
                .iter()
                .any(|start| one.opcode.starts_with(start))
        };
        let slots = moves::spill_slots(before);
        let joins_slots = |one| moves::joins_slots(one, &slots);
        let has = |start| {
            before
                .instructions()
                .any(|one| one.opcode.starts_with(start))
        };
        Some(match self.changes {
            // It folds a spill into a copy from memory to memory, and swaps the operands of a
            // comparison to fold one, mending whatever reads the condition.
            Changes::Allocation if is("systemz") && has_access(after, &is_fold) => {
                "a spill has been folded in a way that changes other instructions"
            }
            Changes::Allocation if is("bpf") && has_access(after, &is_fold) => {
                "a spill has no memory operand"
            }
            Changes::Allocation if is("hexagon") && has("C2_mux") => {
                "a selection becomes conditional copies"
            }
            Changes::Frame if is("wasm") && !before.stack.is_empty() => {
                "offsets are added to the function's own constants"
            }
            Changes::Frame if before.instructions().any(joins_slots) => {
                "one spill slot is copied to another"
            }
            Changes::Frame if is("bpf") => "the machine itself saves registers",
            Changes::Frame if is("hexagon") && has_access(before, &is_pseudo) => {
                "a spill is expanded with the frame"
            }
            Changes::Frame if is("sparc") && has_access(before, &|_, _| true) => {
                "a spill names its address first"
            }
            Changes::Layout if is("sparc") && has("BPR") => {
                "the opposite of a branch on a register is not known"
            }
            _ => return None,
        })
    }
}
