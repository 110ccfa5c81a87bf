//! Each file in `rules/` marks its faulty lines with `error: MESSAGE`, or with `strict: MESSAGE`
//! where only `--strict` objects. We must say just that, and `llc` must agree on each function.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::Module;

use crate::{llc, verify};

fn files() -> Vec<(String, String)> {
    let entries =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verifier/rules")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths
        .map(|path| {
            (
                path.display().to_string(),
                fs::read_to_string(path).unwrap(),
            )
        })
        .collect();
    assert!(!files.is_empty());
    files
}

/// The line and the message of each of these marks. Several messages are joined by ` | `.
fn marked(text: &str, marks: &[&str]) -> BTreeSet<(u32, String)> {
    let lines = (1..).zip(text.lines());
    let found = lines.filter_map(|(number, line)| {
        Some((
            number,
            marks.iter().find_map(|mark| line.split_once(mark))?.1,
        ))
    });
    found
        .flat_map(|(number, messages)| {
            messages
                .split(" | ")
                .map(move |message| (number, message.to_owned()))
        })
        .collect()
}

#[test]
fn we_report_what_is_marked() {
    let mut faults = Vec::new();
    for (name, text) in files() {
        let module = Module::parse(&text).unwrap_or_else(|error| panic!("{name}:{error}"));
        for (strict, marks) in [
            (false, &[" error: "][..]),
            (true, &[" error: ", " strict: "]),
        ] {
            let errors = verify(&module, &Args::from_run_line(&text).unwrap(), strict);
            let diagnostics = errors.iter().map(|error| error.diagnostic(&text));
            let found: BTreeSet<_> = diagnostics
                .map(|error| (error.position.line, error.message))
                .collect();
            let expected = marked(&text, marks);
            faults.extend(
                found
                    .difference(&expected)
                    .map(|(line, message)| format!("{name}:{line}: unmarked: {message}")),
            );
            faults.extend(
                expected
                    .difference(&found)
                    .map(|(line, message)| format!("{name}:{line}: missed: {message}")),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn llc_says_the_same() {
    let mut faults = Vec::new();
    for (name, text) in files() {
        let (module, args) = (
            Module::parse(&text).unwrap(),
            Args::from_run_line(&text).unwrap(),
        );
        for function in &module.functions {
            let alone = Module {
                functions: vec![function.clone()],
                ..module.clone()
            };
            let (ours, theirs) = (
                verify(&alone, &args, false),
                llc(&args, Language::Mir, &alone.to_string()),
            );
            // We know the names of classes only in lower case.
            let log = theirs.stderr.to_lowercase();
            let unsaid = ours
                .iter()
                .filter(|error| !log.contains(&error.message.to_lowercase()));
            faults.extend(
                unsaid.map(|error| format!("{name}: {}: only we say: {error}", function.name)),
            );
            if ours.is_empty() && !theirs.succeeded() {
                faults.push(format!(
                    "{name}: {}: only llc objects: {}",
                    function.name, theirs.stderr
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
