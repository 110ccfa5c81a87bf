//! The order in which cuts are tried.
//!
//! The passes of a stage take turns. In its turn a pass sweeps its sites from last to first, a chunk
//! at a time, and its next sweep has chunks of half the length. It is settled once a sweep of single
//! sites has changed nothing. A stage is left when all its passes are settled, for the first stage
//! that is not. A pass that has once been settled waits for the others of its stage.
//!
//! Successes come in runs, and in a batch a success costs far more than a failure. There a success
//! is followed by a longer cut at the same place, which is halved until it works or is a chunk again.

use std::ops::Range;

use crate::passes::{PASSES, Pass, Stage, Sweep};

/// How much longer than a successful cut the next one is, in batches.
const GROWTH: usize = 8;

/// A place in the order. Cloning it is how the search looks ahead.
#[derive(Clone, Debug)]
pub(crate) struct Cursor {
    pass: usize,
    /// How many sites at the end this sweep has passed. Counted from the end, it stays true when a
    /// cut takes earlier sites with it.
    swept: usize,
    /// The length of the next cut, where that is more than a chunk.
    stride: usize,
    growth: usize,
    changed: bool,
    turns: Vec<Turn>,
}

#[derive(Clone, Copy, Debug)]
struct Turn {
    chunk: usize,
    settled: bool,
    /// Whether its last sweep tried each site, and in vain.
    barren: bool,
}

impl Cursor {
    pub(crate) fn new(batched: bool) -> Self {
        let first_turn = |pass: &Pass| Turn {
            chunk: if pass.sweep == Sweep::Singly {
                1
            } else {
                usize::MAX
            },
            settled: false,
            barren: false,
        };
        Cursor {
            pass: 0,
            swept: 0,
            stride: 0,
            growth: if batched { GROWTH } else { 1 },
            changed: false,
            turns: PASSES.iter().map(first_turn).collect(),
        }
    }

    pub(crate) fn pass(&self) -> &'static Pass {
        &PASSES[self.pass]
    }

    /// The sites of the next cut, given how many sites the pass with each index has.
    pub(crate) fn seek(&mut self, mut sites: impl FnMut(usize) -> usize) -> Option<Range<usize>> {
        loop {
            let turn = &mut self.turns[self.pass];
            if !turn.settled {
                let count = sites(self.pass);
                if self.swept == 0 && count > 0 {
                    turn.chunk = turn.chunk.min(count);
                }
                if let Some(end @ 1..) = count.checked_sub(self.swept) {
                    self.stride = self.stride.max(turn.chunk).min(end);
                    return Some(end - self.stride..end);
                }
                turn.settled = count == 0 || (turn.chunk == 1 && !self.changed);
                turn.barren = turn.settled && count > 0;
                if self.swept > 0 {
                    turn.chunk = turn.chunk.div_ceil(2);
                }
            }
            self.pass = self.next_pass()?;
            self.swept = 0;
            self.stride = match self.pass().sweep {
                Sweep::AllFirst => usize::MAX,
                Sweep::Halving | Sweep::Singly => 0,
            };
            self.changed = false;
        }
    }

    /// Moves past the cut that [`Cursor::seek`] gave.
    pub(crate) fn rejected(&mut self) {
        if self.stride <= self.turns[self.pass].chunk {
            self.swept += self.stride;
        }
        self.stride /= 2;
    }

    /// Notes that the cut was kept. Only a loss of code is worth going back a stage for.
    pub(crate) fn accepted(&mut self, less_code: bool) {
        self.changed = true;
        if self.pass().sweep != Sweep::Singly {
            self.stride *= self.growth;
        }
        let stage = self.pass().stage;
        for (pass, turn) in PASSES.iter().zip(&mut self.turns) {
            if pass.stage >= stage || (less_code && pass.stage != Stage::Module) {
                turn.settled = false;
            }
        }
    }

    fn next_pass(&self) -> Option<usize> {
        let open = |&index: &usize| !self.turns[index].settled;
        let in_turn = (self.pass + 1..PASSES.len()).chain(0..=self.pass);
        let same_stage = in_turn.filter(|&index| PASSES[index].stage == self.pass().stage);
        same_stage
            .filter(open)
            .min_by_key(|&index| self.turns[index].barren)
            .or_else(|| (0..PASSES.len()).find(open))
    }
}
