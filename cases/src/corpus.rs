//! The user's own files, as the parents of mutants.

use std::env::consts::ARCH;

use mirfuzz_finding::script;
use mirfuzz_generator::Target;
use mirfuzz_llvm::{Args, Language};
use mirfuzz_oracle::triple_of;

use crate::InputFile;

/// Options of tests that only print, or that only a build with assertions has.
const LEFT_OUT: &[&str] = &[
    "debug",
    "debug-only",
    "stats",
    "print-after-all",
    "print-before-all",
    "time-passes",
];

#[derive(Clone, Debug, Default)]
pub struct Corpus {
    pub(crate) files: Vec<File>,
    /// Empty for files of any target at all.
    targets: Vec<Target>,
}

#[derive(Clone, Debug)]
pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) language: Language,
    pub(crate) args: Args,
    pub(crate) target: String,
}

impl Corpus {
    /// With no `targets`, it is for every back end that the LLVM under test has.
    pub fn new(targets: &[Target]) -> Corpus {
        Corpus {
            files: Vec::new(),
            targets: targets.to_vec(),
        }
    }

    /// Returns false for a file with no `llc` command, for a test of an error, and for a file of
    /// another target.
    pub fn add(&mut self, name: String, text: String) -> bool {
        let Some(args) = Args::from_run_line(&text).filter(|_| !script::is_meant_to_fail(&text))
        else {
            return false;
        };
        // A `%` is lit's name for a file.
        let args = Args::new(
            args.without(LEFT_OUT)
                .words()
                .iter()
                .filter(|word| !word.contains('%')),
        );
        let triple = triple_of(&args, &text).unwrap_or_else(|| ARCH.to_owned());
        let target = match (&self.targets[..], Target::nearest(&triple, &Target::all())) {
            ([], None) => triple.split('-').next(),
            ([], Some(target)) => Some(target.name()),
            (wanted, _) => Target::nearest(&triple, wanted).map(Target::name),
        };
        let Some(target) = target.map(str::to_owned) else {
            return false;
        };
        let InputFile {
            name,
            mut text,
            language,
        } = InputFile::new(name, &text);
        if language == Language::Ir {
            // Most of a test is its `CHECK` lines.
            let code = text
                .lines()
                .filter(|line| !line.trim_start().starts_with(';'));
            text = code.flat_map(|line| [line, "\n"]).collect();
        }
        self.files.push(File {
            name,
            text,
            language,
            args,
            target,
        });
        true
    }

    /// Keeps only the files that name `pass` in their commands, if any do.
    pub fn prefer(&mut self, pass: &str) {
        let names_it = |file: &File| {
            file.args
                .words()
                .iter()
                .any(|word| word.split(['=', ',']).any(|part| part == pass))
        };
        if self.files.iter().any(names_it) {
            self.files.retain(names_it);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }
}
