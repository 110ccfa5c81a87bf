//! A few changes to one function of a user's IR, before LLVM selects it for the machine passes.

use mirfuzz_generator::{Dice, IrMutator, Style};
use mirfuzz_ir::Module;
use mirfuzz_llvm::Language;
use mirfuzz_oracle::Batch;

use crate::{Cases, Error, Maker, Plan};

/// The other files are selected as they are, with all their functions.
const SHARE: f64 = 0.5;

pub(super) fn apply(
    maker: Maker<'_>,
    _: &Plan,
    mut cases: Cases,
    dice: &mut Dice,
) -> Result<Cases, Error> {
    let target = cases.target.parse().ok();
    let Some(target) =
        target.filter(|_| cases.batch.language == Language::Ir && dice.chance(SHARE))
    else {
        return Ok(cases);
    };
    let module = Module::parse(&cases.batch.text());
    let donors = Vec::from_iter(
        module
            .functions()
            .filter(|function| function.is_definition())
            .cloned(),
    );
    let (catalogue, style) = (
        maker.studies.catalogue(maker.cx, target)?,
        Style::draw(target, Vec::new(), dice),
    );
    let mutator = IrMutator {
        catalogue: &catalogue,
        style: &style,
        donors: &donors,
    };
    if let Some(mutant) = dice
        .pick(&donors)
        .and_then(|parent| mutator.random(parent, dice.clone()))
    {
        let mut module = module.extract(&mutant.name, false);
        module
            .functions_mut()
            .filter(|function| function.name == mutant.name)
            .for_each(|function| *function = mutant.clone());
        cases.batch = Batch::file(cases.batch.args, Language::Ir, module.to_string());
    }
    Ok(cases)
}
