//! Credits each function that has passed with what it has touched, and keeps those that are worth it.

use std::collections::BTreeSet;
use std::time::Instant;

use mirfuzz_cases::{Needs, Plan, Source};
use mirfuzz_llvm::Language;
use mirfuzz_mir::opcodes_in;
use mirfuzz_oracle::{Error, Judgement, Selector};

use super::judging::Judged;
use super::{Ledger, Round};
use crate::activity::Sample;

/// The part of the time for watching what passes do, unless that is asked for.
const SAMPLING_SHARE: f64 = 0.03;

impl Judged {
    fn opcodes(&self, index: usize) -> Vec<&str> {
        let unit = &self.cases.batch.units[index];
        match self.selected.get(&unit.name) {
            Some(selected) => Vec::from_iter(selected.iter().map(String::as_str)),
            None => Vec::from_iter(unit.text.split("\nbody:").skip(1).flat_map(opcodes_in)),
        }
    }

    fn indices(&self, is_wanted: impl Fn(&Judgement) -> bool) -> Vec<usize> {
        let all = 0..self.judgements.len();
        all.filter(|&index| is_wanted(&self.judgements[index]))
            .collect()
    }
}

impl<L: Ledger> Round<'_, L> {
    pub(super) fn credit(&self, plan: &Plan, judged: &Judged) -> Result<(), Error> {
        let (cases, batch) = (&judged.cases, &judged.cases.batch);
        let with_verdict = judged.indices(|one| one.excuse().is_none());
        let passed = judged.indices(|one| *one == Judgement::Passed);
        if with_verdict.is_empty() {
            return Ok(());
        }
        let sample = self.sample(plan, judged, &passed)?;
        let opcodes = Vec::from_iter(with_verdict.iter().flat_map(|&at| judged.opcodes(at)));
        let selector = Selector::of(&batch.args);

        let mut history = self.history.lock();
        let activity = &mut history.activity;
        activity.has_had_operations |= plan.source == Source::Operations;
        let is_selected = batch.language == Language::Ir;
        (activity.selectors).extend(is_selected.then(|| selector.name().to_owned()));
        let own = activity.of(&cases.target);
        own.touch(opcodes);
        own.add_sample(&sample);
        drop(history);
        self.keep_finders(plan, judged, &passed)
    }

    /// Keeps those of `passed` that reach rare blocks of the patch or the pass.
    fn keep_finders(&self, plan: &Plan, judged: &Judged, passed: &[usize]) -> Result<(), Error> {
        let Some(pursuit) = self.pursuit.filter(|pursuit| pursuit.has_blocks()) else {
            return Ok(());
        };
        let (cases, trail) = (&judged.cases, pursuit.record(&judged.seen));
        let is_fresh = !plan.source.is_kept() && !plan.source.is_users();
        if is_fresh && let Some(scent) = &mut self.history.lock().feedback.scent {
            let target = plan.setup.dialect.target;
            scent.record(target, plan.source.is_typed(), trail.share);
        }
        if self.is_guided && cases.heir(plan).is_some() {
            let worths = pursuit.finders(self.maker.cx, &cases.batch, passed, trail)?;
            let parents = &mut self.history.lock().feedback.parents;
            parents.keep(plan, cases, worths, judged.time);
        }
        Ok(())
    }

    /// An empty one if there is no time for it.
    fn sample(&self, plan: &Plan, judged: &Judged, passed: &[usize]) -> Result<Sample, Error> {
        let (began, mut history) = (Instant::now(), self.history.lock());
        let is_due = self.samples_all || history.sampling <= history.played.mul_f64(SAMPLING_SHARE);
        let shows = plan.source.is_typed() || Needs::of(plan.oracle).shows_activity;
        if !is_due
            || !shows
            || passed.is_empty()
            || judged.cases.batch.is_file() && !self.samples_all
        {
            return Ok(Sample::default());
        }
        let known = match self.samples_all {
            true => BTreeSet::new(),
            false => history.activity.of(&judged.cases.target).active_passes(),
        };
        drop(history);
        let batch = judged.cases.batch.subset(passed.iter().copied());
        let sample = match Sample::of(self.maker.cx, &batch, &known) {
            Err(error) if error.is_about_options() => Sample::default(),
            sample => sample?,
        };
        self.history.lock().sampling += began.elapsed();
        Ok(sample)
    }
}
