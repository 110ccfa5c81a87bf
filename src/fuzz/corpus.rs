//! Reads the folder of `--corpus`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use mirfuzz_cases::{Corpus, InputFile};
use mirfuzz_generator::Target;

use crate::files;
use crate::output::say;

pub(super) fn read(folder: &Path, targets: &[Target]) -> Result<Corpus> {
    let mut corpus = Corpus::new(targets);
    let (mut taken, mut left_out) = (0, 0);
    let paths = files::under(&[folder], files::is_mir_or_ir);
    for path in paths.with_context(|| format!("cannot read the corpus {}", folder.display()))? {
        match InputFile::read(&path).is_ok_and(|input| corpus.add(input.name, input.text)) {
            true => taken += 1,
            false => left_out += 1,
        }
    }
    let names = Vec::from_iter(targets.iter().map(|target| target.name())).join(" or ");
    let of_targets = if targets.is_empty() {
        names
    } else {
        format!(" for {names}")
    };
    ensure!(
        taken > 0,
        "the corpus {} has no .mir or .ll file{of_targets} with an llc RUN: line that is meant to pass",
        folder.display()
    );
    say!(
        "The corpus has {taken} files to mutate; {left_out} are for another target, have no llc RUN: line, are meant to fail or are unreadable"
    );
    Ok(corpus)
}
