//! Checks that passes leave a function doing what it did. It knows what an opcode means only for moves,
//! and for the few with which frames are built.
//!
//! # The property
//!
//! *Moves* (copies, PHIs, spills, reloads and their kin) carry values. Every other instruction is an
//! unknown function of its operands: the same opcode on the same values gives the same value. What
//! can be observed of a run is its *effects* (stores, calls, returns, ordered loads, side effects)
//! and its branches, with the values that they read, and at a return the stack pointer and the
//! callee-saved registers. On every path, the function after the passes must do the same effects on
//! the same values as before, in the same order wherever two of them may depend on each other. A
//! value that was undefined before may be anything after, but the same for two operands of one
//! instruction. A volatile or atomic access stays at least as ordered as it was.
//!
//! # Why the check is sound
//!
//! Both functions are run in step, from branch to branch. That gives one graph, the *product*, whose
//! nodes hold a stretch of straight code of each, however the blocks were split, merged, copied or
//! laid out. Within a node the effects are paired one to one, and so are the closing branches. Each
//! operand of a pair gives an equation between two values. It holds if
//!
//! - both are the same result of a pair, or the same register on entry to the function;
//! - both are results of equal instructions on operands that are equal in turn, and for loads no
//!   conflicting effect lies between the two; or
//! - one is what several paths bring to a node, and the equation holds at the end of each.
//!
//! An equation that comes up again is taken to hold, since a loop had to be run once more to meet
//! it. So by induction over the length of a run, the paired branches go the same way, the two runs
//! stay on one path of the product, and each pair reads equal values.
//!
//! # What is taken on trust
//!
//! - Alias analysis, where a memory operand names an object, and offsets from one base.
//! - That the code which replaces an instruction, or has another folded into it, means the same.
//!   It must read the same values, and may overwrite nothing that is live.
//! - The address of a stack object, where the meanings of those few do not give it.
//!
//! Where a pass has done anything else, the answer is [`Comparison::Unknown`].

mod accesses;
mod blind_spots;
mod blocks;
mod branches;
mod changes;
mod checker;
mod fault;
mod frame;
mod labels;
mod memory;
mod moves;
mod pairing;
mod parts;
mod product;
mod restate;
mod shapes;
mod sharing;
mod side;
mod solver;
mod trace;
mod twins;
mod tying;
mod wrapping;

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Attachment, Function};

pub use blind_spots::pushes_arguments;
pub use changes::Changes;
pub use checker::Checker;
pub use fault::Fault;
use frame::{Flaw, Frame};
use labels::{label_of, remove_label};
use product::Product;
use side::{IdleBranches, Role, Side, When};
use solver::Solver;
use trace::Trace;

/// How a function after some passes compares with what it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    Same,
    /// What the checker could not follow.
    Unknown(&'static str),
    Wrong(Box<Fault>),
}

/// Gives each instruction but the moves a `debug-instr-number`, which no pass heeds. An instruction
/// keeps its number for as long as it lives, and a clone does not inherit it.
pub fn label(function: &mut Function, target: &Description) {
    let quirks = target.quirks;
    restate::input(function, quirks);
    let slots = moves::spill_slots(function);
    for (number, instruction) in (1..).zip(function.instructions_mut()) {
        remove_label(instruction);
        if !moves::is_inert(instruction, quirks) && !moves::is_move(instruction, &slots, quirks) {
            let attachments = &mut instruction.attachments;
            let is_earlier = |other: &&Attachment| !matches!(other, Attachment::DebugLocation(_));
            let place = attachments.iter().take_while(is_earlier).count();
            attachments.insert(place, Attachment::DebugInstrNumber(number));
        }
    }
}

impl<'a> Checker<'a> {
    /// `before` has been through [`label`], and `after` is what some passes made of it.
    pub fn compare(self, before: &'a Function, after: &'a Function) -> Comparison {
        match (twins::parted(before, after, self.target), self.changes) {
            (Some(fault), _) => return Comparison::Wrong(fault),
            (None, Changes::Tying) => return self.compare_ties(before, after),
            (None, Changes::Sharing) => return self.compare_slots(before, after),
            _ => {}
        }
        let before = restate::as_lowered(before, self);
        let after = restate::output(after, self.target.quirks);
        let run = |idle| {
            self.run(&before, &after, idle)
                .unwrap_or_else(Comparison::Unknown)
        };
        match run(IdleBranches::Removed) {
            // A branch that stays may look idle on one side only, as when a PHI beyond it has become copies.
            Comparison::Wrong(_)
                if self.changes == Changes::Layout
                    && run(IdleBranches::Kept) == Comparison::Same =>
            {
                Comparison::Same
            }
            comparison => comparison,
        }
    }

    fn run(
        self,
        before: &'a Function,
        after: &'a Function,
        idle: IdleBranches,
    ) -> Result<Comparison, &'static str> {
        if before.blocks.is_empty() || after.blocks.is_empty() {
            let is_same = before.blocks.len() == after.blocks.len();
            return is_same
                .then_some(Comparison::Same)
                .ok_or("a function has no code");
        }
        if let Some(reason) = self.blind_spot(before, after) {
            return Err(reason);
        }
        let frame = (self.changes == Changes::Frame).then(|| Frame::new(self, before, after));
        let frame = frame.transpose()?;
        let [old_names, new_names] = blocks::names(before, after, self.changes);
        let before = Side::new(self, before, When::Before, old_names, None, idle)?;
        let after = Side::new(self, after, When::After, new_names, frame.as_ref(), idle)?;
        let product = Product::new(&before, &after);
        let kept = solver::kept_registers(&before, &after);
        let traces = [&before, &after].map(|side| Trace::new(side, &product, &kept));
        let mut solver = Solver::new(&product, traces, &kept, frame.as_ref());
        let checked = (solver.check())
            .and_then(|()| after.report(frame.as_ref().and_then(|frame| flaw_of(frame, &after))))
            .and_then(|()| wrapping::check(&before, &after));
        let doubt = solver
            .doubt
            .or(frame.as_ref().and_then(|frame| frame.doubt.get()));
        Ok(match checked {
            Err(fault) => Comparison::Wrong(fault),
            Ok(()) => doubt.map_or(Comparison::Same, Comparison::Unknown),
        })
    }
}

/// In the stack pointer at a return, or in the address of a spill or a reload.
fn flaw_of(frame: &Frame<'_>, after: &Side<'_>) -> Option<Flaw> {
    let mut moves = (after.code.iter().enumerate()).filter(|(_, one)| one.role == Role::Move);
    frame
        .imbalance()
        .or_else(|| moves.find_map(|(position, one)| frame.misplaced_spill(one.source, position)))
}
