//! What each pass that is checked may do.

/// What the passes under test are meant to do. The less that is, the more counts as a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Stack objects whose lifetimes do not meet get one slot.
    Sharing,
    /// Tied operands get one register.
    Tying,
}

/// The passes that are checked by themselves. LLVM adds hyphens to their names release by release.
const PASSES: &[(&str, Changes)] = &[
    ("earlytailduplication", Changes::Layout),
    ("stackcoloring", Changes::Sharing),
    ("earlymachinelicm", Changes::Order),
    ("machinecse", Changes::Order),
    ("machinesink", Changes::Order),
    ("twoaddressinstruction", Changes::Tying),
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
    pub(crate) fn is_in_place(self) -> bool {
        matches!(self, Changes::Frame | Changes::Expansion)
    }

    /// Other passes use reserved registers in ways that only their target understands.
    pub(crate) fn follows_reserved(self) -> bool {
        matches!(self, Changes::Order | Changes::Layout)
    }
}
