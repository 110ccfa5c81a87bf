//! The instructions of IR that access memory, as operations.

use mirfuzz_ir::{Access, Flags, Instruction, Int, Op, Operand, Type};

use super::builder::Builder;
use super::types::{self, Kind, Shape};

const INTEGER_UPDATES: &[&str] = &[
    "xchg",
    "add",
    "sub",
    "and",
    "nand",
    "or",
    "xor",
    "max",
    "min",
    "umax",
    "umin",
    "uinc_wrap",
    "udec_wrap",
];
const FLOAT_UPDATES: &[&str] = &["xchg", "fadd", "fsub", "fmax", "fmin"];
const ORDERINGS: &[&str] = &["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
pub(crate) const LOAD_ORDERINGS: &[&str] = &["unordered", "monotonic", "acquire", "seq_cst"];
pub(crate) const STORE_ORDERINGS: &[&str] = &["unordered", "monotonic", "release", "seq_cst"];

/// How often a load or a store is volatile, atomic, or not aligned.
const ODD_ACCESS: f64 = 0.12;

/// Its size in bytes, if `ty` can be accessed atomically.
pub(crate) fn atomic_size(ty: &Type) -> Option<u64> {
    let width = types::width(ty);
    (Kind::of(ty).is_some()
        && !ty.is_vector()
        && width.is_power_of_two()
        && (8..=128).contains(&width))
    .then_some(u64::from(width / 8))
}

impl Builder<'_> {
    fn atomic(&mut self, ty: &Type, orderings: &[&str]) -> Option<Access> {
        Some(Access {
            align: Some(atomic_size(ty)?),
            ordering: Some((*self.dice.pick(orderings)?).into()),
            scope: None,
        })
    }

    fn access(&mut self, ty: &Type, orderings: &[&str]) -> (Access, Flags) {
        let atomic = self
            .varies(ODD_ACCESS)
            .then(|| self.atomic(ty, orderings))
            .flatten();
        let plain = Access {
            align: self.varies(ODD_ACCESS).then(|| 1 << self.dice.below(3)),
            ..Access::default()
        };
        (
            atomic.unwrap_or(plain),
            if self.varies(ODD_ACCESS) {
                Flags::VOLATILE
            } else {
                Flags::empty()
            },
        )
    }

    /// A parameter, or at times a place near it.
    fn address(&mut self, ty: &Type) -> Operand {
        let base = self.parameter(&self.style.pointer.clone());
        if !self.varies(0.25) {
            return base;
        }
        let index = match self.dice.below(3) {
            0 => self.parameter(&Type::Int(32)),
            _ => Operand::int(Int::wrapping(
                32,
                *self
                    .dice
                    .pick(&[1, -1, 2, 3, 31, 32, 255, 256, -256, 1024])
                    .unwrap_or(&1),
            )),
        };
        self.emit(Instruction::new(
            base.ty.clone(),
            Op::GetElementPtr(ty.clone()),
            vec![base, index],
        ))
    }

    pub(super) fn load(&mut self, ty: &Type) -> Operand {
        let (address, (access, flags)) = (self.address(ty), self.access(ty, LOAD_ORDERINGS));
        self.emit(Instruction {
            flags,
            ..Instruction::new(ty.clone(), Op::Load(access), vec![address])
        })
    }

    pub(super) fn store(&mut self, value: Operand) -> Operand {
        let (address, (access, flags)) = (
            self.address(&value.ty),
            self.access(&value.ty, STORE_ORDERINGS),
        );
        self.emit(Instruction {
            flags,
            ..Instruction::new(Type::Void, Op::Store(access), vec![value, address])
        })
    }
}

pub(super) fn load(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    Some(builder.load(lead))
}

pub(super) fn store(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    let value = builder.operand(lead);
    Some(builder.store(value))
}

/// A store, and a load of another type that overlaps it, which LLVM may forward.
pub(super) fn reinterpret(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    (Shape::of(lead) != Shape::Scalable && Kind::of(lead) != Some(Kind::Pointer)).then_some(())?;
    let (value, base) = (
        builder.operand(lead),
        builder.parameter(&builder.style.pointer.clone()),
    );
    let loose = Access {
        align: Some(1),
        ..Access::default()
    };
    builder.emit(Instruction::new(
        Type::Void,
        Op::Store(loose.clone()),
        vec![value, base.clone()],
    ));
    let offset = Operand::int(Int::new(
        32,
        builder.dice.below(types::bits(lead).div_ceil(8) as usize),
    ));
    let address = builder.emit(Instruction::new(
        base.ty.clone(),
        Op::GetElementPtr(Type::Int(8)),
        vec![base, offset],
    ));
    let ty = builder.scalar(Kind::Integer, lead);
    Some(builder.emit(Instruction::new(ty, Op::Load(loose), vec![address])))
}

pub(super) fn update(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    let names = match Kind::of(lead)? {
        Kind::Integer => INTEGER_UPDATES,
        Kind::Float => FLOAT_UPDATES,
        Kind::Pointer => &["xchg"],
    };
    let op = Op::AtomicRmw(
        builder.atomic(lead, ORDERINGS)?,
        (*builder.dice.pick(names)?).into(),
    );
    let operands = vec![builder.address(lead), builder.operand(lead)];
    Some(builder.emit(Instruction::new(lead.clone(), op, operands)))
}

pub(super) fn exchange(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    (Kind::of(lead)? != Kind::Float).then_some(())?;
    let op = Op::CmpXchg(
        builder.atomic(lead, ORDERINGS)?,
        (*builder.dice.pick(&LOAD_ORDERINGS[1..])?).into(),
    );
    let operands = vec![
        builder.address(lead),
        builder.operand(lead),
        builder.operand(lead),
    ];
    Some(builder.emit(Instruction::new(
        Type::structure([lead.clone(), Type::BOOL]),
        op,
        operands,
    )))
}

/// With `lead` as the type of the index.
pub(super) fn element_address(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    (Kind::of(lead)? == Kind::Integer).then_some(())?;
    let pointer = builder.style.pointer.clone();
    let element = Type::Array(1 + builder.dice.below(9) as u64, Type::Int(8).into());
    let operands = vec![builder.parameter(&pointer), builder.value(lead)];
    Some(builder.emit(Instruction::new(
        lead.with_scalar(pointer),
        Op::GetElementPtr(element),
        operands,
    )))
}

pub(super) fn fence(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    let access = Access {
        align: None,
        ..builder.atomic(lead, &ORDERINGS[1..])?
    };
    let value = builder.load(lead);
    builder.emit(Instruction::new(Type::Void, Op::Fence(access), Vec::new()));
    Some(value)
}
