//! WebAssembly.

use super::{BlindSpot, Quirks};

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["wasm"],
    // Its virtual machine does the saving.
    has_registers_per_function: true,
    // Frame lowering adds an object's offset to the constant that the function adds to its address.
    blind_spots: &[BlindSpot::OffsetInConstant { addition: "ADD_I" }],
    // Without it the assembler lacks the features that are on by default.
    assembler_cpus: &[("wasm", "generic")],
    ordering_registers: &["arguments", "value_stack"],
    ..Quirks::NONE
};
