//! One signature that covers several bugs, since its pass runs each back end's own code.

use mirfuzz_llvm::Role;
use mirfuzz_oracle::Context;
use mirfuzz_service::Sink;

use super::{Witness, witnesses_of};
use crate::Error;

/// These passes do little but call the back end.
const DELEGATING: [Role; 2] = [Role::FrameLowering, Role::CopyLowering];

/// A target whose crashes have another cause than the rest of their finding.
#[derive(Clone, Debug)]
pub struct Stray {
    pub finding: String,
    pub target: String,
    pub evidence: String,
}

/// What a person has merged stays together. It changes nothing.
pub fn strays(cx: Context<'_>, sink: &Sink) -> Result<Vec<Stray>, Error> {
    let mut strays = Vec::new();
    for finding in sink
        .findings()?
        .iter()
        .filter(|finding| finding.targets.len() > 1)
    {
        let detail = sink.detail(&finding.id)?;
        let witnesses = witnesses_of(cx, sink, &detail)?;
        let backend = |witness: &Witness<'_>| {
            Some(cx.llvm.describe(&witness.file.args).ok()?.backend.clone())
        };
        let Some((first, rest)) = witnesses.split_first() else {
            continue;
        };
        if !detail.duplicates.is_empty() || !delegates(cx, first) {
            continue;
        }
        for witness in rest {
            if let (Some(own), Some(other)) = (backend(witness), backend(first))
                && own != other
            {
                strays.push(Stray {
                    finding: finding.id.clone(),
                    target: witness.target.clone(),
                    evidence: format!(
                        "{own} and {other} each have their own code for {}",
                        finding.pass
                    ),
                });
            }
        }
    }
    Ok(strays)
}

fn delegates(cx: Context<'_>, witness: &Witness<'_>) -> bool {
    let passes = DELEGATING
        .into_iter()
        .map(|role| cx.llvm.pass(&witness.file.args, role));
    passes
        .flatten()
        .any(|pass| pass.description == witness.signature.pass)
}
