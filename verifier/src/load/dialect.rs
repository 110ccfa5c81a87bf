//! Syntax that the LLVM under test does not have. The parser keeps it, since it knows no release.
//!
//! What no release up to [`NEWEST_KNOWN`] has is refused on those, and trusted on later ones.

use mirfuzz_mir::{
    Block, Function, Instruction, InstructionFlags, MemoryAttribute, MemorySize, Operand,
    ScalarPrefix, Type, Unknown,
};

use super::{Loader, Result, refuse};
use crate::error::Place;

const NEWEST_KNOWN: u32 = 23;

/// Words, each with the release that brought it. 0 is any that we support.
type Since = &'static [(&'static str, u32)];

const CFI_DIRECTIVES: Since = &[
    ("adjust_cfa_offset", 0),
    ("def_cfa", 0),
    ("def_cfa_offset", 0),
    ("def_cfa_register", 0),
    ("escape", 0),
    ("llvm_def_aspace_cfa", 0),
    ("llvm_register_pair", 23),
    ("llvm_vector_offset", 23),
    ("llvm_vector_register_mask", 23),
    ("llvm_vector_registers", 23),
    ("negate_ra_sign_state", 0),
    ("negate_ra_sign_state_with_pc", 20),
    ("offset", 0),
    ("register", 0),
    ("rel_offset", 0),
    ("remember_state", 0),
    ("restore", 0),
    ("restore_state", 0),
    ("same_value", 0),
    ("undefined", 0),
    ("window_save", 0),
];

const MEMORY_METADATA: Since = &[
    ("alias.scope", 0),
    ("noalias", 0),
    ("noalias.addrspace", 0),
    ("range", 0),
    ("tbaa", 0),
];

const SCALAR_PREFIXES: Since = &[("s", 0), ("i", 23), ("f", 23), ("bf", 23)];

pub(crate) fn has_unknown_syntax(function: &Function) -> bool {
    let mut instructions = function.instructions();
    instructions.any(|one| one.unknown_syntax().next().is_some())
        || (function.blocks.iter()).any(|block| block.unknown_syntax().next().is_some())
}

fn first_word(text: &str) -> &str {
    text.split([' ', '(', ':']).next().unwrap_or(text)
}

impl Loader<'_> {
    fn is_later_than_known(&self) -> bool {
        self.target.llvm_major > NEWEST_KNOWN
    }

    fn has(&self, table: Since, word: &str) -> bool {
        let mut rows = table.iter();
        self.is_later_than_known()
            || rows.any(|&(known, since)| known == word && since <= self.target.llvm_major)
    }

    pub(super) fn header_dialect(&self) -> Result {
        let function = self.function;
        let place = Place::from(function.position);
        self.all_known(function.unknown_syntax(), &place)?;
        let mut objects = function.fixed_stack.iter().chain(&function.stack);
        match objects.find_map(|object| object.other.entry("type")) {
            Some(entry) if !self.is_later_than_known() => {
                refuse(entry.position, "unknown enumerated scalar")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn block_dialect(&self, block: &Block, place: &Place) -> Result {
        self.all_known(block.unknown_syntax(), place)
    }

    pub(super) fn instruction_dialect(&self, instruction: &Instruction, place: &Place) -> Result {
        if instruction.flags.contains(InstructionFlags::LR_SPLIT) && self.target.llvm_major < 23 {
            return self.all_known([Unknown::InstructionFlag("lr-split")], place);
        }
        self.all_known(instruction.unknown_syntax(), place)?;
        for (index, operand) in instruction.operands.iter().enumerate() {
            self.operand_dialect(operand, &Place::operand(instruction.position, index))?;
        }
        for memory in &instruction.memory {
            if let MemorySize::Type(ty) = memory.size {
                self.type_dialect(ty, place)?;
            }
            for attribute in &memory.attributes {
                if let MemoryAttribute::Metadata(kind, _) = attribute
                    && !self.has(MEMORY_METADATA, kind)
                {
                    let message = format!("use of unknown metadata keyword '!{kind}'");
                    return refuse(place.at_text(format!("!{kind}")), message);
                }
            }
        }
        Ok(())
    }

    fn all_known<'u>(
        &self,
        unknown: impl IntoIterator<Item = Unknown<'u>>,
        place: &Place,
    ) -> Result {
        let first = unknown.into_iter().next();
        let (text, message) = match first.filter(|_| !self.is_later_than_known()) {
            Some(Unknown::Key(entry)) => {
                return refuse(entry.position, format!("unknown key '{}'", entry.key));
            }
            Some(Unknown::InstructionFlag(text) | Unknown::BlockList(text)) => {
                let message = format!("unknown machine instruction name '{}'", first_word(text));
                return refuse(place.at_text(text), message);
            }
            Some(Unknown::Operand(text)) if text.contains(" <mcsymbol ") => {
                ("<mcsymbol", "expected a cfi offset")
            }
            Some(Unknown::Operand(text)) if text.starts_with(char::is_alphabetic) => {
                return self.unknown_word(text, &place.at_text(text));
            }
            Some(Unknown::Operand(text)) => (text, "expected a machine operand"),
            Some(Unknown::RegisterFlag(text)) => (text, "expected a register after register flags"),
            Some(Unknown::MemoryFlag(text)) => {
                (text, "expected 'load' or 'store' memory operation")
            }
            Some(Unknown::Pointer(text)) => (text, "expected an IR value reference"),
            Some(Unknown::MemoryAttribute(text)) => (
                text,
                "expected 'align' or '!tbaa' or '!alias.scope' or '!noalias' or '!range' or '!noalias.addrspace'",
            ),
            Some(Unknown::BlockAttribute(text)) => (text, "expected a basic block attribute"),
            _ => return Ok(()),
        };
        refuse(place.at_text(text), message)
    }

    /// To LLVM, a word that names no operand is the type of an immediate.
    pub(super) fn unknown_word(&self, word: &str, place: &Place) -> Result {
        let message = match self.target.llvm_major {
            _ if self.is_later_than_known() => return Ok(()),
            23.. if word.starts_with(['i', 's', 'p', 'f']) || word.starts_with("bf") => {
                "expected integers after 'i'/'s'/'f'/'bf'/'p' type identifier"
            }
            23.. => {
                "a typed immediate operand should start with one of 'i', 's', 'f', 'bf', or 'p'"
            }
            _ if word.starts_with(['i', 's', 'p']) => {
                "expected integers after 'i'/'s'/'p' type character"
            }
            _ => "a typed immediate operand should start with one of 'i', 's', or 'p'",
        };
        refuse(place.clone(), message)
    }

    fn operand_dialect(&self, operand: &Operand, place: &Place) -> Result {
        match operand {
            Operand::Register(register) => register
                .ty
                .map_or(Ok(()), |ty| self.type_dialect(ty, place)),
            Operand::Cfi { directive, .. } if !self.has(CFI_DIRECTIVES, directive) => {
                self.unknown_word(directive, place)
            }
            Operand::Float { value, .. } if !self.reads_float(value) => {
                refuse(place.at_text(&**value), "expected a floating point literal")
            }
            Operand::SpelledImmediate(text) if text.starts_with(char::is_alphabetic) => {
                match self.target.llvm_major {
                    ..23 => self.unknown_word(text, place),
                    _ => self.inline_asm_words(operand, place),
                }
            }
            _ => Ok(()),
        }
    }

    /// LLVM 23 prints `+inf` and `+qnan`, but does not read them.
    fn reads_float(&self, literal: &str) -> bool {
        let magnitude = literal.strip_prefix('-').unwrap_or(literal);
        magnitude.starts_with(|first: char| first.is_ascii_digit())
            || (literal.starts_with("f0x") && self.target.llvm_major >= 23)
            || self.is_later_than_known()
    }

    fn inline_asm_words(&self, operand: &Operand, place: &Place) -> Result {
        let message = match (operand.as_asm_flags(), operand.as_asm_group()) {
            _ if self.is_later_than_known() => return Ok(()),
            (Some(Err(word)), _) => format!("unknown inline asm extra info flag '{word}'"),
            (_, Some(group)) if !group.rest.is_empty() => {
                "expected ',' before the next machine operand".to_owned()
            }
            (_, Some(group)) => match group.constraint {
                Some(name) if group.is_memory() && group.memory_constraint().is_none() => {
                    format!("unknown memory constraint '{name}'")
                }
                Some(name)
                    if !group.is_memory()
                        && self.target.classes.id(&name.to_lowercase()).is_none() =>
                {
                    format!("unknown register class '{name}'")
                }
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        refuse(place.clone(), message)
    }

    fn type_dialect(&self, ty: Type, place: &Place) -> Result {
        let prefix = ty.scalar_prefix();
        match prefix.filter(|&prefix| prefix != ScalarPrefix::ANY) {
            Some(prefix) if !self.has(SCALAR_PREFIXES, &prefix.to_string()) => refuse(
                place.at_text(ty.to_string()),
                match self.target.llvm_major {
                    ..23 => {
                        "expected sN, pA, <M x sN>, <M x pA>, <vscale x M x sN>, or <vscale x M x pA> for GlobalISel type"
                    }
                    _ => {
                        "expected tN, pA, <M x tN>, <M x pA>, <vscale x M x tN>, or <vscale x M x pA> for GlobalISel type, where t = {'s', 'i', 'f', 'bf'}"
                    }
                },
            ),
            _ => Ok(()),
        }
    }
}
