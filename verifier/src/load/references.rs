//! Names other than those of registers and opcodes: the target's, the function's and the IR's.

use std::collections::HashSet;

use mirfuzz_mir::{
    Attachment, Block, BlockAttribute, CfiArgument, Function, FunctionOutline, IrName,
    MemoryAttribute, MemoryOperand, Name, Operand, Pointer, StackSlot,
};

use super::{Loader, Result, refuse};
use crate::error::Place;

/// A row of one of the function's tables. The parser resolves these, but an edit can undo that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Object {
    Stack(StackSlot),
    Constant(u32),
    JumpTable(u32),
}

pub(super) fn objects(function: &Function) -> HashSet<Object> {
    let stack = function
        .stack
        .iter()
        .map(|object| StackSlot::Ordinary(object.id));
    let fixed = function
        .fixed_stack
        .iter()
        .map(|object| StackSlot::Fixed(object.id));
    let constants = function
        .constants
        .iter()
        .map(|constant| Object::Constant(constant.id));
    let tables = function.jump_tables.iter().flat_map(|jump| &jump.tables);
    let tables = tables.map(|table| Object::JumpTable(table.id));
    stack
        .chain(fixed)
        .map(Object::Stack)
        .chain(constants)
        .chain(tables)
        .collect()
}

fn undefined(place: &Place, noun: &str, spelling: String) -> Result {
    refuse(
        place.at_text(&spelling),
        format!("use of undefined {noun} '{spelling}'"),
    )
}

fn one_of(known: &[Name], name: &Name, place: &Place, noun: &str) -> Result {
    if known.contains(name) {
        Ok(())
    } else {
        undefined(place, noun, name.to_string())
    }
}

fn ir_block(function: &FunctionOutline, name: &IrName, place: &Place) -> Result {
    if function.has_block(name) {
        Ok(())
    } else {
        undefined(place, "IR block", format!("%ir-block.{name}"))
    }
}

impl Loader<'_> {
    pub(super) fn block_label(&self, block: &Block, place: &Place) -> Result {
        let mut successors = block.successors.iter().flatten();
        successors.try_for_each(|successor| self.block_number(successor.block, place))?;
        let Some((_, ir)) = self.ir else {
            return Ok(());
        };
        if let Some(name) = &block.name
            && !ir.has_block(&IrName::Named(name.clone()))
        {
            let function = &self.function.name;
            return refuse(
                place.clone(),
                format!("basic block '{name}' is not defined in the function '{function}'"),
            );
        }
        block
            .attributes
            .iter()
            .try_for_each(|attribute| match attribute {
                BlockAttribute::IrBlock(name) | BlockAttribute::IrBlockAddressTaken(name) => {
                    ir_block(ir, name, place)
                }
                _ => Ok(()),
            })
    }

    pub(super) fn block_number(&self, number: u32, place: &Place) -> Result {
        if self.cfg.index_of(number).is_some() {
            return Ok(());
        }
        refuse(
            place.at_text(format!("%bb.{number}")),
            format!("use of undefined machine basic block #{number}"),
        )
    }

    pub(super) fn references(&self, operand: &Operand, place: &Place) -> Result {
        let target = self.target;
        match operand {
            Operand::TargetFlags { flags, operand } => {
                flags.iter().try_for_each(|flag| {
                    one_of(&target.operand_flags, flag, place, "target flag")
                })?;
                self.references(operand, place)
            }
            Operand::Block(number) => self.block_number(*number, place),
            Operand::Stack(slot) => self.object(Object::Stack(*slot), place),
            Operand::Constant { id, .. } => self.object(Object::Constant(*id), place),
            Operand::JumpTable(id) => self.object(Object::JumpTable(*id), place),
            Operand::Global { name, .. } => self.global(name, place),
            Operand::BlockAddress {
                function, block, ..
            } => self.block_address(function, block, place),
            Operand::TargetIndex { name, .. } => {
                one_of(&target.target_indices, name, place, "target index")
            }
            // To LLVM, a word that names no mask is the type of an immediate.
            Operand::RegisterMask(name) if target.masks.id(name).is_none() => {
                self.unknown_word(name, place)
            }
            Operand::CustomRegisterMask(names) | Operand::LiveOut(names) => names
                .iter()
                .try_for_each(|name| self.physical(name, place).map(drop)),
            Operand::Cfi { arguments, .. } => {
                arguments.iter().try_for_each(|argument| match argument {
                    CfiArgument::Register(name) => self.physical(name, place).map(drop),
                    _ => Ok(()),
                })
            }
            // Those of other targets, such as `llvm.x86.pause`, are not described.
            Operand::Intrinsic(name)
                if target.intrinsic(name).is_none() && name.matches('.').count() < 2 =>
            {
                refuse(place.clone(), "unknown intrinsic name")
            }
            Operand::ShuffleMask(mask) if mask.len() < 2 && target.llvm_major >= 22 => {
                refuse(place.clone(), "shufflemask should have > 1 element")
            }
            Operand::Metadata(node) => self.metadata(node, place),
            _ => Ok(()),
        }
    }

    pub(super) fn object(&self, object: Object, place: &Place) -> Result {
        match object {
            _ if self.objects.contains(&object) => Ok(()),
            Object::Stack(StackSlot::Ordinary(id)) => {
                undefined(place, "stack object", format!("%stack.{id}"))
            }
            Object::Stack(StackSlot::Fixed(id)) => {
                undefined(place, "fixed stack object", format!("%fixed-stack.{id}"))
            }
            Object::Constant(id) => undefined(place, "constant", format!("%const.{id}")),
            Object::JumpTable(id) => undefined(place, "jump table", format!("%jump-table.{id}")),
        }
    }

    fn global(&self, name: &IrName, place: &Place) -> Result {
        match self.ir {
            Some((module, _)) if !module.has_global(name) => {
                undefined(place, "global value", format!("@{name}"))
            }
            _ => Ok(()),
        }
    }

    fn block_address(&self, function: &IrName, block: &IrName, place: &Place) -> Result {
        self.global(function, place)?;
        match self.ir.map(|(module, _)| module.function(function)) {
            Some(Some(function)) => ir_block(function, block, place),
            Some(None) => refuse(place.at_text("@"), "expected an IR function reference"),
            None => Ok(()),
        }
    }

    pub(super) fn attachment(&self, attachment: &Attachment, place: &Place) -> Result {
        match attachment {
            Attachment::DebugLocation(node) => {
                self.metadata(node, place)?;
                match self.metadata_kind(node) {
                    None | Some("DILocation") => Ok(()),
                    _ => refuse(
                        place.at_text("debug-location"),
                        "referenced metadata is not a DILocation",
                    ),
                }
            }
            Attachment::HeapAllocMarker(node)
            | Attachment::PcSections(node)
            | Attachment::Mmra(node) => self.metadata(node, place),
            Attachment::DeactivationSymbol(name) => self.global(name, place),
            _ => Ok(()),
        }
    }

    pub(super) fn memory_operand(&self, memory: &MemoryOperand, place: &Place) -> Result {
        for flag in &memory.target_flags {
            one_of(&self.target.memory_flags, flag, place, "target MMO flag")?;
        }
        match &memory.pointer {
            Some(Pointer::StackObject(slot)) => self.object(Object::Stack(*slot), place)?,
            Some(Pointer::Global(name) | Pointer::GlobalCallEntry(name)) => {
                self.global(name, place)?
            }
            Some(Pointer::IrValue(name)) if self.ir.is_some_and(|(_, ir)| !ir.has_value(name)) => {
                undefined(place, "IR value", format!("%ir.{name}"))?;
            }
            _ => {}
        }
        memory
            .attributes
            .iter()
            .try_for_each(|attribute| match attribute {
                MemoryAttribute::Metadata(_, node) => self.metadata(node, place),
                _ => Ok(()),
            })
    }
}
