//! The files that an `llc` is made of, as the dynamic loader reports them.
//!
//! The path that a user gives may be a link or a script, and the passes may be in a library
//! elsewhere. Only the files that really run say which LLVM this is, and when it changes.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use mirfuzz_finding::digest;

use crate::search_path::on_path;

/// Makes glibc's loader name each program that starts, and its libraries, on standard error.
pub(crate) const TRACE: (&str, &str) = ("LD_DEBUG", "libs");

#[derive(Clone, Debug)]
pub(crate) struct Linkage {
    /// The executable itself, with links resolved.
    pub(crate) program: PathBuf,
    /// Every shared library that it loads.
    pub(crate) libraries: Vec<PathBuf>,
}

impl Linkage {
    /// Reads the [`TRACE`] of one run of `llc`, which may start other programs too.
    pub(crate) fn read(llc: &Path, trace: &str) -> Linkage {
        let resolved = |path: &Path| {
            let found = (path.components().count() == 1).then(|| on_path(path));
            let path = found.flatten().unwrap_or_else(|| path.to_owned());
            path.canonicalize().unwrap_or(path)
        };
        let mut loading: HashMap<&str, Vec<PathBuf>> = HashMap::new();
        let mut started = Vec::new();
        for (process, event) in trace.lines().filter_map(|line| line.split_once(":\t")) {
            if let Some(library) = event.strip_prefix("calling init: ") {
                loading.entry(process).or_default().push(library.into());
            } else if let Some(program) = event.strip_prefix("initialize program: ") {
                started.push(Linkage {
                    program: resolved(program.as_ref()),
                    libraries: loading.remove(process).unwrap_or_default(),
                });
            }
        }
        let program = resolved(llc);
        let is_llc = |one: &Linkage| {
            one.program == program
                || one.of_llvm().next().is_some()
                || file_name(&one.program).contains("llc")
        };
        started.into_iter().find(is_llc).unwrap_or(Linkage {
            program,
            libraries: Vec::new(),
        })
    }

    /// LLVM's own shared libraries. A static build has none.
    pub(crate) fn of_llvm(&self) -> impl Iterator<Item = &Path> {
        self.named("libLLVM")
    }

    pub(crate) fn named(&self, start: &'static str) -> impl Iterator<Item = &Path> {
        let libraries = self.libraries.iter().map(PathBuf::as_path);
        libraries.filter(move |path| file_name(path).starts_with(start))
    }

    /// The files that hold the passes.
    pub(crate) fn code(&self) -> Vec<&Path> {
        let libraries: Vec<&Path> = self.of_llvm().collect();
        if libraries.is_empty() {
            vec![&self.program]
        } else {
            libraries
        }
    }

    /// The folder above the program's `bin`.
    pub(crate) fn prefix(&self) -> Option<&Path> {
        self.program.ancestors().nth(2)
    }
}

pub(crate) fn file_name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    name.unwrap_or_default()
}

/// Changes when one of `files` is written. A package has the same on every machine.
pub(crate) fn fingerprint(files: impl IntoIterator<Item: AsRef<Path>>, version: &str) -> String {
    const DIGITS: usize = 16;
    let stamp = |file: std::fs::Metadata| match file.mtime_nsec() {
        0 => format!("{} {}", file.size(), file.mtime()),
        nanoseconds => format!("{} {}.{nanoseconds}", file.size(), file.mtime()),
    };
    let files = files.into_iter();
    let mut stamps: Vec<String> = files
        .filter_map(|path| path.as_ref().metadata().ok().map(stamp))
        .collect();
    stamps.sort();
    stamps.dedup();
    let mut id = digest(stamps.iter().map(String::as_str).chain([version]));
    id.truncate(DIGITS);
    id
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_stands_for_the_program_that_it_starts() {
        let trace = "  7:\tcalling init: /lib/libc.so.6\n  7:\tinitialize program: /bin/sh\n  \
                     7:\tcalling init: /fork/lib/libLLVM.so.23.1\n  \
                     7:\tinitialize program: /fork/bin/compiler\n";
        let linkage = Linkage::read(Path::new("/scripts/llc"), trace);
        assert_eq!(linkage.prefix(), Some(Path::new("/fork")));
        assert_eq!(linkage.code(), [Path::new("/fork/lib/libLLVM.so.23.1")]);
    }
}
