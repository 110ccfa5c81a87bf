//! Plants faults in what a real pass has made of a function.
//!
//! A place counts only if the fault is observed there: the next instruction that names the register
//! reads it, and is no move.

use mirfuzz_generator::Dice;
use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{
    Attachment, Cfg, Dominators, Function, Instruction, InstructionFlags, MemoryFlags, Operand,
    Pointer, Register, RegisterFlags, StackObjectKind, StackSlot, VirtualRegisters,
};
use mirfuzz_value_flow::Changes;

type Plant = fn(&mut Planter<'_>) -> Option<()>;

pub(crate) const FAULTS: &[(&str, Plant)] = &[
    ("a definition is dropped", |planter| {
        planter.drop_definition()
    }),
    ("another register is read", |planter| planter.read_another()),
    ("a live register is overwritten", |planter| {
        planter.overwrite()
    }),
    ("a reader is hoisted", |planter| planter.hoist_reader()),
    ("another slot is reloaded", |planter| {
        planter.reload_another()
    }),
    ("an effect is dropped", |planter| planter.drop_effect()),
    ("effects are reordered", |planter| planter.reorder_effects()),
    ("a branch goes elsewhere", |planter| planter.retarget()),
    ("an epilogue is cut", |planter| planter.cut_epilogue()),
    ("a frame offset is wrong", |planter| planter.shift_offset()),
    ("the prologue comes too late", |planter| {
        planter.delay_prologue()
    }),
];

pub(crate) struct Planter<'a> {
    pub(crate) before: &'a Function,
    /// What the pass has made, and then the same with the fault.
    pub(crate) after: Function,
    pub(crate) target: &'a Description,
    pub(crate) changes: Changes,
    pub(crate) dice: &'a mut Dice,
}

/// A block, an instruction in it, and a later one.
type Site = (usize, usize, usize);

/// Whether it was there before the pass, and is no move.
fn is_labelled(instruction: &Instruction) -> bool {
    instruction
        .attachments
        .iter()
        .any(|one| matches!(one, Attachment::DebugInstrNumber(_)))
}

fn result(instruction: &Instruction) -> Option<&Register> {
    let def = instruction.operands.first()?.as_register()?;
    let is_whole = def.is_def() && !def.is_implicit() && def.subregister.is_none();
    (is_whole && !def.flags.contains(RegisterFlags::DEAD)).then_some(&def.register)
}

impl Planter<'_> {
    fn is(&self, instruction: &Instruction, traits: Traits) -> bool {
        self.target.is(instruction, traits)
    }

    fn overlap(&self, one: &Register, other: &Register) -> bool {
        let (Register::Physical(first), Register::Physical(second)) = (one, other) else {
            return one == other;
        };
        let units = |name| {
            self.target
                .registers
                .get(name)
                .map_or(&[][..], |register| &register.units)
        };
        units(first).iter().any(|unit| units(second).contains(unit))
    }

    fn is_reserved(&self, register: &Register) -> bool {
        matches!(register, Register::Physical(name) if self.target.registers.get(name).is_none_or(|one| one.reserved))
    }

    fn code(&self, block: usize) -> &[Instruction] {
        &self.after.blocks[block].instructions
    }

    fn pick(&mut self, is_site: impl Fn(&Self, usize, usize) -> Option<usize>) -> Option<Site> {
        let places = (0..self.after.blocks.len())
            .flat_map(|block| (0..self.code(block).len()).map(move |at| (block, at)));
        let sites = Vec::from_iter(
            places.filter_map(|(block, at)| Some((block, at, is_site(self, block, at)?))),
        );
        self.dice.pick(&sites).copied()
    }

    /// A move may carry an undefined value, for which any will do.
    fn has_undefined_values(&self) -> bool {
        self.before.instructions().any(|one| {
            matches!(&*one.opcode, "IMPLICIT_DEF" | "KILL")
                || !is_labelled(one) && one.registers().any(|operand| operand.is_undef())
        })
    }

    /// Whether its register is sure to hold something else before it. A reload or a constant may
    /// only put back what is there.
    fn changes_value(&self, block: usize, at: usize) -> bool {
        let (earlier, def) = (&self.code(block)[..at], &self.code(block)[at]);
        let names = |one: &&Instruction| {
            result(def).is_some_and(|register| {
                one.registers()
                    .any(|other| self.overlap(&other.register, register))
            })
        };
        // Once a move has read the value, it may come back.
        let mut since = earlier
            .iter()
            .rev()
            .filter(names)
            .take_while(|one| is_labelled(one));
        is_labelled(def) && def.uses().next().is_some()
            || result(def).is_some_and(Register::is_virtual)
            || since.any(|one| result(one) == result(def) && one.opcode != def.opcode)
    }

    /// A definition and the first instruction that reads it.
    fn definition_and_reader(&mut self, is_wanted: impl Fn(&Instruction) -> bool) -> Option<Site> {
        let trusts_moves = !self.has_undefined_values();
        self.pick(|planter, block, at| {
            let (code, def) = (planter.code(block), &planter.code(block)[at]);
            let register = result(def).filter(|register| !planter.is_reserved(register))?;
            let ends = |one: &Instruction| {
                planter.is(one, Traits::CALL)
                    || one
                        .registers()
                        .any(|other| planter.overlap(&other.register, register))
            };
            let reader = (at + 1..code.len())
                .find(|&later| ends(&code[later]) && !code[later].is_debug())?;
            let mut reads = code[reader].uses().filter(|one| !one.is_undef());
            let is_observed =
                is_labelled(&code[reader]) && reads.any(|one| one.register == *register);
            let is_defined = is_labelled(def) || trusts_moves && !def.is_phi();
            (is_observed && is_defined && planter.changes_value(block, at) && is_wanted(def))
                .then_some(reader)
        })
    }

    /// An earlier instruction with another opcode, whose result is of the same class and still there.
    fn other_definition(&self, (block, at, reader): Site) -> Option<&Instruction> {
        let (code, classes) = (self.code(block), VirtualRegisters::new(&self.after));
        let register = result(&code[at])?;
        let is_alike = |other: &Register| match (register, other) {
            (Register::Physical(one), Register::Physical(other)) => {
                let ids = self
                    .target
                    .registers
                    .id(one)
                    .zip(self.target.registers.id(other));
                let mut classes = self.target.classes.iter().map(|(_, class)| class);
                ids.is_some_and(|(one, other)| {
                    classes.any(|class| {
                        class.allocatable && class.contains(one) && class.contains(other)
                    })
                })
            }
            _ => other.is_virtual() && classes.class(register) == classes.class(other),
        };
        let is_usable = |&earlier: &usize| {
            result(&code[earlier]).is_some_and(|other| {
                let mut later = code[earlier + 1..reader].iter().flat_map(Instruction::defs);
                is_labelled(&code[earlier])
                    && code[earlier].opcode != code[at].opcode
                    && is_labelled(&code[at])
                    && !self.overlap(other, register)
                    && is_alike(other)
                    && !later.any(|def| self.overlap(&def.register, other))
            })
        };
        (0..reader)
            .rev()
            .find(is_usable)
            .map(|earlier| &code[earlier])
    }

    fn drop_definition(&mut self) -> Option<()> {
        // What the pass has added is the likelier to be wrong.
        let added = self.definition_and_reader(|def| !is_labelled(def));
        let (block, at, _) = added.or_else(|| self.definition_and_reader(|_| true))?;
        self.after.blocks[block].instructions.remove(at);
        Some(())
    }

    fn read_another(&mut self) -> Option<()> {
        let site @ (block, at, reader) = self.definition_and_reader(is_labelled)?;
        let (old, new) = (
            result(&self.code(block)[at])?.clone(),
            result(self.other_definition(site)?)?.clone(),
        );
        let mut operands = self.after.blocks[block].instructions[reader].registers_mut();
        operands
            .find(|one| {
                one.is_use() && !one.is_implicit() && !one.is_undef() && one.register == old
            })?
            .register = new;
        Some(())
    }

    fn overwrite(&mut self) -> Option<()> {
        let site @ (block, at, reader) = self.definition_and_reader(is_labelled)?;
        let other = self.other_definition(site)?;
        let mut scratch = Some(other)
            .filter(|one| !self.is(one, Traits::MAY_LOAD | Traits::MAY_STORE))?
            .clone();
        scratch.attachments.clear();
        scratch.operands[0].as_register_mut()?.register = result(&self.code(block)[at])?.clone();
        self.after.blocks[block]
            .instructions
            .insert(reader, scratch);
        Some(())
    }

    fn hoist_reader(&mut self) -> Option<()> {
        let (block, at, reader) = self.definition_and_reader(|_| true)?;
        let is_movable = !self.is(&self.code(block)[reader], Traits::TERMINATOR);
        is_movable.then(|| self.after.blocks[block].instructions[at..=reader].rotate_right(1))
    }

    fn reload_another(&mut self) -> Option<()> {
        let spills = self
            .after
            .stack
            .iter()
            .filter(|object| object.kind == Some(StackObjectKind::SpillSlot));
        let slots = Vec::from_iter(spills.map(|object| StackSlot::Ordinary(object.id)));
        let slot = |one: &Instruction, flags| {
            let access = one
                .memory
                .first()
                .filter(|access| access.flags == flags && !is_labelled(one))?;
            access
                .stack_slot()
                .filter(|&slot| slots.contains(&slot) && one.operands.contains(&slot.into()))
        };
        let (block, at, _) =
            self.definition_and_reader(|def| slot(def, MemoryFlags::LOAD).is_some())?;
        let code = &mut self.after.blocks[block].instructions;
        let old = slot(&code[at], MemoryFlags::LOAD)?;
        let new = code[..at]
            .iter()
            .rev()
            .filter_map(|one| slot(one, MemoryFlags::STORE))
            .find(|&one| one != old)?;
        *code[at]
            .operands
            .iter_mut()
            .find(|one| **one == old.into())? = new.into();
        code[at].memory[0].pointer = Some(Pointer::StackObject(new));
        Some(())
    }

    fn is_effect(&self, instruction: &Instruction) -> bool {
        let mut accesses = instruction.memory.iter();
        is_labelled(instruction)
            && !self.is(instruction, Traits::TERMINATOR)
            && (self.is(instruction, Traits::CALL)
                || accesses.any(|one| {
                    one.flags.contains(MemoryFlags::STORE) && one.stack_slot().is_none()
                }))
    }

    fn drop_effect(&mut self) -> Option<()> {
        let (block, at, _) = self
            .pick(|planter, block, at| planter.is_effect(&planter.code(block)[at]).then_some(at))?;
        self.after.blocks[block].instructions.remove(at);
        Some(())
    }

    /// Sinks a store below a call, or a volatile one below the next.
    fn reorder_effects(&mut self) -> Option<()> {
        let is_volatile = |one: &Instruction| {
            one.memory
                .iter()
                .any(|one| one.flags.contains(MemoryFlags::VOLATILE))
        };
        let (block, at, later) = self.pick(|planter, block, at| {
            let (code, store) = (planter.code(block), &planter.code(block)[at]);
            let later = (at + 1..code.len()).find(|&later| planter.is_effect(&code[later]))?;
            let is_ordered = planter.is(&code[later], Traits::CALL)
                || is_volatile(store) && is_volatile(&code[later]);
            (planter.is_effect(store) && is_ordered && store.opcode != code[later].opcode)
                .then_some(later)
        })?;
        self.after.blocks[block].instructions[at..=later].rotate_left(1);
        Some(())
    }

    /// Sends a branch past the first effect on its way, to a successor of its target.
    fn retarget(&mut self) -> Option<()> {
        let cfg = Cfg::new(&self.after, |one| self.target.is_barrier(one));
        let (block, at, beyond) = self.pick(|planter, block, at| {
            let branch =
                Some(&planter.code(block)[at]).filter(|one| planter.is(one, Traits::BRANCH))?;
            let to = cfg.index_of(branch.operands.iter().find_map(Operand::as_block)?)?;
            let beyond = cfg
                .successors(to)
                .iter()
                .copied()
                .find(|&beyond| beyond != to)?;
            planter
                .code(to)
                .iter()
                .any(|one| planter.is_effect(one))
                .then_some(beyond)
        })?;
        let number = self.after.blocks[beyond].number;
        let mut operands = self.after.blocks[block].instructions[at]
            .operands
            .iter_mut();
        *operands.find(|one| one.as_block().is_some())? = Operand::Block(number);
        Some(())
    }

    /// Drops the last instruction of an epilogue that writes its register.
    fn cut_epilogue(&mut self) -> Option<()> {
        let (block, at, _) = self.pick(|planter, block, at| {
            let one = &planter.code(block)[at];
            let is_epilogue =
                one.flags.contains(InstructionFlags::FRAME_DESTROY) && !is_labelled(one);
            let mut later = planter.code(block)[at + 1..].iter();
            let returns = later.any(|one| planter.is(one, Traits::RETURN));
            (planter.changes == Changes::Frame && is_epilogue && result(one).is_some() && returns)
                .then_some(at)
        })?;
        self.after.blocks[block].instructions.remove(at);
        Some(())
    }

    fn shift_offset(&mut self) -> Option<()> {
        let is = |backend| self.target.backend.starts_with(backend);
        let distance = match () {
            _ if is("x86") => 3,
            _ if is("ppc") || is("m68k") => -1,
            _ => 1,
        };
        let (block, at, offset) = self.pick(|planter, block, at| {
            let one = &planter.code(block)[at];
            let stack = Register::physical(
                planter.target.registers[planter.target.stack_pointer?]
                    .name
                    .clone(),
            );
            let mut operands = one.operands.iter();
            let base = operands.rposition(|one| {
                one.as_register()
                    .is_some_and(|one| !one.is_implicit() && one.register == stack)
            })?;
            let offset = base.checked_add_signed(distance)?;
            one.operands.get(offset)?.as_immediate()?;
            let is_of_object = one.memory.first()?.stack_slot().is_some();
            (planter.changes == Changes::Frame && is_of_object).then_some(offset)
        })?;
        let operand = &mut self.after.blocks[block].instructions[at].operands[offset];
        *operand = Operand::Immediate(operand.as_immediate()? + 8);
        Some(())
    }

    /// Names a save point that does not dominate some use of a stack object.
    fn delay_prologue(&mut self) -> Option<()> {
        let has_point = |function: &Function| {
            function
                .properties
                .get_in("frameInfo", "savePoint")
                .is_some_and(|one| !one.is_empty())
        };
        let dominators = Dominators::new(&Cfg::new(&self.after, |one| self.target.is_barrier(one)));
        let is_wrapped = has_point(&self.after) && !has_point(self.before);
        let (.., late) = self.pick(|planter, block, at| {
            let mut operands = planter.code(block)[at].operands.iter();
            let late =
                (0..planter.after.blocks.len()).rfind(|&late| !dominators.dominates(late, block));
            late.filter(|_| is_wrapped && operands.any(|one| matches!(one, Operand::Stack(_))))
        })?;
        let point = format!("%bb.{}", self.after.blocks[late].number);
        self.after
            .properties
            .set_in("frameInfo", "savePoint", &*point);
        Some(())
    }
}
