//! Spills and reloads: whole, in pieces, folded into another instruction, or made by a prologue.

use std::ops::Range;

use foldhash::HashMap;
use mirfuzz_mir::target::Traits;
use mirfuzz_mir::target::quirks::starts_with_any;
use mirfuzz_mir::{
    Instruction, MemoryFlags, MemoryOperand, Register, RegisterOperand, StackObjectKind, StackSlot,
};

use super::cells::Slot;
use super::decode::{Decoder, UNTRACKED};
use super::{Cell, Decoded, InputKind, Location, Output, Plain, Read, Role, Source};
use crate::frame::Stacked;
use crate::parts::Key;
use crate::{accesses, label_of, moves};

/// One register that a spill stores or a reload loads.
pub(super) struct Piece<'a> {
    register: &'a RegisterOperand,
    slot: Slot,
    bits: Range<u32>,
    /// The cell of the slot for each part of the register.
    cells: Vec<Cell>,
}

/// Whether the address of the last access in `code` is that of the first, with something added.
fn goes_on(code: &[&Instruction]) -> bool {
    let base =
        |access: &Instruction| Some(moves::explicit(&access.operands).nth(1)?.register.clone());
    let [first, between @ .., last] = code else {
        return false;
    };
    let follow = |held, one: &&Instruction| match one.defs().next() {
        _ if label_of(one).is_some() || !one.memory.is_empty() => None,
        Some(def) if one.uses().any(|read| read.register == held) => Some(def.register.clone()),
        Some(def) if def.register == held => None,
        _ => Some(held),
    };
    let is_moved = between.iter().any(|one| one.opcode.contains("ADD"));
    let same_slot =
        first.memory.first().map(|one| &one.pointer) == last.memory.first().map(|one| &one.pointer);
    is_moved
        && same_slot
        && base(first).and_then(|held| between.iter().try_fold(held, follow)) == base(last)
}

impl<'a> Decoder<'_, 'a> {
    /// The pieces of each spill and reload, by its position.
    pub(super) fn transfers(&mut self) -> Option<HashMap<usize, Vec<Piece<'a>>>> {
        let code = Vec::from_iter(self.side.function.instructions());
        // The position of the last access of vectors, and where it ended.
        let (mut transfers, mut last_vectors) = (HashMap::default(), None);
        for (position, instruction) in code.iter().enumerate() {
            let Some(mut pieces) = self.pieces(position, instruction) else {
                continue;
            };
            for piece in &mut pieces {
                let parts = self.side.cells.of_operand(piece.register)?;
                let vector_bits = self.vector_bits(piece.slot);
                // The pieces of a tuple of vectors all claim to be at the start of their slot.
                if let Some(bits) = vector_bits
                    && self.frame.is_some()
                {
                    let last = last_vectors.filter(|&(last, _)| goes_on(&code[last..=position]));
                    let start = last.map_or(0, |(_, end)| end);
                    piece.bits = start..start + parts.len() as u32 * bits;
                    last_vectors = Some((position, piece.bits.end));
                }
                for (ordinal, (key, _)) in (0..).zip(parts) {
                    let (bit, index) = match key {
                        _ if let Some(bits) = vector_bits => (ordinal * bits, None),
                        Key::Bit(bit) => (bit.into(), None),
                        Key::Index(index) => (0, Some(index)),
                    };
                    let location =
                        Location::Slot(piece.slot, piece.bits.start.saturating_add(bit), index);
                    piece.cells.push(self.side.cells.at(location));
                }
            }
            transfers.insert(position, pieces);
        }
        for &slot in &self.spill_slots {
            self.side
                .cells
                .at(Location::Slot(Slot::Object(slot), 0, None));
        }
        Some(transfers)
    }

    /// What each register takes of the slot, if that is for scalable vectors.
    fn vector_bits(&self, slot: Slot) -> Option<u32> {
        let kind = |slot| {
            self.side
                .objects
                .get(&slot)?
                .1
                .other
                .get("stack-id")?
                .as_str()
        };
        let bits = self.side.target().quirks.scalable_register_bits;
        bits.filter(|_| matches!(slot, Slot::Object(slot) if kind(slot) == Some("scalable-vector")))
    }

    fn pieces(&self, position: usize, instruction: &'a Instruction) -> Option<Vec<Piece<'a>>> {
        let piece = |register, slot, bits| Piece {
            register,
            slot,
            bits,
            cells: Vec::new(),
        };
        if let Some(stacked) = self.frame.and_then(|frame| frame.stacked.get(&position)) {
            let slot = |place| match place {
                Stacked::At(offset) => Slot::Pushed(offset),
                Stacked::Saved(register) => Slot::Saved(register),
            };
            let whole = |&(register, place)| piece(register, slot(place), 0..u32::MAX);
            return Some(stacked.iter().map(whole).collect());
        }
        // LLVM gives a new label to what it has folded a spill or a reload into.
        if label_of(instruction).is_some() {
            return None;
        }
        let registers = match self.frame {
            Some(frame)
                if instruction
                    .memory
                    .iter()
                    .all(|one| self.is_lowered_slot(one)) =>
            {
                frame.accessed_registers(instruction)?
            }
            _ => {
                moves::spilled_registers(instruction, &self.spill_slots, self.side.target().quirks)?
            }
        };
        let per_access = registers.len() / instruction.memory.len();
        let mut pieces = Vec::new();
        for (access, registers) in instruction
            .memory
            .iter()
            .zip(registers.chunks(per_access.max(1)))
        {
            let named = moves::slot_operand(instruction, &self.spill_slots).map(|(_, slot)| slot);
            let slot = named.or(access.stack_slot())?;
            let whole = self.side.objects.get(&slot)?.1.size.unwrap_or(0);
            let bits = (accesses::bytes(access).unwrap_or(whole) as u32).saturating_mul(8)
                / registers.len() as u32;
            let mut start = u32::try_from(access.offset).ok()?.saturating_mul(8);
            for register in registers {
                if let Some(half) = self.half_of_pair(instruction, register, slot) {
                    pieces.push(piece(
                        *register,
                        Slot::Object(slot),
                        half * bits / 2..(half + 1) * bits / 2,
                    ));
                    continue;
                }
                let end = start.saturating_add(bits);
                pieces.push(piece(*register, Slot::Object(slot), start..end));
                start = end;
            }
        }
        Some(pieces)
    }

    /// Which half of a pair of vectors is spilled by an instruction that claims to access the whole.
    fn half_of_pair(
        &self,
        instruction: &Instruction,
        register: &RegisterOperand,
        slot: StackSlot,
    ) -> Option<u32> {
        let vector_bytes = self.side.objects.get(&slot)?.1.alignment?;
        let is_half = starts_with_any(&instruction.opcode, self.side.target().quirks.half_spills)
            && accesses::bytes(instruction.memory.first()?)? == 2 * vector_bytes;
        let Register::Physical(name) = &register.register else {
            return None;
        };
        let number: u32 = name.strip_prefix('v')?.parse().ok()?;
        is_half.then_some(number % 2)
    }

    /// Whether the access is to a spill slot, or to one that frame lowering has added.
    fn is_lowered_slot(&self, access: &MemoryOperand) -> bool {
        let is_slot = |slot: StackSlot| {
            let is_added = self.frame.is_some_and(|frame| frame.has_added(slot));
            let object = self.side.objects.get(&slot);
            is_added
                || object.is_some_and(|(_, object)| object.kind == Some(StackObjectKind::SpillSlot))
        };
        access.stack_slot().is_some_and(is_slot)
    }

    pub(super) fn transfer(
        &mut self,
        pieces: &[Piece<'a>],
        decoded: &mut Decoded<'a>,
    ) -> Option<()> {
        // AMDGPU restores the inactive lanes of a register whose active ones it returns.
        if decoded
            .source
            .uses()
            .any(|one| one.is_implicit() && one.tied_def.is_some())
        {
            return Some(());
        }
        let writes = &mut decoded.writes;
        for piece in pieces {
            let in_slot = piece.cells.iter().copied();
            if piece.register.is_def() {
                let cells = self.side.cells.of_operand(piece.register)?.into_iter();
                writes.extend(
                    cells
                        .zip(in_slot)
                        .map(|((_, to), from)| (to, Source::Plain(Plain::In(from)))),
                );
                continue;
            }
            let cells = &self.side.cells;
            let is_overwritten = |&&cell: &&Cell| matches!(cells.location(cell), Location::Slot(_, bit, _) if piece.bits.contains(&bit));
            let overwritten = cells.in_slot(piece.slot).iter().filter(is_overwritten);
            writes.extend(overwritten.map(|&cell| (cell, Source::Plain(UNTRACKED))));
            let parts = self.read(piece.register)?.into_iter();
            writes.extend(
                in_slot
                    .zip(parts)
                    .map(|(to, read)| (to, Source::Plain(read.from))),
            );
        }
        Some(())
    }

    /// Makes a slot that the instruction reads one of its inputs, and one that it writes its result.
    pub(super) fn fold_slot(&mut self, decoded: &mut Decoded<'a>) {
        let instruction = decoded.source;
        let access = instruction
            .memory
            .iter()
            .find(|access| match access.stack_slot() {
                Some(slot) if self.spill_slots.contains(&slot) => true,
                _ => {
                    decoded.label.is_none() && self.frame.is_some() && self.is_lowered_slot(access)
                }
            });
        let (operand, slot) = match (moves::slot_operand(instruction, &self.spill_slots), access) {
            (Some(named), _) => named,
            (None, Some(access))
                if let (Some(slot), Some(_)) = (access.stack_slot(), self.frame) =>
            {
                (0, slot)
            }
            _ => return,
        };
        let cells = &self.side.cells;
        let keyed = cells
            .in_slot(Slot::Object(slot))
            .iter()
            .filter_map(|&cell| match cells.location(cell) {
                Location::Slot(_, _, Some(index)) => Some((Key::Index(index), cell)),
                Location::Slot(_, bit, None) => Some((Key::Bit(bit.try_into().ok()?), cell)),
                _ => None,
            });
        let mut keyed = Vec::from_iter(keyed);
        keyed.sort_by_key(|&(key, _)| key);
        if access.is_none() {
            // Once the slot has an address, nothing would tell of such an access.
            if decoded.is(Traits::MAY_STORE) {
                decoded.writes.extend(
                    keyed
                        .iter()
                        .map(|&(_, cell)| (cell, Source::Plain(UNTRACKED))),
                );
            }
            return;
        }
        let of_slot = instruction
            .memory
            .iter()
            .filter(|access| access.stack_slot() == Some(slot));
        let flags = MemoryFlags::from_iter(of_slot.clone().map(|access| access.flags));
        // What x86 both reads and writes is said only to be written.
        if flags.contains(MemoryFlags::LOAD)
            || decoded.is(Traits::MAY_LOAD) && instruction.memory.len() == 1
        {
            let read = |&(key, cell)| Read {
                key,
                leaf: None,
                from: Plain::In(cell),
            };
            decoded.add_input(operand, InputKind::Slot, keyed.iter().map(read).collect());
        }
        if flags.contains(MemoryFlags::STORE) {
            let output = |key| {
                Source::Output(Output {
                    def: 0,
                    is_implicit: false,
                    key,
                })
            };
            decoded
                .writes
                .extend(keyed.iter().map(|&(key, cell)| (cell, output(key))));
        }
        let is_more = Traits::CALL | Traits::RETURN | Traits::SIDE_EFFECTS;
        if of_slot.count() == instruction.memory.len() && !decoded.is(is_more) {
            decoded.role = Role::Pure;
        }
    }
}
