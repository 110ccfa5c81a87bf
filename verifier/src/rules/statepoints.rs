//! The operands of a `STATEPOINT`: relocated pointers, an id, a size, the call with its arguments,
//! and then constants and counted lists in the encoding of stack maps.

use crate::code::{Code, Instruction};
use crate::error::Report;

/// The immediates that start an entry of a stack map.
const DIRECT: i64 = 0;
const INDIRECT: i64 = 1;
const CONSTANT: i64 = 2;

pub(super) fn check(code: &Code, report: &mut Report) {
    for instruction in code
        .instructions()
        .filter(|instruction| instruction.name() == "STATEPOINT")
    {
        if let Err(message) = statepoint(instruction) {
            report.add(instruction, message);
        }
    }
}

fn statepoint(instruction: &Instruction) -> Result<(), &'static str> {
    let defs = instruction.explicit_defs();
    let [Some(_id), Some(_bytes), Some(arguments)] =
        [0, 1, 2].map(|index| instruction.immediate(defs + index))
    else {
        return Err("meta operands to STATEPOINT not constant!");
    };
    // The three above and the callee come before the arguments.
    let mut map = StackMap {
        instruction,
        at: (defs + 4).saturating_add(arguments as usize),
    };
    let (_convention, _flags) = (map.constant()?, map.constant()?);
    let _deoptimization = map.list()?;
    let pointers = map.list()?;
    let _allocas = map.list()?;
    let _base_pairs = map.constant()?;
    for def in instruction.operands.iter().take(defs) {
        if !pointers.contains(&def.tie.ok_or("STATEPOINT defs expected to be tied")?) {
            return Err("STATEPOINT def tied to non-gc operand");
        }
    }
    Ok(())
}

struct StackMap<'a> {
    instruction: &'a Instruction<'a>,
    at: usize,
}

impl StackMap<'_> {
    fn constant(&mut self) -> Result<i64, &'static str> {
        let Some([marker, value, ..]) = self.instruction.operands.get(self.at..) else {
            return Err("stack map constant to STATEPOINT is out of range!");
        };
        self.at += 2;
        let value = value
            .immediate()
            .filter(|_| marker.immediate() == Some(CONSTANT));
        value.ok_or("stack map constant to STATEPOINT not well formed!")
    }

    /// Passes a count and as many entries, and gives the indices of their operands.
    fn list(&mut self) -> Result<std::ops::Range<usize>, &'static str> {
        let count = self.constant()?.min(self.instruction.operands.len() as i64);
        let start = self.at;
        for _ in 0..count {
            self.at += match self.instruction.immediate(self.at) {
                Some(DIRECT) => 3,
                Some(INDIRECT) => 4,
                Some(CONSTANT) => 2,
                _ => 1,
            };
        }
        Ok(start..self.at)
    }
}
