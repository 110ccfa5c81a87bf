//! The verifier ends without a panic on whatever the parser reads.

#![no_main]

use mirfuzz_fuzz::Text;

libfuzzer_sys::fuzz_target!(|text: Text<'_>| text.verify());
