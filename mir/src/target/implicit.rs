//! Implicit operands as LLVM's parser wants them.

use super::{Description, Traits};
use crate::{Instruction, Register};

impl Description {
    /// LLVM's parser insists on the implicit operands that an opcode declares, though LLVM itself
    /// narrows some (`$vcc` to `$vcc_lo`) and drops others. The first are widened again; the others
    /// give `None`. What else LLVM prints and cannot read back is respelled too.
    pub fn spell_implicit_operands(&self, instruction: &mut Instruction) -> Option<()> {
        self.respell_misprints(instruction);
        let opcode = self.opcodes.get(&instruction.opcode)?;
        if opcode.is(Traits::CALL) {
            return Some(());
        }
        for (declared, is_def) in [
            (&opcode.implicit_defs, true),
            (&opcode.implicit_uses, false),
        ] {
            for whole in declared.iter().map(|&id| &self.registers[id]) {
                let parts = whole.subregs().map(|(_, part)| &self.registers[part].name);
                let position = [&whole.name].into_iter().chain(parts).find_map(|name| {
                    let wanted = Register::Physical(name.clone());
                    instruction.registers().position(|operand| {
                        operand.is_implicit()
                            && operand.is_def() == is_def
                            && operand.register == wanted
                    })
                })?;
                instruction.registers_mut().nth(position)?.register =
                    Register::Physical(whole.name.clone());
            }
        }
        Some(())
    }
}
