//! The validity gate: a failure counts only if LLVM's own verifier accepts the input.
//!
//! `llc` verifies each function as it loads it, so a run that got as far as a pass has passed that
//! much. Out of SSA form the passes also rely on live intervals, and some rules are checked only
//! with those at hand.

use std::collections::HashSet;

use mirfuzz_finding::Report;
use mirfuzz_llvm::{Language, Llvm};
use mirfuzz_mir::{Function, Property};

use crate::runner::{Run, Want};
use crate::{Batch, Error, Harness, Verdict};

impl Harness {
    /// For each unit, why it is invalid, if it is.
    pub fn gate(&self, batch: &Batch) -> Result<Vec<Option<String>>, Error> {
        if batch.language == Language::Ir {
            // Whatever is wrong with IR, each oracle's first run reports it.
            return Ok(vec![None; batch.units.len()]);
        }
        let all = 0..batch.units.len();
        let (strict, plain): (Vec<_>, Vec<_>) = all.partition(|&i| needs_intervals(batch, i));
        let mut reasons = vec![None; batch.units.len()];
        for (pass, indices) in [("none", plain), ("liveintervals", strict)] {
            for (index, reason) in self.rejections(&self.llvm, batch, &indices, pass)? {
                reasons[index] = Some(reason);
            }
        }
        Ok(reasons)
    }

    /// Turns into `Invalid` each failure whose input has been loaded, but is not valid for all that.
    pub(crate) fn gate_failures(
        &self,
        llvm: &Llvm,
        batch: &Batch,
        verdicts: &mut [Verdict],
    ) -> Result<(), Error> {
        let in_doubt =
            |&index: &usize| verdicts[index].failure().is_some() && needs_intervals(batch, index);
        let indices: Vec<usize> = (0..verdicts.len()).filter(in_doubt).collect();
        for (index, reason) in self.rejections(llvm, batch, &indices, "liveintervals")? {
            verdicts[index] = Verdict::Invalid(reason);
        }
        Ok(())
    }

    fn rejections(
        &self,
        llvm: &Llvm,
        batch: &Batch,
        indices: &[usize],
        pass: &str,
    ) -> Result<Vec<(usize, String)>, Error> {
        let mut chosen = batch.subset(indices.iter().copied());
        chosen.args = batch.args.target().with(format!("-run-pass={pass}"));
        chosen.args = chosen.args.with("-verify-machineinstrs");
        let runs = self.run(llvm, &chosen, Want::Verdicts)?;
        let reasons = indices.iter().zip(runs);
        Ok(reasons
            .filter_map(|(&index, run)| Some((index, reason(run, pass)?)))
            .collect())
    }
}

fn reason(run: Run, pass: &str) -> Option<String> {
    Some(match run.err()? {
        Report::Invalid(reason) | Report::Refused(reason) => reason,
        Report::Failed(failure) => format!("{} (with -run-pass={pass})", failure.signature.title),
    })
}

fn needs_intervals(batch: &Batch, index: usize) -> bool {
    let needs =
        |function: &Function| function.has(Property::TracksRegLiveness) && has_left_ssa(function);
    batch.language == Language::Mir
        && batch
            .module(index)
            .is_ok_and(|module| module.functions.iter().any(needs))
}

/// Whether it has virtual registers, and is not in SSA form as the MIR parser decides that.
pub(crate) fn has_left_ssa(function: &Function) -> bool {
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
