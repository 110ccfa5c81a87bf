//! Agreement with LLVM on its own regression tests, which are in `$MIRFUZZ_SHARED/llvm-tests`.
//!
//! `cargo test -p mirfuzz-verifier --test shared -- --nocapture` prints the figures.

mod conformance;
mod key;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_mir::{Diagnostic, Module, Outline};
use mirfuzz_verifier::Verifier;

/// The release that the manifest's verdicts are from.
static LLVM: LazyLock<Llvm> = LazyLock::new(|| Llvm::locate(Some(Path::new("llc-22"))).unwrap());

fn shared(path: &str) -> PathBuf {
    PathBuf::from(
        std::env::var_os("MIRFUZZ_SHARED").expect("MIRFUZZ_SHARED names the shared folder"),
    )
    .join(path)
}

fn read(path: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(shared(path)).unwrap()).into_owned()
}

/// What `mirfuzz verify` says of a file.
fn verify(text: &str, flags: &Args, strict: bool) -> Vec<Diagnostic> {
    let module = match Module::parse(text) {
        Ok(module) => module,
        Err(error) => return vec![error],
    };
    let ir = Outline::of(&module);
    let verifier = Verifier::default().with_ir(&ir).strict(strict);
    match verifier.module(&module, |function| {
        LLVM.describe_function(flags, &ir, &function.name)
    }) {
        Ok(errors) => errors.iter().map(|error| error.diagnostic(text)).collect(),
        Err(error) => vec![Diagnostic::new(Default::default(), error.to_string())],
    }
}

/// What `llc -run-pass=none` prints, without the addresses of metadata nodes, or else its errors.
fn reprint(text: &str, flags: &Args) -> Result<String, String> {
    const TIME_LIMIT: Duration = Duration::from_secs(60);
    let finished = LLVM
        .run_forked(
            &flags.with("-run-pass=none"),
            Language::Mir,
            text,
            TIME_LIMIT,
        )
        .unwrap();
    if !finished.succeeded() {
        return Err(finished.complaint());
    }
    let output = finished.stdout_text();
    let pieces = output
        .split("<0x")
        .map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_hexdigit()));
    let masked: String = pieces.collect();
    // The order of `machineMetadataNodes` follows their addresses too.
    let (mut nodes, rest): (Vec<_>, Vec<_>) =
        masked.lines().partition(|line| line.starts_with("  - '!"));
    nodes.sort_unstable();
    Ok([rest, nodes].concat().join("\n"))
}
