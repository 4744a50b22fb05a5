//! The `${VARIABLE}` expressions of Flux's `envsubst` package.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::Matcher;

/// How deep one expression may stand in another's argument.
const MAX_DEPTH: usize = 32;
/// How many bytes the expressions of one manifest may produce or scan. No server stores as much.
const MAX_BYTES: usize = 8 << 20;

/// An operator comes before the shorter ones that it starts with.
const OPERATORS: [&str; 18] = [
    ":=", ":-", ":?", ":+", "=", ":", ",,", ",", "^^", "^", "//", "/#", "/%", "/", "##", "#", "%%",
    "%",
];

pub enum ExpansionError {
    /// Flux cannot parse an expression.
    Syntax,
    OverLimit,
}

/// Expands the texts of one manifest.
pub struct Expander<'v> {
    variables: &'v BTreeMap<String, String>,
    /// Further variables come from the cluster, so an expression that needs one stays as it is.
    has_unknown_variables: bool,
    /// The variables that were needed, and have neither a value nor a default.
    pub unset: BTreeSet<String>,
    /// How many expressions have stayed as they are.
    pub unexpanded: usize,
    bytes: usize,
}

impl<'v> Expander<'v> {
    pub fn new(variables: &'v BTreeMap<String, String>, has_unknown_variables: bool) -> Self {
        Self {
            variables,
            has_unknown_variables,
            unset: BTreeSet::new(),
            unexpanded: 0,
            bytes: 0,
        }
    }

    pub fn expand(&mut self, mut text: &str) -> Result<String, ExpansionError> {
        self.text(&mut text, &[], &["$$"], 0)
    }

    /// Expands up to one of `ends`. Each of `escapes` stands for its second character.
    fn text(
        &mut self,
        rest: &mut &str,
        ends: &[char],
        escapes: &[&str],
        depth: usize,
    ) -> Result<String, ExpansionError> {
        let mut expanded = String::new();
        loop {
            if let Some(escape) = escapes.iter().find(|it| skip(rest, it)) {
                expanded.extend(escape.chars().skip(1));
            } else if rest.starts_with("${") {
                expanded += &self.expression(rest, depth + 1)?;
            } else {
                let mut characters = rest.chars();
                match characters.next() {
                    Some(character) if !ends.contains(&character) => expanded.push(character),
                    _ => return Ok(expanded),
                }
                *rest = characters.as_str();
            }
        }
    }

    /// See `parseFunc` and `evalFunc`.
    fn expression(&mut self, rest: &mut &str, depth: usize) -> Result<String, ExpansionError> {
        if depth > MAX_DEPTH {
            return Err(ExpansionError::OverLimit);
        }
        let (start, unexpanded_before) = (*rest, self.unexpanded);
        skip(rest, "${");
        let is_length = skip(rest, "#");
        let name_end = rest.find(|it: char| !it.is_alphanumeric() && it != '_');
        let (name, after_name) = rest.split_at(name_end.unwrap_or(rest.len()));
        *rest = after_name;
        let operator = OPERATORS
            .into_iter()
            .find(|it| !is_length && skip(rest, it));
        let operator = operator.unwrap_or("");
        let (first, second) = self.arguments(rest, operator, depth)?;
        if name.is_empty() || !skip(rest, "}") {
            return Err(ExpansionError::Syntax);
        }

        let is_default = matches!(operator, "=" | ":=" | ":-" | ":?" | ":+");
        let value = self.variables.get(name).map(String::as_str);
        if is_default && let Some(value) = value.filter(|it| !it.is_empty()) {
            self.unexpanded = unexpanded_before;
            self.spend(value.len())?;
            return Ok(value.to_owned());
        }
        if (value.is_none() && self.has_unknown_variables) || self.unexpanded > unexpanded_before {
            self.unexpanded += 1;
            return Ok(start.strip_suffix(*rest).unwrap_or(start).to_owned());
        }
        if is_default {
            return Ok(first);
        }
        let value = value.unwrap_or_else(|| {
            self.unset.insert(name.to_owned());
            ""
        });
        self.spend(match operator {
            "#" | "##" | "%" | "%%" => value.len().saturating_mul(value.len()),
            "//" => (value.len() + 1).saturating_mul(second.as_ref().map_or(0, String::len) + 1),
            _ => value.len(),
        })?;
        if is_length {
            return Ok(value.len().to_string());
        }
        Ok(evaluate(value, operator, &first, second.as_deref()))
    }

    fn arguments(
        &mut self,
        rest: &mut &str,
        operator: &str,
        depth: usize,
    ) -> Result<(String, Option<String>), ExpansionError> {
        const ESCAPES: [&str; 3] = ["$$", r"\/", r"\\"];
        match operator {
            "" | "," | ",," | "^" | "^^" => Ok((String::new(), None)),
            ":" => {
                let position = self.text(rest, &[':', '}'], &[], depth)?;
                let length = skip(rest, ":").then(|| self.text(rest, &['}'], &[], depth));
                Ok((position, length.transpose()?))
            }
            "/" | "//" | "/#" | "/%" => {
                let old = self.text(rest, &['/'], &ESCAPES, depth)?;
                skip(rest, "/");
                let has_new = !rest.starts_with('}');
                let new = has_new.then(|| self.text(rest, &['}'], &ESCAPES, depth));
                Ok((old, new.transpose()?))
            }
            _ => Ok((self.text(rest, &['}'], &[], depth)?, None)),
        }
    }

    fn spend(&mut self, bytes: usize) -> Result<(), ExpansionError> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES {
            return Err(ExpansionError::OverLimit);
        }
        Ok(())
    }
}

/// Takes a prefix off a text, if the text has it.
fn skip(text: &mut &str, prefix: &str) -> bool {
    let rest = text.strip_prefix(prefix);
    *text = rest.unwrap_or(text);
    rest.is_some()
}

/// See `lookupFunc`.
fn evaluate(value: &str, operator: &str, first: &str, second: Option<&str>) -> String {
    let (initial, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    match (operator, second) {
        (",", _) => initial.to_lowercase() + tail,
        ("^", _) => initial.to_uppercase() + tail,
        (",,", _) => value.to_lowercase(),
        ("^^", _) => value.to_uppercase(),
        (":", _) => substring(value, first, second).unwrap_or(value).to_owned(),
        ("/", _) => value.replacen(first, second.unwrap_or(""), 1),
        ("//", _) => value.replace(first, second.unwrap_or("")),
        ("/#", Some(new)) if value.starts_with(first) => value.replacen(first, new, 1),
        ("/%", Some(new)) => match value.strip_suffix(first) {
            Some(start) => start.to_owned() + new,
            None => value.to_owned(),
        },
        ("#" | "##" | "%" | "%%", _) => trim(value, operator, first).to_owned(),
        _ => value.to_owned(),
    }
}

/// A negative position counts from the end. This is `None` for arguments that are no numbers.
fn substring<'t>(value: &'t str, position: &str, length: Option<&str>) -> Option<&'t str> {
    let start = match position.parse::<isize>().ok()? {
        position if position < 0 => value.len().saturating_add_signed(position),
        position => position.unsigned_abs().min(value.len()),
    };
    let length = length.map_or(Ok(usize::MAX), str::parse).ok()?;
    value.get(start..start.saturating_add(length).min(value.len()))
}

/// Removes the shortest (`#`, `%`) or longest (`##`, `%%`) prefix or suffix that matches a glob, in
/// which a `*` also matches a slash.
fn trim<'t>(value: &'t str, operator: &str, pattern: &str) -> &'t str {
    let Ok(glob) = Matcher::checked_glob(&pattern.replace('/', "\n")) else {
        return value;
    };
    let mut remainders = (1..=value.len()).filter_map(|length| {
        let (removed, remainder) = if operator.starts_with('#') {
            value.split_at_checked(length)?
        } else {
            let (start, end) = value.split_at_checked(value.len() - length)?;
            (end, start)
        };
        glob.matches(&removed.replace('/', "\n"))
            .then_some(remainder)
    });
    let remainder = match operator {
        "#" | "%" => remainders.next(),
        _ => remainders.next_back(),
    };
    remainder.unwrap_or(value)
}
