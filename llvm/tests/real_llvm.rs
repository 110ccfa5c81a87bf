use std::path::Path;

use mirfuzz_llvm::{Args, Error, Llvm};
use mirfuzz_mir::target::Traits;

fn llvm() -> Llvm {
    let chosen = std::env::var_os("MIRFUZZ_LLC");
    Llvm::locate(chosen.as_deref().map(Path::new)).unwrap()
}

#[test]
fn describes_aarch64() {
    let target = llvm().describe(&Args::new(["-mtriple=aarch64"])).unwrap();
    let add = target.opcodes.get("ADDSWrr").unwrap();
    assert_eq!((add.defs, add.operands.len()), (1, 3));
    assert_eq!(add.operands[0].class, target.classes.id("gpr32"));
    assert_eq!(target.registers[add.implicit_defs[0]].name, "nzcv");
    assert!(target.opcodes.get("B").unwrap().is(Traits::BARRIER));

    let low_half = target.subreg_indices.id("sub_32").unwrap();
    let x0 = target.registers.get("x0").unwrap();
    assert_eq!(x0.subreg(low_half), target.registers.id("w0"));
    assert!(target.registers.get("sp").unwrap().reserved && !x0.reserved);

    let mask = target.masks.get("csr_aarch64_aapcs").unwrap();
    let preserves = |name| mask.preserves(target.registers.id(name).unwrap());
    assert!(preserves("x19") && !preserves("x0"));
}

#[test]
fn an_unknown_target_is_named() {
    let error = llvm().describe(&Args::new(["-mtriple=z80"])).unwrap_err();
    assert!(error.to_string().contains("z80"), "{error}");
}

#[test]
fn the_pipeline_counts_repeated_passes() {
    let args = Args::new([
        "-mtriple=aarch64",
        "-start-after=greedy",
        "-stop-before=machine-cp,1",
    ]);
    let pipeline = llvm().pipeline(&args).unwrap();
    let slice = &pipeline.passes[pipeline.slice(&args)];
    assert_eq!(slice[0].description, "Virtual Register Rewriter");
    assert_eq!(
        slice
            .iter()
            .filter(|pass| pass.argument == "machine-cp")
            .count(),
        1
    );
}

#[test]
fn another_program_is_not_llc() {
    let error = Llvm::locate(Some(Path::new("true"))).unwrap_err();
    assert!(matches!(error, Error::NotLlc(_)), "{error}");
}
