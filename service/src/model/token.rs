//! Who may use a server.

use serde::Deserialize;

keywords! {
    /// A token that may write may also read.
    #[non_exhaustive]
    pub enum Scope {
        Read = "read",
        Write = "write",
    }
}

#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Token {
    pub name: String,
    pub scope: Scope,
    pub created: i64,
}
