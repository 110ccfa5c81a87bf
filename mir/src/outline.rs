//! The outline of a file's LLVM IR: the names that machine code may refer to, and the attributes
//! that choose a function's subtarget.
//!
//! The IR is not checked. Of a function whose body is not understood, the answer is the one that lets
//! a reference stand.

use std::collections::{HashMap, HashSet};

use mirfuzz_ir::{self as ir, Attribute, Item};

use crate::spelling::unescape;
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
}

/// One IR function.
#[derive(Clone, Debug, Default)]
pub struct FunctionOutline {
    /// Those in quotes and plain words, its own and those of its groups. One without a value has the empty one.
    attributes: HashMap<Name, Name>,
    has_own_convention: bool,
    returns_twice: bool,
    has_subprogram: bool,
    personality: Option<Name>,
    blocks: HashSet<Name>,
    values: HashSet<Name>,
    /// No unnamed value or block has a higher number.
    last_slot: u32,
    is_body_unknown: bool,
}

/// A name or a string as IR spells it.
fn unquoted(spelled: &str) -> Name {
    unescape(spelled.trim_matches('"')).into()
}

fn ir_name(spelled: &str) -> IrName {
    spelled
        .parse()
        .map_or_else(|_| IrName::Named(unquoted(spelled)), IrName::Slot)
}

/// `DILocation` in `!3 = distinct !DILocation(line: 1)`.
fn node_kind(definition: &str) -> Option<&str> {
    let (_, node) = definition.split_once('=')?.1.split_once('!')?;
    node.split(|c: char| !c.is_ascii_alphanumeric()).next()
}

impl Outline {
    /// For a module without IR, the empty functions that LLVM makes up.
    pub fn of(module: &Module) -> Outline {
        if let Some(ir) = &module.ir {
            return Outline::of_ir(ir);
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

    fn of_ir(text: &str) -> Outline {
        let module = ir::Module::parse(text);
        // Without this flag LLVM strips all debug information.
        let has_debug_version = text.contains("!\"Debug Info Version\"");
        let mut outline = Outline {
            triple: module.triple.as_deref().map(unquoted),
            ..Outline::default()
        };
        for item in &module.items {
            let Some(symbol) = item.symbol() else {
                continue;
            };
            outline
                .globals
                .extend((symbol.sigil == '@').then(|| ir_name(&symbol.name)));
            let function = match item {
                Item::Function(function) => Some(function),
                Item::Variable(_) => None,
                Item::Text(kept) => {
                    outline
                        .metadata
                        .extend(symbol.node().zip(node_kind(&kept.text).map(Name::from)));
                    kept.header.as_deref()
                }
            };
            if function.is_some() || item.is_definition() {
                let mut own = function.map(FunctionOutline::of).unwrap_or_default();
                own.is_body_unknown = matches!(item, Item::Text(_));
                own.has_subprogram &= has_debug_version;
                outline.functions.insert(ir_name(&symbol.name), own);
            }
        }
        for (_, operands) in text
            .split("blockaddress")
            .skip(1)
            .filter_map(|rest| rest.split(')').next()?.split_once('('))
        {
            if let [function, block] = &Vec::from_iter(ir::symbols(operands))[..] {
                outline
                    .block_addresses
                    .insert((ir_name(&function.name), ir_name(&block.name)));
            }
        }
        outline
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
    fn of(function: &ir::Function) -> FunctionOutline {
        let named = function
            .attributes
            .0
            .iter()
            .filter_map(|attribute| match attribute {
                Attribute::Quoted(key, value) => Some((unquoted(key), unquoted(value))),
                Attribute::Word(key) => Some((Name::from(&**key), Name::default())),
                _ => None,
            });
        let routine = ir::symbols(function.attributes.value("personality").unwrap_or_default())
            .find(|symbol| symbol.sigil == '@');
        let blocks = function.blocks.iter().map(|block| &block.name);
        let values = (function.parameters.iter().map(|parameter| &parameter.name)).chain(
            function
                .instructions()
                .filter_map(|instruction| instruction.result.as_ref()),
        );
        let numbers = blocks
            .clone()
            .chain(values.clone())
            .filter_map(|name| name.parse::<u32>().ok());
        FunctionOutline {
            attributes: named.collect(),
            has_own_convention: function.convention().is_some(),
            returns_twice: function.attributes.has("returns_twice"),
            has_subprogram: function.attributes.has("!dbg"),
            personality: routine.map(|routine| unquoted(&routine.name)),
            // LLVM may add values as it upgrades an old intrinsic.
            last_slot: numbers
                .max()
                .unwrap_or(0)
                .saturating_add(function.instructions().count() as u32),
            blocks: blocks.map(|name| unquoted(name)).collect(),
            values: values.map(|name| unquoted(name)).collect(),
            is_body_unknown: false,
        }
    }

    /// The value of a quoted attribute, such as `target-cpu`.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.get(key).map(|value| &**value)
    }

    /// The keys of its quoted attributes, and those that are one word.
    pub fn attribute_keys(&self) -> impl Iterator<Item = &str> {
        self.attributes.keys().map(|key| &**key)
    }

    /// Whether its calling convention is not that of C.
    pub fn has_own_convention(&self) -> bool {
        self.has_own_convention
    }

    pub fn returns_twice(&self) -> bool {
        self.returns_twice
    }

    pub fn has_debug_info(&self) -> bool {
        self.has_subprogram
    }

    pub fn personality(&self) -> Option<&str> {
        self.personality.as_deref()
    }

    pub fn has_block(&self, name: &IrName) -> bool {
        match name {
            _ if self.is_body_unknown => true,
            IrName::Named(name) => self.blocks.contains(name),
            IrName::Slot(slot) => *slot <= self.last_slot,
        }
    }

    pub fn has_value(&self, name: &IrName) -> bool {
        self.has_block(name) || matches!(name, IrName::Named(name) if self.values.contains(name))
    }
}
