//! The LLVM under test, with what is needed to judge it. The judging is `mirfuzz_oracle`'s.

use std::env::consts::ARCH;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use mirfuzz_finding::script::Script;
use mirfuzz_finding::{Crash, Failure, Form, Oracle, Reproducer};
use mirfuzz_generator::{Dialect, Menu, Setup, Target};
use mirfuzz_llvm::{Args, Llvm};
use mirfuzz_oracle::{self as oracle, Aim, Context, Studies};

use crate::{Batch, Budget, Contrast, Error, Step, Verdict, ledger};

/// How long a link may take, during which there is no `llc` that runs.
pub(crate) const RELINK_TIME: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub struct Harness {
    pub llvm: Llvm,
    /// The other LLVM of the `version` oracle.
    pub against: Option<Llvm>,
    pub contrast: Contrast,
    /// The user's own options of `llc`, for all that is learned and generated.
    pub options: Args,
    /// The pass that generated cases are for.
    pub aim: Option<Aim>,
    /// The CPU time after which a small function counts as a hang.
    pub time_limit: Duration,
    pub(crate) studies: Studies,
}

/// The oracle that a reproducer names.
pub fn declared_oracle(file: &str) -> Option<Oracle> {
    Script::read(file).oracle
}

impl Harness {
    /// For an optimized build. A slower one gets more.
    pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(10);

    pub fn new(llvm: Llvm) -> Harness {
        Harness {
            time_limit: Self::DEFAULT_TIME_LIMIT * llvm.slowdown(),
            llvm,
            against: None,
            contrast: Contrast::default(),
            options: Args::default(),
            aim: None,
            studies: Studies::default(),
        }
    }

    /// What the functions of `mirfuzz_oracle` take.
    pub fn context(&self) -> Context<'_> {
        Context {
            llvm: &self.llvm,
            against: self.against.as_ref(),
            options: &self.options,
            aim: self.aim.as_ref(),
            contrast: self.contrast,
            time_limit: self.time_limit,
            studies: &self.studies,
            may_fork: true,
            patience: usize::MAX,
        }
    }

    /// Whether an `llc` has been replaced since it was found.
    pub(crate) fn is_stale(&self) -> bool {
        let mut builds = [&self.llvm].into_iter().chain(&self.against);
        builds.any(|llvm| llvm.ensure_unchanged().is_err())
    }

    /// The same for the builds that are at its paths now, once they run, which may take `patience`.
    pub(crate) fn renewed(&self, patience: Duration) -> Result<Harness, Error> {
        let relocate = |llvm: &Llvm| llvm.relocate(patience);
        Ok(Harness {
            llvm: relocate(&self.llvm)?,
            against: self.against.as_ref().map(relocate).transpose()?,
            options: self.options.clone(),
            aim: self.aim.clone(),
            contrast: self.contrast,
            time_limit: self.time_limit,
            studies: Studies::of(self.studies.suite().clone()),
        })
    }

    /// Fails with the reason if `oracle` cannot run here.
    pub fn require(&self, oracle: Oracle) -> Result<(), Error> {
        Ok(oracle::require(self.context(), oracle)?)
    }

    /// Has generated cases be for the pass that LLVM calls `name`.
    pub fn aim_at(&mut self, name: &str, menu: &Menu) -> Result<&Aim, Error> {
        Ok(self.aim.insert(Aim::at(self.context(), name, menu)?))
    }

    /// The dialects of `menu` that cases are generated in.
    pub fn dialects(&self, menu: &Menu) -> Vec<Dialect> {
        let mut dialects = menu.dialects();
        dialects.retain(|dialect| {
            self.aim
                .as_ref()
                .is_none_or(|aim| aim.dialects.contains(dialect))
        });
        dialects
    }

    /// The target that a file is filed under.
    pub fn target_of(&self, file: &Batch) -> String {
        let triple = oracle::triple_of(&file.args, &file.text()).unwrap_or_else(|| ARCH.to_owned());
        let ours = Target::nearest(&triple, &Target::all()).map(Target::name);
        ours.or(triple.split('-').next())
            .unwrap_or_default()
            .to_owned()
    }

    /// The programs that the `execution` oracle needs, and where they are.
    pub fn execution_tools(&self) -> Vec<(&'static str, Option<PathBuf>)> {
        oracle::execution_tools(&self.llvm)
    }

    /// Does the slow part of generating for `dialect`, unless the cache on disk has the result.
    pub fn study(&self, dialect: Dialect) -> Result<(), Error> {
        Ok(oracle::study(self.context(), dialect).map(drop)?)
    }

    /// One function for each string of bytes, under a command that runs the whole pipeline from
    /// where the functions enter it.
    pub fn generate(&self, setup: &Setup, functions: &[impl AsRef<[u8]>]) -> Result<Batch, Error> {
        let functions = Vec::from_iter(functions.iter().map(AsRef::as_ref));
        Ok(oracle::generate(self.context(), setup, &functions)?)
    }

    /// As [`Harness::generate`], but in the setup's slice of the pipeline and prepared for `oracle`.
    pub fn cases(
        &self,
        oracle: Oracle,
        setup: &Setup,
        functions: &[impl AsRef<[u8]>],
    ) -> Result<Batch, Error> {
        let functions = Vec::from_iter(functions.iter().map(AsRef::as_ref));
        Ok(oracle::cases(self.context(), oracle, setup, &functions)?.batch)
    }

    /// For each unit, why it is invalid, if it is.
    pub fn gate(&self, batch: &Batch) -> Result<Vec<Option<String>>, Error> {
        Ok(oracle::gate(self.context(), batch)?)
    }

    /// Makes `batch` what `oracle` needs, such as a function with debug instructions, or a command
    /// that stops and prints. Checks and reproducers start from the result.
    pub fn prepare(&self, oracle: Oracle, batch: Batch) -> Result<Batch, Error> {
        Ok(oracle::prepare(self.context(), oracle, batch)?)
    }

    /// One verdict for each unit. A unit that fails has passed the validity gate, but has not been
    /// run alone, or traced to its pass, unless it is the only one.
    pub fn check(&self, oracle: Oracle, batch: &Batch) -> Result<Vec<Verdict>, Error> {
        if batch.units.len() == 1 {
            return Ok(vec![self.check_one(oracle, batch)?]);
        }
        let judgements = oracle::judge(self.context(), oracle, batch)?;
        Ok(judgements.into_iter().map(Verdict::from).collect())
    }

    /// The verdict on a batch of one unit.
    pub fn check_one(&self, oracle: Oracle, batch: &Batch) -> Result<Verdict, Error> {
        Ok(oracle::check(self.context(), oracle, batch)?.into())
    }

    /// Runs a unit that failed in a batch by itself, in a fresh `llc`. Returns its file and how
    /// that fails, if it does.
    pub fn confirm(
        &self,
        oracle: Oracle,
        batch: &Batch,
        index: usize,
    ) -> Result<Option<(Batch, Failure)>, Error> {
        let crash = self.crash(oracle, batch, index, "")?;
        Ok(crash.map(|(crash, file)| (file, crash.failure)))
    }

    /// The crash of a unit that failed in a batch, and its file, if it fails alone too.
    pub fn crash(
        &self,
        oracle: Oracle,
        batch: &Batch,
        index: usize,
        target: &str,
    ) -> Result<Option<(Crash, Batch)>, Error> {
        let confirmed = oracle::confirm(self.context(), oracle, batch, index..=index, None)?;
        let entry =
            confirmed.map(|confirmed| ledger::Entry::new(&self.llvm, confirmed, target, ""));
        Ok(entry.map(|entry| (entry.crash, entry.file)))
    }

    /// Adds to the failure of a one-unit batch what is too slow to gather for every crash: a
    /// symbolized stack trace, and the code before and after the pass.
    pub fn explain(&self, batch: &Batch, failure: &mut Failure) -> Result<(), Error> {
        Ok(oracle::explain(self.context(), batch, failure)?)
    }

    /// The file for a one-unit batch that fails with `failure`, with `RUN:` lines that show it.
    pub fn reproducer(
        &self,
        batch: &Batch,
        failure: &Failure,
        form: Form,
    ) -> Result<Reproducer, Error> {
        Ok(oracle::reproducer(self.context(), batch, failure, form)?)
    }

    /// Reduces `file`, a prepared batch of one unit that fails with `failure`.
    ///
    /// Returns the `Reduced` form, and then the `SinglePass` form if the failure survives that. At
    /// the deadline or an interrupt they are the best so far, which may be none.
    pub fn reduce(
        &self,
        file: &Batch,
        failure: &Failure,
        budget: Budget,
    ) -> Result<Vec<Reproducer>, Error> {
        Ok(oracle::reduce(self.context(), file, failure, budget, None)?)
    }

    /// As [`Harness::reduce`]. `watch` sees each step, and may end the reduction.
    pub fn reduce_watched(
        &self,
        file: &Batch,
        failure: &Failure,
        budget: Budget,
        mut watch: impl FnMut(Step<'_>) -> ControlFlow<()>,
    ) -> Result<Vec<Reproducer>, Error> {
        Ok(oracle::reduce(
            self.context(),
            file,
            failure,
            budget,
            Some(&mut watch),
        )?)
    }
}
