//! Compiled code does what its IR means.
//!
//! Each function is compiled, run on inputs for which it is defined, and compared with the reference
//! evaluator of `mirfuzz-ir`. What a target's own intrinsics give is compared with another
//! compilation instead. Two checks read MIR and need no machine: generic MIR keeps its meaning, and
//! volatile and atomic accesses stay as they are. Selected MIR has no reference, and is run before and
//! after the passes of its command.
//!
//! The evaluator is suspected first, so a mismatch counts only once something of LLVM's agrees with
//! the reference.

mod confirm;
mod demonstrate;
mod functions;
pub mod machine;
pub mod narrow;
mod operation;
mod programs;
pub mod selection;
mod stages;
mod statics;
mod survey;

use std::path::PathBuf;

use mirfuzz_execute::{Compiler, LINKER, MACHINES, Machine, host_has_avx512};
use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_generator::Target;
use mirfuzz_llvm::{Language, Llvm};

use crate::demonstration::Demonstration;
use crate::runner::{self, Want};
use crate::{Batch, Context, Error, Judgement, Obstacle, Property, Suspicion};
use survey::{Finding, Outcome};

/// Those of [`Target::subtargets_that_run`] for which this host has the instructions.
pub fn subtargets(target: Target) -> Vec<&'static str> {
    let all = target.subtargets_that_run().iter().copied();
    all.filter(|options| !options.contains("x86-64-v4") || host_has_avx512())
        .collect()
}

pub(super) struct Execution;

impl Property for Execution {
    fn require(&self, cx: Context<'_>) -> Result<(), Error> {
        match cx.llvm.tool(LINKER) {
            Some(_) => Ok(()),
            None => Err(Obstacle::MissingTools(vec![LINKER.to_owned()]).to(Oracle::Execution)),
        }
    }

    fn prepare(&self, cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        let batch = programs::as_ir(&batch).unwrap_or(batch);
        Ok(match batch.language {
            Language::Ir => batch.with_args(batch.args.unsliced().without(&["filetype"])),
            Language::Mir if batch.is_file() && machine::takes(&batch) => {
                machine::definite(cx, batch)?
            }
            Language::Mir => batch,
        })
    }

    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        if machine::takes(batch) {
            return machine::judge(cx, batch);
        }
        let survey = survey::afresh(cx, batch)?;
        for (function, outcome) in survey.iter() {
            outcome
                .excuse()
                .inspect(|reason| cx.leave_unchecked(&function.name, reason));
        }
        let mut judgements = Vec::new();
        let mut uncompiled = Vec::new();
        for unit in 0..batch.units.len() {
            let outcomes = || {
                survey
                    .iter()
                    .filter(|(function, _)| function.unit == unit)
                    .map(|(_, outcome)| outcome)
            };
            judgements.push(
                if let Some(finding) = outcomes().find_map(Outcome::finding) {
                    finding.suspicion().into()
                } else if outcomes().any(|outcome| matches!(outcome, Outcome::Right)) {
                    Judgement::Passed
                } else if outcomes().any(|outcome| matches!(outcome, Outcome::Uncompiled)) {
                    uncompiled.push(unit);
                    Judgement::Unjudged
                } else {
                    Judgement::Skipped(
                        outcomes()
                            .find_map(Outcome::excuse)
                            .unwrap_or("it has no function")
                            .to_owned(),
                    )
                },
            );
        }
        let failing = batch
            .subset(uncompiled.iter().copied())
            .with_args(batch.args.with("-filetype=obj"));
        for (unit, run) in uncompiled
            .into_iter()
            .zip(runner::run(cx, &failing, Want::Verdicts)?)
        {
            judgements[unit] = match run {
                Err(halt) => halt.as_prerequisite(),
                Ok(_) if batch.is_file() => {
                    Judgement::Skipped("llc fails on it in the form that is run".to_owned())
                }
                Ok(_) => Judgement::Unjudged,
            };
        }
        Ok(judgements)
    }

    fn blame(
        &self,
        cx: Context<'_>,
        file: &Batch,
        suspicion: Suspicion,
    ) -> Result<Judgement, Error> {
        if machine::takes(file) {
            return machine::blame(cx, file, suspicion);
        }
        let mut first = None;
        for (function, finding) in survey::findings(&survey::of(cx, file)?) {
            let judgement = match finding {
                Finding::Run(wrong) => confirm::judgement(cx, file, function, wrong)?,
                Finding::Static(found) => statics::blamed(cx, file, function, found)?.into(),
            };
            if judgement.is_bad() {
                return Ok(judgement);
            }
            first.get_or_insert(judgement);
        }
        Ok(first.unwrap_or_else(|| {
            Judgement::Skipped("unknown: the difference does not repeat".to_owned())
        }))
    }

    fn demonstrate(
        &self,
        cx: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        if machine::takes(file) {
            return machine::demonstrate(cx, file, failure);
        }
        let survey = survey::of(cx, file)?;
        let is_meant =
            |(function, _): &(&functions::Function, _)| failure.log.contains(&function.heading());
        let found = survey::findings(&survey)
            .find(is_meant)
            .or_else(|| survey::findings(&survey).next());
        found.map_or(Ok(Vec::new()), |(function, finding)| {
            demonstrate::of(cx, file, function, finding, failure)
        })
    }

    fn runs_code(&self) -> bool {
        true
    }

    fn shows_in_ir(&self) -> bool {
        true
    }
}

fn compiler(cx: Context<'_>) -> Compiler<'_> {
    Compiler {
        llvm: cx.llvm,
        time_limit: cx.time_limit,
        may_fork: cx.may_fork,
    }
}

/// Tells the reason that code cannot be run from an error.
fn runnable<T>(result: Result<T, mirfuzz_execute::Error>) -> Result<Result<T, String>, Error> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(mirfuzz_execute::Error::Unrunnable(reason)) => Ok(Err(reason)),
        Err(mirfuzz_execute::Error::Llvm(error)) => Err(error.into()),
        Err(mirfuzz_execute::Error::Io(error)) => Err(error.into()),
    }
}

/// The programs that the `execution` oracle needs, each with where it is.
pub fn tools(llvm: &Llvm) -> Vec<(&'static str, Option<PathBuf>)> {
    let is_needed = |machine: &&Machine| {
        !machine.is_host()
            && llvm
                .architectures()
                .iter()
                .any(|name| name == machine.architecture)
    };
    let emulators = MACHINES
        .iter()
        .filter(is_needed)
        .map(|machine| machine.emulator);
    [LINKER]
        .into_iter()
        .chain(emulators)
        .map(|tool| (tool, llvm.tool(tool)))
        .collect()
}
