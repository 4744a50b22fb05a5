//! A CronJob's schedule and time zone.

use super::*;
use crate::model::duration;

/// `ParseStandard` of the cron library that the server uses.
pub static SCHEDULE: &Format = &Format {
    name: "a cron schedule",
    help: "Write the minute, hour, day, month and weekday (0 to 6), or a word such as @daily.",
    accepts: is_schedule,
};

/// One of a schedule's five fields.
struct Unit {
    least: u32,
    most: u32,
    /// The names of the values from the least on.
    names: &'static [&'static str],
}

const MONTHS: &[&str] = &[
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const UNITS: [Unit; 5] = [
    Unit {
        least: 0,
        most: 59,
        names: &[],
    },
    Unit {
        least: 0,
        most: 23,
        names: &[],
    },
    Unit {
        least: 1,
        most: 31,
        names: &[],
    },
    Unit {
        least: 1,
        most: 12,
        names: MONTHS,
    },
    Unit {
        least: 0,
        most: 6,
        names: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"],
    },
];

fn is_schedule(text: &str) -> bool {
    if let Some(interval) = text.strip_prefix("@every ") {
        return duration::canonical(interval).is_some();
    }
    if let Some(word) = text.strip_prefix('@') {
        let words = [
            "yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly",
        ];
        return words.contains(&word);
    }
    text.split_whitespace().count() == UNITS.len()
        && text.split_whitespace().zip(&UNITS).all(|(field, unit)| {
            field
                .split(',')
                .all(|range| range.is_empty() || unit.allows(range))
        })
}

impl Unit {
    fn allows(&self, stepped_range: &str) -> bool {
        let (range, step) = stepped_range
            .split_once('/')
            .unwrap_or((stepped_range, "1"));
        if !step.parse::<u64>().is_ok_and(|step| step > 0) {
            return false;
        }
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        if matches!(first, "*" | "?") {
            return true;
        }
        match (self.value(first), self.value(last)) {
            (Some(first), Some(last)) => self.least <= first && first <= last && last <= self.most,
            _ => false,
        }
    }

    fn value(&self, text: &str) -> Option<u32> {
        let named = self
            .names
            .iter()
            .zip(self.least..)
            .find(|it| it.0.eq_ignore_ascii_case(text));
        named.map(|(_, value)| value).or_else(|| text.parse().ok())
    }
}

/// `validateTimeZone`. Which zones exist is up to the server's database, but its areas are fixed.
pub static TIME_ZONE: &Format = &Format {
    name: "a time zone",
    help: "Use a name from the tz database, such as Europe/Paris or Etc/UTC.",
    accepts: |text| {
        const AREAS: &[&str] = &[
            "Africa",
            "America",
            "Antarctica",
            "Arctic",
            "Asia",
            "Atlantic",
            "Australia",
            "Brazil",
            "Canada",
            "Chile",
            "Etc",
            "Europe",
            "Indian",
            "Mexico",
            "Pacific",
            "SystemV",
            "US",
            "posix",
            "right",
        ];
        let is_part = |part: &str| {
            (1..=14).contains(&part.len())
                && is_made_of(part, b".-_+")
                && !part.starts_with(['-', '.'])
        };
        text.split('/').all(is_part)
            && text
                .split_once('/')
                .is_none_or(|(area, _)| AREAS.contains(&area))
            && !text.eq_ignore_ascii_case("Local")
    },
};
