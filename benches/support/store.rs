//! What a benchmark's campaign has left in its database.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub(crate) fn mirfuzz(subcommand: &str, database: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mirfuzz"));
    command.args([subcommand, "--db"]).arg(database);
    command
}

pub(crate) fn findings(database: &Path) -> Vec<Value> {
    let output = mirfuzz("list", database).arg("--json").output().unwrap();
    let mut listed: Value = serde_json::from_slice(&output.stdout).unwrap();
    serde_json::from_value(listed["findings"].take()).unwrap()
}

/// An empty one in cargo's `target/tmp`, where it outlasts the benchmark.
pub(crate) fn fresh_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}
