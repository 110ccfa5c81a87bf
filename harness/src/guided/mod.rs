//! What the cargo-fuzz targets do.
//!
//! One input of libFuzzer is one batch, so that its functions share an `llc`. libFuzzer keeps the
//! inputs that reach new blocks of LLVM and picks among them; [`Fuzzer::mutate`] makes the next.

mod input;
mod mutator;
mod outbox;
mod settings;
mod text;
mod yields;

use mirfuzz_finding::Oracle;
use mirfuzz_generator::Dice;
use mirfuzz_llvm::{Coverage, process};

use crate::{Batch, Error, Harness, Verdict, oracles};
use input::Input;
use mutator::{Descent, Mutator};
use outbox::Outbox;
pub use outbox::{Counts, Progress};
pub use settings::{Guidance, Settings};
pub use text::{TextVerifier, check_syntax};
use yields::Yields;

/// The failures after which the rest of a batch is left unjudged.
const PATIENCE: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FuzzTarget {
    /// Our parser and printer, on raw bytes.
    Parse,
    /// Our verifier, on raw bytes.
    Verify,
    /// Generated functions through our parser, and under the `roundtrip` oracle.
    Roundtrip,
    /// Generated functions under the `verifier` oracle.
    Passes,
    /// Generated functions under each other oracle.
    Differential,
}

impl FuzzTarget {
    pub const ALL: [FuzzTarget; 5] = [
        FuzzTarget::Parse,
        FuzzTarget::Verify,
        FuzzTarget::Roundtrip,
        FuzzTarget::Passes,
        FuzzTarget::Differential,
    ];

    pub fn name(self) -> &'static str {
        match self {
            FuzzTarget::Parse => "parse",
            FuzzTarget::Verify => "verify",
            FuzzTarget::Roundtrip => "roundtrip",
            FuzzTarget::Passes => "passes",
            FuzzTarget::Differential => "differential",
        }
    }

    pub fn named(name: &str) -> Option<FuzzTarget> {
        Self::ALL.into_iter().find(|target| target.name() == name)
    }

    /// Whether its input is the text of a file, for our own code, and not a batch for LLVM.
    pub fn takes_text(self) -> bool {
        matches!(self, FuzzTarget::Parse | FuzzTarget::Verify)
    }

    /// Does to one input what the target does.
    pub fn replay(self, settings: Settings, bytes: &[u8]) -> Result<(), Error> {
        match self {
            FuzzTarget::Parse => check_syntax(bytes),
            FuzzTarget::Verify => TextVerifier::new(&settings)?.check(bytes),
            _ => drop(Fuzzer::new(self, settings)?.run(bytes)?),
        }
        Ok(())
    }

    fn oracles(self) -> Vec<Oracle> {
        let home = |oracle| match oracle {
            Oracle::Verifier => FuzzTarget::Passes,
            Oracle::Roundtrip => FuzzTarget::Roundtrip,
            _ => FuzzTarget::Differential,
        };
        oracles().filter(|&oracle| home(oracle) == self).collect()
    }
}

/// One process of a target that runs LLVM.
pub struct Fuzzer {
    target: FuzzTarget,
    settings: Settings,
    harness: Harness,
    /// Judges batches. What fails there is confirmed by `harness`, on the real `llc`.
    covered: Option<Harness>,
    yields: Yields,
    /// How the mutator made the input that comes next.
    descent: Option<Descent>,
    outbox: Outbox,
}

/// What came of one input.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The blocks of LLVM that no earlier input reached, if those guide the fuzzer.
    pub blocks: Vec<u32>,
    /// Each failure that was saved, with its file.
    pub failures: Vec<String>,
}

impl Fuzzer {
    /// Where there can be no coverage it says so, and is unguided.
    pub fn new(target: FuzzTarget, settings: Settings) -> Result<Fuzzer, Error> {
        let harness = settings.harness()?;
        let mut covered = None;
        if settings.guidance != Guidance::Off {
            match harness.llvm.with_coverage() {
                Ok(llvm) => {
                    let plain = settings.harness()?;
                    covered = Some(Harness { llvm, ..plain });
                }
                Err(error) => eprintln!("warning: {error}; fuzzing unguided"),
            }
        }
        Ok(Fuzzer {
            target,
            harness,
            covered,
            yields: Yields::default(),
            descent: None,
            outbox: Outbox::new(settings.folder.clone()),
            settings,
        })
    }

    /// The input as a MIR file with its command.
    pub fn show(&self, bytes: &[u8]) -> Result<String, Error> {
        let input = Input::read(bytes);
        let oracle = input.oracle(self.target);
        let batch = self.batch(&input)?;
        let (args, text) = (&batch.args, batch.text());
        Ok(format!(
            "# RUN: llc {args} -o /dev/null %s\n# ORACLE: {oracle}\n{text}"
        ))
    }

    /// Judges the input's functions, and saves those that fail. An input that needs a target or an
    /// oracle that is missing here does nothing.
    pub fn run(&mut self, bytes: &[u8]) -> Result<Outcome, Error> {
        let (input, descent) = (Input::read(bytes), self.descent.take());
        if input.functions.is_empty() || !self.can_run(&input) {
            return Ok(Outcome::default());
        }
        let (setup, oracle) = (input.setup(), input.oracle(self.target));
        self.harness.vocabulary(setup.dialect, false)?;

        let (began, reached) = (process::cpu_time(), self.reached());
        let failures = match self.judge(&input) {
            Ok((batch, verdicts)) => {
                self.record(oracle, setup.dialect.target.name(), &batch, &verdicts)?
            }
            Err(error) if error.is_about_options() => Vec::new(),
            Err(error) => return Err(error),
        };
        let seconds = (process::cpu_time() - began).as_secs_f64();
        self.outbox.report(self.reached())?;

        let mut blocks = Vec::new();
        if let Some(coverage) = self.guide() {
            blocks = coverage.reached_since(reached);
            let traits = input.traits(self.target, descent);
            self.yields.record(&traits, blocks.len(), seconds);
        }
        Ok(Outcome { blocks, failures })
    }

    /// The input to run after `parent`, of at most `room` bytes.
    pub fn mutate(&mut self, parent: &[u8], room: usize, seed: u64) -> Vec<u8> {
        let is_too_long = parent.len() > room;
        let parent = Input::read(parent);
        let seeds = [seed, self.settings.stream, self.outbox.batches()];
        let mut mutator = Mutator {
            dice: Dice::new(&seeds),
            target: self.target,
            menu: self.settings.menu(),
            room,
        };
        // That is how `cargo fuzz tmin` asks.
        if is_too_long {
            return mutator.shrink(parent).bytes(room);
        }
        let is_wanted = |input: &Input| self.settings.wants(&input.setup()) && self.can_run(input);
        let (child, descent) = if self.guide().is_some() {
            mutator.most_promising(&parent, is_wanted, |input, descent| {
                let traits = input.traits(self.target, Some(descent));
                self.yields.promise(&traits)
            })
        } else {
            (mutator.unrelated(is_wanted), Descent::Unrelated)
        };
        self.descent = Some(descent);
        child.bytes(room)
    }

    /// Whether a failure is only saved and counted.
    pub fn keeps_going(&self) -> bool {
        self.settings.keep_going
    }

    fn coverage(&self) -> Option<&Coverage> {
        self.covered.as_ref()?.llvm.coverage()
    }

    fn guide(&self) -> Option<&Coverage> {
        self.coverage()
            .filter(|_| self.settings.guidance == Guidance::On)
    }

    fn reached(&self) -> usize {
        self.coverage().map_or(0, Coverage::reached)
    }

    fn can_run(&self, input: &Input) -> bool {
        let target = input.setup().dialect.target;
        target.is_among(self.harness.llvm.architectures())
            && self.harness.require(input.oracle(self.target)).is_ok()
    }

    fn batch(&self, input: &Input) -> Result<Batch, Error> {
        let functions: Vec<_> = input
            .functions
            .iter()
            .map(|steps| steps.as_flattened())
            .collect();
        self.harness
            .cases(input.oracle(self.target), &input.setup(), &functions)
    }

    fn judge(&self, input: &Input) -> Result<(Batch, Vec<Verdict>), Error> {
        let mut batch = self.batch(input)?;
        batch.patience = PATIENCE;
        if self.target == FuzzTarget::Roundtrip {
            text::check_generated(&batch.text());
        }
        let judge = self.covered.as_ref().unwrap_or(&self.harness);
        let verdicts = judge.check(input.oracle(self.target), &batch)?;
        Ok((batch, verdicts))
    }

    fn record(
        &mut self,
        oracle: Oracle,
        target: &str,
        batch: &Batch,
        verdicts: &[Verdict],
    ) -> Result<Vec<String>, Error> {
        let mut saved = Vec::new();
        for (index, verdict) in verdicts.iter().enumerate() {
            let mut is_crash = false;
            if let Some(failure) = verdict.failure() {
                let length = batch.units[index].text.len();
                if self
                    .outbox
                    .count_if_known(&failure.signature, target, length)
                {
                    is_crash = true;
                } else if let Some((crash, _)) = self.harness.crash(oracle, batch, index, target)? {
                    let path = self.outbox.save(&crash, length)?;
                    saved.push(format!("{} ({})", crash.failure.signature, path.display()));
                    is_crash = true;
                }
            }
            // What LLVM printed and cannot read is a matter for the `roundtrip` oracle.
            let is_ours = !batch.args.has("start-before");
            let counts = self.outbox.counts(target);
            counts.cases += 1;
            counts.rejected += u64::from(is_ours && matches!(verdict, Verdict::Invalid(_)));
            counts.crashes += u64::from(is_crash);
        }
        Ok(saved)
    }
}
