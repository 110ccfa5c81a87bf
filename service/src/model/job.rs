//! Reductions of uploaded files.

use mirfuzz_finding::Oracle;
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use strum::Display;
use utoipa::ToSchema;

use super::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, sqlx::Type)]
#[strum(serialize_all = "kebab-case")]
#[sqlx(rename_all = "kebab-case")]
pub(crate) enum JobState {
    Queued,
    Running,
    Done,
    Failed,
}

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct JobRequest {
    /// The file's name, which ends in `.mir` or `.ll`.
    #[schema(example = "crash.mir")]
    pub(crate) name: String,
    pub(crate) text: String,
    /// The arguments for `llc`. Without any, they come from the file's first `RUN:` line.
    #[serde(default)]
    pub(crate) args: Vec<String>,
    /// The oracle that the file fails: by default the one on its `ORACLE:` line, or else `verifier`.
    pub(crate) oracle: Option<Oracle>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub(crate) struct Job {
    pub(crate) id: i64,
    pub(crate) name: String,
    #[sqlx(json)]
    pub(crate) args: Vec<String>,
    #[sqlx(try_from = "Word<Oracle>")]
    pub(crate) oracle: Oracle,
    pub(crate) state: JobState,
    /// The job is `failed` only because the file passes.
    pub(crate) passes: bool,
    pub(crate) created: i64,
    pub(crate) started: Option<i64>,
    pub(crate) finished: Option<i64>,
    /// What the reducer has said so far.
    pub(crate) log: String,
    pub(crate) input_bytes: u64,
    /// Null until it is done, and for MIR that does not parse.
    pub(crate) input_instructions: Option<u32>,
    /// Of the result in the language of the upload.
    pub(crate) instructions: Option<u32>,
    /// Of the result in IR. Null for an upload of MIR.
    pub(crate) ir_bytes: Option<u64>,
    /// Of the result in MIR. Null if the failure shows only from IR.
    pub(crate) output_bytes: Option<u64>,
    /// Null if the failure needs more than one pass.
    pub(crate) single_pass_bytes: Option<u64>,
}

#[derive(Default, FromRow)]
pub(crate) struct JobOutput {
    pub(crate) ir: Option<String>,
    pub(crate) mir: Option<String>,
    pub(crate) single_pass: Option<String>,
    pub(crate) input_instructions: Option<u32>,
    pub(crate) instructions: Option<u32>,
}

impl JobOutput {
    pub(crate) fn is_empty(&self) -> bool {
        self.ir.is_none() && self.mir.is_none()
    }
}
