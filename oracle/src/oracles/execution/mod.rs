//! Optimised code does what unoptimised code does.
//!
//! A generated program, as instruction selection leaves it, is compiled with `-O0` and with the
//! case's options. Both are run on the same inputs. Programs are well defined, so the result, the
//! memory, the stack pointer and the callee-saved registers must agree. Some cases start from IR, so
//! that the [selectors] are compared too.

pub mod cases;
pub mod comment;
mod difference;
pub mod driver;
pub mod machines;
mod narrow;

pub mod selectors;

use std::path::PathBuf;

use mirfuzz_finding::script::{Compile, DRIVER, Input, Step, View};
use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_llvm::{Args, Language, Llvm};

use crate::Property;
use crate::demonstration::{Demonstration, Evidence};
use crate::{Batch, Context, Error, Judgement, Obstacle, Suspicion, code, runner};
use driver::Driver;
use machines::{MACHINES, Machine};

pub(super) struct Execution;

impl Property for Execution {
    fn require(&self, cx: Context<'_>) -> Result<(), Error> {
        if let Some(option) = cases::subtarget(cx.options).words().first() {
            return Err(Obstacle::OtherSubtarget(option.clone()).to(Oracle::Execution));
        }
        // A machine whose emulator is missing has no cases, and `doctor` names it.
        let is_built = |machine: &&Machine| machine.target().is_among(cx.llvm.architectures());
        let can_run = MACHINES
            .iter()
            .filter(is_built)
            .any(|machine| machine.is_at_hand(cx.llvm));
        if can_run && cx.llvm.tool(driver::LINKER).is_some() {
            return Ok(());
        }
        let missing = tools(cx.llvm)
            .into_iter()
            .filter(|(_, path)| path.is_none());
        let missing = missing.map(|(tool, _)| tool.to_owned()).collect();
        Err(Obstacle::MissingTools(missing).to(Oracle::Execution))
    }

    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        let batch = &match cases::runnable(cx, batch)? {
            Ok(own) => own,
            Err(reason) => {
                return Ok(vec![
                    Judgement::Invalid(reason.to_owned());
                    batch.units.len()
                ]);
            }
        };
        let Some(machine) = cases::machine(&batch.args).filter(|_| !batch.units.is_empty()) else {
            return Ok(Vec::new());
        };
        let driver = Driver::new(cx, machine, &cases::subtarget(&batch.args))?;
        let expected = driver.behaviours(&batch.with_args(minimal(cx, batch)?))?;
        let judgement = |runs| {
            let (Some(expected), Some(found)) = runs else {
                return Judgement::Skipped("llc fails or refuses".to_owned());
            };
            if !difference::keeps_convention(&expected, machine) {
                return Judgement::Skipped("unknown: the minimal code fails too".to_owned());
            }
            difference::between(&expected, &found, machine).map_or(
                Judgement::Passed,
                |difference| {
                    Suspicion::new(Oracle::Execution, difference.title, difference.account).into()
                },
            )
        };
        Ok(expected
            .into_iter()
            .zip(driver.behaviours(batch)?)
            .map(judgement)
            .collect())
    }

    fn blame(
        &self,
        cx: Context<'_>,
        file: &Batch,
        mut suspicion: Suspicion,
    ) -> Result<Judgement, Error> {
        let unrepeated = || {
            Ok(Judgement::Skipped(
                "unknown: the difference does not repeat".to_owned(),
            ))
        };
        let (Ok(case), Some(machine)) = (cases::runnable(cx, file)?, cases::machine(&file.args))
        else {
            return unrepeated();
        };
        let minimal = minimal(cx, &case)?;
        // Code that the verifier rejects, on either side, proves nothing.
        for args in [&minimal, &case.args] {
            let verified = case.with_args(args.verifying().with("-filetype=null"));
            if let Err(halt) = runner::output(cx, &verified)? {
                return Ok(halt.as_prerequisite());
            }
        }
        let driver = Driver::new(cx, machine, &cases::subtarget(&case.args))?;
        let Some(expected) = driver
            .behaviours(&case.with_args(minimal.clone()))?
            .pop()
            .flatten()
        else {
            return unrepeated();
        };
        if let Some(pass) = narrow::curbed(cx, &driver, &case, &expected)? {
            return Ok(suspicion.blaming(Some(&pass)).into());
        }
        if case.language == Language::Ir {
            return match after_shared_selection(cx, &case)? {
                Some(judgement) => Ok(judgement),
                None => {
                    let selector = selectors::culprit(cx, &driver, &case, &expected)?;
                    Ok(suspicion.blaming(Some(&selector)).into())
                }
            };
        }
        let culprit = narrow::culprit(cx, &driver, &case, (&minimal, &expected))?;
        let code = culprit.pass.as_ref().zip(culprit.code);
        suspicion.comparison = code.map(|(pass, (before, after))| {
            code::around(pass, code::body(&before), code::body(&after))
        });
        Ok(suspicion.blaming(culprit.pass.as_deref()).into())
    }

    fn demonstrate(
        &self,
        cx: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        let Some(machine) = cases::machine(&file.args) else {
            return Ok(Vec::new());
        };
        let object = |args: &Args| Compile::new(args.with("-filetype=obj").words());
        let owned = |words: &[&str]| Vec::from_iter(words.iter().map(|&word| word.to_owned()));
        let execute = |name: &str| Step::Execute {
            name: name.to_owned(),
            link: owned(&[machine.link, &["--defsym=first=0"]].concat()),
            emulator: owned(machine.emulator),
        };
        let mut steps = vec![
            object(&file.args).writing("optimised.o"),
            object(&minimal(cx, file)?).writing("minimal.o"),
            object(&cases::subtarget(&file.args))
                .reading(match file.language {
                    Language::Mir => Input::Driver,
                    Language::Ir => Input::DriverInIr,
                })
                .writing("driver.o"),
            execute("minimal"),
            execute("optimised"),
        ];
        let evidence = if difference::is_death(&failure.signature.title) {
            Evidence::Death
        } else {
            steps.push(Step::compare(View::Bytes, "minimal.out", "optimised.out"));
            Evidence::Difference
        };
        Ok(vec![Demonstration::new(steps, evidence)])
    }

    fn prepare(&self, _: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        Ok(batch.with_args(batch.args.without(&["filetype"])))
    }

    fn witness(&self, _: Context<'_>, batch: &Batch, index: usize) -> Result<Batch, Error> {
        Ok(with_driver(batch, index))
    }

    fn runs_code(&self) -> bool {
        true
    }

    fn shows_in_ir(&self) -> bool {
        true
    }
}

/// The programs that the `execution` oracle needs, each with where it is.
pub fn tools(llvm: &Llvm) -> Vec<(&'static str, Option<PathBuf>)> {
    let is_built = |machine: &&Machine| machine.target().is_among(llvm.architectures());
    let machines = MACHINES.iter().filter(is_built);
    let emulators = machines.filter_map(|machine| machine.emulator.first().copied());
    let tools = [driver::LINKER].into_iter().chain(emulators);
    tools.map(|tool| (tool, llvm.tool(tool))).collect()
}

/// The command of the side that is taken to be right.
fn minimal(cx: Context<'_>, case: &Batch) -> Result<Args, Error> {
    match case.language {
        Language::Mir => cases::after_selection(cx, &cases::subtarget(&case.args).with("-O0")),
        Language::Ir => Ok(selectors::minimal(&case.args)),
    }
}

/// The failure of a case in IR, if it also fails where both sides share one selection.
fn after_shared_selection(cx: Context<'_>, case: &Batch) -> Result<Option<Judgement>, Error> {
    let (text, words) = (case.text(), case.args.words().iter());
    let args = Args::new(words.filter(|word| !selectors::is_option(word)));
    let listing = cases::number_in(&text).zip(cases::listing(&case.args, &text));
    let (selected, _) =
        cases::select(cx, &cases::after_selection(cx, &args)?, listing.into_iter())?;
    match Execution.judge(cx, &selected)?.pop() {
        Some(Judgement::Suspect(suspicion)) => Execution.blame(cx, &selected, *suspicion).map(Some),
        _ => Ok(None),
    }
}

/// A unit's file, which ends with the driver in comments.
pub fn with_driver(batch: &Batch, index: usize) -> Batch {
    let mut file = batch.alone(index);
    if let Some(machine) = cases::machine(&batch.args) {
        let start = format!("{} {DRIVER}", comment::sign(batch.language));
        let text = &mut file.units[0].text;
        let source = driver::source(machine, cases::number_in(text).into_iter());
        let own = text.lines().filter(|line| !line.starts_with(&start));
        let driver = source.lines().map(|line| format!("{start} {line}"));
        let lines = own.map(str::to_owned).chain(driver);
        *text = lines
            .map(|line| line.trim_end().to_owned() + "\n")
            .collect();
    }
    file
}
