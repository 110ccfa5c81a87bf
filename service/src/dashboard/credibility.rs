//! What each mark, or the lack of it, tells the person who triages.

use mirfuzz_finding::Mark;

pub(super) struct Evidence {
    pub(super) earned: bool,
    /// For a table.
    pub(super) short: &'static str,
    pub(super) claim: &'static str,
    pub(super) meaning: &'static str,
}

impl Evidence {
    /// One for each mark that there is.
    pub(super) fn of(earned: &[Mark]) -> Vec<Evidence> {
        let evidence = |mark: &Mark| Evidence::about(*mark, earned.contains(mark));
        Mark::ALL.iter().filter_map(evidence).collect()
    }

    fn about(mark: Mark, earned: bool) -> Option<Evidence> {
        let (short, claim, meaning) = match (mark, earned) {
            // The finding's harm says this.
            (Mark::WrongCode, _) => return None,
            (Mark::DefaultOptions, true) => (
                "default",
                "Default options",
                "It needs no stress or hidden option.",
            ),
            (Mark::DefaultOptions, false) => (
                "default",
                "Not shown with default options",
                "It may need a stress or hidden option.",
            ),
            (Mark::ReachedFromSsa, true) => (
                "SSA",
                "Reached from SSA",
                "It starts from IR or after instruction selection, so LLVM made every later state.",
            ),
            (Mark::ReachedFromSsa, false) => (
                "SSA",
                "Not shown from SSA",
                "It starts elsewhere, perhaps in a state that LLVM never makes.",
            ),
            (Mark::FreeOfUndef, true) => (
                "no undef",
                "Free of undef",
                "It has no undef, poison or IMPLICIT_DEF.",
            ),
            (Mark::FreeOfUndef, false) => (
                "no undef",
                "Not shown without undef",
                "It may need undefined values, which are rarer in real code.",
            ),
        };
        Some(Evidence {
            earned,
            short,
            claim,
            meaning,
        })
    }
}
