//! What a command is about: a file, or a stored finding.

use std::path::Path;

use anyhow::{Context, Result};
use mirfuzz_cases::InputFile;
use mirfuzz_harness::Harness;
use mirfuzz_oracle::Batch;
use mirfuzz_service::{Choice, Language, StoredReproducer};

use crate::store;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Subject {
    /// A failing file, or a finding's id or a prefix of that
    #[arg(value_name = "FILE|ID")]
    pub(crate) subject: String,

    /// Of a finding, only this target's reproducers
    #[arg(long)]
    pub(crate) target: Option<String>,

    #[command(flatten)]
    pub(crate) store: store::Options,
}

impl Subject {
    /// The finding's id, unless it is a file.
    pub(crate) fn id(&self) -> Option<&str> {
        id(&self.subject)
    }

    /// The file under its command, or the finding's smallest reproducer. `words` are llc's
    /// options, for a file.
    pub(crate) fn read(&self, harness: &Harness, words: &[String]) -> Result<(InputFile, Batch)> {
        let Some(id) = self.id() else {
            let source = InputFile::read_for(&harness.llvm, self.subject.as_ref(), words)?;
            let file = source.commands(&harness.llvm, words)?.swap_remove(0).file;
            return Ok((source, file));
        };
        let source = InputFile::new(id.to_owned(), &self.smallest(id)?.text);
        let file = source.as_strangers(harness.context())?;
        Ok((source, file))
    }

    /// In MIR, unless the finding has only IR.
    pub(crate) fn smallest(&self, id: &str) -> Result<StoredReproducer> {
        let sink = self.store.for_triage();
        let sink = sink.with_context(|| format!("there is no file {id}"))?;
        let choose = |language| {
            let mut choice = Choice::default();
            (choice.target, choice.language) = (self.target.clone(), language);
            sink.reproducer(id, &choice)
        };
        Ok(choose(Some(Language::Mir)).or_else(|_| choose(None))?)
    }
}

/// `word`, if it stands for a finding and for no file.
pub(crate) fn id(word: &str) -> Option<&str> {
    let is_id = word.bytes().all(|digit| digit.is_ascii_hexdigit()) || word.contains("://");
    Some(word).filter(|_| is_id && !word.is_empty() && !Path::new(word).exists())
}
