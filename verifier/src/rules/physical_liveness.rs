//! A physical register is read only while some part of it holds a value.
//!
//! Each block is walked by itself, from its live-ins. A definition or a kill reaches the register
//! and all its parts, but not the registers that it is part of: that is LLVM's model, and one of
//! register units alone could not say that a call preserves `$d8` but not `$q8`.

use fixedbitset::FixedBitSet;
use mirfuzz_mir::target::{Id, PhysReg};
use mirfuzz_mir::{self as mir, RegisterFlags, Value};

use crate::code::{Block, Code, Instruction, Operand};
use crate::error::Report;

pub(super) fn check(code: &Code, report: &mut Report) {
    if !code.tracks_liveness() {
        return;
    }
    let entry = Live::pristine(code);
    for block in &code.blocks {
        let live = entry.through(block, |live, instruction, operand, register| {
            let is_defined = live.has_part_of(register)
                || code.is_reserved(register) != Some(false)
                || is_within_implicit_operand(code, instruction, register);
            report.require(is_defined, operand, "Using an undefined physical register");
        });
        for successor in code.successors(block) {
            // Across edges LLVM follows only registers such as the flags. `strict` follows the rest.
            for &id in &successor.live_ins {
                let register = &code.target.registers[id];
                let is_followed = !register.has_aliases
                    && !register.allocatable
                    && code.is_reserved(id) == Some(false);
                if is_followed && !live.has_part_of(id) {
                    report
                        .add(
                            successor,
                            "Live in register not found to be live out from predecessor.",
                        )
                        .note(format!(
                            "${} is not live out of {}",
                            register.name,
                            block.label()
                        ));
                }
            }
        }
    }
}

/// Then the read is for that operand to answer for.
fn is_within_implicit_operand(
    code: &Code,
    instruction: &Instruction,
    register: Id<PhysReg>,
) -> bool {
    let units = |register: Id<PhysReg>| &code.target.registers[register].units;
    let implicit = instruction
        .operands
        .iter()
        .filter(|operand| operand.is_implicit());
    let mut others = implicit
        .filter_map(Operand::as_physical)
        .filter(|&other| other != register);
    others.any(|other| {
        units(register)
            .iter()
            .all(|unit| units(other).contains(unit))
    })
}

/// The physical registers that hold a value at one point.
#[derive(Clone)]
pub(crate) struct Live<'a> {
    code: &'a Code<'a>,
    live: FixedBitSet,
    /// Those that a `killed` or a `dead` flag has ended in this block.
    ended: FixedBitSet,
}

impl<'a> Live<'a> {
    /// What is live in every block: once the prologue is made, the callee-saved registers that it
    /// does not save still hold the caller's values.
    pub(crate) fn pristine(code: &'a Code<'a>) -> Live<'a> {
        let (function, registers) = (code.function, &code.target.registers);
        let none = FixedBitSet::with_capacity(registers.len());
        let mut state = Live {
            code,
            live: none.clone(),
            ended: none,
        };
        let named = |value: &Value| registers.id(value.as_str()?.strip_prefix('$')?);
        let objects = function.fixed_stack.iter().chain(&function.stack);
        let saved: Vec<_> = objects
            .filter_map(|object| named(object.other.get("callee-saved-register")?))
            .collect();
        if saved.is_empty()
            && code
                .frame_info("isCalleeSavedInfoValid")
                .and_then(Value::as_bool)
                != Some(true)
        {
            return state;
        }
        let is_c = code
            .ir
            .is_none_or(|(_, ir)| !ir.has_own_convention() && ir.attribute("interrupt").is_none());
        let callee_saved: Vec<_> = match function
            .properties
            .get("calleeSavedRegisters")
            .and_then(Value::as_sequence)
        {
            Some(listed) => listed.iter().filter_map(named).collect(),
            None if is_c => code.target.callee_saved.to_vec(),
            None => registers.iter().map(|(id, _)| id).collect(),
        };
        let saved: Vec<_> = saved
            .into_iter()
            .flat_map(|register| with_parts(code, register))
            .collect();
        for register in callee_saved
            .into_iter()
            .filter(|register| !saved.contains(&register.index()))
        {
            state.live.extend(with_parts(code, register));
        }
        state
    }

    /// The state at the end of `block`, given this one in every block. `on_read` sees each read
    /// with the state before it.
    pub(crate) fn through(
        &self,
        block: &Block,
        mut on_read: impl FnMut(&Live, &Instruction, &Operand, Id<PhysReg>),
    ) -> Live<'a> {
        let (code, mut state) = (self.code, self.clone());
        state.live.extend(
            block
                .live_ins
                .iter()
                .flat_map(|&register| with_parts(code, register)),
        );
        for bundle in block.bundles() {
            let real = || {
                bundle
                    .iter()
                    .filter(|instruction| !instruction.source.is_debug())
            };
            for instruction in real() {
                for operand in instruction
                    .operands
                    .iter()
                    .filter(|operand| operand.reads())
                {
                    if let Some(register) = operand.as_physical() {
                        on_read(&state, instruction, operand, register);
                    }
                }
            }
            let operands = || real().flat_map(|instruction| &instruction.operands);
            operands().for_each(|operand| state.end(operand));
            let defs =
                operands().filter(|operand| operand.is_def() && !operand.has(RegisterFlags::DEAD));
            state.live.extend(
                defs.filter_map(Operand::as_physical)
                    .flat_map(|register| with_parts(code, register)),
            );
        }
        state
    }

    /// Removes what `operand` kills or clobbers.
    fn end(&mut self, operand: &Operand) {
        let target = self.code.target;
        let ends = operand.has(RegisterFlags::DEAD)
            || operand.has(RegisterFlags::KILLED) && operand.reads();
        let preserved: FixedBitSet = match (operand.source, operand.as_physical()) {
            (_, Some(register)) if ends => {
                for part in with_parts(self.code, register) {
                    self.live.remove(part);
                    self.ended.insert(part);
                }
                return;
            }
            (mir::Operand::RegisterMask(name), _) => {
                let masks = target.masks.get(name).into_iter();
                masks
                    .flat_map(|mask| &mask.preserved)
                    .map(|id| id.index())
                    .collect()
            }
            (mir::Operand::CustomRegisterMask(names), _) => names
                .iter()
                .filter_map(|name| target.registers.id(name))
                .map(Id::index)
                .collect(),
            _ => return,
        };
        self.live.intersect_with(&preserved);
    }

    pub(crate) fn has_part_of(&self, register: Id<PhysReg>) -> bool {
        with_parts(self.code, register).any(|part| self.live.contains(part))
    }

    pub(crate) fn has_ended(&self, register: Id<PhysReg>) -> bool {
        self.ended.contains(register.index())
    }
}

fn with_parts(code: &Code, register: Id<PhysReg>) -> impl Iterator<Item = usize> {
    let parts = code.target.registers[register]
        .subregs()
        .map(|(_, part)| part);
    std::iter::once(register).chain(parts).map(Id::index)
}
