//! Memory accesses and pointer arithmetic.

use mirfuzz_mir::{AtomicOrdering, MemoryAttribute, MemoryFlags, MemoryOperand, MemorySize};

use super::{Check, Generic, expect, require, require_of, same_lanes};
use crate::types::{Size, Ty};

impl Generic<'_> {
    fn bits_accessed(self, memory: &MemoryOperand) -> Option<Size> {
        match memory.size {
            MemorySize::Unknown => None,
            MemorySize::Type(ty) => Some(self.code.layout.sized(ty).size()),
            MemorySize::Bytes(bytes) => Some(Size::fixed(bytes).times(u8::BITS as usize)),
        }
    }

    fn is_below(self, index: usize, limit: i64) -> bool {
        self.immediate(index)
            .is_some_and(|value| (0..limit).contains(&value))
    }
}

fn only(memory: &MemoryOperand, access: MemoryFlags) -> bool {
    memory.flags & (MemoryFlags::LOAD | MemoryFlags::STORE) == access
}

/// An access that names its pointer has that pointer's address space, which only the IR knows.
fn may_go_through(memory: &MemoryOperand, pointer: Ty) -> bool {
    let written = memory
        .attributes
        .iter()
        .find_map(|attribute| match attribute {
            MemoryAttribute::AddressSpace(space) => Some(*space),
            _ => None,
        });
    let space = written.or(memory.pointer.is_none().then_some(0));
    space.is_none() || space == pointer.address_space()
}

pub(super) fn access(generic: Generic) -> Check {
    use AtomicOrdering::{Acquire, AcquireRelease, Release};
    let (value, pointer) = generic.pair()?;
    require(
        pointer.is_pointer(),
        "Generic memory instruction must access a pointer",
    )?;
    let [memory] = &generic.instruction.source.memory[..] else {
        return require(
            false,
            "Generic instruction accessing memory must have one mem operand",
        );
    };
    if let Some(bits) = generic.bits_accessed(memory) {
        let fits = !bits.in_bytes().exceeds(value.size().in_bytes());
        match generic.name() {
            "G_LOAD" => require(fits, "load memory size cannot exceed result size")?,
            "G_STORE" => require(fits, "store memory size cannot exceed value size")?,
            "G_FPTRUNCSTORE" => require(
                !bits.reaches(value.size()),
                "Generic truncstore must have a narrower memory type",
            )?,
            _ => require(
                !bits.reaches(value.size()),
                "Generic extload must have a narrower memory type",
            )?,
        }
    }
    match (generic.name(), memory.ordering) {
        ("G_STORE" | "G_FPTRUNCSTORE", ordering) => require(
            !matches!(ordering, Some(Acquire | AcquireRelease)),
            "atomic store cannot use acquire ordering",
        ),
        (_, ordering) => require(
            !matches!(ordering, Some(Release | AcquireRelease)),
            "atomic load cannot use release ordering",
        ),
    }
}

pub(super) fn transfer(generic: Generic) -> Check {
    let [store, load] = &generic.instruction.source.memory[..] else {
        return require(false, "memcpy/memmove must have 2 memory operands");
    };
    require(
        only(store, MemoryFlags::STORE) && only(load, MemoryFlags::LOAD),
        "wrong memory operand types",
    )?;
    let bytes = |memory| generic.bits_accessed(memory).map(Size::in_bytes);
    require(
        bytes(store) == bytes(load),
        "inconsistent memory operand sizes",
    )?;
    let (to, from) = generic.pair()?;
    require(
        to.is_pointer() && from.is_pointer(),
        "memory instruction operand must be a pointer",
    )?;
    require(
        may_go_through(store, to),
        "inconsistent store address space",
    )?;
    require(
        may_go_through(load, from),
        "inconsistent load address space",
    )?;
    require(
        generic.name() == "G_MEMCPY_INLINE" || generic.is_below(3, 2),
        "'tail' flag (operand 3) must be an immediate 0 or 1",
    )
}

pub(super) fn fill(generic: Generic) -> Check {
    let (name, inconsistent) = match generic.name() {
        "G_BZERO" => ("bzero", "inconsistent bzero address space"),
        _ => ("memset", "inconsistent memset address space"),
    };
    let [store] = &generic.instruction.source.memory[..] else {
        return require_of(name, false, "must have 1 memory operand");
    };
    require_of(
        name,
        only(store, MemoryFlags::STORE),
        "memory operand must be a store",
    )?;
    require_of(
        name,
        generic.ty(0)?.is_pointer(),
        "operand must be a pointer",
    )?;
    require(may_go_through(store, generic.ty(0)?), inconsistent)?;
    require(
        generic.name() == "G_MEMSET_INLINE" || generic.is_below(generic.operand_count() - 1, 2),
        "'tail' flag (last operand) must be an immediate 0 or 1",
    )
}

pub(super) fn prefetch(generic: Generic) -> Check {
    require(
        generic.type_at(0).is_some_and(Ty::is_pointer),
        "addr operand must be a pointer",
    )?;
    require(
        generic.is_below(1, 2),
        "rw operand must be an immediate 0-1",
    )?;
    require(
        generic.is_below(2, 4),
        "locality operand must be an immediate 0-3",
    )?;
    require(
        generic.is_below(3, 2),
        "cache type operand must be an immediate 0-1",
    )
}

pub(super) fn allocate(generic: Generic) -> Check {
    require(
        generic.type_at(0).is_some_and(Ty::is_pointer),
        "dst operand 0 must be a pointer type",
    )?;
    require(
        generic.type_at(1).is_some_and(Ty::is_scalar),
        "src operand 1 must be a scalar reg type",
    )?;
    require(
        generic.immediate(2).is_some(),
        "src operand 2 must be an immediate type",
    )
}

pub(super) fn pointer_add(generic: Generic) -> Check {
    let (base, offset) = (generic.ty(1)?, generic.ty(2)?);
    let space = expect(base.address_space(), "gep first operand must be a pointer")?;
    require(
        !offset.holds_pointers(),
        "gep offset operand must not be a pointer",
    )?;
    require(
        offset.element_bits
            == generic
                .code
                .layout
                .index_bits(space)
                .next_multiple_of(u8::BITS.into()),
        "gep offset operand must match index size for address space",
    )
}

pub(super) fn pointer_mask(generic: Generic) -> Check {
    let (result, mask) = (generic.ty(0)?, generic.ty(2)?);
    require(
        result.holds_pointers(),
        "ptrmask result type must be a pointer",
    )?;
    require(
        !mask.holds_pointers(),
        "ptrmask mask type must be an integer",
    )?;
    same_lanes(result, mask)
}
