//! Reduction under a user's script, written for llvm-reduce or for cvise.
//!
//! Each test gets a fresh working directory that holds the candidate under the input's own name, as
//! with cvise, and the candidate's path as its last argument, as with llvm-reduce.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use mirfuzz_cases::InputFile;
use mirfuzz_finding::Form;
use mirfuzz_harness::Harness;
use mirfuzz_llvm::process::{self, Ending, Finished, Limits};
use mirfuzz_llvm::{Args, Confinement, Language};
use mirfuzz_mir::Module;
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::Batch;
use mirfuzz_reducer::{AllowedChanges, Candidate, Predicate};

use super::destination::Destination;
use super::progress::Meter;
use super::{Options, TRIALS, parse};
use crate::toolchain;

pub(super) fn reduce(
    input: &InputFile,
    options: &Options,
    toolchain: &toolchain::Options,
    destination: &mut Destination,
    meter: &mut Meter,
) -> Result<()> {
    let mut module = parse(input)?;
    let given = Some(Args::new(&options.llc_args)).filter(|args| !args.is_empty());
    if let Some(args) = &given {
        module.comments.retain(|line| !line.contains("RUN:"));
        module
            .comments
            .insert(0, format!("# RUN: llc {args} -o /dev/null %s"));
    }
    let start = Candidate::new(module);

    toolchain::stop_children_on_signal();
    let file_name = options.file.file_name().filter(|name| *name != "-");
    let mut script = Script {
        program: std::path::absolute(options.test.as_ref().context("there is no script")?)?,
        arguments: &options.test_arg,
        file_name: file_name.map_or("input.mir".into(), ToOwned::to_owned),
        timeout: toolchain.timeout.unwrap_or(Harness::DEFAULT_TIME_LIMIT),
        in_fresh_directory: true,
    };
    script.try_out(input, &start)?;

    let args = given.or_else(|| Args::from_run_line(&input.text));
    let gate = Gate::find(toolchain, args.unwrap_or_else(|| script.target()), &start)?;
    if gate.is_none() {
        meter.say("no llc accepts the input, so only the script judges what is valid");
    }
    let target = gate
        .as_ref()
        .and_then(|gate| gate.harness.llvm.describe(&gate.args).ok());
    let settings = mirfuzz_reducer::Options {
        target: target.as_deref(),
        allowed: AllowedChanges::Free,
        jobs: options.jobs(),
    };
    let mut save =
        |best: &Candidate| destination.save(Form::Reduced, best.text(), best.size().instructions);
    save(&start)?;
    let mut valid = start;
    // A script that runs llc seldom accepts what the gate would not. So the gate sees only some
    // steps, until one fails it. The search then goes back to the last that passed.
    for careful in [false, true] {
        let judge = Judge {
            script: &script,
            gate: gate.as_ref().filter(|_| careful),
        };
        let vet = |best: &Candidate| match gate.as_ref().filter(|_| !careful) {
            Some(gate) if !gate.passes(best)? => Err(Misled.into()),
            _ => anyhow::Ok(best.clone()),
        };
        let ended = mirfuzz_reducer::reduce(valid.clone(), &judge, settings, |progress| {
            meter.show(progress);
            if progress.best.size().bytes * 2 < valid.size().bytes {
                valid = vet(progress.best)?;
            }
            if progress.improved {
                save(progress.best)?;
            }
            Ok(())
        });
        match ended.and_then(|least| vet(&least)) {
            Err(error) if error.is::<Misled>() => {
                meter.start_again("the script accepts invalid MIR, so each step is now verified");
                save(&valid)?;
            }
            least => {
                valid = least?;
                break;
            }
        }
    }
    if !script.accepts(valid.text())? {
        bail!("the test is flaky: it accepted the result once, and now does not");
    }
    Ok(())
}

#[derive(Debug, thiserror::Error)]
#[error("the script accepts invalid MIR")]
struct Misled;

struct Script<'a> {
    program: PathBuf,
    arguments: &'a [String],
    file_name: OsString,
    timeout: Duration,
    in_fresh_directory: bool,
}

impl Script<'_> {
    fn run(&self, text: &str) -> Result<Finished> {
        let directory = tempfile::tempdir().context("cannot make a directory for the test")?;
        let path = std::path::absolute(directory.path().join(&self.file_name))?;
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        let mut command = Command::new(&self.program);
        command.args(self.arguments).arg(&path);
        if self.in_fresh_directory {
            command.current_dir(directory.path());
        }
        // The clock must run out first: at its CPU limit llc prints a stack dump, which a script
        // would take for a crash.
        let limits = Limits {
            cpu: Limits::of_cpu(self.timeout).clock,
            clock: self.timeout,
            memory: None,
        };
        Ok(process::run(
            &mut command,
            b"",
            limits,
            &Confinement::none(),
        )?)
    }

    fn accepts(&self, text: &str) -> Result<bool> {
        Ok(self.run(text)?.succeeded())
    }

    /// Makes sure that the script can guide a reduction, and finds out where it must run.
    fn try_out(&mut self, input: &InputFile, start: &Candidate) -> Result<()> {
        let (name, script) = (&input.name, self.program.display().to_string());
        let first = self.run(&input.text)?;
        if first.ending == Ending::TimedOut {
            let limit = humantime::format_duration(self.timeout);
            bail!("{script} takes more than {limit} on {name}: raise --timeout");
        }
        // llvm-reduce runs a script where the user is, so it may name files relative to that.
        self.in_fresh_directory = first.succeeded();
        let ignores_file = self.accepts("")?;
        if !first.succeeded() && (ignores_file || !self.accepts(&input.text)?) {
            bail!(
                "{name} is not interesting to {script}: {}",
                first.complaint()
            );
        }
        if ignores_file {
            bail!("{script} finds even an empty file interesting: it must test its last argument");
        }
        for _ in 1..TRIALS {
            if !self.accepts(start.text())? {
                if (1..TRIALS)
                    .try_fold(true, |all, _| anyhow::Ok(all && self.accepts(&input.text)?))?
                {
                    bail!("{name} is no longer interesting once `mirfuzz fmt` has laid it out");
                }
                bail!("the test is flaky: {script} finds {name} interesting only at times");
            }
        }
        Ok(())
    }

    /// The target options that stand in the script's text.
    fn target(&self) -> Args {
        let text = fs::read_to_string(&self.program).unwrap_or_default();
        let words = text
            .split_whitespace()
            .map(|word| word.trim_matches(['"', '\'']));
        Args::new(words).target()
    }
}

/// Keeps input that LLVM accepts that way, whatever the script looks at.
struct Gate {
    harness: Harness,
    args: Args,
}

impl Gate {
    fn find(toolchain: &toolchain::Options, args: Args, start: &Candidate) -> Result<Option<Gate>> {
        let harness = match toolchain.harness(None) {
            Ok(harness) => harness,
            Err(error) if toolchain.llc.is_some() => return Err(error),
            Err(_) => return Ok(None),
        };
        let file = Batch::file(args, Language::Mir, start.text()).with_triple();
        let args = file.args;
        let gate = Gate { harness, args };
        Ok(gate.passes(start)?.then_some(gate))
    }

    fn passes(&self, candidate: &Candidate) -> Result<bool> {
        let file = Batch::file(self.args.clone(), Language::Mir, candidate.text());
        Ok(oracle::gate(self.harness.context(), &file)?
            .iter()
            .all(Option::is_none))
    }
}

struct Judge<'a> {
    script: &'a Script<'a>,
    gate: Option<&'a Gate>,
}

impl Predicate for Judge<'_> {
    type Error = anyhow::Error;

    fn first_interesting(&self, _: &Candidate, candidates: &[Candidate]) -> Result<Option<usize>> {
        for (index, candidate) in candidates.iter().enumerate() {
            let is_valid = || self.gate.map_or(Ok(true), |gate| gate.passes(candidate));
            if self.script.accepts(candidate.text())? && is_valid()? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn admits(&self, candidate: &Candidate) -> bool {
        Module::parse(candidate.text()).is_ok()
    }
}
