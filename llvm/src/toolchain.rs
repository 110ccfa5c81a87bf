//! One installation of LLVM.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mirfuzz_finding::{Build, digest};
use mirfuzz_mir::target::Description;

use crate::discover::{self, Banner};
use crate::process::{self, Finished, Limits};
use crate::{Args, Coverage, Error};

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
    pub(crate) descriptions: Mutex<HashMap<Args, Arc<Description>>>,
}

impl Llvm {
    /// The `llc` at `path`, or else the newest on `PATH`.
    pub fn locate(path: Option<&Path>) -> Result<Llvm, Error> {
        let (llc, banner) = match path {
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
                .filter(|(_, banner)| banner.major >= OLDEST_MAJOR)
                .ok_or(Error::NoLlc {
                    oldest: OLDEST_MAJOR,
                })?,
        };
        let build = Build {
            id: build_id(&llc, &banner),
            version: banner.version.clone(),
            assertions: banner.assertions,
        };
        Ok(Llvm {
            llc,
            banner,
            build,
            coverage: None,
            descriptions: Mutex::default(),
        })
    }

    pub(crate) fn with(&self, coverage: Coverage) -> Llvm {
        Llvm {
            llc: self.llc.clone(),
            banner: self.banner.clone(),
            build: self.build.clone(),
            coverage: Some(coverage),
            descriptions: Mutex::default(),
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

    /// Another program of this LLVM, such as `llvm-config`, or else any of that name on `PATH`.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        let real = self.llc.canonicalize().ok()?;
        Some(real.with_file_name(name))
            .filter(|sibling| sibling.is_file())
            .or_else(|| discover::on_path(format!("{name}-{}", self.major())))
            .or_else(|| discover::on_path(name))
    }

    /// Runs `llc` on `input`, with its output on standard output. A stack trace has only the names
    /// that the dynamic linker knows, which keeps a crash cheap.
    pub fn run(
        &self,
        args: &Args,
        language: Language,
        input: &str,
        cpu: Duration,
    ) -> Result<Finished, Error> {
        let mut command = self.command(args, language);
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        match &self.coverage {
            Some(coverage) => coverage.run(&command, input.as_bytes(), self.limits(input, cpu)),
            None => process::run(&mut command, input.as_bytes(), self.limits(input, cpu)),
        }
    }

    /// As [`Llvm::run`], but an `llc` that dies is killed before it looks up its stack trace, which
    /// takes half as long as its start.
    pub fn run_without_trace(
        &self,
        args: &Args,
        language: Language,
        input: &str,
        cpu: Duration,
    ) -> Result<Finished, Error> {
        const TRACE: &str = "Stack dump without symbol names";
        let mut command = self.command(args, language);
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        process::run_until(
            &mut command,
            input.as_bytes(),
            self.limits(input, cpu),
            Some(TRACE),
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
        let mut command = self.command(args, language);
        command.env_remove("LLVM_DISABLE_SYMBOLIZATION");
        process::run(&mut command, input.as_bytes(), self.limits(input, cpu))
    }

    fn command(&self, args: &Args, language: Language) -> Command {
        let mut command = Command::new(&self.llc);
        command.args(args.words());
        if language == Language::Mir {
            command.arg("-x=mir");
        }
        command.args(["-o", "-", "-"]);
        if self.banner.address_sanitizer {
            let megabytes = Limits::DEFAULT_MEMORY >> 20;
            let options = format!("detect_leaks=0:hard_rss_limit_mb={megabytes}");
            command.env("ASAN_OPTIONS", options);
        }
        command
    }

    fn limits(&self, input: &str, cpu: Duration) -> Limits {
        let memory = LEAST_MEMORY + MEMORY_PER_BYTE * input.len() as u64;
        Limits {
            // AddressSanitizer maps terabytes, and has a limit of its own.
            memory: Some(memory).filter(|_| !self.banner.address_sanitizer),
            ..Limits::of_cpu(cpu)
        }
    }
}

/// Changes when LLVM is rebuilt. A rebuild may touch only `llc` or only the libraries beside it.
fn build_id(llc: &Path, banner: &Banner) -> String {
    const ID_DIGITS: usize = 16;
    let real = llc.canonicalize().unwrap_or_else(|_| llc.to_owned());
    let libraries = std::fs::read_dir(real.with_file_name("../lib"));
    let libraries = libraries.into_iter().flatten().flatten().filter(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        name.starts_with("libLLVM") && name.contains(".so.")
    });
    let files = libraries.map(|entry| entry.path()).chain([real.clone()]);
    let mut stamps: Vec<String> = files
        .filter_map(|path| path.metadata().ok())
        .map(|file| format!("{} {}", file.size(), file.mtime()))
        .collect();
    stamps.sort();
    stamps.dedup();
    let mut id = digest(stamps.iter().chain([&banner.version]));
    id.truncate(ID_DIGITS);
    id
}
