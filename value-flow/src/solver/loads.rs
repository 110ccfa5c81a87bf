//! A load gives the same value only if it has passed no effect that it conflicts with.

use foldhash::HashSet;

use super::Solver;
use crate::fault::Checked;
use crate::side::Role;

impl Solver<'_> {
    pub(super) fn check_load(&mut self, old: usize, new: usize) -> Checked {
        let Some(effect) = self.crossed_effect(old, new) else {
            return Ok(());
        };
        let expected = format!("stay on its side of {}", self.before.quote(effect));
        let position = self.after.steps[new].position;
        Err(self.after.side.fault(
            "a load has passed a store or a call",
            position,
            expected,
            "it does not",
        ))
    }

    /// The step before the passes of an effect that lies between the two loads, and conflicts.
    pub(super) fn crossed_effect(&mut self, old: usize, new: usize) -> Option<usize> {
        let (position, old_node) = (self.before.steps[old].position, self.before.steps[old].node);
        let new_node = self.after.steps[new].node;
        if self.before.instruction(old).role != Role::Load
            || self.before.side.is_invariant(position)
        {
            return None;
        }
        let (effects, pairing) = (&self.pairing.effects, &self.pairing);
        let precedes_old = |effect: usize| effect < old;
        let precedes_new = |effect: usize| Some(pairing.partner(effect)? < new);
        let of_old = effects[old_node].iter().copied();
        let of_new = effects[new_node].iter().copied();
        let mut between = Vec::new();
        if old_node == new_node {
            between.extend(
                of_old.filter(|&effect| precedes_new(effect) == Some(!precedes_old(effect))),
            );
        } else {
            let is_sunk = old_node < new_node;
            between.extend(of_old.filter(|&effect| precedes_old(effect) != is_sunk));
            between.extend(of_new.filter(|&effect| precedes_new(effect) == Some(is_sunk)));
            let (first, last) = (old_node.min(new_node), old_node.max(new_node));
            let (mut open, mut seen) = (vec![last], HashSet::from_iter([first]));
            while let Some(node) = open.pop() {
                for &from in self.product.graph.predecessors(node) {
                    if seen.insert(from) {
                        between.extend(&effects[from]);
                        open.push(from);
                    }
                }
            }
        }
        between
            .into_iter()
            .find(|&effect| self.before.conflict(old, effect))
    }
}
