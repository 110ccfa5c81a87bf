//! The lines of source that code was compiled from, where a build has debug information.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use addr2line::{Loader, Location};

pub struct Lines(Loader);

/// It displays as `FILE:LINE`, without the folders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: u32,
}

impl<'a> Place<'a> {
    fn of(location: Location<'a>) -> Option<Place<'a>> {
        let (file, line) = (location.file?, location.line?);
        Some(Place { file, line })
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.file.rsplit('/').next().unwrap_or(self.file);
        write!(f, "{name}:{}", self.line)
    }
}

impl Lines {
    /// None if no code at `addresses` has a line.
    pub(super) fn of(path: &Path, addresses: Range<u64>) -> Option<Lines> {
        let lines = Lines(Loader::new(path).ok()?);
        let has_any = lines.within(addresses).next().is_some();
        has_any.then_some(lines)
    }

    /// Each run of instructions that is of one line.
    pub(super) fn within(
        &self,
        addresses: Range<u64>,
    ) -> impl Iterator<Item = (Range<u64>, Place<'_>)> {
        let rows = self.0.find_location_range(addresses.start, addresses.end);
        rows.into_iter()
            .flatten()
            .filter_map(|(start, length, location)| {
                Some((start..start + length, Place::of(location)?))
            })
    }

    /// Where the first of `addresses` that has a line was written, and not the header that it has inlined.
    pub(super) fn place(&self, addresses: Range<u64>) -> Option<Place<'_>> {
        let (row, innermost) = self.within(addresses.clone()).next()?;
        let mut frames = self.0.find_frames(row.start.max(addresses.start)).ok()?;
        let places = std::iter::from_fn(|| frames.next().ok()?);
        let mut places = places.filter_map(|frame| Place::of(frame.location?));
        let own = places.find(|place| !place.file.contains("/include/"));
        Some(own.unwrap_or(innermost))
    }
}
