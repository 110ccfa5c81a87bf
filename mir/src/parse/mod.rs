//! Reads MIR text.
//!
//! A file is a stream of YAML documents: optionally the IR module, then one per function, whose
//! `body` is in MIR's own language. Whatever can be checked without a target and without the IR is
//! checked here, in LLVM's words and at LLVM's position.

mod body;
mod cursor;
mod definitions;
mod header;
mod instruction;
mod memory;
mod names;
mod operand;
mod register;
mod unknown;
mod yaml;

use std::borrow::Cow;
use std::mem::take;
use std::str::FromStr;

use crate::diagnostic::without_bom;
use crate::{Diagnostic, Function, Instruction, Module, Operand, Position};
use cursor::Cursor;
use names::Names;
use yaml::{Document, Reader};

/// The size of the largest file that [`Module::parse`] reads.
pub const MAX_FILE_BYTES: usize = 1 << 30;

/// How deep YAML may nest. LLVM's own keys reach five levels.
pub const MAX_NESTING: usize = 64;

type Result<T> = std::result::Result<T, Diagnostic>;

/// YAML also ends a line at a CR alone. Offsets stay as they are.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let is_alone = |&at: &usize| bytes.get(at + 1) != Some(&b'\n');
    let mut lines = Cow::Borrowed(text);
    for at in memchr::memchr_iter(b'\r', bytes).filter(is_alone) {
        lines.to_mut().replace_range(at..=at, "\n");
    }
    lines
}

impl Module {
    /// Reads a MIR file of any target, as LLVM 10 and later write it.
    pub fn parse(text: &str) -> Result<Self> {
        let mut functions = Vec::new();
        let rest = each_function(text, |function| functions.push(function))?;
        Ok(Self { functions, ..rest })
    }
}

/// Hands over each function as it is read, and gives the module without them.
pub(crate) fn each_function(text: &str, mut take_function: impl FnMut(Function)) -> Result<Module> {
    if text.len() > MAX_FILE_BYTES {
        let message = format!("the file is larger than the limit of {MAX_FILE_BYTES} bytes");
        return Err(Diagnostic::new(Position { line: 1, column: 1 }, message));
    }
    let text = with_line_feeds(without_bom(text));
    let mut reader = Reader::new(&text);
    let mut module = Module::default();
    let mut is_first = true;
    while let Some((mut comments, document)) = reader.document()? {
        if is_first {
            module.comments = take(&mut comments);
        }
        match document {
            Document::Text(block) if is_first => module.ir = Some(block.text()),
            Document::Text(block) => {
                let message = "only the first document can be an IR module";
                return Err(Diagnostic::new(block.position, message));
            }
            Document::Keys(keys) => {
                let (mut function, body) = header::function(keys)?;
                function.comments.before = comments;
                body::read(&mut function, body, &mut reader.names)?;
                take_function(function);
            }
        }
        is_first = false;
    }
    if is_first {
        module.comments = take(&mut reader.comments);
    }
    module.trailing_comments = reader.comments;
    Ok(module)
}

impl FromStr for Module {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

/// Reads all of `text` as one line that belongs to no function.
fn standalone<T>(text: &str, read: impl FnOnce(&mut Cursor) -> Result<T>) -> Result<T> {
    let mut names = Names::for_text(text);
    let mut cursor = Cursor::new(text.trim_end(), 1, &mut names, None);
    let value = read(&mut cursor)?;
    if !cursor.at_end() {
        return Err(cursor.error("expected the end of the line"));
    }
    Ok(value)
}

/// One instruction. Its references to blocks and stack objects are not checked.
impl FromStr for Instruction {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        standalone(text, |cursor| cursor.instruction(Vec::new()))
    }
}

/// One operand, such as the `'$sgpr32'` or `'%bb.1'` that a YAML key holds.
impl FromStr for Operand {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        standalone(text, |cursor| cursor.operand())
    }
}

impl Position {
    /// Where operand `index` stands, of the instruction that starts here in `source`.
    pub fn of_operand(self, index: usize, source: &str) -> Option<Position> {
        let start = self.column.checked_sub(1)?;
        let text = self.line_in(source)?.get(start as usize..)?;
        let mut names = Names::for_text(text);
        let mut cursor = Cursor::new(text, self.line, &mut names, None);
        let mut columns = Vec::new();
        cursor
            .instruction_with(Vec::new(), |position| columns.push(position.column))
            .ok()?;
        Some(Position {
            line: self.line,
            column: start + columns.get(index)?,
        })
    }
}
