//! What a machine function reads on entry, hands to its callees, and returns.

use std::collections::{BTreeMap, BTreeSet};

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{
    Function, Instruction, InstructionFlags, IrName, Operand, Property, Register, RegisterOperand,
    VirtualRegisters,
};

use super::abi::{Abi, Slot};
use super::addresses::bases;
use super::obstacles::obstacle;

/// With these, IR promises more of a callee than a stub keeps.
const OF_CALLEES: &[&str] = &["signext", "zeroext", "returned", "returns_twice"];
const INEXACT_MATH: &[&str] = &["fp-math\"=\"true", "fp-contract=fast", "-fp-math "];

/// The bits that count, in each slot of the [`Abi`].
pub(super) type Bits = Vec<u128>;

#[derive(Clone, Debug)]
pub struct Interface {
    pub name: String,
    pub(super) abi: &'static Abi,
    pub(super) slots: Vec<Slot>,
    pub(super) inputs: Bits,
    /// Which slots it seems to take for pointers.
    pub(super) pointers: Vec<bool>,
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
    pub has_floats: bool,
    pub(super) is_thumb: bool,
}

pub(super) fn ones(bits: u32) -> u128 {
    u128::MAX >> (128 - bits.clamp(1, 128))
}

pub(super) fn computes_floats(instruction: &Instruction, abi: &Abi) -> bool {
    let is_control = |name| ["mxcsr", "fpcw", "fpcr", "frm"].contains(&name);
    instruction.flags.contains(InstructionFlags::NOFPEXCEPT)
        || instruction.uses().filter_map(physical).any(is_control)
        || (abi.float_opcodes.iter()).any(|start| instruction.opcode.starts_with(start))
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

pub(super) fn physical(operand: &RegisterOperand) -> Option<&str> {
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
            .ok_or("machine functions are run for x86, AArch64, ARM, RISC-V and ppc64le alone")?;
        if let Some(reason) = obstacle(function, target) {
            return Err(reason.to_owned());
        }
        let slots = abi.slots();
        let bits_of = |names: &mut dyn Iterator<Item = &str>| {
            let mut bits = vec![0; slots.len()];
            names
                .filter_map(|name| part(target, &slots, name))
                .for_each(|(slot, own)| bits[slot] |= own);
            bits
        };
        // x86 has one name for a register, whether it holds a float or a vector.
        let registers = VirtualRegisters::new(function);
        let width = |copy: &Instruction| {
            let source = copy.uses().next().filter(|_| copy.opcode == "COPY")?;
            Some(target.classes.get(registers.class(&source.register)?)?.bits)
        };
        let read_by = |(instruction, before): (&Instruction, &[Instruction])| {
            let mut bits = vec![0; slots.len()];
            for read in instruction.uses().filter(|read| !read.is_undef()) {
                let defines =
                    |one: &&Instruction| one.defs().any(|def| def.register == read.register);
                let Some((slot, own)) = physical(read).and_then(|name| part(target, &slots, name))
                else {
                    continue;
                };
                let width = before.iter().rfind(defines).and_then(width);
                bits[slot] |= own & ones(width.unwrap_or(u128::BITS)) << own.trailing_zeros();
            }
            bits
        };
        let places = function.blocks.iter().flat_map(|block| {
            let code = &block.instructions[..];
            code.iter()
                .enumerate()
                .map(|(index, one)| (one, &code[..index]))
        });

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
        for (call, before) in places
            .clone()
            .filter(|(one, _)| target.is(one, Traits::CALL))
        {
            let callee = symbols(call).next().ok_or("it makes an indirect call")?;
            let mask = call.operands.iter().find_map(|operand| match operand {
                Operand::RegisterMask(name) => target.masks.get(name),
                _ => None,
            });
            if mask.is_none() && !target.is(call, Traits::RETURN)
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
                .fold(read_by((call, before)), common);
            callees.insert(callee, arguments);
        }
        let returns = places
            .filter(|(one, _)| target.is(one, Traits::RETURN) && !target.is(one, Traits::CALL));

        let has_floats = function.instructions().any(|one| computes_floats(one, abi));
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
        // A system may save fewer than Linux does.
        let is_saved = |slot: &Slot| {
            let mut saved = target
                .callee_saved
                .iter()
                .map(|&id| &target.registers[id].name);
            slot.is_callee_saved
                && saved.any(|name| part(target, std::slice::from_ref(slot), name).is_some())
        };
        let kept = |slot: &Slot| match (
            keeps && is_saved(slot),
            slot.is_float && abi.saves_half_floats,
        ) {
            (false, _) => 0,
            (_, is_half) => ones(slot.bits >> u32::from(is_half)),
        };
        let pointers = bits_of(&mut bases(function, target).into_iter().filter_map(
            |base| match base {
                Register::Physical(name) => Some(&**name),
                _ => None,
            },
        ));
        Ok(Interface {
            name: function.name.to_string(),
            abi,
            inputs: bits_of(&mut live.into_iter()),
            pointers: pointers.into_iter().map(|bits| bits != 0).collect(),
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
            is_thumb: target.triple.starts_with("thumb"),
            must_return: knows_saved || abi.link.is_empty(),
            slots,
        })
    }
}
