//! What the functions of a batch share: one random configuration, as in swarm testing.

use arbitrary::Unstructured;

use crate::feature::Feature;
use crate::{Dialect, Dice, ExtraIdioms, Fraction, Menu, Scenario, Slice, Stop, Target, options};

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
/// How often a setup of a varied menu leaves the subtargets and probes of its recipe.
const VARIED: f64 = 0.7;
/// Without this flag, the `kcfi` pass does nothing. Debug information takes the low numbers.
const KCFI_FLAG: &str = "!llvm.module.flags = !{!9000}\n!9000 = !{i32 4, !\"kcfi\", i32 1}\n";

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
    variation: Option<Dice>,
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
        let (dialect, scenario) = menu.draw(&mut of_dialect);
        let target = dialect.target;
        let features = draw_features(&mut of_features, scenario);
        let mut setup = Setup {
            dialect,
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
            variation: (menu.is_varied
                && scenario.suits_any_subtarget()
                && of_dialect.chance(VARIED))
            .then_some(of_dialect),
        };
        setup.suit_target();
        setup
    }

    /// Dice for choosing, in place of its dialect, one of those that only the LLVM under test can
    /// name. The choice goes to [`Setup::on`].
    pub fn variation(&self) -> Option<Dice> {
        self.variation.clone()
    }

    /// The same with other dice for its variation, if it has one.
    #[must_use]
    pub fn varied_by(self, dice: Dice) -> Setup {
        let variation = self.variation.as_ref().map(|_| dice);
        Setup { variation, ..self }
    }

    /// The same on another dialect of its target, with no variation left.
    #[must_use]
    pub fn on(&self, dialect: Dialect) -> Setup {
        let mut setup = Setup {
            dialect,
            variation: None,
            ..self.clone()
        };
        let others = setup.features.iter().map(|&(_, weight)| weight).sum();
        match dialect.extra_idioms() {
            ExtraIdioms::None => {}
            ExtraIdioms::Vectors(_) => setup.features.push((Feature::Vector, others)),
            _ => setup.features.push((Feature::Extra, others)),
        }
        // Instrumentation depends on the system.
        if dialect.triple() != dialect.target.triple() {
            setup.attributes.truncate(1);
        }
        setup.suit_target();
        setup
    }

    /// The same without what leaves a function with no one meaning, or needs a runtime.
    #[must_use]
    pub fn runnable(&self) -> Setup {
        use Feature::*;
        let has_scalable_vectors = self.dialect.target.recipe().has_vector_lengths;
        let mut setup = self.on(self.dialect);
        setup.features.retain(|&(feature, _)| match feature {
            Frame | DynamicFrame | Lifetime | Constraint => false,
            // Such a loop ends on any condition, which mostly does not change.
            LoopHeader | Irreducible | BackEdge => false,
            Vector | TupleMemory | Sequence | Insert | Extract | Undef => !has_scalable_vectors,
            Kernel | TargetSpecific | Extra => true,
            _ => !feature.is_exotic(),
        });
        setup.attributes.truncate(1);
        setup
    }

    fn suit_target(&mut self) {
        let recipe = self.dialect.target.recipe();
        let alien = if self.dialect.has_funclets() {
            Feature::Exception
        } else {
            Feature::Funclet
        };
        self.features.retain(|&(feature, _)| feature != alien);
        if self.has(Feature::Kernel) {
            self.options.extend(recipe.pipeliner);
        }
        // Later on, other back ends keep state that MIR does not hold. That is for `split` to find.
        if !recipe.is_tuned {
            self.slice.start = None;
        }
    }

    /// The IR that its functions share.
    pub fn prelude(&self) -> String {
        self.dialect.prelude()
            + &self.dialect.extra_idioms().remark()
            + if self.has(Feature::CheckedCall) {
                KCFI_FLAG
            } else {
                ""
            }
    }

    /// Whether its functions can be taken as far as assembly. MIR does not hold the tables that a
    /// funclet is printed with, nor on some targets all of a jump table.
    pub fn can_be_printed(&self) -> bool {
        let loses_jump_tables = self.dialect.target.recipe().loses_jump_tables;
        !(self.has(Feature::Funclet) || loses_jump_tables && self.has(Feature::Switch))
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

    /// One under which no step is taken.
    pub(crate) fn idle(dialect: Dialect) -> Setup {
        Setup {
            dialect,
            scenario: Scenario::all()[0],
            options: Vec::new(),
            slice: Slice {
                start: None,
                stop: Stop::End,
                cut: Fraction(0),
            },
            size: 0,
            features: Vec::new(),
            attributes: vec!["nounwind"],
            kill_flags: false,
            variation: None,
        }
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
    for choice in options::COMMON.iter().chain(&target.recipe().options) {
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
