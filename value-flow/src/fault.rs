//! What is wrong, in words.

use std::fmt;

use mirfuzz_mir::{Block, Instruction};

use crate::remove_label;

/// On some path an instruction does not do what it did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The same for all faults of one kind.
    pub title: &'static str,
    /// As it is after the passes, unless they have lost it.
    pub instruction: String,
    /// The number of its block.
    pub block: u32,
    /// The operand that reads another value. Empty where the fault is not of one operand.
    pub register: String,
    pub expected: String,
    pub found: String,
}

pub(crate) type Checked = Result<(), Box<Fault>>;

impl Fault {
    /// One that is not of a single operand.
    pub(crate) fn at(
        title: &'static str,
        block: &Block,
        instruction: &Instruction,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> Box<Fault> {
        Box::new(Fault {
            title,
            instruction: spelled(instruction),
            block: block.number,
            register: String::new(),
            expected: expected.into(),
            found: found.into(),
        })
    }
}

/// An instruction as a report shows it.
pub(crate) fn spelled(instruction: &Instruction) -> String {
    let mut plain = instruction.clone();
    remove_label(&mut plain);
    plain.memory.clear();
    plain.to_string().trim().to_owned()
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fault {
            register,
            expected,
            found,
            ..
        } = self;
        writeln!(f, "In bb.{}: {}", self.block, self.instruction)?;
        match register.is_empty() {
            true => write!(f, "It should {expected}\nbut {found}"),
            false => write!(f, "{register} should hold {expected}\nbut it holds {found}"),
        }
    }
}
