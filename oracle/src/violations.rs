//! Edits that break one rule of machine code, for the `native` oracle.

use mirfuzz_finding::{Oracle, Signature};
use mirfuzz_generator::Dice;
use mirfuzz_mir::target::quirks::starts_with_any;
use mirfuzz_mir::target::{Class, Description, Opcode, OperandKind, PhysReg, Traits};
use mirfuzz_mir::{
    Block, Function, Instruction, MemoryOperand, Operand, Register, RegisterFlags, RegisterOperand,
    Type, VirtualRegisters,
};

use crate::gate::has_left_ssa;

/// The edit, which changes nothing and gives `None` where it does not apply, and the message that
/// it should draw.
type Violation = (fn(&mut Site) -> Option<()>, &'static str);

const TABLE: &[Violation] = &[
    (drop_operand, "Too few operands"),
    (
        add_operand,
        "Extra explicit operand on non-variadic instruction",
    ),
    (immediate_for_register, "Expected a register operand."),
    (
        wrong_virtual_class,
        "Illegal virtual register for instruction",
    ),
    (
        wrong_physical_class,
        "Illegal physical register for instruction",
    ),
    (
        wrong_subregister,
        "Invalid subregister index for virtual register",
    ),
    (wrong_type, "Type mismatch in generic instruction"),
    (load_from_nothing, "Missing mayLoad flag"),
    (read_without_def, "Reading virtual register without a def"),
    (kill_virtual_early, "Using a killed virtual register"),
    (kill_physical_early, "Using an undefined physical register"),
    (drop_phi_input, "Missing PHI operand"),
    (
        drop_edge,
        "MBB exits via jump or conditional branch, but its target isn't a CFG successor!",
    ),
    (
        follow_terminator,
        "Non-terminator instruction after the first terminator",
    ),
    (open_frame_twice, "FrameSetup is after another FrameSetup"),
    (
        read_before_def,
        "Reading a virtual register before its definition",
    ),
    (kill_live_out, "Live-in register is killed in a predecessor"),
];

/// Whether some violation is meant to draw `message`, which may have been made a finding's title.
pub(crate) fn provokes(message: &str) -> bool {
    let title = |message| Signature::new(Oracle::Native, "", message).title;
    TABLE
        .iter()
        .any(|(_, drawn)| title(drawn) == title(message))
}

/// Breaks one rule, at the first instruction from a random one on where that can be done.
pub fn plant(function: &mut Function, target: &Description, dice: &mut Dice) {
    let blocks = function.blocks.iter().enumerate();
    let blocks = blocks.filter(|(_, block)| {
        !block
            .instructions
            .iter()
            .any(|instruction| instruction.bundled)
    });
    let mut places: Vec<_> = blocks
        .flat_map(|(block, code)| (0..code.instructions.len()).map(move |index| (block, index)))
        .collect();
    let start = dice
        .pick(&places)
        .and_then(|place| places.binary_search(place).ok());
    places.rotate_left(start.unwrap_or(0));
    let (registers, has_left_ssa) = (VirtualRegisters::new(function), has_left_ssa(function));
    let mut site = Site {
        function,
        target,
        registers,
        has_left_ssa,
        block: 0,
        index: 0,
    };
    for _attempt in TABLE {
        let Some((violate, _)) = dice.pick(TABLE) else {
            return;
        };
        for &place in &places {
            (site.block, site.index) = place;
            if !site.instruction().is_debug() && violate(&mut site).is_some() {
                return;
            }
        }
    }
}

/// One instruction of a function.
struct Site<'a> {
    function: &'a mut Function,
    target: &'a Description,
    registers: VirtualRegisters,
    /// The gate then asks for live intervals, with which LLVM has further rules.
    has_left_ssa: bool,
    block: usize,
    index: usize,
}

impl<'a> Site<'a> {
    fn block(&mut self) -> &mut Block {
        &mut self.function.blocks[self.block]
    }

    fn instruction(&mut self) -> &mut Instruction {
        &mut self.function.blocks[self.block].instructions[self.index]
    }

    fn opcode(&mut self) -> Option<&'a Opcode> {
        self.target.opcodes.get(&self.instruction().opcode)
    }

    /// The opcode, unless the instruction has no fixed operands or shapes the control flow.
    fn plain_opcode(&mut self) -> Option<&'a Opcode> {
        self.opcode()
            .filter(|opcode| !opcode.is(Traits::VARIADIC | Traits::TERMINATOR | Traits::CALL))
    }

    /// The first listed use with no tie that is a register and that `fits`, with its class.
    fn register_use(&mut self, fits: fn(&Register) -> bool) -> Option<(&mut Operand, &'a Class)> {
        let (opcode, classes) = (self.plain_opcode()?, &self.target.classes);
        let mut operands = self
            .instruction()
            .operands
            .iter_mut()
            .zip(opcode.operands.iter());
        operands.find_map(|(operand, info)| {
            let is_use = operand
                .as_register()
                .is_some_and(|operand| operand.is_use() && fits(&operand.register));
            let is_plain = info.kind == OperandKind::Register && info.tied_to.is_none();
            (is_use && is_plain).then_some((operand, &classes[info.class?]))
        })
    }

    fn fresh(&self) -> RegisterOperand {
        RegisterOperand::read(Register::Virtual(self.registers.next_number()))
    }

    /// Puts `instruction` before this one, if that is a place for an ordinary instruction.
    fn insert(&mut self, instruction: Instruction) -> Option<()> {
        let (index, target) = (self.index, self.target);
        let is_terminator = |other: &Instruction| target.is(other, Traits::TERMINATOR);
        let instructions = &mut self.block().instructions;
        let fits =
            !instructions[index].is_phi() && !instructions[..index].iter().any(is_terminator);
        fits.then(|| instructions.insert(index, instruction))
    }

    fn physical(&self, register: &Register) -> Option<&'a PhysReg> {
        let Register::Physical(name) = register else {
            return None;
        };
        self.target
            .registers
            .get(name)
            .filter(|register| is_ordinary(register, self.target))
    }
}

/// Whether the register is allocatable in every function.
fn is_ordinary(register: &PhysReg, target: &Description) -> bool {
    register.allocatable
        && !register.reserved
        && !register.reservation_varies
        && !starts_with_any(&register.name, target.quirks.reserved_by_function)
}

/// An instruction that does nothing but read `register`.
fn read(register: Register, flags: RegisterFlags) -> Instruction {
    Instruction::new("KILL", []).with(RegisterOperand::read(register).with_flags(flags))
}

fn drop_operand(site: &mut Site) -> Option<()> {
    let opcode = site
        .plain_opcode()
        .filter(|opcode| opcode.operands.len() > opcode.defs)?;
    let operands = &mut site.instruction().operands;
    (operands.len() == opcode.operands.len()).then(|| operands.truncate(operands.len() - 1))
}

fn add_operand(site: &mut Site) -> Option<()> {
    site.plain_opcode()?;
    site.instruction().operands.push(Operand::Immediate(0));
    Some(())
}

fn immediate_for_register(site: &mut Site) -> Option<()> {
    *site.register_use(|_| true)?.0 = Operand::Immediate(0);
    Some(())
}

fn wrong_virtual_class(site: &mut Site) -> Option<()> {
    let (fresh, target) = (site.fresh(), site.target);
    let (operand, wanted) = site.register_use(Register::is_virtual)?;
    let (_, class) = target
        .classes
        .iter()
        .find(|&(id, class)| class.allocatable && !wanted.has_subclass(id))?;
    *operand = fresh
        .with_flags(RegisterFlags::UNDEF)
        .with_class(&class.name)
        .into();
    Some(())
}

fn wrong_physical_class(site: &mut Site) -> Option<()> {
    let target = site.target;
    let (operand, wanted) = site.register_use(Register::is_physical)?;
    let (_, other) = target
        .registers
        .iter()
        .find(|&(id, register)| is_ordinary(register, target) && !wanted.contains(id))?;
    *operand = RegisterOperand::read(Register::physical(&other.name))
        .with_flags(RegisterFlags::UNDEF)
        .into();
    Some(())
}

fn wrong_subregister(site: &mut Site) -> Option<()> {
    let register = site
        .register_use(Register::is_virtual)?
        .0
        .as_register()?
        .register
        .clone();
    let class = site.target.classes.get(site.registers.class(&register)?)?;
    let (_, index) = site
        .target
        .subreg_indices
        .iter()
        .skip(1)
        .find(|&(id, _)| class.subreg(id).is_none())?;
    site.register_use(Register::is_virtual)?
        .0
        .as_register_mut()?
        .subregister = Some(index.name.clone());
    Some(())
}

fn wrong_type(site: &mut Site) -> Option<()> {
    const ODD_TYPE: Type = Type::Scalar(13);
    let opcode = site
        .plain_opcode()
        .filter(|opcode| opcode.is(Traits::COMMON_GENERIC))?;
    let [result, source, ..] = &opcode.operands[..] else {
        return None;
    };
    (opcode.defs == 1 && result.kind == source.kind).then_some(())?;
    let fresh = site.fresh();
    let def = fresh
        .clone()
        .with_flags(RegisterFlags::DEF)
        .with_class("_")
        .with_type(ODD_TYPE);
    site.insert(Instruction::new("G_IMPLICIT_DEF", []).with(def))?;
    site.index += 1;
    *site.instruction().operands.get_mut(1)? = fresh.into();
    Some(())
}

fn load_from_nothing(site: &mut Site) -> Option<()> {
    site.plain_opcode()
        .filter(|opcode| !opcode.is(Traits::MAY_LOAD))?;
    site.instruction()
        .memory
        .push(MemoryOperand::load(u32::BITS));
    Some(())
}

fn read_without_def(site: &mut Site) -> Option<()> {
    let fresh = site.fresh();
    let (operand, class) = site
        .register_use(Register::is_virtual)
        .filter(|(_, class)| class.allocatable)?;
    *operand = fresh.with_class(&class.name).into();
    Some(())
}

fn kill_virtual_early(site: &mut Site) -> Option<()> {
    let used = site
        .instruction()
        .uses()
        .find(|operand| operand.reads_register() && operand.register.is_virtual())?;
    let kill = read(used.register.clone(), RegisterFlags::KILLED);
    site.insert(kill)
}

fn kill_physical_early(site: &mut Site) -> Option<()> {
    let used = site
        .register_use(Register::is_physical)?
        .0
        .as_register()
        .filter(|operand| operand.reads_register())?
        .clone();
    site.physical(&used.register)?;
    site.insert(read(used.register, RegisterFlags::KILLED))
}

fn drop_phi_input(site: &mut Site) -> Option<()> {
    let phi = site.instruction();
    let length = phi.operands.len().checked_sub(2).filter(|_| phi.is_phi())?;
    phi.operands.truncate(length);
    Some(())
}

/// Of a block whose only terminator is a plain jump.
fn drop_edge(site: &mut Site) -> Option<()> {
    let jump = site.opcode().filter(|opcode| {
        opcode.is(Traits::BARRIER) && !opcode.is(Traits::GENERIC | Traits::PSEUDO)
    })?;
    let target = site
        .instruction()
        .operands
        .first()?
        .as_block()
        .filter(|_| jump.is(Traits::BRANCH))?;
    site.index = site.index.checked_sub(1)?;
    site.plain_opcode()?;
    site.block()
        .successors
        .get_or_insert_default()
        .retain(|successor| successor.block != target);
    Some(())
}

fn follow_terminator(site: &mut Site) -> Option<()> {
    site.opcode()
        .filter(|opcode| opcode.is(Traits::RETURN) && opcode.is(Traits::TERMINATOR))?;
    site.block().successors.get_or_insert_default();
    site.block().instructions.push(Instruction::new("KILL", []));
    Some(())
}

fn open_frame_twice(site: &mut Site) -> Option<()> {
    let setup = &site.target.opcodes[site.target.call_frame_setup?];
    let again =
        Some(site.instruction().clone()).filter(|instruction| instruction.opcode == setup.name)?;
    site.insert(again)
}

fn read_before_def(site: &mut Site) -> Option<()> {
    (!site.has_left_ssa).then_some(())?;
    let def = site
        .instruction()
        .defs()
        .find(|operand| operand.register.is_virtual())?;
    let early = read(def.register.clone(), RegisterFlags::empty());
    site.insert(early)
}

/// Of a block that ends in its only terminator, a jump.
fn kill_live_out(site: &mut Site) -> Option<()> {
    site.opcode().filter(|opcode| opcode.is(Traits::BARRIER))?;
    let number = site
        .instruction()
        .operands
        .first()?
        .as_block()
        .filter(|_| !site.has_left_ssa)?;
    let live_ins = site.function.block(number)?.live_ins.iter();
    let mut registers = live_ins.map(|live_in| Register::physical(&live_in.register));
    let register = registers.find(|register| site.physical(register).is_some())?;
    site.insert(read(register, RegisterFlags::KILLED))
}
