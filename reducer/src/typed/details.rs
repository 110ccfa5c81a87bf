//! Cuts that leave every instruction in its place.

use std::ops::Range;

use mirfuzz_ir::{Attributes, Flags, Function, Op, Operand, Value};

use super::values;

/// Those that are not used.
pub(super) fn drop_parameters(function: &mut Function, sites: Range<usize>) {
    let (used, mut indices) = (values::used(function), 0..);
    function.parameters.retain(|parameter| {
        !indices.next().is_some_and(|index| sites.contains(&index))
            || used.contains(&parameter.name)
    });
}

pub(super) fn attributes(function: &Function) -> usize {
    let of_parameters = function
        .parameters
        .iter()
        .map(|parameter| &parameter.attributes);
    of_parameters
        .chain([&function.prefix, &function.attributes])
        .map(|list| list.0.len())
        .sum()
}

pub(super) fn drop_attributes(function: &mut Function, sites: Range<usize>) {
    // Constrained operations mean something only in a function that is marked for them.
    let is_strict = function
        .instructions()
        .filter_map(|one| one.callee())
        .any(|name| name.contains(".constrained."));
    let mut indices = 0..;
    let of_parameters = function
        .parameters
        .iter_mut()
        .map(|parameter| &mut parameter.attributes);
    for list in of_parameters.chain([&mut function.prefix, &mut function.attributes]) {
        list.0.retain(|one| {
            !indices.next().is_some_and(|index| sites.contains(&index))
                || is_strict && one.key() == "strictfp"
        });
    }
}

pub(super) fn drop_flags(function: &mut Function, sites: Range<usize>) {
    for instruction in function
        .instructions_mut()
        .take(sites.end)
        .skip(sites.start)
    {
        instruction.flags = Flags::empty();
        instruction.metadata.clear();
        match &mut instruction.op {
            Op::Load(access) | Op::Store(access) => *access = Default::default(),
            Op::Call(call) => {
                (call.tail, call.attributes) = (
                    None,
                    Attributes::only(&call.attributes, |key| key == "strictfp"),
                )
            }
            _ => {}
        }
    }
}

/// A vector becomes a splat of its first lane that is defined. The mask of a shuffle stays.
pub(super) fn simplify_constants(function: &mut Function, sites: Range<usize>) {
    let instructions = function
        .instructions_mut()
        .take(sites.end)
        .skip(sites.start);
    for operand in instructions
        .filter(|one| one.op != Op::ShuffleVector)
        .flat_map(|one| &mut one.operands)
    {
        let is_defined = |lane: &&Operand| matches!(lane.value, Value::Bits(_));
        if let (Value::Members(lanes), true) = (&operand.value, operand.ty.is_vector())
            && let Some(lane) = lanes.iter().find(is_defined)
        {
            operand.value = Value::Splat(lane.clone().into());
        }
    }
}
