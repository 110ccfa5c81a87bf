//! Resolves one instruction, and arranges its operands as adding them to a `MachineInstr` does.

use mirfuzz_mir::target::{Id, Opcode, SubregIndex, Traits};
use mirfuzz_mir::{self as mir, InstructionFlags, RegisterFlags};

use super::{Loader, Result, refuse};
use crate::code::{Instruction, Operand, Register};
use crate::error::Place;

/// The bits of inline assembly's second operand that stand for traits.
const ASM_TRAITS: [(i64, Traits); 3] = [
    (8, Traits::MAY_LOAD),
    (16, Traits::MAY_STORE),
    (32, Traits::CONVERGENT),
];

impl<'a> Loader<'a> {
    pub(super) fn instruction(&mut self, source: &'a mir::Instruction) -> Result<Instruction<'a>> {
        let (name, place) = (&source.opcode, Place::from(source.position));
        self.instruction_dialect(source, &place)?;
        let Some(id) = self.target.opcodes.id(name) else {
            return refuse(
                place.at_text(&**name),
                format!("unknown machine instruction name '{name}'"),
            );
        };
        let opcode = &self.target.opcodes[id];
        let mut operands = Vec::with_capacity(source.operands.len());
        for index in 0..source.operands.len() {
            operands.push(self.operand(source, index)?);
        }
        source
            .attachments
            .iter()
            .try_for_each(|attachment| self.attachment(attachment, &place))?;
        source
            .memory
            .iter()
            .try_for_each(|memory| self.memory_operand(memory, &place))?;
        let mut instruction = Instruction {
            source,
            id,
            opcode,
            traits: opcode.traits,
            operands,
        };
        self.require_implicit_operands(&instruction)?;
        if instruction.is_inline_asm() {
            let flags = instruction.immediate(1).unwrap_or(0);
            let set = ASM_TRAITS.iter().filter(|(bit, _)| flags & bit != 0);
            instruction.traits.extend(set.map(|&(_, traits)| traits));
        } else {
            instruction.operands.sort_by_key(Operand::is_implicit);
        }
        if source.flags.contains(InstructionFlags::NOCONVERGENT) {
            instruction.traits.remove(Traits::CONVERGENT);
        }
        tie(opcode, &mut instruction.operands);
        Ok(instruction)
    }

    fn operand(&mut self, instruction: &'a mir::Instruction, index: usize) -> Result<Operand<'a>> {
        let (written, place) = (
            &instruction.operands[index],
            Place::operand(instruction.position, index),
        );
        let mut operand = Operand {
            source: written.bare(),
            register: None,
            flags: RegisterFlags::empty(),
            subregister: None,
            tie: None,
            position: instruction.position,
            index_as_written: index,
        };
        match operand.source {
            mir::Operand::Register(register) => {
                if let Some(name) = &register.subregister {
                    operand.subregister = Some(self.subregister(name, &place, "use of unknown")?);
                }
                operand.flags = register.flags;
                operand.register = Some(match &register.register {
                    mir::Register::None => Register::None,
                    mir::Register::Physical(name) => {
                        Register::Physical(self.physical(name, &place)?)
                    }
                    _ => Register::Virtual(self.virtual_operand(register, &place)?),
                });
            }
            mir::Operand::SubregisterIndex(name) => {
                operand.subregister = Some(self.subregister(name, &place, "unknown")?)
            }
            _ => self.references(written, &place)?,
        }
        Ok(operand)
    }

    fn subregister(&self, name: &str, place: &Place, complaint: &str) -> Result<Id<SubregIndex>> {
        match self.target.subreg_indices.id(name) {
            Some(id) => Ok(id),
            None => refuse(
                place.at_text(name),
                format!("{complaint} subregister index '{name}'"),
            ),
        }
    }

    fn require_implicit_operands(&self, instruction: &Instruction) -> Result {
        let opcode = instruction.opcode;
        if opcode.is(Traits::VARIADIC | Traits::CALL) {
            return Ok(());
        }
        let defs = opcode
            .implicit_defs
            .iter()
            .map(|&register| (register, true));
        let uses = opcode
            .implicit_uses
            .iter()
            .map(|&register| (register, false));
        let missing = defs.chain(uses).find(|&(register, is_def)| {
            let mut operands = instruction.operands.iter();
            !operands.any(|operand| {
                operand.as_physical() == Some(register) && operand.is_def() == is_def
            })
        });
        let Some((register, is_def)) = missing else {
            return Ok(());
        };
        let flag = if is_def { "implicit-def" } else { "implicit" };
        let name = &self.target.registers[register].name;
        let place = instruction
            .operands
            .last()
            .map_or_else(|| Place::from(instruction), Place::from);
        refuse(
            place,
            format!("missing implicit register operand '{flag} ${name}'"),
        )
    }
}

/// Applies the opcode's ties and early clobbers, and then the ties that are written.
fn tie(opcode: &Opcode, operands: &mut [Operand]) {
    for index in 0..operands.len() {
        let operand = &mut operands[index];
        let info = opcode
            .operands
            .get(index)
            .filter(|_| operand.is_register() && !operand.is_implicit());
        if info.is_some_and(|info| info.early_clobber) {
            operand.flags |= RegisterFlags::EARLY_CLOBBER;
        }
        let written = operand
            .source
            .as_register()
            .and_then(|register| register.tied_def);
        let implied = info
            .and_then(|info| info.tied_to)
            .filter(|_| operand.is_use());
        if let Some(def) = written
            .or(implied)
            .map(usize::from)
            .filter(|&def| def < operands.len())
        {
            operands[index].tie = Some(def);
            operands[def].tie = Some(index);
        }
    }
}
