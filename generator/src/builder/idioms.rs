//! Puts a copy of an idiom at the current point.

use std::collections::HashMap;

use mirfuzz_mir::{Block, Instruction, Operand, Pointer, Register};

use super::Builder;
use super::edges::Edge;
use super::frame::Tables;
use super::values::VisibleValues;
use crate::vocabulary::{Idiom, Sort, is_gap, number};

/// What an idiom's own numbers become in the function.
struct Renaming {
    registers: Vec<Option<u32>>,
    /// The labels of each block's start and end, which differ if steps in a gap have split it.
    blocks: HashMap<u32, (u32, u32)>,
    tables: Tables,
}

impl<'a> Builder<'a> {
    /// Returns its exits. If it has any, it has ended the current block.
    pub(super) fn place(&mut self, idiom: &Idiom, making: usize) -> Vec<Edge> {
        let mut registers = vec![None; idiom.register_bound as usize];
        for &(input, sort) in &idiom.inputs {
            registers[input as usize] = Some(self.operand(sort, making));
        }
        self.mark_quiet();
        self.clauses.extend(idiom.feature.clause());
        let body = &idiom.body;
        let numbers = body
            .blocks
            .iter()
            .map(|block| block.number)
            .chain(idiom.exits.iter().copied());
        let blocks: HashMap<_, _> = numbers
            .map(|number| (number, (self.fresh_label(), self.fresh_label())))
            .collect();
        let tables = self.add_tables(body, |block| {
            blocks.get(&block).map_or(block, |labels| labels.0)
        });
        let mut renaming = Renaming {
            registers,
            blocks,
            tables,
        };

        let has_gaps = body.instructions().any(is_gap);
        let mut ends: Vec<VisibleValues> = Vec::new();
        for (index, block) in body.blocks.iter().enumerate() {
            if index > 0 {
                let leads_here = |other: &Block| {
                    other
                        .successors
                        .iter()
                        .flatten()
                        .any(|next| next.block == block.number)
                };
                let earlier = body
                    .blocks
                    .iter()
                    .zip(&ends)
                    .filter(|(other, _)| leads_here(other));
                let scope = earlier
                    .map(|(_, &scope)| scope)
                    .reduce(|one, other| self.common(one, other))
                    .unwrap_or_default();
                self.start_block(Edge {
                    label: renaming.blocks[&block.number].0,
                    scope,
                });
                self.block().attributes.clone_from(&block.attributes);
                self.block().live_ins.clone_from(&block.live_ins);
                if has_gaps && body.blocks.iter().filter(|other| leads_here(other)).count() > 1 {
                    self.add_phis(scope, self.survives_divergence());
                }
            }
            self.place_block(block, &mut renaming);
            ends.push(self.scope);
        }
        for &(output, sort) in &idiom.outputs {
            let register = self.rename_register(output, &mut renaming);
            self.bring_into_scope(register, sort);
        }
        let exit = |block: &u32| Edge {
            label: renaming.blocks[block].0,
            scope: self.scope,
        };
        idiom.exits.iter().map(exit).collect()
    }

    /// Whether a PHI of a sort is valid where threads that went different ways meet.
    fn survives_divergence(&self) -> impl Fn(Sort) -> bool + use<'a> {
        let (sorts, recipe) = (&self.vocabulary.sorts, self.setup.dialect.target.recipe());
        move |sort| {
            recipe
                .is_per_thread
                .zip(sorts.class(sort))
                .is_none_or(|(is_per_thread, class)| is_per_thread(class))
        }
    }

    fn place_block(&mut self, block: &Block, renaming: &mut Renaming) {
        for instruction in &block.instructions {
            if is_gap(instruction) {
                self.fill_gap();
                self.mark_quiet();
            } else {
                let renamed = self.rename(instruction.clone(), renaming);
                self.emit(renamed);
            }
        }
        let end = renaming.blocks[&block.number].1;
        self.labels[end as usize] = self.block().number;
        if let Some(mut successors) = block
            .successors
            .clone()
            .filter(|successors| !successors.is_empty())
        {
            for successor in &mut successors {
                successor.block = renaming.blocks[&successor.block].0;
            }
            self.end_block(successors);
        }
    }

    fn rename_register(&mut self, register: u32, renaming: &mut Renaming) -> u32 {
        *renaming.registers[register as usize].get_or_insert_with(|| self.fresh_register())
    }

    fn rename(&mut self, mut instruction: Instruction, renaming: &mut Renaming) -> Instruction {
        let is_phi = instruction.is_phi();
        for operand in &mut instruction.operands {
            match operand.bare_mut() {
                Operand::Register(operand) => {
                    if let Some(register) = number(operand) {
                        operand.register =
                            Register::Virtual(self.rename_register(register, renaming));
                    }
                }
                // The scope that a handler returns to is known by its first block.
                Operand::Block(block) if instruction.opcode == "CATCHRET" && *block == 0 => {}
                Operand::McSymbol { name, .. } => {
                    let private = self.setup.dialect.private_prefix();
                    *name = format!("{private}{}_{}", self.function.name, self.size).into();
                }
                Operand::Block(block) => {
                    let (start, end) = renaming.blocks[block];
                    *block = if is_phi { end } else { start };
                }
                Operand::Stack(slot) => *slot = renaming.tables.slots[slot],
                Operand::Constant { id, .. } => *id = renaming.tables.constants[id],
                Operand::JumpTable(id) => *id += renaming.tables.first_jump_table,
                _ => {}
            }
        }
        for memory in &mut instruction.memory {
            if let Some(Pointer::StackObject(slot)) = &mut memory.pointer {
                *slot = renaming.tables.slots[slot];
            }
        }
        instruction
    }
}
