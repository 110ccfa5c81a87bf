//! Runs a reproducer's `RUN:` lines as they are written, and reads why one fails.
//!
//! An exit status alone proves nothing: a line also fails on a parse error, or for want of a tool.

use std::cell::RefCell;
use std::process::Command;

use mirfuzz_finding::script::{self, Compile, Names, Step};
use mirfuzz_finding::words::quote;
use mirfuzz_finding::{Failure, Report};
use mirfuzz_llvm::process::{self, Ending, Finished};
use mirfuzz_llvm::{Confinement, Llvm};
use mirfuzz_oracle::Context;
use mirfuzz_oracle::Evidence;

use crate::Error;

/// As lit's shell: a pipe fails if any part does, and `not` is there.
const PRELUDE: &str = r#"set -o pipefail
not() { if [ "$1" = --crash ]; then shift; "$@"; [ $? -gt 128 ]; else "$@"; [ $? = 1 ]; fi; }"#;
const SHELL_SIGNAL_BASE: i32 = 128;
const TIMEOUT_STATUS: i32 = 124;

pub(super) enum Trial {
    /// With the failure as `llc` reported it, if it did.
    Shown(Option<Box<Failure>>),
    NotShown(String),
}

pub(super) fn run(
    cx: Context<'_>,
    steps: &[Step],
    text: &str,
    evidence: &Evidence,
    failure: &Failure,
) -> Result<Trial, Error> {
    let folder = tempfile::tempdir()?;
    let source = if script::is_mir(text) {
        "test.mir"
    } else {
        "test.ll"
    };
    std::fs::write(folder.path().join(source), text)?;
    for (index, step) in steps.iter().enumerate() {
        let mut shell = Command::new("bash");
        shell
            .current_dir(&folder)
            .env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let (command, confinement) = line(cx.llvm, step, source);
        shell.env("TMPDIR", folder.path());
        // The shell would add its own words about a crash to the log.
        let is_simple =
            matches!(step, Step::Compile(Compile { wrapper: None, .. })) && !command.contains('|');
        let exec = if is_simple { "exec " } else { "" };
        // It reads the command only once its limits are set.
        let input = format!("{PRELUDE}\n{{ {exec}{command}; }} </dev/null\n");
        let mut limits = cx.llvm.limits(text.len(), cx.time_for(text));
        limits
            .memory
            .take_if(|_| matches!(step, Step::Execute { .. }));
        let finished = process::run(
            &mut shell,
            input.as_bytes(),
            limits,
            &confinement.writing(folder.path()),
        )?;
        cx.llvm.ensure_unchanged()?;
        if finished.succeeded() {
            continue;
        }
        let is_due = index + 1 == steps.len() || matches!(step, Step::Compare { .. });
        let shown = is_due
            .then(|| shown_by(evidence, &finished, text, failure))
            .flatten();
        return Ok(shown.unwrap_or_else(|| {
            let (line, complaint) = (index + 1, finished.complaint());
            Trial::NotShown(format!("RUN line {line} fails in another way: {complaint}"))
        }));
    }
    Ok(Trial::NotShown("its RUN lines pass".to_owned()))
}

/// The command for `step` on the file `source`, and what the programs in it need.
fn line(llvm: &Llvm, step: &Step, source: &str) -> (String, Confinement) {
    let programs = RefCell::new(Vec::new());
    let program = |name: &str| {
        let path = match name {
            "llc" => Some(llvm.llc().to_owned()),
            _ => llvm.tool(name),
        };
        programs.borrow_mut().extend(path.clone());
        quote(&path.unwrap_or_else(|| name.into()).to_string_lossy())
    };
    let command = step.command(&Names {
        source: source.to_owned(),
        scratch: "./test".to_owned(),
        program: &program,
    });
    let confinement = match step {
        Step::Compile(_) => llvm.confinement_of_llc(),
        Step::Execute { link, .. } => {
            let libraries = link.iter().filter(|word| word.starts_with('/'));
            libraries.fold(llvm.confinement().starting_code(), Confinement::reading)
        }
        _ => llvm.confinement(),
    };
    (
        command,
        programs
            .take()
            .into_iter()
            .fold(confinement, Confinement::starting),
    )
}

fn shown_by(
    evidence: &Evidence,
    finished: &Finished,
    input: &str,
    sought: &Failure,
) -> Option<Trial> {
    let ending = match finished.ending {
        Ending::Exit(TIMEOUT_STATUS) => Ending::TimedOut,
        Ending::Exit(status) if status > SHELL_SIGNAL_BASE => {
            Ending::Signal(status - SHELL_SIGNAL_BASE)
        }
        ending => ending,
    };
    let is_quiet = ending == Ending::Exit(1) && !finished.stderr.contains("error: ");
    let is_shown = match evidence {
        Evidence::Report if ending == Ending::TimedOut => sought.is_runaway(),
        Evidence::Report => {
            let log = Report::log_of(input, &finished.stderr, ending);
            let Report::Failed(found) = Report::read_as(&log, mirfuzz_finding::Promise::Compiles)
            else {
                return None;
            };
            // An oracle may have put words of its own before the title.
            let (own, title) = (&sought.signature, &found.signature.title);
            // Only further runs tell the subject of some.
            let is_same = own.title.ends_with(title) || own.message().ends_with(title);
            return is_same.then_some(Trial::Shown(Some(found)));
        }
        Evidence::Message(message) => finished.stderr.contains(message),
        Evidence::Difference => is_quiet && !finished.stdout.is_empty(),
        Evidence::Silence => is_quiet,
        Evidence::Death => !finished.stderr.contains("ld.lld"),
    };
    is_shown.then_some(Trial::Shown(None))
}
