//! Optimised code does what unoptimised code does.
//!
//! A generated program, as instruction selection leaves it, is compiled with `-O0` and with the
//! case's options. Both are run on the same inputs. Programs are well defined, so the result, the
//! memory, the stack pointer and the callee-saved registers must agree.

mod cases;
mod difference;
mod driver;
mod machines;
mod narrow;
mod reduce;

use std::path::PathBuf;

use mirfuzz_finding::script::{Compile, DRIVER_LINE, Input, Step, View};
use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_generator::Target;
use mirfuzz_llvm::{Args, Llvm};

use super::{Definition, Traits};
use crate::reproducer::{Demonstration, Evidence};
use crate::{Batch, Context, Error, Judgement, Obstacle, Suspicion, code, places, runner};
use driver::Driver;
use machines::{MACHINES, Machine};

pub(super) const DEFINITION: Definition = Definition {
    traits: Traits {
        share: 2,
        covers: |target| {
            Machine::of(target).is_some_and(|machine| !machine.subtargets().is_empty())
        },
        runs_code: true,
        ..Traits::USUAL
    },
    require,
    cases: Some(cases::generate),
    prepare: |_, batch| Ok(batch.with_args(batch.args.without(&["filetype"]))),
    blame,
    witness: |_, batch, index| Ok(with_driver(batch, index)),
    demonstrate,
    reduce: reduce::program,
    ..Definition::new(Oracle::Execution, judge)
};

/// The programs that the `execution` oracle needs, each with where it is.
pub fn tools(llvm: &Llvm) -> Vec<(&'static str, Option<PathBuf>)> {
    let is_built =
        |name| Target::named(name).is_some_and(|target| target.is_among(llvm.architectures()));
    let machines = MACHINES.iter().filter(|machine| is_built(machine.target));
    let emulators = machines.filter_map(|machine| machine.emulator.first().copied());
    let tools = [driver::LINKER].into_iter().chain(emulators);
    tools.map(|tool| (tool, llvm.tool(tool))).collect()
}

fn require(cx: Context<'_>) -> Result<(), Error> {
    if let Some(option) = cases::subtarget(cx.options).words().first() {
        return Err(Obstacle::OtherSubtarget(option.clone()).to(Oracle::Execution));
    }
    let missing = tools(cx.llvm)
        .into_iter()
        .filter(|(_, path)| path.is_none());
    match Vec::from_iter(missing.map(|(tool, _)| tool.to_owned())) {
        missing if missing.is_empty() => Ok(()),
        missing => Err(Obstacle::MissingTools(missing).to(Oracle::Execution)),
    }
}

fn minimal(cx: Context<'_>, args: &Args) -> Result<Args, Error> {
    let subtarget = cases::subtarget(args);
    Ok(subtarget
        .with("-O0")
        .starting(places::end_of_selection(cx, &subtarget)?))
}

fn judge(cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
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
    let expected = driver.behaviours(&batch.with_args(minimal(cx, &batch.args)?))?;
    let judgement = |runs| {
        let (Some(expected), Some(found)) = runs else {
            return Judgement::Skipped("llc fails or refuses".to_owned());
        };
        if !difference::keeps_convention(&expected) {
            return Judgement::Skipped("unknown: the minimal code fails too".to_owned());
        }
        difference::between(&expected, &found, machine).map_or(Judgement::Passed, |difference| {
            Suspicion::new(Oracle::Execution, difference.title, difference.account).into()
        })
    };
    Ok(expected
        .into_iter()
        .zip(driver.behaviours(batch)?)
        .map(judgement)
        .collect())
}

fn blame(cx: Context<'_>, file: &Batch, mut suspicion: Suspicion) -> Result<Judgement, Error> {
    let unrepeated = || {
        Ok(Judgement::Skipped(
            "unknown: the difference does not repeat".to_owned(),
        ))
    };
    let (Ok(case), Some(machine)) = (cases::runnable(cx, file)?, cases::machine(&file.args)) else {
        return unrepeated();
    };
    let minimal = minimal(cx, &case.args)?;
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
    let culprit = narrow::culprit(cx, &driver, &case, (&minimal, &expected))?;
    let code = culprit.pass.as_ref().zip(culprit.code);
    suspicion.comparison = code
        .map(|(pass, (before, after))| code::around(pass, code::body(&before), code::body(&after)));
    Ok(suspicion.blaming(culprit.pass.as_deref()).into())
}

/// A unit's file, which ends with the driver in comments.
fn with_driver(batch: &Batch, index: usize) -> Batch {
    let mut file = batch.alone(index);
    if let Some(machine) = cases::machine(&batch.args) {
        let text = &mut file.units[0].text;
        let number = runner::documents(text).find_map(|(name, _)| driver::function_number(name));
        let number = number.or_else(|| driver::function_number(&batch.units[index].name));
        let own = text
            .lines()
            .filter(|line| !line.starts_with(DRIVER_LINE.trim_end()));
        *text = own.flat_map(|line| [line, "\n"]).collect();
        for line in driver::source(machine, number.into_iter()).lines() {
            file.units[0].text += format!("{DRIVER_LINE}{line}").trim_end();
            file.units[0].text += "\n";
        }
    }
    file
}

fn demonstrate(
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
        object(&minimal(cx, &file.args)?).writing("minimal.o"),
        object(&cases::subtarget(&file.args))
            .reading(Input::Driver)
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
