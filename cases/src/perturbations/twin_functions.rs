//! Every other function is its neighbour again, for the outliner. Later changes make the two differ.

use mirfuzz_generator::Dice;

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
        if let Some(twin) = cases
            .batch
            .copy_of(index - 1, &cases.batch.units[index].name)
        {
            cases.batch.units[index] = twin;
        }
    }
    Ok(cases)
}
