//! A message of LLVM's that someone has copied out of its log.

use super::{backend, message, subject};
use crate::title::generalize;
use crate::{Oracle, Signature};

impl Signature {
    /// That of a failure with this message, but for the pass. `None` if it does not read as LLVM's.
    pub fn of_pasted(text: &str) -> Option<Signature> {
        // Clang words a fatal error in its own way.
        let text = text.replace("error in backend: ", "LLVM ERROR: ");
        let title = match text.split_once("Bad machine code: ") {
            Some((_, rest)) => generalize(rest.split("***").next()?),
            None => message::abort(&text[text.find("LLVM ERROR: ").unwrap_or(0)..])?,
        };
        let mut title = backend::without_operands(&title).to_owned();
        if let Some(subject) = subject::of(&title, &text, None) {
            title += &format!(" [{subject}]");
        }
        Some(Signature {
            oracle: Oracle::Verifier,
            pass: String::new(),
            title,
        })
    }
}
