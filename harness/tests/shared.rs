//! The `value-flow` oracle on inputs with a known answer, which are in `$MIRFUZZ_SHARED`.

#[allow(dead_code)]
#[path = "harness/support.rs"]
mod support;

use std::path::Path;

use mirfuzz_finding::Oracle::ValueFlow;
use mirfuzz_harness::{Batch, Verdict};
use mirfuzz_llvm::{Args, Language};

use support::{FAULTY, REAL};

fn file(path: &str, args: &str) -> Batch {
    let shared =
        std::env::var_os("MIRFUZZ_SHARED").expect("MIRFUZZ_SHARED names the shared folder");
    let text = std::fs::read_to_string(Path::new(&shared).join(path)).unwrap();
    Batch::file(Args::new(args.split(' ')), Language::Mir, text)
}

#[test]
fn names_the_register_and_both_values_of_a_broken_copy_chain() {
    let mut file = file(
        "cases/copy-chain-wrong-value.mir",
        "-mtriple=aarch64 -run-pass=machine-cp",
    );
    assert_eq!(REAL.check_one(ValueFlow, &file).unwrap(), Verdict::Passed);
    file.args = file.args.with("-enable-spill-copy-elim");
    let verdict = REAL.check_one(ValueFlow, &file).unwrap();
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
    assert_eq!(FAULTY.check_one(ValueFlow, &file).unwrap(), Verdict::Passed);
    file.args = file.args.with("-plant=kill:virtregrewriter,2");
    let verdict = FAULTY.check_one(ValueFlow, &file).unwrap();
    let failure = verdict.failure().unwrap();
    assert_eq!(failure.signature.pass, "Virtual Register Rewriter");
    assert!(
        failure.log.contains("$vgpr3 should hold"),
        "{}",
        failure.log
    );
}
