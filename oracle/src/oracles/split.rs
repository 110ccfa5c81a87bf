//! Stopping, printing, parsing and resuming gives the same code as running straight through.
//!
//! The command's own stop is the cut, and both runs go on to the end of the pipeline. Only cuts
//! after register allocation count. Before it, passes walk the use lists of virtual registers, whose
//! order MIR does not record and is not meant to.

use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_llvm::{Boundary, Language};

use super::skipped;
use crate::Property;
use crate::demonstration::Demonstration;
use crate::places::{self, Places};
use crate::sides::{Outputs, Side, Sides};
use crate::{Batch, Context, Error, Judgement, Suspicion, code};

/// They choose among equally good code by the order of a block's predecessors, or by weights that the
/// parser rounds.
const FOLLOWING_EDGES: [&str; 3] = [
    "Control Flow Optimizer",
    "Tail Duplication",
    "Branch Probability Basic Block Placement",
];

pub(super) struct Split;

impl Property for Split {
    /// A command with no stop that counts is cut right after register allocation, or where it starts
    /// if that is later.
    fn prepare(&self, cx: Context<'_>, mut batch: Batch) -> Result<Batch, Error> {
        let args = &batch.args;
        if args.runs_pipeline() && sides(cx, &batch)?.is_none() {
            let pipeline = cx.llvm.pipeline(args)?;
            let place = Places(&pipeline).allocated();
            if let Some(pass) = pipeline
                .passes
                .get(place.max(pipeline.slice(args).start + 1))
            {
                batch.args = args.without(&["filetype"]).stopping(Boundary::Before(pass));
            }
        }
        Ok(batch)
    }

    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        const NO_CUT: &str = "the command has no stop after register allocation to resume from";
        let Some(sides) = sides(cx, batch)? else {
            return Ok(skipped(batch, NO_CUT));
        };
        // Whoever writes MIR for some passes need not make it fit for those after them.
        let is_written = batch.is_file() && batch.language == Language::Mir;
        let excused = |judgement: Judgement| match (&judgement, judgement.excuse()) {
            (Judgement::Blocked(..), Some(reason)) if is_written => Judgement::Skipped(reason),
            _ => judgement,
        };
        Ok(sides.judge()?.into_iter().map(excused).collect())
    }

    fn blame(
        &self,
        cx: Context<'_>,
        file: &Batch,
        suspicion: Suspicion,
    ) -> Result<Judgement, Error> {
        const UNRECORDED: &str = "the pass follows an order of blocks that MIR does not record";
        let divergence = sides(cx, file)?.map(|sides| sides.divergence());
        let follows_edges = |pass: &str| {
            FOLLOWING_EDGES.contains(&pass) || file.quirks().follow_predecessors.contains(&pass)
        };
        Ok(match divergence.transpose()?.flatten() {
            Some(found) if found.follows_other_edges && follows_edges(&found.pass) => {
                Judgement::Skipped(UNRECORDED.to_owned())
            }
            divergence => suspicion.at(divergence),
        })
    }

    fn demonstrate(
        &self,
        cx: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        let show = |sides: Sides<'_>| sides.demonstration(sides.left.compile(), failure);
        Ok(Vec::from_iter(sides(cx, file)?.map(show)))
    }

    fn takes_parts(&self) -> bool {
        true
    }

    fn is_about_resuming(&self) -> bool {
        true
    }
}

/// None if the command has no stop that counts.
fn sides<'a>(cx: Context<'a>, batch: &Batch) -> Result<Option<Sides<'a>>, Error> {
    let args = &batch.args;
    let Some(cut) = args.stop().filter(|_| args.runs_pipeline()) else {
        return Ok(None);
    };
    let pipeline = cx.llvm.pipeline(args)?;
    let places = Places(&pipeline);
    if !(places.allocated()..places.end()).contains(&pipeline.slice(args).end) {
        return Ok(None);
    }
    let straight = places::printing_mir(cx, &args.to_end())?;
    if !cx.llvm.can_run(&straight.starting(cut))? {
        return Ok(None);
    }
    Ok(Some(Sides {
        oracle: Oracle::Split,
        right: Side {
            // At the very boundary of the cut: LLVM runs passes that it does not list between
            // those that it does.
            then: Some(straight.starting(cut)),
            alone: Some("only when resumed"),
            ..Side::new("resumed", cx, batch.clone())
        },
        left: Side::new("straight through", cx, batch.with_args(straight)),
        outputs: Some(Outputs {
            view: code::of_mir,
            title: "the code differs after resuming from MIR",
        }),
    }))
}
