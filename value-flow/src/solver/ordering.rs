//! A volatile or atomic access stays at least as ordered as it was.
//!
//! LLVM takes two instructions for the same whatever their memory operands say. When it merges them,
//! the one that is left must have the operands of both.

use std::iter::once;

use mirfuzz_mir::{AtomicOrdering, Instruction, MemoryFlags, MemoryOperand};

use super::Solver;
use crate::fault::Checked;
use crate::side::Side;
use crate::{Changes, pairing, shapes};

fn implies(given: Option<AtomicOrdering>, needed: Option<AtomicOrdering>) -> bool {
    use AtomicOrdering::*;
    match (given, needed) {
        (_, None) | (Some(SequentiallyConsistent), _) | (Some(_), Some(Unordered)) => true,
        (Some(AcquireRelease), Some(Acquire | Release)) => true,
        (Some(given), Some(Monotonic)) => given != Unordered,
        _ => given == needed,
    }
}

fn is_ordered(access: &MemoryOperand) -> bool {
    access.flags.contains(MemoryFlags::VOLATILE) || access.ordering.is_some()
}

/// LLVM assumes the worst of an instruction that has no memory operand.
fn keeps(instruction: &Instruction, needed: &MemoryOperand) -> bool {
    let covers = |given: &MemoryOperand| {
        given.flags.contains(needed.flags & MemoryFlags::VOLATILE)
            && implies(given.ordering, needed.ordering)
            && implies(given.failure_ordering, needed.failure_ordering)
            && (needed.ordering.is_none()
                || given.sync_scope.is_none()
                || given.sync_scope == needed.sync_scope)
    };
    instruction.memory.is_empty() || instruction.memory.iter().any(covers)
}

impl Side<'_> {
    /// `position`, and those that it stands for in the other arms of idle branches.
    fn with_twins(&self, position: usize) -> impl Iterator<Item = usize> {
        once(position).chain(self.twins.get(&position).into_iter().flatten().copied())
    }
}

impl Solver<'_> {
    pub(super) fn check_ordering(&mut self, old: usize) -> Checked {
        let (before, after) = (self.before.side, self.after.side);
        let own = self.before.steps[old].position;
        for position in before.with_twins(own) {
            let accesses = before.code[position].source.memory.iter();
            for needed in accesses.filter(|access| is_ordered(access)) {
                let counterpart = self.counterpart(old);
                let is_kept = |new: usize| keeps(after.code[new].source, needed);
                match counterpart {
                    Some(new) if after.with_twins(new).any(is_kept) => continue,
                    // What replaces it, or has it folded in, is taken on trust.
                    None if self.changes() != Changes::Layout => continue,
                    _ => {}
                }
                // A twin's block may have been copied for the paths that do not need the order.
                let is_elsewhere =
                    |new| shapes::are_same((before, own), (after, new)) && is_kept(new);
                if (counterpart.is_none() || position != own)
                    && (0..after.code.len()).any(is_elsewhere)
                {
                    self.doubt = Some("a volatile or atomic access cannot be followed");
                    continue;
                }
                return Err(before.fault(
                    "a volatile or atomic access loses its ordering",
                    position,
                    "be as ordered after the pass as its memory operand says",
                    match counterpart {
                        Some(new) => format!("{} is not", after.quote(new)),
                        None => "on some path it is not done".to_owned(),
                    },
                ));
            }
        }
        Ok(())
    }

    /// The position of the same instruction after the passes. Merged tails have the labels of either,
    /// but keep their order.
    fn counterpart(&self, old: usize) -> Option<usize> {
        let is_same = |&new: &usize| pairing::are_same(&self.before, old, &self.after, new);
        let new = match self.changes() {
            Changes::Layout => {
                let (before, step) = (&self.before, &self.before.steps[old]);
                let is_alike = |&other: &usize| pairing::are_same(before, old, before, other);
                let earlier = (before.steps_of(step.node).start..old).filter(is_alike);
                (self.after.steps_of(step.node).filter(is_same)).nth(earlier.count())
            }
            _ => self.pairing.partner(old).filter(is_same),
        };
        Some(self.after.steps[new?].position)
    }
}
