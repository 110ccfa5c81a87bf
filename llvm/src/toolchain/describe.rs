//! Gets a target's tables from the LLVM under test.
//!
//! `llc` cannot print them, so `describe.cpp` is built against that LLVM on first use.

use std::process::Command;
use std::sync::Arc;

use mirfuzz_mir::target::{Description, Malformed};
use mirfuzz_mir::{Name, Outline};

use super::cache::DependsOn;
use super::describer::SOURCE;
use super::discover::QUERY_TIME;
use crate::process::{self, Limits};
use crate::{Args, Error, Llvm};

/// The opcodes of the descriptions that stay in memory. AMDGPU has 47,000, which take about 20 MB.
const MOST_OPCODES_LOADED: usize = 600_000;

impl Llvm {
    /// The subtarget that `args` selects with `-mtriple`, `-march`, `-mcpu`, `-mattr` and
    /// `-target-abi`.
    pub fn describe(&self, args: &Args) -> Result<Arc<Description>, Error> {
        if let Some(lender) = &self.lender {
            return lender.describe(args);
        }
        let flags = args.target();
        let known = || self.known.descriptions.lock();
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
            self.cached_in(DependsOn::Tables, part, &[&[SOURCE], key].concat(), || {
                let mut describer = Command::new(self.describer()?);
                let finished = process::run(
                    describer.arg(part).args(subtarget),
                    b"",
                    Limits::of_tool(QUERY_TIME),
                    &self.confinement(),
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
        let loaded: usize = known().values().map(|one| one.opcodes.len()).sum();
        if loaded >= MOST_OPCODES_LOADED {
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
}
