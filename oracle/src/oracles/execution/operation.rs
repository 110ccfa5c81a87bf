//! Finds the first operation whose result is wrong, by cutting the function off after each in turn.

use mirfuzz_execute::{Subject, Symptom, Verdict};
use mirfuzz_ir::eval::{Program, Trial, constant};
use mirfuzz_ir::{Attributes, Function, Instruction, Op, Operand, Type, Value};

use super::confirm::{Case, is_of_c};
use super::{runnable, survey};
use crate::Error;

/// What is named where no operation is needed, since the result is not handed over as it is.
pub(super) const RETURN: &str = "ret";
/// A longer run is not searched.
const MOST_INSTRUCTIONS: usize = 64;

/// None for a fault that needs the function's branches.
pub(super) fn first_wrong(case: &Case<'_>) -> Result<Option<String>, Error> {
    let (Some(program), Some(trial)) = (case.program(), case.subject.trials().next()) else {
        return Ok(None);
    };
    let has_branches = program.function.blocks.len() > 1;
    let straight = match has_branches {
        true => program.straightened(&trial.input),
        false => Some(program.function.clone()),
    };
    let Some(straight) = straight else {
        return Ok(None);
    };
    let is_work = |(_, one): &(usize, &Instruction)| {
        !one.is_terminator() && !matches!(one.op, Op::ExtractValue(_) | Op::InsertValue(_))
    };
    let work = Vec::from_iter(straight.instructions().enumerate().filter(is_work));
    if work.len() > MOST_INSTRUCTIONS {
        return Ok(None);
    }
    let last = work.last().map(|(_, one)| lowering_of(one));

    let returning = only_returning(case, &program, trial);
    let mut cuts = Vec::from_iter(returning.map(|cut| (RETURN.to_owned(), cut)));
    let several = work.iter().filter(|_| work.len() > 1);
    cuts.extend(several.map(|&(place, one)| (lowering_of(one), cut_after(&straight, place))));
    if has_branches {
        cuts.extend(last.clone().map(|last| (last, straight)));
    }
    let first = first_that_fails(case, &program, trial, cuts)?;
    Ok(first.or(last.filter(|_| !has_branches)))
}

/// The caller is compiled by the same LLVM, and has to convert a result whose type C lacks.
fn only_returning(case: &Case<'_>, program: &Program<'_>, trial: &Trial) -> Option<Function> {
    let ty = &program.function.result;
    let has_pointer = ty.any(&|part| matches!(part, Type::Pointer(_)));
    let is_wrong = case.wrong.mismatch.symptom == Symptom::Result;
    (is_wrong && !is_of_c(ty) && !ty.is_scalable() && !has_pointer).then(|| {
        let expected = constant(&program.semantics.layout, ty, &trial.outcome.result);
        let mut function = program.function.clone();
        function.blocks.truncate(1);
        function.blocks[0].instructions =
            vec![Instruction::new(Type::Void, Op::Ret, vec![expected])];
        function
    })
}

/// It returns the result of the instruction at `place` of its one block.
fn cut_after(function: &Function, place: usize) -> Function {
    let mut cut = function.clone();
    let instructions = &mut cut.blocks[0].instructions;
    instructions.truncate(place + 1);
    let Instruction { result, ty, .. } = instructions[place].clone();
    let value = result.map(|name| Operand::new(ty.clone(), Value::Local(name)));
    instructions.push(Instruction::new(Type::Void, Op::Ret, Vec::from_iter(value)));
    cut.result = ty;
    cut.prefix = Attributes(Vec::from_iter(function.convention().cloned()));
    for parameter in &mut cut.parameters {
        parameter.attributes.remove(&["sret", "returned"]);
    }
    cut
}

/// Runs each of `cuts` in the function's place, and gives the name of the first that is wrong.
fn first_that_fails(
    case: &Case<'_>,
    program: &Program<'_>,
    trial: &Trial,
    cuts: Vec<(String, Function)>,
) -> Result<Option<String>, Error> {
    let (platform, name) = (&case.wrong.platform, &case.subject.name);
    let (mut names, mut subjects) = (Vec::new(), Vec::new());
    for (tag, (operation, cut)) in cuts.into_iter().enumerate() {
        let mut module = program.module.clone();
        if let Some(own) = module.functions_mut().find(|own| own.name == *name) {
            *own = cut;
        }
        let vscale = Some(program.semantics.layout.vscale);
        if let Ok(subject) = runnable(Subject::on_input(
            platform,
            &module,
            name,
            &trial.input,
            vscale,
        ))? {
            names.push(operation);
            subjects.push(subject.tagged(platform, tag));
        }
    }
    if subjects.is_empty() {
        return Ok(None);
    }
    let verdicts = survey::verdicts(case.cx, platform, &Vec::from_iter(&subjects))?;
    let mut named = names.into_iter().zip(verdicts);
    Ok(named.find_map(|(name, verdict)| matches!(verdict, Verdict::Wrong(_)).then_some(name)))
}

/// Its operation. One lowering serves each factor of `interleave`.
fn lowering_of(instruction: &Instruction) -> String {
    let name = instruction.operation();
    let family = name.trim_end_matches(|c: char| c.is_ascii_digit());
    match family.ends_with("interleave") {
        true => format!("{family}N"),
        false => name,
    }
}
