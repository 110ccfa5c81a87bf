//! How a report speaks of a value.

use super::Trace;
use crate::parts::Key;
use crate::side::{Source, Value};

impl Trace<'_> {
    pub(crate) fn quote(&self, step: usize) -> String {
        self.side.quote(self.steps[step].position)
    }

    pub(crate) fn describe(&self, value: Value) -> String {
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
