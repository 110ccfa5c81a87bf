//! One bug in shared code fails in a pass of each back end, and so is a finding for each.
//!
//! This evidence costs at most one run of `llc` for a finding, so a campaign gathers it unasked.

use std::collections::BTreeMap;
use std::time::Instant;

use mirfuzz_finding::{Oracle, Signature};
use mirfuzz_oracle::{Batch, Context, Judgement, check_as_started};
use mirfuzz_service::{Choice, Finding, Language, Sink};

use super::Link;
use crate::Error;
use crate::on_build::Retester;

/// Each back end has its own pass for these, around code that all share.
const STAGES: [&str; 2] = ["Instruction Selection", "Assembly Printer"];
/// More instructions may hold two bugs.
const MOST_INSTRUCTIONS: u32 = 4;
/// These only hand on to the back end, and stand above any bug of its own.
const DISPATCHERS: [&str; 4] = [
    "SelectionDAGISel::",
    "SelectionDAG::Legalize",
    "AsmPrinter::emitFunctionBody",
    "DAGTypeLegalizer::run",
];

/// The evidence between open findings that are not yet of one cause, as far as there is time for it.
pub fn links(cx: Context<'_>, sink: &Sink, deadline: Option<Instant>) -> Result<Vec<Link>, Error> {
    let mut findings = sink.findings()?;
    findings.retain(|finding| finding.oracle == Oracle::Verifier && finding.state.is_open());
    findings.sort_by(|one, other| (one.first_seen, &one.id).cmp(&(other.first_seen, &other.id)));
    let mut groups = BTreeMap::<_, Vec<&Finding>>::new();
    for finding in &findings {
        if let Some(stage) = STAGES
            .into_iter()
            .find(|stage| finding.pass.ends_with(stage))
        {
            groups
                .entry((stage, &finding.title))
                .or_default()
                .push(finding);
        }
    }
    let mut links = Vec::new();
    for group in groups.into_values() {
        let first = group[0];
        for other in group.into_iter().filter(|other| other.cause != first.cause) {
            let evidence = match shared_frames(first) {
                Some(frames) => Some(format!("Both die in shared code, in {frames}")),
                None if deadline.is_some_and(|deadline| Instant::now() >= deadline) => None,
                None => same_ir(cx, sink, first, other)?,
            };
            let findings = [first, other].map(|finding| finding.id.clone());
            links.extend(evidence.map(|evidence| Link { findings, evidence }));
        }
    }
    Ok(links)
}

/// Another back end has the same frames, so they are of no back end's own.
fn shared_frames(finding: &Finding) -> Option<&str> {
    let (signal, frames) = finding.title.split_once(" in ")?;
    let is_vague = DISPATCHERS.iter().any(|name| frames.starts_with(name));
    (signal.starts_with("SIG") && frames.contains(" < ") && !is_vague).then_some(frames)
}

/// Whether the IR of `one` fails as `other` does, on the subtarget of that. A node that cannot be
/// selected is each back end's own to mend.
fn same_ir(
    cx: Context<'_>,
    sink: &Sink,
    one: &Finding,
    other: &Finding,
) -> Result<Option<String>, Error> {
    if one.title.starts_with("Cannot select") {
        return Ok(None);
    }
    let file = |finding: &Finding| -> Result<Option<Batch>, Error> {
        let stored = sink.reproducer(&finding.id, &Choice::default())?;
        let is_fit = stored.language == Language::Ir && stored.instructions <= MOST_INSTRUCTIONS;
        let admitted = Retester { cx, execute: false }.admit(finding.oracle, &stored.text)?;
        Ok(admitted
            .ok()
            .filter(|_| is_fit && !stored.failure.is_runaway()))
    };
    let Some((own, theirs)) = file(one)?.zip(file(other)?) else {
        return Ok(None);
    };
    let is_it =
        |signature: &Signature| signature.pass == other.pass && signature.title == other.title;
    match check_as_started(cx, one.oracle, &own.with_args(theirs.args)) {
        Ok(Judgement::Failed(failure)) if is_it(&failure.signature) => Ok(Some(format!(
            "The IR of {} fails as {} does, on the target of that",
            one.id, other.id
        ))),
        Err(error) if !error.is_about_options() => Err(error.into()),
        _ => Ok(None),
    }
}
