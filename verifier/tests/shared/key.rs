//! The files whose right answer is known in full.

use mirfuzz_llvm::Args;
use mirfuzz_mir::Module;

use crate::{read, reprint, verify};

fn with_flags(path: &str) -> (String, Args) {
    let text = read(path);
    let flags = Args::from_run_line(&text).unwrap().target();
    (text, flags)
}

#[test]
fn stack_object_errors_are_llvms_to_the_column() {
    for name in [
        "stack-object-operand-name-mismatch-error",
        "undefined-stack-object",
        "undefined-fixed-stack-object",
    ] {
        let (text, flags) = with_flags(&format!("llvm-tests/key/{name}.mir"));
        let [error] = &verify(&text, &flags, false)[..] else {
            panic!("{name} has not one error")
        };
        let ours = format!(
            ":{}:{}: {}",
            error.position.line, error.position.column, error.message
        );
        let theirs = reprint(&text, &flags).unwrap_err();
        assert!(theirs.contains(&ours), "{ours} is not in {theirs}");
    }
}

#[test]
fn stack_operands_are_printed_with_the_names_of_their_objects() {
    let (text, flags) = with_flags("llvm-tests/key/stack-object-operands.mir");
    let ours = Module::parse(&text).unwrap().to_string();
    let theirs = reprint(&text, &flags).unwrap();
    let operands = |text: &str| -> Vec<String> {
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with([';', '#']));
        let words = code.flat_map(|line| line.split([' ', ',', ')']));
        words
            .filter(|word| word.starts_with('%') && word.contains("stack."))
            .map(str::to_owned)
            .collect()
    };
    assert!(operands(&ours).contains(&"%stack.0.b".to_owned()));
    assert_eq!(operands(&ours), operands(&theirs));
}

#[test]
fn simplifying_makes_an_old_file_load() {
    let (text, flags) = with_flags("llvm-tests/key/skip-debug.mir");
    assert!(reprint(&text, &flags).is_err());
    assert!(!verify(&text, &flags, false).is_empty());
    let mut module = Module::parse(&text).unwrap();
    module.simplify();
    reprint(&module.to_string(), &flags).unwrap();
    assert_eq!(verify(&module.to_string(), &flags, false), []);
}

#[test]
fn the_syntax_of_llvm_10_is_read() {
    let module = Module::parse(&read("llvm-tests/key/skip-debug-llvm10.mir")).unwrap();
    assert_eq!(Module::parse(&module.to_string()).unwrap(), module);
}

#[test]
fn only_strict_rejects_what_needs_live_intervals() {
    let (text, flags) = with_flags("cases/invalid-under-live-intervals.mir");
    assert_eq!(verify(&text, &flags, false), []);
    assert_ne!(verify(&text, &flags, true), []);
}
