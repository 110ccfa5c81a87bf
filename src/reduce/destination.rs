//! Where the results go. A file always holds a whole result, the best so far.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use mirfuzz_finding::Form;
use mirfuzz_finding::words::counted;
use mirfuzz_llvm::Language;

use super::progress::Meter;
use crate::output;
use crate::output_file::OutputFile;

pub(super) struct Destination {
    /// The file of each form. Empty for standard output.
    paths: BTreeMap<Form, OutputFile>,
    /// The text and the number of instructions of each form.
    saved: BTreeMap<Form, (String, usize)>,
}

impl Destination {
    pub(super) fn new(
        input: &Path,
        script: Option<&Path>,
        output: Option<&Path>,
        language: Language,
    ) -> Result<Self> {
        let mut paths = BTreeMap::new();
        let extension = if language == Language::Ir {
            "reduced.ll"
        } else {
            "reduced.mir"
        };
        let beside_input = || (input != "-").then(|| input.with_extension(extension));
        let chosen = output.map(Path::to_owned).or_else(beside_input);
        if let Some(path) = chosen.filter(|path| path != "-" && path != "/dev/stdout") {
            let inputs = Vec::from_iter([input].into_iter().chain(script));
            paths.insert(Form::Reduced, OutputFile::new(&path, &inputs)?);
            // The best so far is written again and again.
            ensure!(
                !path.exists() || path.is_file(),
                "cannot write {}: it is not a regular file",
                path.display()
            );
            if language == Language::Mir {
                paths.insert(
                    Form::SinglePass,
                    OutputFile::new(&path.with_extension("single-pass.mir"), &inputs)?,
                );
            }
        }
        let saved = BTreeMap::new();
        Ok(Destination { paths, saved })
    }

    pub(super) fn has(&self, form: Form) -> bool {
        self.saved.contains_key(&form)
    }

    pub(super) fn save(&mut self, form: Form, text: &str, instructions: usize) -> Result<()> {
        if let Some(path) = self.paths.get(&form) {
            path.write(text)?;
        }
        self.saved.insert(form, (text.to_owned(), instructions));
        Ok(())
    }

    /// Names the files on standard output, or prints the result there.
    pub(super) fn finish(&self, meter: &Meter) -> Result<()> {
        let Some((reduced, _)) = self.saved.get(&Form::Reduced) else {
            return Ok(());
        };
        meter.summarize();
        if self.paths.is_empty() {
            return Ok(output::print(reduced)?);
        }
        for (form, file) in &self.paths {
            let path = file.path();
            let name = path.display();
            match self.saved.get(form) {
                Some((text, count)) => {
                    let (size, bytes) = (counted(*count, "instruction"), text.len());
                    output::print(format!("{name}: {size}, {bytes} bytes\n"))?;
                }
                None if fs::exists(path)? => {
                    meter.say(format_args!("{name} is from an earlier run"))
                }
                None => {}
            }
        }
        Ok(())
    }
}
