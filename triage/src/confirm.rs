//! From a judgement in a batch to a crash that has failed in an `llc` of its own.

use std::ops::RangeInclusive;

use mirfuzz_finding::{Crash, Failure, Form, Oracle, digest};
use mirfuzz_oracle::{Batch, Context, Judgement, check, property};

use crate::{Error, reproducer};

/// A crash, with the file that a reduction starts from.
#[derive(Clone, Debug)]
pub struct Confirmed {
    pub crash: Crash,
    pub file: Batch,
}

/// Runs the last of `units` by itself, after it got the judgement `seen` in a batch. If it does not
/// fail so, it may need the others, which `llc` compiled just before it.
pub fn confirm(
    cx: Context<'_>,
    oracle: Oracle,
    batch: &Batch,
    units: RangeInclusive<usize>,
    seen: Option<&Failure>,
) -> Result<Option<Confirmed>, Error> {
    let mut files = vec![property(oracle)?.witness(cx, batch, *units.end())?];
    if let Some(seen) = seen {
        if let Some((failure, original)) = reproducer::as_confirmation(cx, &files[0], seen)? {
            return Ok(Some(Confirmed::new(cx, files.remove(0), failure, original)));
        }
        if units.start() < units.end() {
            files.push(batch.joined(units));
        }
    }
    for file in files {
        if let Judgement::Failed(failure) = check(cx, oracle, &file)? {
            return Confirmed::of(cx, file, *failure).map(Some);
        }
    }
    Ok(None)
}

impl Confirmed {
    /// Of a file that has just failed in a plain `llc`.
    pub fn of(cx: Context<'_>, file: Batch, failure: Failure) -> Result<Confirmed, Error> {
        let original = reproducer(cx, &file, &failure, Form::Original)?;
        Ok(Confirmed::new(cx, file, failure, original))
    }

    fn new(
        cx: Context<'_>,
        file: Batch,
        failure: Failure,
        original: mirfuzz_finding::Reproducer,
    ) -> Confirmed {
        let build = cx.llvm.build().clone();
        let crash = Crash {
            key: digest([&build.id, &original.text]),
            target: file.target(),
            build,
            failure,
            origin: String::new(),
            run: None,
            reproducers: vec![original],
        };
        Confirmed { crash, file }
    }

    /// See [`mirfuzz_oracle::Property::explain`].
    pub fn explain(&mut self, cx: Context<'_>) -> Result<(), Error> {
        let Crash {
            failure,
            reproducers,
            ..
        } = &mut self.crash;
        property(failure.signature.oracle)?.explain(cx, &self.file, failure)?;
        reproducers[0].failure = Some(failure.clone());
        Ok(())
    }
}
