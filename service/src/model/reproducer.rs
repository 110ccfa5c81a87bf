//! The files that show a finding.

use std::collections::BTreeMap;
use std::fmt;

use mirfuzz_finding::{Build, Failure, Form, Mark, Reproducer};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use strum::{Display, EnumString, VariantNames};
use utoipa::{IntoParams, ToSchema};

use super::{RetestOutcome, Word};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumString, VariantNames, sqlx::Type)]
#[strum(serialize_all = "kebab-case")]
#[sqlx(rename_all = "kebab-case")]
pub enum Language {
    #[default]
    Mir,
    Ir,
}

impl Language {
    /// A reproducer starts with its `RUN:` lines, which are comments.
    pub(crate) fn of(reproducer: &str) -> Language {
        match reproducer
            .trim_start_matches('\u{feff}')
            .trim_start()
            .starts_with(';')
        {
            true => Language::Ir,
            false => Language::Mir,
        }
    }

    /// By which `llc` tells the two apart.
    pub fn extension(self) -> &'static str {
        match self {
            Language::Mir => "mir",
            Language::Ir => "ll",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Language::Mir => "MIR",
            Language::Ir => "IR",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub struct ReproducerInfo {
    pub id: String,
    /// The finding whose failure it shows, which may be a duplicate of the one that holds it.
    pub finding: String,
    pub target: String,
    pub language: Language,
    #[sqlx(try_from = "Word<Form>")]
    pub form: Form,
    pub instructions: u32,
    pub bytes: u32,
    #[sqlx(json)]
    pub marks: Vec<Mark>,
    /// The LLVM that it was found on.
    pub version: String,
    pub origin: String,
    /// The outcome on each build that it was retested on, by the build's id.
    #[sqlx(json)]
    pub retests: BTreeMap<String, RetestOutcome>,
}

impl ReproducerInfo {
    pub fn is_flaky(&self) -> bool {
        self.retests
            .values()
            .any(|outcome| *outcome == RetestOutcome::Flaky)
    }
}

/// A reproducer with its text.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub struct StoredReproducer {
    pub id: String,
    /// The finding whose failure it shows, which may be a duplicate of the one that holds it.
    #[serde(default)]
    pub finding: String,
    pub target: String,
    #[serde(default)]
    pub language: Language,
    #[sqlx(try_from = "Word<Form>")]
    pub form: Form,
    pub instructions: u32,
    pub text: String,
    /// The LLVM that it was found on.
    #[serde(default)]
    pub version: String,
    /// A retest has seen it fail only at times.
    #[serde(default)]
    pub flaky: bool,
    /// How it failed when it was stored.
    #[sqlx(json)]
    pub failure: Failure,
}

/// Narrows a finding's reproducers. Of those left, its own come before its duplicates', and confirmed
/// and steady ones before others. Then a small one wins, and of the small ones the most credible.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Choice {
    /// The id of one.
    pub reproducer: Option<String>,
    /// Targets and back ends, with commas between them.
    pub target: Option<String>,
    #[param(inline)]
    pub language: Option<Language>,
}

/// Such as `reproducer in IR for aarch64`.
impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("reproducer")?;
        let parts = [
            ("", self.reproducer.as_deref()),
            (" in", self.language.map(Language::label)),
            (" for", self.target.as_deref()),
        ];
        parts
            .into_iter()
            .try_for_each(|(word, part)| part.map_or(Ok(()), |part| write!(f, "{word} {part}")))
    }
}

/// A reproducer that comes without a crash, as one lifted to IR does.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Addition {
    /// One of the finding's.
    pub(crate) target: String,
    /// The LLVM that it fails on.
    pub(crate) build: Build,
    pub(crate) reproducer: Reproducer,
}

/// Both ids are hashes, so the name is safe anywhere.
pub(crate) fn file_name(finding: &str, reproducer: Option<&str>, text: &str) -> String {
    let extension = Language::of(text).extension();
    match reproducer {
        Some(reproducer) => format!("{finding}-{reproducer}.{extension}"),
        None => format!("{finding}.{extension}"),
    }
}
