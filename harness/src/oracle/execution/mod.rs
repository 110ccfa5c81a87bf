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

use std::path::PathBuf;

use mirfuzz_finding::{Failure, Oracle, Signature};
use mirfuzz_generator::Target;
use mirfuzz_llvm::Args;

use super::Definition;
use crate::slice::END_OF_SELECTION;
use crate::{Batch, Error, Harness, Verdict, code};
pub(crate) use cases::{program, select};
use driver::Driver;
use machines::{MACHINES, Machine};

pub(super) const DEFINITION: Definition = Definition {
    share: 2,
    covers: |target| Machine::of(target).is_some_and(|machine| !machine.subtargets().is_empty()),
    cases: Some(cases::generate),
    obstacle,
    prepare: |_, batch| Ok(batch.with_args(batch.args.without(&["filetype"]))),
    witness: |_, batch, index| Ok(with_driver(batch, index)),
    run_lines,
    ..Definition::new(Oracle::Execution, judge)
};

const DRIVER_LINE: &str = "# DRIVER: ";

impl Harness {
    /// The programs that the `execution` oracle needs, each with where it is.
    pub fn execution_tools(&self) -> Vec<(&'static str, Option<PathBuf>)> {
        let architectures = self.llvm.architectures();
        let is_built =
            |name| Target::named(name).is_some_and(|target| target.is_among(architectures));
        let machines = MACHINES.iter().filter(|machine| is_built(machine.target));
        let emulators = machines.filter_map(|machine| machine.emulator.first().copied());
        let tools = [driver::LINKER].into_iter().chain(emulators);
        tools.map(|tool| (tool, self.llvm.tool(tool))).collect()
    }
}

fn obstacle(harness: &Harness) -> Option<String> {
    let tools = harness.execution_tools().into_iter();
    let missing = Vec::from_iter(tools.filter_map(|(tool, path)| path.is_none().then_some(tool)));
    let remedy = "on Debian: lld, qemu-user and qemu-system-arm";
    (!missing.is_empty()).then(|| format!("it needs {} ({remedy})", missing.join(", ")))
}

fn minimal(args: &Args) -> Args {
    cases::subtarget(args)
        .with("-O0")
        .with(format!("-start-after={END_OF_SELECTION}"))
}

fn judge(harness: &Harness, batch: &Batch) -> Result<Vec<Verdict>, Error> {
    if !batch.is_safe_to_run {
        return match cases::regenerated(harness, batch)? {
            Ok(own) => judge(harness, &own),
            Err(reason) => Ok(vec![Verdict::Invalid(reason.to_owned()); batch.units.len()]),
        };
    }
    let Some(machine) = cases::machine(&batch.args).filter(|_| !batch.units.is_empty()) else {
        return Ok(Vec::new());
    };
    let driver = Driver::new(harness, machine, &cases::subtarget(&batch.args))?;
    let minimal = minimal(&batch.args);
    let expected = driver.behaviours(&batch.with_args(minimal.clone()))?;
    let verdict = |runs| {
        let skipped = |reason: &str| Ok(Verdict::Skipped(reason.to_owned()));
        let (Some(expected), Some(found)) = runs else {
            return skipped("llc fails or refuses");
        };
        if !difference::keeps_convention(&expected) {
            return skipped("unknown: the minimal code fails too");
        }
        let Some(difference) = difference::between(&expected, &found, machine) else {
            return Ok(Verdict::Passed);
        };
        // A failure among others is traced to its pass when it is confirmed.
        let mut pass = batch
            .sought
            .as_ref()
            .map_or("llc", |sought| &sought.pass)
            .to_owned();
        let mut comparison = None;
        if batch.units.len() == 1 && batch.sought.is_none() {
            // Code that the verifier rejects, on either side, proves nothing.
            for args in [&minimal, &batch.args] {
                let verified = args.with("-verify-machineinstrs").with("-filetype=null");
                if let Err(report) = harness.output(&batch.with_args(verified))? {
                    return Ok(Verdict::of_prerequisite(&report));
                }
            }
            let culprit = narrow::culprit(harness, &driver, batch, (&minimal, &expected))?;
            pass = culprit.pass;
            comparison = culprit.code.map(|(before, after)| {
                let labels = [format!("before {pass}"), format!("after {pass}")];
                code::comparison(
                    (&labels[0], code::body(&before)),
                    (&labels[1], code::body(&after)),
                )
            });
        }
        Ok(Verdict::Failed(Box::new(Failure {
            signature: Signature::new(Oracle::Execution, &pass, difference.title),
            log: difference.account,
            instruction: None,
            comparison,
        })))
    };
    expected
        .into_iter()
        .zip(driver.behaviours(batch)?)
        .map(verdict)
        .collect()
}

/// A unit's file, which ends with the driver in comments.
pub(crate) fn with_driver(batch: &Batch, index: usize) -> Batch {
    let mut file = batch.alone(index);
    if let Some(machine) = cases::machine(&batch.args) {
        let number = driver::function_number(&batch.units[index].name);
        for line in driver::source(machine, number.into_iter()).lines() {
            file.units[0].text += format!("{DRIVER_LINE}{line}").trim_end();
            file.units[0].text += "\n";
        }
    }
    file
}

fn run_lines(_: &Harness, batch: &Batch) -> Result<Vec<String>, Error> {
    let (args, flags) = (&batch.args, cases::subtarget(&batch.args));
    let mut lines = vec![
        format!("llc {args} -filetype=obj -o %t.optimised.o %s"),
        format!("llc {} -filetype=obj -o %t.minimal.o %s", minimal(args)),
        format!("sed -n 's/^{DRIVER_LINE}//p' %s | llc {flags} -filetype=obj -o %t.driver.o"),
    ];
    let spaced = |words: &[&str]| String::from_iter(words.iter().flat_map(|word| [word, " "]));
    let (link, emulator) = cases::machine(args)
        .map(|machine| (spaced(machine.link), spaced(machine.emulator)))
        .unwrap_or_default();
    for side in ["minimal", "optimised"] {
        let objects = format!("%t.driver.o %t.{side}.o");
        lines.push(format!(
            "{} {link}--defsym=first=0 {objects} -o %t.{side}",
            driver::LINKER
        ));
        lines.push(format!("timeout 10 {emulator}%t.{side} > %t.{side}.out"));
    }
    lines.push("cmp %t.minimal.out %t.optimised.out".to_owned());
    Ok(lines)
}
