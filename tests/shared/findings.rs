//! The reproducers in `findings/`, which `docs/findings.md` lists.

use std::fs;
use std::path::Path;

use crate::support::Folder;

/// Whether a stray read crashes depends on where the heap lies.
const TRIES: usize = 10;

#[test]
fn each_listed_reproducer_fails_on_llvm_22_as_it_says() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let listing = fs::read_to_string(root.join("docs/findings.md")).unwrap();
    let files: Vec<_> = fs::read_dir(root.join("findings")).unwrap().collect();
    assert_eq!(files.len(), listing.matches("](../findings/").count());
    for file in files {
        let path = file.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(
            listing.contains(&format!("](../findings/{name})")),
            "{name}"
        );
        let text = fs::read_to_string(&path).unwrap();
        let failure = text
            .lines()
            .find_map(|line| line.strip_prefix("# FAILURE: "));
        let (pass, _) = failure.unwrap().split_once(": ").unwrap();
        let check = ["check", "--llc", "llc-22", path.to_str().unwrap()];
        let fails = |_| {
            let ran = Folder::new().mirfuzz(&check);
            ran.status == 1 && ran.stdout.contains(&format!("FAILED: {pass}: "))
        };
        assert!((0..TRIES).any(fails), "{name} no longer fails");
    }
}
