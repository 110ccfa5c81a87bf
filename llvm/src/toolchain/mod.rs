//! One installation of LLVM. Each module here adds to [`Llvm`] one thing that it can be asked.

mod allow_list;
mod bitcode;
mod build_tree;
mod cache;
mod code;
mod coverage;
mod describe;
mod describer;
mod discover;
mod fork_server;
mod health;
mod help;
mod linkage;
mod named_files;
mod new_manager;
mod pipeline;
mod processors;
mod pruning;
mod revision;
mod run;
mod sieve;
mod speed;
mod triples;

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use mirfuzz_finding::Build;
use mirfuzz_mir::target::Description;
use parking_lot::Mutex;

use build_tree::BuildTree;
pub use cache::DependsOn;
pub use coverage::{Coverage, Watch};
use discover::Banner;
use fork_server::Servers;
pub use help::Help;
use linkage::Linkage;
pub use pipeline::{Pass, Pipeline};
pub use processors::Processors;
pub use sieve::{Parameter, Selectable, Sieve, Signature};

use crate::{Args, Error, search_path};

/// The oldest release that is picked without being asked for.
const OLDEST_MAJOR: u32 = 19;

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
    /// See [`Llvm::leaning_on`].
    lender: Option<Arc<Llvm>>,
    pub(crate) linkage: Linkage,
    pub(crate) tree: Option<BuildTree>,
    /// Shared with the same LLVM under coverage, which has servers of its own.
    pub(crate) known: Arc<Known>,
    pub(crate) servers: Servers,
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
    /// On the folder of the cache for each kind of entry.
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
                let found = bare_name.then(|| search_path::on_path(path)).flatten();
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
            lender: None,
            tree: BuildTree::around(&linkage),
            linkage,
            known: Arc::default(),
            servers: Servers::default(),
        };
        llvm.build.id = llvm.present_id();
        Ok(llvm)
    }

    /// A copy of `llc` from before a patch has no headers and no tools beside it. It then gets the tables
    /// and the tools of the `patched` build.
    #[must_use]
    pub fn leaning_on(mut self, patched: &Llvm) -> Llvm {
        let is_bare = self.build.version == patched.build.version && !self.has_development_files();
        self.lender = is_bare.then(|| Arc::new(patched.with(None)));
        self
    }

    pub(crate) fn with(&self, coverage: Option<Coverage>) -> Llvm {
        Llvm {
            llc: self.llc.clone(),
            banner: self.banner.clone(),
            build: self.build.clone(),
            coverage,
            lender: self.lender.clone(),
            linkage: self.linkage.clone(),
            tree: self.tree.clone(),
            known: self.known.clone(),
            servers: Servers::default(),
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

    /// Whether the path that the user gave is a wrapper, which starts the real `llc`.
    pub fn is_wrapper(&self) -> bool {
        self.llc.canonicalize().ok().as_ref() != Some(&self.linkage.program)
    }

    /// A program of this very build, such as `llvm-mc`.
    pub fn own_tool(&self, name: &str) -> Option<PathBuf> {
        let sibling = Some(self.linkage.program.with_file_name(name)).filter(|it| it.is_file());
        sibling.or_else(|| self.lender.as_ref()?.own_tool(name))
    }

    /// Such as `MemorySanitizer`. Any but AddressSanitizer is known only of a build tree.
    pub fn has_sanitizer(&self, name: &str) -> bool {
        let named = self
            .tree
            .as_ref()
            .and_then(|tree| tree.setting("LLVM_USE_SANITIZER"));
        let is_it = |own: &str| name.starts_with(own.trim_end_matches("WithOrigins"));
        match name {
            "AddressSanitizer" => self.has_address_sanitizer(),
            _ => named.is_some_and(|named| named.split_terminator(';').any(is_it)),
        }
    }

    /// Such a build reserves terabytes of addresses, and reads its own map of them.
    pub(crate) fn has_shadow_memory(&self) -> bool {
        let all = [
            "AddressSanitizer",
            "HWAddressSanitizer",
            "MemorySanitizer",
            "ThreadSanitizer",
        ];
        all.iter().any(|name| self.has_sanitizer(name))
    }

    /// Another program of this LLVM, such as `llvm-reduce`, or else any of that name on `PATH`.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        self.own_tool(name)
            .or_else(|| search_path::on_path(format!("{name}-{}", self.major())))
            .or_else(|| search_path::of_any_version(name))
    }
}
