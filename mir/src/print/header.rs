//! A function's YAML keys and tables.

use std::fmt::{self, Write};

use super::Printer;
use crate::model::unknown::{marked, row_key};
use crate::{Function, JumpTables, Mapping, StackObject, Value};

impl Printer<'_, '_> {
    pub(super) fn header(&mut self, function: &Function) -> fmt::Result {
        self.text("name:            ")?;
        self.name_scalar(&function.name)?;
        self.text("\n")?;
        for entry in &function.properties.entries {
            if !has_table(function, &entry.key) && marked(&entry.key).is_none() {
                self.entry(0, &entry.key, &entry.value)?;
            }
        }
        self.table("registers", &function.registers, |printer, register| {
            printer.number("id: ", register.id)?;
            printer.text(", class: ")?;
            printer.name_scalar(&register.class)?;
            printer.flow_entries(", ", &register.other)
        })?;
        self.table("liveins", &function.live_ins, |printer, live_in| {
            write!(printer.out, "reg: '${}'", live_in.register)?;
            live_in
                .virtual_register
                .iter()
                .try_for_each(|register| write!(printer.out, ", virtual-reg: '{register}'"))?;
            unknown_keys(function, "liveins", &live_in.register)
                .try_for_each(|keys| printer.flow_entries(", ", keys))
        })?;
        self.table("fixedStack", &function.fixed_stack, Self::stack_object)?;
        self.table("stack", &function.stack, Self::stack_object)?;
        self.table("callSites", &function.call_sites, |printer, site| {
            write!(printer.out, "bb: {}, offset: {}", site.block, site.offset)?;
            printer.flow_entries(", ", &site.other)
        })?;
        self.table("constants", &function.constants, |printer, constant| {
            printer.number("id: ", constant.id)?;
            if !constant.value.is_empty() {
                printer.text(", value: ")?;
                printer.quoted_scalar(&constant.value)?;
            }
            printer.flow_entries(", ", &constant.other)
        })?;
        function
            .jump_tables
            .iter()
            .try_for_each(|tables| self.jump_tables(function, tables))
    }

    fn table<T>(
        &mut self,
        key: &str,
        rows: &[T],
        write_row: impl Fn(&mut Self, &T) -> fmt::Result,
    ) -> fmt::Result {
        if !rows.is_empty() {
            self.pair(key, ":\n")?;
        }
        rows.iter().try_for_each(|row| {
            self.text("  - { ")?;
            write_row(self, row)?;
            self.text(" }\n")
        })
    }

    fn stack_object(&mut self, object: &StackObject) -> fmt::Result {
        self.number("id: ", object.id)?;
        if let Some(name) = &object.name {
            self.text(", name: ")?;
            self.name_scalar(name)?;
        }
        if let Some(kind) = object.kind {
            self.pair(", type: ", kind.keyword())?;
        }
        if let Some(offset) = object.offset {
            self.number(", offset: ", offset)?;
        }
        if let Some(size) = object.size {
            self.number(", size: ", size)?;
        }
        if let Some(alignment) = object.alignment {
            self.number(", alignment: ", alignment)?;
        }
        self.flow_entries(", ", &object.other)
    }

    fn jump_tables(&mut self, function: &Function, jump: &JumpTables) -> fmt::Result {
        self.text("jumpTable:\n  kind:            ")?;
        self.name_scalar(&jump.kind)?;
        self.text("\n")?;
        for entry in unknown_keys(function, "jumpTable", "").flat_map(|keys| &keys.entries) {
            self.entry(2, &entry.key, &entry.value)?;
        }
        self.text(if jump.tables.is_empty() {
            ""
        } else {
            "  entries:\n"
        })?;
        jump.tables.iter().try_for_each(|table| {
            write!(self.out, "    - {{ id: {}, blocks: [ ", table.id)?;
            self.separated(", ", &table.blocks, |printer, block| {
                write!(printer.out, "'%bb.{block}'")
            })?;
            self.text(" ]")?;
            unknown_keys(function, "jumpTable", table.id)
                .try_for_each(|keys| self.flow_entries(", ", keys))?;
            self.text(" }\n")
        })
    }
}

fn unknown_keys<'a>(
    function: &'a Function,
    table: &str,
    row: impl fmt::Display,
) -> impl Iterator<Item = &'a Mapping> {
    let keys = function.properties.get(&row_key(table, row));
    keys.and_then(Value::as_mapping).into_iter()
}

/// Whether `key` is written from a field of `function` that is not empty.
fn has_table(function: &Function, key: &str) -> bool {
    match key {
        "registers" => !function.registers.is_empty(),
        "liveins" => !function.live_ins.is_empty(),
        "fixedStack" => !function.fixed_stack.is_empty(),
        "stack" => !function.stack.is_empty(),
        "callSites" => !function.call_sites.is_empty(),
        "constants" => !function.constants.is_empty(),
        "jumpTable" => function.jump_tables.is_some(),
        _ => false,
    }
}
