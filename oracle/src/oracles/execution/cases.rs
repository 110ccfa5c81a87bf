//! Programs as MIR, and the proof that a file holds nothing else.
//!
//! A case carries its program in a comment. To run a file, mirfuzz makes the function again from
//! that comment, and runs its own copy if the two are the same. Every program is safe, so it does
//! not matter who wrote the comment.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Listing, Program};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::target::Description;
use mirfuzz_mir::{
    BlockAttribute, Function, Instruction, MemoryAttribute, Module, Operand, Register,
    RegisterFlags, RegisterOperand,
};

use super::machines::{MACHINES, Machine};
use super::{comment, driver, selectors};
use crate::places::end_of_selection;
use crate::runner::{self, Run};
use crate::{Batch, Context, Error, Unit};

pub fn after_selection(cx: Context<'_>, args: &Args) -> Result<Args, Error> {
    Ok(args.starting(end_of_selection(cx, &subtarget(args))?))
}

/// Cases of the same language and command as `file`.
pub fn like(
    cx: Context<'_>,
    file: &Batch,
    listings: impl Iterator<Item = (usize, Listing)>,
) -> Result<Batch, Error> {
    match file.language {
        Language::Mir => Ok(select(cx, &file.args, listings)?.0),
        Language::Ir => selectors::cases(cx, &file.args, listings),
    }
}

/// The IR of as many programs as a driver runs, each named after its number.
pub fn sources(
    args: &Args,
    listings: impl Iterator<Item = (usize, Listing)>,
) -> (Batch, Vec<Listing>) {
    let source = |(number, listing): (usize, Listing)| {
        let name = driver::function_name(number);
        let (ir, text) = (listing.definition(&name), String::new());
        (Unit { name, ir, text }, listing)
    };
    let (units, listings) = listings.take(driver::FUNCTIONS).map(source).unzip();
    let batch = Batch {
        language: Language::Ir,
        is_safe_to_run: true,
        ..Batch::new(args.clone(), Some(Program::PRELUDE.into()), units)
    };
    (batch, listings)
}

/// The programs as instruction selection leaves them. One that does not get that far, or needs a
/// library, is left out.
pub fn select(
    cx: Context<'_>,
    args: &Args,
    listings: impl Iterator<Item = (usize, Listing)>,
) -> Result<(Batch, Vec<(Oracle, Batch)>), Error> {
    let selection = subtarget(args).stopping(end_of_selection(cx, &subtarget(args))?);
    let own = machine(args).map_or(&[][..], |machine| machine.selecting);
    let (batch, listings) = sources(&selection.with_all(own).with("-simplify-mir"), listings);
    let unit = |(run, listing): (Run, &Listing)| {
        let function = detached(Module::parse(&run.ok()?).ok()?.functions.pop()?)?;
        let ir = format!(
            "define i32 @{}(ptr, i32) nounwind {{\n  unreachable\n}}\n",
            function.name
        );
        let mut unit = Unit::of(&function, ir);
        unit.text
            .insert_str(0, &comment::write(listing, Language::Mir));
        Some(unit)
    };
    let runs = runner::outputs(cx, &batch)?;
    let mut early_failures = runner::failing_files(&runs);
    // `detached` mends what LLVM could not read back, which must not hide that from a campaign.
    let needs_mending = |run: &Run| {
        let selected = run
            .as_ref()
            .ok()
            .filter(|text| CARRYING.iter().any(|name| text.contains(name)));
        let module = selected
            .and_then(|text| Module::parse(text).ok())
            .unwrap_or_default();
        module
            .functions
            .iter()
            .flat_map(Function::instructions)
            .any(lacks_flags)
    };
    let mended = runs.iter().position(needs_mending);
    early_failures.extend(mended.map(|index| (Oracle::Roundtrip, batch.alone(index))));
    let units = runs.into_iter().zip(&listings).filter_map(unit);
    let batch = Batch {
        is_safe_to_run: true,
        ..Batch::new(args.clone(), batch.prelude, units.collect())
    };
    Ok((batch, early_failures))
}

/// ARM's selection drops the flags that these declare, and LLVM's parser insists on them.
const CARRYING: [&str; 3] = ["ADC", "SBC", "RSC"];

fn lacks_flags(instruction: &Instruction) -> bool {
    let stem = instruction.opcode.trim_start_matches("t2");
    let is_flags = |operand: &RegisterOperand| operand.register == Register::physical("cpsr");
    CARRYING.iter().any(|name| stem.starts_with(name))
        && instruction.uses().any(is_flags)
        && !instruction.defs().any(is_flags)
}

pub fn needs_library(function: &Function) -> bool {
    let mut operands = function
        .instructions()
        .flat_map(|instruction| &instruction.operands);
    operands.any(|operand| matches!(operand.bare(), Operand::ExternalSymbol { .. }))
}

/// Without its references to the IR, and fit to be read back.
fn detached(mut function: Function) -> Option<Function> {
    if needs_library(&function) {
        return None;
    }
    for object in &mut function.stack {
        object.name = None;
    }
    for block in &mut function.blocks {
        block.name = None;
        block
            .attributes
            .retain(|attribute| !matches!(attribute, BlockAttribute::IrBlock(_)));
    }
    for instruction in function.instructions_mut() {
        if lacks_flags(instruction) {
            let flags = RegisterOperand::def(Register::physical("cpsr"));
            let unread = flags.with_flags(RegisterFlags::IMPLICIT | RegisterFlags::DEAD);
            instruction.operands.push(unread.into());
        }
        for memory in instruction
            .memory
            .iter_mut()
            .filter(|memory| memory.refers_to_ir())
        {
            (memory.pointer, memory.offset) = (None, 0);
            memory
                .attributes
                .retain(|attribute| matches!(attribute, MemoryAttribute::Align(_)));
        }
    }
    Some(function)
}

/// The options that choose the subtarget.
pub fn subtarget(args: &Args) -> Args {
    let chooses = |word: &&String| {
        ["-mtriple=", "-mcpu=", "-mattr="]
            .iter()
            .any(|name| word.starts_with(name))
    };
    Args::new(args.words().iter().filter(chooses))
}

pub fn machine(args: &Args) -> Option<&'static Machine> {
    let flags = subtarget(args);
    MACHINES
        .iter()
        .find(|machine| machine.subtargets().contains(&flags))
}

/// The program that a unit says it is.
pub fn listing(args: &Args, text: &str) -> Option<Listing> {
    comment::read(machine(args)?.target(), text)
}

/// The batch if this process generated it, or else mirfuzz's own copy of the only function in the
/// file, or why there is none.
pub fn runnable(cx: Context<'_>, file: &Batch) -> Result<Result<Batch, &'static str>, Error> {
    const FOREIGN: &str = "only functions that mirfuzz generated are run, and this is not one";
    if file.is_safe_to_run {
        return Ok(Ok(file.clone()));
    }
    let (args, text) = (&file.args, file.text());
    if comment::is_in(&text) && machine(args).is_none() {
        return Ok(Err("its subtarget cannot be run here"));
    }
    let Some(listing) = listing(args, &text) else {
        return Ok(Err(FOREIGN));
    };
    for call in &listing.calls {
        if !is_own_and_pure(&*cx.llvm.describe(&subtarget(args))?, call.intrinsic()) {
            return Ok(Err(FOREIGN));
        }
    }
    let is_ir = file.language == Language::Ir;
    let start = if is_ir {
        args.unsliced()
    } else {
        after_selection(cx, args)?
    };
    let starts_there = start.passes() == args.passes() && !args.prints_mir();
    let options = args.unsliced().without(&[
        "mtriple",
        "mcpu",
        "mattr",
        "filetype",
        "verify-machineinstrs",
    ]);
    let is_ours = |option: &String| {
        Program::may_have_option(listing.program.target, option)
            || is_ir && selectors::is_option(option)
            || cx.options.words().contains(option)
    };
    if !starts_there || !options.words().iter().all(is_ours) {
        return Ok(Err("code is only run under options that mirfuzz generates"));
    }
    let own = like(cx, file, number_in(&text).zip(Some(listing)).into_iter())?;
    let is_same = match file.language {
        Language::Mir => {
            code_of_mir(&own.text()).is_some_and(|own| Some(own) == code_of_mir(&text))
        }
        Language::Ir => code_of_ir(&own.text()).eq(code_of_ir(&text)),
    };
    Ok(if is_same { Ok(own) } else { Err(FOREIGN) })
}

/// That of the first function of a file.
pub fn number_in(text: &str) -> Option<usize> {
    let (name, _) = text.split_once("define i32 @")?.1.split_once('(')?;
    driver::function_number(name)
}

fn code_of_mir(text: &str) -> Option<(Option<String>, Vec<Function>)> {
    let mut module = Module::parse(text).ok()?;
    for function in &mut module.functions {
        function.comments = Default::default();
    }
    Some((module.ir, module.functions))
}

fn code_of_ir(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with(';'))
}

/// How the names of a target's own intrinsics start. LLVM lists them after the others, which end
/// with `llvm.xray`, so a list in the order of the alphabet has none.
pub fn own_prefix(tables: &Description) -> Option<&str> {
    let (_, last) = tables.intrinsics.iter().last()?;
    let prefix = &last.name[..=last.name.match_indices('.').nth(1)?.0];
    let is_sorted = tables
        .intrinsics
        .iter()
        .map(|(_, one)| &one.name)
        .is_sorted();
    (!is_sorted).then_some(prefix)
}

/// Whether the intrinsic `name` is the target's, and only computes. Many of the common ones are
/// poison for some operands.
pub fn is_own_and_pure(tables: &Description, name: &str) -> bool {
    own_prefix(tables).is_some_and(|own| name.starts_with(own))
        && tables
            .intrinsic(name)
            .is_some_and(|found| !found.accesses_memory)
}
