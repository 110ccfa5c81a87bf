//! What each build that the store knows does with a finding.

use std::collections::HashSet;

use super::markdown::code;
use crate::BuildResult;
use crate::model::KnownBuild;
use crate::units::Time;

/// A year of nightly builds would fill the report. The latest and the oldest tell the most.
const MOST_LINES: usize = 12;

/// A line for each build and outcome, with its targets.
pub(super) fn list(results: &[BuildResult], known: &[KnownBuild]) -> String {
    let mut lines = Vec::new();
    for build in results.chunk_by(|a, b| a.build == b.build) {
        let mut results = Vec::from_iter(build);
        let kind = |result: &BuildResult| (result.verdict(), result.only_before_pass);
        results.sort_by_key(|result| kind(result));
        for alike in results.chunk_by(|a, b| kind(a) == kind(b)) {
            let targets =
                Vec::from_iter(alike.iter().map(|result| code(&result.target))).join(", ");
            let (version, verdict) = (
                code(&alike[0].version),
                alike[0].verdict().name().replace('-', " "),
            );
            let assertions = if alike[0].assertions {
                "with"
            } else {
                "without"
            };
            let commit = alike[0]
                .committed
                .map(|time| format!(" of {}", time.date()));
            let commit = commit.unwrap_or_default();
            let proviso = match alike[0].only_before_pass {
                true => ", but only from the MIR just before the pass",
                false => "",
            };
            lines.push(format!(
                "- LLVM {version}{commit} {assertions} assertions: {verdict} on {targets}{proviso}"
            ));
        }
    }
    if lines.len() > MOST_LINES {
        let middle = MOST_LINES / 2..lines.len() - MOST_LINES / 2;
        let gap = format!("- ({} more)", middle.len());
        lines.splice(middle, [gap]);
    }
    let mut named = HashSet::<&str>::from_iter(results.iter().map(|result| &*result.version));
    let untested = known.iter().filter(|build| named.insert(&build.version));
    lines.extend(
        untested
            .take(MOST_LINES)
            .map(|build| format!("- LLVM {}: not tested", code(&build.version))),
    );
    lines.join("\n")
}
