//! Passes that only move values about leave each instruction reading the values that it read.
//!
//! LLVM first lowers the input to where such passes start. The checker labels the instructions
//! there, and compares that with what the passes make of it. A fault is traced to the first pass
//! after which it shows, and counts only if that pass is one whose every step the checker models.

use std::ops::Range;

use mirfuzz_finding::script::{Compile, Step};
use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_generator::{Setup, Stop};
use mirfuzz_llvm::{Args, Boundary, Language, Pass, Passes, Role};
use mirfuzz_mir::Module;
use mirfuzz_mir::target::Description;
use mirfuzz_verifier::Verifier;
use mirfuzz_verifier::value_flow::{self, Fault, Outcome};

use super::{Definition, Traits, print_mir, require_tables, skipped};
use crate::misprints::readable;
use crate::places::Places;
use crate::reproducer::Demonstration;
use crate::runner::{self, Survivors, survivors};
use crate::{Batch, Cases, Context, Error, Judgement, Suspicion, code};

pub(super) const DEFINITION: Definition = Definition {
    traits: Traits {
        share: 4,
        ..Traits::USUAL
    },
    require: |cx| require_tables(cx, Oracle::ValueFlow),
    cases: Some(cases),
    prepare: print_mir,
    blame,
    demonstrate,
    ..Definition::new(Oracle::ValueFlow, judge)
};

const COVERED_ROLES: [Role; 3] = [Role::Coalescer, Role::Allocator, Role::FinishesAllocation];
const COVERED: &[&str] = &[
    "rename-independent-subregs",
    "si-lower-sgpr-spills",
    "machine-cp",
];
/// Passes that rewrite too much to be followed, as frame lowering does. What comes before them and
/// after them is checked apart.
const REWRITING: &[&str] = &[
    "amdgpu-pre-ra-optimizations",
    "si-wqm",
    "riscv-insert-vsetvli",
];
/// These keep LLVM from rewriting instructions, which the checker cannot follow.
const PLAIN_CODE: &[&str] = &["-disable-spill-fusing"];

fn is_covered(pass: &Pass) -> bool {
    COVERED_ROLES.iter().any(|&role| pass.has(role))
        || COVERED.iter().any(|name| pass.is_named(name))
}

fn rewrites(pass: &Pass) -> bool {
    pass.has(Role::FrameLowering) || REWRITING.iter().any(|name| pass.is_named(name))
}

/// The runs of passes within `slice` that are checked as one, in order.
fn runs(passes: &[Pass], slice: Range<usize>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut is_open = false;
    for (index, pass) in passes.iter().enumerate() {
        match runs.last_mut() {
            _ if pass.has(Role::CopyLowering) => break,
            _ if rewrites(pass) => is_open = false,
            _ if !is_covered(pass) || !slice.contains(&index) => {}
            Some(run) if is_open => run.end = index + 1,
            _ => {
                runs.push(index..index + 1);
                is_open = true;
            }
        }
    }
    runs
}

fn cases(cx: Context<'_>, setup: &Setup, functions: &[&[u8]]) -> Result<Cases, Error> {
    let mut batch = crate::generate(cx, setup, functions)?;
    for &option in PLAIN_CODE {
        if cx.has_option(option)? {
            batch.args = batch.args.with(option);
        }
    }
    let pipeline = cx.llvm.pipeline(&batch.args)?;
    let passes = &pipeline.passes;
    let runs = runs(passes, 0..passes.len());
    let allocated = Places(&pipeline).allocated();
    // The run after frame lowering is one pass, for which the function is compiled once more.
    let goes_on = matches!(setup.slice.stop, Stop::Anywhere | Stop::AfterOnePass);
    let run = runs.iter().rfind(|run| goes_on || run.start < allocated);
    if let Some(run) = run {
        let last = &passes[run.end - 1];
        batch.args = batch.args.stopping(Boundary::After(last));
    }
    Ok(batch.into())
}

/// Passes that are checked as one.
struct Stretch {
    /// The command that takes the input to their start, unless it is there.
    lowering: Option<Args>,
    /// Each pass, with the command that runs from the start to the end of that pass.
    steps: Vec<(Pass, Args)>,
}

impl Stretch {
    fn all(cx: Context<'_>, args: &Args) -> Result<Vec<Stretch>, Error> {
        let args = args.without(&["filetype"]).with("-simplify-mir");
        match args.passes() {
            _ if args.has("mcp-use-is-copy-instr") => return Ok(Vec::new()),
            Passes::Pipeline { .. } => {}
            Passes::Listed(names) => return Ok(Vec::from_iter(Stretch::listed(cx, &args, &names))),
            _ => return Ok(Vec::new()),
        }
        let pipeline = cx.llvm.pipeline(&args)?;
        let passes = &pipeline.passes;
        let slice = pipeline.slice(&args);
        let stretch = |run: Range<usize>| {
            let (args, first) = (args.to_end(), Boundary::Before(&passes[run.start]));
            let resumed = args.starting(first);
            let step = |pass: &Pass| (pass.clone(), resumed.stopping(Boundary::After(pass)));
            Stretch {
                lowering: (run.start > slice.start).then(|| args.stopping(first)),
                steps: passes[run].iter().map(step).collect(),
            }
        };
        Ok(runs(passes, slice.clone())
            .into_iter()
            .map(stretch)
            .collect())
    }

    /// The passes of `-run-pass`.
    fn listed(cx: Context<'_>, args: &Args, names: &[&str]) -> Option<Stretch> {
        let known = cx.llvm.pipeline(args).unwrap_or_default().passes;
        let step = |index: usize| {
            let argument = names[index].to_owned();
            let known = known.iter().find(|pass| pass.argument == argument);
            let pass = Pass {
                description: known.map_or(&argument, |pass| &pass.description).clone(),
                argument,
                instance: 0,
            };
            (pass, args.running(&names[..=index]))
        };
        let mut steps = Vec::from_iter((0..names.len()).map(step));
        steps.truncate(steps.iter().rposition(|(pass, _)| is_covered(pass))? + 1);
        Some(Stretch {
            lowering: None,
            steps,
        })
    }

    /// Each unit that gets to the start of the stretch, with its instructions labelled there. The
    /// others get their judgement.
    fn labelled(&self, cx: Context<'_>, batch: &Batch) -> Result<Survivors<Module>, Error> {
        let (mut judgements, inputs) = survivors(match &self.lowering {
            Some(lowering) => runner::outputs(cx, &batch.with_args(lowering.clone()))?,
            None => (batch.units.iter().map(|unit| Ok(unit.text.clone()))).collect(),
        });
        let mut labelled = Vec::new();
        for (index, text) in inputs {
            match Module::parse(&text) {
                Ok(mut module) => {
                    module.functions.iter_mut().for_each(value_flow::label);
                    labelled.push((index, module));
                }
                Err(error) => judgements[index] = unknown(&error.message),
            }
        }
        Ok((judgements, labelled))
    }

    fn judge(
        &self,
        cx: Context<'_>,
        batch: &Batch,
        target: &Description,
    ) -> Result<Vec<Judgement>, Error> {
        let (mut judgements, labelled) = self.labelled(cx, batch)?;
        let Some((_, whole)) = self.steps.last() else {
            return Ok(judgements);
        };
        let texts = labelled
            .iter()
            .map(|(index, module)| (*index, readable(module.clone(), target)));
        let inputs = batch.continued(whole.clone(), texts.collect());
        for ((index, before), run) in labelled.iter().zip(runner::outputs(cx, &inputs)?) {
            judgements[*index] = match run.map(|after| compare(before, &after, target)) {
                Ok(Outcome::Same) => Judgement::Passed,
                Ok(Outcome::Unknown(reason)) => unknown(reason),
                Ok(Outcome::Wrong(fault)) => suspicion(&fault).into(),
                Err(halt) if self.lowering.is_some() => halt.as_resumption(),
                Err(halt) => halt.as_prerequisite(),
            };
        }
        Ok(judgements)
    }

    /// Finds the pass after which a fault first shows in a batch of one unit, if one does.
    fn blame(
        &self,
        cx: Context<'_>,
        file: &Batch,
        target: &Description,
    ) -> Result<Judgement, Error> {
        let Some((_, before)) = self.labelled(cx, file)?.1.pop() else {
            return Ok(Judgement::Passed);
        };
        let mut previous = before.to_string();
        let text = readable(before.clone(), target);
        for (pass, args) in &self.steps {
            // Code that the verifier rejects is the `verifier` oracle's finding.
            let verified = file.continued(args.verifying(), vec![(0, text.clone())]);
            let after = match runner::output(cx, &verified)? {
                Ok(after) => after,
                Err(halt) => return Ok(halt.as_resumption()),
            };
            match compare(&before, &after, target) {
                Outcome::Wrong(fault) if is_covered(pass) => {
                    return Ok(failure(&pass.description, &fault, &previous, &after).into());
                }
                Outcome::Wrong(_) => {
                    return Ok(unknown(&format!("{} changes operands", pass.argument)));
                }
                _ => previous = after,
            }
        }
        Ok(Judgement::Passed)
    }
}

fn judge(cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
    let batch = &batch.with_triple();
    let stretches = Stretch::all(cx, &batch.args)?;
    if stretches.is_empty() {
        return Ok(skipped(
            batch,
            "the command has no pass that the checker covers",
        ));
    }
    let target = cx.llvm.describe(&batch.args)?;
    let mut judgements = vec![Judgement::Passed; batch.units.len()];
    for stretch in stretches {
        for (judgement, next) in judgements
            .iter_mut()
            .zip(stretch.judge(cx, batch, &target)?)
        {
            if *judgement == Judgement::Passed || !judgement.is_bad() && next.is_bad() {
                *judgement = next;
            }
        }
    }
    Ok(judgements)
}

fn blame(cx: Context<'_>, file: &Batch, _: Suspicion) -> Result<Judgement, Error> {
    let file = &file.with_triple();
    if let Some(reason) = false_liveness(cx, file)? {
        return Ok(Judgement::Invalid(reason));
    }
    let target = cx.llvm.describe(&file.args)?;
    let mut result = unknown("the fault does not repeat");
    for stretch in Stretch::all(cx, &file.args)? {
        match stretch.blame(cx, file, &target)? {
            Judgement::Passed => {}
            failed @ Judgement::Failed(_) => return Ok(failed),
            other => result = other,
        }
    }
    Ok(result)
}

/// LLVM's verifier lets a register be killed in one block and live into the next. A pass that
/// believes the flag is not to blame.
fn false_liveness(cx: Context<'_>, file: &Batch) -> Result<Option<String>, Error> {
    const RULE: &str = "Live-in register is killed in a predecessor";
    let module = Some(file).filter(|file| file.language == Language::Mir);
    let Some(Ok(module)) = module.map(|file| file.module(0)) else {
        return Ok(None);
    };
    let (target, verifier) = (
        cx.llvm.describe(&file.args)?,
        Verifier::default().strict(true),
    );
    let mut errors = module
        .functions
        .iter()
        .flat_map(|function| verifier.function(function, &target));
    Ok(errors
        .find(|error| error.message == RULE)
        .map(|error| error.to_string()))
}

/// The reproducer carries the wrong code, and fails for as long as LLVM makes just that. MIR does
/// not record the order of use lists, so a run straight through may make other code than the two
/// runs that were checked.
fn demonstrate(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
) -> Result<Vec<Demonstration>, Error> {
    let args = file.with_triple().args;
    let mut ways: Vec<(Vec<Step>, Compile)> = Vec::new();
    for Stretch { lowering, steps } in Stretch::all(cx, &args)? {
        for (pass, checked) in steps
            .iter()
            .filter(|(pass, _)| pass.description == failure.signature.pass)
        {
            let Some(lowering) = &lowering else {
                ways.push((Vec::new(), Compile::new(checked.words())));
                continue;
            };
            let straight = Compile::new(args.stopping(Boundary::After(pass)).words());
            let resumed = Compile::new(lowering.words()).then(checked.words());
            ways.push((Vec::new(), straight.clone()));
            ways.push((vec![straight.into()], resumed));
        }
    }
    let after = failure.comparison.iter().map(|code| &*code.right.text);
    let code = String::from_iter(["body: |\n"].into_iter().chain(after));
    let demonstration = |(steps, last)| Demonstration::of_wrong_code(steps, last, &code, failure);
    Ok(ways.into_iter().map(demonstration).collect())
}

/// The worst outcome among the functions.
fn compare(before: &Module, after: &str, target: &Description) -> Outcome {
    let Ok(after) = Module::parse(after) else {
        return Outcome::Unknown("mirfuzz cannot read the output");
    };
    let mut worst = Outcome::Same;
    for function in &before.functions {
        let outcome = after.function(&function.name);
        match outcome.map(|after| value_flow::compare(function, after, target)) {
            Some(Outcome::Same) => {}
            Some(wrong @ Outcome::Wrong(_)) => return wrong,
            unknown => worst = unknown.unwrap_or(Outcome::Unknown("a function is missing")),
        }
    }
    worst
}

fn unknown(reason: &str) -> Judgement {
    Judgement::Skipped(format!("unknown: {reason}"))
}

fn suspicion(fault: &Fault) -> Suspicion {
    Suspicion {
        instruction: Some(fault.instruction.clone()),
        ..Suspicion::new(Oracle::ValueFlow, fault.title, format!("{fault}\n"))
    }
}

fn failure(pass: &str, fault: &Fault, before: &str, after: &str) -> Failure {
    let comparison = code::around(pass, &unlabelled(before), &unlabelled(after));
    Failure {
        comparison: Some(comparison),
        ..suspicion(fault).blaming(Some(pass))
    }
}

fn unlabelled(mir: &str) -> String {
    let mut pieces = code::body(mir).split(" debug-instr-number ");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        text.trim_end_matches(',').to_owned() + rest
    })
}
