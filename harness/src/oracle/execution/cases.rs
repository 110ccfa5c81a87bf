//! Programs as MIR, and the proof that a file holds nothing else.
//!
//! A case carries its program in a comment. To run a file, mirfuzz makes the function again from
//! that comment, and runs its own copy if the two are the same. Every program is safe, so it does
//! not matter who wrote the comment.

use mirfuzz_generator::{Program, Setup, Target};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::{
    BlockAttribute, Function, MemoryAttribute, Module, Operand, Register, RegisterFlags,
    RegisterOperand,
};

use super::driver;
use super::machines::{MACHINES, Machine};
use crate::slice::END_OF_SELECTION;
use crate::{Batch, Error, Harness, Unit};

const PROGRAM_LINE: &str = "# PROGRAM: ";

pub(super) fn generate(
    harness: &Harness,
    setup: &Setup,
    functions: &[&[u8]],
) -> Result<Batch, Error> {
    let subtargets = Machine::of(setup.dialect.target).map(Machine::subtargets);
    let Some(mut args) = setup.slice.cut.of(&subtargets.unwrap_or_default()).cloned() else {
        return Ok(Batch::new(Args::default(), None, Vec::new()));
    };
    for option in Program::options(setup) {
        if harness.has_option(option)? {
            args = args.with(option);
        }
    }
    let args = args.with(format!("-start-after={END_OF_SELECTION}"));
    let programs = functions.iter().map(|bytes| Program::new(setup, bytes));
    select(harness, &args, programs.enumerate())
}

/// The programs as instruction selection leaves them, each named after its number. One that does
/// not get that far, or needs a library, is left out.
pub(crate) fn select(
    harness: &Harness,
    args: &Args,
    programs: impl Iterator<Item = (usize, Program)>,
) -> Result<Batch, Error> {
    let programs = Vec::from_iter(programs.take(driver::FUNCTIONS));
    let source = |(number, program): &(usize, Program)| {
        let name = driver::function_name(*number);
        Unit {
            ir: program.definition(&name),
            name,
            text: String::new(),
        }
    };
    let selection = subtarget(args).with(format!("-stop-after={END_OF_SELECTION}"));
    let sources = programs.iter().map(source).collect();
    let mut batch = Batch::new(
        selection.with("-simplify-mir"),
        Some(Program::PRELUDE.into()),
        sources,
    );
    batch.language = Language::Ir;
    let unit = |(run, (_, program)): (crate::runner::Run, &(usize, Program))| {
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
    let units = harness
        .outputs(&batch)?
        .into_iter()
        .zip(&programs)
        .filter_map(unit);
    Ok(Batch {
        is_safe_to_run: true,
        ..Batch::new(args.clone(), batch.prelude, units.collect())
    })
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
        // Selection drops the flags that these declare, and LLVM's parser insists on them.
        let carries = ["t2ADC", "t2SBC"]
            .iter()
            .any(|name| instruction.opcode.starts_with(name));
        let flags = RegisterOperand::def(Register::physical("cpsr"));
        if carries && !instruction.defs().any(|def| def.register == flags.register) {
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
pub(crate) fn program(args: &Args, text: &str) -> Option<Program> {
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

/// mirfuzz's own copy of the only function in `file`, or why there is none.
pub(super) fn regenerated(
    harness: &Harness,
    file: &Batch,
) -> Result<Result<Batch, &'static str>, Error> {
    const FOREIGN: &str = "only functions that mirfuzz generated are run, and this is not one";
    let (args, text) = (&file.args, file.text());
    if text.contains(PROGRAM_LINE) && machine(args).is_none() {
        return Ok(Err("its subtarget cannot be run here"));
    }
    let (Some(program), Ok(module)) = (program(args, &text), Module::parse(&text)) else {
        return Ok(Err(FOREIGN));
    };
    let start = format!("-start-after={END_OF_SELECTION}");
    let options = args.without(&[
        "mtriple",
        "mcpu",
        "mattr",
        "filetype",
        "verify-machineinstrs",
    ]);
    let is_ours =
        |option: &String| *option == start || Program::may_have_option(program.target, option);
    if !options.words().contains(&start) || !options.words().iter().all(is_ours) {
        return Ok(Err("code is only run under options that mirfuzz generates"));
    }
    let number = module
        .functions
        .first()
        .and_then(|function| driver::function_number(&function.name));
    let mut own = select(harness, args, number.zip(Some(program)).into_iter())?;
    own.sought.clone_from(&file.sought);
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
