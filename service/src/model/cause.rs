//! The findings that one fix would end.

use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;

use super::Finding;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Cause {
    pub id: String,
    /// Those of its findings that match the filter, in its order. There is at least one.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct CausePage {
    pub(crate) causes: Vec<Cause>,
    /// The cursor of the next page, or null on the last.
    pub(crate) next: Option<String>,
}

/// Why two findings have one cause.
#[derive(Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub struct Evidence {
    pub finding: String,
    pub other: String,
    pub text: String,
    pub at: i64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Join {
    /// Two or more. Each of the others is joined to the first.
    pub(crate) findings: Vec<String>,
    /// What was seen, in a sentence.
    pub(crate) evidence: String,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Joined {
    /// The cause of the first finding, now.
    pub cause: String,
    /// The findings that stay out of it, since a person has told them apart.
    pub kept_apart: Vec<String>,
}
