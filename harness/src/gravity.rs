//! How much of a campaign's time a failure is worth.

use mirfuzz_finding::{Failure, Oracle};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gravity {
    /// A difference between two runs, or what a back end lacks altogether.
    Minor,
    /// A crash, a hang or bad machine code.
    Halt,
    WrongCode,
}

impl Gravity {
    pub(crate) fn of(failure: &Failure) -> Gravity {
        if failure.is_wrong_code() {
            return Gravity::WrongCode;
        }
        let is_of_tools = matches!(
            failure.signature.oracle,
            Oracle::Roundtrip | Oracle::Split | Oracle::Native
        );
        let is_difference =
            failure.signature.oracle != Oracle::Verifier && failure.comparison.is_some();
        match is_of_tools || is_difference || failure.log.contains(Failure::IS_LACKING) {
            true => Gravity::Minor,
            false => Gravity::Halt,
        }
    }

    /// What a new finding earns for the kind of batch that found it.
    pub(crate) fn reward(self) -> f64 {
        match self {
            Gravity::Minor => 0.25,
            Gravity::Halt => 1.0,
            Gravity::WrongCode => 4.0,
        }
    }
}
