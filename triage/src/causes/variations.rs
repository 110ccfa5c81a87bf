//! One finding's file gives another's failure: as it is, under the other allocator, on another
//! build, or with one more cut.

use std::num::NonZero;

use mirfuzz_finding::{Oracle, Signature};
use mirfuzz_llvm::Language;
use mirfuzz_mir::Module;
use mirfuzz_oracle::{Batch, Judgement};
use mirfuzz_oracle::{Context, check};
use mirfuzz_reducer::{AllowedChanges, Candidate, Options, Predicate};
use parking_lot::Mutex;

use super::Witness;
use crate::Error;
use crate::on_build::OnBuild;

const ALLOCATORS: [(&str, &str); 2] = [
    ("Greedy Register Allocator", "-regalloc=basic"),
    ("Basic Register Allocator", "-regalloc=greedy"),
];
/// Each costs a run of `llc`. The reducer tries the cuts of instructions first.
const MOST_CUTS: usize = 60;

pub(super) fn links<'w, 'a>(
    cx: Context<'_>,
    others: &[Context<'_>],
    witness: &Witness<'_>,
    peers: &[&'w Witness<'a>],
) -> Result<Vec<(&'w Witness<'a>, String)>, Error> {
    let own = &witness.signature;
    let mut seen: Vec<(Signature, String)> = Vec::new();
    let is_near = |other: &Signature| (other.oracle, &other.pass) == (own.oracle, &own.pass);
    if peers.iter().any(|peer| is_near(&peer.signature)) {
        let found = failure(cx, own.oracle, &witness.file)?;
        seen.extend(found.map(|found| (found, "as it is".to_owned())));
        let near = cuts(cx, witness)?.into_iter().filter(is_near);
        seen.extend(near.map(|found| (found, "when it is reduced further".to_owned())));
    }
    if let Some((_, option)) = ALLOCATORS.iter().find(|(pass, _)| *pass == own.pass) {
        let file = witness
            .file
            .with_args(witness.file.args.to_end().with(*option));
        let found = failure(cx, own.oracle, &file)?;
        let found = found.filter(|found| ALLOCATORS.iter().any(|(pass, _)| *pass == found.pass));
        seen.extend(found.map(|found| (found, format!("under {option}"))));
    }
    for other in others {
        let outcome = OnBuild::of(*other, own, &witness.file)?;
        let found = outcome.failure().map(|failure| failure.signature.clone());
        let how = format!("on LLVM {}", other.llvm.build().version);
        seen.extend(found.map(|found| (found, how)));
    }

    let mut links = Vec::new();
    for (found, how) in seen {
        for &peer in peers.iter().filter(|peer| peer.signature == found) {
            let (id, target) = (witness.id(), &witness.target);
            links.push((
                peer,
                format!(
                    "The {target} file of {id} fails as {} does, {how}",
                    peer.id()
                ),
            ));
        }
    }
    Ok(links)
}

/// Only the verifier's first complaint counts. Unrelated bugs share its later ones.
pub(super) fn failure(
    cx: Context<'_>,
    oracle: Oracle,
    file: &Batch,
) -> Result<Option<Signature>, Error> {
    match check(cx, oracle, file) {
        Ok(Judgement::Failed(failure)) => Ok(Some(failure.signature)),
        Err(error) if !error.is_about_options() => Err(error.into()),
        _ => Ok(None),
    }
}

/// How the files fail that one step of the reducer makes of this one.
fn cuts(cx: Context<'_>, witness: &Witness<'_>) -> Result<Vec<Signature>, Error> {
    let Ok(module) = Module::parse(&witness.file.text()) else {
        return Ok(Vec::new());
    };
    let target = cx.llvm.describe(&witness.file.args).ok();
    let options = Options {
        target: target.as_deref(),
        allowed: AllowedChanges::KeepTargetState,
        jobs: NonZero::<usize>::MIN,
    };
    let offered = Offered::default();
    let Ok(_) = mirfuzz_reducer::reduce(Candidate::new(module), &offered, options, |_| Ok(()));
    let texts = offered.0.into_inner();
    let mut signatures = Vec::new();
    for text in texts.into_iter().take(MOST_CUTS) {
        let file = Batch::file(witness.file.args.clone(), Language::Mir, text).unpromised();
        signatures.extend(failure(cx, witness.signature.oracle, &file)?);
    }
    Ok(signatures)
}

/// Turns every candidate down, and keeps its text.
#[derive(Default)]
struct Offered(Mutex<Vec<String>>);

impl Predicate for Offered {
    type Error = std::convert::Infallible;

    fn first_interesting(
        &self,
        _: &Candidate,
        candidates: &[Candidate],
    ) -> Result<Option<usize>, Self::Error> {
        let mut texts = self.0.lock();
        texts.extend(
            candidates
                .iter()
                .map(|candidate| candidate.text().to_owned()),
        );
        Ok(None)
    }
}
