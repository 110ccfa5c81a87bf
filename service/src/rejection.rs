//! Why a request is turned down. Nothing is changed by one that is.

use std::num::NonZero;
use std::path::PathBuf;

use axum::http::StatusCode;
use mirfuzz_finding::Oracle;

use crate::units::Bytes;
use crate::{Choice, State};

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("{field} is empty")]
    Empty { field: String },
    #[error("{field} holds a control character")]
    ControlCharacter { field: String },
    #[error("{field} is over the limit of {}", Bytes(*limit))]
    TooLarge { field: String, limit: usize },
    #[error("a crash can have at most {limit} reproducers")]
    TooManyReproducers { limit: usize },
    #[error("`{url}` is not an http:// or https:// address")]
    NotHttp { url: String },
    #[error("bad address or token: {0}")]
    Unsendable(ureq::http::Error),
    #[error("there is no home folder: set MIRFUZZ_SPOOL")]
    NoHome,
    #[error(
        "a run lasts, and an upload waits, between no time and ten years, not {seconds} seconds"
    )]
    ImpossibleLength { seconds: f64 },
    #[error("{} already exists", path.display())]
    FileExists { path: PathBuf },

    #[error("there is already a token named `{name}`")]
    TokenExists { name: String },
    #[error("there is no token named `{name}`")]
    NoToken { name: String },
    #[error("revoke its tokens first: {}", names.join(", "))]
    TokensLeft { names: Vec<String> },
    #[error("a valid token is needed: in MIRFUZZ_TOKEN, as a bearer token, or as the password")]
    TokenNeeded,
    #[error("the token `{token}` may only read")]
    ReadOnly { token: String },
    #[error("a page from another origin can change nothing")]
    OtherOrigin,
    #[error("without tokens, this server answers only to localhost and loopback addresses")]
    OtherHost,
    #[error("over the limit of {limit} requests a second")]
    OverRate { limit: NonZero<u32> },
    #[error("there is no such page")]
    NoPage,

    #[error("bad query: {0}")]
    BadQuery(serde_urlencoded::de::Error),
    #[error("the cursor `{cursor}` is not one that this server gave")]
    BadCursor { cursor: String },
    #[error("a search can have at most {limit} words")]
    LongSearch { limit: usize },
    #[error("there is no run {id}")]
    NoRun { id: String },
    #[error("there is no finding {id}")]
    NoFinding { id: String },
    #[error("`{prefix}` starts the ids of several findings, such as {}", ids.join(" and "))]
    AmbiguousId { prefix: String, ids: Vec<String> },
    #[error("finding {finding} has no {choice}")]
    NoReproducer { finding: String, choice: Choice },

    #[error("the state `reported` needs a link")]
    LinkNeeded,
    #[error("the link must be an http or https address")]
    BadLink,
    #[error("the state `duplicate` and the id of the original go together")]
    OriginalNeeded,
    #[error("there is no finding {id}")]
    NoOriginal { id: String },
    #[error("finding {id} cannot be a duplicate of itself")]
    OwnDuplicate { id: String },
    #[error("finding {id} has no crashes of its own, so it stays a duplicate")]
    NoOwnCrashes { id: String },
    #[error(
        "all of finding {id}'s own crashes are on {target}: undo the merges of its duplicates instead"
    )]
    OwnTarget { id: String, target: String },
    #[error("someone else has {} since you loaded it", changes(*state, link.as_ref()))]
    Changed {
        /// Each as it is now, if it conflicts. A link that was removed is empty.
        state: Option<State>,
        link: Option<String>,
    },
    #[error("choose from 1 to {limit} findings at a time, not {given}")]
    BulkSize { given: usize, limit: usize },
    #[error("{id}: {cause}")]
    InBulk { id: String, cause: Box<Rejection> },
    #[error("a cause is joined from 2 to {limit} findings at a time, not {given}")]
    JoinSize { given: usize, limit: usize },
    #[error("finding {id} has no crash on {target}")]
    NotOnTarget { id: String, target: String },
    #[error("finding {id} has no other target")]
    OnlyTarget { id: String },

    #[error("this server found no llc, so it cannot reduce: restart it with --llc")]
    NoReducer,
    #[error("{limit} reductions are waiting already")]
    QueueFull { limit: u32 },
    #[error("the upload cannot be read: {0}")]
    BadUpload(axum::extract::multipart::MultipartError),

    #[error("the name of {file} must end in .mir or .ll")]
    BadExtension { file: String },
    #[error("{file} is neither Machine IR nor LLVM IR")]
    NoCode { file: String },
    #[error("this server runs no upload, since it cannot confine llc: {0}")]
    Unconfinable(mirfuzz_llvm::Unconfinable),
    #[error("the llc argument `{option}` is not allowed")]
    ForbiddenArgument { option: String },
    #[error("the arguments have an open quote")]
    OpenQuote,
    #[error("{file} has no RUN: line for llc, so give the arguments")]
    ArgumentsNeeded { file: String },
    #[error(transparent)]
    UnknownOracle(mirfuzz_finding::UnknownOracle),
    #[error("the server does not run the {oracle} oracle")]
    OracleNotServed { oracle: Oracle },
    #[error("there is no job {id}")]
    NoJob { id: String },
    #[error("there is no {file} file of job {id}")]
    NoJobOutput { id: i64, file: &'static str },
}

fn changes(state: Option<State>, link: Option<&String>) -> String {
    let state = state.map(|state| format!("marked it as {state}"));
    let link = link.map(|link| match link.is_empty() {
        true => "removed its link".to_owned(),
        false => format!("set its link to {link}"),
    });
    Vec::from_iter(state.into_iter().chain(link)).join(" and ")
}

impl Rejection {
    pub(crate) fn no_finding(id: &str) -> Rejection {
        Rejection::NoFinding {
            id: id.trim().to_owned(),
        }
    }

    pub(crate) fn status(&self) -> StatusCode {
        use Rejection::*;
        match self {
            InBulk { cause, .. } => cause.status(),
            TokenNeeded => StatusCode::UNAUTHORIZED,
            ReadOnly { .. } | OtherOrigin | OtherHost => StatusCode::FORBIDDEN,
            NoPage
            | NoToken { .. }
            | NoFinding { .. }
            | NoReproducer { .. }
            | NoRun { .. }
            | NoJob { .. }
            | NoJobOutput { .. } => StatusCode::NOT_FOUND,
            TooLarge { .. } | TooManyReproducers { .. } => StatusCode::PAYLOAD_TOO_LARGE,
            FileExists { .. }
            | TokenExists { .. }
            | OwnDuplicate { .. }
            | NoOwnCrashes { .. }
            | OwnTarget { .. }
            | Changed { .. }
            | TokensLeft { .. }
            | OnlyTarget { .. }
            | Unconfinable(_)
            | NoReducer => StatusCode::CONFLICT,
            OverRate { .. } | QueueFull { .. } => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::BAD_REQUEST,
        }
    }
}
