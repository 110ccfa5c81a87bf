//! Steps that shape the control-flow graph.
//!
//! A branch leaves labels open, which later steps bind to blocks. A block's scope is what all edges
//! into it have in common. An edge back to a loop header is allowed only from where the header's
//! scope is still whole, so it never takes a value's dominance away.

use mirfuzz_mir::{Block, Instruction, RegisterOperand, Successor};

use super::Builder;
use super::values::{VisibleValues, read};
use crate::feature::Feature;
use crate::vocabulary::{Sort, retargeted};

const MOST_PHIS: usize = 3;
/// How often a loop is done with after an edge back to it.
const LAST_BACK_EDGE: f64 = 0.75;
/// How often an open label is the latest one, which nests branches as source code does.
const NESTED: f64 = 0.7;

/// What the builder knows of a block beyond its text.
#[derive(Clone, Default)]
pub(super) struct Place {
    /// The values in scope at its end.
    pub(super) scope: VisibleValues,
    /// The PHIs at its start that get their operands when all edges are known.
    pub(super) phis: Vec<Sort>,
    /// The last index at which no physical register is in use, and what is in scope there.
    pub(super) quiet: Option<(usize, VisibleValues)>,
}

/// A label, and the scope in which it is branched to.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) label: u32,
    pub(super) scope: VisibleValues,
}

#[derive(Default)]
pub(super) struct Edges {
    open: Vec<Edge>,
    headers: Vec<Edge>,
}

impl Builder<'_> {
    pub(super) fn fresh_label(&mut self) -> u32 {
        let label = self.labels.len() as u32;
        self.labels.push(label);
        label
    }

    pub(super) fn start_block(&mut self, edge: Edge) {
        self.function.blocks.push(Block::new(edge.label));
        self.places.push(Place::default());
        self.scope = edge.scope;
    }

    pub(super) fn end_block(&mut self, successors: Vec<Successor>) {
        self.block().successors = Some(successors);
        self.place_mut().scope = self.scope;
    }

    /// Says that anything may be put at the current point.
    pub(super) fn mark_quiet(&mut self) {
        self.place_mut().quiet = Some((self.block().instructions.len(), self.scope));
    }

    fn place_mut(&mut self) -> &mut Place {
        let last = self.places.len() - 1;
        &mut self.places[last]
    }

    /// Starts the current block with PHIs, of sorts that are in `scope`.
    pub(super) fn add_phis(&mut self, scope: VisibleValues, accepts: impl Fn(Sort) -> bool) {
        for _ in 0..self.dice.below(MOST_PHIS + 1) {
            if let Some(index) = self.pick(scope, &accepts) {
                let sort = self.values[index].sort;
                self.define(sort, self.bare("PHI", sort));
                self.place_mut().phis.push(sort);
            }
        }
    }

    /// Ends the current block with a jump to a new label.
    fn jump(&mut self) -> Edge {
        self.mark_quiet();
        let label = self.fresh_label();
        self.emit(retargeted(&self.vocabulary.jump, label));
        self.end_block(vec![Successor::new(label)]);
        Edge {
            label,
            scope: self.scope,
        }
    }

    /// Ends the current block with a fork. One of its exits starts the next, and the others are
    /// returned.
    fn fork(&mut self, feature: Feature) -> Vec<Edge> {
        let Some(idiom) = self.dice.pick(self.vocabulary.idioms(feature)) else {
            return Vec::new();
        };
        let mut exits = self.place(idiom, 0);
        let next = exits.swap_remove(self.dice.below(exits.len()));
        self.start_block(next);
        exits
    }

    pub(super) fn branch(&mut self, feature: Feature) {
        let exits = self.fork(feature);
        self.edges.open.extend(exits);
    }

    fn take_open(&mut self) -> Option<Edge> {
        let open = &mut self.edges.open;
        let last = open.len().checked_sub(1)?;
        Some(open.remove(if self.dice.chance(NESTED) {
            last
        } else {
            self.dice.below(last + 1)
        }))
    }

    pub(super) fn join(&mut self) {
        let Some(other) = self.take_open() else {
            return;
        };
        let here = self.jump();
        self.labels[other.label as usize] = here.label;
        let scope = self.common(here.scope, other.scope);
        self.start_block(Edge { scope, ..here });
        // A sort that only this side has is undefined on the other.
        let sorts = if self.setup.has(Feature::Undef) {
            here.scope
        } else {
            scope
        };
        self.add_phis(sorts, |_| true);
    }

    pub(super) fn start_other_side(&mut self) {
        if let Some(other) = self.take_open() {
            let here = self.jump();
            self.edges.open.push(here);
            self.start_block(other);
        }
    }

    pub(super) fn return_early(&mut self) {
        if self.depth == 0
            && let Some(other) = self.take_open()
        {
            self.leave();
            self.start_block(other);
        }
    }

    pub(super) fn leave(&mut self) {
        self.leave_with(0);
    }

    /// `making` is as for [`Builder::operand`].
    pub(super) fn leave_with(&mut self, making: usize) {
        let results = self.shell.results.iter().map(|(register, sort)| {
            let source = read(self.operand(*sort, making));
            Instruction::new(
                "COPY",
                [RegisterOperand::def(register.clone()).into(), source],
            )
        });
        let copies: Vec<_> = results.collect();
        self.mark_quiet();
        for instruction in copies.into_iter().chain([self.shell.exit.clone()]) {
            self.emit(instruction);
        }
        self.end_block(Vec::new());
    }

    pub(super) fn start_loop(&mut self) {
        let header = self.jump();
        self.edges.headers.push(header);
        self.start_block(header);
        self.add_phis(header.scope, |_| true);
    }

    pub(super) fn start_irreducible_loop(&mut self) {
        let into_loop = self.fork(Feature::Branch);
        self.start_loop();
        self.edges.open.extend(into_loop);
        self.fill_gap();
        self.join();
    }

    pub(super) fn branch_back(&mut self) {
        let is_reachable = |header: &Edge| self.common(header.scope, self.scope) == header.scope;
        let Some(place) = self.edges.headers.iter().rposition(is_reachable) else {
            return;
        };
        let header = self.edges.headers[place];
        for exit in self.fork(Feature::Branch) {
            self.labels[exit.label as usize] = header.label;
        }
        if self.dice.chance(LAST_BACK_EDGE) {
            self.edges.headers.remove(place);
        }
    }

    /// Has the exits of a fork meet again at once.
    pub(super) fn join_all(&mut self, mut exits: Vec<Edge>) {
        if let Some(next) = exits.pop() {
            self.start_block(next);
            self.edges.open.extend(exits);
            self.close_edges();
        }
    }

    pub(super) fn close_edges(&mut self) {
        for _ in 0..self.edges.headers.len() {
            self.branch_back();
        }
        while !self.edges.open.is_empty() {
            self.join();
        }
    }
}
