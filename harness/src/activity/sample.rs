//! What the passes do to a few functions, from `-print-changed`. A pass that never changes its input is
//! not really being tested.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use mirfuzz_generator::Dice;
use mirfuzz_llvm::Pass;
use mirfuzz_mir::opcodes_in;
use mirfuzz_oracle::dumps::function_in;
use mirfuzz_oracle::{Batch, Context, Error};

/// LLVM prints each twice for every pass that is watched.
const FUNCTIONS: usize = 12;
/// So many passes show what they replace.
const CLOSELY_WATCHED: usize = 6;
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
    /// By the name of the function.
    pub(crate) replacements: HashMap<String, Vec<Replacement>>,
}

/// A pass has left fewer of one opcode, and more of another or of none.
#[derive(Hash)]
pub(crate) struct Replacement {
    pass: String,
    old: String,
    new: Option<String>,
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
        let (closely, others) = all.split_at(all.len().min(CLOSELY_WATCHED));
        if closely.is_empty() || !batch.args.runs_pipeline() {
            return Ok(Sample::default());
        }
        let unknown = others.iter().filter(|pass| !known.contains(**pass));
        let watched = Vec::from_iter(closely.iter().chain(unknown).copied());
        let args = (batch.args.without(&["verify-machineinstrs"]))
            .with("-filetype=null")
            .with("-print-changed")
            .with(format!("-filter-passes={}", watched.join(",")))
            .with(format!("-print-before={}", closely.join(",")));
        let log = cx.run(&args, batch.language, &input)?.stderr;

        let (mut sample, mut before) = (Sample::default(), "");
        sample.functions = batch.units.len() as u64;
        for section in log.split("*** IR Dump ").skip(1) {
            let (banner, dump) = section.split_once('\n').unwrap_or((section, ""));
            let (function, body) = function_in(dump).unwrap_or_default();
            if banner.starts_with("Before") {
                before = body;
                continue;
            }
            let pass = pipeline.announced(&format!("*** IR Dump {banner}"));
            let pass = pass.map(|pass| &*pass.argument);
            let Some(pass) = pass.filter(|pass| all.contains(pass)) else {
                continue;
            };
            let (runs, changes) = sample.passes.entry(pass.to_owned()).or_default();
            *runs += u64::from(!banner.contains(UNWATCHED));
            if !banner.contains(UNWATCHED) && !banner.contains(UNCHANGED) {
                *changes += 1;
                sample.opcodes.extend(opcodes_in(body).map(str::to_owned));
                if closely.contains(&pass) {
                    let own = sample.replacements.entry(function.to_owned());
                    own.or_default().extend(replacements(pass, before, body));
                }
            }
        }
        Ok(sample)
    }
}

fn replacements(pass: &str, before: &str, after: &str) -> Vec<Replacement> {
    let mut growth = BTreeMap::<&str, i32>::new();
    for (body, step) in [(before, -1), (after, 1)] {
        opcodes_in(body).for_each(|opcode| *growth.entry(opcode).or_default() += step);
    }
    let those = |sign: i32| {
        let own = growth.iter().filter(move |(_, step)| step.signum() == sign);
        own.map(|(&opcode, _)| opcode.to_owned())
    };
    // With more on each side, it is not known which has become which.
    let mut new = Vec::from_iter(those(1).map(Some));
    if new.is_empty() || new.len() > 1 && those(-1).count() > 1 {
        new = vec![None];
    }
    let pairs = those(-1).flat_map(|old| {
        new.iter().map(move |new| Replacement {
            pass: pass.to_owned(),
            old: old.clone(),
            new: new.clone(),
        })
    });
    pairs.collect()
}
