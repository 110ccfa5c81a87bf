//! `mirfuzz generate`: the generator's functions, as files.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use arbitrary::Unstructured;
use clap::builder::RangedU64ValueParser;
use mirfuzz_cases::Effect;
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_oracle::Batch;

use crate::output::{self, Status};
use crate::output_file::OutputFile;
use crate::{focus, learn, toolchain};

const MOST_INSTRUCTIONS: u64 = 100_000;
/// Other CPUs and intrinsics take seconds to learn, which the first few cases do not wait for.
const PLAIN_SEEDS: u64 = 24;

const EXAMPLES: &str = "\
Examples:
  mirfuzz generate --target aarch64 --seed 7
  mirfuzz generate --target amdgpu --scenario sgpr-spills --count 100 -o cases";

/// Write valid machine functions, each with its RUN: line
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// A name from `mirfuzz targets`, or any triple
    #[arg(long, value_parser = toolchain::target())]
    target: Target,
    /// The same seed and LLVM give the same case
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// [default: drawn from the seed]
    #[arg(long, value_parser = toolchain::scenario())]
    scenario: Option<Scenario>,
    /// About this many instructions [default: drawn from the seed]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_INSTRUCTIONS))]
    size: Option<usize>,
    /// This many cases, from consecutive seeds
    #[arg(long, value_name = "N", requires = "output")]
    count: Option<u64>,
    /// The folder to write TARGET-SEED.mir to [default: standard output]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    tests: learn::Options,
    #[command(flatten)]
    focus: focus::Options,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let mut harness = toolchain.harness(None)?;
    let menu = toolchain::menu(
        &harness.llvm,
        &[options.target],
        options.scenario.as_slice(),
    )?;
    options.focus.apply(&mut harness, &menu)?;
    options.tests.apply(&mut harness, &menu)?;
    if let Some(folder) = &options.output {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    for offset in 0..options.count.unwrap_or(1) {
        if mirfuzz_llvm::interrupt::requested() {
            return Ok(Status::Interrupted);
        }
        let seed = options.seed.wrapping_add(offset);
        let (setup, batch) = case(&harness, &menu, seed, options.size)?;
        let text = format!(
            "# RUN: llc {} -verify-machineinstrs -o - %s\n# From the {} scenario and seed {seed}.\n{}",
            batch.args.without(&["verify-machineinstrs", "filetype"]),
            setup.scenario,
            batch.text()
        );
        match &options.output {
            Some(folder) => {
                let path = folder.join(format!("{}-{seed}.mir", options.target));
                OutputFile::new(&path, &[folder])?.write(&text)?;
            }
            None => output::print(text)?,
        }
    }
    Ok(Status::Clean)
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
        if seed < PLAIN_SEEDS && harness.studies.suite().is_empty() {
            setup = setup.on(setup.dialect);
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
