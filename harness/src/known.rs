//! The failures that a project lives with, as a text file for version control.
//!
//! Each line is `TARGET ID` and then words for people. A comment starts with `#`, and stays above
//! the line that follows it. What comes before the first blank line heads the file.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use mirfuzz_finding::{Signature, script};

const ID_DIGITS: usize = 12;
const HEADING: &str =
    "# Failures that mirfuzz does not count as new: TARGET ID ORACLE: PASS: TITLE\n\n";

/// It displays as the sorted file.
#[derive(Clone, Debug)]
pub struct Known {
    heading: String,
    /// By target and id.
    entries: BTreeMap<(String, String), Entry>,
    trailer: String,
}

#[derive(Clone, Debug, Default)]
struct Entry {
    comments: String,
    line: String,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a target and the {ID_DIGITS} digits of a finding's id")]
pub struct MalformedLine {
    /// From 1.
    pub number: usize,
}

impl Default for Known {
    fn default() -> Known {
        Known {
            heading: HEADING.to_owned(),
            entries: BTreeMap::new(),
            trailer: String::new(),
        }
    }
}

impl FromStr for Known {
    type Err = MalformedLine;

    fn from_str(text: &str) -> Result<Known, MalformedLine> {
        let (mut heading, mut comments) = (String::new(), String::new());
        let mut entries = BTreeMap::<_, Entry>::new();
        for (index, line) in script::lines(text).map(str::trim).enumerate() {
            let is_id = |id: &str| {
                id.len() == ID_DIGITS && id.bytes().all(|digit| digit.is_ascii_hexdigit())
            };
            match Vec::from_iter(line.split_whitespace().take(2))[..] {
                [] if entries.is_empty() && !comments.is_empty() => {
                    heading += &(std::mem::take(&mut comments) + "\n")
                }
                [] => {}
                [first, ..] if first.starts_with('#') => comments += &format!("{line}\n"),
                [target, id] if is_id(id) => {
                    let entry = entries
                        .entry((target.to_owned(), id.to_lowercase()))
                        .or_default();
                    entry.comments += &std::mem::take(&mut comments);
                    line.clone_into(&mut entry.line);
                }
                _ => return Err(MalformedLine { number: index + 1 }),
            }
        }
        if entries.is_empty() && !comments.is_empty() {
            heading += &(std::mem::take(&mut comments) + "\n");
        }
        Ok(Known {
            heading,
            entries,
            trailer: comments,
        })
    }
}

impl Entry {
    /// As its words for people give it.
    fn signature(&self) -> Option<Signature> {
        let mut parts = self.line.splitn(3, ' ').nth(2)?.splitn(3, ": ");
        Some(Signature {
            oracle: parts.next()?.parse().ok()?,
            pass: parts.next()?.to_owned(),
            title: parts.next()?.to_owned(),
        })
    }
}

impl Known {
    pub fn has(&self, signature: &Signature, target: &str) -> bool {
        self.id_for(signature, target).is_some()
    }

    /// The id on the line that covers a failure: its own, or the one that an earlier release gave it.
    pub fn id_for(&self, signature: &Signature, target: &str) -> Option<&str> {
        let own = self
            .entries
            .get_key_value(&(target.to_owned(), signature.id()));
        let without_subject = Signature {
            title: signature.message().to_owned(),
            ..signature.clone()
        }
        .id();
        let older = || {
            self.entries.iter().find(|((own, id), entry)| {
                own == target
                    && (*id == without_subject
                        || entry
                            .signature()
                            .is_some_and(|older| signature.refines(&older)))
            })
        };
        own.or_else(older).map(|((_, id), _)| &**id)
    }

    /// Adds the failures that were `seen`, and returns how many were not covered. A line of an earlier
    /// release gives way to exact ones, and they keep its comments.
    pub fn update(&mut self, seen: &[(&Signature, &str)]) -> usize {
        let covering = Vec::from_iter(
            seen.iter()
                .map(|(signature, target)| self.id_for(signature, target).map(str::to_owned)),
        );
        let mut added = 0;
        for (&(signature, target), id) in seen.iter().zip(covering) {
            let older = id.as_ref().filter(|id| **id != signature.id());
            let older = older.and_then(|id| self.entries.remove(&(target.to_owned(), id.clone())));
            added += usize::from(
                self.add(signature, target, older.unwrap_or_default().comments) && id.is_none(),
            );
        }
        added
    }

    /// Returns whether it was not there yet.
    fn add(&mut self, signature: &Signature, target: &str, comments: String) -> bool {
        let id = signature.id();
        let is_new = !self.entries.contains_key(&(target.to_owned(), id.clone()));
        let line = format!("{target} {id} {signature}").replace(char::is_control, " ");

        self.entries
            .entry((target.to_owned(), id))
            .or_insert(Entry { comments, line });
        is_new
    }

    /// The target, the id and the line of each entry.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.entries
            .iter()
            .map(|((target, id), entry)| (&**target, &**id, &*entry.line))
    }
}

impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.heading)?;
        for Entry { comments, line } in self.entries.values() {
            writeln!(f, "{comments}{line}")?;
        }
        f.write_str(&self.trailer)
    }
}

#[cfg(test)]
mod tests {
    use mirfuzz_finding::Oracle;

    use super::*;

    const FILE: &str =
        "# Ours\n\n# Reported\nx86_64 00000000000b verifier: B: b\naarch64 00000000000a\n# Last\n";

    #[test]
    fn sorting_keeps_each_comment_above_its_line() {
        let sorted = "# Ours\n\naarch64 00000000000a\n# Reported\nx86_64 00000000000b verifier: B: b\n# Last\n";
        let on_windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n").trim_end());
        for text in [FILE, &on_windows, &FILE.replace('\n', "\r"), sorted] {
            assert_eq!(text.parse::<Known>().unwrap().to_string(), sorted);
        }
    }

    #[test]
    fn a_failure_on_one_target_hides_none_on_another() {
        let (mut known, signature) = (Known::default(), Signature::new(Oracle::Verifier, "P", "t"));
        assert_eq!(known.update(&[(&signature, "aarch64"); 2]), 1);
        let known: Known = known.to_string().parse().unwrap();
        assert!(known.has(&signature, "aarch64") && !known.has(&signature, "x86_64"));
    }

    #[test]
    fn a_line_of_an_earlier_release_covers_its_bug_until_an_update_makes_it_exact() {
        let signature = |title| Signature::new(Oracle::Verifier, "P", title);
        let titled = |title: &str| Signature {
            title: title.to_owned(),
            ..signature("")
        };
        let (load, nand, named) = (
            titled("Cannot select [load]"),
            titled("Cannot select [nand]"),
            titled("stray in NAME"),
        );
        let old = [signature("Cannot select"), signature("stray in first")];
        let mut known: Known = format!(
            "# Why\nbpf {}\nbpf {} {}\n",
            old[0].id(),
            old[1].id(),
            old[1]
        )
        .parse()
        .unwrap();
        assert!(known.has(&load, "bpf") && known.has(&named, "bpf") && !known.has(&load, "arm"));
        assert_eq!(known.update(&[(&load, "bpf")]), 0);
        assert!(known.has(&load, "bpf") && !known.has(&nand, "bpf"));
        assert!(
            known
                .to_string()
                .contains(&format!("# Why\nbpf {}", load.id()))
        );
    }

    #[test]
    fn a_line_without_an_id_is_named() {
        assert_eq!("\naarch64 oops\n".parse::<Known>().unwrap_err().number, 2);
    }
}
