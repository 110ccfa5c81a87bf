//! One bug in shared code, which fails on several back ends, is one cause.

use std::collections::HashSet;

use crate::support::Folder;

/// Both are failures of LLVM 22 on many targets. The first is in the legalizer of types.
const WIDENED: &str = "define <6 x i16> @f(<6 x i16> %a) {
  %r = call <6 x i16> @llvm.sdiv.fix.sat.v6i16(<6 x i16> %a, <6 x i16> splat (i16 64), i32 0)
  ret <6 x i16> %r
}";
const UNSELECTED: &str = "define <32 x i16> @f(<32 x i16> %a) {
  %r = call <32 x i16> @llvm.udiv.fix.v32i16(<32 x i16> %a, <32 x i16> splat (i16 2), i32 4)
  ret <32 x i16> %r
}";

/// How many causes the two findings of `code` have.
fn causes(code: &str) -> usize {
    let folder = Folder::new();
    for triple in ["aarch64-linux-gnu", "loongarch64-linux-gnu"] {
        let file = format!("; RUN: llc -mtriple={triple} -o - %s\n{code}\n");
        folder.write("bug.ll", &file);
        folder.mirfuzz(&["import", "bug.ll"]).expect(0);
    }
    folder.mirfuzz(&["regroup", "--causes"]).expect(0);
    let listed = folder.mirfuzz(&["list", "--json"]).expect(0).json();
    let findings = listed["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 2, "{listed}");
    HashSet::<_>::from_iter(findings.iter().map(|one| one["cause"].as_str())).len()
}

#[test]
fn the_same_ir_that_fails_in_the_same_stage_is_one_cause() {
    assert_eq!(causes(WIDENED), 1);
}

#[test]
fn a_node_that_cannot_be_selected_is_each_back_ends_own() {
    assert_eq!(causes(UNSELECTED), 2);
}
