//! What a nightly run did. It displays as Markdown.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

use mirfuzz_oracle::version::is_fix;
use mirfuzz_service::{Finding, Statistics};

use crate::Tally;
use crate::guided::{FuzzTarget, Progress};
use crate::import::Found;

type Tallies<'a> = BTreeMap<&'a str, Tally>;

#[derive(Default)]
pub struct Report {
    pub(super) llvm: String,
    /// Why there was no coverage.
    pub(super) unguided: Option<String>,
    pub(super) turns: Vec<Turn>,
    pub(super) findings: Vec<Found>,
    /// Crashes of a worker that did not fail when they were imported.
    pub(super) unrepeated: Vec<PathBuf>,
    pub(super) retested: Option<usize>,
    pub(super) fixed: Vec<Finding>,
    /// What makes the run a broken one.
    pub problems: Vec<String>,
}

/// The time that one fuzz target had.
pub(super) struct Turn {
    target: FuzzTarget,
    workers: Vec<Progress>,
    /// The size of its corpus at the start, and after pruning.
    restored: usize,
    pub(super) kept: Option<usize>,
}

impl Turn {
    pub(super) fn new(target: FuzzTarget, restored: usize) -> Turn {
        Turn {
            target,
            workers: Vec::new(),
            restored,
            kept: None,
        }
    }
}

impl Report {
    /// How many findings are new, or are back after a fix.
    pub fn news(&self) -> usize {
        self.findings
            .iter()
            .filter(|found| found.is_new && !is_fix(&found.signature))
            .count()
    }

    /// Whether LLVM was to be fuzzed, and no case passed or failed.
    pub fn judged_nothing(&self) -> bool {
        let mut counts = self.workers().flat_map(|worker| worker.targets.values());
        self.turns.iter().any(|turn| !turn.target.takes_text())
            && counts.all(|counts| counts.judged() == 0)
    }

    /// With all the workers of the latest turn.
    pub(super) fn update(&mut self, workers: impl Iterator<Item = Progress>) {
        if let Some(turn) = self.turns.last_mut() {
            turn.workers = workers.collect();
        }
    }

    pub(super) fn statistics(&self, started: Instant, findings: &[&Found]) -> Statistics {
        let (mut all, mut targets, mut oracles) =
            (Tally::default(), Tallies::new(), Tallies::new());
        for worker in self.workers() {
            worker.targets.values().for_each(|&tally| all += tally);
            for (sums, own) in [
                (&mut targets, &worker.targets),
                (&mut oracles, &worker.oracles),
            ] {
                for (name, &tally) in own {
                    *sums.entry(name).or_default() += tally;
                }
            }
        }
        let rows = |sums: Tallies<'_>, has: fn(&Found, &str) -> bool| {
            let row = |(name, tally): (&str, Tally)| {
                let own = findings.iter().filter(|found| has(found, name));
                (name.to_owned(), tally.with_findings(own.count()))
            };
            sums.into_iter().map(row).collect()
        };
        Statistics {
            cases: all.cases,
            rejected: all.rejected,
            crashes: all.crashes,
            seconds: started.elapsed().as_secs_f64(),
            progress: None,
            targets: rows(targets, |found, name| found.targets.contains(name)),
            oracles: rows(oracles, |found, name| found.signature.oracle.name() == name),
        }
    }

    fn workers(&self) -> impl Iterator<Item = &Progress> {
        self.turns.iter().flat_map(|turn| &turn.workers)
    }

    fn write_findings(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\n## Findings\n")?;
        writeln!(
            f,
            "| Finding | | Crashes | Targets | Failure |\n|---|---|--:|---|---|"
        )?;
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|found| !found.is_new);
        for found in findings {
            let id = found.signature.id();
            let counted = self.workers().filter_map(|worker| worker.findings.get(&id));
            let targets = Vec::from_iter(found.targets.iter().map(String::as_str));
            writeln!(
                f,
                "| {} | {} | {} | {} | {} |",
                Code(&found.id),
                if found.is_new { "**new**" } else { "known" },
                found.count.max(counted.sum()),
                targets.join(", "),
                Code(&found.signature.to_string().replace('|', "\\|")),
            )?;
        }
        Ok(())
    }

    fn write_turns(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\n## Fuzz targets\n")?;
        writeln!(
            f,
            "| Target | Cases | Crashes | LLVM blocks | Corpus restored | Corpus kept |"
        )?;
        writeln!(f, "|---|--:|--:|--:|--:|--:|")?;
        for turn in &self.turns {
            let counts = || {
                turn.workers
                    .iter()
                    .flat_map(|worker| worker.targets.values())
            };
            let of_llvm = |count: u64| match turn.target.takes_text() {
                true => String::new(),
                false => count.to_string(),
            };
            let blocks = turn.workers.iter().map(|worker| worker.blocks as u64).max();
            writeln!(
                f,
                "| {} | {} | {} | {} | {} | {} |",
                turn.target.name(),
                of_llvm(counts().map(|counts| counts.cases).sum()),
                of_llvm(counts().map(|counts| counts.crashes).sum()),
                of_llvm(blocks.unwrap_or_default()),
                turn.restored,
                turn.kept.map(|kept| kept.to_string()).unwrap_or_default(),
            )?;
        }
        match &self.unguided {
            Some(reason) => writeln!(f, "\nThe run was unguided: {}", Code(reason)),
            None => writeln!(f, "\nThe blocks are those of the worker that reached most."),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.news() {
            _ if !self.problems.is_empty() => "broken".to_owned(),
            0 => "nothing new".to_owned(),
            new => format!("{new} new"),
        };
        writeln!(f, "# mirfuzz nightly: {verdict}\n\n{}", self.llvm)?;
        list(f, "Problems", self.problems.iter().cloned())?;
        if !self.findings.is_empty() {
            self.write_findings(f)?;
        }
        let unrepeated = self
            .unrepeated
            .iter()
            .map(|path| path.display().to_string());
        list(f, "Crashes that did not repeat", unrepeated)?;
        if !self.turns.is_empty() {
            self.write_turns(f)?;
        }
        if let Some(retested) = self.retested {
            let fixed = self.fixed.len();
            writeln!(
                f,
                "\nOf {retested} open findings that were retested, {fixed} are fixed."
            )?;
        }
        let fixed = self.fixed.iter();
        let line =
            |finding: &Finding| format!("{} {}: {}", finding.id, finding.pass, finding.title);
        list(f, "Fixed", fixed.map(line))
    }
}

fn list(
    f: &mut fmt::Formatter<'_>,
    heading: &str,
    mut items: impl ExactSizeIterator<Item = String>,
) -> fmt::Result {
    if items.len() > 0 {
        writeln!(f, "\n## {heading}\n")?;
    }
    items.try_for_each(|item| writeln!(f, "- {}", Code(&item)))
}

/// Text that Markdown leaves as it is.
struct Code<'a>(&'a str);

impl fmt::Display for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.replace('`', "'").replace(char::is_control, " ");
        write!(f, "`{text}`")
    }
}
