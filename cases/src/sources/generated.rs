//! The generator's machine functions, under a command that runs the whole pipeline from where they
//! enter it.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::Dice;
use mirfuzz_llvm::{Args, Boundary};
use mirfuzz_oracle::places::printing_mir;
use mirfuzz_oracle::{Batch, Contrast, Unit};

use crate::{Cases, Error, Maker, Plan, study};

pub(super) fn draw(maker: Maker<'_>, plan: &Plan, _: &mut Dice) -> Result<Cases, Error> {
    let (cx, setup) = (maker.cx, &plan.setup);
    let is_other_release = cx
        .against
        .is_some_and(|other| other.major() != cx.llvm.major());
    // Whether both LLVMs must understand the functions.
    let shared =
        plan.oracle == Oracle::Version || is_other_release && cx.contrast == Contrast::Regressions;
    let dialect = setup.dialect;
    let vocabulary = maker.studies.vocabulary(cx, dialect, shared)?;
    let mut args = Args::new(dialect.flags());
    let borrowed = maker.studies.suite().options(dialect, &mut plan.dice());
    for option in setup.options.iter().copied().chain(borrowed) {
        if cx.has_option(option)? {
            args = args.with(option);
        }
    }
    if let Some(aim) = maker.aim.filter(|aim| !aim.runs_alone()) {
        args = cx.overriding(aim.switched(args))?;
        // The setup's options may take the pass out.
        if aim.narrowed(cx, &args)?.is_none() {
            args = aim.switched(cx.flags(dialect)?);
        }
    }
    let units = plan.functions.iter().enumerate().map(|(index, bytes)| {
        let generated = vocabulary.generate(setup, &format!("f{index}"), bytes);
        Unit::of(&generated.function, generated.ir)
    });
    let args = cx
        .for_generated(args)?
        .starting(Boundary::After(study::entry(cx, dialect)?));
    let args = if setup.can_be_printed() {
        args
    } else {
        printing_mir(cx, &args)?
    };
    let batch = Batch::new(args, Some(setup.prelude().into()), units.collect());
    Ok(Cases::new(plan, batch.giving_up_after(plan.most_failures)))
}
