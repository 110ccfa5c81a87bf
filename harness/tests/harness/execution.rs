use std::num::NonZero;
use std::path::Path;
use std::process::Command;

use mirfuzz_finding::Oracle::Execution;
use mirfuzz_llvm::Language;
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::{Batch, Judgement};
use mirfuzz_triage::Budget;

use crate::support::{REAL, Score, cases, wrapped};

fn catches_planted_faults(target: &str, stress: &'static str) {
    let mut batch = cases(Execution, target, "pressure", &[stress], (24, 70));
    let verdicts = oracle::judge(REAL.context(), Execution, &batch).unwrap();
    assert_eq!(verdicts.iter().find_map(Judgement::failure), None);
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
        let is_quiet = verdicts.iter().all(|verdict| *verdict == Judgement::Passed);
        assert!(is_quiet && verdicts.len() >= 3, "{target}: {verdicts:?}");
        // Stress makes sure of spills, on a machine with many registers too.
        let batch = batch.with_args(batch.args.with("-stress-regalloc=10"));
        score.add(Execution, &batch, "slot", "stack-slot-coloring");
    }
    score.expect_percent(85);
}

#[test]
fn runs_only_what_it_generated() {
    let file = cases(Execution, "riscv64", "pressure", &[], (1, 20)).alone(0);
    let text = file.text();
    let verdict = |args, text: &str| {
        let file = Batch::file(args, Language::Mir, text);
        oracle::check(REAL.context(), Execution, &file).unwrap()
    };
    assert_eq!(verdict(file.args.clone(), &text), Judgement::Passed);
    assert_eq!(
        verdict(file.args.clone(), &text.replace('\n', "\r\n")),
        Judgement::Passed
    );
    for (old, new) in [
        ("PseudoRET", "EBREAK\n    PseudoRET"),
        ("--- |\n", "--- |\n  module asm \"ecall\"\n"),
        ("# PROGRAM: ", "# PROGRAM: 1 "),
        ("# PROGRAM: ", "# "),
    ] {
        let verdict = verdict(file.args.clone(), &text.replace(old, new));
        assert!(
            matches!(verdict, Judgement::Invalid(_)),
            "{new}: {verdict:?}"
        );
    }
    for option in ["-start-after=greedy", "-mattr=+m", "-disable-machine-cse"] {
        let verdict = verdict(file.args.with(option), &text);
        assert!(
            matches!(verdict, Judgement::Invalid(_)),
            "{option}: {verdict:?}"
        );
    }
}

/// An llc whose `machine-sink` makes a loop longer. A run that stops before that pass cannot resume
/// after it, and is left to the real llc.
const LONGER_LOOPS: &str = r#"
case "$*" in
*-O0* | *-stop-before=machine-sink*) exec "$LLC" "$@" ;;
*-start-after=finalize-isel*) input=$(cat) ;;
*) exec "$LLC" "$@" ;;
esac
first=$(echo "$*" | sed 's/-stop-before=[^ ]*//; s/-filetype=[a-z]*//')
rest=$(echo "$*" | sed 's/-start-after=finalize-isel/-start-after=machine-sink/')
printf '%s\n' "$input" | "$LLC" $first -stop-after=machine-sink |
    awk -v fault=count -v resumes=yes -v planted=/dev/null -f "$AWK_FILE" |
    "$LLC" $rest 2>/dev/null || printf '%s\n' "$input" | "$LLC" "$@"
"#;

#[test]
fn a_failure_is_narrowed_and_reduced_and_its_run_lines_show_it() {
    let harness = wrapped("longer-loops", LONGER_LOOPS);
    let batch = cases(Execution, "aarch64", "pressure", &[], (12, 40));
    let verdicts = oracle::judge(harness.context(), Execution, &batch).unwrap();
    let index = verdicts
        .iter()
        .position(|verdict| verdict.is_bad())
        .unwrap();
    let confirmed =
        mirfuzz_triage::confirm(harness.context(), Execution, &batch, index..=index, None)
            .unwrap()
            .unwrap();
    let (file, failure) = (confirmed.file, confirmed.crash.failure);
    assert_eq!(failure.signature.pass, "Machine code sinking");
    assert!(
        failure.log.contains("With the argument 0x"),
        "{}",
        failure.log
    );
    assert!(failure.log.contains(" when minimal, 0x"), "{}", failure.log);

    let budget = Budget {
        jobs: NonZero::<usize>::MIN,
        deadline: None,
    };
    let reduced = mirfuzz_triage::reduce(harness.context(), &file, &failure, budget, None)
        .unwrap()
        .remove(0);
    let program = reduced
        .text
        .lines()
        .find_map(|line| line.strip_prefix("# PROGRAM: "));
    assert_eq!(
        program.unwrap().split(' ').count(),
        2,
        "a style and a loop: {program:?}"
    );

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("test.mir"), &reduced.text).unwrap();
    let commands = reduced
        .text
        .lines()
        .filter_map(|line| line.strip_prefix("# RUN: "));
    // The wrapper reads standard input only.
    let piped = |line: &str| match line.strip_suffix(" %s") {
        Some(command) => command.replace(" -o ", " -x=mir -o - - < %s > "),
        None => line.to_owned(),
    };
    let script = Vec::from_iter(commands.map(piped)).join("\n");
    let script = script.replace("%s", "test.mir").replace("%t", "./t");
    let run = |llc: &Path| {
        let path = format!(
            "{}:{}",
            REAL.llvm
                .tool("ld.lld")
                .unwrap()
                .parent()
                .unwrap()
                .display(),
            std::env::var("PATH").unwrap()
        );
        let script = format!("llc() {{ \"$0\" \"$@\"; }}; set -e\n{script}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).arg(llc).env("PATH", path);
        shell.current_dir(folder.path()).output().unwrap()
    };
    let (real, faulty) = (run(REAL.llvm.llc()), run(harness.llvm.llc()));
    assert!(real.status.success(), "{real:?}");
    assert!(
        String::from_utf8_lossy(&faulty.stdout).contains("differ"),
        "{faulty:?}"
    );
}
