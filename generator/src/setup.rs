//! What the functions of a batch share: one random configuration, as in swarm testing.

use arbitrary::Unstructured;

use crate::feature::Feature;
use crate::targets::Subtarget;
use crate::{Dice, Scenario, Target, options};

/// Instructions in a function, and how often. Large functions fail more often, but one `llc`
/// compiles many small ones in the same time.
const SIZES: &[(usize, u32)] = &[(8, 2), (20, 5), (40, 6), (80, 5), (160, 3), (400, 2)];
/// Enough that starting `llc` is a small part of its time, and few enough that a batch is done in
/// about a second.
const INSTRUCTIONS_IN_BATCH: usize = 6000;
const MOST_FUNCTIONS_IN_BATCH: usize = 128;
/// How often a feature that its scenario can do without is on.
const OPTIONAL_FEATURE: f64 = 0.6;
/// How often single uses are marked `killed`, as instruction selection marks them.
const KILL_FLAGS: f64 = 0.5;
/// How often LLVM first lowers the functions to some later point.
const STAGED: f64 = 0.15;

/// What a setup may be drawn from.
#[derive(Clone, Debug)]
pub struct Menu {
    pairs: Vec<(Target, Scenario)>,
}

impl Menu {
    /// None if no scenario among these is for any of these targets.
    pub fn new(targets: &[Target], scenarios: &[Scenario]) -> Option<Menu> {
        let pairs = targets.iter().flat_map(|&target| {
            let fitting = scenarios
                .iter()
                .filter(move |scenario| scenario.is_for(target));
            fitting.map(move |&scenario| (target, scenario))
        });
        let pairs: Vec<_> = pairs.collect();
        (!pairs.is_empty()).then_some(Menu { pairs })
    }

    /// Those of all setups that can be drawn.
    pub fn dialects(&self) -> Vec<Dialect> {
        let mut dialects = Vec::new();
        for &(target, scenario) in &self.pairs {
            for dialect in Dialect::all(target, scenario) {
                if !dialects.contains(&dialect) {
                    dialects.push(dialect);
                }
            }
        }
        dialects
    }
}

/// A subtarget, and whether its MIR is generic or selected. Each has its own vocabulary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub target: Target,
    pub generic: bool,
    subtarget: usize,
}

impl Dialect {
    /// GlobalISel's passes differ little between subtargets, so the first stands for all.
    fn all(target: Target, scenario: Scenario) -> Vec<Dialect> {
        let generic = scenario.definition().generic;
        let count = if generic {
            1
        } else {
            target.recipe().subtargets.len()
        };
        let dialect = |subtarget| Dialect {
            target,
            generic,
            subtarget,
        };
        (0..count).map(dialect).collect()
    }

    pub(crate) fn subtarget(self) -> &'static Subtarget {
        &self.target.recipe().subtargets[self.subtarget]
    }

    /// The options of `llc` that choose it.
    pub fn flags(self) -> Vec<String> {
        let mut flags = vec![format!("-mtriple={}", self.target.recipe().triple)];
        flags.extend(
            self.subtarget()
                .flags
                .split(' ')
                .filter(|flag| !flag.is_empty())
                .map(String::from),
        );
        if self.generic {
            // What a target does not support falls back to SelectionDAG, without a word.
            flags.extend(["-global-isel", "-global-isel-abort=0"].map(String::from));
        }
        flags
    }

    /// The pass after which a function of this dialect enters the pipeline.
    pub fn entry(self) -> &'static str {
        if self.generic {
            "irtranslator"
        } else {
            "finalize-isel"
        }
    }
}

/// A place in a list whose length only the LLVM under test knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fraction(u16);

impl Fraction {
    fn draw(dice: &mut Dice) -> Fraction {
        Fraction(dice.roll() as u16)
    }

    pub fn of<T>(self, items: &[T]) -> Option<&T> {
        items.get((usize::from(self.0) * items.len()) >> u16::BITS)
    }
}

/// The passes under test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// Where LLVM lowers the functions to first, if anywhere.
    pub start: Option<Fraction>,
    pub stop: Stop,
    /// Where they stop, if that may be anywhere.
    pub cut: Fraction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    End,
    Allocated,
    AfterOnePass,
    Anywhere,
}

#[derive(Clone, Debug)]
pub struct Setup {
    pub dialect: Dialect,
    pub scenario: Scenario,
    /// Options of `llc`, some of which a given LLVM may lack.
    pub options: Vec<&'static str>,
    pub slice: Slice,
    /// No step starts once a function has this many instructions.
    pub size: usize,
    pub(crate) features: Vec<(Feature, u32)>,
    pub(crate) attributes: Vec<&'static str>,
    pub(crate) kill_flags: bool,
}

impl Setup {
    /// How many bytes [`Setup::draw`] takes.
    pub const BYTES: usize = 5 * size_of::<u64>();

    pub fn draw(bytes: &mut Unstructured, menu: &Menu) -> Setup {
        let [
            mut of_dialect,
            mut of_features,
            mut of_options,
            mut of_slice,
            mut of_size,
        ] = std::array::from_fn(|_| Dice::take(bytes));
        let pair = of_dialect.weighted(&menu.pairs, |(_, scenario)| scenario.definition().weight);
        let (target, scenario) = *pair.unwrap_or(&menu.pairs[0]);
        let dialects = Dialect::all(target, scenario);
        let features = draw_features(&mut of_features, scenario);
        Setup {
            dialect: dialects[of_dialect.below(dialects.len())],
            scenario,
            options: draw_options(&mut of_options, target, scenario, &features),
            slice: draw_slice(&mut of_slice, scenario),
            size: of_size
                .weighted(SIZES, |size| size.1)
                .unwrap_or(&SIZES[0])
                .0
                .max(scenario.definition().least_size),
            features,
            attributes: draw_attributes(&mut of_options, target),
            kill_flags: of_features.chance(KILL_FLAGS),
        }
    }

    /// How many functions are worth running in one `llc`.
    pub fn batch_size(&self) -> usize {
        (INSTRUCTIONS_IN_BATCH / self.size.max(1)).clamp(1, MOST_FUNCTIONS_IN_BATCH)
    }

    /// The names of its scenario, features, options and attributes: what a failure may be blamed on.
    pub fn ingredients(&self) -> Vec<String> {
        let features = self
            .features
            .iter()
            .map(|(feature, _)| format!("{feature:?}"));
        let options = self
            .options
            .iter()
            .chain(&self.attributes)
            .map(|option| option.to_string());
        features
            .chain(options)
            .chain([self.scenario.to_string()])
            .collect()
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.features.iter().any(|&(other, _)| other == feature)
    }
}

fn draw_features(dice: &mut Dice, scenario: Scenario) -> Vec<(Feature, u32)> {
    let definition = scenario.definition();
    let groups = definition
        .optional
        .iter()
        .filter(|_| dice.chance(OPTIONAL_FEATURE));
    let optional = groups.copied().flatten();
    definition
        .essential
        .iter()
        .chain(optional)
        .copied()
        .collect()
}

fn draw_options(
    dice: &mut Dice,
    target: Target,
    scenario: Scenario,
    features: &[(Feature, u32)],
) -> Vec<&'static str> {
    let mut drawn = Vec::new();
    if dice.chance(scenario.definition().stress) {
        drawn.extend(dice.pick(target.recipe().stress));
    }
    for choice in options::COMMON.iter().chain(target.recipe().options) {
        let conflicts = features
            .iter()
            .any(|(feature, _)| choice.conflicts.contains(feature));
        if dice.chance(choice.chance) && !conflicts {
            drawn.extend(dice.pick(choice.alternatives));
        }
    }
    // LLVM takes no allocator but the fast one there.
    if drawn.contains(&"-O0") {
        drawn.retain(|option| !option.starts_with("-regalloc="));
    }
    drawn
}

fn draw_attributes(dice: &mut Dice, target: Target) -> Vec<&'static str> {
    let usual = dice.pick(options::ATTRIBUTES);
    let rare = dice
        .pick(target.recipe().instrumentation)
        .filter(|_| dice.chance(options::OFTEN));
    usual.into_iter().chain(rare).copied().collect()
}

fn draw_slice(dice: &mut Dice, scenario: Scenario) -> Slice {
    let cut = Fraction::draw(dice);
    let definition = scenario.definition();
    let (start, stops) = if dice.chance(STAGED) && !definition.generic {
        (
            Some(Fraction::draw(dice)),
            &[Stop::AfterOnePass, Stop::Anywhere, Stop::End][..],
        )
    } else {
        (None, definition.stops)
    };
    let stop = *dice.pick(stops).unwrap_or(&Stop::End);
    Slice { start, stop, cut }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_allocator_is_chosen_at_o0() {
        let menu = Menu::new(&Target::all(), &Scenario::all()).unwrap();
        let draw = |seed| {
            let bytes = Dice::new(&[seed]).bytes(Setup::BYTES);
            Setup::draw(&mut Unstructured::new(&bytes), &menu).options
        };
        let unoptimised: Vec<_> = (0..20_000)
            .map(draw)
            .filter(|options| options.contains(&"-O0"))
            .collect();
        assert!(unoptimised.len() > 500);
        assert!(!unoptimised.concat().contains(&"-regalloc=basic"));
    }
}
