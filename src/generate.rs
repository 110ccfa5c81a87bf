//! `mirfuzz generate`: the generator's functions, as files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use arbitrary::Unstructured;
use clap::builder::RangedU64ValueParser;
use mirfuzz_cases::{Effect, Maker, Plan, Source};
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Catalogue, Dice, Menu, STEP_BYTES, Setup, Target, Turn};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::{Language, interrupt};
use mirfuzz_oracle::Batch;
use rayon::prelude::*;

use crate::output::{self, Status};
use crate::output_file::OutputFile;
use crate::progress::Counter;
use crate::toolchain::AnyScenario;
use crate::{corpus, focus, learn, toolchain};

const MOST_INSTRUCTIONS: u64 = 100_000;
/// Other CPUs and intrinsics take seconds to learn, which the first few cases do not wait for.
const PLAIN_SEEDS: u64 = 24;
/// So many consecutive seeds then share one of those.
const SEEDS_OF_A_VARIATION: u64 = 50;

const EXAMPLES: &str = "\
Examples:
  mirfuzz generate --target aarch64 --seed 7
  mirfuzz generate --target amdgpu --scenario sgpr-spills --count 100 -o cases
  mirfuzz generate --corpus my-test.ll --seed 3";

/// Write valid functions or mutants, each with its RUN: line
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// A name from `mirfuzz targets`, or any triple
    #[arg(long, value_parser = toolchain::target(), required_unless_present = "corpus")]
    target: Option<Target>,
    /// Write mutants of this .mir or .ll file, or of those under this folder
    #[arg(long, value_name = "FILE|DIR", conflicts_with_all = ["scenario", "size", "learn"])]
    corpus: Option<PathBuf>,
    /// The same seed and LLVM give the same case
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// [default: drawn from the seed]
    #[arg(long, value_parser = toolchain::scenario())]
    scenario: Option<AnyScenario>,
    /// About this many instructions [default: drawn from the seed]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_INSTRUCTIONS))]
    size: Option<usize>,
    /// This many cases, from consecutive seeds
    #[arg(long, value_name = "N", requires = "output")]
    count: Option<u64>,
    /// The folder to write TARGET-SEED.mir or .ll to [default: standard output]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    tests: learn::Options,
    #[command(flatten)]
    focus: focus::Options,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let mut harness = toolchain.harness(None)?;
    let (targets, of_mir) = (
        options.target.as_slice(),
        AnyScenario::of_mir(options.scenario.as_slice()),
    );
    let menu = toolchain::menu(&harness.llvm, &options.focus.targets(targets)?, &of_mir)?;
    options
        .focus
        .apply(&mut harness, &menu, of_mir.is_empty())?;
    options.tests.apply(&mut harness, &menu)?;
    let corpus = options
        .corpus
        .as_deref()
        .map(|path| corpus::read(path, targets, &harness.options))
        .transpose()?;
    let is_operations = options.scenario == Some(AnyScenario::Operations)
        || harness.aim.as_ref().is_some_and(|aim| aim.needs_ir());
    if let Some(folder) = &options.output {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let maker = Maker {
        corpus: corpus.as_ref(),
        ..harness.maker()
    };
    let described = |seed| match &corpus {
        Some(_) => mutant(maker, &menu, seed),
        None if is_operations => in_turn(maker, Source::Operations, &menu, seed),
        None => {
            let (setup, batch) = case(&harness, &menu, seed, options.size)?;
            let origin = format!("the {} scenario", setup.scenario);
            Ok((origin, setup.dialect.target.to_string(), batch))
        }
    };
    let count = options.count.unwrap_or(1);
    let counter = Counter::new(count as usize, "cases");
    let written = (0..count).into_par_iter().try_for_each(|offset| {
        ensure!(!interrupt::requested(), mirfuzz_llvm::Error::Interrupted);
        let seed = options.seed.wrapping_add(offset);
        write(options.output.as_deref(), described(seed)?, seed)?;
        options.count.inspect(|_| counter.one_more());
        Ok(())
    });
    match written {
        Err(_) if interrupt::requested() => Ok(Status::Interrupted),
        written => written.map(|()| Status::Clean),
    }
}

/// To standard output, if there is no folder.
fn write(folder: Option<&Path>, (origin, target, batch): Described, seed: u64) -> Result<()> {
    let (sign, extension) = match batch.language {
        Language::Ir => (';', "ll"),
        Language::Mir => ('#', "mir"),
    };
    let args = batch.args.without(&["verify-machineinstrs", "filetype"]);
    let text = format!(
        "{sign} RUN: llc {args} -verify-machineinstrs -o - %s\n{sign} From {origin} and seed {seed}.\n{}",
        batch.text()
    );
    match folder {
        Some(folder) => {
            let path = folder.join(format!("{target}-{seed}.{extension}"));
            OutputFile::new(&path, &[folder])?.write(&text)
        }
        None => Ok(output::print(text)?),
    }
}

/// Where it comes from, its target, and the case.
type Described = (String, String, Batch);

/// Consecutive seeds give the single edits of a function of IR in their order.
fn mutant(maker: Maker<'_>, menu: &Menu, seed: u64) -> Result<Described> {
    let [ir, mir] = [Language::Ir, Language::Mir]
        .map(|language| maker.corpus.map_or(0, |corpus| corpus.count(language)));
    let source = if Dice::new(&[seed]).below(ir + mir) < ir {
        Source::Mutants
    } else {
        Source::Corpus
    };
    in_turn(maker, source, menu, seed)
}

/// The case of the turn numbered `seed`, or of a later one if that has none.
fn in_turn(maker: Maker<'_>, source: Source, menu: &Menu, seed: u64) -> Result<Described> {
    const TURNS: u64 = 20;
    let mut dice = Dice::new(&[seed]);
    for later in 0..TURNS {
        let setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), menu);
        let turn = Turn {
            series: 0,
            number: u64::from(seed.wrapping_add(later) as u32),
        };
        let plan = Plan {
            source,
            turn,
            ..Plan::new(Oracle::Verifier, &setup, &[dice.bytes(STEP_BYTES)])
        };
        if let Some(cases) = maker
            .make(&plan)?
            .pop()
            .filter(|cases| !cases.batch.units.is_empty())
        {
            let origin = cases
                .parent
                .map_or(format!("the {} scenario", Catalogue::SCENARIO), |name| {
                    name.escape_debug().to_string()
                });
            return Ok((origin, cases.target, cases.batch));
        }
    }
    bail!("no case could be made that LLVM takes")
}

/// With an aim, it is the first of some functions that the pass changes, or else the last, and its
/// command ends with the pass.
fn case(harness: &Harness, menu: &Menu, seed: u64, size: Option<usize>) -> Result<(Setup, Batch)> {
    const SETUPS: usize = 8;
    const FUNCTIONS: usize = 16;
    let (mut dice, mut setups) = (Dice::new(&[seed]), 0);
    loop {
        let mut setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), menu);
        setup.size = size.unwrap_or(setup.size);
        if harness.studies.suite().is_empty() {
            setup = match seed < PLAIN_SEEDS {
                true => setup.on(setup.dialect),
                false => setup.varied_by(Dice::new(&[seed / SEEDS_OF_A_VARIATION, 0])),
            };
        }
        let mut function = || dice.bytes(setup.size * STEP_BYTES);
        let Some(aim) = &harness.aim else {
            let batch = harness.maker().generate(&setup, &[function()])?;
            return Ok((setup, batch));
        };
        if !aim.dialects.contains(&setup.dialect) {
            continue;
        }
        let functions: [_; FUNCTIONS] = std::array::from_fn(|_| function());
        let mut batch = harness
            .maker()
            .batch(Oracle::Verifier, &setup, &functions)?;
        batch.args = aim
            .narrowed(harness.context(), &batch.args)?
            .unwrap_or(batch.args);
        let changed = aim
            .effects(harness.context(), &batch)?
            .iter()
            .position(|&effect| effect == Effect::Changed);
        setups += 1;
        if let Some(index) =
            changed.or(Some(0).filter(|_| setups >= SETUPS && !batch.units.is_empty()))
        {
            return Ok((setup, batch.alone(index)));
        }
    }
}
