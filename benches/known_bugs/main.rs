//! How soon a campaign on LLVM 22 meets bugs that LLVM has fixed since.
//!
//! `cargo bench --bench known_bugs -- [SECONDS] [unguided | guided]`, on one core. The guided run needs
//! cargo-fuzz. A finding with a bug's target, pass and harm is only a candidate: read its reproducer,
//! in the database that is left in cargo's `target/tmp`, beside the cause in `bugs.tsv`.

use std::env;
use std::process::Stdio;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value;

#[path = "../support/store.rs"]
mod store;

/// The numbers are those of pull requests to `llvm/llvm-project`.
const BUGS: &str = include_str!("bugs.tsv");
const DEFAULT_SECONDS: u64 = 3600;
const WAYS: [(&str, &str); 2] = [("unguided", "fuzz"), ("guided", "nightly")];

fn main() {
    let seconds = env::args().find_map(|word| word.parse().ok());
    let time = format!("{}s", seconds.unwrap_or(DEFAULT_SECONDS));
    let is_named = |way: &str| env::args().any(|word| word == way);
    let is_any_named = WAYS.iter().any(|(way, _)| is_named(way));
    for (way, subcommand) in WAYS {
        if is_any_named && !is_named(way) {
            continue;
        }
        let folder = store::fresh_folder(way);
        let database = folder.join("mirfuzz.db");
        let mut command = store::mirfuzz(subcommand, &database);
        command.args(["--time", &time, "-j1", "--no-reduce"]);
        if subcommand == "nightly" {
            command.args(["--fuzz-target=passes", "--fuzz-target=differential"]);
            command.arg("--state").arg(&folder);
        }
        let began = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
        let status = command.stdout(Stdio::null()).status().unwrap();
        assert!(matches!(status.code(), Some(0 | 1)), "{status}");
        let findings = store::findings(&database);
        println!(
            "{way}: {} findings in {}",
            findings.len(),
            database.display()
        );
        for bug in BUGS.lines().skip(1) {
            report(bug, &findings, began.as_secs());
        }
    }
}

fn report(bug: &str, findings: &[Value], began: u64) {
    let [fix, targets, harm, pass, _] = Vec::from_iter(bug.split('\t'))[..] else {
        panic!("not five columns: {bug}");
    };
    let is_on_target = |finding: &Value| {
        let own = finding["targets"].as_array().unwrap();
        targets
            .split(' ')
            .any(|target| own.contains(&target.into()))
    };
    // Wrong code is blamed on a selector or a stretch of passes, where it cannot be cut finer.
    let is_in_pass = |finding: &Value| harm == "wrong-code" || finding["pass"] == pass;
    // A crash of the object writer is found by `emission`, which names the stage and has a harm of its own.
    let is_in_writer = |finding: &Value| {
        harm == "crash" && pass.ends_with("Assembly Printer") && finding["oracle"] == "emission"
    };
    let candidates = findings.iter().filter(|one| {
        is_on_target(one) && (one["harm"] == harm && is_in_pass(one) || is_in_writer(one))
    });
    println!("{fix} {pass}");
    for one in candidates {
        let after = one["first_seen"].as_u64().unwrap() - began;
        println!(
            "  after {after} s: {} {} {}",
            one["id"], one["pass"], one["title"]
        );
    }
}
