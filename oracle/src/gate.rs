//! The validity gate: a failure counts only if LLVM's own verifier accepts the input.
//!
//! `llc` verifies each function as it loads it, so a run that got as far as a pass has passed that
//! much. Out of SSA form the passes also rely on live intervals, and some rules are checked only
//! with those at hand.

use std::collections::HashSet;

use mirfuzz_finding::Promise;
use mirfuzz_llvm::{Args, Language, Role};
use mirfuzz_mir::{Function, Instruction, Property};

use crate::judgement::Halt;
use crate::runner::{self, Want};
use crate::unchecked_rules::{EARLY_READ, broken};
use crate::{Batch, Context, Error, Judgement};

const LIVE_INTERVALS: &str = "liveintervals";
const UNEQUAL_TIES: &str = "Two-address instruction operands must be identical";
const UNEXPECTED_PHI: &str = "Found PHI instruction with NoPHIs property set";

/// For each unit, why it is invalid, if it is. A crash of LLVM's parser is no such reason: no input
/// may cause one. Nor is running out of time or memory.
pub fn gate(cx: Context<'_>, batch: &Batch) -> Result<Vec<Option<String>>, Error> {
    let mut reasons = vec![None; batch.units.len()];
    // Whatever is wrong with IR, each oracle's first run reports it.
    if batch.language == Language::Mir {
        let all = 0..batch.units.len();
        let (strict, plain): (Vec<_>, Vec<_>) = all.partition(|&i| needs_intervals(batch, i));
        let loading = rejections(cx, batch, &plain, batch.args.loading())?;
        for (index, reason) in [loading, without_intervals(cx, batch, &strict)?].concat() {
            reasons[index] = Some(reason);
        }
    }
    Ok(reasons)
}

/// Turns into `Invalid` each failure whose input has been loaded, but is not valid for all that.
pub(crate) fn failures(
    cx: Context<'_>,
    batch: &Batch,
    judgements: &mut [Judgement],
) -> Result<(), Error> {
    for (index, judgement) in judgements.iter_mut().enumerate() {
        if let Judgement::Failed(failure) = judgement
            && failure.signature.title == UNEQUAL_TIES
            && batch
                .module(index)
                .is_ok_and(|module| module.functions.iter().any(seems_rewritten))
            && precedes_rewriting(cx, &batch.args, &failure.signature.pass)?
        {
            *judgement =
                Judgement::Skipped("LLVM takes its tied operands for rewritten".to_owned());
        }
        // The MIR parser sets that property where it sees no PHI. Selection does not.
        if let Judgement::Failed(failure) = judgement
            && failure.signature.title == UNEXPECTED_PHI
            && batch.language == Language::Mir
            && failure.log.contains(": IsSSA, NoPHIs")
        {
            *judgement = Judgement::Skipped("LLVM takes it to be past its PHIs".to_owned());
        }
        if judgement.is_bad()
            && batch.lowering.is_some()
            && let Ok(module) = batch.module(index)
            && let Some(error) = broken(cx, batch, &module, &[EARLY_READ])?
        {
            *judgement = Judgement::Skipped(format!("an earlier pass has spoiled it: {error}"));
        }
    }
    let in_doubt = |&index: &usize| judgements[index].is_bad() && needs_intervals(batch, index);
    let indices: Vec<usize> = (0..judgements.len()).filter(in_doubt).collect();
    for (index, reason) in without_intervals(cx, batch, &indices)? {
        judgements[index] = Judgement::Invalid(reason);
    }
    Ok(())
}

/// Those of `indices` that have no valid live intervals.
fn without_intervals(
    cx: Context<'_>,
    batch: &Batch,
    indices: &[usize],
) -> Result<Vec<(usize, String)>, Error> {
    if indices.is_empty() {
        return Ok(Vec::new());
    }
    let args = cx
        .llvm
        .respelled(&batch.args.target().running(&[LIVE_INTERVALS]))?;
    rejections(cx, batch, indices, args)
}

fn rejections(
    cx: Context<'_>,
    batch: &Batch,
    indices: &[usize],
    args: Args,
) -> Result<Vec<(usize, String)>, Error> {
    let mut chosen = batch
        .subset(indices.iter().copied())
        .with_args(args.verifying());
    (chosen.most_failures, chosen.promise) = (usize::MAX, Promise::Nothing);
    let reason = |halt| match halt {
        Halt::Invalid(reason) | Halt::Refused(reason) => Some(reason),
        Halt::Failed(failure, _) if !failure.lacks_pass() && !failure.is_runaway() => {
            let passes = args.words().last().cloned().unwrap_or_default();
            Some(format!("{} (with {passes})", failure.signature.title))
        }
        _ => None,
    };
    let runs = indices
        .iter()
        .zip(runner::run(cx, &chosen, Want::Verdicts)?);
    Ok(runs
        .filter_map(|(&index, run)| Some((index, reason(run.err()?)?)))
        .collect())
}

fn needs_intervals(batch: &Batch, index: usize) -> bool {
    let needs =
        |function: &Function| function.has(Property::TracksRegLiveness) && has_left_ssa(function);
    batch.language == Language::Mir
        && batch
            .module(index)
            .is_ok_and(|module| module.functions.iter().any(needs))
}

/// Whether ties may still differ after the pass with this description.
fn precedes_rewriting(cx: Context<'_>, args: &Args, pass: &str) -> Result<bool, Error> {
    let pipeline = cx.llvm.pipeline(args)?;
    let rewriting = pipeline.find(Role::TwoAddress);
    let later = &pipeline.passes[rewriting.unwrap_or(pipeline.passes.len())..];
    Ok(!later.iter().any(|one| one.description == pass))
}

/// The MIR parser infers from ties that are all of physical registers that the two-address pass has run.
fn seems_rewritten(function: &Function) -> bool {
    let updates_physical = |instruction: &Instruction| {
        let mut reads = instruction
            .uses()
            .filter(|read| !read.is_implicit() && read.register.is_physical());
        reads.any(|read| {
            instruction
                .defs()
                .any(|def| !def.is_implicit() && def.register == read.register)
        })
    };
    !has_left_ssa(function) && function.instructions().any(updates_physical)
}

/// Whether it has virtual registers, and is not in SSA form as the MIR parser decides that.
pub fn has_left_ssa(function: &Function) -> bool {
    let registers = function
        .instructions()
        .flat_map(|instruction| instruction.registers());
    let mut virtuals = registers.filter(|operand| operand.register.is_virtual());
    let declared = function.property(Property::IsSsa) == Some(false);
    let mut defined = HashSet::new();
    virtuals.any(|operand| {
        let is_partial = operand.subregister.is_some();
        declared || operand.is_def() && (is_partial || !defined.insert(&operand.register))
    })
}
