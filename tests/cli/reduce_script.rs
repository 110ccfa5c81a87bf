//! `mirfuzz reduce --test`.

use std::fs;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::reduce::{FAILING, instructions, read};
use crate::support::{Folder, LLC, Ran};

fn folder_with(script: &str) -> Folder {
    let folder = Folder::new();
    folder.write("in.mir", FAILING);
    folder.faulty_llc("test.sh", script);
    folder
}

fn reduce(folder: &Folder, options: &[&str]) -> Ran {
    folder.mirfuzz(&[&["reduce", "in.mir", "--test", "test.sh"], options].concat())
}

/// The result, which must be valid and as small as one that multiplies can be.
#[track_caller]
fn expect_least(folder: &Folder) -> String {
    let text = read(folder, "in.reduced.mir");
    assert!(
        text.contains("IMUL32rr") && instructions(&text) <= 3,
        "{text}"
    );
    let verify = ["-mtriple=x86_64", "-run-pass=none", "-verify-machineinstrs"];
    let mut llc = Command::new(&*LLC);
    Ran::of(
        llc.args(verify)
            .args(["-o", "-"])
            .arg(folder.path("in.reduced.mir")),
    )
    .expect(0);
    text
}

fn wait_until(mut holds: impl FnMut() -> bool) {
    assert!((0..6000).any(|_| {
        sleep(Duration::from_millis(10));
        holds()
    }));
}

#[test]
fn scripts_for_llvm_reduce_and_cvise_give_one_result() {
    let scripts: [(_, &[&str]); 3] = [
        (r#"grep -q "$1" "$2""#, &["--test-arg", "IMUL32rr", "-j1"]),
        ("grep -q IMUL32rr in.mir", &["-j3"]),
        // llvm-reduce runs a script in the user's own folder.
        (r#"grep -qf pattern "$1""#, &[]),
    ];
    let results = scripts.map(|(script, options)| {
        let folder = folder_with(script);
        folder.write("pattern", "IMUL32rr\n");
        reduce(&folder, options).expect(0);
        assert_eq!(read(&folder, "in.mir"), FAILING);
        expect_least(&folder)
    });
    assert!(results.iter().all(|result| *result == results[0]));
    assert!(results[0].starts_with("# RUN: llc -mtriple=x86_64"));
}

#[test]
fn the_result_is_valid_even_if_the_script_does_not_care() {
    let folder = folder_with(r#"grep -q 'implicit \$sgpr48' "$1""#);
    // Only the key makes it right to read these registers, which nothing defines.
    let reads_reserved = "\
# RUN: llc -mtriple=amdgcn -mcpu=gfx908 -run-pass=none -o - %s
---
name: f
tracksRegLiveness: true
machineFunctionInfo:
  scratchRSrcReg: '$sgpr48_sgpr49_sgpr50_sgpr51'
  waveLimiter: true
body: |
  bb.0:
    S_NOP 1
    S_NOP 0, implicit $sgpr48_sgpr49_sgpr50_sgpr51
    S_ENDPGM 0
...
";
    folder.write("in.mir", reads_reserved);
    reduce(&folder, &[]).expect(0);
    let text = read(&folder, "in.reduced.mir");
    assert!(
        text.contains("scratchRSrcReg") && !text.contains("waveLimiter"),
        "{text}"
    );
    assert_eq!(instructions(&text), 2, "{text}");
}

#[test]
fn a_test_that_hangs_is_ended_with_its_children() {
    let script = r#"grep -q IMUL32rr "$2" || exit 1
grep -q harmless "$2" || ! mkdir "$1.once" || { sleep 600 & echo $! >"$1"; wait; }"#;
    let folder = folder_with(script);
    let note = folder.path("pid");
    let options = ["--timeout", "2s", "--test-arg", note.to_str().unwrap()];
    reduce(&folder, &options).expect(0);
    expect_least(&folder);
    let stat = format!("/proc/{}/stat", read(&folder, "pid").trim());
    wait_until(|| fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z")));
}

#[test]
fn a_signal_loses_nothing() {
    for (signal, status) in [("-INT", Some(130)), ("-KILL", None)] {
        // It stalls once the other function is gone, for as long as its parent lives.
        let script = r#"grep -q IMUL32rr "$2" || exit 1
grep -q 'stack:' "$2" || { touch "$1"; while kill -0 $PPID; do sleep 0.1; done; }"#;
        let folder = folder_with(script);
        let stalled = folder.path("stalled");
        let mut command = folder.command(&["reduce", "in.mir", "-j1", "--test", "test.sh"]);
        command.arg("--test-arg").arg(&stalled);
        command.env("TMPDIR", folder.path(""));
        let quiet = command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = quiet.spawn().unwrap();
        wait_until(|| stalled.exists());
        let kill = format!("kill {signal} {}", child.id());
        Ran::of(Command::new("sh").args(["-c", &kill])).expect(0);
        assert_eq!(child.wait().unwrap().code(), status);
        let text = read(&folder, "in.reduced.mir");
        assert!(text.contains("IMUL32rr"), "{text}");
        assert!(instructions(&text) < instructions(FAILING), "{text}");
    }
}

#[test]
fn a_test_that_cannot_guide_is_named() {
    let error = |script, text| {
        let folder = folder_with(script);
        let note = folder.path("note");
        let options = ["--timeout", "1s", "--test-arg", note.to_str().unwrap()];
        reduce(&folder, &options).expect_error(text);
        assert!(!folder.path("in.reduced.mir").exists());
    };
    error("echo no such thing >&2; exit 1", "is not interesting");
    error("exit 0", "even an empty file");
    error("sleep 600", "raise --timeout");
    error(r#"mkdir "$1""#, "flaky");
    let missing = ["reduce", "in.mir", "--test", "missing.sh"];
    folder_with("").mirfuzz(&missing).expect_error("missing.sh");
}
