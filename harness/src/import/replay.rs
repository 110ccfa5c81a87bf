//! Runs an artifact again, in a child, since it may well crash or hang mirfuzz itself.
//!
//! The child saves LLVM's failures as a fuzz target does. If it dies, that is a finding too.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use mirfuzz_cases::Unfit;
use mirfuzz_finding::{Crash, Failure, Form, Oracle, Reproducer, Signature, digest};
use mirfuzz_llvm::Confinement;
use mirfuzz_llvm::process::{self, Ending, Finished, Limits};

use crate::guided::{FuzzTarget, Guidance, Settings, TextVerifier};
use crate::{Error, Harness};

/// libFuzzer makes no longer input by itself.
const MAX_BYTES: usize = 1 << 20;
/// A batch may meet the time limit of `llc` several times, and a new LLVM has to be learned first.
const TIME_LIMITS_FOR_BATCH: u32 = 30;
/// What a crash of our own has for a target and, unless a panic names its file, for a pass.
const OURSELVES: &str = "mirfuzz";
const HEX_LINE_BYTES: usize = 32;
/// The exit status for an error of the environment.
const TROUBLE: i32 = 2;

/// Leaves LLVM's failures in `folder`, and returns our own.
pub(super) fn in_child(
    harness: &Harness,
    target: FuzzTarget,
    artifact: &Path,
    folder: &Path,
) -> Result<Option<Crash>, Error> {
    let name = artifact.display();
    let mut bytes = Vec::new();
    File::open(artifact)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Unfit::Unreadable {
            name: name.to_string(),
            cause,
        })?;
    if bytes.len() > MAX_BYTES {
        return Err(Error::LargeArtifact(artifact.to_owned()));
    }

    let mut settings = Settings::of(harness, folder.to_owned());
    settings.guidance = Guidance::Off;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["replay", target.name(), "--"]);
    settings.pass_to(&mut command);
    command.env("RUST_BACKTRACE", "1");
    let limits = if target.takes_text() {
        if target == FuzzTarget::Verify {
            // Its first use of an LLVM is slow, and no hang.
            TextVerifier::new(&settings)?;
        }
        Limits::of_cpu(harness.time_limit)
    } else {
        let mut limits = Limits::of_cpu(harness.time_limit * TIME_LIMITS_FOR_BATCH);
        // `llc` would inherit the limit.
        limits
            .memory
            .take_if(|_| harness.llvm.has_address_sanitizer());
        limits
    };
    // It is mirfuzz itself, which confines its own children.
    let finished = process::run(&mut command, &bytes, limits, &Confinement::none())?;
    match finished.ending {
        Ending::Exit(0) => return Ok(None),
        Ending::Exit(TROUBLE) => {
            let (artifact, complaint) = (artifact.to_owned(), finished.complaint());
            return Err(Error::Replay {
                artifact,
                complaint,
            });
        }
        _ => {}
    }
    let text = reproducer(target, &bytes);
    Ok(Some(Crash {
        key: digest([&harness.llvm.build().id, &text]),
        target: OURSELVES.to_owned(),
        build: harness.llvm.build().clone(),
        failure: failure(&finished),
        origin: name.to_string(),
        run: None,
        reproducers: vec![Reproducer {
            form: Form::Original,
            text,
            instructions: 0,
            failure: None,
        }],
    }))
}

fn failure(finished: &Finished) -> Failure {
    let mut lines = finished.stderr.lines();
    let place = lines.find_map(|line| line.split_once(" panicked at ")?.1.split(':').next());
    let words = |text| finished.stderr.contains(text);
    let message = match finished.ending {
        _ if place.is_some() => lines.next().unwrap_or("panic").to_owned(),
        _ if words("overflowed its stack") => "overflows its stack".to_owned(),
        _ if words("memory allocation of") => "runs out of memory".to_owned(),
        Ending::TimedOut => "does not finish".to_owned(),
        ending => format!("ends with {ending}"),
    };
    // Messages go on to quote the input, which differs for each crash.
    let message = message
        .split(['`', '\'', '"', ';'])
        .next()
        .filter(|start| start.contains(' '))
        .unwrap_or(&message);
    Failure {
        signature: Signature::new(Oracle::Panic, place.unwrap_or(OURSELVES), message),
        log: format!(
            "{}\nmirfuzz ended with {}\n",
            finished.stderr.trim(),
            finished.ending
        ),
        instruction: None,
        comparison: None,
    }
}

/// The bytes need not be text, and a comment before them might hide the fault.
fn reproducer(target: FuzzTarget, bytes: &[u8]) -> String {
    let (name, version) = (target.name(), env!("CARGO_PKG_VERSION"));
    let mut text = format!(
        "# ORACLE: {}\n# An input of mirfuzz {version}'s fuzz target. To run it:\n\
         #   grep -v '^#' FILE | xxd -r -p > input && cargo fuzz run -s none {name} input\n",
        Oracle::Panic
    );
    for line in bytes.chunks(HEX_LINE_BYTES) {
        text.extend(line.iter().map(|byte| format!("{byte:02x}")));
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn each_way_that_rust_dies_has_a_signature_without_the_input() {
        const PROGRAM: &str = r#"
            fn deep(depth: u64) -> u64 { std::hint::black_box(deep)(depth + 1) + 1 }
            fn main() {
                match &*std::io::read_to_string(std::io::stdin()).unwrap() {
                    "deep" => drop(deep(0)),
                    "greedy" => drop(vec![1_u8; 1 << 40]),
                    "endless" => loop {},
                    other => drop(other.as_bytes()[other.len()]),
                }
            }"#;
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("dying.rs"), PROGRAM).unwrap();
        let mut rustc = Command::new("rustc");
        rustc.args(["-Awarnings", "dying.rs"]).current_dir(&folder);
        assert!(rustc.status().unwrap().success());

        let signature = |input: &str| {
            let mut command = Command::new(folder.path().join("dying"));
            let limits = Limits::of_cpu(Duration::from_secs(1));
            let finished =
                process::run(&mut command, input.as_bytes(), limits, &Confinement::none()).unwrap();
            failure(&finished).signature.to_string()
        };
        assert_eq!(signature("deep"), "panic: mirfuzz: overflows its stack");
        assert_eq!(signature("greedy"), "panic: mirfuzz: runs out of memory");
        assert_eq!(signature("endless"), "panic: mirfuzz: does not finish");
        assert!(signature("a").starts_with("panic: dying.rs: index out of bounds"));
        assert_eq!(signature("a"), signature("another"));
    }
}
