//! What is wrong, in words.

use std::fmt;

use mirfuzz_mir::Instruction;

use super::parts::Key;
use super::remove_label;
use super::side::{Side, Source};
use super::trace::{Trace, Value};

/// On some path an instruction does not do what it did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

pub(super) type Checked = Result<(), Box<Fault>>;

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

impl Side<'_> {
    /// The instruction at `position` should do as `expected` says, but `found` is the case.
    pub(super) fn fault(
        &self,
        title: &'static str,
        position: usize,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> Box<Fault> {
        Box::new(Fault {
            title,
            instruction: spelled(self.code[position].source),
            block: self.function.blocks[self.code[position].block].number,
            register: String::new(),
            expected: expected.into(),
            found: found.into(),
        })
    }

    pub(super) fn quote(&self, position: usize) -> String {
        let instruction = &self.code[position];
        let block = self.function.blocks[instruction.block].number;
        format!("`{}` in bb.{block}", spelled(instruction.source))
    }
}

/// An instruction as a report shows it.
fn spelled(instruction: &Instruction) -> String {
    let mut plain = instruction.clone();
    remove_label(&mut plain);
    plain.memory.clear();
    plain.to_string().trim().to_owned()
}

impl Trace<'_> {
    pub(super) fn quote(&self, step: usize) -> String {
        self.side.quote(self.steps[step].position)
    }

    pub(super) fn describe(&self, value: Value) -> String {
        let (side, target) = (self.side, self.side.target());
        match value {
            Value::Undefined | Value::Untracked => "an undefined value".to_owned(),
            Value::Constant => "the value of a constant register".to_owned(),
            Value::Merge(..) => "a value that depends on the path".to_owned(),
            Value::Lanes(_) => "a vector with other values spilled to its lanes".to_owned(),
            Value::Argument(leaf) => {
                let mut live_ins = side.function.blocks[0].live_ins.chunks(1);
                let whole =
                    live_ins.find(|live_in| side.cells.live_leaves(live_in).contains(&leaf));
                let name = whole.map_or(&target.registers[leaf].name, |one| &one[0].register);
                format!("the value that ${name} had on entry")
            }
            Value::Clobbered(step) => format!("what is left by {}", self.quote(step as usize)),
            Value::Result(step, write) => {
                let (cell, source) = self.instruction(step as usize).writes[usize::from(write)];
                let whole = self.quote(step as usize);
                let Source::Output(output) = source else {
                    return whole;
                };
                if let Some(leaf) = side.cells.leaf(cell).filter(|_| output.is_implicit) {
                    return format!("the ${} of {whole}", target.registers[leaf].name);
                }
                let part = match output.key {
                    Key::Bit(0) => String::new(),
                    Key::Bit(bit) => format!("from bit {bit} on, "),
                    Key::Index(index) => format!("{} of ", target.subreg_indices[index].name),
                };
                format!("{part}operand {} of {whole}", output.def)
            }
        }
    }
}
