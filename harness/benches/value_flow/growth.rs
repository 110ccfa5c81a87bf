//! The time of the checker and of the verifier on one function, and on one of ten times its size.

use std::fmt::Write;
use std::time::Duration;

use mirfuzz_generator::Dice;
use mirfuzz_llvm::spending::cpu_time;
use mirfuzz_llvm::{Args, Llvm};
use mirfuzz_mir::Module;
use mirfuzz_value_flow::{Changes, Checker, Comparison, label};
use mirfuzz_verifier::Verifier;

use crate::Result;

const BLOCKS: [usize; 2] = [2_000, 20_000];

/// Five instructions a block, and a back edge from each to any before it. Each block reads a value
/// of any earlier one, so that nearly all values are live everywhere. With `physical`, eight
/// registers hold them.
fn function(blocks: usize, physical: bool) -> String {
    let mut dice = Dice::new(&[blocks as u64]);
    let name = |block: usize, nth| match physical {
        true => format!("$x{}", (block * 3 + nth) % 8),
        false => format!("%{}:gpr64", block * 3 + nth),
    };
    let live_ins = "liveins: $x0, $x1, $x2, $x3, $x4, $x5, $x6, $x7";
    let mut text =
        format!("---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {live_ins}\n");
    let _ = writeln!(text, "    {} = COPY $x0", name(0, 2));
    for block in 1..blocks {
        let (near, far) = (name(block - 1, 2), name(dice.below(block), 2));
        let [sum, copy, result] = [0, 1, 2].map(|nth| name(block, nth));
        let _ = writeln!(
            text,
            "  bb.{block}:\n    {}\n    {sum} = ADDXrr {near}, {far}\n    {copy} = COPY {sum}
    {result} = EORXrr {copy}, {near}\n    HINT 0, implicit {result}\n    CBZX {result}, %bb.{}",
            if physical { live_ins } else { "" },
            1 + dice.below(block),
        );
    }
    text + &format!("  bb.{blocks}:\n    RET_ReallyLR\n...\n")
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = cpu_time();
    work();
    cpu_time() - start
}

pub(crate) fn measure(llvm: &Llvm) -> Result<()> {
    let target = llvm.describe(&Args::new(["-mtriple=aarch64"]))?;
    println!("| Registers | Blocks | `value-flow` | `verify` |\n|---|--:|--:|--:|");
    for (kind, physical) in [("virtual", false), ("physical", true)] {
        for blocks in BLOCKS {
            let mut function = Module::parse(&function(blocks, physical))?
                .functions
                .remove(0);
            let verify = timed(|| assert_eq!(Verifier::default().function(&function, &target), []));
            label(&mut function, &target);
            let check = timed(|| {
                assert_eq!(
                    Checker::new(&target, Changes::Allocation).compare(&function, &function),
                    Comparison::Same
                )
            });
            println!("| {kind} | {blocks} | {check:.2?} | {verify:.2?} |");
        }
    }
    Ok(())
}
