//! The cells that an operand stands for.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use mirfuzz_mir::target::{Description, Id, PhysReg};
use mirfuzz_mir::{Function, LiveIn, Operand, Register, RegisterOperand, VirtualRegisters};

use crate::value_flow::parts::{self, Key, Part};
use crate::value_flow::values::{Cell, Reading, Term, Value};

pub(crate) struct Operands<'a> {
    target: &'a Description,
    virtuals: VirtualRegisters,
    parts: RefCell<HashMap<Id<PhysReg>, Rc<[Part]>>>,
}

pub(super) type Cells<'a> = Vec<(Key, Cell<'a>)>;

impl<'a> Operands<'a> {
    pub(super) fn new(function: &Function, target: &'a Description) -> Self {
        Operands {
            target,
            virtuals: VirtualRegisters::new(function),
            parts: RefCell::default(),
        }
    }

    fn parts(&self, register: Id<PhysReg>) -> Rc<[Part]> {
        let mut known = self.parts.borrow_mut();
        let parts = known.entry(register);
        Rc::clone(parts.or_insert_with(|| parts::of(register, self.target).into()))
    }

    pub(crate) fn physical(&self, register: &Register) -> Option<Id<PhysReg>> {
        match register {
            Register::Physical(name) => self.target.registers.id(name),
            _ => None,
        }
    }

    pub(crate) fn is_reserved(&self, register: &Register) -> bool {
        let id = self.physical(register);
        id.is_some_and(|id| self.target.registers[id].reserved)
    }

    /// Those of the part of `register` that `indices` lead to.
    pub(super) fn cells<'i>(
        &self,
        register: &'a Register,
        indices: impl IntoIterator<Item = &'i str>,
    ) -> Option<Cells<'a>> {
        let target = self.target;
        let mut shape = match register {
            Register::None => return Some(Vec::new()),
            Register::Physical(_) => self.physical(register)?,
            _ => {
                let class = target.classes.get(self.virtuals.class(register)?)?;
                *class.members.first()?
            }
        };
        for index in indices {
            shape = target.registers[shape].subreg(target.subreg_indices.id(index)?)?;
        }
        let cell = |part: &Part| match register {
            Register::Physical(_) => (part.key, Cell::Physical(part.leaf)),
            _ => (part.key, Cell::Virtual(register, part.leaf)),
        };
        Some(self.parts(shape).iter().map(cell).collect())
    }

    pub(super) fn cells_of(&self, operand: &'a RegisterOperand) -> Option<Cells<'a>> {
        self.cells(&operand.register, operand.subregister.as_deref())
    }

    pub(crate) fn read(&self, operand: &'a RegisterOperand) -> Option<Reading<'a>> {
        let physical = self.physical(&operand.register);
        let is_constant = physical.is_some_and(|id| self.target.registers[id].constant);
        let term = |(key, cell)| match cell {
            _ if operand.is_undef() => (key, Term::Is(Value::Undefined)),
            _ if is_constant => (key, Term::Is(Value::Constant)),
            _ => (key, Term::in_cell(cell)),
        };
        Some(self.cells_of(operand)?.into_iter().map(term).collect())
    }

    pub(crate) fn read_physical(&self, register: Id<PhysReg>) -> Reading<'a> {
        let term = |part: &Part| (part.key, Term::in_cell(Cell::Physical(part.leaf)));
        self.parts(register).iter().map(term).collect()
    }

    pub(crate) fn live_parts(&self, live_ins: &[LiveIn]) -> HashSet<Id<PhysReg>> {
        let mut live = HashSet::new();
        for live_in in live_ins {
            if let Some(register) = self.target.registers.id(&live_in.register) {
                let (parts, lanes) = (self.parts(register), live_in.lanes.unwrap_or(u64::MAX));
                let listed = parts.iter().filter(|part| part.lanes & lanes != 0);
                live.extend(listed.map(|part| part.leaf));
            }
        }
        live
    }

    pub(super) fn preserves(&self, mask: &Operand, leaf: Id<PhysReg>) -> bool {
        let register = &self.target.registers[leaf];
        register.reserved
            || match mask {
                Operand::RegisterMask(name) => {
                    let mask = self.target.masks.get(name);
                    mask.is_none_or(|mask| mask.preserves(leaf))
                }
                Operand::CustomRegisterMask(names) => names.contains(&register.name),
                _ => true,
            }
    }
}
