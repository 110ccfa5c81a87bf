//! From bytes to a batch: the generator's functions under a command for the LLVM under test.

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, ExtraIdioms, Setup};
use mirfuzz_llvm::{Args, Boundary};

use crate::judgement::Halt;
use crate::oracles::definition;
use crate::places::printing_mir;
use crate::runner::Run;
use crate::slices::{aimed, sliced};
use crate::{Batch, Context, Contrast, Error, Unit, lift, study, traits};

#[derive(Clone, Debug)]
pub struct Cases {
    pub batch: Batch,
    /// Functions that did not get into the batch, since LLVM failed on the way. Each is a file that
    /// is prepared for its oracle.
    pub casualties: Vec<(Oracle, Batch)>,
    /// Whether the batch is what LLVM printed of the functions. If that does not load, the fault is
    /// LLVM's.
    pub is_lowered: bool,
}

impl From<Batch> for Cases {
    fn from(batch: Batch) -> Cases {
        Cases {
            batch,
            casualties: Vec::new(),
            is_lowered: false,
        }
    }
}

/// The units on which `llc` failed, given their `runs`.
pub(crate) fn casualties(batch: &Batch, runs: &[Run]) -> Vec<(Oracle, Batch)> {
    let failed = |&index: &usize| matches!(runs[index], Err(Halt::Failed(..)));
    let file = |index| {
        let file = batch.alone(index);
        (Oracle::Verifier, file.with_args(file.args.verifying()))
    };
    (0..runs.len()).filter(failed).map(file).collect()
}

/// One function for each string of bytes, under a command that runs the whole pipeline from where
/// the functions enter it.
pub fn generate(cx: Context<'_>, setup: &Setup, functions: &[&[u8]]) -> Result<Batch, Error> {
    let is_other_release = cx
        .against
        .is_some_and(|other| other.major() != cx.llvm.major());
    generate_with(
        cx,
        setup,
        functions,
        is_other_release && cx.contrast == Contrast::Regressions,
    )
}

/// With `shared`, both LLVMs understand the functions.
pub(crate) fn generate_with(
    cx: Context<'_>,
    setup: &Setup,
    functions: &[&[u8]],
    shared: bool,
) -> Result<Batch, Error> {
    let settled = study::settle(cx, setup, study::Allowance::Anything)?;
    let setup = settled.as_ref().unwrap_or(setup);
    let dialect = setup.dialect;
    let vocabulary = study::vocabulary(cx, dialect, shared)?;
    let mut args = Args::new(dialect.flags());
    let borrowed = cx.studies.suite().options(dialect, &mut dice_of(functions));
    for option in setup.options.iter().copied().chain(borrowed) {
        if cx.has_option(option)? {
            args = args.with(option);
        }
    }
    if let Some(aim) = cx.aim.filter(|aim| !aim.runs_alone()) {
        args = cx.overriding(aim.switched(args))?;
        // The setup's options may take the pass out.
        if aim.narrowed(cx, &args)?.is_none() {
            args = aim.switched(cx.flags(dialect)?);
        }
    }
    let units = functions.iter().enumerate().map(|(index, bytes)| {
        let generated = vocabulary.generate(setup, &format!("f{index}"), bytes);
        Unit::of(&generated.function, generated.ir)
    });
    let args = cx
        .overriding(args)?
        .starting(Boundary::After(study::entry(cx, dialect)?));
    let args = if setup.can_be_printed() {
        args
    } else {
        printing_mir(cx, &args)?
    };
    let batch = Batch::new(args, Some(setup.prelude().into()), units.collect());
    Ok(batch.with_patience(cx.patience))
}

/// As [`generate`], but in the setup's slice of the pipeline and prepared for `oracle`.
pub fn cases(
    cx: Context<'_>,
    oracle: Oracle,
    setup: &Setup,
    functions: &[&[u8]],
) -> Result<Cases, Error> {
    let definition = definition(oracle)?;
    if let Some(own) = definition.cases {
        let mut cases = own(cx, setup, functions)?;
        cases.batch.patience = cx.patience;
        return Ok(cases);
    }
    let batch = generate(cx, setup, functions)?;
    let mut cases = match cx.aim {
        Some(aim) => aimed(cx, aim, definition.cuts, setup, batch)?,
        None => sliced(cx, definition.cuts, setup, batch)?,
    };
    cases.batch = quiet((definition.prepare)(cx, cases.batch)?).with_patience(cx.patience);
    Ok(cases)
}

/// As [`cases`], but where it can be, each function is lifted to IR, for one of the selectors.
pub fn cases_in_ir(
    cx: Context<'_>,
    oracle: Oracle,
    setup: &Setup,
    functions: &[&[u8]],
) -> Result<Cases, Error> {
    let setup = study::settle(cx, setup, study::Allowance::Anything)?.unwrap_or(setup.clone());
    let takes_ir = traits(oracle).is_some_and(|traits| traits.takes_ir);
    // Selection may fail on a call whose operands were guessed, as soon as they are other values.
    let has_guesses = matches!(setup.dialect.extra_idioms(), ExtraIdioms::Intrinsics(_));
    if !takes_ir || has_guesses || cx.aim.is_some() {
        return cases(cx, oracle, &setup, functions);
    }
    let prepare = definition(oracle)?.prepare;
    let machine_code = prepare(cx, generate(cx, &setup, functions)?)?;
    let batch = lift::whole(cx, setup.dialect, &machine_code, &mut dice_of(functions))?;
    Ok(quiet(prepare(cx, batch)?).with_patience(cx.patience).into())
}

/// For what a batch's functions share, beyond their setup.
pub(crate) fn dice_of(functions: &[&[u8]]) -> Dice {
    let first = functions.first().copied().unwrap_or_default();
    Dice::new(&Vec::from_iter(
        first.iter().take(8).map(|&byte| byte.into()),
    ))
}

/// With no assembly written, where nobody reads it.
pub(crate) fn quiet(mut batch: Batch) -> Batch {
    if !batch.args.prints_mir() {
        batch.args = batch.args.with("-filetype=null");
    }
    batch
}
