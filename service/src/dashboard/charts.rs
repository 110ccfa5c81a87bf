//! The geometry of charts. Each is drawn in a square of 100 units, then stretched.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::list::link;
use crate::model::back_end::BackEnd;
use crate::model::{Filter, RunSummary, TargetStatistics};
use crate::store::PassCount;
use crate::units::span;

const SIDE: f64 = 100.0;
const HEAT_LEVELS: f64 = 4.0;
/// Fewer findings than this never get the darkest shade.
const LEAST_HOT: u64 = 6;
const NARROW_CHARACTERS: usize = 40;
const HEAT_PASSES: usize = 10;
const HEAT_TARGETS: usize = 32;

fn scaled(value: u64, most: u64) -> f64 {
    value as f64 * SIDE / most.max(1) as f64
}

/// The number of findings, from the first of them to the latest.
pub(super) struct Growth {
    /// An SVG path.
    pub(super) line: String,
    pub(super) total: u64,
    pub(super) start: i64,
    pub(super) end: i64,
}

impl Growth {
    /// `discoveries` is in order.
    pub(super) fn of(discoveries: &[i64]) -> Option<Growth> {
        let (&start, &end) = (discoveries.first()?, discoveries.last()?);
        let total = discoveries.len() as u64;
        // The last few units are level, so that the last step can be seen.
        let column = |time: &i64| (scaled(time.abs_diff(start), end.abs_diff(start)) * 0.96) as u32;
        let mut line = format!("M0 {SIDE}");
        let mut so_far = 0;
        for step in discoveries.chunk_by(|a, b| column(a) == column(b)) {
            so_far += step.len() as u64;
            line.push_str(&format!(
                "H{}V{:.1}",
                column(&step[0]),
                SIDE - scaled(so_far, total)
            ));
        }
        line.push_str(&format!("H{SIDE}"));
        Some(Growth {
            line,
            total,
            start,
            end,
        })
    }

    pub(super) fn length(&self) -> String {
        span(self.end - self.start)
    }
}

pub(super) struct Bar {
    pub(super) label: String,
    pub(super) counts: TargetStatistics,
    pub(super) length: String,
}

impl Bar {
    /// Whether it counts judged cases and findings, which cannot be summed over runs.
    pub(super) fn is_full(&self) -> bool {
        self.counts.judged.is_some()
    }
}

/// As long as their cases, with the most first.
pub(super) fn bars(all: BTreeMap<String, TargetStatistics>) -> Vec<Bar> {
    let most = all.values().map(|counts| counts.cases).max().unwrap_or(0);
    let bar = |(label, counts): (String, TargetStatistics)| Bar {
        label,
        counts,
        length: format!("{:.1}", scaled(counts.cases, most)),
    };
    let mut bars = Vec::from_iter(all.into_iter().map(bar));
    bars.sort_by_key(|bar| Reverse(bar.counts.cases));
    bars
}

pub(super) fn cases_by_back_end<'a>(
    runs: impl Iterator<Item = &'a RunSummary>,
    is_chosen: impl Fn(&str) -> bool,
) -> Vec<Bar> {
    let mut totals = BTreeMap::<String, TargetStatistics>::new();
    let targets = runs.flat_map(|run| &run.statistics.targets);
    for (target, counts) in targets.filter(|(target, _)| is_chosen(target)) {
        let name = BackEnd::of(target).map_or(&**target, |one| one.name);
        let total = totals.entry(name.to_owned()).or_default();
        total.cases = total.cases.saturating_add(counts.cases);
        total.rejected = total.rejected.saturating_add(counts.rejected);
        total.crashes = total.crashes.saturating_add(counts.crashes);
    }
    bars(totals)
}

/// Open findings, for the passes and targets that have the most.
pub(super) struct HeatMap {
    pub(super) targets: Vec<String>,
    pub(super) rows: Vec<HeatRow>,
    pub(super) other_passes: u64,
    pub(super) other_targets: u64,
}

pub(super) struct HeatRow {
    pub(super) pass: String,
    pub(super) link: String,
    pub(super) cells: Vec<HeatCell>,
}

pub(super) struct HeatCell {
    pub(super) findings: u64,
    pub(super) level: u8,
    pub(super) link: String,
}

impl HeatMap {
    pub(super) fn of(
        counts: &[PassCount],
        is_chosen: impl Fn(&str) -> bool,
        filter: &Filter,
    ) -> HeatMap {
        let (mut passes, mut targets, mut cells) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for PassCount {
            pass,
            targets: all,
            ignored_on,
            open,
        } in counts.iter().filter(|count| count.open > 0)
        {
            let affected = Vec::from_iter(
                all.iter()
                    .filter(|target| is_chosen(target) && !ignored_on.contains(target)),
            );
            if !affected.is_empty() {
                *passes.entry(pass).or_default() += open;
            }
            for target in affected {
                *targets.entry(target).or_default() += open;
                *cells.entry((pass, target)).or_default() += open;
            }
        }
        let hottest = cells.values().copied().fold(LEAST_HOT, u64::max);
        let other_passes = passes.len().saturating_sub(HEAT_PASSES) as u64;
        let other_targets = targets.len().saturating_sub(HEAT_TARGETS) as u64;
        let mut targets = largest(targets, HEAT_TARGETS);
        targets.sort();
        let row = |pass: String| {
            let filter = Filter {
                pass: Some(pass.clone()),
                ..filter.clone()
            };
            let cell = |target: &String| {
                let findings = cells.get(&(&pass, target)).copied().unwrap_or(0);
                let level = ((findings as f64 / hottest as f64).sqrt() * HEAT_LEVELS).ceil() as u8;
                HeatCell {
                    findings,
                    level,
                    link: link(&Filter {
                        target: Some(target.clone()),
                        ..filter.clone()
                    }),
                }
            };
            HeatRow {
                link: link(&filter),
                cells: targets.iter().map(cell).collect(),
                pass,
            }
        };
        let rows = largest(passes, HEAT_PASSES).into_iter().map(row).collect();
        HeatMap {
            targets,
            rows,
            other_passes,
            other_targets,
        }
    }

    /// Its targets do not fit side by side in a column of the page.
    pub(super) fn is_wide(&self) -> bool {
        self.targets
            .iter()
            .map(|target| target.len() + 1)
            .sum::<usize>()
            > NARROW_CHARACTERS
    }
}

fn largest(totals: BTreeMap<&String, u64>, limit: usize) -> Vec<String> {
    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|(_, total)| Reverse(*total));
    totals
        .into_iter()
        .take(limit)
        .map(|(name, _)| name.clone())
        .collect()
}
