//! What probes must know of a subtarget.

use super::Width;

#[derive(Clone, Debug)]
pub(crate) struct Profile {
    pub(crate) vectors: Vec<Width>,
    /// Whether it computes with `half`.
    pub(crate) half: bool,
    /// The types of pointers to data. Globals are behind the first.
    pub(crate) pointers: &'static [&'static str],
    pub(crate) stack_space: u32,
    /// Registers for inline assembly to clobber, in groups.
    pub(crate) clobbers: Vec<String>,
    /// The constraints for a register that holds an `i32`.
    pub(crate) constraints: &'static [&'static str],
    /// Attributes that every function and call needs.
    pub(crate) attributes: &'static str,
    /// Whether its threads can branch apart.
    pub(crate) diverges: bool,
}
