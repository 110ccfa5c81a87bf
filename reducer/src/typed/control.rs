//! Cuts in the control flow of a function.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use mirfuzz_ir::{Function, Instruction, Name, Op, Operand, Type, Value};

pub(super) fn blocks(function: &Function) -> usize {
    function.blocks.len()
}

/// Each of these blocks goes on to only the first of its successors, or the last.
pub(super) fn straighten(function: &mut Function, sites: Range<usize>, keeps_first: bool) {
    for block in &mut function.blocks[sites] {
        let Some(last) = block.instructions.last_mut() else {
            continue;
        };
        let kept = if keeps_first || matches!(last.op, Op::Call(_)) {
            last.successors().next()
        } else {
            last.successors().last()
        };
        let Some(kept) = kept.cloned() else { continue };
        let jump = Instruction::new(
            Type::Void,
            Op::Br,
            vec![Operand::new(Type::Label, Value::Local(kept))],
        );
        if let Op::Call(call) = &mut last.op {
            call.is_invoke = false;
            last.operands.retain(|operand| operand.ty != Type::Label);
            block.instructions.push(jump);
        } else {
            *last = jump;
        }
    }
    tidy(function);
}

pub(super) fn drop_case(function: &mut Function, sites: Range<usize>) {
    let last = function.blocks[sites.start].instructions.last_mut();
    if let Some(switch) = last.filter(|last| last.op == Op::Switch && last.operands.len() > 2) {
        switch.operands.truncate(switch.operands.len() - 2);
        tidy(function);
    }
}

fn successors(instructions: &[Instruction]) -> impl Iterator<Item = &Name> {
    instructions
        .last()
        .into_iter()
        .flat_map(Instruction::successors)
}

/// Mends a function that has lost edges: it drops what nothing reaches, and joins straight lines.
pub(super) fn tidy(function: &mut Function) {
    let by_name = HashMap::<_, _>::from_iter(
        function
            .blocks
            .iter()
            .map(|block| (&block.name, &block.instructions)),
    );
    let (mut open, mut reached) = (
        Vec::from_iter(function.blocks.first().map(|entry| &entry.name)),
        HashSet::new(),
    );
    let mut predecessors = HashMap::<Name, Vec<Name>>::new();
    while let Some(name) = open.pop() {
        for next in by_name
            .get(name)
            .filter(|_| reached.insert(name.clone()))
            .into_iter()
            .flat_map(|own| successors(own))
        {
            predecessors
                .entry(next.clone())
                .or_default()
                .push(name.clone());
            open.push(next);
        }
    }
    function
        .blocks
        .retain(|block| reached.contains(&block.name));
    for block in &mut function.blocks {
        for phi in block
            .instructions
            .iter_mut()
            .filter(|instruction| instruction.op == Op::Phi)
        {
            let mut edges = predecessors.get(&block.name).cloned().unwrap_or_default();
            let is_edge = |pair: &&[Operand]| {
                edges
                    .iter()
                    .position(|from| pair[1].local() == Some(from))
                    .map(|place| edges.swap_remove(place))
                    .is_some()
            };
            phi.operands = phi
                .operands
                .chunks(2)
                .filter(is_edge)
                .flatten()
                .cloned()
                .collect();
        }
    }
    let mut index = 0;
    while let Some(block) = function.blocks.get(index) {
        let only = block
            .instructions
            .last()
            .filter(|last| last.op == Op::Br && last.operands.len() == 1)
            .and_then(|last| last.successors().next());
        let joinable = only.filter(|next| **next != block.name && predecessors[*next].len() == 1);
        match joinable.and_then(|next| function.blocks.iter().position(|other| other.name == *next))
        {
            Some(next) => index = join(function, index, next),
            None => index += 1,
        }
    }
}

/// Returns the index of the joined block.
fn join(function: &mut Function, first: usize, second: usize) -> usize {
    let (second_block, first) = (
        function.blocks.remove(second),
        first - usize::from(second < first),
    );
    let own = &mut function.blocks[first];
    own.instructions.pop();
    let (name, start) = (own.name.clone(), own.instructions.len());
    own.instructions.extend(second_block.instructions);
    while function.blocks[first]
        .instructions
        .get(start)
        .is_some_and(|next| next.op == Op::Phi)
    {
        let phi = function.blocks[first].instructions.remove(start);
        if let (Some(result), Some(only)) = (&phi.result, phi.operands.first()) {
            function.replace_uses(result, &only.value);
        }
    }
    function.replace_uses(&second_block.name, &Value::Local(name));
    first
}
