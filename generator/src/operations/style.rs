//! What the functions of one batch share.

use mirfuzz_ir::{Attribute, Attributes, Module, Type};

use super::{Pair, types};
use crate::{Dice, Target};

const CONVENTIONS: &[&str] = &[
    "fastcc",
    "fastcc",
    "coldcc",
    "preserve_mostcc",
    "swiftcc",
    "tailcc",
];
const OTHER_CONVENTION: f64 = 0.1;
const SIZE_ATTRIBUTES: &[&str] = &["", "", "", "", "", "optsize", "minsize optsize"];

#[derive(Clone, Debug)]
pub struct Style {
    /// The floats that an operation may convert to and from.
    pub floats: Vec<Type>,
    pub convention: Option<&'static str>,
    /// Those of the turn. Each leads a function, and any of their operations may stand beside it.
    pub pairs: Vec<Pair>,
    pub(super) pointer: Type,
    pub(super) attributes: Attributes,
}

impl Style {
    pub fn draw(target: Target, pairs: Vec<Pair>, dice: &mut Dice) -> Style {
        let recipe = target.recipe();
        let (pointer, size) = (
            dice.pick(recipe.pointers).unwrap_or(&"ptr"),
            dice.pick(SIZE_ATTRIBUTES).unwrap_or(&""),
        );
        let module = Module::parse(&format!(
            "declare {pointer} @f() nounwind {size} {}",
            recipe.attributes
        ));
        let declared = module.functions().next();
        Style {
            floats: types::floats(target),
            convention: dice
                .pick(CONVENTIONS)
                .copied()
                .filter(|_| dice.chance(OTHER_CONVENTION)),
            pairs,
            pointer: declared.map_or(Type::POINTER, |function| function.result.clone()),
            attributes: declared
                .map(|function| function.attributes.clone())
                .unwrap_or_default(),
        }
    }

    pub(super) fn prefix(&self) -> Attributes {
        Attributes(Vec::from_iter(
            self.convention.map(|name| Attribute::Word(name.into())),
        ))
    }
}
