//! On every path to a read of a virtual register there is a definition, and no kill after it.
//!
//! A walk of each block finds the reads that need a value from outside it. Each such need is then
//! followed backwards until a block provides the value. In SSA form this is dominance,
//! which spares the walk wherever no kill can be in the way.

use std::collections::HashSet;

use mirfuzz_mir::{Cfg, Dominators, RegisterFlags};

use crate::code::{Block, Code, Operand};
use crate::error::Report;

/// A read that needs `register` to be live out of `block`.
struct Need<'a> {
    register: usize,
    block: usize,
    operand: &'a Operand<'a>,
    by_phi: bool,
}

/// The sets hold pairs of a block and a register.
#[derive(Default)]
struct Flow<'a> {
    /// Defined in the block, and still live at its end.
    provided: HashSet<(usize, usize)>,
    killed: HashSet<(usize, usize)>,
    needs: Vec<Need<'a>>,
}

/// By block. Those that cannot be reached come last, and may reach any.
struct Order {
    /// In reverse post-order.
    ranks: Vec<usize>,
    /// The least rank among the blocks that it leads to.
    least_reached: Vec<usize>,
}

impl Order {
    fn new(cfg: &Cfg) -> Order {
        let (mut ranks, mut least) = (
            vec![usize::MAX; cfg.block_count()],
            vec![None; cfg.block_count()],
        );
        for (rank, block) in cfg.reverse_post_order().into_iter().enumerate() {
            ranks[block] = rank;
            let mut open = vec![block];
            while let Some(block) = open.pop() {
                if least[block].is_none() {
                    least[block] = Some(rank);
                    open.extend(cfg.predecessors(block));
                }
            }
        }
        let least_reached = least.into_iter().map(|least| least.unwrap_or(0)).collect();
        Order {
            ranks,
            least_reached,
        }
    }
}

pub(super) fn check(code: &Code, report: &mut Report) {
    let mut flow = Flow::default();
    for block in &code.blocks {
        // LLVM checks the inputs of PHIs even without liveness, and then finds none of them live.
        if code.tracks_liveness() {
            flow.walk(code, block, report);
        }
        flow.add_phi_inputs(code, block);
    }
    flow.drop_dominated_needs(code);
    flow.needs.sort_by_key(|need| need.register);
    let mut visited_for = vec![None; code.blocks.len()];
    for needs in flow.needs.chunk_by(|a, b| a.register == b.register) {
        let mut is_met = true;
        for need in needs {
            is_met &= flow.follow(code, need, &mut visited_for, report);
        }
        for need in needs.iter().filter(|need| need.by_phi && !is_met) {
            report.require(
                flow.may_arrive(code, need),
                need.operand,
                "PHI operand is not live-out from predecessor",
            );
        }
    }
}

impl<'a> Flow<'a> {
    fn walk(&mut self, code: &Code, block: &'a Block<'a>, report: &mut Report) {
        let mut from_outside = HashSet::new();
        for bundle in block
            .bundles()
            .filter(|bundle| !bundle[0].source.is_debug())
        {
            let operands = bundle
                .iter()
                .filter(|member| !member.source.is_debug())
                .flat_map(|member| &member.operands);
            let virtuals = operands
                .filter_map(|operand| Some((operand, (block.index, operand.as_virtual()?))));
            for (operand, key @ (_, register)) in virtuals.clone() {
                if !operand.reads() || self.provided.contains(&key) {
                    continue;
                }
                if code.virtuals[register].defs == 0 {
                    report.add(operand, "Reading virtual register without a def");
                } else if self.killed.contains(&key) {
                    report.add(operand, "Using a killed virtual register");
                } else if !bundle[0].source.is_phi() && from_outside.insert(register) {
                    let predecessors = code.cfg.predecessors(block.index).iter();
                    self.needs.extend(predecessors.map(|&block| Need {
                        register,
                        block,
                        operand,
                        by_phi: false,
                    }));
                }
            }
            for (operand, key) in virtuals.clone() {
                if operand.has(RegisterFlags::KILLED) && operand.reads() {
                    self.killed.insert(key);
                    self.provided.remove(&key);
                } else if operand.has(RegisterFlags::DEAD) {
                    self.provided.remove(&key);
                }
            }
            let defs = virtuals
                .filter(|(operand, _)| operand.is_def() && !operand.has(RegisterFlags::DEAD));
            self.provided.extend(defs.map(|(_, key)| key));
        }
    }

    fn add_phi_inputs(&mut self, code: &Code, block: &'a Block<'a>) {
        for phi in block.phis() {
            for [operand, label] in phi.operands.get(1..).unwrap_or_default().as_chunks().0 {
                if let Some((register, block)) = operand.as_virtual().zip(code.block_of(label))
                    && operand.reads()
                {
                    self.needs.push(Need {
                        register,
                        block,
                        operand,
                        by_phi: true,
                    });
                }
            }
        }
    }

    /// Those that follow a block which provides the value, and that no kill can come before.
    fn drop_dominated_needs(&mut self, code: &Code) {
        if self.needs.is_empty() {
            return;
        }
        let (dominators, order) = (Dominators::new(&code.cfg), Order::new(&code.cfg));
        let mut providers = vec![None; code.virtuals.len()];
        for &(block, register) in &self.provided {
            let others = providers[register].into_iter();
            providers[register] = others
                .chain([block])
                .min_by_key(|&block| order.ranks[block]);
        }
        let mut after_kills = vec![usize::MAX; code.virtuals.len()];
        for &(block, register) in self.killed.difference(&self.provided) {
            after_kills[register] = after_kills[register].min(order.least_reached[block]);
        }
        self.needs.retain(|need| {
            let is_dominated = providers[need.register]
                .is_some_and(|block| dominators.dominates(block, need.block));
            !is_dominated || after_kills[need.register] <= order.ranks[need.block]
        });
    }

    /// Whether every path provides the value. A block that an earlier need of the register has
    /// visited is not reported again.
    fn follow(
        &self,
        code: &Code,
        need: &Need,
        visited_for: &mut [Option<usize>],
        report: &mut Report,
    ) -> bool {
        let (register, mut is_met) = (need.register, true);
        let mut pending = vec![need.block];
        while let Some(block) = pending.pop() {
            if visited_for[block].replace(register) == Some(register)
                || self.provided.contains(&(block, register))
            {
                continue;
            }
            if self.killed.contains(&(block, register)) {
                report
                    .add(
                        &code.blocks[block],
                        "Virtual register killed in block, but needed live out.",
                    )
                    .note(format!("the register is {}", code.virtuals[register].name));
                is_met = false;
            }
            if block == 0 {
                report.add(
                    need.operand,
                    "Virtual register defs don't dominate all uses.",
                );
                is_met = false;
            }
            pending.extend(code.cfg.predecessors(block));
        }
        is_met
    }

    /// Whether some path provides the value.
    fn may_arrive(&self, code: &Code, need: &Need) -> bool {
        let (mut pending, mut visited) = (vec![need.block], HashSet::new());
        while let Some(block) = pending.pop() {
            if self.provided.contains(&(block, need.register)) {
                return true;
            }
            if visited.insert(block) && !self.killed.contains(&(block, need.register)) {
                pending.extend(code.cfg.predecessors(block));
            }
        }
        false
    }
}
