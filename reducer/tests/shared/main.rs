//! LLVM's own tests, from the folder that `MIRFUZZ_SHARED` names, reduced to one of their opcodes.
//!
//! No LLVM guides this, so a result is valid only if the passes kept it so. They cannot always: some
//! rules are known to one target's verifier alone.

mod llvm23;
#[path = "../reducer/support.rs"]
mod support;

use std::fs;
use std::path::PathBuf;

use mirfuzz_llvm::Args;
use mirfuzz_mir::Module;
use mirfuzz_reducer::Candidate;

use support::{LLVM, complaint, steps};

/// One file in so many is taken.
const SAMPLE: usize = 6;
const LEAST_VALID_PERCENT: usize = 95;

#[test]
fn the_passes_keep_llvm_s_tests_valid() {
    let shared = std::env::var_os("MIRFUZZ_SHARED").expect("MIRFUZZ_SHARED is not set");
    let folder = PathBuf::from(shared).join("llvm-tests");
    let manifest = fs::read_to_string(folder.join("manifest.tsv")).unwrap();
    let rows = manifest
        .lines()
        .map(|row| row.split('\t').collect::<Vec<_>>());
    let usable = rows.filter(|row| row[2] == "valid" && row[1].contains("-mtriple"));
    let (mut reduced, mut invalid) = (0, Vec::new());
    for row in usable.step_by(SAMPLE) {
        let text = fs::read_to_string(folder.join(row[0])).unwrap();
        let module = Module::parse(&text).unwrap_or_else(|error| panic!("{}: {error:?}", row[0]));
        let Some(kept) = opcodes(&module).nth(module.instruction_count() / 2) else {
            continue;
        };
        let args = Args::new(row[1].split(' '));
        let target = LLVM.describe(&args).ok();
        let holds = |candidate: &Candidate| opcodes(candidate.module()).any(|one| one == kept);
        let least = steps(&text, target.as_deref(), 1, holds).pop().unwrap();
        reduced += 1;
        if let Some(log) = complaint(&args, least.text()) {
            let is_cause = |line: &&str| line.contains("error") || line.contains("Bad machine");
            let cause = log.lines().find(is_cause).unwrap_or("a crash");
            invalid.push(format!("{}: {cause}\n{}", row[0], least.text()));
        }
    }
    println!(
        "{}\n{} of {reduced} are invalid",
        invalid.join("\n"),
        invalid.len()
    );
    assert!(reduced > 0 && (reduced - invalid.len()) * 100 >= reduced * LEAST_VALID_PERCENT);
}

fn opcodes(module: &Module) -> impl Iterator<Item = &str> {
    let code = module.functions.iter().flat_map(|one| one.instructions());
    code.map(|instruction| &*instruction.opcode)
}
