//! Where the fuzz targets' programs come from.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const PROJECT: &str = "fuzz";

/// Builds them as `cargo fuzz run -s none` would, and returns their folder.
pub(super) fn build() -> Result<PathBuf> {
    ensure!(
        Path::new(PROJECT).join("Cargo.toml").is_file(),
        "there is no {PROJECT}/Cargo.toml here: run this in mirfuzz's source, or pass --binaries"
    );
    let rustc = Command::new("rustc").arg("--print=host-tuple").output();
    let host = String::from_utf8(rustc.context("cannot run rustc")?.stdout)?;
    let folder = Path::new(PROJECT).join("target");
    let built = Command::new("cargo")
        .args(["fuzz", "build", "--sanitizer=none", "--target", host.trim()])
        .arg("--target-dir")
        .arg(&folder)
        .stdout(std::io::stderr())
        .status();
    ensure!(
        built.context("cannot run cargo")?.success(),
        "`cargo fuzz build` failed (to install it: cargo install cargo-fuzz)"
    );
    Ok(folder.join(host.trim()).join("release"))
}
