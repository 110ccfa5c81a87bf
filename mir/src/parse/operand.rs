//! Operands other than registers.

use super::Result;
use super::cursor::Cursor;
use super::scope::Table;
use crate::spelling::{is_identifier_byte, lookup};
use crate::{CfiArgument, Diagnostic, IrName, Metadata, Name, Operand, RegisterFlags};

const INT_PREDICATES: &[&str] = &[
    "eq", "ne", "sgt", "sge", "slt", "sle", "ugt", "uge", "ult", "ule",
];
const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];

#[derive(Clone, Copy)]
enum CfiKind {
    Register,
    Offset,
}

/// The arguments of each CFI directive, except `escape`.
const CFI_DIRECTIVES: &[(&str, &[CfiKind])] = {
    use CfiKind::{Offset, Register};
    &[
        ("offset", &[Register, Offset]),
        ("def_cfa_offset", &[Offset]),
        ("def_cfa", &[Register, Offset]),
        ("def_cfa_register", &[Register]),
        ("adjust_cfa_offset", &[Offset]),
        ("llvm_def_aspace_cfa", &[Register, Offset, Offset]),
        ("rel_offset", &[Register, Offset]),
        ("register", &[Register, Register]),
        ("same_value", &[Register]),
        ("restore", &[Register]),
        ("undefined", &[Register]),
        ("remember_state", &[]),
        ("restore_state", &[]),
        ("window_save", &[]),
        ("negate_ra_sign_state", &[]),
        ("negate_ra_sign_state_with_pc", &[]),
    ]
};

impl Cursor<'_> {
    pub(super) fn operand(&mut self) -> Result<Operand> {
        if self.peek() != Some(b't') || !self.eat_word("target-flags") {
            return self.bare_operand();
        }
        let flag = |cursor: &mut Self| cursor.identifier("expected the name of the target flag");
        let flags = self.parenthesized(|cursor| cursor.list(flag))?;
        let start = self.position();
        match self.bare_operand()? {
            Operand::Register(_) => Err(Diagnostic::new(
                start,
                "register operands can't have target flags",
            )),
            operand => Ok(Operand::TargetFlags {
                flags,
                operand: Box::new(operand),
            }),
        }
    }

    fn bare_operand(&mut self) -> Result<Operand> {
        if self.peek() == Some(b'%')
            && !self.at_indexed("%")
            && let Some(operand) = self.table_operand()?
        {
            return Ok(operand);
        }
        if self.at_register() {
            return Ok(self.register_operand(RegisterFlags::empty())?.into());
        }
        Ok(match self.peek() {
            Some(b'-' | b'0'..=b'9') => Operand::Immediate(self.immediate()?),
            Some(b'.') => {
                Operand::SpelledImmediate(self.consume_name(self.run(is_identifier_byte)))
            }
            Some(b'@') => Operand::Global {
                name: self.global()?,
                offset: self.offset()?,
            },
            Some(b'&') => {
                self.take(1);
                Operand::ExternalSymbol {
                    name: self.symbol()?,
                    offset: self.offset()?,
                }
            }
            Some(b'<') if self.rest().starts_with("<mcsymbol ") => Operand::McSymbol {
                name: self.mc_symbol("expected a symbol")?,
                offset: self.offset()?,
            },
            Some(b'!' | b'<') => Operand::Metadata(self.metadata("expected a machine operand")?),
            _ => self.word_operand()?,
        })
    }

    fn table_operand(&mut self) -> Result<Option<Operand>> {
        Ok(Some(if let Some(number) = self.reference(Table::Blocks)? {
            Operand::Block(number)
        } else if let Some(slot) = self.stack_slot()? {
            Operand::Stack(slot)
        } else if let Some(id) = self.reference(Table::Constants)? {
            Operand::Constant {
                id,
                offset: self.offset()?,
            }
        } else if let Some(id) = self.reference(Table::JumpTables)? {
            Operand::JumpTable(id)
        } else if self.eat_prefix("%subreg.") {
            Operand::SubregisterIndex(self.consume_name(self.run(is_identifier_byte)))
        } else if self.rest().starts_with("%ir.") || self.rest().starts_with("%ir-block.") {
            return Err(self.error("expected a machine operand"));
        } else {
            return Ok(None);
        }))
    }

    fn immediate(&mut self) -> Result<i64> {
        let literal = self.decimal();
        if literal.is_empty() || self.rest()[literal.len()..].starts_with(['x', 'X', '.']) {
            return Err(self.error("expected a machine operand"));
        }
        let value = literal
            .parse()
            .or_else(|_| literal.parse().map(u64::cast_signed));
        let value = value
            .map_err(|_| self.error("integer literal is too large to be an immediate operand"))?;
        self.token(literal.len());
        Ok(value)
    }

    pub(super) fn global(&mut self) -> Result<IrName> {
        self.ir_name("@")?
            .ok_or_else(|| self.error("expected a global value"))
    }

    pub(super) fn ir_block(&mut self) -> Result<IrName> {
        self.ir_name("%ir-block.")?
            .ok_or_else(|| self.error("expected an IR block reference"))
    }

    pub(super) fn mc_symbol(&mut self, message: &str) -> Result<Name> {
        if !self.eat_prefix("<mcsymbol ") {
            return Err(self.error(message));
        }
        let name = self.symbol()?;
        if !self.eat(b'>') {
            return Err(self.error("expected the '<mcsymbol ...' to be closed by a '>'"));
        }
        Ok(name)
    }

    pub(super) fn metadata(&mut self, message: &str) -> Result<Metadata> {
        let rest = self.rest();
        // `<0x55d0>` is how LLVM prints a node that has no number. It cannot read that back.
        let length = if rest.starts_with("<0x") {
            rest.find('>').map(|end| end + 1)
        } else if rest.starts_with("!DI") {
            through_closing_parenthesis(rest)
        } else if self.eat(b'!') {
            return Ok(Metadata::Node(
                self.unsigned("expected metadata id after '!'")?,
            ));
        } else {
            return Err(self.error(message));
        };
        let length = length.ok_or_else(|| {
            self.error("end of machine instruction reached inside a metadata node")
        })?;
        Ok(Metadata::Inline(self.consume_name(&rest[..length])))
    }

    fn word_operand(&mut self) -> Result<Operand> {
        let start = self.position();
        let word = self.identifier("expected a machine operand")?;
        let named = |cursor: &mut Self| cursor.physical_register("expected a named register");
        Ok(match &*word {
            "half" | "bfloat" | "float" | "double" | "x86_fp80" | "fp128" | "ppc_fp128" => {
                if self.decimal().is_empty() {
                    return Err(self.error("expected a floating point literal"));
                }
                let value = self.run(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
                Operand::Float {
                    ty: word,
                    value: self.consume_name(value),
                }
            }
            "blockaddress" => {
                let (function, block) = self.parenthesized(|cursor| {
                    let function = cursor.global()?;
                    cursor.expect(b',')?;
                    Ok((function, cursor.ir_block()?))
                })?;
                Operand::BlockAddress {
                    function,
                    block,
                    offset: self.offset()?,
                }
            }
            "target-index" => Operand::TargetIndex {
                name: self.parenthesized(|cursor| {
                    cursor.identifier("expected the name of the target index")
                })?,
                offset: self.offset()?,
            },
            "intrinsic" => match self.parenthesized(Self::global) {
                Ok(IrName::Named(name)) => Operand::Intrinsic(name),
                _ => return Err(self.error("expected syntax intrinsic(@llvm.whatever)")),
            },
            "intpred" => {
                Operand::IntPredicate(self.predicate(INT_PREDICATES, "invalid integer predicate")?)
            }
            "floatpred" => Operand::FloatPredicate(
                self.predicate(FLOAT_PREDICATES, "invalid floating-point predicate")?,
            ),
            "shufflemask" => Operand::ShuffleMask(self.shuffle_mask()?),
            "liveout" => Operand::LiveOut(self.parenthesized(|cursor| cursor.list(named))?),
            "CustomRegMask" => Operand::CustomRegisterMask(self.parenthesized(|cursor| {
                let mut registers = Vec::new();
                while cursor.peek() != Some(b')') {
                    registers.push(named(cursor)?);
                    cursor.eat(b',');
                }
                Ok(registers)
            })?),
            "lanemask" => Operand::LaneMask(
                self.parenthesized(|cursor| cursor.unsigned("expected a valid lane mask value"))?,
            ),
            "dbg-instr-ref" => self.parenthesized(|cursor| {
                let instruction =
                    cursor.unsigned("expected unsigned integer for instruction index")?;
                cursor.expect(b',')?;
                let operand = cursor.unsigned("expected unsigned integer for operand index")?;
                Ok(Operand::DebugInstrRef {
                    instruction,
                    operand,
                })
            })?,
            "escape" => {
                let byte = |cursor: &mut Self| {
                    Ok(CfiArgument::Byte(
                        cursor.unsigned("expected a hexadecimal literal")?,
                    ))
                };
                Operand::Cfi {
                    directive: word,
                    arguments: self.list(byte)?,
                }
            }
            _ => {
                if let Some(kinds) = lookup(CFI_DIRECTIVES, &word) {
                    Operand::Cfi {
                        directive: word,
                        arguments: self.cfi_arguments(kinds)?,
                    }
                } else if let Some(bits) = word
                    .strip_prefix('i')
                    .and_then(|digits| digits.parse().ok())
                {
                    Operand::TypedInteger {
                        bits,
                        value: self.typed_integer()?,
                    }
                } else if self.decimal().is_empty() {
                    Operand::RegisterMask(word)
                } else if word.starts_with(['i', 's', 'p']) {
                    return Err(Diagnostic::new(
                        start,
                        "expected integers after 'i'/'s'/'p' type character",
                    ));
                } else {
                    let message =
                        "a typed immediate operand should start with one of 'i', 's', or 'p'";
                    return Err(Diagnostic::new(start, message));
                }
            }
        })
    }

    fn typed_integer(&mut self) -> Result<Name> {
        match (self.decimal(), self.word()) {
            ("", truth @ ("true" | "false")) => Ok(self.consume_name(truth)),
            ("", _) => Err(self.error("expected an integer literal")),
            (literal, _) => Ok(self.consume_name(literal)),
        }
    }

    fn predicate(&mut self, known: &[&str], message: &str) -> Result<Name> {
        self.parenthesized(|cursor| match known.contains(&cursor.word()) {
            true => cursor.identifier(message),
            false => Err(cursor.error(message)),
        })
    }

    fn shuffle_mask(&mut self) -> Result<Vec<Option<u32>>> {
        if !self.eat(b'(') {
            return Err(self.error("expected syntax shufflemask(<integer or undef>, ...)"));
        }
        let mask = self.list(|cursor| {
            if cursor.decimal() == "-1" {
                cursor.token("-1".len());
                return Ok(None);
            }
            (!cursor.eat_word("undef"))
                .then(|| cursor.unsigned("expected integer constant"))
                .transpose()
        })?;
        if !self.eat(b')') {
            return Err(self.error("shufflemask should be terminated by ')'."));
        }
        Ok(mask)
    }

    fn cfi_arguments(&mut self, kinds: &[CfiKind]) -> Result<Vec<CfiArgument>> {
        let mut arguments = Vec::with_capacity(kinds.len());
        for kind in kinds {
            if !arguments.is_empty() {
                self.expect(b',')?;
            }
            arguments.push(match (kind, self.decimal()) {
                (CfiKind::Register, _) => {
                    CfiArgument::Register(self.physical_register("expected a cfi register")?)
                }
                (CfiKind::Offset, "") => return Err(self.error("expected a cfi offset")),
                (CfiKind::Offset, literal) => {
                    let too_large =
                        |_| self.error("expected a 32 bit integer (the cfi offset is too large)");
                    let offset: i32 = literal.parse().map_err(too_large)?;
                    self.token(literal.len());
                    CfiArgument::Integer(offset.into())
                }
            });
        }
        Ok(arguments)
    }
}

/// The length of `text` up to and including the `)` that closes its first `(`.
fn through_closing_parenthesis(text: &str) -> Option<usize> {
    let (mut depth, mut in_string) = (0_usize, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => in_string = !in_string,
            b'(' if !in_string => depth += 1,
            b')' if !in_string && depth == 1 => return Some(index + 1),
            b')' if !in_string => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}
