//! One YAML document into the arena: anchors, merge keys, and the limits on both.

use std::borrow::Cow;
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Span, StrInput};

use super::{OVER_A_LIMIT, scalar};
use crate::limits::{MAX_ALIAS_BYTES, MAX_ALIAS_VALUES, MAX_DEPTH, too_deep};
use crate::model::value::{Arena, ArenaVec, Entry, Value, sorted_map};

/// What is wrong, and at which byte. It never quotes the text, which may hold a secret.
pub struct Fault {
    pub at: usize,
    pub what: String,
    pub help: Option<&'static str>,
}

impl Fault {
    fn new(at: Marker, what: &str) -> Self {
        Self {
            at: offset(at),
            what: format!("invalid YAML: {what}"),
            help: None,
        }
    }

    fn limit(at: Marker, what: String) -> Self {
        Self {
            at: offset(at),
            what,
            help: Some(OVER_A_LIMIT),
        }
    }
}

impl From<ScanError> for Fault {
    fn from(error: ScanError) -> Self {
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => Self::limit(*error.marker(), too_deep()),
            ErrorKind::UnexpectedCharacter { .. } => {
                Self::new(*error.marker(), "unexpected character")
            }
            kind => Self::new(*error.marker(), &kind.to_string()),
        }
    }
}

pub fn offset(marker: Marker) -> usize {
    marker.byte_offset().unwrap_or_default()
}

pub fn is_plain(style: ScalarStyle) -> bool {
    matches!(style, ScalarStyle::Plain { .. })
}

/// The events of a document that are nodes or their ends.
pub struct Events<'a>(Parser<'a, StrInput<'a>>);

impl<'a> Events<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(Parser::new_from_str(text))
    }

    /// `None` at the end of the first document. kubectl reads no further than that.
    pub fn next(&mut self) -> Result<Option<(Event<'a>, Span)>, ScanError> {
        loop {
            match self.0.next_event().transpose()? {
                Some((Event::StreamStart { .. } | Event::DocumentStart { .. }, _)) => {}
                Some((Event::DocumentEnd { .. } | Event::StreamEnd { .. }, _)) => return Ok(None),
                other => return Ok(other),
            }
        }
    }
}

/// The document, and where its content lies between the comments around it.
pub fn parse<'a>(arena: &'a Arena, text: &'a str) -> Result<(Value<'a>, Range<usize>), Fault> {
    let mut builder = Builder {
        arena,
        events: Events::new(text),
        anchors: Vec::new(),
        entries: Vec::new(),
        aliased: (0, 0),
        end: 0,
    };
    let Some((event, span)) = builder.events.next()? else {
        return Ok((Value::Null, 0..0));
    };
    let value = builder.node(event, span, 0)?;
    builder.events.next()?;
    Ok((value, offset(span.start)..builder.end))
}

struct Builder<'a> {
    arena: &'a Arena,
    events: Events<'a>,
    anchors: Vec<Option<Value<'a>>>,
    entries: Vec<Entry<'a>>,
    /// The values and bytes that aliases have added.
    aliased: (usize, usize),
    end: usize,
}

impl<'a> Builder<'a> {
    /// The next child of the open container.
    fn child(&mut self) -> Result<Option<(Event<'a>, Span)>, Fault> {
        let next = self.events.next()?;
        Ok(next.filter(|(event, _)| {
            !matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. })
        }))
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Value<'a>, Fault> {
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar {
                value, style, tag, ..
            } => {
                self.end = self.end.max(offset(span.end));
                let text = match value {
                    Cow::Borrowed(text) => text,
                    Cow::Owned(text) => self.arena.alloc_str(&text),
                };
                let resolved = match tag {
                    Some(tag) => scalar::tagged(
                        self.arena,
                        tag.suffix_in_namespace(CORE_TAGS).as_deref(),
                        text,
                    ),
                    None if is_plain(style) => scalar::plain(text),
                    None => Ok(Value::Str(text)),
                };
                resolved.map_err(|what| Fault::new(span.start, what))?
            }
            Event::Alias { anchor_id, .. } => {
                self.end = offset(span.end);
                let value = self.anchors.get(anchor_id).copied().flatten();
                let value =
                    value.ok_or_else(|| Fault::new(span.start, "an anchor contains itself"))?;
                self.charge(value, depth)
                    .map_err(|what| Fault::limit(span.start, what))?;
                value
            }
            _ if depth >= MAX_DEPTH => return Err(Fault::limit(span.start, too_deep())),
            Event::SequenceStart { .. } => self.list(depth + 1)?,
            _ => self.map(depth + 1)?,
        };
        if let Some(id) = anchor {
            self.anchors.resize(self.anchors.len().max(id + 1), None);
            self.anchors
                .get_mut(id)
                .into_iter()
                .for_each(|slot| *slot = Some(value));
        }
        Ok(value)
    }

    /// An alias is shared here, but every later stage walks it as if it were written out.
    fn charge(&mut self, value: Value<'a>, depth: usize) -> Result<(), String> {
        let keys: usize = value.entries().iter().map(|(key, _)| key.len()).sum();
        self.aliased = (
            self.aliased.0 + 1,
            self.aliased.1 + keys + value.text().len(),
        );
        if self.aliased.0 > MAX_ALIAS_VALUES || self.aliased.1 > MAX_ALIAS_BYTES {
            return Err(format!(
                "aliases expand past the limit of {MAX_ALIAS_VALUES} values or {MAX_ALIAS_BYTES} bytes"
            ));
        }
        if depth >= MAX_DEPTH && (value.is_map() || value.is_list()) {
            return Err(too_deep());
        }
        let mut children = value
            .items()
            .iter()
            .chain(value.entries().iter().map(|(_, child)| child));
        children.try_for_each(|child| self.charge(*child, depth + 1))
    }

    fn list(&mut self, depth: usize) -> Result<Value<'a>, Fault> {
        let mut items = ArenaVec::new_in(self.arena);
        while let Some((event, span)) = self.child()? {
            items.push(self.node(event, span, depth)?);
        }
        Ok(Value::List(items.into_bump_slice()))
    }

    fn map(&mut self, depth: usize) -> Result<Value<'a>, Fault> {
        let from = self.entries.len();
        while let Some((event, at)) = self.child()? {
            let merges = event
                .scalar()
                .is_some_and(|(text, style)| text == "<<" && is_plain(style))
                && event.tag().is_none();
            let key = self.node(event, at, depth)?;
            let key = scalar::key(self.arena, key).map_err(|what| Fault::new(at.start, what))?;
            let Some((event, span)) = self.child()? else {
                break;
            };
            let value = self.node(event, span, depth)?;
            if !merges {
                self.entries.push((key, value));
                continue;
            }
            // A merge overrides the keys before it, and the first map of a list wins.
            let maps = if value.is_list() {
                value.items()
            } else {
                std::slice::from_ref(&value)
            };
            if !maps.iter().all(|map| map.is_map()) {
                return Err(Fault::new(span.start, "`<<` needs a map or a list of maps"));
            }
            self.entries
                .extend(maps.iter().rev().flat_map(|map| map.entries()));
        }
        let map = sorted_map(self.arena, self.entries.get(from..).unwrap_or_default());
        self.entries.truncate(from);
        Ok(map)
    }
}

const CORE_TAGS: &str = "tag:yaml.org,2002:";
