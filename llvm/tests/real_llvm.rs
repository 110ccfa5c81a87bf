use std::path::Path;
use std::time::Duration;

use mirfuzz_llvm::{Args, Error, Language, Llvm};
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
fn a_fork_ends_as_a_plain_llc_does_and_leaves_no_option_to_the_next() {
    const GOOD: &str = "define i32 @f(i32 %a) { %r = mul i32 %a, 9 ret i32 %r }";
    const FATAL: &str = "define i32 @f() { %r = call i32 @llvm.x86.rdpid() ret i32 %r }\n\
                         declare i32 @llvm.x86.rdpid()";
    let (llvm, time) = (llvm(), Duration::from_secs(10));
    assert!(llvm.can_fork());
    for (options, input, succeeds) in [
        ("-mtriple=aarch64 -O0", GOOD, true),
        ("-mtriple=aarch64", FATAL, false),
        ("-mtriple=aarch64", "no IR", false),
        ("-mtriple=aarch64 -no-such-option", GOOD, false),
        ("-mtriple=aarch64", GOOD, true),
    ] {
        let args = Args::new(options.split(' '));
        let [plain, forked] = [Llvm::run, Llvm::run_forked].map(|run| {
            let finished = run(&llvm, &args, Language::Ir, input, time).unwrap();
            let complaint = finished.stderr.split(": 0x").next().unwrap().lines().next();
            (
                finished.ending,
                complaint.map(str::to_owned),
                finished.stdout,
            )
        });
        assert_eq!(plain, forked, "{options}");
        assert_eq!(forked.1.is_none(), succeeds, "{options}");
    }
}

#[test]
fn another_program_is_not_llc() {
    let error = Llvm::locate(Some(Path::new("true"))).unwrap_err();
    assert!(matches!(error, Error::NotLlc(_)), "{error}");
}
