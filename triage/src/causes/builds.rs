//! What retests say: the same builds fix both findings, or one build tells them apart.

use mirfuzz_service::{BuildResult, RetestOutcome};

use super::Witness;

/// In a longer time, two bugs of one pass may well both be fixed.
const CLOSE_SECONDS: i64 = 3 * 24 * 3600;

impl Witness<'_> {
    /// Latest first.
    fn results(&self) -> impl Iterator<Item = &BuildResult> {
        self.detail
            .results
            .iter()
            .filter(|result| result.target == self.target)
    }

    /// The last build that fails and the first that passes after it, if their commits are close.
    fn fix(&self) -> Option<[&str; 2]> {
        let passing = self
            .results()
            .take_while(|result| result.verdict() == RetestOutcome::Passes);
        let first = passing.last()?;
        let last = self
            .results()
            .find(|result| result.verdict().is_failure())?;
        let gap = first.committed?.checked_sub(last.committed?)?;
        (1..=CLOSE_SECONDS)
            .contains(&gap)
            .then_some([&last.build, &first.build])
    }

    /// Whether a later build than one that fails passes, and this is that build.
    fn is_fixed_on(&self, build: &str) -> bool {
        let mut results = self.results().skip_while(|result| result.build != build);
        results
            .next()
            .is_some_and(|result| result.verdict() == RetestOutcome::Passes)
            && results.any(|earlier| earlier.verdict().is_failure())
    }
}

pub(super) fn links<'w, 'a>(
    witness: &Witness<'_>,
    peers: &[&'w Witness<'a>],
) -> Vec<(&'w Witness<'a>, String)> {
    let Some(fix @ [last, first]) = witness.fix() else {
        return Vec::new();
    };
    let alike = peers
        .iter()
        .filter(|peer| peer.signature.pass == witness.signature.pass && peer.fix() == Some(fix));
    let evidence = format!("In one pass, both went away between the builds {last} and {first}");
    alike.map(|&peer| (peer, evidence.clone())).collect()
}

/// Whether some build has the fix for one, and still fails on the other.
pub(super) fn tell_apart(one: &Witness<'_>, other: &Witness<'_>) -> bool {
    [(one, other), (other, one)]
        .into_iter()
        .any(|(fixed, failing)| {
            failing
                .results()
                .any(|result| result.verdict().is_failure() && fixed.is_fixed_on(&result.build))
        })
}
