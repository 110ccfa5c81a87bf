//! What guidance by LLVM's coverage gains and costs.
//!
//! `cargo bench --bench coverage -- [SECONDS] [TARGET]... [WAY]...` gives each way of making functions
//! the same CPU time, which includes making them. It needs cargo-fuzz.
//! With `MIRFUZZ_LEARN`, the `.ll` tests in that folder are a further peer, and then a teacher.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use arbitrary::Unstructured;
use mirfuzz_cases::InputFile;
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dialect, Dice, Menu, STEP_BYTES, Scenario, Setup, Target};
use mirfuzz_harness::Harness;
use mirfuzz_harness::guided::{Guidance, Progress, Settings};
use mirfuzz_llvm::spending::cpu_time;
use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::Batch;
use mirfuzz_oracle::{places::selected, triple_of};
use walkdir::WalkDir;

#[path = "support/stress.rs"]
mod stress;

const DEFAULT_SECONDS: f64 = 600.0;
const TIME_LIMIT: Duration = Duration::from_secs(60);
const STRESS_FUNCTIONS_IN_BATCH: u64 = 8;
const COST_RUNS: usize = 20;
/// The peers come first.
const WAYS: [&str; 5] = ["tests", "llvm-stress", "unguided", "guided", "learning"];

struct Reach {
    cases: u64,
    blocks: usize,
    findings: usize,
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let seconds = words.iter().find_map(|word| word.parse().ok());
    let seconds = seconds.unwrap_or(DEFAULT_SECONDS);
    let mut targets: Vec<_> = words
        .iter()
        .filter_map(|word| Target::named(word))
        .collect();
    if targets.is_empty() {
        targets.extend(["aarch64", "amdgpu"].into_iter().filter_map(Target::named));
    }
    let mut ways = WAYS.to_vec();
    if words.iter().any(|word| WAYS.contains(&word.as_str())) {
        ways.retain(|way| words.iter().any(|word| word == way));
    }
    let tests = std::env::var_os("MIRFUZZ_LEARN").map(PathBuf::from);
    let chosen = std::env::var_os("MIRFUZZ_LLC");
    let plain = Harness::new(Llvm::locate(chosen.as_deref().map(Path::new)).unwrap());
    let fuzzer = build_fuzzer();
    // The others start before instruction selection.
    let mut scenarios = Scenario::all();
    scenarios.retain(|scenario| scenario.name() != "generic");

    println!(
        "LLVM {}, {seconds} s of CPU time each",
        plain.llvm.build().version
    );
    for target in targets {
        let menu = Menu::new(&[target], &scenarios).unwrap();
        let dialects = menu.dialects();
        for &dialect in &dialects {
            plain.studies.study(plain.context(), dialect).unwrap();
        }
        let empty = empty_function(&plain, &dialects, &menu);
        println!("{target}: an empty function reaches {empty} blocks");
        let generated = |guidance, learn| {
            let folder = tempfile::tempdir().unwrap();
            let mut settings = Settings::of(&plain, folder.path().to_owned());
            (settings.targets, settings.scenarios) = (kin(target), scenarios.clone());
            (settings.guidance, settings.keep_going, settings.learn) = (guidance, true, learn);
            fuzz(&fuzzer, &settings, seconds)
        };
        let mut peer = None;
        for &way in &ways {
            let reach = match (way, &tests) {
                ("tests", Some(tests)) => lowered_tests(&plain, target, tests, seconds),
                ("llvm-stress", _) => stress(&plain, &dialects, seconds),
                ("unguided", _) => generated(Guidance::Measure, None),
                ("guided", _) => generated(Guidance::On, None),
                ("learning", Some(_)) => generated(Guidance::On, tests.clone()),
                _ => continue,
            };
            let beyond = reach.blocks - empty;
            let (peer, peers) = *peer.get_or_insert((way, beyond));
            println!(
                "{target}: {way:11} {:6} cases, {:6} blocks, {beyond:6} beyond, {:.2} of {peer}, {} findings",
                reach.cases,
                reach.blocks,
                beyond as f64 / peers as f64,
                reach.findings,
            );
        }
    }
}

/// With its forms for other systems, whose tests count as its own too.
fn kin(target: Target) -> Vec<Target> {
    let mut targets = Target::all();
    targets.retain(|other| Target::nearest(other.triple(), &[target]).is_some());
    targets
}

fn build_fuzzer() -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut build = Command::new("cargo");
    build.args(["fuzz", "build", "-s", "none", "passes"]);
    assert!(build.current_dir(root).status().unwrap().success());
    let host = Command::new("rustc").arg("--print=host-tuple").output();
    let host = String::from_utf8(host.unwrap().stdout).unwrap();
    root.join(format!("fuzz/target/{}/release/passes", host.trim()))
}

fn fuzz(fuzzer: &Path, settings: &Settings, seconds: f64) -> Reach {
    let mut command = Command::new(fuzzer);
    settings.pass_to(&mut command);
    let log = File::create(settings.folder.join("log")).unwrap();
    let mut child = command.arg("-seed=1").stderr(log).spawn().unwrap();
    let progress = loop {
        std::thread::sleep(Duration::from_millis(100));
        assert!(child.try_wait().unwrap().is_none(), "the fuzzer has ended");
        let progress = Progress::read(&settings.folder);
        if progress.cpu_seconds >= seconds {
            break progress;
        }
    };
    child.kill().unwrap();
    child.wait().unwrap();
    Reach {
        cases: progress.targets.values().map(|counts| counts.cases).sum(),
        blocks: progress.blocks,
        findings: progress.findings.len(),
    }
}

fn covered(plain: &Harness) -> Harness {
    let mut harness = Harness::new(plain.llvm.with_coverage().unwrap());
    harness.time_limit = TIME_LIMIT;
    harness
}

fn reached(harness: &Harness) -> usize {
    harness.llvm.coverage().unwrap().reached()
}

/// IR as instruction selection leaves it, if LLVM gets that far.
fn lowered(plain: &Harness, dialect: Dialect, ir: &str) -> Option<Batch> {
    let args = Args::new(dialect.flags()).with("-verify-machineinstrs");
    let lower = args.with("-stop-after=finalize-isel");
    let finished = plain
        .llvm
        .run(&lower, Language::Ir, ir, plain.time_limit)
        .unwrap();
    let args = args
        .with("-start-after=finalize-isel")
        .with("-filetype=null");
    let text = finished.stdout_text();
    finished
        .succeeded()
        .then(|| Batch::file(args, Language::Mir, text))
}

/// On each subtarget. It also prints what coverage costs once it is warm.
fn empty_function(plain: &Harness, dialects: &[Dialect], menu: &Menu) -> usize {
    let covered = covered(plain);
    let empty = |&dialect| lowered(plain, dialect, "define void @f() { ret void }").unwrap();
    let batches: Vec<_> = dialects.iter().map(empty).collect();
    for batch in &batches {
        oracle::judge(covered.context(), Oracle::Verifier, batch).unwrap();
    }
    let blocks = reached(&covered);

    let mut dice = Dice::new(&[1]);
    let mut setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), menu);
    setup.size = 40;
    let functions: Vec<_> = (0..24).map(|_| dice.bytes(20 * STEP_BYTES)).collect();
    let full = plain
        .maker()
        .batch(Oracle::Verifier, &setup, &functions)
        .unwrap();
    for (name, batch) in [("an empty function", &batches[0]), ("a batch", &full)] {
        let time = |harness: &Harness| {
            let began = cpu_time();
            oracle::judge(harness.context(), Oracle::Verifier, batch).unwrap();
            (cpu_time() - began).as_secs_f64()
        };
        time(&covered);
        let pairs = (0..COST_RUNS).map(|_| (time(&covered), time(plain)));
        let (with, without) = pairs.fold((0.0, 0.0), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1));
        let (target, each) = (setup.dialect.target, without * 1000.0 / COST_RUNS as f64);
        println!(
            "{target}: coverage costs {:.2} times on {name} ({each:.0} ms)",
            with / without
        );
    }
    blocks
}

/// Each under its own `RUN:` line, from the end of selection on.
fn lowered_tests(plain: &Harness, target: Target, folder: &Path, seconds: f64) -> Reach {
    let (began, covered) = (cpu_time(), covered(plain));
    let (mut cases, mut findings) = (0, BTreeSet::new());
    let lower = |path: &Path| {
        let source = InputFile::read(path)
            .ok()
            .filter(|source| source.language == Language::Ir)?;
        let file = source.commands(&plain.llvm, &[]).ok()?.swap_remove(0).file;
        Target::nearest(&triple_of(&file.args, &source.text)?, &[target])?;
        let whole = Batch::file(file.args.unsliced(), Language::Ir, source.text);
        selected(plain.context(), whole)
            .ok()
            .filter(|file| file.language == Language::Mir)
    };
    let entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let in_time = entries.take_while(|_| (cpu_time() - began).as_secs_f64() < seconds);
    for file in in_time.filter_map(|entry| lower(entry.path())) {
        cases += file.text().matches("\nname:").count() as u64;
        // Generated functions are not printed either.
        let file = file.with_args(file.args.with("-filetype=null"));
        let verdict = oracle::check(
            covered.context(),
            Oracle::Verifier,
            &oracle::prepare(covered.context(), Oracle::Verifier, file).unwrap(),
        );
        findings.extend(
            verdict
                .unwrap()
                .failure()
                .map(|failure| failure.signature.clone()),
        );
    }
    Reach {
        cases,
        blocks: reached(&covered),
        findings: findings.len(),
    }
}

/// On the same subtargets, in turn.
fn stress(plain: &Harness, dialects: &[Dialect], seconds: f64) -> Reach {
    let program = plain.llvm.tool("llvm-stress").unwrap();
    let began = cpu_time();
    let covered = covered(plain);
    let (mut seeds, mut cases, mut findings) = (0.., 0, BTreeSet::new());
    for &dialect in dialects.iter().cycle() {
        if (cpu_time() - began).as_secs_f64() >= seconds {
            break;
        }
        let functions: Vec<_> = (0..STRESS_FUNCTIONS_IN_BATCH)
            .map(|_| stress::function(&program, seeds.next().unwrap(), dialect.target))
            .collect();
        let batches = match lowered(plain, dialect, &functions.concat()) {
            Some(batch) => vec![batch],
            None => functions
                .iter()
                .filter_map(|ir| lowered(plain, dialect, ir))
                .collect(),
        };
        for batch in batches {
            cases += batch.text().matches("\nname:").count() as u64;
            let verdict = oracle::check(covered.context(), Oracle::Verifier, &batch).unwrap();
            findings.extend(verdict.failure().map(|failure| failure.signature.clone()));
        }
    }
    Reach {
        cases,
        blocks: reached(&covered),
        findings: findings.len(),
    }
}
