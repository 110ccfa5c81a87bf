//! Whether a value before the passes and one after them are equal on every path.

use super::{Difference, Proof, Solver};
use crate::pairing;
use crate::side::{Role, Value, When};
use crate::trace::Trace;

/// How long a chain of instructions that are not paired may be.
const DEEPEST_PROOF: usize = 120;
/// The same, for one that is to be shown the same wherever it stands.
const DEEPEST_INVARIANT: usize = 4;
/// How many of the values that paths bring to a merge are looked at to explain a difference.
const MOST_ORIGINS: usize = 64;

/// A value, or one lane of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Term {
    pub(super) value: Value,
    pub(super) lane: Option<i16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Goal {
    Equal(Term, Term),
    /// Two steps that are no pair compute the same.
    Alike(usize, usize),
}

pub(super) type Open = Vec<(Term, Term)>;

impl From<Value> for Term {
    fn from(value: Value) -> Term {
        Term { value, lane: None }
    }
}

impl Trace<'_> {
    /// Follows a lane to the scalar that was put there.
    fn settle(
        &mut self,
        Term {
            mut value,
            mut lane,
        }: Term,
    ) -> Term {
        loop {
            value = self.resolve(value);
            let Value::Lanes(index) = value else {
                return Term { value, lane };
            };
            let made = self.lanes[index as usize];
            (value, lane) = match (made.scalar, lane) {
                (None, _) => (made.vector, Some(made.lane as i16)),
                (Some(scalar), Some(lane)) if lane == made.lane as i16 => (scalar, None),
                (Some(_), Some(_)) => (made.vector, lane),
                (Some(_), None) => return Term { value, lane },
            };
        }
    }

    /// Whether `value` would be the same if it were made before `node`.
    fn is_invariant_at(&mut self, value: Value, node: usize, depth: usize) -> bool {
        let value = self.simplify(value);
        let step = match value {
            _ if self.home(value) < node => return true,
            Value::Result(step, _) if depth < DEEPEST_INVARIANT => step as usize,
            _ => return false,
        };
        let instruction = self.instruction(step);
        let is_pure = instruction.role == Role::Pure
            || instruction.role == Role::Load && self.side.is_invariant(self.steps[step].position);
        let mut inputs = instruction.inputs.iter().filter(|input| !input.is_reserved);
        is_pure
            && inputs.all(|input| {
                let parts = self.reading(step, input);
                parts
                    .iter()
                    .all(|&(_, value)| self.is_invariant_at(value, node, depth + 1))
            })
    }
}

impl Solver<'_> {
    /// Forgets what `prove` has assumed, if it fails.
    pub(super) fn attempt<E>(
        &mut self,
        prove: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.depth == DEEPEST_PROOF {
            self.doubt = Some("too many instructions in a row have been replaced");
            return Ok(());
        }
        let (mark, doubt) = (self.trail.len(), self.doubt);
        self.depth += 1;
        let proof = prove(self);
        self.depth -= 1;
        if proof.is_err() {
            self.doubt = doubt;
            for goal in self.trail.drain(mark..) {
                self.assumed.remove(&goal);
            }
        } else if self.depth == 0 {
            self.trail.clear();
        }
        proof
    }

    /// Whether it is new.
    fn assume(&mut self, goal: Goal) -> bool {
        let is_new = self.assumed.insert(goal);
        self.trail.extend(is_new.then_some(goal));
        is_new
    }

    pub(super) fn equal(&mut self, expected: impl Into<Term>, found: impl Into<Term>) -> Proof {
        self.all_equal(vec![(expected.into(), found.into())])
    }

    pub(super) fn all_equal(&mut self, mut open: Open) -> Proof {
        self.attempt(|solver| {
            while let Some((expected, found)) = open.pop() {
                let Some(left) = solver.budget.checked_sub(1) else {
                    solver.doubt = Some("the function is too large");
                    break;
                };
                solver.budget = left;
                let (expected, found) =
                    (solver.before.settle(expected), solver.after.settle(found));
                if !expected.value.demands_nothing() && found.value != Value::Untracked {
                    solver.reduce(expected, found, &mut open)?;
                }
            }
            Ok(())
        })
    }

    /// Proves one equation, or leaves in `open` those from which it follows.
    fn reduce(&mut self, expected: Term, found: Term, open: &mut Open) -> Proof {
        let (old, new) = (expected.value, found.value);
        let (old_home, new_home) = (self.before.home(old), self.after.home(new));
        let merge = match (old, new) {
            (Value::Merge(..), Value::Merge(..)) => Some(old_home.max(new_home)),
            (Value::Merge(..), _) => Some(old_home).filter(|&node| new_home < node),
            (_, Value::Merge(..)) => Some(new_home).filter(|&node| old_home < node),
            _ => None,
        };
        if let Some(node) = merge {
            self.split(node, expected, found, open);
            return Ok(());
        }
        let differs = Err(Difference {
            expected: old,
            found: new,
        });
        match (old, new) {
            (Value::Result(old, write), Value::Result(new, other))
                if expected.lane == found.lane
                    && self.stands_for((old as usize, write), (new as usize, other))? =>
            {
                Ok(())
            }
            (Value::Result(old, write), _) if self.is_cast_of((old as usize, write), found) => {
                Ok(())
            }
            (_, Value::Result(new, write)) if self.may_be_copy(new as usize) => {
                self.through_copy(expected, (new as usize, write), found.lane, open)
            }
            (Value::Merge(..), _) => self.before_merge(When::Before, expected, found, open),
            (_, Value::Merge(..)) => self.before_merge(When::After, expected, found, open),
            (Value::Lanes(one), Value::Lanes(other)) => {
                let (one, other) = (
                    self.before.lanes[one as usize],
                    self.after.lanes[other as usize],
                );
                let scalars = one
                    .scalar
                    .zip(other.scalar)
                    .filter(|_| one.lane == other.lane);
                let Some((scalar, other_scalar)) = scalars else {
                    return differs;
                };
                if self.assume(Goal::Equal(expected, found)) {
                    open.extend([
                        (one.vector.into(), other.vector.into()),
                        (scalar.into(), other_scalar.into()),
                    ]);
                }
                Ok(())
            }
            (Value::Argument(_) | Value::Constant, _) if expected == found => Ok(()),
            _ => self.excuse(old, new),
        }
    }

    fn split(&mut self, node: usize, expected: Term, found: Term, open: &mut Open) {
        if self.assume(Goal::Equal(expected, found)) {
            open.extend(
                self.product
                    .graph
                    .predecessors(node)
                    .iter()
                    .rev()
                    .map(|&from| {
                        let through = |trace: &Trace<'_>, term: Term| Term {
                            value: trace.through(term.value, node, from),
                            ..term
                        };
                        (through(&self.before, expected), through(&self.after, found))
                    }),
            );
        }
    }

    /// One value is a merge, and the other is made later: it has been hoisted, sunk or made again.
    fn before_merge(
        &mut self,
        merged: When,
        expected: Term,
        found: Term,
        open: &mut Open,
    ) -> Proof {
        let (trace, other_trace, merge, made) = match merged {
            When::Before => (&mut self.before, &mut self.after, expected, found),
            When::After => (&mut self.after, &mut self.before, found, expected),
        };
        let (node, simple) = (trace.home(merge.value), trace.simplify(merge.value));
        if simple != merge.value {
            let simple = Term {
                value: simple,
                ..merge
            };
            open.push(if merged == When::Before {
                (simple, found)
            } else {
                (expected, simple)
            });
            return Ok(());
        }
        if other_trace.is_invariant_at(made.value, node, 0) {
            self.split(node, expected, found, open);
            return Ok(());
        }
        let mut origins = trace.origins(merge.value, None, MOST_ORIGINS);
        origins.retain(|origin| merged == When::After || !origin.demands_nothing());
        let pair = |origin| match merged {
            When::Before => Difference {
                expected: origin,
                found: found.value,
            },
            When::After => Difference {
                expected: expected.value,
                found: origin,
            },
        };
        let differences = Vec::from_iter(origins.into_iter().map(pair));
        let is_moved = |difference: &&Difference| match (difference.expected, difference.found) {
            (Value::Result(old, _), Value::Result(new, _)) => {
                let (old, new) = (old as usize, new as usize);
                self.pairing.partner(old) != Some(new)
                    && pairing::are_same(&self.before, old, &self.after, new)
            }
            _ => false,
        };
        match differences.iter().find(|difference| !is_moved(difference)) {
            Some(difference) => self.excuse(difference.expected, difference.found),
            None if differences.is_empty() => Ok(()),
            None => self.doubtful("an instruction has moved across a join"),
        }
    }

    pub(super) fn doubtful(&mut self, reason: &'static str) -> Proof {
        self.doubt = Some(reason);
        Ok(())
    }

    /// Whether the two results are the same, by what made them.
    fn stands_for(
        &mut self,
        (old, write): (usize, u16),
        (new, other): (usize, u16),
    ) -> Result<bool, Difference> {
        let outputs = self
            .before
            .output(old, write)
            .zip(self.after.output(new, other));
        let Some(((output, leaf), (other_output, other_leaf))) = outputs else {
            return Ok(false);
        };
        let is_pair = self.pairing.partner(old) == Some(new);
        let is_same_leaf = leaf.is_some() && leaf == other_leaf;
        let (expected, found) = (
            Value::Result(old as u32, write),
            Value::Result(new as u32, other),
        );
        if self.changes().is_in_place() {
            let is_same = is_same_leaf || leaf.zip(other_leaf).is_none() && output == other_output;
            let is_there = is_pair || self.pairing.share_gap(old, new);
            return Ok(is_same && is_there && self.has_same_address(old, new));
        }
        let is_same = match leaf.zip(other_leaf) {
            Some(_) if output.is_implicit => is_same_leaf,
            _ => output == other_output,
        };
        if !is_same || is_pair {
            return Ok(is_same);
        }
        let is_clone = pairing::are_same(&self.before, old, &self.after, new)
            || self.may_be_commuted(old, new);
        let has_effect = self.before.instruction(old).role == Role::Effect;
        if has_effect || !is_clone && !self.may_be_folded(old, new) {
            return Ok(false);
        }
        if self.is_taken_for_copy(old, new) {
            return Err(Difference { expected, found });
        }
        if let Some(&known) = self.refuted.get(&(old, new)) {
            return Err(known);
        }
        let proof = self.attempt(|solver| {
            if !solver.assume(Goal::Alike(old, new)) {
                return Ok(());
            }
            let operands = match is_clone {
                true => solver.same_operands(old, new, false),
                false => solver.folded_operands(old, new),
            };
            let is_stale = |solver: &mut Self| solver.crossed_effect(old, new).is_some();
            match operands {
                Ok(()) if !is_stale(solver) => Ok(()),
                Err(miss) if !is_clone => Err(miss.difference),
                _ => Err(Difference { expected, found }),
            }
        });
        self.refuted
            .extend(proof.err().map(|difference| ((old, new), difference)));
        proof.map(|()| true)
    }
}
