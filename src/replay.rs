//! `mirfuzz replay`: the child in which `import` runs an artifact.

use std::ffi::OsString;
use std::io::{self, Read};

use anyhow::Result;
use mirfuzz_harness::guided::{FuzzTarget, Settings};

use crate::output::Status;

/// Run a fuzz target on standard input
#[derive(clap::Args)]
pub(crate) struct Options {
    #[arg(value_parser = crate::import::fuzz_target())]
    target: FuzzTarget,
    /// libFuzzer's options, which `Settings` reads
    #[arg(last = true)]
    libfuzzer: Vec<OsString>,
}

pub(crate) fn run(options: &Options) -> Result<Status> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    options
        .target
        .replay(Settings::from_environment()?, &bytes)?;
    Ok(Status::Clean)
}
