//! Repairs the liveness of physical registers.

use std::collections::HashSet;

use mirfuzz_mir::{
    Function, Instruction, LiveIn, Name, Operand, Register, RegisterFlags, RegisterOperand,
};

use super::dataflow::{Dataflow, Point};
use crate::facts::Facts;

/// Takes `register` out of the arguments of a call or the results of a return, if it is one.
pub(super) fn drop_argument(reader: &mut Instruction, register: &Name, facts: &Facts) -> bool {
    let register = Register::Physical(register.clone());
    let is_it = |operand: &RegisterOperand| operand.is_use() && operand.register == register;
    let optional = (facts.is_call(reader) || facts.is_return(reader))
        && reader
            .uses()
            .filter(|operand| is_it(operand))
            .all(|operand| operand.is_implicit() && !facts.implies(reader, operand));
    if optional {
        let is_other = |operand: &Operand| !operand.as_register().is_some_and(is_it);
        reader.operands.retain(is_other);
    }
    optional
}

/// Makes `register` live at `point`: back to the definitions that are `kept`, or else to the entry.
pub(super) fn extend_back(
    function: &mut Function,
    facts: &Facts,
    flow: &Dataflow,
    register: &Name,
    point: Point,
    kept: impl Fn(usize) -> bool,
) {
    let units = facts.units(register);
    let units_of = |operand: &RegisterOperand| match &operand.register {
        Register::Physical(name) => facts.units(name),
        _ => Vec::new(),
    };
    let mut seen = HashSet::new();
    let mut paths = vec![point];
    'paths: while let Some((block, end)) = paths.pop() {
        let before = (flow.spans[block].start..end).rev();
        for index in before.filter(|&index| kept(index)) {
            let instruction = flow.instruction_mut(function, index);
            let defined: Vec<_> = instruction.defs().flat_map(units_of).collect();
            let covered = units.iter().all(|unit| defined.contains(unit));
            for operand in instruction.registers_mut() {
                let overlaps = units_of(operand).iter().any(|unit| units.contains(unit));
                if overlaps && (operand.is_def() || !covered) {
                    operand.flags -= RegisterFlags::KILLED | RegisterFlags::DEAD;
                }
            }
            if covered {
                continue 'paths;
            }
        }
        let live_ins = &mut function.blocks[block].live_ins;
        if live_ins.iter().all(|live_in| live_in.register != *register) {
            live_ins.push(LiveIn::new(register.clone()));
        }
        let earlier = flow.cfg.predecessors(block).iter();
        let unseen = earlier.filter(|&&block| seen.insert(block));
        paths.extend(unseen.map(|&block| (block, flow.spans[block].end)));
    }
}
