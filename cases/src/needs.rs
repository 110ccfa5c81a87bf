//! What kind of case each oracle needs, and how many.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::Target;

#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// How often a campaign gives it a batch, by what it has found for its time.
    pub share: u32,
    /// The same among the batches of valid IR: operations, and mutants of a user's IR.
    pub typed_share: u32,
    /// Whether it has cases for a target.
    pub covers: fn(Target) -> bool,
    /// Its cases run the passes in one plain `llc`, so they show which passes are at work.
    pub shows_activity: bool,
    /// Whether it has cases that are whole functions of IR.
    pub takes_ir: bool,
    /// It has a reference for IR alone, so what is generated for it is mostly programs of IR.
    pub takes_programs: bool,
    pub(crate) stage: Stage,
}

/// The passes that a generated batch runs through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Any slice of the pipeline.
    Slice,
    /// A slice that ends where MIR can be resumed.
    Resumable,
    /// A slice that ends once registers are allocated.
    Allocated,
    /// One stretch that `value-flow` checks.
    Stretch,
    /// One pass that both pass managers have.
    PortedPass,
    /// All of the pipeline, since two builds have no stage in common.
    Whole,
    /// All of an optimising pipeline.
    Emitted,
}

impl Needs {
    pub fn of(oracle: Oracle) -> Needs {
        let usual = |share, stage| Needs {
            share,
            typed_share: 0,
            covers: |_| true,
            shows_activity: false,
            takes_ir: false,
            takes_programs: false,
            stage,
        };
        let plain = |share| Needs {
            shows_activity: true,
            takes_ir: true,
            ..usual(share, Stage::Slice)
        };
        match oracle {
            Oracle::Verifier => Needs {
                typed_share: 5,
                ..plain(16)
            },
            Oracle::Debug => plain(5),
            Oracle::Roundtrip => usual(2, Stage::Resumable),
            Oracle::Split => usual(1, Stage::Allocated),
            Oracle::Determinism | Oracle::Native => usual(1, Stage::Slice),
            Oracle::Version => Needs {
                typed_share: 4,
                ..usual(8, Stage::Whole)
            },
            Oracle::ValueFlow => usual(4, Stage::Stretch),
            Oracle::Emission => Needs {
                typed_share: 1,
                ..usual(1, Stage::Emitted)
            },
            Oracle::PassManager => usual(1, Stage::PortedPass),
            Oracle::Execution => Needs {
                covers: |target| !target.subtargets_that_run().is_empty(),
                takes_programs: true,
                typed_share: 10,
                ..usual(2, Stage::Resumable)
            },
            Oracle::Panic => usual(0, Stage::Whole),
        }
    }
}
