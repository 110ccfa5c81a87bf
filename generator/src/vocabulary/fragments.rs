//! Cuts selected functions into pieces that can stand anywhere.
//!
//! A piece starts and ends where no physical register is in use and no call is being set up, so all
//! that ties it to other code are virtual registers. Only pieces that bring something new are kept.

use std::collections::{HashMap, HashSet};

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{
    Block, Function, Instruction, IrName, Name, Operand, Register, RegisterDeclaration, StackSlot,
    VirtualRegisters,
};

use super::number;

/// How the names of pieces start, which tells them from selected probes.
pub(crate) const FRAGMENT: &str = "fragment";
/// Enough for the patterns of peephole passes, and few enough that little else comes along.
const USUAL_LENGTH: usize = 4;
/// After this many pieces, only a new opcode is news, and no new pair of them.
const PLENTY: usize = 500;

/// The pieces of one subtarget's functions, to be learned beside its selected probes.
#[derive(Debug, Default)]
pub struct Fragments {
    pieces: Vec<Function>,
    opcodes: HashSet<Name>,
    /// The opcodes of a definition and of a use of it.
    pairs: HashSet<(Name, Name)>,
}

impl Fragments {
    /// `is_data` tells which globals an ordinary variable can stand for.
    pub fn add(
        &mut self,
        function: &Function,
        target: &Description,
        is_data: impl Fn(&str) -> bool,
    ) {
        let registers = VirtualRegisters::new(function);
        for block in &function.blocks {
            let mut piece: Vec<Instruction> = Vec::new();
            for run in runs(&block.instructions, target) {
                let stands_alone = stands_alone(run, target);
                piece.extend(run.iter().filter(|_| stands_alone).cloned());
                if !stands_alone || piece.len() >= USUAL_LENGTH {
                    self.keep(
                        std::mem::take(&mut piece),
                        function,
                        &registers,
                        target,
                        &is_data,
                    );
                }
            }
            self.keep(piece, function, &registers, target, &is_data);
        }
    }

    pub fn into_functions(self) -> Vec<Function> {
        self.pieces
    }

    fn keep(
        &mut self,
        mut piece: Vec<Instruction>,
        source: &Function,
        registers: &VirtualRegisters,
        target: &Description,
        is_data: impl Fn(&str) -> bool,
    ) {
        let is_call = |one: &Instruction| target.is(one, Traits::CALL);
        for instruction in &mut piece {
            let stand_in = if is_call(instruction) {
                "callee"
            } else {
                "data"
            };
            for operand in &mut instruction.operands {
                match operand.bare_mut() {
                    Operand::Global {
                        name: IrName::Named(name),
                        ..
                    } if is_data(name) => *name = stand_in.into(),
                    Operand::Global { .. } => return,
                    _ => {}
                }
            }
        }
        if !self.is_news(&piece) {
            return;
        }
        let mut function = Function::new(format!("{FRAGMENT}{}", self.pieces.len()));
        // Numbered afresh, since an idiom has a table as long as its highest number.
        let mut numbers = HashMap::new();
        for operand in piece.iter_mut().flat_map(Instruction::registers_mut) {
            let Some(old) = number(operand) else { continue };
            let next = numbers.len() as u32;
            let id = *numbers.entry(old).or_insert(next);
            if id == next {
                let class = registers
                    .class(&operand.register)
                    .cloned()
                    .unwrap_or_default();
                function.registers.push(RegisterDeclaration {
                    id,
                    class,
                    ..RegisterDeclaration::default()
                });
            }
            operand.register = Register::Virtual(id);
        }
        take_tables(&piece, source, &mut function);
        if piece.iter().any(is_call) || piece.iter().any(|one| sets_up_call(one, target)) {
            function.properties.set_in("frameInfo", "hasCalls", true);
            function
                .properties
                .set_in("frameInfo", "adjustsStack", true);
        }
        function.blocks.push(Block {
            instructions: piece,
            ..Block::new(0)
        });
        self.pieces.push(function);
    }

    fn is_news(&mut self, piece: &[Instruction]) -> bool {
        let mut is_news = false;
        for (index, user) in piece.iter().enumerate() {
            is_news |= self.opcodes.insert(user.opcode.clone());
            let feeds = |maker: &&Instruction| {
                let mut made = maker.defs().filter(|def| def.register.is_virtual());
                made.any(|def| user.uses().any(|read| read.register == def.register))
            };
            for maker in piece[..index].iter().filter(feeds) {
                let is_new = self
                    .pairs
                    .insert((maker.opcode.clone(), user.opcode.clone()));
                is_news |= is_new && self.pieces.len() < PLENTY;
            }
        }
        is_news
    }
}

fn sets_up_call(instruction: &Instruction, target: &Description) -> bool {
    target
        .call_frame_setup
        .is_some_and(|id| target.opcodes[id].name == instruction.opcode)
}

/// The units of the physical registers among `operands` that the allocator tracks.
fn units<'a>(
    operands: impl Iterator<Item = &'a mirfuzz_mir::RegisterOperand>,
    target: &Description,
) -> Vec<u16> {
    let physical = operands
        .filter(|operand| !operand.is_undef() || operand.is_def())
        .filter_map(|operand| match &operand.register {
            Register::Physical(name) => target.registers.get(name),
            _ => None,
        });
    let tracked = physical.filter(|register| !register.reserved);
    tracked
        .flat_map(|register| register.units.iter().copied())
        .collect()
}

/// The shortest runs that no physical register and no call sequence reaches out of.
fn runs<'a>(instructions: &'a [Instruction], target: &Description) -> Vec<&'a [Instruction]> {
    let ends_call = |one: &Instruction| {
        target
            .call_frame_destroy
            .is_some_and(|id| target.opcodes[id].name == one.opcode)
    };
    let (mut runs, mut end) = (Vec::new(), instructions.len());
    let (mut live, mut in_call) = (HashSet::new(), false);
    for (index, instruction) in instructions.iter().enumerate().rev() {
        for unit in units(instruction.defs(), target) {
            live.remove(&unit);
        }
        live.extend(units(instruction.uses(), target));
        in_call = (in_call || ends_call(instruction)) && !sets_up_call(instruction, target);
        // A copy of what comes into the block ties nothing together.
        let is_live_in = |unit: &u16| {
            !instructions[..index]
                .iter()
                .any(|one| units(one.defs(), target).contains(unit))
        };
        live.retain(|unit| !is_live_in(unit));
        if live.is_empty() && !in_call && !instruction.bundled || index == 0 {
            runs.push(&instructions[index..end]);
            end = index;
        }
    }
    runs.reverse();
    runs
}

/// Whether a run needs nothing of its block and its function but virtual registers and tables.
fn stands_alone(run: &[Instruction], target: &Description) -> bool {
    let is_free = |instruction: &Instruction| {
        let is_bound = |operand: &Operand| {
            matches!(
                operand.bare(),
                Operand::Block(_)
                    | Operand::JumpTable(_)
                    | Operand::McSymbol { .. }
                    | Operand::Stack(StackSlot::Fixed(_))
            )
        };
        // The generator makes its own assembly, labels and lifetimes.
        !instruction.is_phi()
            && !instruction.opcode.starts_with("INLINEASM")
            && !target.is(
                instruction,
                Traits::TERMINATOR | Traits::META | Traits::GENERIC,
            ) | (instruction.opcode == "IMPLICIT_DEF")
            && !instruction.operands.iter().any(is_bound)
    };
    is_fed(run, target) && run.iter().all(is_free)
}

/// Whether each physical register that a run reads was written in it.
pub(crate) fn is_fed(run: &[Instruction], target: &Description) -> bool {
    let mut written = Vec::new();
    run.iter().all(|instruction| {
        let is_fed = units(instruction.uses(), target)
            .iter()
            .all(|unit| written.contains(unit));
        written.extend(units(instruction.defs(), target));
        is_fed
    })
}

/// Copies the stack objects and constants that `piece` names.
fn take_tables(piece: &[Instruction], source: &Function, function: &mut Function) {
    let operands = Vec::from_iter(
        piece
            .iter()
            .flat_map(|one| &one.operands)
            .map(Operand::bare),
    );
    let accesses = piece.iter().flat_map(|one| &one.memory);
    let slots = Vec::from_iter(accesses.filter_map(|memory| memory.stack_slot()));
    let is_named = |slot| slots.contains(&slot) || operands.contains(&&Operand::Stack(slot));
    let objects = source
        .stack
        .iter()
        .filter(|object| is_named(StackSlot::Ordinary(object.id)));
    function.stack = objects.cloned().collect();
    let fixed = source
        .fixed_stack
        .iter()
        .filter(|object| is_named(StackSlot::Fixed(object.id)));
    function.fixed_stack = fixed.cloned().collect();
    let is_loaded = |wanted| {
        operands
            .iter()
            .any(|one| matches!(one, Operand::Constant { id, .. } if *id == wanted))
    };
    function.constants = source
        .constants
        .iter()
        .filter(|constant| is_loaded(constant.id))
        .cloned()
        .collect();
}
