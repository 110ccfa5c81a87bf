//! All probes of one dialect.

use std::collections::HashMap;

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, Instruction, Register, RegisterFlags};

use crate::feature::Feature;
use crate::probes::{
    F16, F32, F64, I32, I64, Probe, ProbeList, Profile, Purpose, VECTORS_IN_A_PART, code_space,
    legal_vectors, stack_space,
};
use crate::targets::{Subtarget, Types};
use crate::{Call, Dialect, ExtraIdioms};

/// Beside extra idioms, which are what their dialect is for, one in so many common probes is enough.
const THINNING: usize = 5;

#[derive(Debug)]
pub struct Probes {
    pub(crate) dialect: Dialect,
    probes: ProbeList,
}

impl Probes {
    /// For the types and registers that the subtarget's tables show, where its recipe names none.
    pub fn described(dialect: Dialect, tables: &Description) -> Probes {
        let recipe = dialect.target.recipe();
        let mut profile = profile(dialect, tables);
        let mut kept_whole = None;
        if let ExtraIdioms::Vectors(part) = dialect.extra_idioms() {
            let vectors = legal_vectors(tables)
                .into_iter()
                .skip(part * VECTORS_IN_A_PART);
            profile.vectors = vectors.take(VECTORS_IN_A_PART).collect();
            kept_whole = Some(Feature::Vector);
        }
        let mut probes = ProbeList::common(profile, dialect.generic);
        (recipe.probes)(&mut probes);
        if dialect.extra_idioms() != ExtraIdioms::None {
            let mut seen: HashMap<Feature, usize> = HashMap::new();
            probes.list.retain(|probe| match probe.purpose.feature() {
                Some(Feature::TargetSpecific) => false,
                Some(feature) if Some(feature) != kept_whole => {
                    let count = seen.entry(feature).or_default();
                    *count += 1;
                    *count % THINNING == 1
                }
                _ => true,
            });
        }
        // A GPU has no `callbr`. Elsewhere, fences keep odd types from the calling convention.
        probes.profile.fenced |= !probes.profile.diverges;
        Probes { dialect, probes }
    }

    /// How many parts [`ExtraIdioms::Vectors`] has on a subtarget.
    pub fn vector_parts(tables: &Description) -> usize {
        legal_vectors(tables).len().div_ceil(VECTORS_IN_A_PART)
    }

    /// The types of pointers to data.
    pub fn pointers(&self) -> &'static [&'static str] {
        self.probes.profile.pointers
    }

    /// The definition that [`Probes::add`] would make, under some name.
    pub fn draft(&mut self, result: &str, parameters: &[String], body: &str) -> Option<String> {
        let (length, named) = (self.probes.list.len(), self.probes.named);
        self.add(result, parameters, body);
        self.probes.named = named;
        let added = self.probes.list.drain(length..).next();
        added.map(|probe| probe.definition)
    }

    /// Adds a probe for an extra idiom. Its `body` reads the [parameters](Probes::parameter), and
    /// defines `%r` unless its result is `void`.
    pub fn add(&mut self, result: &str, parameters: &[String], body: &str) {
        self.probes.add(Feature::Extra, result, parameters, body);
    }

    pub fn parameter(index: usize) -> String {
        ProbeList::parameter(index)
    }

    /// The probes of extra idioms that a program could hold.
    pub fn calls(&self) -> Vec<Call> {
        let is_extra = |probe: &&Probe| probe.purpose.feature() == Some(Feature::Extra);
        let extra = self.list().iter().filter(is_extra);
        let calls = extra.filter_map(|probe| Call::read(&probe.source.as_ref()?.body));
        calls.collect()
    }

    pub(crate) fn list(&self) -> &[Probe] {
        &self.probes.list
    }

    /// The name and the definition of each probe, in modules. Those that not every LLVM can read
    /// are a module apart, since one bad line costs its module many runs.
    pub fn modules(&self) -> [Vec<(&str, &str)>; 2] {
        [false, true].map(|apart| {
            let members = self.probes.list.iter().filter(|probe| probe.apart == apart);
            members
                .map(|probe| (&*probe.name, &*probe.definition))
                .collect()
        })
    }

    /// Keeps of `selected` the probes for which another LLVM selects the same instructions.
    pub fn keep_alike(&self, selected: &mut Vec<Function>, others: &[Function]) {
        let others: HashMap<_, _> = others
            .iter()
            .map(|function| (&function.name, outline(function)))
            .collect();
        let is_shell = |name: &str| {
            self.probes
                .list
                .iter()
                .any(|probe| probe.name == name && matches!(probe.purpose, Purpose::Shell { .. }))
        };
        selected.retain(|function| {
            others.get(&function.name) == Some(&outline(function)) || is_shell(&function.name)
        });
    }
}

/// What the recipe says of a subtarget, and for the rest what its `tables` say.
fn profile(dialect: Dialect, tables: &Description) -> Profile {
    let recipe = dialect.target.recipe();
    let mut profile = Profile {
        words: [I32, I64],
        floats: vec![F32, F64],
        vectors: Vec::new(),
        pointers: recipe.pointers,
        stack_space: stack_space(tables),
        code_space: code_space(tables),
        clobbers: recipe.clobbers.iter().map(|&group| group.into()).collect(),
        constraints: recipe.constraints,
        attributes: recipe.attributes,
        diverges: recipe.is_per_thread.is_some(),
        fenced: !recipe.passes_in_registers,
        has_funclets: dialect.has_funclets(),
        has_stack_maps: recipe.has_stack_maps,
        has_va_arg: dialect.triple().contains(recipe.va_arg_system),
        flag_outputs: recipe.flag_outputs,
        uniform_types: recipe.uniform_types,
        legal_types: tables.legal_types.clone(),
    };
    // Every vector is legal on a GPU, and nearly all are computed lane by lane.
    let is_like =
        |subtarget: &&Subtarget| profile.diverges || subtarget.flags == dialect.subtarget();
    let subtarget = recipe.subtargets.iter().find(is_like);
    match subtarget.and_then(|subtarget| subtarget.types) {
        Some(Types { vectors, half }) => {
            profile.floats.extend(half.then_some(F16));
            profile.set_vectors(vectors);
        }
        None => profile.derive_types(tables),
    }
    if recipe.clobbers.is_empty() {
        profile.derive_clobbers(tables);
    }
    profile
}

/// The instructions, apart from the numbers of their registers and what is known of liveness.
fn outline(function: &Function) -> Vec<Instruction> {
    let plain = |instruction: &Instruction| {
        let mut plain = Instruction::new(instruction.opcode.clone(), instruction.operands.clone());
        for operand in plain.registers_mut() {
            operand.flags -= RegisterFlags::KILLED | RegisterFlags::DEAD;
            if operand.register.is_virtual() {
                operand.register = Register::None;
            }
        }
        plain
    };
    function.instructions().map(plain).collect()
}
