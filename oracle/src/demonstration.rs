//! How an oracle would show a failure with LLVM's tools alone.

use mirfuzz_finding::Failure;
use mirfuzz_finding::script::{Compile, Part, Script, Step, Wrapper};

use crate::Context;

/// Steps that may show a failure, and what the failing one must say.
pub struct Demonstration {
    pub script: Script,
    pub evidence: Evidence,
    /// What the steps read, if that is not the file as it is.
    pub source: Option<String>,
}

impl Demonstration {
    pub(crate) fn new(steps: Vec<Step>, evidence: Evidence) -> Demonstration {
        let script = Script::new(steps);
        Demonstration {
            script,
            evidence,
            source: None,
        }
    }

    /// For a failure that `llc` itself reports.
    pub(crate) fn of_report(cx: Context<'_>, compile: Compile, failure: &Failure) -> Demonstration {
        let timeout = Wrapper::Timeout(cx.time_limit.as_secs().max(1));
        let compile = compile.wrapped(failure.is_runaway().then_some(timeout));
        Demonstration::new(vec![compile.into()], Evidence::Report)
    }

    /// Steps that fail while `last`, which prints MIR, makes `code`. The file carries that code.
    pub(crate) fn of_wrong_code(
        mut steps: Vec<Step>,
        last: Compile,
        code: &str,
        failure: &Failure,
    ) -> Demonstration {
        let (found, wrong) = ("found.mir".to_owned(), "wrong.mir".to_owned());
        steps.push(last.writing(&found));
        steps.push(Step::Extract {
            part: Part::WrongCode,
            to: wrong.clone(),
        });
        steps.push(Step::Refute {
            found,
            wrong,
            is_portable: true,
        });
        let mut demonstration = Demonstration::new(steps, Evidence::Silence);
        let lines = code
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with(';'));
        demonstration.script.wrong_code = lines.map(str::to_owned).collect();
        demonstration.script.explanation = failure.log.lines().map(str::to_owned).collect();
        demonstration
    }
}

/// How the last step must fail.
pub enum Evidence {
    /// `llc` reports the failure.
    Report,
    /// `llc` says this.
    Message(String),
    /// A comparison finds a difference. It need not be the last, where there are several.
    Difference,
    /// The step fails with no complaint: `llc` made the wrong code, or accepted the input.
    Silence,
    /// The compiled code dies, or does not end.
    Death,
}
