//! The intrinsics of a subtarget that programs may call.
//!
//! LLVM's table says which have no side effects, but not which leave lanes undefined, or which QEMU
//! lacks. So each is first run by itself, and is kept only if both compilations agree.

use mirfuzz_generator::{Call, Dialect, Dice, Listing, Program};
use mirfuzz_llvm::Args;

use super::cases;
use super::comment::MOST_CALLS;
use super::driver::FUNCTIONS;
use super::machines::Machine;
use crate::{Context, Error, Judgement, study};

/// Enough that the call is made several times, between other work.
const STEPS_OF_A_TRIAL: u64 = 8;

pub(super) fn is_pure(cx: Context<'_>, args: &Args, call: &Call) -> Result<bool, Error> {
    let tables = cx.llvm.describe(&cases::subtarget(args))?;
    Ok(study::is_own_and_pure(&tables, call.intrinsic()))
}

/// A few from one part of the vocabulary. `args` are those of the optimising pipeline.
pub(super) fn draw(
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
        let batch = cases::select(cx, &plain, trials.iter().cloned().enumerate())?.batch;
        let judged = batch.units.iter().zip(super::judge(cx, &batch)?);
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
