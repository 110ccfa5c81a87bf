//! A batch is lowered to the start of one stretch, and checked over that alone.

use mirfuzz_generator::{Slice, Stop};
use mirfuzz_llvm::Boundary;
use mirfuzz_oracle::value_flow::Stretch;
use mirfuzz_value_flow::Changes;

use super::lowered;
use crate::{Cases, Error, Maker};

pub(super) fn stage(maker: Maker<'_>, slice: Slice, cases: Cases) -> Result<Cases, Error> {
    let stretches = Stretch::all(maker.cx, &cases.batch.args)?;
    let is_aimed_at = |stretch: &Stretch| {
        maker.aim.is_some_and(|aim| {
            stretch
                .steps
                .iter()
                .any(|(pass, _)| pass.is_named(&aim.pass))
        })
    };
    let is_wanted = |stretch: &&Stretch| match stretches.iter().any(is_aimed_at) {
        true => is_aimed_at(stretch),
        false => slice.stop != Stop::Allocated || stretch.allocates(),
    };
    let wanted = stretches.iter().filter(is_wanted);
    let lots =
        Vec::from_iter(wanted.flat_map(|stretch| std::iter::repeat_n(stretch, share(stretch))));
    let Some(stretch) = slice.cut.of(&lots) else {
        return Ok(cases);
    };
    let mut cases = lowered(maker.cx, cases, Boundary::Before(stretch.first()))?;
    cases.batch.args = stretch.whole().clone();
    Ok(cases)
}

/// By how much of the target's own code runs in it.
fn share(stretch: &Stretch) -> usize {
    match stretch.changes {
        _ if stretch.allocates() => 6,
        Changes::Frame => 4,
        Changes::Expansion => 2,
        _ => 1,
    }
}
