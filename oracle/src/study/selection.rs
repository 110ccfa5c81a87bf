//! What an LLVM's instruction selection makes of the probes of one dialect.

use std::sync::Arc;

use mirfuzz_finding::{Oracle, Report};
use mirfuzz_generator::{Dialect, Probes};
use mirfuzz_llvm::{Boundary, Fault, Language, Role, Scope};
use mirfuzz_mir::{Function, Module, Property};

use super::{Loss, Study, entry};
use crate::judgement::Halt;
use crate::runner::{self, Run, documents};
use crate::{Batch, Context, Error, Unit, misprints};

/// Probes in one run of `llc`. A probe that fails has the others run again, so fewer are cheaper.
const PROBES_AT_ONCE: usize = 128;
/// Each starts a line of the cached text, which goes on with a probe's name and LLVM's words.
const UNREAD: &str = "# unread ";
const FAILING: &str = "# failing ";

pub(super) struct Selection {
    major: u32,
    /// With no units: the command that selects, and the IR that all probes share.
    command: Batch,
    /// The MIR of each probe that was selected, and a line for each that was lost.
    text: String,
}

fn unit(&(name, ir): &(&str, &str)) -> Unit {
    Unit {
        name: name.to_owned(),
        ir: ir.to_owned(),
        text: String::new(),
    }
}

impl Selection {
    pub(super) fn of(
        cx: Context<'_>,
        dialect: Dialect,
        probes: &Probes,
    ) -> Result<Selection, Error> {
        let args = cx.flags(dialect)?.with("-simplify-mir").verifying();
        let args = args.stopping(Boundary::After(entry(cx, dialect)?));
        let prelude = Arc::<str>::from(Probes::prelude(dialect));
        let mut command = Batch::new(args, Some(prelude.clone()), Vec::new());
        command.language = Language::Ir;

        let (flags, modules) = (command.args.to_string(), probes.modules());
        let definitions = modules.iter().flatten().map(|(_, definition)| *definition);
        let key = Vec::from_iter([&*flags, &*prelude].into_iter().chain(definitions));
        let bytes = cx.llvm.cached_in(Scope::Selection, "probes", &key, || {
            let mut text = String::new();
            for chunk in modules
                .iter()
                .flat_map(|module| module.chunks(PROBES_AT_ONCE))
            {
                ensure_working(cx, &command)?;
                let mut batch = command.with_units(chunk.iter().map(unit).collect());
                if dialect.generic {
                    batch = supported(cx, &batch)?;
                }
                let runs = twice(cx, &batch)?;
                text.extend(batch.units.iter().zip(runs).filter_map(account));
            }
            ensure_working(cx, &command)?;
            Ok::<_, Error>(text.into_bytes())
        })?;
        Ok(Selection {
            major: cx.llvm.major(),
            command,
            text: String::from_utf8_lossy(&bytes).into_owned(),
        })
    }

    pub(super) fn functions(&self) -> Vec<Function> {
        let modules = documents(&self.text).filter_map(|(_, text)| Module::parse(text).ok());
        let selected = modules.flat_map(|module| module.functions);
        selected
            .filter_map(|probe| misprints::probe_for(self.major, probe))
            .collect()
    }

    pub(super) fn study(&self, probes: &Probes) -> Study {
        let all = probes.modules().concat();
        let lost = |kind| {
            let lines = self
                .text
                .lines()
                .filter_map(move |line| line.strip_prefix(kind));
            lines.filter_map(|line| line.split_once(' '))
        };
        let counted =
            |reasons: Vec<String>| Some((reasons.len(), all.len(), reasons.into_iter().next()?));
        let of_kind = |kind| counted(lost(kind).map(|(_, reason)| reason.to_owned()).collect());
        let unparsed = documents(&self.text).filter_map(|(_, text)| Module::parse(text).err());
        let losses = [
            of_kind(UNREAD).map(|(count, total, example)| Loss::UnreadIr {
                count,
                total,
                example,
            }),
            of_kind(FAILING).map(|(count, total, example)| Loss::Failing {
                count,
                total,
                example,
            }),
            counted(unparsed.map(|error| error.message).collect()).map(
                |(count, total, example)| Loss::UnreadMir {
                    count,
                    total,
                    example,
                },
            ),
        ];
        // One probe for each way of failing is enough to record it.
        let mut failing = Vec::from_iter(lost(FAILING));
        failing.sort_by_key(|&(_, reason)| reason);
        failing.dedup_by_key(|&mut (_, reason)| reason);
        let failing = all
            .iter()
            .filter(|(name, _)| failing.iter().any(|(own, _)| own == name));
        let file = |probe| self.command.with_units(vec![unit(probe)]).alone(0);
        Study {
            losses: losses.into_iter().flatten().collect(),
            casualties: failing
                .map(|probe| (Oracle::Verifier, file(probe)))
                .collect(),
        }
    }
}

/// A probe's part of the cached text.
fn account((probe, run): (&Unit, Run)) -> Option<String> {
    let (kind, reason) = match run {
        Ok(document) => return Some(document),
        Err(Halt::Reported(Report::Invalid(reason))) => (UNREAD, reason),
        // A fatal error is how LLVM says that a subtarget cannot do something.
        Err(Halt::Reported(Report::Failed(failure)))
            if !failure.log.contains("LLVM ERROR") || failure.log.contains("Bad machine code") =>
        {
            (FAILING, failure.signature.to_string())
        }
        Err(_) => return None,
    };
    Some(format!("{kind}{} {reason}\n", probe.name))
}

/// An `llc` that fails on everything must not leave an empty vocabulary in the cache.
fn ensure_working(cx: Context<'_>, command: &Batch) -> Result<(), Error> {
    let empty = command.with_units(vec![unit(&("empty", "define void @empty() { ret void }"))]);
    let complaint = match runner::output(cx, &empty)? {
        Ok(_) | Err(Halt::Unjudged) => return Ok(()),
        Err(Halt::Reported(Report::Invalid(reason) | Report::Refused(reason))) => reason,
        Err(Halt::Reported(Report::Failed(failure))) => failure.signature.title,
    };
    Err(cx.llvm.broken(Fault::FailsOnAnything(complaint)).into())
}

/// A crash is believed only if it repeats, since the cache would keep a passing trouble for good.
fn twice(cx: Context<'_>, batch: &Batch) -> Result<Vec<Run>, Error> {
    let mut runs = runner::outputs(cx, batch)?;
    for (index, run) in runs.iter_mut().enumerate() {
        if matches!(
            run,
            Err(Halt::Reported(Report::Failed(_) | Report::Invalid(_)))
        ) {
            *run = runner::output(cx, &batch.subset([index]))?;
        }
    }
    Ok(runs)
}

/// The probes that GlobalISel takes all the way. Any other would end a function's way early.
fn supported(cx: Context<'_>, batch: &Batch) -> Result<Batch, Error> {
    let is_done = |function: &Function| {
        function.has(Property::Selected) && !function.has(Property::FailedISel)
    };
    // What cannot be read stays, to be counted as a loss.
    let is_selected = |document: &str| {
        Module::parse(document).map_or(true, |module| module.functions.iter().any(is_done))
    };
    let selector = cx.llvm.pass(&batch.args, Role::Selector)?;
    let selecting = batch.with_args(batch.args.stopping(Boundary::After(selector)));
    let runs = runner::outputs(cx, &selecting)?;
    Ok(
        batch
            .subset((0..runs.len()).filter(|&index| runs[index].as_deref().is_ok_and(is_selected))),
    )
}
