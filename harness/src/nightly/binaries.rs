//! Where the fuzz targets' programs come from.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::Breakdown;

const PROJECT: &str = "fuzz";

/// Builds them as `cargo fuzz run -s none` would, and returns their folder.
pub(super) fn build() -> Result<PathBuf, Breakdown> {
    if !Path::new(PROJECT).join("Cargo.toml").is_file() {
        return Err(Breakdown::NoProject);
    }
    let rustc = Command::new("rustc").arg("--print=host-tuple").output();
    let host = String::from_utf8_lossy(&rustc.map_err(Breakdown::of_running("rustc"))?.stdout)
        .into_owned();
    let folder = Path::new(PROJECT).join("target");
    let built = Command::new("cargo")
        .args(["fuzz", "build", "--sanitizer=none", "--target", host.trim()])
        .arg("--target-dir")
        .arg(&folder)
        .stdout(std::io::stderr())
        .status();
    if !built.map_err(Breakdown::of_running("cargo"))?.success() {
        return Err(Breakdown::Build);
    }
    Ok(folder.join(host.trim()).join("release"))
}
