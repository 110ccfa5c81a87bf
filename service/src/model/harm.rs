//! What a bug does to LLVM's users, which ranks findings before their credibility does.

use mirfuzz_finding::{Failure, Oracle};
use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

/// Least first. The numbers are stored.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, sqlx::Type)]
#[repr(i32)]
pub enum Harm {
    /// It troubles only those who print, read or verify MIR. So does a difference that is gone from
    /// the final code. A type or an operation that a back end lacks altogether ranks as low.
    #[default]
    #[strum(to_string = "tooling gap")]
    ToolingGap = 0,
    /// The code changes with debug information, from one run to the next, between the pass managers, or
    /// on its way through assembly.
    #[strum(to_string = "code differs")]
    Difference = 1,
    #[strum(to_string = "bad machine code")]
    BadMachineCode = 2,
    /// Or a hang.
    #[strum(to_string = "crash")]
    Crash = 3,
    #[strum(to_string = "wrong code")]
    WrongCode = 4,
}

impl Harm {
    pub(crate) fn of(failure: &Failure) -> Harm {
        match failure.signature.oracle {
            _ if failure.log.contains(Failure::IS_LACKING) => Harm::ToolingGap,
            Oracle::ValueFlow | Oracle::Execution => Harm::WrongCode,
            Oracle::Verifier | Oracle::Version if failure.log.contains("Bad machine code") => {
                Harm::BadMachineCode
            }
            Oracle::Verifier | Oracle::Version => Harm::Crash,
            Oracle::Emission if failure.comparison.is_some() => Harm::Difference,
            Oracle::Emission => Harm::BadMachineCode,
            Oracle::Debug | Oracle::Determinism => Harm::Difference,
            Oracle::PassManager if failure.comparison.is_some() => Harm::Difference,
            Oracle::PassManager => Harm::Crash,
            Oracle::Roundtrip | Oracle::Split | Oracle::Native | Oracle::Panic => Harm::ToolingGap,
        }
    }
}
