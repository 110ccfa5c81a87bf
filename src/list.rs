//! `mirfuzz list`: the dashboard's list of findings, by cause.

use std::num::NonZero;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mirfuzz_finding::{Mark, Oracle};
use mirfuzz_service::{Cause, Filter, Finding, Harm, Sort, StateFilter, describe_pass};
use serde_json::json;

use crate::output::{self, Status, say};
use crate::store::{self, keyword};
use crate::stored_text::table;
use crate::toolchain;

const EXAMPLES: &str = "\
Examples:
  mirfuzz list
  mirfuzz list coalescer --target aarch64 --since 1d
  mirfuzz list --target riscv --harm wrong-code
  mirfuzz list --state all --json --server https://fuzz.example.org";

/// With twenty triples, a row would not fit any terminal.
const TARGETS_NAMED: usize = 2;

/// List findings, with those of one cause together
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// Words that must all be in the title, pass, oracle, targets or id, or a message of LLVM's
    words: Vec<String>,

    /// `open` is new, confirmed or reported; `all` is all but duplicates [default: open, or all for an id]
    #[arg(long, value_parser = keyword::<StateFilter>())]
    state: Option<StateFilter>,

    #[arg(long, value_parser = oracle())]
    oracle: Option<Oracle>,

    /// Targets and back ends, such as riscv or x86_64,AArch64. Findings are then shown as they are there
    #[arg(long)]
    target: Option<String>,

    /// The pass as LLVM describes it, such as "Register Coalescer", or as -run-pass names it
    #[arg(long)]
    pass: Option<String>,

    /// What it does to LLVM's users
    #[arg(long, value_parser = harm())]
    harm: Option<Harm>,

    /// Only those whose reproducer is in LLVM IR
    #[arg(long)]
    ir: bool,

    /// A mark of credibility that it has
    #[arg(long, value_parser = mark())]
    mark: Option<Mark>,

    /// The id of its cause
    #[arg(long, value_name = "ID")]
    cause: Option<String>,

    /// The id of a build that it fails on
    #[arg(long, value_name = "ID")]
    build: Option<String>,

    /// The id of the run that found it
    #[arg(long, value_name = "ID")]
    run: Option<String>,

    /// First seen since a date, such as 2026-01-31, or within a time, such as 12h
    #[arg(long, value_name = "WHEN", value_parser = since)]
    since: Option<i64>,

    /// Only those that came back after a fix, or that an earlier build passes
    #[arg(long)]
    regression: bool,

    #[arg(long, default_value = "credibility", value_parser = keyword::<Sort>())]
    sort: Sort,

    /// At most this many causes
    #[arg(long, value_name = "N")]
    limit: Option<NonZero<u32>>,

    /// Print the findings as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    store: store::Options,
}

/// Unlike a campaign, the store also knows of panics.
fn oracle() -> impl TypedValueParser<Value = Oracle> {
    let names = Oracle::ALL.iter().map(|oracle| oracle.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Oracle>())
}

fn mark() -> impl TypedValueParser<Value = Mark> {
    let names = [
        "wrong-code",
        "default-options",
        "reached-from-ssa",
        "free-of-undef",
    ];
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value::<Mark>(name.into()))
}

fn harm() -> impl TypedValueParser<Value = Harm> {
    let names = [
        "wrong-code",
        "crash",
        "bad-machine-code",
        "difference",
        "tooling-gap",
    ];
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value::<Harm>(name.into()))
}

fn since(text: &str) -> Result<i64> {
    let within = humantime::parse_duration(text).ok();
    let time = (within.map(|time| SystemTime::now().checked_sub(time).unwrap_or(UNIX_EPOCH)))
        .or(humantime::parse_rfc3339_weak(text).ok())
        .or(humantime::parse_rfc3339_weak(&format!("{text} 00:00:00")).ok())
        .context("expected a date such as 2026-01-31, or a time such as 12h")?;
    Ok(time
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs()
        .cast_signed())
}

impl Options {
    fn filter(&self) -> Filter {
        let mut filter = Filter {
            q: Some(self.words.join(" ")),
            harm: self.harm,
            ir: self.ir.then_some(true),
            oracle: self.oracle,
            target: self.target.clone(),
            pass: self.pass.clone(),
            mark: self.mark,
            cause: self.cause.clone(),
            build: self.build.clone(),
            run: self.run.clone(),
            since: self.since,
            regression: self.regression.then_some(true),
            sort: Some(self.sort),
            limit: self.limit.map(NonZero::get),
            ..Filter::default()
        };
        let usual = if filter.names_finding() {
            StateFilter::All
        } else {
            StateFilter::Open
        };
        filter.state = Some(self.state.unwrap_or(usual));
        filter
    }
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let mut filter = options.filter();
    // A server asks its own LLVM.
    if let (Some(name), None) = (&options.pass, &options.store.server) {
        filter.pass_description = toolchain
            .llvm()
            .ok()
            .and_then(|llvm| describe_pass(&llvm, name));
    }
    let causes = options.store.for_triage()?.causes(&filter)?;
    let findings = Vec::from_iter(causes.iter().flat_map(|cause| &cause.findings));
    if options.json {
        output::print_json(json!({ "findings": findings }))?;
    } else if causes.is_empty() {
        say!("No finding matches.");
    } else {
        let heading = [
            "FINDING", "STATE", "HARM", "ORACLE", "COUNT", "SIZE", "TARGETS", "FAILURE",
        ];
        let rows = causes.iter().flat_map(rows);
        output::print(table([heading.map(String::from)].into_iter().chain(rows)))?;
        say!("Causes: {}. Findings: {}.", causes.len(), findings.len());
    }
    Ok(Status::Clean)
}

/// The other symptoms of a cause are indented under the first.
fn rows(cause: &Cause) -> impl Iterator<Item = [String; 8]> {
    cause.findings.iter().enumerate().map(|(index, finding)| {
        [
            format!("{}{}", if index == 0 { "" } else { "  " }, finding.id),
            finding.state.to_string(),
            format!(
                "{}{}",
                finding.harm,
                if finding.flaky { ", flaky" } else { "" }
            ),
            finding.oracle.to_string(),
            finding.count.to_string(),
            finding
                .instructions
                .map_or("-".to_owned(), |size| size.to_string()),
            targets(finding),
            format!("{}: {}", finding.pass, finding.title),
        ]
    })
}

fn targets(finding: &Finding) -> String {
    let targets = finding.targets_in_order();
    match targets.split_at_checked(TARGETS_NAMED) {
        Some((named, others @ [_, ..])) => format!("{},+{}", named.join(","), others.len()),
        _ => targets.join(","),
    }
}
