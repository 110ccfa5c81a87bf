//! Each oracle stays quiet on good code, and fails when a wrapper around llc plants its fault.

use crate::support::{Folder, LLC, Ran};

pub(crate) const GOOD: &str = "\
# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -o - %s | FileCheck %s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0
    %0:gpr32common = COPY $w0
    %1:gpr32sp = ADDWri %0, 42, 0
    $w0 = COPY %1
    RET_ReallyLR implicit $w0
...
";

/// Checks `GOOD` under an llc that is `script`, and returns the finding's pass and title.
fn planted(oracle: &str, script: &str) -> String {
    let folder = Folder::new();
    folder.write("good.mir", GOOD);
    folder.faulty_llc("llc", script);
    let args = [
        "check",
        "good.mir",
        "--llc",
        "./llc",
        "--timeout",
        "1s",
        "--json",
        "--oracle",
        oracle,
    ];
    let mut command = folder.command(&args);
    command
        .arg("--against")
        .arg(&*LLC)
        .env("MIRFUZZ_CACHE", folder.path("cache"));
    let finding = &Ran::of(&mut command).expect(1).json()["findings"][0];
    assert_eq!(finding["oracle"], oracle);
    format!(
        "{}: {}",
        finding["pass"].as_str().unwrap(),
        finding["title"].as_str().unwrap()
    )
}

/// An llc that is real, except that it runs `action` when its options hold `text`.
fn when(text: &str, action: &str) -> String {
    format!("case \"$*\" in *{text}*) {action};; *) exec \"$LLC\" \"$@\";; esac")
}

const CHANGE_THE_CODE: &str = "\"$LLC\" \"$@\" | sed 's/, 42,/, 43,/'";

#[test]
fn good_code_passes_every_oracle_however_it_was_saved() {
    let folder = Folder::new();
    let windows = format!("\u{feff}{}", GOOD.trim_end().replace('\n', "\r\n"));
    for text in [GOOD, &windows] {
        folder.write("good.mir", text);
        let ran = folder
            .mirfuzz(&["check", "good.mir", "--against", LLC.to_str().unwrap()])
            .expect(0);
        for oracle in [
            "verifier",
            "roundtrip",
            "split",
            "debug",
            "determinism",
            "version",
            "emission",
        ] {
            assert!(
                ran.stdout.contains(&format!("{oracle}: passed")),
                "{}",
                ran.stdout
            );
        }
    }
}

#[test]
fn verifier_sees_a_signal() {
    assert_eq!(
        planted("verifier", &when("-start-after", "kill -SEGV $$")),
        "llc: SIGSEGV"
    );
}

#[test]
fn verifier_sees_a_hang() {
    let spin = when("-start-after", "while :; do :; done");
    assert_eq!(planted("verifier", &spin), "llc: does not finish");
}

#[test]
fn roundtrip_sees_text_that_does_not_parse() {
    let script = when("-start-after", "\"$LLC\" \"$@\" | sed s/ADDWri/NO_SUCH/");
    assert_eq!(
        planted("roundtrip", &script),
        "MIR parser: cannot read what LLVM printed: unknown machine instruction name 'NAME'"
    );
}

#[test]
fn roundtrip_sees_a_change() {
    let script = when("-run-pass=none", CHANGE_THE_CODE);
    assert_eq!(
        planted("roundtrip", &script),
        "MIR parser: `body` changes when read back"
    );
}

#[test]
fn split_sees_a_change_after_resuming() {
    let script = when("-start-before", CHANGE_THE_CODE);
    assert_eq!(
        planted("split", &script),
        "llc: the code differs after resuming from MIR"
    );
}

#[test]
fn split_does_not_blame_resuming_for_a_crash_before_the_cut() {
    let folder = Folder::new();
    folder.write("good.mir", GOOD);
    let check = |options: &str| {
        let crash = when(options, "echo 'Stack dump:' >&2; kill -SEGV $$");
        folder.faulty_llc("llc", &crash);
        let mut command =
            folder.command(&["check", "good.mir", "--oracle", "split", "--llc", "./llc"]);
        let own = [
            "-mtriple=aarch64",
            "-start-after=finalize-isel",
            "-stop-before=prologepilog",
        ];
        Ran::of(command.arg("--").args(own)).stdout
    };
    let before = check("-stop-before=prologepilog*-x=mir");
    assert!(
        before.contains("split: skipped: llc fails") && !before.contains("resumed"),
        "{before}"
    );
    let after = check("-start-before=prologepilog*-x=mir");
    assert!(after.contains("only when resumed: SIGSEGV"), "{after}");
}

#[test]
fn debug_names_the_first_pass_that_differs() {
    let script = r#"input=$(cat)
case "$input" in
  *DBG_VALUE*) printf '%s\n' "$input" | "$LLC" "$@" 2>&1 >out.$$ |
                 sed '/Dump After Register Coalescer/,$s/, 42,/, 43,/' >&2
               sed 's/, 42,/, 43,/' out.$$;;
  *) printf '%s\n' "$input" | "$LLC" "$@";;
esac"#;
    assert_eq!(
        planted("debug", script),
        "Register Coalescer: debug information changes the code"
    );
}

#[test]
fn determinism_sees_output_that_varies() {
    let script = "\"$LLC\" \"$@\" | sed \"s/#42/#$$/\"";
    assert_eq!(
        planted("determinism", script),
        "llc: two runs give different output"
    );
}

#[test]
fn emission_sees_each_way_in_which_an_object_and_its_assembly_part() {
    let refuses = "echo 'LLVM ERROR: fixup value out of range' >&2; exit 1";
    let misprints = "\"$LLC\" \"$@\" | sed 's/#42/#5000000/'";
    let encodes = "sed 's/, 42,/, 43,/' | \"$LLC\" \"$@\"";
    for (script, title) in [
        (
            when("-start-after*-filetype=obj", refuses),
            "no object is written: LLVM ERROR: fixup value out of range",
        ),
        (when("-start-after", misprints), "does not assemble: "),
        (
            when("-start-after*-filetype=obj", encodes),
            "the object and the assembly differ at add",
        ),
    ] {
        let found = planted("emission", &script);
        assert!(
            found.starts_with("AArch64 Assembly Printer: ") && found.contains(title),
            "{found}"
        );
    }
}

#[test]
fn pass_manager_names_the_pass_that_differs_and_its_lines_pass_once_that_is_mended() {
    let folder = Folder::new();
    let listed = GOOD.replace("-start-after=finalize-isel", "-run-pass=machine-cse");
    folder.write("good.mir", &listed);
    folder.faulty_llc("llc", &when("-passes", CHANGE_THE_CODE));
    let check = ["check", "good.mir", "--oracle", "pass-manager"];
    let real = folder.mirfuzz(&check).expect(0).stdout;
    assert_eq!(real, "pass-manager: passed\n");
    let faulty = folder.mirfuzz(&[&check[..], &["--llc", "./llc"]].concat());
    let expected = "FAILED: Machine Common Subexpression Elimination: the two pass managers";
    assert!(faulty.expect(1).stdout.contains(expected));

    let reduce = ["reduce", "--llc", "./llc", "-o", "-"];
    let reduced = folder.mirfuzz(&[&reduce[..], &check[1..]].concat());
    folder.run_lines(&reduced.expect(0).stdout, &LLC).expect(0);
}

#[test]
fn version_sees_a_regression() {
    assert_eq!(
        planted("version", &when("-start-after", "kill -SEGV $$")),
        "llc: regression: SIGSEGV"
    );
}

#[test]
fn version_takes_a_parse_error_for_dialect() {
    let folder = Folder::new();
    folder.write("good.mir", GOOD);
    folder.faulty_llc("other", "sed s/ADDWri/NO_SUCH/ | \"$LLC\" \"$@\"");
    let ran = folder.mirfuzz(&[
        "check",
        "good.mir",
        "--oracle",
        "version",
        "--against",
        "./other",
    ]);
    assert!(ran.expect(0).stdout.starts_with("version: skipped"));
}

#[test]
fn the_gate_verifies_with_live_intervals_once_ssa_is_left() {
    let folder = Folder::new();
    let reads_an_undefined_lane = "---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    undef %0.qsub0:qq = MOVIv16b_ns 1
    HINT 0, implicit %0.qsub1
    RET_ReallyLR
";
    folder.write("lanes.mir", reads_an_undefined_lane);
    let options = [
        "-mtriple=aarch64",
        "-enable-subreg-liveness",
        "-run-pass=register-coalescer",
    ];
    let ran = folder.mirfuzz(&[&["check", "lanes.mir", "--"], &options[..]].concat());
    ran.expect_error("-run-pass=liveintervals");
}

#[test]
fn bad_input_gets_one_clear_line() {
    let folder = Folder::new();
    folder.write("notes.txt", "Dear diary,\nno MIR today.\n");
    folder.write("typo.mir", &GOOD.replace("ADDWri", "ADDWry"));
    folder.write("bare.mir", GOOD.split_once('\n').unwrap().1);
    folder.write("good.mir", GOOD);
    let error = |args: &[&str], text| {
        folder
            .mirfuzz(&[&["check"], args].concat())
            .expect_error(text)
    };
    error(&["notes.txt"], "notes.txt: error: not a MIR file");
    error(&["missing.mir"], "cannot read missing.mir");
    error(
        &["typo.mir"],
        "typo.mir:9:18: error: unknown machine instruction name 'ADDWry'",
    );
    error(&["bare.mir"], "no RUN: line");
    error(&["good.mir", "--", "-mtriple=z80"], "z80");
    error(
        &["good.mir", "--", "-mtriple=aarch64", "-no-such-option"],
        "-no-such-option",
    );
    error(&["good.mir", "--oracle", "version"], "--against");
    error(&["good.mir", "--llc", "./missing"], "cannot run ./missing");
    error(&["good.mir", "--llc", "true"], "is not LLVM's llc");
}
