//! Where cases come from. Each source is one file, and one row here.

mod corpus;
mod generated;
mod lifted;
mod mutants;
mod operations;
mod programs;

use mirfuzz_generator::Dice;

use crate::{Allowance, Cases, Error, Maker, Needs, Plan, Source};

pub(crate) fn draw(maker: Maker<'_>, plan: &Plan, dice: &mut Dice) -> Result<Cases, Error> {
    let draw = match plan.source {
        Source::Generated => generated::draw,
        Source::Lifted => lifted::draw,
        Source::Programs => programs::draw,
        Source::Corpus => corpus::draw,
        Source::Operations => operations::draw,
        Source::Mutants => mutants::draw,
    };
    draw(maker, plan, dice)
}

/// `plan` with a source that its oracle takes, and with the dialect that its variation stands for.
pub(crate) fn settled(maker: Maker<'_>, plan: &Plan) -> Result<Plan, Error> {
    let (mut plan, needs) = (plan.clone(), Needs::of(plan.oracle));
    match plan.source {
        Source::Corpus | Source::Operations | Source::Mutants => return Ok(plan),
        _ if needs.takes_programs => {
            return Ok(Plan {
                source: Source::Programs,
                ..plan
            });
        }
        _ => {}
    }
    if let Some(setup) = maker
        .studies
        .settle(maker.cx, &plan.setup, Allowance::Anything)?
    {
        plan.setup = setup;
    }
    if !needs.takes_ir || !lifted::suits(maker, &plan) {
        plan.source = Source::Generated;
    }
    Ok(plan)
}
