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
    /// Each once.
    fn opcodes(&self, index: usize) -> Vec<&str> {
        let unit = &self.cases.batch.units[index];
        let mut all = match self.selected.get(&unit.name) {
            Some(selected) => Vec::from_iter(selected.iter().map(String::as_str)),
            None => Vec::from_iter(unit.text.split("\nbody:").skip(1).flat_map(opcodes_in)),
        };
        all.sort_unstable();
        all.dedup();
        all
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
        let opcodes = Vec::from_iter(with_verdict.iter().map(|&at| (at, judged.opcodes(at))));
        let (target, selector) = (&*cases.target, Selector::of(&batch.args));

        let mut history = self.history.lock();
        let activity = &mut history.activity;
        activity.has_had_operations |= plan.source == Source::Operations;
        let is_selected = batch.language == Language::Ir;
        (activity.selectors).extend(is_selected.then(|| selector.name().to_owned()));
        let own = activity.of(target);
        own.touch(opcodes.iter().flat_map(|(_, own)| own).copied());
        own.add_sample(&sample);

        let feedback = &mut history.feedback;
        let worths = match self.pursuit.filter(|pursuit| pursuit.has_blocks()) {
            Some(pursuit) => {
                let trail = pursuit.record(&judged.seen);
                let is_fresh = !plan.source.is_kept() && !plan.source.is_users();
                if let Some(scent) = feedback.scent.as_mut().filter(|_| is_fresh) {
                    scent.record(
                        plan.setup.dialect.target,
                        plan.source.is_typed(),
                        trail.share,
                    );
                }
                drop(history);
                match self.is_guided && cases.heir(plan).is_some() {
                    true => pursuit.finders(self.maker.cx, batch, &passed, trail)?,
                    false => Vec::new(),
                }
            }
            None => {
                let rarities = &mut feedback.rarities;
                let worth = |(index, opcodes): &(usize, Vec<&str>)| {
                    let own = judged.ingredients.get(*index)?;
                    Some((
                        *index,
                        rarities.of_selection((target, selector), own, opcodes),
                    ))
                };
                let kept = opcodes
                    .iter()
                    .filter(|(at, _)| self.is_guided && passed.contains(at));
                let worths = Vec::from_iter(kept.filter_map(worth));
                drop(history);
                worths
            }
        };
        self.history
            .lock()
            .feedback
            .parents
            .keep(plan, cases, worths, judged.time);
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
