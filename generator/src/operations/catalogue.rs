//! All operations, and the order in which they meet all types.

use mirfuzz_ir::{Module, Operand, Type};

use super::builder::Builder;
use super::template::Template;
use super::{Inquiry, Style, control, instructions, learning, memory, types};
use crate::{Dice, Target};

/// A turn has all pairs of so many operations and types. About half of those exist, which fills a batch.
const OPERATIONS_IN_TURN: usize = 16;
const TYPES_IN_TURN: usize = 12;
/// How often an operation comes in a sweep. Most combines and patterns start from an instruction.
const INSTRUCTION_WEIGHT: usize = 8;
const INTRINSIC_WEIGHT: usize = 4;
/// These come once. They are a third of all, and most back ends turn them into the plain ones at once.
pub(super) const FAMILIES: [&str; 3] = [
    "llvm.vp.",
    "llvm.experimental.vp.",
    "llvm.experimental.constrained.",
];

/// So do the intrinsics with these words, which become a call of a library or a loop in shared code.
const EXPANDED: &str = "fix experimental matrix sin cos tan asin acos atan atan2 sinh cosh tanh sincos \
    sincospi exp exp2 exp10 log log2 log10 pow powi modf frexp ldexp lrint llrint lround llround";

/// Only where vectors have a length of their own do front ends make predicated operations. Elsewhere
/// they come in one sweep of so many.
const PREDICATED_SWEEP: u64 = 4;

/// Builds an operation around a type, if it has a form for that.
type Build = fn(&mut Builder<'_>, &Type) -> Option<Operand>;

const IRREGULAR: &[Build] = &[
    instructions::bitcast,
    instructions::bitcast,
    instructions::shuffle,
    instructions::shuffle,
    instructions::shuffle,
    memory::load,
    memory::store,
    memory::reinterpret,
    memory::update,
    memory::update,
    memory::exchange,
    memory::element_address,
    memory::fence,
    control::branch,
    control::switch,
    control::repeat,
    control::call,
    control::set_jump,
    control::far_branch,
];

#[derive(Debug)]
pub(super) enum Operation {
    Forms(Vec<Template>),
    Irregular(Build),
}

#[derive(Debug)]
pub struct Catalogue {
    /// The instructions come first.
    pub(super) operations: Vec<Operation>,
    pub(super) instructions: usize,
    /// Indices of operations, some more than once.
    swept: Vec<usize>,
}

/// An operation, and the type that it works on.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    pub(super) operation: usize,
    pub(super) ty: Type,
}

/// A place in an endless series of sweeps, each of which deals out all pairs in another order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Turn {
    pub series: u64,
    pub number: u64,
}

fn weight(intrinsic: &str) -> usize {
    let is_expanded = |word: &str| EXPANDED.split(' ').any(|own| own == word);
    let is_seldom = FAMILIES.iter().any(|family| intrinsic.starts_with(family))
        || intrinsic.split('.').any(is_expanded);
    // One that comes in a form for each factor is one operation.
    let is_of_series = (intrinsic.strip_suffix(|c: char| c.is_ascii_digit()))
        .is_some_and(|series| series.contains(".vector."));
    match is_seldom || is_of_series {
        true => 1,
        false => INTRINSIC_WEIGHT,
    }
}

/// With instructions alone.
impl Default for Catalogue {
    fn default() -> Catalogue {
        let regular = instructions::templates().into_iter().map(Operation::Forms);
        let operations =
            Vec::from_iter(regular.chain(IRREGULAR.iter().copied().map(Operation::Irregular)));
        let instructions = operations.len();
        Catalogue {
            operations,
            instructions,
            swept: Vec::from_iter(0..instructions).repeat(INSTRUCTION_WEIGHT),
        }
    }
}

impl Catalogue {
    /// What `--scenario` calls its functions.
    pub const SCENARIO: &str = "operations";

    /// With those of `intrinsics` that `llvm` has a form of.
    pub fn learn<I: Inquiry>(intrinsics: &[&str], llvm: &I) -> Result<Catalogue, I::Error> {
        let (mut catalogue, templates) =
            (Catalogue::default(), learning::templates(intrinsics, llvm)?);
        for forms in templates.chunk_by(|one, other| one.callee == other.callee) {
            let weight = weight(forms[0].name().unwrap_or_default());
            (catalogue.swept).extend(std::iter::repeat_n(catalogue.operations.len(), weight));
            catalogue.operations.push(Operation::Forms(forms.to_vec()));
        }
        Ok(catalogue)
    }

    pub fn intrinsics(&self) -> impl Iterator<Item = &str> {
        self.operations
            .iter()
            .filter_map(|operation| operation.forms().first()?.name())
    }

    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        self.operations.iter().flat_map(Operation::forms)
    }

    /// After so many turns, each operation has met each type.
    pub fn turns_in_sweep(&self, target: Target) -> u64 {
        (self.swept.len().div_ceil(OPERATIONS_IN_TURN)
            * types::swept(target).len().div_ceil(TYPES_IN_TURN)) as u64
    }

    /// The pairs of one turn, of which some may not exist. The first turns of a sweep have all
    /// operations and all types between them.
    pub fn turn(&self, target: Target, Turn { series, number }: Turn) -> Vec<Pair> {
        let turns = self.turns_in_sweep(target);
        let (mut dice, place) = (
            Dice::new(&[series, number / turns]),
            (number % turns) as usize,
        );
        let (mut operations, mut types) = (self.swept.clone(), types::swept(target));
        dice.shuffle(&mut operations);
        dice.shuffle(&mut types);
        let (rows, columns) = (
            Vec::from_iter(operations.chunks(OPERATIONS_IN_TURN)),
            Vec::from_iter(types.chunks(TYPES_IN_TURN)),
        );
        let row = place % rows.len();
        let types = columns[(row + place / rows.len()) % columns.len()];
        let has_predicated = target.recipe().has_vector_lengths
            || number / turns % PREDICATED_SWEEP == PREDICATED_SWEEP - 1;
        let is_due = |&&index: &&usize| {
            has_predicated
                || !self.operations[index]
                    .forms()
                    .iter()
                    .any(|form| form.name().is_some_and(|name| name.contains(".vp.")))
        };
        let pairs = rows[row].iter().filter(is_due).flat_map(|&operation| {
            types.iter().map(move |ty| Pair {
                operation,
                ty: ty.clone(),
            })
        });
        pairs.collect()
    }

    /// A function around `pair`, with the declarations that it needs. None if there is no such pair.
    pub fn generate(&self, style: &Style, pair: &Pair, name: &str, dice: Dice) -> Option<Module> {
        Builder::new(self, style, name, dice).around(pair)
    }

    /// The operation of `pair` and nothing else.
    pub fn bare(&self, style: &Style, pair: &Pair) -> Option<Module> {
        Builder::new(self, style, "f", Dice::new(&[]))
            .bare()
            .around(pair)
    }
}

impl Operation {
    pub(super) fn forms(&self) -> &[Template] {
        match self {
            Operation::Forms(forms) => forms,
            Operation::Irregular(_) => &[],
        }
    }

    pub(super) fn is_strict(&self) -> bool {
        self.forms().iter().any(Template::is_strict)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_sweep_has_each_pair() {
        let (catalogue, target) = (Catalogue::default(), Target::tuned()[0]);
        let turns = (0..catalogue.turns_in_sweep(target)).map(|number| Turn { series: 7, number });
        let pairs = turns
            .flat_map(|turn| catalogue.turn(target, turn))
            .map(|pair| (pair.operation, pair.ty));
        let types = HashSet::<_>::from_iter(types::swept(target));
        assert_eq!(
            HashSet::<_>::from_iter(pairs).len(),
            catalogue.operations.len() * types.len()
        );
    }
}
