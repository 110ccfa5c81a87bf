//! What instruction selection was seen to do on one subtarget.

mod fences;
mod fragments;
mod idiom;
mod portable;
mod selected_probe;
mod shell;
mod sorts;
mod tuples;

use std::collections::{BTreeSet, HashMap, HashSet};

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{Function, Instruction, Operand};

use crate::feature::Feature;
use crate::probes::{Probe, Purpose, stack_space};
use crate::{Dialect, Probes};
use fragments::FRAGMENT;
pub use fragments::Fragments;
pub(crate) use idiom::{Idiom, is_gap};
use selected_probe::SelectedProbe;
pub(crate) use selected_probe::number;
pub(crate) use shell::Shell;
pub(crate) use sorts::{Fit, Sort, Sorts};
pub(crate) use tuples::{Part, Tuples};

/// How many of the shortest idioms that make a sort are kept for when one is needed.
const PRODUCERS: usize = 6;

#[derive(Clone, Debug, thiserror::Error)]
#[error("instruction selection gave no {0} to learn from")]
pub struct Unusable(&'static str);

#[derive(Debug)]
pub struct Vocabulary {
    pub(crate) sorts: Sorts,
    pub(crate) shells: Vec<Shell>,
    pub(crate) tuples: Tuples,
    /// An unconditional branch.
    pub(crate) jump: Instruction,
    pub(crate) nop: Instruction,
    pub(crate) dialect: Dialect,
    pub(crate) stack_space: u32,
    /// Attributes that a function may have, from the tests that it was learned from.
    pub(crate) attributes: Vec<String>,
    idioms: HashMap<Feature, Vec<Idiom>>,
    producers: HashMap<Sort, Vec<Idiom>>,
}

impl Vocabulary {
    /// `selected` is what LLVM made of the probes, by the pass that their dialect enters after.
    /// Any may be missing.
    pub fn learn(
        probes: &Probes,
        selected: Vec<Function>,
        target: &Description,
    ) -> Result<Vocabulary, Unusable> {
        let recipe = probes.dialect.target.recipe();
        let jump = match probes.dialect.generic {
            true => Some(Instruction::new("G_BR", [Operand::Block(0)])),
            false => find_jump(&selected, target).cloned(),
        };
        let nop = match recipe.nop {
            Some(text) => text.parse().ok(),
            None => empty_assembly(&selected),
        };
        let stack_space = stack_space(target);
        let mut vocabulary = Vocabulary {
            jump: jump.ok_or(Unusable("branch"))?,
            nop: nop.ok_or(Unusable("instruction that does nothing"))?,
            dialect: probes.dialect,
            stack_space,
            attributes: Vec::new(),
            sorts: Sorts::without(recipe.confined_classes),
            shells: Vec::new(),
            tuples: Tuples::default(),
            idioms: HashMap::new(),
            producers: HashMap::new(),
        };
        let sources = probes.list().iter().map(|probe| (&*probe.name, probe));
        let sources: HashMap<&str, &Probe> = sources.collect();
        for function in selected {
            let source = sources.get(&*function.name);
            let purpose = match source {
                Some(source) => source.purpose,
                None if function.name.starts_with(FRAGMENT) => Purpose::Idiom(Feature::Extra),
                None => continue,
            };
            let mut probe = SelectedProbe::new(function, target, &mut vocabulary.sorts);
            vocabulary.tuples.learn(&mut probe);
            match purpose {
                Purpose::Shell { kernel } => {
                    // A function in the IR has no parameters, so it must not expect any in memory.
                    let is_whole = |shell: &Shell| {
                        kernel.is_some()
                            || source.is_some_and(|source| !source.has_parameters)
                            || !shell.arguments.is_empty()
                    };
                    let shell = Shell::learn(probe, kernel).filter(is_whole);
                    vocabulary.shells.extend(shell);
                }
                Purpose::Idiom(feature) => {
                    let idiom = Idiom::learn(
                        probe,
                        feature,
                        &vocabulary.jump,
                        stack_space,
                        recipe.function_info_keys,
                    );
                    let source = source.and_then(|probe| probe.source.clone());
                    let idiom = idiom.map(|idiom| Idiom { source, ..idiom });
                    let idiom = idiom.filter(|idiom| !idiom.has_any(recipe.unresumable_opcodes));
                    vocabulary.idioms.entry(feature).or_default().extend(idiom);
                }
            }
        }
        for &write in recipe.partial_writes {
            vocabulary
                .tuples
                .allow_write(write, target, &mut vocabulary.sorts);
        }
        vocabulary.forget(&HashSet::new())?;
        Ok(vocabulary)
    }

    /// Lets its functions have these attributes, each of which gets a [trial](Self::trials).
    pub fn add_attributes(&mut self, attributes: impl IntoIterator<Item = String>) {
        self.attributes.extend(attributes);
    }

    /// Drops the shells, idioms and attributes whose [trials](Self::trials) have these names.
    pub fn forget(&mut self, failed: &HashSet<&str>) -> Result<(), Unusable> {
        self.shells.retain(|shell| !failed.contains(&*shell.origin));
        for idioms in self.idioms.values_mut() {
            idioms.retain(|idiom| !failed.contains(&*idiom.body.name));
        }
        let mut names = (0..).map(attribute_trial);
        self.attributes
            .retain(|_| names.next().is_some_and(|name| !failed.contains(&*name)));
        let sorts = self.sorts.all();
        self.producers = sorts
            .map(|sort| (sort, self.find_producers(sort)))
            .collect();
        if self.shells.iter().all(|shell| shell.kernel.is_some()) {
            return Err(Unusable("function that returns"));
        }
        Ok(())
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// In the order of their probes' names.
    pub(crate) fn all_idioms(&self) -> Vec<&Idiom> {
        let mut all: Vec<_> = self.idioms.values().flatten().collect();
        all.sort_by_key(|idiom| &idiom.body.name);
        all
    }

    pub fn idiom_count(&self) -> usize {
        self.idioms.values().map(Vec::len).sum()
    }

    /// Those that its idioms hold.
    pub fn opcodes(&self) -> BTreeSet<&str> {
        let idioms = self.idioms.values().flatten();
        let instructions = idioms.flat_map(|idiom| idiom.body.instructions());
        instructions
            .map(|instruction| &*instruction.opcode)
            .collect()
    }

    pub(crate) fn idioms(&self, feature: Feature) -> &[Idiom] {
        self.idioms.get(&feature).map_or(&[], Vec::as_slice)
    }

    /// Short idioms that make a value that fits `sort`, and need none.
    pub(crate) fn producers(&self, sort: Sort) -> &[Idiom] {
        self.producers.get(&sort).map_or(&[], Vec::as_slice)
    }

    fn find_producers(&self, sort: Sort) -> Vec<Idiom> {
        use Feature::*;
        let fits = |&(_, other): &(u32, Sort)| self.sorts.fit(other, sort) != Fit::Not;
        let idioms = [
            Memory,
            Constant,
            TupleMemory,
            Uniform,
            Integer,
            Float,
            Vector,
            Extra,
        ]
        .map(|feature| self.idioms(feature));
        let mut found: Vec<&Idiom> = idioms.into_iter().flatten().collect();
        found.retain(|idiom| {
            idiom.is_plain() && idiom.outputs.iter().any(fits) && !idiom.inputs.iter().any(fits)
        });
        found.sort_by_key(|idiom| idiom.body.instruction_count() + idiom.inputs.len());
        found.into_iter().take(PRODUCERS).cloned().collect()
    }
}

pub(crate) fn attribute_trial(index: usize) -> String {
    format!("attribute{index}")
}

/// A gap without its text, so that its flags are as this LLVM spells them.
fn empty_assembly(selected: &[Function]) -> Option<Instruction> {
    let mut instructions = selected.iter().flat_map(Function::instructions);
    let gap = instructions.find(|instruction| is_gap(instruction))?;
    let mut operands = gap.operands.get(..2)?.to_vec();
    if let Operand::ExternalSymbol { name, .. } = &mut operands[0] {
        *name = "".into();
    }
    Some(Instruction::new(gap.opcode.clone(), operands))
}

fn find_jump<'a>(selected: &'a [Function], target: &Description) -> Option<&'a Instruction> {
    let is_jump = |instruction: &&Instruction| {
        let opcode = target.opcodes.get(&instruction.opcode);
        opcode.is_some_and(|opcode| opcode.traits.contains(Traits::BRANCH | Traits::BARRIER))
            && instruction
                .operands
                .first()
                .is_some_and(|operand| operand.as_block().is_some())
    };
    selected
        .iter()
        .flat_map(Function::instructions)
        .find(is_jump)
}

/// `instruction`, with each block that it names replaced.
pub(crate) fn retargeted(instruction: &Instruction, block: u32) -> Instruction {
    let mut instruction = instruction.clone();
    for operand in &mut instruction.operands {
        if let Operand::Block(target) = operand {
            *target = block;
        }
    }
    instruction
}
