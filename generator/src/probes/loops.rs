//! Probes of counted loops, and of code that puts a branch out of reach.

use super::{F32, GAP, ProbeList, Ty};
use crate::feature::Feature::{Kernel, Padding};

/// In bytes. Each is beyond the reach of some kind of conditional branch.
const PADDINGS: [u32; 5] = [300, 2100, 4200, 33_000, 140_000];

pub(super) fn add(probes: &mut ProbeList) {
    if probes.generic {
        return;
    }
    let word = probes.profile.words[0];
    let vector = probes.vectors().into_iter().find(|ty| ty.element() == word);
    for ty in [word, F32].into_iter().chain(vector) {
        for count in ["%c", "100"] {
            for gap in ["", GAP] {
                kernel(probes, ty, count, gap);
            }
        }
    }
    // Where pointers have 16 bits, there is no room for more.
    for bytes in PADDINGS
        .into_iter()
        .filter(|&bytes| bytes.ilog2() < word.bits() - 3)
    {
        let body = format!(r#"call void asm sideeffect ".space {bytes}", ""()"#);
        probes.add(Padding, "void", &[word], body);
    }
}

/// `%b[i] = %a[i] * %d + sum`, with the sum carried around.
fn kernel(probes: &mut ProbeList, ty: Ty, count: &str, gap: &str) {
    let (word, pointer) = (probes.profile.words[0], probes.profile.pointers[0]);
    let float = if ty.is_float() { "f" } else { "" };
    let body = format!(
        "br label %loop
         loop: %i = phi {word} [ 0, %entry ], [ %next, %loop ]
         %sum = phi {ty} [ %d, %entry ], [ %r, %loop ]
         %from = getelementptr inbounds {ty}, {pointer} %a, {word} %i
         %x = load {ty}, {pointer} %from
         %y = {float}mul {ty} %x, %d
         {gap}
         %r = {float}add {ty} %y, %sum
         %to = getelementptr inbounds {ty}, {pointer} %b, {word} %i
         store {ty} %r, {pointer} %to
         %next = add nuw nsw {word} %i, 1
         %t = icmp ne {word} %next, {count}
         br i1 %t, label %loop, label %after
         after:"
    );
    let parameters = [pointer, pointer, &word.to_string(), &ty.to_string()];
    probes.add(Kernel, ty, &parameters, body);
}
