//! The targets and scenarios that a setup may be drawn from.

use crate::{Dialect, Dice, Scenario, Target};

/// The targets of release b4797e0, each with how many subtargets it had.
const FIRST_TARGETS: [(&str, usize); 5] = [
    ("x86_64", 3),
    ("aarch64", 3),
    ("thumb2", 2),
    ("amdgpu", 5),
    ("riscv64", 3),
];
/// Its scenarios, each with its weight.
const FIRST_SCENARIOS: [(&str, u32); 7] = [
    ("subregs", 5),
    ("pressure", 3),
    ("frames", 2),
    ("control-flow", 3),
    ("low-overhead-loops", 3),
    ("sgpr-spills", 3),
    ("generic", 2),
];

/// How many times as often a tuned target is drawn, since it has more subtargets and options.
const TUNED_WEIGHT: u32 = 5;

/// What a setup may be drawn from.
#[derive(Clone, Debug)]
pub struct Menu {
    entries: Vec<Entry>,
    pub(crate) is_varied: bool,
}

/// A scenario on one target.
#[derive(Clone, Debug)]
struct Entry {
    scenario: Scenario,
    dialects: Vec<Dialect>,
    weight: u32,
}

impl Entry {
    fn new(target: Target, scenario: Scenario) -> Option<Entry> {
        let definition = scenario.definition();
        let factor = if target.recipe().is_tuned {
            TUNED_WEIGHT
        } else {
            1
        };
        scenario.is_for(target).then(|| Entry {
            scenario,
            dialects: Dialect::all(target, definition.generic),
            weight: definition.weight * factor,
        })
    }
}

impl Menu {
    /// None if no scenario among these is for any of these targets.
    pub fn new(targets: &[Target], scenarios: &[Scenario]) -> Option<Menu> {
        let entries = targets.iter().flat_map(|&target| {
            let scenarios = scenarios.iter();
            scenarios.filter_map(move |&scenario| Entry::new(target, scenario))
        });
        let entries: Vec<_> = entries.collect();
        (!entries.is_empty()).then_some(Menu::of(entries))
    }

    fn of(entries: Vec<Entry>) -> Menu {
        let is_varied = false;
        Menu { entries, is_varied }
    }

    /// The same, but most of its setups have a [variation](crate::Setup::variation).
    #[must_use]
    pub fn varied(self) -> Menu {
        let is_varied = true;
        Menu { is_varied, ..self }
    }

    pub fn targets(&self) -> Vec<Target> {
        let mut targets = Vec::from_iter(self.dialects().iter().map(|dialect| dialect.target));
        targets.dedup();
        targets
    }

    /// One scenario on one [subtarget](Dialect::subtarget), if the target has both.
    pub fn only(target: Target, scenario: Scenario, subtarget: &str) -> Option<Menu> {
        let mut entry = Entry::new(target, scenario)?;
        let dialects = &mut entry.dialects;
        dialects.retain(|dialect| dialect.subtarget() == subtarget);
        (!dialects.is_empty()).then(|| Menu::of(vec![entry]))
    }

    /// The whole menu of release b4797e0, whose stored inputs are places in it. It never changes.
    pub fn of_first_release() -> Menu {
        let entry = |(target, subtargets), (scenario, weight)| {
            let mut entry = Entry::new(Target::named(target)?, Scenario::named(scenario)?)?;
            entry.dialects.truncate(subtargets);
            Some(Entry { weight, ..entry })
        };
        let entries = FIRST_TARGETS.into_iter().flat_map(|target| {
            let scenarios = FIRST_SCENARIOS.into_iter();
            scenarios.filter_map(move |scenario| entry(target, scenario))
        });
        Menu::of(entries.collect())
    }

    /// Those of all setups that can be drawn.
    pub fn dialects(&self) -> Vec<Dialect> {
        let mut dialects = Vec::new();
        for &dialect in self.entries.iter().flat_map(|entry| &entry.dialects) {
            if !dialects.contains(&dialect) {
                dialects.push(dialect);
            }
        }
        dialects
    }

    pub(crate) fn draw(&self, dice: &mut Dice) -> (Dialect, Scenario) {
        let entry = dice.weighted(&self.entries, |entry| entry.weight);
        let entry = entry.unwrap_or(&self.entries[0]);
        let dialect = entry.dialects[dice.below(entry.dialects.len())];
        (dialect, entry.scenario)
    }
}
