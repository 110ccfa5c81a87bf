//! What an LLVM's instruction selection makes of the probes of one dialect.

use std::sync::Arc;

use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_generator::{Dialect, Probes};
use mirfuzz_llvm::{Boundary, DependsOn, Fault, Language, Role};
use mirfuzz_mir::{Function, Module, Property};
use mirfuzz_oracle::{
    Batch, Context, Halt, Unit, misprints,
    runner::{self, Run, documents},
};

use super::{Loss, Study, counted, entry, one_of_each};
use crate::Error;

/// Probes in one run of `llc`. A probe that fails has the others run again, so fewer are cheaper.
const PROBES_AT_ONCE: usize = 128;
/// If none of so many plain additions and the like selects, the target takes no probe at all.
const PILOTS: usize = 8;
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
        let prelude = Arc::<str>::from(dialect.prelude());
        let mut command = Batch::new(args, Some(prelude.clone()), Vec::new());
        command.language = Language::Ir;

        let (flags, modules) = (command.args.to_string(), probes.modules());
        let definitions = modules.iter().flatten().map(|(_, definition)| *definition);
        let key = Vec::from_iter([&*flags, &*prelude].into_iter().chain(definitions));
        let bytes = cx
            .llvm
            .cached_in(DependsOn::Selection, "probes", &key, || {
                let mut text = String::new();
                let (pilots, rest) = modules[0].split_at(PILOTS.min(modules[0].len()));
                let chunks = [rest, &modules[1]]
                    .into_iter()
                    .flat_map(|module| module.chunks(PROBES_AT_ONCE));
                for (index, chunk) in [pilots].into_iter().chain(chunks).enumerate() {
                    if index == 1 && !dialect.generic && documents(&text).next().is_none() {
                        break;
                    }
                    ensure_working(cx, dialect, &command)?;
                    let mut batch = command.with_units(chunk.iter().map(unit).collect());
                    if dialect.generic {
                        batch = supported(cx, &batch)?;
                    }
                    let runs = twice(cx, &batch)?;
                    text.extend(batch.units.iter().zip(runs).filter_map(account));
                }
                ensure_working(cx, dialect, &command)?;
                Ok::<_, Error>(text.into_bytes())
            })?;
        Ok(Selection {
            major: cx.llvm.major(),
            command,
            text: String::from_utf8_lossy(&bytes).into_owned(),
        })
    }

    /// The probes that were selected. `study` hears of the others.
    pub(super) fn functions(&self, probes: &Probes, study: &mut Study) -> Vec<Function> {
        let (mut selected, mut unparsed) = (Vec::new(), Vec::new());
        for (_, text) in documents(&self.text) {
            match Module::parse(text) {
                Ok(module) => selected.extend(module.functions),
                Err(error) => unparsed.push(error.message),
            }
        }
        let lost = |kind| {
            let lines = self.text.lines().filter_map(|line| line.strip_prefix(kind));
            Vec::from_iter(lines.filter_map(|line| line.split_once(' ')))
        };
        let (unread, failing) = (lost(UNREAD), lost(FAILING));
        let total = probes.modules().concat().len();
        study.unselected +=
            total.saturating_sub(selected.len() + unparsed.len() + unread.len() + failing.len());
        let reasons = |lost: &[(&str, &str)]| counted(lost.iter().map(|&(_, reason)| reason));
        let losses = [
            reasons(&unread).map(|(count, example)| Loss::UnreadIr {
                count,
                total,
                example,
            }),
            reasons(&failing).map(|(count, example)| Loss::Failing {
                count,
                total,
                example,
            }),
            counted(unparsed).map(|(count, example)| Loss::UnreadMir {
                count,
                total,
                example,
            }),
        ];
        study.losses.extend(losses.into_iter().flatten());
        let files = one_of_each(failing).filter_map(|name| self.file(probes, name));
        study
            .early_failures
            .extend(files.map(|file| (Oracle::Verifier, file)));
        selected
            .into_iter()
            .filter_map(|probe| misprints::probe_for(self.major, probe))
            .collect()
    }

    /// The probe `name`, under the command that selects it.
    pub(super) fn file(&self, probes: &Probes, name: &str) -> Option<Batch> {
        let probe = probes
            .modules()
            .concat()
            .into_iter()
            .find(|&(own, _)| own == name)?;
        Some(self.command.with_units(vec![unit(&probe)]).alone(0))
    }
}

/// A fatal error is how LLVM says that a subtarget cannot do something.
pub(super) fn is_refusal(failure: &Failure) -> bool {
    failure.log.contains("LLVM ERROR") && !failure.log.contains("Bad machine code")
}

/// A probe's part of the cached text.
fn account((probe, run): (&Unit, Run)) -> Option<String> {
    let (kind, reason) = match run {
        Ok(document) => return Some(document),
        Err(Halt::Invalid(reason)) => (UNREAD, reason),
        Err(Halt::Failed(failure, _)) if !is_refusal(&failure) => {
            (FAILING, failure.signature.to_string())
        }
        Err(_) => return None,
    };
    Some(format!("{kind}{} {reason}\n", probe.name))
}

/// An `llc` that fails on everything must not leave an empty vocabulary in the cache.
fn ensure_working(cx: Context<'_>, dialect: Dialect, command: &Batch) -> Result<(), Error> {
    let empty = command.with_units(vec![unit(&("empty", "define void @empty() { ret void }"))]);
    let complaint = match runner::output(cx, &empty)? {
        Ok(_) | Err(Halt::Unjudged) => return Ok(()),
        Err(Halt::Invalid(reason) | Halt::Refused(reason)) => reason,
        Err(Halt::Failed(failure, _)) => failure.signature.title,
    };
    // A test or a table may name a subtarget that is of no use, and `llc` is none the worse for it.
    if !dialect.is_in_recipe() {
        let (flags, reason) = (command.args.to_string(), complaint);
        return Err(mirfuzz_llvm::Error::Flags { flags, reason }.into());
    }
    Err(cx.llvm.broken(Fault::FailsOnAnything(complaint)).into())
}

/// A crash is believed only if it repeats, since the cache would keep a passing trouble for good.
fn twice(cx: Context<'_>, batch: &Batch) -> Result<Vec<Run>, Error> {
    let mut runs = runner::outputs(cx, batch)?;
    for (index, run) in runs.iter_mut().enumerate() {
        if matches!(run, Err(Halt::Failed(..) | Halt::Invalid(_))) {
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
