//! How often each pass changes its input. A pass that never does is not really being tested.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use mirfuzz_oracle::Batch;

use crate::{Error, Harness};

/// Functions of a batch that are run again. LLVM prints each of them twice for every pass.
const SAMPLE: usize = 8;
const UNCHANGED: &str = "omitted because no change";

/// Passes that by design only read or print the code, and so are left out.
const READERS: &[&str] = &[
    "gc-analysis",
    "regallocscoringpass",
    "stack-frame-layout",
    "machine-sanmd",
    "RegUsageInfoCollector",
];

/// Displays as a Markdown report.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    /// By target and pass: the functions that it ran on, and those that it changed.
    counts: BTreeMap<String, BTreeMap<String, (u64, u64)>>,
}

impl Activity {
    pub(super) fn sample(
        harness: &Harness,
        batch: &Batch,
        target: &str,
    ) -> Result<Activity, Error> {
        // Unlike the banners, the pipeline lists no analysis.
        let pipeline = harness.llvm.pipeline(&batch.args)?;
        // Selection is over before a case starts, unless GlobalISel falls back to it.
        let transforms = |pass: &&str| {
            !READERS.contains(pass) && !pass.ends_with("asm-printer") && !pass.ends_with("-isel")
        };
        let passes: HashSet<&str> = pipeline
            .passes
            .iter()
            .map(|pass| &*pass.argument)
            .filter(transforms)
            .collect();
        let input = batch.subset(0..batch.units.len().min(SAMPLE)).text();
        let args = batch
            .args
            .without(&["verify-machineinstrs"])
            .with("-print-changed");
        let finished = harness.llvm.run(
            &args,
            batch.language,
            &input,
            harness.context().time_for(&input),
        )?;
        let mut counts: BTreeMap<String, (u64, u64)> = BTreeMap::new();
        for line in finished.stderr.lines() {
            let pass = pipeline.announced(line).map(|pass| &*pass.argument);
            if let Some(pass) = pass.filter(|pass| passes.contains(pass)) {
                let (runs, changes) = counts.entry(pass.to_owned()).or_default();
                *runs += 1;
                *changes += u64::from(!line.contains(UNCHANGED));
            }
        }
        Ok(Activity {
            counts: BTreeMap::from([(target.to_owned(), counts)]),
        })
    }

    pub(super) fn add(&mut self, other: Activity) {
        for (target, passes) in other.counts {
            let known = self.counts.entry(target).or_default();
            for (pass, (runs, changes)) in passes {
                let counts = known.entry(pass).or_default();
                *counts = (counts.0 + runs, counts.1 + changes);
            }
        }
    }
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# How often each pass changed its input")?;
        for (target, passes) in &self.counts {
            let active = passes.values().filter(|(_, changes)| *changes > 0).count();
            writeln!(f, "\n## {target}: {active} of {} passes\n", passes.len())?;
            writeln!(f, "| pass | runs | changes |\n|---|---:|---:|")?;
            for (pass, (runs, changes)) in passes {
                writeln!(f, "| `{pass}` | {runs} | {changes} |")?;
            }
        }
        Ok(())
    }
}
