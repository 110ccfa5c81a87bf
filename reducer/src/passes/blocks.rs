//! Merges blocks, and takes empty ones out of the way.

use mirfuzz_mir::{Function, Operand};

use crate::edit::{Graph, Orphans, edit_body, incoming};
use crate::facts::Facts;
use crate::picker::Picker;

/// Joins a block to its only predecessor, where that has no other successor.
pub(super) fn merge(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let cfg = facts.cfg(function);
    let follows = |&block: &usize| match cfg.predecessors(block) {
        &[before] => before != block && cfg.successors(before).len() == 1,
        _ => false,
    };
    let chosen = picker.among((1..cfg.block_count()).filter(follows));
    edit_each(function, facts, Orphans::Remove, chosen, |graph, block| {
        let &[before] = &graph.predecessors(block)[..] else {
            return;
        };
        if before == block {
            return;
        }
        graph.end_at(before, None);
        let mut code = std::mem::take(&mut graph.function.blocks[block].instructions);
        for phi in code.iter_mut().filter(|one| one.is_phi()) {
            phi.opcode = "COPY".into();
            phi.operands.truncate(2);
        }
        graph.function.blocks[before].instructions.extend(code);
        graph.successors[before] = std::mem::take(&mut graph.successors[block]);
        graph.falls_to[before] = graph.falls_to[block].take();
        for after in graph.successors[before].clone() {
            graph.rename_incoming(after, block, before);
        }
    })
}

/// Sends the predecessors of a block that only passes control on straight to its successor.
pub(super) fn bypass(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let cfg = facts.cfg(function);
    let is_empty = |&block: &usize| {
        cfg.successors(block).len() == 1 && facts.first_terminator(&function.blocks[block]) == 0
    };
    let chosen = picker.among((1..cfg.block_count()).filter(is_empty));
    edit_each(function, facts, Orphans::Remove, chosen, |graph, block| {
        let after = graph.successors[block][0];
        let before = graph.predecessors(block);
        // Two edges between the same blocks are a branch to fold.
        if before
            .iter()
            .any(|&one| graph.successors[one].contains(&after))
        {
            return;
        }
        let number = graph.number(block);
        let numbers: Vec<u32> = before.iter().map(|&one| graph.number(one)).collect();
        let code = graph.function.blocks[after].instructions.iter_mut();
        for phi in code.filter(|one| one.is_phi()) {
            let passed = incoming(phi).find(|&(_, from)| from == number);
            if let Some(value) = passed.map(|(value, _)| value.clone()) {
                let pairs = numbers
                    .iter()
                    .map(|&from| [value.clone(), Operand::Block(from)]);
                phi.operands.extend(pairs.flatten());
            }
        }
        for one in before {
            graph.redirect(one, block, after);
        }
        graph.successors[block].clear();
    })
}

/// Removes the blocks that nothing leads to.
pub(super) fn unreachable(
    function: &mut Function,
    facts: &Facts,
    picker: &mut Picker,
) -> Option<()> {
    let any = facts.cfg(function).reverse_post_order().len() < function.blocks.len();
    edit_each(
        function,
        facts,
        Orphans::Remove,
        picker.among(any.then_some(())),
        |_, ()| (),
    )
}

/// Applies `edit` to the graph at each of `sites`.
pub(super) fn edit_each<T>(
    function: &mut Function,
    facts: &Facts,
    orphans: Orphans,
    sites: Vec<T>,
    mut edit: impl FnMut(&mut Graph, T),
) -> Option<()> {
    if sites.is_empty() {
        return Some(());
    }
    edit_body(function, facts, orphans, |function| {
        let mut graph = Graph::open(function, facts);
        for site in sites {
            edit(&mut graph, site);
        }
        graph.close()
    })
}
