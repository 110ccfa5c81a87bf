//! A table of the target, looked up by number or by name.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Index;

use crate::Name;

/// LLVM's own number for a row of a [`Table`] of `T`.
pub struct Id<T>(u32, PhantomData<fn() -> T>);

impl<T> Id<T> {
    pub fn new(index: u32) -> Self {
        Id(index, PhantomData)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

// Derived, these would demand the same of `T`.
impl<T> Copy for Id<T> {}
impl<T> Eq for Id<T> {}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

#[derive(Debug)]
pub struct Table<T> {
    rows: Vec<T>,
    ids: HashMap<Name, Id<T>>,
}

impl<T> Table<T> {
    pub fn new(rows: Vec<T>, name: fn(&T) -> &Name) -> Self {
        let mut ids = HashMap::with_capacity(rows.len());
        for (index, row) in (0..).zip(&rows) {
            ids.entry(name(row).clone()).or_insert(Id::new(index));
        }
        Table { rows, ids }
    }

    pub fn id(&self, name: &str) -> Option<Id<T>> {
        self.ids.get(name).copied()
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.id(name).map(|id| &self[id])
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id<T>, &T)> {
        (0..).map(Id::new).zip(&self.rows)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

impl<T> Index<Id<T>> for Table<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.rows[id.index()]
    }
}
