//! Exit status 0 means tested and clean.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::check::GOOD;
use crate::server::{FAILING, Server, crash, plant_crash};
use crate::support::{Folder, LLC};

const FUZZ: [&str; 4] = [
    "fuzz",
    "--target=aarch64",
    "--oracle=verifier",
    "--fail-on-new",
];

#[test]
fn a_campaign_that_is_stopped_is_not_clean() {
    let folder = Folder::new();
    folder.faulty_llc(
        "llc",
        "case \"$*\" in *-start-*) sleep 60 ;; esac\nexec \"$LLC\" \"$@\"",
    );
    let mut command = folder.command(&FUZZ);
    let mut child = command
        .args(["--llc=./llc", "--time=1h"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().starts_with("Fuzzing"));
    // SAFETY: it takes no pointer, and the child is not yet reaped.
    unsafe { libc::kill(child.id().cast_signed(), libc::SIGTERM) };
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_campaign_that_judges_nothing_says_why() {
    let folder = Folder::new();
    folder.write("bad.mir", &GOOD.replace("ADDWri", "GONE"));
    let ran = folder
        .mirfuzz(
            &[
                &FUZZ[..],
                &["--corpus=bad.mir", "--no-generate", "--cases=6", "--json"],
            ]
            .concat(),
        )
        .expect(2);
    assert!(
        ran.stderr.contains("no case was judged") && ran.stderr.contains("corpus"),
        "{ran:?}"
    );
    assert_eq!(
        ran.json()["oracles"],
        json!({"verifier": {"cases": 6, "judged": 0, "findings": 0}})
    );
}

#[test]
fn a_file_without_code_is_not_clean() {
    let folder = Folder::new();
    folder.write(
        "empty.ll",
        "; RUN: llc -mtriple=aarch64 %s\ndeclare void @f()\n",
    );
    folder
        .mirfuzz(&["check", "empty.ll"])
        .expect_error("nothing to judge");
    folder.write(
        "data.ll",
        "; RUN: llc -mtriple=aarch64 %s\n@data = global i8 1\n",
    );
    let lines = folder
        .mirfuzz(&["check", "data.ll", "--oracle=verifier,split"])
        .expect(0)
        .stdout;
    assert_eq!(
        lines,
        "verifier: passed\nsplit: skipped: the file has no function\n"
    );
}

#[test]
fn each_llc_of_a_line_is_judged_on_what_it_reads() {
    let folder = Folder::new();
    plant_crash(&folder);
    let body = FAILING.split_once('\n').unwrap().1;
    let (loading, crashing) = (
        "llc -mtriple=aarch64 -run-pass=none %s",
        "llc -mtriple=aarch64 -start-after=finalize-isel",
    );
    for line in [
        format!("{loading} -o - | {crashing} -x mir"),
        format!("{loading} -o %t.mir && {crashing} %t.mir"),
        format!("{loading} && {crashing} %s"),
    ] {
        folder.write("a.mir", &format!("# RUN: {line}\n{body}"));
        let lines = folder
            .mirfuzz(&[
                "check",
                "a.mir",
                "--llc=./crashing-llc",
                "--oracle=verifier",
            ])
            .expect(1)
            .stdout;
        assert!(
            lines.contains("verifier: passed\n") && lines.contains("verifier: FAILED"),
            "{lines}"
        );
        folder
            .mirfuzz(&["check", "a.mir", "--oracle=verifier"])
            .expect(0);
    }
}

#[test]
fn a_failure_that_another_oracle_meets_is_reported() {
    let folder = Folder::new();
    folder.write(
        "a.ll",
        "; RUN: llc -mtriple=aarch64 %s\ndefine void @f() { ret void }\n",
    );
    for (when, fault, title) in [
        ("-start-after*-x=mir", "kill -SEGV $$", "SIGSEGV"),
        ("-run-pass=none*-x=mir", "kill -SEGV $$", "SIGSEGV"),
        (
            "-start-after*-x=mir",
            "while :; do :; done",
            "does not finish",
        ),
    ] {
        folder.faulty_llc(
            "llc",
            &format!("case \"$*\" in *{when}*) {fault} ;; esac\nexec \"$LLC\" \"$@\""),
        );
        let ran = folder
            .mirfuzz(&[
                "check",
                "a.ll",
                "--llc=./llc",
                "--timeout=1s",
                "--oracle=verifier,debug",
            ])
            .expect(1);
        assert!(
            ran.stdout.starts_with("debug: skipped: llc fails"),
            "{ran:?}"
        );
        assert!(
            ran.stdout
                .lines()
                .any(|line| line.starts_with("verifier: FAILED") && line.contains(title)),
            "{ran:?}"
        );
    }
}

#[test]
fn an_assertion_is_not_fixed_by_a_build_without_assertions() {
    let folder = Folder::new();
    let server = Server::start(&folder);
    let [asserting, other] = ["Assertion `x` failed in f", "bad"]
        .map(|title| server.api.submit(&crash(title, title, "aarch64")));
    folder.program("llc", &format!("#!/bin/sh\n[ \"$1\" = --version ] || exec '{0}' \"$@\"\n'{0}' --version | grep -v assertions\n", LLC.display()));
    let report = folder
        .mirfuzz(&["retest", &asserting, "--llc=./llc"])
        .expect(0)
        .stdout;
    assert!(
        report.contains("not tested") && report.contains("assertions"),
        "{report}"
    );
    assert_eq!(
        server.api.get(&format!("findings/{asserting}"))["state"],
        "new"
    );

    let ran = folder
        .mirfuzz(&["bisect", &other, "--builds=./llc"])
        .expect(0);
    assert!(ran.stderr.contains("was new, and is now fixed"), "{ran:?}");
}

#[test]
fn a_regression_test_does_not_pass_where_the_selector_gives_up() {
    let folder = Folder::new();
    plant_crash(&folder);
    folder.write("a.mir", FAILING);
    folder.faulty_llc(
        "giving-up",
        "\"$LLC\" \"$@\" | sed '/^failedISel:/d; s/^name:.*/&\\nfailedISel: true/'",
    );
    let options = [
        "-mtriple=aarch64",
        "-start-after=finalize-isel",
        "-stop-after=dead-mi-elimination",
    ];
    let own = [
        "regression-test",
        "a.mir",
        "--llc=./crashing-llc",
        "--fixed=./giving-up",
        "-o",
        "t.mir",
        "--",
    ];
    let ran = folder.mirfuzz(&[&own[..], &options].concat()).expect(1);
    assert!(
        ran.stdout
            .contains("after the fix: fails: GlobalISel gives up"),
        "{ran:?}"
    );
}
