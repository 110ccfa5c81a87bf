//! Cases for each CPU second, in batches and with one `llc` for each case.
//!
//! `cargo bench -p mirfuzz-harness --bench batching [-- TARGET...]`. Both sides get the cases that a
//! campaign draws for the `verifier` oracle. Only the batches pay for making them, and for
//! confirming each failure alone.

use std::error::Error;
use std::path::Path;

use arbitrary::Unstructured;
use mirfuzz_finding::Oracle::Verifier;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Llvm;
use mirfuzz_llvm::process::cpu_time;

const BATCHES: u64 = 20;

fn cpu_seconds() -> f64 {
    cpu_time().as_secs_f64()
}

fn main() -> Result<(), Box<dyn Error>> {
    let llc = std::env::var_os("MIRFUZZ_LLC");
    let harness = Harness::new(Llvm::locate(llc.as_deref().map(Path::new))?);
    let batches = std::env::var("BATCHES").map_or(Ok(BATCHES), |batches| batches.parse())?;
    let named: Vec<_> = std::env::args()
        .filter_map(|name| Target::named(&name))
        .collect();
    println!(
        "| target | cases | failures | batched, cases/s | alone, cases/s | ratio |\n|---|--:|--:|--:|--:|--:|"
    );
    for target in if named.is_empty() {
        Target::tuned()
    } else {
        named
    } {
        let menu = Menu::new(&[target], &Scenario::all()).ok_or("no scenario")?;
        let (mut cases, mut failures, mut batched, mut alone) = (0, 0, 0.0, 0.0);
        for seed in 0..batches {
            let mut dice = Dice::new(&[seed]);
            let setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
            let functions: Vec<_> = (0..setup.batch_size())
                .map(|_| dice.bytes(setup.size * STEP_BYTES))
                .collect();
            // Loads the vocabulary and the pipeline, which a campaign does once.
            harness.cases(Verifier, &setup, &functions[..1])?;

            let start = cpu_seconds();
            let batch = harness.cases(Verifier, &setup, &functions)?;
            for (index, verdict) in harness.check(Verifier, &batch)?.iter().enumerate() {
                if verdict.failure().is_some() {
                    failures += usize::from(harness.confirm(Verifier, &batch, index)?.is_some());
                }
            }
            let middle = cpu_seconds();
            for file in (0..batch.units.len()).map(|index| batch.alone(index)) {
                harness
                    .llvm
                    .run(&file.args, file.language, &file.text(), harness.time_limit)?;
            }
            cases += batch.units.len();
            batched += middle - start;
            alone += cpu_seconds() - middle;
        }
        let rate = |seconds: f64| cases as f64 / seconds;
        println!(
            "| {target} | {cases} | {failures} | {:.0} | {:.0} | {:.1} |",
            rate(batched),
            rate(alone),
            alone / batched
        );
    }
    Ok(())
}
