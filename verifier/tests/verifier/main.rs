//! The verifier on small files and on real programs, beside a real `llc`.

mod programs;
mod rules;

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use mirfuzz_llvm::process::Finished;
use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_mir::{Module, Outline};
use mirfuzz_verifier::{Error, Verifier};

static LLVM: LazyLock<Llvm> = LazyLock::new(|| {
    Llvm::locate(std::env::var_os("MIRFUZZ_LLC").as_deref().map(Path::new)).unwrap()
});

fn verify(module: &Module, flags: &Args, strict: bool) -> Vec<Error> {
    let ir = Outline::of(module);
    let verifier = Verifier::default().with_ir(&ir).strict(strict);
    verifier
        .module(module, |function| {
            LLVM.describe_function(flags, &ir, &function.name)
        })
        .unwrap()
}

fn llc(args: &Args, language: Language, input: &str) -> Finished {
    LLVM.run_without_trace(args, language, input, Duration::from_secs(60))
        .unwrap()
}
