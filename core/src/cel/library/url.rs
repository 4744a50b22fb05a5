//! URLs, as Go's `net/url` reads them: `library.URLs`.

use std::fmt::Write;
use std::net::Ipv6Addr;

use percent_encoding::percent_decode_str;

use super::Library;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{Failure, NO_OVERLOAD, Outcome};
use crate::model::formats::is_made_of;

pub const LIBRARY: Library = Library {
    since: 0,
    functions: "url isURL .getScheme .getHost .getHostname .getPort .getEscapedPath .getQuery",
    call,
};

const INVALID: Failure<'static> = Failure::Error("URL parse error during conversion from string");

/// The punctuation that Go leaves unescaped in a path.
const PATH_PUNCTUATION: &[u8] = b"-_.~$&+,/:;=@";

/// The parts are as they were written.
#[derive(Debug, Clone, Copy, Default)]
pub struct Url<'a> {
    whole: &'a str,
    scheme: &'a str,
    host: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> Url<'a> {
    /// `url.ParseRequestURI`, which knows no fragment.
    fn parse(text: &'a str) -> Outcome<'static, Self> {
        if text.contains(|it: char| it.is_ascii_control()) {
            return Err(INVALID);
        }
        let is_scheme = |it: &str| {
            it.starts_with(|it: char| it.is_ascii_alphabetic()) && is_made_of(it, b"+-.")
        };
        let parts = text.split_once(':').filter(|parts| is_scheme(parts.0));
        let (scheme, rest) = parts.unwrap_or(("", text));
        let (mut path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut host = "";
        match path.strip_prefix("//") {
            Some(rest) if !scheme.is_empty() => (host, path) = split_authority(rest)?,
            _ if path.starts_with('/') || text == "*" => {}
            _ if scheme.is_empty() => return Err(INVALID),
            // What follows the scheme is opaque, as in `mailto:a@example.com`.
            _ => path = "",
        }
        check_escapes(path)?;
        Ok(Self {
            whole: text,
            scheme,
            host,
            path,
            query,
        })
    }

    /// The server checks the text as a request's URI, and then reads it with `url.Parse`.
    fn parse_with_fragment(text: &'a str) -> Outcome<'static, Self> {
        Self::parse(text)?;
        let (start, fragment) = text.split_once('#').unwrap_or((text, ""));
        check_escapes(fragment)?;
        let mut url = Self::parse(start)?;
        if url.scheme.is_empty()
            && let Some(rest) = url.path.strip_prefix("//")
            && !rest.starts_with('/')
        {
            (url.host, url.path) = split_authority(rest)?;
        }
        Ok(Self { whole: text, ..url })
    }

    /// The server compares URLs as it writes them back, which may hide a difference in escaping.
    pub fn equals(&self, evaluator: &Evaluator<'a>, other: &Self) -> Outcome<'a, bool> {
        evaluator.spend_on_bytes(self.whole.len() + other.whole.len())?;
        let differs = !self.scheme.eq_ignore_ascii_case(other.scheme)
            || (self.host, self.query) != (other.host, other.query)
            || self.escaped_path() != other.escaped_path();
        if differs || self.whole == other.whole {
            return Ok(!differs);
        }
        Err(Failure::Unknown)
    }

    /// The host's name without brackets, and the port.
    fn split_port(&self) -> (&'a str, &'a str) {
        let parts = self.host.rsplit_once(':').filter(|it| !it.1.ends_with(']'));
        let (name, port) = parts.unwrap_or((self.host, ""));
        (name.trim_matches(['[', ']']), port)
    }

    /// See `URL.EscapedPath`.
    fn escaped_path(&self) -> String {
        if is_made_of(self.path, b"-_.~$&+,/:;=@!'()*[]%") {
            return self.path.into();
        }
        let mut escaped = String::new();
        for byte in percent_decode_str(self.path) {
            if byte.is_ascii_alphanumeric() || PATH_PUNCTUATION.contains(&byte) {
                escaped.push(byte.into());
            } else {
                _ = write!(escaped, "%{byte:02X}");
            }
        }
        escaped
    }

    /// See `url.ParseQuery`, which passes over a pair that it cannot read.
    fn query_map(&self, evaluator: &Evaluator<'a>) -> Outcome<'a> {
        let decode = |text: &str| match percent_decode_str(&text.replace('+', " ")).decode_utf8() {
            Ok(decoded) => evaluator.string(&decoded),
            Err(_) => Err(Failure::Unknown),
        };
        let mut entries = Vec::new();
        for pair in self.query.split('&') {
            if pair.is_empty() || pair.contains(';') || check_escapes(pair).is_err() {
                continue;
            }
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let key = decode(key)?;
            let earlier = evaluator.position_of_key(&entries, key)?;
            let mut values = match earlier.map(|at| entries.remove(at).1) {
                Some(List(values)) => evaluator.items(values)?,
                _ => Vec::new(),
            };
            values.push(decode(value)?);
            entries.push((key, evaluator.list(&values)?));
        }
        evaluator.map(&entries)
    }
}

/// The host with its port, and the path. See `parseAuthority`.
fn split_authority(text: &str) -> Outcome<'static, (&str, &str)> {
    let (authority, path) = text.split_at(text.find('/').unwrap_or(text.len()));
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let bracketed = host.strip_prefix('[').map(|it| it.rsplit_once(']'));
    let (name, port) = match bracketed {
        Some(parts) => parts.ok_or(INVALID)?,
        None => host.split_at(host.rfind(':').unwrap_or(host.len())),
    };
    let is_port = |digits: &str| digits.bytes().all(|it| it.is_ascii_digit());
    let is_allowed = |it: char| {
        !it.is_ascii() || it.is_ascii_alphanumeric() || "-_.~!$&'()*+,;=:[]<>\"%".contains(it)
    };
    check_escapes(user)?;
    check_escapes(name)?;
    if !(port.is_empty() || port.strip_prefix(':').is_some_and(is_port))
        || !is_made_of(user, b"-._:~!$&'()*+,;=%@")
        || !name.chars().all(is_allowed)
    {
        return Err(INVALID);
    }
    // Newer versions of Go refuse more of these than older ones.
    let is_doubtful = match bracketed {
        Some(_) => name.parse::<Ipv6Addr>().is_err() || name.contains('.'),
        None => name.contains([':', '[', ']', '%']),
    };
    if is_doubtful {
        return Err(Failure::Unknown);
    }
    Ok((host, path))
}

/// Checks that two hexadecimal digits follow each `%`.
fn check_escapes(text: &str) -> Outcome<'static, ()> {
    let is_escape = |rest: &str| matches!(rest.as_bytes(), [high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit());
    if text.split('%').skip(1).all(is_escape) {
        Ok(())
    } else {
        Err(INVALID)
    }
}

pub fn is_request_uri(text: &str) -> Outcome<'static, bool> {
    match Url::parse(text) {
        Err(Failure::Unknown) => Err(Failure::Unknown),
        parsed => Ok(parsed.is_ok()),
    }
}

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    match (name, arguments) {
        ("isURL", [Str(text)]) => is_request_uri(text).map(Bool),
        ("url", [Str(text)]) => {
            evaluator.spend_on_values(3)?;
            Ok(CelValue::Url(
                evaluator.arena.alloc(Url::parse_with_fragment(text)?),
            ))
        }
        (_, [CelValue::Url(url)]) => {
            evaluator.spend_on_bytes(url.whole.len())?;
            match name {
                ".getScheme" => evaluator.string(&url.scheme.to_ascii_lowercase()),
                ".getHost" => Ok(Str(url.host)),
                ".getHostname" => Ok(Str(url.split_port().0)),
                ".getPort" => Ok(Str(url.split_port().1)),
                ".getEscapedPath" => evaluator.string(&url.escaped_path()),
                ".getQuery" => url.query_map(evaluator),
                _ => Err(NO_OVERLOAD),
            }
        }
        _ => Err(NO_OVERLOAD),
    }
}
