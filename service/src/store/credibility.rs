//! A crash's marks, as they are stored and ranked.

use mirfuzz_finding::{Crash, Mark, Reproducer};

use crate::Result;

pub(super) struct Credibility {
    /// JSON.
    pub(super) marks: String,
    pub(super) score: u32,
}

impl Credibility {
    /// What the crash earns with one reproducer alone, so that every mark shown is backed by a file
    /// that is held.
    pub(super) fn of(crash: &Crash, reproducer: Option<&Reproducer>) -> Result<Credibility> {
        let reproducers = reproducer.cloned().into_iter().collect();
        let marks = Crash {
            reproducers,
            ..crash.clone()
        }
        .marks();
        // Wrong code outranks all the others together.
        let weight = |mark: &Mark| {
            if *mark == Mark::WrongCode {
                Mark::ALL.len() as u32
            } else {
                1
            }
        };
        Ok(Credibility {
            score: marks.iter().map(weight).sum(),
            marks: serde_json::to_string(&marks)?,
        })
    }
}
