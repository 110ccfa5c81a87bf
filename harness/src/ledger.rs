//! The one way from a judgement to a kept crash, for campaigns, fuzz targets and imports alike.

use std::collections::HashMap;

use mirfuzz_finding::{Crash, Oracle, Signature, digest};
use mirfuzz_llvm::Llvm;
use mirfuzz_oracle::{self as oracle, Confirmed, Context, Judgement};

use crate::{Batch, Error, Verdict};

/// What came of the cases of one batch, or of many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    pub cases: u64,
    /// Those that failed the validity gate.
    pub rejected: u64,
    /// Those on which the oracle had nothing to say.
    pub skipped: u64,
    pub crashes: u64,
}

impl Tally {
    /// The cases that passed or failed.
    pub fn judged(self) -> u64 {
        self.cases.saturating_sub(self.rejected + self.skipped)
    }

    pub(crate) fn of_skipped(cases: usize) -> Tally {
        Tally {
            cases: cases as u64,
            skipped: cases as u64,
            ..Tally::default()
        }
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.cases += other.cases;
        self.rejected += other.rejected;
        self.skipped += other.skipped;
        self.crashes += other.crashes;
    }
}

/// A confirmed crash, with the file that a reduction starts from.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) crash: Crash,
    pub(crate) file: Batch,
}

impl Entry {
    pub(crate) fn new(llvm: &Llvm, confirmed: Confirmed, target: &str, origin: &str) -> Entry {
        let build = llvm.build().clone();
        let crash = Crash {
            key: digest([&build.id, &confirmed.original.text]),
            target: target.to_owned(),
            build,
            failure: confirmed.failure,
            origin: origin.to_owned(),
            run: None,
            reproducers: vec![confirmed.original],
        };
        let file = confirmed.file;
        Entry { crash, file }
    }
}

/// Where confirmed crashes go.
pub(crate) trait Ledger {
    type Error: From<Error>;

    /// Whether a failure of a function of `length` bytes has nothing more to teach. It is then only
    /// counted.
    fn is_well_known(&mut self, _signature: &Signature, _target: &str, _length: usize) -> bool {
        false
    }

    /// Whether this crash is worth a stack trace with symbols, and the code around its pass.
    fn wants_explained(&mut self, signature: &Signature) -> bool;

    /// `length` is that of the function.
    fn keep(&mut self, entry: Entry, length: usize) -> Result<(), Self::Error>;

    /// A case that was rejected or skipped.
    fn pass_over(&mut self, _verdict: &Verdict) {}
}

/// How many crashes of each finding on each target were kept, and the length of the shortest.
#[derive(Default)]
pub(crate) struct Kept(HashMap<(Signature, String), (u64, usize)>);

impl Kept {
    /// Whether `enough` were kept, of which one is no longer than `length`.
    pub(crate) fn has(
        &self,
        signature: &Signature,
        target: &str,
        length: usize,
        enough: u64,
    ) -> bool {
        let kept = self.0.get(&(signature.clone(), target.to_owned()));
        kept.is_some_and(|&(count, least)| count >= enough && least <= length)
    }

    pub(crate) fn add(&mut self, crash: &Crash, length: usize) {
        let key = (crash.failure.signature.clone(), crash.target.clone());
        let (count, least) = self.0.entry(key).or_insert((0, length));
        (*count, *least) = (*count + 1, length.min(*least));
    }
}

/// Cases of one source, on their way to a ledger.
#[derive(Clone, Copy)]
pub(crate) struct Posting<'a> {
    pub(crate) cx: Context<'a>,
    pub(crate) target: &'a str,
    pub(crate) origin: &'a str,
    /// What LLVM printed and cannot read is no rejection, but a matter for the `roundtrip` oracle.
    pub(crate) is_lowered: bool,
}

impl Posting<'_> {
    /// Counts the judgements on `batch`, and gives `ledger` each failure that repeats in a fresh
    /// `llc`. A case that was not judged is not counted.
    pub(crate) fn batch<L: Ledger>(
        self,
        oracle: Oracle,
        batch: &Batch,
        judgements: Vec<Judgement>,
        ledger: &mut L,
    ) -> Result<Tally, L::Error> {
        let (mut tally, mut first_of_run) = (Tally::default(), 0);
        for (index, judgement) in judgements.into_iter().enumerate() {
            let length = batch.units[index].text.len();
            match &judgement {
                Judgement::Unjudged => continue,
                Judgement::Passed => {}
                Judgement::Invalid(_) if !self.is_lowered => tally.rejected += 1,
                Judgement::Invalid(_) | Judgement::Skipped(_) => tally.skipped += 1,
                Judgement::Blocked(failure, file) => {
                    let is_new = !ledger.is_well_known(&failure.signature, self.target, length);
                    let file = (Oracle::Verifier, file.with_args(file.args.verifying()));
                    match !is_new || self.files(&[file], ledger)? > 0 {
                        true => tally.crashes += 1,
                        false => tally.skipped += 1,
                    }
                }
                Judgement::Failed(failure)
                    if ledger.is_well_known(&failure.signature, self.target, length) =>
                {
                    tally.crashes += 1;
                }
                Judgement::Failed(_) | Judgement::Suspect(_) => {
                    let units = first_of_run..=index;
                    let confirmed =
                        oracle::confirm(self.cx, oracle, batch, units, Some(&judgement));
                    match confirmed.map_err(Error::from)? {
                        Some(confirmed) => {
                            self.keep(confirmed, length, ledger)?;
                            tally.crashes += 1;
                        }
                        None => {
                            ledger
                                .pass_over(&Verdict::Skipped("it does not fail again".to_owned()));
                            tally.skipped += 1;
                        }
                    }
                }
            }
            tally.cases += 1;
            if judgement != Judgement::Passed {
                first_of_run = index + 1;
            }
            if judgement.excuse().is_some() {
                ledger.pass_over(&judgement.into());
            }
        }
        Ok(tally)
    }

    /// Does the same for files that are each prepared for an oracle, and says how many fail.
    pub(crate) fn files<L: Ledger>(
        self,
        files: &[(Oracle, Batch)],
        ledger: &mut L,
    ) -> Result<u64, L::Error> {
        let mut crashes = 0;
        for (oracle, file) in files {
            let confirmed = oracle::confirm(self.cx, *oracle, file, 0..=0, None);
            if let Some(confirmed) = confirmed.map_err(Error::from)? {
                self.keep(confirmed, file.units[0].text.len(), ledger)?;
                crashes += 1;
            }
        }
        Ok(crashes)
    }

    fn keep<L: Ledger>(
        self,
        confirmed: Confirmed,
        length: usize,
        ledger: &mut L,
    ) -> Result<(), L::Error> {
        let mut entry = Entry::new(self.cx.llvm, confirmed, self.target, self.origin);
        let Crash {
            failure,
            reproducers,
            ..
        } = &mut entry.crash;
        if ledger.wants_explained(&failure.signature) {
            oracle::explain(self.cx, &entry.file, failure).map_err(Error::from)?;
            reproducers[0].failure = Some(failure.clone());
        }
        ledger.keep(entry, length)
    }
}
