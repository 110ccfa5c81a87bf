//! The plainest functions that need what some function needs.
//!
//! A back end that fails on those lacks the type or the operation altogether. That is far less of a bug
//! than to fail on one use of it, and is the same for all that meet it.

use std::collections::HashSet;

use mirfuzz_ir::eval::base_name;
use mirfuzz_ir::{
    Attributes, BinaryOp, FloatOp, Function, Instruction, Int, Op, Operand, Type, Value,
};

use super::builder::wrapped;
use super::catalogue::FAMILIES;
use super::types::{self, Kind, Shape};

/// Modules of IR, each with a function `@f`. A back end lacks something if it fails on the first,
/// and compiles none of the others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Witness(pub Vec<String>);

impl Witness {
    /// The most general come first.
    pub fn all(function: &Function) -> Vec<Witness> {
        Witness::by_generality(function).concat()
    }

    /// Those of its calling convention and its kinds of type, those of its types, and those of its operations.
    pub fn by_generality(function: &Function) -> [Vec<Witness>; 3] {
        let mut types = Vec::from_iter(
            function
                .parameters
                .iter()
                .map(|parameter| &parameter.ty)
                .chain(function.instructions().map(|one| &one.ty)),
        );
        types.retain(|ty| Kind::of(ty).is_some());
        let asks_for_vscale = function
            .instructions()
            .filter_map(Instruction::callee)
            .any(|name| name.starts_with("llvm.vscale."));
        let scalable = (asks_for_vscale || types.iter().any(|ty| ty.is_scalable()))
            .then(Witness::of_scalable_vectors);
        let scalars = types.iter().filter_map(|ty| Witness::of_type(ty.scalar()));
        let kinds = scalable.flatten().into_iter().chain(scalars);
        let convention = function
            .convention()
            .map(|convention| Witness::of_convention(&convention.to_string()));
        let groups: [Vec<Witness>; 3] = [
            convention.into_iter().chain(kinds).collect(),
            types
                .iter()
                .filter(|ty| ty.is_vector())
                .filter_map(|ty| Witness::of_type(ty))
                .collect(),
            function
                .instructions()
                .filter_map(Witness::of_operation)
                .collect(),
        ];
        let mut seen = HashSet::new();
        groups.map(|group| {
            group
                .into_iter()
                .filter(|witness| seen.insert(witness.clone()))
                .collect()
        })
    }

    /// One instruction by itself, as it is, with the name of its operation. None if it needs more.
    pub fn of_instruction(instruction: &Instruction) -> Option<(String, Witness)> {
        let intrinsic = instruction
            .callee()
            .filter(|name| name.starts_with("llvm."));
        let mut is_closed = !instruction.is_terminator()
            && !matches!(
                instruction.op,
                Op::Phi | Op::LandingPad { .. } | Op::DebugRecord(_)
            );
        for operand in &instruction.operands[usize::from(intrinsic.is_some())..] {
            operand.walk(&mut |part| {
                is_closed &= match &part.value {
                    Value::Other(text) => text.starts_with("!\""),
                    value => !matches!(value, Value::Global(_)),
                }
            });
        }
        let name = intrinsic.map(|name| format!("llvm.{}", base_name(name)));
        // The members of a family share their code.
        let family = name
            .as_ref()
            .and_then(|name| FAMILIES.iter().find(|family| name.starts_with(**family)));
        let name = family
            .map(|family| format!("{family}*"))
            .or(name)
            .unwrap_or_else(|| instruction.opcode().to_string().replace(' ', "-"));
        let alone = Instruction {
            metadata: Vec::new(),
            ..instruction.clone()
        };
        is_closed.then(|| (name, Witness(vec![format!("{}\n", wrapped(alone))])))
    }

    pub fn of_convention(convention: &str) -> Witness {
        Witness(vec![format!(
            "declare {convention} i32 @g(i32)\ndefine {convention} i32 @f(i32 %a) {{\n  %r = call {convention} i32 @g(i32 %a)\n  ret i32 %r\n}}\n"
        )])
    }

    pub fn of_attribute(attribute: &str) -> Witness {
        Witness(vec![format!(
            "define void @f() {attribute} {{\n  ret void\n}}\n"
        )])
    }

    pub fn of_scalable_vectors() -> Option<Witness> {
        Witness::of_type(&Shape::Scalable.with(4, Type::Int(32)))
    }

    /// It passes, adds and returns the type. None for one that all back ends have.
    pub fn of_type(ty: &Type) -> Option<Witness> {
        let op = match Kind::of(ty)? {
            Kind::Integer if ty.is_vector() || types::width(ty) > 32 => Op::Binary(BinaryOp::Add),
            Kind::Float => Op::Float(FloatOp::FAdd),
            Kind::Pointer if ty.is_vector() => Op::Freeze,
            _ => return None,
        };
        let operands = vec![
            Operand::new(ty.clone(), Value::Local("".into()));
            if op == Op::Freeze { 1 } else { 2 }
        ];
        Some(Witness(vec![format!(
            "{}\n",
            wrapped(Instruction::new(ty.clone(), op, operands))
        )]))
    }

    /// The operation on types of 32 and of 64 bits, and on scalars, which a fixed vector can be cut into.
    fn of_operation(instruction: &Instruction) -> Option<Witness> {
        let is_intrinsic = instruction
            .callee()
            .is_some_and(|name| name.starts_with("llvm."));
        let is_atomic = instruction
            .access()
            .is_some_and(|access| access.ordering.is_some())
            || matches!(instruction.op, Op::Fence(_));
        let is_division = matches!(
            instruction.op,
            Op::Float(FloatOp::FRem)
                | Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem)
        );
        (is_intrinsic || is_atomic || is_division).then_some(())?;
        let mut modules = Vec::from_iter([(0, false), (1, false), (0, true)].map(
            |(rank, as_scalars)| format!("{}\n", wrapped(ordinary(instruction, rank, as_scalars))),
        ));
        modules.dedup();
        Some(Witness(modules))
    }
}

/// `instruction` with an ordinary type in place of each that it is overloaded on.
fn ordinary(instruction: &Instruction, rank: usize, as_scalars: bool) -> Instruction {
    let mut own = Vec::from_iter(
        instruction
            .operands
            .iter()
            .map(|operand| &operand.ty)
            .chain([&instruction.ty]),
    );
    own.extend(
        (0..)
            .map_while(|index| {
                instruction
                    .ty
                    .member(index)
                    .filter(|_| !instruction.ty.is_vector())
            })
            .take(1),
    );
    let suffixes = instruction.callee().map(|name| {
        Vec::from_iter(
            name["llvm.".len() + base_name(name).len()..]
                .split('.')
                .skip(1),
        )
    });
    let overloaded = |suffix: &&str| {
        own.iter()
            .copied()
            .find(|ty| Kind::of(ty).is_some() && types::mangled(ty) == *suffix)
    };
    let slots: Vec<&Type> = suffixes.as_ref().map_or(own.clone(), |suffixes| {
        suffixes.iter().filter_map(overloaded).collect()
    });
    let fewest = own
        .iter()
        .filter(|ty| ty.is_vector())
        .map(|ty| types::lanes(ty))
        .min()
        .unwrap_or(1);

    let scalar = |ty: &Type| match Kind::of(ty) {
        Some(kind @ (Kind::Integer | Kind::Float))
            if *ty != Type::BOOL && slots.iter().any(|slot| slot.scalar() == ty) =>
        {
            // Of two, the wider stays the wider.
            let kin = || {
                slots
                    .iter()
                    .filter(|slot| Kind::of(slot) == Some(kind) && *slot.scalar() != Type::BOOL)
                    .map(|slot| types::width(slot))
            };
            let place = if kin().min() == kin().max() {
                rank
            } else {
                usize::from(kin().max() == Some(types::width(ty)))
            };
            kind.ordinary()[place].clone()
        }
        _ => ty.clone(),
    };
    let plain = |ty: &Type| match Shape::of(ty) {
        Shape::Fixed if as_scalars => scalar(ty.scalar()),
        shape => shape.with(types::lanes(ty) / fewest * (4 >> rank), scalar(ty.scalar())),
    };
    let is_free = |operand: &Operand| {
        operand.ty.is_vector()
            || operand.local().is_some()
            || slots.contains(&&operand.ty) && operand.ty != Type::Int(32)
    };
    let operand = |operand: &Operand| match is_free(operand) {
        // A length or a flag keeps its type, even where that is also one of the slots.
        true => Operand::new(
            if operand.ty.is_vector()
                || slots.contains(&&operand.ty)
                || slots.iter().any(|slot| *slot.scalar() == operand.ty)
            {
                plain(&operand.ty)
            } else {
                operand.ty.clone()
            },
            Value::Local("".into()),
        ),
        // A scale or a count may be bounded by the width.
        false => match &operand.value {
            Value::Bits(number) if operand.ty == Type::Int(32) => {
                Operand::int(Int::new(32, (number.low_u128() % 32) as u32))
            }
            _ => operand.clone(),
        },
    };
    let ty = match &instruction.ty {
        Type::Struct { fields, .. } => Type::structure(fields.iter().map(plain)),
        other => plain(other),
    };
    let Some(name) = instruction.callee() else {
        let mut plain = Instruction::new(
            ty,
            instruction.op.clone(),
            instruction.operands.iter().map(operand).collect(),
        );
        if let Op::Load(access)
        | Op::Store(access)
        | Op::AtomicRmw(access, _)
        | Op::CmpXchg(access, _) = &mut plain.op
        {
            access.align = Some(8);
        }
        return plain;
    };
    let name = slots
        .iter()
        .fold(format!("llvm.{}", base_name(name)), |name, slot| {
            name + "." + &types::mangled(&plain(slot))
        });
    let mut call = Instruction::call(
        ty,
        &name,
        instruction.arguments().iter().map(operand).collect(),
    );
    if let (Op::Call(new), Op::Call(old)) = (&mut call.op, &instruction.op) {
        new.attributes = Attributes::only(&old.attributes, |key| key == "strictfp");
    }
    call
}

#[cfg(test)]
mod tests {
    use mirfuzz_ir::Module;

    use super::Witness;

    #[test]
    fn asking_for_the_length_of_scalable_vectors_needs_them() {
        let needs_them = |call: &str| {
            let module = Module::parse(&format!(
                "define i32 @f(i32 %a) {{\n  %r = call i32 {call}\n  ret i32 %r\n}}"
            ));
            let witnesses = Witness::all(module.functions().last().unwrap());
            witnesses.contains(&Witness::of_scalable_vectors().unwrap())
        };
        assert!(needs_them("@llvm.vscale.i32()"));
        assert!(!needs_them("@llvm.ctpop.i32(i32 %a)"));
    }
}
