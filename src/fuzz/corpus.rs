//! Reads the folder of `--corpus`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use mirfuzz_generator::Target;
use mirfuzz_harness::Corpus;
use walkdir::WalkDir;

use mirfuzz_harness::Source;

pub(super) fn read(folder: &Path, targets: &[Target]) -> Result<Corpus> {
    let mut corpus = Corpus::new(targets);
    let (mut taken, mut left_out) = (0, 0);
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry =
            entry.with_context(|| format!("cannot read the corpus {}", folder.display()))?;
        if entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "mir")
        {
            match Source::read(entry.path()).is_ok_and(|input| corpus.add(input.name, input.text)) {
                true => taken += 1,
                false => left_out += 1,
            }
        }
    }
    ensure!(
        taken > 0,
        "the corpus {} has no .mir file with an llc RUN: line that is meant to pass",
        folder.display()
    );
    eprintln!(
        "The corpus has {taken} files to mutate; {left_out} are unreadable, have no llc RUN: line or are meant to fail"
    );
    Ok(corpus)
}
