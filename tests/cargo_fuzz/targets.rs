use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use mirfuzz_harness::guided::{FuzzTarget, Progress};

use crate::planted::{self, OPCODE};
use crate::server::{FAILING, Server};
use crate::support::{Folder, Ran};
use crate::{BINARIES, cargo_fuzz};

/// With the corpus in `corpus-NAME`, and the artifacts in `NAME`.
fn run(folder: &Folder, name: &str, options: &[&str]) -> Command {
    LazyLock::force(&BINARIES);
    let (corpus, artifacts) = (folder.path(&format!("corpus-{name}")), folder.path(name));
    fs::create_dir_all(&corpus).unwrap();
    fs::create_dir_all(&artifacts).unwrap();
    let mut command = cargo_fuzz("run");
    command
        .arg(name)
        .arg(corpus)
        .args(["--", "-seed=1", "-max_len=1024"]);
    command.arg(format!("-artifact_prefix={}/", artifacts.display()));
    command.args(options);
    command
}

fn files(folder: &Folder, name: &str, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.path(name)).unwrap().flatten();
    let entries = entries.filter(|entry| wanted(&entry.file_name().to_string_lossy()));
    entries.map(|entry| entry.path()).collect()
}

#[test]
fn each_target_runs_and_keeps_what_reaches_new_code() {
    let folder = Folder::new();
    for target in FuzzTarget::ALL {
        let name = target.name();
        let runs = if target.takes_text() {
            "-runs=300"
        } else {
            "-runs=4"
        };
        let mut command = run(&folder, name, &[runs]);
        if target.takes_text() {
            folder.write(&format!("corpus-{name}/seed"), FAILING);
        }
        Ran::of(command.env("MIRFUZZ_KEEP_GOING", "1")).expect(0);
        let kept = files(&folder, &format!("corpus-{name}"), |name| name != "seed");
        assert!(!kept.is_empty(), "{name}");
        let blocks = Progress::read(&folder.path(name)).blocks;
        assert_eq!(blocks > 20_000, !target.takes_text(), "{name}: {blocks}");
    }

    // A restart that only reads the corpus is back where the first run ended.
    let before = Progress::read(&folder.path("passes")).blocks;
    Ran::of(run(&folder, "passes", &["-runs=0"]).env("MIRFUZZ_KEEP_GOING", "1")).expect(0);
    let after = Progress::read(&folder.path("passes")).blocks;
    assert!(after.abs_diff(before) < before / 100, "{before} {after}");
}

#[test]
fn an_artifact_is_shown_imported_reduced_and_downloaded() {
    let folder = Folder::new();
    planted::plant(&folder);
    let ran = Ran::of(planted::using(
        &folder,
        &mut run(&folder, "passes", &["-runs=100"]),
    ))
    .expect(1);
    assert_eq!(
        ran.stderr.matches("fuzzing unguided").count(),
        1,
        "{}",
        ran.stderr
    );
    let saved = &files(&folder, "passes", |name| name.ends_with(".mir"))[0];
    let log = fs::read_to_string(saved.with_extension("log")).unwrap();
    assert!(log.contains("LLVM ERROR: planted"), "{log}");

    let artifact = &files(&folder, "passes", |name| name.starts_with("crash-"))[0];
    let shown = Ran::of(cargo_fuzz("fmt").arg("passes").arg(artifact))
        .expect(0)
        .stderr;
    // The case may be shown at a later stage, where `rr` has become `rs`.
    assert!(
        shown.contains("# RUN: llc -mtriple=aarch64")
            && shown.contains(OPCODE.trim_end_matches('r')),
        "{shown}"
    );

    let import = |path: &PathBuf| {
        let mut command = folder.command(&["import", "--json"]);
        Ran::of(planted::using(&folder, command.arg(path)))
            .expect(0)
            .json()
    };
    let report = import(artifact);
    assert_eq!(report["findings"][0]["pass"], "Planted", "{report}");
    // The files that the target saved are the very crashes that the replay found.
    assert_eq!(import(&folder.path("passes"))["added"], 0);

    let id = report["findings"][0]["id"].as_str().unwrap();
    let reduced = Server::start(&folder)
        .api
        .text(&format!("findings/{id}/reproducer.mir"));
    let instructions = mirfuzz_mir::Module::parse(&reduced)
        .unwrap()
        .instruction_count();
    assert!(reduced.contains(OPCODE) && instructions <= 4, "{reduced}");
    folder.write("reduced.mir", &reduced);
    let mut check = folder.command(&["check", "reduced.mir"]);
    let checked = Ran::of(planted::using(&folder, &mut check)).expect(1);
    assert!(checked.stdout.contains("Planted: planted"), "{reduced}");
}

#[test]
fn a_wrong_setting_is_an_error_and_no_crash() {
    let folder = Folder::new();
    let ran = Ran::of(run(&folder, "passes", &[]).env("MIRFUZZ_TARGETS", "vax")).expect(1);
    assert!(
        ran.stderr.contains("MIRFUZZ_TARGETS cannot be `vax`"),
        "{}",
        ran.stderr
    );
    assert!(files(&folder, "passes", |_| true).is_empty());
}
