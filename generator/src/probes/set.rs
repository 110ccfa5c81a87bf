//! All probes of one dialect.

use std::collections::HashMap;

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, Instruction, Register, RegisterFlags};

use super::{Probe, ProbeList, Purpose, VECTORS_IN_A_PART, legal_vectors};
use crate::feature::Feature;
use crate::{Call, Dialect, Supplement};

/// Beside a supplement, which is what its dialect is for, one in so many common probes is enough.
const THINNING: usize = 5;

#[derive(Debug)]
pub struct Probes {
    pub(crate) dialect: Dialect,
    probes: ProbeList,
}

impl Probes {
    /// The declarations that probes and generated functions refer to.
    pub fn prelude(dialect: Dialect) -> String {
        let pointer = dialect.target.recipe().pointers[0];
        let space = pointer.trim_start_matches("ptr");
        let handler = match dialect.has_funclets() {
            true => "declare i32 @__CxxFrameHandler3(...)\n",
            false => "",
        };
        format!(
            "@data = external dso_local{space} global [64 x i64]\ndeclare hidden void @callee()\n{handler}"
        )
    }

    /// From its recipe alone, which is enough for a tuned target.
    pub fn new(dialect: Dialect) -> Probes {
        Probes::with_tables(dialect, None)
    }

    /// For the types and registers that the subtarget's tables show, where its recipe names none.
    pub fn described(dialect: Dialect, tables: &Description) -> Probes {
        Probes::with_tables(dialect, Some(tables))
    }

    /// How many parts [`Supplement::Vectors`] has on a subtarget.
    pub fn vector_parts(tables: &Description) -> usize {
        legal_vectors(tables).len().div_ceil(VECTORS_IN_A_PART)
    }

    fn with_tables(dialect: Dialect, tables: Option<&Description>) -> Probes {
        let recipe = dialect.target.recipe();
        let mut profile = recipe.profile(dialect, tables);
        let mut kept_whole = None;
        if let (Supplement::Vectors(part), Some(tables)) = (dialect.supplement(), tables) {
            let vectors = legal_vectors(tables)
                .into_iter()
                .skip(part * VECTORS_IN_A_PART);
            profile.vectors = vectors.take(VECTORS_IN_A_PART).collect();
            kept_whole = Some(Feature::Vector);
        }
        let mut probes = ProbeList::common(profile, dialect.generic);
        (recipe.probes)(&mut probes);
        if dialect.supplement() != Supplement::None {
            let mut seen: HashMap<Feature, usize> = HashMap::new();
            probes.list.retain(|probe| match probe.purpose.feature() {
                Some(Feature::Peculiar) => false,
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

    /// Adds a probe of the supplement. Its `body` reads the [parameters](Probes::parameter), and
    /// defines `%r` unless its result is `void`.
    pub fn add(&mut self, result: &str, parameters: &[String], body: &str) {
        self.probes.add(Feature::Borrowed, result, parameters, body);
    }

    pub fn parameter(index: usize) -> String {
        ProbeList::parameter(index)
    }

    /// The probes of the supplement that a program could hold.
    pub fn calls(&self) -> Vec<Call> {
        let is_borrowed = |probe: &&Probe| probe.purpose.feature() == Some(Feature::Borrowed);
        let borrowed = self.list().iter().filter(is_borrowed);
        let calls = borrowed.filter_map(|probe| Call::read(&probe.source.as_ref()?.body));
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
