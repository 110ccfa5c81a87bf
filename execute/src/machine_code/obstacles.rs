//! What keeps a machine function from having one meaning on each input.

use std::collections::HashSet;

use mirfuzz_mir::target::{Class, Description, Traits};
use mirfuzz_mir::{
    Function, Instruction, Register, RegisterFlags, RegisterOperand, StackObjectKind,
    VirtualRegisters,
};

use super::addresses::stays_in_objects;
use super::definite::{open_ends, undefined_reads};
use super::interface::physical;
use super::observable::MOVES;

/// x87 rounds these only when they are spilled.
const IMPRECISE: [&str; 2] = ["rfp32", "rfp64"];

pub(super) fn obstacle(function: &Function, target: &Description) -> Option<&'static str> {
    if function.blocks.is_empty() || !open_ends(function, target).is_empty() {
        return Some("control can run off its end");
    }
    let is_dynamic = |kind| kind == Some(StackObjectKind::VariableSized);
    if function.stack.iter().any(|object| is_dynamic(object.kind))
        || !stays_in_objects(function, target)
    {
        return Some("it computes with an address in its frame, beyond which an input may reach");
    }
    let mut code = function.instructions().filter(|one| !one.is_debug());
    code.find_map(|instruction| of_instruction(instruction, function, target))
        .or_else(|| of_registers(function, target))
}

/// A pseudo-instruction that becomes a loop has its working registers as further early outputs.
pub(super) fn scratch<'a>(
    instruction: &'a Instruction,
    target: &Description,
) -> impl Iterator<Item = &'a Register> {
    let is_pseudo = target.is(instruction, Traits::PSEUDO);
    (instruction.defs().skip(1))
        .filter(move |def| is_pseudo && def.flags.contains(RegisterFlags::EARLY_CLOBBER))
        .map(|def| &def.register)
}

fn of_instruction(
    instruction: &Instruction,
    function: &Function,
    target: &Description,
) -> Option<&'static str> {
    let id = target.opcodes.id(&instruction.opcode)?;
    let is_moved = |read: &RegisterOperand| {
        function.instructions().any(|one| {
            MOVES.contains(&&*one.opcode) && one.defs().any(|def| def.register == read.register)
        })
    };
    let is_read = |register: &Register| {
        let mut reads = function.instructions().flat_map(Instruction::uses);
        register.is_virtual() && reads.any(|read| read.register == *register)
    };
    let is_output = |def: &RegisterOperand| {
        !def.flags
            .contains(RegisterFlags::IMPLICIT | RegisterFlags::EARLY_CLOBBER)
    };
    let popped = instruction
        .operands
        .get(1)
        .and_then(|operand| operand.as_immediate());
    if instruction.opcode == "IMPLICIT_DEF" || !undefined_reads(instruction, target).is_empty() {
        Some("it reads an undefined register")
    } else if target.quirks.is_provisional(instruction) {
        Some("it has an instruction that only an optimising pass can finish")
    } else if scratch(instruction, target).any(is_read) {
        Some("it reads a scratch register, which an instruction may leave unset")
    } else if instruction.opcode == "SUBREG_TO_REG" && instruction.uses().any(is_moved) {
        Some("it widens a copy, and leaves the upper bits undefined")
    } else if instruction.opcode.starts_with("INLINEASM") && instruction.defs().any(is_output) {
        Some("its inline assembly has an output, which it may leave unset")
    } else if Some(id) == target.call_frame_destroy && popped.is_some_and(|bytes| bytes > 0) {
        Some("a callee pops its arguments, which a stub does not")
    } else if target.opcodes[id].is(Traits::GENERIC) {
        Some("it is not selected")
    } else {
        None
    }
}

fn of_registers(function: &Function, target: &Description) -> Option<&'static str> {
    let (registers, mut seen) = (VirtualRegisters::new(function), HashSet::new());
    let is_in = |operand: &RegisterOperand, is_it: &dyn Fn(&Class) -> bool| match physical(operand)
    {
        Some(name) => target.registers.id(name).is_some_and(|id| {
            target
                .classes
                .iter()
                .any(|(_, class)| is_it(class) && class.contains(id))
        }),
        None => (registers.class(&operand.register))
            .and_then(|name| target.classes.get(name))
            .is_some_and(is_it),
    };
    let operands = function.instructions().flat_map(Instruction::registers);
    operands
        .filter(|operand| seen.insert(&operand.register))
        .find_map(|operand| {
            if is_in(operand, &Class::holds_scalable_values) {
                return Some("it uses scalable vectors");
            }
            let is_imprecise = is_in(operand, &|class| IMPRECISE.contains(&&*class.name));
            is_imprecise
                .then_some("it computes on the stack of x87, whose precision depends on spills")
        })
}
