//! The `mirfuzz` command line. Each subcommand is one file.

#![warn(clippy::print_stdout)]

mod backup;
mod bisect;
mod blocks;
mod check;
mod corpus;
mod coverage;
mod doctor;
mod files;
mod fmt;
mod focus;
mod fuzz;
mod generate;
mod import;
mod known;
mod learn;
mod lift;
mod list;
mod locate;
mod mark;
mod nightly;
mod output;
mod output_file;
mod progress;
mod reduce;
mod regression_test;
mod regroup;
mod replay;
mod report;
mod repro;
mod retest;
mod serve;
mod show;
mod store;
mod stored_text;
mod subject;
mod targets;
mod token;
mod toolchain;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::output::Status;

/// With the C library's allocator, a campaign spends a third of its own time there.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  mirfuzz fuzz --time 2m --serve       fuzz the newest LLVM on PATH, then show the findings
  mirfuzz fuzz --llc build/bin/llc --target amdgpu
  mirfuzz check test.mir               run the oracles under the file's RUN: line
  mirfuzz reduce crash.mir             make a failing file small

Exit status: 0 clean, 1 a finding or a rejected file, 2 a usage or environment error.";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES)]
struct Cli {
    #[command(flatten)]
    toolchain: toolchain::Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Fuzz(Box<fuzz::Options>),
    Generate(generate::Options),
    Targets(targets::Options),
    Check(check::Options),
    Reduce(reduce::Options),
    RegressionTest(regression_test::Options),
    Lift(lift::Options),
    Locate(locate::Options),
    Fmt(fmt::Options),
    Verify(verify::Options),
    List(list::Options),
    Show(show::Options),
    Mark(mark::Options),
    Repro(repro::Options),
    Report(report::Options),
    Serve(serve::Options),
    Retest(retest::Options),
    Bisect(bisect::Options),
    Import(import::Options),
    Nightly(nightly::Options),
    Coverage(coverage::Options),
    #[command(hide = true)]
    Replay(replay::Options),
    Token(token::Options),
    Backup(backup::Options),
    Regroup(regroup::Options),
    /// Show the LLVM found, and the remedy for anything missing
    Doctor,
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

fn run(Cli { toolchain, command }: Cli) -> anyhow::Result<Status> {
    match command {
        Command::Fuzz(options) => fuzz::run(&options, &toolchain),
        Command::Generate(options) => generate::run(&options, &toolchain),
        Command::Targets(options) => targets::run(&options, &toolchain),
        Command::Check(options) => check::run(&options, &toolchain),
        Command::Fmt(options) => fmt::run(&options),
        Command::Verify(options) => verify::run(&options, &toolchain),
        Command::List(options) => list::run(&options, &toolchain),
        Command::Show(options) => show::run(&options),
        Command::Mark(options) => mark::run(&options),
        Command::Repro(options) => repro::run(&options),
        Command::Report(options) => report::run(&options),
        Command::Serve(options) => serve::run(&options, &toolchain),
        Command::Retest(options) => retest::run(&options, &toolchain),
        Command::Bisect(options) => bisect::run(&options, &toolchain),
        Command::Import(options) => import::run(&options, &toolchain),
        Command::Nightly(options) => nightly::run(&options, &toolchain),
        Command::Coverage(options) => coverage::run(&options, &toolchain),
        Command::Replay(options) => replay::run(&options),
        Command::Token(options) => token::run(&options),
        Command::Backup(options) => backup::run(&options),
        Command::Regroup(options) => regroup::run(&options, &toolchain),
        Command::Reduce(options) => reduce::run(&options, &toolchain),
        Command::RegressionTest(options) => regression_test::run(&options, &toolchain),
        Command::Lift(options) => lift::run(&options, &toolchain),
        Command::Locate(options) => locate::run(&options, &toolchain),
        Command::Doctor => doctor::run(&toolchain),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mirfuzz", &mut script);
            output::print(String::from_utf8(script)?)?;
            Ok(Status::Clean)
        }
    }
}

fn main() -> ExitCode {
    mirfuzz_llvm::waiting::listen(progress::announce_wait);
    run(Cli::parse())
        .unwrap_or_else(|error| output::report(&error))
        .into()
}
