//! The outline of a file's LLVM IR: the names that machine code may refer to, and the attributes
//! that choose a function's subtarget.
//!
//! The IR is scanned, not parsed or checked. Where scanning cannot tell, the answer is the one
//! that lets a reference stand.

mod scan;
mod token;

use std::collections::{HashMap, HashSet};

use crate::{IrName, Module, Name};

/// What the IR of a [`Module`] defines.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    triple: Option<Name>,
    globals: HashSet<IrName>,
    functions: HashMap<IrName, FunctionOutline>,
    /// The kind of each numbered node, such as `DILocation`. That of a tuple is empty.
    metadata: HashMap<u32, Name>,
    /// The function and the block of each `blockaddress`.
    block_addresses: HashSet<(IrName, IrName)>,
    /// Without this flag LLVM strips all debug information.
    has_debug_version: bool,
}

/// One IR function.
#[derive(Clone, Debug, Default)]
pub struct FunctionOutline {
    /// Those in quotes, its own and those of its groups. One without a value has the empty one.
    attributes: HashMap<Name, Name>,
    has_own_convention: bool,
    has_subprogram: bool,
    personality: Option<Name>,
    blocks: HashSet<Name>,
    values: HashSet<Name>,
    /// No unnamed value or block has a higher number.
    last_slot: u32,
}

impl Outline {
    /// For a module without IR, the empty functions that LLVM makes up.
    pub fn of(module: &Module) -> Outline {
        if let Some(ir) = &module.ir {
            return scan::outline(ir);
        }
        let empty = FunctionOutline {
            blocks: HashSet::from(["entry".into()]),
            ..FunctionOutline::default()
        };
        let names = module.functions.iter();
        let names = names.map(|function| IrName::Named(function.name.clone()));
        Outline {
            globals: names.clone().collect(),
            functions: names.map(|name| (name, empty.clone())).collect(),
            ..Outline::default()
        }
    }

    /// The value of `target triple`.
    pub fn triple(&self) -> Option<&str> {
        self.triple.as_deref()
    }

    pub fn has_global(&self, name: &IrName) -> bool {
        // LLVM renames old intrinsics as it reads them.
        self.globals.contains(name)
            || matches!(name, IrName::Named(name) if name.starts_with("llvm."))
    }

    pub fn function(&self, name: &IrName) -> Option<&FunctionOutline> {
        self.functions.get(name)
    }

    /// The IR of the machine function `name`.
    pub fn function_named(&self, name: &Name) -> Option<&FunctionOutline> {
        self.function(&IrName::Named(name.clone()))
    }

    /// The kind of the node `!id`, such as `DILocation`, or the empty string for a tuple.
    pub fn metadata_kind(&self, id: u32) -> Option<&str> {
        self.metadata.get(&id).map(|kind| &**kind)
    }

    pub fn takes_address(&self, function: &Name, block: &IrName) -> bool {
        let address = (IrName::Named(function.clone()), block.clone());
        self.block_addresses.contains(&address)
    }
}

impl FunctionOutline {
    /// The value of a quoted attribute, such as `target-cpu`.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.get(key).map(|value| &**value)
    }

    /// The keys of its quoted attributes.
    pub fn attribute_keys(&self) -> impl Iterator<Item = &str> {
        self.attributes.keys().map(|key| &**key)
    }

    /// Whether its calling convention is not that of C.
    pub fn has_own_convention(&self) -> bool {
        self.has_own_convention
    }

    pub fn has_debug_info(&self) -> bool {
        self.has_subprogram
    }

    pub fn personality(&self) -> Option<&str> {
        self.personality.as_deref()
    }

    pub fn has_block(&self, name: &IrName) -> bool {
        match name {
            IrName::Named(name) => self.blocks.contains(name),
            IrName::Slot(slot) => *slot <= self.last_slot,
        }
    }

    pub fn has_value(&self, name: &IrName) -> bool {
        self.has_block(name) || matches!(name, IrName::Named(name) if self.values.contains(name))
    }
}
