//! Cases in IR, whose two sides have instruction selections of their own.
//!
//! The minimal side is SelectionDAG at `-O0`. The other is SelectionDAG with its combines, FastISel or
//! GlobalISel. Where two disagree, a third says which is wrong.

use mirfuzz_generator::{Dice, Listing, Target};
use mirfuzz_llvm::{Args, Boundary, Language, Role};
use mirfuzz_mir::Module;

use super::driver::{Behaviour, Driver};
use super::{cases, comment};
use crate::selector::Selector;
use crate::{Batch, Context, Error, runner};

const DAG: &[&str] = &["-O0", "-fast-isel=false", "-global-isel=false"];
const UNOPTIMISED: &str = "-O0";

pub(super) fn minimal(args: &Args) -> Args {
    cases::subtarget(args).with_all(DAG)
}

pub(super) fn is_option(option: &str) -> bool {
    option == UNOPTIMISED
        || Selector::ALL
            .map(Selector::options)
            .concat()
            .contains(&option)
}

/// `args` with some selector, from the start of the pipeline.
pub fn draw(target: Target, args: &Args, dice: &mut Dice) -> Args {
    let selectors = Vec::from_iter(Selector::ALL.into_iter().filter(|one| one.suits(target)));
    match selectors[dice.below(selectors.len())].options() {
        [] => args.unsliced(),
        selector if dice.chance(0.5) => args.unsliced().with_all(selector),
        selector => cases::subtarget(args).with(UNOPTIMISED).with_all(selector),
    }
}

/// The programs that both sides compile with no library, each named after its number.
pub fn cases(
    cx: Context<'_>,
    args: &Args,
    listings: impl Iterator<Item = (usize, Listing)>,
) -> Result<Batch, Error> {
    let (mut batch, listings) = cases::sources(args, listings);
    for (unit, listing) in batch.units.iter_mut().zip(&listings) {
        unit.text = comment::write(listing, Language::Ir);
    }
    for side in [&minimal(args), args] {
        let end = Boundary::After(cx.llvm.pass(side, Role::EndOfSelection)?);
        let runs = runner::outputs(cx, &batch.with_args(side.stopping(end)))?;
        let is_whole = |text: &str| {
            Module::parse(text)
                .is_ok_and(|module| !module.functions.iter().any(cases::needs_library))
        };
        batch = batch
            .subset((0..runs.len()).filter(|&index| runs[index].as_deref().is_ok_and(is_whole)));
    }
    Ok(batch)
}

/// The name of the selector that is wrong, for a case whose minimal side behaves as `expected`.
pub(super) fn culprit(
    cx: Context<'_>,
    driver: &Driver<'_>,
    case: &Batch,
    expected: &Behaviour,
) -> Result<String, Error> {
    let own = Selector::of(&case.args);
    let mut name = own.name();
    let third = if own == Selector::Dag {
        Selector::Fast
    } else {
        Selector::Dag
    };
    let third = case.with_args(cases::subtarget(&case.args).with_all(third.options()));
    let (opinion, found) = (
        driver.behaviours(&third)?.pop(),
        driver.behaviours(case)?.pop(),
    );
    if opinion == found && opinion.flatten().as_ref() != Some(expected) {
        name = "SelectionDAG at -O0";
    }
    let backend = &cx.llvm.describe(&case.args)?.backend;
    Ok(format!("{name} ({backend})"))
}
