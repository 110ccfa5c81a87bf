//! Blames a fault that is there once instructions are selected: on a pass over IR, on one of
//! GlobalISel's, or else on the selector. All of a back end's lowering is one pass, so the title
//! names the operation, which tells its faults apart.

use mirfuzz_execute::Symptom;
use mirfuzz_finding::{Comparison, Failure, Oracle};
use mirfuzz_ir::eval::Program;
use mirfuzz_ir::{self as ir, Item, Module};
use mirfuzz_llvm::Language;

use super::confirm::Case;
use super::functions::Function;
use super::operation::{self, RETURN};
use super::survey::{Finding, Outcome};
use super::{selection, statics};
use crate::{Batch, Error, Selector, Suspicion, code, places};

const OF_RETURN: &str = "It is also wrong if the function only returns the expected value, so the fault is in the return or in the caller.\n";

pub(super) fn in_lowering(
    case: &Case<'_>,
    alone: &Batch,
    function: &Function,
    over_ir: OverIr,
    mut log: String,
) -> Result<Failure, Error> {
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
    let mir = selection::printed(case.cx, alone)?;
    let pass = match over_ir {
        OverIr::Changed(pass) => pass,
        _ => generic()?.map_or_else(|| selector(case, alone, mir.as_deref()), Ok)?,
    };
    let title = match case.wrong.mismatch.symptom {
        Symptom::Result | Symptom::Memory | Symptom::Calls => "the code computes a wrong result",
        Symptom::Register => "the code does not preserve a register",
        Symptom::Crash => "the code crashes",
        Symptom::Hang => "the code does not return",
    };
    let operation = operation::first_wrong(case)?;
    log.extend((operation.as_deref() == Some(RETURN)).then_some(OF_RETURN));
    let place = operation.map(|operation| format!(" in `{operation}`"));
    let title = format!("{title}{}", place.unwrap_or_default());
    let mut suspicion = Suspicion::new(Oracle::Execution, &title, log);
    suspicion.comparison = mir.map(|mir| around_selection(case, &mir));
    Ok(suspicion.blaming(Some(&pass)))
}

/// FastISel gives up instruction by instruction, and most back ends have none, so it is to blame only if
/// the code is right without it.
fn selector(case: &Case<'_>, alone: &Batch, mir: Option<&str>) -> Result<String, Error> {
    let own = selection::maker(case.cx, &alone.args, mir, &case.subject.name)?;
    let plain = case.wrong.platform.plain_args();
    let is_of_dag = own == Selector::Fast
        && case.is_right_under(case.cx, alone.args.with("-fast-isel=false"), &plain)?
            == Some(false);
    let selector = if is_of_dag { Selector::Dag } else { own };
    Ok(selection::title(case.cx, &alone.args, selector))
}

/// The function, and the instructions that are selected for it.
fn around_selection(case: &Case<'_>, mir: &str) -> Comparison {
    let ir = case.subject.function().to_string();
    code::comparison(
        ("before instruction selection", &ir),
        ("after instruction selection", code::body(mir)),
    )
}

/// What the passes over IR do to the reference's result.
#[derive(PartialEq, Eq)]
pub(super) enum OverIr {
    Kept,
    /// With the first after which it is another.
    Changed(String),
    Untold,
}

pub(super) fn passes_over_ir(case: &Case<'_>, alone: &Batch) -> Result<OverIr, Error> {
    let (cx, subject) = (case.cx, &case.subject);
    let (Some(program), Some(trial)) = (case.program(), subject.trials().next()) else {
        return Ok(OverIr::Untold);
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
    let mut so_far = OverIr::Untold;
    for dump in dumps.take_while(|dump| !dump.contains("\n# Machine code")) {
        let (banner, text) = dump.split_once('\n').unwrap_or_default();
        // That starts the banner of a machine pass.
        let text = text.trim_end_matches("# ");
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
        so_far = outcome.as_ref().map_or(OverIr::Untold, |_| OverIr::Kept);
        if outcome.is_ok_and(|outcome| trial.outcome.conflict(&outcome, &input).is_some()) {
            let pipeline = cx.llvm.pipeline(&alone.args)?;
            let banner = banner.split(" ***").next().unwrap_or(banner);
            let name = banner.rsplit_once(" (").or(banner.split_once(" on "));
            let description = pipeline.described(name.map_or(banner, |(name, _)| name));
            return Ok(OverIr::Changed(description.to_owned()));
        }
    }
    Ok(so_far)
}
