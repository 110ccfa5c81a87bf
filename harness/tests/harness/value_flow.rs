use mirfuzz_finding::Oracle::ValueFlow;
use mirfuzz_harness::{Batch, Verdict};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::Module;
use mirfuzz_verifier::value_flow::{self, Outcome};

use crate::support::{FAULTY, REAL, Score, cases};

fn catches_planted_faults(target: &str, scenario: &str, stress: &'static str, faults: &[&str]) {
    let batch = cases(ValueFlow, target, scenario, &[stress], (48, 50));
    let verdicts = REAL.check(ValueFlow, &batch).unwrap();
    assert_eq!(
        verdicts
            .iter()
            .find_map(Verdict::failure)
            .map(|failure| &failure.log),
        None
    );
    let passed = verdicts
        .iter()
        .filter(|&verdict| *verdict == Verdict::Passed);
    assert!(passed.count() * 2 >= verdicts.len(), "{verdicts:?}");

    let mut score = Score::default();
    for fault in faults {
        score.add(ValueFlow, &batch, fault, "machine-cp");
    }
    score.expect_percent(95);
}

const FAULTS: &[&str] = &["copy", "register", "slot"];

#[test]
fn x86_64() {
    catches_planted_faults("x86_64", "pressure", "-stress-regalloc=5", FAULTS);
}

#[test]
fn aarch64() {
    catches_planted_faults("aarch64", "pressure", "-stress-regalloc=6", FAULTS);
}

#[test]
fn thumb2() {
    catches_planted_faults("thumb2", "pressure", "-stress-regalloc=6", FAULTS);
}

#[test]
fn riscv64() {
    catches_planted_faults("riscv64", "pressure", "-stress-regalloc=6", FAULTS);
}

#[test]
fn amdgpu() {
    let faults = ["copy", "register", "slot", "lane"];
    catches_planted_faults("amdgpu", "sgpr-spills", "-stress-regalloc=10", &faults);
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
    let args = [
        "-mtriple=aarch64",
        "-start-before=greedy",
        "-stop-after=virtregrewriter",
    ];
    let mut file = Batch::file(Args::new(args), Language::Mir, text);
    assert_eq!(FAULTY.check_one(ValueFlow, &file).unwrap(), Verdict::Passed);
    file.args = file.args.with("-plant=kill:virtregrewriter");
    let verdict = FAULTY.check_one(ValueFlow, &file).unwrap();
    let signature = &verdict.failure().unwrap().signature;
    assert_eq!(signature.pass, "Virtual Register Rewriter");
    assert_eq!(signature.title, "an instruction reads a clobbered register");
}

/// Compares a function with itself after each of `edits`, an old text and a new one.
fn outcome(triple: &str, body: &str, edits: &[(&str, &str)]) -> Outcome {
    let header = "---\nname: f\ntracksRegLiveness: true
fixedStack: [{ id: 0, offset: 0, size: 4 }, { id: 1, offset: 8, size: 4 }]\nbody: |\n";
    let mut before = Module::parse(&format!("{header}{body}\n...\n")).unwrap();
    value_flow::label(&mut before.functions[0]);
    let edit = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old} is not in {text}");
        text.replace(old, new)
    };
    let after = Module::parse(&edits.iter().fold(before.to_string(), edit)).unwrap();
    let target = REAL
        .llvm
        .describe(&Args::new([format!("-mtriple={triple}")]))
        .unwrap();
    value_flow::compare(&before.functions[0], &after.functions[0], &target)
}

#[test]
fn a_value_from_another_iteration_is_wrong() {
    let body = "  bb.0:
    liveins: $w0
    $w1 = IMPLICIT_DEF
  bb.1:
    liveins: $w0, $w1
    $w0 = ADDWrr $w0, $w0
    HINT 0, implicit $w1
    $w1 = COPY $w0
    B %bb.1";
    assert_eq!(outcome("aarch64", body, &[]), Outcome::Same);
    let hoisted = [
        ("    $w1 = COPY $w0\n", ""),
        ("HINT", "$w1 = COPY $w0\n    HINT"),
    ];
    let Outcome::Wrong(fault) = outcome("aarch64", body, &hoisted) else {
        panic!("the copy was hoisted over a reader");
    };
    assert_eq!(fault.register, "$w1");
}

#[test]
fn a_rematerialised_value_is_the_same_only_if_its_instruction_is() {
    let body = "  bb.0:
    $w1 = MOVi32imm 1
    $w2 = MOVi32imm 2
    $w0 = COPY $w1
    RET_ReallyLR implicit $w0";
    let with = |new| outcome("aarch64", body, &[("COPY $w1", new)]);
    assert_eq!(with("MOVi32imm 1"), Outcome::Same);
    assert!(matches!(with("MOVi32imm 2"), Outcome::Wrong(_)));
    assert!(matches!(with("MOVZWi 1, 0"), Outcome::Unknown(_)));
}

#[test]
fn fixed_stack_objects_are_known_by_their_offsets() {
    let body = "  bb.0:
    $x1 = ADDXri %fixed-stack.0, 0, 0
    $x2 = ADDXri %fixed-stack.1, 0, 0
    $x0 = COPY $x1
    RET_ReallyLR implicit $x0";
    let again = ("COPY $x1", "ADDXri %fixed-stack.1, 0, 0");
    assert!(matches!(
        outcome("aarch64", body, &[again]),
        Outcome::Wrong(_)
    ));
    let swapped = [
        again,
        ("offset: 8", "offset: 9"),
        ("offset: 0", "offset: 8"),
        ("offset: 9", "offset: 0"),
    ];
    assert_eq!(outcome("aarch64", body, &swapped), Outcome::Same);
}

#[test]
fn operands_may_change_places_but_each_must_stay() {
    let body = "  bb.0:
    liveins: $x10, $x11
    $x12 = COPY $x10
    $x10 = AND $x10, $x12
    $x10 = ADD $x10, $x11";
    let swapped = ("ADD $x10, $x11", "ADD $x11, $x10");
    assert_eq!(outcome("riscv64", body, &[swapped]), Outcome::Same);
    let dropped = ("    $x12 = COPY $x10\n", "");
    assert!(matches!(
        outcome("riscv64", body, &[dropped]),
        Outcome::Wrong(_)
    ));
}
