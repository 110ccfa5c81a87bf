//! The checks that read MIR, and so need no machine.

use std::sync::Arc;

use mirfuzz_execute::{Accesses, Generic, MachineAccesses, semantics};
use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_ir::eval::{Effort, Program};
use mirfuzz_ir::{Layout, Module};
use mirfuzz_llvm::{Args, Boundary, Pass, Role};
use mirfuzz_mir::target::Description;
use mirfuzz_mir::{self as mir, Property};

use super::functions::{self, Function};
use super::selection;
use super::survey::{Finding, Outcome};
use crate::places::{self, Places};
use crate::runner::{self, documents};
use crate::{Batch, Context, Error, Suspicion, code};

const ACCESSES: &str = "a volatile or atomic access is lost, added or changed";
pub(super) const GENERIC: &str = "generic MIR changes its meaning";

/// What one of them has found.
pub(super) struct Static {
    pub(super) title: &'static str,
    pub(super) account: String,
    /// The command that prints the wrong code.
    pub(super) args: Args,
    /// The pass at fault, if that is known already.
    pub(super) pass: Option<String>,
}

/// None if this build cannot describe its targets.
pub(super) fn tables(cx: Context<'_>, batch: &Batch) -> Result<Option<Arc<Description>>, Error> {
    use mirfuzz_llvm::Error::{Changed, Interrupted};
    match cx.llvm.describe(&batch.args) {
        Err(error @ (Interrupted | Changed { .. })) => Err(error.into()),
        tables => Ok(tables.ok()),
    }
}

/// The machine functions that `batch` becomes under `args`, without those that `llc` fails on.
fn printed(cx: Context<'_>, batch: &Batch, args: &Args) -> Result<Vec<mir::Function>, Error> {
    let outputs = runner::outputs(cx, &batch.with_args(args.clone()))?;
    let texts = outputs
        .iter()
        .flatten()
        .flat_map(|output| documents(output));
    Ok(texts
        .filter_map(|(_, text)| mir::Module::parse(text).ok()?.functions.pop())
        .collect())
}

fn named<'a>(all: &'a [mir::Function], name: &str) -> Option<&'a mir::Function> {
    all.iter()
        .find(|function| *function.name == *name.trim_matches('"'))
}

fn accesses(function: &Function, args: &Args, tables: &Description) -> Option<Accesses> {
    let alone = function.alone();
    let program = Program::new(
        &alone,
        &function.name,
        semantics(args, Layout::parse(&tables.data_layout)),
    )
    .ok()?;
    let trials = program.trials(function.effort).ok()?;
    Accesses::of(
        program.function,
        &program.semantics.layout,
        trials.iter().map(|trial| &trial.outcome),
    )
}

/// Adds what they find to the `outcomes` of running.
pub(super) fn of_ir(
    cx: Context<'_>,
    batch: &Batch,
    functions: &[Function],
    outcomes: &mut [Outcome],
) -> Result<(), Error> {
    let units = |indices: &[usize]| {
        batch.subset(std::collections::BTreeSet::from_iter(
            indices.iter().map(|&index| functions[index].unit),
        ))
    };
    let has_ordered = |function: &Function| {
        function
            .module
            .function(&function.name)
            .is_some_and(|own| own.instructions().any(|one| one.is_ordered()))
    };
    let ordered = (0..functions.len()).filter(|&index| {
        matches!(outcomes[index], Outcome::Right | Outcome::Unchecked(_))
            && has_ordered(&functions[index])
    });
    let ordered = Vec::from_iter(ordered);
    if let Some(tables) = (!ordered.is_empty())
        .then(|| tables(cx, batch))
        .transpose()?
        .flatten()
    {
        let args = places::printing_mir(cx, &batch.args)?;
        let finished = printed(cx, &units(&ordered), &args)?;
        for index in ordered {
            let made = named(&finished, &functions[index].name)
                .and_then(|code| MachineAccesses::of(code, &tables));
            let both = accesses(&functions[index], &batch.args, &tables).zip(made);
            if let Some(difference) = both.and_then(|(own, made)| own.difference(&made)) {
                let found = Static {
                    title: ACCESSES,
                    account: format!("{difference}\n"),
                    args: args.clone(),
                    pass: None,
                };
                outcomes[index] = Outcome::Wrong(Finding::Static(found));
            }
        }
    }
    let unrun = Vec::from_iter(
        (0..functions.len()).filter(|&index| matches!(outcomes[index], Outcome::Unchecked(_))),
    );
    if !unrun.is_empty() && (batch.args.has("global-isel") || batch.args.has("O0")) {
        let own = Vec::from_iter(unrun.iter().map(|&index| &functions[index]));
        for (index, outcome) in unrun.iter().zip(generic_stages(cx, &units(&unrun), &own)?) {
            if let Some(outcome) = outcome {
                outcomes[*index] = outcome;
            }
        }
    }
    Ok(())
}

/// Compares each function after each of GlobalISel's passes with what it was translated to. None
/// for one that is not checked through the legalizer.
pub(super) fn generic_stages(
    cx: Context<'_>,
    batch: &Batch,
    functions: &[&Function],
) -> Result<Vec<Option<Outcome>>, Error> {
    let mut outcomes = Vec::from_iter(functions.iter().map(|_| None));
    let pipeline = match cx.llvm.pipeline(&batch.args) {
        Err(mirfuzz_llvm::Error::Flags { .. }) => return Ok(outcomes),
        pipeline => pipeline?,
    };
    let (Some(first), Some(end), Some(tables)) = (
        pipeline.find(Role::Translator),
        pipeline.find(Role::Selector),
        tables(cx, batch)?,
    ) else {
        return Ok(outcomes);
    };
    let after = |pass: &Pass| batch.args.stopping(Boundary::After(pass));
    let translated = printed(cx, batch, &after(&pipeline.passes[first]))?;
    let reference = |function: &&Function| {
        let mut semantics = semantics(&batch.args, Layout::parse(&tables.data_layout));
        function
            .module
            .functions()
            .for_each(|own| semantics.heed(&own.attributes));
        Generic::new(
            named(&translated, &function.name).filter(|code| !code.has(Property::FailedISel))?,
            semantics,
            function.effort,
        )
        .ok()
    };
    let mut references = Vec::from_iter(functions.iter().map(reference));
    let changes_code = |pass: &&Pass| {
        ["combiner", "legalize", "lowering", "regbank"]
            .iter()
            .any(|word| pass.argument.contains(word))
    };
    for pass in pipeline.passes[first + 1..end].iter().filter(changes_code) {
        if references.iter().all(Option::is_none) {
            break;
        }
        let code = printed(cx, batch, &after(pass))?;
        for (index, reference) in references.iter_mut().enumerate() {
            let own =
                named(&code, &functions[index].name).filter(|code| !code.has(Property::FailedISel));
            match reference
                .as_ref()
                .zip(own)
                .map(|(reference, code)| reference.difference(code))
            {
                Some(Ok(None)) if pass.is_named("legalizer") => {
                    outcomes[index] = Some(Outcome::Right)
                }
                Some(Ok(None)) => {}
                Some(Ok(Some(account))) => {
                    let found = Static {
                        title: GENERIC,
                        account,
                        args: after(pass),
                        pass: Some(pass.description.clone()),
                    };
                    (outcomes[index], *reference) =
                        (Some(Outcome::Wrong(Finding::Static(found))), None);
                }
                Some(Err(_)) | None => *reference = None,
            }
        }
    }
    Ok(outcomes)
}

/// Compares generic MIR with what the command makes of it.
pub(super) fn of_mir(cx: Context<'_>, batch: &Batch) -> Result<Vec<(Function, Outcome)>, Error> {
    let function = |unit, name: &str, effort| Function {
        unit,
        name: name.into(),
        module: Module::default(),
        effort,
    };
    let unchecked = |reason: &str| {
        let effort = Effort { inputs: 0, seed: 0 };
        Ok((0..batch.units.len())
            .map(|unit| {
                (
                    function(unit, "", effort),
                    Outcome::Unchecked(reason.to_owned()),
                )
            })
            .collect())
    };
    let is_generic = batch.units.iter().any(|unit| unit.text.contains(" G_"));
    let Some(tables) = (is_generic && batch.args.prints_mir())
        .then(|| tables(cx, batch))
        .transpose()?
        .flatten()
    else {
        return unchecked("the reference reads IR and generic MIR alone");
    };
    let (before, after) = (
        printed(cx, batch, &batch.args.loading())?,
        printed(cx, batch, &batch.args)?,
    );
    let mut semantics = semantics(&batch.args, Layout::parse(&tables.data_layout));
    let ir = mir::Module::parse(&batch.text())
        .ok()
        .and_then(|module| module.ir)
        .unwrap_or_default();
    Module::parse(&ir)
        .functions()
        .for_each(|own| semantics.heed(&own.attributes));
    let effort = functions::effort(batch, before.len());
    let pass = match batch.args.passes() {
        mirfuzz_llvm::Passes::Listed(names) => {
            let pipeline = cx
                .llvm
                .pipeline(&batch.args.unsliced().with("-global-isel"))?;
            let last = names.last().copied().unwrap_or_default();
            pipeline
                .passes
                .iter()
                .find(|pass| pass.is_named(last))
                .map_or(last.to_owned(), |pass| pass.description.clone())
        }
        _ => "GlobalISel".to_owned(),
    };
    let judge = |code: &mir::Function| {
        let Some(result) =
            named(&after, &code.name).filter(|result| !result.has(Property::FailedISel))
        else {
            return Outcome::Unchecked("llc fails on it, or gives up".to_owned());
        };
        match Generic::new(code, semantics.clone(), effort)
            .and_then(|reference| reference.difference(result))
        {
            Ok(None) => Outcome::Right,
            Ok(Some(account)) => Outcome::Wrong(Finding::Static(Static {
                title: GENERIC,
                account,
                args: batch.args.clone(),
                pass: Some(pass.clone()),
            })),
            Err(reason) => Outcome::Unchecked(reason),
        }
    };
    let unit = |code: &mir::Function| {
        batch
            .units
            .iter()
            .position(|unit| *unit.name == *code.name)
            .unwrap_or(0)
    };
    Ok(before
        .iter()
        .map(|code| (function(unit(code), &code.name, effort), judge(code)))
        .collect())
}

pub(super) fn blamed(
    cx: Context<'_>,
    file: &Batch,
    function: &Function,
    found: &Static,
) -> Result<Failure, Error> {
    let mut suspicion = Suspicion::new(
        Oracle::Execution,
        found.title,
        function.heading() + &found.account,
    );
    let Some(tables) = tables(cx, file)?.filter(|_| found.pass.is_none()) else {
        return Ok(suspicion.blaming(found.pass.as_deref()));
    };
    let (pipeline, accesses) = (
        cx.llvm.pipeline(&file.args)?,
        accesses(function, &file.args, &tables),
    );
    let after = |place: usize| -> Result<Option<mir::Function>, Error> {
        let all = printed(
            cx,
            file,
            &file.args.stopping(Boundary::After(&pipeline.passes[place])),
        )?;
        Ok(named(&all, &function.name).cloned())
    };
    let first = pipeline.find(Role::EndOfSelection).unwrap_or(0);
    let end = Places(&pipeline).end();
    let suspects = places::narrowed(first..end, Vec::from_iter(first..end), |place| {
        let made = after(place - 1)?.and_then(|code| MachineAccesses::of(&code, &tables));
        let both = accesses.as_ref().zip(made);
        Ok(both.map(|(own, made)| own.difference(&made).is_none()))
    })?;
    let culprit = suspects.end.saturating_sub(1);
    if culprit <= first {
        let mir = selection::printed(cx, file)?;
        let selector = selection::maker(cx, &file.args, mir.as_deref(), &function.name)?;
        return Ok(suspicion.blaming(Some(&selection::title(cx, &file.args, selector))));
    }
    let pass = &pipeline.passes[culprit].description;
    let code = after(culprit - 1)?.zip(after(culprit)?);
    suspicion.comparison = code.map(|(before, after)| {
        code::around(
            pass,
            code::body(&before.to_string()),
            code::body(&after.to_string()),
        )
    });
    Ok(suspicion.blaming(Some(pass)))
}
