//! `mirfuzz verify`, and the `native` oracle that compares it with LLVM's verifier.

use crate::support::{Folder, Ran};

const GOOD: &str = "\
# RUN: llc -mtriple=aarch64 -run-pass=none -o - %s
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

fn run(command: &str, text: &str, options: &[&str]) -> Ran {
    let folder = Folder::new();
    folder.write("test.mir", text);
    folder.mirfuzz(&[&[command, "test.mir"], options].concat())
}

/// LLVM's verifier looks for an earlier definition only in predecessors, which the entry has none of.
fn read_before_def() -> String {
    GOOD.replace("ADDWri %0", "ADDWri %2").replace(
        "    $w0 = COPY",
        "    %2:gpr32common = COPY %0\n    $w0 = COPY",
    )
}

#[test]
fn a_file_with_nothing_to_verify_is_rejected() {
    for text in ["", "\n\n", "# RUN: llc -mtriple=aarch64\n---\n...\n"] {
        let ran = run("verify", text, &[]).expect(1);
        assert!(
            ran.stderr
                .starts_with("test.mir:1:1: error: the file holds no machine function")
        );
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    let bad = GOOD.replace("%0:gpr32common", "%0:fpr32");
    let [with_feeds, with_returns] = ["\n", "\r"].map(|end| {
        let text = bad.replace('\n', end);
        run("verify", &text, &["--", "-mtriple=aarch64"])
            .expect(1)
            .stderr
    });
    assert!(with_feeds.contains("Illegal virtual register"));
    assert_eq!(with_returns, with_feeds);
}

#[test]
fn unknown_syntax_is_printed_back_and_rejected() {
    let text = GOOD.replace("= ADDWri", "= no-such-flag ADDWri");
    assert!(
        run("fmt", &text, &[])
            .expect(0)
            .stdout
            .contains("= no-such-flag ADDWri")
    );
    let error = "test.mir:9:18: error: unknown machine instruction name 'no-such-flag'";
    assert!(
        run("verify", &text, &[])
            .expect(1)
            .stderr
            .starts_with(error)
    );
}

#[test]
fn valid_code_draws_no_output() {
    let ran = run("verify", GOOD, &["--strict"]).expect(0);
    assert_eq!(ran.stdout + &ran.stderr, "");
}

#[test]
fn an_error_points_at_the_operand() {
    let ran = run("verify", &GOOD.replace("gpr32common", "fpr32"), &[]).expect(1);
    let expected = "\
test.mir:9:25: error: Illegal virtual register for instruction
    %1:gpr32sp = ADDWri %0, 42, 0
                        ^
note: fpr32 is not within gpr32sp
";
    assert_eq!(ran.stderr, expected);
}

#[test]
fn flags_go_before_the_run_line_and_that_before_the_ir() {
    let ran = run("verify", GOOD, &["--", "-mtriple=x86_64"]).expect(1);
    assert!(
        ran.stderr
            .starts_with("test.mir:7:14: error: unknown register name 'w0'"),
        "{}",
        ran.stderr
    );
    let ir = "--- |\n  target triple = \"aarch64\"\n  define void @f() { ret void }\n...\n";
    run(
        "verify",
        &format!("{ir}{}", GOOD.split_once('\n').unwrap().1),
        &[],
    )
    .expect(0);
    run(
        "verify",
        &GOOD.replace(
            "---\n",
            &format!("{}---\n", ir.replace("aarch64", "x86_64")),
        ),
        &[],
    )
    .expect(0);
}

#[test]
fn an_unknown_target_is_no_rejected_file() {
    run("verify", GOOD, &["--", "-mtriple=nonesuch"]).expect_error("nonesuch");
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let flood = GOOD.replace("    $w0 = COPY %1\n", &"    $w0 = COPY $w9\n".repeat(130));
    assert!(
        run("verify", &flood, &[])
            .expect(1)
            .stderr
            .ends_with("test.mir: 30 more errors\n")
    );
}

#[test]
fn strict_rejects_what_llvm_misses() {
    run("verify", &read_before_def(), &[]).expect(0);
    let ran = run("verify", &read_before_def(), &["--strict"]).expect(1);
    assert!(
        ran.stderr
            .contains(":9:25: error: Reading a virtual register before its definition"),
        "{}",
        ran.stderr
    );
}

#[test]
fn the_native_oracle_is_quiet_on_good_code_and_finds_a_hole_in_llvms_verifier() {
    assert_eq!(
        run("check", GOOD, &["--oracle", "native"]).expect(0).stdout,
        "native: passed\n"
    );
    let ran = run(
        "check",
        &read_before_def(),
        &["--oracle", "native", "--json"],
    )
    .expect(1);
    let finding = &ran.json()["findings"][0];
    assert_eq!(finding["pass"], "Machine Verifier");
    assert_eq!(
        finding["title"],
        "misses: Reading a virtual register before its definition"
    );
}

#[test]
fn a_campaign_of_violations_finds_only_the_holes_that_are_llvms() {
    const HOLES: [&str; 2] = [
        "misses: Reading a virtual register before its definition",
        "misses: Live-in register is killed in a predecessor",
    ];
    let command = "fuzz --oracle native --target aarch64 --cases 300 --seed 1 --no-reduce --json";
    let summary = Folder::new()
        .mirfuzz(&command.split(' ').collect::<Vec<_>>())
        .expect(0)
        .json();
    assert_eq!(summary["rejected"], 0);
    let findings = summary["findings"].as_array().unwrap();
    assert!(!findings.is_empty());
    for finding in findings {
        assert!(
            HOLES.contains(&finding["title"].as_str().unwrap()),
            "{finding}"
        );
    }
}
