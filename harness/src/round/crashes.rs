//! From the judgements of a batch to its crashes. What is well known is only counted.

use mirfuzz_cases::Cases;
use mirfuzz_finding::{Crash, Failure, Oracle, Signature, digest};
use mirfuzz_generator::Dice;
use mirfuzz_llvm::spending::Task;
use mirfuzz_oracle::runner::RUNAWAY_COST;
use mirfuzz_oracle::verifier::needs_tracing;
use mirfuzz_oracle::version::repeats_verifier;
use mirfuzz_oracle::{self as oracle, Batch, Judgement, Selector};
use mirfuzz_triage::{Confirmed, confirm};

use super::{Label, Ledger, Round};
use crate::gravity::Gravity;
use crate::{Error, Tally};

/// After this many crashes, a finding teaches nothing more. It makes its ingredients rarer, and on a
/// target that has had so many, only a much shorter one is confirmed.
const WELL_KNOWN: u64 = 3;

/// A function of so many bytes is as good as reduced, so a second one adds nothing.
const SHORT: usize = 500;

/// How often wrong code is blamed all the same, since it may have another cause.
const BLAMED_AGAIN: f64 = 0.2;

impl<L: Ledger> Round<'_, L> {
    /// A case that was not looked at is not counted.
    pub(super) fn batch(
        &mut self,
        oracle: Oracle,
        cases: &Cases,
        judgements: &[Judgement],
        label: Label<'_>,
    ) -> Result<Tally, L::Error> {
        let (batch, mut tally, mut first_of_run) = (&cases.batch, Tally::default(), 0);
        let origin = format!("{}, {oracle}, {}", label.target, label.origin);
        for (index, judgement) in judgements.iter().enumerate() {
            let length = batch.units[index].text.len() + batch.units[index].ir.len();
            let crashes = match judgement {
                Judgement::Unjudged => continue,
                Judgement::Passed => {
                    tally.cases += 1;
                    continue;
                }
                Judgement::Invalid(_) | Judgement::Skipped(_) => 0,
                Judgement::Failed(failure) | Judgement::Blocked(failure, _)
                    if self.is_well_known(failure, label, length) =>
                {
                    self.count_again(failure, &batch.alone(index), label)?;
                    1
                }
                Judgement::Suspect(_) if self.has_known_culprit(batch, index, label)? => 1,
                Judgement::Blocked(failure, file) => {
                    let (cx, oracle) = (self.maker.cx, Oracle::Verifier);
                    let file =
                        oracle::prepare(cx, oracle, (**file).clone()).map_err(Error::from)?;
                    let seen = Some(&**failure).filter(|failure| !needs_tracing(failure));
                    let confirmed = confirm(cx, oracle, &file, 0..=0, seen).map_err(Error::from)?;
                    self.keep(confirmed, label, length)?
                }
                Judgement::Failed(failure)
                    if self.has_verifier && repeats_verifier(self.maker.cx, &failure.signature) =>
                {
                    let origin = format!(
                        "{}, which the other LLVM does not fail in this way",
                        label.origin
                    );
                    self.files(
                        &[(Oracle::Verifier, batch.alone(index))],
                        Label {
                            origin: &origin,
                            ..label
                        },
                    )?
                }
                Judgement::Failed(_) | Judgement::Suspect(_) => {
                    let confirmed = confirm(
                        self.maker.cx,
                        oracle,
                        batch,
                        first_of_run..=index,
                        judgement.failure(),
                    );
                    self.keep(confirmed.map_err(Error::from)?, label, length)?
                }
            };
            first_of_run = index + 1;
            (tally.cases, tally.crashes) = (tally.cases + 1, tally.crashes + crashes);
            match judgement {
                _ if crashes > 0 => continue,
                // What LLVM printed and cannot read is no rejection, but a matter for the `roundtrip` oracle.
                Judgement::Invalid(_) if !cases.is_lowered => tally.rejected += 1,
                _ => tally.skipped += 1,
            }
            let unrepeated = Judgement::Skipped(
                "it does not fail alone, or nothing confirms that it is wrong".to_owned(),
            );
            self.ledger.pass_over(
                &origin,
                if judgement.is_bad() {
                    &unrepeated
                } else {
                    judgement
                },
            );
        }
        Ok(tally)
    }

    /// Keeps those that fail, of files that are each prepared for an oracle, and says how many they are.
    pub(crate) fn files(
        &mut self,
        files: &[(Oracle, Batch)],
        label: Label<'_>,
    ) -> Result<u64, L::Error> {
        let crashes = files.iter().map(|(oracle, file)| {
            let confirmed =
                confirm(self.maker.cx, *oracle, file, 0..=0, None).map_err(Error::from)?;
            self.keep(confirmed, label, file.units[0].text.len())
        });
        Task::Confirming.of(|| crashes.sum())
    }

    fn count_again(
        &mut self,
        failure: &Failure,
        file: &Batch,
        label: Label<'_>,
    ) -> Result<(), L::Error> {
        let build = self.maker.cx.llvm.build().clone();
        self.ledger.count_again(Crash {
            key: digest([&build.id, &file.args.to_string(), &file.text()]),
            target: label.target.to_owned(),
            build,
            failure: failure.clone(),
            origin: label.origin.to_owned(),
            run: None,
            reproducers: Vec::new(),
        })
    }

    fn is_well_known(&mut self, failure: &Failure, label: Label<'_>, length: usize) -> bool {
        let signature = &failure.signature;
        let kept = self
            .history
            .lock()
            .kept
            .get(&(signature.clone(), label.target.to_owned()))
            .copied();
        let is_known = !self.is_exact
            && kept.is_some_and(|(count, least)| {
                least <= SHORT || count >= WELL_KNOWN && least <= length + length / 4
            });
        if is_known {
            self.gain.wasted += if failure.is_runaway() {
                RUNAWAY_COST as u64
            } else {
                1
            };
        }
        is_known
    }

    /// Blaming wrong code takes as long as a whole batch. So a function that has an operation which is well
    /// known to go wrong is mostly just counted as that.
    fn has_known_culprit(
        &mut self,
        batch: &Batch,
        index: usize,
        label: Label<'_>,
    ) -> Result<bool, L::Error> {
        let (history, ir) = (self.history.lock(), &batch.units[index].ir);
        let is_in_it = |(selector, operation, _): &&(Selector, String, _)| {
            *selector == Selector::of(&batch.args) && ir.contains(operation)
        };
        let known = history
            .culprits
            .get(label.target)
            .into_iter()
            .flatten()
            .find(is_in_it);
        let Some((.., failure)) = known
            .filter(|_| !self.is_exact && !Dice::of_bytes(ir.as_bytes()).chance(BLAMED_AGAIN))
            .cloned()
        else {
            return Ok(false);
        };
        drop(history);
        self.count_again(&failure, &batch.alone(index), label)?;
        Ok(true)
    }

    /// `length` is that of the function. Returns how many crashes there were: one or none.
    fn keep(
        &mut self,
        confirmed: Option<Confirmed>,
        label: Label<'_>,
        length: usize,
    ) -> Result<u64, L::Error> {
        let Some(mut confirmed) = confirmed else {
            return Ok(0);
        };
        let crash = &mut confirmed.crash;
        (crash.target, crash.origin) = (label.target.to_owned(), label.origin.to_owned());
        let (signature, mut history) = (crash.failure.signature.clone(), self.history.lock());
        let crashes = *history
            .crashes
            .entry(signature.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1);
        // Each hang costs a time limit to confirm, so one is enough.
        let is_runaway = crash.failure.is_runaway();
        let (count, least) = history
            .kept
            .entry((signature, crash.target.clone()))
            .or_insert((0, length));
        (*count, *least) = if is_runaway {
            (WELL_KNOWN, 0)
        } else {
            (*count + 1, length.min(*least))
        };
        let operation = crash
            .failure
            .signature
            .title
            .split('`')
            .nth(1)
            .filter(|name| !["load", "store"].contains(name));
        if let Some(operation) = operation
            .filter(|_| *count == WELL_KNOWN && crash.failure.signature.oracle == Oracle::Execution)
        {
            let culprit = (
                Selector::of(&confirmed.file.args),
                operation.to_owned(),
                crash.failure.clone(),
            );
            history
                .culprits
                .entry(crash.target.clone())
                .or_default()
                .push(culprit);
        }
        drop(history);
        self.gain.wasted += u64::from(crashes > WELL_KNOWN);
        let is_news = crashes == 1 && !crash.failure.log.contains(Failure::IS_LACKING);
        if is_news {
            // One gap in legalisation fails on each operation that meets it, and on each back end.
            let signature = &crash.failure.signature;
            let is_kin = |other: &&Signature| {
                other.title == signature.title
                    || other.pass == signature.pass && other.message() == signature.message()
            };
            let kin = self.history.lock().crashes.keys().filter(is_kin).count();
            self.gain.findings += Gravity::of(&crash.failure).reward() / kin as f64;
        }
        if L::EXPLAINS && is_news {
            confirmed.explain(self.maker.cx).map_err(Error::from)?;
        }
        self.ledger.keep(confirmed)?;
        Ok(1)
    }
}
