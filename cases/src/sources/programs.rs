//! Long functions of IR that are defined on every input, for the `execution` oracle, and the
//! intrinsics of a subtarget that they may call.
//!
//! LLVM's table says which have no side effects, but not which leave lanes undefined, or which QEMU
//! lacks. So each is first run by itself, and is kept only if two compilations agree.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Call, Dialect, Dice, Listing, Program, Target};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_oracle::{Batch, Context, Judgement, Selector, Unit, execution, property};

use crate::{Cases, Error, Maker, Plan, study};

/// Of the setups that have a variation, so many draw a selector, and so many call intrinsics.
const WITH_SELECTOR: f64 = 0.35;
const WITH_CALLS: f64 = 0.2;
const MOST_CALLS: usize = 8;
/// So many of a part's intrinsics are tried.
const MOST_TRIALS: usize = 128;
/// Enough that the call is made several times, between other work. A longer program would soon
/// branch on a value that the reference does not know.
const STEPS_WITH_CALLS: usize = 8;

fn batch(args: Args, listings: impl Iterator<Item = Listing>) -> Batch {
    let unit = |(number, listing): (usize, Listing)| {
        let name = format!("f{number}");
        Unit {
            ir: listing.definition(&name),
            name,
            text: String::new(),
        }
    };
    Batch {
        language: Language::Ir,
        ..Batch::new(
            args,
            Some(Program::PRELUDE.into()),
            listings.enumerate().map(unit).collect(),
        )
    }
}

/// A few from one part of the vocabulary.
fn calls(
    cx: Context<'_>,
    target: Target,
    subtarget: &Args,
    dice: &mut Dice,
) -> Result<Vec<Call>, Error> {
    let dialect = Dialect::of_options(target, false, subtarget.words());
    let part = dice.below(study::intrinsic_parts(cx, dialect)?);
    let list = cx.llvm.cached(
        "comparable-calls",
        &[&subtarget.to_string(), &part.to_string()],
        || {
            let calls = study::pure_calls(cx, dialect, part)?;
            let tried = Vec::from_iter(
                calls
                    .iter()
                    .step_by(calls.len().div_ceil(MOST_TRIALS).max(1)),
            );
            let trial = |call: &&Call| Listing {
                calls: vec![Call::clone(call)],
                ..Listing::from(Program {
                    target,
                    style: 0,
                    steps: (0..STEPS_WITH_CALLS as u64).collect(),
                })
            };
            let judgements = property(Oracle::Execution)?
                .judge(cx, &batch(subtarget.clone(), tried.iter().map(trial)))?;
            let kept = tried
                .iter()
                .zip(judgements)
                .filter(|(_, judgement)| *judgement == Judgement::Passed);
            Ok::<_, Error>(
                String::from_iter(kept.map(|(call, _)| format!("{call}\n"))).into_bytes(),
            )
        },
    )?;
    let known = Vec::from_iter(
        String::from_utf8_lossy(&list)
            .lines()
            .filter_map(Call::read),
    );
    Ok(Vec::from_iter(
        (0..MOST_CALLS).filter_map(|_| dice.pick(&known).cloned()),
    ))
}

pub(super) fn draw(maker: Maker<'_>, plan: &Plan, _: &mut Dice) -> Result<Cases, Error> {
    let (cx, setup, target) = (maker.cx, &plan.setup, plan.setup.dialect.target);
    let own = setup
        .slice
        .cut
        .of(&execution::subtargets(target))
        .copied()
        .unwrap_or_default();
    let subtarget = Args::new(own.split(' ')).with(format!("-mtriple={}", target.triple()));
    let mut args = subtarget.clone();
    for option in Program::options(setup) {
        if cx.has_option(option)? {
            args = args.with(option);
        }
    }
    let mut drawn = Vec::new();
    if let Some(mut dice) = setup.variation() {
        if maker.aim.is_none() && dice.chance(WITH_SELECTOR) {
            let selectors =
                Vec::from_iter(Selector::ALL.into_iter().filter(|one| one.suits(target)));
            let rest = if dice.chance(0.5) {
                args
            } else {
                subtarget.with("-O0")
            };
            args = rest.with_all(selectors[dice.below(selectors.len())].options());
        } else if dice.chance(WITH_CALLS / (1.0 - WITH_SELECTOR)) {
            drawn = match calls(cx, target, &subtarget, &mut dice) {
                Err(error) if error.is_about_dialect() => Vec::new(),
                calls => calls?,
            };
        }
    }
    let listing = |bytes: &Vec<u8>| {
        let mut program = Program::new(setup, bytes);
        program.steps.truncate(if drawn.is_empty() {
            Program::MOST_STEPS
        } else {
            STEPS_WITH_CALLS
        });
        Listing {
            calls: drawn.clone(),
            ..Listing::from(program)
        }
    };
    Ok(Cases::new(
        plan,
        batch(cx.for_generated(args)?, plan.functions.iter().map(listing)),
    ))
}
