//! Two builds of LLVM fail on the same inputs, in the same pass. On request, they also make the
//! same code.
//!
//! An input that fails in one and passes in the other shows a regression or a fix. An input that
//! either cannot load, or turns down, shows only a difference of dialect.

use mirfuzz_finding::script::Compile;
use mirfuzz_finding::{Failure, Oracle, Signature};
use mirfuzz_llvm::Llvm;

use crate::Property;
use crate::demonstration::Demonstration;
use crate::sides::{Outputs, Side, Sides};
use crate::{Batch, Context, Contrast, Error, Judgement, Obstacle, Suspicion};
use crate::{code, dumps, gate, places, runner};

const REGRESSION: &str = "regression";
const FIXED: &str = "fixed";
const CHANGED_CODE: &str = "the two builds make different code";
/// Has the blame where the two agree after each pass.
const PRINTER: &str = "Assembly Printer";

pub(super) struct Version;

impl Property for Version {
    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        let other = cx.on(other(cx)?);
        let (only_ours, only_theirs) = circumstances(cx.llvm, other.llvm);
        let [ours, theirs] = [(cx, "this"), (other, "the other")]
            .map(|(cx, which)| format!("{which} LLVM ({})", cx.llvm.build().version));
        let adapted = batch.with_args(other.llvm.adapted(&batch.args)?);
        let view = if batch.args.prints_mir() {
            code::of_mir
        } else {
            code::without_addresses
        };
        let sides = Sides {
            oracle: Oracle::Version,
            left: Side {
                alone: Some(only_ours),
                ..Side::new(&ours, cx, batch.clone())
            },
            right: Side {
                alone: Some(only_theirs),
                ..Side::new(&theirs, other, adapted)
            },
            outputs: (cx.contrast == Contrast::Code).then_some(Outputs {
                view,
                title: CHANGED_CODE,
            }),
        };
        let mut judgements = sides.judge()?;
        let mut gated = judgements.clone();
        gate::failures(other, batch, &mut gated)?;
        for (judgement, gated) in judgements.iter_mut().zip(gated) {
            if let (true, Judgement::Invalid(reason)) = (judgement.is_bad(), gated) {
                *judgement = Judgement::Skipped(format!("{theirs} does not take it: {reason}"));
            }
        }
        Ok(judgements)
    }

    fn blame(
        &self,
        cx: Context<'_>,
        file: &Batch,
        suspicion: Suspicion,
    ) -> Result<Judgement, Error> {
        let other = other(cx)?;
        let theirs = dumps::of(cx.on(other), &file.with_args(other.adapted(&file.args)?))?;
        let ours = dumps::of(cx, file)?;
        let pass = dumps::first_to_differ(&ours, &theirs).unwrap_or(PRINTER);
        Ok(suspicion.blaming(Some(pass)).into())
    }

    fn reporter<'a>(&self, cx: Context<'a>, signature: &Signature) -> Option<&'a Llvm> {
        let other = cx.against.filter(|_| !is_of_changed_code(signature))?;
        let is_theirs = signature.title.starts_with(circumstances(cx.llvm, other).1);
        Some(if is_theirs { other } else { cx.llvm })
    }

    fn demonstrate(
        &self,
        cx: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        if !is_of_changed_code(&failure.signature) {
            let compile = Compile::new(file.args.words());
            return Ok(vec![Demonstration::of_report(cx, compile, failure)]);
        }
        let args = places::printing_mir(cx, &file.args)?;
        let output = runner::output(cx, &file.with_args(args.clone()))?.unwrap_or_default();
        let bodies = runner::documents(&output).map(|(_, document)| code::body(document));
        let code = String::from_iter(bodies.flat_map(|body| ["body: |\n", body]));
        Ok(vec![Demonstration::of_wrong_code(
            Vec::new(),
            Compile::new(args.words()),
            &code,
            failure,
        )])
    }

    fn require(&self, cx: Context<'_>) -> Result<(), Error> {
        other(cx).map(drop)
    }

    fn prepare(&self, _: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        Ok(batch.with_args(batch.args.verifying()))
    }

    fn shows_in_ir(&self) -> bool {
        true
    }
}

/// Whether it is good news: the newer build passes where the older one fails.
pub fn is_fix(signature: &Signature) -> bool {
    signature.oracle == Oracle::Version && signature.title.starts_with(FIXED)
}

/// Whether it shows only under [`Contrast::Code`].
pub fn is_of_changed_code(signature: &Signature) -> bool {
    signature.oracle == Oracle::Version && signature.title == CHANGED_CODE
}

/// Whether the `verifier` oracle has a finding for the same failure.
pub fn repeats_verifier(cx: Context<'_>, signature: &Signature) -> bool {
    let is_ours = |llvm: &Llvm| std::ptr::eq(llvm, cx.llvm);
    signature.oracle == Oracle::Version && Version.reporter(cx, signature).is_some_and(is_ours)
}

fn other(cx: Context<'_>) -> Result<&Llvm, Error> {
    match (cx.against, cx.contrast) {
        (None, _) => Err(Obstacle::NoOtherLlvm.to(Oracle::Version)),
        (_, Contrast::Regressions) => Err(Obstacle::Redundant.to(Oracle::Version)),
        (Some(other), _) => Ok(other),
    }
}

/// What a failure of ours alone is, and what one of the other's alone. Between two builds of one
/// release, the one under test counts as the newer.
fn circumstances(ours: &Llvm, other: &Llvm) -> (&'static str, &'static str) {
    if ours.major() >= other.major() {
        (REGRESSION, FIXED)
    } else {
        (FIXED, REGRESSION)
    }
}
