//! What one campaign found, as a table or as JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use mirfuzz_finding::words::counted;
use mirfuzz_finding::{Crash, Form, Oracle, Signature};
use mirfuzz_harness::{Reach, Tally, Totals};
use mirfuzz_llvm::spending::{Task, Usage};
use mirfuzz_oracle::version::is_fix;
use mirfuzz_service::{Blocks, Receipt, Tested};
use serde_json::json;

use super::tested;
use crate::output;

#[derive(Default)]
pub(super) struct Summary {
    pub(super) seed: u64,
    pub(super) total: Tally,
    pub(super) seconds: f64,
    pub(super) findings: Vec<Found>,
    pub(super) passes: BTreeMap<String, Reach>,
    pub(super) totals: Totals,
    pub(super) tested: Tested,
    /// Why the latest case that was not judged was not.
    pub(super) excuse: Option<String>,
    /// The crashes for which the store has given no receipt.
    pub(super) undelivered: usize,
}

pub(super) struct Found {
    id: String,
    signature: Signature,
    targets: BTreeSet<String>,
    count: u64,
    /// In its smallest reproducer.
    instructions: u32,
    /// The store did not know it, or had it as fixed.
    is_new: bool,
}

impl Summary {
    /// Returns a line to announce it with, if it is the first of its finding.
    pub(super) fn add(&mut self, crash: &Crash, receipt: Option<&Receipt>) -> Option<String> {
        let signature = &crash.failure.signature;
        let known = self
            .findings
            .iter()
            .position(|found| found.signature == *signature);
        let index = known.unwrap_or_else(|| {
            self.findings.push(Found {
                id: signature.id(),
                signature: signature.clone(),
                targets: BTreeSet::new(),
                count: 0,
                instructions: u32::MAX,
                is_new: false,
            });
            self.findings.len() - 1
        });
        let found = &mut self.findings[index];
        found.targets.insert(crash.target.clone());
        for reproducer in &crash.reproducers {
            found.count += u64::from(reproducer.form == Form::Original);
            found.instructions = found.instructions.min(reproducer.instructions);
        }
        if let Some(receipt) = receipt {
            found.id.clone_from(&receipt.finding);
            found.is_new |= receipt.new || receipt.reopened;
        }
        let news = if found.is_new { "new" } else { "seen" };
        known
            .is_none()
            .then(|| format!("{news:<5}{:<8} {signature}", crash.target))
    }

    pub(super) fn add_repeat(&mut self, signature: &Signature) {
        if let Some(found) = self
            .findings
            .iter_mut()
            .find(|found| found.signature == *signature)
        {
            found.count += 1;
        }
    }

    /// The receipt for a crash that had to wait in the spool.
    pub(super) fn add_late(&mut self, receipt: &Receipt) {
        for found in self
            .findings
            .iter_mut()
            .filter(|found| found.id == receipt.finding)
        {
            found.is_new |= receipt.new || receipt.reopened;
        }
    }

    pub(super) fn has_news(&self) -> bool {
        self.findings
            .iter()
            .any(|found| found.is_new && !is_fix(&found.signature))
    }

    /// A run that judged nothing is not clean. Under `--fail-on-new`, nor is one that judged nothing of a
    /// target or under an oracle that was named.
    pub(super) fn require_judged(&self, options: &super::Options) -> anyhow::Result<()> {
        let is_idle = |tally: Option<&Tally>| {
            options.fail_on_new && tally.is_some_and(|tally| tally.judged() == 0)
        };
        let what = if self.total.judged() == 0 && self.findings.is_empty() {
            String::new()
        } else if let Some(oracle) = options
            .oracles
            .iter()
            .find(|oracle| is_idle(self.totals.oracles.get(oracle)))
        {
            format!(" by the `{oracle}` oracle")
        } else if let Some(target) = options
            .targets
            .iter()
            .find(|target| is_idle(self.totals.targets.get(target.name())))
        {
            format!(" for {target}")
        } else if let Some((pass, _)) = self
            .passes
            .iter()
            .find(|(_, reach)| reach.reached == 0 && self.findings.is_empty())
        {
            format!(" that reached {pass}")
        } else if options.fail_on_new
            && (self.tested.patch.as_ref()).is_some_and(Blocks::is_unreached)
        {
            anyhow::bail!(
                "no case reached the patch: give its test as --corpus, and any option that it needs after `--`"
            );
        } else {
            return Ok(());
        };
        match &self.excuse {
            Some(excuse) => {
                anyhow::bail!("no case was judged{what}; the last was passed over: {excuse}")
            }
            None => anyhow::bail!("no case was judged{what}: give the run more time or more cases"),
        }
    }

    /// Each failure with each of its targets.
    pub(super) fn bad_news(&self) -> Vec<(&Signature, &str)> {
        let bad = self
            .findings
            .iter()
            .filter(|found| !is_fix(&found.signature));
        bad.flat_map(|found| {
            found
                .targets
                .iter()
                .map(|target| (&found.signature, &**target))
        })
        .collect()
    }

    pub(super) fn targets(&self) -> BTreeSet<&str> {
        self.totals.targets.keys().map(String::as_str).collect()
    }

    /// Each target that had cases or findings, with its counts and how many findings it has.
    pub(super) fn by_target(&self) -> BTreeMap<&str, (Tally, usize)> {
        let tallies = self
            .totals
            .targets
            .iter()
            .map(|(target, &tally)| (&**target, (tally, 0)));
        let mut counts = BTreeMap::from_iter(tallies);
        for target in self.findings.iter().flat_map(|found| &found.targets) {
            counts.entry(target).or_default().1 += 1;
        }
        counts
    }

    /// The same for each oracle that had cases.
    pub(super) fn by_oracle(&self) -> BTreeMap<&str, (Tally, usize)> {
        let row = |(&oracle, &tally): (&Oracle, &Tally)| {
            let all = self.findings.iter();
            let own = all.filter(|found| found.signature.oracle == oracle);
            (oracle.name(), (tally, own.count()))
        };
        self.totals.oracles.iter().map(row).collect()
    }

    fn table_of_oracles(&self) -> String {
        let heading = ["ORACLE", "CASES", "JUDGED", "FINDINGS"].map(String::from);
        let row = |(oracle, (tally, findings)): (&str, (Tally, usize))| {
            let [cases, judged] = [tally.cases, tally.judged()].map(|count| count.to_string());
            [oracle.to_owned(), cases, judged, findings.to_string()]
        };
        let rows = self.by_oracle().into_iter().map(row);
        output::table(&Vec::from_iter([heading].into_iter().chain(rows))) + "\n"
    }

    fn table_of_targets(&self) -> String {
        let heading = [
            "TARGET", "CASES", "REJECTED", "SKIPPED", "CRASHES", "FINDINGS",
        ]
        .map(String::from);
        let row = |(target, (tally, findings)): (&str, (Tally, usize))| {
            let [cases, rejected, skipped, crashes] =
                [tally.cases, tally.rejected, tally.skipped, tally.crashes]
                    .map(|count| count.to_string());
            [
                target.to_owned(),
                cases,
                rejected,
                skipped,
                crashes,
                findings.to_string(),
            ]
        };
        let rows = self.by_target().into_iter().map(row);
        output::table(&Vec::from_iter([heading].into_iter().chain(rows))) + "\n"
    }

    pub(super) fn headline(&self) -> String {
        let Tally {
            cases,
            rejected,
            crashes,
            ..
        } = self.total;
        let new = self.findings.iter().filter(|found| found.is_new).count();
        format!(
            "{} in {:.0} s ({:.0}/s), {rejected} rejected, {}, {} ({new} new)",
            counted(cases, "case"),
            self.seconds,
            cases as f64 / self.seconds.max(f64::MIN_POSITIVE),
            counted(crashes, "crash"),
            counted(self.findings.len(), "finding"),
        )
    }

    pub(super) fn print(&self, as_json: bool) -> io::Result<()> {
        let mut findings: Vec<&Found> = self.findings.iter().collect();
        findings.sort_by_key(|found| {
            (
                found.signature.oracle,
                &found.signature.pass,
                &found.signature.title,
            )
        });
        match as_json {
            true => output::print_json(self.json(&findings)),
            false => output::print(
                table(&findings)
                    + &self.table_of_targets()
                    + &self.table_of_oracles()
                    + &self.headline()
                    + &self.reach()
                    + "\n"
                    + &tested::as_text(&self.tested),
            ),
        }
    }

    fn reach(&self) -> String {
        let line = |(
            pass,
            Reach {
                reached, changed, ..
            },
        ): (_, &Reach)| {
            format!("\n{pass}: {reached} cases reached it, {changed} were changed")
        };
        self.passes.iter().map(line).collect()
    }

    fn json(&self, findings: &[&Found]) -> String {
        let finding = |found: &&Found| {
            json!({
                "id": found.id,
                "oracle": found.signature.oracle,
                "pass": found.signature.pass,
                "title": found.signature.title,
                "targets": found.targets,
                "count": found.count,
                "instructions": found.instructions,
                "new": found.is_new,
            })
        };
        let reach = |(pass, reach): (_, &Reach)| {
            (
                pass,
                json!({"reached": reach.reached, "changed": reach.changed}),
            )
        };
        let target = |(name, (tally, findings)): (&str, (Tally, usize))| {
            let Tally {
                cases,
                rejected,
                skipped,
                crashes,
                ..
            } = tally;
            let counts = json!({"cases": cases, "rejected": rejected, "skipped": skipped, "crashes": crashes, "findings": findings});
            (name.to_owned(), counts)
        };
        let oracle = |(oracle, (tally, findings)): (_, (Tally, usize))| {
            (
                oracle,
                json!({"cases": tally.cases, "judged": tally.judged(), "findings": findings}),
            )
        };
        let summary = json!({
            "oracles": BTreeMap::from_iter(self.by_oracle().into_iter().map(oracle)),
            "targets": serde_json::Map::from_iter(self.by_target().into_iter().map(target)),
            "passes": BTreeMap::from_iter(self.passes.iter().map(reach)),
            "tested": self.tested.clone().abridged(),
            "cases": self.total.cases,
            "rejected": self.total.rejected,
            "skipped": self.total.skipped,
            "seconds": self.seconds,
            "seed": self.seed,
            "cpu": cpu_seconds(),
            "findings": findings.iter().map(finding).collect::<Vec<_>>(),
        });
        summary.to_string()
    }
}

/// The tasks and `mirfuzz` add up to all of it. `kernel` is a part of those.
fn cpu_seconds() -> BTreeMap<&'static str, f64> {
    let (own, children) = (Usage::own(), Usage::of_children());
    let tasks = Task::ALL.map(|task| (task.name(), task.spent()));
    let others = [
        ("mirfuzz", own.total()),
        ("kernel", own.kernel + children.kernel),
    ];
    let all = tasks.into_iter().chain(others);
    all.map(|(name, time)| (name, time.as_secs_f64())).collect()
}

fn table(findings: &[&Found]) -> String {
    if findings.is_empty() {
        return String::new();
    }
    let row = |found: &&Found| {
        [
            found.id.clone(),
            if found.is_new { "new" } else { "" }.to_owned(),
            found.signature.oracle.to_string(),
            found.count.to_string(),
            found.instructions.to_string(),
            Vec::from_iter(found.targets.iter().map(String::as_str)).join(","),
            format!("{}: {}", found.signature.pass, found.signature.title),
        ]
    };
    let heading = [
        "FINDING", "", "ORACLE", "COUNT", "SIZE", "TARGETS", "FAILURE",
    ]
    .map(String::from);
    let rows: Vec<_> = [heading]
        .into_iter()
        .chain(findings.iter().map(row))
        .collect();
    output::table(&rows) + "\n"
}
