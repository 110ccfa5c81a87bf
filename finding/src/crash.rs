//! One failing case, as it is uploaded, spooled and stored.
//!
//! These types are a stored format: a new field needs a default.

use serde::{Deserialize, Serialize};

use crate::Signature;

/// One failing case, of any oracle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Crash {
    /// Identifies the case and the LLVM that it ran on. Sending a key again adds no crash, though
    /// it may bring a better reproducer.
    pub key: String,
    /// Such as `aarch64`.
    pub target: String,
    pub build: Build,
    pub failure: Failure,
    /// Where the input came from: a seed and a scenario, or a file.
    #[serde(default)]
    pub origin: String,
    /// The id of the campaign that found it.
    #[serde(default)]
    pub run: Option<String>,
    #[serde(default)]
    pub reproducers: Vec<Reproducer>,
}

/// The LLVM that a case ran on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Build {
    /// Tells apart builds of one version, such as two nights of trunk.
    pub id: String,
    /// Such as `22.1.8`.
    pub version: String,
    #[serde(default)]
    pub assertions: bool,
}

/// What an oracle saw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Failure {
    pub signature: Signature,
    /// LLVM's own words with its stack trace, or the oracle's account of the failure.
    #[serde(default)]
    pub log: String,
    /// The instruction that the message is about.
    #[serde(default)]
    pub instruction: Option<String>,
    /// The code before and after the pass, or the two outputs that disagree.
    #[serde(default)]
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Comparison {
    pub left: Output,
    pub right: Output,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Output {
    /// Such as `before Register Coalescer` or `with debug instructions`.
    pub label: String,
    pub text: String,
}

/// A `.mir` file whose `# RUN:` lines show the failure with LLVM's tools alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Reproducer {
    pub form: Form,
    pub text: String,
    /// The number of machine instructions in `text`.
    pub instructions: u32,
    /// How this file fails, where that was recorded apart from the crash's own failure.
    #[serde(default)]
    pub failure: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// The case as it was found.
    Original,
    /// Reduced, and starting where the original starts, which shows that the state is reachable.
    Reduced,
    /// Reduced, and moved forward to just before the failing pass.
    SinglePass,
}
