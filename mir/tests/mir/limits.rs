//! Input that would exhaust the stack or the memory is refused.

use mirfuzz_mir::{MAX_FILE_BYTES, MAX_NESTING, Module};

#[test]
fn nesting_is_read_up_to_the_limit() {
    let nested = |depth: usize| {
        Module::parse(&format!(
            "name: f\nkey: {}{}",
            "[".repeat(depth),
            "]".repeat(depth)
        ))
    };
    assert!(nested(MAX_NESTING).is_ok());
    assert!(
        nested(MAX_NESTING + 1)
            .unwrap_err()
            .message
            .contains("limit of 64 levels")
    );
}

#[test]
fn every_way_to_nest_is_refused_far_past_the_limit() {
    for (start, opener) in [
        ("key: ", "["),
        ("key: ", "{ a: "),
        ("key:\n  ", "- "),
        ("body: |\n  bb.0:\n    OP ", "target-flags(a) "),
    ] {
        assert!(Module::parse(&format!("name: f\n{start}{}", opener.repeat(200_000))).is_err());
    }
}

#[test]
fn an_oversized_file_is_refused() {
    // Pages of zeros that nothing writes take no memory.
    let text = String::from_utf8(vec![0; MAX_FILE_BYTES + 1]).unwrap();
    assert!(
        Module::parse(&text)
            .unwrap_err()
            .message
            .contains("larger than the limit")
    );
}
