//! Sizes and times, and how they are written. Times are seconds since 1970.

use std::fmt;
use std::time::{Duration, UNIX_EPOCH};

pub(crate) const KIB: usize = 1024;
pub(crate) const MIB: usize = 1024 * KIB;

pub(crate) const MINUTE: i64 = 60;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

/// A size, in the largest unit that it fills.
pub(crate) struct Bytes(pub(crate) usize);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let tenths = |unit: usize| (self.0 as f64 * 10.0 / unit as f64).round() / 10.0;
        match self.0 {
            ..KIB => write!(f, "{} bytes", self.0),
            KIB..MIB => write!(f, "{} KiB", tenths(KIB)),
            _ => write!(f, "{} MiB", tenths(MIB)),
        }
    }
}

pub(crate) fn now() -> i64 {
    ago(Duration::ZERO)
}

pub(crate) fn ago(age: Duration) -> i64 {
    let elapsed = UNIX_EPOCH.elapsed().unwrap_or_default();
    elapsed.saturating_sub(age).as_secs().cast_signed()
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
pub(crate) fn span(seconds: i64) -> String {
    let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min")];
    let (length, name) = units
        .into_iter()
        .find(|(length, _)| seconds >= *length)
        .unwrap_or((1, "s"));
    format!("{} {name}", seconds / length)
}
