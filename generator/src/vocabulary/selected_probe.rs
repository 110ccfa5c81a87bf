//! One selected probe, and where values enter and leave it.

use std::collections::BTreeSet;

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{Function, Instruction, Operand, Register, RegisterOperand, VirtualRegisters};

use super::fragments::FRAGMENT;
use super::{Sort, Sorts, fences};

pub(super) struct SelectedProbe<'a> {
    pub(super) function: Function,
    pub(super) target: &'a Description,
    pub(super) sorts: &'a mut Sorts,
    pub(super) registers: VirtualRegisters,
}

/// Where values enter and leave a probe's work.
pub(super) struct Ends {
    pub(super) inputs: Vec<u32>,
    pub(super) outputs: Vec<u32>,
    /// The block that it ends in, unless it forks.
    pub(super) last: Option<u32>,
}

/// How a function returns.
pub(super) struct Exit {
    pub(super) block: u32,
    /// Copies to the registers that hold the result.
    pub(super) copies: Vec<Instruction>,
    pub(super) instruction: Instruction,
}

impl<'a> SelectedProbe<'a> {
    pub(super) fn new(function: Function, target: &'a Description, sorts: &'a mut Sorts) -> Self {
        let registers = VirtualRegisters::new(&function);
        SelectedProbe {
            function,
            target,
            sorts,
            registers,
        }
    }

    pub(super) fn sort(&mut self, register: u32) -> Option<Sort> {
        self.sorts.of(
            self.registers.get(&Register::Virtual(register))?,
            self.target,
        )
    }

    pub(super) fn definition(&self, register: u32) -> Option<&Instruction> {
        let mut instructions = self.function.instructions();
        instructions.find(|instruction| instruction.defs().any(|def| number(def) == Some(register)))
    }

    /// Removes the calling convention.
    pub(super) fn take_ends(&mut self, forks: bool) -> Option<Ends> {
        if self.function.name.starts_with(FRAGMENT) {
            return Some(self.loose_ends());
        }
        if fences::has_fences(&self.function) {
            let ends = fences::cut_out(&mut self.function)?;
            let last = ends.last.filter(|_| !forks);
            return Some(Ends { last, ..ends });
        }
        let arguments = self.take_arguments().into_iter();
        let mut ends = Ends {
            inputs: arguments.map(|(_, copy)| copy).collect(),
            outputs: Vec::new(),
            last: None,
        };
        if !forks {
            let exit = self.take_exit()?;
            let results = exit.copies.iter().filter_map(copy);
            ends.outputs = results.filter_map(|(_, from)| number(from)).collect();
            ends.last = Some(exit.block);
        }
        Some(ends)
    }

    /// What it reads and does not define, and the reverse.
    fn loose_ends(&self) -> Ends {
        let instructions = || self.function.instructions();
        let read: BTreeSet<_> = instructions()
            .flat_map(Instruction::uses)
            .filter_map(number)
            .collect();
        let defined: BTreeSet<_> = instructions()
            .flat_map(Instruction::defs)
            .filter_map(number)
            .collect();
        Ends {
            inputs: read.difference(&defined).copied().collect(),
            outputs: defined.difference(&read).copied().collect(),
            last: Some(0),
        }
    }

    /// Removes the first copy from each live-in register, and gives that register with its copy.
    pub(super) fn take_arguments(&mut self) -> Vec<(Register, u32)> {
        let Some(entry) = self.function.blocks.first_mut() else {
            return Vec::new();
        };
        let mut unread: Vec<_> = entry
            .live_ins
            .drain(..)
            .map(|live_in| Register::Physical(live_in.register))
            .collect();
        let mut arguments = Vec::new();
        entry.instructions.retain(|instruction| {
            let argument = copy(instruction).and_then(|(to, from)| {
                let place = unread
                    .iter()
                    .position(|register| *register == from.register)?;
                Some((place, number(to)?))
            });
            arguments.extend(argument.map(|(place, to)| (unread.remove(place), to)));
            argument.is_none()
        });
        arguments
    }

    /// Removes the only return, with the copies that feed it.
    pub(super) fn take_exit(&mut self) -> Option<Exit> {
        let target = self.target;
        let returns = |instruction: &Instruction| target.is(instruction, Traits::RETURN);
        let mut ends = self
            .function
            .blocks
            .iter_mut()
            .filter(|block| block.instructions.last().is_some_and(returns));
        let (block, None) = (ends.next()?, ends.next()) else {
            return None;
        };
        let instruction = block.instructions.pop()?;
        if instruction
            .uses()
            .any(|operand| operand.register.is_virtual())
        {
            return None;
        }
        let mut copies = Vec::new();
        for result in instruction
            .uses()
            .filter(|operand| operand.register.is_physical())
        {
            let writes =
                |other: &Instruction| other.defs().any(|def| def.register == result.register);
            // One that nothing writes holds the return address, or a constant.
            let Some(place) = block.instructions.iter().rposition(writes) else {
                continue;
            };
            let writer = block.instructions.remove(place);
            copy(&writer)?;
            copies.push(writer);
        }
        Some(Exit {
            block: block.number,
            copies,
            instruction,
        })
    }
}

pub(crate) fn number(operand: &RegisterOperand) -> Option<u32> {
    match operand.register {
        Register::Virtual(number) => Some(number),
        _ => None,
    }
}

/// The destination and the source of a `COPY`.
pub(super) fn copy(instruction: &Instruction) -> Option<(&RegisterOperand, &RegisterOperand)> {
    match &instruction.operands[..] {
        [Operand::Register(to), Operand::Register(from), ..] if instruction.opcode == "COPY" => {
            Some((to, from))
        }
        _ => None,
    }
}
