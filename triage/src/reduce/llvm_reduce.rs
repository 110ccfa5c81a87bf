//! Runs `llvm-reduce`, for a user's script and for IR that our own model does not hold.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::num::NonZero;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use mirfuzz_llvm::process::{self, Ending, Limits};
use mirfuzz_llvm::{Confinement, Llvm};
use rustix::fs::{CWD, Mode, mkfifoat};

use crate::Error;

const TOOL: &str = "llvm-reduce";
/// As good as no limit.
const LONG: Duration = Duration::from_secs(7 * 24 * 3600);
/// Sends the candidate's path through one pipe, and exits with what comes back through another.
const RELAY: &str = r#"echo "$2" >"$0"; read -r status <"$1"; exit "$status""#;

pub struct IrReduction<'a> {
    /// It exits with 0 while the file, which is its last argument, is interesting.
    pub test: &'a Path,
    pub arguments: &'a [OsString],
    /// For `llvm-reduce` and the test alike.
    pub confinement: Confinement,
    pub jobs: NonZero<usize>,
    pub deadline: Option<Instant>,
}

impl IrReduction<'_> {
    /// After the deadline or an interrupt, the result is the best so far.
    pub fn run(&self, llvm: &Llvm, text: &str) -> Result<String, Error> {
        let tool = llvm.tool(TOOL).ok_or(Error::NoTool(TOOL))?;
        let folder = tempfile::tempdir()?;
        let [input, output] = ["input.ll", "reduced.ll"].map(|name| folder.path().join(name));
        fs::write(&input, text)?;
        fs::write(&output, text)?;
        let joined = |option: &str, value: &OsStr| OsString::from_iter([option.as_ref(), value]);
        let arguments = self.arguments.iter();
        let mut command = Command::new(tool);
        command.arg(joined("--test=", self.test.as_ref()));
        command.args(arguments.map(|argument| joined("--test-arg=", argument)));
        command.arg(format!("-j={}", self.jobs));
        command.arg("-o").arg(&output).arg(&input);
        command.env("TMPDIR", folder.path());
        let left = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
        let limits = Limits {
            cpu: LONG,
            clock: self.deadline.map_or(LONG, left),
            memory: None,
        };
        let confinement = self.confinement.clone().writing(folder.path());
        match process::run(&mut command, b"", limits, &confinement) {
            Ok(finished) if finished.succeeded() || finished.ending == Ending::TimedOut => {}
            Ok(finished) => {
                let mut lines = finished.stderr.lines();
                let complaint = lines.rfind(|line| !line.trim().is_empty());
                return Err(Error::ToolFails {
                    tool: TOOL,
                    complaint: complaint.unwrap_or_default().to_owned(),
                });
            }
            Err(mirfuzz_llvm::Error::Interrupted) => {}
            Err(error) => return Err(error.into()),
        }
        // These name the scratch file.
        let is_path =
            |line: &str| line.starts_with("; ModuleID") || line.starts_with("source_filename");
        let reduced = fs::read_to_string(output)?;
        let lines = reduced.lines().filter(|line| !is_path(line));
        let lines = lines.skip_while(|line| line.is_empty());
        Ok(lines.flat_map(|line| [line, "\n"]).collect())
    }
}

/// What `llvm-reduce` makes of `text` while `is_interesting` holds. That is asked in this process,
/// where `llc` has already started.
pub fn llvm_reduce(
    llvm: &Llvm,
    text: &str,
    deadline: Option<Instant>,
    is_interesting: impl Fn(String) -> Result<bool, Error> + Send,
) -> Result<String, Error> {
    let folder = tempfile::tempdir()?;
    let paths = ["questions", "answers"].map(|name| folder.path().join(name));
    // A pipe that is open at both ends never blocks an `open`, and never ends.
    let open = |path: &Path| {
        mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?;
        File::options().read(true).write(true).open(path)
    };
    let (mut questions, mut answers) = (&open(&paths[0])?, open(&paths[1])?);
    let answer = move || -> Result<(), Error> {
        let mut trouble = Ok(());
        for path in BufReader::new(questions).lines() {
            let Some(path) = Some(path?).filter(|path| !path.is_empty()) else {
                break;
            };
            // At the deadline, a candidate may be gone before it is read.
            let candidate = fs::read_to_string(path).ok().filter(|_| trouble.is_ok());
            let holds = candidate.map_or(Ok(false), &is_interesting);
            writeln!(answers, "{}", u8::from(!matches!(holds, Ok(true))))?;
            trouble = trouble.and(holds.map(drop));
        }
        trouble
    };
    let [first, second] = paths.map(OsString::from);
    let reduction = IrReduction {
        test: "/bin/sh".as_ref(),
        arguments: &["-c".into(), RELAY.into(), first, second],
        confinement: llvm.confinement().writing(folder.path()),
        jobs: NonZero::<usize>::MIN,
        deadline,
    };
    std::thread::scope(|scope| {
        let answering = scope.spawn(answer);
        let reduced = reduction.run(llvm, text);
        writeln!(questions)?;
        let answered = answering.join();
        match answered.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Err(error) if !error.is_interrupt() => Err(error),
            _ => reduced,
        }
    })
}
