//! Gives more time to the targets where findings and new instructions still come from.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use mirfuzz_generator::Target;

/// What a target has yielded counts half as much after this much more of its own time.
const HALF_LIFE: Duration = Duration::from_secs(60);
/// So many opcodes that are new to a target are worth one new finding.
const OPCODES_FOR_A_FINDING: f64 = 100.0;
/// Each target starts as if it had just given one finding in this time.
const BENEFIT_OF_DOUBT: Duration = Duration::from_secs(5);
/// No target starves. The tuned ones have the most users, so a bug there is worth a longer search.
const LEAST_ACCEPTANCE: f64 = 0.25;
const LEAST_ACCEPTANCE_OF_TUNED: f64 = 0.9;
const USUAL_BATCHES: f64 = 3.0;

#[derive(Default)]
pub(super) struct Shares(HashMap<Target, Yield>);

#[derive(Default)]
struct Yield {
    findings: f64,
    seconds: f64,
    /// Without forgetting.
    all_seconds: f64,
    batches: u32,
    opcodes: HashSet<String>,
}

impl Yield {
    fn rate(&self) -> f64 {
        (self.findings + 1.0) / (self.seconds + BENEFIT_OF_DOUBT.as_secs_f64())
    }
}

impl Shares {
    /// A batch that took `time`, was the first to hit `findings`, and drew from `opcodes`.
    pub(super) fn record<'a>(
        &mut self,
        target: Target,
        time: Duration,
        findings: f64,
        opcodes: impl IntoIterator<Item = &'a str>,
    ) {
        let own = self.0.entry(target).or_default();
        let known = own.opcodes.len();
        own.opcodes.extend(opcodes.into_iter().map(str::to_owned));
        let gain = findings + (own.opcodes.len() - known) as f64 / OPCODES_FOR_A_FINDING;
        let kept = 0.5_f64.powf(time.div_duration_f64(HALF_LIFE));
        own.findings = own.findings * kept + gain;
        own.seconds = own.seconds * kept + time.as_secs_f64();
        own.all_seconds += time.as_secs_f64();
        own.batches += 1;
    }

    /// The time of all its batches.
    pub(super) fn seconds(&self) -> f64 {
        self.0.values().map(|own| own.all_seconds).sum()
    }

    /// The recent findings of all targets in a second.
    pub(super) fn rate(&self) -> f64 {
        let (findings, seconds) = self.0.values().fold((0.0, 0.0), |sum, own| {
            (sum.0 + own.findings, sum.1 + own.seconds)
        });
        Yield {
            findings,
            seconds,
            ..Yield::default()
        }
        .rate()
    }

    /// How likely a plan for `target` that was drawn is to be run. A target whose batches are slow gets
    /// fewer of them, and so no more time.
    pub(super) fn acceptance(&self, target: Target) -> f64 {
        let Some(own) = self.0.get(&target) else {
            return 1.0;
        };
        let best = self.0.values().map(Yield::rate).fold(0.0, f64::max);
        let batches: u32 = self.0.values().map(|one| one.batches).sum();
        let usual = self.seconds() / f64::from(batches);
        // As if it had had some usual batches too, so that one slow batch does not decide.
        let cost =
            (own.all_seconds + USUAL_BATCHES * usual) / (f64::from(own.batches) + USUAL_BATCHES);
        let least = match Target::tuned().contains(&target) {
            true => LEAST_ACCEPTANCE_OF_TUNED,
            false => LEAST_ACCEPTANCE,
        };
        (own.rate() / best).max(least) * (usual / cost).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_that_has_run_dry_gets_less_but_never_nothing() {
        let [.., rich, dry, untried] = Target::all()[..] else {
            unreachable!()
        };
        let mut shares = Shares::default();
        for batch in 0..200 {
            shares.record(
                rich,
                Duration::from_secs(1),
                f64::from(batch % 5 == 0),
                ["ADD"],
            );
            shares.record(dry, Duration::from_secs(1), f64::from(batch < 5), ["ADD"]);
        }
        assert_eq!(
            [rich, dry, untried].map(|one| shares.acceptance(one)),
            [1.0, LEAST_ACCEPTANCE, 1.0]
        );
        let opcodes = Vec::from_iter((0..1000).map(|number| number.to_string()));
        shares.record(
            dry,
            Duration::from_secs(1),
            0.0,
            opcodes.iter().map(String::as_str),
        );
        assert!(shares.acceptance(dry) > 2.0 * LEAST_ACCEPTANCE);
    }

    #[test]
    fn a_target_with_slow_batches_gets_fewer() {
        let [quick, slow] = Target::all()[..2] else {
            unreachable!()
        };
        let mut shares = Shares::default();
        for batch in 0..400 {
            shares.record(quick, Duration::from_millis(100), 0.0, []);
            if batch % 10 == 0 {
                shares.record(slow, Duration::from_secs(1), 0.0, []);
            }
        }
        assert!(shares.acceptance(slow) < shares.acceptance(quick) / 4.0);
    }
}
