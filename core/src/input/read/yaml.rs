//! Reads one YAML document into the arena, with its anchors and merge keys and the limits on both.

use std::borrow::Cow;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Span, StrInput};

use super::{Bytes, OVER_A_LIMIT, one_or_many, scalar};
use crate::limits::{MAX_ALIAS_BYTES, MAX_ALIAS_VALUES, MAX_DEPTH, too_deep};
use crate::model::value::{Arena, ArenaVec, Entry, Value, sorted_map};

const CORE_TAGS: &str = "tag:yaml.org,2002:";

/// What is wrong, and at which byte. It never quotes the text, which may hold a secret.
pub struct YamlError {
    pub offset: usize,
    pub what: String,
    pub help: Option<&'static str>,
}

impl YamlError {
    fn new(at: Marker, what: &str) -> Self {
        Self {
            offset: offset(at),
            what: format!("invalid YAML: {what}"),
            help: None,
        }
    }

    fn limit(at: Marker, what: String) -> Self {
        Self {
            offset: offset(at),
            what,
            help: Some(OVER_A_LIMIT),
        }
    }
}

impl From<ScanError> for YamlError {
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
    // Only a parser that reads from a stream lacks byte offsets, and ours reads a string.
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
pub fn parse<'a>(arena: &'a Arena, text: &'a str) -> Result<(Value<'a>, Bytes), YamlError> {
    let mut builder = YamlBuilder {
        arena,
        events: Events::new(text),
        anchors: Vec::new(),
        entries: Vec::new(),
        aliased_values: 0,
        aliased_bytes: 0,
        end: 0,
    };
    let Some((event, span)) = builder.events.next()? else {
        return Ok((Value::Null, 0..0));
    };
    let value = builder.node(event, span, 0)?;
    // Anything but the end of the document is an error here.
    builder.events.next()?;
    Ok((value, offset(span.start)..builder.end))
}

struct YamlBuilder<'a> {
    arena: &'a Arena,
    events: Events<'a>,
    /// The value of each anchor by its number, once that value is complete.
    anchors: Vec<Option<Value<'a>>>,
    /// The entries of the maps that are still open, the innermost last.
    entries: Vec<Entry<'a>>,
    /// How much aliases have added so far.
    aliased_values: usize,
    aliased_bytes: usize,
    /// The offset at which the last scalar or alias ended.
    end: usize,
}

impl<'a> YamlBuilder<'a> {
    /// The next child of the open container.
    fn child(&mut self) -> Result<Option<(Event<'a>, Span)>, YamlError> {
        match self.events.next()? {
            Some((Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _)) => Ok(None),
            next => Ok(next),
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Value<'a>, YamlError> {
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
                resolved.map_err(|what| YamlError::new(span.start, what))?
            }
            Event::Alias { anchor_id, .. } => {
                self.end = offset(span.end);
                let value = self.anchors.get(anchor_id).copied().flatten();
                let value =
                    value.ok_or_else(|| YamlError::new(span.start, "an anchor contains itself"))?;
                self.count_alias(value, depth)
                    .map_err(|what| YamlError::limit(span.start, what))?;
                value
            }
            _ if depth >= MAX_DEPTH => return Err(YamlError::limit(span.start, too_deep())),
            Event::SequenceStart { .. } => self.list(depth + 1)?,
            _ => self.map(depth + 1)?,
        };
        if let Some(id) = anchor {
            self.anchors.resize(self.anchors.len().max(id + 1), None);
            if let Some(slot) = self.anchors.get_mut(id) {
                *slot = Some(value);
            }
        }
        Ok(value)
    }

    /// An alias is shared here, but every later stage walks it as if it were written out.
    fn count_alias(&mut self, value: Value<'a>, depth: usize) -> Result<(), String> {
        let key_bytes: usize = value.entries().iter().map(|(key, _)| key.len()).sum();
        self.aliased_values += 1;
        self.aliased_bytes += key_bytes + value.text().len();
        if self.aliased_values > MAX_ALIAS_VALUES || self.aliased_bytes > MAX_ALIAS_BYTES {
            return Err(format!(
                "aliases expand past the limit of {MAX_ALIAS_VALUES} values \
                 or {MAX_ALIAS_BYTES} bytes"
            ));
        }
        if depth >= MAX_DEPTH && (value.is_map() || value.is_list()) {
            return Err(too_deep());
        }
        for item in value.items() {
            self.count_alias(*item, depth + 1)?;
        }
        for (_, child) in value.entries() {
            self.count_alias(*child, depth + 1)?;
        }
        Ok(())
    }

    fn list(&mut self, depth: usize) -> Result<Value<'a>, YamlError> {
        let mut items = ArenaVec::new_in(self.arena);
        while let Some((event, span)) = self.child()? {
            items.push(self.node(event, span, depth)?);
        }
        Ok(Value::List(items.into_bump_slice()))
    }

    fn map(&mut self, depth: usize) -> Result<Value<'a>, YamlError> {
        let from = self.entries.len();
        while let Some((event, at)) = self.child()? {
            let is_merge_key = event
                .scalar()
                .is_some_and(|(text, style)| text == "<<" && is_plain(style))
                && event.tag().is_none();
            let key = self.node(event, at, depth)?;
            let key =
                scalar::key(self.arena, key).map_err(|what| YamlError::new(at.start, what))?;
            let Some((event, span)) = self.child()? else {
                break;
            };
            let value = self.node(event, span, depth)?;
            if !is_merge_key {
                self.entries.push((key, value));
                continue;
            }
            // As in go-yaml's `decoder.merge`, a merge overrides the keys before it, and the first
            // map of a list wins.
            let maps = one_or_many(&value);
            if !maps.iter().all(|map| map.is_map()) {
                return Err(YamlError::new(
                    span.start,
                    "`<<` needs a map or a list of maps",
                ));
            }
            self.entries
                .extend(maps.iter().rev().flat_map(|map| map.entries()));
        }
        let map = sorted_map(self.arena, self.entries.split_at(from).1);
        self.entries.truncate(from);
        Ok(map)
    }
}
