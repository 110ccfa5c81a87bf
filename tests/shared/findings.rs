//! The reproducers in `docs/findings/`, which `docs/findings.md` lists.

use std::fs;
use std::path::{Path, PathBuf};

use mirfuzz_finding::script::Script;

use crate::llvm23;
use crate::support::Folder;

/// Whether a stray read crashes depends on where the heap lies.
const TRIES: usize = 10;

/// The build that a reproducer's `LLVM:` line names.
fn llc_for(script: &Script) -> PathBuf {
    match script.llvm.as_deref().unwrap() {
        "22.1.8" => "llc-22".into(),
        "23.1.1" => llvm23::build("all").join("bin/llc"),
        other => panic!("no build of LLVM {other}"),
    }
}

/// Why the reproducer at `path` does not fail as it says, if it does not.
fn flaw(path: &Path) -> Option<&'static str> {
    let text = fs::read_to_string(path).unwrap();
    let script = Script::read(&text);
    if script.steps.is_empty() || script.unconfirmed.is_some() {
        return Some("it has no confirmed RUN lines");
    }
    let (llc, title) = (llc_for(&script), script.failure.as_ref().unwrap());
    let (pass, _) = title.split_once(": ").unwrap();
    // Its RUN line gives a hang the whole time.
    let is_hang = title.contains("does not finish");
    let time = if is_hang { "1s" } else { "10s" };
    let (llc_name, name) = (llc.to_str().unwrap(), path.to_str().unwrap());
    let fails = |_| {
        let ran = Folder::new().mirfuzz(&["check", "--llc", llc_name, "--timeout", time, name]);
        ran.status == 1 && ran.stdout.contains(&format!("FAILED: {pass}: "))
    };
    if !(0..TRIES).any(fails) {
        return Some("it no longer fails");
    }

    // Only a reproducer of a crash or of unreadable output may end in a complaint.
    let is_unreadable = title.contains("cannot read") || title.contains("does not assemble");
    let is_difference = [
        "changes",
        "differs",
        "differ at",
        "reads a",
        "another result",
    ]
    .iter()
    .any(|word| title.contains(word));
    let shows_it = |_| {
        let ran = Folder::new().run_lines(&text, &llc);
        let is_parse_error = ran.stderr.contains("error: ") && !is_unreadable;
        ran.status != 0
            && !is_parse_error
            && (!is_difference || ran.stderr.lines().all(|line| line.contains("warning: ")))
    };
    (!(0..TRIES).any(shows_it)).then_some("its RUN lines do not show its failure")
}

#[test]
fn each_listed_reproducer_fails_as_it_says() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let listing = fs::read_to_string(docs.join("findings.md")).unwrap();
    let files: Vec<_> = fs::read_dir(docs.join("findings")).unwrap().collect();
    assert_eq!(files.len(), listing.matches("](findings/").count());
    let mut flaws = Vec::new();
    for file in files {
        let path = file.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(listing.contains(&format!("](findings/{name})")), "{name}");
        flaws.extend(flaw(&path).map(|flaw| format!("{name}: {flaw}")));
    }
    assert!(flaws.is_empty(), "{flaws:#?}");
}

#[test]
fn bad_code_from_both_pass_managers_is_no_difference_between_them() {
    let bad = "docs/findings/verifier-peephole-optimizations-2.mir";
    let bad = Path::new(env!("CARGO_MANIFEST_DIR")).join(bad);
    let check = |oracle| {
        let own = [
            "check",
            bad.to_str().unwrap(),
            "--llc=llc-22",
            "--oracle",
            oracle,
            "--",
        ];
        let options = [
            "-mtriple=amdgcn-amd-amdhsa",
            "-mcpu=gfx90a",
            "-run-pass=peephole-opt",
        ];
        Folder::new().mirfuzz(&[&own[..], &options].concat())
    };
    check("verifier").expect(1);
    assert_eq!(
        check("pass-manager").expect(0).stdout,
        "pass-manager: passed\n"
    );
}
