//! Tells a pass which of its sites to cut.

use std::ops::Range;

/// A pass asks once for each site, in an order that does not depend on the answers.
#[derive(Debug)]
pub(crate) struct Picker {
    asked: usize,
    chosen: Range<usize>,
}

impl Picker {
    pub(crate) fn new(chosen: Range<usize>) -> Self {
        Picker { asked: 0, chosen }
    }

    pub(crate) fn all() -> Self {
        Picker::new(0..usize::MAX)
    }

    /// Whether to cut at the next site.
    pub(crate) fn pick(&mut self) -> bool {
        self.asked += 1;
        self.chosen.contains(&(self.asked - 1))
    }

    /// Those of `sites` at which to cut.
    pub(crate) fn among<T>(&mut self, sites: impl IntoIterator<Item = T>) -> Vec<T> {
        sites.into_iter().filter(|_| self.pick()).collect()
    }

    pub(crate) fn asked(&self) -> usize {
        self.asked
    }
}
