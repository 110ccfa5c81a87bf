//! Register operands and generic types.

use super::Result;
use super::cursor::Cursor;
use crate::model::lookup;
use crate::spelling::{REGISTER_FLAGS, is_identifier_byte};
use crate::{
    Diagnostic, Element, Name, Register, RegisterFlags, RegisterOperand, ScalarPrefix, Type,
};

const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

fn is_register_byte(byte: u8) -> bool {
    byte != b'.' && is_identifier_byte(byte)
}

#[inline]
fn register_flag(word: &str) -> Option<RegisterFlags> {
    match word {
        "" => None,
        "implicit" => Some(RegisterFlags::IMPLICIT),
        "implicit-def" => Some(RegisterFlags::IMPLICIT | RegisterFlags::DEF),
        "def" => Some(RegisterFlags::DEF),
        _ => lookup(REGISTER_FLAGS, word),
    }
}

impl Cursor<'_> {
    /// Whether a register or one of its flags is ahead.
    #[inline]
    pub(super) fn at_register(&self) -> bool {
        match self.peek() {
            Some(b'%' | b'$') => true,
            Some(b'_' | b'a'..=b'z') => {
                let word = self.word();
                word == "_" || register_flag(word).is_some()
            }
            _ => false,
        }
    }

    /// Consumes a `$name`, and gives the name.
    pub(super) fn physical_register(&mut self, message: &str) -> Result<Name> {
        if !self.eat_prefix("$") {
            return Err(self.error(message));
        }
        Ok(self.consume_name(self.run(is_register_byte)))
    }

    #[inline]
    fn register(&mut self) -> Result<Register> {
        let start = self.position();
        if self.at_indexed("%") {
            self.take(1);
            let number = self.index(start)?;
            self.skip_space();
            return Ok(Register::Virtual(number));
        }
        if self.eat_prefix("%") {
            return match self.run(is_register_byte) {
                "" => Err(Diagnostic::new(start, "unexpected character '%'")),
                name => Ok(Register::Named(self.consume_name(name))),
            };
        }
        if self.eat_word("_") {
            return Ok(Register::None);
        }
        let name = self.physical_register("expected a register after register flags")?;
        Ok(if name == "noreg" {
            Register::None
        } else {
            Register::Physical(name)
        })
    }

    /// Consumes a register operand, which has `flags` besides those written.
    pub(super) fn register_operand(&mut self, mut flags: RegisterFlags) -> Result<RegisterOperand> {
        loop {
            let word = self.word();
            let Some(flag) = register_flag(word) else {
                if word.is_empty() || !self.at_flagged_register() {
                    break;
                }
                self.token(word.len());
                self.unknown_flags.push(word);
                continue;
            };
            if flags.contains(flag) {
                return Err(self.error(format!("duplicate '{word}' register flag")));
            }
            flags |= flag;
            self.token(word.len());
        }
        let mut operand = RegisterOperand::read(self.register()?).with_flags(flags);
        let is_virtual = operand.register.is_virtual();
        if self.eat(b'.') {
            operand.subregister = Some(self.identifier("expected a subregister index after '.'")?);
            if !is_virtual {
                return Err(self.error("subregister index expects a virtual register"));
            }
        }
        if self.peek() == Some(b':') && !self.rest().starts_with("::") {
            if !is_virtual {
                return Err(self.error("register class specification expects a virtual register"));
            }
            self.token(1);
            operand.class =
                Some(self.identifier("expected '_', register class, or register bank name")?);
        }
        while operand.ty.is_none() && self.eat(b'(') {
            self.tie_or_type(&mut operand)?;
            self.expect(b')')?;
        }
        if flags.contains(RegisterFlags::DEF | RegisterFlags::KILLED) {
            return Err(self.error("cannot have a killed def operand"));
        }
        if operand.is_use() && flags.contains(RegisterFlags::DEAD) {
            return Err(self.error("cannot have a dead use operand"));
        }
        Ok(operand)
    }

    fn tie_or_type(&mut self, operand: &mut RegisterOperand) -> Result<()> {
        const NEITHER: &str = "expected tied-def or low-level type after '('";
        if operand.is_use() && self.eat_word("tied-def") {
            operand.tied_def = Some(self.unsigned(NEITHER)?);
        } else if operand.is_use() {
            let ty = self.generic_type();
            operand.ty = Some(ty.map_err(|error| Diagnostic::new(error.position, NEITHER))?);
        } else if operand.register.is_virtual() {
            operand.ty = Some(self.generic_type()?);
        } else {
            return Err(self.error("unexpected type on physical register"));
        }
        Ok(())
    }

    pub(super) fn generic_type(&mut self) -> Result<Type> {
        let start = self.position();
        if let Some(element) = self.element("invalid size for scalar type", 0)? {
            return Ok(element.into());
        }
        if !self.eat(b'<') {
            return Err(self.error(
                "expected sN, pA, <M x sN>, <M x pA>, <vscale x M x sN>, or <vscale x M x pA> for GlobalISel type",
            ));
        }
        let scalable = self.eat_word("vscale");
        if scalable && !self.eat_word("x") {
            return Err(self.error("expected <vscale x M x sN> or <vscale x M x pA>"));
        }
        let malformed = || match scalable {
            true => Diagnostic::new(
                start,
                "expected <vscale x M x sN> or <vscale M x pA> for vector type",
            ),
            false => Diagnostic::new(start, "expected <M x sN> or <M x pA> for vector type"),
        };
        let lanes = match self.decimal() {
            "" => return Err(malformed()),
            digits => digits.parse().ok().filter(|&lanes| lanes != 0),
        };
        let lanes = lanes.ok_or_else(|| self.error("invalid number of vector elements"))?;
        self.token(self.decimal().len());
        if !self.eat_word("x") {
            return Err(malformed());
        }
        match self.element("invalid size for scalar element in vector", 1)? {
            Some(element) if self.eat(b'>') => Ok(Type::Vector {
                lanes,
                scalable,
                element,
            }),
            _ => Err(malformed()),
        }
    }

    /// Consumes an `sN`, an `iN` or the like, or a `pA`, if one is ahead. `s0` alone is the type of
    /// tokens.
    fn element(&mut self, bad_size: &str, min_bits: u16) -> Result<Option<Element>> {
        let word = self.word();
        let letters = word.trim_end_matches(|last: char| last.is_ascii_digit());
        let digits = &word[letters.len()..];
        let element = match (letters, ScalarPrefix::new(letters)) {
            ("p", _) if !digits.is_empty() => match digits.parse() {
                Ok(space @ ..=MAX_ADDRESS_SPACE) => Element::Pointer(space),
                _ => return Err(self.error("invalid address space number")),
            },
            (_, Some(prefix)) if !digits.is_empty() => match digits.parse() {
                Ok(bits) if bits >= min_bits => Element::Scalar(prefix.with_bits(bits)),
                _ => return Err(self.error(bad_size)),
            },
            _ if word.starts_with(['s', 'p']) => {
                return Err(self.error("expected integers after 's'/'p' type character"));
            }
            _ => return Ok(None),
        };
        self.token(word.len());
        Ok(Some(element))
    }
}
