//! Programs as MIR, and the proof that a file holds nothing else.
//!
//! A case carries its program in a comment. To run a file, mirfuzz makes the function again from
//! that comment, and runs its own copy if the two are the same. Every program is safe, so it does
//! not matter who wrote the comment.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Program, Setup, Target};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::{
    BlockAttribute, Function, Instruction, MemoryAttribute, Module, Operand, Register,
    RegisterFlags, RegisterOperand,
};

use super::driver;
use super::machines::{MACHINES, Machine};
use crate::places::end_of_selection;
use crate::runner::{self, Run};
use crate::{Batch, Cases, Context, Error, Unit};

const PROGRAM_LINE: &str = "# PROGRAM: ";

pub(super) fn generate(
    cx: Context<'_>,
    setup: &Setup,
    functions: &[&[u8]],
) -> Result<Cases, Error> {
    let subtargets = Machine::of(setup.dialect.target).map(Machine::subtargets);
    let Some(mut args) = setup.slice.cut.of(&subtargets.unwrap_or_default()).cloned() else {
        return Ok(Batch::new(Args::default(), None, Vec::new()).into());
    };
    for option in Program::options(setup) {
        if cx.has_option(option)? {
            args = args.with(option);
        }
    }
    let args = cx.overriding(args)?;
    let args = args.starting(end_of_selection(cx, &subtarget(&args))?);
    let programs = functions.iter().map(|bytes| Program::new(setup, bytes));
    select(cx, &args, programs.enumerate())
}

/// The programs as instruction selection leaves them, each named after its number. One that does
/// not get that far, or needs a library, is left out.
pub(super) fn select(
    cx: Context<'_>,
    args: &Args,
    programs: impl Iterator<Item = (usize, Program)>,
) -> Result<Cases, Error> {
    let programs = Vec::from_iter(programs.take(driver::FUNCTIONS));
    let source = |(number, program): &(usize, Program)| {
        let name = driver::function_name(*number);
        Unit {
            ir: program.definition(&name),
            name,
            text: String::new(),
        }
    };
    let selection = subtarget(args).stopping(end_of_selection(cx, &subtarget(args))?);
    let sources = programs.iter().map(source).collect();
    let mut batch = Batch::new(
        selection.with("-simplify-mir"),
        Some(Program::PRELUDE.into()),
        sources,
    );
    batch.language = Language::Ir;
    let unit = |(run, (_, program)): (Run, &(usize, Program))| {
        let function = detached(Module::parse(&run.ok()?).ok()?.functions.pop()?)?;
        let ir = format!(
            "define i32 @{}(ptr, i32) nounwind {{\n  unreachable\n}}\n",
            function.name
        );
        let mut unit = Unit::of(&function, ir);
        let words = [&program.style].into_iter().chain(&program.steps);
        let words = Vec::from_iter(words.map(|word| format!("{word:x}")));
        unit.text
            .insert_str(0, &format!("{PROGRAM_LINE}{}\n", words.join(" ")));
        Some(unit)
    };
    let runs = runner::outputs(cx, &batch)?;
    let mut casualties = crate::cases::casualties(&batch, &runs);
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
    casualties.extend(mended.map(|index| (Oracle::Roundtrip, batch.alone(index))));
    let units = runs.into_iter().zip(&programs).filter_map(unit);
    let batch = Batch {
        is_safe_to_run: true,
        ..Batch::new(args.clone(), batch.prelude, units.collect())
    };
    Ok(Cases { batch, casualties })
}

/// Thumb's selection drops the flags that these declare, and LLVM's parser insists on them.
const CARRYING: [&str; 2] = ["t2ADC", "t2SBC"];

fn lacks_flags(instruction: &Instruction) -> bool {
    CARRYING
        .iter()
        .any(|name| instruction.opcode.starts_with(name))
        && !instruction
            .defs()
            .any(|def| def.register == Register::physical("cpsr"))
}

/// Without its references to the IR, and fit to be read back.
fn detached(mut function: Function) -> Option<Function> {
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
        let is_external =
            |operand: &Operand| matches!(operand.bare(), Operand::ExternalSymbol { .. });
        if instruction.operands.iter().any(is_external) {
            return None;
        }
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
pub(super) fn subtarget(args: &Args) -> Args {
    let chooses = |word: &&String| {
        ["-mtriple=", "-mcpu=", "-mattr="]
            .iter()
            .any(|name| word.starts_with(name))
    };
    Args::new(args.words().iter().filter(chooses))
}

pub(super) fn machine(args: &Args) -> Option<&'static Machine> {
    let flags = subtarget(args);
    MACHINES
        .iter()
        .find(|machine| machine.subtargets().contains(&flags))
}

/// The program that a unit says it is.
pub(super) fn program(args: &Args, text: &str) -> Option<Program> {
    let line = text
        .lines()
        .find_map(|line| line.strip_prefix(PROGRAM_LINE))?;
    let mut words = line
        .split_whitespace()
        .map(|word| u64::from_str_radix(word, 16).ok());
    let program = Program {
        target: Target::named(machine(args)?.target)?,
        style: words.next()??,
        steps: words.collect::<Option<_>>()?,
    };
    (program.steps.len() <= Program::MOST_STEPS).then_some(program)
}

/// The batch if this process generated it, or else mirfuzz's own copy of the only function in the
/// file, or why there is none.
pub(super) fn runnable(
    cx: Context<'_>,
    file: &Batch,
) -> Result<Result<Batch, &'static str>, Error> {
    const FOREIGN: &str = "only functions that mirfuzz generated are run, and this is not one";
    if file.is_safe_to_run {
        return Ok(Ok(file.clone()));
    }
    let (args, text) = (&file.args, file.text());
    if text.contains(PROGRAM_LINE) && machine(args).is_none() {
        return Ok(Err("its subtarget cannot be run here"));
    }
    let (Some(program), Ok(module)) = (program(args, &text), Module::parse(&text)) else {
        return Ok(Err(FOREIGN));
    };
    let end = end_of_selection(cx, &subtarget(args))?;
    let starts_there = args.starting(end).passes() == args.passes() && !args.prints_mir();
    let options = args.unsliced().without(&[
        "mtriple",
        "mcpu",
        "mattr",
        "filetype",
        "verify-machineinstrs",
    ]);
    let is_ours = |option: &String| {
        Program::may_have_option(program.target, option) || cx.options.words().contains(option)
    };
    if !starts_there || !options.words().iter().all(is_ours) {
        return Ok(Err("code is only run under options that mirfuzz generates"));
    }
    let number = module
        .functions
        .first()
        .and_then(|function| driver::function_number(&function.name));
    let own = select(cx, args, number.zip(Some(program)).into_iter())?.batch;
    let code = |mut module: Module| {
        module
            .functions
            .iter_mut()
            .for_each(|function| function.comments = Default::default());
        (module.ir, module.functions)
    };
    let is_same = Module::parse(&own.text())
        .map(code)
        .is_ok_and(|own| own == code(module));
    Ok(if is_same { Ok(own) } else { Err(FOREIGN) })
}
