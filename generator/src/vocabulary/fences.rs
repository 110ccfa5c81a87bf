//! Cuts out what stands between a probe's fences.

use std::collections::BTreeSet;

use mirfuzz_mir::{Block, Function, Instruction, Operand, StackSlot};

use super::idiom::is_mark;
use super::selected_probe::{Ends, number};
use crate::probes::FENCE_SYMBOL;

fn fence(block: &Block) -> Option<usize> {
    let is_fence = |instruction: &Instruction| is_mark(instruction, FENCE_SYMBOL);
    block.instructions.iter().position(is_fence)
}

pub(super) fn has_fences(function: &Function) -> bool {
    function.blocks.iter().any(|block| fence(block).is_some())
}

/// None unless there are two fences, and the code between them is entered at its first block.
pub(super) fn cut_out(function: &mut Function) -> Option<Ends> {
    let has_fence = |block: &Block| fence(block).is_some();
    let first = function.blocks.iter().position(has_fence)?;
    let arrival = function.blocks.drain(..=first).next_back()?.number;
    // A loop at the start needs a block to be entered from.
    if function
        .blocks
        .first()?
        .instructions
        .iter()
        .any(Instruction::is_phi)
    {
        function.blocks.insert(0, Block::new(arrival));
    }
    let last = function.blocks.iter().position(has_fence)?;
    let after = function.blocks.get(last + 1)?.number;
    let departure = function.blocks.remove(last + 1);

    let block = &mut function.blocks[last];
    let cut = block.instructions.split_off(fence(block)?);
    // Values that outlive the block may be copied after the fence.
    let leaves = |instruction: &Instruction| instruction.operands.contains(&Operand::Block(after));
    let copies = cut.into_iter().skip(1).filter(|one| !leaves(one));
    block.instructions.extend(copies);
    block.successors = None;
    let last = block.number;

    let defined: BTreeSet<u32> = function
        .instructions()
        .flat_map(Instruction::defs)
        .filter_map(number)
        .collect();
    let mut inputs = reads(function.instructions());
    inputs.retain(|register| !defined.contains(register));
    let mut outputs = reads(departure.instructions.iter());
    outputs.retain(|register| defined.contains(register));

    let is_fixed =
        |operand: &Operand| matches!(operand.bare(), Operand::Stack(StackSlot::Fixed(_)));
    let mut operands = function.instructions().flat_map(|one| &one.operands);
    let reads_arguments = operands.any(is_fixed);
    drop(operands);
    if !reads_arguments {
        function.fixed_stack.clear();
    }
    function.blocks[0].live_ins.is_empty().then_some(Ends {
        inputs,
        outputs,
        last: Some(last),
    })
}

fn reads<'a>(instructions: impl Iterator<Item = &'a Instruction>) -> Vec<u32> {
    let registers = instructions.flat_map(Instruction::uses).filter_map(number);
    registers.collect::<BTreeSet<_>>().into_iter().collect()
}
