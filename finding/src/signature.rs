//! The identity of a bug.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Oracle;
use crate::title::{NAME, generalize};

const OUTLINER: &str = "Machine Outliner";

/// What the crashes of one finding share. It names no target, so that one bug in a common pass is
/// one finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Signature {
    pub oracle: Oracle,
    /// The pass as LLVM describes it, such as `Register Coalescer`.
    pub pass: String,
    /// The message, free of register numbers, addresses, line numbers and names of functions. The
    /// opcode, node or register that it is about may follow in brackets.
    pub title: String,
}

impl Signature {
    /// Takes out of `message` what differs between inputs that meet the same bug.
    pub fn new(oracle: Oracle, pass: &str, message: &str) -> Signature {
        Signature {
            oracle,
            pass: pass.to_owned(),
            title: generalize(message),
        }
    }

    /// The opcode, node or register that ends the title.
    pub fn subject(&self) -> Option<&str> {
        let (_, subject) = self.title.strip_suffix(']')?.rsplit_once(" [")?;
        Some(subject).filter(|subject| !subject.contains(' '))
    }

    /// The title without its subject.
    pub fn message(&self) -> &str {
        let end = self
            .subject()
            .map_or(0, |subject| " []".len() + subject.len());
        &self.title[..self.title.len() - end]
    }

    /// Whether it [refines](Signature::refines) any signature but itself.
    pub fn may_refine(&self) -> bool {
        self.subject().is_some() || self.title.contains(NAME) || self.pass == OUTLINER
    }

    /// Whether release a31bc3d, whose signatures are in stores and known-failures files, may have given
    /// `older` to this failure. Its titles had no subject, and could hold a function's name. It blamed
    /// each late error on emission.
    pub fn refines(&self, older: &Signature) -> bool {
        let is_emission = older.pass.ends_with("Printer") || older.pass == "Object emission";
        let (words, others) = (self.message().split(' '), older.title.split(' '));
        let is_alike = |(word, other): (&str, &str)| {
            word == other
                || word
                    .split_once(NAME)
                    .is_some_and(|(start, end)| other.starts_with(start) && other.ends_with(end))
        };
        self.may_refine()
            && older.subject().is_none()
            && self.oracle == older.oracle
            && (self.pass == older.pass || is_emission && self.pass == OUTLINER)
            && words.clone().count() == others.clone().count()
            && words.zip(others).all(is_alike)
    }

    /// The sanitizer whose report it is, if another build would not die of it.
    pub fn sanitizer(&self) -> Option<&'static str> {
        const KINDS: [(&str, &str); 10] = [
            ("undefined-behavior", "UndefinedBehaviorSanitizer"),
            ("use-of-uninitialized-value", "MemorySanitizer"),
            ("data-race", "ThreadSanitizer"),
            ("tag-mismatch", "HWAddressSanitizer"),
            ("-use-after-", "AddressSanitizer"),
            ("use-after-poison", "AddressSanitizer"),
            ("-buffer-overflow", "AddressSanitizer"),
            ("-buffer-underflow", "AddressSanitizer"),
            ("container-overflow", "AddressSanitizer"),
            ("-mismatch", "AddressSanitizer"),
        ];
        let kind = self.title.split(" in ").next().unwrap_or_default();
        let found = KINDS.into_iter().find(|(known, _)| kind.contains(known));
        found.map(|(_, sanitizer)| sanitizer)
    }

    /// Whether only a build with assertions can notice it.
    pub fn needs_assertions(&self) -> bool {
        self.title.contains("Assertion `") || self.title.contains("UNREACHABLE in ")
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
