//! Go's durations (`90s`, `1h30m`) and the form in which Go writes them back.

use super::quantity::{split_digits, split_fraction};

const SECOND: u128 = 1_000_000_000;
const UNITS: [(&str, u128); 8] = [
    ("ns", 1),
    ("us", 1_000),
    ("µs", 1_000),
    ("μs", 1_000),
    ("ms", 1_000_000),
    ("s", SECOND),
    ("m", 60 * SECOND),
    ("h", 3600 * SECOND),
];

/// `None` for a text that is no duration. See Go's `time.Duration.String`.
pub fn canonical(text: &str) -> Option<String> {
    let signed = parse(text)?;
    let sign = if signed < 0 { "-" } else { "" };
    let nanos = u128::from(signed.unsigned_abs());
    let (minutes, seconds) = (nanos / SECOND / 60, decimal(nanos % (60 * SECOND), 9));
    Some(match nanos {
        1..1_000 => format!("{sign}{nanos}ns"),
        1_000..1_000_000 => format!("{sign}{}µs", decimal(nanos, 3)),
        1_000_000..SECOND => format!("{sign}{}ms", decimal(nanos, 6)),
        _ if minutes == 0 => format!("{sign}{seconds}s"),
        _ if minutes < 60 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    })
}

/// The nanoseconds in a duration. See Go's `time.ParseDuration`.
pub fn parse(text: &str) -> Option<i64> {
    let size = parse_unsigned(text.strip_prefix(['+', '-']).unwrap_or(text))?;
    let size = i128::try_from(size).ok()?;
    i64::try_from(if text.starts_with('-') { -size } else { size }).ok()
}

/// The same for a schema's `format: duration`, which also adds up any number and unit that it finds
/// in a text, such as `3 days`. See `ParseDuration` in kube-openapi's `strfmt`.
pub fn parse_openapi(text: &str) -> Option<i64> {
    const HOUR: i64 = 3600 * SECOND as i64;
    // A unit is one of the short names, or any word that starts with the long one.
    const NAMES: [(&[&str], &str, i64); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "µs"], "micro", 1_000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", HOUR / 3600),
        (&["m"], "min", HOUR / 60),
        (&["h", "hr"], "hour", HOUR),
        (&["d"], "day", 24 * HOUR),
        (&["w", "wk"], "week", 7 * 24 * HOUR),
    ];
    if let Some(nanos) = parse(text) {
        return Some(nanos);
    }
    let (mut total, mut rest) = (None, text);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (digits, after) = split_digits(rest.split_at(start).1);
        let mut words = after
            .trim_start()
            .split(|c: char| !c.is_ascii_alphabetic() && c != 'µ');
        let word = words.next().unwrap_or("").to_ascii_lowercase();
        for (short, long, size) in NAMES {
            if short.contains(&word.as_str()) || word.starts_with(long) {
                let nanos = digits.parse::<i64>().ok()?.wrapping_mul(size);
                total = Some(nanos.wrapping_add(total.unwrap_or(0)));
            }
        }
        rest = after;
    }
    total
}

fn parse_unsigned(mut text: &str) -> Option<u128> {
    if text == "0" {
        return Some(0);
    }
    let mut total = 0u128;
    loop {
        let (whole, rest) = split_digits(text);
        let (fraction, rest) = split_fraction(rest);
        // Digits past these are less than a nanosecond, even of an hour.
        let fraction = fraction.get(..15).unwrap_or(fraction);
        let (unit, size) = UNITS.iter().find(|(unit, _)| rest.starts_with(unit))?;
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let fraction_scale = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
        total = total.checked_add(digits.checked_mul(*size)? / fraction_scale)?;
        text = rest.strip_prefix(unit)?;
        if text.is_empty() {
            return Some(total);
        }
    }
}

/// An amount with its last `places` digits after the point, less trailing zeros.
fn decimal(amount: u128, places: u32) -> String {
    let (unit, width) = (10u128.pow(places), places as usize);
    let written = format!("{}.{:0width$}", amount / unit, amount % unit);
    written
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn spells_durations_as_go_does() {
        for (given, wanted) in [
            ("90s", "1m30s"),
            ("1h", "1h0m0s"),
            ("1.5h", "1h30m0s"),
            ("0", "0s"),
            ("1500ms", "1.5s"),
            ("0.5s", "500ms"),
            ("-60m", "-1h0m0s"),
            ("10s", "10s"),
            ("1000ns", "1µs"),
        ] {
            assert_eq!(super::canonical(given).as_deref(), Some(wanted));
        }
        for text in ["", "1", "1d", "s", "9999999h"] {
            assert_eq!(super::canonical(text), None, "{text}");
        }
    }
}
