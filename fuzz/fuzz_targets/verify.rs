//! The verifier ends without a panic on whatever the parser reads.

#![no_main]

use std::sync::{Arc, LazyLock};

use mirfuzz_llvm::{Args, Llvm};
use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Module, Outline};
use mirfuzz_verifier::Verifier;

static TARGET: LazyLock<Arc<Description>> = LazyLock::new(|| {
    let llvm = Llvm::locate(None).unwrap();
    llvm.describe(&Args::new(["-mtriple=aarch64"])).unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(module) = Module::parse(text) else {
        return;
    };
    let ir = Outline::of(&module);
    let verifier = Verifier::default().with_ir(&ir).strict(true);
    for function in &module.functions {
        for error in verifier.function(function, &TARGET) {
            error.diagnostic(text);
        }
    }
});
