//! Which registers make up an address, and where the addresses of stack objects go.

use std::collections::HashSet;

use mirfuzz_mir::target::{Description, OperandKind, Traits};
use mirfuzz_mir::{Function, Instruction, Operand, Register, RegisterOperand, StackSlot};

/// The indices of the registers that an access reads for its address. No table marks them on every
/// target, so in doubt a stored value counts too.
pub(super) fn address_operands(instruction: &Instruction, target: &Description) -> Vec<usize> {
    let Some(opcode) = target.opcodes.get(&instruction.opcode).filter(|opcode| {
        opcode.is(Traits::MAY_LOAD | Traits::MAY_STORE) && !opcode.is(Traits::CALL)
    }) else {
        return Vec::new();
    };
    let operands = opcode
        .operands
        .iter()
        .zip(&instruction.operands)
        .enumerate();
    let mut reads = Vec::from_iter(operands.filter(|(_, (info, _))| {
        !info.predicate && (info.class.is_some() || info.kind == OperandKind::Memory)
    }));
    reads.retain(|(_, (_, operand))| operand.as_register().is_none_or(RegisterOperand::is_use));
    let is_base = |class| target.classes[class].name.ends_with("sp");
    if reads
        .iter()
        .any(|(_, (info, _))| info.kind == OperandKind::Memory)
    {
        reads.retain(|(_, (info, _))| info.kind == OperandKind::Memory);
    } else if let Some(base) =
        (reads.iter()).position(|(_, (info, _))| info.class.is_some_and(is_base))
    {
        reads.drain(..base);
    } else if !opcode.is(Traits::MAY_LOAD) && reads.len() > 1 {
        reads.remove(0);
    }
    let is_register = |operand: &Operand| {
        (operand.as_register()).is_some_and(|operand| operand.register != Register::None)
    };
    let registers = reads
        .into_iter()
        .filter(|(_, (_, operand))| is_register(operand));
    registers.map(|(index, _)| index).collect()
}

/// Whether a pointer that it reads ends up near where it was.
pub(super) fn keeps_near(instruction: &Instruction) -> bool {
    let starts = ["COPY", "ADD", "LEA", "MOVaddr"];
    starts
        .iter()
        .any(|start| instruction.opcode.starts_with(start))
}

/// The registers from which the base of some access comes, whatever the order of the instructions.
pub(super) fn bases<'a>(function: &'a Function, target: &Description) -> HashSet<&'a Register> {
    let base = |instruction: &'a Instruction| {
        let index = *address_operands(instruction, target).first()?;
        Some(&instruction.operands[index].as_register()?.register)
    };
    let (mut bases, mut known) = (
        HashSet::from_iter(function.instructions().filter_map(base)),
        0,
    );
    while known < bases.len() {
        known = bases.len();
        for instruction in function
            .instructions()
            .filter(|one| one.is_phi() || keeps_near(one))
        {
            if instruction.defs().any(|def| bases.contains(&def.register)) {
                let count = if instruction.is_phi() { usize::MAX } else { 1 };
                bases.extend(instruction.uses().take(count).map(|read| &read.register));
            }
        }
    }
    bases
}

fn names_object(instruction: &Instruction) -> bool {
    let is_object = |operand: &Operand| {
        matches!(
            operand.bare(),
            Operand::Stack(StackSlot::Ordinary(_) | StackSlot::Fixed(_))
        )
    };
    instruction.operands.iter().any(is_object)
}

/// Whether each access through the address of a stack object is at a constant offset from it. Any other
/// could leave the object, and what it then meets depends on the layout of the frame.
pub(super) fn stays_in_objects(function: &Function, target: &Description) -> bool {
    let mut flow = Flow {
        function,
        target,
        seen: HashSet::new(),
    };
    let mut places = function.blocks.iter().enumerate().flat_map(|(block, own)| {
        (own.instructions.iter().enumerate()).map(move |(index, one)| (block, index, one))
    });
    places.all(|(block, index, instruction)| {
        if !names_object(instruction) || target.is(instruction, Traits::META) {
            return true;
        }
        match target.is(instruction, Traits::MAY_LOAD | Traits::MAY_STORE) {
            true => address_operands(instruction, target).is_empty(),
            false => {
                instruction
                    .uses()
                    .all(|read| read.register == Register::None)
                    && flow.results_stay(block, index)
            }
        }
    })
}

struct Flow<'a> {
    function: &'a Function,
    target: &'a Description,
    seen: HashSet<(usize, usize)>,
}

impl Flow<'_> {
    fn overlap(&self, one: &Register, other: &Register) -> bool {
        let units = |register: &Register| match register {
            Register::Physical(name) => self
                .target
                .registers
                .get(name)
                .map_or(&[][..], |own| &own.units),
            _ => &[],
        };
        one == other || units(one).iter().any(|unit| units(other).contains(unit))
    }

    /// Whether what the instruction at this place defines is only copied, passed to a stub, or a base.
    fn results_stay(&mut self, block: usize, index: usize) -> bool {
        let blocks = &self.function.blocks;
        let mut results = blocks[block].instructions[index].defs();
        !self.seen.insert((block, index))
            || results.all(|def| def.is_implicit() || self.stays(&def.register, block, index))
    }

    fn stays(&mut self, register: &Register, block: usize, index: usize) -> bool {
        let blocks = &self.function.blocks;
        if register.is_virtual() {
            let mut places = (0..blocks.len()).flat_map(|block| {
                (0..blocks[block].instructions.len()).map(move |index| (block, index))
            });
            return places.all(|(block, index)| self.is_harmless(register, block, index));
        }
        for (later, instruction) in blocks[block]
            .instructions
            .iter()
            .enumerate()
            .skip(index + 1)
        {
            if !self.is_harmless(register, block, later) {
                return false;
            }
            if instruction.defs().any(|def| def.register == *register) {
                return true;
            }
        }
        let mut live = blocks.iter().skip(1).flat_map(|block| &block.live_ins);
        !live.any(|one| self.overlap(&Register::physical(one.register.clone()), register))
    }

    fn is_harmless(&mut self, register: &Register, block: usize, index: usize) -> bool {
        let instruction = &self.function.blocks[block].instructions[index];
        let reads = |operand: &Operand| {
            (operand.as_register())
                .is_some_and(|own| own.is_use() && self.overlap(&own.register, register))
        };
        let places = Vec::from_iter(
            (0..instruction.operands.len()).filter(|&at| reads(&instruction.operands[at])),
        );
        if places.is_empty()
            || self.target.is(instruction, Traits::CALL | Traits::META)
                && instruction.defs().all(RegisterOperand::is_implicit)
        {
            return true;
        }
        match &*instruction.opcode {
            "COPY" | "PHI" => self.results_stay(block, index),
            _ => places.len() == 1 && places == address_operands(instruction, self.target),
        }
    }
}
