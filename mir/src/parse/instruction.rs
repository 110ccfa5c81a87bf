//! One instruction: `defs = flags OPCODE operands, attachments :: memory operands`.

use super::Result;
use super::cursor::Cursor;
use crate::model::lookup;
use crate::model::unknown::{AMONG_ATTACHMENTS, BEFORE_OPCODE, mark, marked};
use crate::spelling::INSTRUCTION_FLAGS;
use crate::{Attachment, Comment, Diagnostic, Instruction, Operand, Position, RegisterFlags};

/// Room for the operands of most instructions, so that the list is allocated once and trimmed.
const USUAL_OPERANDS: usize = 8;

impl Cursor<'_> {
    /// Consumes an instruction, up to the end of the line or the `{` of a bundle.
    pub(super) fn instruction(&mut self, comments: Vec<Comment>) -> Result<Instruction> {
        self.instruction_with(comments, |_| {})
    }

    /// The same, telling `on_operand` where each operand starts.
    pub(super) fn instruction_with(
        &mut self,
        comments: Vec<Comment>,
        mut on_operand: impl FnMut(Position),
    ) -> Result<Instruction> {
        let mut instruction = Instruction {
            operands: Vec::with_capacity(USUAL_OPERANDS),
            comments,
            position: self.position(),
            ..Instruction::default()
        };
        while self.at_register() || self.at_flagged_def() {
            on_operand(self.position());
            let def = self.register_operand(RegisterFlags::DEF)?;
            self.push_operand(&mut instruction, def.into());
            if !self.eat(b',') {
                break;
            }
        }
        if !instruction.operands.is_empty() {
            self.expect(b'=')?;
        }
        self.instruction_flags(&mut instruction);
        instruction.opcode = self.identifier("expected a machine instruction")?;
        let is_cfi = instruction.opcode == "CFI_INSTRUCTION";
        while !self.at_end_of_operands() {
            if let Some(attachment) = self.attachment()? {
                if instruction.attachments.is_empty() {
                    instruction.attachments.reserve_exact(1);
                }
                instruction.attachments.push(attachment);
            } else {
                on_operand(self.position());
                let operand = if is_cfi {
                    self.cfi_operand()?
                } else {
                    self.operand()?
                };
                match operand {
                    Operand::SpelledImmediate(text)
                        if !instruction.attachments.is_empty() && marked(&text).is_some() =>
                    {
                        instruction
                            .comments
                            .push(Comment::Operand(AMONG_ATTACHMENTS, text));
                    }
                    _ => self.push_operand(&mut instruction, operand),
                }
            }
            if !self.at_end_of_operands() && !self.eat(b',') {
                return Err(self.error("expected ',' before the next machine operand"));
            }
        }
        if self.eat_prefix("::") {
            self.skip_space();
            self.memory_operands(&mut instruction)?;
        }
        check_ties(&instruction)?;
        if self.peek() == Some(b';') {
            instruction
                .comments
                .push(Comment::After(self.consume_name(self.rest())));
        }
        // A copy of the exact size leaves no gap behind it on the heap, as shrinking would.
        let mut exact = Vec::with_capacity(instruction.operands.len());
        exact.append(&mut instruction.operands);
        instruction.operands = exact;
        instruction.comments.shrink_to_fit();
        Ok(instruction)
    }

    #[inline]
    fn instruction_flags(&mut self, instruction: &mut Instruction) {
        while self.peek().is_some_and(|first| first.is_ascii_lowercase()) {
            let word = self.word();
            match lookup(INSTRUCTION_FLAGS, word) {
                Some(flag) => instruction.flags |= flag,
                None if self.at_instruction_flag() => {
                    instruction
                        .comments
                        .push(Comment::Operand(BEFORE_OPCODE, mark(word)));
                }
                None => break,
            }
            self.token(word.len());
        }
    }

    pub(super) fn at_end_of_operand(&self) -> bool {
        self.peek() == Some(b',') || self.at_end_of_operands()
    }

    #[inline]
    fn at_end_of_operands(&self) -> bool {
        match self.peek() {
            Some(b':') => self.rest().starts_with("::"),
            next => matches!(next, None | Some(b';' | b'{')),
        }
    }

    #[inline]
    fn push_operand(&mut self, instruction: &mut Instruction, operand: Operand) {
        let index = instruction.operands.len() as u32;
        instruction.operands.push(operand);
        if self.inline_comments.is_empty() && self.unknown_flags.is_empty() {
            return;
        }
        let flags = self.unknown_flags.drain(..);
        instruction
            .comments
            .extend(flags.map(|flag| Comment::Operand(index, mark(flag))));
        for comment in std::mem::take(&mut self.inline_comments) {
            instruction
                .comments
                .push(Comment::Operand(index, self.name(comment)));
        }
    }

    fn memory_operands(&mut self, instruction: &mut Instruction) -> Result<()> {
        while !self.at_end() {
            let memory = self.memory_operand()?;
            if instruction.memory.is_empty() {
                instruction.memory.reserve_exact(1);
            }
            instruction.memory.push(memory);
            if self.at_end() || self.peek() == Some(b'{') {
                break;
            }
            if !self.eat(b',') {
                return Err(self.error("expected ',' before the next machine memory operand"));
            }
        }
        Ok(())
    }

    fn attachment(&mut self) -> Result<Option<Attachment>> {
        if !matches!(self.peek(), Some(b'c' | b'd' | b'h' | b'm' | b'p')) {
            return Ok(None);
        }
        let word = self.word();
        let read: fn(&mut Self) -> Result<Attachment> = match word {
            "debug-location" => |cursor| {
                cursor
                    .metadata("expected a metadata node after 'debug-location'")
                    .map(Attachment::DebugLocation)
            },
            "debug-instr-number" => |cursor| {
                cursor
                    .unsigned("expected an integer literal after 'debug-instr-number'")
                    .map(Attachment::DebugInstrNumber)
            },
            "pre-instr-symbol" => |cursor| {
                cursor
                    .mc_symbol("expected a symbol after 'pre-instr-symbol'")
                    .map(Attachment::PreInstrSymbol)
            },
            "post-instr-symbol" => |cursor| {
                cursor
                    .mc_symbol("expected a symbol after 'post-instr-symbol'")
                    .map(Attachment::PostInstrSymbol)
            },
            "heap-alloc-marker" => |cursor| {
                cursor
                    .metadata("expected a MDNode after 'heap-alloc-marker'")
                    .map(Attachment::HeapAllocMarker)
            },
            "pcsections" => |cursor| {
                cursor
                    .metadata("expected a MDNode after 'pcsections'")
                    .map(Attachment::PcSections)
            },
            "mmra" => |cursor| {
                cursor
                    .metadata("expected a MDNode after 'mmra'")
                    .map(Attachment::Mmra)
            },
            "cfi-type" => |cursor| {
                cursor
                    .unsigned("expected an integer literal after 'cfi-type'")
                    .map(Attachment::CfiType)
            },
            "deactivation-symbol" => |cursor| cursor.global().map(Attachment::DeactivationSymbol),
            _ => return Ok(None),
        };
        self.token(word.len());
        read(self).map(Some)
    }
}

/// Checks that each `(tied-def N)` names a definition, and no two name the same.
fn check_ties(instruction: &Instruction) -> Result<()> {
    if instruction
        .registers()
        .all(|operand| operand.tied_def.is_none())
    {
        return Ok(());
    }
    let mut tied = std::collections::BTreeSet::new();
    for index in instruction
        .registers()
        .filter_map(|operand| operand.tied_def)
    {
        let invalid = format!("use of invalid tied-def operand index '{index}'");
        let message = match instruction.operands.get(usize::from(index)) {
            None => format!(
                "{invalid}; instruction has only {} operands",
                instruction.operands.len()
            ),
            Some(Operand::Register(def)) if def.is_def() => match tied.insert(index) {
                true => continue,
                false => format!(
                    "the tied-def operand #{index} is already tied with another register operand"
                ),
            },
            Some(_) => format!("{invalid}; the operand #{index} isn't a defined register"),
        };
        return Err(Diagnostic::new(instruction.position, message));
    }
    Ok(())
}
