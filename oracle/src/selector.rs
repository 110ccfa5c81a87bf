//! LLVM's instruction selectors, and the options that choose each.

use mirfuzz_generator::{Dice, Target};
use mirfuzz_llvm::{Args, Role};

use crate::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    Dag,
    Fast,
    Global,
}

impl Selector {
    pub const ALL: [Selector; 3] = [Selector::Dag, Selector::Fast, Selector::Global];

    /// The one that `args` ask for.
    pub fn of(args: &Args) -> Selector {
        let is_asked = |selector: &Selector| {
            let first = selector.options().first();
            first.is_some_and(|first| args.words().iter().any(|word| word == first))
        };
        let asked = Selector::ALL.into_iter().rfind(is_asked);
        asked.unwrap_or(Selector::Dag)
    }

    pub fn name(self) -> &'static str {
        match self {
            Selector::Dag => "SelectionDAG",
            Selector::Fast => "FastISel",
            Selector::Global => "GlobalISel",
        }
    }

    /// What the other two cannot select falls back to SelectionDAG.
    pub fn options(self) -> &'static [&'static str] {
        match self {
            Selector::Dag => &[],
            // At `-O0`, AArch64 has GlobalISel on.
            Selector::Fast => &["-fast-isel", "-global-isel=false"],
            Selector::Global => &["-global-isel", "-global-isel-abort=0"],
        }
    }

    /// `args` with one that is drawn, of those that the back end has.
    pub fn drawn(cx: Context<'_>, target: Target, args: &Args, dice: &mut Dice) -> Args {
        let share = |selector: &Selector| match selector {
            Selector::Dag => 6,
            Selector::Global => 3,
            Selector::Fast => 1,
        };
        let selector = *dice
            .weighted(&Selector::ALL, share)
            .unwrap_or(&Selector::Dag);
        let chosen = args.with_all(selector.options());
        let is_there = |triple: Args| {
            cx.llvm
                .pass(&triple.with_all(selector.options()), Role::Selector)
                .is_ok()
        };
        let triple = Args::new([format!("-mtriple={}", target.triple())]);
        match selector != Selector::Global || selector.suits(target) && is_there(triple) {
            true => chosen,
            false => args.clone(),
        }
    }

    /// Most back ends have no GlobalISel, or only the beginnings of one.
    pub fn suits(self, target: Target) -> bool {
        self != Selector::Global || Target::tuned().contains(&target)
    }
}
