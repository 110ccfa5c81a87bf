//! A few changes to one function of a user's file. One that breaks a rule of the native verifier is
//! undone. LLVM's gate has the last word.

use mirfuzz_generator::{Dice, mutate};
use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, Module, Outline};
use mirfuzz_verifier::Verifier;

use crate::{Cases, Error, Maker};

/// The changes tried on one mutant. About half of them find no place, or are undone.
const MOST_CHANGES: usize = 8;

pub(super) fn apply(maker: Maker<'_>, mut cases: Cases, dice: &mut Dice) -> Result<Cases, Error> {
    let Ok(mut module) = cases.batch.module(0).map(without_comments) else {
        return Ok(cases.emptied());
    };
    let indices = Vec::from_iter(0..module.functions.len());
    let size = |&index: &usize| module.functions[index].instruction_count() as u32;
    let Some(&index) = dice.weighted(&indices, size) else {
        return Ok(cases.emptied());
    };
    let (args, outline) = (cases.batch.args.clone(), Outline::of(&module));
    let target = maker
        .cx
        .llvm
        .describe_function(&args, &outline, &module.functions[index].name)?;
    if cases.donors.is_empty() && !cases.batch.text().contains("\"target-") {
        cases.donors.clone_from(&module.functions);
    }
    let function = &mut module.functions[index];
    if !is_valid(function, &target) {
        return Ok(cases.emptied());
    }
    for _ in 0..MOST_CHANGES {
        let mut changed = function.clone();
        if mutate(&mut changed, &cases.donors, &target, dice) && is_valid(&changed, &target) {
            *function = changed;
        }
    }
    cases.batch = cases.batch.with_mir(args, module.to_string()).unpromised();
    Ok(cases)
}

/// `CHECK` lines say nothing of a mutant, and some stand where YAML allows them only at the very end.
fn without_comments(mut module: Module) -> Module {
    (module.comments, module.trailing_comments) = Default::default();
    for function in &mut module.functions {
        function.comments = Default::default();
        for block in &mut function.blocks {
            block.comments.clear();
            for instruction in &mut block.instructions {
                instruction.comments.retain(|comment| !comment.is_remark());
            }
        }
    }
    module
}

fn is_valid(function: &Function, target: &Description) -> bool {
    Verifier::default()
        .strict(true)
        .function(function, target)
        .is_empty()
}
