//! Steps that compute. Each is defined for all operands.

use super::writer::Writer;
use crate::probes::{I32, Ty};

const CONSTANTS: &[i64] = &[1, -1, 5, 42, 127, -100, 4096, 0x7fff, 0x1234_5678];
/// How often the second operand is a constant.
const CONSTANT_OPERAND: f64 = 0.3;

fn literal(writer: &mut Writer<'_>, ty: Ty) -> String {
    if ty.is_float() {
        return writer.choose(&["1.0", "-0.5", "1.75", "1024.0"]).to_owned();
    }
    let unused = i64::BITS - ty.bits();
    ty.splat(writer.choose(CONSTANTS) << unused >> unused)
}

fn second_operand(writer: &mut Writer<'_>, ty: Ty) -> String {
    if writer.dice.chance(CONSTANT_OPERAND) {
        literal(writer, ty)
    } else {
        writer.operand(ty)
    }
}

pub(super) fn binary(writer: &mut Writer<'_>) {
    let ty = writer.any_type();
    let operation = writer.choose(match ty.is_float() {
        true => &["fadd", "fsub", "fmul", "fdiv"][..],
        false => &[
            "add", "add", "sub", "xor", "xor", "mul", "and", "or", "shl", "lshr", "ashr",
        ],
    });
    let (left, mut right) = (writer.operand(ty), second_operand(writer, ty));
    if operation.contains("sh") {
        right = writer.temporary(format!("and {ty} {right}, {}", ty.splat(ty.bits() - 1)));
    }
    writer.define(ty, format!("{operation} {ty} {left}, {right}"));
}

pub(super) fn intrinsic(writer: &mut Writer<'_>) {
    const INTRINSICS: &[(&str, usize)] = &[
        ("smin", 2),
        ("umax", 2),
        ("uadd.sat", 2),
        ("ssub.sat", 2),
        ("fshl", 3),
        ("ctpop", 1),
    ];
    let ty = writer.ty(|ty| !ty.is_float()).unwrap_or(I32);
    let (name, arity) = writer.choose(INTRINSICS);
    let operands = Vec::from_iter((0..arity).map(|_| format!("{ty} {}", writer.operand(ty))));
    let (suffix, operands) = (ty.mangled(), operands.join(", "));
    writer.define(ty, format!("call {ty} @llvm.{name}.{suffix}({operands})"));
}

pub(super) fn divide(writer: &mut Writer<'_>) {
    let operation = writer.choose(&["udiv", "sdiv", "urem", "srem"]);
    let (dividend, any) = (writer.operand(I32), writer.operand(I32));
    let small = writer.temporary(format!("and i32 {any}, 255"));
    let divisor = writer.temporary(format!("or i32 {small}, 1"));
    writer.define(I32, format!("{operation} i32 {dividend}, {divisor}"));
}

pub(super) fn constant(writer: &mut Writer<'_>) {
    let ty = writer.any_type();
    let literal = literal(writer, ty);
    // A frozen constant gets a register, which may then be rematerialised.
    writer.define(ty, format!("freeze {ty} {literal}"));
}

/// True for about half of all inputs if it is `signed`, since one side is a random word.
pub(super) fn condition(writer: &mut Writer<'_>, ty: Ty, signed: bool) -> String {
    let comparison = writer.choose(match (ty.is_float(), signed) {
        (true, _) => &["fcmp olt", "fcmp uge"],
        (false, true) => &["icmp slt", "icmp sge"],
        (false, false) => &["icmp ult", "icmp ugt"],
    });
    let (left, right) = (writer.operand(ty), super::memory::fixed_load(writer, ty));
    writer.temporary(format!("{comparison} {ty} {left}, {right}"))
}

pub(super) fn select(writer: &mut Writer<'_>) {
    let ty = writer.any_type();
    let scalar = writer.ty(|other| !other.is_vector() && !ty.is_vector());
    let compared = scalar.unwrap_or(ty);
    let (one, other) = (writer.operand(ty), second_operand(writer, ty));
    let signed = writer.dice.chance(0.5);
    let (mask, test) = (compared.mask(), condition(writer, compared, signed));
    writer.define(
        ty,
        format!("select {mask} {test}, {ty} {one}, {ty} {other}"),
    );
}

pub(super) fn convert(writer: &mut Writer<'_>) {
    let to = writer.any_type();
    let size = |ty: Ty| ty.bits() * ty.lanes();
    let fits = |from: Ty| from.lanes() == to.lanes() || to.is_vector() && size(from) == size(to);
    let from = match to.is_float() {
        true => Some(I32),
        false => writer.ty(|from| from != to && !from.is_float() && fits(from)),
    };
    let Some(from) = from else { return };
    let operation = match from.bits() < to.bits() {
        _ if to.is_float() => "sitofp",
        _ if size(from) == size(to) => "bitcast",
        true => writer.choose(&["sext", "zext"]),
        false => "trunc",
    };
    let value = writer.operand(from);
    writer.define(to, format!("{operation} {from} {value} to {to}"));
}

/// Moves values into, out of and between the lanes of vectors.
pub(super) fn lanes(writer: &mut Writer<'_>) {
    let Some(ty) = writer.ty(Ty::is_vector) else {
        return;
    };
    let (element, count) = (ty.element(), ty.lanes() as usize);
    let (vector, lane) = (writer.operand(ty), writer.dice.below(count));
    let (result, instruction) = match writer.choose(&["extract", "insert", "reduce", "shuffle"]) {
        "extract" => (element, format!("extractelement {ty} {vector}, i32 {lane}")),
        "insert" => {
            let value = writer.operand(element);
            (
                ty,
                format!("insertelement {ty} {vector}, {element} {value}, i32 {lane}"),
            )
        }
        "reduce" => {
            let reduce = format!("llvm.vector.reduce.add.{}", ty.mangled());
            (element, format!("call {element} @{reduce}({ty} {vector})"))
        }
        _ => {
            let (other, stride) = (writer.operand(ty), writer.dice.below(3));
            let sources = (0..count).map(|index| (lane + index * stride) % (2 * count));
            (ty, shuffle(ty, &vector, &other, sources))
        }
    };
    writer.define(result, instruction);
}

pub(super) fn shuffle(
    ty: Ty,
    one: &str,
    other: &str,
    sources: impl Iterator<Item = usize>,
) -> String {
    let mask = Vec::from_iter(sources.map(|source| format!("i32 {source}")));
    let (count, mask) = (mask.len(), mask.join(", "));
    format!("shufflevector {ty} {one}, {ty} {other}, <{count} x i32> <{mask}>")
}
