//! Probes that compute, on scalars and lane by lane on vectors.

use super::{F32, F64, I8, I16, I32, I64, ProbeList, Ty};
use crate::feature::Feature::{self, Constant, Float, Integer, Select, Uniform, Vector};

const NONE: &[&str] = &[];

pub(super) fn add(probes: &mut ProbeList) {
    for ty in [I8, I16, I32, I64] {
        integer(probes, Integer, ty);
        selects(probes, Select, ty);
    }
    for ty in probes.profile.words {
        combinations(probes, Integer, ty);
        constants(probes, ty);
    }
    for ty in probes.floats() {
        float(probes, Float, ty);
        selects(probes, Select, ty);
    }
    for ty in probes.vectors() {
        if ty.is_float() {
            float(probes, Vector, ty);
        } else {
            integer(probes, Vector, ty);
        }
        selects(probes, Vector, ty);
        if !ty.is_float() {
            combinations_in_lanes(probes, ty);
        }
    }
    probes.add(Integer, "i128", &["i128"; 2], "%r = add i128 %a, %b");
    probes.add(Integer, "i128", &["i128"; 2], "%r = sub i128 %a, %b");
    probes.add(Float, F64, &[F32], "%r = fpext float %a to double");
    probes.add(Float, F32, &[F64], "%r = fptrunc double %a to float");
    if probes.profile.diverges {
        probes.uniformly(|probes| {
            for ty in [I32, I64] {
                integer(probes, Uniform, ty);
                selects(probes, Uniform, ty);
            }
        });
    }
}

fn integer(probes: &mut ProbeList, feature: Feature, ty: Ty) {
    let name = ty.mangled();
    let is_word = !ty.is_vector() && ty.bits() >= probes.profile.words[0].bits();
    for operation in [
        "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr",
    ] {
        probes.add(
            feature,
            ty,
            &[ty, ty],
            format!("%r = {operation} {ty} %a, %b"),
        );
        if is_word || ["add", "and", "shl", "ashr"].contains(&operation) {
            probes.add(
                feature,
                ty,
                &[ty],
                format!("%r = {operation} {ty} %a, {}", ty.splat(5)),
            );
        }
    }
    for intrinsic in ["smin", "umax", "uadd.sat", "ssub.sat"] {
        probes.intrinsic(feature, ty, &format!("{intrinsic}.{name}"), &[ty, ty]);
    }
    probes.add(
        feature,
        ty,
        &[ty],
        format!("%r = call {ty} @llvm.abs.{name}({ty} %a, i1 false)"),
    );
    if ty.bits() > I8.bits() {
        let narrow = ty.integer(ty.bits() / 2);
        for extension in ["sext", "zext"] {
            probes.add(
                feature,
                ty,
                &[narrow],
                format!("%r = {extension} {narrow} %a to {ty}"),
            );
        }
        probes.add(
            feature,
            narrow,
            &[ty],
            format!("%r = trunc {ty} %a to {narrow}"),
        );
    }
    // A GPU divides with dozens of instructions.
    if is_word && !probes.profile.diverges {
        for operation in ["udiv", "sdiv", "srem"] {
            probes.add(
                feature,
                ty,
                &[ty, ty],
                format!("%r = {operation} {ty} %a, %b"),
            );
        }
    }
    if is_word {
        for intrinsic in ["ctpop", "bswap", "bitreverse"] {
            probes.intrinsic(feature, ty, &format!("{intrinsic}.{name}"), &[ty]);
        }
        for intrinsic in ["ctlz", "cttz"] {
            probes.add(
                feature,
                ty,
                &[ty],
                format!("%r = call {ty} @llvm.{intrinsic}.{name}({ty} %a, i1 true)"),
            );
        }
        for operands in [format!("%a, {ty} %b"), format!("%b, {ty} 7")] {
            probes.add(
                feature,
                ty,
                &[ty, ty],
                format!("%r = call {ty} @llvm.fshr.{name}({ty} %a, {ty} {operands})"),
            );
        }
    }
}

/// Pairs of operations that targets have one instruction for.
fn combinations(probes: &mut ProbeList, feature: Feature, ty: Ty) {
    let pairs = [
        ("mul", "%b", "add"),
        ("mul", "%b", "sub"),
        ("shl", "2", "add"),
        ("lshr", "3", "xor"),
        ("shl", "8", "or"),
        ("xor", "-1", "and"),
        ("xor", "-1", "or"),
        ("and", "255", "add"),
        ("add", "%b", "add"),
    ];
    for (first, operand, second) in pairs {
        let body = format!("%t = {first} {ty} %a, {operand} %r = {second} {ty} %c, %t");
        probes.add(feature, ty, &[ty; 3], body);
    }
    probes.add(
        feature,
        ty,
        &[ty],
        format!("%t = lshr {ty} %a, 8 %r = and {ty} %t, 255"),
    );
    probes.add(feature, ty, &[ty], format!("%r = udiv {ty} %a, 7"));
    probes.add(feature, ty, &[ty], format!("%r = sub {ty} 0, %a"));
    probes.add(feature, ty, &[ty], format!("%r = add {ty} %a, 1"));
    for operation in ["uadd", "ssub"] {
        let pair = format!("{{ {ty}, i1 }}");
        probes.intrinsic(
            feature,
            pair,
            &format!("{operation}.with.overflow.{}", ty.mangled()),
            &[ty, ty],
        );
    }
}

/// Lane by lane, and with narrower lanes that are widened first.
fn combinations_in_lanes(probes: &mut ProbeList, ty: Ty) {
    let (all, three) = (ty.splat(-1), ty.splat(3));
    for (first, second) in [
        (format!("mul {ty} %a, %b"), "add"),
        (format!("mul {ty} %a, %b"), "sub"),
        (format!("xor {ty} %a, {all}"), "and"),
        (format!("lshr {ty} %a, {three}"), "add"),
    ] {
        probes.add(
            Vector,
            ty,
            &[ty; 3],
            format!("%t = {first} %r = {second} {ty} %c, %t"),
        );
    }
    if ty.bits() > I8.bits() {
        let narrow = ty.integer(ty.bits() / 2);
        for (extension, operation) in [
            ("sext", "add"),
            ("zext", "sub"),
            ("sext", "mul"),
            ("zext", "mul"),
        ] {
            let body = format!(
                "%x = {extension} {narrow} %a to {ty} %y = {extension} {narrow} %b to {ty}
                 %r = {operation} {ty} %x, %y"
            );
            probes.add(Vector, ty, &[narrow; 2], body);
        }
    }
}

fn constants(probes: &mut ProbeList, ty: Ty) {
    let long = 0x1234_5678 >> I32.bits().saturating_sub(ty.bits());
    for value in [0, 1, -1, 42, 4096, long] {
        probes.add(Constant, ty, NONE, format!("%r = add {ty} 0, {value}"));
    }
}

fn float(probes: &mut ProbeList, feature: Feature, ty: Ty) {
    let (name, integer) = (
        ty.mangled(),
        ty.integer(ty.bits().max(if ty.is_vector() { 0 } else { I32.bits() })),
    );
    for operation in ["fadd", "fsub", "fmul", "fdiv", "fadd fast", "fmul fast"] {
        probes.add(
            feature,
            ty,
            &[ty, ty],
            format!("%r = {operation} {ty} %a, %b"),
        );
    }
    probes.add(feature, ty, &[ty], format!("%r = fneg {ty} %a"));
    probes.add(
        feature,
        ty,
        &[ty],
        format!("%r = fmul {ty} %a, {}", ty.splat("1.75")),
    );
    for (intrinsic, arity) in [
        ("sqrt", 1),
        ("fabs", 1),
        ("floor", 1),
        ("minnum", 2),
        ("copysign", 2),
        ("fmuladd", 3),
    ] {
        probes.intrinsic(
            feature,
            ty,
            &format!("{intrinsic}.{name}"),
            &vec![ty; arity],
        );
    }
    for (to_float, to_integer) in [("sitofp", "fptosi"), ("uitofp", "fptoui")] {
        probes.add(
            feature,
            ty,
            &[integer],
            format!("%r = {to_float} {integer} %a to {ty}"),
        );
        probes.add(
            feature,
            integer,
            &[ty],
            format!("%r = {to_integer} {ty} %a to {integer}"),
        );
    }
    if !ty.is_vector() {
        let bits = ty.integer(ty.bits());
        probes.add(
            feature,
            ty,
            &[bits],
            format!("%r = bitcast {bits} %a to {ty}"),
        );
        probes.add(
            feature,
            bits,
            &[ty],
            format!("%r = bitcast {ty} %a to {bits}"),
        );
    }
    for value in ["0.0", "1.0"] {
        probes.add(
            Constant,
            ty,
            NONE,
            format!("%r = bitcast {ty} {} to {ty}", ty.splat(value)),
        );
    }
}

fn selects(probes: &mut ProbeList, feature: Feature, ty: Ty) {
    let comparisons = if ty.is_float() {
        ["fcmp olt", "fcmp une"]
    } else {
        ["icmp slt", "icmp eq"]
    };
    let (mask, flag) = (
        ty.mask(),
        if ty.is_vector() {
            ty.integer(ty.bits())
        } else {
            I32
        },
    );
    for comparison in comparisons {
        let compare = format!("%t = {comparison} {ty} %a, %b");
        probes.add(
            feature,
            ty,
            &[ty; 4],
            format!("{compare} %r = select {mask} %t, {ty} %c, {ty} %d"),
        );
        probes.add(
            feature,
            flag,
            &[ty; 2],
            format!("{compare} %r = zext {mask} %t to {flag}"),
        );
    }
}
