//! Reduces IR, which is `llvm-reduce`'s job.

use std::ffi::OsString;
use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use mirfuzz_llvm::Llvm;
use mirfuzz_llvm::process::{self, Ending, Limits};

use crate::Error;

const TOOL: &str = "llvm-reduce";

pub struct IrReduction<'a> {
    /// It exits with 0 while the file, which is its last argument, is interesting.
    pub test: &'a Path,
    pub arguments: &'a [OsString],
    pub jobs: NonZero<usize>,
    pub time: Duration,
}

impl IrReduction<'_> {
    /// After its time or an interrupt, the result is the best so far.
    pub fn run(&self, llvm: &Llvm, text: &str) -> Result<String, Error> {
        let tool = llvm.tool(TOOL).ok_or(Error::NoTool(TOOL))?;
        let folder = tempfile::tempdir()?;
        let (input, output) = (
            folder.path().join("input.ll"),
            folder.path().join("reduced.ll"),
        );
        fs::write(&input, text)?;
        fs::write(&output, text)?;
        let joined =
            |option: &str, value: &std::ffi::OsStr| OsString::from_iter([option.as_ref(), value]);
        let mut command = Command::new(tool);
        command
            .arg(joined("--test=", self.test.as_ref()))
            .arg(format!("-j={}", self.jobs));
        command.args(
            self.arguments
                .iter()
                .map(|argument| joined("--test-arg=", argument)),
        );
        command
            .arg("-o")
            .arg(&output)
            .arg(&input)
            .env("TMPDIR", folder.path());
        let limits = Limits {
            cpu: self.time,
            clock: self.time,
            memory: None,
        };
        match process::run(&mut command, b"", limits) {
            Ok(finished) if finished.succeeded() || finished.ending == Ending::TimedOut => {}
            Ok(finished) => {
                let complaint = finished
                    .stderr
                    .lines()
                    .rfind(|line| !line.trim().is_empty());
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
            |line: &&str| line.starts_with("; ModuleID") || line.starts_with("source_filename");
        let reduced = fs::read_to_string(output)?;
        let lines = reduced
            .lines()
            .filter(|line| !is_path(line))
            .skip_while(|line| line.is_empty());
        Ok(lines.flat_map(|line| [line, "\n"]).collect())
    }
}
