//! Any triple can be fuzzed, and `mirfuzz targets` says how well.

use crate::support::Folder;

#[test]
fn targets_with_no_recipe_give_valid_cases() {
    // With 8-bit registers, with no registers, big-endian, and a triple that no row names.
    let names = ["avr", "wasm32", "systemz", "mipsel-unknown-linux-gnu"];
    let listed = Folder::new()
        .mirfuzz(&[&["targets", "--json"], &names[..]].concat())
        .expect(0)
        .json();
    let rows = listed["targets"].as_array().unwrap();
    assert_eq!(rows.len(), names.len());
    for (row, name) in rows.iter().zip(names) {
        assert_eq!(row["name"], name);
        assert_eq!(row["default"], !name.contains('-'));
        assert_eq!(row["valid"], row["cases"], "{row}");
        assert!(
            row["cases"].as_u64() > Some(0) && row["opcodes"].as_u64() > Some(40),
            "{row}"
        );
    }
}

#[test]
fn a_target_that_cannot_be_fuzzed_says_why() {
    let listed = Folder::new()
        .mirfuzz(&["targets", "toy-none-elf"])
        .expect(0)
        .stdout;
    assert!(
        listed.contains("toy-none-elf: nothing is generated: llc does not accept"),
        "{listed}"
    );
    let refused = Folder::new().mirfuzz(&["fuzz", "--target", "toy-none-elf"]);
    refused.expect_error("`toy-none-elf` is no name that `mirfuzz targets` lists");
}

#[test]
fn a_campaign_counts_each_target() {
    let args = "fuzz --target avr,systemz --oracle verifier --cases 60 --seed 1 --no-reduce --json";
    let summary = Folder::new()
        .mirfuzz(&Vec::from_iter(args.split(' ')))
        .expect(0)
        .json();
    let cases = ["avr", "systemz"].map(|name| summary["targets"][name]["cases"].as_u64().unwrap());
    assert!(
        cases[0] > 0 && cases[1] > 0 && cases[0] + cases[1] == 60,
        "{summary}"
    );
    assert_eq!(summary["targets"]["avr"]["rejected"], 0);
}
