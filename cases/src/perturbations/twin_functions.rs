//! Every other function is its neighbour again, for the outliner. Later changes make the two differ.

use mirfuzz_generator::Dice;
use mirfuzz_oracle::Unit;

use crate::{Cases, Error, Maker, Plan};

pub(super) fn apply(
    _: Maker<'_>,
    _: &Plan,
    mut cases: Cases,
    _: &mut Dice,
) -> Result<Cases, Error> {
    if !cases.batch.args.has("enable-machine-outliner") {
        return Ok(cases);
    }
    for index in (1..cases.batch.units.len()).step_by(2) {
        let (original, name) = (
            &cases.batch.units[index - 1],
            &cases.batch.units[index].name,
        );
        // A function that names itself or a label of its own cannot be had twice.
        if let Ok(mut module) = cases.batch.module(index - 1)
            && let Some(mut function) = module.functions.pop().filter(|_| {
                !["<mcsymbol", "blockaddress("]
                    .iter()
                    .any(|word| original.text.contains(word))
            })
        {
            function.name = name.as_str().into();
            cases.batch.units[index] = Unit::of(
                &function,
                original
                    .ir
                    .replace(&format!("@{}(", original.name), &format!("@{name}(")),
            );
        }
    }
    Ok(cases)
}
