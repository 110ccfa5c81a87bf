//! Programs that are safe to run, and the intrinsics of a subtarget that they may call.
//!
//! LLVM's table says which have no side effects, but not which leave lanes undefined, or which QEMU
//! lacks. So each is first run by itself, and is kept only if both compilations agree.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Call, Dialect, Dice, Listing, Program};
use mirfuzz_llvm::Args;
use mirfuzz_oracle::execution::comment::MOST_CALLS;
use mirfuzz_oracle::execution::driver::FUNCTIONS;
use mirfuzz_oracle::execution::machines::Machine;
use mirfuzz_oracle::execution::{cases, selectors};
use mirfuzz_oracle::{Batch, Context, Judgement, property};

use crate::{Cases, Error, Maker, Plan, study};

/// Enough that the call is made several times, between other work.
const STEPS_OF_A_TRIAL: u64 = 8;

/// A few from one part of the vocabulary. `args` are those of the optimising pipeline.
fn calls(
    cx: Context<'_>,
    machine: &Machine,
    args: &Args,
    dice: &mut Dice,
) -> Result<Vec<Call>, Error> {
    let (target, subtarget) = (machine.target(), cases::subtarget(args));
    let dialect = Dialect::of_options(target, false, subtarget.words());
    let part = dice.below(study::intrinsic_parts(cx, dialect)?);
    let key = [&*subtarget.to_string(), &part.to_string()];
    let list = cx.llvm.cached("calls", &key, || {
        let calls = study::pure_calls(cx, dialect, part)?;
        let spread = calls.iter().step_by(calls.len().div_ceil(FUNCTIONS).max(1));
        let trial = |call: &Call| Listing {
            calls: vec![call.clone()],
            ..Listing::from(Program {
                target,
                style: 0,
                steps: (0..STEPS_OF_A_TRIAL).collect(),
            })
        };
        let trials = Vec::from_iter(spread.map(trial));
        let plain = cases::after_selection(cx, &subtarget)?;
        let batch = cases::select(cx, &plain, trials.iter().cloned().enumerate())?.0;
        let judged = batch
            .units
            .iter()
            .zip(property(Oracle::Execution)?.judge(cx, &batch)?);
        let kept = judged.filter(|(_, judgement)| *judgement == Judgement::Passed);
        let lines =
            kept.filter_map(|(unit, _)| Some(format!("{}\n", trials[unit.number()?].calls[0])));
        Ok::<_, Error>(String::from_iter(lines).into_bytes())
    })?;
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
    let (cx, setup, functions) = (maker.cx, &plan.setup, &plan.functions);
    let machine = Machine::of(setup.dialect.target).filter(|machine| machine.is_at_hand(cx.llvm));
    let subtargets = machine.map(Machine::subtargets).unwrap_or_default();
    let Some((machine, mut args)) = machine.zip(setup.slice.cut.of(&subtargets).cloned()) else {
        return Ok(Cases::new(
            plan,
            Batch::new(Args::default(), None, Vec::new()),
        ));
    };
    for option in Program::options(setup) {
        if cx.has_option(option)? {
            args = args.with(option);
        }
    }
    let args = cases::after_selection(cx, &cx.overriding(args)?)?;
    let listings = functions
        .iter()
        .map(|bytes| Listing::from(Program::new(setup, bytes)));
    let mut drawn = Vec::new();
    if let Some(mut dice) = setup.variation() {
        if maker.aim.is_none() && dice.chance(IN_IR) {
            let args = selectors::draw(setup.dialect.target, &args, &mut dice);
            return Ok(Cases::new(
                plan,
                selectors::cases(cx, &args, listings.enumerate())?,
            ));
        }
        if dice.chance(WITH_CALLS / (1.0 - IN_IR)) {
            drawn = match calls(cx, machine, &args, &mut dice) {
                Err(error) if error.is_about_dialect() => Vec::new(),
                calls => calls?,
            };
        }
    }
    let with_calls = |listing| Listing {
        calls: drawn.clone(),
        ..listing
    };
    let (batch, early_failures) = cases::select(cx, &args, listings.map(with_calls).enumerate())?;
    Ok(Cases {
        early_failures,
        is_lowered: true,
        ..Cases::new(plan, batch)
    })
}

/// Of the setups that have a variation, so many compare selectors, and so many call intrinsics.
const IN_IR: f64 = 0.35;

const WITH_CALLS: f64 = 0.35;
