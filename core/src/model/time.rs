//! RFC 3339 timestamps, which the server writes back in UTC.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDateTime, Timelike};

/// How much of a second a Go type keeps. The rest is cut off, not rounded.
#[derive(Clone, Copy)]
pub enum Precision {
    /// `metav1.Time`.
    Seconds,
    /// `metav1.MicroTime`.
    Microseconds,
}

pub fn parse(text: &str) -> Option<DateTime<FixedOffset>> {
    let time = DateTime::parse_from_rfc3339(text).ok()?;
    // The standard allows lower case, a space for the T and leap seconds. Go does not.
    let is_plain = text.is_ascii() && !text.contains(['t', 'z', ' ']);
    (is_plain && time.nanosecond() < 1_000_000_000).then_some(time)
}

/// `None` for a text that is no timestamp.
pub fn canonical(text: &str, precision: Precision) -> Option<String> {
    let time = parse(text)?.naive_utc();
    let start = to_the_second(time);
    Some(match precision {
        Precision::Seconds => format!("{start}Z"),
        Precision::Microseconds => format!("{start}.{:06}Z", time.nanosecond() / 1000),
    })
}

/// A timestamp's text, up to where a fraction or a zone follows.
pub fn to_the_second(time: NaiveDateTime) -> String {
    let (year, month, day) = (time.year(), time.month(), time.day());
    let (hour, minute, second) = (time.hour(), time.minute(), time.second());
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
}

#[cfg(test)]
mod tests {
    use super::Precision::*;
    use super::canonical;

    #[test]
    fn writes_times_in_utc() {
        for (given, precision, wanted) in [
            ("2024-01-02T03:04:05.678Z", Seconds, "2024-01-02T03:04:05Z"),
            (
                "2024-03-01T01:00:00.5+02:00",
                Microseconds,
                "2024-02-29T23:00:00.500000Z",
            ),
            ("2023-12-31T23:30:00-00:45", Seconds, "2024-01-01T00:15:00Z"),
        ] {
            assert_eq!(canonical(given, precision).as_deref(), Some(wanted));
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for text in [
            "2024-01-02",
            "2024-02-30T00:00:00Z",
            "2024-01-02 03:04:05Z",
            "2024-01-02T03:04:05z",
            "2016-12-31T23:59:60Z",
        ] {
            assert_eq!(canonical(text, Seconds), None, "{text}");
        }
    }
}
