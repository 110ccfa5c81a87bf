//! The command that shows a stored reproducer's failure.
//!
//! A reproducer may be anyone's upload, so none of its text reaches a shell. Commands are written
//! afresh from the steps that [`Script`] could read, and those can only run LLVM on the file.

use mirfuzz_finding::Oracle;
use mirfuzz_finding::script::{Compile, Input, Names, Script, Step, Wrapper};
use mirfuzz_finding::words::quote;
use mirfuzz_llvm::Args;

use crate::StoredReproducer;

/// LLVM's `not` is rarely on the `PATH`.
const NOT: &str = r#"not() { [ "$1" != --crash ] || shift; ! "$@"; }"#;
/// LLVM's programs, each with the variable that names another.
const PROGRAMS: [(&str, &str); 2] = [("llc", "LLC"), ("ld.lld", "LLD")];

pub(crate) const RUNS_CODE: &str =
    "It also runs the code that is in the file, with your rights. Read the file first.";

#[derive(Debug, thiserror::Error)]
pub(crate) enum NoCommand {
    #[error(
        "its RUN lines are not known to only run LLVM on it (`mirfuzz regroup` renews those of \
         an earlier release)"
    )]
    Unreadable,
    #[error("its RUN lines are not known to show the failure ({0})")]
    Unconfirmed(String),
}

pub(crate) struct Command {
    /// For a POSIX shell.
    pub(crate) text: String,
    /// Such as `22.1.8 with assertions`.
    pub(crate) llvm: String,
    pub(crate) runs_code: bool,
}

impl StoredReproducer {
    /// Its steps, if they may be offered, with the LLVM that they need.
    pub(crate) fn script(&self) -> Result<Script, NoCommand> {
        let mut script = Script::read(&self.text);
        if let Some(reason) = script.unconfirmed {
            return Err(NoCommand::Unconfirmed(reason));
        }
        if script.steps.is_empty() {
            return Err(NoCommand::Unreadable);
        }
        script.llvm.get_or_insert_with(|| self.version.clone());
        Ok(script)
    }

    /// For the reproducer in a file of this name.
    pub(crate) fn command(&self, file: &str) -> Result<Command, NoCommand> {
        Ok(Command::of(self.script()?, file))
    }

    /// Whether its failure is in the code that one `llc` prints. Its other steps only judge that code.
    pub(crate) fn shows_code(&self) -> bool {
        let compiles =
            |step: &&Step| matches!(step, Step::Compile(one) if one.input != Input::DriverInIr);
        let is_one_llc = |steps: &[Step]| {
            first_compilation(steps).is_some() && steps.iter().filter(compiles).count() == 1
        };
        matches!(
            self.failure.signature.oracle,
            Oracle::ValueFlow | Oracle::Execution
        ) && self.script().is_ok_and(|script| is_one_llc(&script.steps))
    }

    /// That `llc` alone, which prints to the terminal.
    pub(crate) fn printing_command(&self, file: &str) -> Result<Command, NoCommand> {
        let mut script = self.script()?;
        let compile = first_compilation(&script.steps).ok_or(NoCommand::Unreadable)?;
        let args = Args::new(&compile.stages[0]).without(&["filetype"]);
        script.steps = vec![Compile::new(args.words()).into()];
        let mut command = Command::of(script, file);
        command.text = command.text.replace(" -o /dev/null ", " -o - ");
        Ok(command)
    }
}

/// The first step, if it is one `llc` on the file as it is.
pub(crate) fn first_compilation(steps: &[Step]) -> Option<&Compile> {
    match steps.first()? {
        Step::Compile(compile) if compile.input == Input::Source && compile.stages.len() == 1 => {
            Some(compile)
        }
        _ => None,
    }
}

impl Command {
    fn of(script: Script, file: &str) -> Command {
        let major = script
            .version()
            .and_then(|version| version.split('.').next());
        let major = major.and_then(|major| major.parse::<u32>().ok());
        let suffix = major.map(|major| format!("-{major}")).unwrap_or_default();
        let program = |name: &str| match PROGRAMS.iter().find(|(program, _)| *program == name) {
            Some((_, variable)) => format!("\"${{{variable}:-{name}{suffix}}}\""),
            None => quote(name),
        };
        let names = Names {
            source: quote(file),
            // A program that is linked there is run by its path.
            scratch: quote(&format!("./{file}")),
            program: &program,
        };
        let prelude = script.steps.iter().any(negates).then(|| NOT.to_owned());
        let steps = script.steps.iter().map(|step| step.command(&names));
        Command {
            text: Vec::from_iter(prelude.into_iter().chain(steps)).join(" &&\n"),
            runs_code: script.runs_code(),
            llvm: script.llvm.unwrap_or_default(),
        }
    }
}

fn negates(step: &Step) -> bool {
    match step {
        Step::Compile(Compile { wrapper, .. }) => *wrapper == Some(Wrapper::MustCrash),
        step => matches!(step, Step::Refute { .. }),
    }
}
