//! Inputs of the kinds that people report, each with its right answer.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::shared;
use crate::support::{Folder, Ran};

fn report(name: &str) -> String {
    shared(&format!("reports/{name}"))
        .to_str()
        .unwrap()
        .to_owned()
}

#[test]
fn check_gives_each_expected_answer() {
    check_table("reports");
}

#[test]
fn check_gives_each_expected_verdict() {
    check_table("verdicts");
}

#[test]
fn a_known_node_that_cannot_be_selected_covers_no_other() {
    let folder = Folder::new();
    let check = |node: &str, more: &[&str]| {
        let file = shared(&format!("verdicts/cannot-select-{node}.ll"));
        Ran::of(
            folder
                .command(&[
                    "check",
                    "--llc=llc-22",
                    "--oracle=verifier",
                    "--known=known.txt",
                ])
                .arg(file)
                .args(more),
        )
    };
    check("nand", &["--update-known"]).expect(0);
    check("nand", &[]).expect(0);
    check("load", &[]).expect(1);
}

fn check_table(name: &str) {
    let folder = Folder::new();
    let table = fs::read_to_string(shared(&format!("{name}/expected.tsv"))).unwrap();
    let mut wrong = Vec::new();
    for row in table.lines().skip(1) {
        let [file, arguments, status, pattern] = Vec::from_iter(row.split('\t'))[..] else {
            panic!("{row}");
        };
        let mut command = folder.command(&["check", "--llc", "llc-22"]);
        command.arg(shared(&format!("{name}/{file}")));
        let ran = Ran::of(command.args(arguments.split_whitespace()));
        let output = folder.write("output", &(ran.stdout.clone() + &ran.stderr));
        let matches = Ran::of(Command::new("grep").args(["-P", pattern]).arg(output)).status == 0;
        if ran.status.to_string() != status || !matches {
            wrong.push(format!(
                "{row}\nexit status {}\n{}{}",
                ran.status, ran.stdout, ran.stderr
            ));
        }
    }
    assert!(
        table.lines().count() > 1 && wrong.is_empty(),
        "{}",
        wrong.join("\n")
    );
}

#[test]
fn ir_is_taken_as_bitcode_under_any_name_and_on_standard_input() {
    let (folder, ir) = (Folder::new(), report("ir-under-other-name.ll"));
    Ran::of(
        Command::new("llvm-as-22")
            .args([&ir, "-o"])
            .arg(folder.path("a.bc")),
    )
    .expect(0);
    for name in ["a.LL", "a.ll.txt", "a"] {
        fs::copy(&ir, folder.path(name)).unwrap();
    }
    for name in ["a.bc", "a.LL", "a.ll.txt", "a"] {
        for argument in [name, "-"] {
            let mut command =
                folder.command(&["check", "--llc", "llc-22", "--oracle", "verifier", argument]);
            let ran = Ran::of(command.stdin(fs::File::open(folder.path(name)).unwrap())).expect(0);
            assert_eq!(ran.stdout, "verifier: passed\n");
        }
    }
}

#[test]
fn reduce_agrees_with_check_on_a_crash_of_the_parser() {
    let (folder, file) = (
        Folder::new(),
        report("parser-crash-check-and-reduce-disagree.mir"),
    );
    let small = folder
        .mirfuzz(&["reduce", "--llc", "llc-22", &file, "-o", "-"])
        .expect(0)
        .stdout;
    assert!(
        small.contains("FAILURE: MIR parser: SIGSEGV") && !small.contains("UNCONFIRMED"),
        "{small}"
    );
}

#[test]
fn the_lines_of_a_debug_reproducer_reach_their_comparison() {
    let (folder, file) = (Folder::new(), report("debug-run-lines-unparsable.ll"));
    let reduce = [
        "reduce", "--llc", "llc-22", "--oracle", "debug", &file, "-o", "-",
    ];
    let ran = folder
        .run_lines(
            &folder.mirfuzz(&reduce).expect(0).stdout,
            Path::new("llc-22"),
        )
        .expect(1);
    assert!(
        ran.stdout.lines().any(|line| line.starts_with(['<', '>'])) && ran.stderr.is_empty(),
        "{ran:?}"
    );
}

#[test]
fn a_reduced_landing_pad_is_still_one() {
    let (folder, file) = (Folder::new(), report("reduce-guts-landing-pad.ll"));
    let small = folder
        .mirfuzz(&["reduce", "--llc", "llc-22", &file, "-o", "-"])
        .expect(0)
        .stdout;
    assert!(
        small.contains("landing-pad") && small.contains("EH_LABEL") && small.contains("CALL"),
        "{small}"
    );
}
