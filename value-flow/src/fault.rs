//! What is wrong, in words.

use std::fmt;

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
