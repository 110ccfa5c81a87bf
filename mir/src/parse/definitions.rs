//! References from a body to the blocks, stack objects, constants and jump tables of its function.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::Result;
use super::cursor::Cursor;
use crate::spelling::is_identifier_byte;
use crate::{Diagnostic, Function, Name, Position, StackSlot};

/// A kind of numbered thing that a function defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Table {
    Registers,
    Blocks,
    Stack,
    FixedStack,
    Constants,
    JumpTables,
}

impl Table {
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Registers => "%",
            Self::Blocks => "%bb.",
            Self::Stack => "%stack.",
            Self::FixedStack => "%fixed-stack.",
            Self::Constants => "%const.",
            Self::JumpTables => "%jump-table.",
        }
    }

    fn describe(self, id: u32) -> String {
        let noun = match self {
            Self::Blocks => return format!("machine basic block #{id}"),
            Self::Registers => "virtual register",
            Self::Stack => "stack object",
            Self::FixedStack => "fixed stack object",
            Self::Constants => "constant",
            Self::JumpTables => "jump table",
        };
        format!("{noun} '{}{id}'", self.prefix())
    }

    fn describe_definition(self, id: u32) -> String {
        match self {
            Self::Blocks => format!("machine basic block with id #{id}"),
            Self::Constants => format!("constant pool item '%const.{id}'"),
            Self::JumpTables => format!("jump table entry '%jump-table.{id}'"),
            _ => self.describe(id),
        }
    }
}

struct Reference {
    table: Table,
    id: u32,
    name: Option<Name>,
    position: Position,
}

/// What a function defines, with the names that references may repeat.
#[derive(Default)]
pub(super) struct Definitions {
    defined: HashMap<(Table, u32), Option<Name>>,
    /// References to blocks, which may be defined further down.
    pending: Vec<Reference>,
}

impl Definitions {
    /// Those of a function whose header has been read.
    pub(super) fn new(function: &Function) -> Result<Self> {
        let mut definitions = Self::default();
        for register in &function.registers {
            definitions.define(Table::Registers, register.id, None, register.position)?;
        }
        for constant in &function.constants {
            definitions.define(Table::Constants, constant.id, None, constant.position)?;
        }
        for (table, objects) in [
            (Table::FixedStack, &function.fixed_stack),
            (Table::Stack, &function.stack),
        ] {
            for object in objects {
                definitions.define(table, object.id, object.name.clone(), object.position)?;
            }
        }
        for table in function.jump_tables.iter().flat_map(|jump| &jump.tables) {
            let position = table.position;
            definitions.define(Table::JumpTables, table.id, None, position)?;
            let targets = table.blocks.iter().map(|&id| Reference {
                table: Table::Blocks,
                id,
                name: None,
                position,
            });
            definitions.pending.extend(targets);
        }
        Ok(definitions)
    }

    pub(super) fn define(
        &mut self,
        table: Table,
        id: u32,
        name: Option<Name>,
        position: Position,
    ) -> Result<()> {
        let Entry::Vacant(entry) = self.defined.entry((table, id)) else {
            return Err(Diagnostic::new(
                position,
                format!("redefinition of {}", table.describe_definition(id)),
            ));
        };
        entry.insert(name);
        Ok(())
    }

    /// Checks the references to blocks, once all are defined.
    pub(super) fn finish(self) -> Result<()> {
        self.pending
            .iter()
            .try_for_each(|reference| self.resolve(reference))
    }

    fn resolve(&self, reference: &Reference) -> Result<()> {
        let &Reference {
            table,
            id,
            position,
            ..
        } = reference;
        let message = match (self.defined.get(&(table, id)), &reference.name) {
            (None, _) => format!("use of undefined {}", table.describe(id)),
            (Some(actual), Some(written)) if actual.as_ref() != Some(written) => {
                let article = if table == Table::Stack { "the " } else { "" };
                format!(
                    "the name of {article}{} isn't '{written}'",
                    table.describe(id)
                )
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::new(position, message))
    }
}

impl Cursor<'_> {
    /// Consumes a reference into `table`, such as `%stack.0.name`, if one is ahead.
    pub(super) fn reference(&mut self, table: Table) -> Result<Option<u32>> {
        let position = self.position();
        if !self.at_indexed(table.prefix()) {
            if table == Table::Blocks && self.eat_prefix(table.prefix()) {
                return Err(self.error("expected a number after '%bb.'"));
            }
            return Ok(None);
        }
        self.eat_prefix(table.prefix());
        let id = self.index(position)?;
        let name = matches!(table, Table::Blocks | Table::Stack)
            .then(|| self.name_suffix())
            .flatten();
        self.skip_space();
        let reference = Reference {
            table,
            id,
            name,
            position,
        };
        match &mut self.definitions {
            Some(definitions) if table == Table::Blocks => definitions.pending.push(reference),
            Some(definitions) => definitions.resolve(&reference)?,
            None => {}
        }
        Ok(Some(id))
    }

    /// Consumes the `.name` after a number.
    pub(super) fn name_suffix(&mut self) -> Option<Name> {
        if !self.eat_prefix(".") {
            return None;
        }
        let name = self.run(is_identifier_byte);
        (!name.is_empty()).then(|| self.consume_name(name))
    }

    pub(super) fn stack_slot(&mut self) -> Result<Option<StackSlot>> {
        if let Some(id) = self.reference(Table::Stack)? {
            return Ok(Some(StackSlot::Ordinary(id)));
        }
        Ok(self.reference(Table::FixedStack)?.map(StackSlot::Fixed))
    }
}
