//! Spending the time on one pass: where it runs, and what it does to each case.

use std::collections::{HashMap, HashSet};

use mirfuzz_generator::Dialect;
use mirfuzz_llvm::{Args, Boundary, Passes, Pipeline, Role};
use mirfuzz_oracle::{Batch, Context};

use crate::Error;

const UNCHANGED: &str = " omitted because no change";

#[derive(Clone, Debug)]
pub struct Aim {
    /// As this build's `-run-pass` spells it.
    pub pass: String,
    pub(crate) route: Route,
    /// Those whose functions it runs on.
    pub dialects: HashSet<Dialect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    Usual,
    /// In the pipeline, before instruction selection ends, where only IR reaches it.
    Early,
    /// In the pipeline, under this option.
    Switched(String),
    /// By `-run-pass`, on what the pass with this role leaves.
    Alone(Role),
}

/// What the pass did to one unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Unreached,
    Unchanged,
    Changed,
}

impl Aim {
    /// How the pass is made to run, if it does not by itself.
    pub fn detour(&self) -> Option<String> {
        let pass = &self.pass;
        match &self.route {
            Route::Usual | Route::Early => None,
            Route::Switched(option) => {
                Some(format!("{pass} is off by default, and runs under {option}"))
            }
            Route::Alone(role) => Some(format!(
                "{pass} is in no pipeline, and runs alone after {}",
                role.names()[0]
            )),
        }
    }

    pub(crate) fn switched(&self, args: Args) -> Args {
        match &self.route {
            Route::Switched(option) => args.with(option),
            _ => args,
        }
    }

    /// Whether it runs outside any pipeline, where only some oracles can judge it.
    pub fn runs_alone(&self) -> bool {
        matches!(self.route, Route::Alone(_))
    }

    /// Whether only cases in IR reach it.
    pub fn needs_ir(&self) -> bool {
        self.route == Route::Early
    }

    /// The indices at which `pipeline` runs the pass, in the slice of `args`.
    pub(crate) fn places(&self, pipeline: &Pipeline, args: &Args) -> Vec<usize> {
        let is_ours = |&index: &usize| pipeline.passes[index].is_named(&self.pass);
        pipeline.slice(args).filter(is_ours).collect()
    }

    /// The command up to the last run of the pass, if it has one.
    pub fn narrowed(&self, cx: Context<'_>, args: &Args) -> Result<Option<Args>, Error> {
        Ok(match args.passes() {
            Passes::Listed(names) => {
                let last = names.iter().rposition(|name| *name == self.pass);
                last.map(|last| args.running(&names[..=last]))
            }
            Passes::Pipeline { .. } => {
                let pipeline = cx.llvm.pipeline(args)?;
                let over_ir = pipeline
                    .over_ir
                    .iter()
                    .rfind(|pass| self.needs_ir() && pass.is_named(&self.pass));
                let last = self
                    .places(&pipeline, args)
                    .pop()
                    .map(|last| &pipeline.passes[last]);
                last.or(over_ir)
                    .map(|last| args.stopping(Boundary::After(last)))
            }
            _ => None,
        })
    }

    /// For each unit. One that `llc` does not get to, since an earlier one stops it, is tried again.
    pub fn effects(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Effect>, Error> {
        const MOST_RUNS: usize = 4;
        let mut effects = vec![Effect::Unreached; batch.units.len()];
        let Some(args) = self.narrowed(cx, &batch.args)? else {
            return Ok(effects);
        };
        let args = args
            .without(&["verify-machineinstrs"])
            .with("-filetype=null");
        // `-print-changed` knows nothing of passes over IR.
        let args = match self.needs_ir() {
            true => args
                .with(format!("-print-before={}", self.pass))
                .with(format!("-print-after={}", self.pass)),
            false => args
                .with("-print-changed")
                .with(format!("-filter-passes={}", self.pass)),
        };
        let mut first = 0;
        for _ in 0..MOST_RUNS {
            let input = batch.text_of(batch.units[first..].iter());
            let finished = cx.run(&args, batch.language, &input)?;
            let mut by_name = if self.needs_ir() {
                compared(&finished.stderr)
            } else {
                changes(&finished.stderr)
            };
            if batch.is_file() {
                return Ok(vec![
                    by_name.into_values().max().unwrap_or(Effect::Unreached),
                ]);
            }
            for (effect, unit) in effects.iter_mut().zip(&batch.units).skip(first) {
                *effect = by_name.remove(&*unit.name).unwrap_or(Effect::Unreached);
            }
            let stuck = (first..effects.len()).find(|&index| effects[index] == Effect::Unreached);
            match stuck.filter(|&stuck| !finished.succeeded() && stuck + 1 < effects.len()) {
                Some(stuck) => first = stuck + 1,
                None => break,
            }
        }
        Ok(effects)
    }
}

/// From the lines `*** IR Dump After PASS on FUNCTION ***`. A pass that is not asked for is `filtered out`.
fn changes(log: &str) -> HashMap<&str, Effect> {
    let mut effects = HashMap::new();
    let banners = log.lines().filter_map(|line| {
        let line = line
            .strip_prefix("*** IR Dump After ")?
            .strip_suffix(" ***")?;
        Some(line.rsplit_once(" on ")?.1).filter(|rest| !rest.ends_with(" filtered out"))
    });
    for rest in banners {
        let (function, effect) = match rest.strip_suffix(UNCHANGED) {
            Some(function) => (function, Effect::Unchanged),
            None => (rest, Effect::Changed),
        };
        let known = effects.entry(function).or_insert(effect);
        *known = effect.max(*known);
    }
    effects
}

/// From the dumps of each function before the pass and after it.
fn compared(log: &str) -> HashMap<&str, Effect> {
    let (mut before, mut effects) = (HashMap::new(), HashMap::new());
    for dump in log.split("*** IR Dump ").skip(1) {
        let of_ir = dump
            .split("\ndefine ")
            .skip(1)
            .filter_map(|rest| rest.split_once('@')?.1.split_once("\n}")?.0.split_once('('));
        let of_mir = dump
            .split("# Machine code for function ")
            .skip(1)
            .filter_map(|rest| rest.split_once("# End ")?.0.split_once(':'));
        for (name, code) in of_ir.chain(of_mir) {
            if dump.starts_with("Before") {
                before.insert(name, code);
                continue;
            }
            let effect = if before.get(name) == Some(&code) {
                Effect::Unchanged
            } else {
                Effect::Changed
            };
            let known = effects.entry(name).or_insert(effect);
            *known = effect.max(*known);
        }
    }
    effects
}
