//! Keeps the generated functions that have one meaning on every input, for the `execution` oracle.
//! After register allocation it can no longer be seen which values are undefined.

use mirfuzz_generator::Dice;
use mirfuzz_oracle::execution::machine;

use crate::{Cases, Error, Maker, Plan};

pub(super) fn apply(
    maker: Maker<'_>,
    _: &Plan,
    mut cases: Cases,
    _: &mut Dice,
) -> Result<Cases, Error> {
    let batch = machine::observable(maker.cx, cases.batch)?;
    let mut kept = Vec::new();
    for (index, unit) in batch.units.iter().enumerate() {
        // An offset that has been perturbed may lead out of its stack object.
        if !unit.text.contains("stack.") && machine::can_run(maker.cx, &batch, index)? {
            kept.push(index);
        }
    }
    // At `-O0` both sides would be the same.
    cases.batch = batch
        .subset(kept)
        .with_args(maker.cx.overriding(batch.args.without(&["O0"]))?);
    Ok(cases)
}
