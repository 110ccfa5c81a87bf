use mirfuzz_finding::Oracle::Execution;
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::Judgement;

use crate::support::{REAL, Score, cases};

fn catches_planted_faults(target: &str, stress: &'static str) {
    let mut batch = cases(Execution, target, "pressure", &[stress], (24, 70));
    let verdicts = oracle::judge(REAL.context(), Execution, &batch).unwrap();
    assert_eq!(verdicts.iter().find(|verdict| verdict.is_bad()), None);
    let passed = verdicts
        .iter()
        .filter(|&verdict| *verdict == Judgement::Passed);
    assert!(passed.count() >= 20, "{verdicts:?}");

    let mut score = Score::default();
    for (fault, pass) in [
        ("count", "finalize-isel"),
        ("copy", "machine-cp"),
        ("register", "machine-cp"),
        ("slot", "machine-cp"),
    ] {
        score.add(Execution, &batch, fault, pass);
    }
    // Under stress, the allocator leaves callee-saved registers alone.
    batch.args = batch.args.without(&["stress-regalloc"]);
    score.add(Execution, &batch, "save", "prologepilog");
    score.expect_percent(95);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn x86_64() {
    catches_planted_faults("x86_64", "-stress-regalloc=8");
}

#[test]
fn aarch64() {
    catches_planted_faults("aarch64", "-stress-regalloc=12");
}

#[test]
fn thumb2() {
    catches_planted_faults("thumb2", "-stress-regalloc=8");
}

#[test]
fn riscv64() {
    catches_planted_faults("riscv64", "-stress-regalloc=12");
}

#[test]
fn each_further_machine_is_quiet_on_good_code_and_sees_a_planted_fault() {
    let mut score = Score::default();
    for target in [
        "ppc64le",
        "systemz",
        "mips",
        "i686",
        "arm",
        "riscv32",
        "loongarch64",
        "hexagon",
    ] {
        let batch = cases(Execution, target, "pressure", &[], (8, 40));
        let verdicts = oracle::judge(REAL.context(), Execution, &batch).unwrap();
        let passed = verdicts.iter().filter(|&one| *one == Judgement::Passed);
        let is_quiet = !verdicts.iter().any(Judgement::is_bad);
        assert!(is_quiet && passed.count() >= 3, "{target}: {verdicts:?}");
        // Stress makes sure of spills, on a machine with many registers too.
        let mut batch = batch.with_args(batch.args.with("-stress-regalloc=10"));
        if target == "ppc64le" {
            // The fault is planted in MIR, which does not say that a function uses a table of contents.
            batch.args = batch.args.with("-mcpu=pwr10");
        }
        score.add(Execution, &batch, "slot", "stack-slot-coloring");
    }
    score.expect_percent(85);
}
