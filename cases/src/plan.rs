//! What a batch is made from, and what comes of that.

use std::sync::Arc;

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, Setup, Turn};
use mirfuzz_mir::Function;
use mirfuzz_oracle::{Batch, Context};

use crate::{Aim, Corpus, Studies, perturbations};

/// The LLVM under test, with all that cases are made from.
#[derive(Clone, Copy, Debug)]
pub struct Maker<'a> {
    pub cx: Context<'a>,
    pub studies: &'a Studies,
    pub corpus: Option<&'a Corpus>,
    /// The pass that cases are for.
    pub aim: Option<&'a Aim>,
}

/// All that decides a batch. A campaign draws it from a seed, and a fuzz target from libFuzzer's bytes.
#[derive(Clone, Debug)]
pub struct Plan {
    pub oracle: Oracle,
    pub source: Source,
    pub setup: Setup,
    /// How far a source has come that covers its cases in order.
    pub turn: Turn,
    /// Whether generated machine functions are changed after they are made.
    pub is_perturbed: bool,
    /// The bytes of each case.
    pub functions: Vec<Vec<u8>>,
    /// After this many failures the rest of the batch is given up, since each costs a run of `llc`.
    pub most_failures: usize,
    /// What a source of kept cases changes.
    pub parents: Option<Arc<Cases>>,
}

/// Where cases come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The generator's machine functions.
    Generated,
    /// The same, lifted to IR for one of the selectors, where the oracle takes IR.
    Lifted,
    /// Programs that are safe to run. An oracle that runs code has no other source.
    Programs,
    /// One of the user's files, whose machine functions are mutated.
    Corpus,
    /// A few operations in IR, on the types of the plan's turn.
    Operations,
    /// One function of the user's IR, mutated as IR.
    Mutants,
    /// Functions of IR from an earlier batch, with typed edits.
    KeptIr,
    /// Machine functions from an earlier batch, perturbed.
    KeptMir,
}

impl Source {
    /// Whether its cases are made of the user's files, and owe nothing to the plan's setup.
    pub fn is_users(self) -> bool {
        matches!(self, Source::Corpus | Source::Mutants)
    }

    /// Whether its cases are valid IR, which is dealt out in turns.
    pub fn is_typed(self) -> bool {
        matches!(self, Source::Operations | Source::Mutants | Source::KeptIr)
    }

    pub fn is_kept(self) -> bool {
        matches!(self, Source::KeptIr | Source::KeptMir)
    }
}

/// A batch on its way through the steps.
#[derive(Clone, Debug)]
pub struct Cases {
    pub batch: Batch,
    /// The target that they are filed under.
    pub target: String,
    /// The name of the user's file that they were made of.
    pub parent: Option<String>,
    /// Functions that did not get into the batch, since LLVM failed on the way. Each is a file that
    /// is prepared for its oracle.
    pub early_failures: Vec<(Oracle, Batch)>,
    /// Whether the batch is what LLVM printed of the functions. If that does not load, the fault is
    /// LLVM's.
    pub is_lowered: bool,
    /// Functions for the same subtarget, to take instructions from.
    pub(crate) donors: Vec<Function>,
}

impl Plan {
    /// Of generated functions, which are all judged.
    pub fn new(oracle: Oracle, setup: &Setup, functions: &[impl AsRef<[u8]>]) -> Plan {
        Plan {
            oracle,
            source: Source::Generated,
            setup: setup.clone(),
            turn: Turn::default(),
            is_perturbed: false,
            functions: functions
                .iter()
                .map(|bytes| bytes.as_ref().to_vec())
                .collect(),
            most_failures: usize::MAX,
            parents: None,
        }
    }

    /// For what its functions share, beyond their setup.
    pub(crate) fn dice(&self) -> Dice {
        let first = self.functions.first().into_iter().flatten();
        Dice::new(&Vec::from_iter(first.take(8).map(|&byte| byte.into())))
    }
}

impl Cases {
    pub(crate) fn new(plan: &Plan, batch: Batch) -> Cases {
        Cases {
            batch,
            target: plan.setup.dialect.target.name().to_owned(),
            parent: None,
            early_failures: Vec::new(),
            is_lowered: false,
            donors: Vec::new(),
        }
    }

    /// The source that can go on from some of these, which `plan` has made.
    pub fn heir(&self, plan: &Plan) -> Option<Source> {
        match plan.source {
            source if source.is_typed() => Some(Source::KeptIr),
            // What LLVM has lowered needs the run that did so, to tell a fault of MIR.
            Source::Generated | Source::KeptMir if !self.is_lowered => {
                let takes_any =
                    plan.oracle != Oracle::Execution && perturbations::suit(plan.oracle);
                takes_any.then_some(Source::KeptMir)
            }
            _ => None,
        }
    }

    /// Those with these indices.
    #[must_use]
    pub fn only(&self, indices: impl IntoIterator<Item = usize>) -> Cases {
        Cases {
            batch: self.batch.subset(indices),
            target: self.target.clone(),
            parent: self.parent.clone(),
            early_failures: Vec::new(),
            is_lowered: self.is_lowered,
            donors: Vec::new(),
        }
    }

    /// With no case left.
    pub(crate) fn emptied(self) -> Cases {
        Cases {
            batch: self.batch.subset([]),
            ..self
        }
    }
}
