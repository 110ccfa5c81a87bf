//! Where cases come from. Each source is one file, and one row here.

mod corpus;
mod generated;
mod kept;
mod lifted;
mod mutants;
mod operations;
mod programs;

use mirfuzz_generator::{Dice, STEP_BYTES};
use mirfuzz_oracle::execution::machine;

use crate::{Allowance, Cases, Error, Maker, Needs, Plan, Source};

/// A longer machine function mostly has something in it that keeps it from being run.
const STEPS_TO_RUN: usize = 24;
/// Of the batches that are aimed at a pass and run, so many are machine functions.
const AS_MACHINE_CODE: f64 = 0.75;

pub(crate) fn draw(maker: Maker<'_>, plan: &Plan, dice: &mut Dice) -> Result<Cases, Error> {
    let draw = match plan.source {
        Source::Generated => generated::draw,
        Source::Lifted => lifted::draw,
        Source::Programs => programs::draw,
        Source::Corpus => corpus::draw,
        Source::Operations => operations::draw,
        Source::Mutants => mutants::draw,
        Source::KeptIr => kept::of_ir,
        Source::KeptMir => kept::of_mir,
    };
    draw(maker, plan, dice)
}

/// `plan` with a source that its oracle takes, and with the dialect that its variation stands for.
pub(crate) fn settled(maker: Maker<'_>, plan: &Plan) -> Result<Plan, Error> {
    let (mut plan, needs) = (plan.clone(), Needs::of(plan.oracle));
    match plan.source {
        Source::Corpus | Source::KeptMir => return Ok(plan),
        source if source.is_typed() => return Ok(plan),
        _ if needs.takes_programs && runs_machine_code(maker, &plan)? => {
            plan.setup = plan.setup.runnable();
            plan.functions
                .iter_mut()
                .for_each(|bytes| bytes.truncate(STEPS_TO_RUN * STEP_BYTES));
        }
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

fn runs_machine_code(maker: Maker<'_>, plan: &Plan) -> Result<bool, Error> {
    let is_wanted = match maker.aim {
        Some(aim) => !aim.needs_ir() && plan.dice().chance(AS_MACHINE_CODE),
        None => plan.is_perturbed,
    };
    Ok(is_wanted
        && plan.source != Source::Programs
        && !plan.setup.dialect.generic
        && machine::covers(maker.cx, &maker.cx.flags(plan.setup.dialect)?)?)
}
