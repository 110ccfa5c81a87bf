//! Memory operands.

use super::Result;
use super::cursor::Cursor;
use super::unknown::is_keyword_like;
use crate::model::lookup;
use crate::model::unknown::mark;
use crate::spelling::{MEMORY_FLAGS, is_identifier_byte, preposition};
use crate::{AtomicOrdering, MemoryAttribute, MemoryFlags, MemoryOperand, MemorySize, Pointer};

const POINTER_WORDS: &[&str] = &[
    "stack",
    "got",
    "jump-table",
    "constant-pool",
    "custom",
    "call-entry",
    "unknown-address",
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
            } else if self.at_unknown_memory_flag() {
                memory.target_flags.push(mark(self.token(word.len())));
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

    /// Whether a word is ahead that only other flags part from `load` or `store`.
    fn at_unknown_memory_flag(&self) -> bool {
        let is_access = |word: &str| matches!(word, "load" | "store");
        let mut words = self.rest().split_whitespace();
        is_keyword_like(self.word())
            && words
                .next()
                .is_some_and(|word| word == self.word() && !is_access(word))
            && words
                .take_while(|word| !word.contains(['(', ')']))
                .any(is_access)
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
        if self.rest().starts_with("%ir.<badref>") {
            return Ok(Pointer::Custom(mark(self.item_text()?)));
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
        let word = self.word();
        if !word.is_empty() && !POINTER_WORDS.contains(&word) {
            return Ok(Pointer::Custom(mark(self.item_text()?)));
        }
        Ok(match &*self.identifier(EXPECTED)? {
            "stack" => Pointer::Stack,
            "got" => Pointer::Got,
            "jump-table" => Pointer::JumpTable,
            "constant-pool" => Pointer::ConstantPool,
            "custom" => {
                Pointer::Custom(self.string("expected the name of a custom pseudo source value")?)
            }
            "call-entry" if self.eat_prefix("&") => Pointer::ExternalCallEntry(self.symbol()?),
            "call-entry" => Pointer::GlobalCallEntry(self.ir_name("@")?.ok_or_else(|| {
                self.error("expected a global value or an external symbol after 'call-entry'")
            })?),
            _ => Pointer::Unknown,
        })
    }

    fn memory_attribute(&mut self) -> Result<MemoryAttribute> {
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
            Ok(MemoryAttribute::Metadata(
                kind,
                self.metadata("expected a metadata node")?,
            ))
        } else if !self.word().is_empty() {
            Ok(MemoryAttribute::unknown(self.item_text()?))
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
