//! The machine passes that `llc` runs, read from `llc` itself.

use std::fmt;

use super::discover::QUERY_TIME;
use super::new_manager;
use crate::role::is_same_name;
use crate::{Args, Boundary, Error, Fault, Language, Llvm, Passes, Role};

/// One run of a pass. It displays as `-stop-before` and its kin name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    /// As `-run-pass` takes it, such as `register-coalescer`.
    pub argument: String,
    /// As messages give it, such as `Register Coalescer`.
    pub description: String,
    /// What the new pass manager calls it in its banners.
    pub class: Option<String>,
    /// Tells the runs of one pass apart, as `-stop-before` counts them. The first is 0.
    pub instance: usize,
}

impl Pass {
    /// One that is in no pipeline.
    pub fn named(argument: &str) -> Pass {
        Pass::following(&[], argument, argument)
    }

    pub(super) fn following(earlier: &[Pass], argument: &str, description: &str) -> Pass {
        let runs = earlier.iter().filter(|pass| pass.argument == argument);
        Pass {
            argument: argument.to_owned(),
            description: description.to_owned(),
            class: None,
            instance: runs.count(),
        }
    }

    /// Whether some release spells this pass `name`.
    pub fn is_named(&self, name: &str) -> bool {
        is_same_name(&self.argument, name)
    }

    pub fn has(&self, role: Role) -> bool {
        role.names().iter().any(|name| self.is_named(name))
            || role == Role::EndsFunctions && Pass::is_printer(&self.argument)
    }

    /// Some back ends give theirs no argument.
    pub fn is_printer(argument: &str) -> bool {
        argument.is_empty() || argument.ends_with("asm-printer")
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

/// Analyses that LLVM lists like passes. It mostly schedules them on demand, so mirfuzz neither starts
/// nor stops at one.
pub(super) const ON_DEMAND: &[&str] = &[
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
    /// Each analysis that is listed like a pass, with the index of the next pass. A test may start or stop there.
    pub analyses: Vec<(String, usize)>,
    /// Whether it is that of the new pass manager.
    pub is_new: bool,
}

impl Pipeline {
    /// Reads the banners of `-print-after-all`.
    pub(super) fn parse(log: &str) -> Pipeline {
        let lines = Vec::from_iter(log.lines());
        let first = lines
            .iter()
            .position(|line| line.starts_with("# *** IR Dump"));
        let (over_ir, machine_code) = lines.split_at(first.unwrap_or(lines.len()));
        Pipeline {
            over_ir: Pipeline::listed(over_ir).passes,
            ..Pipeline::listed(machine_code)
        }
    }

    fn listed(lines: &[&str]) -> Pipeline {
        let mut pipeline = Pipeline::default();
        for (description, argument) in lines.iter().copied().filter_map(Pipeline::banner) {
            let passes = &mut pipeline.passes;
            match ON_DEMAND.iter().any(|name| is_same_name(name, argument)) {
                true => pipeline.analyses.push((argument.to_owned(), passes.len())),
                false => passes.push(Pass::following(passes, argument, description)),
            }
        }
        pipeline
    }

    /// The description and the argument in `# *** IR Dump After Description (argument) ***:`.
    pub fn banner(line: &str) -> Option<(&str, &str)> {
        let (_, rest) = line.split_once("*** IR Dump After ")?;
        let (description, rest) = rest.rsplit_once(" (")?;
        Some((description, rest.split_once(')')?.0))
    }

    /// The pass that a banner of either pass manager is about.
    pub fn announced(&self, line: &str) -> Option<&Pass> {
        let name = Pipeline::banner(line).map(|(_, argument)| argument);
        self.called(new_manager::class_in(line).or(name)?)
    }

    /// The description of the pass that has `name` as its class or its argument. Any other is kept.
    pub fn described<'a>(&'a self, name: &'a str) -> &'a str {
        self.called(name).map_or(name, |pass| &pass.description)
    }

    fn called(&self, name: &str) -> Option<&Pass> {
        let mut all = self.passes.iter().chain(&self.over_ir);
        all.find(|pass| pass.argument == name || pass.class.as_deref() == Some(name))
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
        let unlisted = |name: &str| {
            let analysis = self.analyses.iter().find(|(own, _)| own == name);
            let printer = Pass::is_printer(name).then_some(self.passes.len());
            analysis.map(|&(_, next)| next).or(printer)
        };
        let index = |place| match place {
            Boundary::Before(pass) => self.position(pass).or_else(|| unlisted(pass)),
            Boundary::After(pass) => (self.position(pass).map(|own| own + 1)).or(unlisted(pass)),
        };
        let (start, stop) = (args.start().and_then(index), args.stop().and_then(index));
        start.unwrap_or(0)..stop.unwrap_or(self.passes.len())
    }
}

/// `args`, with each pass under the first of the `known` names that `is_twin` takes for it.
fn renamed(args: &Args, known: &[String], is_twin: impl Fn(&str, &str) -> bool) -> Args {
    let rename = |pass: &str| {
        let name = pass.split(',').next().unwrap_or(pass);
        let own = known.iter().find(|own| is_twin(own, name));
        pass.replacen(name, own.map_or(name, |own| own), 1)
    };
    let renamed = match args.passes() {
        Passes::Listed(names) => args.running(&Vec::from_iter(names.into_iter().map(rename))),
        Passes::NewManager(_) => return args.clone(),
        Passes::Pipeline { start, stop } => {
            let args = start.map_or(args.clone(), |start| args.starting(start.map(rename)));
            stop.map_or(args.clone(), |stop| args.stopping(stop.map(rename)))
        }
    };
    let is_same = renamed.passes() == args.passes();
    if is_same { args.clone() } else { renamed }
}

pub(super) const EMPTY_FUNCTION: &str = "define void @f() { ret void }";

impl Llvm {
    /// The whole pipeline under the options in `args`.
    pub fn pipeline(&self, args: &Args) -> Result<Pipeline, Error> {
        let banners = self.banners(args)?;
        match banners
            .lines()
            .any(|line| new_manager::class_in(line).is_some())
        {
            true => self.new_pipeline(&args.unsliced().without(TUNING), &banners),
            false => Ok(Pipeline::parse(&banners)),
        }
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
        if let Passes::NewManager(_) = args.passes() {
            return Ok(args.clone());
        }
        let known = match self.known_names(args) {
            // The run itself will say what is wrong with them.
            Err(Error::Flags { .. }) => return Ok(args.clone()),
            known => known?,
        };
        let respelled = renamed(args, &known, is_same_name);
        let is_unknown = |name: &str| !known.iter().any(|own| is_same_name(own, name));
        // LLVM also puts its back end before the name of a pass, which `-O0` alone may run.
        let is_prefixed = |own: &str, name: &str| {
            is_unknown(name)
                && (own.split_once('-')).is_some_and(|(_, rest)| is_same_name(rest, name))
        };
        let names_unknown = matches!(args.passes(), Passes::Listed(names) if names.iter().any(|name| is_unknown(name)));
        if !names_unknown {
            return Ok(respelled);
        }
        let unoptimised = self.known_names(&args.with("-O0")).unwrap_or_default();
        let prefixed = renamed(
            &respelled,
            &[&known[..], &unoptimised].concat(),
            is_prefixed,
        );
        let is_better = prefixed != respelled && !self.is_registered(&respelled)?;
        Ok(if is_better { prefixed } else { respelled })
    }

    /// Whether this build has each pass of `-run-pass`.
    fn is_registered(&self, args: &Args) -> Result<bool, Error> {
        self.cached_answer("registered", args, || {
            let finished = self.run_forked(args, Language::Mir, "", QUERY_TIME)?;
            Ok(!finished.stderr.contains("is not registered"))
        })
    }

    /// The arguments of the passes and analyses, in the pass manager that runs `args`.
    fn known_names(&self, args: &Args) -> Result<Vec<String>, Error> {
        let pipeline = self.pipeline(args)?;
        if pipeline.is_new && args.runs_pipeline() {
            let all = pipeline.passes.into_iter().chain(pipeline.over_ir);
            return Ok(all.map(|pass| pass.argument).collect());
        }
        let banners = self.banners(&self.in_old_manager(args)?)?;
        let known = banners.lines().filter_map(Pipeline::banner);
        Ok(known.map(|(_, name)| name.to_owned()).collect())
    }

    /// As [`Llvm::respelled`], with the triple that this build knows, and without the options that this
    /// build lacks, such as one that a patch adds.
    pub fn adapted(&self, args: &Args) -> Result<Args, Error> {
        let help = self.help()?;
        let known = Args::new(args.words().iter().filter(|option| help.has(option)));
        self.respelled(&self.with_known_triple(&known))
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
        self.cached_answer("start", &args, || {
            Ok(self
                .run_forked(&args, Language::Ir, "", QUERY_TIME)?
                .succeeded())
        })
    }

    pub(super) fn banners(&self, args: &Args) -> Result<String, Error> {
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
