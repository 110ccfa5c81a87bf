//! Learns vocabularies from the LLVM under test, and says what could not be learned.
//!
//! Each is learned when a case first needs it, from probes that LLVM [selects](selection) and whose
//! idioms it then [resumes](trials). A [variation](variation) of a setup reaches beyond its recipe,
//! to the build's [CPUs](survey) and [intrinsics] and to the user's [tests](suite).

mod availability;
mod catalogue;
mod in_memory;
mod intrinsics;
mod selection;
mod suite;
mod survey;
mod trials;
mod variation;

use std::sync::Arc;

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dialect, ExtraIdioms, Probes, Vocabulary};
use mirfuzz_llvm::{Pass, Role};
use mirfuzz_oracle::{Batch, Context};

use crate::Error;
pub use in_memory::Studies;
pub(crate) use intrinsics::{intrinsic_parts, pure_calls};
use selection::Selection;
pub use suite::Suite;
pub use variation::Allowance;

/// What came of learning one dialect.
#[derive(Debug, Default)]
pub struct Study {
    pub losses: Vec<Loss>,
    /// The probes on which LLVM fails, each prepared for its oracle.
    pub early_failures: Vec<(Oracle, Batch)>,
    /// The probes that the subtarget has no instruction for, which are no loss.
    pub unselected: usize,
}

/// Something that is not tested on this build.
#[derive(Debug, thiserror::Error)]
pub enum Loss {
    #[error("{count} of {total} probes are lost, since LLVM cannot read their IR: {example}")]
    UnreadIr {
        count: usize,
        total: usize,
        example: String,
    },
    #[error("{count} of {total} probes are lost, since mirfuzz cannot read their MIR: {example}")]
    UnreadMir {
        count: usize,
        total: usize,
        example: String,
    },
    #[error("{count} of {total} probes are lost, since LLVM fails on them: {example}")]
    Failing {
        count: usize,
        total: usize,
        example: String,
    },
    #[error(
        "{count} of {total} idioms are lost, since LLVM cannot resume them from MIR: {example}"
    )]
    Unresumed {
        count: usize,
        total: usize,
        example: String,
    },
    #[error("{count} of {total} tests teach nothing, since they do not become MIR: {example}")]
    Unlowered {
        count: usize,
        total: usize,
        example: String,
    },
    #[error("only its recipe's CPUs are tested, and no intrinsics: {0}")]
    Unsurveyed(Error),
    #[error("operations in IR are instructions alone, and no intrinsics: {0}")]
    NoIntrinsics(Error),
    #[error("nothing is generated: {0}")]
    Unusable(Error),
    #[error("value-flow and split check less, since no pass is known as {}", .0.names()[0])]
    Landmark(Role),
}

/// Without these, `value-flow` and `split` cannot tell the stages of a pipeline apart.
const LANDMARKS: [Role; 3] = [Role::Coalescer, Role::FrameLowering, Role::CopyLowering];

/// The pass after which the functions of `dialect` enter the pipeline.
pub(crate) fn entry(cx: Context<'_>, dialect: Dialect) -> Result<Pass, Error> {
    let role = if dialect.generic {
        Role::Translator
    } else {
        Role::EndOfSelection
    };
    Ok(cx.llvm.pass(&cx.flags(dialect)?, role)?)
}

impl Studies {
    /// Does the slow part of generating for `dialect`, unless the cache on disk has the result.
    pub fn study(&self, cx: Context<'_>, dialect: Dialect) -> Result<Study, Error> {
        let mut study = Study::default();
        learn(
            self,
            cx,
            variation::with_users_cpu(cx, dialect),
            cx.against.is_some(),
            &mut study,
        )?;
        Ok(study)
    }

    /// A `shared` vocabulary has only what both LLVMs select alike, as the older one writes it. What
    /// came of learning it waits in [`Studies::take_news`].
    pub fn vocabulary(
        &self,
        cx: Context<'_>,
        dialect: Dialect,
        shared: bool,
    ) -> Result<Arc<Vocabulary>, Error> {
        self.kept_vocabulary(dialect, shared, |study| {
            learn(self, cx, dialect, shared, study)
        })
    }
}

fn learn(
    studies: &Studies,
    cx: Context<'_>,
    dialect: Dialect,
    shared: bool,
    study: &mut Study,
) -> Result<Vocabulary, Error> {
    let args = cx.flags(dialect)?;
    // An option or a triple that `llc` refuses is best explained by `llc`.
    let pipeline = cx.llvm.pipeline(&args)?;
    if dialect.extra_idioms() == ExtraIdioms::None && pipeline.find(Role::Allocator).is_some() {
        let missing = LANDMARKS
            .into_iter()
            .filter(|&role| pipeline.find(role).is_none());
        study.losses.extend(missing.map(Loss::Landmark));
    }
    let tables = cx.llvm.describe(&args)?;
    let mut probes = Probes::described(dialect, &tables);
    let added = match dialect.extra_idioms() {
        ExtraIdioms::Intrinsics(part) => intrinsics::add(cx, dialect, part, &mut probes)?,
        _ => Default::default(),
    };
    study.unselected += added.unselected;
    let selection = Selection::of(cx, dialect, &probes)?;
    let mut selected = selection.functions(&probes, study);
    if let Some(other) = cx.against.filter(|_| shared) {
        let theirs = Selection::of(cx.on(other), dialect, &probes)?;
        let mut others = theirs.functions(&probes, &mut Study::default());
        if other.major() < cx.llvm.major() {
            std::mem::swap(&mut selected, &mut others);
        }
        probes.keep_alike(&mut selected, &others);
    }
    let volume = studies.suite().volume(dialect);
    if let Some(volume) = volume {
        selected.extend(volume.fragments(cx, dialect, study)?);
    }
    let learned = Vocabulary::learn(&probes, selected, &tables);
    let mut vocabulary = learned.map_err(Error::unusable(&args))?;
    vocabulary.add_attributes(volume.iter().flat_map(|volume| volume.attributes()));
    trials::hold(
        cx,
        &mut vocabulary,
        |name| selection.file(&probes, name),
        study,
    )?;
    let early_failures = &mut study.early_failures;
    early_failures.retain(|(_, file)| !added.is_guess(&file.text()));
    Ok(vocabulary)
}

/// How many `reasons` there are, and the first.
fn counted(reasons: impl IntoIterator<Item: Into<String>>) -> Option<(usize, String)> {
    let mut reasons = reasons.into_iter();
    let example = reasons.next()?.into();
    Some((1 + reasons.count(), example))
}

/// One name for each reason, which is enough to record a way of failing.
fn one_of_each<'a>(mut lost: Vec<(&'a str, &'a str)>) -> impl Iterator<Item = &'a str> {
    lost.sort_by_key(|&(_, reason)| reason);
    lost.dedup_by_key(|&mut (_, reason)| reason);
    lost.into_iter().map(|(name, _)| name)
}
