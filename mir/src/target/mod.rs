//! What one subtarget's instructions and registers are, as the LLVM under test describes them.
//!
//! Names are spelled as MIR spells them: opcodes as they are, all others in lower case.

mod implicit;
mod load;
mod misprints;
mod opcode;
pub mod quirks;
mod register;
mod table;

use crate::{Instruction, Name};

pub use load::Malformed;
pub use opcode::{Intrinsic, Opcode, OperandInfo, OperandKind, Traits};
pub use quirks::Quirks;
pub use register::{Bank, Class, ClassSubreg, PhysReg, RegMask, SubregIndex};
pub use table::{Id, Table};

#[derive(Debug)]
pub struct Description {
    /// The back end, by its `-march` name.
    pub backend: Name,
    pub quirks: &'static Quirks,
    pub llvm_major: u32,
    pub triple: Name,
    pub data_layout: Name,
    /// Whether the subtarget tracks the liveness of lanes by default.
    pub subreg_liveness: bool,
    pub opcodes: Table<Opcode>,
    /// The first is `noreg`.
    pub registers: Table<PhysReg>,
    pub unit_count: usize,
    pub classes: Table<Class>,
    /// The first has no name, and stands for the whole register.
    pub subreg_indices: Table<SubregIndex>,
    pub masks: Table<RegMask>,
    pub banks: Table<Bank>,
    pub call_frame_setup: Option<Id<Opcode>>,
    pub call_frame_destroy: Option<Id<Opcode>>,
    /// Under the C calling convention.
    pub callee_saved: Box<[Id<PhysReg>]>,
    /// The size of the index of a vector's element, in generic MIR.
    pub vector_index_bits: u32,
    pub stack_grows_down: bool,
    /// Whether the back end implements `analyzeBranch`.
    pub analyzes_branches: bool,
    /// Whether generic types tell `i32` from `f32`. Otherwise both are read as `s32`.
    pub typed_scalars: bool,
    pub stack_pointer: Option<Id<PhysReg>>,
    /// The types that live in its registers, such as `i32`, `f64` and `nxv4f32`.
    pub legal_types: Vec<Name>,
    /// Those of all targets and of this one, by their names without type suffixes.
    pub intrinsics: Table<Intrinsic>,
    /// What `target-flags(...)` may hold.
    pub operand_flags: Vec<Name>,
    /// What a memory operand may hold in quotes.
    pub memory_flags: Vec<Name>,
    /// What `target-index(...)` may hold.
    pub target_indices: Vec<Name>,
}

impl Description {
    /// Whether the opcode of `instruction` has any of `traits`. An unknown opcode has none.
    pub fn is(&self, instruction: &Instruction, traits: Traits) -> bool {
        let opcode = self.opcodes.get(&instruction.opcode);
        opcode.is_some_and(|opcode| opcode.is(traits))
    }

    /// Whether control never goes on to what follows `instruction`.
    pub fn is_barrier(&self, instruction: &Instruction) -> bool {
        self.is(instruction, Traits::BARRIER)
    }

    /// The intrinsic `name`, which may end in type suffixes.
    pub fn intrinsic(&self, name: &str) -> Option<&Intrinsic> {
        let mut stems = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0));
        stems.find_map(|stem| self.intrinsics.get(stem))
    }

    /// The largest class within both. LLVM numbers a class before its subclasses.
    pub fn common_subclass(&self, a: Id<Class>, b: Id<Class>) -> Option<Id<Class>> {
        let mut within_a = self.classes[a].subclasses.iter().copied();
        within_a.find(|&class| self.classes[b].has_subclass(class))
    }
}
