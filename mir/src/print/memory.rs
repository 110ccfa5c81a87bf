//! Memory operands.

use std::fmt::{self, Write};

use super::Printer;
use crate::model::unknown::marked;
use crate::spelling::{MEMORY_FLAGS, preposition, write_quoted};
use crate::{MemoryAttribute, MemoryFlags, MemoryOperand, MemorySize, Pointer};

impl Printer<'_, '_> {
    pub(super) fn memory_operand(&mut self, memory: &MemoryOperand) -> fmt::Result {
        self.text("(")?;
        let mut set = MEMORY_FLAGS
            .iter()
            .filter(|(_, flag)| memory.flags.contains(*flag));
        set.try_for_each(|(word, _)| self.pair(word, " "))?;
        for flag in &memory.target_flags {
            match marked(flag) {
                Some(word) => self.text(word)?,
                None => write_quoted(self.out, flag)?,
            }
            self.text(" ")?;
        }
        self.text(if memory.flags.contains(MemoryFlags::LOAD) {
            "load "
        } else {
            ""
        })?;
        self.text(if memory.flags.contains(MemoryFlags::STORE) {
            "store "
        } else {
            ""
        })?;
        if let Some(scope) = &memory.sync_scope {
            self.text("syncscope(")?;
            write_quoted(self.out, scope)?;
            self.text(") ")?;
        }
        for ordering in memory.ordering.iter().chain(&memory.failure_ordering) {
            self.pair(ordering.keyword(), " ")?;
        }
        match memory.size {
            MemorySize::Unknown => self.text("unknown-size")?,
            MemorySize::Type(ty) => self.parenthesized_type(&ty)?,
            MemorySize::Bytes(bytes) => self.number("", bytes)?,
        }
        if let Some(pointer) = &memory.pointer {
            self.pair(" ", preposition(memory.flags))?;
            self.text(" ")?;
            self.pointer(pointer)?;
            self.offset(memory.offset)?;
        }
        for attribute in &memory.attributes {
            match attribute {
                _ if let Some(text) = attribute.as_unknown() => self.pair(", ", text)?,
                MemoryAttribute::Align(bytes) => self.number(", align ", *bytes)?,
                MemoryAttribute::BaseAlign(bytes) => self.number(", basealign ", *bytes)?,
                MemoryAttribute::AddressSpace(space) => self.number(", addrspace ", *space)?,
                MemoryAttribute::Metadata(kind, node) => {
                    self.pair(", !", kind)?;
                    self.metadata(" ", node)?;
                }
            }
        }
        self.text(")")
    }

    fn pointer(&mut self, pointer: &Pointer) -> fmt::Result {
        match pointer {
            Pointer::IrValue(name) => self.text("%ir.").and_then(|()| self.ir_name(name)),
            Pointer::Global(name) => write!(self.out, "@{name}"),
            Pointer::IrConstant(constant) => write!(self.out, "`{constant}`"),
            Pointer::StackObject(slot) => self.stack_slot(*slot),
            Pointer::Stack => self.text("stack"),
            Pointer::Got => self.text("got"),
            Pointer::JumpTable => self.text("jump-table"),
            Pointer::ConstantPool => self.text("constant-pool"),
            Pointer::GlobalCallEntry(name) => write!(self.out, "call-entry @{name}"),
            Pointer::ExternalCallEntry(name) => self.symbol("call-entry &", name),
            Pointer::Custom(name) if let Some(text) = marked(name) => self.text(text),
            Pointer::Custom(name) => {
                self.text("custom ")?;
                write_quoted(self.out, name)
            }
            Pointer::Unknown => self.text("unknown-address"),
        }
    }
}
