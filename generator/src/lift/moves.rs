//! Constants, and copies of registers and of their parts.

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Instruction, Operand, Register};

use super::Lifting;
use super::body::Value;
use super::ty::IrType;

/// How often an `IMPLICIT_DEF` is frozen, which keeps IR passes from folding its readers.
const FROZEN: f64 = 0.3;

impl Lifting<'_> {
    /// None if it is no move.
    pub(super) fn as_move(&mut self, instruction: &Instruction) -> Option<()> {
        let (result, operands) = instruction.operands.split_first()?;
        let result = result.as_register().filter(|result| result.is_def())?;
        let ty = self.type_of(&result.register);
        let undefined = Value::new(ty.clone(), self.style.undefined);
        let value = match (&*instruction.opcode, operands) {
            ("IMPLICIT_DEF" | "G_IMPLICIT_DEF", _) if self.dice.chance(FROZEN) => {
                self.body.define(&ty, format_args!("freeze {ty} poison"))
            }
            ("IMPLICIT_DEF" | "G_IMPLICIT_DEF", _) => undefined,
            ("COPY" | "KILL", [Operand::Register(from), ..]) => {
                let is_argument = from.register.is_physical()
                    && self.body.current() == 0
                    && self.known(&from.register).is_none();
                match is_argument {
                    true => self.parameter(ty),
                    false => self.read(from),
                }
            }
            ("EXTRACT_SUBREG", [Operand::Register(from), Operand::SubregisterIndex(index)]) => {
                let whole = self.read(from);
                self.subregister(whole, index)
            }
            ("REG_SEQUENCE", pairs) => self.with_parts(undefined, pairs, &result.register),
            ("INSERT_SUBREG", [Operand::Register(whole), pair @ ..]) => {
                let whole = self.read(whole);
                self.with_parts(whole, pair, &result.register)
            }
            // Releases differ in whether an immediate comes first.
            ("SUBREG_TO_REG", _) => {
                let zero = Value::new(ty, "zeroinitializer");
                self.with_parts(zero, operands, &result.register)
            }
            _ => return None,
        };
        self.write(result, value);
        Some(())
    }

    /// None unless it sets a register to one integer or to the address of `@data`.
    pub(super) fn constant(&mut self, instruction: &Instruction) -> Option<()> {
        let result = instruction.defs().next()?;
        let opcode = self.lifter.target.opcodes.get(&instruction.opcode)?;
        let reads = instruction.uses().any(|read| read.register.is_virtual());
        (!reads && result.register.is_virtual() && !opcode.is(Traits::MAY_LOAD)).then_some(())?;
        let ty = self.type_of(&result.register);
        let value = match instruction.operands.get(1)?.bare() {
            Operand::Immediate(number) if opcode.is(Traits::MOVE_IMMEDIATE) => {
                let bits = ty.bits().filter(|_| !ty.is_scalable())?;
                Value::new(IrType::integer(bits), number.to_string())
            }
            Operand::Global { name, .. } if name.to_string().ends_with("data") => {
                let ty = IrType::read(self.body.pointer, &self.lifter.layout);
                Value::new(ty, "@data")
            }
            _ => return None,
        };
        let value = self.hoisted(value);
        self.write(result, value);
        Some(())
    }

    pub(super) fn hoisted(&mut self, constant: Value) -> Value {
        let Value { ty, .. } = &constant;
        match self.dice.chance(self.style.hoisting) {
            true => self
                .body
                .define(ty, format_args!("bitcast {constant} to {ty}")),
            false => constant,
        }
    }

    pub(super) fn parameter(&mut self, ty: IrType) -> Value {
        let value = self.body.fresh(ty);
        self.parameters.push(value.to_string());
        value
    }

    /// Each register of `operands` is followed by its index.
    fn with_parts(&mut self, mut whole: Value, operands: &[Operand], of: &Register) -> Value {
        for pair in operands.windows(2) {
            if let [Operand::Register(part), Operand::SubregisterIndex(index)] = pair {
                let part = self.read(part);
                whole = self.with_subregister(whole, part, index, of);
            }
        }
        whole
    }

    /// The offset and the size of a part. A tuple's members may have neither.
    fn place(&self, index: &str) -> (Option<u32>, Option<u32>) {
        let index = self.lifter.target.subreg_indices.get(index);
        let (offset, bits) = index.map_or((None, None), |index| (index.offset, index.bits));
        (offset.map(u32::from), bits.map(u32::from))
    }

    pub(super) fn subregister(&mut self, whole: Value, index: &str) -> Value {
        let (offset, Some(bits)) = self.place(index) else {
            return whole;
        };
        let ty = IrType::of_size(bits, whole.ty.is_scalable());
        let offset = offset.unwrap_or_else(|| member(index) * bits);
        self.body.part(whole, offset, &ty)
    }

    pub(super) fn with_subregister(
        &mut self,
        whole: Value,
        mut part: Value,
        index: &str,
        of: &Register,
    ) -> Value {
        let ty = self.type_of(of);
        let whole = self.body.coerced(whole, &ty);
        let (offset, bits) = self.place(index);
        if let Some(bits) = bits.filter(|&bits| part.ty.bits() > Some(bits)) {
            part = self.body.coerced(part, &IrType::of_size(bits, false));
        }
        let size = bits.or(part.ty.bits()).unwrap_or(0);
        let offset = offset.unwrap_or_else(|| member(index) * size);
        self.body.inserted(whole, part, offset)
    }
}

/// By the number that an index such as `qsub2` ends with.
fn member(index: &str) -> u32 {
    let digit = index.chars().last().and_then(|last| last.to_digit(10));
    digit.unwrap_or(0)
}
