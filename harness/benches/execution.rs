//! What running a small function on 16 inputs costs, beside compiling it in a batch, and how many of
//! the build's target-independent intrinsics the reference knows.
//!
//! `cargo bench -p mirfuzz-harness --bench execution`. `MIRFUZZ_LLC` picks the LLVM.

use std::error::Error;
use std::path::Path;

use mirfuzz_finding::Oracle;
use mirfuzz_harness::Harness;
use mirfuzz_llvm::spending::cpu_time;
use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_oracle::{self as oracle, Batch, Judgement, Unit};

/// A campaign has batches of the first size, and a large file of the second.
const BATCHES: [usize; 2] = [128, 256];
const ROUNDS: u32 = 5;
const TARGETS: [&str; 3] = [
    "-mtriple=x86_64-linux-gnu",
    "-mtriple=aarch64-linux-gnu",
    "-mtriple=riscv64 -mattr=+m,+f,+d,+v",
];
const TYPES: [&str; 8] = [
    "i8",
    "i16",
    "i32",
    "i64",
    "i7",
    "i128",
    "<4 x i32>",
    "<8 x i16>",
];
const OPERATIONS: [&str; 8] = ["add", "sub", "mul", "and", "or", "xor", "shl", "ashr"];

/// Four instructions.
fn unit(number: usize) -> Unit {
    let (name, ty) = (format!("f{number}"), TYPES[number % TYPES.len()]);
    let [first, second] = [number / 8, number / 64 + number / 8 * 3]
        .map(|index| OPERATIONS[index % OPERATIONS.len()]);
    let body =
        format!("%x = {first} {ty} %a, %b\n%y = {second} {ty} %x, %c\n%t = icmp ult {ty} %y, %a");
    let truth = ty
        .split_once(" x ")
        .map_or("i1".to_owned(), |(lanes, _)| format!("{lanes} x i1>"));
    let ir = format!(
        "define {ty} @{name}({ty} %a, {ty} %b, {ty} %c) {{\n{body}\n%r = select {truth} %t, {ty} %x, {ty} %y\nret {ty} %r\n}}\n"
    );
    Unit {
        name,
        ir,
        text: String::new(),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let llc = std::env::var_os("MIRFUZZ_LLC");
    let harness = Harness::new(Llvm::locate(llc.as_deref().map(Path::new))?);
    // The time of a fork is not counted as that of a child.
    let cx = harness.context().plainly();
    for (target, count) in TARGETS
        .into_iter()
        .flat_map(|target| BATCHES.map(|count| (target, count)))
    {
        let args = Args::new(target.split(' '));
        let batch = Batch {
            language: Language::Ir,
            ..Batch::new(args, Some("".into()), (0..count).map(unit).collect())
        };
        let judgements = oracle::judge(cx, Oracle::Execution, &batch)?;
        let passed = judgements
            .iter()
            .filter(|judgement| **judgement == Judgement::Passed)
            .count();
        let (mut compiling, mut executing) = (0.0, 0.0);
        for _ in 0..ROUNDS {
            let start = cpu_time();
            cx.run(
                &batch.args.with("-filetype=obj"),
                Language::Ir,
                &batch.text(),
            )?;
            let middle = cpu_time();
            oracle::judge(cx, Oracle::Execution, &batch)?;
            compiling += (middle - start).as_secs_f64();
            executing += (cpu_time() - middle).as_secs_f64();
        }
        let each = |seconds: f64| seconds * 1e3 / f64::from(ROUNDS) / count as f64;
        println!(
            "{target}: {passed} of {count} passed; {:.2} ms to compile, {:.2} ms to compile, run and judge: {:.2} times as much",
            each(compiling),
            each(executing),
            executing / compiling
        );
    }
    let tables = harness.llvm.describe(&Args::new([TARGETS[0]]))?;
    let names = tables
        .intrinsics
        .iter()
        .map(|(_, intrinsic)| &*intrinsic.name);
    let (known, unknown): (Vec<_>, Vec<_>) = names
        .filter(|name| !name.starts_with("llvm.x86."))
        .partition(|name| mirfuzz_ir::eval::has_meaning(name));
    println!(
        "the reference knows {} of {} intrinsics, and not: {}",
        known.len(),
        known.len() + unknown.len(),
        unknown.join(" ")
    );
    Ok(())
}
