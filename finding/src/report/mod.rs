//! Reads what an `llc` that did not succeed wrote to standard error.

mod backend;
mod frames;
mod message;
mod pasted;
mod subject;
#[cfg(test)]
mod tests;

use crate::title::generalize;
use crate::{Failure, Oracle, Signature};

/// Starts the last line of a log, which `llc` cannot write itself.
const ENDED_WITH: &str = "llc ended with ";
/// How [`Report::log`] is told of a hang.
const TIME_LIMIT: &str = "the time limit";
/// Stands for the pass where LLVM names none.
const NO_PASS: &str = "llc";

/// Starts a line that names the pass at fault, where that took further runs to find.
const TRACED_TO: &str = "Traced to the pass: ";
/// Starts a line with those words of an error that are names of functions in the input.
const FUNCTIONS: &str = "Functions that it names: ";

/// What an input has a right to, which decides whether an error is a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    /// Nobody has said that it is supported, as of a generated machine function.
    Nothing,
    /// It is valid IR, so LLVM may refuse it in an orderly way, but must not ask for a bug report.
    NoCrash,
    /// It should compile, as a user's file should. Any error is a failure, but for running out of registers.
    Compiles,
}

/// Why `llc` did not succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    /// The input or the command is wrong, and no pass ran.
    Invalid(String),
    /// A pass gave up in an orderly way, as when it runs out of registers.
    Refused(String),
    Failed(Box<Failure>),
}

impl Report {
    /// How LLVM describes its machine verifier.
    pub const VERIFIER: &str = "Verify generated machine code";

    /// The log of a run: its standard error, and how it ended, such as `SIGSEGV`.
    pub fn log(stderr: &str, ending: impl std::fmt::Display) -> String {
        format!("{}\n{ENDED_WITH}{ending}\n", stderr.trim())
    }

    /// As [`Report::log`], for a run on `input`. Only that tells a function's name from another word.
    pub fn log_of(input: &str, stderr: &str, ending: impl std::fmt::Display) -> String {
        let error = stderr.lines().find(is_error).unwrap_or_default();
        let names = Vec::from_iter(message::names_of_functions(error, input)).join(" ");
        let log = Report::log(stderr, ending);
        if names.is_empty() {
            log
        } else {
            format!("{log}{FUNCTIONS}{names}\n")
        }
    }

    /// For code that nobody has promised to be supported, such as a generated function.
    pub fn read(log: &str) -> Report {
        Report::read_as(log, Promise::Nothing)
    }

    pub fn read_as(log: &str, promise: Promise) -> Report {
        let ending = log.lines().find_map(|line| line.strip_prefix(ENDED_WITH));
        let died = ending.is_some_and(|ending| !ending.starts_with("exit status"));

        // What follows a refusal is the wreckage of it.
        let is_refusal = |line: &&str| {
            backend::is_exhaustion(line)
                || match promise {
                    Promise::Nothing => {
                        backend::is_unsupported(line) || backend::is_of_global_isel(line)
                    }
                    Promise::NoCrash => backend::is_orderly(line, log),
                    Promise::Compiles => false,
                }
        };
        if let Some(line) = log.lines().filter(is_error).find(is_refusal) {
            return Report::Refused(line.to_owned());
        }

        let running = running_pass(log).map(|(pass, _)| pass);
        let verdict = message::bad_machine_code(log);
        // The verifier may die as it prints the function, before it has said what is wrong.
        let unprintable =
            || message::verified_pass(log).filter(|_| running == Some(Report::VERIFIER));
        let traced = log.lines().find_map(|line| line.strip_prefix(TRACED_TO));
        let pass = traced
            .or(verdict.as_ref().and_then(|verdict| verdict.after))
            .or_else(unprintable)
            .or(running);
        let title = match &verdict {
            Some(verdict) => Some(generalize(verdict.message)),
            None if ending == Some(TIME_LIMIT) => Some("does not finish".to_owned()),
            None => message::abort(log).or_else(|| {
                let signal = ending.filter(|_| died || running.is_some());
                let signal = signal.or(running.map(|_| "crash"))?;
                Some(frames::locate(signal, log))
            }),
        };
        let orderly = || {
            let line = log.lines().find(is_error)?;
            let of_pass = || {
                backend::of_pass(line)
                    .filter(|_| promise == Promise::Compiles)
                    .map(str::to_owned)
            };
            Some(generalize(&backend::of_emission(line).or_else(of_pass)?))
        };
        let title = title.or_else(orderly);
        let functions = log
            .lines()
            .find_map(|line| line.strip_prefix(FUNCTIONS))
            .unwrap_or_default();
        let title =
            title.map(|title| message::without_names(backend::without_operands(&title), functions));
        let first_complaint = || {
            let mut lines = log.lines().filter(|line| !line.trim().is_empty());
            // The verifier of IR says what is wrong first, and its error says no more than that something is.
            let error = lines
                .clone()
                .find(is_error)
                .filter(|line| !line.ends_with("cannot be verified"));
            let line = error.or(lines.next());
            line.unwrap_or_default().to_owned()
        };
        match (title, pass) {
            // The parser verifies each function that it loads.
            (Some(title), None) if verdict.is_some() => {
                Report::Invalid(format!("Bad machine code: {title}"))
            }
            (Some(_), None) if log.contains("# Machine code for function ") => {
                Report::Invalid("Bad machine code, which LLVM dies in printing".to_owned())
            }
            (Some(title), None)
                if log.contains("LLVM ERROR: ")
                    && title != message::OUT_OF_MEMORY
                    && !log.lines().any(backend::is_of_global_isel) =>
            {
                Report::Invalid(first_complaint())
            }
            (Some(title), pass) => {
                let failure = Failure {
                    signature: Signature {
                        oracle: Oracle::Verifier,
                        pass: pass.unwrap_or(NO_PASS).to_owned(),
                        title,
                    },
                    log: log.to_owned(),
                    instruction: verdict.and_then(|verdict| verdict.instruction.map(str::to_owned)),
                    comparison: None,
                };
                Report::Failed(Box::new(failure.with_subject()))
            }
            (None, _) if log.contains(" in function ") && !log.contains("in function '") => {
                Report::Refused(first_complaint())
            }
            (None, _) => Report::Invalid(first_complaint()),
        }
    }

    pub fn is_hang(log: &str) -> bool {
        log.contains(&format!("{ENDED_WITH}{TIME_LIMIT}"))
    }

    /// Whether the time ran out in the machine verifier, which only checks what the passes have made.
    pub fn is_slow_to_verify(log: &str) -> bool {
        Report::is_hang(log) && running_pass(log).is_some_and(|(pass, _)| pass == Report::VERIFIER)
    }

    /// The function that `llc` was working on when it died.
    pub fn function(log: &str) -> Option<&str> {
        let verified = log
            .lines()
            .find_map(|line| line.strip_prefix("- function:"));
        verified
            .map(str::trim)
            .or_else(|| Some(running_pass(log)?.1))
    }
}

impl Failure {
    /// Ends the log of a difference between two runs that later passes undo.
    pub const LEAVES_NO_TRACE: &str = "The final instructions are the same.";

    /// Ends the log of a failure that the plainest use of a type or an operation has too.
    pub const IS_LACKING: &str =
        "The back end fails on the plainest use of this type or operation.";

    /// Whether `llc` ran until it met the limit of time or of memory.
    pub fn is_runaway(&self) -> bool {
        Report::is_hang(&self.log) || self.signature.message().ends_with(message::OUT_OF_MEMORY)
    }

    /// With what it is about in its title, where the message alone would join several bugs.
    #[must_use]
    pub fn with_subject(mut self) -> Failure {
        let subject = subject::of(
            &self.signature.title,
            &self.log,
            self.instruction.as_deref(),
        );
        if let Some(subject) = subject.filter(|_| self.signature.subject().is_none()) {
            self.signature.title += &format!(" [{subject}]");
        }
        self
    }

    /// Whether it is a hang, or a fatal error of instruction selection, that does not say on what.
    pub fn needs_operation(&self) -> bool {
        let Signature { pass, title, .. } = &self.signature;
        let is_fatal = self.log.contains("LLVM ERROR: ")
            && !self.log.contains("Bad machine code")
            && !title.contains("intrinsic");
        self.signature.subject().is_none()
            && (self.is_runaway() || is_fatal && pass.contains("Instruction Selection"))
    }

    /// Starts the log of a failure in one function of a module.
    pub const IN_FUNCTION: &str = "In the function @";

    pub fn name_function(&mut self, name: &str) {
        self.log = format!("{}{name}:\n{}", Failure::IN_FUNCTION, self.log);
    }

    /// Names the operation of IR that fails so by itself, in the log too.
    pub fn blame_operation(&mut self, name: &str) {
        self.log += &format!("{}{name}\n", subject::OPERATION);
        self.signature.title += &format!(" [{name}]");
    }

    /// With what further runs have found out about `earlier`, if this is that failure once more.
    pub fn as_repeat_of(mut self, earlier: &Failure) -> Option<Failure> {
        let (own, other) = (&self.signature, &earlier.signature);
        let is_same = own.pass == other.pass
            && (own.title == other.title
                || own.title == other.message() && earlier.log.contains(subject::OPERATION));
        is_same.then_some(())?;
        let is_note =
            |line: &&str| *line == Failure::IS_LACKING || line.starts_with(subject::OPERATION);
        let notes = earlier.log.lines().filter(is_note);
        self.log.extend(notes.flat_map(|line| [line, "\n"]));
        self.signature.clone_from(other);
        Some(self)
    }

    /// Whether its log names no pass.
    pub fn lacks_pass(&self) -> bool {
        self.signature.pass == NO_PASS
    }

    /// Blames `pass`, in the log too, from which a later release may read the signature again.
    pub fn trace_to(&mut self, pass: &str) {
        pass.clone_into(&mut self.signature.pass);
        self.log += &format!("{TRACED_TO}{pass}\n");
    }

    /// The `verifier` oracle's reading of a log, if it shows a failure.
    pub fn from_log(log: &str) -> Option<Failure> {
        match Report::read(log) {
            Report::Failed(failure) => Some(*failure),
            Report::Invalid(_) | Report::Refused(_) => None,
        }
    }
}

fn is_error(line: &&str) -> bool {
    line.contains("error: ") || line.starts_with("LLVM ERROR")
}

/// The innermost pass of the stack dump and its function. The legacy pass manager writes
/// `Running pass 'P' on function '@f'`, and the new one `Running pass "p" on function "f"`.
fn running_pass(log: &str) -> Option<(&str, &str)> {
    let entries = log
        .lines()
        .filter_map(|line| line.split_once("\tRunning pass "));
    let (_, entry) = entries
        .take_while(|(number, _)| number.ends_with('.'))
        .last()?;
    let mut quoted = entry.split(entry.chars().next()?).skip(1).step_by(2);
    // Of the passes in a group such as `machine-function(a,b)`, it may have been any.
    let pass = Some(quoted.next()?).filter(|pass| !pass.contains("function("));
    let pass = pass.unwrap_or(NO_PASS);
    let function = quoted.next().filter(|_| entry.contains("function"));
    let function = function.unwrap_or_default();
    Some((pass, function.trim_start_matches('@').trim_matches('"')))
}
