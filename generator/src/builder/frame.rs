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
        self.merge_properties(idiom);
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
        let constants = idiom.constants.iter();
        let constants = constants.map(|constant| (constant.id, self.add_constant(constant)));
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

    /// LLVM shares one entry among constants with the same bits, whatever their types, and its parser
    /// then leaves operands that point past the pool. So a function gets one constant of each size.
    fn add_constant(&mut self, constant: &Constant) -> u32 {
        let pool = &mut self.function.constants;
        let id = pool.len() as u32;
        let same_size = pool.iter_mut().find(|known| bits(known) == bits(constant));
        let Some(known) = same_size else {
            pool.push(Constant {
                id,
                ..constant.clone()
            });
            return id;
        };
        let alignment = |constant: &Constant| constant.other.get("alignment")?.as_integer::<u64>();
        if alignment(known) < alignment(constant) {
            known.other.clone_from(&constant.other);
        }
        known.id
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

    /// What selection records of a function are flags that any instruction may set, and maxima.
    fn merge_properties(&mut self, idiom: &Function) {
        let own = &mut self.function.properties;
        for section in &idiom.properties.entries {
            let Some(entries) = section.value.as_mapping().map(|inner| &inner.entries) else {
                own.set(&section.key, section.value.clone());
                continue;
            };
            for entry in entries {
                let size = |value: &Value| value.as_integer::<u64>();
                let known = own.get_in(&section.key, &entry.key);
                let is_usual =
                    self.shell.properties.get_in(&section.key, &entry.key) == Some(&entry.value);
                if !is_usual && known.is_none_or(|known| size(known) <= size(&entry.value)) {
                    own.set_in(&section.key, &entry.key, entry.value.clone());
                }
            }
        }
    }
}

/// The size of a constant that starts with its type, such as `double` or `<4 x i32>`.
fn bits(constant: &Constant) -> Option<u32> {
    let mut words = constant.value.split([' ', '<', '>', '[', ']']);
    let mut lanes = 1;
    words.find_map(|word| {
        lanes *= word.parse().unwrap_or(1);
        let element = match word {
            "half" | "bfloat" => 16,
            "float" => 32,
            "double" => 64,
            "x86_fp80" => 80,
            "fp128" | "ppc_fp128" => 128,
            _ => word.strip_prefix('i')?.parse().ok()?,
        };
        Some(lanes * element)
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_has_the_size_of_its_type() {
        let size = |value: &str| {
            bits(&Constant {
                value: value.into(),
                ..Constant::default()
            })
        };
        assert_eq!(size("double 1.0"), Some(64));
        assert_eq!(size("<2 x i64> splat (i64 1)"), Some(128));
        assert_eq!(size("[2 x <4 x float>] zeroinitializer"), Some(256));
    }
}
