//! LLVM's instruction selectors, and the options that choose each.

use mirfuzz_generator::Target;
use mirfuzz_llvm::Args;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    /// Most back ends have no GlobalISel, or only the beginnings of one.
    pub fn suits(self, target: Target) -> bool {
        self != Selector::Global || Target::tuned().contains(&target)
    }
}
