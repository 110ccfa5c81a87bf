//! Every file of `manifest.tsv`, against the verdict that LLVM gave it.
//!
//! `MIRFUZZ_CONFORMANCE=verify` leaves out the runs of `llc`, which take most of the time.

use std::sync::atomic::{AtomicUsize, Ordering};

use mirfuzz_llvm::Args;
use mirfuzz_mir::Module;

use crate::{read, reprint, verify};

const PARSES: &str = "valid: parses";
const FIXED_POINT: &str = "valid: printing is a fixed point";
const KEEPS_COMMENTS: &str = "valid: RUN: and CHECK lines stay, in order";
const SAME_FOR_LLC: &str = "valid: llc prints the same from our output";
const SIMPLIFIED_LOADS: &str = "valid: llc loads the simplified file (every 8th)";
const ACCEPTED: &str = "valid: accepted";
const SAME_MESSAGE: &str = "bad-machine-code: rejected with one of LLVM's messages";
const REJECTED: &str = "parse-error: rejected";
const SAME_LINE: &str = "parse-error: rejected on LLVM's line";

/// The least share of its files that must meet each measure, in percent.
const TARGETS: &[(&str, f64)] = &[
    (PARSES, 99.8),
    (FIXED_POINT, 100.0),
    (KEEPS_COMMENTS, 100.0),
    (SAME_FOR_LLC, 100.0),
    (SIMPLIFIED_LOADS, 100.0),
    (ACCEPTED, 99.5),
    (SAME_MESSAGE, 80.0),
    (REJECTED, 85.0),
    (SAME_LINE, 80.0),
];

const SIMPLIFY_EVERY: usize = 8;

struct Row<'a> {
    path: &'a str,
    flags: Args,
    verdict: &'a str,
    detail: &'a str,
}

/// A measure, and what went wrong if the file misses it.
type Measurement = (&'static str, Result<(), String>);

#[test]
fn we_agree_with_llvm_on_its_own_tests() {
    let manifest = read("llvm-tests/manifest.tsv");
    let mut rows: Vec<Row> = manifest.lines().skip(1).map(row).collect();
    // A subtarget's tables then load once.
    rows.sort_by(|a, b| a.flags.cmp(&b.flags));
    let runs_llc = std::env::var("MIRFUZZ_CONFORMANCE").as_deref() != Ok("verify");
    let outcomes = in_parallel(&rows, |index, row| measure(index, row, runs_llc));
    for (path, (name, result)) in &outcomes {
        if let Err(reason) = result {
            println!("miss: {name}: {path}: {reason}");
        }
    }
    let mut missed = Vec::new();
    for &(name, target) in TARGETS
        .iter()
        .filter(|(name, _)| runs_llc || !name.contains("llc"))
    {
        let results: Vec<_> = outcomes
            .iter()
            .filter(|(_, outcome)| outcome.0 == name)
            .collect();
        let met = results
            .iter()
            .filter(|(_, outcome)| outcome.1.is_ok())
            .count();
        let percent = 100.0 * met as f64 / results.len().max(1) as f64;
        println!(
            "{name:56} {met:4} of {:4}  {percent:6.2}%  (target {target}%)",
            results.len()
        );
        missed.extend((percent < target).then_some(name));
    }
    assert!(missed.is_empty(), "below target: {missed:?}");
}

fn row(line: &str) -> Row<'_> {
    let mut fields = line.split('\t');
    let mut next = || fields.next().unwrap_or_default();
    Row {
        path: next(),
        flags: Args::new(next().split_whitespace()),
        verdict: next(),
        detail: next(),
    }
}

fn in_parallel<'a>(
    rows: &[Row<'a>],
    work: impl Fn(usize, &Row) -> Vec<Measurement> + Sync,
) -> Vec<(&'a str, Measurement)> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let claimed = indices.map_while(|index| Some((index, rows.get(index)?)));
        let outcomes = claimed.flat_map(|(index, row)| {
            work(index, row)
                .into_iter()
                .map(|outcome| (row.path, outcome))
        });
        outcomes.collect::<Vec<_>>()
    };
    let mut outcomes: Vec<_> = std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().unwrap().get();
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(worker)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });
    outcomes.sort();
    outcomes
}

fn measure(index: usize, row: &Row, runs_llc: bool) -> Vec<Measurement> {
    let text = read(&format!("llvm-tests/{}", row.path));
    let errors = verify(&text, &row.flags, false);
    let ours = errors
        .first()
        .map_or("accepted".to_owned(), ToString::to_string);
    let outcome = |name, holds: bool| {
        (
            name,
            if holds {
                Ok(())
            } else {
                Err(format!("{ours} [LLVM: {}]", row.detail))
            },
        )
    };
    match row.verdict {
        "valid" => {
            let mut outcomes = vec![outcome(ACCEPTED, errors.is_empty())];
            let module = Module::parse(&text);
            outcomes.push(outcome(PARSES, module.is_ok()));
            if let Ok(module) = module {
                outcomes.push((FIXED_POINT, fixed_point(&module)));
                let printed = module.to_string();
                outcomes.push((
                    KEEPS_COMMENTS,
                    same_text(&directives(&text), &directives(&printed)),
                ));
                outcomes.extend(
                    runs_llc.then(|| (SAME_FOR_LLC, same_for_llc(&text, &module, &row.flags))),
                );
                let simplifies = runs_llc && index.is_multiple_of(SIMPLIFY_EVERY);
                outcomes.extend(
                    simplifies.then(|| (SIMPLIFIED_LOADS, simplified_loads(module, &row.flags))),
                );
            }
            outcomes
        }
        "bad-machine-code" => {
            let is_llvms = |message: &str| row.detail.split(" | ").any(|theirs| theirs == message);
            vec![outcome(
                SAME_MESSAGE,
                errors.iter().any(|error| is_llvms(&error.message)),
            )]
        }
        "parse-error" => {
            let line = errors
                .first()
                .map(|error| format!("{}:", error.position.line));
            let is_same_line = line.is_some_and(|line| row.detail.starts_with(&line));
            vec![
                outcome(REJECTED, !errors.is_empty()),
                outcome(SAME_LINE, is_same_line),
            ]
        }
        other => panic!("unknown verdict `{other}`"),
    }
}

fn same_text(one: &str, other: &str) -> Result<(), String> {
    if one == other {
        return Ok(());
    }
    let difference = one.lines().zip(other.lines()).find(|(a, b)| a != b);
    Err(format!("the first lines that differ: {difference:?}"))
}

/// Each line from its `RUN:` or `CHECK` on.
fn directives(text: &str) -> String {
    let lines = text
        .lines()
        .filter_map(|line| Some(&line[line.find("RUN:").or(line.find("CHECK"))?..]));
    lines.flat_map(|line| [line.trim_end(), "\n"]).collect()
}

fn fixed_point(module: &Module) -> Result<(), String> {
    let printed = module.to_string();
    let again = Module::parse(&printed).map_err(|error| error.to_string())?;
    same_text(&printed, &again.to_string())
}

fn same_for_llc(original: &str, module: &Module, flags: &Args) -> Result<(), String> {
    same_text(
        &reprint(original, flags)?,
        &reprint(&module.to_string(), flags)?,
    )
}

fn simplified_loads(mut module: Module, flags: &Args) -> Result<(), String> {
    module.simplify();
    reprint(&module.to_string(), flags).map(drop)
}
