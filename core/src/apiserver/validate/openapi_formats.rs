//! The formats that a CRD's schema may name, from kube-openapi's `strfmt`.
//!
//! Each test accepts all that the server's does. Some accept a little more.

use super::field::Field;
use crate::model::address::{Address, Cidr};
use crate::model::duration;
use crate::model::formats::{
    DNS_LABEL, DNS_SUBDOMAIN, is_base64, is_date, is_date_time, is_made_of, is_uuid,
};
use crate::model::value::Value;

/// `name` has no dashes, unless it is `date-time`. The server ignores a format that it does not know.
pub fn check(place: Field<'_>, name: &str) {
    match (place.value(), name) {
        (Value::Int(number), "int32") if place.since(36) && i32::try_from(number).is_err() => {
            place
                .spelt_from_root("<nil>")
                .refuse("does not fit in 32 bits");
        }
        // These came with 1.34, but a server knows only the formats of the version before its own.
        (Value::Str(_), "k8sshortname") if place.since(35) => _ = place.is(DNS_LABEL),
        (Value::Str(_), "k8slongname") if place.since(35) => _ = place.is(DNS_SUBDOMAIN),
        (Value::Str(text), _) if !accepts(name, text) => {
            place.refuse(&format!(
                "does not have the format {name} that its schema asks for"
            ));
        }
        _ => {}
    }
}

fn accepts(format: &str, text: &str) -> bool {
    let digits = || text.bytes().filter(u8::is_ascii_digit).count();
    match format {
        "ipv4" => Address::parse(text).is_some() && text.contains('.'),
        "ipv6" => text.parse::<std::net::Ipv6Addr>().is_ok(),
        "cidr" => Cidr::parse(text).is_some(),
        "mac" => is_hex(&text.replace([':', '-', '.'], ""), &[12, 16, 40]),
        "hostname" => is_hostname(text),
        "uri" => is_request_uri(text),
        "email" => text
            .trim()
            .split_once('@')
            .is_some_and(|(user, host)| !user.is_empty() && !host.is_empty()),
        "uuid" | "uuid3" | "uuid4" | "uuid5" => {
            let hex = text.replace('-', "");
            let version = format.trim_start_matches("uuid");
            is_uuid(text) && hex.get(12..).is_some_and(|rest| rest.starts_with(version))
        }
        "bsonobjectid" => is_hex(text, &[24]),
        "hexcolor" => is_hex(text.strip_prefix('#').unwrap_or(text), &[3, 6]),
        "rgbcolor" => text.starts_with("rgb(") && text.ends_with(')'),
        "isbn" | "isbn10" | "isbn13" => {
            is_made_of(text, b"- \t\n\r")
                && matches!(digits(), 9 | 10 | 13)
                && text.bytes().filter(u8::is_ascii_alphabetic).count() <= 1
        }
        "creditcard" => (13..=19).contains(&digits()),
        "ssn" => text.len() == 11 && digits() == 9,
        "byte" => is_base64(text),
        "date" => is_date(text),
        "datetime" | "date-time" => is_date_time(text),
        "duration" => duration::parse_openapi(text).is_some(),
        _ => true,
    }
}

fn is_hex(text: &str, lengths: &[usize]) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `IsHostname`, whose pattern allows letters and symbols of any script.
fn is_hostname(text: &str) -> bool {
    let is_part = |part: &str| {
        (1..=63).contains(&part.len())
            && !part.starts_with('-')
            && part
                .chars()
                .all(|c| !c.is_ascii() || c.is_alphanumeric() || "-$+<=>^`|~".contains(c))
    };
    let has_top_level_domain = |(_, last): (&str, &str)| {
        last.len() > 1 && last.chars().all(|c| !c.is_ascii() || c.is_alphabetic())
    };
    text.len() <= 255
        && text.split('.').all(is_part)
        && text.rsplit_once('.').is_none_or(has_top_level_domain)
}

/// `ParseRequestURI`, which wants a scheme or an absolute path.
fn is_request_uri(text: &str) -> bool {
    let has_scheme = text.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic()) && is_made_of(scheme, b"+-.")
    });
    (has_scheme || text.starts_with('/') || text == "*")
        && !text.contains(|c: char| c.is_ascii_control())
}
