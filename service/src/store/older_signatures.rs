//! A bug that is stored under the signature of an earlier release keeps its id, and so its triage.

use mirfuzz_finding::{Crash, Failure};
use sqlx::types::Json;

use super::Store;
use super::rows::sql;
use crate::Result;

impl Store {
    /// Gives `crash` the signature under which its bug is stored for its target, if that is an older one.
    pub(super) async fn adopt_older_signature(&self, crash: &mut Crash) -> Result<()> {
        let signature = &crash.failure.signature;
        if !signature.may_refine() {
            return Ok(());
        }
        let samples = sql!(
            "SELECT failure FROM variants JOIN samples ON variant = variants.id
             WHERE target = ?1 AND NOT EXISTS (SELECT * FROM variants WHERE signature = ?2 AND target = ?1)
                AND home IN (SELECT id FROM findings WHERE oracle = ?3 AND (pass = ?4 OR ?5))",
            &crash.target,
            signature.id(),
            signature.oracle.name(),
            &signature.pass,
            signature.subject().is_none(),
        );
        let samples: Vec<Json<Failure>> = samples.values(&mut *self.read().await?).await?;
        // The older signature may have joined several bugs. It was triaged as the one that came first.
        let is_the_same_bug = |sample: &Failure| {
            signature.refines(&sample.signature)
                && sample.clone().with_subject().signature.subject() == signature.subject()
        };
        if let Some(Json(sample)) = samples.into_iter().find(|sample| is_the_same_bug(sample)) {
            crash.failure.signature = sample.signature;
        }
        Ok(())
    }
}
