//! Where the stack pointer is after frame lowering, and what the new code accesses.
//!
//! Here opcodes have a meaning, which each back end gives in its quirks: see [`Action`]. The amounts
//! in registers are followed forwards to a fixed point. Where one is not known, an address is believed
//! to be that of its memory operand.

mod addresses;
mod amounts;
mod arithmetic;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use foldhash::HashMap;
use mirfuzz_mir::target::quirks::{FrameAction as Action, starts_with_any};
use mirfuzz_mir::target::{Description, Id, PhysReg, Traits};
use mirfuzz_mir::{
    Block, Cfg, Function, Instruction, Operand, RegisterOperand, StackObject, StackSlot,
};

use crate::accesses::objects;
use crate::parts::physical;
use crate::{Checker, label_of, moves};
use amounts::{Amount, Amounts};

/// Where a register is kept that no memory operand tells of.
#[derive(Clone, Copy)]
pub(crate) enum Stacked {
    /// From the stack pointer on entry.
    At(i32),
    Saved(Id<PhysReg>),
}

/// The instruction at `position` should do as `expected` says, but `found` is the case.
pub(crate) struct Flaw {
    pub(crate) title: &'static str,
    pub(crate) position: usize,
    pub(crate) expected: String,
    pub(crate) found: String,
}

type Objects<'a> = HashMap<StackSlot, (usize, &'a StackObject)>;

/// Positions are those after the pass.
pub(crate) struct Frame<'a> {
    target: &'a Description,
    rows: HashMap<&'static str, Action>,
    before: &'a Function,
    after: &'a Function,
    old_objects: Objects<'a>,
    new_objects: Objects<'a>,
    /// The registers of each new push and pop.
    pub(crate) stacked: HashMap<usize, Vec<(&'a RegisterOperand, Stacked)>>,
    /// What each instruction accesses, or else makes, if that is on the stack.
    addresses: HashMap<usize, Amount>,
    has_plain_layout: bool,
    /// Whether the prologue has an [`Action::Link`].
    has_record: bool,
    /// Where each object was first accessed, if the layout does not tell.
    places: RefCell<HashMap<StackSlot, Amount>>,
    /// The first return with the stack pointer elsewhere, and where if all paths agree.
    unbalanced: Option<(usize, Option<Amount>)>,
    pub(crate) doubt: Cell<Option<&'static str>>,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(
        checker: Checker<'a>,
        before: &'a Function,
        after: &'a Function,
    ) -> Result<Self, &'static str> {
        let rows = checker.target.quirks.frame_opcodes.iter();
        let rows =
            rows.flat_map(|&(names, action)| names.split(' ').map(move |name| (name, action)));
        let mut frame = Frame {
            target: checker.target,
            rows: rows.chain([("COPY", Action::Copy)]).collect(),
            before,
            after,
            old_objects: objects(before),
            new_objects: objects(after),
            stacked: HashMap::default(),
            addresses: HashMap::default(),
            has_plain_layout: after.stack.iter().all(addresses::is_plain),
            has_record: false,
            places: RefCell::default(),
            unbalanced: None,
            doubt: Cell::default(),
        };
        let links = |one| matches!(frame.action(one), Some(Action::Link(_)));
        frame.has_record = after.instructions().any(links);
        let (mut position, is_c) = (0, checker.is_called_as_in_c(before));
        for (block, entry) in after.blocks.iter().zip(frame.entries()) {
            if let Some(mut amounts) = entry {
                for (position, instruction) in (position..).zip(&block.instructions) {
                    frame.record(position, instruction, &amounts)?;
                    frame.run(instruction, &mut amounts);
                    if is_c && frame.is(instruction, Traits::RETURN) {
                        frame.record_return(position, &amounts);
                    }
                }
            }
            position += block.instructions.len();
        }
        if frame.unbalanced.is_some() && frame.moves_stack_itself() {
            return Err("the function moves the stack pointer by itself");
        }
        if frame.unbalanced.is_some() && after.blocks.len() > before.blocks.len() {
            frame.unbalanced = None;
            frame
                .doubt
                .set(Some("the stack pointer cannot be followed"));
        }
        Ok(frame)
    }

    /// What holds on entry to each block that can be reached.
    fn entries(&self) -> Vec<Option<Amounts>> {
        let (target, blocks) = (self.target, &self.after.blocks);
        let cfg = Cfg::new(self.after, |instruction| target.is_barrier(instruction));
        let (order, mut ranks) = (cfg.reverse_post_order(), vec![0; blocks.len()]);
        order
            .iter()
            .enumerate()
            .for_each(|(rank, &block)| ranks[block] = rank);
        let mut entries = vec![None; blocks.len()];
        let first: &mut Amounts = entries[0].insert(Amounts::default());
        target
            .stack_pointer
            .into_iter()
            .for_each(|register| first.set(register, Some(Amount::ENTRY), target));
        let mut open = BTreeSet::from([0]);
        while let Some(block) = open.pop_first().map(|rank| order[rank]) {
            let mut amounts = entries[block].clone().unwrap_or_default();
            blocks[block]
                .instructions
                .iter()
                .for_each(|instruction| self.run(instruction, &mut amounts));
            let end = self
                .end_of_probes(&blocks[block], &amounts)
                .zip(target.stack_pointer);
            end.into_iter()
                .for_each(|(end, register)| amounts.set(register, Some(end), target));
            for &to in cfg
                .successors(block)
                .iter()
                .filter(|&&to| to != block || end.is_none())
            {
                let has_changed = match &mut entries[to] {
                    Some(entry) => entry.meet(&amounts, target.stack_pointer),
                    none => none.replace(amounts.clone()).is_none(),
                };
                open.extend(has_changed.then_some(ranks[to]));
            }
        }
        entries
    }

    /// If the block is a new loop that probes the stack, what it compares the stack pointer with.
    fn end_of_probes(&self, block: &'a Block, amounts: &Amounts) -> Option<Amount> {
        let code = &block.instructions;
        let repeats = |one: &Instruction| {
            label_of(one).is_none() && one.operands.contains(&Operand::Block(block.number))
        };
        let compares = |one: &&Instruction| {
            !self.is(one, Traits::MAY_LOAD | Traits::MAY_STORE)
                && one.uses().any(|read| self.is_stack_pointer(read))
                && !one.defs().any(|def| self.is_stack_pointer(def))
        };
        code.iter().find(|one| repeats(one))?;
        let mut operands = code.iter().rfind(compares)?.operands.iter();
        let is_end = |one: &&Operand| {
            one.as_register()
                .is_some_and(|one| one.is_use() && !self.is_stack_pointer(one))
        };
        self.held(amounts, operands.find(is_end)?)
    }

    /// Notes what the instruction does, given what holds before it.
    fn record(
        &mut self,
        position: usize,
        instruction: &'a Instruction,
        amounts: &Amounts,
    ) -> Result<(), &'static str> {
        let held = |operand: &Operand| self.held(amounts, operand);
        let address = self
            .accessed_or_made(instruction, &held)
            .filter(|amount| amount.is_on_stack());
        self.addresses
            .extend(address.map(|address| (position, address)));
        if label_of(instruction).is_some() {
            return Ok(());
        }
        let top = self
            .target
            .stack_pointer
            .and_then(|register| amounts.get(register)?.as_address());
        let registers = match (self.action(instruction), top) {
            (Some(action @ (Action::Push(bytes) | Action::Pop(bytes))), Some(top)) => {
                let is_pop = action == Action::Pop(bytes);
                let registers = self.stacked_registers(instruction, is_pop);
                let lowest = if is_pop {
                    top
                } else {
                    top.wrapping_sub(bytes * registers.len() as i32)
                };
                let place = |nth: i32| Stacked::At(lowest.wrapping_add(nth * bytes));
                registers.into_iter().zip((0..).map(place)).collect()
            }
            (Some(Action::Push(_) | Action::Pop(_)), None) => {
                return Err("the stack pointer cannot be followed");
            }
            (Some(action @ (Action::SaveAll | Action::RestoreAll)), _) => {
                let named = instruction
                    .registers()
                    .filter(|one| one.is_def() == (action == Action::RestoreAll));
                let saved = |one: &'a RegisterOperand| {
                    Some((one, Stacked::Saved(physical(&one.register, self.target)?)))
                };
                named.filter_map(saved).collect()
            }
            _ => return Ok(()),
        };
        self.stacked.insert(position, registers);
        Ok(())
    }

    fn accessed_or_made(
        &self,
        instruction: &'a Instruction,
        base: &dyn Fn(&Operand) -> Option<Amount>,
    ) -> Option<Amount> {
        match self.is(instruction, Traits::MAY_LOAD | Traits::MAY_STORE) {
            true => self.address(instruction, base),
            false => self.result(instruction, base),
        }
    }

    fn record_return(&mut self, position: usize, amounts: &Amounts) {
        match self
            .target
            .stack_pointer
            .map(|register| amounts.get(register))
        {
            None | Some(Some(Amount::ENTRY)) => {}
            Some(None) if !amounts.stack_varies => {
                self.doubt.set(Some("the stack pointer cannot be followed"));
            }
            Some(amount) => self.unbalanced = self.unbalanced.or(Some((position, amount))),
        }
    }

    /// Or a callee does.
    fn moves_stack_itself(&self) -> bool {
        let is = |instruction: &Instruction, id: Option<_>| {
            id.is_some() && self.target.opcodes.id(&instruction.opcode) == id
        };
        let moves_stack = |one: &Instruction| match () {
            _ if is(one, self.target.call_frame_destroy) => {
                one.operands.get(1).and_then(Operand::as_immediate) > Some(0)
            }
            _ if is(one, self.target.call_frame_setup) || self.is(one, Traits::CALL) => false,
            _ => one.defs().any(|def| self.is_stack_pointer(def)),
        };
        self.before.instructions().any(moves_stack)
    }

    /// Whether frame lowering has made the object.
    pub(crate) fn has_added(&self, slot: StackSlot) -> bool {
        matches!(slot, StackSlot::Ordinary(id) if id as usize >= self.before.stack.len())
    }

    pub(crate) fn has_meaning(&self, instruction: &Instruction) -> bool {
        self.action(instruction).is_some()
    }

    pub(crate) fn is_copy(&self, instruction: &'a Instruction) -> bool {
        let may_copy = matches!(
            self.action(instruction),
            Some(Action::Copy | Action::Add(1) | Action::AddShifted(1))
        );
        let transparent = self.target.quirks.transparent_pseudos;
        self.is(instruction, Traits::PSEUDO) && starts_with_any(&instruction.opcode, transparent)
            || self.action(instruction) == Some(Action::Convert)
            || (may_copy || self.is(instruction, Traits::MOVE_REGISTER))
                && self.copied(instruction).is_some()
    }

    /// What a load or a store with no stack object among its operands transfers.
    pub(crate) fn accessed_registers(
        &self,
        instruction: &'a Instruction,
    ) -> Option<Vec<&'a RegisterOperand>> {
        let named = || moves::explicit(&instruction.operands);
        let mut uses = Vec::from_iter(named().filter(|one| one.is_use()));
        let accesses = instruction.memory.len();
        let quirks = self.target.quirks;
        let value_comes_last = starts_with_any(&instruction.opcode, quirks.stores_with_value_last);
        let registers = match (
            self.is(instruction, Traits::MAY_LOAD),
            self.is(instruction, Traits::MAY_STORE),
        ) {
            (true, false) => named()
                .filter(|one| one.is_def() && !self.is_stack_pointer(one))
                .collect(),
            (false, true) if self.is(instruction, Traits::VARIADIC) => {
                uses.split_off(uses.len().min(1))
            }
            (false, true) if value_comes_last => Vec::from_iter(uses.pop()),
            (false, true) => {
                let is_pair = starts_with_any(&instruction.opcode, quirks.pair_stores);
                uses.truncate(if is_pair { 2 } else { accesses });
                uses
            }
            _ => return None,
        };
        (accesses > 0 && registers.len() >= accesses).then_some(registers)
    }

    /// The first return that leaves the stack pointer elsewhere.
    pub(crate) fn imbalance(&self) -> Option<Flaw> {
        let (position, amount) = self.unbalanced?;
        Some(Flaw {
            title: "the stack pointer is not restored",
            position,
            expected: "leave the stack pointer as it was on entry".to_owned(),
            found: match amount {
                Some(amount) if amount.entry == 1 => format!("it is {amount} from there"),
                Some(_) => "it is elsewhere".to_owned(),
                None => "that depends on the path".to_owned(),
            },
        })
    }
}
