//! Builds `describe.cpp` and `sieve.cpp` against the very LLVM that `llc` runs.
//!
//! Each is linked with the shared libraries that `llc` loads, or else with the archives beside `llc`.
//! Another LLVM of the same version will not do: it may be the original of a fork.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::build_tree::BuildTree;
use super::cache::DependsOn;
use super::discover::QUERY_TIME;
use super::linkage::file_name;
use crate::process::{self, Limits};
use crate::search_path::{on_path, versions_on_path};
use crate::{Confinement, Error, Llvm, waiting};

pub(crate) const SOURCE: &str = include_str!("describe.cpp");
pub(crate) const SHARED: (&str, &str) = ("#include \"machine.h\"", include_str!("machine.h"));
/// Linking a static debug build of LLVM takes minutes.
const BUILD_TIME: Duration = Duration::from_secs(900);
const A_HEADER: &str = "llvm/MC/MCInstrInfo.h";
const LIBCXX: &str = "-stdlib=libc++";
/// As `LLVM_USE_SANITIZER` and the compiler name them. `llc` itself tells of AddressSanitizer.
const SANITIZERS: [(&str, &str); 5] = [
    ("Undefined", "undefined"),
    ("Memory", "memory"),
    ("Thread", "thread"),
    ("HWAddress", "hwaddress"),
    ("Leaks", "leak"),
];
/// Libraries that the compiler's driver brings, in an order of its own.
const OF_THE_COMPILER: &[&str] = &[
    "ld-",
    "libc.",
    "libasan",
    "libubsan",
    "libtsan",
    "liblsan",
    "libhwasan",
    "libclang_rt",
];

/// Where an LLVM's headers and libraries are, and how it was compiled.
struct Development {
    includes: Vec<PathBuf>,
    libraries: PathBuf,
    flags: Vec<String>,
    compiler: Option<PathBuf>,
}

impl Llvm {
    /// The program that prints the tables. The error names what is missing to build it.
    pub fn describer(&self) -> Result<PathBuf, Error> {
        if let Some(known) = self.known.describer.get().filter(|path| path.exists()) {
            return Ok(known.clone());
        }
        let build = |program: &Path| self.build_program("tables", SOURCE, program);
        let (path, _) = self.entry(DependsOn::Tables, "describe", &[SOURCE, SHARED.1], build)?;
        Ok(self.known.describer.get_or_init(|| path).clone())
    }

    /// `subject` is what the program asks LLVM about.
    pub(crate) fn build_program(
        &self,
        subject: &str,
        source: &str,
        program: &Path,
    ) -> Result<(), Error> {
        let development = self.development()?;
        waiting::announce(&format!(
            "Compiling the program that reads this build's {subject}, which is then cached"
        ));
        let uses_libcxx = self.linkage.named("libc++").next().is_some()
            || development.flags.iter().any(|flag| flag == LIBCXX);
        let mut command = self.compiler(&development, uses_libcxx)?;
        let headers = program.with_extension("d");
        command.args(["-MMD", "-MF"]).arg(&headers);
        command.args(["-std=c++17", "-fno-rtti", "-fno-exceptions"]);
        command.args(&development.flags);
        command.args(uses_libcxx.then_some(LIBCXX));
        command.args((!self.build().assertions).then_some("-DNDEBUG"));
        command.args(self.has_address_sanitizer().then_some("-fsanitize=address"));
        for folder in &development.includes {
            command.arg("-I").arg(folder);
        }
        // The first case waits for this. GCC would spend a tenth of its time collecting garbage.
        command.args(["-O0", "--param=ggc-min-heapsize=1000000"]);
        command.args(["-w", "-s", "-x", "c++", "-", "-x", "none", "-o"]);
        command.arg(program).args(self.link_arguments(&development));
        let source = source.replace(SHARED.0, SHARED.1);
        let finished = process::run(
            &mut command,
            source.as_bytes(),
            Limits::of_tool(BUILD_TIME),
            &Confinement::none(),
        )?;
        self.require_headers_of_build(&headers)?;
        if finished.succeeded() {
            Ok(())
        } else {
            Err(Error::BuildDescriber(finished.complaint()))
        }
    }

    /// A header that was edited since `llc` was linked may lay out a class in another way. `rule` is
    /// the file in which the compiler has named those that it read.
    fn require_headers_of_build(&self, rule: &Path) -> Result<(), Error> {
        let text = std::fs::read_to_string(rule).unwrap_or_default();
        // A compiler that has failed may have left none.
        let _ = std::fs::remove_file(rule);
        let Some(tree) = &self.tree else {
            return Ok(());
        };
        let words = mirfuzz_finding::words::split(&text).unwrap_or_default();
        let is_llvms =
            |path: &PathBuf| tree.source().is_some_and(|source| path.starts_with(source));
        let headers = Vec::from_iter(words.into_iter().map(PathBuf::from).filter(is_llvms));
        match self.is_linked_after(&headers) {
            true => Ok(()),
            false => Err(Error::UnfinishedBuild {
                root: tree.root.clone(),
            }),
        }
    }

    /// Whether a tool beside `llc` was linked before a library that both have was last built, as
    /// `ninja llc` leaves it. With shared libraries it has the same code all the same.
    pub fn is_stale(&self, tool: &Path) -> bool {
        const SHARED_BY_TOOLS: [&str; 2] = ["Desc.a", "LLVMMC.a"];
        let written = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let is_linked_in = |archive: &PathBuf| {
            let name = file_name(archive);
            SHARED_BY_TOOLS.iter().any(|end| name.ends_with(end))
                || name.ends_with("AsmParser.a")
                    && name != "libLLVMAsmParser.a"
                    && file_name(tool) == "llvm-mc"
        };
        let libraries = self.linkage.program.with_file_name("../lib");
        self.tree.is_some()
            && self.is_static()
            && archives(&libraries)
                .filter(is_linked_in)
                .any(|archive| written(&archive) > written(tool))
    }

    fn link_arguments(&self, development: &Development) -> Vec<OsString> {
        let mut words: Vec<OsString> = vec!["-Wl,--gc-sections,--allow-shlib-undefined".into()];
        if self.is_static() {
            words.push("-Wl,--start-group".into());
            words.extend(archives(&development.libraries).map(OsString::from));
            words.push("-Wl,--end-group".into());
        }
        words.push("-Wl,--as-needed".into());
        for library in self.linkage.libraries.iter().rev() {
            let is_the_compilers = |start: &&str| file_name(library).starts_with(start);
            if let Some(folder) = library.parent()
                && !OF_THE_COMPILER.iter().any(is_the_compilers)
            {
                // `-Wl,` would split a path at its commas.
                words.extend(["-Xlinker", "-rpath", "-Xlinker"].map(OsString::from));
                words.extend([folder.into(), library.into()]);
            }
        }
        words
    }

    fn is_static(&self) -> bool {
        self.linkage.of_llvm().next().is_none()
    }

    pub(super) fn has_development_files(&self) -> bool {
        self.development().is_ok()
    }

    fn development(&self) -> Result<Development, Error> {
        if let Some(tree) = &self.tree {
            return self.of_tree(tree);
        }
        // A library is installed in `PREFIX/lib`, which may be elsewhere than the program.
        let of_library = self
            .linkage
            .of_llvm()
            .filter_map(|path| path.ancestors().nth(2));
        let prefixes = self.linkage.prefix().into_iter().chain(of_library.take(1));
        let in_prefix = prefixes.flat_map(|prefix| {
            ["lib", "lib64"].map(|libraries| Development {
                includes: vec![prefix.join("include")],
                libraries: prefix.join(libraries),
                flags: Vec::new(),
                compiler: None,
            })
        });
        let config = self
            .tool("llvm-config")
            .and_then(|config| self.of_config(&config));
        let mut own = config
            .into_iter()
            .chain(in_prefix)
            .filter(|one| self.owns(&one.libraries));
        own.find(|one| self.has_headers(one))
            .ok_or_else(|| Error::NoDevelopmentFiles {
                llc: self.linkage.program.clone(),
                major: self.major(),
            })
    }

    fn of_tree(&self, tree: &BuildTree) -> Result<Development, Error> {
        let source = tree.source().unwrap_or(&tree.root).join("include");
        if !source.join(A_HEADER).exists() {
            return Err(Error::NoSource { folder: source });
        }
        let libraries = self.linkage.program.with_file_name("../lib");
        let is_whole = !self.is_static() || self.owns(&libraries);
        if !is_whole || !self.is_linked_after(&tree.inputs(DependsOn::Tables)) {
            let root = tree.root.clone();
            return Err(Error::UnfinishedBuild { root });
        }
        let own = tree.setting("CMAKE_CXX_FLAGS").unwrap_or_default();
        let mut flags = mirfuzz_finding::words::split(own).unwrap_or_default();
        let switched = [
            ("LLVM_ENABLE_LIBCXX", LIBCXX),
            ("LLVM_ENABLE_LLD", "-fuse-ld=lld"),
            ("LLVM_ENABLE_EXPENSIVE_CHECKS", "-DEXPENSIVE_CHECKS"),
            // It changes the layout of containers.
            ("CXX_SUPPORTS_GLIBCXX_DEBUG", "-D_GLIBCXX_DEBUG"),
        ];
        let switched = switched.iter().filter(|(name, _)| tree.is_on(name));
        flags.extend(switched.map(|(_, flag)| (*flag).to_owned()));
        flags.extend(
            tree.setting("LLVM_USE_LINKER")
                .map(|name| format!("-fuse-ld={name}")),
        );
        let named = tree.setting("LLVM_USE_SANITIZER").unwrap_or_default();
        let sanitizers = SANITIZERS.iter().filter(|(name, _)| named.contains(name));
        flags.extend(sanitizers.map(|(_, flag)| format!("-fsanitize={flag}")));
        Ok(Development {
            includes: vec![tree.root.join("include"), source],
            libraries,
            flags,
            compiler: tree.setting("CMAKE_CXX_COMPILER").map(PathBuf::from),
        })
    }

    /// `llvm-config` is asked only what it always answers. It refuses `--libs` where one is missing.
    fn of_config(&self, config: &Path) -> Option<Development> {
        let ask = |question| {
            let mut command = Command::new(config);
            let finished = process::run(
                command.arg(question),
                b"",
                Limits::of_tool(QUERY_TIME),
                &Confinement::none(),
            );
            let finished = finished.ok().filter(process::Finished::succeeded)?;
            Some(finished.stdout_text().trim().to_owned())
        };
        // Archives cannot be told from another build's, so only their own program vouches for them.
        let is_beside = config.parent() == self.linkage.program.parent();
        let flags = ask("--cxxflags").filter(|_| is_beside || !self.is_static())?;
        let decides_layout = |flag: &&str| flag.starts_with("-D") || flag.starts_with("-std");
        Some(Development {
            includes: vec![ask("--includedir")?.into()],
            libraries: ask("--libdir")?.into(),
            flags: flags
                .split(' ')
                .filter(decides_layout)
                .map(str::to_owned)
                .collect(),
            compiler: None,
        })
    }

    /// Whether `folder` has the library that `llc` loads, or archives if it loads none.
    fn owns(&self, folder: &Path) -> bool {
        match self.linkage.of_llvm().next() {
            None => archives(folder).next().is_some(),
            Some(loaded) => {
                let here = folder.join(file_name(loaded)).canonicalize();
                here.is_ok_and(|here| loaded.canonicalize().is_ok_and(|loaded| here == loaded))
            }
        }
    }

    fn has_headers(&self, development: &Development) -> bool {
        let version = format!("LLVM_VERSION_STRING \"{}\"", self.build().version);
        development.includes.iter().any(|folder| {
            let config = std::fs::read_to_string(folder.join("llvm/Config/llvm-config.h"));
            folder.join(A_HEADER).exists() && config.is_ok_and(|text| text.contains(&version))
        })
    }

    fn compiler(&self, development: &Development, uses_libcxx: bool) -> Result<Command, Error> {
        if let Some(chosen) = users_compiler()? {
            return Ok(chosen);
        }
        let program = match development.compiler.as_ref().and_then(on_path) {
            Some(own) => own,
            None if uses_libcxx => {
                let mut clangs = self
                    .tool("clang++")
                    .into_iter()
                    .chain(versions_on_path("clang++"));
                clangs
                    .find(|clang| has_libcxx(clang))
                    .ok_or(Error::NoLibcxx)?
            }
            None => on_path("c++").ok_or_else(|| Error::NoCompiler("c++".to_owned()))?,
        };
        Ok(Command::new(program))
    }
}

/// `CXX` is a path, which may hold spaces, or else a command such as `ccache g++`.
pub(super) fn users_compiler() -> Result<Option<Command>, Error> {
    let chosen = std::env::var("CXX").unwrap_or_default();
    if chosen.trim().is_empty() {
        return Ok(None);
    }
    let words = match on_path(&chosen) {
        Some(_) => vec![chosen.clone()],
        None => mirfuzz_finding::words::split(&chosen).unwrap_or_default(),
    };
    let program = words.first().and_then(on_path);
    let mut command = Command::new(program.ok_or(Error::NoCompiler(chosen))?);
    command.args(&words[1..]);
    Ok(Some(command))
}

fn archives(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let is_archive =
        |path: &PathBuf| file_name(path).starts_with("libLLVM") && file_name(path).ends_with(".a");
    entries.map(|entry| entry.path()).filter(is_archive)
}

fn has_libcxx(compiler: &Path) -> bool {
    let mut command = Command::new(compiler);
    command.args([LIBCXX, "-E", "-x", "c++", "-"]);
    let finished = process::run(
        &mut command,
        b"#include <version>",
        Limits::of_tool(QUERY_TIME),
        &Confinement::none(),
    );
    finished.is_ok_and(|finished| finished.succeeded())
}
