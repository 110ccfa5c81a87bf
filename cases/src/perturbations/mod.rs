//! Edits of cases that a source has made. Each is one file, and one row here.

mod ir_mutation;
mod mutation;
mod runnable;
mod twin_functions;
mod violation;

use mirfuzz_finding::Oracle;
use mirfuzz_generator::Dice;

use crate::{Cases, Error, Maker, Plan, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    /// As the source gives the code.
    Drawn,
    /// As instruction selection leaves the code.
    Selected,
    /// Where the passes under test begin.
    Staged,
}

struct Perturbation {
    moment: Moment,
    applies: fn(&Plan) -> bool,
    apply: fn(Maker<'_>, &Plan, Cases, &mut Dice) -> Result<Cases, Error>,
}

const TABLE: &[Perturbation] = &[
    Perturbation {
        moment: Moment::Drawn,
        applies: |plan| plan.source == Source::Corpus,
        apply: ir_mutation::apply,
    },
    Perturbation {
        moment: Moment::Selected,
        applies: |plan| plan.source == Source::Corpus,
        apply: mutation::of_file,
    },
    Perturbation {
        moment: Moment::Selected,
        applies: is_wanted,
        apply: twin_functions::apply,
    },
    Perturbation {
        moment: Moment::Selected,
        applies: |plan| is_wanted(plan) || plan.source == Source::KeptMir,
        apply: mutation::of_batch,
    },
    Perturbation {
        moment: Moment::Selected,
        applies: |plan| plan.oracle == Oracle::Execution && plan.source == Source::Generated,
        apply: runnable::apply,
    },
    Perturbation {
        moment: Moment::Staged,
        applies: |plan| {
            is_wanted(plan) && plan.oracle != Oracle::Execution && plan.setup.slice.start.is_some()
        },
        apply: mutation::of_batch,
    },
    Perturbation {
        moment: Moment::Staged,
        applies: |plan| plan.oracle == Oracle::Native && plan.source == Source::Generated,
        apply: violation::apply,
    },
];

pub(crate) fn perturb(
    maker: Maker<'_>,
    plan: &Plan,
    moment: Moment,
    mut cases: Cases,
    dice: &mut Dice,
) -> Result<Cases, Error> {
    for row in TABLE
        .iter()
        .filter(|row| row.moment == moment && (row.applies)(plan))
    {
        if !cases.batch.units.is_empty() {
            cases = (row.apply)(maker, plan, cases, dice)?;
        }
    }
    Ok(cases)
}

/// The other oracles are about reading MIR, or need both LLVMs to take the code.
pub(crate) fn suit(oracle: Oracle) -> bool {
    use Oracle::*;
    matches!(
        oracle,
        Verifier | Debug | ValueFlow | Emission | PassManager | Determinism | Execution
    )
}

fn is_wanted(plan: &Plan) -> bool {
    plan.is_perturbed && plan.source == Source::Generated && suit(plan.oracle)
}
