//! Makes a module of IR small, on the typed model.
//!
//! No cut adds `undef` or poison: what is cut becomes a parameter. So a function that is defined on
//! some input stays so, and a miscompile stays one.

mod control;
mod details;
mod items;
mod values;

use std::collections::HashSet;
use std::ops::Range;

use mirfuzz_ir::{Function, Item, Module};

/// One test has at most so many candidates, and beyond the first at most so many instructions.
const MOST_CANDIDATES: usize = 48;
const MOST_INSTRUCTIONS: usize = 3000;

/// Cuts a function at some of its sites.
struct Pass {
    sites: fn(&Function) -> usize,
    cut: fn(&mut Function, Range<usize>),
    /// Whether it can cut at several sites at once.
    takes_runs: bool,
}

/// Those that cut most come first.
const PASSES: &[Pass] = &[
    Pass {
        sites: control::blocks,
        cut: |function, sites| control::straighten(function, sites, true),
        takes_runs: true,
    },
    Pass {
        sites: control::blocks,
        cut: |function, sites| control::straighten(function, sites, false),
        takes_runs: true,
    },
    Pass {
        sites: values::instructions,
        cut: values::remove,
        takes_runs: true,
    },
    Pass {
        sites: values::instructions,
        cut: values::return_early,
        takes_runs: false,
    },
    Pass {
        sites: values::instructions,
        cut: values::bypass,
        takes_runs: false,
    },
    Pass {
        sites: control::blocks,
        cut: control::drop_case,
        takes_runs: false,
    },
    Pass {
        sites: |_| 1,
        cut: |function, _| values::return_nothing(function),
        takes_runs: false,
    },
    Pass {
        sites: |function| function.parameters.len(),
        cut: details::drop_parameters,
        takes_runs: true,
    },
    Pass {
        sites: details::attributes,
        cut: details::drop_attributes,
        takes_runs: true,
    },
    Pass {
        sites: values::instructions,
        cut: details::drop_flags,
        takes_runs: true,
    },
    Pass {
        sites: values::instructions,
        cut: details::simplify_constants,
        takes_runs: true,
    },
];

type Test<'a, E> = dyn FnMut(&[Module]) -> Result<Option<usize>, E> + 'a;

struct Search<'a, E> {
    best: Module,
    rejected: HashSet<String>,
    first_interesting: &'a mut Test<'a, E>,
}

/// Reduces `start`, which must be interesting. `first_interesting` gives the index of the first of some
/// candidates that is, and each that it names is the best so far.
///
/// None if the model does not hold enough of the module: where a function that matters is only text, or
/// its debug information matters.
pub fn reduce_ir<E>(
    start: Module,
    mut first_interesting: impl FnMut(&[Module]) -> Result<Option<usize>, E>,
) -> Result<Option<Module>, E> {
    let mut search = Search {
        best: start,
        rejected: HashSet::new(),
        first_interesting: &mut first_interesting,
    };
    search.runs(
        |module| module.definitions().count(),
        items::without_definitions,
        true,
    )?;
    let mut plain = search.best.clone();
    plain.functions_mut().for_each(Function::name_values);
    let is_modelled = plain
        .items
        .iter()
        .all(|item| !matches!(item, Item::Text(text) if text.is_definition()));
    if !is_modelled || plain != search.best && !search.try_all(vec![plain])? {
        return Ok(None);
    }
    loop {
        let before = size(&search.best);
        search.runs(|_| items::PRUNINGS, items::pruned, false)?;
        for (pass, name) in Vec::from_iter(
            PASSES
                .iter()
                .flat_map(|pass| search.best.definitions().map(move |name| (pass, name))),
        ) {
            let cut = |module: &Module, sites: Range<usize>| {
                let mut module = module.clone();
                module
                    .functions_mut()
                    .filter(|function| function.name == name)
                    .for_each(|function| (pass.cut)(function, sites.clone()));
                module
            };
            search.runs(
                |module| module.function(&name).map_or(0, pass.sites),
                cut,
                pass.takes_runs,
            )?;
        }
        search.runs(
            |module| module.definitions().count(),
            items::without_definitions,
            true,
        )?;
        if size(&search.best) == before {
            search.try_all(vec![items::renamed(&search.best)])?;
            return Ok(Some(search.best));
        }
    }
}

fn instructions(module: &Module) -> usize {
    module.functions().flat_map(Function::instructions).count()
}

fn size(module: &Module) -> (usize, usize) {
    (instructions(module), module.to_string().len())
}

impl<E> Search<'_, E> {
    /// Cuts runs of sites, long ones first. It goes from the last site to the first, so that a cut
    /// moves none that is still to come, and takes users before what they use.
    fn runs(
        &mut self,
        sites: impl Fn(&Module) -> usize,
        cut: impl Fn(&Module, Range<usize>) -> Module,
        takes_runs: bool,
    ) -> Result<(), E> {
        let mut length = if takes_runs { sites(&self.best) } else { 1 };
        while length > 0 {
            let mut end = sites(&self.best);
            while end > 0 {
                let (mut candidates, mut starts, mut total, limit) =
                    (Vec::new(), Vec::new(), 0, size(&self.best));
                while end > 0 && candidates.len() < MOST_CANDIDATES && total < MOST_INSTRUCTIONS {
                    let start = end.saturating_sub(length);
                    let candidate = cut(&self.best, start..end);
                    if size(&candidate) < limit
                        && !self.rejected.contains(&candidate.to_string())
                        && !candidates.contains(&candidate)
                    {
                        total += instructions(&candidate);
                        candidates.push(candidate);
                        starts.push(start);
                    }
                    end = start;
                }
                if let Some(index) = self.first(candidates)? {
                    end = starts[index].min(sites(&self.best));
                }
            }
            length = if length > 1 {
                length.min(sites(&self.best)).div_ceil(2)
            } else {
                0
            };
        }
        Ok(())
    }

    fn try_all(&mut self, candidates: Vec<Module>) -> Result<bool, E> {
        Ok(self.first(candidates)?.is_some())
    }

    fn first(&mut self, mut candidates: Vec<Module>) -> Result<Option<usize>, E> {
        let found = if candidates.is_empty() {
            None
        } else {
            (self.first_interesting)(&candidates)?
        };
        self.rejected.extend(
            candidates[..found.unwrap_or(candidates.len())]
                .iter()
                .map(Module::to_string),
        );
        if let Some(index) = found {
            self.best = candidates.swap_remove(index);
        }
        Ok(found)
    }
}
