//! BPF.

use super::Quirks;
use crate::MemoryFlags;

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["bpf"],
    // Its virtual machine does the saving.
    has_registers_per_function: true,
    // LLVM makes these without memory operands.
    bare_spills: &[
        ("STD", MemoryFlags::STORE, 64),
        ("STW32", MemoryFlags::STORE, 32),
        ("LDD", MemoryFlags::LOAD, 64),
        ("LDW32", MemoryFlags::LOAD, 32),
    ],
    // It adds a label's offset to its load.
    assembler_rewrites: true,
    ..Quirks::NONE
};
