//! Memory operands.

use super::Result;
use super::cursor::Cursor;
use crate::spelling::{MEMORY_FLAGS, is_identifier_byte, lookup, preposition};
use crate::{
    AtomicOrdering, Diagnostic, MemoryAttribute, MemoryFlags, MemoryOperand, MemorySize, Pointer,
};

const METADATA_KINDS: &[&str] = &[
    "tbaa",
    "alias.scope",
    "noalias",
    "range",
    "noalias.addrspace",
];

impl Cursor<'_> {
    pub(super) fn memory_operand(&mut self) -> Result<MemoryOperand> {
        self.expect(b'(')?;
        let mut memory = MemoryOperand::default();
        self.memory_flags(&mut memory)?;
        if self.eat_word("syncscope") {
            memory.sync_scope =
                Some(self.parenthesized(|cursor| cursor.string("expected string constant"))?);
        }
        memory.ordering = self.ordering();
        memory.failure_ordering = self.ordering();
        memory.size = self.memory_size()?;
        if !self.word().is_empty() {
            let expected = preposition(memory.flags);
            if !self.eat_word(expected) {
                return Err(self.error(format!("expected '{expected}'")));
            }
            memory.pointer = Some(self.pointer()?);
            memory.offset = self.offset()?;
        }
        if self.eat(b',') {
            memory.attributes = self.list(Self::memory_attribute)?;
        }
        self.expect(b')')?;
        Ok(memory)
    }

    fn memory_flags(&mut self, memory: &mut MemoryOperand) -> Result<()> {
        loop {
            let word = self.word();
            if self.peek() == Some(b'"') {
                memory
                    .target_flags
                    .push(self.string("expected a memory operand flag")?);
            } else if let Some(flag) = lookup(MEMORY_FLAGS, word) {
                if memory.flags.contains(flag) {
                    return Err(self.error(format!("duplicate '{word}' memory operand flag")));
                }
                memory.flags |= flag;
                self.token(word.len());
            } else {
                break;
            }
        }
        memory.flags.set(MemoryFlags::LOAD, self.eat_word("load"));
        memory.flags.set(MemoryFlags::STORE, self.eat_word("store"));
        if !memory
            .flags
            .intersects(MemoryFlags::LOAD | MemoryFlags::STORE)
        {
            return Err(self.error("expected 'load' or 'store' memory operation"));
        }
        Ok(())
    }

    fn ordering(&mut self) -> Option<AtomicOrdering> {
        let word = self.word();
        let ordering = AtomicOrdering::from_keyword(word)?;
        self.token(word.len());
        Some(ordering)
    }

    fn memory_size(&mut self) -> Result<MemorySize> {
        if self.eat_word("unknown-size") {
            Ok(MemorySize::Unknown)
        } else if self.peek() == Some(b'(') {
            self.parenthesized(Self::generic_type).map(MemorySize::Type)
        } else if self.word().is_empty() {
            self.unsigned("expected memory LLT, the size integer literal or 'unknown-size' after memory operation")
                .map(MemorySize::Bytes)
        } else {
            Err(self.error("expected an atomic scope, ordering or a size specification"))
        }
    }

    fn pointer(&mut self) -> Result<Pointer> {
        const EXPECTED: &str = "expected an IR value reference";
        if let Some(slot) = self.stack_slot()? {
            return Ok(Pointer::StackObject(slot));
        }
        if let Some(name) = self.ir_name("%ir.")? {
            return Ok(Pointer::IrValue(name));
        }
        if let Some(name) = self.ir_name("@")? {
            return Ok(Pointer::Global(name));
        }
        if self.peek() == Some(b'`') {
            let constant = self.delimited('`')?;
            return Ok(Pointer::IrConstant(self.name(constant)));
        }
        let start = self.position();
        Ok(match &*self.identifier(EXPECTED)? {
            "stack" => Pointer::Stack,
            "got" => Pointer::Got,
            "jump-table" => Pointer::JumpTable,
            "constant-pool" => Pointer::ConstantPool,
            "unknown-address" => Pointer::Unknown,
            "custom" => {
                Pointer::Custom(self.string("expected the name of a custom pseudo source value")?)
            }
            "call-entry" if self.eat_prefix("&") => Pointer::ExternalCallEntry(self.symbol()?),
            "call-entry" => Pointer::GlobalCallEntry(self.ir_name("@")?.ok_or_else(|| {
                self.error("expected a global value or an external symbol after 'call-entry'")
            })?),
            _ => return Err(Diagnostic::new(start, EXPECTED)),
        })
    }

    fn memory_attribute(&mut self) -> Result<MemoryAttribute> {
        let start = self.position();
        if self.eat_word("align") {
            Ok(MemoryAttribute::Align(self.alignment()?))
        } else if self.eat_word("basealign") {
            Ok(MemoryAttribute::BaseAlign(self.alignment()?))
        } else if self.eat_word("addrspace") {
            Ok(MemoryAttribute::AddressSpace(self.unsigned(
                "expected an integer literal after 'addrspace'",
            )?))
        } else if !self.at_indexed("!") && self.eat_prefix("!") {
            let kind = self.consume_name(self.run(is_identifier_byte));
            if !METADATA_KINDS.contains(&&*kind) {
                return Err(Diagnostic::new(
                    start,
                    format!("use of unknown metadata keyword '!{kind}'"),
                ));
            }
            Ok(MemoryAttribute::Metadata(
                kind,
                self.metadata("expected a metadata node")?,
            ))
        } else {
            Err(self.error("expected 'align' or '!tbaa' or '!alias.scope' or '!noalias' or '!range' or '!noalias.addrspace'"))
        }
    }

    /// Consumes the number after `align`.
    pub(super) fn alignment(&mut self) -> Result<u64> {
        let alignment: u64 = self.unsigned("expected an integer literal after 'align'")?;
        if !alignment.is_power_of_two() {
            return Err(self.error("expected a power-of-2 literal after 'align'"));
        }
        Ok(alignment)
    }
}
