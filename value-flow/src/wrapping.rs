//! Shrink wrapping only chooses where the prologue and the epilogue will go. On every path, what
//! needs the frame must lie between the two, and no return may.

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Operand, Value};

use crate::fault::Checked;
use crate::side::{Decoded, Role, Side, Source};
use crate::{Changes, parts};

pub(crate) fn check(before: &Side<'_>, after: &Side<'_>) -> Checked {
    let (saves, restores) = (points(after, "savePoint"), points(after, "restorePoint"));
    if after.changes() != Changes::Order
        || saves.is_empty()
        || !points(before, "savePoint").is_empty()
    {
        return Ok(());
    }
    let target = after.target();
    let is_c = after.checker.is_called_as_in_c(after.function);
    let callee_saved = target
        .callee_saved
        .iter()
        .filter(|&&one| is_c && !target.registers[one].reserved);
    let leaves = Vec::from_iter(
        callee_saved
            .flat_map(|&one| parts::of(one, target))
            .map(|part| part.leaf),
    );
    let needs_frame = |one: &Decoded<'_>| {
        let mut writes = one
            .writes
            .iter()
            .filter(|(_, source)| !matches!(source, Source::Revived));
        one.role != Role::Inert
            && (one
                .source
                .operands
                .iter()
                .any(|operand| matches!(operand, Operand::Stack(_)))
                || after.is_call_frame(one.source)
                || writes.any(|&(cell, _)| {
                    after
                        .cells
                        .leaf(cell)
                        .is_some_and(|leaf| leaves.contains(&leaf))
                }))
    };
    let mut seen = vec![[false; 2]; after.function.blocks.len()];
    let mut open = vec![(0, false)];
    while let Some((block, had_frame)) = open.pop() {
        if std::mem::replace(&mut seen[block][usize::from(had_frame)], true) {
            continue;
        }
        let has_frame = had_frame || saves.contains(&block);
        let keeps_frame = has_frame && !restores.contains(&block);
        let start = after.legs[block].code.start;
        for position in start..start + after.function.blocks[block].instructions.len() {
            let (instruction, fault) = (&after.code[position], |title, found| {
                Err(after.fault(
                    title,
                    position,
                    "be where shrink wrapping means it to be",
                    found,
                ))
            });
            if !has_frame && (needs_frame(instruction) || restores.contains(&block)) {
                return fault(
                    "the frame is used where there is none",
                    "on some path there is no frame here",
                );
            }
            if keeps_frame && instruction.is(Traits::RETURN) {
                return fault(
                    "a return has no epilogue",
                    "on some path the frame is still there",
                );
            }
        }
        open.extend(
            after
                .cfg
                .successors(block)
                .iter()
                .map(|&to| (to, keeps_frame)),
        );
    }
    Ok(())
}

/// The blocks under a key of `frameInfo`. Before LLVM 22 there is one, and no list.
fn points(side: &Side<'_>, key: &str) -> Vec<usize> {
    let value = side.function.properties.get_in("frameInfo", key);
    let rows = value.and_then(Value::as_sequence).into_iter().flatten();
    let names = rows
        .filter_map(|row| row.as_mapping()?.get("point"))
        .chain(value);
    let block = |name: &Value| {
        let number = name.as_str()?.strip_prefix("%bb.")?.split('.').next()?;
        side.cfg.index_of(number.parse().ok()?)
    };
    names.filter_map(block).collect()
}
