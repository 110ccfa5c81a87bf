//! Writes MIR text, laid out as LLVM lays it out. Parsing the text gives the same model back.

mod body;
mod header;
mod memory;
mod operand;
mod yaml;

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter, Write};

use crate::spelling::is_identifier_byte;
use crate::{
    Diagnostic, Function, Instruction, IrName, MemoryOperand, Module, Operand, Register, Type,
};

struct Printer<'a, 'o> {
    out: &'o mut String,
    /// The names of the current function's stack objects, by id.
    stack_names: HashMap<u32, &'a str>,
}

impl<'a, 'o> Printer<'a, 'o> {
    fn new(out: &'o mut String) -> Self {
        Self {
            out,
            stack_names: HashMap::new(),
        }
    }

    #[inline]
    fn text(&mut self, text: &str) -> fmt::Result {
        self.out.write_str(text)
    }

    /// Writes `text` after `prefix`.
    #[inline]
    fn pair(&mut self, prefix: &str, text: &str) -> fmt::Result {
        self.text(prefix)?;
        self.text(text)
    }

    /// Writes `value` after `prefix`, several times faster than `write!`.
    #[inline]
    fn number(&mut self, prefix: &str, value: impl itoa::Integer) -> fmt::Result {
        self.pair(prefix, itoa::Buffer::new().format(value))
    }

    fn separated<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(separator)?;
            }
            write(self, item)?;
        }
        Ok(())
    }

    fn lines(
        &mut self,
        indent: &str,
        lines: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> fmt::Result {
        for line in lines {
            if !line.as_ref().is_empty() {
                self.pair(indent, line.as_ref())?;
            }
            self.out.write_char('\n')?;
        }
        Ok(())
    }

    fn module(&mut self, module: &'a Module) -> fmt::Result {
        self.preamble(module)?;
        module
            .functions
            .iter()
            .try_for_each(|function| self.function(function))?;
        self.lines("", &module.trailing_comments)
    }

    /// What comes before the first function.
    fn preamble(&mut self, module: &Module) -> fmt::Result {
        self.lines("", &module.comments)?;
        if let Some(ir) = &module.ir {
            self.text("--- |\n")?;
            // YAML takes a block's indentation from its first line that has text.
            let text = ir.trim_start_matches([' ', '\n']);
            self.text(&ir[..ir.len() - text.len()].replace(' ', ""))?;
            self.lines("  ", text.lines())?;
            self.text("...\n")?;
        }
        Ok(())
    }

    fn function(&mut self, function: &'a Function) -> fmt::Result {
        // An operand can do without the name, and cannot spell one that needs quotes.
        let names = function
            .stack
            .iter()
            .filter_map(|object| Some((object.id, object.name.as_deref()?)));
        self.stack_names = names
            .filter(|(_, name)| name.bytes().all(is_identifier_byte))
            .collect();
        self.lines("", &function.comments.before)?;
        self.text("---\n")?;
        self.header(function)?;
        self.lines("", &function.comments.header)?;
        self.body(function)?;
        self.text("...\n")
    }
}

/// The text of `Module::parse(text)` after `edit` of each function. Only one function is in memory
/// at a time, which is much faster for a large file.
pub fn reprint(text: &str, mut edit: impl FnMut(&mut Function)) -> Result<String, Diagnostic> {
    const INFALLIBLE: &str = "a string takes any text";
    let mut out = String::with_capacity(text.len());
    let rest = crate::parse::each_function(text, |mut function| {
        edit(&mut function);
        Printer::new(&mut out)
            .function(&function)
            .expect(INFALLIBLE);
    })?;
    let mut preamble = String::new();
    Printer::new(&mut preamble)
        .preamble(&rest)
        .expect(INFALLIBLE);
    Printer::new(&mut out)
        .lines("", &rest.trailing_comments)
        .expect(INFALLIBLE);
    out.insert_str(0, &preamble);
    Ok(out)
}

macro_rules! display {
    ($($(#[$meta:meta])* $type:ty => $method:ident,)*) => {$(
        $(#[$meta])*
        impl Display for $type {
            fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
                let mut text = String::new();
                Printer::new(&mut text).$method(self)?;
                out.write_str(&text)
            }
        }
    )*};
}

display! {
    Module => module,
    /// One YAML document, from `---` to `...`.
    Function => function,
    /// One line, without indentation, braces or the comments around it.
    Instruction => instruction,
    Operand => operand,
    MemoryOperand => memory_operand,
    Register => register,
    Type => generic_type,
    /// Without a sigil, in quotes if it needs them.
    IrName => ir_name,
}
