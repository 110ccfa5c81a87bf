use crate::server::FAILING as VALID;
use crate::support::Folder;

#[test]
fn each_file_is_credited_with_what_its_run_line_adds() {
    let folder = Folder::new();
    let one_pass = VALID.replace("-start-after=finalize-isel", "-run-pass=machine-cse");
    folder.write("a.mir", &one_pass);
    folder.write(
        "b.mir",
        &format!("\u{feff}{}", one_pass.replace('\n', "\r\n")),
    );
    folder.write("c.mir", VALID);
    folder.write("d.mir", &VALID.replace("RUN:", ""));
    let ran = folder
        .mirfuzz(&["coverage", ".", "--json", "--timeout=60"])
        .expect(0);
    assert!(
        ran.stderr.contains("d.mir has no RUN: line"),
        "{}",
        ran.stderr
    );

    let report = ran.json();
    let [first, again, whole] =
        [0, 1, 2].map(|index| report["files"][index]["new"].as_u64().unwrap());
    assert!(
        first > 1000 && again < first / 20 && whole > 1000,
        "{report}"
    );
    let start_up = report["start_up"].as_u64().unwrap();
    assert_eq!(report["reached"], start_up + first + again + whole);
    assert_eq!(report["skipped"], 1);
}

#[test]
fn a_folder_without_tests_is_an_error() {
    let folder = Folder::new();
    folder
        .mirfuzz(&["coverage", "."])
        .expect_error("has no .mir or .ll file");
    folder
        .mirfuzz(&["coverage", "nowhere"])
        .expect_error("nowhere");
}

#[test]
fn blocks_are_given_to_passes_and_functions_in_a_stripped_build_too() {
    let folder = Folder::new();
    let pair = "define void @f(ptr %p, i64 %a, i64 %b) {
  store i64 %a, ptr %p
  %q = getelementptr i64, ptr %p, i64 1
  store i64 %b, ptr %q
  ret void
}";
    folder.write(
        "pair.ll",
        &format!("; RUN: llc -mtriple=aarch64 -o - %s\n{pair}"),
    );
    let command = [
        "coverage",
        "pair.ll",
        "--pass",
        "aarch64-ldst-opt",
        "--json",
    ];
    let report = folder.mirfuzz(&command).expect(0).json();
    let reached = |list: &str, name: &str| {
        let mut rows = report[list].as_array().unwrap().iter();
        rows.find(|row| row["name"] == name)
            .map_or(0, |row| row["reached"].as_u64().unwrap())
    };
    assert!(
        reached("passes", "aarch64-ldst-opt") > 100,
        "{}",
        report["passes"]
    );
    assert_eq!(
        reached("passes", "aarch64-ldst-opt"),
        report["pass"]["reached"]
    );
    assert_eq!(reached("passes", "x86-fixup-bw-insts"), 0);
    assert!(reached("functions", "llvm::SelectionDAGISel::runOnMachineFunction") > 10);
    assert!(report["pass"]["missed"][0]["blocks"].as_u64().unwrap() > 10);

    let wrong = folder.mirfuzz(&["coverage", "pair.ll", "--pass", "no-such"]);
    wrong.expect_error("has no pass `no-such`");
}

/// A small program stands for a build with debug information.
#[test]
fn lcov_has_the_lines_that_were_reached_and_those_that_were_not() {
    const PROGRAM: &str = r#"#include <cstdio>
int main(int count, char **words) {
  if (count == 2 && words[1][1] == '-') return puts("LLVM version 22.0.0\n  Registered Targets:"), 0;
  if (count > 99)
    puts("never");
  puts("code");
}
"#;
    let folder = Folder::new();
    folder.write("llc.cpp", PROGRAM);
    folder.write("f.ll", "define void @f() {\nret void\n}\n");
    let tracing = |debug: &str| {
        let mut compiler = std::process::Command::new("c++");
        compiler.args(["llc.cpp", "-o", "llc", debug]);
        crate::support::Ran::of(compiler.current_dir(folder.path(""))).expect(0);
        folder.mirfuzz(&[
            "coverage", "f.ll", "--llc", "./llc", "--lcov", "f.info", "--", "-O2",
        ])
    };
    tracing("-g0").expect_error("has no lines of source");
    tracing("-g").expect(0);
    let trace = std::fs::read_to_string(folder.path("f.info")).unwrap();
    for line in [
        "llc.cpp\n",
        "FN:2,main",
        "FNDA:1,main",
        "DA:5,0",
        "DA:6,1",
        "end_of_record",
    ] {
        assert!(trace.contains(line), "{trace}");
    }
}
