//! Resolves a function against its target and its IR, as LLVM's MIR parser does.
//!
//! Like that parser, it stops at the first error.

mod dialect;
mod header;
mod instruction;
mod metadata;
mod properties;
mod references;
mod virtuals;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use mirfuzz_mir::target::quirks::starts_with_any;
use mirfuzz_mir::target::{Description, Id, PhysReg};
use mirfuzz_mir::{self as mir, Cfg, Function, FunctionOutline, Module, Outline};

use crate::code::{Block, Code, Virtual};
use crate::error::{Error, Origin, Place};
use crate::types::Layout;

pub(crate) use dialect::has_unknown_syntax;

type Result<T = ()> = std::result::Result<T, Box<Error>>;

fn refuse<T>(place: impl Into<Place>, message: impl Into<Cow<'static, str>>) -> Result<T> {
    Err(Box::new(Error::new(Origin::Parser, place, message)))
}

struct Loader<'a> {
    function: &'a Function,
    target: &'a Description,
    ir: Option<(&'a Outline, &'a FunctionOutline)>,
    layout: Layout<'a>,
    cfg: Cfg,
    /// The ids of the stack objects, constants and jump tables, as operands.
    objects: HashSet<references::Object>,
    /// The ids in `machineMetadataNodes`.
    own_metadata: HashSet<u32>,
    virtuals: Vec<Virtual>,
    virtual_indices: HashMap<mir::Register, usize>,
    set_aside: Vec<Id<PhysReg>>,
}

pub(crate) fn load<'a>(
    function: &'a Function,
    target: &'a Description,
    ir: Option<&'a Outline>,
) -> Result<Code<'a>> {
    let name = &function.name;
    let own_ir = ir.and_then(|ir| ir.function_named(name));
    if ir.is_some() && own_ir.is_none() {
        return refuse(
            function.position,
            format!("function '{name}' isn't defined in the provided LLVM IR"),
        );
    }
    let mut loader = Loader {
        function,
        target,
        ir: ir.zip(own_ir),
        layout: Layout(target),
        cfg: Cfg::new(function, |instruction| target.is_barrier(instruction)),
        objects: references::objects(function),
        own_metadata: HashSet::new(),
        virtuals: Vec::new(),
        virtual_indices: HashMap::new(),
        set_aside: own_ir.map_or_else(Vec::new, |ir| reserved_by_attributes(ir, target)),
    };
    loader.header_dialect()?;
    loader.header()?;
    let blocks = function.blocks.iter().enumerate();
    let blocks = blocks
        .map(|(index, block)| loader.block(index, block))
        .collect::<Result<Vec<_>>>()?;
    loader.require_constraints()?;
    loader.call_sites(&blocks)?;
    let is_ssa = loader.properties(&blocks)?;
    let Loader {
        ir,
        layout,
        cfg,
        virtuals,
        set_aside,
        ..
    } = loader;
    Ok(Code {
        function,
        target,
        ir,
        layout,
        cfg,
        blocks,
        virtuals,
        set_aside,
        limits_registers: own_ir.is_some_and(|ir| limits_registers(ir, target)),
        is_ssa,
    })
}

fn reserved_by_attributes(function: &FunctionOutline, target: &Description) -> Vec<Id<PhysReg>> {
    let rows = target.quirks.reserving_attributes.iter();
    let own = rows.filter(|(attribute, _)| function.attribute_keys().any(|key| key == *attribute));
    Vec::from_iter(own.filter_map(|(_, register)| target.registers.id(register)))
}

fn limits_registers(function: &FunctionOutline, target: &Description) -> bool {
    let mut keys = function.attribute_keys();
    keys.any(|key| starts_with_any(key, target.quirks.register_limiting_attributes))
}

/// The error for the first function whose name an earlier one has.
pub(crate) fn redefinition(module: &Module) -> Option<Error> {
    let mut names = HashSet::new();
    let second = module
        .functions
        .iter()
        .find(|function| !names.insert(&function.name))?;
    let message = format!("redefinition of machine function '{}'", second.name);
    Some(Error::new(Origin::Parser, second.position, message))
}

impl<'a> Loader<'a> {
    fn block(&mut self, index: usize, source: &'a mir::Block) -> Result<Block<'a>> {
        let place = Place::from(source.position);
        self.block_dialect(source, &place)?;
        self.block_label(source, &place)?;
        let live_ins = source
            .live_ins
            .iter()
            .map(|live_in| self.physical(&live_in.register, &place));
        let live_ins = live_ins.collect::<Result<_>>()?;
        let instructions = source
            .instructions
            .iter()
            .map(|instruction| self.instruction(instruction));
        let mut instructions = instructions.collect::<Result<Vec<_>>>()?;
        for bundle in instructions.chunk_by_mut(|_, next| next.source.bundled) {
            bundle[0].traits = bundle.iter().map(|member| member.traits).collect();
        }
        Ok(Block {
            source,
            index,
            live_ins,
            instructions,
        })
    }

    fn physical(&self, name: &str, place: &Place) -> Result<Id<PhysReg>> {
        match self.target.registers.id(name) {
            Some(id) => Ok(id),
            None => refuse(
                place.at_text(format!("${name}")),
                format!("unknown register name '{name}'"),
            ),
        }
    }
}
