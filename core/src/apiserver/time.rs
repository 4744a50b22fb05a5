//! RFC 3339 timestamps, which the server writes back in UTC.

const MINUTES_A_DAY: i32 = 24 * 60;

/// With `digits` digits of a second, cut and not rounded. `None` for what is no timestamp.
pub fn in_utc(text: &str, digits: usize) -> Option<String> {
    let number = |text: &str, from, to| text.get(from..to)?.parse::<u16>().ok().map(i32::from);
    let (year, month, day) = (
        number(text, 0, 4)?,
        number(text, 5, 7)?,
        number(text, 8, 10)?,
    );
    let (hour, minute, second) = (
        number(text, 11, 13)?,
        number(text, 14, 16)?,
        number(text, 17, 19)?,
    );
    let rest = text.get(19..)?;
    let (fraction, zone) = rest.split_at(rest.find(['Z', '+', '-'])?);
    let offset = if zone == "Z" {
        0
    } else {
        number(zone, 1, 3)? * 60 + number(zone, 4, 6)?
    };
    let minutes = hour * 60
        + minute
        + if zone.starts_with('-') {
            offset
        } else {
            -offset
        };

    let (year, month, day) = match day + minutes.div_euclid(MINUTES_A_DAY) {
        0 if month == 1 => (year - 1, 12, 31),
        0 => (year, month - 1, days_in(year, month - 1)),
        day if day <= days_in(year, month) => (year, month, day),
        _ if month == 12 => (year + 1, 1, 1),
        _ => (year, month + 1, 1),
    };
    let (hour, minute) = (
        minutes.rem_euclid(MINUTES_A_DAY) / 60,
        minutes.rem_euclid(60),
    );
    let fraction = fraction.trim_start_matches('.');
    let fraction = if digits == 0 {
        String::new()
    } else {
        format!(".{fraction:0<digits$.digits$}")
    };
    Some(format!(
        "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}Z"
    ))
}

fn days_in(year: i32, month: i32) -> i32 {
    match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[cfg(test)]
mod tests {
    use super::in_utc;

    #[test]
    fn moves_across_days_months_and_years() {
        for (given, digits, wanted) in [
            ("2024-01-02T03:04:05.678Z", 0, "2024-01-02T03:04:05Z"),
            (
                "2024-03-01T01:00:00.5+02:00",
                6,
                "2024-02-29T23:00:00.500000Z",
            ),
            ("2023-12-31T23:30:00-00:45", 0, "2024-01-01T00:15:00Z"),
            ("2024-01-01T00:00:00+05:30", 0, "2023-12-31T18:30:00Z"),
        ] {
            assert_eq!(in_utc(given, digits).as_deref(), Some(wanted));
        }
        assert_eq!(in_utc("2024-01-02", 0), None);
    }
}
