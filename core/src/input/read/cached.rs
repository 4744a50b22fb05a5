//! Reads a session's cached input. The result is the same as for fresh input, but values that were
//! parsed before are reused, and each document gets a stamp.

use std::sync::Arc;

use super::origin::DocumentSpan;
use super::read_ahead::ReadAhead;
use super::reader::{NOT_AN_OBJECT, Reader};
use super::source::{EnclosingText, SourceText};
use super::{OVER_A_LIMIT, Origin, Role, text};
use crate::input::cache::{CacheEntry, CachedPart, CachedText};
use crate::limits::{too_deep, too_long};
use crate::model::value::{Arena, Value};

/// A document as it was parsed, with no `List` flattened yet.
pub struct ParsedDocument<'a> {
    pub value: Value<'a>,
    /// Where the document is in its cache entry. A host's object has no span.
    span: Option<DocumentSpan>,
}

impl<'a> ParsedDocument<'a> {
    pub fn of_value(value: Value<'a>) -> Self {
        Self { value, span: None }
    }
}

/// The documents of a text, or `None` if any document has an error.
pub fn parse_text<'a>(
    arena: &'a Arena,
    text: &'a str,
    role: Role,
) -> Option<Vec<ParsedDocument<'a>>> {
    let mut documents = Vec::new();
    let source = Arc::new(SourceText::new(None, role, text));
    text::read(arena, &source, &mut ReadAhead::default(), &mut |parsed| {
        documents.push(parsed.ok().map(|document| ParsedDocument {
            value: document.value,
            span: document.origin.span(),
        }));
    });
    documents.into_iter().collect()
}

impl<'a> Reader<'a> {
    pub(super) fn read_cached(&mut self, cached: &'a CachedPart) {
        match cached {
            CachedPart::Text(text) => self.read_cached_text(text),
            CachedPart::Transcript { source, text } => {
                self.stamp = Some(text.stamp);
                self.read_text(source.as_deref(), text.text());
            }
            CachedPart::Object { entry, .. } => self.read_cached_object(entry),
            CachedPart::TooLong { source } => {
                self.host_problem(source.as_deref(), &too_long(), OVER_A_LIMIT)
            }
            CachedPart::TooDeep => self.host_problem(None, &too_deep(), NOT_AN_OBJECT),
            CachedPart::Unreadable { source, problem } => {
                self.unreadable(source.as_deref(), problem)
            }
        }
        self.stamp = None;
    }

    fn read_cached_object(&mut self, entry: &'a CacheEntry) {
        self.stamp = Some(entry.stamp);
        match (entry.value(self.role), entry.tape()) {
            (Some(value), _) => self.read_host_value(value, None),
            (None, Some(tape)) => self.read_tape(tape),
            (None, None) => self.host_problem(None, &too_deep(), NOT_AN_OBJECT),
        }
    }

    pub(super) fn read_cached_text(&mut self, text: &'a CachedText) {
        let mut enclosing = EnclosingText {
            lines_before: 0,
            template: None,
            is_last: false,
            is_one_document: false,
            mentions_a_secret: text.entries.iter().any(|it| it.summary.mentions_a_secret),
        };
        self.contents.has_blank_text |= text.entries.iter().all(|it| it.text().trim().is_empty());
        self.open_texts += 1;
        for (position, entry) in text.entries.iter().enumerate() {
            enclosing.is_last = position + 1 == text.entries.len();
            let documents = entry.documents(self.role, self.arena.budget());
            enclosing.is_one_document = documents.is_some_and(|documents| documents.len() == 1);
            let source = SourceText::new(text.source.as_deref(), self.role, entry.text());
            let source = Arc::new(source.within(enclosing, &entry.summary));
            self.stamp = Some(entry.stamp);
            self.read_entry(documents, &source);
            enclosing.lines_before += entry.summary.line_breaks;
            enclosing.template = source.helm_template_before(entry.text().len());
        }
        self.open_texts -= 1;
    }

    fn read_entry(
        &mut self,
        documents: Option<&'a [ParsedDocument<'a>]>,
        source: &Arc<SourceText<'a>>,
    ) {
        let Some(documents) = documents else {
            return self.read_source(source);
        };
        for document in documents
            .iter()
            .filter(|document| !document.value.is_null())
        {
            if let Some(span) = &document.span {
                self.read_document(document.value, Origin::text(source, span.clone()));
            }
        }
    }
}
