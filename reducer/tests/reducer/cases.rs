//! Each `cases/NAME.mir` is reduced while it holds the text of its `# KEEP:` lines, and must become
//! `cases/NAME.reduced`. `BLESS=1` writes those files.

use std::fs;
use std::path::Path;

use mirfuzz_llvm::Args;
use mirfuzz_reducer::Candidate;

use crate::support::{LLVM, complaint, steps};

fn check(path: &Path) {
    let (name, file) = (path.display(), fs::read_to_string(path).unwrap());
    let args = Args::from_run_line(&file).unwrap();
    let kept = file
        .lines()
        .filter_map(|line| line.strip_prefix("# KEEP: "));
    let kept: Vec<&str> = kept.collect();
    let input = &file[file.find("\n---").unwrap() + 1..];
    assert_eq!(complaint(&args, input), None, "{name} is invalid");

    let holds = |candidate: &Candidate| kept.iter().all(|text| candidate.text().contains(text));
    let target = LLVM.describe(&args).unwrap();
    let [described, guessed] = [Some(&*target), None].map(|target| {
        let least = steps(input, target, 1, holds).pop().unwrap();
        if let Some(complaint) = complaint(&args, least.text()) {
            panic!("{name} became\n{}{complaint}", least.text());
        }
        least
    });
    let expected = path.with_extension("reduced");
    if std::env::var_os("BLESS").is_some() {
        fs::write(&expected, described.text()).unwrap();
    }
    let expected = fs::read_to_string(expected).unwrap();
    assert_eq!(described.text(), expected, "{name}");
    let most = described.size().instructions + 2;
    assert!(guessed.size().instructions <= most, "{}", guessed.text());
}

#[test]
fn each_case_reduces_to_its_snapshot() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let files = fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|one| one == "mir"));
    assert!(!paths.is_empty());
    paths.iter().for_each(|path| check(path));
}
