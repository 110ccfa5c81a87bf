//! Any bytes are refused with a message, or read into a model that survives printing.

#![no_main]

use mirfuzz_fuzz::Text;

libfuzzer_sys::fuzz_target!(|text: Text<'_>| text.parse());
