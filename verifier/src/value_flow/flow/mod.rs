//! One function as the writes to each cell, along which a value is followed backwards.

mod operands;
mod writes;

use std::collections::{HashMap, HashSet};

use mirfuzz_mir::target::{Description, Id, Opcode, PhysReg, Traits};
use mirfuzz_mir::{Cfg, Function, Instruction, Operand, Property};

use super::values::{Cell, Place, Source, Term, Value, part};
use super::{label_of, moves};
pub(super) use operands::Operands;

pub(super) struct Flow<'a> {
    pub(super) function: &'a Function,
    pub(super) target: &'a Description,
    pub(super) operands: Operands<'a>,
    /// By position.
    pub(super) instructions: Vec<&'a Instruction>,
    /// The position of each label.
    pub(super) labels: HashMap<u32, usize>,
    cfg: Cfg,
    pub(super) is_reachable: Vec<bool>,
    /// The first position of each block, and then the end.
    starts: Vec<usize>,
    /// For each block, the parts of registers that are live on entry.
    live_ins: Vec<HashSet<Id<PhysReg>>>,
    /// In the order of their positions, as are the masks.
    writes: HashMap<Cell<'a>, Vec<(usize, Source<'a>)>>,
    masks: Vec<(usize, &'a Operand)>,
}

impl<'a> Flow<'a> {
    pub(super) fn new(
        function: &'a Function,
        target: &'a Description,
    ) -> Result<Self, &'static str> {
        let cfg = Cfg::new(function, |instruction| target.is_barrier(instruction));
        let mut is_reachable = vec![false; function.blocks.len()];
        for block in cfg.reverse_post_order() {
            is_reachable[block] = true;
        }
        let mut flow = Flow {
            function,
            target,
            operands: Operands::new(function, target),
            instructions: function.instructions().collect(),
            labels: HashMap::new(),
            cfg,
            is_reachable,
            starts: vec![0],
            live_ins: Vec::new(),
            writes: HashMap::new(),
            masks: Vec::new(),
        };
        for (index, block) in function.blocks.iter().enumerate() {
            flow.starts
                .push(flow.starts[index] + block.instructions.len());
            flow.live_ins
                .push(flow.operands.live_parts(&block.live_ins));
        }
        let slots = moves::spill_slots(function);
        for (position, instruction) in function.instructions().enumerate() {
            if instruction.is_phi() {
                return Err("the function has PHIs");
            }
            flow.labels
                .extend(label_of(instruction).zip(Some(position)));
            flow.record(position, instruction, &slots)
                .ok_or("a register is not in the target's tables")?;
        }
        Ok(flow)
    }

    pub(super) fn has_same_edges(&self, other: &Flow<'_>) -> bool {
        let successors = |flow: &Flow<'_>, block| {
            HashSet::<usize>::from_iter(flow.cfg.successors(block).iter().copied())
        };
        let count = self.cfg.block_count();
        count == other.cfg.block_count()
            && (0..count).all(|block| successors(self, block) == successors(other, block))
    }

    pub(super) fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        let all = self.cfg.predecessors(block).iter().copied();
        all.filter(|&block| self.is_reachable[block])
    }

    pub(super) fn block_of(&self, position: usize) -> usize {
        self.starts.partition_point(|&start| start <= position) - 1
    }

    pub(super) fn opcode(&self, position: usize) -> Option<&'a Opcode> {
        self.target.opcodes.get(&self.instructions[position].opcode)
    }

    pub(super) fn is(&self, position: usize, traits: Traits) -> bool {
        self.opcode(position)
            .is_some_and(|opcode| opcode.is(traits))
    }

    /// What the instruction at `position` reads in `term`, as of the start of its block.
    pub(super) fn read_by(&self, position: usize, term: Term<'a>) -> Term<'a> {
        self.follow(term, self.starts[self.block_of(position)], position)
    }

    /// What `term` is at the end of `block`, as of its start.
    pub(super) fn through(&self, block: usize, term: Term<'a>) -> Term<'a> {
        self.follow(term, self.starts[block], self.starts[block + 1])
    }

    /// A register that the block does not list as live holds nothing that matters.
    pub(super) fn if_live(&self, block: usize, term: Term<'a>) -> Term<'a> {
        match term {
            Term::At(Place {
                cell: Cell::Physical(leaf),
                ..
            }) if self.function.has(Property::TracksRegLiveness)
                && !self.target.registers[leaf].reserved
                && !self.live_ins[block].contains(&leaf) =>
            {
                Term::Is(Value::Undefined)
            }
            _ => term,
        }
    }

    pub(super) fn on_entry(term: Term<'_>) -> Value {
        match term {
            Term::Is(value) => value,
            Term::At(place) => match place.cell {
                Cell::Physical(leaf) => Value::Argument(leaf),
                _ => Value::Undefined,
            },
        }
    }

    /// Every value that the instruction at `position` may read in `term`.
    pub(super) fn origins(&self, position: usize, term: Term<'a>) -> Vec<Value> {
        let mut open = vec![(self.block_of(position), self.read_by(position, term))];
        let (mut seen, mut origins) = (HashSet::new(), Vec::new());
        while let Some((block, term)) = open.pop() {
            let is_settled = matches!(term, Term::Is(_));
            if (is_settled || block == 0) && !origins.contains(&Flow::on_entry(term)) {
                origins.push(Flow::on_entry(term));
            }
            if !is_settled && seen.insert((block, term)) {
                let earlier = self.predecessors(block);
                open.extend(earlier.map(|block| (block, self.through(block, term))));
            }
        }
        origins
    }

    fn follow(&self, mut term: Term<'a>, start: usize, mut position: usize) -> Term<'a> {
        while let Term::At(place) = term {
            let writes = self.writes.get(&place.cell).map_or(&[][..], Vec::as_slice);
            let earlier = &writes[..writes.partition_point(|write| write.0 < position)];
            let last = earlier.last().filter(|write| write.0 >= start);
            let since = last.map_or(start, |write| write.0 + 1);
            if let Some(call) = self.clobber(place.cell, since, position) {
                return Term::Is(Value::Clobbered(call));
            }
            let Some((written, source)) = last else {
                break;
            };
            position = *written;
            term = match (source, place.key) {
                (Source::Whole(from), _) => from.in_lane(place.lane),
                (Source::Stored(parts), Some(key)) => part(parts, key).in_lane(place.lane),
                (Source::Lane { lane, from, .. }, _) if place.lane == Some(*lane) => *from,
                (Source::Lane { others, .. }, _) if place.lane.is_some() => {
                    others.in_lane(place.lane)
                }
                _ => Term::Is(Value::Clobbered(position)),
            };
        }
        term
    }

    /// The last call from `start` up to `end` that does not preserve `cell`.
    fn clobber(&self, cell: Cell<'_>, start: usize, end: usize) -> Option<usize> {
        let Cell::Physical(leaf) = cell else {
            return None;
        };
        let earlier = &self.masks[..self.masks.partition_point(|mask| mask.0 < end)];
        let mut between = earlier.iter().rev().take_while(|mask| mask.0 >= start);
        let (call, _) = between.find(|(_, mask)| !self.operands.preserves(mask, leaf))?;
        Some(*call)
    }
}
