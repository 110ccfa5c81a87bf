//! Removes YAML keys, block attributes and comments.

use std::collections::HashSet;

use mirfuzz_mir::{
    BlockAttribute, Entry, Function, FunctionComments, Instruction, Mapping, Module, Property,
    Register, Value, VirtualRegisters,
};

use crate::AllowedChanges;
use crate::facts::Facts;
use crate::picker::Picker;

/// Keys that say which stage the code is at, and so which rules LLVM's verifier holds it to.
const STAGE: &[Property] = &[
    Property::TracksRegLiveness,
    Property::Legalized,
    Property::RegBankSelected,
    Property::Selected,
];
/// Keys of `frameInfo` that must be true of a function with calls.
const CALLS: &[&str] = &["adjustsStack", "hasCalls"];
/// Those that must be true of a function with this opcode, or it gets no frame pointer.
const OF_OPCODES: [(&str, &str); 2] =
    [("hasPatchPoint", "PATCHPOINT"), ("hasStackMap", "STACKMAP")];
/// Keys whose absence does not mean zero or false: LLVM then works them out.
const COMPUTED: &[&str] = &["isSSA", "noPhis", "noVRegs", "maxCallFrameSize"];

/// Drops in one cut what is empty, zero or false, which is nearly always the default.
pub(super) fn defaults(function: &mut Function, _: &Facts, picker: &mut Picker) -> Option<()> {
    fn prune(keys: &mut Mapping) {
        keys.entries.retain_mut(|entry| {
            if let Value::Mapping(inner) = &mut entry.value {
                prune(inner);
            }
            let blank = matches!(entry.value.as_str(), Some("false" | "0" | "default"));
            !(entry.value.is_empty() || blank) || COMPUTED.contains(&&*entry.key)
        });
    }
    if picker.pick() {
        prune(&mut function.properties);
        rows(function).for_each(prune);
        for object in function.stack.iter_mut().chain(&mut function.fixed_stack) {
            object.kind.take_if(|kind| kind.keyword() == "default");
            object.offset.take_if(|offset| *offset == 0);
        }
    }
    Some(())
}

pub(super) fn others(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let calls = function.instructions().any(|one| facts.is_call(one));
    let is_there = |opcode: &str| function.instructions().any(|one| one.opcode == opcode);
    let mut facts_of_frame = Vec::from_iter(CALLS.iter().copied().filter(|_| calls));
    facts_of_frame.extend(
        OF_OPCODES
            .iter()
            .filter(|row| is_there(row.1))
            .map(|row| row.0),
    );
    let is_needed = |section: &str, entry: &Entry| {
        let is_on = entry.value.as_bool() == Some(true);
        match section {
            "frameInfo" => is_on && facts_of_frame.contains(&&*entry.key),
            "machineFunctionInfo" => {
                facts.allowed == AllowedChanges::KeepTargetState
                    && (is_on || names_register(&entry.value))
            }
            _ => false,
        }
    };
    function.properties.entries.retain_mut(|entry| {
        if let Value::Mapping(section) = &mut entry.value {
            let keys = &mut section.entries;
            keys.retain(|inner| is_needed(&entry.key, inner) || !picker.pick());
            return !keys.is_empty();
        }
        let is_stage = STAGE.iter().any(|key| key.keyword() == entry.key);
        (is_stage && entry.value.as_bool() == Some(true)) || !picker.pick()
    });
    for row in rows(function) {
        // The kind of stack that an object is on must match the instructions that use it.
        row.entries
            .retain(|entry| entry.key == "stack-id" || !picker.pick());
    }
    for block in &mut function.blocks {
        // The verifier checks the frame size that a block starts with.
        let is_checked = |one: &BlockAttribute| matches!(one, BlockAttribute::CallFrameSize(_));
        block
            .attributes
            .retain(|one| is_checked(one) || !picker.pick());
    }
    Some(())
}

fn names_register(value: &Value) -> bool {
    match value {
        Value::Plain(text) | Value::Quoted(text) => text.starts_with('$'),
        Value::Sequence(items) => items.iter().any(names_register),
        Value::Mapping(keys) => keys.entries.iter().any(|one| names_register(&one.value)),
    }
}

/// The keys of table rows that have no field of their own.
fn rows(function: &mut Function) -> impl Iterator<Item = &mut Mapping> {
    let objects = function.stack.iter_mut().chain(&mut function.fixed_stack);
    let objects = objects.map(|object| &mut object.other);
    objects.chain(function.registers.iter_mut().map(|row| &mut row.other))
}

/// Drops the rows of `registers:` that a class on the definition can replace.
pub(super) fn registers(function: &mut Function, _: &Facts, picker: &mut Picker) -> Option<()> {
    if !function
        .registers
        .iter()
        .any(|row| row.other.entries.is_empty())
        || !picker.pick()
    {
        return Some(());
    }
    let known = VirtualRegisters::new(function);
    function
        .registers
        .retain(|row| !row.other.entries.is_empty());
    let defs = function.instructions().flat_map(Instruction::defs);
    let defined: HashSet<Register> = defs.map(|def| def.register.clone()).collect();
    for operand in function
        .instructions_mut()
        .flat_map(Instruction::registers_mut)
    {
        if operand.is_def() || !defined.contains(&operand.register) {
            operand.class = known.class(&operand.register).cloned();
        }
    }
    Some(())
}

/// Drops the `successors:` lines that LLVM can infer, and the weights of the others.
pub(super) fn successors(
    function: &mut Function,
    facts: &Facts,
    picker: &mut Picker,
) -> Option<()> {
    for index in 0..function.blocks.len() {
        let (block, next) = (&function.blocks[index], function.blocks.get(index + 1));
        let Some(mut edges) = block.successors.clone() else {
            continue;
        };
        let inferred = block.inferred_successors(next, |last| facts.is_barrier(last));
        let same = inferred.len() == edges.len()
            && edges.iter().all(|edge| inferred.contains(&edge.block));
        let weighted = edges.iter().any(|edge| edge.probability.is_some());
        if (same || weighted) && picker.pick() {
            edges.iter_mut().for_each(|edge| edge.probability = None);
            function.blocks[index].successors = (!same).then_some(edges);
        }
    }
    Some(())
}

/// Drops every comment but the `RUN:` lines.
pub(super) fn comments(module: &mut Module, _: &Facts, picker: &mut Picker) -> Option<()> {
    if picker.pick() {
        module.comments.retain(|line| line.contains("RUN:"));
        module.trailing_comments.clear();
        for function in &mut module.functions {
            function.comments = FunctionComments::default();
            function
                .blocks
                .iter_mut()
                .for_each(|block| block.comments.clear());
            function
                .instructions_mut()
                .for_each(|one| one.comments.retain(|comment| !comment.is_remark()));
        }
    }
    Some(())
}
