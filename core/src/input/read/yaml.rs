//! Reads one YAML document into the arena, with its anchors and merge keys and the limits on both.

use std::borrow::Cow;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Span, StrInput};

use super::line_breaks::LineBreaks;
use super::{ByteRange, OVER_A_LIMIT, one_or_many, scalar};
use crate::limits::{MAX_ALIAS_BYTES, MAX_ALIAS_VALUES, MAX_DEPTH, too_deep};
use crate::model::value::{Arena, Entry, Size, Value, sorted_map};

const CORE_TAGS: &str = "tag:yaml.org,2002:";
const WITH_OTHERS: &str = ", with those of the other documents";
const UNICODE_BREAKS: &str = "For kubectl, U+0085, U+2028 and U+2029 end a line. Remove them, or \
                              write them as escapes in double quotes.";

/// What is wrong, and at which byte. The message never quotes the text, which may hold a secret.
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
    // Only a parser that reads from a stream lacks byte offsets, and this parser reads a string.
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
pub fn parse<'a>(arena: &'a Arena, text: &'a str) -> Result<(Value<'a>, ByteRange), YamlError> {
    let Some(breaks) = LineBreaks::of(arena, text) else {
        return build(arena, text, None);
    };
    match build(arena, breaks.copy, Some(&breaks)) {
        Ok((value, content)) => {
            let content = breaks.in_the_text(content.start)..breaks.in_the_text(content.end);
            Ok((value, content))
        }
        Err(error) => Err(YamlError {
            offset: breaks.in_the_text(error.offset),
            help: error.help.or(Some(UNICODE_BREAKS)),
            ..error
        }),
    }
}

fn build<'a>(
    arena: &'a Arena,
    text: &'a str,
    breaks: Option<&LineBreaks<'a>>,
) -> Result<(Value<'a>, ByteRange), YamlError> {
    let mut builder = YamlBuilder {
        arena,
        breaks,
        anchors: Vec::new(),
        open: Vec::with_capacity(16),
        entries: Vec::new(),
        items: Vec::new(),
        aliased: Size::default(),
        alias_limit: arena.budget().alias_limit(text.len()),
        merged_entries: 0,
        end: 0,
    };
    let parsed = builder.document(Events::new(text));
    // An alias is shared and a merge is a copy, so only the merges of a refused document cost.
    let cost = match parsed {
        Ok(_) => builder.aliased.cost(),
        Err(_) => builder.merged_entries,
    };
    arena.budget().spend(cost);
    match parsed {
        Ok((_, content)) if cost > arena.budget().alias_limit(text.len()) => Err(YamlError {
            offset: content.start,
            what: too_many_aliases(WITH_OTHERS),
            help: Some(OVER_A_LIMIT),
        }),
        parsed => parsed,
    }
}

fn too_many_aliases(suffix: &str) -> String {
    format!(
        "aliases expand past the limit of {MAX_ALIAS_VALUES} values \
         or {MAX_ALIAS_BYTES} bytes{suffix}"
    )
}

/// A value that is complete.
#[derive(Clone, Copy)]
struct YamlNode<'a> {
    value: Value<'a>,
    /// The value's size with aliases expanded, which is how every later stage walks it.
    size: Size,
    start: Marker,
    is_merge_key: bool,
}

/// A map or a list whose end has not come yet.
struct OpenCollection<'a> {
    expecting: Expecting<'a>,
    /// Where the children start among the builder's entries or items.
    first_child: usize,
    /// The size of its children so far.
    children: Size,
    anchor: Option<usize>,
    start: Marker,
    /// Some of the entries come from `<<`, and are meant to be overridden.
    has_merged: bool,
}

#[derive(Clone, Copy)]
enum Expecting<'a> {
    Item,
    Key,
    ValueOf(&'a str),
    /// The value of `<<`.
    MapsToMerge,
}

/// Has its own stack, because the parser's events would make each level of a recursion large.
struct YamlBuilder<'b, 'a> {
    arena: &'a Arena,
    breaks: Option<&'b LineBreaks<'a>>,
    /// The node of each anchor by its number, once that node is complete.
    anchors: Vec<Option<YamlNode<'a>>>,
    /// The maps and lists that are open and their children so far, the innermost last.
    open: Vec<OpenCollection<'a>>,
    entries: Vec<Entry<'a>>,
    items: Vec<Value<'a>>,
    /// How much aliases have added so far, and how many values they may add.
    aliased: Size,
    alias_limit: usize,
    merged_entries: usize,
    /// The offset at which the last scalar or alias ended.
    end: usize,
}

impl<'a> YamlBuilder<'_, 'a> {
    fn document(&mut self, mut events: Events<'a>) -> Result<(Value<'a>, ByteRange), YamlError> {
        while let Some((event, span)) = events.next()? {
            let Some(node) = self.node_ending_with(event, span)? else {
                continue;
            };
            if self.open.is_empty() {
                // Anything but the end of the document is an error here.
                events.next()?;
                return Ok((node.value, offset(node.start)..self.end));
            }
            self.add_child(node)?;
        }
        Ok((Value::Null, 0..0))
    }

    /// `None` for an event that starts a map or a list.
    fn node_ending_with(
        &mut self,
        event: Event<'a>,
        span: Span,
    ) -> Result<Option<YamlNode<'a>>, YamlError> {
        let anchor = event.anchor_id();
        match event {
            Event::Scalar {
                value, style, tag, ..
            } => {
                self.end = self.end.max(offset(span.end));
                let text = match self.with_own_breaks(value, style, span)? {
                    Cow::Borrowed(text) => text,
                    Cow::Owned(text) => self.arena.alloc_str(&text),
                };
                let is_merge_key = text == "<<" && is_plain(style) && tag.is_none();
                let resolved = match tag {
                    Some(tag) => scalar::tagged(
                        self.arena,
                        tag.suffix_in_namespace(CORE_TAGS).as_deref(),
                        text,
                    ),
                    None if is_plain(style) => scalar::plain(text),
                    None => Ok(Value::Str(text)),
                };
                let value = resolved.map_err(|what| YamlError::new(span.start, what))?;
                let node = YamlNode {
                    value,
                    size: Size::of_node(value),
                    start: span.start,
                    is_merge_key,
                };
                Ok(Some(self.anchored(anchor, node)))
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span).map(Some),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(),
            _ if self.open.len() >= MAX_DEPTH => Err(YamlError::limit(span.start, too_deep())),
            _ => {
                let (expecting, first_child) = match event {
                    Event::SequenceStart { .. } => (Expecting::Item, self.items.len()),
                    _ => (Expecting::Key, self.entries.len()),
                };
                self.open.push(OpenCollection {
                    expecting,
                    first_child,
                    children: Size::default(),
                    anchor,
                    start: span.start,
                    has_merged: false,
                });
                Ok(None)
            }
        }
    }

    fn with_own_breaks(
        &self,
        value: Cow<'a, str>,
        style: ScalarStyle,
        span: Span,
    ) -> Result<Cow<'a, str>, YamlError> {
        let Some(breaks) = self.breaks else {
            return Ok(value);
        };
        match breaks.restore(&value, style, offset(span.start)..offset(span.end)) {
            Some(restored) => Ok(restored.into()),
            None => Err(YamlError::new(
                span.start,
                "a folded value holds a Unicode line break",
            )),
        }
    }

    fn anchored(&mut self, anchor: Option<usize>, node: YamlNode<'a>) -> YamlNode<'a> {
        if let Some(id) = anchor {
            self.anchors.resize(self.anchors.len().max(id + 1), None);
            if let Some(slot) = self.anchors.get_mut(id) {
                *slot = Some(node);
            }
        }
        node
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<YamlNode<'a>, YamlError> {
        self.end = offset(span.end);
        let node = self.anchors.get(anchor).copied().flatten();
        let node = node.ok_or_else(|| YamlError::new(span.start, "an anchor contains itself"))?;
        self.aliased.include(node.size);
        if self.aliased.values > MAX_ALIAS_VALUES || self.aliased.bytes > MAX_ALIAS_BYTES {
            return Err(YamlError::limit(span.start, too_many_aliases("")));
        }
        if self.aliased.cost() > self.alias_limit {
            return Err(YamlError::limit(span.start, too_many_aliases(WITH_OTHERS)));
        }
        if self.open.len() + node.size.levels > MAX_DEPTH {
            return Err(YamlError::limit(span.start, too_deep()));
        }
        Ok(YamlNode {
            start: span.start,
            is_merge_key: false,
            ..node
        })
    }

    fn close(&mut self) -> Result<Option<YamlNode<'a>>, YamlError> {
        let Some(open) = self.open.pop() else {
            return Ok(None);
        };
        let value = if let Expecting::Item = open.expecting {
            let items = self.items.split_at(open.first_child).1;
            let list = Value::List(self.arena.alloc_slice_copy(items));
            self.items.truncate(open.first_child);
            list
        } else {
            let entries = self.entries.split_at(open.first_child).1;
            let map = sorted_map(self.arena, entries);
            let has_repeats = map.entries().len() < entries.len();
            if has_repeats && !open.has_merged && holds_two_objects(entries, self.open.is_empty()) {
                return Err(YamlError {
                    offset: offset(open.start),
                    what: "two objects have run together, so that kind is given twice".into(),
                    help: Some(
                        "Put a `---` line between them. kubectl would lose the first, and mix its \
                         fields into the second.",
                    ),
                });
            }
            self.entries.truncate(open.first_child);
            map
        };
        let node = YamlNode {
            value,
            size: Size {
                values: open.children.values + Size::of_node(value).values,
                bytes: open.children.bytes,
                levels: open.children.levels.max(1),
            },
            start: open.start,
            is_merge_key: false,
        };
        Ok(Some(self.anchored(open.anchor, node)))
    }

    fn add_child(&mut self, node: YamlNode<'a>) -> Result<(), YamlError> {
        let Some(parent) = self.open.last_mut() else {
            return Ok(());
        };
        match parent.expecting {
            Expecting::Key if node.is_merge_key => parent.expecting = Expecting::MapsToMerge,
            Expecting::Key => {
                let key = scalar::key(self.arena, node.value)
                    .map_err(|what| YamlError::new(node.start, what))?;
                parent.children.bytes += key.len();
                parent.expecting = Expecting::ValueOf(key);
            }
            Expecting::Item => {
                parent.children.include(node.size);
                self.items.push(node.value);
            }
            Expecting::ValueOf(key) => {
                parent.children.include(node.size);
                parent.expecting = Expecting::Key;
                self.entries.push((key, node.value));
            }
            Expecting::MapsToMerge => {
                // The maps' entries become the parent's own, and so lie at the parent's level.
                let wrappers = if node.value.is_list() { 2 } else { 1 };
                parent.children.include(Size {
                    levels: node.size.levels.saturating_sub(wrappers),
                    ..node.size
                });
                parent.expecting = Expecting::Key;
                parent.has_merged = true;
                self.merge(node)?;
            }
        }
        Ok(())
    }

    /// As in go-yaml's `decoder.merge`, a merge overrides the keys before it, and the first map of
    /// a list wins.
    fn merge(&mut self, node: YamlNode<'a>) -> Result<(), YamlError> {
        let maps = one_or_many(&node.value);
        if !maps.iter().all(|map| map.is_map()) {
            let what = "`<<` needs a map or a list of maps";
            return Err(YamlError::new(node.start, what));
        }
        for map in maps.iter().rev() {
            self.entries.extend(map.entries());
            self.merged_entries += map.entries().len();
        }
        Ok(())
    }
}

/// Whether one map has the entries of two Kubernetes objects. Below the root, a reference to an
/// object has a kind too, but no metadata.
fn holds_two_objects(entries: &[Entry<'_>], is_root: bool) -> bool {
    let values_of = |wanted: &'static str| {
        let named = entries.iter().filter(move |(key, _)| *key == wanted);
        named.map(|(_, value)| value)
    };
    let is_repeated = |key| values_of(key).count() > 1;
    let first_kind = values_of("kind").next();
    let has_two_kinds = values_of("kind").any(|kind| Some(kind) != first_kind);
    is_repeated("kind")
        && (is_repeated("metadata") || (is_root && (is_repeated("apiVersion") || has_two_kinds)))
}
