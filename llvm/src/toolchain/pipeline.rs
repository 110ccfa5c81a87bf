//! The machine passes that `llc` runs, read from `llc` itself.

use std::fmt;

use super::discover::QUERY_TIME;
use crate::role::is_same_name;
use crate::{Args, Boundary, Error, Fault, Language, Llvm, Passes, Role};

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

impl Pass {
    /// Whether some release spells this pass `name`.
    pub fn is_named(&self, name: &str) -> bool {
        is_same_name(&self.argument, name)
    }

    pub fn has(&self, role: Role) -> bool {
        let is_printer = self.argument.is_empty() || self.argument.ends_with("asm-printer");
        role.names().iter().any(|name| self.is_named(name))
            || role == Role::EndsFunctions && is_printer
    }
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
    /// Those before it, which run on a function with no loop.
    pub over_ir: Vec<Pass>,
}

impl Pipeline {
    /// Reads the banners of `-print-after-all`.
    fn parse(log: &str) -> Pipeline {
        let lines = Vec::from_iter(log.lines());
        let first = lines
            .iter()
            .position(|line| line.starts_with("# *** IR Dump"));
        let (over_ir, machine_code) = lines.split_at(first.unwrap_or(lines.len()));
        Pipeline {
            passes: Pipeline::listed(machine_code),
            over_ir: Pipeline::listed(over_ir),
        }
    }

    fn listed(lines: &[&str]) -> Vec<Pass> {
        let mut passes: Vec<Pass> = Vec::new();
        for (description, argument) in lines.iter().copied().filter_map(Pipeline::banner) {
            if !ON_DEMAND.iter().any(|name| is_same_name(name, argument)) {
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
        passes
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

    /// The index of the first pass that has `role`.
    pub fn find(&self, role: Role) -> Option<usize> {
        self.passes.iter().position(|pass| pass.has(role))
    }

    /// The indices of the passes that the start and the stop of `args` leave.
    pub fn slice(&self, args: &Args) -> std::ops::Range<usize> {
        let index = |place| match place {
            Boundary::Before(pass) => self.position(pass),
            Boundary::After(pass) => Some(self.position(pass)? + 1),
        };
        let (start, stop) = (args.start().and_then(index), args.stop().and_then(index));
        start.unwrap_or(0)..stop.unwrap_or(self.passes.len())
    }
}

const EMPTY_FUNCTION: &str = "define void @f() { ret void }";

impl Llvm {
    /// The whole pipeline under the options in `args`.
    pub fn pipeline(&self, args: &Args) -> Result<Pipeline, Error> {
        Ok(Pipeline::parse(&self.banners(args)?))
    }

    /// The first pass that has `role` under the options in `args`.
    pub fn pass(&self, args: &Args, role: Role) -> Result<Pass, Error> {
        let mut passes = self.pipeline(args)?.passes.into_iter();
        passes.find(|pass| pass.has(role)).ok_or_else(|| {
            let flags = args.unsliced().to_string();
            Error::NoPass { flags, role }
        })
    }

    /// `args`, with each pass that another release named spelled as this build spells it.
    pub fn respelled(&self, args: &Args) -> Result<Args, Error> {
        let banners = match self.banners(args) {
            // The run itself will say what is wrong with them.
            Err(Error::Flags { .. }) => return Ok(args.clone()),
            banners => banners?,
        };
        let respell = |pass: &str| {
            let name = pass.split(',').next().unwrap_or(pass);
            let mut known = banners.lines().filter_map(Pipeline::banner);
            let own = known.find(|(_, own)| is_same_name(own, name));
            pass.replacen(name, own.map_or(name, |(_, own)| own), 1)
        };
        let respelled = match args.passes() {
            Passes::Listed(names) => args.running(&Vec::from_iter(names.into_iter().map(respell))),
            Passes::NewManager(_) => return Ok(args.clone()),
            Passes::Pipeline { start, stop } => {
                let args = start.map_or(args.clone(), |start| args.starting(start.map(respell)));
                stop.map_or(args.clone(), |stop| args.stopping(stop.map(respell)))
            }
        };
        let is_same = respelled.passes() == args.passes();
        Ok(if is_same { args.clone() } else { respelled })
    }

    /// As [`Llvm::respelled`], and without the options that this build lacks, such as one that a
    /// patch adds.
    pub fn adapted(&self, args: &Args) -> Result<Args, Error> {
        let help = self.help()?;
        self.respelled(&Args::new(
            args.words().iter().filter(|option| help.has(option)),
        ))
    }

    /// See [`Llvm::can_run`].
    pub fn can_start_before(&self, args: &Args, pass: &Pass) -> Result<bool, Error> {
        let late = self.pass(args, Role::DebugValues)?;
        self.can_run(
            &args
                .starting(Boundary::Before(pass))
                .stopping(Boundary::After(late)),
        )
    }

    /// Whether `llc` can run the slice that `args` name.
    ///
    /// A pass that a target inserts after another is only seen once that other one runs. Asked to
    /// start there, `llc` runs no pass at all, and says so only if it is also asked to stop.
    pub fn can_run(&self, args: &Args) -> Result<bool, Error> {
        let args = args.without(TUNING);
        let answer = self.cached("start", &[&args.to_string()], || {
            let finished = self.run_forked(&args, Language::Ir, "", QUERY_TIME)?;
            Ok::<_, Error>(vec![finished.succeeded().into()])
        })?;
        Ok(answer == [1])
    }

    fn banners(&self, args: &Args) -> Result<String, Error> {
        let args = args.unsliced().without(TUNING);
        let flags = args.to_string();
        let banners = self.cached("pipeline", &[&flags], || {
            let listing = args.with("-print-after-all");
            let finished = self.run_forked(&listing, Language::Ir, EMPTY_FUNCTION, QUERY_TIME)?;
            if !finished.succeeded() {
                let (flags, reason) = (flags.clone(), finished.complaint());
                return Err(Error::Flags { flags, reason });
            }
            let lines = finished.stderr.lines();
            let banners = Vec::from_iter(lines.filter(|line| line.contains("*** IR Dump")));
            if banners.is_empty() {
                return Err(self.broken(Fault::NamesNoPass));
            }
            Ok(banners.join("\n").into_bytes())
        })?;
        Ok(String::from_utf8_lossy(&banners).into_owned())
    }
}
