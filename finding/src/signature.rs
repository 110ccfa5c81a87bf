//! The identity of a bug.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Oracle;

/// What the crashes of one finding share. It names no target, so that one bug in a common pass is
/// one finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Signature {
    pub oracle: Oracle,
    /// The pass as LLVM describes it, such as `Register Coalescer`.
    pub pass: String,
    /// The message, free of register numbers, addresses and line numbers.
    pub title: String,
}

impl Signature {
    /// Takes out of `message` what differs between inputs that meet the same bug.
    pub fn new(oracle: Oracle, pass: &str, message: &str) -> Signature {
        Signature {
            oracle,
            pass: pass.to_owned(),
            title: crate::report::message::generalize(message),
        }
    }

    /// The finding's id, which is the same on every machine.
    pub fn id(&self) -> String {
        const ID_DIGITS: usize = 12;
        let mut id = digest([self.oracle.name(), &self.pass, &self.title]);
        id.truncate(ID_DIGITS);
        id
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.oracle, self.pass, self.title)
    }
}

/// A stable hexadecimal hash of a sequence of fields. Stored ids and keys depend on it.
pub fn digest<T: AsRef<[u8]>>(fields: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for field in fields {
        let bytes = field.as_ref();
        hasher.update((bytes.len() as u64).to_le_bytes());
        hasher.update(bytes);
    }
    format!("{:x}", hasher.finalize())
}
