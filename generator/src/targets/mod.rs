//! The targets. A built-in one is a row here, and a file if its recipe has more to say than a row.

mod aarch64;
mod amdgpu;
mod recipe;
mod riscv64;
mod thumb2;
mod x86_64;

use std::fmt;
use std::str::FromStr;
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

/// Each recipe stays in memory, so their length is bounded.
const LONGEST_TRIPLE: usize = 100;

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is neither a target's name nor a triple")]
pub struct NoTriple(String);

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

    pub fn is_built_in(self) -> bool {
        self.0 < TABLE.len()
    }

    /// Whether its back end is among those that `llc --version` lists. Of a triple with no recipe
    /// only `llc` can tell, so that is taken to be.
    pub fn is_among(self, architectures: &[String]) -> bool {
        let backends = self.recipe().backends;
        backends.is_empty() || architectures.iter().any(|name| backends.contains(&&**name))
    }

    pub(crate) fn recipe(self) -> &'static Recipe {
        RECIPES.read().unwrap_or_else(PoisonError::into_inner)[self.0]
    }
}

/// A built-in target's name, or any triple.
impl FromStr for Target {
    type Err = NoTriple;

    fn from_str(text: &str) -> Result<Target, NoTriple> {
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        if !text.starts_with(char::is_alphabetic)
            || !text.chars().all(is_allowed)
            || text.len() > LONGEST_TRIPLE
        {
            return Err(NoTriple(text.to_owned()));
        }
        let mut recipes = RECIPES.write().unwrap_or_else(PoisonError::into_inner);
        let is_it = |recipe: &&Recipe| recipe.name == text || recipe.triple == text;
        if let Some(known) = recipes.iter().position(is_it) {
            return Ok(Target(known));
        }
        let recipe = recipe_for(text, &recipes[..TABLE.len()]);
        recipes.push(Box::leak(Box::new(recipe)));
        Ok(Target(recipes.len() - 1))
    }
}

/// That of a built-in relative, if there is one. Its subtargets are for its own architecture only.
fn recipe_for(triple: &str, built_in: &[&Recipe]) -> Recipe {
    let architecture = |triple: &str| triple.split('-').next().map(str::to_owned);
    let twin = built_in
        .iter()
        .find(|recipe| architecture(&recipe.triple) == architecture(triple));
    if let Some(twin) = twin {
        let flags: Vec<_> = twin.subtargets.iter().map(|one| one.flags).collect();
        return twin.on(triple, triple, &flags);
    }
    let is_related = |recipe: &&&Recipe| recipe.relatives.iter().any(|one| triple.starts_with(one));
    match built_in.iter().find(is_related) {
        Some(relative) => relative.on(triple, triple, &[""]),
        None => Recipe::new(triple, triple),
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Target {
        text.parse().unwrap()
    }

    #[test]
    fn a_triple_is_one_target() {
        assert_eq!(parse("aarch64-unknown-linux-gnu"), parse("aarch64"));
        assert_eq!(parse("toy-none-elf"), parse("toy-none-elf"));
        assert!(!Target::all().contains(&parse("toy-none-elf")));
    }

    #[test]
    fn a_triple_gets_the_recipe_of_its_relative() {
        for triple in ["amdgpu9.00-amd-amdhsa", "amdgcn-amd-amdpal"] {
            assert_eq!(parse(triple).recipe().family, "amdgpu");
            assert!(parse(triple).is_among(&["amdgpu".to_owned()]));
        }
        // That triple names its CPU.
        assert_eq!(
            parse("amdgpu9.00-amd-amdhsa").recipe().subtargets[0].flags,
            ""
        );
    }

    #[test]
    fn a_triple_is_one_plain_word() {
        for text in ["", "-o", "x86_64 -o x", "../x", "é", &"x".repeat(101)] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }
}
