//! Debug instructions and locations neither change the code nor make a pass fail.
//!
//! LLVM promises that `-g` does not affect code generation. The input is compiled as it is and with
//! its debug information taken out. An input that has none is given some first.

use mirfuzz_finding::script::{Compile, Input, Script};
use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_llvm::Language;
use mirfuzz_mir::Instruction;
use mirfuzz_mir::target;

use super::print_mir;
use crate::Property;
use crate::Suspicion;
use crate::demonstration::Demonstration;
use crate::sides::{Outputs, Side, Sides};
use crate::{Batch, Context, Error, Judgement, code, debug_info, places, runner};

pub(super) struct Debug;

impl Property for Debug {
    fn prepare(&self, cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        if is_about_records(&batch) {
            return print_mir(cx, batch);
        }
        let batch = print_mir(cx, places::selected(cx, batch)?)?;
        let lacks_any = |index| {
            batch
                .module(index)
                .is_ok_and(|module| !module.functions.iter().any(debug_info::is_present))
        };
        if !(0..batch.units.len()).any(lacks_any) {
            return Ok(batch);
        }
        // Without the target's tables, an instruction that names a block or defines nothing may be one.
        let target = cx.llvm.describe(&batch.args).ok();
        let is_terminator = |instruction: &Instruction| match target
            .as_ref()
            .and_then(|target| target.opcodes.get(&instruction.opcode))
        {
            Some(opcode) => opcode.is(target::Traits::TERMINATOR),
            None => {
                let names_block = instruction
                    .operands
                    .iter()
                    .any(|operand| operand.as_block().is_some());
                !instruction.is_phi() && (names_block || instruction.leading_defs() == 0)
            }
        };
        Ok(debug_info::add(&batch, &is_terminator))
    }

    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        if batch.language == Language::Ir {
            return match debug_info::has_records(&batch.text()) {
                true => sides(cx, batch).judge(),
                false => places::unselected(cx, batch),
            };
        }
        let sides = sides(cx, batch);
        let mut judgements = sides.judge()?;
        for (index, judgement) in judgements.iter_mut().enumerate() {
            let is_untouched = sides.left.batch.units[index].text == batch.units[index].text;
            if *judgement == Judgement::Passed
                && is_untouched
                && let Err(message) = batch.module(index)
            {
                *judgement = Judgement::Skipped(format!("mirfuzz cannot read it: {message}"));
            }
        }
        Ok(judgements)
    }

    /// Debug information is taken out as text, which spares LLVM from reading back what it printed.
    /// Its own pass can also renumber call sites.
    fn demonstrate(
        &self,
        cx: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        let (sides, options) = (sides(cx, file), file.args.words());
        if file.language == Language::Ir {
            let left = Compile::new(options).reading(Input::IrWithoutDebugRecords);
            return Ok(vec![sides.demonstration(left, failure)]);
        }
        let stripping = file.args.target().running(&["mir-strip-debug"]);
        let stripping = stripping.with("-mir-strip-debugify-only=0");
        let lefts = [
            Compile::new(options).reading(Input::SourceWithoutDebugInfo),
            Compile::new(stripping.words()).then(options),
        ];
        let count = if failure.comparison.is_some() {
            lefts.len()
        } else {
            1
        };
        Ok(lefts
            .into_iter()
            .take(count)
            .map(|left| sides.demonstration(left, failure))
            .collect())
    }

    /// Says so if the difference does not reach the assembly.
    fn explain(&self, cx: Context<'_>, file: &Batch, failure: &mut Failure) -> Result<(), Error> {
        if failure.comparison.is_none() || !file.args.runs_pipeline() {
            return Ok(());
        }
        let whole = file.with_args(file.args.to_end().with("-asm-verbose=false"));
        let instructions = |assembly: &str| {
            let lines = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
            Vec::from_iter(lines.filter(|line| !line.starts_with('.'))).join("\n")
        };
        let Sides { left, right, .. } = sides(cx, &whole);
        if let (Ok(left), Ok(right)) = (
            runner::output(cx, &left.batch)?,
            runner::output(cx, &right.batch)?,
        ) && instructions(&left) == instructions(&right)
        {
            failure.log += &format!("{}\n", Failure::LEAVES_NO_TRACE);
        }
        Ok(())
    }

    fn blame(
        &self,
        cx: Context<'_>,
        file: &Batch,
        suspicion: Suspicion,
    ) -> Result<Judgement, Error> {
        sides(cx, file).blame(suspicion)
    }

    fn takes_parts(&self) -> bool {
        true
    }

    fn shows_in_ir(&self) -> bool {
        true
    }
}

/// Whether it is IR whose debug records are what makes the difference, as that of a lift is. Other
/// IR is selected first.
fn is_about_records(batch: &Batch) -> bool {
    let text = batch.text();
    batch.language == Language::Ir
        && debug_info::has_records(&text)
        && (batch.promise != mirfuzz_finding::Promise::Compiles
            || Script::read(&text).oracle == Some(Oracle::Debug))
}

/// A unit that mirfuzz cannot read is the same on both sides.
fn sides<'a>(cx: Context<'a>, batch: &Batch) -> Sides<'a> {
    let mut plain = batch.clone();
    for (index, unit) in plain.units.iter_mut().enumerate() {
        if batch.language == Language::Ir {
            unit.ir = debug_info::without_records(&unit.ir);
            unit.text = debug_info::without_records(&unit.text);
        } else if let Ok(mut module) = batch.module(index) {
            module.functions.iter_mut().for_each(debug_info::strip);
            unit.text = module.to_string();
        }
    }
    Sides {
        oracle: Oracle::Debug,
        left: Side::new("without debug information", cx, plain),
        right: Side {
            alone: Some("only with debug information"),
            ..Side::new("with debug information", cx, batch.clone())
        },
        outputs: Some(Outputs {
            view: code::of_mir,
            title: "debug information changes the code",
        }),
    }
}
