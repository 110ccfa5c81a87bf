//! Reduction of stored findings: of one that is named, or of what earlier campaigns have left.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZero;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use mirfuzz_cases::InputFile;
use mirfuzz_finding::words::counted;
use mirfuzz_finding::{Failure, Form, Reproducer};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::interrupt;
use mirfuzz_oracle::{self as oracle, Judgement};
use mirfuzz_service::{Choice, Sink, StoredReproducer};
use mirfuzz_triage::Budget;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::Options;
use crate::output::{self, Status, say};
use crate::output_file::OutputFile;
use crate::toolchain;

pub(super) fn run(id: &str, options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    ensure!(
        options.test.is_none() && options.llc_args.is_empty(),
        "a stored finding is reduced under its own command, with no --test and no options"
    );
    let sink = options
        .store
        .for_triage()
        .with_context(|| format!("there is no file {id}"))?;
    let to_file = options.output.as_deref().filter(|&path| path != "-");
    let file = to_file
        .map(|path| OutputFile::new(path, &[&options.store.file.db]))
        .transpose()?;
    let (harness, mut is_any_reduced) = (toolchain.comparing(&options.against)?, false);
    let budget = Budget {
        jobs: options.jobs(),
        deadline: None,
    };
    for stored in smallest_of_each_target(sink.reproducers(id)?) {
        let (target, before) = (&stored.target, counted(stored.instructions, "instruction"));
        match reduce(&harness, &sink, &stored, budget)?
            .iter()
            .map(|result| result.instructions)
            .min()
        {
            Some(after) => {
                say!("{target}: from {before} to {after}");
                is_any_reduced = true;
            }
            None => say!("{target}: it does not fail so on this LLVM"),
        }
    }
    ensure!(
        is_any_reduced || interrupt::requested(),
        "nothing of {id} could be reduced"
    );
    if options.output.is_some() {
        let best = sink.reproducer(id, &Choice::default())?.text;
        file.map_or_else(|| Ok(output::print(&best)?), |file| file.write(&best))?;
    }
    Ok(if interrupt::requested() {
        Status::Interrupted
    } else {
        Status::Clean
    })
}

/// Reduces each target's crash of each open finding that has only its original there, until `deadline`.
/// Returns how many it has reduced. `tried` has the reproducers that need no second try.
pub(crate) fn catch_up(
    harness: &Harness,
    sink: &Sink,
    deadline: Instant,
    tried: &Mutex<HashSet<String>>,
) -> Result<usize> {
    let mut findings = sink.findings()?;
    findings.retain(|finding| finding.state.is_open());
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.harm));
    let budget = Budget {
        jobs: NonZero::<usize>::MIN,
        deadline: Some(deadline),
    };
    let counts = findings
        .iter()
        .take_while(|_| Instant::now() < deadline)
        .par_bridge()
        .map(|finding| {
            let all = sink.reproducers(&finding.id)?;
            let is_left = |stored: &StoredReproducer| {
                // Code that anyone may have uploaded is run only for those who ask. A hang would take all the time.
                oracle::property(stored.failure.signature.oracle)
                    .is_ok_and(|property| !property.runs_code())
                    && !stored.failure.is_runaway()
                    && !stored.failure.log.contains(Failure::IS_LACKING)
                    && all
                        .iter()
                        .all(|other| other.target != stored.target || other.form == Form::Original)
            };
            let left = smallest_of_each_target(all.clone()).filter(is_left);
            Ok::<_, anyhow::Error>(
                left.filter(|stored| {
                    Instant::now() < deadline
                        && tried.lock().insert(stored.id.clone())
                        && reduce(harness, sink, stored, budget)
                            .is_ok_and(|results| !results.is_empty())
                })
                .count(),
            )
        });
    counts.sum()
}

fn smallest_of_each_target(
    mut all: Vec<StoredReproducer>,
) -> impl Iterator<Item = StoredReproducer> {
    // One that starts at the failing pass has lost where it came from.
    all.sort_by_key(|one| std::cmp::Reverse((one.form == Form::SinglePass, one.instructions)));
    BTreeMap::from_iter(all.into_iter().map(|one| (one.target.clone(), one))).into_values()
}

/// What it adds to the store. Nothing, if it does not fail on this build as it did.
fn reduce(
    harness: &Harness,
    sink: &Sink,
    stored: &StoredReproducer,
    budget: Budget,
) -> Result<Vec<Reproducer>> {
    let (cx, signature) = (harness.context(), &stored.failure.signature);
    oracle::require(cx, signature.oracle)?;
    let file = InputFile::new(stored.id.clone(), &stored.text).as_strangers(cx)?;
    let failure = match oracle::check(cx, signature.oracle, &file)? {
        Judgement::Failed(failure)
            if failure.signature == *signature || failure.signature.refines(signature) =>
        {
            failure
        }
        _ => return Ok(Vec::new()),
    };
    let results = mirfuzz_triage::reduce(cx, &file, &failure, budget, None)?;
    for result in &results {
        sink.add_reproducer(
            &stored.finding,
            &stored.target,
            harness.llvm.build(),
            result.clone(),
        )?;
    }
    Ok(results)
}
