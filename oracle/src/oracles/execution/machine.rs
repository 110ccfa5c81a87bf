//! Machine passes leave what a selected function does as it was.
//!
//! The function is finished by the pipeline of `-O0`, once as it comes and once after the passes of
//! its command, and both are run. [`mirfuzz_execute::machine_code`] says why a difference is a fault.

use std::ops::Range;

use mirfuzz_execute::Platform;
use mirfuzz_execute::machine_code::{
    Abi, Interface, Likeness, can_observe, compare, make_definite, make_observable, mirror,
};
use mirfuzz_finding::{Failure, Oracle, Report};
use mirfuzz_llvm::{Args, Boundary, Language, Passes, Pipeline, Role};
use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, Module, Outline};
use mirfuzz_value_flow::pushes_arguments;

use super::demonstrate::of_printed_code;
use super::narrow::{has_provisional, principal, resumption, unoptimised};
use super::{compiler, runnable};
use crate::demonstration::Demonstration;
use crate::places::{self, Places};
use crate::{Batch, Context, Error, Judgement, Suspicion, control, runner};

/// After so many runs of `llc` have failed, the rest of a batch is given up.
const MOST_FAILURES: usize = 8;

const UNFINISHED: &str = "the pipeline of -O0 cannot finish it";
const READS_NANS: &str = "its result depends on which of two NaNs an operation passes on";

/// The name of a function, with what it reads and leaves or the reason that it cannot be run.
type Candidate = (String, Result<Interface, String>);
/// What becomes of each function of one unit.
type Results = Vec<(String, Likeness)>;

/// Whether functions that are generated for this subtarget can be run here.
pub fn covers(cx: Context<'_>, args: &Args) -> Result<bool, Error> {
    Ok(args.value("mtriple").and_then(Abi::of_triple).is_some()
        && can_observe(&*cx.llvm.describe(args)?)
        && runnable(Platform::new(compiler(cx), &args.target()))?.is_ok())
}

pub(super) fn takes(batch: &Batch) -> bool {
    batch.language == Language::Mir && !batch.units.iter().any(|unit| unit.text.contains(" G_"))
}

/// See [`make_observable`].
pub fn observable(cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
    edited(cx, batch, |function, target| {
        make_observable(function, target);
        make_definite(function, target);
    })
}

/// See [`make_definite`].
pub(super) fn definite(cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
    edited(cx, batch, make_definite)
}

fn edited(
    cx: Context<'_>,
    mut batch: Batch,
    edit: fn(&mut Function, &Description),
) -> Result<Batch, Error> {
    if (batch.args.value("mtriple")).is_some_and(|triple| Abi::of_triple(triple).is_none()) {
        return Ok(batch);
    }
    let target = cx.llvm.describe(&batch.args)?;
    for unit in &mut batch.units {
        let Ok(original) = Module::parse(&unit.text) else {
            continue;
        };
        let mut module = original.clone();
        module
            .functions
            .iter_mut()
            .for_each(|function| edit(function, &target));
        if module != original {
            unit.text = module.to_string();
        }
    }
    Ok(batch)
}

fn interfaces(cx: Context<'_>, batch: &Batch, index: usize) -> Result<Vec<Candidate>, Error> {
    let module = match batch.module(index) {
        Ok(module) => module,
        Err(reason) => return Ok(vec![(String::new(), Err(reason))]),
    };
    let (outline, ir) = (
        Outline::of(&module),
        module.ir.as_deref().or(batch.prelude.as_deref()),
    );
    let context = format!(
        "{} {} {} ",
        ir.unwrap_or_default(),
        batch.units[index].ir,
        batch.args
    );
    let of = |function: &Function| {
        let target = cx
            .llvm
            .describe_function(&batch.args, &outline, &function.name)?;
        Ok((
            function.name.to_string(),
            Interface::of(function, &target, &context),
        ))
    };
    module.functions.iter().map(of).collect()
}

/// Whether a unit has a function that can be run.
pub fn can_run(cx: Context<'_>, batch: &Batch, index: usize) -> Result<bool, Error> {
    Ok(interfaces(cx, batch, index)?
        .iter()
        .any(|(_, interface)| interface.is_ok()))
}

/// The places in the pipeline between which the passes of `batch` run.
fn slice(pipeline: &Pipeline, batch: &Batch) -> Range<usize> {
    let Passes::Listed(names) = batch.args.passes() else {
        return pipeline.slice(&batch.args);
    };
    // Some passes run both before and after allocation, and some in no pipeline.
    let places = Places(pipeline);
    let is_virtual = |module: Module| {
        module
            .functions
            .iter()
            .flat_map(Function::instructions)
            .flat_map(|one| one.registers())
            .any(|one| one.register.is_virtual())
    };
    let earliest =
        match (0..batch.units.len()).any(|index| batch.module(index).is_ok_and(is_virtual)) {
            true => places.resumable().first().copied().unwrap_or_default(),
            false => places.allocated(),
        };
    let find = |from: usize, name: &str| {
        (from..pipeline.passes.len()).find(|&place| pipeline.passes[place].is_named(name))
    };
    let start = names
        .first()
        .and_then(|name| find(earliest, name))
        .unwrap_or(earliest);
    start..names.iter().fold(start, |from, name| {
        find(from, name).map_or(from, |place| place + 1)
    })
}

/// The commands that make the two objects.
struct Sides {
    reference: Args,
    /// Each reads what the one before prints.
    tested: Vec<Args>,
}

impl Sides {
    /// A test of a late pass is often written with pseudo-instructions that would be gone by then. With
    /// `expands`, both sides are finished from where those are expanded.
    fn of(cx: Context<'_>, batch: &Batch, expands: bool) -> Result<Option<Sides>, Error> {
        let args = batch.args.without(&["filetype", "verify-machineinstrs"]);
        let whole = args.unsliced();
        let (pipeline, plain) = (
            cx.llvm.pipeline(&whole)?,
            cx.llvm.pipeline(&unoptimised(&whole))?,
        );
        let finishing = |place| {
            let resume = resumption(&pipeline, &plain, place);
            let expansion = plain.find(Role::CopyLowering).filter(|_| expands);
            let resume = expansion.map_or(resume, |expansion| resume.min(expansion));
            // Late passes without a name stand between those with one, such as that for Thumb's IT blocks.
            let start = match resume > Places(&plain).allocated() {
                true => Boundary::After(plain.passes.get(resume - 1)?),
                false => Boundary::Before(plain.passes.get(resume)?),
            };
            Some(unoptimised(&whole).starting(start).with("-filetype=obj"))
        };
        let Range { start, end } = slice(&pipeline, batch);
        let tested = match args.prints_mir() {
            true => finishing(end).map(|rest| vec![args, rest]),
            false => Some(vec![args.with("-filetype=obj")]),
        };
        Ok(finishing(start)
            .zip(tested)
            .map(|(reference, tested)| Sides { reference, tested }))
    }
}

/// The object, or what `llc` says in its place.
type Compiled = Result<Vec<u8>, String>;

fn compile(cx: Context<'_>, commands: &[Args], input: &str) -> Result<Compiled, Error> {
    let mut output = input.as_bytes().to_vec();
    for args in commands {
        let finished = cx.run(args, Language::Mir, &String::from_utf8_lossy(&output))?;
        if !finished.succeeded() {
            let log = Report::log_of(input, &finished.stderr, finished.ending);
            let crash = Failure::from_log(&log)
                .map(|it| format!("{}: {}", it.signature.pass, it.signature.title));
            return Ok(Err(crash.unwrap_or_else(|| finished.complaint())));
        }
        output = finished.stdout;
    }
    Ok(Ok(output))
}

impl Sides {
    /// The reference, and what is tested.
    fn objects(&self, cx: Context<'_>, text: &str) -> Result<Result<[Vec<u8>; 2], String>, Error> {
        Ok(
            match compile(cx, std::slice::from_ref(&self.reference), text)? {
                Ok(reference) => compile(cx, &self.tested, text)?.map(|tested| [reference, tested]),
                Err(reason) => Err(reason),
            },
        )
    }
}

fn survey(cx: Context<'_>, batch: &Batch) -> Result<Vec<Results>, Error> {
    let all = (0..batch.units.len())
        .map(|index| interfaces(cx, batch, index))
        .collect::<Result<Vec<_>, _>>()?;
    let at_first = |(name, interface): &Candidate| {
        (
            name.clone(),
            Likeness::Unknown(
                interface
                    .as_ref()
                    .err()
                    .map_or(UNFINISHED, |reason| reason)
                    .to_owned(),
            ),
        )
    };
    let mut results = Vec::from_iter(
        all.iter()
            .map(|unit| Results::from_iter(unit.iter().map(at_first))),
    );
    let units = Vec::from_iter(
        (0..all.len()).filter(|&unit| all[unit].iter().any(|(_, interface)| interface.is_ok())),
    );
    if units.is_empty() {
        return Ok(results);
    }
    let platform = runnable(Platform::new(compiler(cx), &batch.args.target()))?;
    // The code for Darwin or Windows is written to an ELF file.
    let triple = (platform.as_ref().ok()).and_then(|platform| platform.args.value("mtriple"));
    let args = triple.map_or(batch.args.clone(), |own| {
        batch.args.with(format!("-mtriple={own}"))
    });
    let on_platform = batch.with_args(args);
    let Some(sides) = Sides::of(cx, &on_platform, false)? else {
        return Ok(results);
    };
    let (mut groups, mut failures) = (vec![units], 0);
    while let Some(mut group) = groups.pop().filter(|_| failures < MOST_FAILURES) {
        let places = Vec::from_iter(group.iter().flat_map(|&unit| {
            (0..)
                .zip(&all[unit])
                .filter_map(move |(index, (_, interface))| {
                    Some((unit, index, interface.as_ref().ok()?))
                })
        }));
        let likenesses = match &platform {
            Err(reason) => Err(reason.clone()),
            Ok(platform) => {
                let text = batch.text_of(group.iter().map(|&unit| &batch.units[unit]));
                let mut objects = sides.objects(cx, &text)?;
                if objects.is_err()
                    && batch.is_file()
                    && let Some(expanding) = Sides::of(cx, &on_platform, true)?
                    && expanding.reference != sides.reference
                {
                    objects = expanding.objects(cx, &text)?;
                }
                failures += usize::from(objects.is_err());
                let interfaces = Vec::from_iter(places.iter().map(|place| place.2));
                match objects {
                    Ok([reference, tested]) => runnable(compare(
                        compiler(cx),
                        platform,
                        &interfaces,
                        &reference,
                        &tested,
                    ))?,
                    Err(_) if group.len() > 1 => {
                        groups.extend([group.split_off(group.len() / 2), group]);
                        continue;
                    }
                    Err(reason) => Err(format!("{UNFINISHED}: {reason}")),
                }
            }
        };
        let likenesses =
            likenesses.unwrap_or_else(|reason| vec![Likeness::Unknown(reason); places.len()]);
        for ((unit, index, interface), likeness) in places.into_iter().zip(likenesses) {
            let index: usize = index;
            results[unit][index].1 = match (likeness, &platform) {
                (Likeness::Different(..), Ok(platform))
                    if reads_nans(cx, platform, &sides, batch.subset([unit]), interface)? =>
                {
                    Likeness::Unknown(READS_NANS.to_owned())
                }
                (likeness, _) => likeness,
            };
        }
    }
    Ok(results)
}

/// Whether a function of `unit` differs from its [`mirror`] image, with no pass run on either.
fn reads_nans(
    cx: Context<'_>,
    platform: &Platform,
    sides: &Sides,
    unit: Batch,
    function: &Interface,
) -> Result<bool, Error> {
    if !function.has_floats {
        return Ok(false);
    }
    let (own, mirrored) = (unit.text(), edited(cx, unit, mirror)?.text());
    if own == mirrored {
        return Ok(false);
    }
    let finished = |text: &str| compile(cx, std::slice::from_ref(&sides.reference), text);
    let (Ok(own), Ok(mirrored)) = (finished(&own)?, finished(&mirrored)?) else {
        return Ok(false);
    };
    let compared = runnable(compare(
        compiler(cx),
        platform,
        &[function],
        &own,
        &mirrored,
    ))?;
    Ok(matches!(compared.as_deref(), Ok([Likeness::Different(..)])))
}

fn judgement(results: &Results) -> Judgement {
    let mut judgement = Judgement::Skipped("it has no function".to_owned());
    for (_, likeness) in results.iter().rev() {
        match (likeness, &judgement) {
            (Likeness::Different(title, account), _) => {
                judgement = Suspicion::new(Oracle::Execution, title, account.clone()).into()
            }
            (Likeness::Same, Judgement::Skipped(_)) => judgement = Judgement::Passed,
            (Likeness::Unknown(reason), Judgement::Skipped(_)) => {
                judgement = Judgement::Skipped(reason.clone())
            }
            _ => {}
        }
    }
    judgement
}

pub(super) fn judge(cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
    let survey = survey(cx, batch)?;
    for (name, likeness) in survey.iter().flatten() {
        if let Likeness::Unknown(reason) = likeness {
            cx.leave_unchecked(name, reason);
        }
    }
    let mut judgements = Vec::from_iter(survey.iter().map(judgement));
    // Code that the verifier refuses is its finding, and has a better title there.
    let wrong = Vec::from_iter((0..judgements.len()).filter(|&index| judgements[index].is_bad()));
    let suspects = batch.subset(wrong.iter().copied());
    let runs = runner::outputs(cx, &suspects.with_args(batch.args.verifying()))?;
    for (index, run) in wrong.into_iter().zip(runs) {
        match run {
            Err(halt) => judgements[index] = halt.as_prerequisite(),
            Ok(printed) if loses_state(cx, batch, &printed)? => {
                judgements[index] = Judgement::Skipped(control::LOST_STATE.to_owned());
            }
            Ok(printed) if has_provisional(batch, &printed) => {
                judgements[index] = Judgement::Skipped(UNFINISHED.to_owned());
            }
            Ok(_) => {}
        }
    }
    Ok(judgements)
}

/// Whether the passes have printed MIR that cannot be finished as it was meant.
fn loses_state(cx: Context<'_>, batch: &Batch, printed: &str) -> Result<bool, Error> {
    let target = cx.llvm.describe(&batch.args)?;
    let functions = Module::parse(printed).map(|module| module.functions);
    Ok(functions.is_ok_and(|all| all.iter().any(|one| pushes_arguments(one, &target))))
}

/// The command up to each pass after which it can stop, with the name of that pass.
fn prefixes(cx: Context<'_>, file: &Batch) -> Result<Vec<(Args, String)>, Error> {
    let pipeline = cx.llvm.pipeline(&file.args.unsliced())?;
    if let Passes::Listed(names) = file.args.passes() {
        let described = |name: &str| {
            pipeline
                .passes
                .iter()
                .find(|pass| pass.is_named(name))
                .map_or(name.to_owned(), |pass| pass.description.clone())
        };
        return Ok((0..names.len())
            .map(|last| (file.args.running(&names[..=last]), described(names[last])))
            .collect());
    }
    let (Range { start, end }, places) = (pipeline.slice(&file.args), Places(&pipeline));
    let mut cuts = Vec::from_iter(
        places
            .resumable()
            .into_iter()
            .filter(|&cut| start < cut && cut < end),
    );
    cuts.push(end);
    let steps = [start].into_iter().chain(cuts.clone()).zip(cuts);
    Ok(steps
        .filter_map(|(from, to)| {
            let pass = principal(pipeline.passes.get(from..to)?)?;
            let args = if to == end {
                file.args.clone()
            } else {
                file.args
                    .stopping(Boundary::After(&pipeline.passes[to - 1]))
            };
            Some((args, pass.description.clone()))
        })
        .collect())
}

pub(super) fn blame(
    cx: Context<'_>,
    file: &Batch,
    mut suspicion: Suspicion,
) -> Result<Judgement, Error> {
    let prefixes = prefixes(cx, file)?;
    let mut suspects = 0..prefixes.len().saturating_sub(1);
    while !suspects.is_empty() {
        let middle = suspects.start.midpoint(suspects.end);
        match judge(cx, &file.with_args(prefixes[middle].0.clone()))?.pop() {
            Some(Judgement::Suspect(earlier)) => (suspects.end, suspicion) = (middle, *earlier),
            _ => suspects.start = middle + 1,
        }
    }
    suspicion.log += "The expected value is that of the same function without the pass.\n";
    Ok(suspicion
        .blaming(prefixes.get(suspects.end).map(|(_, pass)| &**pass))
        .into())
}

pub(super) fn demonstrate(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
) -> Result<Vec<Demonstration>, Error> {
    let own = prefixes(cx, file)?
        .into_iter()
        .rfind(|(_, pass)| *pass == failure.signature.pass);
    let args = places::printing_mir(cx, &own.map_or(file.args.clone(), |(args, _)| args))?;
    Ok(vec![of_printed_code(cx, &file.with_args(args), failure)?])
}
