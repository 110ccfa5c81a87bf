//! What single back ends do that the checker would take for a fault.

use mirfuzz_mir::{BlockAttribute, Function, Instruction, Operand, Register};

use super::{Changes, Checker, moves};

impl Checker<'_> {
    /// Why the two functions cannot be compared, if they cannot.
    pub(super) fn blind_spot(self, before: &Function, after: &Function) -> Option<&'static str> {
        let is = |backend| self.target.backend.starts_with(backend);
        let had = |holds: &dyn Fn(&Instruction) -> bool| before.instructions().any(holds);
        Some(match self.changes {
            // It folds a spill into a copy from memory to memory, and swaps the operands of a
            // comparison to fold one, mending whatever reads the condition.
            Changes::Allocation if is("systemz") && has_folded_spill(after) => {
                "a spill has been folded in a way that changes other instructions"
            }
            Changes::Allocation if names_two_slots(after) => {
                "several spills have been folded into one instruction"
            }
            Changes::Frame if has_funclets(after) => "each funclet has a frame of its own",
            Changes::Frame if names_two_slots(before) => "one spill slot is copied to another",
            Changes::Frame if is("wasm") && had(&adds_to_stack_object) => {
                "offsets are added to the function's own constants"
            }
            // The lowest bit of an aligned address holds `$scc` across the addition.
            Changes::Frame if is("amdg") && bit_tests(after) > bit_tests(before) => {
                "the condition is kept in a bit of an address"
            }
            // A leaf function gets the registers of its caller.
            Changes::Frame if is("sparc") && had(&names_window) && !opens_window(after) => {
                "the registers have been renamed"
            }
            // MIR does not say so, and LLVM then makes the frame of a function that pushes none.
            Changes::Frame if is("x86") && had(&announces_pushes) => {
                "the function pushes arguments"
            }
            _ => return None,
        })
    }
}

fn has_folded_spill(function: &Function) -> bool {
    let slots = moves::spill_slots(function);
    let mut code = function.instructions();
    code.any(|one| moves::slot_operand(one, &slots).is_some() && !moves::is_move(one, &slots))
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

fn adds_to_stack_object(instruction: &Instruction) -> bool {
    let mut operands = instruction.operands.iter();
    instruction.opcode.starts_with("ADD_I") && operands.any(|one| matches!(one, Operand::Stack(_)))
}

fn bit_tests(function: &Function) -> usize {
    let code = function.instructions();
    code.filter(|one| one.opcode == "S_BITCMP1_B32").count()
}

fn names_window(instruction: &Instruction) -> bool {
    let is_input = |name: &str| name.starts_with('i') && name != "icc";
    let mut registers = instruction.registers();
    registers.any(|one| matches!(&one.register, Register::Physical(name) if is_input(name)))
}

fn opens_window(function: &Function) -> bool {
    function
        .instructions()
        .any(|one| one.opcode.starts_with("SAVE"))
}

fn announces_pushes(instruction: &Instruction) -> bool {
    instruction.opcode.starts_with("ADJCALLSTACKDOWN")
        && instruction.operands.get(2).and_then(Operand::as_immediate) > Some(0)
}
