mod folder;
mod meaning;
mod text;

use std::process::Command;
use std::time::Duration;

use mirfuzz_llvm::Llvm;
use mirfuzz_llvm::process::{self, Limits};

/// What the real `opt` prints for `input`.
fn opt(options: &[&str], input: &str) -> String {
    let llvm = Llvm::locate(None).expect("the tests need LLVM");
    let mut command = Command::new(llvm.tool("opt").expect("the tests need opt"));
    let limits = Limits::of_cpu(Duration::from_secs(60));
    let finished = process::run(
        command.arg("-S").args(options),
        input.as_bytes(),
        limits,
        &llvm.confinement(),
    );
    let finished = finished.expect("opt starts");
    assert!(finished.succeeded(), "{}", finished.stderr);
    finished.stdout_text().into_owned()
}
