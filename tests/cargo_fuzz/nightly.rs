use std::fs;
use std::process::Command;

use crate::server::{FAILING, Server, crash};
use crate::support::{Folder, Ran};
use crate::{BINARIES, planted};

fn nightly(folder: &Folder, args: &[&str]) -> Command {
    let mut command = folder.command(&["nightly", "--target=aarch64", "--state=state"]);
    command.args(args).env("MIRFUZZ_BINARIES", &*BINARIES);
    command
}

/// The cells of a row in the summary's table of fuzz targets.
fn row(summary: &str, target: &str) -> Vec<u64> {
    let row = summary
        .lines()
        .find(|line| line.starts_with(&format!("| {target} |")));
    let cells = row.unwrap_or_else(|| panic!("{summary}")).split('|');
    cells.filter_map(|cell| cell.trim().parse().ok()).collect()
}

#[test]
fn a_failure_is_news_once_and_fuzzing_goes_on_past_it() {
    let folder = Folder::new();
    planted::plant(&folder);
    // cargo-fuzz stops at a batch that fails, which then starts each night.
    let corpus = folder.path("state/corpus/passes");
    fs::create_dir_all(&corpus).unwrap();
    let mut search = Command::new(BINARIES.join("passes"));
    search.args([
        "-seed=1",
        "-runs=100",
        "-max_len=1024",
        "-exact_artifact_path=state/corpus/passes/failing",
    ]);
    search
        .current_dir(folder.path(""))
        .env("MIRFUZZ_TARGETS", "aarch64");
    Ran::of(planted::using(
        &folder,
        search.env("MIRFUZZ_SCENARIOS", "control-flow"),
    ));
    assert!(corpus.join("failing").exists());

    let night = || {
        let mut command = nightly(
            &folder,
            &["--fuzz-target=passes", "--time=0", "-j1", "--no-reduce"],
        );
        Ran::of(planted::using(&folder, &mut command))
    };
    let first = night().expect(1);
    assert!(
        first.stdout.contains("| **new** |") && first.stdout.contains("Planted: planted"),
        "{}",
        first.stdout
    );
    assert_eq!(first.stderr.matches("fuzzing unguided").count(), 1);
    let artifacts = walkdir::WalkDir::new(folder.path("state/artifacts"))
        .into_iter()
        .flatten();
    assert!(
        !artifacts
            .map(|entry| entry.into_path())
            .any(|path| path.to_string_lossy().contains("/crash-"))
    );
    let second = night().expect(0).stdout;
    assert!(
        second.starts_with("# mirfuzz nightly: nothing new") && second.contains("| known |"),
        "{second}"
    );
}

#[test]
fn a_night_restores_prunes_retests_and_summarizes() {
    let folder = Folder::new();
    let server = Server::start(&folder);
    let gone = server.api.submit(&crash("key", "since fixed", "aarch64"));
    fs::create_dir_all(folder.path("state/corpus/parse")).unwrap();
    for copy in 0..1000 {
        folder.write(
            &format!("state/corpus/parse/{copy}"),
            &format!("# {copy:04}\n{FAILING}"),
        );
    }
    let targets = [
        "--fuzz-target=parse",
        "--fuzz-target=passes",
        "--time=0",
        "-j2",
        "--no-reduce",
    ];
    let mut command = nightly(&folder, &targets);
    let ran = Ran::of(command.args(["--summary=summary.md", "--server", &server.api.url]));
    // A real LLVM may well fail.
    assert!(ran.status <= 1 && ran.stdout.is_empty(), "{ran:?}");

    let summary = fs::read_to_string(folder.path("summary.md")).unwrap();
    assert!(
        matches!(row(&summary, "parse")[..], [1000, 1..500]),
        "{summary}"
    );
    assert!(
        matches!(row(&summary, "passes")[..], [(1..), _, (20_000..), 0, _]),
        "{summary}"
    );
    assert!(
        summary.contains(&format!("## Fixed\n\n- `{gone} ")),
        "{summary}"
    );
}

#[test]
fn a_broken_run_says_why_in_its_summary() {
    let folder = Folder::new();
    let ran = Ran::of(&mut nightly(
        &folder,
        &["--fuzz-target=passes", "--binaries=nowhere"],
    ))
    .expect(2);
    assert!(
        ran.stdout.starts_with("# mirfuzz nightly: broken"),
        "{}",
        ran.stdout
    );
    assert!(
        ran.stdout.contains("cannot run nowhere/passes"),
        "{}",
        ran.stdout
    );
    Ran::of(&mut nightly(&folder, &["--summary=no/such/folder"])).expect_error("cannot write");
}
