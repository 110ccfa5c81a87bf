//! Edits that add instructions to a function.

use mirfuzz_ir::{
    Access, Attributes, Function, Instruction, Name, Op, Operand, Parameter, Type, Value,
};

use super::{Place, result_of};

/// The start of names that nothing in `function` has yet.
fn fresh_stem(function: &Function) -> String {
    format!(
        "m{}.{}",
        function.parameters.len(),
        function.instructions().count()
    )
}

fn add_pointer(function: &mut Function) -> Operand {
    let name = Name::from(format!("{}.address", fresh_stem(function)));
    function.parameters.push(Parameter {
        name: name.clone(),
        ty: Type::POINTER,
        attributes: Attributes::default(),
    });
    Operand::new(Type::POINTER, Value::Local(name))
}

pub(super) fn store_result(function: &mut Function, (block, index): Place) -> Option<()> {
    let operands = vec![
        result_of(&function.blocks[block].instructions[index])?,
        add_pointer(function),
    ];
    function.blocks[block].instructions.insert(
        index + 1,
        Instruction::new(Type::Void, Op::Store(Access::default()), operands),
    );
    Some(())
}

pub(super) fn load_parameter(function: &mut Function, index: usize) -> Option<()> {
    let address = add_pointer(function);
    let Parameter { name, ty, .. } = function.parameters.swap_remove(index);
    let load = Instruction {
        result: Some(name),
        ..Instruction::new(ty, Op::Load(Access::default()), vec![address])
    };
    function.blocks.first_mut()?.instructions.insert(0, load);
    Some(())
}

/// With the result of `donor` as one operand. The old operand goes into the donor where that has a
/// parameter for it. None if the donor has several blocks, or needs its module.
pub(super) fn before_operand(
    function: &Function,
    (block, index): Place,
    operand: usize,
    mut donor: Function,
) -> Option<Function> {
    let is_portable = |operand: &Operand| {
        let mut is_portable = true;
        operand.walk(&mut |part| {
            is_portable &= !matches!(&part.value, Value::Global(name) if !name.starts_with("llvm."))
                && (part.ty == Type::Metadata || !matches!(part.value, Value::Other(_)))
        });
        is_portable
    };
    let is_movable = |one: &Instruction| {
        one.operands.iter().all(is_portable)
            && !matches!(one.op, Op::Alloca { .. } | Op::VaArg)
            && !one
                .callee()
                .is_some_and(|name| name.starts_with("llvm.va_"))
    };
    let is_tail = |one: &Instruction| matches!(&one.op, Op::Call(call) if call.tail.as_deref() == Some("musttail"));
    (donor.blocks.len() == 1
        && donor.instructions().all(is_movable)
        && !function.instructions().any(is_tail))
    .then_some(())?;

    let (mut function, stem) = (function.clone(), fresh_stem(function));
    let rename = |name: &mut Name| *name = format!("\"{stem}.{}\"", name.trim_matches('"')).into();
    donor
        .parameters
        .iter_mut()
        .for_each(|parameter| rename(&mut parameter.name));
    for instruction in donor.instructions_mut() {
        instruction.metadata.clear();
        instruction.result.iter_mut().for_each(rename);
        for operand in &mut instruction.operands {
            if let Value::Local(name) = &mut operand.value {
                rename(name);
            }
        }
    }
    let old = function.blocks[block].instructions[index].operands[operand].clone();
    if let Some(place) = donor
        .parameters
        .iter()
        .position(|parameter| parameter.ty == old.ty)
    {
        let parameter = donor.parameters.remove(place);
        donor.replace_uses(&parameter.name, &old.value);
    }
    let mut body = donor.blocks.pop()?.instructions;
    let instructions = &mut function.blocks[block].instructions;
    instructions[index].operands[operand] = body.pop()?.operands.pop()?;
    instructions.splice(index..index, body);
    function
        .parameters
        .extend(donor.parameters.into_iter().map(|parameter| Parameter {
            attributes: Attributes::default(),
            ..parameter
        }));
    Some(function)
}
