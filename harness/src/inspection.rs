//! Every oracle on one command of a user's file.

use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_oracle::{Judgement, checked_passes, traits};

use crate::{Batch, Error, Harness, Source, Unfit, Verdict, oracles};

/// These have something to check in a module of data alone.
const OF_ANY_MODULE: [Oracle; 4] = [
    Oracle::Verifier,
    Oracle::Determinism,
    Oracle::Version,
    Oracle::Emission,
];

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
        let mut blockers: Vec<(Box<Failure>, Box<Batch>)> = Vec::new();
        for oracle in chosen {
            // Each oracle would wait for the same limit again.
            let runaway = inspection
                .failures()
                .chain(blockers.iter().map(|(failure, _)| &**failure))
                .find(|failure| failure.is_runaway());
            let excuse = runaway
                .filter(|failure| {
                    failure.signature.oracle == Oracle::Verifier && oracle != Oracle::Version
                })
                .map(|failure| format!("llc fails ({})", failure.signature));
            let is_idle = !source.has_function() && !OF_ANY_MODULE.contains(&oracle);
            if let Some(reason) = excuse.or(is_idle.then(|| "the file has no function".to_owned()))
            {
                inspection.verdicts.push((oracle, Verdict::Skipped(reason)));
                continue;
            }
            let prepared = harness.prepare(oracle, file.clone())?;
            let judgement = mirfuzz_oracle::check(harness.context(), oracle, &prepared)?;
            if let Judgement::Blocked(failure, file) = &judgement
                && blockers
                    .iter()
                    .all(|(known, _)| known.signature != failure.signature)
            {
                blockers.push((failure.clone(), file.clone()));
            }
            let verdict = Verdict::from(judgement);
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
        for (blocker, file) in blockers {
            inspection.confirm(harness, &blocker, &file)?;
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

    /// A failure of `llc` that another oracle has met, as in resuming from MIR, is one of the `verifier` oracle.
    fn confirm(&mut self, harness: &Harness, blocker: &Failure, file: &Batch) -> Result<(), Error> {
        let is_known = |found: &Failure| {
            self.failures()
                .any(|known| known.signature.title == found.signature.title)
        };
        if is_known(blocker) {
            return Ok(());
        }
        let (prepared, verdict) = judge(harness, Oracle::Verifier, file)?;
        if verdict.failure().is_some_and(|found| !is_known(found)) {
            self.verdicts.retain(|(oracle, verdict)| {
                *oracle != Oracle::Verifier || verdict.failure().is_some()
            });
            self.add(Oracle::Verifier, prepared, verdict);
        }
        Ok(())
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
