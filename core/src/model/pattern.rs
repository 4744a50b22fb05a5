//! A regular expression in Go's syntax, as schemas and CEL expressions have them.

use std::sync::OnceLock;

use regex_lite::{Regex, RegexBuilder};

use super::regex_cost::RegexCost;

/// A pattern is left unchecked if it compiles to more than this, which bounds the time of a match.
const MAX_PATTERN_BYTES: usize = 1 << 20;

/// The ASCII characters of the Unicode classes that schemas use. Our engine has no such classes.
/// Each ends in a range, so that a dash which follows it stays a dash.
const UNICODE_CLASSES: [(&str, &str); 9] = [
    ("L", "A-Za-z"),
    ("{L}", "A-Za-z"),
    ("{Lu}", "A-Z"),
    ("{Ll}", "a-z"),
    ("N", "0-9"),
    ("{N}", "0-9"),
    ("{Z}", " - "),
    ("{S}", r"$+\^`|\~<->"),
    ("{P}", r"!-#%-*,-/:;?@_{}\[-\]"),
];

/// It is compiled when it is first needed.
#[derive(Debug, Clone)]
pub struct Pattern {
    pub source: String,
    pub cost: RegexCost,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub fn new(source: &str) -> Self {
        Self {
            source: source.to_owned(),
            cost: RegexCost::of(source),
            compiled: OnceLock::new(),
        }
    }

    /// `None` where Go's engine may answer otherwise than ours.
    pub fn matches(&self, text: &str) -> Option<bool> {
        Some(self.regex_for(text)?.is_match(text))
    }

    /// The compiled pattern, if it finds in this text what Go's engine does.
    pub fn regex_for(&self, text: &str) -> Option<&Regex> {
        // Go folds case in all of Unicode, and does not take a vertical tab for white space.
        let needs_unicode = || self.source.contains("(?i") || self.source.contains("\\p");
        if (!text.is_ascii() && needs_unicode()) || text.contains('\u{b}') {
            return None;
        }
        let compile = || {
            // These are word boundaries to our engine, and plain characters to Go's.
            if self.source.contains("\\<") || self.source.contains("\\>") {
                return None;
            }
            RegexBuilder::new(&with_ascii_classes(&self.source)?)
                .size_limit(MAX_PATTERN_BYTES)
                .build()
                .ok()
        };
        self.compiled.get_or_init(compile).as_ref()
    }
}

/// A pattern with each class such as `\p{L}` cut down to ASCII, or `None` if one is not known.
fn with_ascii_classes(source: &str) -> Option<String> {
    let (mut plain, mut rest) = (String::new(), source);
    let mut is_in_brackets = false;
    while let Some(first) = rest.chars().next() {
        if let Some(class) = rest.strip_prefix("\\p") {
            let (name, members) = UNICODE_CLASSES.iter().find(|it| class.starts_with(it.0))?;
            let (open, close) = if is_in_brackets { ("", "") } else { ("[", "]") };
            plain.extend([open, members, close]);
            rest = class.strip_prefix(name)?;
            continue;
        }
        // These are copied whole, since a bracket in them neither opens nor closes a class.
        let length = match first {
            '\\' => 1 + rest.chars().nth(1)?.len_utf8(),
            '[' if is_in_brackets && rest.starts_with("[:") => rest.find(":]")? + 2,
            '[' if !is_in_brackets && rest.starts_with("[]") => 2,
            '[' if !is_in_brackets && rest.starts_with("[^]") => 3,
            _ => first.len_utf8(),
        };
        is_in_brackets = match first {
            '[' => true,
            ']' => false,
            _ => is_in_brackets,
        };
        let (piece, after) = rest.split_at_checked(length)?;
        plain.push_str(piece);
        rest = after;
    }
    Some(plain)
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn unicode_classes_are_matched_in_ascii_text() {
        for (source, text, wanted) in [
            (r"^\p{Lu}\pL+$", "Abc", Some(true)),
            (r"^\p{Lu}\pL+$", "abc", Some(false)),
            (r"^\p{Lu}\pL+$", "Ébc", None),
            (r"^[a-c-\p{S}[:digit:]\p{P}]+$", "a-$1]\\", Some(true)),
            (r"^[\p{Z}-~]$", "a", Some(false)),
            (r"^[^]\p{N}]$", "1", Some(false)),
            (r"^\\pL$", r"\pL", Some(true)),
            (r"\p{Greek}", "a", None),
        ] {
            assert_eq!(
                Pattern::new(source).matches(text),
                wanted,
                "{source} {text}"
            );
        }
    }
}
