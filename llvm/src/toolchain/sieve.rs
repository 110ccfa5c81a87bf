//! Asks `sieve.cpp` what is worth giving to `llc`.
//!
//! It is a program apart from `describe.cpp`, so that fuzzing starts before it is built, and goes on
//! where it cannot be.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::cache::DependsOn;
use super::describer::SHARED;
use crate::process::{self, Limits};
use crate::{Args, Boundary, Error, Llvm, Role};

const SOURCE: &str = include_str!("sieve.cpp");
/// For a few thousand questions, on an optimized build.
const TIME: Duration = Duration::from_secs(120);
/// Selection never ends on some calls. This is about fifty times what the others take.
const TIME_OF_A_QUESTION: Duration = Duration::from_millis(60);

/// For one subtarget. Each method gives one answer for each question.
#[derive(Debug)]
pub struct Sieve<'a> {
    llvm: &'a Llvm,
    arguments: Vec<String>,
}

/// An intrinsic on certain types, as IR spells them.
#[derive(Clone, Debug)]
pub struct Signature {
    /// With its type suffixes.
    pub name: String,
    pub result: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub ty: String,
    pub is_immediate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selectable {
    Yes,
    No,
    Crashes,
}

impl Llvm {
    /// `modes` are options of the back end itself, which the sieve has too.
    pub fn sieve(&self, args: &Args, modes: &[&str]) -> Result<Sieve<'_>, Error> {
        let value = |name| args.value(name).unwrap_or_default().to_owned();
        let mut arguments = Vec::from(["mtriple", "mcpu", "mattr", "target-abi"].map(value));
        let end = Boundary::After(self.pass(args, Role::EndOfSelection)?);
        arguments.extend_from_slice(Args::default().stopping(end).words());
        arguments.extend(
            args.words()
                .iter()
                .filter(|word| modes.contains(&word.as_str()))
                .cloned(),
        );
        Ok(Sieve {
            llvm: self,
            arguments,
        })
    }

    fn sieve_program(&self) -> Result<PathBuf, Error> {
        if self.known.sieve.get().is_none() {
            let build = |program: &Path| self.build_program("CPUs and intrinsics", SOURCE, program);
            let built = match self.entry(DependsOn::Selection, "sieve", &[SOURCE, SHARED.1], build)
            {
                Err(Error::BuildDescriber(complaint)) => Err(complaint),
                built => Ok(built?.0),
            };
            self.known.sieve.get_or_init(|| built);
        }
        let known = self.known.sieve.get().cloned();
        known
            .unwrap_or(Err(String::new()))
            .map_err(Error::BuildSieve)
    }
}

impl Sieve<'_> {
    /// A letter for each type that an intrinsic is overloaded on: `i`nteger, `f`loat, `v`ector,
    /// `p`ointer, vector of `P`ointers or `a`ny.
    pub fn slots(&self, intrinsics: &[&str]) -> Result<Vec<Option<String>>, Error> {
        self.ask("slots", intrinsics, |line| {
            Some(line.strip_prefix('=')?.to_owned())
        })
    }

    /// Of each intrinsic with these types in its slots.
    pub fn signatures(
        &self,
        instances: &[(&str, &[String])],
    ) -> Result<Vec<Option<Signature>>, Error> {
        let question = |(name, types): &(&str, &[String])| {
            types
                .iter()
                .fold(name.to_string(), |all, ty| all + "\t" + ty)
        };
        self.ask(
            "signature",
            &Vec::from_iter(instances.iter().map(question)),
            |line| {
                let mut words = line.split('\t');
                let (name, result) = (words.next()?.to_owned(), words.next()?.to_owned());
                let parameter = |word: &str| Parameter {
                    ty: word.trim_start_matches('#').to_owned(),
                    is_immediate: word.starts_with('#'),
                };
                let parameters = words.map(parameter).collect();
                Some(Signature {
                    name,
                    result,
                    parameters,
                })
            },
        )
    }

    pub fn verifies(&self, modules: &[String]) -> Result<Vec<bool>, Error> {
        self.ask("verify", modules, |line| line == "=")
    }

    pub fn selects(&self, modules: &[String]) -> Result<Vec<Selectable>, Error> {
        self.ask("select", modules, |line| match line {
            "=" => Selectable::Yes,
            "!" => Selectable::Crashes,
            _ => Selectable::No,
        })
    }

    /// The numbers of the features of each module's first function, if the module selects.
    pub fn features(&self, modules: &[String]) -> Result<Vec<Option<Vec<usize>>>, Error> {
        self.ask("features", modules, |line| {
            Some(
                line.strip_prefix('=')?
                    .match_indices('1')
                    .map(|(number, _)| number)
                    .collect(),
            )
        })
    }

    fn ask<T>(
        &self,
        kind: &str,
        questions: &[impl AsRef<str>],
        read: impl Fn(&str) -> T,
    ) -> Result<Vec<T>, Error> {
        if questions.is_empty() {
            return Ok(Vec::new());
        }
        let input: String = questions
            .iter()
            .flat_map(|one| [kind, " ", one.as_ref(), "\0"])
            .collect();
        let flags = self.arguments.join(" ");
        let answers = self.llvm.cached_in(
            DependsOn::Selection,
            "sifted",
            &[SOURCE, &flags, &input],
            || {
                let mut command = Command::new(self.llvm.sieve_program()?);
                let time = TIME_OF_A_QUESTION * self.llvm.slowdown();
                command.env("MILLISECONDS", time.as_millis().to_string());
                let limits = Limits::of_tool(TIME * self.llvm.slowdown());
                let finished = process::run(
                    command.args(&self.arguments),
                    input.as_bytes(),
                    limits,
                    &self.llvm.confinement(),
                )?;
                if finished.succeeded() && finished.stdout_text().lines().count() == questions.len()
                {
                    return Ok(finished.stdout);
                }
                let (flags, reason) = (flags.clone(), finished.complaint());
                Err(Error::Describe { flags, reason })
            },
        )?;
        Ok(String::from_utf8_lossy(&answers)
            .lines()
            .map(read)
            .collect())
    }
}
