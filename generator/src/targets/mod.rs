//! The built-in targets. Each is one recipe, and one row here.

mod aarch64;
mod amdgpu;
mod recipe;
mod riscv64;
mod thumb2;
mod x86_64;

use std::fmt;
use std::sync::{LazyLock, PoisonError, RwLock};

use recipe::{Recipe, Subtarget};

const TABLE: &[fn() -> Recipe] = &[
    x86_64::recipe,
    aarch64::recipe,
    thumb2::recipe,
    amdgpu::recipe,
    riscv64::recipe,
];

/// Those of the table, and then those made at run time. Each lasts as long as the process, so that
/// a [`Target`] can be copied and its names are `'static`.
static RECIPES: LazyLock<RwLock<Vec<&'static Recipe>>> = LazyLock::new(|| {
    let recipes = TABLE.iter().map(|recipe| &*Box::leak(Box::new(recipe())));
    RwLock::new(recipes.collect())
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target(usize);

impl Target {
    /// The built-in ones.
    pub fn all() -> Vec<Target> {
        (0..TABLE.len()).map(Target).collect()
    }

    /// The built-in one of that name.
    pub fn named(name: &str) -> Option<Target> {
        Target::all()
            .into_iter()
            .find(|target| target.name() == name)
    }

    pub fn name(self) -> &'static str {
        &self.recipe().name
    }

    pub fn triple(self) -> &'static str {
        &self.recipe().triple
    }

    /// Whether its back end is among those that `llc --version` lists.
    pub fn is_among(self, architectures: &[String]) -> bool {
        let backends = self.recipe().backends;
        architectures.iter().any(|name| backends.contains(&&**name))
    }

    pub(crate) fn recipe(self) -> &'static Recipe {
        RECIPES.read().unwrap_or_else(PoisonError::into_inner)[self.0]
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
