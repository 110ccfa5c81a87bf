//! What a machine function reads on entry, hands to its callees, and returns.

use std::collections::{BTreeMap, BTreeSet};

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{
    Function, Instruction, InstructionFlags, IrName, Operand, Property, Register, RegisterFlags,
    RegisterOperand, StackObjectKind, StackSlot, VirtualRegisters,
};

use super::abi::{Abi, Slot};

/// With these, IR promises more of a callee than a stub keeps.
const OF_CALLEES: &[&str] = &["signext", "zeroext", "returned", "returns_twice"];
const INEXACT_MATH: &[&str] = &["fp-math\"=\"true", "fp-contract=fast", "-fp-math "];
/// These define nothing above the part that they write.
const MOVES: &[&str] = &[
    "COPY",
    "PHI",
    "INSERT_SUBREG",
    "EXTRACT_SUBREG",
    "IMPLICIT_DEF",
];

/// The bits that count, in each slot of the [`Abi`].
pub(super) type Bits = Vec<u128>;

#[derive(Clone, Debug)]
pub struct Interface {
    pub name: String,
    pub(super) abi: &'static Abi,
    pub(super) slots: Vec<Slot>,
    pub(super) inputs: Bits,
    pub(super) results: Bits,
    /// What a caller can count on to stay.
    pub(super) kept: Bits,
    /// The arguments that each callee gets at all of its calls.
    pub(super) callees: BTreeMap<String, Bits>,
    /// The other symbols that it names.
    pub(super) data: BTreeSet<String>,
    /// Which slots every call may overwrite.
    pub(super) spoiled: Vec<bool>,
    /// Whether passes can see that the return address is needed.
    pub(super) must_return: bool,
    /// Whether it computes with floats, whose NaNs may be any.
    pub(super) has_floats: bool,
}

pub(super) fn ones(bits: u32) -> u128 {
    u128::MAX >> (128 - bits.clamp(1, 128))
}

/// The slot that holds all of a register, and its bits there.
pub(super) fn part(target: &Description, slots: &[Slot], name: &str) -> Option<(usize, u128)> {
    let wanted = target.registers.id(name)?;
    slots.iter().enumerate().find_map(|(index, slot)| {
        if slot.name == name {
            return Some((index, ones(slot.bits)));
        }
        let (place, _) = target
            .registers
            .get(slot.name)?
            .subregs()
            .find(|&(_, part)| part == wanted)?;
        let place = &target.subreg_indices[place];
        Some((
            index,
            ones(place.bits?.into()).checked_shl(place.offset.unwrap_or_default().into())?,
        ))
    })
}

fn physical(operand: &RegisterOperand) -> Option<&str> {
    match &operand.register {
        Register::Physical(name) => Some(name),
        _ => None,
    }
}

fn symbols(instruction: &Instruction) -> impl Iterator<Item = String> {
    let operands = instruction
        .operands
        .iter()
        .filter(|_| !instruction.opcode.starts_with("INLINEASM"));
    operands.filter_map(|operand| match operand.bare() {
        Operand::Global {
            name: IrName::Named(name),
            ..
        }
        | Operand::ExternalSymbol { name, .. } => Some(name.to_string()),
        _ => None,
    })
}

fn common(one: Bits, other: Bits) -> Bits {
    one.into_iter()
        .zip(other)
        .map(|(one, other)| one & other)
        .collect()
}

impl Interface {
    /// Fails with the reason if its runs could differ with no fault. `context` is its IR and its command.
    pub fn of(
        function: &Function,
        target: &Description,
        context: &str,
    ) -> Result<Interface, String> {
        let abi = Abi::of_triple(&target.triple)
            .ok_or("machine functions are run for x86-64, AArch64 and RV64 alone")?;
        if let Some(reason) = obstacle(function, target) {
            return Err(reason.to_owned());
        }
        let slots = abi.slots();
        let is = |instruction: &Instruction, traits| {
            target
                .opcodes
                .get(&instruction.opcode)
                .is_some_and(|opcode| opcode.is(traits))
        };
        let bits_of = |names: &mut dyn Iterator<Item = &str>| {
            let mut bits = vec![0; slots.len()];
            names
                .filter_map(|name| part(target, &slots, name))
                .for_each(|(slot, own)| bits[slot] |= own);
            bits
        };
        let read_by = |instruction: &Instruction| {
            bits_of(
                &mut instruction
                    .uses()
                    .filter(|read| !read.is_undef())
                    .filter_map(physical),
            )
        };

        let mut live = Vec::from_iter(
            function.blocks[0]
                .live_ins
                .iter()
                .map(|one| &*one.register)
                .chain(function.live_ins.iter().map(|one| &*one.register)),
        );
        let is_ambient = |name: &str| {
            name == abi.link
                || target
                    .registers
                    .get(name)
                    .is_some_and(|register| register.reserved || register.constant)
        };
        if let Some(name) = live
            .iter()
            .find(|name| !is_ambient(name) && part(target, &slots, name).is_none())
        {
            return Err(format!("${name} is live on entry, and cannot be set"));
        }
        if !function.has(Property::TracksRegLiveness) && live.is_empty() {
            live.extend(
                function
                    .instructions()
                    .flat_map(Instruction::uses)
                    .filter_map(physical),
            );
        }

        let (mut callees, mut spoiled) = (
            BTreeMap::<String, Bits>::new(),
            Vec::from_iter(slots.iter().map(|slot| !slot.is_callee_saved)),
        );
        for call in function.instructions().filter(|one| is(one, Traits::CALL)) {
            let callee = symbols(call).next().ok_or("it makes an indirect call")?;
            let mask = call.operands.iter().find_map(|operand| match operand {
                Operand::RegisterMask(name) => target.masks.get(name),
                _ => None,
            });
            if mask.is_none() && !is(call, Traits::RETURN)
                || OF_CALLEES.iter().any(|word| context.contains(word))
            {
                return Err("a stub cannot stand for one of its callees".to_owned());
            }
            for kept in mask.iter().flat_map(|mask| &mask.preserved) {
                if let Some((slot, _)) = part(target, &slots, &target.registers[*kept].name) {
                    spoiled[slot] = false;
                }
            }
            let arguments = callees
                .remove(&callee)
                .into_iter()
                .fold(read_by(call), common);
            callees.insert(callee, arguments);
        }
        let returns = function
            .instructions()
            .filter(|one| is(one, Traits::RETURN) && !is(one, Traits::CALL));

        let has_floats = function.instructions().any(|one| {
            one.flags.contains(InstructionFlags::NOFPEXCEPT)
                || one
                    .uses()
                    .filter_map(physical)
                    .any(|name| ["mxcsr", "fpcr", "frm"].contains(&name))
        });
        if has_floats && INEXACT_MATH.iter().any(|word| context.contains(word)) {
            return Err("its options allow inexact arithmetic".to_owned());
        }
        // LLVM takes every register for free in a lowered frame that does not say what it saves.
        let knows_saved = function
            .instructions()
            .flat_map(Instruction::registers)
            .any(|one| one.register.is_virtual())
            || function
                .properties
                .get_in("frameInfo", "isCalleeSavedInfoValid")
                .and_then(|value| value.as_bool())
                == Some(true);
        let keeps = knows_saved && !context.contains("cc ") && !context.contains("noreturn");
        let kept = |slot: &Slot| match (
            keeps && slot.is_callee_saved,
            slot.is_float && abi.saves_half_floats,
        ) {
            (false, _) => 0,
            (_, is_half) => ones(slot.bits >> u32::from(is_half)),
        };
        Ok(Interface {
            name: function.name.to_string(),
            abi,
            inputs: bits_of(&mut live.into_iter()),
            results: returns
                .map(read_by)
                .reduce(common)
                .unwrap_or(vec![0; slots.len()]),
            kept: slots.iter().map(kept).collect(),
            data: function
                .instructions()
                .flat_map(symbols)
                .filter(|name| !callees.contains_key(name))
                .collect(),
            callees,
            spoiled,
            has_floats,
            must_return: knows_saved || abi.link.is_empty(),
            slots,
        })
    }
}

fn obstacle(function: &Function, target: &Description) -> Option<&'static str> {
    let is = |instruction: &Instruction, traits| {
        target
            .opcodes
            .get(&instruction.opcode)
            .is_some_and(|opcode| opcode.is(traits))
    };
    let registers = VirtualRegisters::new(function);
    let ends = function
        .blocks
        .iter()
        .filter(|block| block.successors.as_ref().is_some_and(Vec::is_empty))
        .chain(function.blocks.last());
    let is_open = |block: &mirfuzz_mir::Block| {
        !block
            .instructions
            .iter()
            .any(|one| is(one, Traits::RETURN | Traits::BARRIER))
    };
    if function.blocks.is_empty() || ends.into_iter().any(is_open) {
        return Some("control can run off its end");
    }
    if function
        .stack
        .iter()
        .any(|object| object.kind == Some(StackObjectKind::VariableSized))
    {
        return Some("it takes an address in its frame, beyond which an input may reach");
    }
    let is_scalable = |operand: &RegisterOperand| {
        let mut classes = target
            .classes
            .iter()
            .map(|(_, class)| class)
            .filter(|class| class.holds_scalable_values());
        match physical(operand) {
            Some(name) => target
                .registers
                .id(name)
                .is_some_and(|id| classes.any(|class| class.contains(id))),
            None => registers
                .class(&operand.register)
                .and_then(|name| target.classes.get(name))
                .is_some_and(|class| class.holds_scalable_values()),
        }
    };
    let mut seen = std::collections::HashSet::new();
    function
        .instructions()
        .filter(|one| !one.is_debug())
        .find_map(|instruction| {
            let undefined = Vec::from_iter(
                instruction
                    .uses()
                    .filter(|read| read.is_undef() && !is(instruction, Traits::RETURN)),
            );
            // As in x86's `xor eax, eax`.
            let cancels = matches!(undefined[..], [one, other] if one.register == other.register)
                && instruction.opcode.contains("XOR");
            let is_moved = |read: &RegisterOperand| {
                function.instructions().any(|one| {
                    MOVES.contains(&&*one.opcode)
                        && one.defs().any(|def| def.register == read.register)
                })
            };
            let takes_address = !is(instruction, Traits::MAY_LOAD | Traits::MAY_STORE)
                && instruction.operands.iter().any(|operand| {
                    matches!(
                        operand.bare(),
                        Operand::Stack(StackSlot::Ordinary(_) | StackSlot::Fixed(_))
                    )
                });
            if instruction.opcode == "IMPLICIT_DEF" || !undefined.is_empty() && !cancels {
                Some("it reads an undefined register")
            } else if instruction.opcode == "SUBREG_TO_REG" && instruction.uses().any(is_moved) {
                Some("it widens a copy, and leaves the upper bits undefined")
            } else if instruction.opcode.starts_with("INLINEASM")
                && instruction.defs().any(|def| {
                    !def.flags
                        .contains(RegisterFlags::IMPLICIT | RegisterFlags::EARLY_CLOBBER)
                })
            {
                Some("its inline assembly has an output, which it may leave unset")
            } else if takes_address {
                Some("it takes an address in its frame, beyond which an input may reach")
            } else if instruction
                .registers()
                .any(|operand| seen.insert(operand.register.clone()) && is_scalable(operand))
            {
                Some("it uses scalable vectors")
            } else if is(instruction, Traits::GENERIC) {
                Some("it is not selected")
            } else {
                None
            }
        })
}
