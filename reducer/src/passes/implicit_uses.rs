//! Keeps values alive with fewer instructions, in code that already does so by implicit uses, as in
//! `S_NOP 0, implicit %1`. Failures of the register allocator need the lifetimes, not the readers.

use std::collections::HashSet;

use mirfuzz_mir::{Function, Instruction, Operand, RegisterFlags, RegisterOperand};

use crate::edit::{Dataflow, Orphans, Value, clear_lifetime_flags, edit_body};
use crate::facts::Facts;
use crate::picker::Picker;

fn is_held(operand: &RegisterOperand) -> bool {
    operand.is_use() && operand.is_implicit() && operand.register.is_virtual()
}

/// Whether it does nothing with virtual registers but keep some alive.
fn only_holds(instruction: &Instruction) -> bool {
    let mut virtuals = instruction
        .registers()
        .filter(|one| one.register.is_virtual());
    instruction.defs().next().is_none()
        && instruction.uses().any(is_held)
        && virtuals.all(is_held)
        && !instruction.bundled
        && instruction.opcode != "BUNDLE"
}

fn hold(holder: &mut Instruction, read: &RegisterOperand) {
    let value = Value::of(read);
    if !holder.uses().any(|held| Value::of(held) == value) {
        let flags = RegisterFlags::IMPLICIT | (read.flags & RegisterFlags::UNDEF);
        let mut operand = RegisterOperand::default().with_flags(flags);
        value.put_in(&mut operand);
        holder.operands.push(operand.into());
    }
}

/// Hands the implicit uses of an instruction on to the next such in its block, or to the return.
pub(super) fn gather(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let takes = |one: &Instruction| only_holds(one) || facts.is_return(one);
    let mut chosen = Vec::new();
    for (index, block) in function.blocks.iter().enumerate() {
        let code = &block.instructions;
        let last = code.iter().rposition(takes).unwrap_or(0);
        let sites = (0..last).filter(|&offset| only_holds(&code[offset]));
        chosen.extend(picker.among(sites.map(|offset| (index, offset))));
    }
    if chosen.is_empty() {
        return Some(());
    }
    edit_body(function, facts, Orphans::Keep, |function| {
        let mut stretched = HashSet::new();
        for &(block, offset) in chosen.iter().rev() {
            let code = &mut function.blocks[block].instructions;
            let gone = code.remove(offset);
            let holder = code[offset..].iter_mut().find(|one| takes(one))?;
            for read in gone.uses().filter(|read| is_held(read)) {
                hold(holder, read);
                stretched.insert(read.register.clone());
            }
        }
        clear_lifetime_flags(function, &stretched);
        Some(())
    })
}

/// Removes a computation whose result is only kept alive, and keeps its inputs alive instead.
pub(super) fn absorb(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let flow = Dataflow::new(function, facts);
    let reads = function.instructions().flat_map(Instruction::uses);
    let needed = reads.filter(|read| !is_held(read));
    let needed: HashSet<_> = needed.map(|read| &read.register).collect();
    let sites = flow.removable().filter_map(|index| {
        let instruction = flow.instruction(function, index);
        let result = &instruction.defs().next()?.register;
        let inputs = instruction.uses().filter(|read| read.register.is_virtual());
        let inputs: Vec<_> = inputs.filter(|read| !read.is_undef()).cloned().collect();
        let is_site = flow.read[index]
            && flow.defs_of(result) == [index]
            && !needed.contains(result)
            && !instruction.is_phi()
            && facts.is_pure(instruction)
            && !inputs.is_empty();
        is_site.then(|| (result.clone(), inputs))
    });
    let chosen = picker.among(sites);
    if chosen.is_empty() {
        return Some(());
    }
    edit_body(function, facts, Orphans::Remove, |function| {
        let mut stretched = HashSet::new();
        for (result, inputs) in &chosen {
            let is_it = |read: &RegisterOperand| is_held(read) && read.register == *result;
            let holders = function.instructions_mut();
            for holder in holders.filter(|one| one.uses().any(is_it)) {
                let is_other = |operand: &Operand| !operand.as_register().is_some_and(is_it);
                holder.operands.retain(is_other);
                inputs.iter().for_each(|input| hold(holder, input));
            }
            stretched.extend(inputs.iter().map(|input| input.register.clone()));
        }
        clear_lifetime_flags(function, &stretched);
        Some(())
    })
}
