//! Generated functions are valid, so for the `native` oracle some get one deliberate violation.

use mirfuzz_generator::Dice;
use mirfuzz_mir::Module;
use mirfuzz_oracle::violations;

use crate::{Cases, Error, Maker, Plan};

/// Each function that LLVM rejects costs a run of `llc`, where the others share one.
const SHARE: f64 = 0.2;

/// A function's own text decides, so it gets the same violation in any batch.
pub(super) fn apply(
    maker: Maker<'_>,
    _: &Plan,
    mut cases: Cases,
    _: &mut Dice,
) -> Result<Cases, Error> {
    let target = maker.cx.llvm.describe(&cases.batch.args)?;
    for unit in &mut cases.batch.units {
        let mut dice = Dice::of_bytes(unit.text.as_bytes());
        if dice.chance(SHARE)
            && let Ok(mut module) = Module::parse(&unit.text)
            && let [function] = &mut module.functions[..]
        {
            violations::plant(function, &target, &mut dice);
            unit.text = module.to_string();
        }
    }
    Ok(cases)
}
