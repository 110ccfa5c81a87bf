//! Pairs the operands of each observer with those that it has after the passes.

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Instruction, Operand, Register, RegisterOperand};

use super::equations::{Doubt, Equation, Solver};
use super::flow::Flow;
use super::parts::Key;
use super::values::{Output, Reading, Term, Value, part};
use super::{Comparison, Fault, label_of, spelled};

/// An instruction with one of these cannot be dropped for being dead.
const EFFECTS: Traits = Traits::MAY_STORE
    .union(Traits::CALL)
    .union(Traits::TERMINATOR)
    .union(Traits::SIDE_EFFECTS);

/// The operands whose values matter, with their indices. Reserved registers are the target's own.
pub(super) fn observed<'a>(
    flow: &Flow<'a>,
    instruction: &'a Instruction,
) -> impl Iterator<Item = (usize, &'a RegisterOperand)> {
    uses(instruction)
        .filter(|(_, operand)| !operand.is_undef() && !flow.operands.is_reserved(&operand.register))
}

fn uses(instruction: &Instruction) -> impl Iterator<Item = (usize, &RegisterOperand)> {
    let operands = instruction.operands.iter().enumerate();
    let registers = operands.filter_map(|(index, operand)| Some((index, operand.as_register()?)));
    registers.filter(|(_, operand)| operand.is_use() && operand.register != Register::None)
}

/// Which of its explicit operands are registers.
fn layout(instruction: &Instruction) -> impl Iterator<Item = bool> {
    let registers = instruction.operands.iter().map(Operand::as_register);
    let explicit = registers.filter(|register| !register.is_some_and(RegisterOperand::is_implicit));
    explicit.map(|register| register.is_some())
}

/// Whether each list can be given a place of its own that is not `taken`.
fn can_all_have_one(places: &[Vec<usize>], taken: &mut Vec<usize>) -> bool {
    let Some((first, rest)) = places.split_first() else {
        return true;
    };
    first.iter().any(|place| {
        let is_free = !taken.contains(place);
        taken.push(*place);
        let succeeds = is_free && can_all_have_one(rest, taken);
        taken.pop();
        succeeds
    })
}

/// An operand after the passes with its index, and what of it is read.
type Candidate<'a> = (usize, &'a RegisterOperand, Reading<'a>);

impl<'a> Solver<'_, 'a> {
    /// The first fault, or else the first thing that could not be followed.
    pub(super) fn observers(mut self) -> Comparison {
        let (before, mut unknown) = (self.before, None);
        for (old, &instruction) in before.instructions.iter().enumerate() {
            let block = before.block_of(old);
            if label_of(instruction).is_none() || !before.is_reachable[block] {
                continue;
            }
            let Some(new) = self.successor(old) else {
                if before.is(old, EFFECTS) && !before.is(old, Traits::REMATERIALIZABLE) {
                    unknown.get_or_insert("an instruction with an effect has been replaced");
                }
                continue;
            };
            if self.after.block_of(new) != block {
                unknown.get_or_insert("an instruction has moved to another block");
                continue;
            }
            match self.observer(old, new) {
                Comparison::Same => {}
                Comparison::Unknown(reason) => unknown = unknown.or(Some(reason)),
                wrong => return wrong,
            }
        }
        unknown.map_or(Comparison::Same, Comparison::Unknown)
    }

    fn observer(&mut self, old: usize, new: usize) -> Comparison {
        let (original, instruction) = (self.before.instructions[old], self.after.instructions[new]);
        // For each explicit operand, the places that it may have now.
        let mut places: Vec<Vec<usize>> = Vec::new();
        let (mut first_fault, mut unknown, mut is_lost) = (None, None, false);
        for (index, operand) in observed(self.before, original) {
            let Some(reading) = self.before.operands.read(operand) else {
                return Comparison::Unknown("a register is not in the target's tables");
            };
            let candidates = self.candidates(old, new, index, operand, &reading);
            if candidates.is_empty() {
                unknown = Some("an operand has been removed");
                continue;
            }
            let (mut possible, mut doubt, mut fault) = (Vec::new(), None, None);
            let mut is_proved = false;
            for (place, other, others) in candidates {
                match self.readings((old, &reading), (new, &others)) {
                    Ok(()) => is_proved = true,
                    Err(Doubt::Unknown(reason)) => doubt = Some(reason),
                    Err(Doubt::Differs { expected, found }) => {
                        fault = fault.or(Some((other, expected, found)));
                        continue;
                    }
                }
                possible.push(place);
                if is_proved && operand.is_implicit() {
                    break;
                }
            }
            unknown = unknown.or(doubt.filter(|_| !is_proved));
            if possible.is_empty() {
                (first_fault, is_lost) = (fault, true);
                break;
            }
            if !operand.is_implicit() {
                first_fault = first_fault.or(fault.filter(|_| possible[0] != index));
                places.push(possible);
            }
        }
        match first_fault.filter(|_| is_lost || !can_all_have_one(&places, &mut Vec::new())) {
            // RISC-V simplifies an instruction that `machine-cp` has given a zero to.
            Some(_) if !layout(original).eq(layout(instruction)) => {
                Comparison::Unknown("an instruction has been rewritten")
            }
            Some((operand, expected, found)) => self.fault(new, operand, expected, found),
            None => unknown.map_or(Comparison::Same, Comparison::Unknown),
        }
    }

    /// The operands that may stand for one, the likeliest first.
    fn candidates(
        &self,
        old: usize,
        new: usize,
        index: usize,
        operand: &'a RegisterOperand,
        reading: &Reading<'a>,
    ) -> Vec<Candidate<'a>> {
        let (after, instruction) = (self.after, self.after.instructions[new]);
        let read = |place, operand| Some((place, operand, after.operands.read(operand)?));
        if operand.is_implicit() && operand.register.is_physical() {
            return Vec::from_iter(read(index, operand));
        }
        let is_constant = |(_, other): (usize, &RegisterOperand)| {
            let register = after.operands.physical(&other.register);
            register.is_some_and(|register| after.target.registers[register].constant)
        };
        let may_move = operand.is_implicit()
            || self.before.is(old, Traits::COMMUTABLE)
            || self.before.instructions[old].opcode != instruction.opcode
            || uses(instruction).any(is_constant);
        let mut others: Vec<_> = uses(instruction)
            .filter(|(_, other)| other.is_implicit() == operand.is_implicit())
            .filter(|&(place, _)| place == index || may_move)
            .collect();
        others.sort_by_key(|&(place, _)| place != index);
        if !operand.is_implicit() && others.first().is_none_or(|&(place, _)| place != index) {
            return Vec::new();
        }

        let keys = |reading: &Reading<'_>| Vec::from_iter(reading.iter().map(|part| part.0));
        let fits = |other: &Reading<'_>| keys(other) == keys(reading);
        let mut candidates = Vec::new();
        for (place, other) in others {
            let is_itself = place == index && !operand.is_implicit();
            let whole = read(place, other).filter(|(_, _, whole)| is_itself || fits(whole));
            // The rewriter turns an implicit use of a part into one that kills the whole register.
            let physical = after.operands.physical(&other.register);
            if let Some(register) = physical.filter(|_| whole.is_none() && operand.is_implicit()) {
                let subregs = after.target.registers[register].subregs();
                let parts = subregs.map(|(_, subreg)| after.operands.read_physical(subreg));
                candidates.extend(parts.filter(fits).map(|part| (place, other, part)));
            }
            candidates.extend(whole);
        }
        candidates
    }

    fn readings(
        &mut self,
        (old, reading): (usize, &Reading<'a>),
        (new, others): (usize, &Reading<'a>),
    ) -> Result<(), Doubt> {
        let block = self.before.block_of(old);
        let equation = |&(key, term): &_| Equation {
            block,
            before: self.before.read_by(old, term),
            after: self.after.read_by(new, part(others, key)),
        };
        let equations: Vec<_> = reading.iter().map(equation).collect();
        let mut result = lost_definition(&equations);
        for equation in equations {
            match self.solve(equation) {
                Ok(()) => {}
                Err(Doubt::Unknown(reason)) => result = Err(Doubt::Unknown(reason)),
                differs => return differs,
            }
        }
        result
    }

    fn fault(
        &self,
        new: usize,
        operand: &RegisterOperand,
        expected: Value,
        found: Value,
    ) -> Comparison {
        let (before, after) = (self.before, self.after);
        let mut register = RegisterOperand::read(operand.register.clone());
        register.subregister.clone_from(&operand.subregister);
        let (expected, mut text) = (describe(before, expected), describe(after, found));
        if text == expected {
            text += " from an earlier execution";
        }
        Comparison::Wrong(Box::new(Fault {
            title: match found {
                Value::Undefined => "an instruction reads an undefined value",
                Value::Clobbered(_) => "an instruction reads a clobbered register",
                _ => "an instruction reads a wrong value",
            },
            instruction: spelled(after.instructions[new]),
            block: after.function.blocks[after.block_of(new)].number,
            register: Operand::from(register).to_string(),
            expected,
            found: text,
        }))
    }
}

/// Even an undefined value needs an instruction that defines its register after a call.
fn lost_definition(equations: &[Equation<'_>]) -> Result<(), Doubt> {
    let is_lost = |equation: &Equation<'_>| {
        equation.before == Term::Is(Value::Undefined)
            && matches!(equation.after, Term::Is(Value::Clobbered(_)))
    };
    match equations.first().map(|equation| equation.after) {
        Some(Term::Is(found)) if equations.iter().all(is_lost) => Err(Doubt::Differs {
            expected: Value::Undefined,
            found,
        }),
        _ => Ok(()),
    }
}

fn describe(flow: &Flow<'_>, value: Value) -> String {
    let name = |register| &flow.target.registers[register].name;
    let at = |position: usize| {
        let block = flow.function.blocks[flow.block_of(position)].number;
        format!("`{}` in bb.{block}", spelled(flow.instructions[position]))
    };
    match value {
        Value::Undefined | Value::Untracked | Value::Opaque => "an undefined value".to_owned(),
        Value::Constant => "the value of a constant register".to_owned(),
        Value::Argument(leaf) => {
            let mut live_ins = flow.function.blocks[0].live_ins.chunks(1);
            let whole = live_ins.find(|live_in| flow.operands.live_parts(live_in).contains(&leaf));
            let register = whole.map_or(name(leaf), |live_in| &live_in[0].register);
            format!("the value that ${register} had on entry")
        }
        Value::Result(position, Output::Implicit(leaf)) => {
            format!("the ${} of {}", name(leaf), at(position))
        }
        Value::Result(position, Output::Operand(index, key)) => {
            let part = match key {
                Key::Bit(0) => String::new(),
                Key::Bit(bit) => format!("from bit {bit} on, "),
                Key::Index(index) => format!("{} of ", flow.target.subreg_indices[index].name),
            };
            format!("{part}operand {index} of {}", at(position))
        }
        Value::Clobbered(position) => format!("what is left by {}", at(position)),
    }
}
