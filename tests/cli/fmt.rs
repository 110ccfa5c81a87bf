//! `mirfuzz fmt`, with no LLVM to be found.

use std::fs::File;

use crate::support::{Folder, Ran};

const LOOSE: &str = "\
# RUN: llc -mtriple=x86_64 -run-pass=none -o - %s | FileCheck %s
---
name: f
legalized: false
myOwnKey: 7
registers:
  - { id: 0, class: gr32, preferred-register: '' }
frameInfo: { savePoint: '', hasCalls: false }
body: |
 bb.0:
  ; CHECK: MOV32ri
  %0=MOV32ri   1
  RET 0,%0
";

const SIMPLIFIED: &str = "\
# RUN: llc -mtriple=x86_64 -run-pass=none -o - %s | FileCheck %s
---
name:            f
myOwnKey:        7
body:             |
  bb.0:
    ; CHECK: MOV32ri
    %0:gr32 = MOV32ri 1
    RET 0, %0
...
";

fn fmt(text: &str, options: &[&str]) -> Ran {
    let folder = Folder::new();
    folder.write("test.mir", text);
    let mut command = folder.command(&[&["fmt", "test.mir"], options].concat());
    Ran::of(command.env("PATH", "").env_remove("MIRFUZZ_LLC"))
}

#[test]
fn comments_and_keys_stay_and_a_second_run_changes_nothing() {
    let once = fmt(LOOSE, &[]).expect(0).stdout;
    for kept in [
        "# RUN: llc",
        "    ; CHECK: MOV32ri\n    %0 = MOV32ri 1\n",
        "legalized:",
        "myOwnKey:",
        "savePoint:",
    ] {
        assert!(once.contains(kept), "{kept} is not in\n{once}");
    }
    assert_eq!(fmt(&once, &[]).expect(0).stdout, once);
}

#[test]
fn simplify_leaves_only_what_llvm_cannot_fill_in() {
    assert_eq!(fmt(LOOSE, &["--simplify"]).expect(0).stdout, SIMPLIFIED);
}

#[test]
fn standard_input_saved_on_windows_gives_the_same() {
    let folder = Folder::new();
    let windows = format!("\u{feff}{}", LOOSE.trim_end().replace('\n', "  \r\n"));
    let input = File::open(folder.write("test.mir", &windows)).unwrap();
    let ran = Ran::of(folder.command(&["fmt", "-", "--simplify"]).stdin(input));
    assert_eq!(ran.expect(0).stdout, SIMPLIFIED);
}

#[test]
fn an_error_shows_its_line_with_a_caret() {
    let ran = fmt(&LOOSE.replace("0,%0", "0, %stack.2"), &[]).expect(1);
    let expected = "test.mir:13:10: error: use of undefined stack object '%stack.2'\n  RET 0, %stack.2\n         ^\n";
    assert_eq!((&*ran.stdout, &*ran.stderr), ("", expected));
}

#[test]
fn a_missing_file_is_no_rejected_file() {
    Folder::new()
        .mirfuzz(&["fmt", "none.mir"])
        .expect_error("cannot read none.mir");
}
