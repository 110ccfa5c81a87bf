//! The machine passes that `llc` runs, read from `llc` itself.

use std::fmt;

use crate::discover::QUERY_TIME;
use crate::{Args, Error, Language, Llvm};

/// One run of a pass. It displays as `-stop-before` and its kin name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    /// As `-run-pass` takes it, such as `register-coalescer`.
    pub argument: String,
    /// As messages give it, such as `Register Coalescer`.
    pub description: String,
    /// How many times the pass has run earlier in the pipeline.
    pub instance: usize,
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.instance {
            0 => f.write_str(&self.argument),
            instance => write!(f, "{},{instance}", self.argument),
        }
    }
}

/// Analyses that LLVM lists like passes. It schedules them on demand, so no slice can start or
/// stop at one.
const ON_DEMAND: &[&str] = &[
    "slotindexes",
    "liveintervals",
    "livevars",
    "livedebugvars",
    "livestacks",
    "virtregmap",
    "liveregmatrix",
    "unreachable-mbb-elimination",
    "DummyCGSCCPass",
];

/// Options that add and remove no pass. Leaving them out of the question saves asking again for
/// each combination that a campaign draws.
const TUNING: &[&str] = &[
    "verify-machineinstrs",
    "filetype",
    "frame-pointer",
    "stress-regalloc",
    "stress-early-ifcvt",
    "split-spill-mode",
    "join-splitedges",
    "join-globalcopies",
    "terminal-rule",
    "enable-spill-copy-elim",
    "tail-dup-size",
    "tail-merge-size",
    "sink-insts-to-avoid-spills",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pipeline {
    /// From instruction selection on.
    pub passes: Vec<Pass>,
}

impl Pipeline {
    /// Reads the banners of `-print-after-all`.
    fn parse(log: &str) -> Pipeline {
        let mut passes: Vec<Pass> = Vec::new();
        let machine_code = log
            .lines()
            .skip_while(|line| !line.starts_with("# *** IR Dump"));
        for (description, argument) in machine_code.filter_map(Pipeline::banner) {
            if !ON_DEMAND.contains(&argument) {
                passes.push(Pass {
                    argument: argument.to_owned(),
                    description: description.to_owned(),
                    instance: passes
                        .iter()
                        .filter(|pass| pass.argument == argument)
                        .count(),
                });
            }
        }
        Pipeline { passes }
    }

    /// The description and the argument in `# *** IR Dump After Description (argument) ***:`.
    pub fn banner(line: &str) -> Option<(&str, &str)> {
        let (_, rest) = line.split_once("*** IR Dump After ")?;
        let (description, rest) = rest.rsplit_once(" (")?;
        Some((description, rest.split_once(')')?.0))
    }

    /// The index of the pass spelled `name` or `name,N`.
    pub fn position(&self, spelled: &str) -> Option<usize> {
        let spelled = spelled.strip_suffix(",0").unwrap_or(spelled);
        self.passes
            .iter()
            .position(|pass| pass.to_string() == spelled)
    }

    /// The indices of the passes that `-start-*` and `-stop-*` in `args` leave.
    pub fn slice(&self, args: &Args) -> std::ops::Range<usize> {
        let at = |option| self.position(args.value(option)?);
        let after = |option| at(option).map(|index| index + 1);
        let start = at("start-before").or_else(|| after("start-after"));
        let stop = at("stop-before").or_else(|| after("stop-after"));
        start.unwrap_or(0)..stop.unwrap_or(self.passes.len())
    }
}

impl Llvm {
    /// The whole pipeline under the options in `args`.
    pub fn pipeline(&self, args: &Args) -> Result<Pipeline, Error> {
        let args = args.unsliced().without(TUNING);
        let flags = args.to_string();
        let banners = self.cached("pipeline", &[&flags], || {
            let listing = args.with("-print-after-all");
            let input = "define void @f() { ret void }";
            let finished = self.run(&listing, Language::Ir, input, QUERY_TIME)?;
            if !finished.succeeded() {
                let (flags, reason) = (flags.clone(), finished.complaint());
                return Err(Error::Flags { flags, reason });
            }
            let banners = finished
                .stderr
                .lines()
                .filter(|line| line.contains("*** IR Dump"));
            Ok(banners.collect::<Vec<_>>().join("\n").into_bytes())
        })?;
        Ok(Pipeline::parse(&String::from_utf8_lossy(&banners)))
    }
}
