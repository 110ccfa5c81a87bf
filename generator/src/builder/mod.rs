//! Builds one function in SSA form, a step at a time.
//!
//! The invariant is that each value in scope is defined on every path to the current point, which
//! is to say that it dominates that point. So any value in scope is a valid operand.

mod edges;
mod finish;
mod frame;
mod idioms;
mod moves;
mod trials;
mod values;

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use mirfuzz_mir::{
    Block, Function, FunctionLiveIn, Instruction, LiveIn, Register, RegisterOperand,
};

use crate::feature::Feature;
use crate::options::OFTEN;
use crate::vocabulary::Shell;
use crate::{Dice, Setup, Vocabulary};
use edges::{Edges, Place};
use values::{Value, VisibleValues};

/// How many steps a gap in an idiom may hold, and how deep gaps nest.
const MOST_STEPS_IN_GAP: usize = 6;
const DEEPEST_GAP: usize = 3;
/// Against 1 for a kernel, which can hold neither a call nor a stack object.
const CALLABLE_SHARE: u32 = 3;

#[derive(Clone, Debug)]
pub struct Generated {
    pub function: Function,
    /// Its definition in the IR module, which holds only attributes and allocas.
    pub ir: String,
}

struct Builder<'a> {
    vocabulary: &'a Vocabulary,
    setup: &'a Setup,
    shell: &'a Shell,
    bytes: Unstructured<'a>,
    /// Those of the current step.
    dice: Dice,
    /// The last block is the current one. Until the end, blocks are numbered by their labels.
    function: Function,
    /// One for each block.
    places: Vec<Place>,
    /// What each label stands for: itself, or another label.
    labels: Vec<u32>,
    values: Vec<Value>,
    scope: VisibleValues,
    registers: u32,
    /// Those of the innermost gap, which is left by its end alone.
    edges: Edges,
    depth: usize,
    /// Whether this is a gap in a loop that may hold no other of its kind.
    is_in_unnested: bool,
    size: usize,
    /// What the IR function needs for the idioms so far.
    clauses: BTreeSet<&'static str>,
    /// One of the vocabulary's attributes.
    attribute: Option<&'a String>,
}

impl Vocabulary {
    /// The function that `bytes` stand for. It ends with them, or at the setup's size.
    pub fn generate(&self, setup: &Setup, name: &str, bytes: &[u8]) -> Generated {
        let mut bytes = Unstructured::new(bytes);
        let mut dice = Dice::take(&mut bytes);
        let share = |shell: &Shell| {
            if shell.kernel.is_some() {
                1
            } else {
                CALLABLE_SHARE
            }
        };
        let shell = dice
            .weighted(&self.shells, share)
            .unwrap_or(&self.shells[0]);
        let mut builder = Builder::new(self, setup, shell, name);
        if !self.attributes.is_empty() && dice.chance(OFTEN) {
            builder.attribute = dice.pick(&self.attributes);
        }
        (builder.bytes, builder.dice) = (bytes, dice);
        builder.steps(usize::MAX);
        builder.leave();
        builder.finish()
    }
}

impl<'a> Builder<'a> {
    /// With the arguments received, and no bytes.
    fn new(vocabulary: &'a Vocabulary, setup: &'a Setup, shell: &'a Shell, name: &str) -> Self {
        let mut function = Function::new(name);
        function.properties = shell.properties.clone();
        function.blocks.push(Block::new(0));
        let mut builder = Builder {
            vocabulary,
            setup,
            shell,
            bytes: Unstructured::new(&[]),
            dice: Dice::new(&[]),
            function,
            places: vec![Place::default()],
            labels: vec![0],
            values: Vec::new(),
            scope: VisibleValues::default(),
            registers: 0,
            edges: Edges::default(),
            depth: 0,
            is_in_unnested: false,
            size: 0,
            clauses: BTreeSet::new(),
            attribute: None,
        };
        builder.receive_arguments();
        builder
    }

    fn receive_arguments(&mut self) {
        for (physical, sort) in &self.shell.arguments {
            let Register::Physical(name) = physical else {
                continue;
            };
            let copy = self.define(
                *sort,
                Instruction::new("COPY", [RegisterOperand::read(physical.clone()).into()]),
            );
            self.block().live_ins.push(LiveIn::new(name.clone()));
            self.function.live_ins.push(FunctionLiveIn {
                register: name.clone(),
                virtual_register: Some(Register::Virtual(copy)),
                ..FunctionLiveIn::default()
            });
        }
    }

    /// Takes up to `count` steps, and then joins every branch that they left open.
    fn steps(&mut self, count: usize) {
        let outer_dice = self.dice.clone();
        let outer_edges = std::mem::take(&mut self.edges);
        for _ in 0..count {
            if self.bytes.is_empty() || self.size >= self.setup.size {
                break;
            }
            self.dice = Dice::take(&mut self.bytes);
            if let Some(&(feature, _)) = self
                .dice
                .weighted(&self.setup.features, |&(_, weight)| weight)
            {
                self.step(feature);
            }
        }
        self.close_edges();
        (self.dice, self.edges) = (outer_dice, outer_edges);
    }

    fn fill_gap(&mut self) {
        if self.depth < DEEPEST_GAP {
            self.depth += 1;
            let count = self.dice.below(MOST_STEPS_IN_GAP + 1);
            self.steps(count);
            self.depth -= 1;
        }
    }

    /// A step whose precondition does not hold does nothing.
    fn step(&mut self, feature: Feature) {
        match feature {
            Feature::Branch | Feature::Switch => self.branch(feature),
            Feature::Join => self.join(),
            Feature::Else => self.start_other_side(),
            Feature::EarlyReturn => self.return_early(),
            Feature::LoopHeader => self.start_loop(),
            Feature::Irreducible => self.start_irreducible_loop(),
            Feature::BackEdge => self.branch_back(),
            Feature::Copy => self.copy(),
            Feature::Sequence => self.sequence(),
            Feature::Insert => self.insert(),
            Feature::Extract => self.extract(),
            Feature::Undef => self.undef(),
            Feature::Observe => self.observe(),
            _ => {
                let idiom = self.dice.pick(self.vocabulary.idioms(feature));
                let idiom = idiom.filter(|it| !it.needs_frame || self.shell.kernel.is_none());
                let unnested = self.setup.dialect.target.recipe().unnestable_loops;
                match idiom {
                    Some(idiom) if !idiom.has_any(unnested) => drop(self.place(idiom, 0)),
                    Some(idiom) if !self.is_in_unnested => {
                        self.is_in_unnested = true;
                        self.place(idiom, 0);
                        self.is_in_unnested = false;
                    }
                    _ => {}
                }
            }
        }
    }

    fn block(&mut self) -> &mut Block {
        let last = self.function.blocks.len() - 1;
        &mut self.function.blocks[last]
    }

    fn emit(&mut self, instruction: Instruction) {
        self.size += 1;
        self.block().instructions.push(instruction);
    }
}
