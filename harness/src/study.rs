//! Learns vocabularies and options from the LLVM under test, once for each build.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use mirfuzz_generator::{Dialect, Probes, Vocabulary};
use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_mir::{Function, Module, Property};

use crate::runner::{Want, documents};
use crate::{Batch, Error, Harness, Unit, misprints};

/// Probes in one run of `llc`. A probe that fails has the others run again, so fewer are cheaper.
const PROBES_AT_ONCE: usize = 128;

type Slot = Arc<Mutex<Option<Arc<Vocabulary>>>>;

#[derive(Debug, Default)]
pub(crate) struct Studies {
    /// By dialect, and by whether the other LLVM must understand them too.
    vocabularies: Mutex<HashMap<(Dialect, bool), Slot>>,
    options: OnceLock<HashSet<String>>,
}

impl Harness {
    /// Does the slow part of generating for `dialect`, unless the cache on disk has the result.
    pub fn study(&self, dialect: Dialect) -> Result<(), Error> {
        self.llvm.describer()?;
        let probes = Probes::new(dialect);
        for llvm in [&self.llvm].into_iter().chain(&self.against) {
            self.selected_text(llvm, dialect, &probes)?;
        }
        Ok(())
    }

    /// A `shared` vocabulary has only what both LLVMs select alike, as the older one writes it.
    pub(crate) fn vocabulary(
        &self,
        dialect: Dialect,
        shared: bool,
    ) -> Result<Arc<Vocabulary>, Error> {
        let mut slots = self
            .studies
            .vocabularies
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry((dialect, shared)).or_default());
        drop(slots);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = &*slot {
            return Ok(Arc::clone(known));
        }
        let probes = Probes::new(dialect);
        let mut selected = self.selected_probes(&self.llvm, dialect, &probes)?;
        if let Some(other) = self.against.as_ref().filter(|_| shared) {
            let mut others = self.selected_probes(other, dialect, &probes)?;
            if other.major() < self.llvm.major() {
                std::mem::swap(&mut selected, &mut others);
            }
            probes.keep_alike(&mut selected, &others);
        }
        let args = Args::new(dialect.flags());
        let learned = Vocabulary::learn(&probes, selected, &*self.llvm.describe(&args)?);
        let vocabulary = learned.map_err(|reason| Error::Generator {
            flags: args.to_string(),
            reason: reason.to_string(),
        })?;
        Ok(Arc::clone(slot.insert(Arc::new(vocabulary))))
    }

    /// Whether every LLVM in use knows `option`, such as `-stress-regalloc=4`.
    pub(crate) fn has_option(&self, option: &str) -> Result<bool, Error> {
        if self.studies.options.get().is_none() {
            let mut known = option_names(self, &self.llvm)?;
            if let Some(other) = &self.against {
                known = &known & &option_names(self, other)?;
            }
            self.studies.options.get_or_init(|| known);
        }
        let is_known = self
            .studies
            .options
            .get()
            .is_some_and(|known| known.contains(option_name(option)));
        Ok(is_known || option.starts_with("-O"))
    }

    fn selected_probes(
        &self,
        llvm: &Llvm,
        dialect: Dialect,
        probes: &Probes,
    ) -> Result<Vec<Function>, Error> {
        let text = self.selected_text(llvm, dialect, probes)?;
        let modules = documents(&text).filter_map(|(_, document)| Module::parse(document).ok());
        let selected = modules.flat_map(|module| module.functions);
        Ok(selected
            .filter_map(|probe| misprints::probe_for(llvm.major(), probe))
            .collect())
    }

    fn selected_text(
        &self,
        llvm: &Llvm,
        dialect: Dialect,
        probes: &Probes,
    ) -> Result<String, Error> {
        let args = Args::new(dialect.flags())
            .with("-simplify-mir")
            .with("-verify-machineinstrs");
        let stop = |pass: &str| args.with(format!("-stop-after={pass}"));
        let (prelude, modules) = (Arc::<str>::from(Probes::prelude(dialect)), probes.modules());
        let command = stop(dialect.entry()).to_string();
        let definitions = modules.iter().flatten().map(|(_, definition)| *definition);
        let key: Vec<&str> = [&*command, &*prelude]
            .into_iter()
            .chain(definitions)
            .collect();
        let bytes = llvm.cached("probes", &key, || -> Result<_, Error> {
            let mut text = String::new();
            for chunk in modules
                .iter()
                .flat_map(|module| module.chunks(PROBES_AT_ONCE))
            {
                let unit = |&(name, ir): &(&str, &str)| Unit {
                    name: name.to_owned(),
                    ir: ir.to_owned(),
                    text: String::new(),
                };
                let mut batch = Batch::new(
                    stop(dialect.entry()),
                    Some(prelude.clone()),
                    chunk.iter().map(unit).collect(),
                );
                batch.language = Language::Ir;
                if dialect.generic {
                    batch = self
                        .supported(llvm, &batch.with_args(stop("instruction-select")))?
                        .with_args(batch.args);
                }
                text.extend(self.run(llvm, &batch, Want::Outputs)?.into_iter().flatten());
            }
            Ok(text.into_bytes())
        })?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The probes that GlobalISel takes all the way. Any other would end a function's way early.
    fn supported(&self, llvm: &Llvm, batch: &Batch) -> Result<Batch, Error> {
        let is_selected = |document: &str| {
            let is_done = |function: &Function| {
                function.has(Property::Selected) && !function.has(Property::FailedISel)
            };
            Module::parse(document).is_ok_and(|module| module.functions.iter().any(is_done))
        };
        let runs = self.run(llvm, batch, Want::Outputs)?;
        Ok(batch
            .subset((0..runs.len()).filter(|&index| runs[index].as_deref().is_ok_and(is_selected))))
    }
}

fn option_name(option: &str) -> &str {
    let name = option.trim_start_matches('-');
    name.split_once('=').map_or(name, |(name, _)| name)
}

fn option_names(harness: &Harness, llvm: &Llvm) -> Result<HashSet<String>, Error> {
    let help = llvm.cached("options", &[], || -> Result<_, Error> {
        let finished = llvm.run(
            &Args::new(["-help-hidden"]),
            Language::Ir,
            "",
            harness.time_limit,
        )?;
        Ok(finished.stdout_text().as_bytes().to_vec())
    })?;
    let help = String::from_utf8_lossy(&help);
    let options = help
        .lines()
        .filter_map(|line| line.split([' ', '[']).find(|word| !word.is_empty()));
    Ok(options
        .filter(|word| word.starts_with('-'))
        .map(|word| option_name(word).to_owned())
        .collect())
}
