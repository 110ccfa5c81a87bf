//! The properties of our own parser, printer and verifier. A breach is a panic.

use std::sync::Arc;

use mirfuzz_llvm::Args;
use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Module, Outline};
use mirfuzz_verifier::Verifier;

use super::Settings;
use crate::Error;

/// Any text is rejected with a diagnostic that can be shown, or else prints as text that reads
/// back and prints the same.
pub fn check_syntax(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    match Module::parse(&text) {
        Ok(mut module) => {
            Outline::of(&module);
            check_printing(&module);
            module.simplify();
            check_generated(&module.to_string());
        }
        Err(diagnostic) => drop(diagnostic.render("input.mir", &text)),
    }
}

/// The native verifier, which must come to an end on whatever the parser reads.
pub struct TextVerifier(Arc<Description>);

impl TextVerifier {
    pub fn new(settings: &Settings) -> Result<TextVerifier, Error> {
        let llvm = settings.harness()?.llvm;
        Ok(TextVerifier(
            llvm.describe(&Args::new(["-mtriple=aarch64"]))?,
        ))
    }

    pub fn check(&self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        let Ok(module) = Module::parse(&text) else {
            return;
        };
        let ir = Outline::of(&module);
        let verifier = Verifier::default().with_ir(&ir).strict(true);
        for function in &module.functions {
            for error in verifier.function(function, &self.0) {
                error.diagnostic(&text);
            }
        }
    }
}

/// What we or LLVM wrote is never rejected.
pub(super) fn check_generated(text: &str) {
    match Module::parse(text) {
        Ok(module) => check_printing(&module),
        Err(error) => panic!("valid MIR is rejected: {}\n{error}", error.message),
    }
}

fn check_printing(module: &Module) {
    let printed = module.to_string();
    match Module::parse(&printed).map(|again| again.to_string()) {
        Ok(again) => assert!(
            again == printed,
            "MIR prints differently the second time\n{printed}\n{again}"
        ),
        Err(error) => panic!("printed MIR is rejected: {}\n{printed}", error.message),
    }
}
