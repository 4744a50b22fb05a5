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
    let nanos = parse(text.strip_prefix(['+', '-']).unwrap_or(text))?;
    let sign = if text.starts_with('-') && nanos > 0 {
        "-"
    } else {
        ""
    };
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

/// The nanoseconds in a duration with no sign. See Go's `time.ParseDuration`.
fn parse(mut text: &str) -> Option<u128> {
    if text == "0" {
        return Some(0);
    }
    let mut total = 0u128;
    loop {
        let (whole, rest) = split_digits(text);
        let (fraction, rest) = split_fraction(rest);
        let (unit, size) = UNITS.iter().find(|(unit, _)| rest.starts_with(unit))?;
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let fraction_scale = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
        total = total.checked_add(digits.checked_mul(*size)? / fraction_scale)?;
        text = rest.strip_prefix(unit)?;
        if text.is_empty() {
            return (total <= i64::MAX as u128).then_some(total);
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
