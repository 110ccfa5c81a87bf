//! One row of a table of bugs, and the findings that may be that bug.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use regex_lite::Regex;
use serde_json::Value;

use crate::store;

pub(crate) struct Bug<'a> {
    name: &'a str,
    targets: Vec<&'a str>,
    is_wrong_code: bool,
    pass: &'a str,
    /// What a reproducer of it has, where the table says.
    holds: Option<Regex>,
    cause: &'a str,
}

impl<'a> Bug<'a> {
    /// The first line names the columns.
    pub(crate) fn all(table: &'a str) -> impl Iterator<Item = Bug<'a>> {
        let mut rows = table.lines().map(|line| Vec::from_iter(line.split('\t')));
        let columns = rows.next().unwrap();
        rows.map(move |row| {
            let cells = HashMap::<_, _>::from_iter(columns.iter().copied().zip(row.clone()));
            Bug {
                name: row[0],
                targets: row[1].split(' ').collect(),
                is_wrong_code: cells["harm"] == "wrong-code",
                pass: cells["pass"],
                holds: cells.get("holds").map(|holds| Regex::new(holds).unwrap()),
                cause: row[row.len() - 1],
            }
        })
    }

    pub(crate) fn may_be(&self, finding: &Value, database: &Path) -> bool {
        let targets = finding["targets"].as_array().unwrap();
        let is_on_target = |target: &&str| targets.contains(&(*target).into());
        let is_alike = match self.is_wrong_code {
            // Wrong code is blamed on a selector or a stretch of passes, where it cannot be cut finer.
            true => finding["harm"] == "wrong-code",
            // `emission` finds a crash of the object writer, and names the stage in place of the pass.
            false if self.pass.ends_with("Assembly Printer") && finding["oracle"] == "emission" => {
                true
            }
            false => finding["pass"] == self.pass,
        };
        let reproducer = || {
            let mut command = store::mirfuzz("repro", database);
            let output = command.arg(finding["id"].as_str().unwrap()).output();
            String::from_utf8(output.unwrap().stdout).unwrap()
        };
        self.targets.iter().any(is_on_target)
            && is_alike
            && (self.holds.as_ref()).is_none_or(|holds| holds.is_match(&reproducer()))
    }
}

impl fmt::Display for Bug<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.name, self.pass, self.cause)
    }
}
