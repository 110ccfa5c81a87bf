//! The oracles on one file: the one loop behind `check`, `import`, `reduce` and `retest`.

use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_llvm::Language;
use mirfuzz_oracle::{self as oracle, Batch, Context, Judgement, gate, property};

use crate::Error;

/// These have something to check in a module of data alone.
const OF_ANY_MODULE: [Oracle; 4] = [
    Oracle::Verifier,
    Oracle::Determinism,
    Oracle::Version,
    Oracle::Emission,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// All that is wrong with the file, even if `llc` fails before an oracle can judge it.
    Whole,
    /// Up to the first failure of one of the oracles.
    FirstFailure,
}

#[derive(Debug, Default)]
pub struct Inspection {
    pub results: Vec<OracleResult>,
    /// See [`Inspection::set_notes_aside`].
    pub notes: Vec<Failure>,
}

#[derive(Debug)]
pub struct OracleResult {
    pub oracle: Oracle,
    /// As it was prepared for the oracle.
    pub file: Batch,
    pub judgement: Judgement,
    /// Those that it has passed, if the oracle does not check all that run.
    pub checked_passes: Vec<String>,
    /// See [`mirfuzz_oracle::Property::unchecked`].
    pub unchecked: Vec<String>,
}

impl Inspection {
    /// The inner error says why the file is invalid.
    pub fn of(
        cx: Context<'_>,
        file: &Batch,
        oracles: &[Oracle],
        extent: Extent,
    ) -> Result<Result<Inspection, String>, Error> {
        if let Some(reason) = gate(cx, file)?.into_iter().flatten().next() {
            return Ok(Err(reason));
        }
        let mut inspection = Inspection::default();
        for &oracle in oracles {
            let result = match inspection.excuse(oracle, file) {
                Some(judgement) => OracleResult {
                    oracle,
                    file: file.clone(),
                    judgement,
                    checked_passes: Vec::new(),
                    unchecked: Vec::new(),
                },
                None => OracleResult::of(cx, oracle, file)?,
            };
            let is_enough = extent == Extent::FirstFailure && result.judgement.is_bad();
            match result.judgement {
                Judgement::Invalid(reason) if inspection.results.is_empty() => {
                    return Ok(Err(reason));
                }
                _ => inspection.results.push(result),
            }
            if is_enough {
                return Ok(Ok(inspection));
            }
        }
        if extent == Extent::Whole || oracles.contains(&Oracle::Verifier) {
            inspection.confirm_blockers(cx)?;
        }
        if extent == Extent::Whole
            && inspection
                .results
                .iter()
                .all(|result| result.judgement.excuse().is_some())
        {
            let result = OracleResult::of(cx, Oracle::Verifier, file)?;
            match (&result.judgement, result.judgement.excuse()) {
                (Judgement::Invalid(_), Some(reason)) => return Ok(Err(reason)),
                (_, Some(reason)) => return Ok(Err(format!("nothing was judged: {reason}"))),
                (Judgement::Passed, _) => {}
                _ => inspection.results.push(result),
            }
        }
        Ok(Ok(inspection))
    }

    /// Why `oracle` need not be run at all.
    fn excuse(&self, oracle: Oracle, file: &Batch) -> Option<Judgement> {
        if !file.has_function() && !OF_ANY_MODULE.contains(&oracle) {
            return Some(Judgement::Skipped("the file has no function".to_owned()));
        }
        // Each oracle would wait for the same limit again. Only another build may not meet it.
        let runaway = self
            .results
            .iter()
            .find_map(|result| match &result.judgement {
                Judgement::Blocked(failure, _) if failure.is_runaway() => {
                    Some(result.judgement.clone())
                }
                Judgement::Failed(failure)
                    if result.oracle == Oracle::Verifier && failure.is_runaway() =>
                {
                    Some(Judgement::Blocked(
                        failure.clone(),
                        Box::new(result.file.clone()),
                    ))
                }
                _ => None,
            });
        runaway.filter(|_| oracle != Oracle::Version)
    }

    /// A failure of `llc` that another oracle has met, as in resuming from MIR, is one of the `verifier` oracle.
    fn confirm_blockers(&mut self, cx: Context<'_>) -> Result<(), Error> {
        let mut tried = Vec::from_iter(
            self.failures()
                .map(|failure| failure.signature.title.clone()),
        );
        let mut confirmed = Vec::new();
        for result in &self.results {
            if let Judgement::Blocked(blocker, file) = &result.judgement
                && !tried.contains(&blocker.signature.title)
            {
                let result = OracleResult::of(cx, Oracle::Verifier, file)?;
                let title = result
                    .judgement
                    .failure()
                    .map(|failure| failure.signature.title.clone());
                if title.as_ref().is_some_and(|title| !tried.contains(title)) {
                    confirmed.push(result);
                }
                tried.extend(title.into_iter().chain([blocker.signature.title.clone()]));
            }
        }
        if !confirmed.is_empty() {
            self.results
                .retain(|result| result.oracle != Oracle::Verifier || result.judgement.is_bad());
        }
        self.results.extend(confirmed);
        Ok(())
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.results
            .iter()
            .filter_map(|result| result.judgement.failure())
    }

    /// Whether `execution` was asked and had nothing to say, and no other oracle has checked what
    /// the code computes. On IR, `value-flow` takes all of instruction selection on trust.
    pub fn leaves_result_unchecked(&self) -> bool {
        let of = |oracle| self.results.iter().find(|result| result.oracle == oracle);
        let has_judged = |result: &OracleResult| result.judgement.excuse().is_none();
        of(Oracle::Execution).is_some_and(|own| {
            let is_followed =
                own.file.language == Language::Mir && of(Oracle::ValueFlow).is_some_and(has_judged);
            !has_judged(own) && !is_followed
        })
    }

    /// With the prepared file that shows it.
    pub fn first_failure(&self) -> Option<(Batch, Failure)> {
        self.results
            .iter()
            .find_map(|result| Some((result.file.clone(), result.judgement.failure()?.clone())))
    }

    /// Makes notes of the failures that change no code. Their oracles have then passed.
    pub fn set_notes_aside(&mut self) -> Result<(), Error> {
        for result in &mut self.results {
            if let Some(failure) = result.judgement.failure()
                && property(result.oracle)?.is_note(failure)
            {
                self.notes.push(failure.clone());
                result.judgement = Judgement::Passed;
            }
        }
        Ok(())
    }

    /// See [`mirfuzz_oracle::Property::explain`].
    pub fn explain(&mut self, cx: Context<'_>) -> Result<(), Error> {
        for result in &mut self.results {
            if let Judgement::Failed(failure) = &mut result.judgement {
                property(result.oracle)?.explain(cx, &result.file, failure)?;
            }
        }
        Ok(())
    }
}

impl OracleResult {
    fn of(cx: Context<'_>, oracle: Oracle, file: &Batch) -> Result<OracleResult, Error> {
        let file = oracle::prepare(cx, oracle, file.clone())?;
        let judgement = oracle::check(cx, oracle, &file)?;
        let own = property(oracle)?;
        let (checked_passes, unchecked) = match judgement {
            Judgement::Passed => (own.checked_passes(cx, &file)?, own.unchecked(cx, &file)?),
            _ => Default::default(),
        };
        Ok(OracleResult {
            oracle,
            file,
            judgement,
            checked_passes,
            unchecked,
        })
    }
}
