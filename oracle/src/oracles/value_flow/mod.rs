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
use mirfuzz_mir::{Module, Outline};
use mirfuzz_value_flow::{Checker, Comparison, Fault, label};
use mirfuzz_verifier::Verifier;

use super::{print_mir, require_tables, skipped};
use crate::Property;
use crate::demonstration::Demonstration;
use crate::misprints::readable;
use crate::runner::{self, Survivors, survivors};
use crate::{Batch, Context, Error, Judgement, Suspicion, code, control};
pub use stretch::Stretch;

pub(super) struct ValueFlow;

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
        for stretch in &stretches {
            for (judgements, next) in by_unit.iter_mut().zip(stretch.judge(cx, batch)?) {
                judgements.push(next);
            }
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
            && let Some(reason) = false_liveness(cx, file, &module)?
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

    fn require(&self, cx: Context<'_>) -> Result<(), Error> {
        require_tables(cx, Oracle::ValueFlow)
    }

    fn prepare(&self, cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        print_mir(cx, batch)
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
    /// Each unit that gets to the start of the stretch, labelled there. The others get their judgement.
    fn labelled(&self, cx: Context<'_>, batch: &Batch) -> Result<Survivors<Module>, Error> {
        // Only what LLVM has printed is spelled as its output will be.
        let loading = batch
            .is_file()
            .then(|| batch.args.loading().with("-simplify-mir"));
        let (mut judgements, inputs) = survivors(match self.lowering.clone().or(loading) {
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

    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        let (mut judgements, labelled) = self.labelled(cx, batch)?;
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
        for ((index, before), run) in labelled.iter().zip(runner::outputs(cx, &inputs)?) {
            judgements[*index] = match run {
                Ok(after) => match self.compare(cx, before, shared.as_ref(), &after)? {
                    Comparison::Same => Judgement::Passed,
                    Comparison::Unknown(reason) => unknown(reason),
                    Comparison::Wrong(fault) => suspicion(&fault).into(),
                },
                Err(halt) => halt.as_resumption(),
            };
        }
        Ok(judgements)
    }

    /// Finds the pass after which a fault first shows in a batch of one unit, if one does.
    fn blame(&self, cx: Context<'_>, file: &Batch) -> Result<Judgement, Error> {
        let Some((_, mut before)) = self.labelled(cx, file)?.1.pop() else {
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
                Err(halt) => return Ok(halt.as_resumption()),
            };
            if !matches!(
                self.compare(cx, &before, None, &after)?,
                Comparison::Wrong(_)
            ) {
                previous = after;
                continue;
            }
            let distorted = self.distorted(cx, file, before.ir.as_deref(), step)?;
            (before.functions)
                .retain(|function| !distorted.iter().any(|name| function.name == **name));
            let Comparison::Wrong(fault) = self.compare(cx, &before, None, &after)? else {
                return Ok(Judgement::Skipped(control::LOST_STATE.to_owned()));
            };
            return Ok(match false_liveness(cx, file, &before)? {
                Some(reason) => unknown(&format!("before {}: {reason}", self.first().argument)),
                None if self.covers(pass) => {
                    failure(&pass.description, &fault, &previous, &after).into()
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

    /// The worst among the functions. `ir` is given where `before` does not hold its own.
    fn compare(
        &self,
        cx: Context<'_>,
        before: &Module,
        ir: Option<&Outline>,
        after: &str,
    ) -> Result<Comparison, Error> {
        let Ok(after) = Module::parse(after) else {
            return Ok(Comparison::Unknown("mirfuzz cannot read the output"));
        };
        let (own, mut worst) = (Outline::of(before), Comparison::Same);
        let ir = ir.unwrap_or(&own);
        for function in &before.functions {
            let target = cx
                .llvm
                .describe_function(self.whole(), ir, &function.name)?;
            let checker = Checker::new(&target, self.changes).with_ir(ir);
            match after
                .function(&function.name)
                .map(|after| checker.compare(function, after))
            {
                Some(Comparison::Same) => {}
                Some(wrong @ Comparison::Wrong(_)) => return Ok(wrong),
                unknown => worst = unknown.unwrap_or(Comparison::Unknown("a function is missing")),
            }
        }
        Ok(worst)
    }
}

/// LLVM's verifier lets a register be killed in one block and live into the next. A pass that
/// believes the flag is not to blame.
fn false_liveness(cx: Context<'_>, file: &Batch, module: &Module) -> Result<Option<String>, Error> {
    const RULE: &str = "Live-in register is killed in a predecessor";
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
