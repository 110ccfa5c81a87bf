//! Inputs whose right answer on LLVM 22 is known.

use std::process::Command;

use crate::shared;
use crate::support::{Folder, LLC, Ran};

fn check(case: &str, options: &[&str]) -> Ran {
    let file = shared(&format!("cases/{case}"));
    Folder::new().mirfuzz(&[&["check", file.to_str().unwrap()], options].concat())
}

#[test]
fn a_regression_and_a_fix_are_told_apart() {
    let options = ["--oracle", "version", "--against", "llc-19"];
    assert!(
        check("fails-on-22-only.mir", &options)
            .expect(1)
            .stdout
            .contains("regression: ")
    );
    assert!(
        check("fails-on-19-only.mir", &options)
            .expect(1)
            .stdout
            .contains("fixed: ")
    );
    check("fails-on-22-only.mir", &["--oracle", "verifier"]).expect(1);
    check("fails-on-19-only.mir", &["--oracle", "verifier"]).expect(0);
}

#[test]
fn what_is_invalid_under_live_intervals_is_no_finding() {
    check("invalid-under-live-intervals.mir", &[]).expect(2);
}

#[test]
fn only_the_debug_oracle_sees_a_change_of_tail_predication() {
    let case = "debug-changes-tail-predication.mir";
    assert!(
        check(case, &["--oracle", "debug"])
            .expect(1)
            .stdout
            .contains("debug information changes the code")
    );
    check(case, &["--oracle", "verifier"]).expect(0);
}

#[test]
fn mir_that_llvm_cannot_read_back_fails_the_round_trip() {
    let ran = check("merged-slots-do-not-reparse.ll", &["--oracle", "roundtrip"]).expect(1);
    assert!(ran.stdout.contains("cannot read what LLVM printed"));
}

#[test]
fn a_campaign_finds_real_failures_whose_reproducers_fail_in_plain_llc() {
    let folder = Folder::new();
    let options = [
        "fuzz",
        "--target",
        "thumb2",
        "--scenario",
        "subregs",
        "--oracle",
        "verifier",
        "--seed",
        "1",
        "--cases",
        "200",
    ];
    folder.mirfuzz(&options).expect(0);
    let sink = mirfuzz_service::Sink::open(&folder.path("mirfuzz.db")).unwrap();
    let findings = sink.findings().unwrap();
    assert!(!findings.is_empty());
    for reproducer in findings
        .iter()
        .flat_map(|finding| sink.reproducers(&finding.id).unwrap())
    {
        assert_ne!(
            folder.run_lines(&reproducer.text, &LLC).status,
            0,
            "{}",
            reproducer.text
        );
    }
}

#[test]
fn mutants_of_llvms_own_tests_are_valid() {
    let corpus = shared("llvm-tests");
    let options = [
        "fuzz",
        "--corpus",
        corpus.to_str().unwrap(),
        "--oracle",
        "verifier",
        "--seed",
        "1",
        "--cases",
        "60",
        "--no-reduce",
        "--json",
    ];
    let result = Folder::new().mirfuzz(&options).expect(0).json();
    assert!(
        result["rejected"].as_u64().unwrap() + result["skipped"].as_u64().unwrap() < 15,
        "{result}"
    );
}

#[test]
fn llvm_19_reads_the_cases_that_two_releases_are_compared_on() {
    let options = "fuzz --oracle version --against llc-19 --target aarch64 --scenario generic,frames \
                   --seed 1 --cases 200 --no-reduce --verbose";
    let ran = Folder::new()
        .mirfuzz(&Vec::from_iter(options.split_whitespace()))
        .expect(0);
    assert!(ran.stdout.contains("200 cases"), "{}", ran.stdout);
    assert!(!ran.stderr.contains("does not take it"), "{}", ran.stderr);
}

#[test]
fn a_release_without_its_headers_does_not_end_a_campaign_that_is_compared_with_it() {
    let folder = Folder::new();
    let mut copy = Command::new("cp");
    Ran::of(copy.arg("/usr/bin/llc-19").arg(folder.path("old"))).expect(0);
    let options = "fuzz --against ./old --regressions-only --target x86_64 --scenario operations \
                   --seed 1 --cases 40 --no-reduce";
    let ran = folder.mirfuzz(&Vec::from_iter(options.split_whitespace()));
    let ran = ran.expect(0);
    assert!(ran.stdout.contains("40 cases"), "{}", ran.stdout);
    for loss in [
        "operations in IR are instructions alone",
        "it cannot run on the llc of --against: cannot find the headers",
    ] {
        assert!(ran.stderr.contains(loss), "{}", ran.stderr);
    }
}
