//! The reproducers in `docs/findings/`, which `docs/findings.md` lists.

use std::fs;
use std::path::Path;

use mirfuzz_finding::script::Script;

use crate::support::Folder;

/// Whether a stray read crashes depends on where the heap lies.
const TRIES: usize = 10;

#[test]
fn each_listed_reproducer_fails_on_llvm_22_as_it_says() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let listing = fs::read_to_string(docs.join("findings.md")).unwrap();
    let files: Vec<_> = fs::read_dir(docs.join("findings")).unwrap().collect();
    assert_eq!(files.len(), listing.matches("](findings/").count());
    for file in files {
        let path = file.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(listing.contains(&format!("](findings/{name})")), "{name}");
        let text = fs::read_to_string(&path).unwrap();
        let script = Script::read(&text);
        assert!(
            !script.steps.is_empty() && script.unconfirmed.is_none(),
            "{name}"
        );
        let (pass, _) = script.failure.as_ref().unwrap().split_once(": ").unwrap();
        let check = ["check", "--llc", "llc-22", path.to_str().unwrap()];
        let fails = |_| {
            let ran = Folder::new().mirfuzz(&check);
            ran.status == 1 && ran.stdout.contains(&format!("FAILED: {pass}: "))
        };
        assert!((0..TRIES).any(fails), "{name} no longer fails");

        // Only a reproducer of a crash or of unreadable MIR may end in a complaint.
        let title = script.failure.as_ref().unwrap();
        let is_difference = ["changes", "differs", "reads a", "another result"]
            .iter()
            .any(|word| title.contains(word));
        let shows_it = |_| {
            let ran = Folder::new().run_lines(&text, Path::new("llc-22"));
            let is_parse_error = ran.stderr.contains("error: ") && !title.contains("cannot read");
            ran.status != 0
                && !is_parse_error
                && (!is_difference || ran.stderr.lines().all(|line| line.contains("warning: ")))
        };
        assert!(
            (0..TRIES).any(shows_it),
            "the RUN lines of {name} do not show its failure"
        );
    }
}
