//! Operands other than registers.

use super::Result;
use super::cursor::Cursor;
use super::definitions::Table;
use crate::model::inline_asm;
use crate::model::lookup;
use crate::model::unknown::mark;
use crate::spelling::is_identifier_byte;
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

/// The arguments of the CFI directives that have a fixed list.
const CFI_DIRECTIVES: &[(&str, &[CfiKind])] = {
    use CfiKind::{Offset, Register};
    &[
        ("offset", &[Register, Offset]),
        ("def_cfa_offset", &[Offset]),
        ("def_cfa", &[Register, Offset]),
        ("def_cfa_register", &[Register]),
        ("adjust_cfa_offset", &[Offset]),
        ("llvm_def_aspace_cfa", &[Register, Offset, Offset]),
        (
            "llvm_register_pair",
            &[Register, Register, Offset, Register, Offset],
        ),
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
        let flag = |cursor: &mut Self| cursor.target_word("expected the name of the target flag");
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

    /// Consumes a name of the target's, or the `<unknown>` that LLVM prints for lack of one.
    fn target_word(&mut self, message: &str) -> Result<Name> {
        if !self.rest().starts_with("<unknown") {
            return self.identifier(message);
        }
        let text = self.item_text()?;
        Ok(self.name(text))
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
            Some(b'!' | b'<') if self.at_unknown_node() => self.unknown_operand()?,
            Some(b'!' | b'<') => Operand::Metadata(self.metadata("expected a machine operand")?),
            _ => self.word_operand()?,
        })
    }

    /// Whether `!Word(` or `<word` is ahead, and is no node that [`Cursor::metadata`] reads.
    fn at_unknown_node(&self) -> bool {
        let rest = self.rest();
        rest[1..].starts_with(|first: char| first.is_ascii_alphabetic()) && !rest.starts_with("!DI")
    }

    pub(super) fn unknown_operand(&mut self) -> Result<Operand> {
        Ok(Operand::SpelledImmediate(mark(self.item_text()?)))
    }

    /// Consumes the operand of `CFI_INSTRUCTION`. Any directive may take registers and numbers.
    pub(super) fn cfi_operand(&mut self) -> Result<Operand> {
        let word = self.word();
        // LLVM prints a directive's label, and cannot read that back.
        if !word.is_empty() && self.rest()[word.len()..].starts_with(" <mcsymbol ") {
            return self.unknown_operand();
        }
        if word.is_empty()
            || word == "escape"
            || self.at_register()
            || lookup(CFI_DIRECTIVES, word).is_some()
        {
            return self.operand();
        }
        let regular = self.attempt(|cursor| {
            let directive = cursor.consume_name(word);
            let mut arguments = Vec::from_iter(cursor.cfi_argument());
            while !arguments.is_empty()
                && let Some(next) = cursor.attempt(|c| c.eat(b',').then(|| c.cfi_argument())?)
            {
                arguments.push(next);
            }
            cursor.at_end_of_operand().then_some(Operand::Cfi {
                directive,
                arguments,
            })
        });
        regular.map_or_else(|| self.unknown_operand(), Ok)
    }

    fn cfi_argument(&mut self) -> Option<CfiArgument> {
        if self.peek() == Some(b'$') {
            return self.physical_register("").ok().map(CfiArgument::Register);
        }
        let literal = self.decimal();
        let value = literal.parse().ok()?;
        self.token(literal.len());
        Some(CfiArgument::Integer(value))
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
        } else if self.at_unknown_table() {
            self.unknown_operand()?
        } else {
            return Ok(None);
        }))
    }

    /// Whether `%word.N` is ahead. No subregister index is a number.
    fn at_unknown_table(&self) -> bool {
        let reference = self.run(|byte| byte == b'%' || is_identifier_byte(byte));
        let row = reference.split_once('.').map(|(_, row)| row);
        row.is_some_and(|row| row.starts_with(|first: char| first.is_ascii_digit()))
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
        let word = self.word();
        if lookup(inline_asm::FLAGS, word)
            .or(lookup(inline_asm::KINDS, word))
            .is_some()
        {
            let text = self.item_text()?;
            return Ok(Operand::SpelledImmediate(self.name(text)));
        }
        if let Some(known) = self.attempt(|cursor| cursor.known_word_operand().transpose()) {
            return known;
        }
        if self.at_flagged_register() {
            return Ok(self.register_operand(RegisterFlags::empty())?.into());
        }
        self.unknown_operand()
    }

    /// Consumes a literal such as `1.0e+00`, `0xH3C00`, `f0x3F800000`, `-inf` or `+nan(0x1)`.
    fn float_literal(&mut self) -> Result<Name> {
        let rest = self.rest();
        let mut literal = self.run(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
        if self.decimal().is_empty()
            && !literal.starts_with(['+', '-'])
            && !literal.starts_with("f0x")
        {
            return Err(self.error("expected a floating point literal"));
        }
        if rest[literal.len()..].starts_with('(') {
            literal = &rest[..through_closing_parenthesis(rest).unwrap_or(literal.len())];
        }
        Ok(self.consume_name(literal))
    }

    fn known_word_operand(&mut self) -> Result<Option<Operand>> {
        let word = self.identifier("expected a machine operand")?;
        let named = |cursor: &mut Self| cursor.physical_register("expected a named register");
        Ok(Some(match &*word {
            "half" | "bfloat" | "float" | "double" | "x86_fp80" | "fp128" | "ppc_fp128" => {
                Operand::Float {
                    ty: word,
                    value: self.float_literal()?,
                }
            }
            "target-flags" => return Err(self.error("expected a machine operand")),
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
                    cursor.target_word("expected the name of the target index")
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
                } else if self.at_end_of_operand() {
                    Operand::RegisterMask(word)
                } else {
                    return Ok(None);
                }
            }
        }))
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
