//! Miscompiles that people reported against LLVM 22, and correct functions one edit away.

use std::fs;

use crate::shared;
use crate::support::Folder;

#[test]
fn each_is_reported_and_blamed() {
    let folder = Folder::new();
    for (number, pass) in [
        (189054, "Expand IR instructions"),
        (199261, "GlobalISel (x86-64)"),
        (207254, "SelectionDAG (riscv64)"),
        (219827, "X86 cmov Conversion"),
        (220542, "SelectionDAG (x86-64)"),
    ] {
        let file = shared(&format!("known-bugs/{number}.ll"));
        let args = ["check", file.to_str().unwrap(), "--oracle", "execution"];
        let found = folder.mirfuzz(&args).expect(1).stdout;
        let line = format!("execution: FAILED: {pass}: ");
        assert!(found.starts_with(&line), "{number}: {found}");
    }
}

#[test]
fn their_neighbours_are_not() {
    let (folder, mut passed) = (Folder::new(), 0);
    for entry in fs::read_dir(shared("known-bugs/near")).unwrap() {
        let file = entry.unwrap().path();
        let args = ["check", file.to_str().unwrap(), "--oracle", "execution"];
        passed += usize::from(folder.mirfuzz(&args).expect(0).stdout == "execution: passed\n");
    }
    // One needs AVX10.2, which few hosts have.
    assert!(passed >= 3);
}

#[test]
fn those_of_machine_passes_are_seen_in_the_passes_own_work() {
    let folder = Folder::new();
    for (name, oracle, pass) in [
        ("177126.mir", "execution", "Machine Outliner"),
        ("196468.ll", "value-flow", "Merge disjoint stack slots"),
        ("199892.ll", "value-flow", "Control Flow Optimizer"),
        ("213419.ll", "value-flow", "Greedy Register Allocator"),
        ("222832.ll", "value-flow", "Two-Address instruction pass"),
    ] {
        let file = shared(&format!("known-bugs/{name}"));
        let found = folder.mirfuzz(&["check", file.to_str().unwrap(), "--oracle", oracle]);
        let line = format!("{oracle}: FAILED: {pass}: ");
        assert!(found.stdout.starts_with(&line), "{name}: {found:?}");
    }
}
