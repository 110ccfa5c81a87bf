//! Keeps what gives a shape its meaning.
//!
//! No verifier minds a landing pad that no call reaches, but instruction selection never makes one,
//! and a failure on it convinces nobody. So no step may add a flaw of these kinds.

use std::collections::HashSet;

use mirfuzz_mir::{Block, BlockAttribute, Function, Instruction, Module, Operand};

use crate::facts::Facts;
use crate::ir;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Flaw {
    PadWithoutLabel,
    PadWithoutCatch,
    PadOutsideFunclet,
    PadNeverReached,
    PadEnteredByBranch,
    PadWithoutPersonality,
    CatchOutsidePad,
    UnwindingWithoutCall,
    UnwindingCallWithoutLabels,
    IndirectTargetWithoutAsm,
    AsmWithoutIndirectTarget,
    TakenAddressUnmarked,
}

/// Whether a function of `new` has more flaws of some kind than it had in `old`.
pub(crate) fn loses_meaning(old: &Module, new: &Module, facts: &Facts) -> bool {
    let mut earlier = old.functions.iter();
    new.functions.iter().any(|function| {
        let found = flaws(function, new, facts);
        let before = earlier.find(|one| one.name == function.name);
        !found.is_empty() && {
            let known = before.map_or_else(Vec::new, |before| flaws(before, old, facts));
            let count = |flaws: &[Flaw], kind| flaws.iter().filter(|&one| one == kind).count();
            found
                .iter()
                .any(|kind| count(&found, kind) > count(&known, kind))
        }
    })
}

/// Drops each jump table whose last use has gone: AArch64's printer assumes that all are used.
pub(crate) fn drop_orphaned_tables(old: &Module, new: &mut Module) {
    let used = |function: &Function| -> HashSet<u32> {
        let operands = function.instructions().flat_map(|one| &one.operands);
        let tables = operands.filter_map(|operand| match operand.bare() {
            Operand::JumpTable(id) => Some(*id),
            _ => None,
        });
        tables.collect()
    };
    for function in new
        .functions
        .iter_mut()
        .filter(|one| one.jump_tables.is_some())
    {
        let before = old.function(&function.name).map(used).unwrap_or_default();
        let now = used(function);
        if let Some(all) = function
            .jump_tables
            .as_mut()
            .filter(|_| now.len() < before.len())
        {
            all.tables
                .retain(|table| now.contains(&table.id) || !before.contains(&table.id));
            function.jump_tables.take_if(|all| all.tables.is_empty());
        }
    }
}

fn is_label(instruction: &Instruction) -> bool {
    instruction.opcode == "EH_LABEL"
}

/// WebAssembly's. Other targets get the exception in registers.
fn is_catch(instruction: &Instruction) -> bool {
    instruction.opcode.starts_with("CATCH") && !instruction.opcode.starts_with("CATCHRET")
}

fn is_asm_branch(instruction: &Instruction) -> bool {
    instruction.opcode == "INLINEASM_BR"
}

fn names(instruction: &Instruction, block: &Block) -> bool {
    let mut operands = instruction.operands.iter();
    !instruction.is_phi() && operands.any(|operand| operand.as_block() == Some(block.number))
}

fn flaws(function: &Function, module: &Module, facts: &Facts) -> Vec<Flaw> {
    use BlockAttribute::{EhFuncletEntry, EhScopeEntry, InlineAsmBrIndirectTarget, LandingPad};
    let (cfg, mut flaws) = (facts.cfg(function), Vec::new());
    let mut note = |is_flawed: bool, flaw| flaws.extend(is_flawed.then_some(flaw));
    let mut has_pads = false;
    for (index, block) in function.blocks.iter().enumerate() {
        let is = |attribute| block.attributes.contains(&attribute);
        let holds = |wanted: fn(&Instruction) -> bool| block.instructions.iter().any(wanted);
        let sources = || {
            cfg.predecessors(index)
                .iter()
                .map(|&from| &function.blocks[from])
        };
        let by_asm = sources()
            .flat_map(|from| &from.instructions[..])
            .any(|one| is_asm_branch(one) && names(one, block));
        note(
            is(InlineAsmBrIndirectTarget) && !by_asm,
            Flaw::IndirectTargetWithoutAsm,
        );
        note(
            by_asm && !is(InlineAsmBrIndirectTarget),
            Flaw::AsmWithoutIndirectTarget,
        );
        if !is(LandingPad) {
            note(holds(is_catch), Flaw::CatchOutsidePad);
            continue;
        }
        has_pads = true;
        note(!holds(is_label), Flaw::PadWithoutLabel);
        note(!holds(is_catch), Flaw::PadWithoutCatch);
        note(
            !is(EhFuncletEntry) && !is(EhScopeEntry),
            Flaw::PadOutsideFunclet,
        );
        note(sources().next().is_none(), Flaw::PadNeverReached);
        for from in sources() {
            let code = &from.instructions;
            note(
                code.iter().any(|one| names(one, block)),
                Flaw::PadEnteredByBranch,
            );
            let throws = |one: &Instruction| facts.is_call(one) || one.opcode.contains("THROW");
            let (first, last) = (
                code.iter().position(is_label),
                code.iter().rposition(is_label),
            );
            let range = first
                .zip(last)
                .map_or(&[][..], |(first, last)| &code[first..last]);
            note(!code.iter().any(throws), Flaw::UnwindingWithoutCall);
            note(!range.iter().any(throws), Flaw::UnwindingCallWithoutLabels);
        }
    }
    note(
        has_pads && !has_personality(function, module),
        Flaw::PadWithoutPersonality,
    );
    for operand in function.instructions().flat_map(|one| &one.operands) {
        if let Operand::BlockAddress {
            function: owner,
            block,
            ..
        } = operand.bare()
            && owner.to_string() == function.name
        {
            let mark = BlockAttribute::IrBlockAddressTaken(block.clone());
            let is_marked = function
                .blocks
                .iter()
                .any(|one| one.attributes.contains(&mark));
            note(!is_marked, Flaw::TakenAddressUnmarked);
        }
    }
    flaws
}

fn has_personality(function: &Function, module: &Module) -> bool {
    let entities = ir::entities(module.ir.as_deref().unwrap_or_default());
    let mut own = entities
        .iter()
        .filter(|one| one.defined_function() == Some(&function.name));
    own.any(|one| {
        one.signature()
            .is_some_and(|text| text.contains(" personality "))
    })
}
