//! Any bytes are refused with a message, or read into a model that survives printing.

#![no_main]

use mirfuzz_mir::{Module, Outline};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    match Module::parse(&text) {
        Err(error) => _ = error.render("input.mir", &text),
        Ok(mut module) => {
            Outline::of(&module);
            let printed = module.to_string();
            assert_eq!(Module::parse(&printed).unwrap().to_string(), printed);
            module.simplify();
            Module::parse(&module.to_string()).unwrap();
        }
    }
});
