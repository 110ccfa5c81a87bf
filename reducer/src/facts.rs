//! What the passes need to know of the target: from its description where there is one, and
//! otherwise from the input itself. A wrong guess costs a test, since the predicate has the last word.

use std::collections::{HashMap, HashSet};

use mirfuzz_mir::target::{Description, Opcode, Traits};
use mirfuzz_mir::{
    Block, Cfg, Function, Instruction, MemoryFlags, Module, Name, Operand, Register,
    RegisterOperand, VirtualRegisters,
};

const JUMPS: &[&str] = &[
    "B", "G_BR", "J", "JMP_1", "JMP_4", "PseudoBR", "S_BRANCH", "t2B", "tB",
];
const RETURN_WORDS: &[&str] = &["RET", "ENDPGM", "BLR8", "SETPC_B64_return"];

/// How far a candidate may stray from what LLVM itself produces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AllowedChanges {
    /// As `Faithful`, and the target's registers and switches in `machineFunctionInfo` stay, as does
    /// a calling convention. Passes that lay out the frame fail in look-alike ways without them.
    KeepTargetState,
    /// Immediates and the operands that an opcode implies stay, no undefined value is added, and
    /// a landing pad stays a real one.
    Faithful,
    /// Whatever the predicate accepts.
    Free,
}

/// A part of a physical register. Registers overlap when they share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unit {
    Described(u16),
    Whole(Name),
}

#[derive(Debug)]
pub(crate) struct Facts<'a> {
    pub(crate) target: Option<&'a Description>,
    pub(crate) allowed: AllowedChanges,
    /// An unconditional branch of the input, to copy where a new one is needed.
    jump: Option<Instruction>,
    /// A return of the input.
    pub(crate) exit: Option<Instruction>,
    /// The class of what the input puts in each subregister of each class.
    parts: HashMap<(Name, Name), Name>,
    /// The opcodes whose explicit operands the input gives subregisters.
    read_parts: HashSet<Name>,
    /// What the call sequences of the input read, which is the stack pointer and its kin.
    stack_pointers: HashSet<Register>,
}

impl<'a> Facts<'a> {
    pub(crate) fn learn(
        module: &Module,
        target: Option<&'a Description>,
        allowed: AllowedChanges,
    ) -> Self {
        let mut facts = Facts {
            target,
            allowed,
            jump: None,
            exit: None,
            parts: HashMap::new(),
            read_parts: HashSet::from(["COPY".into()]),
            stack_pointers: HashSet::new(),
        };
        for function in &module.functions {
            let registers = VirtualRegisters::new(function);
            for instruction in function.instructions() {
                facts.learn_from(instruction, &registers);
            }
            facts.exit = facts.exit.take().or_else(|| facts.exit_of(function));
        }
        facts
    }

    fn learn_from(&mut self, instruction: &Instruction, registers: &VirtualRegisters) {
        if self.adjusts_call_frame(instruction) {
            let read = instruction.uses().map(|read| read.register.clone());
            self.stack_pointers.extend(read);
        }
        if self.jump.is_none() && self.is_jump(instruction) {
            self.jump = Some(bare(instruction));
        }
        let reads_part = |read: &RegisterOperand| read.subregister.is_some() && !read.is_implicit();
        if instruction.uses().any(reads_part) {
            self.read_parts.insert(instruction.opcode.clone());
        }
        let class = |operand: &RegisterOperand| registers.class(&operand.register).cloned();
        let Some(whole) = instruction.defs().next().and_then(class) else {
            return;
        };
        for (input, index) in inserted_parts(instruction) {
            if let (None, Some(part)) = (&input.subregister, class(input)) {
                let key = (whole.clone(), index.clone());
                self.parts.entry(key).or_insert(part);
            }
        }
    }

    /// A return that is taken always, without its results.
    fn exit_of(&self, function: &Function) -> Option<Instruction> {
        let cfg = self.cfg(function);
        let ends = (0..cfg.block_count()).filter(|&block| cfg.successors(block).is_empty());
        let lasts = ends.filter_map(|block| function.blocks[block].instructions.last());
        let mut returns = lasts.filter(|last| self.is_return(last) && !self.is_call(last));
        returns.find_map(|found| {
            let is_result = |operand: &RegisterOperand| {
                operand.is_implicit() && operand.is_use() && !self.implies(found, operand)
            };
            let mut exit = bare(found);
            exit.operands
                .retain(|operand| !operand.as_register().is_some_and(is_result));
            let stands_alone = exit.registers().all(|read| !read.register.is_virtual());
            stands_alone.then_some(exit)
        })
    }

    fn opcode(&self, instruction: &Instruction) -> Option<&Opcode> {
        self.target?.opcodes.get(&instruction.opcode)
    }

    fn has(&self, instruction: &Instruction, traits: Traits) -> Option<bool> {
        self.opcode(instruction).map(|opcode| opcode.is(traits))
    }

    /// Whether it branches to one block, always.
    pub(crate) fn is_jump(&self, instruction: &Instruction) -> bool {
        let known = self.has(instruction, Traits::BARRIER);
        let targets = instruction.operands.iter().filter_map(Operand::as_block);
        targets.count() == 1 && known.unwrap_or_else(|| JUMPS.contains(&&*instruction.opcode))
    }

    pub(crate) fn jump_to(&self, block: u32) -> Option<Instruction> {
        let mut jump = self.jump.clone()?;
        for operand in &mut jump.operands {
            if let Operand::Block(target) = operand.bare_mut() {
                *target = block;
            }
        }
        Some(jump)
    }

    pub(crate) fn is_return(&self, instruction: &Instruction) -> bool {
        let by_name = |word: &&str| instruction.opcode.contains(word);
        self.has(instruction, Traits::RETURN)
            .unwrap_or_else(|| RETURN_WORDS.iter().any(by_name))
    }

    pub(crate) fn is_call(&self, instruction: &Instruction) -> bool {
        let is_mask = |operand: &Operand| {
            matches!(
                operand,
                Operand::RegisterMask(_) | Operand::CustomRegisterMask(_)
            )
        };
        self.has(instruction, Traits::CALL)
            .unwrap_or_else(|| instruction.operands.iter().any(is_mask))
    }

    /// Whether it opens or closes a call sequence.
    pub(crate) fn adjusts_call_frame(&self, instruction: &Instruction) -> bool {
        let Some(target) = self.target else {
            return instruction.opcode.contains("ADJCALLSTACK");
        };
        let mut pseudos = target
            .call_frame_setup
            .iter()
            .chain(&target.call_frame_destroy);
        pseudos.any(|&id| target.opcodes[id].name == instruction.opcode)
    }

    pub(crate) fn is_barrier(&self, instruction: &Instruction) -> bool {
        self.has(instruction, Traits::BARRIER)
            .unwrap_or_else(|| self.is_jump(instruction) || self.is_return(instruction))
    }

    pub(crate) fn cfg(&self, function: &Function) -> Cfg {
        Cfg::new(function, |instruction| self.is_barrier(instruction))
    }

    /// Where the terminators of `block` start, which is its length if it has none.
    pub(crate) fn first_terminator(&self, block: &Block) -> usize {
        let is_terminator = |instruction: &Instruction| {
            let branches = instruction
                .operands
                .iter()
                .any(|operand| matches!(operand.bare(), Operand::Block(_) | Operand::JumpTable(_)));
            self.has(instruction, Traits::TERMINATOR)
                .unwrap_or_else(|| {
                    self.is_return(instruction) || (branches && instruction.leading_defs() == 0)
                })
        };
        let body = block
            .bundles()
            .take_while(|bundle| !bundle.iter().any(is_terminator));
        body.map(<[Instruction]>::len).sum()
    }

    /// Whether it matters only for the registers that it defines.
    pub(crate) fn is_pure(&self, instruction: &Instruction) -> bool {
        let effects = Traits::MAY_STORE | Traits::CALL | Traits::SIDE_EFFECTS;
        let acts = MemoryFlags::STORE | MemoryFlags::VOLATILE;
        let mut memory = instruction.memory.iter();
        !self
            .has(instruction, effects)
            .unwrap_or_else(|| self.is_call(instruction))
            && !memory.any(|access| access.flags.intersects(acts))
            && !instruction
                .defs()
                .any(|def| self.is_reserved(&def.register))
    }

    pub(crate) fn is_reserved(&self, register: &Register) -> bool {
        let (Some(target), Register::Physical(name)) = (self.target, register) else {
            return self.stack_pointers.contains(register);
        };
        target.registers.get(name).is_some_and(|row| row.reserved)
    }

    /// Whether the opcode or the target itself calls for this implicit operand.
    pub(crate) fn implies(&self, instruction: &Instruction, operand: &RegisterOperand) -> bool {
        let (Some(target), Some(opcode), Register::Physical(name)) =
            (self.target, self.opcode(instruction), &operand.register)
        else {
            return false;
        };
        let mut implied = opcode.implicit_uses.iter().chain(&opcode.implicit_defs);
        self.is_reserved(&operand.register) || implied.any(|&id| target.registers[id].name == *name)
    }

    /// Whether it is known to be a mere argument of a call or result of a return.
    pub(crate) fn is_argument(&self, instruction: &Instruction, operand: &RegisterOperand) -> bool {
        operand.is_use() && self.has(instruction, Traits::CALL | Traits::RETURN) == Some(true)
    }

    pub(crate) fn units(&self, register: &Name) -> Vec<Unit> {
        match self
            .target
            .and_then(|target| target.registers.get(register))
        {
            Some(row) => row.units.iter().copied().map(Unit::Described).collect(),
            None => vec![Unit::Whole(register.clone())],
        }
    }

    /// The class of the subregister `index` of `class`.
    pub(crate) fn part(&self, class: &Name, index: &Name) -> Option<Name> {
        let seen = self.parts.get(&(class.clone(), index.clone())).cloned();
        seen.or_else(|| {
            let target = self.target?;
            let index = target.subreg_indices.id(index)?;
            let part = target.classes.get(class)?.subreg(index)?.part?;
            Some(target.classes[part].name.clone())
        })
    }

    /// Whether a register of class `inner` can stand where one of `outer` stood.
    pub(crate) fn is_within(&self, inner: &Name, outer: &Name) -> bool {
        let described = || {
            let classes = &self.target?.classes;
            Some(classes.get(outer)?.has_subclass(classes.id(inner)?))
        };
        inner == outer || described() == Some(true)
    }

    /// Whether an explicit operand of this opcode may name a subregister.
    pub(crate) fn reads_parts(&self, opcode: &Name) -> bool {
        self.read_parts.contains(opcode)
    }
}

fn bare(instruction: &Instruction) -> Instruction {
    Instruction::new(instruction.opcode.clone(), instruction.operands.clone())
}

/// The inputs of a `REG_SEQUENCE` or the like, each with the subregister that it goes to.
pub(crate) fn inserted_parts(
    instruction: &Instruction,
) -> impl Iterator<Item = (&RegisterOperand, &Name)> {
    let inserts = instruction.opcode != "EXTRACT_SUBREG";
    let pairs = instruction.operands.windows(2);
    pairs.filter_map(move |pair| match pair {
        [Operand::Register(input), Operand::SubregisterIndex(index)] if inserts => {
            Some((input, index))
        }
        _ => None,
    })
}
