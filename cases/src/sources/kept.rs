//! Functions that an earlier batch had, under its command.

use mirfuzz_generator::{Dice, IrMutator, Style};
use mirfuzz_ir::{Function, Module};
use mirfuzz_oracle::Batch;

use super::{mutants, operations};
use crate::{Cases, Error, Maker, Plan};

/// Of the mutants of a function, so many are one edit away, as long as it has such edits left.
const SINGLES: f64 = 0.6;

fn parents(plan: &Plan) -> Cases {
    let none = || Cases::new(plan, Batch::of_ir(Default::default(), "", []));
    let mut cases = plan.parents.as_deref().cloned().unwrap_or_else(none);
    // Their oracle has added these, and the next adds what it needs.
    cases.batch.args = cases
        .batch
        .args
        .without(&["filetype", "verify-machineinstrs"]);
    cases
}

/// Copies, which a later step perturbs.
pub(super) fn of_mir(_: Maker<'_>, plan: &Plan, _: &mut Dice) -> Result<Cases, Error> {
    let mut cases = parents(plan);
    let copies = (0..plan.functions.len()).zip((0..cases.batch.units.len()).cycle());
    let units = copies.filter_map(|(index, own)| cases.batch.copy_of(own, &format!("f{index}")));
    cases.batch = cases.batch.with_units(units.collect());
    Ok(cases)
}

/// The plan's turn counts the earlier batches of the same parents.
pub(super) fn of_ir(maker: Maker<'_>, plan: &Plan, dice: &mut Dice) -> Result<Cases, Error> {
    let mut cases = parents(plan);
    let Ok(target) = cases.target.parse() else {
        return Ok(cases.emptied());
    };
    let (mut prelude, mut functions) = (
        cases
            .batch
            .prelude
            .as_deref()
            .unwrap_or_default()
            .to_owned(),
        Vec::new(),
    );
    let units = cases.batch.units.iter();
    for unit in units.filter(|unit| !unit.ir.contains("blockaddress(")) {
        let mut module = Module::parse(&unit.ir);
        functions.extend(module.function(&unit.name).cloned());
        module.items.retain(|item| !item.is_definition());
        prelude += &module.to_string();
    }
    let args = cases.batch.args.clone();
    let catalogue = maker.studies.catalogue(maker.cx, target)?;
    let mut style = Style::draw(target, Vec::new(), dice);
    cases.early_failures = operations::leave_out_lacking(maker, &args, &catalogue, &mut style)?;
    let mutator = IrMutator {
        catalogue: &catalogue,
        style: &style,
        donors: &functions,
    };
    let share = plan.functions.len().div_ceil(functions.len().max(1));
    let children = |(parent, bytes): (&Function, &[Vec<u8>])| {
        let bytes = &bytes[..mutants::affordable(parent, bytes.len(), functions.len())];
        let singles = (bytes.len() as f64 * SINGLES) as usize;
        let mut own = mutator.singles(parent, plan.turn.number as usize * singles, singles);
        let random = bytes[own.len()..].iter();
        own.extend(random.filter_map(|bytes| mutator.random(parent, Dice::of_bytes(bytes))));
        own
    };
    let all = functions.iter().zip(plan.functions.chunks(share.max(1)));
    let all = all.flat_map(children).enumerate().map(mutants::named);
    cases.batch = Batch::of_ir(args, &prelude, all);
    Ok(cases)
}
