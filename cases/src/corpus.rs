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
    /// The user's own, with which a file needs no `RUN:` line.
    options: Args,
}

#[derive(Clone, Debug)]
pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) language: Language,
    /// Those of its `RUN:` lines that are for the target of the first. There is at least one.
    pub(crate) commands: Vec<Args>,
    pub(crate) triple: String,
    pub(crate) target: String,
}

impl Corpus {
    /// With no `targets`, it is for every back end that the LLVM under test has.
    pub fn new(targets: &[Target], options: &Args) -> Corpus {
        Corpus {
            files: Vec::new(),
            targets: targets.to_vec(),
            options: options.clone(),
        }
    }

    /// Returns false for a test of an error, for a file of another target, and for one with no `llc`
    /// command, unless the user's options stand for that.
    pub fn add(&mut self, name: String, text: String) -> bool {
        // A `%` is lit's name for a file.
        let obeyed = |words| {
            Args::new(
                Args::new(words)
                    .without(LEFT_OUT)
                    .words()
                    .iter()
                    .filter(|word| !word.contains('%')),
            )
        };
        let mut commands = Vec::from_iter(script::llc_commands(&text).map(obeyed));
        if commands.is_empty() && !self.options.is_empty() {
            commands.push(Args::default());
        }
        let triple_in = |args: &Args| {
            self.options
                .value("mtriple")
                .map(str::to_owned)
                .or_else(|| triple_of(args, &text))
                .unwrap_or_else(|| ARCH.to_owned())
        };
        let is_wanted = |args: &Args| {
            self.targets.is_empty() || Target::nearest(&triple_in(args), &self.targets).is_some()
        };
        let Some(triple) = commands
            .iter()
            .find(|args| is_wanted(args))
            .map(triple_in)
            .filter(|_| !script::is_meant_to_fail(&text))
        else {
            return false;
        };
        let nearest = |triple: &str| Target::nearest(triple, &Target::all());
        commands.retain(|args| nearest(&triple_in(args)) == nearest(&triple));
        commands.dedup();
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
            commands,
            triple,
            target,
        });
        true
    }

    /// Keeps only the files that name `pass` in their commands, if any do.
    pub fn prefer(&mut self, pass: &str) {
        let names_it = |file: &File| {
            file.commands
                .iter()
                .flat_map(Args::words)
                .any(|word| word.split(['=', ',']).any(|part| part == pass))
        };
        if self.files.iter().any(names_it) {
            self.files.retain(names_it);
        }
    }

    /// How many of its files are in `language`.
    pub fn count(&self, language: Language) -> usize {
        self.files
            .iter()
            .filter(|file| file.language == language)
            .count()
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }
}
