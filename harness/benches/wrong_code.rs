//! What the oracles for wrong code, emission and pass managers report on the LLVM under test, and
//! their speed beside `verifier`.
//!
//! `cargo bench -p mirfuzz-harness --bench wrong_code [-- ORACLE... TARGET...]`. `MIRFUZZ_LLC` picks
//! the LLVM, `CASES` the number of cases for each oracle and target, and `SEED` the cases. Each
//! report, and each case that is unknown, is written to cargo's `target/tmp`, to be examined.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use arbitrary::Unstructured;
use mirfuzz_cases::Needs;
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Llvm;
use mirfuzz_llvm::spending::cpu_time;
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::Judgement;
use mirfuzz_triage::{Confirmed, confirm};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CASES: u64 = 1000;
const ORACLES: [Oracle; 4] = [
    Oracle::ValueFlow,
    Oracle::Execution,
    Oracle::Emission,
    Oracle::PassManager,
];
/// The first batches are timed, under the oracle and under `verifier`.
const TIMED_BATCHES: u64 = 8;
/// Small batches draw more setups.
const MOST_IN_A_BATCH: u64 = 40;

fn main() -> Result<()> {
    let llc = std::env::var_os("MIRFUZZ_LLC");
    let harness = Harness::new(Llvm::locate(llc.as_deref().map(Path::new))?);
    let number = |name, default| std::env::var(name).map_or(Ok(default), |text| text.parse());
    let (cases, seed) = (number("CASES", CASES)?, number("SEED", 0)?);
    for oracle in named(ORACLES.to_vec()) {
        oracle::require(harness.context(), oracle)?;
        for target in named(Target::all()) {
            if (Needs::of(oracle).covers)(target) {
                report(&harness, oracle, target, cases, seed)?;
            }
        }
    }
    Ok(())
}

/// Those that the command line names, or else all.
fn named<T: ToString + Clone>(all: Vec<T>) -> Vec<T> {
    let mut named = all.clone();
    named.retain(|item| std::env::args().any(|word| word == item.to_string()));
    if named.is_empty() { all } else { named }
}

fn report(harness: &Harness, oracle: Oracle, target: Target, cases: u64, seed: u64) -> Result<()> {
    let menu = Menu::new(&[target], &Scenario::all()).ok_or("no scenario")?;
    // Only programs have other variations than another vocabulary.
    let menu = if oracle == Oracle::Execution {
        menu.varied()
    } else {
        menu
    };
    let mut counts = BTreeMap::<String, u64>::new();
    let (mut done, mut seconds, mut verifier_seconds) = (0, 0.0, 0.0);
    for number in 0.. {
        let mut dice = Dice::new(&[seed, number]);
        let setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
        let count = (cases - done).min(MOST_IN_A_BATCH.min(setup.batch_size() as u64));
        if count == 0 {
            break;
        }
        done += count;
        let functions = Vec::from_iter((0..count).map(|_| dice.bytes(setup.size * STEP_BYTES)));
        let timed = |oracle| -> Result<_> {
            // What is learned once for each subtarget is not timed.
            harness.maker().batch(oracle, &setup, &functions[..0])?;
            let start = cpu_time();
            let batch = harness.maker().batch(oracle, &setup, &functions)?;
            let verdicts = oracle::judge(harness.context(), oracle, &batch)?;
            Ok((batch, verdicts, (cpu_time() - start).as_secs_f64()))
        };
        let (batch, verdicts, spent) = timed(oracle)?;
        if number < TIMED_BATCHES && setup.variation().is_none() {
            seconds += spent;
            verifier_seconds += timed(Oracle::Verifier)?.2;
        }
        *counts.entry("not selected".to_owned()).or_default() += count - verdicts.len() as u64;
        for (index, verdict) in verdicts.into_iter().enumerate() {
            let keep = |kind: &str, text: &str| {
                let name = format!("{kind}-{target}-{seed}-{number}-{index}.txt");
                std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), text)
            };
            let outcome = match verdict {
                Judgement::Passed => "passed".to_owned(),
                Judgement::Invalid(reason) => format!("invalid: {reason}"),
                Judgement::Skipped(reason) if reason.starts_with("unknown") => {
                    let (args, text) = (&batch.args, batch.alone(index).text());
                    keep(
                        "unknown",
                        &format!("# RUN: llc {args} %s\n# {reason}\n{text}"),
                    )?;
                    reason
                }
                Judgement::Skipped(reason) if reason.starts_with("the ") => reason,
                Judgement::Skipped(_) | Judgement::Blocked(..) | Judgement::Unjudged => {
                    "llc fails or refuses".to_owned()
                }
                Judgement::Failed(_) | Judgement::Suspect(_) => {
                    match confirm(harness.context(), oracle, &batch, index..=index, None)? {
                        Some(Confirmed { crash, .. }) => {
                            keep(&oracle.to_string(), &crash.reproducers[0].text)?;
                            format!("REPORTED {}", crash.failure.signature)
                        }
                        None => "unknown: not confirmed".to_owned(),
                    }
                }
            };
            *counts.entry(outcome).or_default() += 1;
        }
    }
    let speed = verifier_seconds / seconds;
    println!("{oracle} on {target}: {done} cases, at {speed:.2} of the verifier oracle's speed");
    for (outcome, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
        let share = 100.0 * count as f64 / done as f64;
        println!("{count:>8} {share:>5.1}%  {outcome}");
    }
    Ok(())
}
