//! The fuzz targets, run by cargo-fuzz itself, and the nightly command over them.

#[allow(dead_code)]
#[path = "../cli"]
mod cli {
    pub(crate) mod planted;
    pub(crate) mod server;
    pub(crate) mod support;
}
mod nightly;
mod targets;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use cli::{planted, server, support};
use mirfuzz_llvm::Llvm;
use support::{LLC, Ran};

/// Unoptimized, since these runs are shorter than the optimizer's.
fn cargo_fuzz(action: &str) -> Command {
    let mut command = Command::new("cargo");
    command.args([
        "fuzz",
        action,
        "--sanitizer=none",
        "--dev",
        "--no-trace-compares",
    ]);
    command.current_dir(env!("CARGO_MANIFEST_DIR"));
    // Each further subtarget would have to be learned.
    command.env("MIRFUZZ_TARGETS", "aarch64");
    command.env("MIRFUZZ_SCENARIOS", "control-flow");
    command
}

/// The folder of the built targets.
static BINARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    Ran::of(&mut cargo_fuzz("build")).expect(0);
    // An unoptimized target would be slow to find the blocks.
    Llvm::locate(Some(&LLC)).unwrap().with_coverage().unwrap();
    let host = Ran::of(Command::new("rustc").arg("--print=host-tuple")).stdout;
    let folder = format!("fuzz/target/{}/debug", host.trim());
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)
});
