//! The checker on pairs of small functions, with no LLVM.
//!
//! Each file in `files/` starts with `# BACKEND CHANGES`. Its first function is the one before the
//! passes. Each other is what they might make of it, under a comment with the checker's answer:
//! `# same`, `# wrong: TITLE` or `# unknown: REASON`. An instruction that is as it was keeps its label,
//! which is its place in the first function. Any other keeps it only if it says `debug-instr-number`.

mod tables;

use std::fs;
use std::path::Path;

use mirfuzz_mir::{Function, Module, Outline};
use mirfuzz_value_flow::{Changes, Checker, Comparison, label};

fn changes(word: &str) -> Changes {
    match word {
        "allocation" => Changes::Allocation,
        "order" => Changes::Order,
        "layout" => Changes::Layout,
        "frame" => Changes::Frame,
        "sharing" => Changes::Sharing,
        "tying" => Changes::Tying,
        "expansion" => Changes::Expansion,
        _ => panic!("`{word}` is no kind of change"),
    }
}

fn inherit_labels(plain: &Function, labelled: &Function, after: &mut Function) {
    let texts = plain.instructions().map(ToString::to_string);
    let mut unclaimed = Vec::from_iter(texts.zip(labelled.instructions()));
    for instruction in after.instructions_mut() {
        let own = instruction.to_string();
        if let Some(index) = unclaimed.iter().position(|(text, _)| *text == own) {
            instruction.clone_from(unclaimed.remove(index).1);
        }
    }
}

fn answers(text: &str) -> Vec<String> {
    let header = Vec::from_iter(text.split_whitespace().take(3));
    let target = tables::of(header[1]);
    let module = Module::parse(text).unwrap();
    let (ir, mut functions) = (Outline::of(&module), module.functions);
    let plain = functions.remove(0);
    let mut before = plain.clone();
    label(&mut before, &target);
    let answer = |mut after| {
        inherit_labels(&plain, &before, &mut after);
        match Checker::new(&target, changes(header[2]))
            .with_ir(&ir)
            .compare(&before, &after)
        {
            Comparison::Same => "# same".to_owned(),
            Comparison::Unknown(reason) => format!("# unknown: {reason}"),
            Comparison::Wrong(fault) => format!("# wrong: {}", fault.title),
        }
    };
    functions.into_iter().map(answer).collect()
}

#[test]
fn each_pair_gets_the_answer_that_its_file_gives() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pairs/files");
    let paths = Vec::from_iter(
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    assert!(!paths.is_empty());
    let mut faults = Vec::new();
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let is_answer = |line: &&str| {
            ["# same", "# wrong", "# unknown"]
                .iter()
                .any(|start| line.starts_with(start))
        };
        let (expected, found) = (
            Vec::from_iter(text.lines().filter(is_answer)),
            answers(&text),
        );
        if expected.is_empty() || expected != found {
            faults.push((path, found));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
