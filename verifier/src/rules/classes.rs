//! A register fits its operand: by class and subregister index, or by bank and type if it is generic.

use mirfuzz_mir::target::{Bank, Class, Id, SubregIndex, Traits};
use mirfuzz_mir::{Property, RegisterFlags};

use crate::code::{Code, Constraint, Instruction, Operand, Virtual};
use crate::error::Report;

pub(super) fn check(code: &Code, report: &mut Report) {
    for instruction in code.instructions() {
        for (index, operand) in instruction.operands.iter().enumerate() {
            let wanted = instruction
                .opcode
                .operands
                .get(index)
                .and_then(|info| info.class);
            let wanted = wanted.map(|class| &code.target.classes[class]);
            if let Some((register, wanted)) = operand.as_physical().zip(wanted)
                && !wanted.contains(register)
            {
                report
                    .add(operand, "Illegal physical register for instruction")
                    .note(format!(
                        "${} is not in {}",
                        code.target.registers[register].name, wanted.name
                    ));
            }
            let Some(register) = code.virtual_of(operand) else {
                continue;
            };
            match register.constraint {
                Some(Constraint::Class(class)) => with_class(code, operand, class, wanted, report),
                Some(Constraint::Generic(bank)) => {
                    let is_undef = operand.has(RegisterFlags::UNDEF);
                    report.require(
                        !is_undef,
                        operand,
                        "Generic virtual register use cannot be undef",
                    );
                    let is_constrained =
                        wanted.is_some() && !instruction.opcode.is(Traits::COMMON_GENERIC);
                    if let Some(message) =
                        generic(code, instruction, operand, register, bank, is_constrained)
                    {
                        report.add(operand, message);
                    }
                }
                None => {}
            }
        }
    }
}

fn with_class(
    code: &Code,
    operand: &Operand,
    id: Id<Class>,
    wanted: Option<&Class>,
    report: &mut Report,
) {
    const ILLEGAL: &str = "Illegal virtual register for instruction";
    let class = &code.target.classes[id];
    let Some(index) = operand.subregister else {
        if let Some(wanted) = wanted.filter(|wanted| !wanted.has_subclass(id)) {
            report
                .add(operand, ILLEGAL)
                .note(format!("{} is not within {}", class.name, wanted.name));
        }
        return;
    };
    let (name, index_name) = (&class.name, &code.target.subreg_indices[index].name);
    match (class.subreg(index), wanted) {
        (None, _) => report
            .add(operand, "Invalid subregister index for virtual register")
            .note(format!("no register of {name} has a {index_name}")),
        (Some(part), _) if part.supported_by != id => report
            .add(operand, "Invalid register class for subregister index")
            .note(format!("not every register of {name} has a {index_name}")),
        (Some(part), Some(wanted)) if !part.part.is_some_and(|part| wanted.has_subclass(part)) => {
            let message = match parts_within(code, class, index, wanted) {
                count if count == class.members.len() => return,
                0 => "No matching super-reg register class.",
                _ => ILLEGAL,
            };
            report.add(operand, message).note(format!(
                "the {index_name} of {name} is not within {}",
                wanted.name
            ));
        }
        _ => {}
    }
}

/// How many registers of `class` have their part `index` in `wanted`.
fn parts_within(code: &Code, class: &Class, index: Id<SubregIndex>, wanted: &Class) -> usize {
    let parts = class
        .members
        .iter()
        .filter_map(|&member| code.target.registers[member].subreg(index));
    parts.filter(|&part| wanted.contains(part)).count()
}

fn generic(
    code: &Code,
    instruction: &Instruction,
    operand: &Operand,
    register: &Virtual,
    bank: Option<Id<Bank>>,
    is_constrained: bool,
) -> Option<&'static str> {
    let has = |property| code.function.has(property);
    // Passes may leave a debug value behind when they delete what it describes.
    let is_leftover = instruction.name().starts_with("DBG_VALUE")
        && register.defs == 0
        && !has(Property::TracksDebugUserValues);
    let max_bits = bank.map(|bank| u64::from(code.target.banks[bank].max_bits));
    let message = match (register.ty, max_bits) {
        _ if is_leftover => None,
        _ if has(Property::Selected) => {
            Some("Generic virtual register invalid in a Selected function")
        }
        (None, _) => Some("Generic virtual register must have a valid type"),
        (_, None) if has(Property::RegBankSelected) => {
            Some("Generic virtual register must have a bank in a RegBankSelected function")
        }
        (Some(ty), Some(max_bits)) if !ty.is_scalable() && ty.size().least > max_bits => {
            Some("Register bank is too small for virtual register")
        }
        _ => None,
    };
    message
        .or(operand
            .subregister
            .map(|_| "Generic virtual register does not allow subregister index"))
        .or(is_constrained.then_some("Virtual register does not match instruction constraint"))
}
