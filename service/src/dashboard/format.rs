//! Numbers and times as the templates write them.

use std::fmt;
use std::time::{Duration, UNIX_EPOCH};

use crate::limits::Bytes;
use crate::model::{Ending, Job, RunSummary, now};
use crate::store::Tally;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
pub(super) const DAY: i64 = 24 * HOUR;

pub(super) trait Count {
    /// `1,234,567`.
    fn grouped(self) -> String;
    /// `1.5 KiB`.
    fn bytes(self) -> Bytes;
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

    fn bytes(self) -> Bytes {
        Bytes(self.into() as usize)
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

pub(crate) trait Time {
    fn ago(self) -> String;
    /// RFC 3339, in UTC.
    fn timestamp(self) -> String;
    /// `2026-01-31`, in UTC.
    fn date(self) -> String;
}

impl Time for i64 {
    fn ago(self) -> String {
        match now().saturating_sub(self) {
            ..MINUTE => "just now".to_owned(),
            elapsed => format!("{} ago", span(elapsed)),
        }
    }

    fn timestamp(self) -> String {
        // RFC 3339 ends with the year 9999.
        const LATEST: i64 = 253_402_300_799;
        let time = UNIX_EPOCH + Duration::from_secs(self.clamp(0, LATEST).cast_unsigned());
        humantime::format_rfc3339_seconds(time).to_string()
    }

    fn date(self) -> String {
        self.timestamp().chars().take_while(|c| *c != 'T').collect()
    }
}

/// A length of time in its largest unit.
pub(super) fn span(seconds: i64) -> String {
    let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min")];
    let (length, name) = units
        .into_iter()
        .find(|(length, _)| seconds >= *length)
        .unwrap_or((1, "s"));
    format!("{} {name}", seconds / length)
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
        self.per_second(self.statistics.cases)
    }

    pub(super) fn per_second(&self, cases: u64) -> Rate {
        Rate(cases as f64 / self.statistics.seconds.max(1.0))
    }

    pub(super) fn rejected_share(&self) -> String {
        let share = self.statistics.rejected as f64 / self.statistics.cases.max(1) as f64;
        format!("{:.1}%", share * 100.0)
    }
}

impl Job {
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
