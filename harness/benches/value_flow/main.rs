//! `value-flow` pass by pass: its unknowns, its reports and the planted faults that it catches. Then
//! how its time and that of the verifier grow with a function.
//!
//! `cargo bench -p mirfuzz-harness --bench value_flow [-- passes | growth] [TARGET...]`. `MIRFUZZ_LLC`
//! picks the LLVM, `BATCHES` the number of batches for each target, and `SEED` the cases. Each report
//! is written to cargo's `target/tmp`, to be examined.

mod growth;
#[path = "../../tests/harness/value_flow/plant.rs"]
mod plant;
#[path = "../../tests/harness/value_flow/score.rs"]
mod score;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use arbitrary::Unstructured;
use mirfuzz_finding::Oracle::ValueFlow;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Llvm;
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::{Batch, Judgement};

use score::{Score, pass_of};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const BATCHES: u64 = 40;
/// Fewer than a campaign's batch has, so that more sets of options are seen.
const FUNCTIONS: usize = 8;

#[derive(Default)]
struct Tally {
    passed: usize,
    unknown: usize,
    reported: usize,
    score: Score,
}

fn main() -> Result<()> {
    let llc = std::env::var_os("MIRFUZZ_LLC");
    let harness = Harness::new(Llvm::locate(llc.as_deref().map(Path::new))?);
    oracle::require(harness.context(), ValueFlow)?;
    let is_named = |name: &str| std::env::args().any(|word| word == name);
    if !is_named("growth") {
        let mut targets = Target::all();
        if targets.iter().any(|target| is_named(target.name())) {
            targets.retain(|target| is_named(target.name()));
        }
        passes(&harness, &targets)?;
    }
    if !is_named("passes") {
        growth::measure(&harness.llvm)?;
    }
    Ok(())
}

fn passes(harness: &Harness, targets: &[Target]) -> Result<()> {
    let number = |name, default| std::env::var(name).map_or(Ok(default), |text| text.parse());
    let (batches, seed) = (number("BATCHES", BATCHES)?, number("SEED", 0)?);
    let mut tallies = BTreeMap::<String, Tally>::new();
    for (&target, number) in targets
        .iter()
        .flat_map(|target| (0..batches).map(move |number| (target, number)))
    {
        let menu = Menu::new(&[target], &Scenario::all()).ok_or("no scenario")?;
        let mut dice = Dice::new(&Vec::from_iter(
            [seed, number]
                .into_iter()
                .chain(target.name().bytes().map(u64::from)),
        ));
        let setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
        let functions = Vec::from_iter((0..FUNCTIONS).map(|_| dice.bytes(setup.size * STEP_BYTES)));
        let batch = harness.maker().batch(ValueFlow, &setup, &functions)?;
        // A batch may be aimed at an allocator that the target lacks.
        let Some(pass) = pass_of(&batch) else {
            continue;
        };
        let (tally, name) = (
            tallies.entry(pass.to_owned()).or_default(),
            format!("{pass}-{target}-{seed}-{number}"),
        );
        tally.add(harness, &batch, &name)?;
        let score = Score::of(harness, &batch, &mut dice);
        score
            .missed
            .iter()
            .for_each(|(kind, answer)| println!("{name}: missed: {kind}: {answer:?}"));
        tally.score += score;
    }
    println!(
        "| First pass | Functions | Unknown | Reports | Planted faults caught |\n|---|--:|--:|--:|--:|"
    );
    for (
        pass,
        Tally {
            passed,
            unknown,
            reported,
            score,
        },
    ) in tallies
    {
        let (all, caught, planted) = (passed + unknown + reported, score.caught(), score.planted);
        let share = 100.0 * unknown as f64 / all as f64;
        println!("| `{pass}` | {all} | {share:.1}% | {reported} | {caught} of {planted} |");
    }
    Ok(())
}

impl Tally {
    /// Functions on which `llc` fails are the `verifier` oracle's, and do not count.
    fn add(&mut self, harness: &Harness, batch: &Batch, name: &str) -> Result<()> {
        for (index, verdict) in oracle::judge(harness.context(), ValueFlow, batch)?
            .into_iter()
            .enumerate()
        {
            let verdict = match verdict {
                bad if bad.is_bad() => {
                    oracle::check(harness.context(), ValueFlow, &batch.alone(index))?
                }
                other => other,
            };
            match verdict {
                Judgement::Passed => self.passed += 1,
                Judgement::Skipped(reason) if reason.starts_with("unknown") => {
                    println!("{name}-{index}: {reason}");
                    self.unknown += 1;
                }
                Judgement::Failed(failure) => {
                    let crash = mirfuzz_triage::confirm(
                        harness.context(),
                        ValueFlow,
                        batch,
                        index..=index,
                        None,
                    )?
                    .ok_or("it passes now")?
                    .crash;
                    let path =
                        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{index}.mir"));
                    std::fs::write(&path, &crash.reproducers[0].text)?;
                    println!("{}: {}", path.display(), failure.signature);
                    self.reported += 1;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
