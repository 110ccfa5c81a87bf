//! The oracles on one file: the one loop behind `check`, `import`, `reduce` and `retest`.

mod in_parts;

use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_llvm::Language;
use mirfuzz_oracle::{self as oracle, Batch, Context, Judgement, Memo, gate, property};
use parking_lot::Mutex;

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

/// In a plain `llc`, or in a fork.
type Check = fn(Context<'_>, Oracle, &Batch) -> Result<Judgement, oracle::Error>;

/// So many functions of a module are left out, one by one, if each keeps an oracle from the rest.
const MOST_OBSTACLES: usize = 4;

#[derive(Debug, Default)]
pub struct Inspection {
    pub results: Vec<OracleResult>,
    /// The failures of `llc` that have kept an oracle from one function of a module.
    blockers: Vec<Judgement>,
}

#[derive(Debug)]
pub struct OracleResult {
    pub oracle: Oracle,
    /// As it was prepared for the oracle.
    pub file: Batch,
    pub judgement: Judgement,
    /// Those that it has passed, if the oracle does not check all that run.
    pub checked_passes: Vec<String>,
    /// The functions that its `Passed` says nothing of, each with the reason.
    pub unchecked: Vec<String>,
    /// See [`OracleResult::set_note_aside`].
    pub note: Option<Failure>,
}

/// Sees an inspection as it goes.
pub trait Watcher {
    fn begun(&mut self, _oracle: Oracle) {}

    /// Each result, once it is known that the file is valid.
    fn judged(&mut self, _result: &mut OracleResult) -> Result<(), Error> {
        Ok(())
    }
}

impl Watcher for () {}

impl Inspection {
    /// The inner error says why the file is invalid.
    pub fn of(
        cx: Context<'_>,
        file: &Batch,
        oracles: &[Oracle],
        extent: Extent,
    ) -> Result<Result<Inspection, String>, Error> {
        Inspection::watched(cx, file, oracles, extent, &mut ())
    }

    pub fn watched(
        cx: Context<'_>,
        file: &Batch,
        oracles: &[Oracle],
        extent: Extent,
        watcher: &mut impl Watcher,
    ) -> Result<Result<Inspection, String>, Error> {
        let (memo, parts) = (Memo::default(), file.parts());
        let memo = file.is_module().then_some(&memo);
        let cx = Context { memo, ..cx };
        if let Some(reason) = gate(cx, file)?.into_iter().flatten().next() {
            return Ok(Err(reason));
        }
        let mut inspection = Inspection::default();
        // Most oracles will then pass.
        let is_survey = extent == Extent::Whole && oracles.len() > 1;
        for &oracle in oracles {
            watcher.begun(oracle);
            let mut result = match inspection.excuse(oracle, file) {
                Some(judgement) => OracleResult::new(oracle, file.clone(), judgement),
                None => match parts.as_deref() {
                    Some(parts) if property(oracle)?.takes_parts() => {
                        inspection.in_parts(cx, oracle, file, parts)?
                    }
                    _ if is_survey && oracle != Oracle::Verifier => {
                        inspection.as_whole(cx, oracle::check_in_forks_first, oracle, file)?
                    }
                    _ => inspection.as_whole(cx, oracle::check, oracle, file)?,
                },
            };
            let is_enough = extent == Extent::FirstFailure && result.judgement.is_bad();
            if let (Judgement::Invalid(reason), []) = (&result.judgement, &inspection.results[..]) {
                return Ok(Err(reason.clone()));
            }
            watcher.judged(&mut result)?;
            inspection.results.push(result);
            if is_enough {
                return Ok(Ok(inspection));
            }
        }
        if extent == Extent::Whole || oracles.contains(&Oracle::Verifier) {
            inspection.confirm_blockers(cx, watcher)?;
        }
        if extent == Extent::Whole
            && inspection
                .results
                .iter()
                .all(|result| result.judgement.excuse().is_some())
        {
            let mut result = OracleResult::of(cx, oracle::check, Oracle::Verifier, file)?;
            match (&result.judgement, result.judgement.excuse()) {
                (Judgement::Invalid(_), Some(reason)) => return Ok(Err(reason)),
                (_, Some(reason)) => return Ok(Err(format!("nothing was judged: {reason}"))),
                (Judgement::Passed, _) => {}
                _ => {
                    watcher.judged(&mut result)?;
                    inspection.results.push(result);
                }
            }
        }
        Ok(Ok(inspection))
    }

    fn as_whole(
        &mut self,
        cx: Context<'_>,
        check: Check,
        oracle: Oracle,
        file: &Batch,
    ) -> Result<OracleResult, Error> {
        let (result, blockers) = self.around_obstacles(cx, check, oracle, file)?;
        self.blockers.extend(blockers);
        Ok(result)
    }

    /// On a module, without the functions that keep `oracle` from judging the others. Also returns how
    /// each of those did so.
    fn around_obstacles(
        &self,
        cx: Context<'_>,
        check: Check,
        oracle: Oracle,
        file: &Batch,
    ) -> Result<(OracleResult, Vec<Judgement>), Error> {
        let mut blockers = Vec::new();
        let mut left_out = Vec::from_iter(
            self.runaway()
                .and_then(|blocked| Some((blocked.obstacle()?.to_owned(), blocked.excuse()?))),
        );
        left_out.retain(|_| file.is_module() && oracle != Oracle::Version);
        loop {
            let is_kept = |name: &str| left_out.iter().all(|(other, _)| other != name);
            let rest = (!left_out.is_empty())
                .then(|| file.keeping(is_kept))
                .flatten();
            let mut result = OracleResult::of(cx, check, oracle, rest.as_ref().unwrap_or(file))?;
            let obstacle = result.judgement.obstacle().zip(result.judgement.excuse());
            match obstacle.filter(|(name, _)| {
                is_kept(name) && file.is_module() && left_out.len() < MOST_OBSTACLES
            }) {
                Some((name, reason)) => left_out.push((name.to_owned(), reason)),
                None => {
                    let parts = left_out
                        .iter()
                        .map(|(name, reason)| format!("@{name}: {reason}"));
                    result.unchecked.splice(..0, parts);
                    return Ok((result, blockers));
                }
            }
            blockers.push(result.judgement);
        }
    }

    /// The first hang that an oracle has met, as what keeps the others from the same code.
    fn runaway(&self) -> Option<Judgement> {
        let own = self.results.iter().map(|result| match &result.judgement {
            Judgement::Failed(failure) if result.oracle == Oracle::Verifier => {
                Judgement::Blocked(failure.clone(), Box::new(result.file.clone()))
            }
            judgement => judgement.clone(),
        });
        own.chain(self.blockers.iter().cloned()).find(
            |judgement| matches!(judgement, Judgement::Blocked(failure, _) if failure.is_runaway()),
        )
    }

    /// Why `oracle` need not be run at all.
    fn excuse(&self, oracle: Oracle, file: &Batch) -> Option<Judgement> {
        if !file.has_function() && !OF_ANY_MODULE.contains(&oracle) {
            return Some(Judgement::Skipped("the file has no function".to_owned()));
        }
        // Each oracle would wait for the same limit again. Only another build may not meet it.
        let is_of_one_function =
            |blocked: &Judgement| file.is_module() && blocked.obstacle().is_some();
        self.runaway()
            .filter(|blocked| oracle != Oracle::Version && !is_of_one_function(blocked))
    }

    /// A failure of `llc` that another oracle has met, as in resuming from MIR, is one of the `verifier` oracle.
    fn confirm_blockers(
        &mut self,
        cx: Context<'_>,
        watcher: &mut impl Watcher,
    ) -> Result<(), Error> {
        let mut tried = Vec::from_iter(
            self.failures()
                .map(|failure| failure.signature.title.clone()),
        );
        let mut confirmed = Vec::new();
        for judgement in self
            .results
            .iter()
            .map(|result| &result.judgement)
            .chain(&self.blockers)
        {
            if let Judgement::Blocked(blocker, file) = judgement
                && !tried.contains(&blocker.signature.title)
            {
                let mut result = OracleResult::of(cx, oracle::check, Oracle::Verifier, file)?;
                let title = result
                    .judgement
                    .failure()
                    .map(|failure| failure.signature.title.clone());
                if title.as_ref().is_some_and(|title| !tried.contains(title)) {
                    watcher.judged(&mut result)?;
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

    pub fn notes(&self) -> impl Iterator<Item = &Failure> {
        self.results
            .iter()
            .filter_map(|result| result.note.as_ref())
    }
}

impl OracleResult {
    fn new(oracle: Oracle, file: Batch, judgement: Judgement) -> OracleResult {
        OracleResult {
            oracle,
            file,
            judgement,
            checked_passes: Vec::new(),
            unchecked: Vec::new(),
            note: None,
        }
    }

    fn of(
        cx: Context<'_>,
        check: Check,
        oracle: Oracle,
        file: &Batch,
    ) -> Result<OracleResult, Error> {
        let (file, list) = (oracle::prepare(cx, oracle, file.clone())?, Mutex::default());
        let unchecked = Some(&list);
        let judgement = check(Context { unchecked, ..cx }, oracle, &file)?;
        let mut result = OracleResult::new(oracle, file, judgement);
        if result.judgement == Judgement::Passed {
            result.checked_passes = property(oracle)?.checked_passes(cx, &result.file)?;
            result.unchecked = list.into_inner();
        }
        Ok(result)
    }

    /// Makes a note of a failure that changes no code. Its oracle has then passed.
    pub fn set_note_aside(&mut self) -> Result<(), Error> {
        if let Some(failure) = self.judgement.failure()
            && property(self.oracle)?.is_note(failure)
        {
            (self.note, self.judgement) = (Some(failure.clone()), Judgement::Passed);
        }
        Ok(())
    }

    /// See [`mirfuzz_oracle::Property::explain`].
    pub fn explain(&mut self, cx: Context<'_>) -> Result<(), Error> {
        if let Judgement::Failed(failure) = &mut self.judgement {
            property(self.oracle)?.explain(cx, &self.file, failure)?;
        }
        Ok(())
    }
}
