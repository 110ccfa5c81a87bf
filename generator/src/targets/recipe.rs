//! What mirfuzz knows of a target beyond what its LLVM can be asked.

use crate::options::Choice;
use crate::probes::{ProbeList, Profile, Width};

#[derive(Clone)]
pub(crate) struct Recipe {
    pub(crate) name: String,
    pub(crate) triple: String,
    /// Each name that `llc --version` has had for its back end.
    pub(crate) backends: &'static [&'static str],
    /// New ones go last, since stored inputs count them.
    pub(crate) subtargets: Vec<Subtarget>,
    /// An instruction with side effects and no other, to hang implicit uses on.
    pub(crate) nop: &'static str,
    /// `-stress-regalloc`, at limits that leave enough for nearly every instruction.
    pub(crate) stress: &'static [&'static str],
    pub(crate) options: Vec<Choice>,
    /// The probes that only this target has.
    pub(crate) probes: fn(&mut ProbeList),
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

#[derive(Clone)]
pub(crate) struct Subtarget {
    pub(crate) flags: &'static str,
    pub(crate) vectors: &'static [Width],
    /// Whether it computes with `half`.
    pub(crate) half: bool,
}

impl Recipe {
    pub(super) fn new(name: &str, triple: &str) -> Recipe {
        Recipe {
            name: name.to_owned(),
            triple: triple.to_owned(),
            backends: &[],
            subtargets: Vec::new(),
            nop: "",
            stress: &[],
            options: Vec::new(),
            probes: |_| {},
            clobbers: &[],
            constraints: &["r"],
            partial_writes: &[],
            attributes: "",
            instrumentation: &[],
            pointers: &["ptr"],
            stack_space: 0,
            is_per_thread: None,
        }
    }

    pub(crate) fn profile(&self, flags: &str) -> Profile {
        let mut subtargets = self.subtargets.iter();
        let subtarget = subtargets.find(|subtarget| subtarget.flags == flags);
        Profile {
            vectors: subtarget.map_or(Vec::new(), |subtarget| subtarget.vectors.to_vec()),
            half: subtarget.is_some_and(|subtarget| subtarget.half),
            pointers: self.pointers,
            stack_space: self.stack_space,
            clobbers: self.clobbers.iter().map(|&group| group.into()).collect(),
            constraints: self.constraints,
            attributes: self.attributes,
            diverges: self.is_per_thread.is_some(),
        }
    }
}
