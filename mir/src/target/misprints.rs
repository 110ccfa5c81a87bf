//! What LLVM 23 prints and then refuses, or misreads: floats that are not finite, and groups of
//! inline assembly that have more than one operand.

use super::Description;
use crate::{AsmGroup, Instruction, Name, Operand};

/// Each IEEE type with the bits of its exponent and of its fraction.
const FLOAT_FORMATS: &[(&str, u32, u32)] = &[
    ("half", 5, 10),
    ("bfloat", 8, 7),
    ("float", 8, 23),
    ("double", 11, 52),
    ("fp128", 15, 112),
];

impl Description {
    /// Spells as numbers what LLVM prints in words that its own parser does not read back.
    pub fn respell_misprints(&self, instruction: &mut Instruction) {
        let operands = &mut instruction.operands;
        for index in 0..operands.len() {
            if let Operand::Float { ty, value } = &mut operands[index] {
                if let Some(bits) = special_float(ty, value) {
                    *value = bits;
                }
            } else if let Some(group) = operands[index].as_asm_group() {
                let size = group_size(group, &operands[index + 1..]);
                if size != 1
                    && let Some(number) = self.group_number(group, size)
                {
                    operands[index] = Operand::Immediate(number);
                }
            }
        }
    }

    /// The immediate that `InlineAsm::Flag` holds.
    fn group_number(&self, group: AsmGroup, size: usize) -> Option<i64> {
        const IS_TIED: usize = 1 << 15;
        let high_half = match (group.tied_to, group.constraint) {
            (Some(other), _) => IS_TIED | usize::from(other),
            (None, Some(_)) if group.is_memory() => group.memory_constraint()?,
            (None, Some(name)) => self.classes.id(&name.to_lowercase())?.index() + 1,
            (None, None) => 0,
        };
        Some(group.kind | (size << 3 | high_half << 16) as i64)
    }
}

/// How many of `following` belong to the group. Implicit registers after the last group do not,
/// but a group of definitions may itself be implicit.
fn group_size(group: AsmGroup, following: &[Operand]) -> usize {
    let ends = |operand: &Operand| {
        operand.as_asm_group().is_some() || matches!(operand, Operand::Metadata(_))
    };
    let flags = |operand: &Operand| {
        operand
            .as_register()
            .map(|one| (one.is_implicit(), one.is_def()))
    };
    match following.iter().position(ends) {
        Some(size) => size,
        None if group.is_clobber() => 1,
        None => {
            let first = following.first().and_then(flags);
            let belongs =
                |one: &&Operand| flags(one).is_none_or(|own| !own.0 || Some(own) == first);
            following.iter().take_while(belongs).count()
        }
    }
}

/// The `f0x` literal for `+inf`, `-qnan`, `+nan(0x1)` or `+snan(0x1)`.
fn special_float(ty: &str, literal: &str) -> Option<Name> {
    let &(_, exponent, fraction) = FLOAT_FORMATS.iter().find(|format| format.0 == ty)?;
    let magnitude = literal.strip_prefix(['+', '-'])?;
    let (word, payload) = magnitude.split_once("(0x").unwrap_or((magnitude, "0)"));
    let payload = u128::from_str_radix(payload.strip_suffix(')')?, 16).ok()?;
    let quiet = match word {
        "inf" | "snan" => 0,
        "qnan" | "nan" => 1 << (fraction - 1),
        _ => return None,
    };
    let top = u128::from(literal.starts_with('-')) << exponent | ((1 << exponent) - 1);
    let digits = (1 + exponent + fraction) as usize / 4;
    Some(format!("f0x{:0digits$X}", top << fraction | quiet | payload).into())
}
