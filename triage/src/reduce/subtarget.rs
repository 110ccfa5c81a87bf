//! Reduces the CPU and the features of a command. A long list of them hides the one that matters, and
//! the next release may not know them all.

use mirfuzz_finding::Oracle;
use mirfuzz_llvm::{Args, Language};
use mirfuzz_oracle::{Batch, Judgement, judge, require};

use super::goal::{Goal, Stop};
use crate::consequence::as_released;

impl Goal<'_> {
    pub(super) fn on_plainest_subtarget(&self, mut best: Batch) -> Result<Batch, Stop> {
        let without_cpu = |best: &Batch| {
            Some(best.args.without(&["mcpu"]))
                .filter(|args| *args != best.args && !best.quirks().needs_cpu)
        };
        let mut features = Vec::from_iter(
            best.args
                .values("mattr")
                .flat_map(|list| list.split(','))
                .map(str::to_owned),
        );
        if let Some(args) = without_cpu(&best) {
            best = self.on_if_possible(args, best)?;
        }
        let mut length = features.len();
        while length > 0 {
            for start in (0..features.len()).step_by(length).rev() {
                let others = [
                    &features[..start],
                    features.get(start + length..).unwrap_or_default(),
                ]
                .concat();
                let args = match others.is_empty() {
                    true => best.args.without(&["mattr"]),
                    false => best.args.with(format!("-mattr={}", others.join(","))),
                };
                best = self.on_if_possible(args.clone(), best)?;
                if best.args == args {
                    features = others;
                }
            }
            length = if length > 1 {
                length.div_ceil(2).min(features.len())
            } else {
                0
            };
        }
        Ok(best)
    }

    fn on_if_possible(&self, args: Args, best: Batch) -> Result<Batch, Stop> {
        let other = self.or_better(args, best.clone())?;
        Ok(
            if other.args == best.args || self.has_instructions_of(&other)? {
                other
            } else {
                best
            },
        )
    }

    /// Machine code might go on failing on a subtarget that could never have it. Only the assembler
    /// can tell, so the code must get that far.
    fn has_instructions_of(&self, file: &Batch) -> Result<bool, Stop> {
        if file.language == Language::Ir {
            return Ok(true);
        }
        let Some(released) = as_released(file)
            .filter(|_| !self.is_runaway && require(self.cx, Oracle::Emission).is_ok())
        else {
            return Ok(false);
        };
        for args in [released.args.clone(), released.args.with("-O0")] {
            match judge(self.cx, Oracle::Emission, &released.with_args(args)) {
                Err(error) if error.is_about_options() => {}
                judgements => {
                    if judgements? == [Judgement::Passed] {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }
}
