//! Other ways to spend CPU time on crashing `llc`. Each case has an `llc` of its own, under the
//! machine verifier.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{iter, thread};

use arbitrary::Unstructured;
use mirfuzz_cases::InputFile;
use mirfuzz_finding::{Failure, Report, Signature};
use mirfuzz_generator::{Dice, Menu, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::spending::cpu_time;
use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_oracle::triple_of;
use walkdir::WalkDir;

use crate::stress;

pub(crate) struct Yield {
    pub(crate) cases: u64,
    pub(crate) findings: BTreeSet<Signature>,
}

/// `llvm-stress`, on each subtarget of the default campaign in turn.
pub(crate) fn random_ir(llvm: &Llvm, budget: Duration) -> Yield {
    let program = llvm.tool("llvm-stress").unwrap();
    let mut dialects = menu(&Target::all()).dialects();
    dialects.retain(|dialect| !dialect.generic);
    on_all_cores(budget, |seed| {
        let dialect = dialects[seed as usize % dialects.len()];
        let ir = stress::function(&program, seed, dialect.target);
        Some(failure(llvm, &Args::new(dialect.flags()), &ir))
    })
}

/// The `.ll` tests in `folder`, each under one of its `RUN:` lines and the options that a campaign
/// draws for its target. A test that fails without those options shows only its age.
pub(crate) fn varied_tests(llvm: &Llvm, folder: &Path, budget: Duration) -> Yield {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let paths = entries.flatten().map(|entry| entry.into_path());
    let paths: Vec<PathBuf> = paths
        .filter(|path| path.extension().is_some_and(|suffix| suffix == "ll"))
        .collect();
    on_all_cores(budget, |seed| {
        let mut dice = Dice::new(&[seed]);
        let source = InputFile::read(dice.pick(&paths)?).ok()?;
        let commands = source.commands(llvm, &[]).ok()?;
        let own = &dice.pick(&commands)?.file.args;
        let target = Target::nearest(&triple_of(own, &source.text)?, &Target::all())?;
        let bytes = dice.bytes(Setup::BYTES);
        let setup = Setup::draw(&mut Unstructured::new(&bytes), &menu(&[target]));
        let varied = failure(llvm, &own.with_all(&setup.options), &source.text);
        Some(varied.filter(|_| compiles(llvm, own, &source.text)))
    })
}

fn menu(targets: &[Target]) -> Menu {
    Menu::new(targets, &Scenario::all()).unwrap()
}

fn compiles(llvm: &Llvm, args: &Args, ir: &str) -> bool {
    let run = llvm.run(args, Language::Ir, ir, Harness::DEFAULT_TIME_LIMIT);
    run.is_ok_and(|finished| finished.succeeded())
}

fn failure(llvm: &Llvm, args: &Args, ir: &str) -> Option<Signature> {
    let time = Harness::DEFAULT_TIME_LIMIT;
    let run = llvm.run(&args.verifying(), Language::Ir, ir, time);
    let finished = run.ok().filter(|finished| !finished.succeeded())?;
    Some(Failure::from_log(&Report::log(&finished.stderr, finished.ending))?.signature)
}

/// `case` gives nothing for a seed that makes no case, and else how the case fails, if it does.
fn on_all_cores(budget: Duration, case: impl Fn(u64) -> Option<Option<Signature>> + Sync) -> Yield {
    let (end, seeds) = (cpu_time() + budget, AtomicU64::new(0));
    let next = || (cpu_time() < end).then(|| seeds.fetch_add(1, Ordering::Relaxed));
    let work = || Vec::from_iter(iter::from_fn(next).filter_map(&case));
    let results: Vec<Option<Signature>> = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let found = workers.into_iter().map(|worker| worker.join().unwrap());
        found.flatten().collect()
    });
    Yield {
        cases: results.len() as u64,
        findings: results.into_iter().flatten().collect(),
    }
}
