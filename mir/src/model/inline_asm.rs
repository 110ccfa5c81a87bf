//! The immediates of inline assembly, which LLVM 23 spells in words: `sideeffect attdialect` and
//! `regdef:GR32`. They are [`Operand::SpelledImmediate`]s.

use super::{Instruction, Operand, lookup};

/// The words of the second operand, with their bits.
pub(crate) const FLAGS: &[(&str, i64)] = &[
    ("attdialect", 0),
    ("sideeffect", 1),
    ("alignstack", 2),
    ("inteldialect", 4),
    ("mayload", 8),
    ("maystore", 16),
    ("isconvergent", 32),
    ("unwind", 64),
];

/// The kinds of operand groups, with their numbers.
pub(crate) const KINDS: &[(&str, i64)] = &[
    ("reguse", 1),
    ("regdef", 2),
    ("regdef-ec", 3),
    ("clobber", 4),
    ("imm", 5),
    ("mem", 6),
    ("func", 7),
];

/// In the order of `InlineAsm::ConstraintCode`, from 1.
const MEMORY_CONSTRAINTS: &[&str] = &[
    "es", "i", "k", "m", "o", "v", "A", "Q", "R", "S", "T", "Um", "Un", "Uq", "Us", "Ut", "Uv",
    "Uy", "X", "Z", "ZB", "ZC", "Zy", "p", "ZQ", "ZR", "ZS", "ZT",
];

/// The immediate that starts a group of inline assembly's operands, in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AsmGroup<'a> {
    /// `InlineAsm::Kind`, the low three bits of the immediate.
    pub kind: i64,
    /// The register class or memory constraint after the colon.
    pub constraint: Option<&'a str>,
    /// The group after `tiedto:$`.
    pub tied_to: Option<u16>,
    /// Any words after those.
    pub rest: &'a str,
}

impl Instruction {
    /// Inline assembly that does nothing, and that no pass may remove.
    pub fn opaque(operands: impl IntoIterator<Item = Operand>) -> Instruction {
        const HAS_SIDE_EFFECTS: i64 = 1;
        let empty = Operand::ExternalSymbol {
            name: "".into(),
            offset: 0,
        };
        let start = [empty, HAS_SIDE_EFFECTS.into()];
        Instruction::new("INLINEASM", start.into_iter().chain(operands))
    }
}

impl AsmGroup<'_> {
    pub fn is_memory(&self) -> bool {
        lookup(KINDS, "mem") == Some(self.kind)
    }

    /// The number of `constraint`, if that is one on memory.
    pub fn memory_constraint(&self) -> Option<usize> {
        let name = self.constraint?;
        Some(MEMORY_CONSTRAINTS.iter().position(|known| *known == name)? + 1)
    }

    pub(crate) fn is_clobber(&self) -> bool {
        lookup(KINDS, "clobber") == Some(self.kind)
    }
}

impl Operand {
    /// The bits that inline assembly's flags stand for, or the first word that names none.
    pub fn as_asm_flags(&self) -> Option<Result<i64, &str>> {
        let Self::SpelledImmediate(text) = self else {
            return None;
        };
        let bit = |word| lookup(FLAGS, word).ok_or(word);
        bit(text.split(' ').next()?).ok()?;
        let mut words = text.split_whitespace();
        Some(words.try_fold(0, |bits, word| Ok(bits | bit(word)?)))
    }

    pub fn as_asm_group(&self) -> Option<AsmGroup<'_>> {
        let Self::SpelledImmediate(text) = self else {
            return None;
        };
        let (head, rest) = text.split_once(' ').unwrap_or((text, ""));
        let (kind, constraint) = match head.split_once(':') {
            Some((kind, constraint)) => (kind, Some(constraint)),
            None => (head, None),
        };
        let (tie, after_tie) = rest.split_once(' ').unwrap_or((rest, ""));
        let tied_to = tie.strip_prefix("tiedto:$").and_then(|n| n.parse().ok());
        Some(AsmGroup {
            kind: lookup(KINDS, kind)?,
            constraint,
            tied_to,
            rest: if tied_to.is_some() { after_tie } else { rest },
        })
    }
}
