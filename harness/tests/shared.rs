//! The `value-flow` oracle on inputs with a known answer, which are in `$MIRFUZZ_SHARED`.

#[allow(dead_code)]
#[path = "harness/support.rs"]
mod support;

use std::path::Path;

use mirfuzz_finding::Oracle::ValueFlow;
use mirfuzz_finding::script::Script;
use mirfuzz_llvm::{Args, Language};
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::{Batch, Judgement};

use support::{FAULTY, REAL};

fn read(path: &str) -> String {
    let shared =
        std::env::var_os("MIRFUZZ_SHARED").expect("MIRFUZZ_SHARED names the shared folder");
    String::from_utf8_lossy(&std::fs::read(Path::new(&shared).join(path)).unwrap()).into_owned()
}

fn file(path: &str, args: &str) -> Batch {
    Batch::file(Args::new(args.split(' ')), Language::Mir, read(path))
}

/// Under its first `RUN:` line.
fn test_file(path: &str) -> Option<Batch> {
    let text = read(path);
    Some(Batch::file(
        Args::from_run_line(&text)?,
        Language::Mir,
        text,
    ))
}

#[test]
fn wrong_code_of_late_passes_has_a_reproducer_that_shows_it() {
    let reports = [
        (
            "value-flow-passes-clobber-in-prologue",
            "Prologue/Epilogue Insertion & Frame Finalization",
        ),
        ("branch-folder-undef-missed", "Control Flow Optimizer"),
    ];
    for (name, pass) in reports {
        let file = test_file(&format!("reports/{name}.mir")).unwrap();
        let crash = mirfuzz_triage::confirm(REAL.context(), ValueFlow, &file, 0..=0, None)
            .unwrap()
            .unwrap()
            .crash;
        assert_eq!(crash.failure.signature.pass, pass);
        let script = Script::read(&crash.reproducers[0].text);
        assert_eq!(script.unconfirmed, None);
        assert!(!script.wrong_code.is_empty());
    }
}

/// Those that list their passes. With `MIRFUZZ_PIPELINES` also those that run a part of a pipeline,
/// which take ten times as long.
#[test]
fn llvm_s_own_tests_draw_no_report() {
    let manifest = read("llvm-tests/manifest.tsv");
    let rows = manifest.lines().map(|row| Vec::from_iter(row.split('\t')));
    let (mut passed, mut unknown, mut reported) = (0, 0, Vec::new());
    // All of them take minutes.
    let step = if std::env::var_os("MIRFUZZ_PIPELINES").is_some() {
        1
    } else {
        5
    };
    for path in rows
        .filter(|row| row[2] == "valid")
        .map(|row| row[0])
        .step_by(step)
    {
        let is_taken = |file: &Batch| {
            !file.args.runs_pipeline() || std::env::var_os("MIRFUZZ_PIPELINES").is_some()
        };
        let file = test_file(&format!("llvm-tests/{path}")).filter(is_taken);
        // Some have options that this LLVM lacks.
        match file.and_then(|file| {
            oracle::check(
                REAL.context(),
                ValueFlow,
                &oracle::prepare(REAL.context(), ValueFlow, file).ok()?,
            )
            .ok()
        }) {
            Some(Judgement::Passed) => passed += 1,
            Some(Judgement::Skipped(reason)) if reason.starts_with("unknown") => {
                println!("{path}: {reason}");
                unknown += 1;
            }
            Some(Judgement::Failed(failure)) => {
                reported.push(format!("{path}: {}\n{}", failure.signature, failure.log))
            }
            _ => {}
        }
    }
    println!("{passed} passed, {unknown} unknown");
    assert!(reported.is_empty(), "{}", reported.join("\n"));
    assert!(passed > 20 && unknown * 10 < passed + unknown);
}

#[test]
fn a_dead_write_of_a_register_that_is_not_yet_saved_may_go() {
    let file = test_file("llvm-tests/CodeGen/MIR/AMDGPU/stack-id-assert.mir").unwrap();
    assert_eq!(
        oracle::check(REAL.context(), ValueFlow, &file)
            .unwrap()
            .failure(),
        None
    );
}

#[test]
fn names_the_register_and_both_values_of_a_broken_copy_chain() {
    let mut file = file(
        "cases/copy-chain-wrong-value.mir",
        "-mtriple=aarch64 -run-pass=machine-cp",
    );
    assert_eq!(
        oracle::check(REAL.context(), ValueFlow, &file).unwrap(),
        Judgement::Passed
    );
    file.args = file.args.with("-enable-spill-copy-elim");
    let verdict = oracle::check(REAL.context(), ValueFlow, &file).unwrap();
    let failure = verdict.failure().unwrap();
    assert_eq!(failure.signature.pass, "Machine Copy Propagation Pass");
    let values = "$w13 should hold the value that $w13 had on entry\n\
        but it holds the value that $w23 had on entry\n";
    assert!(failure.log.ends_with(values), "{}", failure.log);
}

#[test]
fn catches_the_lost_kill_of_an_undefined_identity_copy() {
    let mut file = file(
        "llvm-tests/key/virtregrewrite-undef-identity-copy.mir",
        "-mtriple=amdgcn-amd-amdhsa -start-before=greedy,0 -stop-after=virtregrewriter,2",
    );
    assert_eq!(
        oracle::check(FAULTY.context(), ValueFlow, &file).unwrap(),
        Judgement::Passed
    );
    file.args = file.args.with("-plant=kill:virtregrewriter,2");
    let verdict = oracle::check(FAULTY.context(), ValueFlow, &file).unwrap();
    let failure = verdict.failure().unwrap();
    assert_eq!(failure.signature.pass, "Virtual Register Rewriter");
    assert!(
        failure.log.contains("$vgpr3 should hold"),
        "{}",
        failure.log
    );
}
