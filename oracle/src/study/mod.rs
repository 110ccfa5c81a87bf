//! Learns vocabularies from the LLVM under test, and says what could not be learned.

mod selection;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dialect, Probes, Vocabulary};
use mirfuzz_llvm::{Pass, Role};

use crate::{Batch, Context, Error};
use selection::Selection;

/// Without these, `value-flow` and `split` cannot tell the stages of a pipeline apart.
const LANDMARKS: [Role; 3] = [Role::Coalescer, Role::FrameLowering, Role::CopyLowering];

type Slot = Arc<Mutex<Option<Arc<Vocabulary>>>>;

/// The vocabularies that are in memory.
#[derive(Debug, Default)]
pub struct Studies {
    /// By dialect, and by whether the other LLVM must understand them too.
    vocabularies: Mutex<HashMap<(Dialect, bool), Slot>>,
}

/// What came of learning one dialect.
#[derive(Debug, Default)]
pub struct Study {
    pub losses: Vec<Loss>,
    /// The probes on which LLVM fails, each prepared for its oracle.
    pub casualties: Vec<(Oracle, Batch)>,
}

/// Something that is not tested on this build. A probe that a subtarget has no instruction for is
/// no loss.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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
    #[error("value-flow and split check less, since no pass is known as {}", .0.names()[0])]
    Landmark(Role),
}

/// The pass after which the functions of `dialect` enter the pipeline.
pub(crate) fn entry(cx: Context<'_>, dialect: Dialect) -> Result<Pass, Error> {
    let role = if dialect.generic {
        Role::Translator
    } else {
        Role::EndOfSelection
    };
    Ok(cx.llvm.pass(&cx.flags(dialect)?, role)?)
}

/// Does the slow part of generating for `dialect`, unless the cache on disk has the result.
pub fn study(cx: Context<'_>, dialect: Dialect) -> Result<Study, Error> {
    let (args, probes) = (cx.flags(dialect)?, Probes::new(dialect));
    cx.llvm.describe(&args)?;
    if let Some(other) = cx.against {
        Selection::of(cx.on(other), dialect, &probes)?;
    }
    let mut study = Selection::of(cx, dialect, &probes)?.study(&probes);
    let pipeline = cx.llvm.pipeline(&args)?;
    let missing = LANDMARKS
        .into_iter()
        .filter(|&role| pipeline.find(role).is_none());
    study.losses.extend(missing.map(Loss::Landmark));
    Ok(study)
}

/// A `shared` vocabulary has only what both LLVMs select alike, as the older one writes it.
pub fn vocabulary(
    cx: Context<'_>,
    dialect: Dialect,
    shared: bool,
) -> Result<Arc<Vocabulary>, Error> {
    let slots = cx.studies.vocabularies.lock();
    let mut slots = slots.unwrap_or_else(PoisonError::into_inner);
    let slot = Arc::clone(slots.entry((dialect, shared)).or_default());
    drop(slots);
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = &*slot {
        return Ok(Arc::clone(known));
    }
    let probes = Probes::new(dialect);
    let mut selected = Selection::of(cx, dialect, &probes)?.functions();
    if let Some(other) = cx.against.filter(|_| shared) {
        let mut others = Selection::of(cx.on(other), dialect, &probes)?.functions();
        if other.major() < cx.llvm.major() {
            std::mem::swap(&mut selected, &mut others);
        }
        probes.keep_alike(&mut selected, &others);
    }
    let args = cx.flags(dialect)?;
    let learned = Vocabulary::learn(&probes, selected, &*cx.llvm.describe(&args)?);
    let flags = args.to_string();
    let vocabulary = learned.map_err(|cause| Error::Generator { flags, cause })?;
    Ok(Arc::clone(slot.insert(Arc::new(vocabulary))))
}
