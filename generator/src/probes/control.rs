//! Probes that branch.

use super::{F32, GAP, I32, ProbeList, Ty};
use crate::feature::Feature::{Branch, Region, Switch};

/// Enough for a jump table on every target that has them.
const CASES: u32 = 14;
const SWITCH_TARGETS: u32 = 4;

/// Each sets `%t` from `%a` and `%b`.
fn conditions(words: [Ty; 2]) -> Vec<(Ty, String)> {
    let mut conditions = Vec::new();
    for ty in words {
        for test in [
            "slt {} %a, %b",
            "ugt {} %a, %b",
            "eq {} %a, 0",
            "sgt {} %a, 5",
            "sgt {} %a, 6",
            "slt {} %a, 0",
        ] {
            conditions.push((
                ty,
                format!("%t = icmp {}", test.replace("{}", &ty.to_string())),
            ));
        }
        conditions.push((
            ty,
            format!("%bit = and {ty} %a, 4 %t = icmp ne {ty} %bit, 0"),
        ));
    }
    conditions.extend(["olt", "une"].map(|test| (F32, format!("%t = fcmp {test} float %a, %b"))));
    conditions
}

pub(super) fn add(probes: &mut ProbeList) {
    probes.uniformly(|probes| {
        // A GPU compares floats thread by thread.
        let diverges = probes.uniform;
        for (ty, condition) in conditions(probes.profile.words).into_iter().filter(|(ty, _)| !(diverges && ty.is_float())) {
            let body = format!("{condition} br i1 %t, label %then, label %join then: {GAP} br label %join join: {GAP}");
            probes.add(Branch, "void", &[ty, ty], body);
        }
        if diverges {
            regions(probes);
        } else {
            switch(probes);
        }
    });
    regions(probes);
}

fn regions(probes: &mut ProbeList) {
    for (ty, condition) in conditions(probes.profile.words).into_iter().step_by(5) {
        let fork = format!("{condition} br i1 %t, label %then");
        let triangle = format!("{fork}, label %join then: {GAP} br label %join join:");
        probes.add(Region, "void", &[ty, ty], triangle);
        // The second gap is told apart from the first, or the two sides would be merged.
        let other = GAP.replace("\"\"", "\"~{memory}\"");
        let diamond = format!(
            "{fork}, label %else then: {GAP} br label %join else: {other} br label %join join:"
        );
        probes.add(Region, "void", &[ty, ty], diamond);
    }
    let pointer = probes.profile.pointers[0];
    let sum = format!(
        "%p = getelementptr inbounds i32, {pointer} %b, i32 %i %x = load i32, {pointer} %p
         %r = add i32 %sum, %x"
    );
    for work in [
        format!("{GAP} %r = add i32 %sum, %i"),
        format!("{GAP} {sum}"),
        sum,
    ] {
        let body = format!(
            "br label %loop
             loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
             %sum = phi i32 [ 0, %entry ], [ %r, %loop ]
             {work}
             %next = add nuw nsw i32 %i, 1
             %t = icmp ult i32 %next, %a
             br i1 %t, label %loop, label %after
             after:"
        );
        probes.add(Region, I32, &["i32", pointer], body);
    }
}

fn switch(probes: &mut ProbeList) {
    let pointer = probes.profile.pointers[0];
    let cases: String = (0..CASES)
        .map(|case| format!("i32 {case}, label %case{} ", case % SWITCH_TARGETS))
        .collect();
    let target = |index| {
        format!("case{index}: {GAP} store volatile i32 {index}, {pointer} @data br label %join\n")
    };
    let targets: String = (0..SWITCH_TARGETS).map(target).collect();
    probes.add(
        Switch,
        "void",
        &[I32],
        format!("switch i32 %a, label %join [ {cases} ] {targets} join: {GAP}"),
    );
}
