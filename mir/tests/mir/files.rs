//! A file in `printed/` prints as itself. One in `rejected/` fails as its first line says.

use std::fs;
use std::path::Path;

use mirfuzz_mir::Module;

fn files(folder: &str) -> Vec<(String, String)> {
    let entries = fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/mir")
            .join(folder),
    )
    .unwrap();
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

/// The same file as other editors save it.
fn variants(text: &str) -> [String; 5] {
    [
        text.to_owned(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', " \t\n"),
        text.replace('\n', "\r"),
        text.trim_end().to_owned(),
    ]
}

#[test]
fn printed_files_print_as_themselves() {
    for (name, text) in files("printed") {
        for variant in variants(&text) {
            let module = Module::parse(&variant).unwrap_or_else(|error| panic!("{name}:{error}"));
            assert_eq!(module.to_string(), text, "{name}");
            assert_eq!(
                mirfuzz_mir::reprint(&variant, |_| {}).unwrap(),
                text,
                "{name}"
            );
        }
    }
}

#[test]
fn rejected_files_fail_where_they_say() {
    for (name, text) in files("rejected") {
        let expected = text.lines().next().unwrap().trim_start_matches("# ");
        for variant in variants(&text) {
            assert_eq!(
                Module::parse(&variant).unwrap_err().to_string(),
                expected,
                "{name}"
            );
        }
    }
}

#[test]
fn a_file_cut_anywhere_is_read_or_refused() {
    for (name, text) in files("printed") {
        for end in (0..text.len()).filter(|&end| text.is_char_boundary(end)) {
            match Module::parse(&text[..end]) {
                Ok(module) => assert_eq!(
                    Module::parse(&module.to_string()),
                    Ok(module),
                    "{name} up to {end}"
                ),
                Err(error) => assert!(error.render("f", &text[..end]).starts_with("f:")),
            }
        }
    }
}
