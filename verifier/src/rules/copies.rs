//! The instructions that only move values: `COPY`, `COPY_LANEMASK`, `INSERT_SUBREG` and
//! `REG_SEQUENCE`.

use mirfuzz_mir as mir;
use mirfuzz_mir::target::{Class, SubregIndex};

use crate::code::{Code, Instruction, Operand};
use crate::error::Report;
use crate::types::{Size, Ty};

pub(super) fn check(code: &Code, report: &mut Report) {
    for instruction in code.instructions() {
        match (instruction.name(), &instruction.operands[..]) {
            ("COPY", [to, from, ..]) => copy(code, instruction, to, from, report),
            ("COPY_LANEMASK", [to, from, mask, ..]) => copy_lanes(code, to, from, mask, report),
            ("INSERT_SUBREG", [_, _, value, index, ..]) => insert(code, value, index, report),
            ("REG_SEQUENCE", [to, parts @ ..]) => sequence(code, instruction, to, parts, report),
            _ => {}
        }
    }
}

fn copy(code: &Code, instruction: &Instruction, to: &Operand, from: &Operand, report: &mut Report) {
    let ty = match (code.type_of(to), code.type_of(from)) {
        (Some(a), Some(b)) if a != b => {
            let error = report.add(
                instruction,
                "Copy Instruction is illegal with mismatching types",
            );
            return error.note(format!("from {b} to {a}"));
        }
        (Some(ty), None) | (None, Some(ty)) if to.subregister.or(from.subregister).is_none() => ty,
        _ => return,
    };
    let (Some(to_size), Some(from_size)) =
        (size_holding(code, to, ty), size_holding(code, from, ty))
    else {
        return;
    };
    // A scalable value may or may not fill a physical register of a fixed size.
    let is_open = |physical: &Operand, size: Size| {
        physical.as_physical().is_some() && !size.scalable && ty.is_scalable()
    };
    if to_size != from_size
        && to_size.least.min(from_size.least) > 0
        && !is_open(to, to_size)
        && !is_open(from, from_size)
    {
        report
            .add(
                instruction,
                "Copy Instruction is illegal with mismatching sizes",
            )
            .note(format!("from {from_size} to {to_size} bits"));
    }
}

/// A physical register has the size of a class in which it holds `ty`, if there is one.
fn size_holding(code: &Code, operand: &Operand, ty: Ty) -> Option<Size> {
    let holds = |class: &Class| class.untyped || class.types.contains(&ty.written);
    let fills = |class: &Class| holds(class) && Size::of_class(class) == ty.size();
    let class = operand.as_physical().and_then(|register| {
        code.smallest_class(register, fills)
            .or_else(|| code.smallest_class(register, holds))
    });
    class.map(Size::of_class).or_else(|| code.size_of(operand))
}

fn copy_lanes(code: &Code, to: &Operand, from: &Operand, mask: &Operand, report: &mut Report) {
    for operand in [to, from] {
        report.require(
            operand.subregister.is_none(),
            operand,
            "COPY_LANEMASK must not use a subregister index",
        );
    }
    let class = match from.as_physical() {
        Some(register) => code.smallest_class(register, |_| true),
        None => code.class_of(from).map(|class| &code.target.classes[class]),
    };
    let (&mir::Operand::LaneMask(lanes), Some(class)) = (mask.source, class) else {
        return;
    };
    report.require(
        lanes != 0,
        mask,
        "COPY_LANEMASK must read at least one lane",
    );
    report.require(
        lanes != class.lanes,
        mask,
        "COPY_LANEMASK cannot be used to do full copy",
    );
    report.require(
        lanes <= class.lanes,
        mask,
        "COPY_LANEMASK attempts to read from the lanes that don't exist in the source register",
    );
}

fn insert(code: &Code, value: &Operand, index: &Operand, report: &mut Report) {
    let inserted = match value.subregister {
        Some(part) => code.target.subreg_indices[part].bits.map(u64::from),
        None => code.size_of(value).map(|size| size.least),
    };
    let room = subregister_index(code, index).and_then(|index| index.bits);
    report.require(
        inserted.zip(room).is_none_or(|(inserted, room)| inserted <= room.into()),
        value,
        "INSERT_SUBREG expected inserted value to have equal or lesser size than the subreg it was inserted into",
    );
}

fn sequence(
    code: &Code,
    instruction: &Instruction,
    to: &Operand,
    parts: &[Operand],
    report: &mut Report,
) {
    let (pairs, []) = parts.as_chunks() else {
        report.add(instruction, "Invalid number of operands for REG_SEQUENCE");
        return;
    };
    for [value, index] in pairs {
        report.require(
            value.is_register(),
            value,
            "Invalid register operand for REG_SEQUENCE",
        );
        report.require(
            subregister_index(code, index).is_some(),
            index,
            "Invalid subregister index operand for REG_SEQUENCE",
        );
    }
    report.require(
        to.as_physical().is_none(),
        to,
        "REG_SEQUENCE does not support physical register results",
    );
    report.require(
        to.subregister.is_none(),
        to,
        "Invalid subreg result for REG_SEQUENCE",
    );
}

/// The index that an immediate stands for, by name or by number.
pub(crate) fn subregister_index<'a>(code: &Code<'a>, operand: &Operand) -> Option<&'a SubregIndex> {
    let number = usize::try_from(operand.immediate()?)
        .ok()
        .filter(|&number| number > 0)?;
    code.target
        .subreg_indices
        .iter()
        .nth(number)
        .map(|(_, index)| index)
}
