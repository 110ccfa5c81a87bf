//! `mirfuzz generate`: the generator's functions, as files.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use arbitrary::Unstructured;
use clap::builder::RangedU64ValueParser;
use mirfuzz_generator::{Dice, STEP_BYTES, Scenario, Setup, Target};

use crate::output::{self, Status};
use crate::toolchain;

const MOST_INSTRUCTIONS: u64 = 100_000;

const EXAMPLES: &str = "\
Examples:
  mirfuzz generate --target aarch64 --seed 7
  mirfuzz generate --target amdgpu --scenario sgpr-spills --count 100 -o cases";

/// Write valid machine functions, each with its RUN: line
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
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
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let harness = toolchain.harness(None)?;
    let menu = toolchain::menu(
        &harness.llvm,
        &[options.target],
        options.scenario.as_slice(),
    )?;
    if let Some(folder) = &options.output {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    for offset in 0..options.count.unwrap_or(1) {
        if mirfuzz_llvm::interrupt::requested() {
            return Ok(Status::Interrupted);
        }
        let seed = options.seed.wrapping_add(offset);
        let mut dice = Dice::new(&[seed]);
        let mut setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
        setup.size = options.size.unwrap_or(setup.size);
        let batch = harness.generate(&setup, &[dice.bytes(setup.size * STEP_BYTES)])?;
        let text = format!(
            "# RUN: llc {} -verify-machineinstrs -o - %s\n# From the {} scenario and seed {seed}.\n{}",
            batch.args,
            setup.scenario,
            batch.text()
        );
        match &options.output {
            Some(folder) => {
                let path = folder.join(format!("{}-{seed}.mir", options.target));
                fs::write(&path, text)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
            None => output::print(text)?,
        }
    }
    Ok(Status::Clean)
}
