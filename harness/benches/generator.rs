//! How good the generated cases are, as LLVM judges them.
//!
//! `cargo bench -p mirfuzz-harness --bench generator [-- TARGET...]`. `MIRFUZZ_LLC` picks the LLVM,
//! `CASES` the number of cases for each target, and `MIRFUZZ_LEARN` a folder of tests to learn from.
//! One case of each failure is written to cargo's `target/tmp`, to be examined.

use std::collections::{BTreeMap, HashSet};
use std::error::Error;
use std::path::Path;

use arbitrary::Unstructured;
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Llvm;
use mirfuzz_mir::Module;
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::{Batch, Judgement};

const CASES: u64 = 4000;
const CASES_OF_A_SETUP: u64 = 8;

/// A scenario, the pass to stop after, and what LLVM should have made by then.
const GOALS: &[(&str, &str, &[&str])] = &[
    (
        "low-overhead-loops",
        "arm-low-overhead-loops",
        &["t2LEUpdate", "MVE_LETP"],
    ),
    (
        "low-overhead-loops",
        "arm-low-overhead-loops",
        &["MVE_LETP"],
    ),
    (
        "sgpr-spills",
        "si-lower-sgpr-spills",
        &["SI_SPILL_S32_TO_VGPR"],
    ),
    ("subregs", "virtregrewriter", &["= KILL "]),
];

fn main() -> Result<(), Box<dyn Error>> {
    let llc = std::env::var_os("MIRFUZZ_LLC");
    let mut harness = Harness::new(Llvm::locate(llc.as_deref().map(Path::new))?);
    let cases = std::env::var("CASES").map_or(Ok(CASES), |cases| cases.parse())?;
    let named: Vec<_> = std::env::args()
        .filter_map(|name| Target::named(&name))
        .collect();
    let targets = if named.is_empty() {
        Target::all()
    } else {
        named
    };
    if let Some(folder) = std::env::var_os("MIRFUZZ_LEARN") {
        harness.learn_from(Path::new(&folder), &targets)?;
    }
    for target in targets {
        report(&harness, target, cases)?;
    }
    Ok(())
}

fn report(harness: &Harness, target: Target, cases: u64) -> Result<(), Box<dyn Error>> {
    let menu = Menu::new(&[target], &Scenario::all())
        .ok_or("no scenario")?
        .varied();
    let mut opcodes = HashSet::new();
    // By scenario, and then by what is counted.
    let mut counts: BTreeMap<&str, BTreeMap<String, u64>> = BTreeMap::new();
    for seed in 0..cases / CASES_OF_A_SETUP {
        let mut dice = Dice::new(&[seed]);
        let setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
        let functions: Vec<_> = (0..CASES_OF_A_SETUP)
            .map(|_| dice.bytes(setup.size * STEP_BYTES))
            .collect();
        let batch = oracle::prepare(
            harness.context(),
            Oracle::Verifier,
            harness.maker().generate(&setup, &functions)?,
        )?;
        for function in Module::parse(&batch.text())?.functions {
            opcodes.extend(
                function
                    .instructions()
                    .map(|instruction| instruction.opcode.clone()),
            );
        }
        let counts = counts.entry(setup.scenario.name()).or_default();
        let mut count = |what: String, more: u64| *counts.entry(what).or_default() += more;
        count("cases".to_owned(), CASES_OF_A_SETUP);
        for (index, verdict) in oracle::judge(harness.context(), Oracle::Verifier, &batch)?
            .into_iter()
            .enumerate()
        {
            let (outcome, reason) = match verdict {
                Judgement::Passed => continue,
                Judgement::Invalid(reason) => ("rejected", reason),
                Judgement::Suspect(suspicion) => ("failed", suspicion.title),
                Judgement::Failed(failure) => {
                    let file = batch.alone(index);
                    let name = format!("{target}-{}.mir", failure.signature.id());
                    let text = format!("# RUN: llc {} %s\n{}", file.args, file.text());
                    std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), text)?;
                    ("failed", failure.signature.to_string())
                }
                other => ("skipped", other.excuse().unwrap_or_default()),
            };
            eprintln!("{target} seed {seed} {outcome}: {reason}");
            count(outcome.to_owned(), 1);
        }
        for (_, pass, marks) in GOALS.iter().filter(|goal| goal.0 == setup.scenario.name()) {
            count(
                format!("with {}", marks.join(" or ")),
                marked(harness, &batch, pass, marks)?,
            );
        }
    }
    println!("{target}: {} distinct opcodes", opcodes.len());
    for (scenario, counts) in counts {
        let counts: Vec<_> = counts
            .iter()
            .map(|(what, count)| format!("{count} {what}"))
            .collect();
        println!("  {scenario:<20}{}", counts.join(", "));
    }
    Ok(())
}

/// How many functions hold one of `marks` after `pass`. If one of them fails, none counts.
fn marked(
    harness: &Harness,
    batch: &Batch,
    pass: &str,
    marks: &[&str],
) -> Result<u64, Box<dyn Error>> {
    let args = batch.args.with(format!("-stop-after={pass}"));
    let finished = harness
        .llvm
        .run(&args, batch.language, &batch.text(), harness.time_limit)?;
    let output = finished.stdout_text();
    let functions = output.split("\nname:");
    Ok(functions
        .filter(|text| marks.iter().any(|mark| text.contains(mark)))
        .count() as u64)
}
