//! Shrinks the IR module, and then drops it.

use std::collections::{HashMap, HashSet};

use mirfuzz_mir::{BlockAttribute, Function, Module, Operand, Pointer};

use crate::AllowedChanges;
use crate::facts::Facts;
use crate::ir::{self, Entity};
use crate::picker::Picker;

const EMPTY_BODY: &str = "{\n  unreachable\n}\n";

/// Drops the module if the machine code names nothing in it. LLVM then makes up the functions.
pub(super) fn whole(module: &mut Module, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let Some(text) = &module.ir else {
        return Some(());
    };
    let entities = ir::entities(text);
    let used = used_by_code(module);
    let mut defined = entities.iter().filter_map(Entity::symbol);
    let needed = module.functions.iter().any(needs_body)
        || defined.any(|symbol| symbol.starts_with(['@', '!']) && used.contains(symbol))
        || (facts.allowed == AllowedChanges::KeepTargetState
            && entities.iter().any(has_convention));
    if !needed && picker.pick() {
        module.ir = None;
    }
    Some(())
}

fn has_convention(entity: &Entity) -> bool {
    let before_name = entity.signature().and_then(|text| text.split('@').next());
    let mut words = before_name.unwrap_or_default().split_whitespace();
    words.any(|word| word.starts_with("amdgpu_") || word.ends_with("cc"))
}

/// Empties the IR functions that their machine code does not point into.
pub(super) fn bodies(module: &mut Module, _: &Facts, picker: &mut Picker) -> Option<()> {
    let tied = module.functions.iter().filter(|one| needs_body(one));
    let tied: HashSet<String> = tied.map(|function| function.name.to_string()).collect();
    edit(module, |entities| {
        for entity in entities {
            let free = entity
                .defined_function()
                .is_some_and(|name| !tied.contains(name));
            if let Some(signature) = entity.signature().filter(|_| free) {
                let emptied = format!("{signature}{EMPTY_BODY}");
                if emptied.len() < entity.text.len() && picker.pick() {
                    entity.text = emptied;
                }
            }
        }
    })
}

fn needs_body(function: &Function) -> bool {
    let names_block = |attribute: &BlockAttribute| {
        matches!(
            attribute,
            BlockAttribute::IrBlock(_) | BlockAttribute::IrBlockAddressTaken(_)
        )
    };
    let mut blocks = function.blocks.iter();
    blocks.any(|block| block.name.is_some() || block.attributes.iter().any(names_block))
        || function.stack.iter().any(|object| object.name.is_some())
        || function.instructions().any(|instruction| {
            let mut pointers = instruction.memory.iter().map(|access| &access.pointer);
            let mut operands = instruction.operands.iter().map(Operand::bare);
            pointers.any(|pointer| matches!(pointer, Some(Pointer::IrValue(_))))
                || operands.any(|operand| matches!(operand, Operand::BlockAddress { .. }))
        })
}

/// Removes entities that nothing refers to, with all that only they referred to.
pub(super) fn unused(module: &mut Module, facts: &Facts, picker: &mut Picker) -> Option<()> {
    if module.ir.is_none() {
        return Some(());
    }
    let mut used = used_by_code(module);
    if keeps_debug_info(module, facts) {
        used.extend(["!llvm.dbg.cu", "!llvm.module.flags"].map(String::from));
    }
    let names = module.functions.iter().map(|one| one.name.to_string());
    let compiled: HashSet<String> = names.collect();
    edit(module, |entities| {
        let by_symbol = entities.iter().enumerate();
        let by_symbol: HashMap<&str, usize> = by_symbol
            .filter_map(|(index, entity)| Some((entity.symbol()?, index)))
            .collect();
        let references = |index: usize| {
            let symbols = ir::symbols(&entities[index].text);
            let others = symbols.filter_map(|symbol| by_symbol.get(&*symbol).copied());
            others.filter(move |&other| other != index)
        };
        let referenced: HashSet<usize> = (0..entities.len()).flat_map(references).collect();
        let is_root = |&index: &usize| {
            let entity = &entities[index];
            entity.symbol().is_some_and(|symbol| used.contains(symbol))
                || entity
                    .defined_function()
                    .is_some_and(|name| compiled.contains(name))
                || !(referenced.contains(&index) || picker.pick())
        };
        let mut pending: Vec<usize> = (0..entities.len()).filter(is_root).collect();
        let mut live = vec![false; entities.len()];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut live[index], true) {
                pending.extend(references(index));
            }
        }
        let mut live = live.into_iter();
        entities.retain(|_| live.next() == Some(true));
    })
}

/// Removes attributes from their groups, and what follows the parameters of a function.
pub(super) fn attributes(module: &mut Module, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let described = keeps_debug_info(module, facts);
    edit(module, |entities| {
        for entity in entities {
            let group = entity
                .symbol()
                .is_some_and(|symbol| symbol.starts_with('#'));
            let span = if group {
                entity.text.find('{').zip(entity.text.rfind('}'))
            } else {
                let declared = entity
                    .text
                    .starts_with("declare")
                    .then(|| entity.text.trim_end());
                let signature = entity.signature().or(declared).unwrap_or_default();
                signature.rfind(')').map(|end| (end, signature.len()))
            };
            let Some((open, close)) = span.filter(|(open, close)| open < close) else {
                continue;
            };
            let mut words = words(&entity.text[open + 1..close]);
            let count = words.len();
            // A group cannot be empty: its last word goes with the reference to it.
            words.retain(|word| {
                (group && count == 1) || (described && word.starts_with("!dbg")) || !picker.pick()
            });
            if words.len() < count && !(group && words.is_empty()) {
                let kept: String = words.iter().flat_map(|word| [" ", word]).collect();
                entity
                    .text
                    .replace_range(open + 1..close, &format!("{kept} "));
            }
        }
    })
}

/// LLVM never has debug instructions in a function without a subprogram and its compile unit.
fn keeps_debug_info(module: &Module, facts: &Facts) -> bool {
    let mut code = module.functions.iter().flat_map(Function::instructions);
    facts.allowed != AllowedChanges::Free
        && code.any(|one| one.is_debug() || one.debug_location().is_some())
}

/// Splits at spaces outside quotes and parentheses. `!dbg !4` and `align 4` are each one word.
fn words(text: &str) -> Vec<&str> {
    let (mut quoted, mut depth, mut start) = (false, 0, 0);
    let mut words = Vec::new();
    for (index, c) in text.char_indices().chain([(text.len(), ' ')]) {
        quoted ^= c == '"';
        depth += i32::from(c == '(' && !quoted) - i32::from(c == ')' && !quoted);
        let word = text[start..index].trim();
        let takes_value = matches!(
            word,
            "align" | "section" | "gc" | "!dbg" | "!prof" | "personality" | "personality ptr"
        );
        if c.is_whitespace() && !quoted && depth == 0 && !takes_value {
            words.extend(Some(word).filter(|word| !word.is_empty()));
            start = index;
        }
    }
    words
}

fn used_by_code(module: &Module) -> HashSet<String> {
    let code = module.functions.iter().map(Function::to_string);
    let symbols = |text: String| ir::symbols(&text).collect::<Vec<_>>();
    code.flat_map(symbols).collect()
}

fn edit(module: &mut Module, change: impl FnOnce(&mut Vec<Entity>)) -> Option<()> {
    if let Some(text) = &mut module.ir {
        let mut entities = ir::entities(text);
        change(&mut entities);
        *text = ir::join(&entities);
    }
    Some(())
}
