//! The CPU time of `check` on a real module, as a multiple of `llc`'s own, and the same for a tenth of it.
//!
//! `MIRFUZZ_MODULE` names a large file of IR.

use std::path::Path;
use std::process::{Command, Stdio};

use mirfuzz_ir::Module;
use mirfuzz_llvm::Llvm;
use mirfuzz_llvm::spending::Usage;

const SHARE: usize = 10;

fn seconds(command: &mut Command) -> f64 {
    let before = Usage::of_children().total();
    let status = command.stdout(Stdio::null()).status().unwrap();
    assert!(
        matches!(status.code(), Some(0 | 1)),
        "{command:?}: {status}"
    );
    (Usage::of_children().total() - before).as_secs_f64()
}

fn measure(llc: &Path, file: &Path) {
    let mirfuzz = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mirfuzz"));
        command.arg("--llc").arg(llc).stderr(Stdio::null());
        command
    };
    // What is learned once for each build is not the module's cost.
    seconds(mirfuzz().arg("doctor"));
    let own = seconds(Command::new(llc).arg(file).args(["-o", "-"]));
    let all = seconds(mirfuzz().arg("check").arg(file));
    let megabytes = file.metadata().unwrap().len() as f64 / 1e6;
    println!(
        "| {megabytes:.1} MB | {own:.2} s | {all:.0} s | {:.0} |",
        all / own
    );
}

fn main() {
    let Some(whole) = std::env::var_os("MIRFUZZ_MODULE") else {
        return println!("skipped: MIRFUZZ_MODULE names no file of IR");
    };
    let chosen = std::env::var_os("MIRFUZZ_LLC");
    let llvm = Llvm::locate(chosen.as_deref().map(Path::new)).unwrap();
    let module = Module::parse(&std::fs::read_to_string(&whole).unwrap());
    let names = Vec::from_iter(module.definitions().step_by(SHARE));
    let part = (module.index()).part(&Vec::from_iter(names.iter().map(|name| &**name)), "");
    let folder = tempfile::tempdir().unwrap();
    let tenth = folder.path().join("tenth.ll");
    std::fs::write(&tenth, part.to_string()).unwrap();
    println!("| Module | `llc` | `check` | Ratio |\n|--:|--:|--:|--:|");
    for file in [&tenth, Path::new(&whole)] {
        measure(llvm.llc(), file);
    }
}
