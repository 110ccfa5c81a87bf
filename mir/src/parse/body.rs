//! A function's body: labels, their lists, instructions and bundles, line by line.

use std::mem::take;

use super::Result;
use super::cursor::Cursor;
use super::definitions::{Definitions, Table};
use super::names::Names;
use super::yaml::TextBlock;
use crate::model::unknown::mark;
use crate::{
    Block, BlockAttribute, Comment, Diagnostic, Function, Instruction, LiveIn, Name, Position,
    Successor,
};

/// Reads `text` into the blocks of `function`, whose header has been read.
pub(super) fn read(
    function: &mut Function,
    text: Option<TextBlock>,
    names: &mut Names,
) -> Result<()> {
    let mut definitions = Definitions::new(function)?;
    let mut body = Body::default();
    for (number, line) in text.iter().flat_map(TextBlock::lines) {
        body.line(&mut Cursor::new(
            line,
            number,
            names,
            Some(&mut definitions),
        ))?;
    }
    body.end_block()?;
    definitions.finish()?;
    function.comments.end_of_body = body.take_comments();
    function.blocks = body.blocks;
    function.blocks.shrink_to_fit();
    Ok(())
}

#[derive(Default)]
struct Body {
    blocks: Vec<Block>,
    /// Those of the last block, which gets them at its end in a list of the exact size.
    instructions: Vec<Instruction>,
    /// Comments that wait for the next label or instruction.
    comments: Vec<Name>,
    /// Where the bundle that is not yet closed began.
    open_bundle: Option<Position>,
}

impl Body {
    fn line(&mut self, cursor: &mut Cursor) -> Result<()> {
        if cursor.at_indexed("bb.") {
            self.end_block()?;
            let block = Block {
                comments: self.take_comments(),
                ..cursor.label()?
            };
            self.blocks.push(block);
        }
        while !cursor.at_end() {
            self.item(cursor)?;
        }
        // A `/* */` that belongs to no operand is kept as a line of its own.
        self.comments.extend(
            cursor
                .inline_comments
                .iter()
                .map(|comment| format!("; {comment}").into()),
        );
        if cursor.peek().is_some() {
            self.comments.push(cursor.consume_name(cursor.rest()));
        }
        Ok(())
    }

    fn item(&mut self, cursor: &mut Cursor) -> Result<()> {
        if cursor.at_indexed("bb.") {
            return Err(
                cursor.error("basic block definition should be located at the start of the line")
            );
        }
        let Some(block) = self.blocks.last_mut() else {
            return Err(cursor.error("expected a basic block definition before instructions"));
        };
        if self.instructions.is_empty() && cursor.block_list(block)? {
            return Ok(());
        }
        if cursor.peek() == Some(b'}') {
            self.open_bundle
                .take()
                .ok_or_else(|| cursor.error("extraneous closing brace ('}')"))?;
            cursor.token(1);
            return Ok(());
        }
        let mut instruction =
            cursor.instruction(self.comments.drain(..).map(Comment::Before).collect())?;
        instruction.bundled = self.open_bundle.is_some();
        if cursor.peek() == Some(b'{') {
            if self.open_bundle.replace(cursor.position()).is_some() {
                return Err(cursor.error("nested instruction bundles are not allowed"));
            }
            cursor.token(1);
            if cursor.peek() == Some(b';') {
                instruction
                    .comments
                    .push(Comment::After(cursor.consume_name(cursor.rest())));
            }
        }
        self.instructions.push(instruction);
        Ok(())
    }

    fn end_block(&mut self) -> Result<()> {
        if let Some(position) = self.open_bundle {
            return Err(Diagnostic::new(position, "expected '}'"));
        }
        if let Some(block) = self.blocks.last_mut() {
            block.instructions.reserve_exact(self.instructions.len());
            block.instructions.append(&mut self.instructions);
        }
        Ok(())
    }

    fn take_comments(&mut self) -> Vec<String> {
        take(&mut self.comments)
            .iter()
            .map(Name::to_string)
            .collect()
    }
}

impl Cursor<'_> {
    /// Consumes `bb.N.name (attributes):`.
    fn label(&mut self) -> Result<Block> {
        let position = self.position();
        self.eat_prefix("bb.");
        let mut block = Block {
            position,
            ..Block::new(self.index(position)?)
        };
        block.name = self.name_suffix();
        self.skip_space();
        if self.peek() == Some(b'(') {
            block.attributes = self.parenthesized(|cursor| {
                cursor.skip_space();
                match cursor.peek() {
                    Some(b')') => Ok(Vec::new()),
                    _ => cursor.list(Self::block_attribute),
                }
            })?;
        }
        self.expect(b':')?;
        if let Some(definitions) = &mut self.definitions {
            definitions.define(Table::Blocks, block.number, block.name.clone(), position)?;
        }
        Ok(block)
    }

    fn block_attribute(&mut self) -> Result<BlockAttribute> {
        if self.peek() == Some(b'%') {
            return self.ir_block().map(BlockAttribute::IrBlock);
        }
        match self.attempt(|cursor| cursor.known_block_attribute().transpose()) {
            Some(known) => known,
            None if self.at_block_list() => Err(self.error("expected a basic block attribute")),
            None => Ok(BlockAttribute::Section(mark(self.item_text()?))),
        }
    }

    /// Whether `word:` is ahead.
    fn at_block_list(&self) -> bool {
        let word = self.run(|byte| byte.is_ascii_lowercase() || byte == b'-');
        let after = &self.rest()[word.len()..];
        !word.is_empty() && after.starts_with(':') && !after.starts_with("::")
    }

    fn known_block_attribute(&mut self) -> Result<Option<BlockAttribute>> {
        Ok(Some(
            match &*self.identifier("expected a basic block attribute")? {
                "address-taken" => BlockAttribute::AddressTaken,
                "machine-block-address-taken" => BlockAttribute::MachineBlockAddressTaken,
                "ir-block-address-taken" => BlockAttribute::IrBlockAddressTaken(self.ir_block()?),
                "landing-pad" => BlockAttribute::LandingPad,
                "inlineasm-br-indirect-target" => BlockAttribute::InlineAsmBrIndirectTarget,
                "ehfunclet-entry" => BlockAttribute::EhFuncletEntry,
                "ehscope-entry" => BlockAttribute::EhScopeEntry,
                "align" => BlockAttribute::Align(self.alignment()?),
                "bbsections" => BlockAttribute::Section(match (self.decimal(), self.word()) {
                    ("", section @ ("Cold" | "Exception")) => self.consume_name(section),
                    ("", _) => return Err(self.error("Unknown Section ID")),
                    (number, _) => self.consume_name(number),
                }),
                "bb_id" => BlockAttribute::Id(
                    self.unsigned("Unknown BB ID")?,
                    (!self.decimal().is_empty())
                        .then(|| self.unsigned("Unknown Clone ID"))
                        .transpose()?,
                ),
                "call-frame-size" => {
                    BlockAttribute::CallFrameSize(self.unsigned("Unknown call frame size")?)
                }
                _ => return Ok(None),
            },
        ))
    }

    /// Consumes a `successors:` or `liveins:` line, if this is one. Repeated lines add up.
    fn block_list(&mut self, block: &mut Block) -> Result<bool> {
        if self.eat_word("successors") {
            let successors = block.successors.get_or_insert_default();
            scale_weights(successors);
            self.list_to_end(successors, Self::successor)?;
        } else if self.eat_word("liveins") {
            self.list_to_end(&mut block.live_ins, Self::live_in)?;
        } else if self.at_block_list() {
            let line = self.token(self.rest().len()).trim_end();
            block.attributes.push(BlockAttribute::Section(mark(line)));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn list_to_end<T>(
        &mut self,
        items: &mut Vec<T>,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<()> {
        self.expect(b':')?;
        let mut has_more = !self.at_end();
        while has_more {
            items.push(item(self)?);
            has_more = self.eat(b',');
        }
        if !self.at_end() {
            return Err(self.error("expected line break at the end of a list"));
        }
        Ok(())
    }

    fn successor(&mut self) -> Result<Successor> {
        let block = self.reference(Table::Blocks)?;
        let block = block.ok_or_else(|| self.error("expected a machine basic block reference"))?;
        let weight = |cursor: &mut Self| cursor.unsigned("expected an integer literal after '('");
        let probability = (self.peek() == Some(b'('))
            .then(|| self.parenthesized(weight))
            .transpose()?;
        Ok(Successor { block, probability })
    }

    fn live_in(&mut self) -> Result<LiveIn> {
        let register = self.physical_register("expected a named register")?;
        let lanes = self
            .eat(b':')
            .then(|| self.unsigned("expected a lane mask"))
            .transpose()?;
        Ok(LiveIn { register, lanes })
    }
}

/// LLVM scales the weights after each `successors:` line, before a further line adds to them.
fn scale_weights(successors: &mut [Successor]) {
    const WHOLE: u64 = 1 << 31;
    let weight = |successor: &Successor| u64::from(successor.probability.unwrap_or(0));
    let (total, count) = (successors.iter().map(weight).sum(), successors.len() as u64);
    for successor in successors {
        let (part, of) = if total == 0 {
            (1, count)
        } else {
            (weight(successor), total)
        };
        successor.probability = Some(((part * WHOLE + of / 2) / of) as u32);
    }
}
