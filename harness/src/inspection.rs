//! Every oracle on one command of a user's file.

use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_oracle::{checked_passes, traits};

use crate::{Batch, Error, Harness, Source, Unfit, Verdict, oracles};

#[derive(Debug)]
#[non_exhaustive]
pub struct Inspection {
    pub verdicts: Vec<(Oracle, Verdict)>,
    /// Failures that change no code, of oracles that nobody named. Their verdicts are `Passed`.
    pub notes: Vec<Failure>,
    /// For each oracle that has passed and does not check all passes, those that it has checked.
    pub checked_passes: Vec<(Oracle, Vec<String>)>,
    /// The prepared file of each failure.
    files: Vec<Batch>,
}

impl Inspection {
    /// Under the oracles that are `named`, or else under all that can run. Input that is invalid is
    /// an error, and so is input on which `llc` gives up before any oracle has judged it.
    pub fn of(
        harness: &Harness,
        source: &Source,
        file: &Batch,
        named: &[Oracle],
    ) -> Result<Inspection, Error> {
        if let Some(reason) = harness.gate(file)?.into_iter().flatten().next() {
            return Err(source.invalid(&reason).into());
        }
        let is_on = |&oracle: &Oracle| harness.require(oracle).is_ok();
        let chosen = if named.is_empty() {
            oracles().filter(is_on).collect()
        } else {
            named.to_vec()
        };
        let mut inspection = Inspection {
            verdicts: Vec::new(),
            notes: Vec::new(),
            checked_passes: Vec::new(),
            files: Vec::new(),
        };
        for oracle in chosen {
            let (prepared, verdict) = judge(harness, oracle, file)?;
            if verdict == Verdict::Passed {
                let passes = checked_passes(harness.context(), oracle, &prepared)?;
                inspection
                    .checked_passes
                    .extend((!passes.is_empty()).then_some((oracle, passes)));
            }
            let is_note = |failure| {
                named.is_empty() && traits(oracle).is_some_and(|own| (own.is_note)(failure))
            };
            match verdict {
                Verdict::Invalid(reason) if inspection.verdicts.is_empty() => {
                    return Err(source.invalid(&reason).into());
                }
                Verdict::Failed(ref failure) if is_note(failure) => {
                    inspection.notes.push((**failure).clone());
                    inspection.add(oracle, prepared, Verdict::Passed);
                }
                _ => inspection.add(oracle, prepared, verdict.clone()),
            }
        }
        if !inspection
            .verdicts
            .iter()
            .any(|(_, verdict)| matches!(verdict, Verdict::Passed | Verdict::Failed(_)))
        {
            match judge(harness, Oracle::Verifier, file)? {
                (_, Verdict::Passed) => {}
                (prepared, failed @ Verdict::Failed(_)) => {
                    inspection.add(Oracle::Verifier, prepared, failed)
                }
                (_, Verdict::Invalid(reason)) => return Err(source.invalid(&reason).into()),
                (_, Verdict::Skipped(reason)) => {
                    let (place, message) =
                        (source.name.clone(), format!("nothing was judged: {reason}"));
                    return Err(Unfit::Invalid { place, message }.into());
                }
            }
        }
        Ok(inspection)
    }

    fn add(&mut self, oracle: Oracle, prepared: Batch, verdict: Verdict) {
        self.files.extend(verdict.failure().map(|_| prepared));
        self.verdicts.push((oracle, verdict));
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.verdicts
            .iter()
            .filter_map(|(_, verdict)| verdict.failure())
    }

    /// See [`Harness::explain`].
    pub fn explain(&mut self, harness: &Harness) -> Result<(), Error> {
        let failures = self
            .verdicts
            .iter_mut()
            .filter_map(|(_, verdict)| match verdict {
                Verdict::Failed(failure) => Some(failure),
                _ => None,
            });
        failures
            .zip(&self.files)
            .try_for_each(|(failure, file)| harness.explain(file, failure))
    }
}

fn judge(harness: &Harness, oracle: Oracle, file: &Batch) -> Result<(Batch, Verdict), Error> {
    let prepared = harness.prepare(oracle, file.clone())?;
    let verdict = harness.check_one(oracle, &prepared)?;
    Ok((prepared, verdict))
}
