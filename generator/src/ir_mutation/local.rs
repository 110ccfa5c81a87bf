//! What else one instruction could be, with the same result.

use mirfuzz_ir::eval::base_name;
use mirfuzz_ir::{Function, Instruction, Int, Op, Operand, Type, Value};

use super::{Place, result_of};
use crate::Dice;
use crate::operations::constants::{self, splat};
use crate::operations::template::{Callee, Template};
use crate::operations::types::{self, Kind};
use crate::operations::{Catalogue, LOAD_ORDERINGS, STORE_ORDERINGS, atomic_size, possible_flags};

const REALS: [f64; 8] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];
/// How many of the values before an instruction are tried in place of each of its operands.
const OTHER_VALUES: usize = 3;

/// Whether it is an integer or a float, or a vector of those.
pub(super) fn is_number(ty: &Type) -> bool {
    matches!(Kind::of(ty), Some(Kind::Integer | Kind::Float))
}

/// The forms of the intrinsic that it calls.
pub(super) fn forms_of<'a>(
    catalogue: &'a Catalogue,
    instruction: &'a Instruction,
) -> impl Iterator<Item = &'a Template> {
    let name = instruction
        .callee()
        .filter(|name| name.starts_with("llvm."))
        .map(|name| base_name(name));
    let forms = name.into_iter().flat_map(|name| {
        catalogue
            .templates()
            .filter(move |form| form.name().and_then(|own| own.strip_prefix("llvm.")) == Some(name))
    });
    forms.filter(|form| form.arity() == instruction.arguments().len())
}

/// The indices of the operands that may be any number of their type.
pub(super) fn free_operands(catalogue: &Catalogue, instruction: &Instruction) -> Vec<usize> {
    let operands = &instruction.operands;
    let mut indices = match (&instruction.op, instruction.callee()) {
        (Op::Call(_), Some(name)) if name.starts_with("llvm.") => {
            let form = forms_of(catalogue, instruction).next();
            // Of a target's own intrinsic, any constant may be an immediate.
            let is_free = |&index: &usize| {
                form.map_or(
                    operands[index].local().is_some() && operands[index].ty.is_vector(),
                    |form| form.takes_value(index - 1),
                )
            };
            Vec::from_iter((1..=instruction.arguments().len()).filter(is_free))
        }
        (Op::Call(_), Some(_)) => Vec::from_iter(1..=instruction.arguments().len()),
        (Op::Call(_) | Op::Phi | Op::LandingPad { .. } | Op::Alloca { .. }, _) => Vec::new(),
        (Op::Switch, _) => vec![0],
        (Op::ShuffleVector, _) => vec![0, 1],
        // Later indices may choose fields.
        (Op::GetElementPtr(_), _) => Vec::from_iter(1..operands.len().min(2)),
        _ => Vec::from_iter(0..operands.len()),
    };
    indices.retain(|&index| is_number(&operands[index].ty));
    indices
}

pub(super) fn variants(
    catalogue: &Catalogue,
    function: &Function,
    (block, index): Place,
    dice: &mut Dice,
) -> Vec<Instruction> {
    let instructions = &function.blocks[block].instructions;
    let instruction = &instructions[index];
    // What a guaranteed tail call gives must be returned as it is.
    if instruction.op == Op::Ret
        && matches!(
            &instructions[..index],
            [
                ..,
                Instruction {
                    op: Op::Call(_),
                    ..
                }
            ]
        )
    {
        return Vec::new();
    }
    let changed = |change: &dyn Fn(&mut Instruction)| {
        let mut variant = instruction.clone();
        change(&mut variant);
        variant
    };
    let mut variants = relatives(
        catalogue,
        instruction,
        function.attributes.has("strictfp"),
        dice,
    );
    variants.extend(
        possible_flags(instruction)
            .iter()
            .map(|&flags| changed(&|variant| variant.flags.toggle(flags))),
    );
    variants.extend(accesses(instruction));
    variants.extend(masks(instruction, dice));

    let parameters = function
        .parameters
        .iter()
        .filter(|one| !one.attributes.has("swifterror"))
        .map(|one| Operand::new(one.ty.clone(), Value::Local(one.name.clone())));
    let earlier =
        Vec::from_iter(parameters.chain(instructions[..index].iter().filter_map(result_of)));
    let free = free_operands(catalogue, instruction);
    for &place in &free {
        let own = &instruction.operands[place];
        let others = earlier
            .iter()
            .rev()
            .filter(|other| other.ty == own.ty && *other != own)
            .take(OTHER_VALUES)
            .cloned();
        variants.extend(
            others
                .chain(other_constants(own))
                .map(|operand| changed(&|variant| variant.operands[place] = operand.clone())),
        );
    }
    for pair in free
        .windows(2)
        .filter(|pair| instruction.operands[pair[0]].ty == instruction.operands[pair[1]].ty)
    {
        variants.push(changed(&|variant| variant.operands.swap(pair[0], pair[1])));
    }
    variants
}

/// Other operations that give the same type of the same operands, and itself with other immediates.
fn relatives(
    catalogue: &Catalogue,
    instruction: &Instruction,
    is_strict: bool,
    dice: &mut Dice,
) -> Vec<Instruction> {
    let values = match forms_of(catalogue, instruction).next() {
        Some(own) => own.partition(instruction.arguments()).0,
        None if catalogue
            .templates()
            .map_while(|form| form.op())
            .any(|op| *op == instruction.op) =>
        {
            instruction.operands.clone()
        }
        None => return Vec::new(),
    };
    let forms = catalogue.templates().filter(|form| {
        form.suits_strictness(is_strict)
            && !(is_strict && !form.is_strict() && matches!(form.callee, Callee::Intrinsic(_)))
    });
    let mut relatives =
        Vec::from_iter(forms.filter_map(|form| form.fitted(&instruction.ty, &values, &[], dice)));
    relatives
        .iter_mut()
        .for_each(|relative| relative.result.clone_from(&instruction.result));
    relatives.dedup();
    relatives
}

fn accesses(instruction: &Instruction) -> Vec<Instruction> {
    let (access, ty, orderings) = match (&instruction.op, instruction.operands.first()) {
        (Op::Load(access), _) => (access, &instruction.ty, LOAD_ORDERINGS),
        (Op::Store(access), Some(value)) => (access, &value.ty, STORE_ORDERINGS),
        _ => return Vec::new(),
    };
    let plain = mirfuzz_ir::Access {
        align: Some(1),
        ordering: None,
        scope: None,
    };
    let atomic = atomic_size(ty).into_iter().flat_map(|size| {
        orderings.iter().map(move |&ordering| mirfuzz_ir::Access {
            align: Some(size),
            ordering: Some(ordering.into()),
            ..access.clone()
        })
    });
    let with = |access| Instruction {
        op: if matches!(instruction.op, Op::Load(_)) {
            Op::Load(access)
        } else {
            Op::Store(access)
        },
        ..instruction.clone()
    };
    atomic.chain([plain]).map(with).collect()
}

/// A shuffle with one lane of its mask poison, or from elsewhere.
fn masks(instruction: &Instruction, dice: &mut Dice) -> Vec<Instruction> {
    const TRIES: usize = 12;
    let (
        Op::ShuffleVector,
        [
            first,
            _,
            Operand {
                value: Value::Members(mask),
                ty,
            },
        ],
    ) = (&instruction.op, &instruction.operands[..])
    else {
        return Vec::new();
    };
    let variant = |_| {
        let (mut mask, mut variant) = (mask.clone(), instruction.clone());
        let lane = dice.below(mask.len());
        mask[lane].value = if dice.chance(0.4) {
            Value::Poison
        } else {
            Value::Bits(Int::new(
                32,
                dice.below(2 * types::lanes(&first.ty) as usize),
            ))
        };
        variant.operands[2] = Operand::new(ty.clone(), Value::Members(mask));
        variant
    };
    (0..TRIES.min(2 * mask.len())).map(variant).collect()
}

/// For a constant its neighbours and the boundaries of its type, and for any other value a few of those.
fn other_constants(operand: &Operand) -> Vec<Operand> {
    let (ty, own) = (&operand.ty, first_lane(&operand.value));
    let mut scalars: Vec<Int> = match (ty.scalar(), own) {
        (Type::Int(width), Some(own)) => constants::relatives(own)
            .into_iter()
            .chain(constants::boundaries(*width))
            .collect(),
        (Type::Int(width), None) => constants::boundaries(*width)[..6].to_vec(),
        (Type::Float(format), _) => REALS
            .iter()
            .map(|&value| constants::real(*format, value))
            .chain(own.map(|own| own ^ &format.sign()))
            .collect(),
        _ => Vec::new(),
    };
    scalars.sort_by(|one, other| one.compare(other, false));
    scalars.dedup();
    let mut others = Vec::from_iter(
        scalars
            .iter()
            .map(|scalar| splat(ty, Value::Bits(scalar.clone()))),
    );
    // A splat that is not quite one.
    if let (Some(own), types::Shape::Fixed) = (own, types::Shape::of(ty)) {
        let lanes = match &operand.value {
            Value::Members(lanes) => lanes.clone(),
            _ => vec![
                Operand::new(ty.scalar().clone(), Value::Bits(own.clone()));
                types::lanes(ty) as usize
            ],
        };
        for (lane, value) in [
            (0, Value::Poison),
            (lanes.len() - 1, Value::Poison),
            (lanes.len() - 1, Value::Zero),
            (0, Value::Bits(own ^ &Int::new(own.width(), 1_u32))),
        ] {
            let mut lanes = lanes.clone();
            lanes[lane].value = value;
            others.push(Operand::new(ty.clone(), Value::Members(lanes)));
        }
    }
    others
}

fn first_lane(value: &Value) -> Option<&Int> {
    match value {
        Value::Bits(bits) => Some(bits),
        Value::Splat(lane) => first_lane(&lane.value),
        Value::Members(lanes) => lanes.iter().find_map(|lane| first_lane(&lane.value)),
        _ => None,
    }
}
