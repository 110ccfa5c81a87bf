//! An instruction or an intrinsic whose types all follow from a few that can be chosen.

use std::cmp::Ordering;

use mirfuzz_ir::{Attribute, Instruction, Int, Name, Op, Operand, Type, Value};

use super::types::{self, Kind, Shape};
use crate::Dice;

/// LLVM is asked about these widths, and each other is taken to be like one of them.
pub(super) const PROBED_WIDTHS: [u32; 9] = [1, 7, 8, 16, 24, 32, 33, 48, 64];

/// One form of an operation, such as `llvm.fshl` on fixed vectors.
#[derive(Clone, Debug)]
pub(crate) struct Template {
    pub(crate) callee: Callee,
    pub(super) shape: Shape,
    pub(super) slots: Vec<Slot>,
    /// How the first slot's width may compare with the second's, where both are of one kind.
    pub(super) order: Vec<Ordering>,
    pub(super) result: Pattern,
    pub(super) parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Callee {
    Instruction(Op),
    /// Without the suffixes for its types.
    Intrinsic(Name),
}

/// A type that can be chosen.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub(super) kind: Kind,
    /// It has so many times the lanes that all slots share. With none, it is always a scalar.
    pub(super) factor: u32,
    /// Those of [`PROBED_WIDTHS`] that it cannot have.
    pub(super) refused: Vec<u32>,
}

/// A type, in terms of the slot with some index.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Pattern {
    Fixed(Type),
    Slot(usize),
    Element(usize),
    /// As many lanes, of another type.
    Shaped(usize, Type),
    /// One of so many equal parts.
    Part(usize, u32),
    Struct(Vec<Pattern>),
}

#[derive(Clone, Debug)]
pub(super) struct Parameter {
    pub(super) ty: Pattern,
    /// Empty for one that takes any value.
    pub(super) immediates: Vec<Immediate>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Immediate {
    Number(i32),
    Below(u32),
    BelowWidth,
    BelowLanes,
    Lanes,
    /// A string of metadata.
    Word(&'static str),
}

impl Slot {
    pub(super) fn new(kind: Kind, factor: u32) -> Slot {
        Slot {
            kind,
            factor,
            refused: Vec::new(),
        }
    }

    pub(super) fn takes(&self, ty: &Type) -> bool {
        let like = match types::width(ty) {
            width if PROBED_WIDTHS.contains(&width) => width,
            ..8 => 7,
            width if width.is_multiple_of(16) => 48,
            width if width.is_multiple_of(8) => 24,
            _ => 33,
        };
        Kind::of(ty) == Some(self.kind) && !self.refused.contains(&like)
    }
}

impl Pattern {
    pub(super) fn of(&self, slots: &[Type]) -> Type {
        match self {
            Pattern::Fixed(ty) => ty.clone(),
            Pattern::Slot(index) => slots[*index].clone(),
            Pattern::Element(index) => slots[*index].scalar().clone(),
            Pattern::Shaped(index, scalar) => slots[*index].with_scalar(scalar.clone()),
            Pattern::Part(index, parts) => {
                let whole = &slots[*index];
                Shape::of(whole).with(types::lanes(whole) / parts, whole.scalar().clone())
            }
            Pattern::Struct(fields) => Type::structure(fields.iter().map(|field| field.of(slots))),
        }
    }

    /// Fills the slots that `ty` gives away.
    fn bind(&self, ty: &Type, slots: &mut [Option<Type>]) {
        match (self, ty) {
            (Pattern::Slot(index), _) => slots[*index] = Some(ty.clone()),
            (Pattern::Struct(patterns), Type::Struct { fields, .. }) => {
                patterns
                    .iter()
                    .zip(&**fields)
                    .for_each(|(pattern, field)| pattern.bind(field, slots));
            }
            _ => {}
        }
    }
}

impl Immediate {
    /// The least and the greatest number that it stands for.
    pub(super) fn bounds(self, slots: &[Type]) -> (i64, i64) {
        let width = slots.first().map_or(1, types::width);
        let lanes = slots
            .iter()
            .filter(|ty| ty.is_vector())
            .map(types::lanes)
            .min()
            .unwrap_or(1);
        match self {
            Immediate::Number(number) => (number.into(), number.into()),
            Immediate::Below(bound) => (0, i64::from(bound) - 1),
            Immediate::BelowWidth => (0, i64::from(width) - 1),
            Immediate::BelowLanes => (0, i64::from(lanes) - 1),
            Immediate::Lanes => (lanes.into(), lanes.into()),
            Immediate::Word(_) => (0, 0),
        }
    }

    pub(super) fn operand(self, ty: Type, number: i64) -> Operand {
        let value = match (self, &ty) {
            (Immediate::Word(word), _) => Value::Other(format!("!\"{word}\"").into()),
            (_, Type::Int(width)) => Value::Bits(Int::wrapping(*width, number)),
            _ => Value::Zero,
        };
        Operand::new(ty, value)
    }

    fn covers(self, slots: &[Type], operand: &Operand) -> bool {
        let (least, greatest) = self.bounds(slots);
        match &operand.value {
            Value::Bits(bits) => bits
                .to_i64()
                .is_some_and(|number| (least..=greatest).contains(&number)),
            _ => self.operand(operand.ty.clone(), least) == *operand,
        }
    }
}

impl Template {
    pub(crate) fn name(&self) -> Option<&str> {
        match &self.callee {
            Callee::Intrinsic(name) => Some(name),
            Callee::Instruction(_) => None,
        }
    }

    pub(crate) fn op(&self) -> Option<&Op> {
        match &self.callee {
            Callee::Instruction(op) => Some(op),
            Callee::Intrinsic(_) => None,
        }
    }

    pub(crate) fn arity(&self) -> usize {
        self.parameters.len()
    }

    /// Whether the argument with this index may be any value, and need be no immediate.
    pub(crate) fn takes_value(&self, index: usize) -> bool {
        self.parameters[index].immediates.is_empty()
    }

    /// Whether it belongs in a function with strict floating point, and nowhere else.
    pub(crate) fn is_strict(&self) -> bool {
        self.name()
            .is_some_and(|name| name.contains(".constrained."))
    }

    /// Whether it may stand in such a function.
    pub(crate) fn suits_strictness(&self, is_strict: bool) -> bool {
        let only_moves = matches!(
            self.callee,
            Callee::Instruction(
                Op::Select | Op::Freeze | Op::FNeg | Op::ExtractElement | Op::InsertElement
            )
        );
        self.is_strict() == is_strict
            || is_strict && (only_moves || self.slots.iter().all(|slot| slot.kind != Kind::Float))
    }

    /// The slots that `lead` can go in.
    pub(super) fn places(&self, lead: &Type) -> impl Iterator<Item = usize> {
        let is_shaped = |slot: &Slot| {
            Shape::of(lead) == self.shape && (slot.factor > 0 || self.shape == Shape::Scalar)
        };
        (0..self.slots.len())
            .filter(move |&index| is_shaped(&self.slots[index]) && self.slots[index].takes(lead))
    }

    pub(super) fn types(&self, lanes: u32, elements: impl IntoIterator<Item = Type>) -> Vec<Type> {
        let ty = |(slot, element): (&Slot, Type)| match slot.factor {
            0 => element,
            factor => self.shape.with(lanes * factor, element),
        };
        self.slots.iter().zip(elements).map(ty).collect()
    }

    pub(super) fn is_ordered(&self, slots: &[Type]) -> bool {
        let [first, second, ..] = slots else {
            return true;
        };
        // Two floats of one width are neither alike, nor is one the wider.
        let order = types::width(first).cmp(&types::width(second));
        self.order.is_empty()
            || self.order.contains(&order)
                && (order != Ordering::Equal || first.scalar() == second.scalar())
    }

    pub(super) fn admits(&self, slots: &[Type]) -> bool {
        let mut pairs = self.slots.iter().zip(slots);
        let lanes = pairs
            .clone()
            .find_map(|(slot, ty)| types::lanes(ty).checked_div(slot.factor));
        pairs.all(|(slot, ty)| slot.takes(ty))
            && self.types(
                lanes.unwrap_or(1),
                slots.iter().map(|ty| ty.scalar().clone()),
            ) == slots
            && self.is_ordered(slots)
    }

    /// The types of the operands that take any value.
    pub(super) fn value_types(&self, slots: &[Type]) -> Vec<Type> {
        let free = self
            .parameters
            .iter()
            .filter(|parameter| parameter.immediates.is_empty());
        free.map(|parameter| parameter.ty.of(slots)).collect()
    }

    /// Of the arguments of a call of it, those that take any value, and the others.
    pub(crate) fn partition(&self, arguments: &[Operand]) -> (Vec<Operand>, Vec<Operand>) {
        let mut parameters = self.parameters.iter();
        arguments.iter().cloned().partition(|_| {
            parameters
                .next()
                .is_none_or(|parameter| parameter.immediates.is_empty())
        })
    }

    /// On `values`, if it can give `result` of those. Each of `immediates` stays where it is valid.
    pub(crate) fn fitted(
        &self,
        result: &Type,
        values: &[Operand],
        immediates: &[Operand],
        dice: &mut Dice,
    ) -> Option<Instruction> {
        let free = self
            .parameters
            .iter()
            .filter(|parameter| parameter.immediates.is_empty());
        (free.clone().count() == values.len()).then_some(())?;
        let mut slots = vec![None; self.slots.len()];
        self.result.bind(result, &mut slots);
        free.zip(values)
            .for_each(|(parameter, value)| parameter.ty.bind(&value.ty, &mut slots));
        let slots: Vec<Type> = slots.into_iter().collect::<Option<_>>()?;
        let fits = self.admits(&slots)
            && self.result.of(&slots) == *result
            && self
                .value_types(&slots)
                .iter()
                .eq(values.iter().map(|value| &value.ty));
        fits.then(|| self.instance(&slots, values.to_vec(), immediates, dice))
    }

    pub(super) fn instance(
        &self,
        slots: &[Type],
        values: Vec<Operand>,
        kept: &[Operand],
        dice: &mut Dice,
    ) -> Instruction {
        let (mut values, mut kept) = (values.into_iter(), kept.iter());
        let operand = |Parameter { ty, immediates }: &Parameter| {
            let Some(immediate) = dice.pick(immediates) else {
                return values.next();
            };
            let ty = ty.of(slots);
            let is_valid = |old: &&Operand| {
                old.ty == ty && immediates.iter().any(|one| one.covers(slots, old))
            };
            let (least, greatest) = immediate.bounds(slots);
            let old = kept.next().filter(is_valid).cloned();
            old.or_else(|| {
                Some(immediate.operand(
                    ty,
                    least + dice.below((greatest - least + 1) as usize) as i64,
                ))
            })
        };
        self.with_operands(slots, self.parameters.iter().filter_map(operand).collect())
    }

    pub(super) fn with_operands(&self, slots: &[Type], operands: Vec<Operand>) -> Instruction {
        let result = self.result.of(slots);
        match &self.callee {
            Callee::Instruction(op) => Instruction::new(result, op.clone(), operands),
            Callee::Intrinsic(name) => {
                let name = slots.iter().fold(name.to_string(), |name, ty| {
                    name + "." + &types::mangled(ty)
                });
                let mut instruction = Instruction::call(result, &name, operands);
                if let (Op::Call(call), true) = (&mut instruction.op, self.is_strict()) {
                    call.attributes.0.push(Attribute::Word("strictfp".into()));
                }
                instruction
            }
        }
    }
}
