//! Whether a place before the passes and a place after them hold the same value on every path.

use std::collections::HashSet;

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Instruction, Operand, StackObjectKind, StackSlot};

use super::flow::Flow;
use super::label_of;
use super::values::{Term, Value, part};

/// Equations that one function may take, which is a few seconds' worth.
const MOST_EQUATIONS: usize = 5_000_000;
/// How far the operands of rematerialised instructions may be rematerialised in turn.
const DEEPEST_RECOMPUTATION: usize = 4;
/// x86 rematerialises these as a `MOV32ri` where the flags are live.
const MOVES_OF_A_CONSTANT: &[(&str, i64)] = &[("MOV32r0", 0), ("MOV32r1", 1), ("MOV32r_1", -1)];

#[derive(Clone, Copy, Debug)]
pub(super) enum Doubt {
    Unknown(&'static str),
    Differs { expected: Value, found: Value },
}

/// Both terms are as of the start of the block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Equation<'a> {
    pub(super) block: usize,
    pub(super) before: Term<'a>,
    pub(super) after: Term<'a>,
}

pub(super) struct Solver<'f, 'a> {
    pub(super) before: &'f Flow<'a>,
    pub(super) after: &'f Flow<'a>,
    proved: HashSet<Equation<'a>>,
    budget: usize,
}

impl<'f, 'a> Solver<'f, 'a> {
    pub(super) fn new(before: &'f Flow<'a>, after: &'f Flow<'a>) -> Self {
        Solver {
            before,
            after,
            proved: HashSet::new(),
            budget: MOST_EQUATIONS,
        }
    }

    pub(super) fn solve(&mut self, equation: Equation<'a>) -> Result<(), Doubt> {
        // With each equation goes whether one side was settled in a later block than the other.
        let mut open = vec![(equation, false)];
        let (mut assumed, mut result) = (HashSet::new(), Ok(()));
        while let Some((equation, mut apart)) = open.pop() {
            let exhausted = Doubt::Unknown("the function is too large");
            self.budget = self.budget.checked_sub(1).ok_or(exhausted)?;
            let Equation { block, after, .. } = equation;
            let before = self.before.if_live(block, equation.before);
            if matches!(before, Term::Is(value) if demands_nothing(value)) {
                continue;
            }
            let settled = [before, after].map(|term| matches!(term, Term::Is(_)));
            apart |= settled[0] != settled[1];
            if settled == [true; 2] || block == 0 {
                match self.equal(Flow::on_entry(before), Flow::on_entry(after), apart, 0) {
                    Ok(()) => {}
                    Err(Doubt::Unknown(reason)) => result = Err(Doubt::Unknown(reason)),
                    differs => return differs,
                }
            }
            if settled != [true; 2] && !self.proved.contains(&equation) && assumed.insert(equation)
            {
                for block in self.before.predecessors(block) {
                    let earlier = Equation {
                        block,
                        before: self.before.through(block, before),
                        after: self.after.through(block, after),
                    };
                    open.push((earlier, apart));
                }
            }
        }
        result.inspect(|()| self.proved.extend(assumed))
    }

    /// Values that were made `apart` may come from different iterations of a loop.
    fn equal(&self, expected: Value, found: Value, apart: bool, depth: usize) -> Result<(), Doubt> {
        let differs = Err(Doubt::Differs { expected, found });
        match (expected, found) {
            _ if demands_nothing(expected) => Ok(()),
            (_, Value::Untracked) => Ok(()),
            (Value::Opaque, _) | (_, Value::Opaque) => {
                Err(Doubt::Unknown("a spill is folded into an instruction"))
            }
            (Value::Result(old, output), Value::Result(new, other)) => {
                let is_same = self.successor(old) == Some(new);
                if is_same && self.before.block_of(old) != self.after.block_of(new) {
                    return Err(Doubt::Unknown("an instruction has moved to another block"));
                }
                if is_same && output == other && !apart {
                    return Ok(());
                }
                if is_same
                    && self
                        .inputs(self.before, self.before.instructions[old])
                        .next()
                        .is_some()
                {
                    return differs;
                }
                let is_alike = self.before.is(old, Traits::REMATERIALIZABLE)
                    && shape(self.before, old) == shape(self.after, new);
                if is_alike && output == other {
                    return match self.equal_inputs(old, new, depth) {
                        Err(Doubt::Differs { .. }) => differs,
                        result => result,
                    };
                }
                self.account_for(expected, found).and(differs)
            }
            (Value::Result(..), _) | (_, Value::Result(..)) => {
                self.account_for(expected, found).and(differs)
            }
            _ if expected == found => Ok(()),
            _ => differs,
        }
    }

    /// Where the instruction at `old` is after the passes.
    pub(super) fn successor(&self, old: usize) -> Option<usize> {
        let label = label_of(self.before.instructions[old])?;
        self.after.labels.get(&label).copied()
    }

    /// Fails if a pass may have had a reason, which the checker cannot see, to put one for the other.
    fn account_for(&self, expected: Value, found: Value) -> Result<(), Doubt> {
        let (before, after) = (self.before, self.after);
        let rewritten = Err(Doubt::Unknown("an instruction has been rewritten"));
        if let Value::Result(new, _) = found
            && label_of(after.instructions[new])
                .is_none_or(|label| !before.labels.contains_key(&label))
        {
            let clone = shape(after, new);
            let is_clone = after.is(new, Traits::REMATERIALIZABLE)
                && (0..before.instructions.len()).any(|old| shape(before, old) == clone);
            let may_be_other_form = matches!(expected, Value::Result(old, _)
                if before.is(old, Traits::REMATERIALIZABLE) && shape(before, old).0 != clone.0);
            if !is_clone || may_be_other_form {
                return rewritten;
            }
        }
        // A pseudo-instruction that was lowered to a copy is looked through by later passes.
        if let (Value::Result(old, _), Value::Result(..) | Value::Argument(_) | Value::Constant) =
            (expected, found)
        {
            let original = before.instructions[old];
            let is_kept = match self.successor(old) {
                Some(new) => !after.instructions[new].opcode.ends_with("COPY"),
                None => self.inputs(before, original).next().is_none(),
            };
            if !is_kept {
                return rewritten;
            }
        }
        Ok(())
    }

    /// The two instructions are at different points, so their operands are compared by all that
    /// they may hold.
    fn equal_inputs(&self, old: usize, new: usize, depth: usize) -> Result<(), Doubt> {
        let unknown = Doubt::Unknown("the operands of a rematerialised instruction vary");
        let (before, after) = (self.before, self.after);
        for index in self.inputs(before, before.instructions[old]) {
            let read = |flow: &Flow<'a>, position: usize| {
                let operand = flow.instructions[position].operands.get(index)?;
                flow.operands.read(operand.as_register()?)
            };
            let (inputs, others) = (read(before, old).zip(read(after, new)))
                .filter(|_| depth < DEEPEST_RECOMPUTATION)
                .ok_or(unknown)?;
            for (key, input) in inputs {
                let found = after.origins(new, part(&others, key));
                for expected in before.origins(old, input) {
                    let equal = |&found: &Value| self.equal(expected, found, false, depth + 1);
                    match &found[..] {
                        [only] => equal(only)?,
                        _ if found.iter().any(|found| equal(found).is_ok()) => {}
                        _ => return Err(unknown),
                    }
                }
            }
        }
        Ok(())
    }

    /// The indices of the explicit operands that read a register whose value is followed.
    fn inputs(&self, flow: &Flow<'a>, instruction: &'a Instruction) -> impl Iterator<Item = usize> {
        let indices = super::observers::observed(flow, instruction);
        indices
            .filter(|(_, operand)| !operand.is_implicit())
            .map(|(index, _)| index)
    }
}

fn demands_nothing(expected: Value) -> bool {
    matches!(
        expected,
        Value::Undefined | Value::Untracked | Value::Clobbered(_)
    )
}

/// An instruction apart from its registers.
fn shape<'a>(flow: &Flow<'a>, position: usize) -> (&'a str, Vec<Operand>) {
    let (function, instruction) = (flow.function, flow.instructions[position]);
    let opcode = &*instruction.opcode;
    if let Some(&(_, constant)) = MOVES_OF_A_CONSTANT.iter().find(|(name, _)| *name == opcode) {
        return ("MOV32ri", vec![constant.into()]);
    }
    // LLVM numbers stack objects anew each time that it reads them, and fixed ones backwards.
    let lasting = |operand: &Operand| match *operand {
        Operand::Register(_) => None,
        Operand::Stack(StackSlot::Fixed(id)) => {
            let object = function.fixed_stack.iter().find(|object| object.id == id)?;
            Some(object.offset.unwrap_or_default().into())
        }
        Operand::Stack(StackSlot::Ordinary(id)) => {
            let objects = function.stack.iter();
            let mut kept = objects.filter(|object| object.kind != Some(StackObjectKind::SpillSlot));
            Some(StackSlot::Ordinary(kept.position(|object| object.id == id)? as u32).into())
        }
        _ => Some(operand.clone()),
    };
    (
        opcode,
        instruction.operands.iter().filter_map(lasting).collect(),
    )
}
