//! Checks that passes which only move values about leave each instruction reading what it read.
//!
//! Instructions are of two kinds. *Moves* (copies, spills, reloads and their kin) carry values, and
//! passes add and remove them at will. All others *observe* their operands and make new values.
//! [`label`] numbers those before the passes run, so that each is known again afterwards.
//!
//! For each operand of an observer, [`compare`] sets up an equation between the place that it reads
//! before the passes and the place that it reads after them. Both sides are followed backwards in
//! step, through moves and along every edge of the CFG, until each ends at what made its value.
//! Equations repeat in loops, so this reaches a fixed point. If on every path the two sides end at
//! the same execution of the same instruction, or at a rematerialised copy of it, then by induction
//! over any run of the function each observer reads the same values. A path on which the value was
//! undefined before the passes demands nothing.
//!
//! Where a pass has done more than move values, the answer is [`Comparison::Unknown`].

mod equations;
mod flow;
mod moves;
mod observers;
mod parts;
mod values;

use std::fmt;

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Attachment, Function, Instruction};

use equations::Solver;
use flow::Flow;
use moves::Move;

/// How a function after some passes compares with what it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    Same,
    /// What the checker could not follow.
    Unknown(&'static str),
    Wrong(Box<Fault>),
}

/// The name of [`Comparison`] in the first release.
pub use Comparison as Outcome;

/// An operand that reads another value than it did, on some path.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The same for all faults of one kind.
    pub title: &'static str,
    /// The observer, as it is after the passes.
    pub instruction: String,
    /// The number of its block.
    pub block: u32,
    pub register: String,
    pub expected: String,
    pub found: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "In bb.{}: {}", self.block, self.instruction)?;
        writeln!(f, "{} should hold {}", self.register, self.expected)?;
        write!(f, "but it holds {}", self.found)
    }
}

/// Gives each observer a `debug-instr-number`, which no pass heeds. An instruction keeps its number
/// for as long as it lives, and a clone does not inherit it.
pub fn label(function: &mut Function) {
    let slots = moves::spill_slots(function);
    for (number, instruction) in (1..).zip(function.instructions_mut()) {
        remove_label(instruction);
        if !moves::is_inert(instruction) && Move::of(instruction, &slots).is_none() {
            let attachments = &mut instruction.attachments;
            let is_earlier = |other: &&Attachment| !matches!(other, Attachment::DebugLocation(_));
            let place = attachments.iter().take_while(is_earlier).count();
            attachments.insert(place, Attachment::DebugInstrNumber(number));
        }
    }
}

/// `before` has been through [`label`], and `after` is what some passes made of it.
pub fn compare(before: &Function, after: &Function, target: &Description) -> Comparison {
    let flows =
        Flow::new(before, target).and_then(|before| Ok((before, Flow::new(after, target)?)));
    match flows {
        Ok((before, after)) if before.has_same_edges(&after) => {
            Solver::new(&before, &after).observers()
        }
        Ok(_) => Comparison::Unknown("the control flow has changed"),
        Err(reason) => Comparison::Unknown(reason),
    }
}

fn label_of(instruction: &Instruction) -> Option<u32> {
    let mut attachments = instruction.attachments.iter();
    attachments.find_map(|attachment| match attachment {
        Attachment::DebugInstrNumber(number) => Some(*number),
        _ => None,
    })
}

fn remove_label(instruction: &mut Instruction) {
    let attachments = &mut instruction.attachments;
    attachments.retain(|attachment| !matches!(attachment, Attachment::DebugInstrNumber(_)));
}

/// An instruction as a report shows it.
fn spelled(instruction: &Instruction) -> String {
    let mut plain = instruction.clone();
    remove_label(&mut plain);
    plain.memory.clear();
    plain.to_string().trim().to_owned()
}
