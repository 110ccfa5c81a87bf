//! What the passes do to a few functions, from `-print-changed`. A pass that never changes its input is
//! not really being tested.

use std::collections::{BTreeMap, BTreeSet};

use mirfuzz_generator::Dice;
use mirfuzz_llvm::Pass;
use mirfuzz_mir::opcodes_in;
use mirfuzz_oracle::dumps::function_in;
use mirfuzz_oracle::{Batch, Context, Error};

/// LLVM prints each for every watched pass that changes it.
const FUNCTIONS: usize = 12;
/// So many passes are watched in any case, for the opcodes that they make.
const ALWAYS_WATCHED: usize = 6;
const UNCHANGED: &str = "omitted because no change";
const UNWATCHED: &str = "filtered out";

/// Passes that by design only read or print the code, and so are left out.
const READERS: &[&str] = &[
    "gc-analysis",
    "regallocscoringpass",
    "stack-frame-layout",
    "machine-sanmd",
    "RegUsageInfoCollector",
];

#[derive(Default)]
pub(crate) struct Sample {
    pub(super) functions: u64,
    pub(super) passes: BTreeMap<String, (u64, u64)>,
    pub(super) opcodes: BTreeSet<String>,
}

fn transforms(pass: &&str) -> bool {
    !READERS.contains(pass) && !Pass::is_printer(pass) && !pass.ends_with("-isel")
}

impl Sample {
    /// Of the first units of `batch`. The passes in `known` need not be watched.
    pub(crate) fn of(
        cx: Context<'_>,
        batch: &Batch,
        known: &BTreeSet<String>,
    ) -> Result<Sample, Error> {
        let batch = batch.subset(0..batch.units.len().min(FUNCTIONS));
        // Unlike the banners, the pipeline lists no analysis.
        let (pipeline, input) = (cx.llvm.pipeline(&batch.args)?, batch.text());
        let running = pipeline.passes.get(pipeline.slice(&batch.args));
        let names = running.into_iter().flatten().map(|pass| &*pass.argument);
        let mut all = Vec::from_iter(BTreeSet::from_iter(names.filter(transforms)));
        Dice::of_bytes(input.as_bytes()).shuffle(&mut all);
        let (drawn, others) = all.split_at(all.len().min(ALWAYS_WATCHED));
        if drawn.is_empty() || !batch.args.runs_pipeline() {
            return Ok(Sample::default());
        }
        let unknown = others.iter().filter(|pass| !known.contains(**pass));
        let watched = Vec::from_iter(drawn.iter().chain(unknown).copied());
        let args = (batch.args.without(&["verify-machineinstrs"]))
            .with("-filetype=null")
            .with("-print-changed")
            .with(format!("-filter-passes={}", watched.join(",")));
        let log = cx.run(&args, batch.language, &input)?.stderr;

        let mut sample = Sample {
            functions: batch.units.len() as u64,
            ..Sample::default()
        };
        for section in log.split("*** IR Dump ").skip(1) {
            let (banner, dump) = section.split_once('\n').unwrap_or((section, ""));
            let pass = pipeline.announced(&format!("*** IR Dump {banner}"));
            let pass = pass.map(|pass| &*pass.argument);
            let Some(pass) = pass.filter(|pass| all.contains(pass)) else {
                continue;
            };
            let (runs, changes) = sample.passes.entry(pass.to_owned()).or_default();
            *runs += u64::from(!banner.contains(UNWATCHED));
            if !banner.contains(UNWATCHED) && !banner.contains(UNCHANGED) {
                *changes += 1;
                let (_, body) = function_in(dump).unwrap_or_default();
                sample.opcodes.extend(opcodes_in(body).map(str::to_owned));
            }
        }
        Ok(sample)
    }
}
