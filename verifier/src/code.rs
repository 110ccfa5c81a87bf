//! A function as LLVM holds it once loaded: names resolved, and operands ordered and tied.

use mirfuzz_mir::target::{Bank, Class, Description, Id, Opcode, PhysReg, SubregIndex, Traits};
use mirfuzz_mir::{
    self as mir, BlockAttribute, Cfg, FunctionOutline, Outline, Position, Property, RegisterFlags,
    Value,
};

use crate::error::Place;
use crate::types::{Layout, Size, Ty};

pub(crate) struct Code<'a> {
    pub(crate) function: &'a mir::Function,
    pub(crate) target: &'a Description,
    /// The IR module and this function's part of it, if they are known.
    pub(crate) ir: Option<(&'a Outline, &'a FunctionOutline)>,
    pub(crate) layout: Layout<'a>,
    pub(crate) cfg: Cfg,
    /// In layout order, as `cfg` numbers them.
    pub(crate) blocks: Vec<Block<'a>>,
    pub(crate) virtuals: Vec<Virtual>,
    /// The registers that `machineFunctionInfo` or an attribute names, which the target may reserve for that.
    pub(crate) set_aside: Vec<Id<PhysReg>>,
    /// Whether an attribute of the IR function may change which registers are reserved.
    pub(crate) limits_registers: bool,
    pub(crate) is_ssa: bool,
}

pub(crate) struct Block<'a> {
    pub(crate) source: &'a mir::Block,
    pub(crate) index: usize,
    pub(crate) live_ins: Vec<Id<PhysReg>>,
    pub(crate) instructions: Vec<Instruction<'a>>,
}

pub(crate) struct Instruction<'a> {
    pub(crate) source: &'a mir::Instruction,
    pub(crate) id: Id<Opcode>,
    pub(crate) opcode: &'a Opcode,
    /// The opcode's, with those of inline assembly's flags and, for a bundle's head, of its members.
    pub(crate) traits: Traits,
    /// Implicit registers come last.
    pub(crate) operands: Vec<Operand<'a>>,
}

pub(crate) struct Operand<'a> {
    /// Without target flags.
    pub(crate) source: &'a mir::Operand,
    pub(crate) register: Option<Register>,
    /// Empty unless it is a register.
    pub(crate) flags: RegisterFlags,
    /// The part of a register, or the index that `%subreg.name` stands for.
    pub(crate) subregister: Option<Id<SubregIndex>>,
    /// The operand at the other end of its tie.
    pub(crate) tie: Option<usize>,
    /// Of its instruction.
    pub(crate) position: Position,
    pub(crate) index_as_written: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Register {
    None,
    Physical(Id<PhysReg>),
    /// An index into [`Code::virtuals`].
    Virtual(usize),
}

pub(crate) struct Virtual {
    pub(crate) name: mir::Register,
    pub(crate) constraint: Option<Constraint>,
    pub(crate) ty: Option<Ty>,
    pub(crate) defs: usize,
    pub(crate) first_mention: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Constraint {
    Class(Id<Class>),
    /// A generic register, with its bank once it has one.
    Generic(Option<Id<Bank>>),
}

impl<'a> Code<'a> {
    pub(crate) fn tracks_liveness(&self) -> bool {
        self.function.has(Property::TracksRegLiveness)
    }

    /// Whether the LLVM under test is at least release `major`.
    pub(crate) fn since(&self, major: u32) -> bool {
        self.target.llvm_major >= major
    }

    pub(crate) fn instructions(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub(crate) fn successors(&self, block: &Block) -> impl Iterator<Item = &Block<'a>> {
        self.cfg
            .successors(block.index)
            .iter()
            .map(|&index| &self.blocks[index])
    }

    /// The index of the block that `operand` names.
    pub(crate) fn block_of(&self, operand: &Operand) -> Option<usize> {
        self.cfg.index_of(operand.source.as_block()?)
    }

    pub(crate) fn frame_info(&self, key: &str) -> Option<&'a Value> {
        self.function.properties.get_in("frameInfo", key)
    }

    pub(crate) fn virtual_of(&self, operand: &Operand) -> Option<&Virtual> {
        operand.as_virtual().map(|index| &self.virtuals[index])
    }

    pub(crate) fn type_of(&self, operand: &Operand) -> Option<Ty> {
        self.virtual_of(operand)?.ty
    }

    pub(crate) fn class_of(&self, operand: &Operand) -> Option<Id<Class>> {
        match self.virtual_of(operand)?.constraint? {
            Constraint::Class(class) => Some(class),
            Constraint::Generic(_) => None,
        }
    }

    /// The size of the whole register.
    pub(crate) fn size_of(&self, operand: &Operand) -> Option<Size> {
        let class = match operand.as_physical() {
            Some(register) => self.smallest_class(register, |_| true),
            None => self
                .class_of(operand)
                .map(|class| &self.target.classes[class]),
        };
        self.type_of(operand)
            .map(Ty::size)
            .or(class.map(Size::of_class))
    }

    /// Of the classes that hold `register` and `fit`, the last in a chain of subclasses.
    pub(crate) fn smallest_class(
        &self,
        register: Id<PhysReg>,
        fit: impl Fn(&Class) -> bool,
    ) -> Option<&'a Class> {
        let classes = self.target.classes.iter();
        let holders = classes.filter(|(_, class)| class.contains(register) && fit(class));
        let smallest = holders.reduce(|best, next| {
            if best.1.has_subclass(next.0) {
                next
            } else {
                best
            }
        });
        smallest.map(|(_, class)| class)
    }

    /// Whether `register` is reserved, or `None` if only the target's own code can tell.
    pub(crate) fn is_reserved(&self, register: Id<PhysReg>) -> Option<bool> {
        let register = &self.target.registers[register];
        let overlaps = |&other: &Id<PhysReg>| {
            self.target.registers[other]
                .units
                .iter()
                .any(|unit| register.units.contains(unit))
        };
        let is_open = register.reservation_varies
            || self.limits_registers
            || self.set_aside.iter().any(overlaps);
        (!is_open).then_some(register.reserved)
    }
}

impl<'a> Block<'a> {
    /// Each bundle as its head followed by its members, and each other instruction alone.
    pub(crate) fn bundles(&self) -> impl DoubleEndedIterator<Item = &[Instruction<'a>]> {
        self.instructions.chunk_by(|_, next| next.source.bundled)
    }

    /// The instructions that are not inside a bundle.
    pub(crate) fn heads(&self) -> impl DoubleEndedIterator<Item = &Instruction<'a>> {
        self.instructions
            .iter()
            .filter(|instruction| !instruction.source.bundled)
    }

    pub(crate) fn phis(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.heads().take_while(|head| head.source.is_phi())
    }

    pub(crate) fn is_landing_pad(&self) -> bool {
        self.source.attributes.contains(&BlockAttribute::LandingPad)
    }

    /// Whether control can arrive from the middle of a predecessor, by no branch.
    pub(crate) fn is_entered_abnormally(&self) -> bool {
        self.is_landing_pad()
            || self
                .source
                .attributes
                .contains(&BlockAttribute::InlineAsmBrIndirectTarget)
    }

    /// As operands name it.
    pub(crate) fn label(&self) -> String {
        format!("%bb.{}", self.source.number)
    }
}

impl Instruction<'_> {
    pub(crate) fn name(&self) -> &str {
        &self.opcode.name
    }

    /// Whether it has any of `traits`.
    pub(crate) fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    pub(crate) fn is_inline_asm(&self) -> bool {
        matches!(self.name(), "INLINEASM" | "INLINEASM_BR")
    }

    pub(crate) fn immediate(&self, index: usize) -> Option<i64> {
        self.operands.get(index)?.immediate()
    }

    /// How many definitions lead its operands. A variadic instruction may add to its opcode's.
    pub(crate) fn explicit_defs(&self) -> usize {
        let further = self.operands.iter().skip(self.opcode.defs);
        let further = further.take_while(|operand| operand.is_def() && !operand.is_implicit());
        self.opcode.defs
            + if self.opcode.is(Traits::VARIADIC) {
                further.count()
            } else {
                0
            }
    }
}

impl Operand<'_> {
    /// Whether it has any of `flags`.
    pub(crate) fn has(&self, flags: RegisterFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub(crate) fn is_register(&self) -> bool {
        self.register.is_some()
    }

    pub(crate) fn is_def(&self) -> bool {
        self.has(RegisterFlags::DEF)
    }

    pub(crate) fn is_use(&self) -> bool {
        self.is_register() && !self.is_def()
    }

    pub(crate) fn is_implicit(&self) -> bool {
        self.has(RegisterFlags::IMPLICIT)
    }

    /// Whether it needs the register's earlier value.
    pub(crate) fn reads(&self) -> bool {
        self.source
            .as_register()
            .is_some_and(mir::RegisterOperand::reads_register)
    }

    pub(crate) fn as_virtual(&self) -> Option<usize> {
        match self.register? {
            Register::Virtual(index) => Some(index),
            _ => None,
        }
    }

    pub(crate) fn as_physical(&self) -> Option<Id<PhysReg>> {
        match self.register? {
            Register::Physical(id) => Some(id),
            _ => None,
        }
    }

    pub(crate) fn immediate(&self) -> Option<i64> {
        match self.source {
            mir::Operand::SubregisterIndex(_) => self.subregister.map(|id| id.index() as i64),
            // LLVM reads a group in words as one of a single operand.
            other if let Some(group) = other.as_asm_group() => Some(group.kind | 1 << 3),
            other if let Some(flags) = other.as_asm_flags() => Some(flags.unwrap_or(0)),
            other => other.as_immediate(),
        }
    }
}

impl From<&Code<'_>> for Place {
    fn from(code: &Code) -> Place {
        code.function.position.into()
    }
}

impl From<&Block<'_>> for Place {
    fn from(block: &Block) -> Place {
        block.source.position.into()
    }
}

impl From<&Instruction<'_>> for Place {
    fn from(instruction: &Instruction) -> Place {
        instruction.source.position.into()
    }
}

impl From<&Operand<'_>> for Place {
    fn from(operand: &Operand) -> Place {
        Place::operand(operand.position, operand.index_as_written)
    }
}
