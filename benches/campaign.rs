//! A default campaign on all cores, beside `llvm-stress | llc` with the same CPU time.
//!
//! `cargo bench --bench campaign [-- SECONDS]`. `MIRFUZZ_LLC` picks the LLVM.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use mirfuzz_finding::{Failure, Report, Signature};
use mirfuzz_generator::{Menu, Scenario, Target};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::process::cpu_time;
use mirfuzz_llvm::{Args, Language, Llvm};
use serde_json::Value;

#[path = "support/stress.rs"]
mod stress;

const DEFAULT_SECONDS: u64 = 600;
const SCALING_CASES: &str = "6000";
const MEMORY_SAMPLES: u32 = 10;

fn main() {
    let seconds = env::args().find_map(|word| word.parse().ok());
    let seconds = seconds.unwrap_or(DEFAULT_SECONDS);
    let scratch = tempfile::tempdir().unwrap();
    let time = |name: &str, options: &[&str]| {
        let mut command = fuzz(&scratch.path().join(name));
        command.arg("--no-reduce").args(options);
        let began = Instant::now();
        assert!(command.output().unwrap().status.success());
        began.elapsed().as_secs_f64()
    };

    // Fills the caches.
    time("warm", &["--cases", SCALING_CASES]);
    let first = time("first", &["--cases", "1"]);
    println!("A campaign of one case takes {first:.2} s");
    let [one, two] = ["1", "2"].map(|jobs| time(jobs, &["--cases", SCALING_CASES, "-j", jobs]));
    println!(
        "{SCALING_CASES} cases take one worker {one:.1} s and two {two:.1} s: {:.2} times as fast",
        one / two
    );

    let began = cpu_time();
    let ours = campaign(&scratch.path().join("campaign"), seconds);
    let peers = peer(cpu_time() - began);
    println!(
        "{:.1} times the peer's findings",
        ours as f64 / peers as f64
    );
}

fn fuzz(database: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mirfuzz"));
    command.args(["fuzz", "--json", "--seed", "1", "--db"]);
    command.arg(database).stderr(Stdio::null());
    command
}

/// Returns the number of findings.
fn campaign(database: &Path, seconds: u64) -> usize {
    let mut command = fuzz(database);
    let activity = Path::new(env!("CARGO_TARGET_TMPDIR")).join("activity.md");
    command.args(["--time", &format!("{seconds}s"), "--activity"]);
    command.arg(&activity);
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    let process = PathBuf::from(format!("/proc/{}", child.id()));
    let resident = |_| {
        thread::sleep(Duration::from_secs(seconds) / MEMORY_SAMPLES);
        let status = fs::read_to_string(process.join("status")).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmRSS:"))?;
        Some(line.split_whitespace().nth(1)?.parse::<u64>().ok()? >> 10)
    };
    let megabytes: Vec<u64> = (0..MEMORY_SAMPLES).filter_map(resident).collect();
    let share = own_share(&process);

    let summary: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    let findings = summary["findings"].as_array().unwrap();
    let of_verifier = findings.iter().filter(|one| one["oracle"] == "verifier");
    println!(
        "mirfuzz: {} cases, {} findings ({} by the verifier oracle)",
        summary["cases"],
        findings.len(),
        of_verifier.count()
    );
    println!("Its own process: {share:.1}% of the CPU time, and in MB over the run {megabytes:?}");
    println!(
        "Passes that changed their input, of those in {}:",
        activity.display()
    );
    let report = fs::read_to_string(&activity).unwrap();
    for target in report.lines().filter_map(|line| line.strip_prefix("## ")) {
        println!("  {target}");
    }
    findings.len()
}

/// In percent, of the process and the children that it has waited for.
fn own_share(process: &Path) -> f64 {
    const BEFORE_THE_TIMES: usize = 11;
    let stat = fs::read_to_string(process.join("stat")).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    let ticks = fields.skip(BEFORE_THE_TIMES).take(4);
    let ticks: Vec<f64> = ticks.map(|field| field.parse().unwrap()).collect();
    100.0 * (ticks[0] + ticks[1]) / ticks.iter().sum::<f64>()
}

/// One `llvm-stress` and one `llc` for each case, on each subtarget in turn. Returns the number of
/// findings.
fn peer(budget: Duration) -> usize {
    let chosen = env::var_os("MIRFUZZ_LLC").map(PathBuf::from);
    let llvm = Llvm::locate(chosen.as_deref()).unwrap();
    let program = llvm.tool("llvm-stress").unwrap();
    let mut dialects = Menu::new(&Target::all(), &Scenario::all())
        .unwrap()
        .dialects();
    dialects.retain(|dialect| !dialect.generic);

    let (end, seeds) = (cpu_time() + budget, AtomicU64::new(0));
    let case = || {
        let seed = seeds.fetch_add(1, Ordering::Relaxed);
        let dialect = dialects[seed as usize % dialects.len()];
        let args = Args::new(dialect.flags()).with("-verify-machineinstrs");
        let ir = stress::function(&program, seed, dialect.target);
        let run = llvm.run(&args, Language::Ir, &ir, Harness::DEFAULT_TIME_LIMIT);
        let finished = Some(run.unwrap()).filter(|finished| !finished.succeeded())?;
        Some(Failure::from_log(&Report::log(&finished.stderr, finished.ending))?.signature)
    };
    let work = || -> Vec<Signature> {
        let cases = std::iter::from_fn(|| (cpu_time() < end).then(case));
        cases.flatten().collect()
    };
    let findings: BTreeSet<Signature> = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let found = workers.into_iter().map(|worker| worker.join().unwrap());
        found.flatten().collect()
    });
    println!(
        "llvm-stress | llc: {} cases in {} s of CPU time, {} findings",
        seeds.into_inner(),
        budget.as_secs(),
        findings.len()
    );
    findings.iter().for_each(|finding| println!("  {finding}"));
    findings.len()
}
