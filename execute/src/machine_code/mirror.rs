//! Swaps the operands of sums and products of floats, as a pass may.
//!
//! That changes only which of two NaNs is passed on. No input has a NaN, but integer arithmetic can make
//! one and can read its bits later. A function that differs from its mirror image does so.

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{Function, Instruction, Register, RegisterOperand, VirtualRegisters};

use super::Abi;
use super::interface::computes_floats;

/// The result and the two sources, if all are whole virtual registers.
fn commuting(instruction: &Instruction, target: &Description) -> Option<[RegisterOperand; 3]> {
    let is_arithmetic = ["ADD", "MUL"]
        .iter()
        .any(|word| instruction.opcode.contains(word));
    let own = instruction
        .registers()
        .filter(|one| one.register.is_virtual());
    let own: [RegisterOperand; 3] = Vec::from_iter(own.cloned()).try_into().ok()?;
    let is_in_place = |(index, one): (usize, &RegisterOperand)| {
        instruction.operands[index].as_register() == Some(one)
            && one.subregister.is_none()
            && one.is_def() == (index == 0)
    };
    (is_arithmetic
        && !instruction.bundled
        && target.is(instruction, Traits::COMMUTABLE)
        && own.iter().enumerate().all(is_in_place))
    .then_some(own)
}

pub fn mirror(function: &mut Function, target: &Description) {
    let Some(abi) = Abi::of_triple(&target.triple) else {
        return;
    };
    let registers = VirtualRegisters::new(function);
    let mut next = registers.next_number();
    let read = |register: &Register| RegisterOperand::read(register.clone());
    for block in &mut function.blocks {
        for mut instruction in std::mem::take(&mut block.instructions) {
            if computes_floats(&instruction, abi)
                && let Some([result, first, second]) = commuting(&instruction, target)
                && let Some(class) = registers.class(&first.register)
                && registers.class(&second.register) == Some(class)
                && second.register != result.register
            {
                let mut sources = [second.register, first.register];
                // After SSA, a result that is tied to its first source has that one's name.
                if sources[1] == result.register {
                    let spare = Register::Virtual(next);
                    next += 1;
                    let saved = RegisterOperand::def(spare.clone()).with_class(class.clone());
                    let tied = RegisterOperand::def(result.register.clone());
                    block.instructions.extend([
                        Instruction::new("COPY", [saved.into(), read(&sources[1]).into()]),
                        Instruction::new("COPY", [tied.into(), read(&sources[0]).into()]),
                    ]);
                    sources = [result.register, spare];
                }
                instruction.operands[1] = read(&sources[0]).into();
                instruction.operands[2] = read(&sources[1]).into();
            }
            block.instructions.push(instruction);
        }
    }
}
