//! What each instruction writes. `None` is for a register that the target does not have.

use std::collections::HashSet;

use mirfuzz_mir::{Instruction, MemoryFlags, Operand, RegisterOperand, StackSlot};

use super::Flow;
use super::operands::Cells;
use crate::value_flow::label_of;
use crate::value_flow::moves::{self, Move};
use crate::value_flow::parts::Key;
use crate::value_flow::values::{Cell, Output, Place, Source, Term, Value, part};

impl<'a> Flow<'a> {
    /// Of two writes by one instruction, the later one counts.
    pub(super) fn record(
        &mut self,
        position: usize,
        instruction: &'a Instruction,
        slots: &HashSet<StackSlot>,
    ) -> Option<()> {
        if moves::is_inert(instruction) {
            return Some(());
        }
        for def in instruction.defs() {
            if def.is_undef() && def.subregister.is_some() {
                let whole = self.operands.cells(&def.register, None)?;
                self.fill(position, whole, Value::Undefined);
            }
        }
        // LLVM gives a new label to what it has folded a spill or a reload into.
        match Move::of(instruction, slots).filter(|_| label_of(instruction).is_none()) {
            Some(action) => {
                self.implicit_defs(position, instruction, true)?;
                self.carry(position, action)
            }
            None => {
                self.implicit_defs(position, instruction, false)?;
                self.results(position, instruction, slots)
            }
        }
    }

    /// An implicit definition around an explicit one only tells of liveness. The rest of that
    /// register stays as it is if the instruction also reads it.
    fn implicit_defs(
        &mut self,
        position: usize,
        instruction: &'a Instruction,
        is_move: bool,
    ) -> Option<()> {
        for def in instruction.defs().filter(|def| def.is_implicit()) {
            let cells = self.operands.cells_of(def)?;
            let overlaps = |other: &'a RegisterOperand| {
                let others = self.operands.cells_of(other).unwrap_or_default();
                (others.iter()).any(|other| cells.iter().any(|cell| cell.1 == other.1))
            };
            let mut explicit = instruction.defs().filter(|def| !def.is_implicit());
            if is_move || explicit.any(overlaps) {
                let mut uses = instruction.uses();
                if !uses.any(|other| other.register == def.register && !other.is_undef()) {
                    self.fill(position, cells, Value::Untracked);
                }
                continue;
            }
            for (_, cell) in cells {
                let value = match cell {
                    Cell::Physical(leaf) => Value::Result(position, Output::Implicit(leaf)),
                    _ => Value::Opaque,
                };
                self.write(position, cell, Source::Whole(Term::Is(value)));
            }
        }
        Some(())
    }

    fn results(
        &mut self,
        position: usize,
        instruction: &'a Instruction,
        slots: &HashSet<StackSlot>,
    ) -> Option<()> {
        for (index, operand) in instruction.operands.iter().enumerate() {
            match operand {
                Operand::Register(def) if def.is_def() && !def.is_implicit() => {
                    self.assign(position, def, |key| {
                        Term::Is(Value::Result(position, Output::Operand(index, key)))
                    })?;
                }
                Operand::RegisterMask(_) | Operand::CustomRegisterMask(_) => {
                    self.masks.push((position, operand));
                }
                _ => {}
            }
        }
        let memory = &instruction.memory;
        let may_store = memory.is_empty()
            || (memory.iter()).any(|memory| memory.flags.contains(MemoryFlags::STORE));
        if let Some((_, slot)) = moves::slot_operand(instruction, slots).filter(|_| may_store) {
            let source = Source::Whole(Term::Is(Value::Opaque));
            self.write(position, Cell::Slot(slot), source);
        }
        Some(())
    }

    fn carry(&mut self, position: usize, action: Move<'a>) -> Option<()> {
        match action {
            Move::Copy { to, from } => {
                let from = self.operands.read(from)?;
                self.assign(position, to, |key| part(&from, key))?;
            }
            Move::Widen { to, index, from } => {
                let from = self.operands.read(from)?;
                self.assign(position, to, |_| Term::Is(Value::Untracked))?;
                let indices = to.subregister.iter().chain([index]).map(|index| &**index);
                for (key, cell) in self.operands.cells(&to.register, indices)? {
                    self.write(position, cell, Source::Whole(part(&from, key)));
                }
            }
            Move::Undefine(to) => self.assign(position, to, |_| Term::Is(Value::Undefined))?,
            Move::Spill { slot, from } => {
                let source = Source::Stored(self.operands.read(from)?);
                self.write(position, Cell::Slot(slot), source);
            }
            Move::Reload { to, slot } => self.assign(position, to, |key| {
                Term::At(Place {
                    cell: Cell::Slot(slot),
                    key: Some(key),
                    lane: None,
                })
            })?,
            Move::ToLane {
                to,
                lane,
                from,
                others,
            } => {
                let (from, others) = (self.operands.read(from)?, self.operands.read(others)?);
                for (key, cell) in self.operands.cells_of(to)? {
                    let (from, others) = (part(&from, key), part(&others, key));
                    self.write(position, cell, Source::Lane { lane, from, others });
                }
            }
            Move::FromLane { to, lane, from } => {
                let from = self.operands.read(from)?;
                self.assign(position, to, |key| part(&from, key).in_lane(Some(lane)))?;
            }
        }
        Some(())
    }

    fn assign(
        &mut self,
        position: usize,
        to: &'a RegisterOperand,
        term: impl Fn(Key) -> Term<'a>,
    ) -> Option<()> {
        for (key, cell) in self.operands.cells_of(to)? {
            self.write(position, cell, Source::Whole(term(key)));
        }
        Some(())
    }

    fn fill(&mut self, position: usize, cells: Cells<'a>, value: Value) {
        for (_, cell) in cells {
            self.write(position, cell, Source::Whole(Term::Is(value)));
        }
    }

    fn write(&mut self, position: usize, cell: Cell<'a>, source: Source<'a>) {
        let writes = self.writes.entry(cell).or_default();
        writes.push((position, source));
    }
}
