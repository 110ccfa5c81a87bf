//! Campaigns, from the command line to a reproducer that fails in plain llc.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use mirfuzz_service::Sink;

use crate::planted::{OPCODE, plant, using};
use crate::support::{Folder, LLC, Ran};

const FUZZ: [&str; 7] = [
    "fuzz", "--target", "aarch64", "--oracle", "verifier", "--seed", "1",
];

const CORPUS_FILE: &str = "\
# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -o - %s | FileCheck %s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0, $w1
    %0:gpr32 = COPY $w0
    %1:gpr32 = COPY $w1
    %2:gpr32 = ADDWrr %0, %1
    %3:gpr32 = SUBSWrr %2, %0, implicit-def dead $nzcv
    $w0 = COPY %3
    RET_ReallyLR implicit $w0
...
";

fn planted(folder: &Folder, more: &[&str]) -> Command {
    let mut command = folder.command(&[&FUZZ, more].concat());
    using(folder, &mut command);
    command
}

fn reproducers(folder: &Folder) -> Vec<String> {
    let sink = Sink::open(&folder.path("mirfuzz.db")).unwrap();
    let findings = sink.findings().unwrap();
    let stored = findings
        .iter()
        .flat_map(|finding| sink.reproducers(&finding.id).unwrap());
    stored.map(|reproducer| reproducer.text).collect()
}

#[test]
fn a_fault_is_found_reduced_and_new_only_once() {
    let folder = Folder::new();
    plant(&folder);
    let options = [
        "--scenario",
        "control-flow",
        "--cases",
        "20",
        "--json",
        "--fail-on-new",
    ];
    let first = Ran::of(&mut planted(&folder, &options)).expect(1).json();
    assert_eq!(
        (&first["cases"], &first["rejected"]),
        (&20.into(), &0.into())
    );
    let findings = first["findings"].as_array().unwrap();
    let found = findings
        .iter()
        .find(|finding| finding["pass"] == "Planted")
        .unwrap();
    assert_eq!(found["targets"], serde_json::json!(["aarch64"]));
    assert!(found["instructions"].as_u64().unwrap() <= 6, "{found}");

    let smallest = reproducers(&folder)
        .into_iter()
        .filter(|text| text.contains("Planted"))
        .min_by_key(String::len)
        .unwrap();
    assert!(smallest.contains(OPCODE));
    folder.write("smallest.mir", &smallest);
    Ran::of(using(
        &folder,
        &mut folder.command(&["check", "smallest.mir"]),
    ))
    .expect(1);

    let second = Ran::of(&mut planted(&folder, &options)).expect(0).json();
    let again = second["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["id"] == found["id"])
        .unwrap();
    assert_eq!(
        (&again["count"], &again["new"]),
        (&found["count"], &false.into())
    );
}

#[test]
fn every_oracle_runs_on_the_real_llvm_and_each_reproducer_fails_in_it() {
    let folder = Folder::new();
    for oracle in mirfuzz_oracle::oracles().map(|oracle| oracle.name()) {
        let mut command = folder.command(&[
            "fuzz",
            "--target",
            "x86_64",
            "--scenario",
            "subregs",
            "--seed",
            "1",
            "--cases",
            "12",
        ]);
        command
            .args(["--no-reduce", "--json", "--oracle", oracle, "--against"])
            .arg(&*LLC);
        let result = Ran::of(&mut command).expect(0).json();
        assert_eq!(result["rejected"], 0, "{oracle}");
        assert!(
            result["skipped"].as_u64().unwrap() < 8,
            "{oracle}: {result}"
        );
    }
    folder
        .mirfuzz(
            &[
                &FUZZ[..],
                &["--cases", "4", "--no-reduce", "--activity", "passes.md"],
            ]
            .concat(),
        )
        .expect(0);
    assert!(
        fs::read_to_string(folder.path("passes.md"))
            .unwrap()
            .contains("| `register-coalescer` |")
    );
    for text in reproducers(&folder) {
        assert!(!text.contains("UNCONFIRMED"), "{text}");
        assert_ne!(folder.run_lines(&text, &LLC).status, 0, "{text}");
    }
}

#[test]
fn a_finding_names_the_corpus_file_that_it_came_from() {
    let folder = Folder::new();
    plant(&folder);
    fs::create_dir(folder.path("my tests")).unwrap();
    folder.write(
        "my tests/sub.mir",
        &format!("\u{feff}{}", CORPUS_FILE.replace('\n', "\r\n")),
    );
    folder.write("my tests/no-command.mir", "---\nname: f\n...\n");
    let options = [
        "--corpus",
        "my tests",
        "--cases",
        "10",
        "--no-reduce",
        "--json",
    ];
    assert_eq!(
        Ran::of(&mut planted(&folder, &options)).expect(0).json()["rejected"],
        0
    );
    let mutants: Vec<_> = reproducers(&folder)
        .into_iter()
        .filter(|text| text.contains("name:            f\n"))
        .collect();
    let (_, code) = CORPUS_FILE.split_once("$w1\n").unwrap();
    assert!(
        mutants.iter().any(|text| !text.contains(code)),
        "{mutants:?}"
    );
    let origins = Ran::of(
        Command::new("sqlite3")
            .arg(folder.path("mirfuzz.db"))
            .arg("SELECT origin FROM reproducers"),
    );
    assert!(
        origins.stdout.contains("a mutant of my tests/sub.mir"),
        "{origins:?}"
    );
}

#[test]
fn ctrl_c_ends_a_campaign_and_keeps_what_it_found() {
    let folder = Folder::new();
    plant(&folder);
    let mut command = planted(&folder, &["--scenario", "control-flow", "--time", "1h"]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("Planted")));
    Ran::of(Command::new("sh").args(["-c", "kill -INT $0", &child.id().to_string()])).expect(0);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert!(String::from_utf8_lossy(&output.stdout).contains("Planted"));
    assert!(
        reproducers(&folder)
            .iter()
            .any(|text| text.contains(OPCODE))
    );
}

#[test]
fn a_bad_environment_gets_one_clear_line() {
    let folder = Folder::new();
    folder
        .mirfuzz(&["fuzz", "--llc", "/no/such/llc"])
        .expect_error("/no/such/llc");
    folder
        .mirfuzz(&["fuzz", "--llc", "/bin/true"])
        .expect_error("/bin/true");
    folder
        .mirfuzz(&["fuzz", "--oracle", "version"])
        .expect_error("--against");
    folder
        .mirfuzz(&["fuzz", "--corpus", "nowhere"])
        .expect_error("cannot read the corpus nowhere");

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    folder
        .mirfuzz(&["fuzz", "--serve", "--listen", &address])
        .expect_error(&address);

    folder.faulty_llc("small-llc", "");
    let script = fs::read_to_string(folder.path("small-llc")).unwrap();
    let without = script.replace(
        r#"exec "$LLC" "$@""#,
        r#"{ "$LLC" "$@" | grep -v amdgcn; exit; }"#,
    );
    let draft = folder.write("draft", &without);
    Ran::of(Command::new("cp").arg(draft).arg(folder.path("small-llc"))).expect(0);
    folder
        .mirfuzz(&["fuzz", "--llc", "./small-llc", "--target", "amdgpu"])
        .expect_error("without the amdgpu target");
}
