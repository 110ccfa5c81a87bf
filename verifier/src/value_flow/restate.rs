//! Spells out what a back end leaves unsaid, so that its moves look like those of the others.

use std::borrow::Cow;

use mirfuzz_mir::{
    Function, Instruction, MemoryFlags, MemoryOperand, Operand, Pointer, Register, RegisterFlags,
    RegisterOperand, Type,
};

use super::{Changes, Checker, label_of, moves};

/// BPF's spills and reloads, which LLVM makes without memory operands.
const BARE_SPILLS: &[(&str, MemoryFlags, u32)] = &[
    ("STD", MemoryFlags::STORE, 64),
    ("STW32", MemoryFlags::STORE, 32),
    ("LDD", MemoryFlags::LOAD, 64),
    ("LDW32", MemoryFlags::LOAD, 32),
];

/// The port at which AVR has its flags.
const STATUS_PORT: i64 = 63;

/// What passes have made, as the checker should see it.
pub(super) fn output<'a>(function: &'a Function, backend: &str) -> Cow<'a, Function> {
    let mut function = Cow::Borrowed(function);
    if backend.starts_with("bpf") {
        bare_spills(function.to_mut());
    } else if backend == "avr" {
        let code = function.to_mut().instructions_mut();
        code.filter(|one| label_of(one).is_none())
            .for_each(status_copy);
    }
    function
}

/// What passes are given, as the checker should see it.
pub(super) fn input(function: &mut Function) {
    bare_spills(function);
    function.instructions_mut().for_each(clearing_of_carry);
}

/// AVR's frame lowering takes an addition into the address of a stack object that it follows.
pub(super) fn as_lowered<'a>(function: &'a Function, checker: Checker<'_>) -> Cow<'a, Function> {
    let mut function = Cow::Borrowed(function);
    if checker.changes == Changes::Frame && checker.target.backend == "avr" {
        for block in &mut function.to_mut().blocks {
            let mut has_folded = false;
            block.instructions.dedup_by(|next, address| {
                // LLVM folds one at most.
                has_folded = !has_folded && fold_into_address(address, next);
                has_folded
            });
        }
    }
    function
}

fn fold_into_address(address: &mut Instruction, next: &Instruction) -> bool {
    use Operand::{Immediate, Register};
    let sign = match (&*address.opcode, &*next.opcode) {
        ("FRMIDX", "ADIWRdK") => 1,
        ("FRMIDX", "SUBIWRdK") => -1,
        _ => return false,
    };
    match (&mut address.operands[..], &next.operands[..]) {
        (
            [Register(made), _, Immediate(offset), ..],
            [Register(sum), _, Immediate(added), Register(flags)],
        ) if made.register == sum.register && flags.flags.contains(RegisterFlags::DEAD) => {
            *offset = offset.wrapping_add(added.wrapping_mul(sign));
            true
        }
        _ => false,
    }
}

/// MSP430 clears the carry by masking its flags, wherever those come from.
fn clearing_of_carry(instruction: &mut Instruction) {
    if instruction.opcode == "BIC16rc"
        && let [_, Operand::Register(flags), Operand::Immediate(1), ..] =
            &mut instruction.operands[..]
        && flags.register == Register::physical("sr")
    {
        flags.flags |= RegisterFlags::UNDEF;
    }
}

fn bare_spills(function: &mut Function) {
    let slots = moves::spill_slots(function);
    for instruction in function.instructions_mut() {
        let row = BARE_SPILLS.iter().find(|row| instruction.opcode == row.0);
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

/// Frame lowering keeps the flags in a register while it moves the frame pointer.
fn status_copy(instruction: &mut Instruction) {
    let flags = Register::physical("sreg");
    match (&*instruction.opcode, &mut instruction.operands[..]) {
        ("INRdA", [_, port @ Operand::Immediate(STATUS_PORT)]) => {
            *port = RegisterOperand::read(flags).into();
        }
        ("OUTARr", [port @ Operand::Immediate(STATUS_PORT), _]) => {
            *port = RegisterOperand::def(flags).into();
        }
        _ => return,
    }
    instruction.opcode = "COPY".into();
}
