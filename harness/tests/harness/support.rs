use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use arbitrary::Unstructured;
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Llvm;
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::Batch;

pub(crate) static REAL: LazyLock<Harness> = LazyLock::new(|| {
    let chosen = std::env::var_os("MIRFUZZ_LLC");
    Harness::new(Llvm::locate(chosen.as_deref().map(Path::new)).unwrap())
});

pub(crate) static FAULTY: LazyLock<Harness> =
    LazyLock::new(|| wrapped("faulty", include_str!("faulty-llc.sh")));

/// With a shell script for its llc, in which `$LLC` is the real one.
fn wrapped(name: &str, body: &str) -> Harness {
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}", REAL.llvm.build().id));
    let (llc, wrapper) = (REAL.llvm.llc().display(), folder.join("llc"));
    let awk = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/harness/plant.awk");
    let text = format!("#!/bin/sh\nLLC='{llc}' AWK_FILE='{awk}'\n{body}");
    // Left alone while it is the same, it keeps its cache of the targets' tables.
    if fs::read_to_string(&wrapper).ok().as_ref() != Some(&text) {
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("draft"), text).unwrap();
        // Written by a child, since a file that another test's fork holds open cannot be executed.
        let install = Command::new("install")
            .args(["draft", "llc"])
            .current_dir(&folder)
            .status();
        assert!(install.unwrap().success());
    }
    Harness::new(Llvm::locate(Some(&wrapper)).unwrap())
}

/// Cases of one size, under the given options alone.
pub(crate) fn cases(
    oracle: Oracle,
    target: &str,
    scenario: &str,
    options: &[&'static str],
    (count, size): (usize, usize),
) -> Batch {
    let (target, scenario) = (
        Target::named(target).unwrap(),
        Scenario::named(scenario).unwrap(),
    );
    let menu = Menu::new(&[target], &[scenario]).unwrap();
    let mut dice = Dice::new(&[1]);
    let draw = || Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
    let is_first_subtarget = |setup: &Setup| setup.dialect == menu.dialects()[0];
    let mut setup = std::iter::repeat_with(draw)
        .find(is_first_subtarget)
        .unwrap();
    (setup.options, setup.size) = (options.to_vec(), size);
    setup.slice.stop = mirfuzz_generator::Stop::End;
    let functions = Vec::from_iter((0..count).map(|_| dice.bytes(size * STEP_BYTES)));
    REAL.maker().batch(oracle, &setup, &functions).unwrap()
}

/// How many faults were planted, and how many of those were caught.
#[derive(Debug, Default)]
pub(crate) struct Score {
    planted: usize,
    caught: usize,
}

impl Score {
    /// Plants `fault` after `pass`. A function that has none must not fail.
    pub(crate) fn add(&mut self, oracle: Oracle, batch: &Batch, fault: &str, pass: &str) {
        let triple = batch.args.value("mtriple").unwrap();
        let resumes = if oracle == Oracle::Execution {
            "yes"
        } else {
            ""
        };
        let log = PathBuf::from(format!(
            "{}.{fault}.{triple}.{resumes}",
            FAULTY.llvm.llc().display()
        ));
        fs::write(&log, "").unwrap();
        let mut batch = batch.clone();
        batch.args = batch.args.with(format!("-plant={fault}:{pass}"));
        let verdicts = oracle::judge(FAULTY.context(), oracle, &batch).unwrap();
        let names = fs::read_to_string(&log).unwrap();
        let mut planted: HashMap<_, _> = names
            .lines()
            .filter_map(|line| line.split_once(' '))
            // `execution` gives each function a suffix.
            .map(|(name, change)| (name.split('.').next().unwrap_or(name), change))
            .collect();
        // Where LLVM cannot read its own MIR, as ARM's carries, no code with the fault is made.
        for (unit, verdict) in batch.units.iter().zip(&verdicts) {
            if oracle == Oracle::Execution && matches!(verdict, oracle::Judgement::Invalid(_)) {
                planted.remove(&*unit.name);
            }
        }
        let mut caught = 0;
        for (unit, verdict) in batch.units.iter().zip(&verdicts) {
            match (planted.get(&*unit.name), verdict.is_bad()) {
                (Some(_), true) => caught += 1,
                (Some(change), false) => println!("missed ({verdict:?}): {change}"),
                (None, is_bad) => assert!(!is_bad, "{verdict:?}"),
            }
        }
        println!(
            "{oracle} on {triple}, {fault}: {caught} of {}",
            planted.len()
        );
        assert!(caught > 0, "no {fault} fault was caught");
        self.planted += planted.len();
        self.caught += caught;
    }

    #[track_caller]
    pub(crate) fn expect_percent(&self, least: usize) {
        assert!(self.caught * 100 >= self.planted * least, "{self:?}");
    }
}
