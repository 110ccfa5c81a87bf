//! Evidence that one fix would end two findings.
//!
//! Messages and stack frames split one bug several ways, and the pass alone joins unrelated ones.
//! Joining two bugs is the worse mistake, so each kind of evidence is drawn from reduced files, in
//! which nothing is left but what the bug needs.

mod across;
mod builds;
mod opcodes;
mod strays;
mod variations;

use std::collections::{BTreeMap, HashSet};

use mirfuzz_finding::{Form, Signature};
use mirfuzz_oracle::Batch;
use mirfuzz_oracle::Context;
use mirfuzz_service::{Detail, Language, Sink};
use rayon::prelude::*;

use crate::Error;
use crate::on_build::Retester;
use crate::on_build::on_one_build;
pub use across::links as links_across_targets;
pub use strays::{Stray, strays};

/// Two findings, by their ids, and what was seen.
#[derive(Clone, Debug)]
pub struct Link {
    pub findings: [String; 2],
    pub evidence: String,
}

/// A finding's smallest reduced file on one target.
struct Witness<'a> {
    detail: &'a Detail,
    signature: Signature,
    target: String,
    file: Batch,
}

impl Witness<'_> {
    fn id(&self) -> &str {
        &self.detail.finding.id
    }
}

/// The evidence among a store's findings, on this LLVM and on `others`. It changes nothing.
pub fn links(cx: Context<'_>, others: &[Context<'_>], sink: &Sink) -> Result<Vec<Link>, Error> {
    let mut ids = Vec::from_iter(sink.findings()?.into_iter().map(|finding| finding.id));
    ids.sort();
    let details = ids
        .iter()
        .map(|id| sink.detail(id))
        .collect::<Result<Vec<_>, _>>()?;
    let mut witnesses = Vec::new();
    for detail in &details {
        witnesses.extend(witnesses_of(cx, sink, detail)?);
    }
    let seen = witnesses.par_iter().with_max_len(1).map(|witness| {
        let peers = Vec::from_iter(witnesses.iter().filter(|peer| peer.id() != witness.id()));
        let mut seen = variations::links(cx, others, witness, &peers)?;
        seen.extend(opcodes::links(cx, witness, &peers));
        seen.extend(builds::links(witness, &peers));
        seen.retain(|(peer, _)| !builds::tell_apart(witness, peer));
        let link = |(peer, evidence): (&Witness<'_>, String)| Link {
            findings: [witness, peer].map(|one| one.id().to_owned()),
            evidence,
        };
        Ok::<_, Error>(Vec::from_iter(seen.into_iter().map(link)))
    });
    let seen = seen.collect::<Result<Vec<_>, _>>()?;
    let mut pairs = HashSet::new();
    let mut links = seen.concat();
    links.extend(across::links(cx, sink, None)?);
    links.retain(|link| {
        let mut pair = link.findings.clone();
        pair.sort();
        pairs.insert(pair)
    });
    Ok(links)
}

/// None runs its code.
fn witnesses_of<'a>(
    cx: Context<'_>,
    sink: &Sink,
    detail: &'a Detail,
) -> Result<Vec<Witness<'a>>, Error> {
    let finding = &detail.finding;
    let mut reproducers = sink.reproducers(&finding.id)?;
    reproducers.retain(|one| {
        one.finding == finding.id && one.form != Form::Original && one.language == Language::Mir
    });
    // The form that runs more of the pipeline can be varied in more ways.
    reproducers.sort_by_key(|one| one.form);
    let mut witnesses = BTreeMap::new();
    for stored in reproducers {
        let retester = Retester { cx, execute: false };
        if !witnesses.contains_key(&stored.target)
            && let Ok(file) = retester.admit(finding.oracle, &stored.text)?
        {
            let (mut signature, target) = (on_one_build(&stored.failure.signature), stored.target);
            // An earlier release named no opcode, and its file tells which it is.
            if signature.subject().is_none()
                && let Some(now) = variations::failure(cx, signature.oracle, &file)?
                && now.refines(&signature)
            {
                signature = now;
            }
            witnesses.insert(
                target.clone(),
                Witness {
                    detail,
                    signature,
                    target,
                    file,
                },
            );
        }
    }
    Ok(witnesses.into_values().collect())
}
