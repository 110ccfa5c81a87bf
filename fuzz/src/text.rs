//! The input of the targets that test our own code.

use std::fmt;
use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Arbitrary, Result, Unstructured};
use mirfuzz_harness::guided::{self, Settings, TextVerifier};

use crate::or_exit;

pub struct Text<'a>(&'a [u8]);

impl Text<'_> {
    pub fn parse(&self) {
        guided::check_syntax(self.0);
    }

    pub fn verify(&self) {
        static VERIFIER: LazyLock<TextVerifier> =
            LazyLock::new(|| or_exit(TextVerifier::new(&or_exit(Settings::from_environment()))));
        VERIFIER.check(self.0);
    }
}

impl<'a> Arbitrary<'a> for Text<'a> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> Result<Self> {
        bytes.bytes(bytes.len()).map(Text)
    }
}

/// What `cargo fuzz fmt` prints.
impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.0))
    }
}
