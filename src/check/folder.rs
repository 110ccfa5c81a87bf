//! `check` on many files: in parallel, and with one entry for each finding.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use mirfuzz_cases::Unfit;
use mirfuzz_finding::words::counted;
use mirfuzz_finding::{Failure, Oracle, Signature, script};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{Checked, Checker};
use crate::output::say;
use crate::progress::Counter;
use crate::{files, output};

/// The files that the table names for each finding. JSON has all.
const FILES_SHOWN: usize = 3;

#[derive(Default)]
struct Results {
    checked: Vec<Checked>,
    /// Files that are not meant to be checked.
    skipped: usize,
    /// `RUN:` lines after the first.
    left_out: usize,
    /// Why each command that could not be checked could not.
    errors: Vec<String>,
}

/// The files that have one failure.
#[derive(Default)]
struct Group<'a> {
    files: BTreeSet<&'a str>,
    targets: BTreeSet<&'a str>,
    is_new: bool,
}

type Groups<'a> = BTreeMap<&'a Signature, Group<'a>>;

/// Also returns whether a file that was named, or every file, could not be checked.
pub(super) fn check(checker: &Checker<'_>, paths: &[PathBuf]) -> Result<(Vec<Checked>, bool)> {
    let files = tests_under(paths)?;
    let counter = Counter::new(files.len(), "files");
    let each = files.par_iter().with_max_len(1).map(|path| {
        let results = one(checker, path, paths.contains(path));
        counter.one_more();
        results
    });
    let each: Result<Vec<_>> = each.collect();
    drop(counter);

    let (mut all, mut has_trouble) = (Results::default(), false);
    for (path, results) in files.iter().zip(each?) {
        has_trouble |= paths.contains(path) && !results.errors.is_empty();
        all.checked.extend(results.checked);
        all.errors.extend(results.errors);
        all.skipped += results.skipped;
        all.left_out += results.left_out;
    }
    let findings = grouped(checker, &all.checked, |one| {
        one.inspection.failures().collect()
    });
    let notes = grouped(checker, &all.checked, |one| {
        one.inspection.notes().collect()
    });
    if checker.options.json {
        output::print_json(as_json(&all, files.len(), &findings, &notes))?;
    } else {
        all.errors.iter().for_each(|error| say!("{error}"));
        output::print(as_text(&all, files.len(), &findings, &notes))?;
    }
    if all.left_out > 0 {
        say!(
            "note: {} later RUN: lines were left out; --all-run-lines checks them",
            all.left_out
        );
    }
    has_trouble |= all.checked.is_empty();
    Ok((all.checked, has_trouble))
}

fn tests_under(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files = files::under(paths, files::is_mir_or_ir)?;
    ensure!(
        !files.is_empty(),
        "there is no .mir or .ll file in {}",
        paths[0].display()
    );
    Ok(files)
}

fn one(checker: &Checker<'_>, path: &Path, is_named: bool) -> Result<Results> {
    let mut results = Results::default();
    let planned = checker
        .read(path)
        .and_then(|source| Ok((checker.commands(&source)?, source)));
    match planned {
        Ok((_, source)) if !is_named && script::is_meant_to_fail(&source.text) => {
            results.skipped = 1
        }
        Err(error)
            if !is_named
                && matches!(
                    output::unfit(&error),
                    Some(Unfit::NoCommand { .. } | Unfit::Empty { .. })
                ) =>
        {
            results.skipped = 1
        }
        Err(error) => results.errors.push(complaint(path, error)?),
        Ok(((commands, others), source)) => {
            results.left_out = others;
            for command in commands {
                match checker.command(&source, command, &mut ()) {
                    Ok(checked) => results.checked.push(checked),
                    Err(error) => results.errors.push(complaint(path, error)?),
                }
            }
        }
    }
    Ok(results)
}

/// One line that names the file, unless the error is about more than that file.
fn complaint(path: &Path, error: anyhow::Error) -> Result<String> {
    if output::is_located(&error) {
        return Ok(error.to_string());
    }
    match output::ends_everything(&error) {
        true => Err(error),
        false => Ok(format!("{}: error: {error}", path.display())),
    }
}

fn grouped<'a>(
    checker: &Checker<'_>,
    checked: &'a [Checked],
    failures: fn(&Checked) -> Vec<&Failure>,
) -> Groups<'a> {
    let mut groups = Groups::new();
    for one in checked {
        for failure in failures(one) {
            let group = groups.entry(&failure.signature).or_default();
            group.files.insert(&one.name);
            group.targets.insert(&one.target);
            group.is_new |= !checker.knows(failure, &one.target);
        }
    }
    groups
}

fn as_text(all: &Results, files: usize, findings: &Groups<'_>, notes: &Groups<'_>) -> String {
    let mut text = String::new();
    if !findings.is_empty() {
        text += "FINDING              FILES  FAILURE\n";
    }
    for (signature, group) in findings {
        let (id, count) = (signature.id(), group.files.len());
        let state = if group.is_new { "" } else { "known" };
        text += &format!("{id}  {state:5}  {count:5}  {signature}\n");
        let more = (count > FILES_SHOWN).then(|| format!("and {} more", count - FILES_SHOWN));
        let names = group
            .files
            .iter()
            .take(FILES_SHOWN)
            .copied()
            .chain(more.as_deref());
        text.extend(names.map(|name| format!("{:30}{name}\n", "")));
    }
    for (signature, group) in notes {
        text += &format!(
            "note: {}, which changes no code ({})\n",
            signature.title,
            counted(group.files.len(), "file")
        );
    }
    let failing = BTreeSet::from_iter(findings.values().flat_map(|group| &group.files));
    text + &format!(
        "{}: {} fail, with {}; {} skipped as tests of errors or of other tools; {} could not be checked\n",
        counted(files, "file"),
        failing.len(),
        counted(findings.len(), "finding"),
        all.skipped,
        all.errors.len(),
    )
}

fn as_json(all: &Results, files: usize, findings: &Groups<'_>, notes: &Groups<'_>) -> Value {
    let described = |(signature, group): (&&Signature, &Group<'_>)| {
        json!({
            "id": signature.id(), "oracle": signature.oracle, "pass": signature.pass, "title": signature.title,
            "targets": group.targets, "files": group.files, "known": !group.is_new,
        })
    };
    json!({
        "files": files,
        "skipped": all.skipped,
        "errors": all.errors,
        "findings": Vec::from_iter(findings.iter().map(described)),
        "notes": Vec::from_iter(notes.iter().map(described)),
        "oracles": by_oracle(&all.checked),
    })
}

/// How many commands each oracle has judged, and the files that it has skipped for each reason.
fn by_oracle(checked: &[Checked]) -> Value {
    let mut all = BTreeMap::<Oracle, (usize, BTreeMap<String, Vec<&str>>)>::new();
    for one in checked {
        for result in &one.inspection.results {
            let (judged, skipped) = all.entry(result.oracle).or_default();
            match result.judgement.excuse() {
                Some(reason) => skipped.entry(reason).or_default().push(&one.name),
                None => *judged += 1,
            }
        }
    }
    let rows = all.into_iter().map(|(oracle, (judged, skipped))| {
        (
            oracle.to_string(),
            json!({"judged": judged, "skipped": skipped}),
        )
    });
    Value::Object(rows.collect())
}
