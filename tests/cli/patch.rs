//! What a developer does after changing a pass. A hidden option of llc stands for the patch.

use std::fs;

use serde_json::Value;

use crate::check::GOOD;
use crate::reduce::{FAILING, read};
use crate::support::{Folder, LLC, Ran};

const FUZZ: [&str; 6] = ["fuzz", "--target", "aarch64", "--seed", "1", "--json"];
const PAIRING: &str = "aarch64-ldst-opt";
const NO_PAIRS: &str = "set -- -aarch64-load-store-scan-limit=0 \"$@\"";

/// Crashes in each function that has the opcode.
fn crash_on(opcode: &str, pass: &str) -> String {
    format!(
        r#"for last; do :; done; case $last in -) input=$(cat) ;; *) input=$(cat "$last") ;; esac
name=$(printf '%s\n' "$input" | awk '/^name:/ {{ name = $2 }} / {opcode} / {{ print name; exit }}')
if [ -n "$name" ]; then
    printf "LLVM ERROR: planted\n1.\tRunning pass '{pass}' on function '@%s'\n" "$name" >&2
    kill -ABRT $$
fi
printf '%s\n' "$input" | "$LLC" "$@"; exit"#
    )
}

fn fuzz(folder: &Folder, more: &[&str], status: i32) -> Value {
    folder
        .mirfuzz(&[&FUZZ, more].concat())
        .expect(status)
        .json()
}

fn titles(result: &Value) -> Vec<String> {
    let findings = result["findings"].as_array().unwrap().iter();
    let line = |found: &Value| {
        ["oracle", "pass", "title"]
            .map(|key| found[key].as_str().unwrap())
            .join(": ")
    };
    findings.map(line).collect()
}

#[test]
fn a_third_of_the_cases_are_changed_by_the_pass_that_is_aimed_at() {
    let options = [
        "--pass",
        PAIRING,
        "--scenario",
        "subregs",
        "--oracle",
        "verifier",
        "--cases",
        "200",
        "-j1",
        "--no-reduce",
    ];
    let reach = &fuzz(&Folder::new(), &options, 0)["passes"][PAIRING];
    assert!(
        reach["reached"].as_u64().unwrap() >= 190 && reach["changed"].as_u64().unwrap() >= 67,
        "{reach}"
    );
}

#[test]
fn a_pass_that_is_off_is_turned_on_and_a_wrong_name_gets_suggestions() {
    let folder = Folder::new();
    let generate = |pass| {
        folder.mirfuzz(&[
            "generate",
            "--target",
            "aarch64",
            "--scenario",
            "subregs",
            "--pass",
            pass,
        ])
    };
    let case = generate("aarch64-simdinstr-opt").expect(0).stdout;
    assert!(case.contains("-stop-after=aarch64-simdinstr-opt"), "{case}");
    let ran = generate("implicit-null-checks").expect(0);
    assert!(
        ran.stdout.contains(" -enable-implicit-null-checks "),
        "{}",
        ran.stdout
    );
    generate("aarch64-ldst-op").expect_error("did you mean aarch64-ldst-opt");
}

#[test]
fn the_users_options_reach_each_reproducer_that_needs_them() {
    let folder = Folder::new();
    let option = "-aarch64-load-store-scan-limit=7";
    folder.patched_llc(
        "llc",
        &format!(
            "case \"$*\" in *{option}*) {}\n;; esac",
            crash_on("RET_ReallyLR", "Mine")
        ),
    );
    let options = [
        "--llc",
        "./llc",
        "--scenario",
        "generic",
        "--oracle",
        "verifier",
        "--cases",
        "1",
        "--",
        option,
    ];
    let id = &fuzz(&folder, &options, 0)["findings"][0]["id"];
    let reproducer = folder
        .mirfuzz(&["repro", id.as_str().unwrap()])
        .expect(0)
        .stdout;
    assert!(
        reproducer.lines().next().unwrap().contains(option),
        "{reproducer}"
    );
    folder
        .mirfuzz(&["fuzz", "--", "-no-such-flag"])
        .expect_error("has no option `-no-such-flag`");
}

#[test]
fn only_what_the_old_build_passes_is_a_regression() {
    let folder = Folder::new();
    folder.patched_llc("old", &crash_on("SUBSWrr", "Old"));
    folder.patched_llc("new", &crash_on("(SUBSWrr|RET_ReallyLR)", "New"));
    let run = |llc: &str, against: &str, more: &[&str], status| {
        let database = format!("{}.db", more.concat().len() + llc.len() + against.len());
        let options = [
            "--scenario",
            "control-flow",
            "--cases",
            "20",
            "--no-reduce",
            "--fail-on-new",
            "--db",
            &database,
        ];
        titles(&fuzz(
            &folder,
            &[&options[..], &["--llc", llc, "--against", against], more].concat(),
            status,
        ))
    };
    let only = ["--regressions-only", "--oracle", "verifier"];
    assert_eq!(run("./new", "./old", &only, 1), ["verifier: New: planted"]);
    assert_eq!(run("./old", "./old", &only, 0), [""; 0]);
    let of_debug = ["--regressions-only", "--oracle", "debug"];
    assert_eq!(run("./old", "./old", &of_debug, 0), [""; 0]);
    let real = LLC.to_str().unwrap();
    assert_eq!(
        run(real, "./old", &["--oracle", "version"], 0),
        ["version: Old: fixed: planted"]
    );
    assert_eq!(
        run("./old", real, &["--oracle", "version,verifier"], 1),
        ["verifier: Old: planted"]
    );
}

#[test]
fn same_code_blames_the_first_pass_that_differs_and_its_reproducer_passes_on_the_old_build() {
    let folder = Folder::new();
    folder.patched_llc("new", NO_PAIRS);
    let options = [
        "--scenario",
        "subregs",
        "--cases",
        "5",
        "--same-code",
        "--against",
        LLC.to_str().unwrap(),
    ];
    assert_eq!(titles(&fuzz(&folder, &options, 0)), [""; 0]);
    let result = fuzz(
        &folder,
        &[&options[..], &["--llc", "./new", "--fail-on-new"]].concat(),
        1,
    );
    let pass = "AArch64 load / store optimization pass";
    assert_eq!(
        titles(&result),
        [format!(
            "version: {pass}: the two builds make different code"
        )]
    );
    let reproducer = folder
        .mirfuzz(&["repro", result["findings"][0]["id"].as_str().unwrap()])
        .expect(0)
        .stdout;
    assert!(!reproducer.contains("UNCONFIRMED"), "{reproducer}");
    folder.run_lines(&reproducer, &folder.path("new")).expect(1);
    folder.run_lines(&reproducer, &LLC).expect(0);
}

#[test]
fn a_file_of_known_failures_decides_what_is_new() {
    let folder = Folder::new();
    folder.patched_llc("llc", &crash_on("RET_ReallyLR", "Mine"));
    let options = [
        "--llc",
        "./llc",
        "--scenario",
        "subregs",
        "--oracle",
        "verifier",
        "--cases",
        "2",
        "--no-reduce",
        "--fail-on-new",
        "--known",
        "known.txt",
    ];
    folder.write("known.txt", "# Ours\n\naarch64 000000000000 gone\n");
    fuzz(&folder, &options, 1);
    let ran = folder
        .mirfuzz(&[&FUZZ[..], &options, &["--update-known"]].concat())
        .expect(0);
    assert!(
        ran.stderr
            .contains("not seen in this run: aarch64 000000000000 gone"),
        "{}",
        ran.stderr
    );
    fuzz(&folder, &options, 0);
    let known = read(&folder, "known.txt");
    assert!(
        known.starts_with("# Ours\n\n") && known.contains(" verifier: Mine: "),
        "{known}"
    );

    folder.write("good.mir", GOOD);
    let check = [
        "check",
        "good.mir",
        "--llc",
        "./llc",
        "--oracle",
        "verifier",
        "--known",
        "known.txt",
    ];
    assert!(
        folder
            .mirfuzz(&check)
            .expect(0)
            .stdout
            .contains("verifier: known: Mine")
    );
    folder.write("known.txt", &known.replace("aarch64", "x86_64"));
    folder.mirfuzz(&check).expect(1);
}

#[test]
fn a_folder_ends_in_one_entry_for_each_finding() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("tests/deeper")).unwrap();
    folder.write("tests/good.mir", GOOD);
    folder.write("tests/one.mir", FAILING);
    folder.write("tests/deeper/two.mir", FAILING);
    folder.write(
        "tests/error.mir",
        &GOOD.replace("RUN: ", "RUN: not ").replace("ADDWri", "GONE"),
    );
    folder.write("tests/other-tool.ll", "; RUN: opt %s\n");
    let result = folder
        .mirfuzz(&["check", "tests", "--json"])
        .expect(1)
        .json();
    assert_eq!(
        (&result["files"], &result["skipped"]),
        (&5.into(), &2.into())
    );
    let [finding] = &result["findings"].as_array().unwrap()[..] else {
        panic!("{result}");
    };
    assert_eq!(
        finding["files"],
        serde_json::json!(["tests/deeper/two.mir", "tests/one.mir"])
    );
    let update = [
        "check",
        "tests",
        "--oracle",
        "verifier",
        "--known",
        "known.txt",
        "--update-known",
    ];
    folder.mirfuzz(&update).expect(0);
    assert!(
        folder
            .mirfuzz(&update[..6])
            .expect(0)
            .stdout
            .contains("  known  ")
    );
}

#[test]
fn a_gap_that_changes_no_code_is_a_note_unless_its_oracle_is_named() {
    let folder = Folder::new();
    folder.write("good.mir", GOOD);
    let script = "case \"$*\" in *-run-pass=none*) \"$LLC\" \"$@\" | sed 's/^alignment: .*/alignment: 64/';; *) exec \"$LLC\" \"$@\";; esac";
    folder.faulty_llc("llc", script);
    let check = [
        "check",
        "good.mir",
        "--llc",
        "./llc",
        "--oracle",
        "roundtrip",
    ];
    let report = folder.mirfuzz(&check[..4]).expect(0).stdout;
    assert!(
        report.contains("note: `alignment` changes when read back"),
        "{report}"
    );
    folder.mirfuzz(&check).expect(1);
}

#[test]
fn a_regression_test_fails_before_the_fix_and_passes_after_it() {
    let folder = Folder::new();
    folder.patched_llc("before", &crash_on("ADDWri", "Mine"));
    folder.write(
        "crash.mir",
        &GOOD.replace(
            "-start-after=finalize-isel",
            "-start-after=finalize-isel -stop-after=machine-cse",
        ),
    );
    let write = |fixed: &str| {
        folder.mirfuzz(&[
            "regression-test",
            "crash.mir",
            "--llc",
            "./before",
            "--fixed",
            fixed,
            "-o",
            "my-fix.mir",
        ])
    };
    let report = write(LLC.to_str().unwrap()).expect(0).stdout;
    assert!(
        report.contains("before the fix: fails") && report.ends_with("after the fix: passes\n"),
        "{report}"
    );
    let test = read(&folder, "my-fix.mir");
    assert!(
        test.contains("; CHECK-LABEL: name: my_fix") && test.contains("ADDWri"),
        "{test}"
    );
    assert_eq!(
        test.lines().filter(|line| line.starts_with('#')).count(),
        2,
        "{test}"
    );
    folder.run_lines(&test, &LLC).expect(0);
    assert!(write("./before").expect(2).stderr.contains("is not fixed"));
}

#[test]
fn a_regression_test_of_wrong_code_is_ir_that_checks_the_assembly() {
    let folder = Folder::new();
    let script = r#"case "$*" in *-help* | *-O0*) exec "$LLC" "$@" ;; esac
for last; do :; done
case $last in *.ll) input=$(cat "$last") options=${*%"$last"} ;; *) input=$(cat) options=$* ;; esac
printf '%s\n' "$input" | sed 's/= ashr /= lshr /' | "$LLC" $options"#;
    folder.faulty_llc("before", script);
    folder.write("wrong.ll", "; RUN: llc -mtriple=x86_64-linux-gnu\n; ORACLE: execution\ndefine i32 @f(i32 %x) {\n  %r = ashr i32 %x, 3\n  ret i32 %r\n}\n");
    let fixed = LLC.to_str().unwrap();
    folder
        .mirfuzz(&[
            "regression-test",
            "wrong.ll",
            "--llc",
            "./before",
            "--fixed",
            fixed,
            "-o",
            "shift.ll",
        ])
        .expect(0);
    let test = read(&folder, "shift.ll");
    assert!(
        test.lines()
            .next()
            .unwrap()
            .ends_with("update_llc_test_checks.py")
            && test.contains("CHECK-LABEL: shift:")
            && test.contains("CHECK: sarl"),
        "{test}"
    );
    folder.run_lines(&test, &LLC).expect(0);
}

const UNSELECTABLE: &str = "\
target triple = \"x86_64\"
define i32 @f(i32 %a, i32 %b) {
  %c = mul i32 %a, %b
  %d = call i32 @llvm.x86.sse42.crc32.32.32(i32 %c, i32 %b)
  %e = sdiv i32 %d, %a
  ret i32 %e
}
";

#[test]
fn ir_is_reduced_to_ir() {
    let folder = Folder::new();
    folder.write("crash.ll", UNSELECTABLE);
    // Mips has passes between the IR's and selection, so `llc` can print MIR that holds nothing.
    folder.write("mips.ll", &UNSELECTABLE.replace("x86_64", "mips64el"));
    folder.mirfuzz(&["reduce", "mips.ll"]).expect(0);
    assert!(folder.path("mips.reduced.ll").exists() && !folder.path("mips.reduced.mir").exists());
    let as_mir = folder.mirfuzz(&["reduce", "mips.ll", "-o", "mips.mir"]);
    assert!(as_mir.expect(2).stderr.contains("fails only as IR"));
    folder
        .mirfuzz(&["reduce", "crash.ll", "-o", "small.ll"])
        .expect(0);
    let small = read(&folder, "small.ll");
    assert!(
        small.starts_with("; RUN: llc") && !small.contains("sdiv"),
        "{small}"
    );
    let ran = Ran::of(std::process::Command::new(&*LLC).arg(folder.path("small.ll")));
    assert!(
        ran.stderr.contains("Cannot select: intrinsic"),
        "{}",
        ran.stderr
    );

    folder.faulty_llc("divides", "grep -q sdiv \"$1\"");
    folder
        .mirfuzz(&["reduce", "crash.ll", "--test", "./divides"])
        .expect(0);
    let small = read(&folder, "crash.reduced.ll");
    assert!(small.contains("sdiv") && !small.contains("mul"), "{small}");
}
