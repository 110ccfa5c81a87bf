//! What the verifier reports, and where.

use std::borrow::Cow;

use mirfuzz_mir::{Diagnostic, Position};

/// The part of LLVM that a rule belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The MIR parser, once it knows the target and the IR.
    Parser,
    /// The machine verifier.
    Verifier,
    /// None, or the machine verifier only when it has live intervals.
    Strict,
}

/// One broken rule. It displays as its message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub origin: Origin,
    /// In LLVM's words, where LLVM has the rule.
    pub message: Cow<'static, str>,
    /// The registers, types or blocks that the message is about.
    pub note: Option<String>,
    place: Place,
}

impl Error {
    pub(crate) fn new(
        origin: Origin,
        place: impl Into<Place>,
        message: impl Into<Cow<'static, str>>,
    ) -> Error {
        Error {
            origin,
            message: message.into(),
            note: None,
            place: place.into(),
        }
    }

    pub(crate) fn note(&mut self, note: String) {
        self.note = Some(note);
    }

    /// Where the instruction, block or key at fault starts.
    pub fn position(&self) -> Position {
        self.place.position
    }

    /// The error at its exact column in `source`, the text that the function was read from.
    pub fn diagnostic(&self, source: &str) -> Diagnostic {
        let Place {
            position,
            operand,
            text,
        } = &self.place;
        let start = operand
            .and_then(|index| position.of_operand(index, source))
            .unwrap_or(*position);
        let exact = text.as_ref().and_then(|text| start.of_next(text, source));
        Diagnostic::new(exact.unwrap_or(start), &*self.message)
    }
}

/// The model keeps positions down to the instruction. The rest is found again in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    position: Position,
    /// The index of an operand as written.
    operand: Option<usize>,
    /// What stands at the very place, which is at or after the others.
    text: Option<String>,
}

impl Place {
    pub(crate) fn operand(position: Position, index: usize) -> Place {
        Place {
            operand: Some(index),
            ..position.into()
        }
    }

    pub(crate) fn at_text(&self, text: impl Into<String>) -> Place {
        Place {
            text: Some(text.into()),
            ..self.clone()
        }
    }
}

impl From<Position> for Place {
    fn from(position: Position) -> Place {
        Place {
            position,
            operand: None,
            text: None,
        }
    }
}

/// The errors of one function so far.
pub(crate) struct Report {
    origin: Origin,
    errors: Vec<Error>,
}

impl Report {
    pub(crate) fn new(origin: Origin) -> Report {
        Report {
            origin,
            errors: Vec::new(),
        }
    }

    pub(crate) fn add(
        &mut self,
        place: impl Into<Place>,
        message: impl Into<Cow<'static, str>>,
    ) -> &mut Error {
        self.errors
            .push_mut(Error::new(self.origin, place, message))
    }

    pub(crate) fn require(&mut self, holds: bool, place: impl Into<Place>, message: &'static str) {
        if !holds {
            self.add(place, message);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.errors.is_empty()
    }

    pub(crate) fn into_errors(mut self) -> Vec<Error> {
        self.errors
            .sort_by_key(|error| (error.place.position.line, error.place.operand));
        self.errors
    }
}
