//! Convergence control tokens: who makes them, who uses them, and where.

use std::collections::{HashMap, HashSet};

use mirfuzz_mir::Dominators;
use mirfuzz_mir::target::Traits;

use crate::code::{Block, Code, Instruction};
use crate::error::Report;

const ENTRY: &str = "CONVERGENCECTRL_ENTRY";
const ANCHOR: &str = "CONVERGENCECTRL_ANCHOR";
const LOOP: &str = "CONVERGENCECTRL_LOOP";

/// The block that defines each token, by its register.
type Tokens = HashMap<usize, usize>;

pub(super) fn check(code: &Code, report: &mut Report) {
    let mut tokens = Tokens::new();
    for block in &code.blocks {
        for maker in block
            .instructions
            .iter()
            .filter(|instruction| makes_token(instruction))
        {
            let is_explicit = !maker
                .operands
                .iter()
                .any(|operand| operand.is_def() && operand.is_implicit());
            report.require(
                is_explicit,
                maker,
                "Convergence control tokens are defined explicitly.",
            );
            if let Some(token) = token_made(maker) {
                let is_unique = code.virtuals[token].defs == 1;
                report.require(
                    is_unique,
                    maker,
                    "Convergence control tokens must have unique definitions.",
                );
                tokens.insert(token, block.index);
            }
        }
    }
    if !tokens.is_empty() {
        operations(code, &tokens, report);
        regions(code, &tokens, report);
    }
}

fn makes_token(instruction: &Instruction) -> bool {
    matches!(instruction.name(), ENTRY | ANCHOR | LOOP)
}

fn token_made(instruction: &Instruction) -> Option<usize> {
    instruction
        .operands
        .first()
        .filter(|_| makes_token(instruction))?
        .as_virtual()
}

fn tokens_used(instruction: &Instruction, tokens: &Tokens) -> Vec<usize> {
    let uses = instruction
        .operands
        .iter()
        .filter(|operand| operand.is_use());
    uses.filter_map(|operand| operand.as_virtual())
        .filter(|register| tokens.contains_key(register))
        .collect()
}

fn operations(code: &Code, tokens: &Tokens, report: &mut Report) {
    let mut first_is_controlled = None;
    for block in &code.blocks {
        let mut is_first = true;
        for instruction in &block.instructions {
            let (name, used) = (instruction.name(), tokens_used(instruction, tokens).len());
            let is_convergent = instruction.is(Traits::CONVERGENT);
            let is_controlled = used > 0 || makes_token(instruction);
            let is_mixed =
                is_convergent && *first_is_controlled.get_or_insert(is_controlled) != is_controlled;
            let faults = [
                (
                    used > 0 && !is_convergent,
                    "Convergence control tokens can only be used by convergent operations.",
                ),
                (
                    used > 1,
                    "An operation can use at most one convergence control token.",
                ),
                (
                    name == ENTRY && block.index > 0,
                    "Entry intrinsic can occur only in the entry block.",
                ),
                (
                    name == ENTRY && !is_first,
                    "Entry intrinsic cannot be preceded by a convergent operation in the same basic block.",
                ),
                (
                    matches!(name, ENTRY | ANCHOR) && used > 0,
                    "Entry or anchor intrinsic cannot have a convergencectrl token operand.",
                ),
                (
                    name == LOOP && used == 0,
                    "Loop intrinsic must have a convergencectrl token operand.",
                ),
                (
                    name == LOOP && !is_first,
                    "Loop intrinsic cannot be preceded by a convergent operation in the same basic block.",
                ),
                (
                    is_mixed,
                    "Cannot mix controlled and uncontrolled convergence in the same function.",
                ),
            ];
            if let Some((_, message)) = faults.into_iter().find(|&(is_fault, _)| is_fault) {
                report.add(instruction, message);
            }
            is_first &= !is_convergent;
        }
    }
}

/// A use of a token ends the regions of all tokens made since, so the open ones form a stack.
fn regions(code: &Code, tokens: &Tokens, report: &mut Report) {
    let dominators = Dominators::new(&code.cfg);
    let mut open_at: Vec<Option<Vec<usize>>> = vec![None; code.blocks.len()];
    for index in code.cfg.reverse_post_order() {
        let (block, mut open) = (
            &code.blocks[index],
            open_at[index].take().unwrap_or_default(),
        );
        for instruction in &block.instructions {
            if let Some(&token) = tokens_used(instruction, tokens).first() {
                if !dominators.dominates(tokens[&token], index) {
                    report.add(
                        instruction,
                        "Convergence control token must dominate all its uses.",
                    );
                } else if let Some(depth) = open.iter().position(|&other| other == token) {
                    open.truncate(depth + 1);
                    report.require(
                        instruction.name() == LOOP || !cycles_without(code, block, tokens[&token]),
                        instruction,
                        "Convergence token used by an instruction other than llvm.experimental.convergence.loop \
                         in a cycle that does not contain the token's definition.",
                    );
                } else {
                    report.add(instruction, "Convergence region is not well-nested.");
                }
            }
            open.extend(token_made(instruction));
        }
        for &successor in code.cfg.successors(index) {
            open_at[successor]
                .get_or_insert_with(|| open.clone())
                .retain(|token| open.contains(token));
        }
    }
}

/// Whether `block` is in a cycle that the block `avoided` is not in.
fn cycles_without(code: &Code, block: &Block, avoided: usize) -> bool {
    let (mut pending, mut visited) = (code.cfg.successors(block.index).to_vec(), HashSet::new());
    while let Some(next) = pending.pop() {
        if next != avoided && visited.insert(next) {
            pending.extend(code.cfg.successors(next));
        }
    }
    visited.contains(&block.index)
}
