//! A block's successors are the blocks that it branches or falls to.
//!
//! LLVM asks the target's `analyzeBranch` how a block ends, and checks nothing if it cannot say.
//! Here only the endings that every target explains are checked: no branch, one direct branch, or
//! a conditional one and then an unconditional one.

use mirfuzz_mir::target::Traits;

use crate::code::{Block, Code, Instruction};
use crate::error::Report;

/// The targets of a block's branches, by index.
#[derive(Default)]
struct Ending {
    conditional: Option<usize>,
    unconditional: Option<usize>,
}

pub(super) fn check(code: &Code, report: &mut Report) {
    if !code.target.analyzes_branches {
        return;
    }
    for block in &code.blocks {
        if let Some(ending) = ending(code, block) {
            last_instruction(block, &ending, report);
            successors(code, block, &ending, report);
        }
    }
}

fn ending(code: &Code, block: &Block) -> Option<Ending> {
    let real = block
        .bundles()
        .rev()
        .filter(|bundle| !bundle[0].source.is_debug());
    let mut ending = Ending::default();
    for bundle in real.take_while(|bundle| bundle[0].is(Traits::TERMINATOR)) {
        let [terminator] = bundle else { return None };
        let idle = code.target.quirks.idle_terminator_suffix;
        if idle.is_some_and(|suffix| terminator.name().ends_with(suffix)) {
            continue;
        }
        let target = Some(direct_target(code, terminator)?);
        match (&ending, terminator.is(Traits::BARRIER)) {
            (
                Ending {
                    conditional: None,
                    unconditional: None,
                },
                true,
            ) => ending.unconditional = target,
            (
                Ending {
                    conditional: None, ..
                },
                false,
            ) => ending.conditional = target,
            _ => return None,
        }
    }
    let has_branch = ending.conditional.or(ending.unconditional).is_some();
    (has_branch || !block.heads().any(|head| head.is(Traits::TERMINATOR))).then_some(ending)
}

fn direct_target(code: &Code, terminator: &Instruction) -> Option<usize> {
    let unusual = Traits::INDIRECT_BRANCH
        | Traits::CALL
        | Traits::RETURN
        | Traits::GENERIC
        | Traits::CUSTOM_INSERTER;
    let mut targets = terminator
        .operands
        .iter()
        .filter_map(|operand| code.block_of(operand));
    let target = targets.next().filter(|_| targets.next().is_none());
    // Branches that count a loop down, and the like, define a register.
    target.filter(|_| {
        terminator.is(Traits::BRANCH) && !terminator.is(unusual) && terminator.opcode.defs == 0
    })
}

fn last_instruction(block: &Block, ending: &Ending, report: &mut Report) {
    let Some(last) = block.heads().next_back() else {
        return;
    };
    let is_barrier = last.is(Traits::BARRIER);
    let message = match (ending.conditional, ending.unconditional) {
        (None, None) if is_barrier && !last.is(Traits::PREDICABLE) => {
            "MBB exits via unconditional fall-through but ends with a barrier instruction!"
        }
        (None, Some(_)) if !is_barrier => {
            "MBB exits via unconditional branch but doesn't end with a barrier instruction!"
        }
        (Some(_), None) if !last.is(Traits::TERMINATOR) => {
            "MBB exits via conditional branch/fall-through but the branch isn't a terminator instruction!"
        }
        (Some(_), Some(_)) if !is_barrier => {
            "MBB exits via conditional branch/branch but doesn't end with a barrier instruction!"
        }
        _ => return,
    };
    report.add(block, message);
}

fn successors(code: &Code, block: &Block, ending: &Ending, report: &mut Report) {
    let successors = code.cfg.successors(block.index);
    let next = block.index + 1;
    let mut require_edge = |target: Option<usize>, message: &'static str| {
        if let Some(target) = target.filter(|target| !successors.contains(target)) {
            report
                .add(block, message)
                .note(format!("the block is {}", code.blocks[target].label()));
        }
    };
    let first = ending.conditional.or(ending.unconditional);
    let second = ending.conditional.and(ending.unconditional);
    require_edge(
        first,
        "MBB exits via jump or conditional branch, but its target isn't a CFG successor!",
    );
    require_edge(
        second,
        "MBB exits via conditional branch, but its target isn't a CFG successor!",
    );
    // With no branch at all, the block may end in a call that does not return.
    if ending.conditional.is_some() && ending.unconditional.is_none() {
        let next = (next < code.blocks.len()).then_some(next);
        require_edge(
            next,
            "MBB exits via conditional branch/fall-through but the CFG successors don't match the actual successors!",
        );
        report.require(
            next.is_some(),
            block,
            "MBB conditionally falls through out of function!",
        );
    }
    let expected = [ending.conditional, ending.unconditional.or(Some(next))];
    for successor in code.successors(block) {
        if !expected.contains(&Some(successor.index)) && !successor.is_entered_abnormally() {
            report
                .add(block, "MBB has unexpected successors which are not branch targets, fallthrough, EHPads, or inlineasm_br targets.")
                .note(format!("the block is {}", successor.label()));
        }
    }
}
