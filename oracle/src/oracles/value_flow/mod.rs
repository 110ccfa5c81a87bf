//! Passes leave a function with the same effects on the same values.
//!
//! The property, and why its check is sound, are in [`mirfuzz_value_flow`]. LLVM lowers the
//! input to the start of each [`Stretch`] of passes. The checker labels the code there, and compares
//! that with what the passes make of it. A fault is traced to the first pass after which it shows,
//! and counts only if the checker covers that pass and the [control run](control) does not excuse it.

mod reproducer;
mod stretch;

use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_llvm::{Args, Boundary, Language, Pass};
use mirfuzz_mir::{Function, Module, Outline};
use mirfuzz_value_flow::{Checker, Comparison, Fault, label};

use super::{print_mir, require_tables, skipped};
use crate::Property;
use crate::demonstration::Demonstration;
use crate::misprints::{readable, respelled_module};
use crate::runner::{self, Survivors, survivors};
use crate::unchecked_rules::{FALSE_KILL, broken};
use crate::{Batch, Context, Error, Halt, Judgement, Suspicion, code, control};
pub use stretch::Stretch;

pub(super) struct ValueFlow;

/// A file of so many bytes takes longer to compile than `llc` to start.
const LONG: usize = 50_000;

/// For each function, by its name.
type Comparisons = Vec<(String, Comparison)>;

impl Property for ValueFlow {
    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        let batch = &batch.with_triple();
        let mut stretches = Stretch::all(cx, &batch.args)?;
        // Generated code is there for one stretch, and not for the scheduler within it too.
        stretches.truncate(if batch.is_file() { usize::MAX } else { 1 });
        if stretches.is_empty() {
            return Ok(skipped(
                batch,
                "the command has no pass that the checker covers",
            ));
        }
        let mut by_unit = vec![Vec::new(); batch.units.len()];
        let is_long = batch.is_module() || batch.is_file() && batch.text().len() > LONG;
        // The last two, since one stretch may lie within another.
        let mut latest: Vec<(&Stretch, Batch)> = Vec::new();
        for stretch in &stretches {
            // To lower a module from its start again and again would take most of the time. A fault
            // counts only once it has shown that way too.
            let resumed = latest
                .iter()
                .rfind(|(earlier, _)| earlier.is_before(stretch) && earlier.can_be_resumed());
            let (own, printed) = match resumed {
                Some((earlier, file)) => {
                    stretch.judge(cx, file, stretch.lowering_after(earlier))?
                }
                None => stretch.judge(cx, batch, stretch.lowering_of(batch))?,
            };
            let is_within = latest
                .last()
                .is_some_and(|(last, _)| !last.is_before(stretch));
            if is_long && !is_within {
                let target = cx.llvm.describe(&batch.args)?;
                latest.drain(..latest.len().saturating_sub(1));
                latest.extend(printed.into_iter().map(|module| {
                    let text = respelled_module(module, &target);
                    (stretch, batch.with_mir(batch.args.clone(), text))
                }));
            }
            by_unit
                .iter_mut()
                .zip(own)
                .for_each(|(judgements, next)| judgements.push(next));
        }
        Ok(by_unit
            .into_iter()
            .map(|judgements| worst(&stretches, judgements))
            .collect())
    }

    fn blame(&self, cx: Context<'_>, file: &Batch, _: Suspicion) -> Result<Judgement, Error> {
        let file = &file.alone(0).with_triple();
        if file.language == Language::Mir
            && let Ok(module) = file.module(0)
            && let Some(reason) = broken(cx, file, &module, &[FALSE_KILL])?
        {
            return Ok(Judgement::Invalid(reason));
        }
        let mut result = unknown("the fault does not repeat");
        for stretch in Stretch::all(cx, &file.args)? {
            match stretch.blame(cx, file)? {
                Judgement::Passed => {}
                failed @ Judgement::Failed(_) => return Ok(failed),
                other => result = other,
            }
        }
        Ok(result)
    }

    fn checked_passes(&self, cx: Context<'_>, file: &Batch) -> Result<Vec<String>, Error> {
        Ok(names(&Stretch::all(cx, &file.with_triple().args)?))
    }

    fn takes_parts(&self) -> bool {
        true
    }

    fn require(&self, cx: Context<'_>) -> Result<(), Error> {
        require_tables(cx, Oracle::ValueFlow)
    }

    fn prepare(&self, cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        print_mir(cx, batch.with_named_locals())
    }

    fn demonstrate(
        &self,
        cx: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        reproducer::demonstrate(cx, file, failure)
    }
}

/// Of the judgements on each stretch. It is `Passed` only if all are.
fn worst(stretches: &[Stretch], mut judgements: Vec<Judgement>) -> Judgement {
    let open = judgements.iter().position(|one| *one != Judgement::Passed);
    let Some(index) = judgements.iter().position(Judgement::is_bad).or(open) else {
        return Judgement::Passed;
    };
    let those = |wanted: bool| {
        let all = stretches.iter().zip(&judgements);
        let all = all.filter(|(_, judgement)| (**judgement == Judgement::Passed) == wanted);
        names(all.map(|(stretch, _)| stretch))
    };
    let (unchecked, mut passed) = (those(false), those(true));
    passed.retain(|name| !unchecked.contains(name));
    match judgements.swap_remove(index) {
        Judgement::Skipped(reason) if !passed.is_empty() => Judgement::Skipped(format!(
            "{reason}\n    not checked: {}\n    passed: {}",
            unchecked.join(", "),
            passed.join(", ")
        )),
        judgement => judgement,
    }
}

/// Each once, in the order in which they first run.
fn names<'a>(stretches: impl IntoIterator<Item = &'a Stretch>) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for name in stretches.into_iter().flat_map(Stretch::names) {
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
    }
    names
}

impl Stretch {
    /// Only what LLVM has printed is spelled as its output will be, so a file is at least loaded.
    fn lowering_of(&self, batch: &Batch) -> Option<Args> {
        let loading = batch
            .is_file()
            .then(|| batch.args.loading().with("-simplify-mir"));
        self.lowering.clone().or(loading)
    }

    /// Each unit that gets to the start of the stretch, labelled there. The others get their judgement.
    fn labelled(
        &self,
        cx: Context<'_>,
        batch: &Batch,
        lowering: Option<Args>,
    ) -> Result<Survivors<Module>, Error> {
        let (mut judgements, inputs) = survivors(match lowering {
            Some(lowering) => runner::outputs(cx, &batch.with_args(lowering))?,
            None => (batch.units.iter().map(|unit| Ok(unit.text.clone()))).collect(),
        });
        let (target, mut labelled) = (cx.llvm.describe(&batch.args)?, Vec::new());
        for (index, text) in inputs {
            match Module::parse(&text) {
                Ok(mut module) => {
                    for function in &mut module.functions {
                        label(function, &target);
                    }
                    labelled.push((index, module));
                }
                Err(error) => judgements[index] = unknown(&error.message),
            }
        }
        Ok((judgements, labelled))
    }

    /// With what the passes have printed.
    fn judge(
        &self,
        cx: Context<'_>,
        batch: &Batch,
        lowering: Option<Args>,
    ) -> Result<(Vec<Judgement>, Vec<Module>), Error> {
        let (mut judgements, labelled) = self.labelled(cx, batch, lowering)?;
        let target = cx.llvm.describe(&batch.args)?;
        let texts = labelled
            .iter()
            .map(|(index, module)| (*index, readable(module.clone(), &target)));
        let inputs = batch.continued(self.whole().clone(), texts.collect());
        let shared = batch.prelude.as_ref().map(|prelude| {
            let definitions = batch.units.iter().flat_map(|unit| ["\n", &unit.ir]);
            let ir = Some(String::from_iter(
                std::iter::once(&**prelude).chain(definitions),
            ));
            Outline::of(&Module {
                ir,
                ..Module::default()
            })
        });
        let mut printed = Vec::new();
        for ((index, before), run) in labelled.iter().zip(runner::outputs(cx, &inputs)?) {
            judgements[*index] = match run {
                Ok(after) => {
                    let after = Module::parse(&after).ok();
                    let comparisons = self.compare(cx, before, shared.as_ref(), after.as_ref())?;
                    printed.extend(after);
                    self.judgement(cx, comparisons)
                }
                Err(halt) => labelled_run(&halt),
            };
        }
        Ok((judgements, printed))
    }

    /// A function that cannot be followed is left unchecked, if any other can.
    fn judgement(&self, cx: Context<'_>, comparisons: Comparisons) -> Judgement {
        if let Some(fault) = first_fault(&comparisons) {
            let wrong = comparisons
                .iter()
                .filter(|(_, one)| matches!(one, Comparison::Wrong(_)));
            let functions = wrong.map(|(name, _)| name.clone()).collect();
            return Suspicion {
                functions,
                ..suspicion(fault)
            }
            .into();
        }
        let is_any_same = comparisons.iter().any(|(_, one)| *one == Comparison::Same);
        for (name, comparison) in comparisons {
            match comparison {
                Comparison::Unknown(reason) if !is_any_same => return unknown(reason),
                Comparison::Unknown(reason) => {
                    cx.leave_unchecked(&name, &format!("in {}, {reason}", self.first().argument))
                }
                _ => {}
            }
        }
        Judgement::Passed
    }

    /// Finds the pass after which a fault first shows in a batch of one unit, if one does.
    fn blame(&self, cx: Context<'_>, file: &Batch) -> Result<Judgement, Error> {
        let Some((_, mut before)) = self.labelled(cx, file, self.lowering_of(file))?.1.pop() else {
            return Ok(Judgement::Passed);
        };
        let mut previous = before.to_string();
        let text = readable(before.clone(), &*cx.llvm.describe(&file.args)?);
        for step @ (pass, args) in &self.steps {
            // LLVM lists passes that it has not registered, and cannot stop after those.
            if !self.covers(pass) && !cx.llvm.can_run(args)? {
                continue;
            }
            // Code that the verifier rejects is the `verifier` oracle's finding.
            let verified = file.continued(args.verifying(), vec![(0, text.clone())]);
            let after = match runner::output(cx, &verified)? {
                Ok(after) => after,
                Err(halt) => return Ok(labelled_run(&halt)),
            };
            let parsed = Module::parse(&after).ok();
            if first_fault(&self.compare(cx, &before, None, parsed.as_ref())?).is_none() {
                previous = after;
                continue;
            }
            let distorted = self.distorted(cx, file, before.ir.as_deref(), step)?;
            (before.functions)
                .retain(|function| !distorted.iter().any(|name| function.name == **name));
            let comparisons = self.compare(cx, &before, None, parsed.as_ref())?;
            let Some(fault) = first_fault(&comparisons) else {
                return Ok(Judgement::Skipped(control::LOST_STATE.to_owned()));
            };
            return Ok(match broken(cx, file, &before, &[FALSE_KILL])? {
                Some(reason) => unknown(&format!("before {}: {reason}", self.first().argument)),
                None if self.covers(pass) => {
                    failure(&pass.description, fault, &previous, &after).into()
                }
                None => unknown(&format!("{} changes operands", pass.argument)),
            });
        }
        Ok(Judgement::Passed)
    }

    /// The functions of which MIR loses something that the passes up to `last` need. A file of MIR may
    /// have lost it before mirfuzz saw it, and then its `ir` tells.
    fn distorted(
        &self,
        cx: Context<'_>,
        file: &Batch,
        ir: Option<&str>,
        (last, args): &(Pass, Args),
    ) -> Result<Vec<String>, Error> {
        let mut names = Vec::new();
        if let Some(lowering) = &self.lowering {
            names = control::distorted(cx, &file.with_args(lowering.clone()), args)?;
        }
        if let Some(ir) = ir.filter(|_| file.language == Language::Mir) {
            let (whole, start) = (args.unsliced(), Boundary::Before(self.first()));
            let lowering = Batch::file(whole.stopping(start), Language::Ir, ir);
            let rest = whole.starting(start).stopping(Boundary::After(last));
            names.extend(control::distorted(cx, &lowering, &rest)?);
        }
        Ok(names)
    }

    /// `ir` is given where `before` does not hold its own.
    fn compare(
        &self,
        cx: Context<'_>,
        before: &Module,
        ir: Option<&Outline>,
        after: Option<&Module>,
    ) -> Result<Comparisons, Error> {
        let own = Outline::of(before);
        let ir = ir.unwrap_or(&own);
        let compare = |function: &Function| {
            let target = cx
                .llvm
                .describe_function(self.whole(), ir, &function.name)?;
            let comparison = match after.map(|after| after.function(&function.name)) {
                Some(Some(after)) if after == function => Comparison::Same,
                Some(Some(after)) => Checker::new(&target, self.changes)
                    .with_ir(ir)
                    .compare(function, after),
                Some(None) => Comparison::Unknown("a function is missing"),
                None => Comparison::Unknown("mirfuzz cannot read the output"),
            };
            Ok((function.name.to_string(), comparison))
        };
        before.functions.iter().map(compare).collect()
    }
}

fn first_fault(comparisons: &Comparisons) -> Option<&Fault> {
    comparisons
        .iter()
        .find_map(|(_, comparison)| match comparison {
            Comparison::Wrong(fault) => Some::<&Fault>(fault),
            _ => None,
        })
}

/// Labels are the numbers of debug information, which a back end that has none need not keep right.
fn labelled_run(halt: &Halt) -> Judgement {
    match halt {
        Halt::Failed(failure, _) if failure.signature.title.ends_with("value tracking number") => {
            unknown("a pass leaves a label on an instruction that may not have it")
        }
        halt => halt.as_resumption(),
    }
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
    let [before, after] = [before, after].map(reproducer::unlabelled);
    Failure {
        comparison: Some(code::around(pass, &before, &after)),
        ..suspicion(fault).blaming(Some(pass))
    }
}
