//! A selected probe without its calling convention: code that can stand anywhere in a function.
//!
//! Whatever rules tie its instructions together, such as flags that one sets and the next reads,
//! hold because the instructions stay together. Only its inputs and outputs meet other code.

use std::collections::HashSet;
use std::sync::Arc;

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{
    Block, Cfg, Function, Instruction, MemoryAttribute, Operand, Register, RegisterOperand,
    Successor, Value,
};

use super::fragments::is_fed;
use super::portable::{detach, is_portable};
use super::selected_probe::{Ends, SelectedProbe, copy, number};
use super::tuples::overfills_a_part;
use super::{Sort, retargeted};
use crate::feature::Feature;
use crate::probes::{GAP_SYMBOL, Source};

/// Longer code is an operation that the target lacks, spelled out. Each further block earns more.
const MOST_INSTRUCTIONS: usize = 14;
const MOST_WITH_A_CALL: usize = 32;
const MORE_PER_BLOCK: usize = 5;

#[derive(Clone, Debug)]
pub(crate) struct Idiom {
    pub(crate) feature: Feature,
    /// Whether it needs a function that has a stack pointer.
    pub(crate) needs_frame: bool,
    pub(crate) inputs: Vec<(u32, Sort)>,
    pub(crate) outputs: Vec<(u32, Sort)>,
    /// Each block comes after one of its predecessors and falls through to none. Unless there are
    /// exits, the last one goes on to whatever follows the idiom.
    pub(crate) body: Function,
    /// The blocks outside `body` that it branches to.
    pub(crate) exits: Vec<u32>,
    /// Above the number of each of its virtual registers.
    pub(crate) register_bound: u32,
    /// The IR that it was selected from.
    pub(crate) source: Option<Arc<Source>>,
}

pub(crate) fn is_gap(instruction: &Instruction) -> bool {
    is_mark(instruction, GAP_SYMBOL)
}

/// Whether it is the inline assembly `text`.
pub(super) fn is_mark(instruction: &Instruction, text: &str) -> bool {
    matches!(instruction.operands.first(), Some(Operand::ExternalSymbol { name, .. }) if name == text)
}

impl Idiom {
    pub(super) fn learn(
        mut probe: SelectedProbe<'_>,
        feature: Feature,
        jump: &Instruction,
        stack_space: u32,
        carried: &[&str],
    ) -> Option<Idiom> {
        let Ends {
            mut inputs,
            mut outputs,
            last,
        } = probe.take_ends(feature.forks())?;
        let exits = order_blocks(&mut probe, last, jump)?;
        absorb_packing(&mut probe, &mut inputs);
        outputs = outputs
            .into_iter()
            .map(|output| unpacked(&probe, output, &inputs))
            .collect();
        outputs.dedup();
        outputs.retain(|output| !inputs.contains(output));
        let read = remove_dead_copies(&mut probe.function, &outputs);
        inputs.retain(|input| read.contains(input));

        let target = probe.target;
        probe
            .function
            .instructions_mut()
            .try_for_each(|instruction| target.spell_implicit_operands(instruction))?;
        let function = &probe.function;
        let is_long = feature == Feature::Call || feature.is_exotic() && feature != Feature::Extra;
        let most = if is_long {
            MOST_WITH_A_CALL
        } else {
            MOST_INSTRUCTIONS
        };
        let (uses_stack, calls) = (
            uses_stack(function, stack_space),
            has_calls(function, target),
        );
        let sizes = 1..=most + MORE_PER_BLOCK * (function.blocks.len() - 1);
        if !sizes.contains(&function.instruction_count())
            || !is_portable(function)
            || !is_closed(function, &exits)
            || overfills_a_part(&probe)
            || has_impossible_copy(&probe, feature == Feature::Extra)
            || !function
                .blocks
                .iter()
                .all(|block| has_free_gaps(block, target))
            || uses_stack && !feature.may_use_stack()
            || feature == Feature::Frame && !uses_stack
        {
            return None;
        }
        let mut sorted = |registers: &[u32]| -> Option<Vec<_>> {
            registers
                .iter()
                .map(|&register| Some((register, probe.sort(register)?)))
                .collect()
        };
        let (sorted_inputs, sorted_outputs) = (sorted(&inputs)?, sorted(&outputs)?);
        let carried = if feature == Feature::TargetSpecific {
            carried
        } else {
            &[]
        };
        detach(&mut probe, &[inputs, outputs].concat(), carried);
        Some(Idiom {
            feature,
            needs_frame: uses_stack || calls || feature == Feature::DynamicFrame,
            inputs: sorted_inputs,
            outputs: sorted_outputs,
            register_bound: probe.registers.next_number(),
            body: probe.function,
            exits,
            source: None,
        })
    }

    /// Whether one of its opcodes starts with one of `starts`.
    pub(crate) fn has_any(&self, starts: &[&str]) -> bool {
        let mut opcodes = self.body.instructions().map(|one| &one.opcode);
        opcodes.any(|opcode| starts.iter().any(|start| opcode.starts_with(start)))
    }

    /// Whether it is one block with no gap that can stand in any function.
    pub(super) fn is_plain(&self) -> bool {
        self.body.blocks.len() == 1 && !self.needs_frame && !self.body.instructions().any(is_gap)
    }
}

/// Whether no physical register, such as the flags, is in use across a gap.
fn has_free_gaps(block: &Block, target: &Description) -> bool {
    let mut after_gaps = block.instructions.split(is_gap).skip(1);
    after_gaps.all(|run| is_fed(run, target))
}

/// GlobalISel says so only once it has selected them.
fn has_calls(function: &Function, target: &Description) -> bool {
    let calls = function.properties.get_in("frameInfo", "hasCalls");
    let mut opcodes = function
        .instructions()
        .filter_map(|instruction| target.opcodes.get(&instruction.opcode));
    calls.and_then(Value::as_bool) == Some(true) || opcodes.any(|opcode| opcode.is(Traits::CALL))
}

/// Whether it copies to or from no register, between a scalable one and another, or if it `is_guess`
/// between two sizes. An intrinsic selects so when it is given a constant or a type that it is not
/// meant for.
fn has_impossible_copy(probe: &SelectedProbe<'_>, is_guess: bool) -> bool {
    let target = probe.target;
    let class = |end: &RegisterOperand| target.classes.get(probe.registers.class(&end.register)?);
    let is_scalable = |end: &RegisterOperand| {
        let is_whole = end.subregister.is_none();
        is_whole.then_some(class(end)?.holds_scalable_values())
    };
    let bits = |end: &RegisterOperand| match &end.subregister {
        Some(index) => target.subreg_indices.get(index)?.bits.map(u32::from),
        None => Some(class(end)?.bits),
    };
    let mut copies = probe.function.instructions().filter_map(copy);
    copies.any(|(to, from)| {
        let ends = [to, from];
        matches!(ends.map(is_scalable), [Some(to), Some(from)] if to != from)
            || is_guess && matches!(ends.map(bits), [Some(to), Some(from)] if to != from)
            || ends.iter().any(|end| end.register == Register::None)
    })
}

/// Whether each block that it names is its own or an exit.
fn is_closed(function: &Function, exits: &[u32]) -> bool {
    let is_known =
        |named| exits.contains(&named) || function.blocks.iter().any(|own| own.number == named);
    let operands = function.instructions().flat_map(|one| &one.operands);
    operands
        .filter_map(|operand| operand.bare().as_block())
        .all(is_known)
}

/// A stack in an address space of its own can also be reached through a pointer.
fn uses_stack(function: &Function, stack_space: u32) -> bool {
    let mut accesses = function
        .instructions()
        .flat_map(|instruction| &instruction.memory);
    !function.stack.is_empty()
        || !function.fixed_stack.is_empty()
        || accesses.any(|memory| {
            memory
                .attributes
                .contains(&MemoryAttribute::AddressSpace(stack_space))
        })
}

/// Puts the blocks in order, with `last` last. Without one, the idiom is cut off at each block that
/// has a gap, and those are returned as its exits.
fn order_blocks(
    probe: &mut SelectedProbe<'_>,
    last: Option<u32>,
    jump: &Instruction,
) -> Option<Vec<u32>> {
    let (function, target) = (&mut probe.function, probe.target);
    let is_barrier = |instruction: &Instruction| target.is_barrier(instruction);
    let cfg = Cfg::new(function, is_barrier);
    let numbers: Vec<u32> = function.blocks.iter().map(|block| block.number).collect();
    let is_exit = |block: &Block| last.is_none() && block.instructions.iter().any(is_gap);
    for (index, block) in function.blocks.iter_mut().enumerate() {
        let successors = cfg
            .successors(index)
            .iter()
            .map(|&next| Successor::new(numbers[next]));
        if is_exit(block) {
            block.live_ins.is_empty().then_some(())?;
            block.successors = Some(Vec::new());
        } else if Some(block.number) != last {
            // A trap has no successor.
            block
                .successors
                .get_or_insert_with(|| successors.collect())
                .first()?;
            if !block.instructions.last().is_some_and(is_barrier) {
                block
                    .instructions
                    .push(retargeted(jump, *numbers.get(index + 1)?));
            }
        }
    }
    let order = Cfg::new(function, is_barrier).reverse_post_order();
    let ordered = order
        .into_iter()
        .map(|index| std::mem::take(&mut function.blocks[index]));
    let (exits, mut blocks): (Vec<_>, Vec<_>) = ordered.partition(is_exit);
    blocks.sort_by_key(|block| Some(block.number) == last);
    function.blocks = blocks;
    let is_whole = !function.blocks.is_empty() && (last.is_some() || exits.len() > 1);
    is_whole.then(|| exits.iter().map(|block| block.number).collect())
}

/// Makes an input of each tuple and plain copy that is made of inputs alone.
fn absorb_packing(probe: &mut SelectedProbe<'_>, inputs: &mut Vec<u32>) {
    let registers = &probe.registers;
    probe.function.blocks[0].instructions.retain(|instruction| {
        let is_plain_copy = copy(instruction).is_some_and(|(to, from)| {
            from.subregister.is_none()
                && registers.get(&to.register) == registers.get(&from.register)
        });
        let reads_inputs = instruction
            .uses()
            .all(|operand| number(operand).is_some_and(|read| inputs.contains(&read)));
        let packed = (reads_inputs && (is_plain_copy || instruction.opcode == "REG_SEQUENCE"))
            .then(|| instruction.defs().next().and_then(number))
            .flatten();
        inputs.extend(packed);
        packed.is_none()
    });
}

/// The value that `output` was copied out of, for the sake of the calling convention.
fn unpacked(probe: &SelectedProbe<'_>, output: u32, inputs: &[u32]) -> u32 {
    let source = probe
        .definition(output)
        .and_then(copy)
        .and_then(|(_, from)| number(from));
    let is_selected = |register| probe.registers.ty(&Register::Virtual(register)).is_none();
    match source {
        Some(source) if !inputs.contains(&source) && is_selected(source) && is_selected(output) => {
            unpacked(probe, source, inputs)
        }
        _ => output,
    }
}

/// Returns the registers that are still read.
fn remove_dead_copies(function: &mut Function, outputs: &[u32]) -> HashSet<u32> {
    // The fast allocator loses a value in a landing pad's live-in register, unless that is read.
    let live_ins = function.blocks.iter().flat_map(|block| &block.live_ins);
    let arriving = Vec::from_iter(live_ins.map(|one| Register::physical(one.register.clone())));
    loop {
        let read: HashSet<u32> = function
            .instructions()
            .flat_map(Instruction::uses)
            .filter_map(number)
            .collect();
        let is_dead = |instruction: &Instruction| {
            let copy = copy(instruction).filter(|(_, from)| !arriving.contains(&from.register));
            let to = copy.and_then(|(to, _)| number(to));
            to.is_some_and(|to| !read.contains(&to) && !outputs.contains(&to))
        };
        if !function.instructions().any(is_dead) {
            return read;
        }
        for block in &mut function.blocks {
            block
                .instructions
                .retain(|instruction| !is_dead(instruction));
        }
    }
}
