//! Checks that passes leave a function doing what it did, without knowing what any opcode means.
//!
//! # The property
//!
//! *Moves* (copies, PHIs, spills, reloads and their kin) carry values. Every other instruction is an
//! unknown function of its operands: the same opcode on the same values gives the same value. What
//! can be observed of a run is its *effects* (stores, calls, returns, ordered loads, side effects)
//! and its branches, with the values that they read, and at a return the stack pointer and the
//! callee-saved registers. On every path, the function after the passes must do the same effects on
//! the same values as before, in the same order wherever two of them may depend on each other. A
//! value that was undefined before may be anything after.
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
//! - The address of a stack object, where [`frame`] cannot work it out.
//!
//! Where a pass has done anything else, the answer is [`Comparison::Unknown`].

mod blind_spots;
mod blocks;
mod branches;
mod fault;
mod frame;
mod memory;
mod moves;
mod pairing;
mod parts;
mod product;
mod restate;
mod shapes;
mod side;
mod solver;
mod trace;
mod wrapping;

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Attachment, Function, Instruction, Outline, Value};

pub use fault::Fault;
use frame::Frame;
use product::Product;
use side::{Side, When};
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

/// The name of [`Comparison`] in the first release.
pub use Comparison as Outcome;

/// What the passes under test are meant to do. The less that is, the more counts as a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Changes {
    /// Values move to other registers and to slots, and are made again. Instructions may move too.
    Allocation,
    /// Instructions move or are shared, and edges are split.
    Order,
    /// Blocks are merged, copied, split and laid out anew.
    Layout,
    /// A prologue and epilogues are added, and stack objects get addresses.
    Frame,
    /// Copies and pseudo-instructions are replaced where they stand.
    Expansion,
}

/// The passes that are checked by themselves. LLVM adds hyphens to their names release by release.
const PASSES: &[(&str, Changes)] = &[
    ("earlytailduplication", Changes::Layout),
    ("earlymachinelicm", Changes::Order),
    ("machinecse", Changes::Order),
    ("machinesink", Changes::Order),
    ("machinescheduler", Changes::Order),
    ("machinecp", Changes::Allocation),
    ("machinelicm", Changes::Order),
    ("postramachinesink", Changes::Order),
    ("shrinkwrap", Changes::Order),
    ("prologepilog", Changes::Frame),
    ("machinelatecleanup", Changes::Order),
    ("branchfolder", Changes::Layout),
    ("tailduplication", Changes::Layout),
    ("postrapseudos", Changes::Expansion),
    ("postmisched", Changes::Order),
    ("postrasched", Changes::Order),
    ("blockplacement", Changes::Layout),
];

/// Back ends whose machine gives each function registers of its own.
const VIRTUAL_MACHINES: &[&str] = &["bpf", "wasm"];

impl Changes {
    /// Those of the pass that `-run-pass` knows as `name`. The passes of register allocation are left
    /// to the caller, since they must be run together.
    pub fn of_pass(name: &str) -> Option<Changes> {
        let letters = name.replace('-', "").to_lowercase();
        PASSES
            .iter()
            .find(|(known, _)| *known == letters)
            .map(|&(_, changes)| changes)
    }

    /// Whether instructions are replaced where they stand, and all values stay in their registers.
    fn is_in_place(self) -> bool {
        matches!(self, Changes::Frame | Changes::Expansion)
    }

    /// Other passes use reserved registers in ways that only their target understands.
    fn follows_reserved(self) -> bool {
        matches!(self, Changes::Order | Changes::Layout)
    }
}

/// Gives each instruction but the moves a `debug-instr-number`, which no pass heeds. An instruction
/// keeps its number for as long as it lives, and a clone does not inherit it.
pub fn label(function: &mut Function) {
    restate::input(function);
    let slots = moves::spill_slots(function);
    for (number, instruction) in (1..).zip(function.instructions_mut()) {
        remove_label(instruction);
        if !moves::is_inert(instruction) && !moves::is_move(instruction, &slots) {
            let attachments = &mut instruction.attachments;
            let is_earlier = |other: &&Attachment| !matches!(other, Attachment::DebugLocation(_));
            let place = attachments.iter().take_while(is_earlier).count();
            attachments.insert(place, Attachment::DebugInstrNumber(number));
        }
    }
}

/// [`Checker::compare`] for [`Changes::Allocation`].
pub fn compare(before: &Function, after: &Function, target: &Description) -> Comparison {
    Checker::new(target, Changes::Allocation).compare(before, after)
}

#[derive(Clone, Copy, Debug)]
pub struct Checker<'a> {
    target: &'a Description,
    changes: Changes,
    ir: Option<&'a Outline>,
}

impl<'a> Checker<'a> {
    pub fn new(target: &'a Description, changes: Changes) -> Self {
        let ir = None;
        Checker {
            target,
            changes,
            ir,
        }
    }

    /// Without the IR, each function is taken to have C's calling convention.
    #[must_use]
    pub fn with_ir(self, ir: &'a Outline) -> Self {
        let ir = Some(ir);
        Checker { ir, ..self }
    }

    /// `before` has been through [`label`], and `after` is what some passes made of it.
    pub fn compare(self, before: &'a Function, after: &'a Function) -> Comparison {
        let before = restate::as_lowered(before, self);
        let after = restate::output(after, &self.target.backend);
        self.run(&before, &after)
            .unwrap_or_else(Comparison::Unknown)
    }

    fn run(self, before: &'a Function, after: &'a Function) -> Result<Comparison, &'static str> {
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
        let before = Side::new(self, before, When::Before, old_names, None)?;
        let after = Side::new(self, after, When::After, new_names, frame.as_ref())?;
        let product = Product::new(&before, &after);
        let kept = solver::kept_registers(&before, &after);
        let traces = [&before, &after].map(|side| Trace::new(side, &product, &kept));
        let mut solver = Solver::new(&product, traces, &kept, frame.as_ref());
        let checked = (solver.check())
            .and_then(|()| frame.as_ref().map_or(Ok(()), |frame| frame.check(&after)))
            .and_then(|()| wrapping::check(&before, &after));
        let doubt = solver
            .doubt
            .or(frame.as_ref().and_then(|frame| frame.doubt.get()));
        Ok(match checked {
            Err(fault) => Comparison::Wrong(fault),
            Ok(()) => doubt.map_or(Comparison::Same, Comparison::Unknown),
        })
    }

    /// Whether the target's list of callee-saved registers holds for `function`, and its callers
    /// expect their stack pointer back.
    fn is_called_as_in_c(self, function: &Function) -> bool {
        let is = |key| {
            function
                .properties
                .get_in("machineFunctionInfo", key)
                .and_then(Value::as_bool)
        };
        let ir = self.ir.and_then(|ir| ir.function_named(&function.name));
        let listed = function.properties.get("calleeSavedRegisters");
        ir.is_none_or(|ir| !ir.has_own_convention() && ir.attribute("interrupt").is_none())
            && !["isEntryFunction", "isChainFunction"]
                .iter()
                .any(|key| is(key) == Some(true))
            && listed.is_none()
            && !VIRTUAL_MACHINES
                .iter()
                .any(|name| self.target.backend.starts_with(name))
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
