//! The parser and the printer, against LLVM's own.

use mirfuzz_ir::{Format, Item, Module};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

use crate::opt;

const ALL: &str = include_str!("all.ll");

fn reasons(module: &Module) -> Vec<&str> {
    let texts = module.items.iter().filter_map(|item| match item {
        Item::Text(text) => text.reason.as_deref(),
        _ => None,
    });
    texts.collect()
}

/// Without the definitions of types and groups, which the model holds where they are used.
fn understood(text: &str) -> Vec<Item> {
    let module = Module::parse(text);
    assert_eq!(reasons(&module), [""; 0]);
    module
        .items
        .into_iter()
        .filter(|item| !matches!(item, Item::Text(_)))
        .collect()
}

#[test]
fn llvm_reads_the_print_as_it_reads_the_original() {
    let printed = Module::parse(ALL).to_string();
    assert_eq!(understood(&printed), understood(ALL));
    assert_eq!(understood(&opt(&[], &printed)), understood(&opt(&[], ALL)));
}

#[test]
fn a_file_as_windows_saves_it_is_the_same() {
    let saved = format!("\u{feff}{}", ALL.trim_end().replace('\n', "\r\n"));
    assert_eq!(understood(&saved), understood(ALL));
}

#[test]
fn what_is_not_understood_is_kept_with_the_reason() {
    let strange = "define void @g() {\n  frobnicate i32 1\n}";
    let module = Module::parse(&format!("{strange}\ndefine void @f() {{\n  ret void\n}}"));
    assert_eq!(reasons(&module), ["`frobnicate` is not understood"]);
    assert!(module.function("f").is_some());
    assert!(module.to_string().starts_with(strange));
    assert_eq!(module.definitions().count(), 2);
}

#[test]
fn nesting_has_a_limit() {
    let module = Module::parse(&format!("@g = external global {}", "[1 x ".repeat(100_000)));
    assert_eq!(reasons(&module), ["it nests more than 64 deep"]);
}

#[test]
fn a_function_is_extracted_with_what_it_needs() {
    let small = Module::parse(ALL).extract("small", true);
    let symbols = Vec::from_iter(
        small
            .items
            .iter()
            .filter_map(|item| Some(item.symbol()?.to_string())),
    );
    assert_eq!(
        symbols,
        ["@\"a name\"", "@table", "@printf", "@small", "!0"]
    );
    opt(&[], &small.to_string());
}

#[test]
fn joined_modules_keep_their_metadata_apart() {
    let part = |name: &str, bound: u32| {
        let text = format!(
            "declare void @g()\ndefine i8 @{name}(ptr %p) {{\n %v = load i8, ptr %p, !range !0\n ret i8 %v\n}}\n!0 = !{{i8 0, i8 {bound}}}"
        );
        Module::parse(&text)
    };
    let joined = Module::parse(&opt(&[], &Module::join([&part("a", 5), &part("b", 7)])));
    assert!(joined.extract("a", false).to_string().contains("i8 5}"));
    assert!(joined.extract("b", false).to_string().contains("i8 7}"));
}

#[test]
fn the_floats_of_llvm_23_are_read() {
    let spellings = [
        ("f0x3F800000", 0x3f80_0000),
        ("-inf", 0xff80_0000),
        ("+qnan", 0x7fc0_0000),
        ("+snan(0x1)", 0x7f80_0001),
        ("0x1.8p1", 0x4040_0000),
    ];
    for (text, bits) in spellings {
        assert_eq!(
            Format::Float.read(text),
            Some(Format::Float.bits(bits)),
            "{text}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_float_is_read_as_it_was_written(format in proptest::sample::select(Format::VARIANTS), bits: u128, zeros in 0..128u32) {
        let bits = format.bits(bits >> zeros << zeros);
        prop_assert_eq!(format.read(&format.write(&bits)), Some(bits));
    }

    #[test]
    fn a_damaged_file_is_parsed_and_printed(start in 0..ALL.len(), length in 0..40usize) {
        let damaged = [&ALL[..start], ALL.get(start + length..).unwrap_or_default()].concat();
        prop_assert!(Module::parse(&damaged).to_string().contains("define"));
    }
}
