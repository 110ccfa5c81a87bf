//! Cases for each CPU second, in batches and with one `llc` for each case.
//!
//! `cargo bench -p mirfuzz-harness --bench batching [-- TARGET...]`. Both sides get the cases that a
//! campaign draws for the `verifier` oracle. Only the batches pay for making them, and for
//! confirming the first failures of each finding alone, as a campaign does.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use arbitrary::Unstructured;
use mirfuzz_finding::Oracle::Verifier;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Llvm;
use mirfuzz_llvm::spending::cpu_time;
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::{Batch, Judgement};

const BATCHES: u64 = 20;
const CONFIRMED: u32 = 3;

fn cpu_seconds() -> f64 {
    cpu_time().as_secs_f64()
}

/// The CPU seconds that LLVM's own timers give to its passes, the verifier's runs among them.
fn in_passes(harness: &Harness, batch: &Batch) -> Result<f64, Box<dyn Error>> {
    let args = batch.args.with("-time-passes");
    let finished =
        harness
            .llvm
            .run(&args, batch.language, &batch.text(), 4 * harness.time_limit)?;
    let report = finished.stderr.split_once("Pass execution timing report");
    let total = report.and_then(|(_, report)| report.split_once("Total Execution Time: "));
    let seconds = total.and_then(|(_, rest)| rest.split(' ').next());
    Ok(seconds.map_or(Ok(0.0), str::parse)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let llc = std::env::var_os("MIRFUZZ_LLC");
    let harness = Harness::new(Llvm::locate(llc.as_deref().map(Path::new))?);
    let batches = std::env::var("BATCHES").map_or(Ok(BATCHES), |batches| batches.parse())?;
    let named: Vec<_> = std::env::args()
        .filter_map(|name| Target::named(&name))
        .collect();
    println!(
        "| target | cases | failures | batched, cases/s | alone, cases/s | ratio | in passes |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for target in if named.is_empty() {
        Target::tuned()
    } else {
        named
    } {
        let menu = Menu::new(&[target], &Scenario::all()).ok_or("no scenario")?;
        let (mut cases, mut failures, mut batched, mut alone) = (0, 0, 0.0, 0.0);
        let (mut useful, mut hits) = (0.0, HashMap::<_, u32>::new());
        for seed in 0..batches {
            let mut dice = Dice::new(&[seed]);
            let setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
            let functions: Vec<_> = (0..setup.batch_size())
                .map(|_| dice.bytes(setup.size * STEP_BYTES))
                .collect();
            // Loads the vocabulary and the pipeline, which a campaign does once.
            harness.maker().batch(Verifier, &setup, &functions[..1])?;

            let start = cpu_seconds();
            let batch = harness.maker().batch(Verifier, &setup, &functions)?;
            let mut passed = Vec::new();
            for (index, verdict) in oracle::judge(harness.context(), Verifier, &batch)?
                .iter()
                .enumerate()
            {
                let Some(failure) = verdict.failure() else {
                    passed.extend((*verdict == Judgement::Passed).then_some(index));
                    continue;
                };
                let hits = hits.entry(failure.signature.clone()).or_default();
                *hits += 1;
                let fails = *hits > CONFIRMED
                    || mirfuzz_triage::confirm(
                        harness.context(),
                        Verifier,
                        &batch,
                        index..=index,
                        None,
                    )?
                    .is_some();
                failures += usize::from(fails);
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
            useful += in_passes(&harness, &batch.subset(passed))?;
        }
        let rate = |seconds: f64| cases as f64 / seconds;
        println!(
            "| {target} | {cases} | {failures} | {:.0} | {:.0} | {:.1} | {:.0}% |",
            rate(batched),
            rate(alone),
            alone / batched,
            100.0 * useful / batched
        );
    }
    Ok(())
}
