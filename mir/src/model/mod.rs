//! The data of a MIR file, from the module down to the operand.

/// Declares an enum whose variants are spelled as fixed words in MIR.
macro_rules! keywords {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $(#[$variant_meta])* $variant,)*
        }

        impl $name {
            /// How MIR spells it.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            /// The variant that MIR spells as `word`.
            pub fn from_keyword(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

mod block;
mod frame;
mod function;
pub(crate) mod inline_asm;
mod instruction;
mod memory;
mod operand;
mod register;
mod scalar;
pub(crate) mod unknown;
mod yaml;

pub use block::*;
pub use frame::*;
pub use function::*;
pub use inline_asm::AsmGroup;
pub use instruction::*;
pub use memory::*;
pub use operand::*;
pub use register::*;
pub use scalar::ScalarPrefix;
pub use unknown::Unknown;
pub use yaml::*;

/// A shared string, one pointer wide and cheap to clone. Make one with `"text".into()`.
pub type Name = arcstr::ArcStr;

/// Where something stood in the source, counted from 1; zero if it was built in memory.
///
/// All positions are equal, so that a model compares the same wherever it came from.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct Position {
    pub line: u32,
    /// In bytes, as LLVM counts.
    pub column: u32,
}

impl PartialEq for Position {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// A MIR file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// The lines before the first document, each with its `#`. `RUN:` lines are here.
    pub comments: Vec<String>,
    /// The LLVM IR of the first document, without YAML's indentation; each line ends in `\n`.
    pub ir: Option<String>,
    pub functions: Vec<Function>,
    /// The comment lines after the last document.
    pub trailing_comments: Vec<String>,
}

impl Module {
    /// A module with no IR and no comments.
    pub fn new(functions: Vec<Function>) -> Self {
        Self {
            functions,
            ..Self::default()
        }
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name)
    }

    pub fn instruction_count(&self) -> usize {
        self.functions.iter().map(Function::instruction_count).sum()
    }
}

/// What `word` stands for in a table of spellings.
#[inline]
pub(crate) fn lookup<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table
        .iter()
        .find(|(spelling, _)| *spelling == word)
        .map(|&(_, value)| value)
}
