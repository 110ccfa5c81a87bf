//! Shares the storage of names that repeat.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::Name;

const MAX_SLOTS: usize = 1 << 14;
const TEXT_BYTES_PER_SLOT: usize = 16;

/// A direct-mapped cache of names. A collision costs one allocation, so no input can slow it.
pub(super) struct Names {
    slots: Vec<Option<Name>>,
}

impl Names {
    pub(super) fn for_text(text: &str) -> Self {
        let slots = (text.len() / TEXT_BYTES_PER_SLOT)
            .next_power_of_two()
            .min(MAX_SLOTS);
        Self {
            slots: vec![None; slots],
        }
    }

    pub(super) fn get(&mut self, text: &str) -> Name {
        let hash = FixedState::default().hash_one(text);
        let mask = self.slots.len() - 1;
        match &mut self.slots[hash as usize & mask] {
            Some(name) if name == text => name.clone(),
            slot => slot.insert(text.into()).clone(),
        }
    }
}
