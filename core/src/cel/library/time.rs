//! Timestamps and durations.

use std::ops::RangeInclusive;

use chrono::{DateTime, Datelike, NaiveDateTime, Timelike};

use super::Library;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};
use crate::model::{duration, time};

pub const LIBRARY: Library = Library {
    since: 0,
    functions: "timestamp duration .getFullYear .getMonth .getDayOfYear .getDayOfMonth .getDate \
                .getDayOfWeek .getHours .getMinutes .getSeconds .getMilliseconds",
    call,
};

const SECOND: i64 = 1_000_000_000;

/// The years 1 to 9999, in seconds since 1970.
const RANGE: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;

#[derive(Debug, Clone, Copy)]
pub struct Timestamp {
    seconds: i64,
    fraction_nanos: u32,
    /// Seconds east of UTC. It shows only when the timestamp is written.
    offset: i32,
}

impl Timestamp {
    const EPOCH: Self = Self {
        seconds: 0,
        fraction_nanos: 0,
        offset: 0,
    };

    pub fn parse(text: &str) -> Option<Self> {
        let time = time::parse(text)?;
        Some(Self {
            seconds: time.timestamp(),
            fraction_nanos: time.nanosecond(),
            offset: time.offset().local_minus_utc(),
        })
    }

    pub fn seconds(self) -> i64 {
        self.seconds
    }

    /// Nanoseconds since 1970.
    pub fn nanos(self) -> i128 {
        i128::from(self.seconds) * i128::from(SECOND) + i128::from(self.fraction_nanos)
    }

    /// Another instant, with the same offset.
    pub fn moved_to(self, nanos: i128) -> Outcome<'static> {
        match nanos.div_euclid(SECOND.into()).try_into() {
            Ok(seconds) if RANGE.contains(&seconds) => Ok(CelValue::Timestamp(Self {
                seconds,
                fraction_nanos: nanos.rem_euclid(SECOND.into()) as u32,
                offset: self.offset,
            })),
            _ => Err(Failure::Error("timestamp overflow")),
        }
    }

    fn at_offset(self, offset: i32) -> NaiveDateTime {
        let seconds = self.seconds + i64::from(offset);
        let time = DateTime::from_timestamp(seconds, self.fraction_nanos);
        time.unwrap_or_default().naive_utc()
    }

    /// Go's `RFC3339Nano`.
    pub fn to_text(self) -> String {
        let clock = time::to_the_second(self.at_offset(self.offset));
        let fraction = format!(".{:09}", self.fraction_nanos);
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        let (hours, minutes) = (self.offset.abs() / 3600, self.offset.abs() / 60 % 60);
        match self.offset {
            0 => format!("{clock}{fraction}Z"),
            1.. => format!("{clock}{fraction}+{hours:02}:{minutes:02}"),
            _ => format!("{clock}{fraction}-{hours:02}:{minutes:02}"),
        }
    }
}

/// Go's `Duration.Seconds`.
pub fn seconds_in(nanos: i64) -> f64 {
    (nanos / SECOND) as f64 + (nanos % SECOND) as f64 / 1e9
}

fn call<'a>(_: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    match (name, arguments) {
        ("timestamp", [same @ CelValue::Timestamp(_)]) | ("duration", [same @ Duration(_)]) => {
            Ok(*same)
        }
        ("timestamp", [Int(seconds)]) => {
            Timestamp::EPOCH.moved_to(i128::from(*seconds) * i128::from(SECOND))
        }
        ("timestamp", [Str(text)]) => match Timestamp::parse(text) {
            Some(time) => time.moved_to(time.nanos()),
            None if may_pass_in_go(text) => Err(Failure::Unknown),
            None => Err(Failure::Error(
                "type conversion error from 'string' to a timestamp",
            )),
        },
        ("duration", [Str(text)]) => duration::parse(text).map(Duration).ok_or(Failure::Error(
            "type conversion error from 'string' to a duration",
        )),
        (".getHours", [Duration(nanos)]) => Ok(Int(nanos / (3600 * SECOND))),
        (".getMinutes", [Duration(nanos)]) => Ok(Int(nanos / (60 * SECOND))),
        (".getSeconds", [Duration(nanos)]) => Ok(Int(nanos / SECOND)),
        (".getMilliseconds", [Duration(nanos)]) => Ok(Int(nanos / 1_000_000)),
        (_, [CelValue::Timestamp(time)]) => part(name, time.at_offset(0)),
        (_, [CelValue::Timestamp(time), Str(zone)]) => part(
            name,
            time.at_offset(offset_of(zone).ok_or(Failure::Unknown)?),
        ),
        _ => Err(NO_OVERLOAD),
    }
}

/// Go also reads a comma before the fraction, an hour of one digit and an offset of 24 hours.
fn may_pass_in_go(text: &str) -> bool {
    let zone = text.get(19..).unwrap_or("");
    text.get(12..13) == Some(":") || zone.contains([',', '+', '-'])
}

/// The offset of a zone such as `-08:00`. Zones that have a name are in the server's own database.
fn offset_of(zone: &str) -> Option<i32> {
    if zone == "UTC" {
        return Some(0);
    }
    let (hours, minutes) = zone.split_once(':')?;
    let hours = hours
        .parse::<i32>()
        .ok()
        .filter(|it| (-23..24).contains(it))?;
    let minutes = minutes
        .parse::<i32>()
        .ok()
        .filter(|it| (0..60).contains(it))?;
    match hours {
        // Servers differ on the sign of an offset of less than an hour.
        0 if zone.starts_with('-') && minutes > 0 => None,
        0.. => Some(hours * 3600 + minutes * 60),
        _ => Some(hours * 3600 - minutes * 60),
    }
}

fn part(method: &str, time: NaiveDateTime) -> Outcome<'static> {
    Ok(Int(match method {
        ".getFullYear" => time.year().into(),
        ".getMonth" => time.month0().into(),
        ".getDayOfYear" => time.ordinal0().into(),
        ".getDayOfMonth" => time.day0().into(),
        ".getDate" => time.day().into(),
        ".getDayOfWeek" => time.weekday().num_days_from_sunday().into(),
        ".getHours" => time.hour().into(),
        ".getMinutes" => time.minute().into(),
        ".getSeconds" => time.second().into(),
        ".getMilliseconds" => (time.nanosecond() / 1_000_000).into(),
        _ => return Err(NO_OVERLOAD),
    }))
}
