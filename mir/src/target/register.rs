//! Registers, and the sets and parts that they come in.

use crate::{Name, Type};

use super::Id;

#[derive(Debug)]
pub struct PhysReg {
    pub name: Name,
    /// Reserved in a function with no frame and no attributes. Others may reserve more.
    pub reserved: bool,
    /// Whether `reserved` is otherwise in some functions, as it is for a frame pointer.
    pub reservation_varies: bool,
    pub constant: bool,
    /// Whether some allocatable class holds it.
    pub allocatable: bool,
    /// Whether it overlaps any other register.
    pub has_aliases: bool,
    /// Two registers overlap exactly when they share a unit.
    pub units: Box<[u16]>,
    /// Narrow, because AMDGPU has a million of these pairs.
    pub subreg_indices: Box<[u16]>,
    pub subreg_ids: Box<[u16]>,
}

impl PhysReg {
    /// All parts of the register, at any depth.
    pub fn subregs(&self) -> impl Iterator<Item = (Id<SubregIndex>, Id<PhysReg>)> {
        let pairs = self.subreg_indices.iter().zip(&self.subreg_ids);
        pairs.map(|(&index, &reg)| (Id::new(index.into()), Id::new(reg.into())))
    }

    pub fn subreg(&self, index: Id<SubregIndex>) -> Option<Id<PhysReg>> {
        let found = self.subregs().find(|&(other, _)| other == index);
        found.map(|(_, reg)| reg)
    }
}

#[derive(Debug)]
pub struct Class {
    pub name: Name,
    /// The least size, if `scalable`.
    pub bits: u32,
    pub scalable: bool,
    pub allocatable: bool,
    pub covered_by_subregs: bool,
    pub lanes: u64,
    /// Whether it holds values of any type, besides `types`.
    pub untyped: bool,
    pub types: Box<[Type]>,
    pub members: Box<[Id<PhysReg>]>,
    pub(super) sorted_members: Box<[Id<PhysReg>]>,
    /// Sorted, and including the class itself.
    pub subclasses: Box<[Id<Class>]>,
    /// The indices that at least some subclass has.
    pub subregs: Box<[ClassSubreg]>,
}

impl Class {
    pub fn contains(&self, reg: Id<PhysReg>) -> bool {
        self.sorted_members.binary_search(&reg).is_ok()
    }

    /// Also where the target gives its registers a fixed size, as AArch64 does.
    pub fn holds_scalable_values(&self) -> bool {
        let is_scalable = |ty: &Type| matches!(ty, Type::Vector { scalable: true, .. });
        self.scalable || self.types.iter().any(is_scalable)
    }

    pub fn has_subclass(&self, other: Id<Class>) -> bool {
        self.subclasses.binary_search(&other).is_ok()
    }

    pub fn subreg(&self, index: Id<SubregIndex>) -> Option<&ClassSubreg> {
        self.subregs.iter().find(|subreg| subreg.index == index)
    }
}

/// What a subregister index means for one class.
#[derive(Clone, Copy, Debug)]
pub struct ClassSubreg {
    pub index: Id<SubregIndex>,
    /// The largest subclass in which every register has this part.
    pub supported_by: Id<Class>,
    /// The class of the parts.
    pub part: Option<Id<Class>>,
}

#[derive(Debug)]
pub struct SubregIndex {
    pub name: Name,
    pub lanes: u64,
    /// In bits. Absent where the part is not contiguous.
    pub offset: Option<u16>,
    pub bits: Option<u16>,
}

/// The registers that a call leaves alone.
#[derive(Debug)]
pub struct RegMask {
    pub name: Name,
    /// Sorted.
    pub preserved: Box<[Id<PhysReg>]>,
}

impl RegMask {
    pub fn preserves(&self, reg: Id<PhysReg>) -> bool {
        self.preserved.binary_search(&reg).is_ok()
    }
}

#[derive(Debug)]
pub struct Bank {
    pub name: Name,
    pub max_bits: u32,
    /// The classes that it covers, sorted.
    pub classes: Box<[Id<Class>]>,
}
