//! Merges an idiom's stack objects, constants and jump tables into those of the function.

use std::collections::HashMap;

use mirfuzz_mir::{Constant, Function, JumpTable, JumpTables, StackObject, StackSlot, Value};

use super::Builder;

/// How often an idiom uses an object that is there already.
const SHARED_OBJECT: f64 = 0.5;

pub(super) struct Tables {
    pub(super) slots: HashMap<StackSlot, StackSlot>,
    pub(super) constants: HashMap<u32, u32>,
    pub(super) first_jump_table: u32,
}

impl Builder<'_> {
    pub(super) fn add_tables(&mut self, idiom: &Function, label: impl Fn(u32) -> u32) -> Tables {
        self.merge_frame_info(idiom);
        let mut slots = HashMap::new();
        let has_lifetime = idiom
            .instructions()
            .any(|instruction| instruction.opcode == "LIFETIME_START");
        for object in &idiom.stack {
            slots.insert(
                StackSlot::Ordinary(object.id),
                StackSlot::Ordinary(self.add_object(object, has_lifetime)),
            );
        }
        for object in &idiom.fixed_stack {
            let id = find_or_add(&mut self.function.fixed_stack, |id| StackObject {
                id,
                ..object.clone()
            });
            slots.insert(StackSlot::Fixed(object.id), StackSlot::Fixed(id));
        }
        let constants = idiom.constants.iter().map(|constant| {
            (
                constant.id,
                find_or_add(&mut self.function.constants, |id| Constant {
                    id,
                    ..constant.clone()
                }),
            )
        });
        let constants = constants.collect();
        let first_jump_table = self
            .function
            .jump_tables
            .as_ref()
            .map_or(0, |known| known.tables.len() as u32);
        if let Some(JumpTables { kind, tables }) = &idiom.jump_tables {
            let known = self.function.jump_tables.get_or_insert_default();
            known.kind = kind.clone();
            known.tables.extend(tables.iter().map(|table| JumpTable {
                id: first_jump_table + table.id,
                blocks: table.blocks.iter().copied().map(&label).collect(),
                ..JumpTable::default()
            }));
        }
        Tables {
            slots,
            constants,
            first_jump_table,
        }
    }

    /// An object with a lifetime gets a name, since `stack-coloring` needs the alloca of that name.
    fn add_object(&mut self, object: &StackObject, has_lifetime: bool) -> u32 {
        let stack = &mut self.function.stack;
        if !has_lifetime && self.dice.chance(SHARED_OBJECT) {
            return find_or_add(stack, |id| StackObject {
                id,
                ..object.clone()
            });
        }
        let id = stack.len() as u32;
        let name = has_lifetime.then(|| format!("s{id}").into());
        stack.push(StackObject {
            id,
            name,
            ..object.clone()
        });
        id
    }

    /// What selection records of a frame are flags that any instruction may set, and maxima.
    fn merge_frame_info(&mut self, idiom: &Function) {
        let info = idiom
            .properties
            .get("frameInfo")
            .and_then(Value::as_mapping);
        for entry in info.iter().flat_map(|info| &info.entries) {
            let known = self.function.properties.get_in("frameInfo", &entry.key);
            if known.is_none_or(|known| known.as_integer::<u64>() < entry.value.as_integer()) {
                self.function
                    .properties
                    .set_in("frameInfo", &entry.key, entry.value.clone());
            }
        }
    }
}

/// The id of the row that `with_id` describes, in a table whose ids are its indices.
fn find_or_add<T: PartialEq>(table: &mut Vec<T>, with_id: impl Fn(u32) -> T) -> u32 {
    let count = table.len() as u32;
    (0..count)
        .find(|&id| table[id as usize] == with_id(id))
        .unwrap_or_else(|| {
            table.push(with_id(count));
            count
        })
}
