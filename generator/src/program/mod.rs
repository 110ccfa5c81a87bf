//! Functions that are safe to run, in LLVM IR.
//!
//! Any list of steps is a well-defined function, so a case stays one however many steps are taken
//! out. Loops count down from at most five, addresses are masked into their objects, divisors are
//! positive, shifts are in range, no value is `undef` or `poison`, and a NaN's bits are never seen.

mod arithmetic;
mod control;
mod learnt;
mod listing;
mod memory;
mod subtargets;
mod writer;

use arbitrary::Unstructured;

use crate::{Dice, STEP_BYTES, Setup, Target};
pub use learnt::Call;
pub use listing::Listing;

/// Machine instructions that a step comes to, on average.
const INSTRUCTIONS_IN_STEP: usize = 5;
/// How often registers are made scarce, unless the setup has done that already.
const STRESS: f64 = 0.6;

/// `i32 (ptr %memory, i32 %argument)`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub target: Target,
    /// Decides which kinds of step and which types there are.
    pub style: u64,
    pub steps: Vec<u64>,
}

impl Program {
    /// The function that programs call. It may compute anything from its arguments.
    pub const PRELUDE: &str = "declare dso_local i32 @callee(i32, i32)\n";
    /// The start of `%memory`, which it reads and writes.
    pub const INPUT_BYTES: usize = 128;
    /// The rest of `%memory`, where it stores the values that it has computed.
    pub const OUTPUT_BYTES: usize = 1024;
    pub const MOST_STEPS: usize = 256;

    pub fn new(setup: &Setup, bytes: &[u8]) -> Program {
        let count = (bytes.len() / STEP_BYTES).min(setup.size / INSTRUCTIONS_IN_STEP + 2);
        let mut bytes = Unstructured::new(bytes);
        let mut word = || Dice::take(&mut bytes).roll();
        Program {
            target: setup.dialect.target,
            style: word(),
            steps: (0..count.min(Program::MOST_STEPS))
                .map(|_| word())
                .collect(),
        }
    }

    pub fn definition(&self, name: &str) -> String {
        Listing::from(self.clone()).definition(name)
    }

    /// The options of the optimising pipeline.
    pub fn options(setup: &Setup) -> Vec<&'static str> {
        let stress = setup.dialect.target.recipe().stress;
        let mut options = setup.options.clone();
        options.retain(|&option| option != "-O0");
        let is_stressed = options.iter().any(|option| stress.contains(option));
        let rolls = Vec::from_iter(0..=u64::from(u8::MAX));
        let mut dice = Dice::new(setup.slice.cut.of(&rolls).copied().as_slice());
        if !is_stressed && dice.chance(STRESS) {
            options.extend(dice.pick(stress));
        }
        options
    }
}
