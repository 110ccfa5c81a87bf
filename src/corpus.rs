//! Reads the files of `--corpus`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mirfuzz_cases::{Corpus, InputFile};
use mirfuzz_finding::words::counted;
use mirfuzz_generator::Target;
use mirfuzz_llvm::Args;

use crate::files;
use crate::output::say;

/// With how many files it has taken, and how many it has left out.
fn filled(
    mut corpus: Corpus,
    folder: &Path,
    is_wanted: fn(&Path) -> bool,
) -> Result<(Corpus, usize, usize)> {
    let paths = files::under(&[folder], is_wanted)
        .with_context(|| format!("cannot read the corpus {}", folder.display()))?;
    let is_taken = |path: &&PathBuf| {
        InputFile::read(path).is_ok_and(|input| corpus.add(input.name, input.text))
    };
    let taken = paths.iter().filter(is_taken).count();
    Ok((corpus, taken, paths.len() - taken))
}

/// The IR among the tests that are learned from.
pub(crate) fn of_tests(folder: &Path, targets: &[Target]) -> Result<Corpus> {
    let is_ir = |path: &Path| path.extension().is_some_and(|extension| extension == "ll");
    Ok(filled(Corpus::new(targets, &Args::default()), folder, is_ir)?.0)
}

/// `options` are those after `--`.
pub(crate) fn read(folder: &Path, targets: &[Target], options: &Args) -> Result<Corpus> {
    let (corpus, taken, left_out) =
        filled(Corpus::new(targets, options), folder, files::is_mir_or_ir)?;
    let names = Vec::from_iter(targets.iter().map(|target| target.name())).join(" or ");
    let of_targets = if targets.is_empty() {
        names
    } else {
        format!(" for {names}")
    };
    ensure!(
        taken > 0,
        "the corpus {} has no .mir or .ll file{of_targets} with an llc RUN: line that is meant to pass; without one, give the options after --",
        folder.display()
    );
    say!("The corpus has {} to mutate", counted(taken, "file"));
    if left_out > 0 {
        say!(
            "note: it leaves out {}: for another target, with no llc RUN: line, meant to fail or unreadable",
            counted(left_out, "file")
        );
    }
    Ok(corpus)
}
