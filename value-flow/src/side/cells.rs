//! Where values are kept. A cell is what is always written as a whole.

use std::cmp::Reverse;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use mirfuzz_mir::target::{Class, Description, Id, PhysReg, SubregIndex};
use mirfuzz_mir::{Function, LiveIn, Register, RegisterOperand, StackSlot, VirtualRegisters};

use crate::parts::{self, Key, Part};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cell(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Location<'a> {
    Physical(Id<PhysReg>),
    /// A virtual register has the parts of a register in its class. A generic one has none.
    Virtual(&'a Register, Option<Id<PhysReg>>),
    /// Where the edges into a block leave the value for its PHI.
    Incoming(Cell),
    /// From a bit of the slot on, or a part of the register that was stored there.
    Slot(Slot, u32, Option<Id<SubregIndex>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    Object(StackSlot),
    /// By its distance from the stack pointer on entry.
    Pushed(i32),
    /// Wherever the target keeps this register.
    Saved(Id<PhysReg>),
}

pub(crate) struct Cells<'a> {
    target: &'a Description,
    virtuals: VirtualRegisters,
    parts: HashMap<Id<PhysReg>, Rc<[Part]>>,
    ids: HashMap<Location<'a>, Cell>,
    locations: Vec<Location<'a>>,
    in_slots: HashMap<Slot, Vec<Cell>>,
    /// LLVM reserves the parts that no operand can name, even of registers that are not reserved.
    unreserved: HashSet<Id<PhysReg>>,
    /// For each class, a member that has all parts that any has.
    models: HashMap<Id<Class>, Option<Id<PhysReg>>>,
}

impl Cell {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'a> Cells<'a> {
    pub(super) fn new(function: &Function, target: &'a Description) -> Self {
        Cells {
            target,
            virtuals: VirtualRegisters::new(function),
            parts: HashMap::default(),
            ids: HashMap::default(),
            locations: Vec::new(),
            in_slots: HashMap::default(),
            unreserved: HashSet::default(),
            models: HashMap::default(),
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.locations.len()
    }

    pub(super) fn at(&mut self, location: Location<'a>) -> Cell {
        *self.ids.entry(location).or_insert_with(|| {
            let cell = Cell(self.locations.len() as u32);
            self.locations.push(location);
            if let Location::Slot(slot, ..) = location {
                self.in_slots.entry(slot).or_default().push(cell);
            }
            cell
        })
    }

    /// `None` if no instruction names the register.
    pub(crate) fn of_leaf(&self, leaf: Id<PhysReg>) -> Option<Cell> {
        self.ids.get(&Location::Physical(leaf)).copied()
    }

    pub(crate) fn location(&self, cell: Cell) -> Location<'a> {
        self.locations[cell.index()]
    }

    pub(crate) fn leaf(&self, cell: Cell) -> Option<Id<PhysReg>> {
        match self.location(cell) {
            Location::Physical(leaf) => Some(leaf),
            _ => None,
        }
    }

    pub(super) fn in_slot(&self, slot: Slot) -> &[Cell] {
        self.in_slots.get(&slot).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn physical(&self, register: &Register) -> Option<Id<PhysReg>> {
        parts::physical(register, self.target)
    }

    /// Those of the part of `register` that `indices` lead to.
    pub(super) fn of<'i>(
        &mut self,
        register: &'a Register,
        indices: impl IntoIterator<Item = &'i str>,
    ) -> Option<Vec<(Key, Cell)>> {
        let target = self.target;
        let shape = match register {
            Register::None => return Some(Vec::new()),
            Register::Physical(_) => Some(self.physical(register)?),
            _ => {
                let class = self
                    .virtuals
                    .class(register)
                    .and_then(|name| target.classes.id(name));
                class.and_then(|class| {
                    *self.models.entry(class).or_insert_with(|| {
                        let members = target.classes[class].members.iter().copied();
                        members.min_by_key(|&member| {
                            Reverse(target.registers[member].subregs().count())
                        })
                    })
                })
            }
        };
        let Some(mut shape) = shape else {
            return Some(vec![(
                Key::Bit(0),
                self.at(Location::Virtual(register, None)),
            )]);
        };
        for index in indices {
            shape = target.registers[shape].subreg(target.subreg_indices.id(index)?)?;
        }
        if register.is_physical() {
            return Some(self.of_physical(shape));
        }
        let parts = self.parts(shape);
        let cell = |part: &Part| {
            (
                part.key,
                self.at(Location::Virtual(register, Some(part.leaf))),
            )
        };
        Some(parts.iter().map(cell).collect())
    }

    pub(super) fn of_physical(&mut self, register: Id<PhysReg>) -> Vec<(Key, Cell)> {
        let parts = self.parts(register);
        if !self.target.registers[register].reserved {
            let hidden = parts
                .iter()
                .filter(|part| self.target.registers[part.leaf].reserved);
            self.unreserved.extend(hidden.map(|part| part.leaf));
        }
        parts
            .iter()
            .map(|part| (part.key, self.at(Location::Physical(part.leaf))))
            .collect()
    }

    fn parts(&mut self, register: Id<PhysReg>) -> Rc<[Part]> {
        let known = self.parts.entry(register);
        Rc::clone(known.or_insert_with(|| parts::of(register, self.target).into()))
    }

    pub(crate) fn is_reserved(&self, leaf: Id<PhysReg>) -> bool {
        self.target.registers[leaf].reserved && !self.unreserved.contains(&leaf)
    }

    pub(super) fn of_operand(&mut self, operand: &'a RegisterOperand) -> Option<Vec<(Key, Cell)>> {
        self.of(&operand.register, operand.subregister.as_deref())
    }

    pub(crate) fn live_leaves(&self, live_ins: &[LiveIn]) -> HashSet<Id<PhysReg>> {
        let mut live = HashSet::default();
        for live_in in live_ins {
            if let Some(register) = self.target.registers.id(&live_in.register) {
                let parts = parts::of(register, self.target).into_iter();
                let listed =
                    parts.filter(|part| part.lanes & live_in.lanes.unwrap_or(u64::MAX) != 0);
                live.extend(listed.map(|part| part.leaf));
            }
        }
        live
    }
}
