//! The options that choose an LLVM, shared by all subcommands.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, StringValueParser, TypedValueParser};
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Catalogue, Menu, Scenario, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::{Args, Llvm, interrupt};
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::Contrast;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "LLVM")]
pub(crate) struct Options {
    /// The llc to test [default: the newest on PATH]
    #[arg(long, global = true, env = "MIRFUZZ_LLC", value_name = "PATH")]
    pub(crate) llc: Option<PathBuf>,

    /// The CPU time after which one llc or one test counts as a hang [default: 10s, and more for
    /// a slow build]
    #[arg(long, global = true, value_name = "TIME", value_parser = duration)]
    pub(crate) timeout: Option<Duration>,
}

/// A second LLVM, and what it is for.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Against {
    /// The other llc, for the version oracle
    #[arg(long, value_name = "LLC")]
    pub(crate) against: Option<PathBuf>,

    /// Report only the failures, of any oracle, on input that the other llc passes
    #[arg(long, requires = "against")]
    regressions_only: bool,

    /// Report any difference between the code of the two
    #[arg(long, requires = "against", conflicts_with = "regressions_only")]
    same_code: bool,
}

impl Options {
    pub(crate) fn comparing(&self, other: &Against) -> Result<Harness> {
        let mut harness = self.harness(other.against.as_deref())?;
        harness.contrast = match (other.regressions_only, other.same_code) {
            (true, _) => Contrast::Regressions,
            (_, true) => Contrast::Code,
            _ => Contrast::Failures,
        };
        Ok(harness)
    }

    pub(crate) fn llvm(&self) -> Result<Llvm> {
        Ok(Llvm::locate(self.llc.as_deref())?)
    }

    /// A harness for each of these, in place of --llc.
    pub(crate) fn each_of(&self, builds: &[PathBuf]) -> Result<Vec<Harness>> {
        let harness = |llc: &PathBuf| {
            let (llc, timeout) = (Some(llc.clone()), self.timeout);
            Options { llc, timeout }.harness(None)
        };
        builds.iter().map(harness).collect()
    }

    /// Also makes Ctrl-C end the children, which the terminal's signal does not reach.
    pub(crate) fn harness(&self, against: Option<&Path>) -> Result<Harness> {
        stop_children_on_signal();
        let mut harness = Harness::new(self.llvm()?);
        harness.compare_with(against)?;
        harness.time_limit = self.timeout.unwrap_or(harness.time_limit);
        Ok(harness)
    }
}

/// From here on SIGINT, SIGTERM and SIGHUP only request an interrupt, which the caller must heed.
pub(crate) fn stop_children_on_signal() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // SAFETY: the handler only stores to an atomic. Registering fails only for other signals.
        let _ = unsafe { signal_hook::low_level::register(signal, interrupt::request) };
    }
}

/// The scenarios of a default campaign that are only for back ends which this build lacks.
pub(crate) fn scenarios_off(llvm: &Llvm) -> impl Iterator<Item = String> {
    let mut built = Target::all();
    built.retain(|target| target.is_among(llvm.architectures()));
    let lost = Scenario::all()
        .into_iter()
        .filter(move |&one| Menu::new(&built, &[one]).is_none());
    lost.map(|scenario| {
        format!("the `{scenario}` scenario is off: this build has none of its targets")
    })
}

/// Why each oracle that this machine or build loses is off.
pub(crate) fn oracles_off(harness: &Harness) -> impl Iterator<Item = mirfuzz_oracle::Error> {
    let on_one_llvm = mirfuzz_oracle::oracles().filter(|&oracle| oracle != Oracle::Version);
    on_one_llvm.filter_map(|oracle| oracle::require(harness.context(), oracle).err())
}

/// As many as were asked for, or else one for each core.
pub(crate) fn jobs(asked: Option<NonZero<usize>>) -> NonZero<usize> {
    let cores = std::thread::available_parallelism().ok();
    asked.or(cores).unwrap_or(NonZero::<usize>::MIN)
}

/// Has rayon work on so many threads.
pub(crate) fn work_on(asked: Option<NonZero<usize>>) -> Result<()> {
    Ok(rayon::ThreadPoolBuilder::new()
        .num_threads(jobs(asked).get())
        .build_global()?)
}

/// Such as `90s`, `10m` or `1h 30m`. A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse()
        .map(Duration::from_secs)
        .or_else(|_| humantime::parse_duration(text))
}

pub(crate) fn target() -> impl TypedValueParser<Value = Target> {
    StringValueParser::new().try_map(|name| name.parse::<Target>())
}

/// A value of `--scenario`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AnyScenario {
    OfMir(Scenario),
    Operations,
}

impl AnyScenario {
    pub(crate) fn of_mir(all: &[AnyScenario]) -> Vec<Scenario> {
        all.iter()
            .filter_map(|one| match one {
                AnyScenario::OfMir(scenario) => Some(*scenario),
                AnyScenario::Operations => None,
            })
            .collect()
    }
}

pub(crate) fn scenario() -> impl TypedValueParser<Value = AnyScenario> {
    PossibleValuesParser::new(
        Scenario::all()
            .into_iter()
            .map(Scenario::name)
            .chain([Catalogue::SCENARIO]),
    )
    .map(|name| Scenario::named(&name).map_or(AnyScenario::Operations, AnyScenario::OfMir))
}

/// What to generate. An empty list stands for all that this LLVM has.
pub(crate) fn menu(llvm: &Llvm, targets: &[Target], scenarios: &[Scenario]) -> Result<Menu> {
    let is_built = |target: &Target| target.is_among(llvm.architectures());
    let llc = llvm.llc().display();
    if let Some(missing) = targets.iter().find(|target| !is_built(target)) {
        bail!("{llc} was built without the {missing} target");
    }
    for triple in targets.iter().filter(|target| !target.is_built_in()) {
        let flags = Args::new([format!("-mtriple={triple}")]);
        llvm.pipeline(&flags).with_context(|| {
            format!("`{triple}` is no name that `mirfuzz targets` lists, and no triple of {llc}")
        })?;
    }
    let built: Vec<_> = Target::all().into_iter().filter(is_built).collect();
    ensure!(
        !built.is_empty() || !targets.is_empty(),
        "{llc} has none of the default targets: name a triple with --target"
    );
    let targets = if targets.is_empty() { &built } else { targets };
    let scenarios = if scenarios.is_empty() {
        &Scenario::all()
    } else {
        scenarios
    };
    Menu::new(targets, scenarios)
        .map(Menu::varied)
        .with_context(|| {
            let names: Vec<_> = targets.iter().map(|target| target.name()).collect();
            format!(
                "the {} scenario is not for {}",
                scenarios[0],
                names.join(" or ")
            )
        })
}

pub(crate) fn oracle() -> impl TypedValueParser<Value = Oracle> {
    PossibleValuesParser::new(mirfuzz_oracle::oracles().map(Oracle::name))
        .try_map(|name| name.parse::<Oracle>())
}
