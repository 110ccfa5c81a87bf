use crate::{Name, Type};

/// An attribute, or another keyword that stands beside them, such as a linkage.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// `nounwind`
    Word(Name),
    /// `range(i8 0, 4)`, with the text between the brackets.
    Applied(Name, Name),
    /// `byval(i32)`
    Typed(Name, Type),
    /// `align 8`, `section ".data"` or `cc 10`, with the text after the space.
    Spaced(Name, Name),
    /// `"target-cpu"="znver4"`, without the quotes. The value may be empty.
    Quoted(Name, Name),
}

impl Attribute {
    pub fn key(&self) -> &str {
        let (Attribute::Word(key)
        | Attribute::Applied(key, _)
        | Attribute::Typed(key, _)
        | Attribute::Spaced(key, _)
        | Attribute::Quoted(key, _)) = self;
        key
    }
}

/// Those of a group, such as `#0`, are among them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(pub Vec<Attribute>);

impl Attributes {
    pub fn get(&self, key: &str) -> Option<&Attribute> {
        self.0.iter().rfind(|attribute| attribute.key() == key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn has_any(&self, keys: &[&str]) -> bool {
        self.0
            .iter()
            .any(|attribute| keys.contains(&attribute.key()))
    }

    /// The argument or the value of an attribute, as it is written.
    pub fn value(&self, key: &str) -> Option<&str> {
        match self.get(key)? {
            Attribute::Applied(_, value)
            | Attribute::Spaced(_, value)
            | Attribute::Quoted(_, value) => Some(value),
            Attribute::Word(_) | Attribute::Typed(..) => None,
        }
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        self.value(key)?.parse().ok()
    }

    pub fn ty(&self, key: &str) -> Option<&Type> {
        match self.get(key)? {
            Attribute::Typed(_, ty) => Some(ty),
            _ => None,
        }
    }

    pub fn remove(&mut self, keys: &[&str]) {
        self.0.retain(|attribute| !keys.contains(&attribute.key()));
    }

    #[must_use]
    pub fn only(&self, keep: impl Fn(&str) -> bool) -> Attributes {
        Attributes(
            self.0
                .iter()
                .filter(|one| keep(one.key()))
                .cloned()
                .collect(),
        )
    }
}
