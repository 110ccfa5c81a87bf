//! Who may use a server.

use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use strum::{Display, IntoStaticStr};
use utoipa::ToSchema;

/// A token that may write may also read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, IntoStaticStr, sqlx::Type)]
#[strum(serialize_all = "kebab-case", const_into_str)]
#[sqlx(rename_all = "kebab-case")]
#[schema(as = Scope)]
pub enum Permission {
    Read,
    Write,
}

impl Permission {
    pub const fn name(self) -> &'static str {
        self.into_str()
    }
}

#[derive(Clone, Debug, Deserialize, FromRow)]
pub struct Token {
    pub name: String,
    pub scope: Permission,
    pub created: i64,
}
