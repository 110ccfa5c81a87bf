//! Removes edges, and with them the blocks that only they led to.

use mirfuzz_mir::{Function, Operand};

use super::blocks::edit_each;
use crate::edit::Orphans;
use crate::facts::Facts;
use crate::picker::Picker;

/// Makes a conditional branch go on in layout order, which opens loops and keeps the code.
pub(super) fn go_on(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    fold(function, facts, picker, |block, targets| {
        let forward = targets.iter().filter(|&&target| target > block);
        forward.min().or(targets.iter().max()).copied()
    })
}

/// Makes a conditional branch skip as far as it can.
pub(super) fn skip(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    fold(function, facts, picker, |_, targets| {
        targets.iter().max().copied()
    })
}

/// Makes a conditional branch go back, so that the loop stays and what follows it goes.
pub(super) fn repeat(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    fold(function, facts, picker, |block, targets| {
        targets.iter().copied().find(|&target| target <= block)
    })
}

/// As [`skip`], but what computed the condition stays, since the failure may need just that.
pub(super) fn leave_condition(
    function: &mut Function,
    facts: &Facts,
    picker: &mut Picker,
) -> Option<()> {
    let cfg = facts.cfg(function);
    let forks = (0..cfg.block_count()).filter(|&block| cfg.successors(block).len() > 1);
    let chosen = picker.among(forks);
    edit_each(function, facts, Orphans::Keep, chosen, |graph, block| {
        graph.end_at(block, cfg.successors(block).iter().max().copied());
    })
}

fn fold(
    function: &mut Function,
    facts: &Facts,
    picker: &mut Picker,
    choose: impl Fn(usize, &[usize]) -> Option<usize>,
) -> Option<()> {
    let cfg = facts.cfg(function);
    let forks = (0..cfg.block_count()).filter(|&block| {
        let code = &function.blocks[block];
        let terminators = &code.instructions[facts.first_terminator(code)..];
        cfg.successors(block).len() > 1 || terminators.iter().any(|one| !facts.is_jump(one))
    });
    let choices = forks.filter_map(|block| Some((block, choose(block, cfg.successors(block))?)));
    let chosen = picker.among(choices);
    edit_each(
        function,
        facts,
        Orphans::Remove,
        chosen,
        |graph, (block, target)| {
            graph.end_at(block, Some(target));
        },
    )
}

/// Makes a block return in place of branching. If the input has no return to copy, the block just
/// ends, as one does that IR marks `unreachable`.
pub(super) fn exit(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let cfg = facts.cfg(function);
    // The search starts at the last site, and the earliest return cuts the most.
    let blocks = (0..cfg.block_count()).rev();
    let chosen = picker.among(blocks.filter(|&block| !cfg.successors(block).is_empty()));
    edit_each(function, facts, Orphans::Remove, chosen, |graph, block| {
        graph.end_at(block, None);
        graph.function.blocks[block]
            .instructions
            .extend(facts.exit.clone());
    })
}

/// Removes a jump to the next block.
pub(super) fn fall(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let jumps_on = |&block: &usize| {
        let next = Some(function.blocks[block + 1].number);
        function.blocks[block]
            .instructions
            .last()
            .is_some_and(|last| {
                facts.is_jump(last) && last.operands.iter().find_map(Operand::as_block) == next
            })
    };
    let chosen = picker.among((0..function.blocks.len().saturating_sub(1)).filter(jumps_on));
    for block in chosen {
        function.blocks[block].instructions.pop();
    }
    Some(())
}
