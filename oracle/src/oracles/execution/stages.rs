//! Blames a fault that is there once instructions are selected: on a pass over IR, on one of
//! GlobalISel's, or else on the selector. All of a back end's lowering is one pass, so the title
//! names the operation, which tells its faults apart.

use mirfuzz_execute::{Subject, Symptom};
use mirfuzz_finding::Comparison;
use mirfuzz_ir::eval::Program;
use mirfuzz_ir::{self as ir, Instruction, Item, Module, Op, Operand, Type, Value};
use mirfuzz_llvm::Language;

use super::confirm::Case;
use super::functions::Function;
use super::survey::{self, Finding, Outcome};
use super::{narrow, runnable, statics};
use crate::{Batch, Error, Selector, code, places, runner};

/// A longer function is not searched for its first wrong value.
const MOST_INSTRUCTIONS: usize = 64;

/// The pass and the title.
pub(super) fn in_lowering(
    case: &Case<'_>,
    alone: &Batch,
    function: &Function,
) -> Result<(String, String), Error> {
    let renamed = Function {
        unit: 0,
        name: case.subject.name.clone(),
        module: case.subject.module.clone(),
        effort: function.effort,
    };
    let generic = || -> Result<_, Error> {
        let stage = statics::generic_stages(
            case.cx,
            &alone.with_args(alone.args.without(&["filetype"])),
            &[&renamed],
        )?
        .pop()
        .flatten();
        Ok(
            if let Some(Outcome::Wrong(Finding::Static(found))) = stage {
                found.pass
            } else {
                None
            },
        )
    };
    let pass = match pass_over_ir(case, alone)? {
        Some(pass) => pass,
        None => generic()?.map_or_else(|| selector(case, alone), Ok)?,
    };
    let title = match case.wrong.mismatch.symptom {
        Symptom::Result | Symptom::Memory | Symptom::Calls => "the code computes a wrong result",
        Symptom::Register => "the code does not preserve a register",
        Symptom::Crash => "the code crashes",
        Symptom::Hang => "the code does not return",
    };
    Ok((
        pass,
        first_wrong_operation(case)?.map_or(title.to_owned(), |operation| {
            format!("{title} in `{operation}`")
        }),
    ))
}

/// Where GlobalISel gives up, SelectionDAG has made the code. FastISel gives up instruction by
/// instruction, and most back ends have none, so it is to blame only if the code is right without it.
fn selector(case: &Case<'_>, alone: &Batch) -> Result<String, Error> {
    let args = alone.args.without(&["filetype"]);
    let selected = args.stopping(places::end_of_selection(case.cx, &args)?);
    let printed = runner::output(case.cx, &alone.with_args(selected))?.unwrap_or_default();
    let has_given_up = |(name, text): (&str, &str)| {
        name == &*case.subject.name
            && text
                .lines()
                .any(|line| line.starts_with("failedISel:") && line.ends_with("true"))
    };
    let plain = case.wrong.platform.plain_args();
    let is_of_dag = runner::documents(&printed).any(has_given_up)
        || narrow::selector(case.cx, &args)?.starts_with(Selector::Fast.name())
            && case.is_right_under(case.cx, alone.args.with("-fast-isel=false"), &plain)?
                == Some(false);
    match is_of_dag {
        true => narrow::selector(case.cx, &plain),
        false => narrow::selector(case.cx, &args),
    }
}

/// The function, and the instructions that are selected for it.
pub(super) fn around_selection(
    case: &Case<'_>,
    alone: &Batch,
) -> Result<Option<Comparison>, Error> {
    let end = places::end_of_selection(case.cx, &alone.args)?;
    let selecting = alone.with_args(alone.args.without(&["filetype"]).stopping(end));
    let ir = case.subject.function().to_string();
    let mir = runner::output(case.cx, &selecting)?.ok();
    Ok(mir.map(|mir| {
        code::comparison(
            ("before instruction selection", &ir),
            ("after instruction selection", code::body(&mir)),
        )
    }))
}

/// The first after which the reference itself gives another result.
fn pass_over_ir(case: &Case<'_>, alone: &Batch) -> Result<Option<String>, Error> {
    let (cx, subject) = (case.cx, &case.subject);
    let (Some(program), Some(trial)) = (case.program(), subject.trials().next()) else {
        return Ok(None);
    };
    let args = alone
        .args
        .without(&["filetype"])
        .stopping(places::end_of_selection(cx, &alone.args)?);
    let printing = args.with_all(&[
        "-print-after-all",
        "-print-module-scope",
        &format!("-filter-print-funcs={}", subject.name),
    ]);
    let log = cx.run(&printing, Language::Ir, &alone.text())?.stderr;
    let (dumps, mut last) = (log.split("*** IR Dump After ").skip(1), "");
    for dump in dumps.take_while(|dump| !dump.contains("\n# Machine code")) {
        let (banner, text) = dump.split_once('\n').unwrap_or_default();
        if std::mem::replace(&mut last, text) == text {
            continue;
        }
        // The input knows globals by their places, so those that were there keep them.
        let (mut module, changed) = (subject.module.clone(), Module::parse(text));
        module
            .items
            .iter_mut()
            .filter(|item| matches!(item, Item::Text(_)))
            .for_each(|item| *item = Item::Text(ir::Text::default()));
        for item in changed.items {
            match module
                .items
                .iter()
                .position(|own| own.symbol().is_some() && own.symbol() == item.symbol())
            {
                Some(place) => module.items[place] = item,
                None => module.items.push(item),
            }
        }
        let mut input = trial.input.clone();
        let outcome = Program::new(&module, &subject.name, program.semantics.clone())
            .and_then(|after| after.run(&mut input));
        if outcome.is_ok_and(|outcome| trial.outcome.conflict(&outcome, &input).is_some()) {
            let pipeline = cx.llvm.pipeline(&alone.args)?;
            let banner = banner.split(" ***").next().unwrap_or(banner);
            let name = banner.rsplit_once(" (").or(banner.split_once(" on "));
            let description = pipeline.described(name.map_or(banner, |(name, _)| name));
            return Ok(Some(description.to_owned()));
        }
    }
    Ok(None)
}

/// Of a function of one block, which is cut off after each instruction in turn.
fn first_wrong_operation(case: &Case<'_>) -> Result<Option<String>, Error> {
    let (subject, platform) = (&case.subject, &case.wrong.platform);
    let ([block], Some(trial)) = (&subject.function().blocks[..], subject.trials().next()) else {
        return Ok(None);
    };
    let is_work = |one: &&Instruction| {
        !one.is_terminator() && !matches!(one.op, Op::ExtractValue(_) | Op::InsertValue(_))
    };
    let mut work = Vec::from_iter(block.instructions.iter().filter(is_work));
    if work.len() <= 1 || work.len() > MOST_INSTRUCTIONS {
        return Ok(work.pop().filter(|_| work.is_empty()).map(lowering_of));
    }
    let vscale = case
        .program()
        .map(|program| program.semantics.layout.vscale);
    let mut cuts = Vec::new();
    for (place, instruction) in block
        .instructions
        .iter()
        .enumerate()
        .filter(|(_, one)| is_work(one))
    {
        let mut module = subject.module.clone();
        for function in module
            .functions_mut()
            .filter(|function| function.name == subject.name)
        {
            let value = instruction
                .result
                .clone()
                .map(|name| Operand::new(instruction.ty.clone(), Value::Local(name)));
            function.blocks[0].instructions.truncate(place + 1);
            function.blocks[0].instructions.push(Instruction::new(
                Type::Void,
                Op::Ret,
                value.into_iter().collect(),
            ));
            (function.result, function.prefix) = (
                instruction.ty.clone(),
                ir::Attributes(function.convention().cloned().into_iter().collect()),
            );
            function
                .parameters
                .iter_mut()
                .for_each(|parameter| parameter.attributes.remove(&["sret", "returned"]));
        }
        if let Ok(cut) = runnable(Subject::on_input(
            platform,
            &module,
            &subject.name,
            &trial.input,
            vscale,
        ))? {
            cuts.push((instruction, cut.tagged(platform, place)));
        }
    }
    let verdicts = survey::verdicts(
        case.cx,
        platform,
        &Vec::from_iter(cuts.iter().map(|(_, cut)| cut)),
    )?;
    let first = verdicts
        .iter()
        .position(|verdict| matches!(verdict, mirfuzz_execute::Verdict::Wrong(_)));
    let operation = first.map(|index| cuts[index].0).or(work.pop());
    Ok(operation.map(lowering_of))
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
