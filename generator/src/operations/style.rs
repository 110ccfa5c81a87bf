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
    "swifttailcc",
];
const OTHER_CONVENTION: f64 = 0.1;
/// Each wakes a pass that is otherwise idle. A recipe may have more.
const INSTRUMENTATION: &[&str] = &[
    r#""function-instrument"="xray-always""#,
    r#""frame-pointer"="all""#,
    "uwtable",
];
const INSTRUMENTED: f64 = 0.2;
const SIZE_ATTRIBUTES: &[&str] = &["", "", "", "", "", "optsize", "minsize optsize"];

#[derive(Clone, Debug)]
pub struct Style {
    /// The floats that an operation may convert to and from.
    pub floats: Vec<Type>,
    pub convention: Option<&'static str>,
    /// An attribute of each function.
    pub instrumentation: Option<&'static str>,
    /// Whether the stack is in the address space that `alloca` takes for granted.
    pub(super) has_plain_stack: bool,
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
            instrumentation: dice
                .pick(&[INSTRUMENTATION, recipe.instrumentation].concat())
                .copied()
                .filter(|one| {
                    !one.contains("target-features")
                        && !one.contains("size")
                        && dice.chance(INSTRUMENTED)
                }),
            has_plain_stack: recipe.pointers == ["ptr"],
            pairs,
            pointer: declared.map_or(Type::POINTER, |function| function.result.clone()),
            attributes: declared
                .map(|function| function.attributes.clone())
                .unwrap_or_default(),
        }
    }

    /// The declarations that its functions share. These have the form that every release reads.
    pub const PRELUDE: &str = "declare void @llvm.lifetime.start.p0(i64, ptr)\ndeclare void @llvm.lifetime.end.p0(i64, ptr)\n";

    pub(super) fn attributes(&self) -> Attributes {
        let module = Module::parse(&format!(
            "declare void @f() {}",
            self.instrumentation.unwrap_or_default()
        ));
        Attributes(
            self.attributes
                .0
                .iter()
                .chain(
                    module
                        .functions()
                        .flat_map(|function| &function.attributes.0),
                )
                .cloned()
                .collect(),
        )
    }

    pub(super) fn prefix(&self) -> Attributes {
        Attributes(Vec::from_iter(
            self.convention.map(|name| Attribute::Word(name.into())),
        ))
    }
}
