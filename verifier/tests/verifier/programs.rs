//! What `llc` makes of a real program with debug information is valid, and survives our printer.

use std::process::Command;
use std::time::Duration;

use mirfuzz_llvm::process::{self, Limits};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::Module;

use crate::{llc, verify};

/// It has unwinding, a jump table, constants, vectors, atomics and inline assembly.
const PROGRAM: &str = r#"
use std::sync::atomic::{AtomicU64, Ordering};

#[unsafe(no_mangle)]
pub fn run(code: &[u8], count: &AtomicU64, report: fn(&[f64])) -> f64 {
    let (mut stack, mut top) = (Vec::new(), 1.5_f64);
    for &byte in code {
        match byte {
            0 => stack.push(top),
            1 => top += stack.pop().unwrap_or(0.25),
            2 => top = top.sqrt(),
            3 => report(&stack),
            4 => top = count.fetch_add(1, Ordering::AcqRel) as f64,
            5 => stack.iter_mut().for_each(|value| *value *= top),
            _ => top = std::hint::black_box(top),
        }
    }
    top
}
"#;

const STAGES: &[&str] = &[
    "-global-isel -global-isel-abort=0 -stop-after=irtranslator",
    "-stop-after=finalize-isel",
    "-stop-after=register-coalescer",
    "-stop-after=virtregrewriter",
    "-stop-after=livedebugvalues",
];

fn output(args: &Args, language: Language, input: &str) -> String {
    let finished = llc(args, language, input);
    assert!(finished.succeeded(), "{args}: {}", finished.complaint());
    finished.stdout_text().into_owned()
}

/// LLVM prints a node that it made during code generation as an address, and cannot read that back.
fn without_unnumbered_ranges(text: &str) -> String {
    let mut pieces = text.split(", !range <0x");
    let first = pieces.next();
    first
        .into_iter()
        .chain(pieces.map(|piece| piece.split_once('>').unwrap().1))
        .collect()
}

#[test]
fn a_rust_program_round_trips_and_verifies_at_each_stage() {
    let mut rustc = Command::new("rustc");
    rustc.args([
        "-",
        "--crate-type=lib",
        "--edition=2024",
        "-O",
        "-g",
        "--emit=llvm-ir=-",
    ]);
    let limits = Limits {
        memory: None,
        ..Limits::of_cpu(Duration::from_secs(60))
    };
    let compiled = process::run(
        &mut rustc,
        PROGRAM.as_bytes(),
        limits,
        &mirfuzz_llvm::Confinement::none(),
    )
    .unwrap();
    assert!(compiled.succeeded(), "{}", compiled.stderr);
    let reprint = |text: &str| output(&Args::new(["-run-pass=none"]), Language::Mir, text);
    for stage in STAGES {
        let text = output(
            &Args::new(stage.split(' ')),
            Language::Ir,
            &compiled.stdout_text(),
        );
        let text = without_unnumbered_ranges(&text);
        assert!(text.contains("DBG_"), "{stage}");
        let mut module = Module::parse(&text).unwrap();
        assert_eq!(verify(&module, &Args::default(), false), [], "{stage}");
        let printed = module.to_string();
        assert!(Module::parse(&printed).unwrap() == module, "{stage}");
        assert!(reprint(&printed) == reprint(&text), "{stage}");
        module.simplify();
        reprint(&module.to_string());
    }
}
