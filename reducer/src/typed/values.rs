//! Cuts among the instructions of a function. A site is an instruction, counted through all blocks.

use std::collections::HashSet;
use std::ops::Range;

use mirfuzz_ir::{Attributes, Function, Instruction, Name, Op, Operand, Parameter, Type, Value};

use super::control;

/// What a result may have, and no other type.
const OF_RESULT: &[&str] = &[
    "signext",
    "zeroext",
    "noext",
    "inreg",
    "noundef",
    "range",
    "nofpclass",
    "nonnull",
    "noalias",
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
];

pub(super) fn instructions(function: &Function) -> usize {
    function.instructions().count()
}

pub(super) fn used(function: &Function) -> HashSet<Name> {
    function
        .instructions()
        .flat_map(|instruction| &instruction.operands)
        .filter_map(Operand::local)
        .cloned()
        .collect()
}

/// A result that is still used becomes a parameter.
pub(super) fn remove(function: &mut Function, sites: Range<usize>) {
    let (mut site, mut removed) = (0, Vec::new());
    for block in &mut function.blocks {
        removed.extend(block.instructions.extract_if(.., |instruction| {
            site += 1;
            let is_fixed = instruction.is_terminator()
                || matches!(instruction.op, Op::LandingPad { .. })
                || instruction.ty == Type::Other("token".into());
            sites.contains(&(site - 1)) && !is_fixed
        }));
    }
    let used = used(function);
    let parameter = |Instruction { result, ty, .. }| {
        Some(Parameter {
            name: result.filter(|name| used.contains(name))?,
            ty,
            attributes: Attributes::default(),
        })
    };
    function
        .parameters
        .extend(removed.into_iter().filter_map(parameter));
}

/// Its users get the first of its operands that has its type.
pub(super) fn bypass(function: &mut Function, sites: Range<usize>) {
    let instruction = function
        .instructions()
        .nth(sites.start)
        .filter(|instruction| instruction.op != Op::Phi && !instruction.is_terminator());
    let shortcut = instruction.and_then(|own| {
        let operand = own
            .operands
            .iter()
            .find(|operand| operand.ty == own.ty && operand.local().is_some())?;
        Some((own.result.clone()?, operand.value.clone()))
    });
    if let Some((result, operand)) = shortcut {
        function.replace_uses(&result, &operand);
        remove(function, sites);
    }
}

/// The function ends after this instruction, with its result.
pub(super) fn return_early(function: &mut Function, sites: Range<usize>) {
    let mut places = function
        .blocks
        .iter()
        .enumerate()
        .flat_map(|(block, own)| (0..own.instructions.len()).map(move |index| (block, index)));
    let Some((block, index)) = places.nth(sites.start) else {
        return;
    };
    let instructions = &function.blocks[block].instructions;
    let Some(name) = instructions[index].result.clone().filter(|_| {
        instructions
            .get(index + 1)
            .is_some_and(|next| next.op != Op::Phi)
    }) else {
        return;
    };
    let result = Operand::new(instructions[index].ty.clone(), Value::Local(name));
    if result.ty != function.result {
        returning(function, Some(Operand::new(result.ty.clone(), Value::Zero)));
    }
    let instructions = &mut function.blocks[block].instructions;
    instructions.truncate(index + 1);
    instructions.push(Instruction::new(Type::Void, Op::Ret, vec![result]));
    control::tidy(function);
}

pub(super) fn return_nothing(function: &mut Function) {
    returning(function, None);
}

fn returning(function: &mut Function, result: Option<Operand>) {
    function.result = result
        .as_ref()
        .map_or(Type::Void, |result| result.ty.clone());
    function.prefix.remove(OF_RESULT);
    function
        .parameters
        .iter_mut()
        .for_each(|parameter| parameter.attributes.remove(&["returned"]));
    for exit in function
        .instructions_mut()
        .filter(|instruction| instruction.op == Op::Ret)
    {
        exit.operands = Vec::from_iter(result.clone());
    }
}
