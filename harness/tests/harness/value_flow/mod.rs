mod plant;
mod score;

use std::collections::HashSet;

use arbitrary::Unstructured;
use mirfuzz_finding::Oracle::ValueFlow;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::{Batch, Judgement};

use crate::support::{FAULTY, REAL};
use score::{Score, pass_of};

/// Enough to meet each pass.
const DRAWS: usize = 300;
const FUNCTIONS: usize = 4;
const SIZE: usize = 60;
const LEAST_PASSES: usize = 14;

/// On a batch for each pass, with the first subtarget and no options but `stress`.
fn is_quiet_and_catches_planted_faults(target: &str, stress: &'static str) {
    let scenarios =
        ["pressure", "frames", "control-flow"].map(|name| Scenario::named(name).unwrap());
    let menu = Menu::new(&[Target::named(target).unwrap()], &scenarios).unwrap();
    let (mut dice, mut seen, mut score) = (Dice::new(&[1]), HashSet::new(), Score::default());
    let mut verdicts = Vec::new();
    for _ in 0..DRAWS {
        let mut setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
        (setup.dialect, setup.options, setup.size) = (menu.dialects()[0], vec![stress], SIZE);
        let empty = REAL.maker().batch(ValueFlow, &setup, &[[0; 0]; 0]).unwrap();
        if seen.insert(pass_of(&empty).unwrap().to_owned()) {
            let functions = Vec::from_iter((0..FUNCTIONS).map(|_| dice.bytes(SIZE * STEP_BYTES)));
            let batch = REAL.maker().batch(ValueFlow, &setup, &functions).unwrap();
            verdicts.extend(oracle::judge(REAL.context(), ValueFlow, &batch).unwrap());
            score += Score::of(&REAL, &batch, &mut dice);
        }
    }
    assert!(seen.len() >= LEAST_PASSES, "{seen:?}");
    assert_eq!(verdicts.iter().find_map(Judgement::failure), None);
    assert!(verdicts.len() * 4 >= seen.len() * FUNCTIONS * 3);
    let passed = verdicts
        .iter()
        .filter(|&verdict| *verdict == Judgement::Passed);
    assert!(passed.count() * 10 >= verdicts.len() * 9, "{verdicts:?}");
    assert!(score.planted >= verdicts.len(), "{score:?}");
    assert!(score.caught() * 100 >= score.planted * 95, "{score:?}");
}

#[test]
fn x86_64() {
    is_quiet_and_catches_planted_faults("x86_64", "-stress-regalloc=5");
}

#[test]
fn aarch64() {
    is_quiet_and_catches_planted_faults("aarch64", "-stress-regalloc=6");
}

#[test]
fn thumb2() {
    is_quiet_and_catches_planted_faults("thumb2", "-stress-regalloc=6");
}

#[test]
fn riscv64() {
    is_quiet_and_catches_planted_faults("riscv64", "-stress-regalloc=6");
}

#[test]
fn amdgpu() {
    is_quiet_and_catches_planted_faults("amdgpu", "-stress-regalloc=10");
}

#[test]
fn frames_are_followed_on_the_small_back_ends() {
    let scenarios = ["pressure", "frames"].map(|name| Scenario::named(name).unwrap());
    for target in ["avr", "bpf", "hexagon", "m68k", "sparcv9", "xcore"] {
        let menu = Menu::new(&[Target::named(target).unwrap()], &scenarios).unwrap();
        let mut dice = Dice::new(&[1]);
        let batch = std::iter::repeat_with(|| {
            let mut setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), &menu);
            (setup.options, setup.size) = (Vec::new(), SIZE);
            let functions = Vec::from_iter((0..12).map(|_| dice.bytes(SIZE * STEP_BYTES)));
            REAL.maker().batch(ValueFlow, &setup, &functions).unwrap()
        })
        .find(|batch| pass_of(batch) == Some("prologepilog"))
        .unwrap();
        let verdicts = oracle::judge(REAL.context(), ValueFlow, &batch).unwrap();
        assert_eq!(
            verdicts.iter().find_map(Judgement::failure),
            None,
            "{target}"
        );
        let passed = verdicts.iter().filter(|&one| *one == Judgement::Passed);
        // A function that fails on its way to the pass is not in the batch.
        let least = (verdicts.len() * 3 / 4).max(6);
        assert!(passed.count() >= least, "{target}: {verdicts:?}");
        let score = Score::of(&REAL, &batch, &mut dice);
        assert!(
            score.caught() * 100 > score.planted * 70,
            "{target}: {score:?}"
        );
    }
}

#[test]
fn a_dropped_kill_is_blamed_on_its_pass() {
    let text = "---
name: f
tracksRegLiveness: true
frameInfo: { adjustsStack: true, hasCalls: true }
body: |
  bb.0:
    BL &g, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp
    $w0 = COPY undef %0:gpr32
    RET_ReallyLR implicit $w0
...
";
    // Between the two stands a pass that `llc` cannot stop after.
    for (pass, description) in [
        ("virtregrewriter", "Virtual Register Rewriter"),
        ("stack-slot-coloring", "Stack Slot Coloring"),
    ] {
        let stop = format!("-stop-after={pass}");
        let args = ["-mtriple=aarch64", "-start-before=greedy", &stop];
        let mut file = Batch::file(Args::new(args), Language::Mir, text);
        assert_eq!(
            oracle::check(FAULTY.context(), ValueFlow, &file).unwrap(),
            Judgement::Passed
        );
        file.args = file.args.with(format!("-plant=kill:{pass}"));
        let verdict = oracle::check(FAULTY.context(), ValueFlow, &file).unwrap();
        let signature = &verdict.failure().unwrap().signature;
        assert_eq!(signature.pass, description);
        assert_eq!(signature.title, "an instruction reads a clobbered register");
    }
}
