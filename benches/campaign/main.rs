//! A default campaign on all cores, beside two peers with the same CPU time.
//!
//! `cargo bench --bench campaign [-- SECONDS]`. `MIRFUZZ_LLC` picks the LLVM. The second peer needs
//! `MIRFUZZ_TESTS`, a folder of LLVM's `.ll` tests. The campaign's database is left in cargo's `target/tmp`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use mirfuzz_llvm::Llvm;
use serde_json::Value;

mod peers;
#[path = "../support/store.rs"]
mod store;
#[path = "../support/stress.rs"]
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

    let database = store::fresh_folder("campaign").join("mirfuzz.db");
    let budget = campaign(&database, seconds);
    let ours = describe(&database);
    let compare = |name: &str, peer: peers::Yield| {
        let (cases, theirs) = (peer.cases, peer.findings.len());
        let ratio = ours as f64 / theirs as f64;
        println!(
            "{name}: {cases} cases, {theirs} findings. The verifier oracle has {ratio:.1} times that"
        );
        peer.findings.iter().for_each(|one| println!("  {one}"));
    };
    let chosen = env::var_os("MIRFUZZ_LLC").map(PathBuf::from);
    let llvm = Llvm::locate(chosen.as_deref()).unwrap();
    compare("llvm-stress", peers::random_ir(&llvm, budget));
    if let Some(tests) = env::var_os("MIRFUZZ_TESTS") {
        compare(
            "LLVM's tests",
            peers::varied_tests(&llvm, tests.as_ref(), budget),
        );
    }
}

fn fuzz(database: &Path) -> Command {
    let mut command = store::mirfuzz("fuzz", database);
    command
        .args(["--json", "--seed", "1"])
        .stderr(Stdio::null());
    command
}

/// Returns the CPU time that all cores have until the clock stops. Reducing goes on after that.
fn campaign(database: &Path, seconds: u64) -> Duration {
    let mut command = fuzz(database);
    command.args(["--time", &format!("{seconds}s")]);
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    let process = PathBuf::from(format!("/proc/{}", child.id()));
    let resident = |_| {
        thread::sleep(Duration::from_secs(seconds) / MEMORY_SAMPLES);
        let status = fs::read_to_string(process.join("status")).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmRSS:"))?;
        Some(line.split_whitespace().nth(1)?.parse::<u64>().ok()? >> 10)
    };
    let megabytes: Vec<u64> = (0..MEMORY_SAMPLES).filter_map(resident).collect();
    let (own, children) = cpu_times(&process);

    let summary: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    let share = 100.0 * own.div_duration_f64(own + children);
    println!(
        "mirfuzz: {} cases in {:.0?} of CPU time",
        summary["cases"],
        own + children
    );
    println!("Its own process: {share:.1}% of that, and in MB over the run {megabytes:?}");
    own + children
}

/// Returns the number of findings that a peer could have: those of the `verifier` oracle.
fn describe(database: &Path) -> usize {
    let regrouped = store::mirfuzz("regroup", database).arg("--causes").output();
    assert!(regrouped.unwrap().status.success());
    let findings = store::findings(database);
    let causes = BTreeSet::from_iter(findings.iter().map(|one| one["cause"].as_str()));
    let targets = findings
        .iter()
        .flat_map(|one| one["targets"].as_array().unwrap());
    let targets = BTreeSet::from_iter(targets.map(Value::as_str));
    println!(
        "{} findings of {} causes, on {} targets",
        findings.len(),
        causes.len(),
        targets.len()
    );
    let of = |oracle: &'static str| findings.iter().filter(move |one| one["oracle"] == oracle);
    for oracle in ["verifier", "debug"] {
        let lifted = of(oracle).filter(|one| one["from_ir"] == true).count();
        println!(
            "{oracle}: {} findings, {lifted} with IR",
            of(oracle).count()
        );
    }
    of("verifier").count()
}

/// Of the process, and of the children that it has waited for.
fn cpu_times(process: &Path) -> (Duration, Duration) {
    const BEFORE_THE_TIMES: usize = 11;
    const TICK: Duration = Duration::from_millis(10);
    let stat = fs::read_to_string(process.join("stat")).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    let ticks = fields.skip(BEFORE_THE_TIMES).take(4);
    let ticks: Vec<u32> = ticks.map(|field| field.parse().unwrap()).collect();
    (TICK * (ticks[0] + ticks[1]), TICK * (ticks[2] + ticks[3]))
}
