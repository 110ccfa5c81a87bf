//! What a bug does to LLVM's users, which ranks findings before their credibility does.

use mirfuzz_finding::{Failure, Oracle};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};
use utoipa::ToSchema;

/// Least first. The numbers are stored.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, VariantArray, sqlx::Type)]
#[repr(i32)]
pub enum Harm {
    /// It troubles only those who print, read or verify MIR. Or it changes no final code, or is a
    /// type or an operation that the back end lacks altogether.
    #[default]
    #[strum(to_string = "tooling gap")]
    ToolingGap = 0,
    /// The code changes with debug information, from one run to the next, between the pass managers, or
    /// on its way through assembly.
    #[strum(to_string = "code differs")]
    Difference = 1,
    #[strum(to_string = "bad machine code")]
    BadMachineCode = 2,
    /// Or a hang, or code that does not assemble.
    #[strum(to_string = "crash")]
    Crash = 3,
    #[strum(to_string = "wrong code")]
    WrongCode = 4,
}

impl Harm {
    pub(crate) fn of(failure: &Failure) -> Harm {
        Harm::tried(failure).unwrap_or_else(|| Harm::apparent(failure))
    }

    /// What further runs have shown, if there were any. It outweighs how the failure looks.
    pub(crate) fn tried(failure: &Failure) -> Option<Harm> {
        let verdicts = [
            (Failure::IS_LACKING, Harm::ToolingGap),
            (Failure::WRONG_IN_RELEASE, Harm::WrongCode),
            (Failure::BROKEN_IN_RELEASE, Harm::Crash),
            (Failure::HARMLESS_IN_RELEASE, Harm::ToolingGap),
            (Failure::LEAVES_NO_TRACE, Harm::ToolingGap),
        ];
        let found = verdicts
            .into_iter()
            .find(|(line, _)| failure.log.contains(line));
        found.map(|(_, harm)| harm)
    }

    fn apparent(failure: &Failure) -> Harm {
        let is_bad_code = failure.log.contains("Bad machine code");
        let halts = if is_bad_code {
            Harm::BadMachineCode
        } else {
            Harm::Crash
        };
        match failure.signature.oracle {
            Oracle::ValueFlow | Oracle::Execution => Harm::WrongCode,
            Oracle::Verifier | Oracle::Version => halts,
            Oracle::Emission if failure.comparison.is_some() => Harm::Difference,
            Oracle::Emission => Harm::BadMachineCode,
            // It needs debug information to happen.
            Oracle::Debug if is_bad_code || Failure::from_log(&failure.log).is_some() => halts,
            Oracle::Debug | Oracle::Determinism => Harm::Difference,
            Oracle::PassManager if failure.comparison.is_some() => Harm::Difference,
            Oracle::PassManager => Harm::Crash,
            Oracle::Roundtrip | Oracle::Split | Oracle::Native | Oracle::Panic => Harm::ToolingGap,
        }
    }
}
