//! Edits of cases that a source has made. Each is one file, and one row here.

mod ir_mutation;
mod mutation;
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
    apply: fn(Maker<'_>, Cases, &mut Dice) -> Result<Cases, Error>,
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
        apply: mutation::apply,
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
            cases = (row.apply)(maker, cases, dice)?;
        }
    }
    Ok(cases)
}
