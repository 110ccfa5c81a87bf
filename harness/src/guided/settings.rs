//! What a fuzz target is told. libFuzzer owns the command line, so this goes by the environment.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use mirfuzz_finding::words;
use mirfuzz_generator::{Menu, Scenario, Setup, Target};
use mirfuzz_llvm::{Args, Llvm};

use crate::{Error, Harness};

const LLC: &str = "MIRFUZZ_LLC";
const AGAINST: &str = "MIRFUZZ_AGAINST";
const TIMEOUT: &str = "MIRFUZZ_TIMEOUT";
const TARGETS: &str = "MIRFUZZ_TARGETS";
const SCENARIOS: &str = "MIRFUZZ_SCENARIOS";
const LEARN: &str = "MIRFUZZ_LEARN";
const COVERAGE: &str = "MIRFUZZ_COVERAGE";
const KEEP_GOING: &str = "MIRFUZZ_KEEP_GOING";
const PASS: &str = "MIRFUZZ_PASS";
const LLC_ARGS: &str = "MIRFUZZ_LLC_ARGS";
const STREAM: &str = "MIRFUZZ_STREAM";
/// libFuzzer's option, which cargo-fuzz sets to the target's folder of artifacts.
const ARTIFACT_PREFIX: &str = "-artifact_prefix=";

#[derive(Clone, Debug)]
pub struct Settings {
    pub llc: Option<PathBuf>,
    pub against: Option<PathBuf>,
    pub time_limit: Duration,
    /// The pass to aim at, and the user's own options of `llc`.
    pub pass: Option<String>,
    pub options: Args,
    /// What new inputs are made for. An empty list stands for all.
    pub targets: Vec<Target>,
    pub scenarios: Vec<Scenario>,
    /// The folder of tests to learn from.
    pub learn: Option<PathBuf>,
    pub guidance: Guidance,
    /// A failure is saved and counted, and does not end the process.
    pub keep_going: bool,
    /// Processes with different streams make different inputs, whatever libFuzzer's seed.
    pub stream: u64,
    /// Where crashes are saved.
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guidance {
    On,
    /// Blocks are counted, but decide nothing.
    Measure,
    Off,
}

impl Guidance {
    fn name(self) -> &'static str {
        match self {
            Guidance::On => "on",
            Guidance::Measure => "measure",
            Guidance::Off => "off",
        }
    }

    fn named(name: &str) -> Option<Guidance> {
        let all = [Guidance::On, Guidance::Measure, Guidance::Off];
        all.into_iter().find(|guidance| guidance.name() == name)
    }
}

impl Settings {
    /// For a guided fuzzer of the same LLVM as `harness`.
    pub fn of(harness: &Harness, folder: PathBuf) -> Settings {
        Settings {
            llc: Some(harness.llvm.llc().to_owned()),
            against: harness.against.as_ref().map(|llvm| llvm.llc().to_owned()),
            time_limit: harness.time_limit,
            pass: harness.aim.as_ref().map(|aim| aim.pass.clone()),
            options: harness.options.clone(),
            targets: Vec::new(),
            scenarios: Vec::new(),
            learn: None,
            guidance: Guidance::On,
            keep_going: false,
            stream: 0,
            folder,
        }
    }

    /// Those of this process.
    pub fn from_environment() -> Result<Settings, Error> {
        let prefix = env::args_os()
            .rev()
            .find_map(|word| Some(PathBuf::from(word.to_str()?.strip_prefix(ARTIFACT_PREFIX)?)));
        let folder = prefix.filter(|prefix| prefix.is_dir());
        let path = |name| Some(PathBuf::from(env::var_os(name)?)).filter(|path| path != "");
        let seconds = |text: &str| text.parse().ok().map(Duration::from_secs);
        let switch = |text: &str| matches!(text, "0" | "1").then_some(text == "1");
        Ok(Settings {
            llc: path(LLC),
            against: path(AGAINST),
            time_limit: variable(TIMEOUT, seconds)?.unwrap_or(Harness::DEFAULT_TIME_LIMIT),
            pass: variable(PASS, |name| Some(name.to_owned()))?,
            options: Args::new(variable(LLC_ARGS, words::split)?.unwrap_or_default()),
            targets: list(TARGETS, |name| name.parse().ok())?,
            scenarios: list(SCENARIOS, Scenario::named)?,
            learn: path(LEARN),
            guidance: variable(COVERAGE, Guidance::named)?.unwrap_or(Guidance::On),
            keep_going: variable(KEEP_GOING, switch)?.unwrap_or_default(),
            stream: variable(STREAM, |text| text.parse().ok())?.unwrap_or_default(),
            folder: folder.unwrap_or_else(|| ".".into()),
        })
    }

    /// Makes these the settings of a fuzz target that `command` starts.
    pub fn pass_to(&self, command: &mut Command) {
        let targets: Vec<_> = self.targets.iter().map(|target| target.name()).collect();
        let scenarios: Vec<_> = self
            .scenarios
            .iter()
            .map(|scenario| scenario.name())
            .collect();
        command
            .env_remove(LLC)
            .envs(self.llc.iter().map(|llc| (LLC, llc)))
            .env(AGAINST, self.against.clone().unwrap_or_default())
            .env(TIMEOUT, self.time_limit.as_secs().max(1).to_string())
            .env(PASS, self.pass.as_deref().unwrap_or_default())
            .env(LLC_ARGS, self.options.to_string())
            .env(TARGETS, targets.join(","))
            .env(SCENARIOS, scenarios.join(","))
            .env(LEARN, self.learn.clone().unwrap_or_default())
            .env(COVERAGE, self.guidance.name())
            .env(KEEP_GOING, u8::from(self.keep_going).to_string())
            .env(STREAM, self.stream.to_string())
            .arg(format!("{ARTIFACT_PREFIX}{}/", self.folder.display()));
    }

    pub(super) fn harness(&self) -> Result<Harness, Error> {
        let mut harness = Harness::new(Llvm::locate(self.llc.as_deref())?);
        // Any word may be a triple, so only the build can tell a mistake.
        let is_unknown = |target: &&Target| {
            let flags = Args::new([format!("-mtriple={}", target.triple())]);
            !target.is_built_in()
                && matches!(
                    harness.llvm.pipeline(&flags),
                    Err(mirfuzz_llvm::Error::Flags { .. })
                )
        };
        if let Some(target) = self.targets.iter().find(is_unknown) {
            let (name, value) = (TARGETS, target.name().to_owned());
            return Err(Error::Variable { name, value });
        }
        harness.compare_with(self.against.as_deref())?;
        if self.time_limit != Harness::DEFAULT_TIME_LIMIT {
            harness.time_limit = self.time_limit;
        }
        harness.options = harness.llvm.users_options(self.options.words())?;
        if let Some(pass) = &self.pass {
            let mut built = if self.targets.is_empty() {
                Target::all()
            } else {
                self.targets.clone()
            };
            built.retain(|target| target.is_among(harness.llvm.architectures()));
            harness.aim_at(
                pass,
                &Menu::new(&built, &Scenario::all()).unwrap_or_else(|| self.menu()),
            )?;
        }
        if let Some(folder) = &self.learn {
            harness.learn_from(folder, &self.menu().targets())?;
        }
        Ok(harness)
    }

    /// What new inputs are drawn from, before [`Settings::wants`] has its say.
    pub(super) fn menu(&self) -> Menu {
        let targets = match &self.targets[..] {
            [] => &Target::all(),
            named => named,
        };
        Menu::new(targets, &Scenario::all()).expect("most scenarios are for every target")
    }

    pub(super) fn wants(&self, setup: &Setup) -> bool {
        (self.targets.is_empty() || self.targets.contains(&setup.dialect.target))
            && (self.scenarios.is_empty() || self.scenarios.contains(&setup.scenario))
    }
}

fn variable<T>(name: &'static str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Error> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let value = value.to_string_lossy().into_owned();
    let parsed = parse(&value).ok_or(Error::Variable { name, value })?;
    Ok(Some(parsed))
}

fn list<T>(name: &'static str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>, Error> {
    let items = variable(name, |text| text.split(',').map(&parse).collect())?;
    Ok(items.unwrap_or_default())
}
