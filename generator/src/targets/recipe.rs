//! What mirfuzz knows of a target beyond what its LLVM can be asked.

use mirfuzz_mir::target::Description;

use crate::Setup;
use crate::options::{Choice, FRAME_POINTER};
use crate::probes::{F16, F32, F64, I32, I64, ProbeList, Profile, Width, stack_space};

#[derive(Clone)]
pub(crate) struct Recipe {
    pub(crate) name: String,
    pub(crate) triple: String,
    /// Each name that `llc --version` has had for its back end.
    pub(crate) backends: &'static [&'static str],
    /// How the other triples start that the recipe holds for.
    pub(crate) relatives: &'static [&'static str],
    /// The built-in target that it is, or is a relative of.
    pub(crate) family: &'static str,
    /// Whether its probes and options were chosen for it, and their findings read. Such a target is
    /// drawn more often, has generic MIR too, and its idioms need no trial.
    pub(crate) is_tuned: bool,
    /// New ones go last, since stored inputs count them.
    pub(crate) subtargets: Vec<Subtarget>,
    /// An instruction with side effects and no other, to hang implicit uses on. Empty inline
    /// assembly will do, but some passes stop at that.
    pub(crate) nop: Option<&'static str>,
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
    /// Takes out of a setup what LLVM cannot resume from MIR.
    pub(crate) restrict: fn(&mut Setup),
}

#[derive(Clone)]
pub(crate) struct Subtarget {
    pub(crate) flags: &'static str,
    /// None for those that are legal.
    pub(crate) types: Option<Types>,
}

/// The types to probe besides integers, `float` and `double`.
#[derive(Clone, Copy)]
pub(crate) struct Types {
    vectors: &'static [Width],
    half: bool,
}

impl Subtarget {
    pub(super) fn new(flags: &'static str) -> Subtarget {
        Subtarget { flags, types: None }
    }

    /// With vectors of these widths.
    pub(super) fn with(flags: &'static str, vectors: &'static [Width]) -> Subtarget {
        let half = false;
        let types = Some(Types { vectors, half });
        Subtarget { flags, types }
    }

    pub(super) fn and_half(mut self) -> Subtarget {
        self.types.iter_mut().for_each(|types| types.half = true);
        self
    }
}

impl Recipe {
    /// One that says nothing.
    pub(super) fn new(name: &str, triple: &str) -> Recipe {
        Recipe {
            name: name.to_owned(),
            triple: triple.to_owned(),
            backends: &[],
            relatives: &[],
            family: "",
            is_tuned: false,
            subtargets: vec![Subtarget::new("")],
            nop: None,
            // A limit holds for each class, so the same ones suit all targets.
            stress: &[
                "-stress-regalloc=6",
                "-stress-regalloc=8",
                "-stress-regalloc=12",
            ],
            options: vec![FRAME_POINTER],
            probes: |_| {},
            clobbers: &[],
            constraints: &["r"],
            partial_writes: &[],
            attributes: "",
            instrumentation: &[],
            pointers: &["ptr"],
            stack_space: 0,
            is_per_thread: None,
            restrict: |_| {},
        }
    }

    /// The start of a tuned one.
    pub(super) fn tuned(name: &'static str, triple: &str) -> Recipe {
        Recipe {
            family: name,
            is_tuned: true,
            ..Recipe::new(name, triple)
        }
    }

    /// This one on a related triple. Instrumentation is left out, since it depends on the system.
    pub(super) fn on(&self, name: &str, triple: &str, subtargets: &[&'static str]) -> Recipe {
        Recipe {
            name: name.to_owned(),
            triple: triple.to_owned(),
            relatives: &[],
            is_tuned: false,
            subtargets: subtargets.iter().copied().map(Subtarget::new).collect(),
            instrumentation: &[],
            ..self.clone()
        }
    }

    /// What the recipe says of a subtarget, and for the rest what its `tables` say.
    pub(crate) fn profile(&self, flags: &str, tables: Option<&Description>) -> Profile {
        let mut profile = Profile {
            words: [I32, I64],
            floats: vec![F32, F64],
            vectors: Vec::new(),
            pointers: self.pointers,
            stack_space: tables.map_or(self.stack_space, stack_space),
            clobbers: self.clobbers.iter().map(|&group| group.into()).collect(),
            constraints: self.constraints,
            attributes: self.attributes,
            diverges: self.is_per_thread.is_some(),
            // Those with a recipe pass a probe's operands in registers.
            fenced: self.nop.is_none(),
        };
        let mut subtargets = self.subtargets.iter();
        let subtarget = subtargets.find(|subtarget| subtarget.flags == flags);
        match (subtarget.and_then(|subtarget| subtarget.types), tables) {
            (Some(Types { vectors, half }), _) => {
                profile.floats.extend(half.then_some(F16));
                profile.set_vectors(vectors);
            }
            (None, Some(tables)) => profile.derive_types(tables),
            (None, None) => {}
        }
        if let Some(tables) = tables.filter(|_| self.clobbers.is_empty()) {
            profile.derive_clobbers(tables);
        }
        profile
    }
}
