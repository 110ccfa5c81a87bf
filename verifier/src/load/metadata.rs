//! Metadata: references to it, expressions written in place, and `machineMetadataNodes`.

use mirfuzz_mir::{Entry, Metadata, Value};

use super::{Loader, Result, refuse};
use crate::error::Place;

impl Loader<'_> {
    pub(super) fn metadata(&self, node: &Metadata, place: &Place) -> Result {
        match node {
            Metadata::Node(id) if self.ir.is_some() && self.metadata_kind(node).is_none() => {
                refuse(
                    place.at_text(format!("!{id}")),
                    format!("use of undefined metadata '!{id}'"),
                )
            }
            Metadata::Node(_) => Ok(()),
            Metadata::Inline(text) if text.starts_with('<') => refuse(
                place.at_text(&**text),
                "expected a metadata node, not the address of one",
            ),
            Metadata::Inline(text) => text
                .strip_prefix("!DIExpression(")
                .map_or(Ok(()), |rest| expression(rest, place)),
        }
    }

    /// Such as `DILocation`, if it is known.
    pub(super) fn metadata_kind<'n>(&'n self, node: &'n Metadata) -> Option<&'n str> {
        match node {
            Metadata::Node(id) if self.own_metadata.contains(id) => Some(""),
            Metadata::Node(id) => self.ir?.0.metadata_kind(*id),
            Metadata::Inline(text) => text.strip_prefix('!')?.split('(').next(),
        }
    }

    /// Reads the rows of `machineMetadataNodes`, such as `!9 = distinct !{!9, !"name"}`.
    pub(super) fn define_metadata(&mut self, entry: &Entry) -> Result {
        let rows = entry
            .value
            .as_sequence()
            .unwrap_or_default()
            .iter()
            .filter_map(Value::as_str);
        let mut references = Vec::new();
        for row in rows {
            let place = Place::from(entry.position).at_text(row);
            match definition(row, &mut references) {
                Ok(id) if self.own_metadata.insert(id) => {}
                Ok(_) => return refuse(place, "Metadata id is already used"),
                Err(message) => return refuse(place, message),
            }
        }
        let place = entry.position.into();
        references
            .into_iter()
            .try_for_each(|id| self.metadata(&Metadata::Node(id), &place))
    }
}

/// The id that `row` defines. The ids of its elements are added to `references`.
fn definition(row: &str, references: &mut Vec<u32>) -> std::result::Result<u32, &'static str> {
    const NODE: &str = "expected a metadata node";
    const ID: &str = "expected metadata id after '!'";
    let (id, tuple) = row
        .strip_prefix('!')
        .ok_or(NODE)?
        .split_once('=')
        .ok_or("expected '='")?;
    let id = id.trim().parse().map_err(|_| ID)?;
    let tuple = tuple.trim().trim_start_matches("distinct").trim_start();
    let elements = tuple
        .strip_prefix('!')
        .ok_or(NODE)?
        .strip_prefix('{')
        .ok_or("expected '{' here")?;
    let elements = elements
        .strip_suffix('}')
        .ok_or("expected end of metadata node")?;
    // Strings may hold commas, so each is cut down to its first quote.
    let elements = elements
        .split('"')
        .step_by(2)
        .collect::<Vec<_>>()
        .join("\"");
    for element in elements
        .split(',')
        .map(str::trim)
        .filter(|element| !element.is_empty())
    {
        match element.strip_prefix('!').ok_or("expected '!' here")? {
            "\"" => {}
            number => references.push(number.parse().map_err(|_| ID)?),
        }
    }
    Ok(id)
}

fn expression(elements: &str, place: &Place) -> Result {
    let elements = elements.trim_end_matches(')').split(',').map(str::trim);
    let is_known = |element: &str| {
        element.is_empty()
            || element.parse::<u64>().is_ok()
            || element.starts_with("DW_OP_")
            || element.starts_with("DW_ATE_")
    };
    match elements.into_iter().find(|element| !is_known(element)) {
        Some(element) => refuse(place.at_text(element), "expected unsigned integer"),
        None => Ok(()),
    }
}
