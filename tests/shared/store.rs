//! Real findings in a store: their commands, the archive, uploads, causes and bisection.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use mirfuzz_finding::Oracle;
use mirfuzz_finding::script::{Script, llc_commands};
use serde_json::json;

use crate::server::{SERVE, Server, eventually};
use crate::shared;
use crate::support::{Folder, Ran};

const LLVM_22: [&str; 2] = ["--llc", "llc-22"];

/// The text of a reproducer that the manual lists, or that is kept for these tests.
fn listed(name: &str) -> String {
    let read = |folder| {
        fs::read_to_string(
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("{folder}/{name}.mir")),
        )
    };
    read("docs/findings")
        .or_else(|_| read("tests/shared/reproducers"))
        .unwrap()
}

struct Store {
    folder: Folder,
    server: Server,
}

impl Store {
    fn new() -> Store {
        let folder = Folder::new();
        let server = Server::of(&folder, folder.command(&SERVE).args(LLVM_22));
        Store { folder, server }
    }

    /// As the first release stored it, which named no LLVM. Returns the finding's id.
    fn add(&self, text: &str) -> String {
        let script = Script::read(text);
        let (pass, title) = script.failure.as_ref().unwrap().split_once(": ").unwrap();
        let words = llc_commands(text).next().unwrap();
        let target = words.iter().find_map(|word| word.strip_prefix("-mtriple="));
        let lines = text.split_inclusive('\n');
        let old = String::from_iter(lines.filter(|line| !line.starts_with("# LLVM: ")));
        self.server.api.submit(&json!({
            "key": text.len().to_string() + title,
            "target": target,
            "build": { "id": "first", "version": "22.1.8" },
            "failure": { "signature": { "oracle": script.oracle, "pass": pass, "title": title } },
            "reproducers": [{ "form": "reduced", "instructions": 1, "text": old }],
        }))
    }

    fn mirfuzz(&self, args: &[&str]) -> Ran {
        self.folder.mirfuzz(&[args, &LLVM_22].concat()).expect(0)
    }

    fn shell(&self, command: &str) -> Ran {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", command])
            .env("LLVM_DISABLE_SYMBOLIZATION", "1");
        Ran::of(shell.env_remove("LLC").current_dir(self.folder.path(".")))
    }
}

/// LLVM 22 has no known finding of `determinism`.
#[test]
fn a_finding_of_each_oracle_is_renewed_and_shows_its_failure_in_lit_and_in_a_shell() {
    let store = Store::new();
    let mut expected = Vec::from(
        [
            (
                "verifier-peephole-optimizations-2",
                "Using a killed virtual register",
            ),
            ("roundtrip-mir-parser-2", "expected a cfi offset"),
            ("split-prologue-epilogue-insertion-frame", "ADDI $x2"),
            ("debug-insert-xray-ops", "bb:"),
            ("native-machine-verifier", "not --crash"),
            ("value-flow-register-coalescer", "LD4Fourv4s"),
            ("execution-arm-low-overhead-loops", "qemu-system-arm"),
        ]
        .map(|(name, words)| (store.add(&listed(name)), words)),
    );
    let renewed = store.mirfuzz(&["regroup", "--execute"]).stderr;
    assert!(renewed.contains("7 of 7 reproducers"), "{renewed}");
    assert!(!store.mirfuzz(&["regroup"]).stderr.contains("RUN lines"));

    let regression = fs::read_to_string(shared("cases/fails-on-22-only.mir")).unwrap();
    store
        .folder
        .write("new.mir", &format!("# ORACLE: version\n{regression}"));
    store.mirfuzz(&["import", "new.mir", "--against", "llc-19", "--no-reduce"]);
    let found = store.server.api.get("findings?oracle=version");
    expected.push((
        found["findings"][0]["id"].as_str().unwrap().to_owned(),
        "Bad machine code",
    ));

    let archive = format!("{}/api/v1/reproducers.tar", store.server.api.url);
    store
        .shell(&format!("curl -fsS --noproxy '*' {archive} | tar x"))
        .expect(0);
    let lit = mirfuzz_llvm::Llvm::locate(Some("llc-22".as_ref()))
        .unwrap()
        .tool("lit")
        .unwrap();
    let lit = store.shell(&format!(
        "'{}' -v -Dexecute mirfuzz-reproducers",
        lit.display()
    ));
    assert_eq!((lit.status, &*lit.stderr), (1, ""));
    for (id, words) in &expected {
        let mut failures = lit.stdout.split("FAIL: ").skip(1);
        let log = failures.find(|log| log.lines().next().unwrap().contains(id));
        let log = log.unwrap_or_else(|| panic!("{id} passes in\n{}", lit.stdout));
        let (_, last) = log.rsplit_once("# executed command: ").unwrap();
        assert!(log.contains(words), "no {words} in {log}");
        assert!(!last.contains(": error: ") || last.contains(words), "{log}");

        let file = store.mirfuzz(&["repro", id]).stdout;
        let extension = if file.starts_with(';') { "ll" } else { "mir" };
        store.folder.write(&format!("{id}.{extension}"), &file);
        let report = store.mirfuzz(&["report", id]).stdout;
        let (_, command) = report.split_once("```sh\n").unwrap();
        let command = command.split_once("\n```").unwrap().0;
        let ran = store.shell(command);
        // The command in a report of wrong code only prints that code.
        let (only_prints, words) = match *words {
            "LD4Fourv4s" => (true, *words),
            "qemu-system-arm" => (true, "dlstp"),
            _ => (false, *words),
        };
        let is_explained = [command, &ran.stdout, &ran.stderr].concat().contains(words);
        assert!(
            (ran.status == 0) == only_prints && is_explained && !ran.stderr.contains("not found"),
            "{ran:?}"
        );
    }
}

#[test]
fn the_upload_page_reduces_the_sites_own_reproducers() {
    let store = Store::new();
    for name in ["debug-insert-xray-ops", "roundtrip-mir-parser-2"] {
        let (api, text) = (&store.server.api, listed(name));
        let id = api.post("jobs", &json!({ "name": "own.mir", "text": text }))["id"].take();
        let job = eventually(name, || {
            Some(api.get(&format!("jobs/{id}"))).filter(|job| !job["finished"].is_null())
        });
        assert_eq!(job["state"], "done", "{job}");
        let reduced = Script::read(&api.text(&format!("jobs/{id}/reduced.mir")));
        assert_eq!(reduced.failure, Script::read(&text).failure);
        assert_ne!(reduced.oracle, Some(Oracle::Verifier));
    }
}

#[test]
fn an_upload_that_fails_only_as_ir_on_llvm_23_comes_back_as_ir() {
    let (folder, llc) = (Folder::new(), crate::llvm23::build("all").join("bin/llc"));
    let server = Server::of(&folder, folder.command(&SERVE).arg("--llc").arg(llc));
    let text = "; RUN: llc -mtriple=riscv64 -mattr=+v -global-isel %s
define ptr @f(i32 %a) {
  %b = add i32 %a, 1
  %p = getelementptr <vscale x 4 x i32>, ptr null, i32 %b
  ret ptr %p
}
";
    server
        .api
        .post("jobs", &json!({ "name": "own.ll", "text": text }));
    let job = eventually("the job", || {
        Some(server.api.get("jobs/1")).filter(|job| !job["finished"].is_null())
    });
    assert_eq!(job["state"], "done", "{job}");
    let script = Script::read(&server.api.text("jobs/1/reduced.ll"));
    assert!(
        script.failure.unwrap().starts_with("IRTranslator")
            && script.llvm.unwrap().starts_with("23.")
    );
}

#[test]
fn known_groups_get_one_cause_each_and_other_bugs_of_their_passes_stay_apart() {
    let groups: [&[&str]; 7] = [
        &[
            "verifier-legalizer",
            "verifier-legalizer-2",
            "verifier-legalizer-3",
        ],
        &[
            "verifier-peephole-optimizations",
            "verifier-peephole-optimizations-2",
            "verifier-peephole-optimizations-3",
        ],
        &["debug-si-whole-quad-mode", "debug-si-whole-quad-mode-2"],
        &[
            "verifier-basic-register-allocator",
            "verifier-greedy-register-allocator",
        ],
        &[
            "verifier-basic-register-allocator-2",
            "verifier-greedy-register-allocator-3",
        ],
        &["verifier-register-coalescer"],
        &["verifier-register-coalescer-2"],
    ];
    let store = Store::new();
    let ids = groups.map(|names| Vec::from_iter(names.iter().map(|name| store.add(&listed(name)))));
    store.mirfuzz(&["regroup", "--causes"]);
    let mut causes = BTreeMap::new();
    for (names, ids) in groups.iter().zip(ids) {
        let cause = |id| store.server.api.get(&format!("findings/{id}"))["cause"].to_string();
        let found = Vec::from_iter(ids.iter().map(cause));
        assert!(found.iter().all(|cause| *cause == found[0]), "{names:?}");
        assert_eq!(causes.insert(found[0].clone(), names), None, "{names:?}");
    }
}

#[test]
fn two_back_ends_frame_lowering_is_two_causes() {
    let store = Store::new();
    let riscv = listed("debug-prologue-epilogue-insertion-frame");
    let id = store.add(&riscv);
    let failure = Script::read(&riscv).failure.unwrap();
    let aarch64 = listed("debug-insert-xray-ops");
    let own = Script::read(&aarch64).failure.unwrap();
    assert_eq!(store.add(&aarch64.replace(&own, &failure)), id);
    let said = store.mirfuzz(&["regroup", "--causes"]);
    assert!(said.stdout.contains("each have their own code"), "{said:?}");
    assert!(said.stderr.contains("Causes: 2. Findings: 2."));
}

#[test]
fn bisect_tells_a_regression_from_a_fix() {
    for (name, expected) in [
        ("fails-on-22-only.mir", ["passes", "fails"]),
        ("fails-on-19-only.mir", ["fails", "passes"]),
    ] {
        let path = shared("cases").join(name);
        let bisect = [
            "bisect",
            path.to_str().unwrap(),
            "--json",
            "--builds",
            "llc-19,llc-22",
        ];
        let json = Folder::new().mirfuzz(&bisect).expect(0).json();
        assert_eq!(
            [0, 1].map(|index| &json["builds"][index]["result"]),
            expected
        );
    }
}
