//! Branches and calls, as operations. They take a value across a block or through the ABI.

use mirfuzz_ir::{
    BinaryOp, Function, Instruction, Int, IntPredicate, Module, Name, Op, Operand, Type, Value,
};

use super::builder::Builder;
use super::types::{self, Kind};

const ROUNDS: u32 = 3;
/// How far the short branches of various targets go, in bytes.
const REACHES: [usize; 6] = [128, 256, 2048, 4096, 32768, 32768];

fn label(name: &Name) -> Operand {
    Operand::new(Type::Label, Value::Local(name.clone()))
}

fn jump(operands: Vec<Operand>) -> Instruction {
    Instruction::new(Type::Void, Op::Br, operands)
}

/// One more operation on `value`, in a block that only `enter` leads to, and a PHI of the two.
fn detour(
    builder: &mut Builder<'_>,
    value: Operand,
    enter: impl FnOnce(Operand, Operand) -> Instruction,
) -> Operand {
    let (before, [side, join]) = (
        builder.block(),
        ["side", "join"].map(|name| builder.fresh_name(name)),
    );
    builder.emit(enter(label(&side), label(&join)));
    let (other, last) = builder.in_scope(|builder| {
        builder.begin(side);
        (builder.altered(&value), builder.block())
    });
    builder.emit(jump(vec![label(&join)]));
    builder.begin(join);
    builder.emit(Instruction::new(
        value.ty.clone(),
        Op::Phi,
        vec![value, label(&before), other, label(&last)],
    ))
}

pub(super) fn branch(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    let (value, condition) = (builder.value(lead), builder.value(&Type::BOOL));
    Some(detour(builder, value, |side, join| {
        jump(vec![condition, side, join])
    }))
}

/// Its cases are dense or sparse, so that it becomes a table, a test of bits or a tree.
pub(super) fn switch(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    (Kind::of(lead) == Some(Kind::Integer) && !lead.is_vector()).then_some(())?;
    let (value, width) = (builder.value(lead), types::width(lead));
    let (mut case, mut cases) = (
        builder.constants.integer(width, &mut builder.dice),
        Vec::new(),
    );
    let gap = *builder.dice.pick(&[1, 2, 9, 100])?;
    for _ in 0..=builder.dice.below(7) {
        case = &case + &Int::new(width, 1 + builder.dice.below(gap));
        cases.extend((!cases.contains(&case)).then(|| case.clone()));
    }
    Some(detour(builder, value.clone(), |side, join| {
        let cases = cases
            .into_iter()
            .flat_map(|case| [Operand::int(case), side.clone()]);
        Instruction::new(
            Type::Void,
            Op::Switch,
            [value, join].into_iter().chain(cases).collect(),
        )
    }))
}

pub(super) fn repeat(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    let (first, count) = (builder.operand(lead), |number: u32| {
        Operand::int(Int::new(32, number))
    });
    let (before, [head, exit]) = (
        builder.block(),
        ["loop", "exit"].map(|name| builder.fresh_name(name)),
    );
    builder.emit(jump(vec![label(&head)]));
    builder.begin(head.clone());
    let [value, round] = [first, count(0)].map(|first| {
        builder.emit(Instruction::new(
            first.ty.clone(),
            Op::Phi,
            vec![first, label(&before)],
        ))
    });
    let next = builder.altered(&value);
    let next_round = builder.emit(Instruction::new(
        round.ty.clone(),
        Op::Binary(BinaryOp::Add),
        vec![round, count(1)],
    ));
    let again = builder.emit(Instruction::new(
        Type::BOOL,
        Op::ICmp(IntPredicate::Ne),
        vec![next_round.clone(), count(ROUNDS)],
    ));
    builder.emit(jump(vec![again, label(&head), label(&exit)]));
    let last = builder.block();
    let phis = builder
        .function()
        .blocks
        .iter_mut()
        .find(|block| block.name == head)?
        .instructions
        .iter_mut();
    phis.zip([next.clone(), next_round])
        .for_each(|(phi, value)| phi.operands.extend([value, label(&last)]));
    builder.begin(exit);
    Some(next)
}

/// With so many arguments at times that some go on the stack.
pub(super) fn call(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    let (value, other) = (builder.value(lead), builder.scalar(Kind::Integer, lead));
    let (other, count) = (
        builder.operand(&other),
        *builder.dice.pick(&[0, 1, 2, 7, 9, 12])?,
    );
    let mut arguments = Vec::from_iter((0..count).map(|_| {
        if builder.dice.chance(0.5) {
            value.clone()
        } else {
            other.clone()
        }
    }));
    arguments.push(value);
    let result = match builder.dice.chance(0.25) && !lead.is_scalable() {
        true => Type::structure([other.ty, lead.clone()]),
        false => lead.clone(),
    };
    let name = format!(
        "{}.{}",
        builder.function().name.clone(),
        builder.fresh_name("callee")
    );
    let parameters = Vec::from_iter(
        arguments
            .iter()
            .map(|argument| builder.described(&argument.ty)),
    );
    let callee = Function {
        name: name.as_str().into(),
        prefix: builder.style.prefix(),
        result: result.clone(),
        parameters,
        is_variadic: false,
        attributes: Default::default(),
        blocks: Vec::new(),
    };
    // A call before it has the return address saved.
    if builder.varies(0.4) {
        external(builder, Type::Void, Vec::new(), "");
    }
    let mut instruction = Instruction::call(result, &name, arguments);
    if let Op::Call(call) = &mut instruction.op {
        call.tail = builder.dice.chance(0.5).then(|| "tail".into());
        call.prefix = callee.prefix.clone();
        call.arguments = callee
            .parameters
            .iter()
            .map(|parameter| {
                parameter
                    .attributes
                    .only(|key| ["signext", "zeroext", "inreg"].contains(&key))
            })
            .collect();
    }
    builder.declare(callee);
    Some(builder.emit(instruction))
}

/// Calls a function of its own that has no body.
fn external(
    builder: &mut Builder<'_>,
    result: Type,
    arguments: Vec<Operand>,
    attribute: &str,
) -> Operand {
    let name = format!(
        "{}.{}",
        builder.function().name.clone(),
        builder.fresh_name("callee")
    );
    let parameters =
        Vec::from_iter(arguments.iter().map(|argument| argument.ty.to_string())).join(", ");
    let module = Module::parse(&format!(
        "declare {result} @{name}({parameters}) {attribute}"
    ));
    module
        .functions()
        .for_each(|callee| builder.declare(callee.clone()));
    builder.emit(Instruction::call(result, &name, arguments))
}

/// A local that lives across `setjmp`, and another that is first used after its second return.
pub(super) fn set_jump(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    (builder.style.has_plain_stack && !lead.is_scalable() && builder.function().blocks.len() == 1)
        .then_some(())?;
    let alloca = Instruction::new(
        Type::POINTER,
        Op::Alloca {
            element: Type::Array(4, lead.clone().into()),
            align: None,
        },
        Vec::new(),
    );
    let [kept, scratch] =
        builder.in_scope(|builder| [(); 2].map(|()| builder.emit(alloca.clone())));
    let mark = |builder: &mut Builder<'_>, which: &str, local: &Operand| {
        builder.emit(Instruction::call(
            Type::Void,
            &format!("llvm.lifetime.{which}.p0"),
            vec![Operand::int(Int::ones(64)), local.clone()],
        ))
    };
    let (value, buffer) = (builder.value(lead), builder.parameter(&Type::POINTER));
    mark(builder, "start", &kept);
    let returned = external(builder, Type::Int(32), vec![buffer], "returns_twice");
    let is_first = builder.emit(Instruction::new(
        Type::BOOL,
        Op::ICmp(IntPredicate::Eq),
        vec![returned, Operand::int(Int::zero(32))],
    ));
    let [first, second, join] = ["first", "second", "join"].map(|name| builder.fresh_name(name));
    builder.emit(jump(vec![is_first, label(&first), label(&second)]));
    for (block, local) in [(first, &kept), (second, &scratch)] {
        builder.begin(block);
        (*local == scratch).then(|| mark(builder, "start", local));
        builder.emit(Instruction::new(
            Type::Void,
            Op::Store(Default::default()),
            vec![value.clone(), local.clone()],
        ));
        external(builder, Type::Void, vec![local.clone()], "");
        (*local == scratch).then(|| mark(builder, "end", local));
        builder.emit(jump(vec![label(&join)]));
    }
    builder.begin(join);
    mark(builder, "end", &kept);
    Some(value)
}

/// A branch over a return and so many bytes that it only just reaches, or only just does not.
pub(super) fn far_branch(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    (*lead == Type::Int(32) && builder.style.has_plain_stack).then_some(())?;
    let (value, condition) = (builder.value(lead), builder.value(&Type::BOOL));
    let [near, far] = ["near", "far"].map(|name| builder.fresh_name(name));
    builder.emit(jump(vec![condition, label(&near), label(&far)]));
    builder.begin(near);
    let bytes = builder.dice.pick(&REACHES)? - 4 * builder.dice.below(16);
    let mut padding = Instruction::call(Type::Void, "", Vec::new());
    padding.operands[0].value =
        Value::Other(format!("asm sideeffect \".space {bytes}\", \"\"").into());
    builder.emit(padding);
    builder.emit(Instruction::new(Type::Void, Op::Ret, Vec::new()));
    builder.begin(far);
    Some(builder.store(value))
}
