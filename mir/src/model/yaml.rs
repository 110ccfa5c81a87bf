//! The YAML that the model keeps without interpreting it.

use super::{Name, Position};

/// A YAML value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A scalar without quotes. The empty one is a key with no value.
    Plain(Name),
    /// A scalar in quotes or in a block, unescaped.
    Quoted(Name),
    Sequence(Vec<Value>),
    Mapping(Mapping),
}

impl Value {
    /// The text of a scalar.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Plain(text) | Self::Quoted(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.as_str()? {
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "y" | "Y" | "on" | "On" | "ON" => {
                Some(true)
            }
            "false" | "False" | "FALSE" | "no" | "No" | "NO" | "n" | "N" | "off" | "Off"
            | "OFF" => Some(false),
            _ => None,
        }
    }

    /// A decimal or hexadecimal integer, if it fits `T`.
    pub fn as_integer<T: TryFrom<i128>>(&self) -> Option<T> {
        let text = self.as_str()?;
        let wide = match text.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => text.parse(),
        };
        wide.ok()?.try_into().ok()
    }

    pub fn as_sequence(&self) -> Option<&[Value]> {
        match self {
            Self::Sequence(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_mapping(&self) -> Option<&Mapping> {
        match self {
            Self::Mapping(mapping) => Some(mapping),
            _ => None,
        }
    }

    /// Whether this is `''`, `[]`, `{}` or nothing at all.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Plain(text) | Self::Quoted(text) => text.is_empty(),
            Self::Sequence(items) => items.is_empty(),
            Self::Mapping(mapping) => mapping.entries.is_empty(),
        }
    }
}

macro_rules! plain_from {
    ($($type:ty),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::Plain(value.to_string().into())
            }
        }
    )*};
}
plain_from!(bool, i32, u32, i64, u64);

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Quoted(text.into())
    }
}

impl From<Mapping> for Value {
    fn from(mapping: Mapping) -> Self {
        Self::Mapping(mapping)
    }
}

/// A key and its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: Name,
    pub value: Value,
    /// Of the value.
    pub position: Position,
}

/// YAML keys, in the order written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mapping {
    pub entries: Vec<Entry>,
}

impl Mapping {
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let entry = self.entries.iter_mut().find(|entry| entry.key == key)?;
        Some(&mut entry.value)
    }

    /// Replaces the value of `key`, or adds the key at the end.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        match self.get_mut(key) {
            Some(old) => *old = value,
            None => self.entries.push(Entry {
                key: key.into(),
                value,
                position: Position::default(),
            }),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let index = self.entries.iter().position(|entry| entry.key == key)?;
        Some(self.entries.remove(index).value)
    }

    /// The value of `key` in the mapping under `section`, as in `frameInfo` and `hasCalls`.
    pub fn get_in(&self, section: &str, key: &str) -> Option<&Value> {
        self.get(section)?.as_mapping()?.get(key)
    }

    /// Sets `key` in the mapping under `section`, which is added if it is missing.
    pub fn set_in(&mut self, section: &str, key: &str, value: impl Into<Value>) {
        if let Some(Value::Mapping(inner)) = self.get_mut(section) {
            inner.set(key, value);
        } else {
            let mut inner = Self::default();
            inner.set(key, value);
            self.set(section, inner);
        }
    }
}
