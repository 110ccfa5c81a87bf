//! What every check needs.

use std::time::Duration;

use mirfuzz_generator::Dialect;
use mirfuzz_llvm::process::Finished;
use mirfuzz_llvm::{Args, Language, Llvm};
use parking_lot::Mutex;

use crate::{Error, Memo, Selections};

/// What a release build may take for each MiB of input, beyond the time limit.
const TIME_PER_MIB: Duration = Duration::from_secs(10);

const HASTE: u32 = 10;
/// Verifying after each pass can take ten times as long as the passes do.
const PATIENCE: u32 = 10;

/// What the other LLVM is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Contrast {
    /// The `version` oracle compares how the two fail.
    #[default]
    Failures,
    /// It compares their code too.
    Code,
    /// Under any oracle, a failure counts only if the other LLVM passes.
    Regressions,
}

#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub llvm: &'a Llvm,
    /// The other LLVM of the `version` oracle.
    pub against: Option<&'a Llvm>,
    pub contrast: Contrast,
    /// The user's own options of `llc`, for all that is learned and generated.
    pub options: &'a Args,

    /// The CPU time after which a small function counts as a hang.
    pub time_limit: Duration,

    /// Whether a fork of an `llc` that has already started will do for a plain start.
    pub may_fork: bool,

    /// Gets the parts of a file that a `Passed` says nothing of, each with the reason.
    pub unchecked: Option<&'a Mutex<Vec<String>>>,

    /// Gets what each run on IR selects.
    pub selections: Option<&'a Selections>,

    /// Stands in for a run that has been made before, unless that is part of a long chain.
    pub memo: Option<&'a Memo>,
}

impl<'a> Context<'a> {
    /// The same limits, for running another build.
    pub fn on(self, llvm: &'a Llvm) -> Context<'a> {
        Context { llvm, ..self }
    }

    /// For runs that must show what any `llc` does, at whatever addresses.
    pub fn plainly(self) -> Context<'a> {
        let may_fork = false;
        Context { may_fork, ..self }
    }

    pub(crate) fn leave_unchecked(self, function: &str, reason: &str) {
        if let Some(list) = self.unchecked {
            let (mut list, part) = (list.lock(), format!("@{function}: {reason}"));
            if !list.contains(&part) {
                list.push(part);
            }
        }
    }

    /// For small functions, and for quick tests. A hang that this shows is to be confirmed with all the time.
    pub fn hasty(self) -> Context<'a> {
        let least = self.time_limit.min(Duration::from_secs(1));
        Context {
            time_limit: (self.time_limit / HASTE).max(least),
            ..self
        }
    }

    /// For a function whose time ran out in the machine verifier.
    pub(crate) fn patient(self) -> Context<'a> {
        let time_limit = self.time_limit * PATIENCE;
        Context { time_limit, ..self }
    }

    pub fn run(self, args: &Args, language: Language, input: &str) -> Result<Finished, Error> {
        let run = if self.may_fork {
            Llvm::run_forked
        } else {
            Llvm::run
        };
        let run = |args: &Args| run(self.llvm, args, language, input, self.time_for(input));
        let selects = language == Language::Ir && args.runs_pipeline() && !args.has("print-after");
        let Some(selections) = self.selections.filter(|_| selects) else {
            let is_shared = language == Language::Ir || args.passes() == args.loading().passes();
            return match self.memo.filter(|_| is_shared) {
                Some(memo) => memo.of((self, args, input), || Ok(run(args)?)),
                None => Ok(run(args)?),
            };
        };
        let mut finished = run(&args.with(Selections::option()))?;
        finished.stderr = selections.take_from(&finished.stderr);
        Ok(finished)
    }

    /// The options for `dialect`, under which the user's own have the last word. The other LLVM
    /// gets those of them that it has.
    pub fn flags(self, dialect: Dialect) -> Result<Args, Error> {
        self.for_generated(Args::new(dialect.flags()))
    }

    /// As [`Context::overriding`], with the newest form of the triple that every LLVM in use has.
    pub fn for_generated(self, args: Args) -> Result<Args, Error> {
        let args = self.overriding(args)?;
        let newest = self.llvm.with_newest_triple(&args);
        let is_shared =
            (self.against).is_none_or(|other| other.with_newest_triple(&args) == newest);
        Ok(if is_shared && !self.options.has("mtriple") {
            newest
        } else {
            args
        })
    }

    /// `args` with the user's own options.
    pub fn overriding(self, mut args: Args) -> Result<Args, Error> {
        let is_other = self
            .against
            .is_some_and(|other| std::ptr::eq(other, self.llvm));
        for option in self.options.words() {
            // Of two mentions of a feature, the later counts.
            match (option.strip_prefix("-mattr="), args.value("mattr")) {
                _ if is_other && !self.llvm.help()?.has(option) => {}
                (Some(more), Some(own)) if own.ends_with(more) => {}
                (Some(more), Some(own)) => args = args.with(format!("-mattr={own},{more}")),
                _ => args = args.with(option),
            }
        }
        Ok(args)
    }

    /// Whether an `llc` has been replaced since it was found.
    pub fn is_stale(self) -> bool {
        [self.llvm]
            .into_iter()
            .chain(self.against)
            .any(|llvm| llvm.ensure_unchanged().is_err())
    }

    pub fn time_for(self, input: &str) -> Duration {
        let mebibytes = input.len() as f64 / f64::from(1 << 20);
        self.time_limit + TIME_PER_MIB.mul_f64(mebibytes) * self.llvm.slowdown()
    }

    /// Whether every LLVM in use knows `option`, such as `-stress-regalloc=4`.
    pub fn has_option(self, option: &str) -> Result<bool, Error> {
        let other = self.against.map(Llvm::help).transpose()?;
        Ok(self.llvm.help()?.has(option) && other.is_none_or(|help| help.has(option)))
    }
}
