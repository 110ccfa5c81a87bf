//! One run of `llc`, confined and under limits.

use std::process::Command;
use std::time::Duration;

use super::named_files;
use crate::process::{self, Finished, Limits};
use crate::{Args, Confinement, Error, Language, Llvm};

/// A pass that allocates without end takes seconds to fill each GiB, so the limit follows the input.
const LEAST_MEMORY: u64 = 512 << 20;
const MEMORY_PER_BYTE: u64 = 1 << 10;

/// LLVM prints this just before it looks up its stack trace.
const TRACE: &str = "Stack dump without symbol names";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    Plain,
    Symbolizing,
    Forked,
    ForkedWithoutTrace,
}

impl Llvm {
    /// Runs `llc` on `input`, with its output on standard output. A stack trace has only the names
    /// that the dynamic linker knows, which keeps a crash cheap. An `llc` that is broken, or is no
    /// longer this build, is an error.
    pub fn run(
        &self,
        args: &Args,
        language: Language,
        input: &str,
        cpu: Duration,
    ) -> Result<Finished, Error> {
        self.run_as(Start::Plain, args, language, input.as_bytes(), cpu)
    }

    /// As [`Llvm::run`], in a fork of an `llc` that has already started where that can be had. All
    /// forks have the same addresses.
    pub fn run_forked(
        &self,
        args: &Args,
        language: Language,
        input: &str,
        cpu: Duration,
    ) -> Result<Finished, Error> {
        self.run_as(Start::Forked, args, language, input.as_bytes(), cpu)
    }

    /// As [`Llvm::run_forked`], but an `llc` that dies is killed before it looks up its stack trace,
    /// which takes half as long as its start.
    pub fn run_without_trace(
        &self,
        args: &Args,
        language: Language,
        input: &str,
        cpu: Duration,
    ) -> Result<Finished, Error> {
        self.run_as(
            Start::ForkedWithoutTrace,
            args,
            language,
            input.as_bytes(),
            cpu,
        )
    }

    /// As [`Llvm::run`], with the best stack trace that this LLVM can give.
    pub fn run_symbolized(
        &self,
        args: &Args,
        language: Language,
        input: &str,
        cpu: Duration,
    ) -> Result<Finished, Error> {
        self.run_as(Start::Symbolizing, args, language, input.as_bytes(), cpu)
    }

    pub(crate) fn run_as(
        &self,
        start: Start,
        args: &Args,
        language: Language,
        input: &[u8],
        cpu: Duration,
    ) -> Result<Finished, Error> {
        let (mut command, mut confinement) = (self.plain_command(), self.confinement_of_llc());
        command.args(named_files::resolved(args));
        command
            .args((language == Language::Mir).then_some("-x=mir"))
            .args(["-o", "-", "-"]);

        if start == Start::Symbolizing {
            command.env_remove("LLVM_DISABLE_SYMBOLIZATION");
            // Debug information may be split off into the files of a build tree.
            let tree = self.tree.as_ref().map(|tree| tree.root.clone());
            let needed = self.tool("llvm-symbolizer").into_iter().chain(tree);
            confinement = needed.fold(confinement, Confinement::reading);
        }
        // Any other `llc` writes no file at all.
        let scratch =
            (start == Start::Symbolizing || named_files::are_in(args)).then(tempfile::tempdir);
        let scratch = scratch.transpose().map_err(|cause| Error::Run {
            program: self.llc().to_owned(),
            cause,
        })?;
        if let Some(scratch) = scratch.as_ref().filter(|_| !self.is_wrapper()) {
            command.current_dir(scratch).env("TMPDIR", scratch.path());
            confinement = confinement.writing(scratch.path());
        }

        let limits = self.limits(input.len(), cpu);
        let last_words = (start == Start::ForkedWithoutTrace).then_some(TRACE);
        self.supervised(args, || {
            let fork = (start != Start::Plain && scratch.is_none())
                .then(|| self.fork(&command))
                .flatten();
            match self.coverage().filter(|_| start != Start::Symbolizing) {
                Some(coverage) => coverage.run(fork, &command, input, limits, &confinement),
                None => {
                    process::run_in(fork, &mut command, input, limits, &confinement, last_words)
                }
            }
        })
    }

    /// With no arguments yet.
    pub(crate) fn plain_command(&self) -> Command {
        let mut command = Command::new(self.llc());
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        if self.has_address_sanitizer() {
            let megabytes = Limits::DEFAULT_MEMORY >> 20;
            command.env(
                "ASAN_OPTIONS",
                format!("detect_leaks=0:hard_rss_limit_mb={megabytes}"),
            );
        }
        command
    }

    /// For a run on an input of this many bytes.
    pub fn limits(&self, bytes: usize, cpu: Duration) -> Limits {
        let memory = LEAST_MEMORY + MEMORY_PER_BYTE * bytes as u64;
        Limits {
            // AddressSanitizer maps terabytes, and has a limit of its own.
            memory: Some(memory).filter(|_| !self.has_shadow_memory()),
            ..Limits::of_cpu(cpu)
        }
    }

    /// For any program of this LLVM.
    pub fn confinement(&self) -> Confinement {
        // A sanitizer reads its options and its own mappings there.
        let processes = self.has_shadow_memory().then(|| "/proc".into());
        let needed = self.linkage.libraries.iter().cloned().chain(processes);
        needed.fold(Confinement::default(), Confinement::reading)
    }

    /// For `llc`, and for what starts it. A wrapper around `llc` is the user's own.
    pub fn confinement_of_llc(&self) -> Confinement {
        match self.is_wrapper() {
            true => Confinement::none(),
            false => named_files::granted(self.confinement().starting(self.llc())),
        }
    }
}
