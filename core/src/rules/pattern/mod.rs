//! Field paths in the format of reports, with wildcards:
//! `.spec.containers[name="istio-*"].env[*].value`.
//!
//! A bare key may hold dots and brackets, as `app.kubernetes.io/name` does. So only an object can
//! tell where it ends. A pattern is cut into segments at every `.` and `[`, and a key may match
//! several segments together. A key in quotes and brackets, `["*.example.com"]`, is exact.

mod under;

use super::Failure;
use crate::model::path::{Id, Side, Step};
use crate::model::value::{Arena, Value, json};

pub struct CompiledPattern {
    /// It starts with a dot.
    text: String,
    segments: Vec<Segment>,
}

struct Segment {
    /// The offset of its `.` or `[` in the text.
    start: usize,
    kind: SegmentKind,
}

enum SegmentKind {
    /// It starts with a dot, so a key can start here.
    Key,
    /// `["key"]` or `.["key"]`, which ends just before the offset `end`.
    QuotedKey { key: String, end: usize },
    /// A test in brackets, which end just before the offset `end`.
    Item { test: ItemTest, end: usize },
    /// A bracket that holds no test. It can only be part of a key.
    Text,
}

enum ItemTest {
    /// `[*]`
    Any,
    /// `[]`, for an item that has none of its list's key fields.
    Keyless,
    /// `[2]`
    Index(usize),
    /// `[="finalizer"]`, for a member of a set.
    Equals(ValueTest),
    /// `[port=80,protocol="TCP"]`
    Fields(Vec<(String, ValueTest)>),
}

enum ValueTest {
    /// A string, quoted or not, which may hold `*`. A lone `*` matches a value of any type.
    Glob(String),
    /// Any other value, or a string after `==`, as compact JSON.
    Json(String),
}

impl CompiledPattern {
    pub fn new(text: &str) -> Result<Self, Failure> {
        let help = "Copy a path from a report, such as .spec.containers[name=\"app\"].image, \
                    and use * for any key or item.";
        let text = text.trim();
        if text.is_empty() || text == "." {
            return Err(Failure::new("is empty", help));
        }
        if text.starts_with("..") {
            return Err(Failure::new(
                "starts with two dots, and a path cannot search every depth",
                "Give the whole path, with * for any key, or use jqPathExpressions.",
            ));
        }
        if text.matches('[').count() > text.matches(']').count() && !text.contains('"') {
            return Err(Failure::new("has a bracket that is not closed", help));
        }

        let text = format!(".{}", text.strip_prefix('.').unwrap_or(text));
        let mut segments = Vec::new();
        for (start, delimiter) in text.match_indices(['.', '[']) {
            let kind = match delimiter {
                "." => quoted_key_at(&text, start + 1).unwrap_or(SegmentKind::Key),
                _ => quoted_key_at(&text, start)
                    .or_else(|| bracket_at(&text, start))
                    .unwrap_or(SegmentKind::Text),
            };
            segments.push(Segment { start, kind });
        }
        Ok(Self { text, segments })
    }

    /// The whole pattern, to be matched from the root of an object.
    pub fn start(&self) -> Pattern<'_> {
        Pattern {
            text: &self.text,
            segments: &self.segments,
        }
    }
}

/// The JSON string in the brackets that open at an offset.
fn quoted_key_at(text: &str, start: usize) -> Option<SegmentKind> {
    let (inside, after) = split_unquoted(text.get(start..)?.strip_prefix('[')?, ']')?;
    let key = json::parse(&Arena::new(), inside)
        .ok()?
        .as_str()?
        .to_owned();
    Some(SegmentKind::QuotedKey {
        key,
        end: text.len() - after.len(),
    })
}

/// The test in the brackets that open at an offset.
fn bracket_at(text: &str, start: usize) -> Option<SegmentKind> {
    let (inside, after) = split_unquoted(text.get(start + 1..)?, ']')?;
    let test = ItemTest::parse(inside)?;
    Some(SegmentKind::Item {
        test,
        end: text.len() - after.len(),
    })
}

/// What is left of a pattern, part of the way down an object.
#[derive(Clone, Copy)]
pub struct Pattern<'p> {
    text: &'p str,
    segments: &'p [Segment],
}

impl<'p> Pattern<'p> {
    pub fn is_finished(self) -> bool {
        self.segments.is_empty()
    }

    /// How the next key must start, up to its first `.` or `[`, where only one start will do.
    pub fn next_key(self) -> Option<&'p str> {
        let (first, segments) = self.segments.split_first()?;
        match &first.kind {
            SegmentKind::QuotedKey { key, .. } => Some(key),
            SegmentKind::Key => {
                let name = self
                    .text
                    .get(first.start + 1..Self { segments, ..self }.offset())?;
                (!name.contains('*')).then_some(name)
            }
            SegmentKind::Item { .. } | SegmentKind::Text => None,
        }
    }

    /// Gives `found` each rest that the pattern can have after a step to `child`. `side` says
    /// which of an item's two indices is meant.
    pub fn advance(
        self,
        step: Step<'_>,
        side: Side,
        child: Value<'_>,
        mut found: impl FnMut(Self),
    ) {
        let Some((first, later)) = self.segments.split_first() else {
            return;
        };
        match (&first.kind, step) {
            (SegmentKind::Key, Step::Field(key)) => {
                for joined in 0..=later.len() {
                    let rest = Self {
                        segments: later.split_at(joined).1,
                        ..self
                    };
                    let name = self.text.get(first.start + 1..rest.offset());
                    if name.is_some_and(|name| matches_glob(name, key)) {
                        found(rest);
                    }
                }
            }
            (SegmentKind::QuotedKey { key: wanted, end }, Step::Field(key)) => {
                if let Some(rest) = self.after_bracket(*end)
                    && wanted == key
                {
                    found(rest);
                }
            }
            (SegmentKind::Item { test, end }, Step::Item { id, .. }) => {
                if let Some(rest) = self.after_bracket(*end)
                    && test.matches(step.index(side), id, child)
                {
                    found(rest);
                }
            }
            _ => {}
        }
    }

    /// Reads the first step of a path that a report gave, whose pointer has `token` there. Returns
    /// the step, as much of the child as the path tells, and the rest of the path.
    fn first_step(self, arena: &'p Arena, token: &'p str) -> Option<(Step<'p>, Value<'p>, Self)> {
        let SegmentKind::Item { test, end } = &self.segments.first()?.kind else {
            let (step, mut rest) = (Step::Field(token), None);
            self.advance(step, Side::Next, Value::Null, |it| rest = Some(it));
            return Some((step, Value::Null, rest?));
        };
        let (id, item) = match test {
            ItemTest::Any | ItemTest::Index(_) => (Id::Position, Value::Null),
            ItemTest::Keyless => (Id::Key(Value::EMPTY_MAP), Value::EMPTY_MAP),
            ItemTest::Equals(member) => (Id::Member(member.value(arena)), member.value(arena)),
            ItemTest::Fields(fields) => {
                let mut key = Value::EMPTY_MAP;
                for (name, field) in fields {
                    key = key.with(arena, name, field.value(arena));
                }
                (Id::Key(key), key)
            }
        };
        let step = Step::item(id, token.parse().ok()?);
        Some((step, item, self.after_bracket(*end)?))
    }

    /// The rest that starts where a bracket ends. There is none if text follows the bracket with
    /// no dot, as in `[0]name`.
    fn after_bracket(self, end: usize) -> Option<Self> {
        let inside = self.segments.partition_point(|segment| segment.start < end);
        let rest = Self {
            segments: self.segments.split_at(inside).1,
            ..self
        };
        (rest.offset() == end).then_some(rest)
    }

    /// Where this rest starts in the text.
    pub fn offset(self) -> usize {
        self.segments
            .first()
            .map_or(self.text.len(), |segment| segment.start)
    }
}

impl ItemTest {
    fn parse(text: &str) -> Option<Self> {
        if text == "*" {
            return Some(Self::Any);
        }
        if text.is_empty() {
            return Some(Self::Keyless);
        }
        if let Ok(index) = text.parse() {
            return Some(Self::Index(index));
        }
        if let Some(wanted) = text.strip_prefix('=') {
            return Some(Self::Equals(ValueTest::parse(wanted)));
        }
        let mut fields = Vec::new();
        let mut unread = text;
        loop {
            let (test, rest) = split_unquoted(unread, ',').unwrap_or((unread, ""));
            let (name, wanted) = test.split_once('=')?;
            fields.push((name.trim().to_owned(), ValueTest::parse(wanted.trim())));
            if rest.is_empty() {
                return Some(Self::Fields(fields));
            }
            unread = rest;
        }
    }

    fn matches(&self, index: Option<usize>, id: Id<'_>, item: Value<'_>) -> bool {
        match self {
            Self::Any => true,
            Self::Keyless => id == Id::Key(Value::EMPTY_MAP),
            Self::Index(wanted) => index == Some(*wanted),
            Self::Equals(test) => test.matches(item),
            Self::Fields(tests) => tests.iter().all(|(name, test)| {
                // The key has the default of a field that the item leaves out, such as `protocol`.
                let value = match id {
                    Id::Key(key) => item.get(name).or(key.get(name)),
                    Id::Member(_) | Id::Position => item.get(name),
                };
                value.is_some_and(|value| test.matches(value))
            }),
        }
    }
}

impl ValueTest {
    /// `text` is what follows the first `=`.
    fn parse(text: &str) -> Self {
        if let Some(exact) = text.strip_prefix('=')
            && let Ok(value) = json::parse(&Arena::new(), exact)
        {
            return Self::Json(value.to_text());
        }
        match json::parse(&Arena::new(), text) {
            Ok(Value::Str(glob)) => Self::Glob(glob.to_owned()),
            Ok(value) => Self::Json(value.to_text()),
            Err(_) => Self::Glob(text.to_owned()),
        }
    }

    fn value<'a>(&'a self, arena: &'a Arena) -> Value<'a> {
        match self {
            Self::Glob(text) => Value::Str(text),
            Self::Json(text) => json::parse(arena, text).unwrap_or_default(),
        }
    }

    fn matches(&self, value: Value<'_>) -> bool {
        match (self, value) {
            (Self::Glob(glob), Value::Str(text)) => matches_glob(glob, text),
            (Self::Glob(glob), _) => glob == "*",
            (Self::Json(json), _) => *json == value.to_text(),
        }
    }
}

/// Splits at the first separator that is outside double quotes.
fn split_unquoted(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut is_quoted = false;
    let mut is_escaped = false;
    text.split_once(|character| {
        if character == '"' && !is_escaped {
            is_quoted = !is_quoted;
        }
        is_escaped = character == '\\' && !is_escaped;
        character == separator && !is_quoted
    })
}

/// `*` stands for any run of characters, slashes and dots included. Nothing else is special.
fn matches_glob(glob: &str, text: &str) -> bool {
    let Some((head, tail)) = glob.split_once('*') else {
        return glob == text;
    };
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    let Some(mut unmatched) = text
        .strip_prefix(head)
        .and_then(|text| text.strip_suffix(last))
    else {
        return false;
    };
    for part in middle.split('*') {
        match unmatched.split_once(part) {
            Some((_, after)) => unmatched = after,
            None => return false,
        }
    }
    true
}
