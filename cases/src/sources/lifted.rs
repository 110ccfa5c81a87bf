//! The generator's functions as whole functions of IR, for one of the selectors.

use mirfuzz_generator::{Dice, ExtraIdioms};

use super::generated;
use crate::{Cases, Error, Maker, Plan, to_ir};

/// Selection may fail on a call whose operands were guessed, as soon as they are other values.
pub(super) fn suits(maker: Maker<'_>, plan: &Plan) -> bool {
    maker.aim.is_none()
        && !matches!(
            plan.setup.dialect.extra_idioms(),
            ExtraIdioms::Intrinsics(_)
        )
}

pub(super) fn draw(maker: Maker<'_>, plan: &Plan, dice: &mut Dice) -> Result<Cases, Error> {
    let machine_code = generated::draw(maker, plan, dice)?.batch;
    // Debug instructions are added to machine code, and lifted with it.
    let machine_code = mirfuzz_oracle::prepare(maker.cx, plan.oracle, machine_code)?;
    Ok(Cases::new(
        plan,
        to_ir::whole(maker, plan.setup.dialect, &machine_code, &mut plan.dice())?,
    ))
}
