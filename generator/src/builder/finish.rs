//! What can only be done once all blocks and edges are known.

use mirfuzz_mir::{Instruction, Operand, RegisterFlags, Successor};

use super::values::read;
use super::{Builder, Generated};
use crate::vocabulary::{Fit, number};

impl Builder<'_> {
    pub(super) fn finish(mut self) -> Generated {
        self.number_blocks();
        let undefined = self.complete_phis();
        self.observe_the_rest();
        for (block, instruction) in undefined {
            let instructions = &mut self.function.blocks[block].instructions;
            instructions.insert(
                instructions
                    .iter()
                    .take_while(|other| other.is_phi())
                    .count(),
                instruction,
            );
        }
        self.fall_through();
        self.order_fixed_objects();
        if self.setup.kill_flags && !self.setup.dialect.generic {
            self.mark_kills();
        }
        Generated {
            ir: self.definition(),
            function: self.function,
        }
    }

    /// Replaces each label by the index of its block.
    fn number_blocks(&mut self) {
        let mut indices = vec![0; self.labels.len()];
        for (index, block) in (0..).zip(&mut self.function.blocks) {
            indices[block.number as usize] = index;
            block.number = index;
        }
        let resolve = |label: &mut u32| *label = indices[self.labels[*label as usize] as usize];
        for block in &mut self.function.blocks {
            let successors = block.successors.iter_mut().flatten();
            successors.for_each(|successor| resolve(&mut successor.block));
            for operand in block
                .instructions
                .iter_mut()
                .flat_map(|instruction| &mut instruction.operands)
            {
                if let Operand::Block(label) = operand.bare_mut() {
                    resolve(label);
                }
            }
            block.successors.take_if(|successors| successors.is_empty());
        }
        for table in self
            .function
            .jump_tables
            .iter_mut()
            .flat_map(|tables| &mut tables.tables)
        {
            table.blocks.iter_mut().for_each(resolve);
        }
    }

    /// Returns the definitions that predecessors need for the values that they lack.
    fn complete_phis(&mut self) -> Vec<(usize, Instruction)> {
        let (sorts, mut undefined) = (&self.vocabulary.sorts, Vec::new());
        for block in 0..self.places.len() {
            let leads_here = |next: &Successor| next.block as usize == block;
            let blocks = self.function.blocks.iter().enumerate();
            let predecessors: Vec<usize> = blocks
                .filter(|(_, other)| other.successors.iter().flatten().any(leads_here))
                .map(|(index, _)| index)
                .collect();
            for (phi, sort) in std::mem::take(&mut self.places[block].phis)
                .into_iter()
                .enumerate()
            {
                for &from in &predecessors {
                    let register = match self.pick(self.places[from].scope, |have| {
                        sorts.fit(have, sort) == Fit::Exactly
                    }) {
                        Some(index) => self.take(index),
                        None => {
                            let register = self.fresh_register();
                            undefined.push((
                                from,
                                self.implicit_def(sort)
                                    .with(sorts.definition(sort, register)),
                            ));
                            register
                        }
                    };
                    let operands = &mut self.function.blocks[block].instructions[phi].operands;
                    operands.extend([read(register), Operand::Block(from as u32)]);
                }
            }
        }
        undefined
    }

    /// Reads each value that nothing has read, or LLVM would delete it at once, and some others. It
    /// does so as late as it can, which makes the longest live range.
    fn observe_the_rest(&mut self) {
        let longevity = self.setup.scenario.definition().longevity;
        let arguments = self.shell.arguments.len();
        let mut is_settled = vec![false; self.values.len()];
        for block in (0..self.places.len()).rev() {
            let Some((position, scope)) = self.places[block].quiet else {
                continue;
            };
            let unsettled: Vec<usize> = self
                .members(scope)
                .take_while(|&index| !is_settled[index])
                .collect();
            for index in unsettled {
                is_settled[index] = true;
                if !self.values[index].is_read && index >= arguments || self.dice.chance(longevity)
                {
                    let observer = self.observer(index);
                    self.function.blocks[block]
                        .instructions
                        .splice(position..position, observer);
                }
            }
        }
    }

    /// Selection leaves no jump to the next block where that is the only way on.
    fn fall_through(&mut self) {
        for block in &mut self.function.blocks {
            let goes_on = matches!(block.successors.as_deref(), Some([only]) if only.block == block.number + 1);
            block
                .instructions
                .pop_if(|last| goes_on && last.opcode == self.vocabulary.jump.opcode);
        }
    }

    /// Selection makes the objects of arguments in the order of their offsets, and AArch64's
    /// scheduler asserts that. The parser makes them in the order of the list, whatever their ids.
    fn order_fixed_objects(&mut self) {
        let objects = &mut self.function.fixed_stack;
        objects.sort_by_key(|object| object.offset);
    }

    /// Marks a register's only use, if that is in the block that defines it.
    fn mark_kills(&mut self) {
        let mut uses = vec![0; self.registers as usize];
        for register in self
            .function
            .instructions()
            .flat_map(Instruction::uses)
            .filter_map(number)
        {
            uses[register as usize] += 1;
        }
        let mut homes = vec![None; uses.len()];
        for block in &mut self.function.blocks {
            for instruction in block
                .instructions
                .iter_mut()
                .filter(|instruction| !instruction.is_phi())
            {
                for operand in instruction.registers_mut() {
                    let Some(register) = number(operand).map(|register| register as usize) else {
                        continue;
                    };
                    if operand.is_def() {
                        homes[register] = Some(block.number);
                    } else if uses[register] == 1
                        && homes[register] == Some(block.number)
                        && operand.subregister.is_none()
                    {
                        operand.flags |= RegisterFlags::KILLED;
                    }
                }
            }
        }
    }

    fn definition(&self) -> String {
        let recipe = self.setup.dialect.target.recipe();
        let allocas = self.function.stack.iter().filter_map(|object| {
            let (name, size, align) = (object.name.as_ref()?, object.size?, object.alignment?);
            Some(format!(
                "  %{name} = alloca [{size} x i8], align {align}, addrspace({})\n",
                self.vocabulary.stack_space
            ))
        });
        let convention = self
            .shell
            .kernel
            .map_or(String::new(), |convention| format!("{convention} "));
        let mut words = self.setup.attributes.clone();
        words.extend(self.attribute.map(String::as_str));
        words.push(recipe.attributes);
        words.extend(&self.clauses);
        words.retain(|word| !word.is_empty());
        format!(
            "define {convention}void @{}() {} {{\n{}  ret void\n}}\n",
            self.function.name,
            words.join(" "),
            allocas.collect::<String>()
        )
    }
}
