//! Blocks, bundles and instructions.

use std::fmt::{self, Write};

use super::Printer;
use crate::model::unknown::{AMONG_ATTACHMENTS, BEFORE_OPCODE, marked};
use crate::spelling::INSTRUCTION_FLAGS;
use crate::{Attachment, Block, BlockAttribute, Comment, Function, Instruction, Operand, Unknown};

const LABEL_INDENT: &str = "  ";
const INSTRUCTION_INDENT: &str = "    ";
const BUNDLED_INDENT: &str = "      ";

impl Printer<'_, '_> {
    pub(super) fn body(&mut self, function: &Function) -> fmt::Result {
        if function.blocks.is_empty() && function.comments.end_of_body.is_empty() {
            return Ok(());
        }
        self.text("body:             |\n")?;
        self.separated("\n", &function.blocks, Self::block)?;
        self.lines(INSTRUCTION_INDENT, &function.comments.end_of_body)
    }

    fn block(&mut self, block: &Block) -> fmt::Result {
        self.lines(LABEL_INDENT, &block.comments)?;
        self.text(LABEL_INDENT)?;
        self.number("bb.", block.number)?;
        if let Some(name) = &block.name {
            self.pair(".", name)?;
        }
        let is_list = |attribute: &&BlockAttribute| {
            matches!(attribute.as_unknown(), Some(Unknown::BlockList(_)))
        };
        let mut attributes = block
            .attributes
            .iter()
            .filter(|one| !is_list(one))
            .peekable();
        if attributes.peek().is_some() {
            self.text(" (")?;
            self.separated(", ", attributes, Self::block_attribute)?;
            self.text(")")?;
        }
        self.text(":\n")?;
        self.block_lists(block)?;
        block.bundles().try_for_each(|bundle| self.bundle(bundle))
    }

    fn block_lists(&mut self, block: &Block) -> fmt::Result {
        if let Some(successors) = &block.successors {
            self.pair(INSTRUCTION_INDENT, "successors:")?;
            self.separated(",", successors, |printer, successor| {
                printer.number(" %bb.", successor.block)?;
                successor
                    .probability
                    .iter()
                    .try_for_each(|weight| write!(printer.out, "({weight:#010x})"))
            })?;
            self.text("\n")?;
        }
        if !block.live_ins.is_empty() {
            self.pair(INSTRUCTION_INDENT, "liveins: ")?;
            self.separated(", ", &block.live_ins, |printer, live_in| {
                printer.pair("$", &live_in.register)?;
                live_in
                    .lanes
                    .iter()
                    .try_for_each(|lanes| write!(printer.out, ":0x{lanes:016X}"))
            })?;
            self.text("\n")?;
        }
        let mut has_lists = block.successors.is_some() || !block.live_ins.is_empty();
        for unknown in block.unknown_syntax() {
            if let Unknown::BlockList(line) = unknown {
                self.lines(INSTRUCTION_INDENT, [line])?;
                has_lists = true;
            }
        }
        self.text(if has_lists && !block.instructions.is_empty() {
            "\n"
        } else {
            ""
        })
    }

    fn block_attribute(&mut self, attribute: &BlockAttribute) -> fmt::Result {
        match attribute {
            BlockAttribute::IrBlock(name) => write!(self.out, "%ir-block.{name}"),
            BlockAttribute::AddressTaken => self.text("address-taken"),
            BlockAttribute::MachineBlockAddressTaken => self.text("machine-block-address-taken"),
            BlockAttribute::IrBlockAddressTaken(name) => {
                write!(self.out, "ir-block-address-taken %ir-block.{name}")
            }
            BlockAttribute::LandingPad => self.text("landing-pad"),
            BlockAttribute::InlineAsmBrIndirectTarget => self.text("inlineasm-br-indirect-target"),
            BlockAttribute::EhFuncletEntry => self.text("ehfunclet-entry"),
            BlockAttribute::EhScopeEntry => self.text("ehscope-entry"),
            BlockAttribute::Align(bytes) => self.number("align ", *bytes),
            BlockAttribute::Section(section) if let Some(text) = marked(section) => self.text(text),
            BlockAttribute::Section(section) => self.pair("bbsections ", section),
            BlockAttribute::Id(base, None) => self.number("bb_id ", *base),
            BlockAttribute::Id(base, Some(clone)) => write!(self.out, "bb_id {base} {clone}"),
            BlockAttribute::CallFrameSize(bytes) => self.number("call-frame-size ", *bytes),
        }
    }

    fn bundle(&mut self, bundle: &[Instruction]) -> fmt::Result {
        match bundle {
            [] => Ok(()),
            [alone] => self.instruction_line(INSTRUCTION_INDENT, alone, ""),
            [head, members @ ..] => {
                self.instruction_line(INSTRUCTION_INDENT, head, " {")?;
                members
                    .iter()
                    .try_for_each(|member| self.instruction_line(BUNDLED_INDENT, member, ""))?;
                self.pair(INSTRUCTION_INDENT, "}\n")
            }
        }
    }

    fn instruction_line(
        &mut self,
        indent: &str,
        instruction: &Instruction,
        brace: &str,
    ) -> fmt::Result {
        for comment in &instruction.comments {
            if let Comment::Before(text) = comment {
                self.lines(indent, [text])?;
            }
        }
        self.text(indent)?;
        self.instruction(instruction)?;
        self.text(brace)?;
        for comment in &instruction.comments {
            if let Comment::After(text) = comment {
                self.pair(" ", text)?;
            }
        }
        self.text("\n")
    }

    pub(super) fn instruction(&mut self, instruction: &Instruction) -> fmt::Result {
        let defs = instruction.leading_defs();
        let mut comments = instruction
            .comments
            .iter()
            .filter_map(|comment| match comment {
                Comment::Operand(index, text) if comment.is_remark() => {
                    Some((*index as usize, text))
                }
                _ => None,
            })
            .peekable();
        let unknown_at = |wanted: u32| {
            let words = instruction.comments.iter().filter_map(Comment::as_unknown);
            words.filter_map(move |(place, text)| (place == wanted).then_some(text))
        };
        let mut operand = |printer: &mut Self, index: usize| {
            match &instruction.operands[index] {
                Operand::Register(register) => {
                    printer.register_operand(register, index >= defs, unknown_at(index as u32))?
                }
                other => printer.operand(other)?,
            }
            while let Some((_, text)) = comments.next_if(|&(owner, _)| owner == index) {
                printer.pair(" ", text)?;
            }
            Ok(())
        };
        self.separated(", ", 0..defs, &mut operand)?;
        self.text(if defs > 0 { " = " } else { "" })?;
        if !instruction.flags.is_empty() {
            let mut set = INSTRUCTION_FLAGS
                .iter()
                .filter(|(_, flag)| instruction.flags.contains(*flag));
            set.try_for_each(|(word, _)| self.pair(word, " "))?;
        }
        unknown_at(BEFORE_OPCODE).try_for_each(|flag| self.pair(flag, " "))?;
        self.text(&instruction.opcode)?;
        let mut separator = " ";
        for index in defs..instruction.operands.len() {
            self.text(std::mem::replace(&mut separator, ", "))?;
            operand(self, index)?;
        }
        // LLVM ends with the location. The first attachment tells the reader that operands are over.
        let (early, late) = match &instruction.attachments[..] {
            [early @ .., last @ Attachment::DebugLocation(_)] if !early.is_empty() => {
                (early, Some(last))
            }
            all => (all, None),
        };
        for attachment in early {
            self.text(std::mem::replace(&mut separator, ", "))?;
            self.attachment(attachment)?;
        }
        for text in unknown_at(AMONG_ATTACHMENTS) {
            self.pair(std::mem::replace(&mut separator, ", "), text)?;
        }
        if let Some(location) = late {
            self.text(", ")?;
            self.attachment(location)?;
        }
        self.text(if instruction.memory.is_empty() {
            ""
        } else {
            " :: "
        })?;
        self.separated(", ", &instruction.memory, Self::memory_operand)
    }

    fn attachment(&mut self, attachment: &Attachment) -> fmt::Result {
        match attachment {
            Attachment::PreInstrSymbol(name) => self.mc_symbol("pre-instr-symbol ", name),
            Attachment::PostInstrSymbol(name) => self.mc_symbol("post-instr-symbol ", name),
            Attachment::HeapAllocMarker(node) => self.metadata("heap-alloc-marker ", node),
            Attachment::PcSections(node) => self.metadata("pcsections ", node),
            Attachment::Mmra(node) => self.metadata("mmra ", node),
            Attachment::CfiType(id) => self.number("cfi-type ", *id),
            Attachment::DeactivationSymbol(name) => write!(self.out, "deactivation-symbol @{name}"),
            Attachment::DebugInstrNumber(number) => self.number("debug-instr-number ", *number),
            Attachment::DebugLocation(node) => self.metadata("debug-location ", node),
        }
    }
}
