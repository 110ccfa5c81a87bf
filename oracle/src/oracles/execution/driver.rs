//! The program around the functions: it is built, linked with them and run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use mirfuzz_finding::Oracle;
use mirfuzz_llvm::process::{self, Ending, Limits};
use mirfuzz_llvm::{Args, Confinement, Language};

use super::machines::Machine;
use crate::runner::{self, Want};
use crate::{Batch, Context, Error, Obstacle};

pub(super) const LINKER: &str = "ld.lld";
/// The driver knows this many functions by name.
pub const FUNCTIONS: usize = 128;
pub(super) const INPUTS: usize = 16;
pub(super) const SLOT_BYTES: usize = 8;
/// A function takes milliseconds, most of which QEMU spends translating it.
const RUN_TIME: Duration = Duration::from_secs(2);

pub(super) fn function_name(number: usize) -> String {
    format!("f{number}")
}

pub(super) fn function_number(name: &str) -> Option<usize> {
    (0..FUNCTIONS).find(|&number| function_name(number) == name)
}

/// What a function does on all inputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Behaviour {
    Returns { before: Vec<u8>, after: Vec<u8> },
    Dies(Ending),
}

/// The driver in LLVM IR, for the functions with these numbers.
pub(super) fn source(machine: &Machine, numbers: impl Iterator<Item = usize>) -> String {
    let quoted = |line: &str| line.replace('\\', r"\5C").replace('"', r"\22");
    let lines = machine
        .assembly
        .lines()
        .map(|line| format!("module asm \"{}\"\n", quoted(line)));
    let names = Vec::from_iter(numbers.map(function_name));
    let declarations = names
        .iter()
        .map(|name| format!("declare extern_weak i32 @{name}(ptr, i32)\n"));
    let table = Vec::from_iter(names.iter().map(|name| format!("ptr @{name}")));
    let table = format!(
        "@functions = constant [{} x ptr] [{}]\n",
        names.len(),
        table.join(", ")
    );
    let record = INPUTS * machine.state_bytes();
    let main = include_str!("drivers/main.ll")
        .replace("${WORDS}", &(record / size_of::<u32>()).to_string())
        .replace("${BYTES}", &record.to_string())
        .replace("${STATE_BYTES}", &machine.state_bytes().to_string())
        .replace("${FUNCTIONS}", &names.len().to_string());
    lines.chain(declarations).chain([table, main]).collect()
}

pub(super) struct Driver<'a> {
    cx: Context<'a>,
    machine: &'a Machine,
    folder: tempfile::TempDir,
}

fn off(obstacle: Obstacle) -> Error {
    obstacle.to(Oracle::Execution)
}

impl<'a> Driver<'a> {
    pub(super) fn new(
        cx: Context<'a>,
        machine: &'a Machine,
        subtarget: &Args,
    ) -> Result<Self, Error> {
        let (args, source) = (
            subtarget.with("-filetype=obj"),
            source(machine, 0..FUNCTIONS),
        );
        let object = cx
            .llvm
            .cached("driver", &[&args.to_string(), &source], || {
                let finished = cx.llvm.run(&args, Language::Ir, &source, cx.time_limit)?;
                match finished.succeeded() {
                    true => Ok(finished.stdout),
                    false => Err(off(Obstacle::DriverDoesNotCompile(finished.complaint()))),
                }
            })?;
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("driver.o"), object)?;
        Ok(Driver {
            cx,
            machine,
            folder,
        })
    }

    /// What each function does once its batch is compiled. None for one that `llc` fails on.
    pub(super) fn behaviours(&self, batch: &Batch) -> Result<Vec<Option<Behaviour>>, Error> {
        let mut behaviours = vec![None; batch.units.len()];
        let Some(compiled) = self.compile(batch)? else {
            return Ok(behaviours);
        };
        let mut left = &compiled[..];
        // After a function that ends the program, it starts again at the next.
        while let Some(first) = left
            .first()
            .and_then(|&index| function_number(&batch.units[index].name))
        {
            let Some(program) = self.link(first)? else {
                break;
            };
            let finished = self.run(&program)?;
            let mut records = finished
                .stdout
                .chunks_exact(INPUTS * self.machine.state_bytes());
            let never_ran = || off(Obstacle::DriverDoesNotStart(finished.complaint()));
            let before = records.next().ok_or_else(never_ran)?;
            while let Some(&index) = left.split_off_first() {
                let Some(after) = records.next() else {
                    behaviours[index] = Some(Behaviour::Dies(finished.ending));
                    break;
                };
                let (before, after) = (before.to_vec(), after.to_vec());
                behaviours[index] = Some(Behaviour::Returns { before, after });
            }
        }
        Ok(behaviours)
    }

    /// Writes the object file, and returns the indices of the units in it.
    fn compile(&self, batch: &Batch) -> Result<Option<Vec<usize>>, Error> {
        let (cx, batch) = (self.cx, batch.with_args(batch.args.with("-filetype=obj")));
        let object = |indices: &[usize]| {
            let input = batch.text_of(indices.iter().map(|&index| &batch.units[index]));
            cx.run(&batch.args, batch.language, &input)
        };
        let mut indices = Vec::from_iter(0..batch.units.len());
        let mut finished = object(&indices)?;
        if !finished.succeeded() && indices.len() > 1 {
            let runs = runner::run(cx, &batch, Want::Verdicts)?;
            indices.retain(|&index| runs[index].is_ok());
            finished = object(&indices)?;
        }
        std::fs::write(self.folder.path().join("functions.o"), &finished.stdout)?;
        Ok(finished.succeeded().then_some(indices))
    }

    fn link(&self, first: usize) -> Result<Option<PathBuf>, Error> {
        let mut command = self.command(LINKER)?;
        command.args(["driver.o", "functions.o", "-o", "program", "--threads=1"]);
        command
            .args(self.machine.link)
            .arg(format!("--defsym=first={first}"));
        let confinement = self.cx.llvm.confinement().writing(self.folder.path());
        let finished = process::run(
            &mut command,
            &[],
            Limits::of_cpu(self.cx.time_limit),
            &confinement,
        )?;
        Ok(finished
            .succeeded()
            .then(|| self.folder.path().join("program")))
    }

    fn run(&self, program: &Path) -> Result<process::Finished, Error> {
        let mut command = match self.machine.emulator {
            [] => Command::new(program),
            [emulator, options @ ..] => {
                let mut command = self.command(emulator)?;
                command.args(options).arg(program);
                command
            }
        };
        command.current_dir(self.folder.path());
        let confinement = Confinement::default().reading(program).running_code();
        Ok(process::run(
            &mut command,
            &[],
            Limits::of_cpu(RUN_TIME),
            &confinement,
        )?)
    }

    fn command(&self, tool: &str) -> Result<Command, Error> {
        let path = self.cx.llvm.tool(tool);
        let mut command =
            Command::new(path.ok_or_else(|| off(Obstacle::MissingTools(vec![tool.to_owned()])))?);
        command.current_dir(self.folder.path());
        Ok(command)
    }
}
