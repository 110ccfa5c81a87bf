//! A campaign as the ledger of its rounds.

use mirfuzz_finding::{Crash, Oracle};
use mirfuzz_oracle::Judgement;
use mirfuzz_triage::Confirmed;

use super::{Observer, Run};
use crate::Tally;
use crate::round::Ledger;

impl<O: Observer> Ledger for &Run<'_, O> {
    type Error = O::Error;

    const EXPLAINS: bool = true;

    fn keep(&mut self, confirmed: Confirmed) -> Result<(), O::Error> {
        self.observer.crashed(confirmed.crash.clone())?;
        if self.campaign.reduce {
            self.state().backlog.add(confirmed);
        }
        Ok(())
    }

    fn count_again(&mut self, crash: Crash) -> Result<(), O::Error> {
        self.observer.repeated(crash)
    }

    fn pass_over(&mut self, origin: &str, judgement: &Judgement) {
        self.observer.passed_over(origin, judgement);
    }

    fn tally(&mut self, target: &str, oracle: Oracle, tally: Tally) -> Result<(), O::Error> {
        let mut state = self.state();
        *state.totals.targets.entry(target.to_owned()).or_default() += tally;
        *state.totals.oracles.entry(oracle).or_default() += tally;
        self.observer.progressed(&state.totals, state.elapsed())
    }
}
