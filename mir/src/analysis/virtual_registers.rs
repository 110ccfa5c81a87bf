//! The class and type of each virtual register, wherever the text gives them.

use std::collections::HashMap;

use crate::{Function, Name, Register, Type};

/// What a function says about one virtual register.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VirtualRegister {
    /// A register class, a bank, or `_`.
    pub class: Option<Name>,
    pub ty: Option<Type>,
}

/// The virtual registers of a function, from its `registers:` table and its operands.
#[derive(Clone, Debug, Default)]
pub struct VirtualRegisters {
    known: HashMap<Register, VirtualRegister>,
}

impl VirtualRegisters {
    /// Where the text disagrees with itself, the first mention counts.
    pub fn new(function: &Function) -> Self {
        let mut known: HashMap<Register, VirtualRegister> = HashMap::new();
        for declaration in &function.registers {
            known
                .entry(Register::Virtual(declaration.id))
                .or_default()
                .class = Some(declaration.class.clone());
        }
        for register in function
            .live_ins
            .iter()
            .filter_map(|live_in| live_in.virtual_register.clone())
        {
            known.entry(register).or_default();
        }
        let operands = function
            .instructions()
            .flat_map(|instruction| instruction.registers());
        for operand in operands.filter(|operand| operand.register.is_virtual()) {
            let entry = known.entry(operand.register.clone()).or_default();
            entry.class = entry.class.take().or_else(|| operand.class.clone());
            entry.ty = entry.ty.or(operand.ty);
        }
        Self { known }
    }

    pub fn get(&self, register: &Register) -> Option<&VirtualRegister> {
        self.known.get(register)
    }

    pub fn class(&self, register: &Register) -> Option<&Name> {
        self.get(register)?.class.as_ref()
    }

    pub fn ty(&self, register: &Register) -> Option<Type> {
        self.get(register)?.ty
    }

    /// A number above that of every numbered register.
    pub fn next_number(&self) -> u32 {
        let next = |register: &Register| match register {
            Register::Virtual(number) => number.saturating_add(1),
            _ => 0,
        };
        self.known.keys().map(next).max().unwrap_or(0)
    }
}
