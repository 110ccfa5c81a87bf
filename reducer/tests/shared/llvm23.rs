//! What LLVM 23 prints for a sample of LLVM's IR tests is read, printed, verified and reduced.
//!
//! `MIRFUZZ_LLVM_23` names the folder with the builds `all` and `x86`. `MIRFUZZ_SAMPLE=N` takes one
//! test in N.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_mir::{Module, Outline};
use mirfuzz_reducer::Candidate;
use mirfuzz_verifier::Verifier;

use crate::opcodes;
use crate::support::steps;

const SAMPLE: usize = 97;
const LARGEST_BYTES: u64 = 4_000;
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// Some rules are known to one target's verifier alone.
const LEAST_PERCENT: usize = 95;

/// Each has GlobalISel, and tables that load quickly enough.
const FOLDERS: &[&str] = &["AArch64", "AMDGPU", "ARM", "RISCV", "X86"];
const STOPS: &[&[&str]] = &[
    &["-stop-after=finalize-isel"],
    &["-global-isel", "-stop-after=irtranslator"],
    &["-stop-after=greedy"],
    &["-global-isel", "-stop-after=regbankselect"],
    &["-stop-after=prolog-epilog"],
];

fn folder(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable);
    path.unwrap_or_else(|| panic!("{variable} is not set"))
        .into()
}

fn sample(into: &Path) -> Vec<PathBuf> {
    let mut tar = Command::new("tar");
    let archive = folder("MIRFUZZ_SHARED").join("llvm-ir-tests.tar.xz");
    tar.arg("xf").arg(archive).arg("-C").arg(into);
    assert!(tar.arg("--strip-components=1").status().unwrap().success());
    let entries = FOLDERS
        .iter()
        .flat_map(|name| fs::read_dir(into.join(name)).unwrap());
    let is_small =
        |path: &PathBuf| path.is_file() && path.metadata().unwrap().len() <= LARGEST_BYTES;
    let mut paths: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(is_small)
        .collect();
    paths.sort();
    let step = std::env::var("MIRFUZZ_SAMPLE").map_or(SAMPLE, |step| step.parse().unwrap());
    paths.into_iter().step_by(step).collect()
}

/// The lines of all bodies that are not blank.
fn code(text: &str) -> Vec<&str> {
    let bodies = text.split("\nbody: ").skip(1);
    let lines = bodies.flat_map(|body| body.lines().skip(1).take_while(|line| *line != "..."));
    lines
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .collect()
}

fn accepts(llvm: &Llvm, flags: &Args, text: &str) -> Result<(), String> {
    let args = flags.with("-run-pass=none").with("-verify-machineinstrs");
    let finished = llvm
        .run_without_trace(&args, Language::Mir, text, TIME_LIMIT)
        .unwrap();
    finished
        .succeeded()
        .then_some(())
        .ok_or_else(|| finished.complaint())
}

#[test]
fn what_llvm_23_prints_is_read_printed_verified_and_reduced() {
    let build = |name: &str| {
        let llc = folder("MIRFUZZ_LLVM_23").join(name).join("bin/llc");
        Llvm::locate(Some(&llc)).unwrap()
    };
    let (all, x86) = (build("all"), build("x86"));
    let unpacked = tempfile::tempdir().unwrap();
    let (mut printed, mut wrongly_accepted, mut reduced, mut invalid) = (0, 0, 0, 0);
    for (path, stop) in sample(unpacked.path()).iter().zip(STOPS.iter().cycle()) {
        let name = format!("{} {}", path.display(), stop.join(" "));
        let ir = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        let llvm = if path.parent().unwrap().ends_with("X86") {
            &x86
        } else {
            &all
        };
        let flags = Args::from_run_line(&ir).unwrap_or_default().target();
        let args = stop
            .iter()
            .fold(flags.clone(), |args, word| args.with(*word));
        let lowered = llvm
            .run_without_trace(&args, Language::Ir, &ir, TIME_LIMIT)
            .unwrap();
        if !lowered.succeeded() {
            continue;
        }
        printed += 1;
        let text = lowered.stdout_text();
        let module = Module::parse(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
        let again = module.to_string();
        assert_eq!(code(&again), code(&text), "{name}");
        assert_eq!(Module::parse(&again).as_ref(), Ok(&module), "{name}");

        let outline = Outline::of(&module);
        let describe = |function: &_| all.describe_function(&flags, &outline, function);
        let ours = Verifier::default()
            .with_ir(&outline)
            .module(&module, |one| describe(&one.name));
        match (ours.unwrap().first(), accepts(llvm, &flags, &again)) {
            (Some(error), Ok(())) => panic!("{name}: only we say: {error}"),
            (Some(_), Err(_)) => continue,
            (None, Err(complaint)) => {
                println!("{name}: only llc says: {complaint}");
                wrongly_accepted += 1;
                continue;
            }
            (None, Ok(())) => {}
        }

        let Some(kept) = opcodes(&module).nth(module.instruction_count() / 2) else {
            continue;
        };
        let target = describe(&module.functions[0].name).unwrap();
        let holds = |candidate: &Candidate| opcodes(candidate.module()).any(|one| one == kept);
        let least = steps(&text, Some(&target), 1, holds).pop().unwrap();
        reduced += 1;
        // The triple may have gone with the IR.
        let flags = flags.with(format!("-mtriple={}", target.triple));
        if let Err(complaint) = accepts(llvm, &flags, least.text()) {
            println!(
                "{name}: invalid once reduced: {complaint}\n{}",
                least.text()
            );
            invalid += 1;
        }
    }
    println!(
        "{printed} printed, {wrongly_accepted} accepted by us alone; {invalid} of {reduced} reduced are invalid"
    );
    assert!(reduced * 2 > printed);
    assert!((printed - wrongly_accepted) * 100 >= printed * LEAST_PERCENT);
    assert!((reduced - invalid) * 100 >= reduced * LEAST_PERCENT);
}
