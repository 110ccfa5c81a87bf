//! What mirfuzz knows of a target beyond what its LLVM can be asked.

use crate::options::{Choice, FRAME_POINTER, OUTLINER, STACK_PROBES};
use crate::probes::{ProbeList, Width};

#[derive(Clone)]
pub(crate) struct Recipe {
    pub(crate) name: String,
    pub(crate) triple: String,
    /// Each name that `llc --version` has had for its back end.
    pub(crate) backends: &'static [&'static str],
    /// How the other triples start that the recipe holds for.
    pub(crate) relatives: Vec<String>,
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
    /// Whether a probe's operands and result are in registers, so that it needs no fences.
    pub(crate) passes_in_registers: bool,
    /// `-stress-regalloc`, at limits that leave enough for nearly every instruction.
    pub(crate) stress: &'static [&'static str],
    pub(crate) options: Vec<Choice>,
    /// Turns on the software pipeliner, where that is off by default.
    pub(crate) pipeliner: Option<&'static str>,
    /// Options that change which instructions exist, as a feature does.
    pub(crate) modes: &'static [&'static str],
    /// How the names of the CPUs start that it holds for.
    pub(crate) cpus: &'static [&'static str],
    /// Features of which a machine has one at most. A CPU brings its own, and so may the triple.
    pub(crate) profiles: &'static [&'static str],
    /// Whether any set of its features is a machine that could exist.
    pub(crate) has_free_features: bool,
    /// How the names of the features start that are only ever tried one at a time.
    pub(crate) uncombined_features: &'static [&'static str],
    /// How the names of the intrinsics start that mean nothing outside of a larger pattern.
    pub(crate) unprobed_intrinsics: &'static [&'static str],
    /// How the names of the intrinsics start that mean something only in one of `modes`.
    pub(crate) modal_intrinsics: &'static [&'static str],
    /// How the names of the intrinsics start that exist only where some type is legal, and that type.
    pub(crate) typed_intrinsics: &'static [(&'static str, &'static str)],
    /// Whether its own intrinsics take no fixed vectors, and end in a scalar length.
    pub(crate) has_vector_lengths: bool,
    /// How the opcodes start that go wrong without some state that selection leaves for them.
    pub(crate) unresumable_opcodes: &'static [&'static str],
    /// How the opcodes start that begin a loop in which no other such loop may lie.
    pub(crate) unnestable_loops: &'static [&'static str],
    /// The probes that only this target has.
    pub(crate) probes: fn(&mut ProbeList),
    /// Registers for inline assembly to clobber, in groups.
    pub(crate) clobbers: &'static [&'static str],
    /// The constraint for a register that holds an `i32`.
    pub(crate) constraints: &'static [&'static str],
    /// The constraints of inline assembly that reads an `i32` and gives a condition.
    pub(crate) flag_outputs: &'static [&'static str],
    pub(crate) has_stack_maps: bool,
    /// What a triple must hold for the back end to lower `va_arg`. Elsewhere front ends expand it.
    pub(crate) va_arg_system: &'static str,
    /// How the names of the classes start whose values must stay inside of their idiom.
    pub(crate) confined_classes: &'static [&'static str],
    /// The keys of `machineFunctionInfo` that its own probes may need.
    pub(crate) function_info_keys: &'static [&'static str],
    /// The types that an intrinsic takes only from scalar registers.
    pub(crate) uniform_types: &'static [&'static str],
    /// Parts that an instruction can write alone, though selection never inserts one: the class of
    /// the whole, the index, and the class of the part.
    pub(crate) partial_writes: &'static [[&'static str; 3]],
    /// Attributes that every function and call needs.
    pub(crate) attributes: &'static str,
    /// Attributes that a function may have, each of which wakes a pass that is otherwise idle.
    pub(crate) instrumentation: &'static [&'static str],
    pub(crate) pointers: &'static [&'static str],
    /// The type of floating point that no other back end has.
    pub(crate) long_double: Option<&'static str>,
    /// On a target whose threads can branch apart, whether a class has a value for each thread.
    pub(crate) is_per_thread: Option<fn(&str) -> bool>,
    /// Whether MIR lacks something that its jump tables are printed with.
    pub(crate) loses_jump_tables: bool,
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
    pub(crate) vectors: &'static [Width],
    pub(crate) half: bool,
}

/// `flags`, with the options under which selection leaves a statepoint's values in registers.
macro_rules! with_statepoint_registers {
    ($flags:literal) => {
        concat!(
            $flags,
            " -max-registers-for-gc-values=4 -use-registers-for-deopt-values"
        )
    };
}
pub(super) use with_statepoint_registers;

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

/// The first part of a triple.
pub(super) fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or(triple)
}

impl Recipe {
    /// One that says nothing.
    pub(super) fn new(name: &str, triple: &str) -> Recipe {
        Recipe {
            name: name.to_owned(),
            triple: triple.to_owned(),
            backends: &[],
            relatives: vec![architecture(triple).to_owned()],
            family: "",
            is_tuned: false,
            subtargets: vec![Subtarget::new("")],
            nop: None,
            passes_in_registers: false,
            // A limit holds for each class, so the same ones suit all targets.
            stress: &[
                "-stress-regalloc=6",
                "-stress-regalloc=8",
                "-stress-regalloc=12",
            ],
            options: vec![FRAME_POINTER, OUTLINER],
            pipeliner: None,
            modes: &[],
            cpus: &[""],
            profiles: &[],
            has_free_features: true,
            uncombined_features: &[],
            unprobed_intrinsics: &[],
            modal_intrinsics: &[],
            typed_intrinsics: &[],
            has_vector_lengths: false,
            unresumable_opcodes: &[],
            unnestable_loops: &[],
            flag_outputs: &[],
            has_stack_maps: false,
            va_arg_system: "",
            confined_classes: &[],
            function_info_keys: &[],
            uniform_types: &[],
            probes: |_| {},
            clobbers: &[],
            constraints: &["r"],
            partial_writes: &[],
            attributes: "",
            instrumentation: &[STACK_PROBES],
            pointers: &["ptr"],
            long_double: None,
            is_per_thread: None,
            loses_jump_tables: false,
        }
    }

    /// The start of a tuned one.
    pub(super) fn tuned(name: &'static str, triple: &str) -> Recipe {
        Recipe {
            family: name,
            is_tuned: true,
            passes_in_registers: true,
            ..Recipe::new(name, triple)
        }
    }

    /// One that only names a back end, a triple and the flags of each subtarget.
    pub(super) fn plain(
        name: &'static str,
        triple: &str,
        backends: &'static [&'static str],
        subtargets: &[&'static str],
    ) -> Recipe {
        Recipe {
            backends,
            family: name,
            subtargets: subtargets.iter().copied().map(Subtarget::new).collect(),
            ..Recipe::new(name, triple)
        }
    }

    /// It also holds for the triples that start so.
    pub(super) fn and(mut self, relatives: &[&str]) -> Recipe {
        self.relatives
            .extend(relatives.iter().map(|&start| start.to_owned()));
        self
    }

    /// How well it holds for `triple`: the length of the longest relative that fits, or 0.
    pub(super) fn kinship(&self, triple: &str) -> usize {
        let triple = format!("{triple}-");
        let fitting = self
            .relatives
            .iter()
            .filter(|start| triple.starts_with(*start));
        fitting.map(String::len).max().unwrap_or(0)
    }

    /// This one on a related triple. Instrumentation is left out, since it depends on the system.
    pub(super) fn on(&self, name: &str, triple: &str, subtargets: &[&'static str]) -> Recipe {
        Recipe {
            name: name.to_owned(),
            triple: triple.to_owned(),
            is_tuned: false,
            subtargets: subtargets.iter().copied().map(Subtarget::new).collect(),
            instrumentation: &[],
            ..self.clone()
        }
    }
}
