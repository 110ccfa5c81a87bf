//! Numbers and times as the templates write them.

use std::fmt;

use crate::model::{Ending, Job, RunSummary};
use crate::store::Tally;
use crate::units::{MINUTE, now, span};

pub(super) trait Count {
    /// `1,234,567`.
    fn grouped(self) -> String;
    /// `1 crash`, `2 crashes`.
    fn of(self, one: &str, many: &str) -> String;
}

impl<T: Into<u64>> Count for T {
    fn grouped(self) -> String {
        let digits = self.into().to_string();
        let groups = digits
            .as_bytes()
            .rchunks(3)
            .rev()
            .map(String::from_utf8_lossy);
        groups.collect::<Vec<_>>().join(",")
    }

    fn of(self, one: &str, many: &str) -> String {
        let count: u64 = self.into();
        format!(
            "{} {}",
            count.grouped(),
            if count == 1 { one } else { many }
        )
    }
}

/// Cases a second. A slow run keeps its fraction, so that it does not look stopped.
#[derive(Clone, Copy)]
pub(super) struct Rate(pub(super) f64);

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            rate @ 0.005..1.0 => write!(f, "{rate:.2}"),
            rate @ 1.0..10.0 => write!(f, "{rate:.1}"),
            rate => f.write_str(&(rate.round() as u64).grouped()),
        }
    }
}

impl RunSummary {
    pub(super) fn is_live(&self) -> bool {
        !self.finished && now() - self.updated < MINUTE
    }

    pub(super) fn status(&self) -> &'static str {
        match &self.ending {
            Some(Ending::Stopped) => "stopped",
            Some(Ending::Failed(_)) => "failed",
            _ if self.finished => "finished",
            _ if self.is_live() => "running",
            _ => "lost",
        }
    }

    pub(super) fn error(&self) -> Option<&str> {
        match &self.ending {
            Some(Ending::Failed(error)) => Some(error),
            _ => None,
        }
    }

    pub(super) fn length(&self) -> String {
        span(self.statistics.seconds as i64)
    }

    pub(super) fn rate(&self) -> Rate {
        Rate(self.statistics.cases as f64 / self.statistics.seconds.max(1.0))
    }

    /// Why its finding nothing says nothing.
    pub(super) fn trouble(&self) -> Option<&'static str> {
        match self.status() {
            "failed" => Some("failed"),
            "lost" => Some("has gone silent"),
            "running" => None,
            _ => (self.statistics.cases <= self.statistics.rejected).then_some("tested nothing"),
        }
    }

    pub(super) fn percent_done(&self) -> Option<u32> {
        Some((self.statistics.progress?.clamp(0.0, 1.0) * 100.0) as u32)
    }

    pub(super) fn rejected_share(&self) -> String {
        let share = self.statistics.rejected as f64 / self.statistics.cases.max(1) as f64;
        format!("{:.1}%", share * 100.0)
    }
}

impl Job {
    /// Bytes would mislead: a result has a head, and may be in another language.
    pub(super) fn size(&self) -> Option<String> {
        let after = self.instructions?;
        let size = after.of("instruction", "instructions");
        Some(
            match self.input_instructions.filter(|before| *before > after) {
                Some(before) => format!("from {} to {size}", before.grouped()),
                None => format!("{size}, none fewer than uploaded"),
            },
        )
    }

    pub(super) fn status(&self) -> String {
        match self.passes {
            true => "passes".to_owned(),
            false => self.state.to_string(),
        }
    }
}

/// It names causes only where they are fewer than the findings.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.causes != self.findings {
            write!(f, "{} of ", self.causes.of("cause", "causes"))?;
        }
        f.write_str(&self.findings.of("finding", "findings"))
    }
}

#[test]
fn only_a_slow_rate_has_a_fraction() {
    let written = [0.0, 0.18, 2.34, 1234.6].map(|rate| Rate(rate).to_string());
    assert_eq!(written, ["0", "0.18", "2.3", "1,235"]);
}
