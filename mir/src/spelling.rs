//! The words and escapes that the parser and the printer must agree on.

use std::fmt;

use crate::model::unknown::MARK;
use crate::{InstructionFlags, MemoryFlags, RegisterFlags};

/// In the order that LLVM prints them.
pub(crate) const INSTRUCTION_FLAGS: &[(&str, InstructionFlags)] = &[
    ("frame-setup", InstructionFlags::FRAME_SETUP),
    ("frame-destroy", InstructionFlags::FRAME_DESTROY),
    ("nnan", InstructionFlags::NNAN),
    ("ninf", InstructionFlags::NINF),
    ("nsz", InstructionFlags::NSZ),
    ("arcp", InstructionFlags::ARCP),
    ("contract", InstructionFlags::CONTRACT),
    ("afn", InstructionFlags::AFN),
    ("reassoc", InstructionFlags::REASSOC),
    ("nuw", InstructionFlags::NUW),
    ("nsw", InstructionFlags::NSW),
    ("exact", InstructionFlags::EXACT),
    ("nofpexcept", InstructionFlags::NOFPEXCEPT),
    ("fpexcept", InstructionFlags::FPEXCEPT),
    ("nomerge", InstructionFlags::NOMERGE),
    ("unpredictable", InstructionFlags::UNPREDICTABLE),
    ("noconvergent", InstructionFlags::NOCONVERGENT),
    ("nneg", InstructionFlags::NNEG),
    ("disjoint", InstructionFlags::DISJOINT),
    ("nusw", InstructionFlags::NUSW),
    ("samesign", InstructionFlags::SAMESIGN),
    ("inbounds", InstructionFlags::INBOUNDS),
    ("lr-split", InstructionFlags::LR_SPLIT),
];

/// The opcode of each instruction in the body of a function, as MIR or a dump of `llc` has it.
pub fn opcodes_in(body: &str) -> impl Iterator<Item = &str> {
    body.lines().filter_map(|line| {
        // With live intervals, a dump puts a slot index and a tab before each line.
        let line = line.rsplit('\t').next()?;
        let assigned = line.split_once(" = ");
        let assigned = assigned.filter(|(defs, _)| !defs.contains(['"', '&', ';']));
        let mut words = assigned.map_or(line, |(_, rest)| rest).split_whitespace();
        let word = words.find(|word| INSTRUCTION_FLAGS.iter().all(|(flag, _)| flag != word))?;
        let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        (word.chars().all(is_name) && !line.ends_with(':')).then_some(word)
    })
}

/// The flags that follow `implicit`, `implicit-def` or `def`.
pub(crate) const REGISTER_FLAGS: &[(&str, RegisterFlags)] = &[
    ("internal", RegisterFlags::INTERNAL),
    ("dead", RegisterFlags::DEAD),
    ("killed", RegisterFlags::KILLED),
    ("undef", RegisterFlags::UNDEF),
    ("early-clobber", RegisterFlags::EARLY_CLOBBER),
    ("renamable", RegisterFlags::RENAMABLE),
    ("debug-use", RegisterFlags::DEBUG_USE),
];

/// The flags that precede `load` or `store`.
pub(crate) const MEMORY_FLAGS: &[(&str, MemoryFlags)] = &[
    ("volatile", MemoryFlags::VOLATILE),
    ("non-temporal", MemoryFlags::NON_TEMPORAL),
    ("dereferenceable", MemoryFlags::DEREFERENCEABLE),
    ("invariant", MemoryFlags::INVARIANT),
];

/// The word between a memory operand's size and its pointer.
pub(crate) fn preposition(flags: MemoryFlags) -> &'static str {
    match (
        flags.contains(MemoryFlags::LOAD),
        flags.contains(MemoryFlags::STORE),
    ) {
        (true, true) => "on",
        (true, false) => "from",
        (false, _) => "into",
    }
}

/// Which bytes are letters, digits or among `others`. A look-up is faster than the comparisons.
const fn byte_class(others: &[u8]) -> [bool; 256] {
    let (mut class, mut index) = ([false; 256], 0);
    while index < class.len() {
        class[index] |= (index as u8).is_ascii_alphanumeric();
        if index < others.len() {
            class[others[index] as usize] = true;
        }
        index += 1;
    }
    class
}

#[inline]
pub(crate) fn is_identifier_byte(byte: u8) -> bool {
    static CLASS: [bool; 256] = byte_class(b"_-.$");
    CLASS[usize::from(byte)]
}

/// Whether `text` is one word of a body, as a register class is.
pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.bytes().all(is_identifier_byte)
}

/// Whether YAML reads `text` back unchanged without quotes, inside braces too.
pub(crate) fn is_plain_scalar(text: &str) -> bool {
    static SAFE: [bool; 256] = byte_class(b"_-.$+/~!");
    let is_safe = |byte| SAFE[usize::from(byte)];
    text.bytes().all(is_safe) && text != "-" && !text.starts_with("---") && !text.starts_with("...")
}

/// LLVM's names are bytes. One that is not UTF-8 is kept as this private-use character plus the byte.
const RAW_BYTE_BASE: u32 = 0x10_FF00;

/// The text of a quoted string, with `\\` and `\XX` resolved.
pub(crate) fn unescape(quoted: &str) -> String {
    let mut bytes = Vec::with_capacity(quoted.len());
    let mut rest = quoted.as_bytes();
    while let [first, tail @ ..] = rest {
        let hex = |digit: &u8| char::from(*digit).to_digit(16);
        let (byte, length) = match (first, tail) {
            (b'\\', [b'\\', ..]) => (b'\\', 2),
            (b'\\', [high, low, ..]) => match hex(high).zip(hex(low)) {
                Some((high, low)) => ((high << 4 | low) as u8, 3),
                None => (b'\\', 1),
            },
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    let mut text = String::with_capacity(bytes.len());
    let raw = |&byte: &u8| char::from_u32(RAW_BYTE_BASE + u32::from(byte));
    // No name may pass for unknown syntax.
    let is_marked = bytes.starts_with(MARK.encode_utf8(&mut [0; 4]).as_bytes());
    let (mark, bytes) = bytes.split_at(if is_marked { MARK.len_utf8() } else { 0 });
    text.extend(mark.iter().filter_map(raw));
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(raw));
    }
    text
}

/// Writes `text` in double quotes, as [`unescape`] reads it.
pub(crate) fn write_quoted(out: &mut impl fmt::Write, text: &str) -> fmt::Result {
    out.write_char('"')?;
    for character in text.chars() {
        match (character, u32::from(character).checked_sub(RAW_BYTE_BASE)) {
            (_, Some(byte @ 0x80..)) => write!(out, "\\{byte:02X}")?,
            (' '..='~', _) if !matches!(character, '"' | '\\') => out.write_char(character)?,
            _ => {
                for byte in character.encode_utf8(&mut [0; 4]).bytes() {
                    write!(out, "\\{byte:02X}")?;
                }
            }
        }
    }
    out.write_char('"')
}
