//! Removes instructions, and gives their readers something else to read.
//!
//! An instruction that is still needed after that stays, so removal never fails: it may only remove
//! less than it was asked to.

use std::collections::{BTreeSet, HashSet};

use mirfuzz_mir::{Function, Instruction, Operand, Register, RegisterFlags, RegisterOperand};

use super::dataflow::{Dataflow, Feed, Point, reads};
use super::physical;
use super::values::{Value, Values, is_undefined, sources};
use crate::facts::Facts;

/// How many values are looked at for one operand, which keeps a huge function linear.
const SEARCH_LIMIT: usize = 256;

/// What the reader of a removed virtual register reads instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mend {
    /// What the removed instruction read, or else the earliest value that fits.
    Forward,
    /// The latest value that fits.
    Nearest,
    /// Nothing: the operand becomes `undef`.
    Undefine,
}

/// Removes the groups that `leaders` lead.
pub(crate) fn remove(
    function: &mut Function,
    facts: &Facts,
    flow: &Dataflow,
    leaders: &[usize],
    mend: Mend,
) {
    let mut kept: BTreeSet<usize> = (0..flow.leader.len()).collect();
    for member in leaders.iter().flat_map(|&leader| &flow.members[leader]) {
        kept.remove(member);
    }
    let mut removal = Removal {
        facts,
        flow,
        values: Values::new(function, facts, flow),
        mend,
        pending: kept.iter().rev().copied().collect(),
        kept,
        stretched: HashSet::new(),
        exposed: Vec::new(),
    };
    for (block, feeds) in flow.live_outs.iter().enumerate() {
        for feed in feeds {
            removal.mend_physical(function, feed, (block, flow.spans[block].end));
        }
    }
    while let Some(index) = removal.pending.pop() {
        removal.mend_reads(function, index);
    }
    removal.finish(function);
}

struct Removal<'a> {
    facts: &'a Facts<'a>,
    flow: &'a Dataflow,
    values: Values<'a>,
    mend: Mend,
    kept: BTreeSet<usize>,
    /// Kept instructions whose operands are yet to be mended.
    pending: Vec<usize>,
    /// Virtual registers that now live longer than their flags say.
    stretched: HashSet<Register>,
    /// Physical registers that must now come from further back.
    exposed: Vec<(Feed, Point)>,
}

impl Removal<'_> {
    fn keep(&mut self, index: usize) {
        for &member in &self.flow.members[self.flow.leader[index]] {
            if self.kept.insert(member) {
                self.pending.push(member);
            }
        }
    }

    fn mend_reads(&mut self, function: &mut Function, index: usize) {
        let flow = self.flow;
        if flow.instruction(function, index).is_debug() {
            return;
        }
        for position in 0..flow.instruction(function, index).operands.len() {
            self.mend_virtual(function, index, position);
        }
        for feed in &flow.feeds[index] {
            self.mend_physical(function, feed, (flow.block_of[index], index));
        }
    }

    fn mend_virtual(&mut self, function: &mut Function, index: usize, position: usize) {
        let flow = self.flow;
        let reader = flow.instruction(function, index);
        let operand = reader.operands[position].as_register();
        let Some(operand) = operand.filter(|operand| operand.reads_register()) else {
            return;
        };
        let defs = flow.defs_of(&operand.register);
        if defs.iter().all(|def| self.kept.contains(def)) {
            return;
        }
        self.stretched.insert(operand.register.clone());
        let point = flow.read_point(function, index, position);
        if defs.len() > 1 && self.is_defined(defs, point) {
            return;
        }
        // A tied or bundled operand cannot change alone.
        let movable = (reader.is_phi() || !defs.contains(&index))
            && flow.members[index].len() + usize::from(reader.opcode == "BUNDLE") < 2
            && !reader.bundled;
        let undefine = operand.is_def() || self.mend == Mend::Undefine;
        let substitute = (movable && !undefine)
            .then(|| self.substitute(function, reader, operand, point))
            .flatten();
        let operand = &mut flow.instruction_mut(function, index).operands[position];
        match (operand.as_register_mut(), substitute) {
            (Some(operand), Some(value)) => {
                value.put_in(operand);
                self.stretched.insert(value.register);
            }
            (Some(operand), None) if undefine => operand.flags.insert(RegisterFlags::UNDEF),
            _ => defs.iter().for_each(|&def| self.keep(def)),
        }
    }

    /// Whether every path to `point` meets one of `defs` that is kept.
    fn is_defined(&self, defs: &[usize], point: Point) -> bool {
        let mut seen = HashSet::new();
        let mut paths = vec![point];
        while let Some((block, end)) = paths.pop() {
            let span = self.flow.spans[block].start..end;
            if defs
                .iter()
                .any(|def| span.contains(def) && self.kept.contains(def))
            {
                continue;
            }
            if block == 0 {
                return false;
            }
            let earlier = self.flow.cfg.predecessors(block).iter();
            let unseen = earlier.filter(|&&block| seen.insert(block));
            paths.extend(unseen.map(|&block| (block, self.flow.spans[block].end)));
        }
        true
    }

    fn substitute(
        &self,
        function: &Function,
        reader: &Instruction,
        operand: &RegisterOperand,
        point: Point,
    ) -> Option<Value> {
        let offer = |&def: &usize| {
            let value = self.values.offered_by(def, reader, operand)?;
            self.values.precedes(def, point).then_some(value)
        };
        let earlier = self.kept.range(..point.1);
        match self.mend {
            Mend::Forward => self
                .forwarded(function, reader, operand, point)
                .or_else(|| earlier.take(SEARCH_LIMIT).find_map(offer)),
            _ => earlier.rev().take(SEARCH_LIMIT).find_map(offer),
        }
    }

    /// Follows the operand back through removed instructions to a value that stays.
    fn forwarded(
        &self,
        function: &Function,
        reader: &Instruction,
        operand: &RegisterOperand,
        point: Point,
    ) -> Option<Value> {
        let mut trail = vec![Value::of(operand)];
        for _ in 0..SEARCH_LIMIT {
            let value = trail.pop()?;
            let &[def] = self.flow.defs_of(&value.register) else {
                continue;
            };
            let instruction = self.flow.instruction(function, def);
            if !self.kept.contains(&def) {
                trail.extend(sources(instruction, value.part.as_ref()).into_iter().rev());
            } else if self.values.precedes(def, point)
                && self.values.fits(&value, reader, operand)
                && (!is_undefined(instruction) || self.copies(function, operand))
            {
                return Some(value);
            }
        }
        None
    }

    /// Whether `operand` is the result of a copy, so that its source is no less defined than it.
    fn copies(&self, function: &Function, operand: &RegisterOperand) -> bool {
        let mut defs = self.flow.defs_of(&operand.register).iter();
        defs.all(|&def| self.flow.instruction(function, def).opcode == "COPY")
    }

    fn mend_physical(&mut self, function: &mut Function, feed: &Feed, point: Point) {
        if self.kept.contains(&feed.def) {
            return;
        }
        let (block, index) = point;
        if self.flow.spans[block].contains(&index) {
            let copied = self.flow.instruction(function, feed.def).opcode == "COPY";
            let reader = self.flow.instruction_mut(function, index);
            if copied && physical::drop_argument(reader, &feed.register, self.facts) {
                return;
            }
        }
        // Before allocation, and for flags, a live-in is nothing that LLVM would make.
        if feed.implicit || !self.flow.defs.is_empty() {
            self.keep(feed.def);
        } else {
            self.exposed.push((feed.clone(), point));
        }
    }

    fn finish(self, function: &mut Function) {
        let kept = |index| self.kept.contains(&index);
        for (feed, point) in &self.exposed {
            physical::extend_back(
                function,
                self.facts,
                self.flow,
                &feed.register,
                *point,
                kept,
            );
        }
        clear_lifetime_flags(function, &self.stretched);
        retain(function, self.flow, kept);
    }
}

/// Drops the `killed` and `dead` flags of `registers`, which is always correct.
pub(crate) fn clear_lifetime_flags(function: &mut Function, registers: &HashSet<Register>) {
    let operands = function
        .instructions_mut()
        .flat_map(Instruction::registers_mut);
    for operand in operands.filter(|operand| registers.contains(&operand.register)) {
        operand.flags -= RegisterFlags::KILLED | RegisterFlags::DEAD;
    }
}

/// Removes the pure instructions that had a reader, and now reach no instruction that matters.
pub(super) fn remove_orphans(
    function: &mut Function,
    facts: &Facts,
    was_read: impl Fn(&Instruction) -> bool,
) {
    let flow = Dataflow::new(function, facts);
    let live = live(function, facts, &flow, |_, instruction| {
        was_read(instruction)
    });
    retain(function, &flow, |index| live[index]);
}

/// For each instruction, whether it is read for the sake of one that matters. A dead cycle is not,
/// so no edit orphans it: a failure may need it.
pub(super) fn needed(function: &Function, facts: &Facts) -> Vec<bool> {
    let flow = Dataflow::new(function, facts);
    let live = live(function, facts, &flow, |index, _| flow.read[index]);
    live.iter()
        .zip(&flow.read)
        .map(|(live, read)| live & read)
        .collect()
}

/// What reaches a terminator, an effect, or an instruction that is not `for_others`.
fn live(
    function: &Function,
    facts: &Facts,
    flow: &Dataflow,
    for_others: impl Fn(usize, &Instruction) -> bool,
) -> Vec<bool> {
    let matters = |&(index, instruction): &(usize, &Instruction)| {
        flow.pinned[index] || !for_others(index, instruction) || !facts.is_pure(instruction)
    };
    let roots = function.instructions().enumerate().filter(matters);
    let passed_on = flow.live_outs.iter().flatten().map(|feed| feed.def);
    let mut pending: Vec<usize> = roots.map(|(index, _)| index).chain(passed_on).collect();
    let mut live = vec![false; flow.leader.len()];
    let mut followed = HashSet::new();
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut live[index], true) {
            continue;
        }
        let read = reads(flow.instruction(function, index));
        let new = read.filter(|read| followed.insert(read.register.clone()));
        pending.extend(new.flat_map(|read| flow.defs_of(&read.register)));
        pending.extend(flow.feeds[index].iter().map(|feed| feed.def));
        pending.extend(&flow.members[flow.leader[index]]);
    }
    live
}

/// Deletes what is not `kept`. Debug instructions that named its results now name nothing.
fn retain(function: &mut Function, flow: &Dataflow, kept: impl Fn(usize) -> bool) {
    let mut indices = 0..;
    for block in &mut function.blocks {
        block
            .instructions
            .retain(|_| indices.next().is_some_and(&kept));
    }
    let debug = function.instructions_mut().filter(|one| one.is_debug());
    for operand in debug.flat_map(|instruction| &mut instruction.operands) {
        let defs = operand
            .as_register()
            .map(|read| flow.defs_of(&read.register));
        if defs.is_some_and(|defs| !defs.is_empty() && !defs.iter().any(|&def| kept(def))) {
            *operand = Operand::Register(RegisterOperand::read(Register::None));
        }
    }
}
