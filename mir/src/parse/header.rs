//! Turns a function's YAML keys into its typed tables.

use super::Result;
use super::yaml::{Keys, TextBlock};
use crate::model::unknown::row_key;
use crate::{
    CallSite, Constant, Diagnostic, Entry, Function, FunctionLiveIn, JumpTable, JumpTables,
    Mapping, Name, Operand, Position, Property, Register, RegisterDeclaration, StackObject,
    StackObjectKind, Value,
};

/// The function without its blocks, and the text of its body.
pub(super) fn function(keys: Keys<'_>) -> Result<(Function, Option<TextBlock<'_>>)> {
    let mut row = Row {
        keys: keys.mapping,
        position: keys.position,
    };
    let name = row.required("name")?;
    let mut function = Function::new(text(&name)?);
    function.position = name.position;
    function.comments.header = keys.comments;
    let mut unknown = Mapping::default();
    for entry in row.keys.entries {
        match &*entry.key {
            "body" if entry.value.is_empty() => {}
            "body" => return Err(error(&entry, "expected a block of text, as in 'body: |'")),
            _ if entry.value.is_empty() => function.properties.entries.push(entry),
            "registers" => function.registers = rows(entry, register)?,
            "liveins" => function.live_ins = rows(entry, |row| live_in(row, &mut unknown))?,
            "fixedStack" => function.fixed_stack = rows(entry, stack_object)?,
            "stack" => function.stack = rows(entry, stack_object)?,
            "callSites" => function.call_sites = rows(entry, call_site)?,
            "constants" => function.constants = rows(entry, constant)?,
            "jumpTable" => {
                let row = Row::new(entry.value, entry.position)?;
                function.jump_tables = Some(jump_tables(row, &mut unknown)?);
            }
            key if Property::from_keyword(key).is_some() && entry.value.as_bool().is_none() => {
                return Err(error(&entry, "invalid boolean"));
            }
            _ => function.properties.entries.push(entry),
        }
    }
    unknown.entries.sort_by(|a, b| a.key.cmp(&b.key));
    function.properties.entries.append(&mut unknown.entries);
    Ok((function, keys.body))
}

/// A mapping from which the known keys are taken one by one.
struct Row {
    keys: Mapping,
    position: Position,
}

impl Row {
    fn new(value: Value, position: Position) -> Result<Self> {
        let Value::Mapping(keys) = value else {
            return Err(Diagnostic::new(position, "not a mapping"));
        };
        let position = keys
            .entries
            .first()
            .map_or(position, |first| first.position);
        Ok(Self { keys, position })
    }

    fn take(&mut self, key: &str) -> Option<Entry> {
        let index = self
            .keys
            .entries
            .iter()
            .position(|entry| entry.key == key)?;
        Some(self.keys.entries.remove(index))
    }

    fn required(&mut self, key: &str) -> Result<Entry> {
        self.take(key)
            .ok_or_else(|| Diagnostic::new(self.position, format!("missing required key '{key}'")))
    }

    /// The value of `key`, unless it is absent or empty.
    fn optional<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&Entry) -> Result<T>,
    ) -> Result<Option<T>> {
        self.take(key)
            .filter(|entry| !entry.value.is_empty())
            .as_ref()
            .map(read)
            .transpose()
    }

    fn id(&mut self) -> Result<u32> {
        let entry = self.required("id")?;
        self.position = entry.position;
        number(&entry)
    }

    fn rest(mut self) -> Mapping {
        self.keys.entries.shrink_to_fit();
        self.keys
    }

    /// For the rows that have no place of their own for other keys.
    fn finish(self, key: Name, unknown: &mut Mapping) -> Position {
        if !self.keys.entries.is_empty() {
            unknown.set(&key, self.keys);
        }
        self.position
    }
}

fn error(entry: &Entry, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(entry.position, message)
}

fn text(entry: &Entry) -> Result<Name> {
    match &entry.value {
        Value::Plain(text) | Value::Quoted(text) => Ok(text.clone()),
        _ => Err(error(entry, "unexpected scalar")),
    }
}

fn number<T: TryFrom<i128>>(entry: &Entry) -> Result<T> {
    entry
        .value
        .as_integer()
        .ok_or_else(|| error(entry, "invalid number"))
}

fn items(entry: Entry) -> Result<Vec<Value>> {
    match entry.value {
        Value::Sequence(items) => Ok(items),
        value if value.is_empty() => Ok(Vec::new()),
        _ => Err(Diagnostic::new(entry.position, "not a sequence")),
    }
}

fn rows<T>(entry: Entry, mut read: impl FnMut(Row) -> Result<T>) -> Result<Vec<T>> {
    let position = entry.position;
    let items = items(entry)?;
    let mut rows = Vec::with_capacity(items.len());
    for item in items {
        rows.push(read(Row::new(item, position)?)?);
    }
    Ok(rows)
}

fn register_in(entry: &Entry) -> Option<Register> {
    let operand: Operand = entry.value.as_str()?.parse().ok()?;
    Some(operand.as_register()?.register.clone())
}

fn register(mut row: Row) -> Result<RegisterDeclaration> {
    let id = row.id()?;
    let class = text(&row.required("class")?)?;
    Ok(RegisterDeclaration {
        id,
        class,
        position: row.position,
        other: row.rest(),
    })
}

fn live_in(mut row: Row, unknown: &mut Mapping) -> Result<FunctionLiveIn> {
    let entry = row.required("reg")?;
    let Some(Register::Physical(register)) = register_in(&entry) else {
        return Err(error(&entry, "expected a named register"));
    };
    let virtual_register = row.optional("virtual-reg", |entry| {
        register_in(entry)
            .filter(Register::is_virtual)
            .ok_or_else(|| error(entry, "expected a virtual register"))
    })?;
    Ok(FunctionLiveIn {
        position: row.finish(row_key("liveins", &register), unknown),
        register,
        virtual_register,
    })
}

fn stack_object(mut row: Row) -> Result<StackObject> {
    // An unknown type stays among the other keys, where the printer finds it.
    let word = row.keys.entry("type").map(text).transpose()?;
    let kind = word.as_deref().and_then(StackObjectKind::from_keyword);
    if kind.is_some() || word.is_some_and(|word| word.is_empty()) {
        row.take("type");
    }
    Ok(StackObject {
        id: row.id()?,
        name: row.optional("name", text)?,
        kind,
        offset: row.optional("offset", number)?,
        size: row.optional("size", number)?,
        alignment: row.optional("alignment", number)?,
        position: row.position,
        other: row.rest(),
    })
}

fn call_site(mut row: Row) -> Result<CallSite> {
    let block = number(&row.required("bb")?)?;
    let offset = number(&row.required("offset")?)?;
    Ok(CallSite {
        block,
        offset,
        position: row.position,
        other: row.rest(),
    })
}

fn constant(mut row: Row) -> Result<Constant> {
    let id = row.id()?;
    let value = row.optional("value", text)?.unwrap_or_default();
    Ok(Constant {
        id,
        value,
        position: row.position,
        other: row.rest(),
    })
}

fn jump_tables(mut row: Row, unknown: &mut Mapping) -> Result<JumpTables> {
    let kind = text(&row.required("kind")?)?;
    let tables = row
        .take("entries")
        .map(|entry| rows(entry, |row| jump_table(row, unknown)))
        .transpose()?
        .unwrap_or_default();
    row.finish(row_key("jumpTable", ""), unknown);
    Ok(JumpTables { kind, tables })
}

fn jump_table(mut row: Row, unknown: &mut Mapping) -> Result<JumpTable> {
    let id = row.id()?;
    let mut blocks = Vec::new();
    if let Some(entry) = row.take("blocks") {
        let not_a_block = error(&entry, "expected a machine basic block reference");
        let block = |item: &Value| item.as_str()?.parse::<Operand>().ok()?.as_block();
        blocks = items(entry)?
            .iter()
            .map(block)
            .collect::<Option<_>>()
            .ok_or(not_a_block)?;
    }
    Ok(JumpTable {
        id,
        blocks,
        position: row.finish(row_key("jumpTable", id), unknown),
    })
}
