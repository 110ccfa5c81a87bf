//! The built `mirfuzz` on the inputs in the folder that `MIRFUZZ_SHARED` names.

mod cases;
mod findings;
mod llvm23;
mod miscompiles;
mod reduce;
mod reports;
#[allow(dead_code)]
#[path = "../cli/server.rs"]
mod server;
mod store;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;

use std::path::{Path, PathBuf};

fn shared(path: &str) -> PathBuf {
    let folder = std::env::var_os("MIRFUZZ_SHARED").expect("MIRFUZZ_SHARED is not set");
    Path::new(&folder).join(path).canonicalize().unwrap()
}
