//! One oracle on the parts of a large module, on all cores.

use std::sync::atomic::{AtomicUsize, Ordering};

use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_oracle::{Batch, Context, Judgement, check, check_in_forks_first, property};
use rayon::prelude::*;

use super::{Inspection, OracleResult};
use crate::Error;

impl Inspection {
    /// The first part that fails stands for `file`.
    pub(super) fn in_parts(
        &mut self,
        cx: Context<'_>,
        oracle: Oracle,
        file: &Batch,
        parts: &[Batch],
    ) -> Result<OracleResult, Error> {
        let (property, first_failing) = (property(oracle)?, AtomicUsize::new(usize::MAX));
        let is_grave = |result: &OracleResult| {
            let failure = result.judgement.failure();
            failure.is_some_and(|failure| !property.is_note(failure))
        };
        let judged = parts
            .iter()
            .enumerate()
            .par_bridge()
            .filter_map(|(index, part)| {
                (index < first_failing.load(Ordering::Relaxed)).then(|| {
                    let (result, blockers) =
                        self.around_obstacles(cx, check_in_forks_first, oracle, part)?;
                    if is_grave(&result) {
                        first_failing.fetch_min(index, Ordering::Relaxed);
                    }
                    Ok((index, result, blockers))
                })
            });
        let mut judged = judged.collect::<Result<Vec<_>, Error>>()?;
        judged.sort_by_key(|(index, ..)| *index);

        let (mut results, mut unchecked) = (Vec::new(), Vec::new());
        for (index, mut result, blockers) in judged {
            // Something that a part needs was left in another, as the body behind an alias.
            if let Judgement::Invalid(_) = result.judgement {
                return self.as_whole(cx, check, oracle, file);
            }
            self.blockers.extend(blockers);
            unchecked.append(&mut result.unchecked);
            if let Some(reason) = result.judgement.excuse() {
                let names = parts[index].function_names();
                let reason = reason.lines().next().unwrap_or_default();
                unchecked.extend(names.iter().map(|name| format!("@{name}: {reason}")));
                self.blockers.push(result.judgement.clone());
            }
            results.push(result);
        }
        let rank = |one: &OracleResult| {
            let judgement = &one.judgement;
            (
                !is_grave(one),
                !judgement.is_bad(),
                *judgement != Judgement::Passed,
            )
        };
        let Some(mut result) = results.into_iter().min_by_key(rank) else {
            return self.as_whole(cx, check, oracle, file);
        };
        let is_named = |failure: &Failure| failure.log.starts_with(Failure::IN_FUNCTION);
        if let Judgement::Failed(failure) = &mut result.judgement
            && !is_named(failure)
            && let [only] = &result.file.function_names()[..]
        {
            failure.name_function(only);
        }
        if result.judgement.excuse().is_none() && !is_grave(&result) {
            result.unchecked = unchecked;
        }
        Ok(result)
    }
}
