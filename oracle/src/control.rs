//! The control run, which tells a fault of a pass from one of MIR.
//!
//! MIR does not record all that LLVM knows of a function, such as the room that a tail call needs.
//! A pass that is resumed without it may go wrong, though it is right in a real compilation. So the
//! same passes are also run straight through, from the input that the MIR was printed of. Where the
//! two runs make different code, the failure is MIR's, which is for the `split` oracle to report.
//!
//! That holds only once registers are allocated. Before, passes walk the use lists of virtual
//! registers, whose order MIR is not meant to record, and a pass must be right in any order.

use mirfuzz_llvm::{Args, Passes};
use mirfuzz_mir::{Function, Module};

use crate::judgement::Halt;
use crate::misprints::respelled;
use crate::runner::{self, documents};
use crate::{Batch, Context, Error, Judgement, code, places};

pub(crate) const LOST_STATE: &str =
    "unknown: MIR loses state here, since the code is different without a stop on the way";

/// One command for what `first` does and `rest` goes on with.
pub(crate) fn straight(first: &Args, rest: &Args) -> Args {
    match (first.passes(), rest.passes()) {
        (Passes::Listed(earlier), Passes::Listed(later)) => {
            rest.running(&[earlier, later].concat())
        }
        _ => rest
            .stop()
            .map_or_else(|| first.to_end(), |stop| first.stopping(stop)),
    }
}

/// The names of the functions that come out otherwise, or make `llc` fail, because it stops after the
/// command of `lowering` and resumes with `rest`.
pub(crate) fn distorted(
    cx: Context<'_>,
    lowering: &Batch,
    rest: &Args,
) -> Result<Vec<String>, Error> {
    let target = cx.llvm.describe(&lowering.args)?;
    let (_, mut halfway) = runner::survivors(runner::outputs(cx, lowering)?);
    let is_allocated = |function: &Function| {
        let mut operands = function.instructions().flat_map(|one| one.registers());
        !operands.any(|operand| operand.register.is_virtual())
    };
    halfway.retain(|(_, text)| {
        Module::parse(text).is_ok_and(|module| module.functions.iter().all(is_allocated))
    });
    let in_one_run = lowering
        .subset(halfway.iter().map(|&(index, _)| index))
        .with_args(straight(&lowering.args, rest));
    let texts = halfway
        .into_iter()
        .map(|(index, text)| (index, respelled(text, &target)));
    let resumed = runner::outputs(cx, &lowering.continued(rest.clone(), texts.collect()))?;
    let mut names = Vec::new();
    for (expected, found) in runner::outputs(cx, &in_one_run)?.iter().zip(&resumed) {
        for (name, expected) in documents(expected.as_deref().unwrap_or_default()) {
            let differs = match found {
                Ok(found) => documents(found).any(|(other, found)| {
                    other == name && code::of_mir(found) != code::of_mir(expected)
                }),
                Err(halt) => matches!(halt, Halt::Failed(..)),
            };
            names.extend(differs.then(|| name.to_owned()));
        }
    }
    Ok(names)
}

/// Skips each failure that a generated function has only because it was lowered by another `llc`.
pub(crate) fn failures(
    cx: Context<'_>,
    batch: &Batch,
    judgements: &mut [Judgement],
) -> Result<(), Error> {
    let Some(lowering) = batch.lowering.as_deref() else {
        return Ok(());
    };
    let has_failed = |name: &str| {
        let mut units = batch.units.iter().zip(&*judgements);
        units.any(|(unit, judgement)| {
            (judgement.is_bad() || matches!(judgement, Judgement::Blocked(..))) && unit.name == name
        })
    };
    let failed = lowering
        .subset((0..lowering.units.len()).filter(|&index| has_failed(&lowering.units[index].name)));
    if failed.units.is_empty() || !batch.args.runs_pipeline() {
        return Ok(());
    }
    let pipeline = cx.llvm.pipeline(&batch.args)?;
    if pipeline.slice(&batch.args).start < places::Places(&pipeline).allocated() {
        return Ok(());
    }
    let rest = places::printing_mir(cx, &batch.args)?.verifying();
    let names = distorted(cx, &failed.giving_up_after(usize::MAX), &rest)?;
    for (unit, judgement) in batch.units.iter().zip(judgements) {
        if names.contains(&unit.name) {
            *judgement = Judgement::Skipped(LOST_STATE.to_owned());
        }
    }
    Ok(())
}
