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

use std::time::Instant;

use mirfuzz_cases::{Allowance, Source};
use mirfuzz_finding::script;
use mirfuzz_generator::Dice;
use mirfuzz_llvm::Coverage;
use mirfuzz_oracle::require;
use parking_lot::Mutex;

use crate::harness::RELINK_TIME;
use crate::round::{History, Label, Round};
use crate::{Error, Harness};
use input::Input;
use mutator::Mutator;
use outbox::Outbox;
pub use outbox::Progress;
pub use settings::{Guidance, Settings};
pub use target::FuzzTarget;
pub use text::{TextVerifier, check_syntax};

/// Until then, the recipes' own subtargets give enough that is new, and cost no learning.
const PLAIN_BATCHES: u64 = 100;
/// Fewer than stay in memory.
const MOST_STAND_INS: usize = 48;

/// One process of a target that runs LLVM.
pub struct Fuzzer {
    target: FuzzTarget,
    settings: Settings,
    harness: Harness,
    /// Judges batches. What fails there is confirmed by `harness`, on the real `llc`.
    covered: Option<Harness>,
    history: Mutex<History>,
    /// The last batches that had a variation of their own.
    varied: Vec<Input>,
    began: Instant,
    outbox: Outbox,
}

/// What came of one input.
#[derive(Debug, Default)]
pub struct Findings {
    /// The blocks of LLVM that no earlier input reached, if those guide the fuzzer.
    pub blocks: Vec<u32>,
    /// Each failure that was saved, with its file.
    pub failures: Vec<String>,
}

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
            history: Mutex::default(),
            varied: Vec::new(),
            began: Instant::now(),
            outbox: Outbox::new(settings.folder.clone()),
            settings,
        })
    }

    /// The input as a file of MIR or IR, with its command.
    pub fn show(&self, bytes: &[u8]) -> Result<String, Error> {
        let plan = Input::read(bytes).plan(self.target);
        let batch = self.harness.maker().make(&plan)?.swap_remove(0).batch;
        let (oracle, args, text) = (plan.oracle, &batch.args, batch.text());
        let mark = script::comment_sign(&text);
        Ok(format!(
            "{mark} RUN: llc {args} -o /dev/null %s\n{mark} ORACLE: {oracle}\n{text}"
        ))
    }

    /// Judges the input's functions, and saves those that fail. An input that needs a target or an
    /// oracle that is missing here does nothing. When `llc` is linked anew, it goes on with the new one.
    pub fn run(&mut self, bytes: &[u8]) -> Result<Findings, Error> {
        loop {
            match self.run_on_this_build(bytes) {
                Err(_) if self.harness.context().is_stale() => {
                    self.harness = self.harness.renewed(RELINK_TIME)?;
                    self.covered = covered(&self.harness, &self.settings)?;
                }
                result => return result,
            }
        }
    }

    fn run_on_this_build(&mut self, bytes: &[u8]) -> Result<Findings, Error> {
        let input = Input::read(bytes);
        if input.functions.is_empty() || !self.can_run(&input) {
            return Ok(Findings::default());
        }
        // Learning is not what the input is to be judged by.
        if !self.learn(&input)? {
            return Ok(Findings::default());
        }
        let reached = self.reached();
        let judge = self.covered.as_ref().unwrap_or(&self.harness).context();
        let round = Round::new(self.harness.maker(), &self.history, &mut self.outbox);
        for one in round.play(&input.plan(self.target), judge, "")? {
            if self.target == FuzzTarget::Roundtrip {
                text::check_generated(&one.cases.batch.text());
            }
        }
        let blocks = self.reached();
        self.outbox.report(blocks, &self.history.lock().activity)?;

        let blocks = (self.guide()).map_or(Vec::new(), |guide| guide.reached_since(reached));
        let failures = std::mem::take(&mut self.outbox.saved);
        Ok(Findings { blocks, failures })
    }

    /// False if this build gives nothing to make the input's functions from.
    fn learn(&mut self, input: &Input) -> Result<bool, Error> {
        let (cx, setup) = (self.harness.context(), input.setup());
        if input.source() == Source::Operations {
            self.harness.studies.catalogue(cx, setup.dialect.target)?;
            return Ok(true);
        }
        let settled = self
            .harness
            .studies
            .settle(cx, &setup, Allowance::Anything)?;
        let dialect = settled.map_or(setup.dialect, |setup| setup.dialect);
        match self.harness.studies.vocabulary(cx, dialect, false) {
            Err(error) if error.is_about_dialect() && !self.harness.context().is_stale() => {
                return Ok(false);
            }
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
                let label = Label {
                    target: dialect.target.name(),
                    origin: "",
                };
                Round::new(self.harness.maker(), &self.history, &mut self.outbox)
                    .files(&study.early_failures, label)?;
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
        let may_learn = self.harness.studies.allowance(self.began.elapsed()) == Allowance::Anything;
        let mut mutator = Mutator {
            dice: Dice::new(&seeds),
            target: self.target,
            menu: if is_warm { menu.varied() } else { menu },
            room,
            stand_ins: if may_learn { &[] } else { &self.varied },
            has_operations: is_warm
                && self.harness.aim.is_none()
                && self.settings.scenarios.is_empty(),
        };
        // That is how `cargo fuzz tmin` asks.
        if is_too_long {
            return mutator.shrink(parent).bytes(room);
        }
        let is_wanted = |input: &Input| self.settings.wants(&input.setup()) && self.can_run(input);
        let child = if self.guide().is_some() {
            let feedback = &self.history.lock().feedback;
            mutator.after(&parent, is_wanted, |input| {
                feedback.acceptance(input.source(), &input.setup(), input.oracle(self.target))
            })
        } else {
            mutator.unrelated(is_wanted)
        };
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
            && require(self.harness.context(), input.oracle(self.target)).is_ok()
    }
}
