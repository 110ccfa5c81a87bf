//! Registers, their operands and their generic types.

use super::Name;

/// A register.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Register {
    /// `$noreg`
    #[default]
    None,
    /// `%0`
    Virtual(u32),
    /// `%name`, a virtual register.
    Named(Name),
    /// `$name`, in lower case as MIR writes it.
    Physical(Name),
}

impl Register {
    pub fn physical(name: impl Into<Name>) -> Self {
        Self::Physical(name.into())
    }

    /// Whether it is virtual, numbered or named.
    pub fn is_virtual(&self) -> bool {
        matches!(self, Self::Virtual(_) | Self::Named(_))
    }

    pub fn is_physical(&self) -> bool {
        matches!(self, Self::Physical(_))
    }
}

bitflags::bitflags! {
    /// The flags of a register operand. `implicit-def` is `IMPLICIT | DEF`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct RegisterFlags: u16 {
        const DEF = 1;
        const IMPLICIT = 1 << 1;
        const INTERNAL = 1 << 2;
        const DEAD = 1 << 3;
        const KILLED = 1 << 4;
        const UNDEF = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const RENAMABLE = 1 << 7;
        const DEBUG_USE = 1 << 8;
    }
}

/// A register as an operand, such as `undef %0.sub1:vreg_64`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegisterOperand {
    pub register: Register,
    pub flags: RegisterFlags,
    pub subregister: Option<Name>,
    /// The class or bank written after the colon; `_` is a generic register without a bank.
    pub class: Option<Name>,
    pub ty: Option<Type>,
    /// The operand index of a written `(tied-def N)`. Ties that the opcode implies need none.
    pub tied_def: Option<u16>,
}

impl RegisterOperand {
    /// An explicit use.
    pub fn read(register: Register) -> Self {
        Self {
            register,
            ..Self::default()
        }
    }

    /// An explicit definition.
    pub fn def(register: Register) -> Self {
        Self::read(register).with_flags(RegisterFlags::DEF)
    }

    /// Adds `flags` to those it has.
    pub fn with_flags(mut self, flags: RegisterFlags) -> Self {
        self.flags |= flags;
        self
    }

    pub fn with_subregister(mut self, index: impl Into<Name>) -> Self {
        self.subregister = Some(index.into());
        self
    }

    pub fn with_class(mut self, class: impl Into<Name>) -> Self {
        self.class = Some(class.into());
        self
    }

    pub fn with_type(mut self, ty: Type) -> Self {
        self.ty = Some(ty);
        self
    }

    pub fn is_def(&self) -> bool {
        self.flags.contains(RegisterFlags::DEF)
    }

    pub fn is_use(&self) -> bool {
        !self.is_def()
    }

    pub fn is_implicit(&self) -> bool {
        self.flags.contains(RegisterFlags::IMPLICIT)
    }

    pub fn is_undef(&self) -> bool {
        self.flags.contains(RegisterFlags::UNDEF)
    }

    /// Whether it needs the register's earlier value: a use does, and so does a definition of a
    /// subregister, unless it is `undef` or `internal`.
    pub fn reads_register(&self) -> bool {
        !self
            .flags
            .intersects(RegisterFlags::UNDEF | RegisterFlags::INTERNAL)
            && (self.is_use() || self.subregister.is_some())
    }
}

/// A GlobalISel type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `s32`, by its size in bits. For `i32` or `f32` the number holds the prefix too, so take
    /// sizes from [`Type::plain`].
    Scalar(u32),
    /// `p0`, by its address space.
    Pointer(u32),
    /// `<4 x s32>`, or `<vscale x 4 x s32>` if it is scalable.
    Vector {
        lanes: u16,
        scalable: bool,
        element: Element,
    },
}

/// What a vector holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Scalar(u32),
    Pointer(u32),
}

impl From<Element> for Type {
    fn from(element: Element) -> Self {
        match element {
            Element::Scalar(bits) => Self::Scalar(bits),
            Element::Pointer(space) => Self::Pointer(space),
        }
    }
}
