//! The user's own files, as the parents of mutants. One in IR is first selected by LLVM.

use std::env::consts::ARCH;
use std::sync::Arc;

use mirfuzz_finding::{Oracle, script};
use mirfuzz_generator::{Dice, Target, mutate};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, Module, Outline};
use mirfuzz_oracle::{selected, triple_of};
use mirfuzz_verifier::Verifier;

use crate::{Batch, Error, Harness, Source, Verdict};

/// How many files are looked at for one that this LLVM can load, before the batch is given up.
const DRAWS: usize = 50;
/// The changes tried on one mutant. About half of them find no place, or are undone.
const MOST_CHANGES: usize = 8;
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
    files: Vec<File>,
    /// Empty for files of any target at all.
    targets: Vec<Target>,
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: String,
    language: Language,
    args: Args,
    target: String,
}

/// A file that is valid, with the function to change.
pub(super) struct Parent<'a> {
    pub(super) name: &'a str,
    pub(super) target: String,
    args: Args,
    module: Module,
    function: usize,
    description: Arc<Description>,
    /// Functions for the same subtarget, to take instructions from.
    donors: Vec<Function>,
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
        let Source {
            name,
            mut text,
            language,
        } = Source::new(name, &text);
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

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub(super) fn draw(
        &self,
        harness: &Harness,
        dice: &mut Dice,
    ) -> Result<Option<Parent<'_>>, Error> {
        for _ in 0..DRAWS {
            let Some(file) = dice.pick(&self.files) else {
                break;
            };
            match self.parent(harness, file, dice) {
                Ok(None) => {}
                Err(error) if error.is_about_options() => {}
                // Its back end is not in this build.
                Err(Error::Llvm(mirfuzz_llvm::Error::Describe { .. })) => {}
                found => return found,
            }
        }
        Ok(None)
    }

    fn parent<'a>(
        &self,
        harness: &Harness,
        file: &'a File,
        dice: &mut Dice,
    ) -> Result<Option<Parent<'a>>, Error> {
        let Some(mir) = file.as_mir(harness)? else {
            return Ok(None);
        };
        let Ok(module) = Module::parse(&mir.text()).map(without_comments) else {
            return Ok(None);
        };
        let args = harness.context().overriding(mir.args.clone())?;
        if let Some(aim) = &harness.aim
            && aim.narrowed(harness.context(), &args)?.is_none()
        {
            return Ok(None);
        }
        let indices: Vec<usize> = (0..module.functions.len()).collect();
        let size = |&index: &usize| module.functions[index].instruction_count() as u32;
        let Some(&function) = dice.weighted(&indices, size) else {
            return Ok(None);
        };
        let chosen = &module.functions[function];
        let description =
            harness
                .llvm
                .describe_function(&mir.args, &Outline::of(&module), &chosen.name)?;
        if !is_valid(chosen, &description) {
            return Ok(None);
        }
        // A function's own attributes may give it instructions that the command's subtarget lacks.
        let flags = file.args.target();
        let is_kin = |other: &&File| {
            !flags.is_empty() && other.args.target() == flags && !other.text.contains("\"target-")
        };
        let kin: Vec<&File> = self.files.iter().filter(is_kin).collect();
        let donor = match file.language {
            Language::Mir => dice
                .pick(&kin)
                .and_then(|donor| Module::parse(&donor.text).ok()),
            Language::Ir => Some(module.clone()).filter(|_| !file.text.contains("\"target-")),
        };
        Ok(Some(Parent {
            name: &file.name,
            target: file.target.clone(),
            args,
            donors: donor.unwrap_or_default().functions,
            module,
            function,
            description,
        }))
    }
}

impl File {
    /// None for IR that LLVM cannot take up again after selection: its mutants would all fail.
    fn as_mir(&self, harness: &Harness) -> Result<Option<Batch>, Error> {
        let (args, _) = harness.llvm.allowed(&self.args)?;
        if self.language == Language::Mir {
            return Ok(Some(Batch::file(args, self.language, &*self.text)));
        }
        let whole = args.unsliced().without(&["filetype"]);
        let mir = selected(
            harness.context(),
            Batch::file(whole, self.language, &*self.text).with_triple(),
        )?;
        let resumes = || {
            harness.check_one(
                Oracle::Verifier,
                &harness.prepare(Oracle::Verifier, mir.clone())?,
            )
        };
        Ok((mir.language == Language::Mir && resumes()? == Verdict::Passed).then_some(mir))
    }
}

impl Parent<'_> {
    /// A change that breaks a rule of the native verifier is undone. LLVM's gate has the last word.
    pub(super) fn mutant(&self, dice: &mut Dice) -> Batch {
        let mut module = self.module.clone();
        let function = &mut module.functions[self.function];
        for _ in 0..MOST_CHANGES {
            let mut changed = function.clone();
            if mutate(&mut changed, &self.donors, &self.description, dice)
                && is_valid(&changed, &self.description)
            {
                *function = changed;
            }
        }
        Batch::file(self.args.clone(), Language::Mir, module.to_string()).unpromised()
    }
}

/// `CHECK` lines say nothing of a mutant, and some stand where YAML allows them only at the very end.
fn without_comments(mut module: Module) -> Module {
    (module.comments, module.trailing_comments) = Default::default();
    for function in &mut module.functions {
        function.comments = Default::default();
        for block in &mut function.blocks {
            block.comments.clear();
            for instruction in &mut block.instructions {
                instruction.comments.retain(|comment| !comment.is_remark());
            }
        }
    }
    module
}

fn is_valid(function: &Function, target: &Description) -> bool {
    Verifier::default()
        .strict(true)
        .function(function, target)
        .is_empty()
}
