//! Makes a generated function show what it computes.
//!
//! The generator chooses operands by their class, and keeps values alive with instructions that do
//! nothing. Run as it is, such a function mostly ends on a wild address, and hides the rest.

use std::collections::HashMap;

use mirfuzz_mir::target::{Class, Description, Id, Traits};
use mirfuzz_mir::{
    Function, Instruction, Name, Register, RegisterFlags, RegisterOperand, VirtualRegisters,
};

use super::Abi;
use super::addresses::{address_operands, keeps_near};
use super::obstacles::scratch;
use super::phrases::{Phrases, filled};

/// The room for one value, and how many there are before the first is used again.
const STRIDE: u32 = 32;
const PLACES: u32 = 31;
/// These define nothing above the part that they write.
pub(super) const MOVES: &[&str] = &[
    "COPY",
    "PHI",
    "INSERT_SUBREG",
    "EXTRACT_SUBREG",
    "IMPLICIT_DEF",
];
const DEEPEST: usize = 6;

/// Stores each value that `function` only keeps alive, takes further inputs for addresses that could
/// be anywhere, and for registers of which a part is left open. It must be in SSA form.
pub fn make_observable(function: &mut Function, target: &Description) {
    let Some(abi) = Abi::of_triple(&target.triple) else {
        return;
    };
    let registers = VirtualRegisters::new(function);
    let defined = |one: &Instruction| {
        Vec::from_iter(one.defs().map(|def| (def.register.clone(), one.clone())))
    };
    let mut editor = Editor {
        target,
        phrases: abi.phrases,
        definitions: function.instructions().flat_map(defined).collect(),
        next: registers.next_number(),
        registers,
        stored: 0,
        code: Vec::new(),
    };
    for block in &mut function.blocks {
        for mut instruction in std::mem::take(&mut block.instructions) {
            // Values now live until they are stored.
            let virtuals = instruction
                .registers_mut()
                .filter(|one| one.register.is_virtual());
            virtuals.for_each(|operand| operand.flags -= RegisterFlags::KILLED);
            editor.add(instruction);
        }
        block.instructions = std::mem::take(&mut editor.code);
    }
}

/// Whether there are stores for the values of this subtarget, and a machine that has its vectors.
pub fn can_observe(target: &Description) -> bool {
    let has_avx512 = target.backend == "x86-64" && crate::host_has_avx512();
    let needs_avx512 =
        target.backend.starts_with("x86") && target.legal_types.iter().any(|ty| ty == "v16i1");
    Abi::of_triple(&target.triple).is_some_and(|abi| !abi.phrases.stores.is_empty())
        && !target.triple.starts_with("thumb")
        && (has_avx512 || !needs_avx512)
}

struct Editor<'a> {
    target: &'a Description,
    phrases: &'static Phrases,
    registers: VirtualRegisters,
    definitions: HashMap<Register, Instruction>,
    next: u32,
    stored: u32,
    code: Vec<Instruction>,
}

impl Editor<'_> {
    fn class(&self, register: &Register) -> Option<Id<Class>> {
        self.target.classes.id(self.registers.class(register)?)
    }

    fn fresh(&mut self) -> u32 {
        self.next += 1;
        self.next - 1
    }

    fn add(&mut self, mut instruction: Instruction) {
        let is_kept = |read: &&RegisterOperand| read.is_implicit() && read.register.is_virtual();
        let kept = Vec::from_iter(
            instruction
                .uses()
                .filter(is_kept)
                .map(|read| read.register.clone()),
        );
        let does_nothing = instruction
            .registers()
            .all(|one| one.is_use() && one.is_implicit() || one.register == Register::None);
        if does_nothing
            && !kept.is_empty()
            && !self
                .target
                .is(&instruction, Traits::CALL | Traits::TERMINATOR)
        {
            if !kept.iter().all(|register| self.store(register)) {
                self.code.push(instruction);
            }
            return;
        }
        if self.leaves_part_open(&instruction) {
            for read in instruction.uses() {
                self.store(&read.register);
            }
            instruction.operands.truncate(1);
            instruction.opcode = "IMPLICIT_DEF".into();
        }
        if let Some(&base) = address_operands(&instruction, self.target).first()
            && let Some(read) = instruction.operands[base].as_register_mut()
        {
            let class = self.registers.class(&read.register).cloned();
            if let Some(class) = class
                .filter(|_| read.subregister.is_none() && !self.is_near(&read.register, DEEPEST))
            {
                self.store(&read.register);
                read.register = Register::Virtual(self.fresh());
                let def = RegisterOperand::def(read.register.clone()).with_class(class);
                self.code
                    .push(Instruction::new("IMPLICIT_DEF", [def.into()]));
            }
        }
        self.code.push(instruction);
    }

    /// A write to a part of a register may clear the rest or keep it, as the allocator has it.
    fn leaves_part_open(&self, instruction: &Instruction) -> bool {
        let class =
            |operand: &RegisterOperand| Some(&self.target.classes[self.class(&operand.register)?]);
        let (Some(whole), Some(last)) = (
            instruction.defs().next().and_then(class),
            instruction.uses().last(),
        ) else {
            return false;
        };
        match &*instruction.opcode {
            "INSERT_SUBREG" => !whole.covered_by_subregs,
            "SUBREG_TO_REG" => (self.definitions.get(&last.register))
                .is_none_or(|def| MOVES.contains(&&*def.opcode)),
            "COPY" => {
                last.subregister.is_none() && class(last).is_some_and(|part| part.bits < whole.bits)
            }
            _ => false,
        }
    }

    /// Whether it is an input or a loaded word, or a sum that starts with such.
    fn is_near(&self, register: &Register, depth: usize) -> bool {
        if let Register::Physical(name) = register {
            return self
                .target
                .registers
                .get(name)
                .is_some_and(|own| !own.constant);
        }
        let Some(def) = self.definitions.get(register) else {
            return true;
        };
        let loads = self.target.is(def, Traits::MAY_LOAD);
        let is_word = |class: Id<Class>| self.target.classes[class].bits >= 32;
        let first = def.uses().find(|read| read.register != Register::None);
        loads && self.class(register).is_some_and(is_word)
            || depth > 0
                && keeps_near(def)
                && first.is_some_and(|read| self.is_near(&read.register, depth - 1))
    }

    /// Whole, or else part by part, unless it has no meaning. False if there is no store for it.
    fn store(&mut self, register: &Register) -> bool {
        let definition = self.definitions.get(register);
        if definition.is_some_and(|def| scratch(def, self.target).any(|own| own == register)) {
            return true;
        }
        let Some(class) = self.class(register) else {
            return false;
        };
        if self.store_part(register, None, class) {
            return true;
        }
        let (classes, indices) = (&self.target.classes, &self.target.subreg_indices);
        let parts = classes[class]
            .subregs
            .iter()
            .filter(|part| part.supported_by == class);
        let mut parts =
            Vec::from_iter(parts.filter_map(|part| Some((&indices[part.index], part.part?))));
        parts.sort_by_key(|&(_, part)| std::cmp::Reverse(classes[part].bits));
        let mut covered = 0;
        for (index, part) in parts {
            if index.lanes & covered == 0 && self.store_part(register, Some(&index.name), part) {
                covered |= index.lanes;
            }
        }
        covered != 0
    }

    fn store_part(&mut self, register: &Register, index: Option<&Name>, class: Id<Class>) -> bool {
        let classes = &self.target.classes;
        let fits = |own: Id<Class>| {
            classes[own].bits == classes[class].bits
                && self.target.common_subclass(own, class).is_some()
        };
        let mut rows = self.phrases.stores.iter();
        let Some(&(name, phrase, unit)) = rows.find(|row| classes.id(row.0).is_some_and(fits))
        else {
            return false;
        };
        let (value, base) = (self.fresh(), format!("%{}", self.fresh()));
        let def = RegisterOperand::def(Register::Virtual(value)).with_class(name);
        let read = RegisterOperand {
            subregister: index.cloned(),
            ..RegisterOperand::read(register.clone())
        };
        let offset = (self.stored % PLACES * STRIDE / unit).to_string();
        let store = format!("{phrase} :: (volatile store (s{}))", classes[class].bits);
        let blanks = [
            ("base", &*base),
            ("value", &format!("%{value}")),
            ("offset", &offset),
        ];
        self.stored += 1;
        self.code
            .push(Instruction::new("COPY", [def.into(), read.into()]));
        self.code.extend(
            [self.phrases.base, &store]
                .iter()
                .filter_map(|phrase| filled(phrase, &blanks)),
        );
        true
    }
}
