//! One installation of LLVM.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use mirfuzz_finding::Build;
use mirfuzz_mir::target::Description;

use crate::build_tree::BuildTree;
use crate::discover::{self, Banner};
use crate::fork_server::Servers;
use crate::linkage::Linkage;
use crate::process::{self, Finished, Limits};
use crate::{Args, Coverage, Error, Help};

/// The oldest release that is picked without being asked for.
const OLDEST_MAJOR: u32 = 19;
/// A pass that allocates without end takes seconds to fill each GiB, so the limit follows the input.
const LEAST_MEMORY: u64 = 512 << 20;
const MEMORY_PER_BYTE: u64 = 1 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Mir,
    Ir,
}

#[derive(Debug)]
pub struct Llvm {
    llc: PathBuf,
    banner: Banner,
    build: Build,
    coverage: Option<Coverage>,
    pub(crate) linkage: Linkage,
    pub(crate) tree: Option<BuildTree>,
    pub(crate) known: Known,
}

/// What is found out once.
#[derive(Debug, Default)]
pub(crate) struct Known {
    pub(crate) descriptions: Mutex<HashMap<Args, Arc<Description>>>,
    pub(crate) describer: OnceLock<PathBuf>,
    /// Its path, or why it cannot be built.
    pub(crate) sieve: OnceLock<Result<PathBuf, String>>,
    pub(crate) help: OnceLock<Help>,
    pub(crate) slowdown: OnceLock<u32>,
    pub(crate) tables_id: OnceLock<String>,
    pub(crate) selection_id: OnceLock<String>,
    pub(crate) servers: Servers,
    /// On the folder of the cache for each scope.
    pub(crate) holds: [OnceLock<Option<File>>; 3],
    pub(crate) pruned: OnceLock<()>,
    /// When `llc` last showed that it prints.
    pub(crate) last_heard: Mutex<Option<Instant>>,
}

impl Llvm {
    /// The `llc` at `path`, or else the newest on `PATH`.
    pub fn locate(path: Option<&Path>) -> Result<Llvm, Error> {
        let (llc, (banner, linkage)) = match path {
            Some(path) => {
                let bare_name = path.components().count() == 1;
                let found = bare_name.then(|| discover::on_path(path)).flatten();
                // Children may run in another directory.
                let llc =
                    found.or_else(|| std::path::absolute(path).ok().filter(|_| path.exists()));
                let llc = llc.unwrap_or_else(|| path.to_owned());
                let banner = Banner::of(&llc)?;
                (llc, banner)
            }
            None => discover::newest_llc()
                .filter(|(_, (banner, _))| banner.major >= OLDEST_MAJOR)
                .ok_or(Error::NoLlc {
                    oldest: OLDEST_MAJOR,
                })?,
        };
        let build = Build {
            id: String::new(),
            version: banner.version.clone(),
            assertions: banner.assertions,
        };
        let mut llvm = Llvm {
            llc,
            banner,
            build,
            coverage: None,
            tree: BuildTree::around(&linkage),
            linkage,
            known: Known::default(),
        };
        llvm.build.id = llvm.present_id();
        Ok(llvm)
    }

    pub(crate) fn with(&self, coverage: Coverage) -> Llvm {
        Llvm {
            llc: self.llc.clone(),
            banner: self.banner.clone(),
            build: self.build.clone(),
            coverage: Some(coverage),
            linkage: self.linkage.clone(),
            tree: self.tree.clone(),
            known: Known::default(),
        }
    }

    /// See [`Llvm::with_coverage`].
    pub fn coverage(&self) -> Option<&Coverage> {
        self.coverage.as_ref()
    }

    pub fn llc(&self) -> &Path {
        &self.llc
    }

    pub fn build(&self) -> &Build {
        &self.build
    }

    pub fn major(&self) -> u32 {
        self.banner.major
    }

    pub fn has_address_sanitizer(&self) -> bool {
        self.banner.address_sanitizer
    }

    /// The back ends built in, by their `-march` names.
    pub fn architectures(&self) -> &[String] {
        &self.banner.architectures
    }

    /// What `llc` compiles for when nothing says.
    pub fn default_triple(&self) -> Option<&str> {
        self.banner.default_triple.as_deref()
    }

    /// `test/CodeGen` in the source of a build tree.
    pub fn own_tests(&self) -> Option<PathBuf> {
        let tests = self.tree.as_ref()?.source()?.join("test/CodeGen");
        tests.is_dir().then_some(tests)
    }

    pub(crate) fn is_script(&self) -> bool {
        self.llc.canonicalize().ok().as_ref() != Some(&self.linkage.program)
    }

    /// A program of this very build, such as `llvm-mc`.
    pub fn own_tool(&self, name: &str) -> Option<PathBuf> {
        Some(self.linkage.program.with_file_name(name)).filter(|sibling| sibling.is_file())
    }

    /// Another program of this LLVM, such as `llvm-reduce`, or else any of that name on `PATH`.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        self.own_tool(name)
            .or_else(|| discover::on_path(format!("{name}-{}", self.major())))
            .or_else(|| discover::of_any_version(name))
    }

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
        let mut command = self.command(args, language);
        let limits = self.limits(input.len(), cpu);
        self.supervised(args, || match &self.coverage {
            Some(coverage) => coverage.run(None, &command, input.as_bytes(), limits),
            None => process::run(&mut command, input.as_bytes(), limits),
        })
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
        self.run_fork(self.command(args, language), args, input, cpu, None)
    }

    /// As [`Llvm::run_forked`], but an `llc` that dies is killed before it looks up its stack trace, which
    /// takes half as long as its start.
    pub fn run_without_trace(
        &self,
        args: &Args,
        language: Language,
        input: &str,
        cpu: Duration,
    ) -> Result<Finished, Error> {
        const TRACE: &str = "Stack dump without symbol names";
        self.run_fork(self.command(args, language), args, input, cpu, Some(TRACE))
    }

    fn run_fork(
        &self,
        mut command: Command,
        args: &Args,
        input: &str,
        cpu: Duration,
        last_words: Option<&str>,
    ) -> Result<Finished, Error> {
        let limits = self.limits(input.len(), cpu);
        self.supervised(args, || {
            let (fork, input) = (self.fork(&command), input.as_bytes());
            match &self.coverage {
                Some(coverage) => coverage.run(fork, &command, input, limits),
                None => process::run_in(fork, &mut command, input, limits, last_words),
            }
        })
    }

    /// As [`Llvm::run`], with the best stack trace that this LLVM can give.
    pub fn run_symbolized(
        &self,
        args: &Args,
        language: Language,
        input: &str,
        cpu: Duration,
    ) -> Result<Finished, Error> {
        let mut command = self.command(args, language);
        command.env_remove("LLVM_DISABLE_SYMBOLIZATION");
        let limits = self.limits(input.len(), cpu);
        self.supervised(args, || {
            process::run(&mut command, input.as_bytes(), limits)
        })
    }

    fn command(&self, args: &Args, language: Language) -> Command {
        let mut command = self.plain_command();
        command.args(args.words());
        if language == Language::Mir {
            command.arg("-x=mir");
        }
        command.args(["-o", "-", "-"]);
        command
    }

    /// With no arguments yet.
    pub(crate) fn plain_command(&self) -> Command {
        let mut command = Command::new(&self.llc);
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        if self.banner.address_sanitizer {
            let megabytes = Limits::DEFAULT_MEMORY >> 20;
            let options = format!("detect_leaks=0:hard_rss_limit_mb={megabytes}");
            command.env("ASAN_OPTIONS", options);
        }
        command
    }

    /// For a run on an input of this many bytes.
    pub fn limits(&self, bytes: usize, cpu: Duration) -> Limits {
        let memory = LEAST_MEMORY + MEMORY_PER_BYTE * bytes as u64;
        Limits {
            // AddressSanitizer maps terabytes, and has a limit of its own.
            memory: Some(memory).filter(|_| !self.banner.address_sanitizer),
            ..Limits::of_cpu(cpu)
        }
    }
}
