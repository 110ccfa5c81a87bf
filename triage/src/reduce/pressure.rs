//! Takes registers from the allocator in the function itself, where `-stress-regalloc` takes them by decree.
//!
//! A maintainer may doubt a failure that needs the option. One with live registers can happen to anyone.

use std::collections::HashSet;

use mirfuzz_llvm::Language;
use mirfuzz_mir::target::{Description, PhysReg, Traits};
use mirfuzz_mir::{
    Function, Instruction, Register, RegisterFlags, RegisterOperand, VirtualRegisters,
};
use mirfuzz_oracle::Batch;

use super::goal::{Confirmation, Goal, Stop};

const OPTION: &str = "stress-regalloc";
/// The allocator's order is not that of the tables, and it may have the frame pointer too. So a few more
/// or fewer are left to it as well.
const SPARE: [isize; 6] = [0, -1, -2, -3, 1, 2];
/// A longer list would bury the reproducer.
const MOST_REGISTERS: usize = 64;

impl Goal<'_> {
    /// `file` without the option, if it fails with some registers held live.
    pub(super) fn with_own_pressure(&self, file: Batch) -> Result<Batch, Stop> {
        let limit = file
            .args
            .value(OPTION)
            .and_then(|limit| limit.parse::<usize>().ok());
        let (Some(limit), Language::Mir, Ok(module)) = (limit, file.language, file.module(0))
        else {
            return Ok(file);
        };
        let Ok(target) = self.cx.llvm.describe(&file.args) else {
            return Ok(file);
        };
        for spare in SPARE {
            let (mut module, left) = (module.clone(), limit.saturating_add_signed(spare));
            module
                .functions
                .iter_mut()
                .for_each(|function| hold(function, &target, left));
            let pressed = file.with_mir(file.args.without(&[OPTION]), module.to_string());
            if self.holds(pressed.clone(), Confirmation::Immediate)? {
                return Ok(pressed);
            }
        }
        Ok(file)
    }
}

/// Those beyond the first `left` of each class that the function has, which it does not name itself.
fn surplus<'a>(function: &Function, target: &'a Description, left: usize) -> Vec<&'a PhysReg> {
    let (registers, mut taken) = (VirtualRegisters::new(function), HashSet::<u16>::new());
    let (mut classes, mut surplus) = (Vec::new(), Vec::new());
    for operand in function.instructions().flat_map(Instruction::registers) {
        match &operand.register {
            Register::Physical(name) => {
                taken.extend(target.registers.get(name).iter().flat_map(|own| &own.units))
            }
            register => classes.extend(
                registers
                    .class(register)
                    .and_then(|name| target.classes.get(name)),
            ),
        }
    }
    let members = |class: &&'a mirfuzz_mir::target::Class| {
        let all = class.members.iter().map(|&id| &target.registers[id]);
        all.filter(|member| !member.reserved && !member.reservation_varies)
    };
    taken.extend(
        classes
            .iter()
            .flat_map(|class| members(class).take(left))
            .flat_map(|member| &member.units),
    );
    for member in classes.iter().flat_map(members) {
        if member.units.iter().all(|unit| !taken.contains(unit)) {
            taken.extend(&member.units);
            surplus.push(member);
        }
    }
    surplus
}

/// From the start of each block to its end, but around its calls.
fn hold(function: &mut Function, target: &Description, left: usize) {
    let held = surplus(function, target, left);
    if held.is_empty() || held.len() > MOST_REGISTERS {
        return;
    }
    let mention = |flags: RegisterFlags| {
        let operands = held.iter().map(|register| {
            let operand = RegisterOperand::read(Register::physical(register.name.clone()));
            operand.with_flags(flags | RegisterFlags::IMPLICIT).into()
        });
        Instruction::opaque(operands)
    };
    let is_plain = |instruction: &Instruction| {
        let opcode = target.opcodes.get(&instruction.opcode);
        !instruction.is_phi()
            && opcode.is_some_and(|opcode| !opcode.is(Traits::CALL | Traits::TERMINATOR))
    };
    for block in &mut function.blocks {
        let code = std::mem::take(&mut block.instructions);
        for run in code.chunk_by(|one, next| is_plain(one) == is_plain(next)) {
            let around = |flags| is_plain(&run[0]).then(|| mention(flags));
            block.instructions.extend(around(RegisterFlags::DEF));
            block.instructions.extend_from_slice(run);
            block.instructions.extend(around(RegisterFlags::empty()));
        }
    }
}
