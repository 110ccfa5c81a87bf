//! Spells out what a back end leaves unsaid, so that its moves look like those of the others.

use std::borrow::Cow;

use mirfuzz_mir::target::quirks::{FlagsPort, Quirks};
use mirfuzz_mir::{
    Function, Instruction, MemoryOperand, Operand, Pointer, Register, RegisterFlags,
    RegisterOperand, Type,
};

use crate::{Changes, Checker, label_of, moves};

/// What passes have made, as the checker should see it.
pub(crate) fn output<'a>(function: &'a Function, quirks: &Quirks) -> Cow<'a, Function> {
    let mut function = Cow::Borrowed(function);
    if !quirks.bare_spills.is_empty() {
        bare_spills(function.to_mut(), quirks);
    }
    if let Some(port) = quirks.flags_port {
        let code = function.to_mut().instructions_mut();
        code.filter(|one| label_of(one).is_none())
            .for_each(|one| copy_of_flags(one, port));
    }
    function
}

/// What passes are given, as the checker should see it.
pub(crate) fn input(function: &mut Function, quirks: &Quirks) {
    bare_spills(function, quirks);
    let Some((opcode, register)) = quirks.carry_clearing else {
        return;
    };
    for instruction in function.instructions_mut() {
        if instruction.opcode == opcode
            && let [_, Operand::Register(flags), Operand::Immediate(1), ..] =
                &mut instruction.operands[..]
            && flags.register == Register::physical(register)
        {
            flags.flags |= RegisterFlags::UNDEF;
        }
    }
}

/// With the additions that frame lowering folds into addresses.
pub(crate) fn as_lowered<'a>(function: &'a Function, checker: Checker<'_>) -> Cow<'a, Function> {
    let (mut function, quirks) = (Cow::Borrowed(function), checker.target.quirks);
    if checker.changes == Changes::Frame && !quirks.folded_additions.is_empty() {
        for block in &mut function.to_mut().blocks {
            let mut has_folded = false;
            block.instructions.dedup_by(|next, address| {
                // LLVM folds one at most.
                has_folded = !has_folded && fold_into_address(address, next, quirks);
                has_folded
            });
        }
    }
    function
}

fn fold_into_address(address: &mut Instruction, next: &Instruction, quirks: &Quirks) -> bool {
    use Operand::{Immediate, Register};
    let mut rows = quirks.folded_additions.iter();
    let row = rows.find(|row| address.opcode == row.0 && next.opcode == row.1);
    match (row, &mut address.operands[..], &next.operands[..]) {
        (
            Some(&(.., sign)),
            [Register(made), _, Immediate(offset), ..],
            [Register(sum), _, Immediate(added), Register(flags)],
        ) if made.register == sum.register && flags.flags.contains(RegisterFlags::DEAD) => {
            *offset = offset.wrapping_add(added.wrapping_mul(sign));
            true
        }
        _ => false,
    }
}

fn bare_spills(function: &mut Function, quirks: &Quirks) {
    let slots = moves::spill_slots(function);
    for instruction in function.instructions_mut() {
        let row = quirks
            .bare_spills
            .iter()
            .find(|row| instruction.opcode == row.0);
        if let Some(&(_, flags, bits)) = row.filter(|_| instruction.memory.is_empty())
            && let Some((_, slot)) = moves::slot_operand(instruction, &slots)
        {
            instruction.memory.push(MemoryOperand {
                pointer: Some(Pointer::StackObject(slot)),
                ..MemoryOperand::new(flags, Type::Scalar(bits))
            });
        }
    }
}

fn copy_of_flags(instruction: &mut Instruction, port: FlagsPort) {
    let (flags, number) = (
        Register::physical(port.register),
        Operand::Immediate(port.number),
    );
    match &mut instruction.operands[..] {
        [_, from] if instruction.opcode == port.read && *from == number => {
            *from = RegisterOperand::read(flags).into();
        }
        [to, _] if instruction.opcode == port.write && *to == number => {
            *to = RegisterOperand::def(flags).into();
        }
        _ => return,
    }
    instruction.opcode = "COPY".into();
}
