//! Passes that only move values about leave each instruction reading the values that it read.
//!
//! LLVM first lowers the input to where such passes start. The checker labels the instructions
//! there, and compares that with what the passes make of it. A fault is traced to the first pass
//! after which it shows, and counts only if that pass is one whose every step the checker models.

use std::ops::Range;

use mirfuzz_finding::{Failure, Oracle, Signature};
use mirfuzz_generator::{Setup, Stop};
use mirfuzz_llvm::{Args, Pass};
use mirfuzz_mir::Module;
use mirfuzz_mir::target::Description;
use mirfuzz_verifier::value_flow::{self, Fault, Outcome};

use super::{Definition, print_mir, survivors};
use crate::misprints::readable;
use crate::slice::{Places, STARTS, STOPS};
use crate::{Batch, Error, Harness, Verdict, code};

pub(super) const DEFINITION: Definition = Definition {
    share: 4,
    cases: Some(cases),
    prepare: print_mir,
    run_lines,
    ..Definition::new(Oracle::ValueFlow, judge)
};

const COVERED: &[&str] = &[
    "register-coalescer",
    "rename-independent-subregs",
    "greedy",
    "regallocbasic",
    "regallocfast",
    "virtregrewriter",
    "stack-slot-coloring",
    "si-lower-sgpr-spills",
    "machine-cp",
];
/// Passes that rewrite too much to be followed. What comes before them and after them is checked apart.
const REWRITING: &[&str] = &[
    "amdgpu-pre-ra-optimizations",
    "si-wqm",
    "riscv-insert-vsetvli",
    "prologepilog",
];
/// After this pass, copies are instructions of the target.
const COPY_LOWERING: &str = "postrapseudos";
/// These keep LLVM from rewriting instructions, which the checker cannot follow.
const PLAIN_CODE: &[&str] = &["-disable-spill-fusing"];

fn is_covered(pass: &Pass) -> bool {
    COVERED.contains(&&*pass.argument)
}

/// The runs of passes within `slice` that are checked as one, in order.
fn runs(passes: &[Pass], slice: Range<usize>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut is_open = false;
    for (index, pass) in passes.iter().enumerate() {
        match runs.last_mut() {
            _ if pass.argument == COPY_LOWERING => break,
            _ if REWRITING.contains(&&*pass.argument) => is_open = false,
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

fn cases(harness: &Harness, setup: &Setup, functions: &[&[u8]]) -> Result<Batch, Error> {
    let mut batch = harness.generate(setup, functions)?;
    for &option in PLAIN_CODE {
        if harness.has_option(option)? {
            batch.args = batch.args.with(option);
        }
    }
    let pipeline = harness.llvm.pipeline(&batch.args)?;
    let passes = &pipeline.passes;
    let runs = runs(passes, 0..passes.len());
    let allocated = Places(&pipeline).allocated();
    // The run after frame lowering is one pass, for which the function is compiled once more.
    let goes_on = matches!(setup.slice.stop, Stop::Anywhere | Stop::AfterOnePass);
    let run = runs.iter().rfind(|run| goes_on || run.start < allocated);
    if let Some(run) = run {
        let last = &passes[run.end - 1];
        batch.args = batch.args.with(format!("-stop-after={last}"));
    }
    Ok(batch)
}

/// Passes that are checked as one.
struct Stretch {
    /// The command that takes the input to their start, unless it is there.
    lowering: Option<Args>,
    /// Each pass, with the command that runs from the start to the end of that pass.
    steps: Vec<(Pass, Args)>,
}

impl Stretch {
    fn all(harness: &Harness, args: &Args) -> Result<Vec<Stretch>, Error> {
        let args = args.without(&["filetype"]).with("-simplify-mir");
        if args.has("passes") || args.has("mcp-use-is-copy-instr") {
            return Ok(Vec::new());
        }
        if args.has("run-pass") {
            return Ok(Vec::from_iter(Stretch::listed(harness, &args)));
        }
        let pipeline = harness.llvm.pipeline(&args)?;
        let passes = &pipeline.passes;
        let slice = pipeline.slice(&args);
        let stretch = |run: Range<usize>| {
            let (args, first) = (args.without(STOPS), &passes[run.start]);
            let resumed = args.without(STARTS).with(format!("-start-before={first}"));
            let step = |pass: &Pass| (pass.clone(), resumed.with(format!("-stop-after={pass}")));
            Stretch {
                lowering: (run.start > slice.start)
                    .then(|| args.with(format!("-stop-before={first}"))),
                steps: passes[run].iter().map(step).collect(),
            }
        };
        Ok(runs(passes, slice.clone())
            .into_iter()
            .map(stretch)
            .collect())
    }

    /// The passes of `-run-pass`.
    fn listed(harness: &Harness, args: &Args) -> Option<Stretch> {
        let lists = args.values("run-pass");
        let names: Vec<&str> = lists.flat_map(|list| list.split(',')).collect();
        let last = names.iter().rposition(|name| COVERED.contains(name))?;
        let known = harness.llvm.pipeline(args).unwrap_or_default().passes;
        let step = |index: usize| {
            let argument = names[index].to_owned();
            let known = known.iter().find(|pass| pass.argument == argument);
            let pass = Pass {
                description: known.map_or(&argument, |pass| &pass.description).clone(),
                argument,
                instance: 0,
            };
            (
                pass,
                args.with(format!("-run-pass={}", names[..=index].join(","))),
            )
        };
        Some(Stretch {
            lowering: None,
            steps: (0..=last).map(step).collect(),
        })
    }

    fn judge(
        &self,
        harness: &Harness,
        batch: &Batch,
        target: &Description,
    ) -> Result<Vec<Verdict>, Error> {
        let (mut verdicts, inputs) = survivors(match &self.lowering {
            Some(lowering) => harness.outputs(&batch.with_args(lowering.clone()))?,
            None => (batch.units.iter().map(|unit| Ok(unit.text.clone()))).collect(),
        });
        let mut labelled = Vec::new();
        for (index, text) in inputs {
            match Module::parse(&text) {
                Ok(mut module) => {
                    module.functions.iter_mut().for_each(value_flow::label);
                    labelled.push((index, module));
                }
                Err(error) => verdicts[index] = unknown(&error.message),
            }
        }
        let Some((last, whole)) = self.steps.last() else {
            return Ok(verdicts);
        };
        let texts = labelled
            .iter()
            .map(|(index, module)| (*index, readable(module.clone(), target)));
        let inputs = batch.continued(whole.clone(), texts.collect());
        for ((index, before), run) in labelled.iter().zip(harness.outputs(&inputs)?) {
            verdicts[*index] = match run
                .as_ref()
                .map(|after| (compare(before, after, target), after))
            {
                Ok((Outcome::Same, _)) => Verdict::Passed,
                Ok((Outcome::Unknown(reason), _)) => unknown(reason),
                Ok((Outcome::Wrong(_), _)) if batch.units.len() == 1 => {
                    self.blame(harness, &inputs, before, target)?
                }
                // It is traced to its pass when it is confirmed.
                Ok((Outcome::Wrong(fault), after)) => {
                    let sought = batch.sought.as_ref().map(|sought| &sought.pass);
                    let pass = sought.unwrap_or(&last.description);
                    failure(pass, &fault, &before.to_string(), after)
                }
                // The input was valid, so it is the `roundtrip` oracle's to say why this is not.
                Err(report) => match Verdict::of_prerequisite(report) {
                    Verdict::Invalid(reason) if self.lowering.is_some() => Verdict::Skipped(reason),
                    verdict => verdict,
                },
            };
        }
        Ok(verdicts)
    }

    /// Finds the pass that first shows the fault of a labelled batch of one unit.
    fn blame(
        &self,
        harness: &Harness,
        input: &Batch,
        before: &Module,
        target: &Description,
    ) -> Result<Verdict, Error> {
        let mut previous = before.to_string();
        for (pass, args) in &self.steps {
            // Code that the verifier rejects is the `verifier` oracle's finding.
            let verified = input.with_args(args.with("-verify-machineinstrs"));
            let after = match harness.output(&verified)? {
                Ok(after) => after,
                Err(report) => return Ok(Verdict::of_prerequisite(&report)),
            };
            match compare(before, &after, target) {
                Outcome::Wrong(fault) if is_covered(pass) => {
                    return Ok(failure(&pass.description, &fault, &previous, &after));
                }
                Outcome::Wrong(_) => {
                    return Ok(unknown(&format!("{} changes operands", pass.argument)));
                }
                _ => previous = after,
            }
        }
        Ok(unknown("the fault does not repeat"))
    }
}

fn judge(harness: &Harness, batch: &Batch) -> Result<Vec<Verdict>, Error> {
    let skipped = |reason: String| Ok(vec![Verdict::Skipped(reason); batch.units.len()]);
    let batch = &batch.with_triple();
    let stretches = Stretch::all(harness, &batch.args)?;
    if stretches.is_empty() {
        return skipped("the command has no pass that the checker covers".to_owned());
    }
    let target = match harness.llvm.describe(&batch.args) {
        Ok(target) => target,
        Err(error @ mirfuzz_llvm::Error::Interrupted) => return Err(error.into()),
        Err(error) => return skipped(error.to_string()),
    };
    let mut verdicts = vec![Verdict::Passed; batch.units.len()];
    for stretch in stretches {
        for (verdict, next) in verdicts
            .iter_mut()
            .zip(stretch.judge(harness, batch, &target)?)
        {
            if *verdict == Verdict::Passed
                || verdict.failure().is_none() && next.failure().is_some()
            {
                *verdict = next;
            }
        }
    }
    Ok(verdicts)
}

/// MIR does not record the order of use lists, so a run straight through may not show the fault.
fn run_lines(harness: &Harness, batch: &Batch) -> Result<Vec<String>, Error> {
    let mut lines = vec![format!("llc {} -o - %s", batch.args)];
    for Stretch { lowering, steps } in Stretch::all(harness, &batch.with_triple().args)? {
        if let (Some(lowering), Some((_, checked))) = (lowering, steps.last()) {
            lines.extend([
                format!("llc {lowering} -o %t.before.mir %s"),
                format!("llc {checked} -o - %t.before.mir"),
            ]);
        }
    }
    Ok(lines)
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

fn unknown(reason: &str) -> Verdict {
    Verdict::Skipped(format!("unknown: {reason}"))
}

fn failure(pass: &str, fault: &Fault, before: &str, after: &str) -> Verdict {
    let labels = [format!("before {pass}"), format!("after {pass}")];
    let [before, after] = [before, after].map(unlabelled);
    Verdict::Failed(Box::new(Failure {
        signature: Signature::new(Oracle::ValueFlow, pass, fault.title),
        log: format!("{fault}\n"),
        instruction: Some(fault.instruction.clone()),
        comparison: Some(code::comparison(
            (&labels[0], &before),
            (&labels[1], &after),
        )),
    }))
}

fn unlabelled(mir: &str) -> String {
    let mut pieces = code::body(mir).split(" debug-instr-number ");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        text.trim_end_matches(',').to_owned() + rest
    })
}
