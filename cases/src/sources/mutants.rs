//! Mutants of one function of a user's IR, under one of its commands.
//!
//! Turns go round the files, their commands and their functions. Each visit to a function has its next
//! single edits, and once those are used up, random ones, at times for another subtarget or selector.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, IrMutator, Style, Target, Turn};
use mirfuzz_ir::{Function, Item, Module};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_oracle::runner::{self, Want};
use mirfuzz_oracle::{Batch, Halt, property};

use super::operations::with_any_pipeline;
use crate::corpus::File;
use crate::{Cases, Error, Maker, Needs, Plan};

/// A large function has fewer mutants in a batch, so that the batch takes a second or two.
const MOST_INSTRUCTIONS: usize = 12_000;
/// How often random mutants leave the test's subtarget, and how often its selector or level.
const ELSEWHERE: f64 = 0.3;

pub(super) fn draw(maker: Maker<'_>, plan: &Plan, dice: &mut Dice) -> Result<Cases, Error> {
    let covers = Needs::of(plan.oracle).covers;
    let all = maker
        .corpus
        .iter()
        .flat_map(|corpus| &corpus.files)
        .filter(|file| file.language == Language::Ir);
    let files = Vec::from_iter(all.filter_map(|file| {
        Some((
            file,
            file.target.parse().ok().filter(|&target| covers(target))?,
        ))
    }));
    let mut turn = plan.turn;
    let Some(&(file, target)) = next(&files, &mut turn) else {
        return Ok(Cases::new(plan, Batch::of_ir(Args::default(), "", [])));
    };
    let batch = Batch::of_ir(Args::default(), "", []);
    let mut cases = Cases {
        target: file.target.clone(),
        parent: Some(file.name.clone()),
        ..Cases::new(plan, batch)
    };
    let module = Module::parse(&file.text);
    let functions = Vec::from_iter(
        module
            .functions()
            .filter(|function| function.is_definition())
            .cloned(),
    );
    let (Some(command), Some(parent)) =
        (next(&file.commands, &mut turn), next(&functions, &mut turn))
    else {
        return Ok(cases);
    };
    let (prelude, args) = (prelude(&module, parent), command_of(maker, file, command)?);
    let unchanged = Batch::of_ir(
        args.with("-filetype=null"),
        &prelude,
        [named((0, IrMutator::editable(parent)))],
    );
    if let Some(Err(halt)) = runner::run(maker.cx, &unchanged, Want::Verdicts)?.pop() {
        if let Halt::Failed(_, file) = halt {
            cases
                .early_failures
                .push((Oracle::Verifier, file.with_args(args.verifying())));
        }
        return Ok(cases);
    }

    let (catalogue, style) = (
        maker.studies.catalogue(maker.cx, target)?,
        Style::draw(target, Vec::new(), dice),
    );
    let mutator = IrMutator {
        catalogue: &catalogue,
        style: &style,
        donors: &functions,
    };
    let count = affordable(parent, plan.functions.len(), 1);
    let mut mutants = mutator.singles(parent, turn.number as usize * count, count);
    let args = if mutants.is_empty() {
        elsewhere(maker, plan, target, &prelude, parent, args, dice)?
    } else {
        args
    };
    let random = plan
        .functions
        .iter()
        .filter_map(|bytes| mutator.random(parent, Dice::of_bytes(bytes)));
    mutants.extend(random.take(count - mutants.len()));
    cases.batch = Batch::of_ir(args, &prelude, mutants.into_iter().enumerate().map(named));
    Ok(cases)
}

/// How many of `wanted` mutants there is time for, if their batch has those of so many `parents`.
pub(super) fn affordable(parent: &Function, wanted: usize, parents: usize) -> usize {
    let most = MOST_INSTRUCTIONS / parents / parent.instructions().count().max(1);
    wanted.min(most.max(1))
}

/// Its name in a batch, and its definition.
pub(super) fn named((index, mutant): (usize, Function)) -> (String, String) {
    let name = format!("f{index}");
    let renamed = Function {
        name: name.as_str().into(),
        ..mutant
    };
    (name, format!("{renamed}\n"))
}

/// The item whose turn it is. What is left of `turn` counts the visits to that item.
fn next<'a, T>(items: &'a [T], turn: &mut Turn) -> Option<&'a T> {
    let (count, start) = (
        items.len() as u64,
        Dice::new(&[turn.series]).below(items.len()) as u64,
    );
    let place = (turn.number + start).checked_rem(count)?;
    turn.number /= count;
    items.get(place as usize)
}

/// All that `parent` needs of its module, with a declaration in place of itself.
fn prelude(module: &Module, parent: &Function) -> String {
    let mut module = module.extract(&parent.name, false);
    for item in &mut module.items {
        if let Item::Function(function) = item
            && function.is_definition()
        {
            *function = function.declaration();
        }
    }
    module.to_string()
}

/// The whole pipeline, whatever part of it the test runs.
fn command_of(maker: Maker<'_>, file: &File, command: &Args) -> Result<Args, Error> {
    let whole = maker
        .cx
        .llvm
        .allowed(&command.unsliced().without(&["filetype"]))?
        .0;
    let args = maker
        .cx
        .overriding(maker.aim.map_or(whole.clone(), |aim| aim.switched(whole)))?;
    Ok(if args.has("mtriple") || args.has("march") {
        args
    } else {
        args.with(format!("-mtriple={}", file.triple))
    })
}

/// A function that names its features, or calls an intrinsic of its target, stays on its subtarget.
fn elsewhere(
    maker: Maker<'_>,
    plan: &Plan,
    target: Target,
    prelude: &str,
    parent: &Function,
    mut args: Args,
    dice: &mut Dice,
) -> Result<Args, Error> {
    let (cx, own) = (maker.cx, target.plainest());
    let is_foreign = |name: &str| name.starts_with("llvm.") && !mirfuzz_ir::eval::has_meaning(name);
    let is_bound = parent
        .instructions()
        .filter_map(|one| one.callee())
        .any(|name| is_foreign(name))
        || parent.has_own_subtarget()
        || [prelude, &parent.to_string()]
            .iter()
            .any(|text| text.contains(" asm "))
        || args
            .value("mtriple")
            .is_none_or(|triple| !target.stands_for(triple))
        || args.has("target-abi")
        || ["mcpu", "mattr"].iter().any(|name| cx.options.has(name))
        || cx
            .against
            .is_some_and(|other| other.major() != cx.llvm.major());
    if !is_bound && dice.chance(ELSEWHERE) {
        let other = maker
            .studies
            .any_subtarget(cx, own, property(plan.oracle)?.runs_code(), dice)?
            .flags()
            .into_iter()
            .skip(1);
        args = other.fold(args.without(&["mcpu", "mattr"]), |args, option| {
            args.with(option)
        });
    }
    Ok(if maker.aim.is_none() && dice.chance(ELSEWHERE) {
        with_any_pipeline(maker, own, &args, dice)
    } else {
        args
    })
}
