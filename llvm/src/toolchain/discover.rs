//! Finds an `llc`, and reads what it says of itself.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::linkage::{self, Linkage};
use crate::process::{self, Limits};
use crate::search_path::{path_directories, versions_in};
use crate::{Confinement, Error, Fault};

/// A debug build on a network file system takes this long to start.
pub(crate) const QUERY_TIME: Duration = Duration::from_secs(60);

/// What `llc --version` reports.
#[derive(Clone, Debug)]
pub(crate) struct Banner {
    pub(crate) version: String,
    pub(crate) major: u32,
    pub(crate) assertions: bool,
    pub(crate) address_sanitizer: bool,
    pub(crate) architectures: Vec<String>,
    pub(crate) default_triple: Option<String>,
}

impl Banner {
    pub(crate) fn of(llc: &Path) -> Result<(Banner, Linkage), Error> {
        let mut command = Command::new(llc);
        // Only a sanitized program answers to this variable.
        command.arg("--version").env("ASAN_OPTIONS", "help=1");
        command.envs([linkage::TRACE]);
        let finished = process::run(
            &mut command,
            b"",
            Limits::of_tool(QUERY_TIME),
            &Confinement::none(),
        )?;
        match Banner::parse(&finished.stdout_text(), &finished.stderr) {
            Some(banner) => Ok((banner, Linkage::read(llc, &finished.stderr))),
            None if finished.succeeded() => Err(Error::NotLlc(llc.to_owned())),
            // Without the loader's trace, in which the cause would be lost.
            None => {
                let mut command = Command::new(llc);
                let again = process::run(
                    command.arg("--version"),
                    b"",
                    Limits::of_tool(QUERY_TIME),
                    &Confinement::none(),
                )?;
                let (llc, fault) = (llc.to_owned(), Fault::DoesNotStart(again.complaint()));
                Err(Error::Broken { llc, fault })
            }
        }
    }

    fn parse(stdout: &str, stderr: &str) -> Option<Banner> {
        let (_, after) = stdout.split_once("LLVM version ")?;
        let version = after.split_whitespace().next()?;
        let (_, targets) = stdout.split_once("Registered Targets:")?;
        let names = targets.lines().filter_map(|line| line.split_once(" - "));
        let default = stdout
            .lines()
            .find_map(|line| line.trim().strip_prefix("Default target: "));
        Some(Banner {
            default_triple: default.map(str::to_owned),
            version: version.to_owned(),
            major: version.split('.').next()?.parse().ok()?,
            assertions: stdout.contains("with assertions"),
            address_sanitizer: stderr.contains("AddressSanitizer"),
            architectures: names.map(|(name, _)| name.trim().to_owned()).collect(),
        })
    }
}

/// The newest `llc` or `llc-N` on `PATH`. Between equals, the earlier one wins.
pub(crate) fn newest_llc() -> Option<(PathBuf, (Banner, Linkage))> {
    let mut newest: Option<(PathBuf, (Banner, Linkage))> = None;
    for directory in path_directories() {
        // A plain `llc` may be of any version, so it is always asked.
        for (claimed, path) in [(u32::MAX, directory.join("llc"))]
            .into_iter()
            .chain(versions_in(&directory, "llc"))
        {
            let to_beat = newest.as_ref().map_or(0, |(_, (banner, _))| banner.major);
            if claimed > to_beat
                && path.is_file()
                && let Ok((banner, linkage)) = Banner::of(&path)
                && banner.major > to_beat
            {
                newest = Some((path, (banner, linkage)));
            }
        }
    }
    newest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_trunk_build() {
        let text = "LLVM (http://llvm.org/):\n  LLVM version 23.0.0git\n  DEBUG build with assertions.\n\n  Registered Targets:\n    x86-64 - 64-bit X86: EM64T - AMD64\n";
        let banner = Banner::parse(text, "Available flags for AddressSanitizer:").unwrap();
        assert_eq!((banner.version.as_str(), banner.major), ("23.0.0git", 23));
        assert!(banner.assertions && banner.address_sanitizer);
        assert_eq!(banner.architectures, ["x86-64"]);
    }

    #[test]
    fn another_llvm_tool_is_no_llc() {
        assert!(Banner::parse("LLVM version 22.1.8\n Optimized build.", "").is_none());
    }
}
