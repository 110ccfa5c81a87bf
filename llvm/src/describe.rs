//! Gets a target's tables from the LLVM under test.
//!
//! `llc` cannot print them, so `describe.cpp` is built against that LLVM on first use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use mirfuzz_mir::target::{Description, Malformed};
use mirfuzz_mir::{Name, Outline};

use crate::discover::{QUERY_TIME, on_path};
use crate::process::{self, Limits};
use crate::{Args, Error, Llvm};

const SOURCE: &str = include_str!("describe.cpp");
/// Linking a static debug build of LLVM takes minutes.
const BUILD_TIME: Duration = Duration::from_secs(900);
/// How many descriptions stay in memory. One of AMDGPU takes about 20 MB.
const MAX_LOADED: usize = 32;

impl Llvm {
    /// The subtarget that `args` selects with `-mtriple`, `-march`, `-mcpu`, `-mattr` and
    /// `-target-abi`.
    pub fn describe(&self, args: &Args) -> Result<Arc<Description>, Error> {
        let flags = args.target();
        let known = || {
            self.descriptions
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(description) = known().get(&flags) {
            return Ok(Arc::clone(description));
        }
        let failed = |reason: String| Error::Describe {
            flags: flags.to_string(),
            reason,
        };
        let value = |name| flags.value(name).unwrap_or_default();
        let features = flags.values("mattr").collect::<Vec<_>>().join(",");
        let subtarget = [
            value("mtriple"),
            value("march"),
            value("mcpu"),
            &features,
            value("target-abi"),
        ];
        let part = |part: &str, key: &[&str]| {
            self.cached(part, &[&[SOURCE], key].concat(), || {
                let mut describer = Command::new(self.describer()?);
                let finished = process::run(
                    describer.arg(part).args(subtarget),
                    b"",
                    unlimited(QUERY_TIME),
                )?;
                if finished.succeeded() {
                    Ok(finished.stdout)
                } else {
                    Err(failed(finished.complaint()))
                }
            })
        };
        let malformed = |error: Malformed| failed(error.to_string());
        let own = part("subtarget", &subtarget)?;
        let shared = part(
            "backend",
            &[&Description::backend_of(&own).map_err(malformed)?],
        )?;
        let description = Description::load(&shared, &own).map_err(malformed)?;
        if known().len() >= MAX_LOADED {
            known().clear();
        }
        Ok(Arc::clone(
            known()
                .entry(flags.clone())
                .or_insert(Arc::new(description)),
        ))
    }

    /// The subtarget on which `llc` loads the machine function `name`. As in `llc`, the IR's triple
    /// stands in for `-mtriple`, and the function's own CPU and features count too.
    pub fn describe_function(
        &self,
        args: &Args,
        ir: &Outline,
        name: &Name,
    ) -> Result<Arc<Description>, Error> {
        let mut flags = args.target();
        if let Some(triple) = ir.triple().filter(|_| !flags.has("mtriple")) {
            flags = flags.with(format!("-mtriple={triple}"));
        }
        let attribute = |key| {
            ir.function_named(name)?
                .attribute(key)
                .filter(|value| !value.is_empty())
        };
        if let Some(cpu) = attribute("target-cpu") {
            flags = flags.with(format!("-mcpu={cpu}"));
        }
        if let Some(own) = attribute("target-features") {
            let features: Vec<_> = std::iter::once(own).chain(args.values("mattr")).collect();
            flags = flags.with(format!("-mattr={}", features.join(",")));
        }
        self.describe(&flags)
    }

    /// The program that prints the tables. The error names what is missing to build it.
    pub fn describer(&self) -> Result<PathBuf, Error> {
        self.cached_file("describe", &[SOURCE], |program| {
            self.build_describer(program)
        })
    }

    fn build_describer(&self, program: &Path) -> Result<(), Error> {
        let config = self.llvm_config()?;
        let ask = |questions: &[&str]| query(&config, questions);
        let directory = ask(&["--includedir"])?;
        if !Path::new(&directory).join("llvm/MC/MCInstrInfo.h").exists() {
            let major = self.major();
            return Err(Error::NoHeaders { directory, major });
        }
        let compiler = std::env::var("CXX").unwrap_or_else(|_| "c++".to_owned());
        let mut command = Command::new(on_path(&compiler).ok_or(Error::NoCompiler(compiler))?);
        command
            .args(["-x", "c++", "-", "-x", "none", "-w", "-O1", "-o"])
            .arg(program);
        // llvm-config does not quote, so the folders, which may hold spaces, are passed apart.
        let libraries = ask(&["--libdir"])?;
        command
            .arg(format!("-I{directory}"))
            .arg(format!("-L{libraries}"));
        command.args(["-Xlinker", "-rpath", "-Xlinker", &libraries]);
        let flags = ask(&["--cxxflags", "--ldflags", "--libs", "--system-libs"])?
            .replace(&format!("-I{directory}"), "")
            .replace(&format!("-L{libraries}"), "");
        command.args(flags.split_whitespace());
        if self.has_address_sanitizer() {
            command.arg("-fsanitize=address");
        }
        let finished = process::run(&mut command, SOURCE.as_bytes(), unlimited(BUILD_TIME))?;
        if finished.succeeded() {
            Ok(())
        } else {
            Err(Error::BuildDescriber(finished.complaint()))
        }
    }

    fn llvm_config(&self) -> Result<PathBuf, Error> {
        let version = &self.build().version;
        let matches = |config: &PathBuf| query(config, &["--version"]).is_ok_and(|v| v == *version);
        let config = self.tool("llvm-config").filter(matches);
        config.ok_or_else(|| Error::NoLlvmConfig {
            llc: self.llc().to_owned(),
            version: version.clone(),
            major: self.major(),
        })
    }
}

fn query(config: &Path, questions: &[&str]) -> Result<String, Error> {
    let finished = process::run(
        Command::new(config).args(questions),
        b"",
        unlimited(QUERY_TIME),
    )?;
    if finished.succeeded() {
        Ok(finished.stdout_text().trim().to_owned())
    } else {
        Err(Error::BuildDescriber(finished.complaint()))
    }
}

/// With no limit on memory, which a sanitizer or a linker would exceed.
fn unlimited(cpu: Duration) -> Limits {
    Limits {
        memory: None,
        ..Limits::of_cpu(cpu)
    }
}
