//! Operands.

use std::fmt::{self, Write};

use super::Printer;
use crate::model::unknown::marked;
use crate::spelling::{REGISTER_FLAGS, is_identifier_byte, write_quoted};
use crate::{
    CfiArgument, IrName, Metadata, Name, Operand, Register, RegisterOperand, ScalarPrefix,
    StackSlot, Type,
};

impl Printer<'_, '_> {
    pub(super) fn operand(&mut self, operand: &Operand) -> fmt::Result {
        match operand {
            Operand::Register(register) => self.register_operand(register, true, []),
            Operand::Immediate(value) => self.number("", *value),
            Operand::TypedInteger { bits, value } => write!(self.out, "i{bits} {value}"),
            Operand::Float { ty, value } => write!(self.out, "{ty} {value}"),
            Operand::Block(number) => self.number("%bb.", *number),
            Operand::Stack(slot) => self.stack_slot(*slot),
            Operand::Constant { id, offset } => {
                self.number("%const.", *id)?;
                self.offset(*offset)
            }
            Operand::JumpTable(id) => self.number("%jump-table.", *id),
            Operand::SubregisterIndex(name) => self.pair("%subreg.", name),
            Operand::Global { name, offset } => {
                write!(self.out, "@{name}")?;
                self.offset(*offset)
            }
            Operand::ExternalSymbol { name, offset } => {
                self.symbol("&", name)?;
                self.offset(*offset)
            }
            Operand::McSymbol { name, offset } => {
                self.mc_symbol("", name)?;
                self.offset(*offset)
            }
            Operand::BlockAddress {
                function,
                block,
                offset,
            } => {
                write!(self.out, "blockaddress(@{function}, %ir-block.{block})")?;
                self.offset(*offset)
            }
            Operand::TargetIndex { name, offset } => {
                write!(self.out, "target-index({name})")?;
                self.offset(*offset)
            }
            Operand::RegisterMask(name) => self.text(name),
            Operand::SpelledImmediate(name) => self.text(marked(name).unwrap_or(name)),
            Operand::CustomRegisterMask(registers) => {
                self.register_list("CustomRegMask(", ",", registers)
            }
            Operand::LiveOut(registers) => self.register_list("liveout(", ", ", registers),
            Operand::LaneMask(lanes) => write!(self.out, "lanemask(0x{lanes:016X})"),
            Operand::Metadata(node) => self.metadata("", node),
            Operand::Cfi {
                directive,
                arguments,
            } => {
                self.text(directive)?;
                self.separated(",", arguments, |printer, argument| match argument {
                    CfiArgument::Register(name) => printer.pair(" $", name),
                    CfiArgument::Integer(value) => printer.number(" ", *value),
                    CfiArgument::Byte(byte) => write!(printer.out, " {byte:#04x}"),
                })
            }
            Operand::Intrinsic(name) => {
                self.symbol("intrinsic(@", name)?;
                self.text(")")
            }
            Operand::IntPredicate(name) => write!(self.out, "intpred({name})"),
            Operand::FloatPredicate(name) => write!(self.out, "floatpred({name})"),
            Operand::ShuffleMask(mask) => {
                self.text("shufflemask(")?;
                self.separated(", ", mask, |printer, lane| match lane {
                    Some(lane) => printer.number("", *lane),
                    None => printer.text("undef"),
                })?;
                self.text(")")
            }
            Operand::DebugInstrRef {
                instruction,
                operand,
            } => write!(self.out, "dbg-instr-ref({instruction}, {operand})"),
            Operand::TargetFlags { flags, operand } => {
                self.text("target-flags(")?;
                self.separated(", ", flags, |printer, flag| printer.text(flag))?;
                self.text(") ")?;
                self.operand(operand)
            }
        }
    }

    /// `spell_def` is false before the `=`, where the place says that it is a definition.
    pub(super) fn register_operand<'w>(
        &mut self,
        operand: &RegisterOperand,
        spell_def: bool,
        unknown_flags: impl IntoIterator<Item = &'w str>,
    ) -> fmt::Result {
        if !operand.flags.is_empty() {
            self.text(match (operand.is_implicit(), operand.is_def()) {
                (true, true) => "implicit-def ",
                (true, false) => "implicit ",
                (false, true) if spell_def => "def ",
                (false, _) => "",
            })?;
            let mut set = REGISTER_FLAGS
                .iter()
                .filter(|(_, flag)| operand.flags.contains(*flag));
            set.try_for_each(|(word, _)| self.pair(word, " "))?;
        }
        for flag in unknown_flags {
            self.pair(flag, " ")?;
        }
        self.register(&operand.register)?;
        if let Some(index) = &operand.subregister {
            self.pair(".", index)?;
        }
        if let Some(class) = &operand.class {
            self.pair(":", class)?;
        }
        if let Some(index) = operand.tied_def {
            write!(self.out, "(tied-def {index})")?;
        }
        operand
            .ty
            .iter()
            .try_for_each(|ty| self.parenthesized_type(ty))
    }

    pub(super) fn register(&mut self, register: &Register) -> fmt::Result {
        match register {
            Register::None => self.text("$noreg"),
            Register::Virtual(number) => self.number("%", *number),
            Register::Named(name) => self.pair("%", name),
            Register::Physical(name) => self.pair("$", name),
        }
    }

    pub(super) fn parenthesized_type(&mut self, ty: &Type) -> fmt::Result {
        self.text("(")?;
        self.generic_type(ty)?;
        self.text(")")
    }

    pub(super) fn generic_type(&mut self, ty: &Type) -> fmt::Result {
        match *ty {
            Type::Scalar(scalar) => match ScalarPrefix::split(scalar) {
                (ScalarPrefix::ANY, bits) => self.number("s", bits),
                (prefix, bits) => write!(self.out, "{prefix}{bits}"),
            },
            Type::Pointer(space) => self.number("p", space),
            Type::Vector {
                lanes,
                scalable,
                element,
            } => {
                let scale = if scalable { "vscale x " } else { "" };
                write!(self.out, "<{scale}{lanes} x {}>", Type::from(element))
            }
        }
    }

    fn register_list(&mut self, open: &str, separator: &str, registers: &[Name]) -> fmt::Result {
        self.text(open)?;
        self.separated(separator, registers, |printer, name| {
            printer.pair("$", name)
        })?;
        self.text(")")
    }

    pub(super) fn stack_slot(&mut self, slot: StackSlot) -> fmt::Result {
        match slot {
            StackSlot::Fixed(id) => self.number("%fixed-stack.", id),
            StackSlot::Ordinary(id) => match self.stack_names.get(&id) {
                Some(name) => write!(self.out, "%stack.{id}.{name}"),
                None => self.number("%stack.", id),
            },
        }
    }

    pub(super) fn offset(&mut self, offset: i64) -> fmt::Result {
        match offset {
            0 => Ok(()),
            1.. => self.number(" + ", offset),
            _ => write!(self.out, " - {}", offset.unsigned_abs()),
        }
    }

    pub(super) fn ir_name(&mut self, name: &IrName) -> fmt::Result {
        match name {
            IrName::Named(name) => self.symbol("", name),
            IrName::Slot(slot) => self.number("", *slot),
        }
    }

    /// Writes `name` after `prefix`, in quotes if it needs them.
    pub(super) fn symbol(&mut self, prefix: &str, name: &str) -> fmt::Result {
        self.text(prefix)?;
        let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
        if starts_well
            && name
                .bytes()
                .all(|byte| byte != b'$' && is_identifier_byte(byte))
        {
            self.text(name)
        } else {
            write_quoted(self.out, name)
        }
    }

    pub(super) fn mc_symbol(&mut self, prefix: &str, name: &str) -> fmt::Result {
        self.text(prefix)?;
        match name.bytes().all(is_identifier_byte) {
            true => self.pair("<mcsymbol ", name)?,
            false => self.symbol("<mcsymbol ", name)?,
        }
        self.text(">")
    }

    pub(super) fn metadata(&mut self, prefix: &str, node: &Metadata) -> fmt::Result {
        match node {
            Metadata::Node(id) => write!(self.out, "{prefix}!{id}"),
            Metadata::Inline(text) => self.pair(prefix, text),
        }
    }
}
