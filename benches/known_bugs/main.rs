//! How soon a campaign on LLVM 22 meets bugs that LLVM has fixed since.
//!
//! `cargo bench --bench known_bugs -- [SECONDS] [fuzz | nightly]` runs on one core and an empty
//! cache, under the seed `SEED` if that is set. The second way needs cargo-fuzz. With the path of a
//! database in place of those, it reads a campaign that has run.
//!
//! The bugs are those of `bugs.tsv`, and of `known-bugs/bugs.tsv` in the folder that `MIRFUZZ_SHARED`
//! names, if it is set. A finding that fits a bug's row is only a candidate: read its reproducer, in the
//! database that is left in cargo's `target/tmp`, beside the last column.

mod bug;
#[path = "../support/store.rs"]
mod store;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

use bug::Bug;

/// The numbers are those of pull requests to `llvm/llvm-project`.
const BUGS: &str = include_str!("bugs.tsv");
const DEFAULT_SECONDS: u64 = 3600;
const WAYS: [&str; 2] = ["fuzz", "nightly"];

fn main() {
    if let Some(database) = env::args().find(|word| word.ends_with(".db")) {
        return report(Path::new(&database));
    }
    let is_named = |way: &str| env::args().any(|word| word == way);
    let is_any_named = WAYS.iter().any(|way| is_named(way));
    for way in WAYS {
        if !is_any_named || is_named(way) {
            report(&campaign(way));
        }
    }
}

/// Returns its database.
fn campaign(subcommand: &str) -> PathBuf {
    let seconds = env::args().find_map(|word| word.parse().ok());
    let time = format!("{}s", seconds.unwrap_or(DEFAULT_SECONDS));
    let folder = store::fresh_folder(subcommand);
    let database = folder.join("mirfuzz.db");
    let mut command = store::mirfuzz(subcommand, &database);
    command.args(["--time", &time, "-j1"]);
    command.env("MIRFUZZ_CACHE", folder.join("cache"));
    let seed = env::var("SEED").ok().filter(|_| subcommand == "fuzz");
    command.args(seed.map(|seed| format!("--seed={seed}")));
    if subcommand == "nightly" {
        command.args(["--fuzz-target=passes", "--fuzz-target=differential"]);
        command.arg("--state").arg(&folder);
    }
    let status = command.stdout(Stdio::null()).status().unwrap();
    assert!(matches!(status.code(), Some(0 | 1)), "{status}");
    database
}

fn report(database: &Path) {
    let findings = store::findings(database);
    println!("{} findings in {}", findings.len(), database.display());
    let seen = |finding: &serde_json::Value| finding["first_seen"].as_u64().unwrap();
    let began = findings.iter().map(seen).min().unwrap_or(0);
    let reported = env::var_os("MIRFUZZ_SHARED")
        .map(|folder| fs::read_to_string(Path::new(&folder).join("known-bugs/bugs.tsv")).unwrap());
    let tables = [BUGS].into_iter().chain(reported.as_deref());
    for bug in tables.flat_map(Bug::all) {
        println!("{bug}");
        for one in findings.iter().filter(|one| bug.may_be(one, database)) {
            let (after, id) = (seen(one) - began, &one["id"]);
            println!("  after {after} s: {id} {} {}", one["pass"], one["title"]);
        }
    }
}
