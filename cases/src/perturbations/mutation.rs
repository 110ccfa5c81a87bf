//! A few changes to machine functions, generated or the user's. One that breaks a rule of the native
//! verifier is undone. LLVM's gate has the last word.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, Material, Pairs, mutate};
use mirfuzz_llvm::{Boundary, Role};
use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, Module, Outline};
use mirfuzz_oracle::{Batch, runner};
use mirfuzz_verifier::Verifier;

use crate::{Cases, Error, Maker, Plan};

/// The changes tried on one mutant. About half of them find no place, or are undone.
const MOST_CHANGES: usize = 8;
const INSTRUCTIONS_FOR_A_CHANGE: usize = 5;
const MOST_DONORS: usize = 12;
/// How often a batch may get undefined operands. What they find ranks low, and hides the rest.
const WITH_UNDEF: f64 = 0.3;
/// How often LLVM first shows which pairs of opcodes it changes, which costs a run.
const WITH_PAIRS: f64 = 0.5;

pub(super) fn of_file(
    maker: Maker<'_>,
    plan: &Plan,
    mut cases: Cases,
    dice: &mut Dice,
) -> Result<Cases, Error> {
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
    let material = Material {
        donors: cases.donors.clone(),
        ..Material::default()
    };
    if !change(
        &mut module.functions[index],
        &material,
        &target,
        plan,
        MOST_CHANGES,
        dice,
    ) {
        return Ok(cases.emptied());
    }
    cases.batch = cases.batch.with_mir(args, module.to_string()).unpromised();
    Ok(cases)
}

/// Each generated function takes instructions and immediates from its neighbours.
pub(super) fn of_batch(
    maker: Maker<'_>,
    plan: &Plan,
    mut cases: Cases,
    dice: &mut Dice,
) -> Result<Cases, Error> {
    let target = maker.cx.llvm.describe(&cases.batch.args)?;
    let parse = |index| cases.batch.module(index).ok()?.functions.pop();
    let functions = Vec::from_iter((0..cases.batch.units.len()).map(parse));
    let donors = Vec::from_iter(functions.iter().flatten().take(MOST_DONORS).cloned());
    let pairs = match !cases.is_lowered && dice.chance(WITH_PAIRS) {
        true => changed_pairs(maker, &cases.batch, &functions)?,
        false => Pairs::default(),
    };
    let material = Material { donors, pairs };
    for (unit, function) in cases.batch.units.iter_mut().zip(functions) {
        let Some(mut function) = function else {
            continue;
        };
        let count =
            (1 + function.instruction_count() / INSTRUCTIONS_FOR_A_CHANGE).min(2 * MOST_CHANGES);
        if change(&mut function, &material, &target, plan, count, dice) {
            unit.text = function.to_string();
        }
    }
    Ok(cases)
}

/// What the passes over SSA form do away with in the first functions of `batch`.
fn changed_pairs(
    maker: Maker<'_>,
    batch: &Batch,
    functions: &[Option<Function>],
) -> Result<Pairs, Error> {
    let (pipeline, mut pairs) = (maker.cx.llvm.pipeline(&batch.args)?, Pairs::default());
    let Some(end) = pipeline.find(Role::LeavesSsa) else {
        return Ok(pairs);
    };
    let args = batch.args.stopping(Boundary::Before(&pipeline.passes[end]));
    let sample = batch.subset(0..batch.units.len().min(2 * MOST_DONORS));
    let runs = runner::outputs(maker.cx, &sample.with_args(args).giving_up_after(1))?;
    for (before, run) in functions.iter().zip(runs) {
        let after = run
            .ok()
            .and_then(|text| Module::parse(&text).ok()?.functions.pop());
        if let Some((before, after)) = before.as_ref().zip(after) {
            pairs.learn(before, &after);
        }
    }
    Ok(pairs)
}

/// False if the function was not valid to begin with.
fn change(
    function: &mut Function,
    material: &Material,
    target: &Description,
    plan: &Plan,
    count: usize,
    dice: &mut Dice,
) -> bool {
    let (was_valid, may_undefine) = (
        is_valid(function, target),
        plan.oracle == Oracle::Verifier && plan.dice().chance(WITH_UNDEF),
    );
    for _ in (0..count).filter(|_| was_valid) {
        let mut changed = function.clone();
        if mutate(&mut changed, material, target, may_undefine, dice) && is_valid(&changed, target)
        {
            *function = changed;
        }
    }
    was_valid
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
