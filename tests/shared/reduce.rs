use std::fs;
use std::process::Command;

use mirfuzz_mir::Module;

use crate::shared;
use crate::support::{Folder, LLC, Ran};

/// The cases that take llvm-reduce longer than this are left to the benchmark.
const MOST_SECONDS: usize = 60;

/// The result for a shared file, which `check` must find valid and failing.
fn reduced(folder: &Folder, file: &str, options: &[&str]) -> (String, usize) {
    let mut reduce = folder.command(&["reduce", "-j1", "-o", "out.mir"]);
    Ran::of(reduce.arg(shared(file)).args(options)).expect(0);
    let against = options.iter().skip_while(|option| **option != "--against");
    Ran::of(folder.command(&["check", "out.mir"]).args(against)).expect(1);
    let text = fs::read_to_string(folder.path("out.mir")).unwrap();
    let instructions = Module::parse(&text).unwrap().instruction_count();
    (text, instructions)
}

#[test]
fn results_fail_as_before_and_are_smaller_than_those_of_llvm_reduce() {
    let table = fs::read_to_string(shared("reduce-cases/llvm-reduce.tsv")).unwrap();
    let mut ratios = Vec::new();
    for row in table.lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        let [instructions, bytes, seconds] =
            [3, 5, 7].map(|at| cells[at].parse::<usize>().unwrap());
        if seconds > MOST_SECONDS {
            continue;
        }
        let (folder, case) = (Folder::new(), format!("reduce-cases/{}", cells[0]));
        let (text, count) = reduced(&folder, &format!("{case}/input.mir"), &[]);
        let mut test = Command::new(shared(&format!("{case}/interesting.sh")));
        Ran::of(test.arg(folder.path("out.mir")).env("LLC", &*LLC)).expect(0);
        let ratio = count as f64 / instructions as f64;
        assert!(ratio <= 1.2 && text.len() * 10 <= bytes, "{case}\n{text}");
        ratios.push(ratio);
    }
    let product: f64 = ratios.iter().product();
    assert!(product.powf(1.0 / ratios.len() as f64) <= 0.6, "{ratios:?}");
}

#[test]
fn a_constant_in_use_stays_in_the_pool() {
    let folder = Folder::new();
    folder.faulty_llc("test.sh", r#"grep -q MOVSDrm "$1""#);
    let mut reduce = folder.command(&["reduce", "--test", "test.sh", "-o", "-"]);
    let ran = Ran::of(reduce.arg(shared("cases/keeps-constant-pool.mir")));
    let text = ran.expect(0).stdout;
    assert!(
        text.contains("MOVSDrm") && text.contains("double 2.5"),
        "{text}"
    );
    assert!(
        !text.contains("jumpTable") && !text.contains("NOOP"),
        "{text}"
    );
    folder.run_lines(&text, &LLC).expect(0);
}

#[test]
fn a_change_by_debug_information_is_reduced() {
    let (folder, file) = (Folder::new(), "cases/debug-changes-tail-predication.mir");
    let (text, _) = reduced(&folder, file, &[]);
    assert!(text.contains("# ORACLE: debug"), "{text}");
    assert_eq!(text.matches("DBG_VALUE").count(), 1, "{text}");
    assert_eq!(folder.run_lines(&text, &LLC).status, 1);
}

#[test]
fn ir_whose_mir_does_not_parse_is_reduced() {
    let (folder, file) = (Folder::new(), "cases/merged-slots-do-not-reparse.ll");
    let (text, _) = reduced(&folder, file, &[]);
    assert!(text.contains("# ORACLE: roundtrip"), "{text}");
    assert_eq!(folder.run_lines(&text, &LLC).status, 1);
}

#[test]
fn invalid_input_is_refused() {
    let folder = Folder::new();
    let mut reduce = folder.command(&["reduce", "-o", "out.mir"]);
    let ran = Ran::of(reduce.arg(shared("cases/invalid-under-live-intervals.mir")));
    ran.expect_error("invalid input");
}
