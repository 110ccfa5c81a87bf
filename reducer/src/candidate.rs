//! A module on offer to the predicate, and the measure that must fall.

use std::fmt;

use mirfuzz_mir::Module;

/// A module together with its printed form.
#[derive(Clone, Debug)]
pub struct Candidate {
    module: Module,
    text: String,
}

impl Candidate {
    pub fn new(module: Module) -> Self {
        let text = module.to_string();
        Candidate { module, text }
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn size(&self) -> Size {
        let functions = self.module.functions.iter();
        Size {
            instructions: self.module.instruction_count(),
            blocks: functions.map(|function| function.blocks.len()).sum(),
            bytes: self.text.len(),
        }
    }
}

/// Ordered by its fields in turn. Each step makes it smaller, which is why a reduction ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub instructions: usize,
    pub blocks: usize,
    pub bytes: usize,
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        write!(
            f,
            "{} instruction{}, {} block{}, {} bytes",
            self.instructions,
            plural(self.instructions),
            self.blocks,
            plural(self.blocks),
            self.bytes
        )
    }
}
