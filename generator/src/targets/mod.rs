//! The targets. Each is one recipe, which holds only what its LLVM cannot be asked, and one row here.

mod aarch64;
mod amdgpu;
mod riscv64;
mod thumb2;
mod x86_64;

use std::fmt;

use crate::Probes;
use crate::options::Choice;
use crate::probes::Width;

const TABLE: &[Recipe] = &[
    x86_64::RECIPE,
    aarch64::RECIPE,
    thumb2::RECIPE,
    amdgpu::RECIPE,
    riscv64::RECIPE,
];

pub(crate) struct Recipe {
    name: &'static str,
    architecture: &'static str,
    pub(crate) triple: &'static str,
    pub(crate) subtargets: &'static [Subtarget],
    /// An instruction with side effects and no other, to hang implicit uses on.
    pub(crate) nop: &'static str,
    /// `-stress-regalloc`, at limits that leave enough for nearly every instruction.
    pub(crate) stress: &'static [&'static str],
    pub(crate) options: &'static [Choice],
    /// The probes that only this target has.
    pub(crate) probes: fn(&mut Probes),
    /// Registers for inline assembly to clobber, in groups.
    pub(crate) clobbers: &'static [&'static str],
    /// The constraint for a register that holds an `i32`.
    pub(crate) constraints: &'static [&'static str],
    /// Parts that an instruction can write alone, though selection never inserts one: the class of
    /// the whole, the index, and the class of the part.
    pub(crate) partial_writes: &'static [[&'static str; 3]],
    /// Attributes that every function and call needs.
    pub(crate) attributes: &'static str,
    /// Attributes that a function may have, each of which wakes a pass that is otherwise idle.
    pub(crate) instrumentation: &'static [&'static str],
    pub(crate) pointers: &'static [&'static str],
    pub(crate) stack_space: u32,
    /// On a target whose threads can branch apart, whether a class has a value for each thread.
    pub(crate) is_per_thread: Option<fn(&str) -> bool>,
}

const USUAL: Recipe = Recipe {
    name: "",
    architecture: "",
    triple: "",
    subtargets: &[],
    nop: "",
    stress: &[],
    options: &[],
    probes: |_| {},
    clobbers: &[],
    constraints: &["r"],
    partial_writes: &[],
    attributes: "",
    instrumentation: &[],
    pointers: &["ptr"],
    stack_space: 0,
    is_per_thread: None,
};

pub(crate) struct Subtarget {
    pub(crate) flags: &'static str,
    pub(crate) vectors: &'static [Width],
    /// Whether it computes with `half`.
    pub(crate) half: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target(usize);

impl Target {
    pub fn all() -> Vec<Target> {
        (0..TABLE.len()).map(Target).collect()
    }

    pub fn named(name: &str) -> Option<Target> {
        TABLE
            .iter()
            .position(|recipe| recipe.name == name)
            .map(Target)
    }

    pub fn name(self) -> &'static str {
        self.recipe().name
    }

    /// Whether its back end is among those that `llc --version` lists.
    pub fn is_among(self, architectures: &[String]) -> bool {
        architectures
            .iter()
            .any(|name| name == self.recipe().architecture)
    }

    pub(crate) fn recipe(self) -> &'static Recipe {
        &TABLE[self.0]
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
