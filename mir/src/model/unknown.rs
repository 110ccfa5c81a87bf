//! Syntax that this release does not know, kept as it was written.
//!
//! The model's enums are closed, so such text rides in the nearest variant that holds a [`Name`],
//! behind a mark that no parsed name starts with. The printer writes it back without the mark.
//!
//! | Unknown | Is kept in |
//! |---|---|
//! | Operand | [`Operand::SpelledImmediate`] |
//! | Flag of a register or an instruction, or a word among the attachments | [`Comment::Operand`] |
//! | Flag, pointer or attribute of a memory operand | `target_flags`, [`Pointer::Custom`], [`MemoryAttribute::Metadata`] |
//! | Attribute or list of a block | [`BlockAttribute::Section`] |
//! | Key in `liveins` or `jumpTable` | A key of the function's `properties` |

use super::{
    Block, BlockAttribute, Comment, Entry, Function, Instruction, MemoryAttribute, MemoryOperand,
    Metadata, Name, Operand, Pointer,
};

/// A noncharacter.
pub(crate) const MARK: char = '\u{ffff}';

/// The operand indices of [`Comment::Operand`] that stand for places beside the operands.
pub(crate) const BEFORE_OPCODE: u32 = u32::MAX;
pub(crate) const AMONG_ATTACHMENTS: u32 = u32::MAX - 1;

pub(crate) fn mark(text: &str) -> Name {
    format!("{MARK}{text}").into()
}

/// The text as written, if `name` is marked.
pub(crate) fn marked(name: &str) -> Option<&str> {
    name.strip_prefix(MARK)
}

/// The key of `properties` that holds the unknown keys of the row `row` of `table`.
pub(crate) fn row_key(table: &str, row: impl std::fmt::Display) -> Name {
    mark(&format!("{table}.{row}"))
}

/// A piece of syntax that this release does not know, as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unknown<'a> {
    Operand(&'a str),
    RegisterFlag(&'a str),
    InstructionFlag(&'a str),
    MemoryFlag(&'a str),
    Pointer(&'a str),
    MemoryAttribute(&'a str),
    BlockAttribute(&'a str),
    /// A line such as `successors:`, after a block's label.
    BlockList(&'a str),
    /// In `liveins` or `jumpTable`. Other mappings take any key as it comes.
    Key(&'a Entry),
}

impl Operand {
    /// The text of an operand that this release does not know.
    pub fn as_unknown(&self) -> Option<&str> {
        match self.bare() {
            Self::SpelledImmediate(text) => marked(text),
            _ => None,
        }
    }
}

impl Comment {
    /// The place and text of a word that is no comment, but unknown syntax.
    pub(crate) fn as_unknown(&self) -> Option<(u32, &str)> {
        match self {
            Self::Operand(place, text) => Some((*place, marked(text)?)),
            _ => None,
        }
    }

    /// Whether it is a real comment, and LLVM reads the same without it.
    pub fn is_remark(&self) -> bool {
        self.as_unknown().is_none()
    }
}

impl Instruction {
    /// All in it that this release does not know.
    pub fn unknown_syntax(&self) -> impl Iterator<Item = Unknown<'_>> {
        let words = self.comments.iter().filter_map(Comment::as_unknown);
        let words = words.map(|(place, text)| match place {
            BEFORE_OPCODE => Unknown::InstructionFlag(text),
            AMONG_ATTACHMENTS => Unknown::Operand(text),
            _ => Unknown::RegisterFlag(text),
        });
        let operands = self.operands.iter().filter_map(Operand::as_unknown);
        words
            .chain(operands.map(Unknown::Operand))
            .chain(self.memory.iter().flat_map(MemoryOperand::unknown_syntax))
    }
}

impl MemoryOperand {
    fn unknown_syntax(&self) -> impl Iterator<Item = Unknown<'_>> {
        let flags = self.target_flags.iter().filter_map(|flag| marked(flag));
        let pointer = match &self.pointer {
            Some(Pointer::Custom(text)) => marked(text),
            _ => None,
        };
        let attributes = self.attributes.iter();
        let attributes = attributes.filter_map(MemoryAttribute::as_unknown);
        flags
            .map(Unknown::MemoryFlag)
            .chain(pointer.map(Unknown::Pointer))
            .chain(attributes.map(Unknown::MemoryAttribute))
    }
}

impl MemoryAttribute {
    pub(crate) fn unknown(text: &str) -> Self {
        Self::Metadata(mark(text), Metadata::Inline(Name::new()))
    }

    pub(crate) fn as_unknown(&self) -> Option<&str> {
        match self {
            Self::Metadata(text, _) => marked(text),
            _ => None,
        }
    }
}

impl BlockAttribute {
    pub(crate) fn as_unknown(&self) -> Option<Unknown<'_>> {
        let Self::Section(text) = self else {
            return None;
        };
        let text = marked(text)?;
        let after_word = text.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '-');
        Some(
            match after_word.starts_with(':') && !after_word.starts_with("::") {
                true => Unknown::BlockList(text),
                false => Unknown::BlockAttribute(text),
            },
        )
    }
}

impl Function {
    /// All in its header that this release does not know, and has no mapping to keep in.
    pub fn unknown_syntax(&self) -> impl Iterator<Item = Unknown<'_>> {
        let entries = self.properties.entries.iter();
        let rows = entries.filter_map(|entry| marked(&entry.key).and(entry.value.as_mapping()));
        rows.flat_map(|row| &row.entries).map(Unknown::Key)
    }
}

impl Block {
    /// All in its label and lists that this release does not know.
    pub fn unknown_syntax(&self) -> impl Iterator<Item = Unknown<'_>> {
        self.attributes
            .iter()
            .filter_map(BlockAttribute::as_unknown)
    }
}
