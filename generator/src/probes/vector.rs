//! Probes that move values between the lanes of vectors.

use super::{I32, ProbeList, Ty};
use crate::feature::Feature::Vector;

pub(super) fn add(probes: &mut ProbeList) {
    for ty in probes.vectors() {
        let (element, indices) = (ty.element(), ty.of(I32));
        let lane = ty.lanes() - 1;
        probes.add(
            Vector,
            element,
            &[ty],
            format!("%r = extractelement {ty} %a, i32 {lane}"),
        );
        for lane in [0, lane] {
            let body = format!("%r = insertelement {ty} %a, {element} %b, i32 {lane}");
            probes.add(Vector, ty, &[ty, element], body);
        }
        let splat = format!(
            "%t = insertelement {ty} poison, {element} %a, i32 0
             %r = shufflevector {ty} %t, {ty} poison, {indices} zeroinitializer"
        );
        probes.add(Vector, ty, &[element], splat);
        if !ty.is_float() {
            probes.intrinsic(
                Vector,
                element,
                &format!("vector.reduce.add.{}", ty.mangled()),
                &[ty],
            );
        }
        if !ty.is_scalable() {
            let lanes = ty.lanes();
            shuffle(probes, ty, |lane| lane / 2 + lane % 2 * lanes);
            shuffle(probes, ty, |lane| lane ^ 1);
            shuffle(probes, ty, |lane| lane + 1);
        }
    }
}

fn shuffle(probes: &mut ProbeList, ty: Ty, source: impl Fn(u32) -> u32) {
    let mask: Vec<_> = (0..ty.lanes())
        .map(|lane| format!("i32 {}", source(lane)))
        .collect();
    let body = format!(
        "%r = shufflevector {ty} %a, {ty} %b, {} <{}>",
        ty.of(I32),
        mask.join(", ")
    );
    probes.add(Vector, ty, &[ty, ty], body);
}
