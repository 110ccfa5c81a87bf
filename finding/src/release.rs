//! What a compiler that does not verify makes of bad machine code. One of these may end the log of a
//! failure of the verifier.

use crate::{Failure, Oracle};

impl Failure {
    pub const WRONG_IN_RELEASE: &str =
        "Without the verifier, the code is emitted and computes a wrong result.";
    pub const BROKEN_IN_RELEASE: &str =
        "Without the verifier, llc crashes or emits code that does not assemble.";
    pub const HARMLESS_IN_RELEASE: &str = "Without the verifier, the code ran and was right.";

    /// In the log of a symbolic check, before what the code has done on one input.
    pub const WHEN_RUN: &str = "When the code is run:";

    /// The one of these that its log has.
    pub fn in_release(&self) -> Option<&'static str> {
        let all = [
            Failure::WRONG_IN_RELEASE,
            Failure::BROKEN_IN_RELEASE,
            Failure::HARMLESS_IN_RELEASE,
        ];
        all.into_iter().find(|verdict| self.log.contains(verdict))
    }

    pub fn is_wrong_code(&self) -> bool {
        matches!(self.signature.oracle, Oracle::ValueFlow | Oracle::Execution)
            || self.log.contains(Failure::WRONG_IN_RELEASE)
    }
}
