//! A batch is lowered to a pass that both pass managers have, and runs that alone.

use mirfuzz_generator::Slice;
use mirfuzz_llvm::Boundary;
use mirfuzz_oracle::pass_manager::ported;
use mirfuzz_oracle::places::Places;

use super::lowered;
use crate::{Cases, Error, Maker};

pub(super) fn stage(maker: Maker<'_>, slice: Slice, mut cases: Cases) -> Result<Cases, Error> {
    cases.batch.args = maker.cx.llvm.in_old_manager(&cases.batch.args)?;
    let (cx, args) = (maker.cx, cases.batch.args.clone());
    let pipeline = cx.llvm.pipeline(&args)?;
    let mut places = Places(&pipeline).resumable();
    if let Some(aim) = maker.aim {
        places.retain(|&place| pipeline.passes[place].is_named(&aim.pass));
    }
    let first = slice.cut.of(&places).copied().unwrap_or_default();
    let split = places.partition_point(|&place| place < first);
    places.rotate_left(split);
    for pass in places.into_iter().map(|place| &pipeline.passes[place]) {
        if ported(cx, &args, &[&pass.argument])?.is_some() {
            let mut cases = lowered(cx, cases, Boundary::Before(pass))?;
            cases.batch.args = args.running(&[&pass.argument]);
            return Ok(cases);
        }
    }
    Ok(cases)
}
