//! What the cargo-fuzz targets do.
//!
//! One input of libFuzzer is one batch, so that its functions share an `llc`. libFuzzer keeps the
//! inputs that reach new blocks of LLVM and picks among them; [`Fuzzer::mutate`] makes the next.

mod input;
mod mutator;
mod outbox;
mod settings;
mod target;
mod text;
mod yields;

use std::time::Instant;

use mirfuzz_generator::Dice;
use mirfuzz_llvm::{Coverage, Language, process};
use mirfuzz_oracle::{self as oracle, Cases, Judgement};

use crate::harness::RELINK_TIME;
use crate::ledger::Posting;
use crate::{Error, Harness};
use input::Input;
use mutator::{Descent, Mutator};
use outbox::Outbox;
pub use outbox::{Counts, Progress};
pub use settings::{Guidance, Settings};
pub use target::FuzzTarget;
pub use text::{TextVerifier, check_syntax};
use yields::Yields;

/// Until then, the recipes' own subtargets give enough that is new, and cost no learning.
const PLAIN_BATCHES: u64 = 100;
/// Past this share of the time, nothing new is learned.
const LEARNING_SHARE: f64 = 0.25;
/// Fewer than stay in memory.
const MOST_STAND_INS: usize = 48;

/// The failures after which the rest of a batch is left unjudged.
const PATIENCE: usize = 3;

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
    /// The last batches that had a variation of their own.
    varied: Vec<Input>,
    began: Instant,
    outbox: Outbox,
}

/// What came of one input.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// The blocks of LLVM that no earlier input reached, if those guide the fuzzer.
    pub blocks: Vec<u32>,
    /// Each failure that was saved, with its file.
    pub failures: Vec<String>,
}

/// The first release's name for [`Findings`].
pub type Outcome = Findings;

fn covered(harness: &Harness, settings: &Settings) -> Result<Option<Harness>, Error> {
    if settings.guidance == Guidance::Off {
        return Ok(None);
    }
    match harness.llvm.with_coverage() {
        Ok(llvm) => Ok(Some(Harness {
            llvm,
            ..settings.harness()?
        })),
        Err(error) => {
            eprintln!("warning: {error}; fuzzing unguided");
            Ok(None)
        }
    }
}

impl Fuzzer {
    /// Where there can be no coverage it says so, and is unguided.
    pub fn new(target: FuzzTarget, settings: Settings) -> Result<Fuzzer, Error> {
        let harness = settings.harness()?;
        let covered = covered(&harness, &settings)?;
        Ok(Fuzzer {
            target,
            harness,
            covered,
            yields: Yields::default(),
            descent: None,
            varied: Vec::new(),
            began: Instant::now(),
            outbox: Outbox::new(settings.folder.clone()),
            settings,
        })
    }

    /// The input as a file of MIR or IR, with its command.
    pub fn show(&self, bytes: &[u8]) -> Result<String, Error> {
        let input = Input::read(bytes);
        let oracle = input.oracle(self.target);
        let batch = self.cases(&input)?.batch;
        let (args, text) = (&batch.args, batch.text());
        let mark = match batch.language {
            Language::Mir => '#',
            Language::Ir => ';',
        };
        Ok(format!(
            "{mark} RUN: llc {args} -o /dev/null %s\n{mark} ORACLE: {oracle}\n{text}"
        ))
    }

    /// Judges the input's functions, and saves those that fail. An input that needs a target or an
    /// oracle that is missing here does nothing. When `llc` is linked anew, it goes on with the new one.
    pub fn run(&mut self, bytes: &[u8]) -> Result<Findings, Error> {
        loop {
            match self.run_on_this_build(bytes) {
                Err(_) if self.harness.is_stale() => {
                    self.harness = self.harness.renewed(RELINK_TIME)?;
                    self.covered = covered(&self.harness, &self.settings)?;
                }
                result => return result,
            }
        }
    }

    fn run_on_this_build(&mut self, bytes: &[u8]) -> Result<Findings, Error> {
        let (input, descent) = (Input::read(bytes), self.descent.take());
        if input.functions.is_empty() || !self.can_run(&input) {
            return Ok(Findings::default());
        }
        // Learning is not what the input is to be judged by.
        if !self.learn(&input)? {
            return Ok(Findings::default());
        }
        let (setup, oracle) = (input.setup(), input.oracle(self.target));
        let cx = self.harness.context();
        let (began, reached) = (process::cpu_time(), self.reached());
        match self.judge(&input) {
            Ok((
                Cases {
                    batch,
                    casualties,
                    is_lowered,
                },
                judgements,
            )) => {
                let target = setup.dialect.target.name();
                let posting = Posting {
                    is_lowered,
                    cx,
                    target,
                    origin: "",
                };
                let mut tally = posting.batch(oracle, &batch, judgements, &mut self.outbox)?;
                tally.crashes += posting.files(&casualties, &mut self.outbox)?;
                self.outbox.count(target, tally);
            }
            Err(error) if error.is_about_options() => {}
            Err(error) => return Err(error),
        }
        let seconds = (process::cpu_time() - began).as_secs_f64();
        self.outbox.report(self.reached())?;

        let mut blocks = Vec::new();
        if let Some(coverage) = self.guide() {
            blocks = coverage.reached_since(reached);
            let traits = input.traits(self.target, descent);
            self.yields.record(&traits, blocks.len(), seconds);
        }
        let failures = std::mem::take(&mut self.outbox.saved);
        Ok(Findings { blocks, failures })
    }

    /// False if this build gives nothing to make the input's functions from.
    fn learn(&mut self, input: &Input) -> Result<bool, Error> {
        let (cx, setup) = (self.harness.context(), input.setup());
        let settled = oracle::settle(cx, &setup, oracle::Allowance::Anything)?;
        let dialect = settled.map_or(setup.dialect, |setup| setup.dialect);
        match oracle::vocabulary(cx, dialect, false) {
            Err(error) if error.is_about_dialect() && !self.harness.is_stale() => return Ok(false),
            learned => learned?,
        };
        let is_known = |other: &Input| other.header[0] == input.header[0];
        if setup.variation().is_some() && !self.varied.iter().any(is_known) {
            self.varied.insert(0, input.clone());
            self.varied.truncate(MOST_STAND_INS);
        }
        for (dialect, study) in self.harness.studies.take_news() {
            // Otherwise the input would be blamed for what a probe has found.
            if self.settings.keep_going {
                let (target, origin) = (dialect.target.name(), "");
                let posting = Posting {
                    is_lowered: false,
                    cx,
                    target,
                    origin,
                };
                posting.files(&study.casualties, &mut self.outbox)?;
            }
        }
        Ok(true)
    }

    /// The input to run after `parent`, of at most `room` bytes.
    pub fn mutate(&mut self, parent: &[u8], room: usize, seed: u64) -> Vec<u8> {
        let is_too_long = parent.len() > room;
        let parent = Input::read(parent);
        let seeds = [seed, self.settings.stream, self.outbox.batches()];
        let menu = self.settings.menu();
        let is_warm = self.outbox.batches() >= PLAIN_BATCHES || self.settings.learn.is_some();
        let may_learn = self.harness.studies.spent() < self.began.elapsed().mul_f64(LEARNING_SHARE);
        let mut mutator = Mutator {
            dice: Dice::new(&seeds),
            target: self.target,
            menu: if is_warm { menu.varied() } else { menu },
            room,
            stand_ins: if may_learn { &[] } else { &self.varied },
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
        let dialect = input.setup().dialect;
        dialect.target.is_among(self.harness.llvm.architectures())
            && self
                .harness
                .aim
                .as_ref()
                .is_none_or(|aim| aim.dialects.contains(&dialect))
            && self.harness.require(input.oracle(self.target)).is_ok()
    }

    fn cases(&self, input: &Input) -> Result<Cases, Error> {
        let functions = Vec::from_iter(input.functions.iter().map(|steps| steps.as_flattened()));
        let (mut cx, oracle) = (self.harness.context(), input.oracle(self.target));
        cx.patience = PATIENCE;
        let make = match input.is_in_ir() {
            true => oracle::cases_in_ir,
            false => oracle::cases,
        };
        Ok(make(cx, oracle, &input.setup(), &functions)?)
    }

    fn judge(&self, input: &Input) -> Result<(Cases, Vec<Judgement>), Error> {
        let cases = self.cases(input)?;
        if self.target == FuzzTarget::Roundtrip {
            text::check_generated(&cases.batch.text());
        }
        let cx = self.covered.as_ref().unwrap_or(&self.harness).context();
        let judgements = oracle::judge(cx, input.oracle(self.target), &cases.batch)?;
        Ok((cases, judgements))
    }
}
