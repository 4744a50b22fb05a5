//! Reads what a session holds. It gives just what the same input would give if it were read anew,
//! but takes the values that were parsed before, and stamps each document.

use std::rc::Rc;

use super::origin::Span;
use super::reader::{NOT_AN_OBJECT, Reader};
use super::source::{Source, Surroundings};
use super::{OVER_A_LIMIT, Origin, Role, text};
use crate::input::held::{Held, HeldText, Piece};
use crate::limits::{too_deep, too_long};
use crate::model::value::{Arena, Value};

/// A document as it was parsed, with no `List` flattened yet.
pub struct Root<'a> {
    pub value: Value<'a>,
    /// Where it is in its piece. One of the host's objects is nowhere.
    span: Option<Span>,
}

impl<'a> Root<'a> {
    pub fn of_value(value: Value<'a>) -> Self {
        Self { value, span: None }
    }
}

/// The documents of a text, unless one of them has a problem.
pub fn parse_text<'a>(arena: &'a Arena, text: &'a str) -> Option<Vec<Root<'a>>> {
    let mut roots = Vec::new();
    let source = Rc::new(Source::new(None, Role::Manifests, text));
    text::read(arena, &source, &mut |parsed| {
        roots.push(parsed.ok().map(|document| Root {
            value: document.value,
            span: document.origin.span(),
        }));
    });
    roots.into_iter().collect()
}

impl<'a> Reader<'a> {
    pub(super) fn read_held(&mut self, held: &'a Held) {
        match held {
            Held::Text(text) => self.read_held_text(text),
            Held::Transcript { source, text } => {
                self.stamp = Some(text.stamp);
                self.read_text(source.as_deref(), text.text());
            }
            Held::Object { piece, .. } => self.read_held_object(piece),
            Held::TooLong { source } => {
                self.host_problem(source.as_deref(), &too_long(), OVER_A_LIMIT)
            }
            Held::TooDeep => self.host_problem(None, &too_deep(), NOT_AN_OBJECT),
            Held::Unreadable { source, problem } => self.unreadable(source.as_deref(), problem),
        }
        self.stamp = None;
    }

    fn read_held_object(&mut self, piece: &'a Piece) {
        self.stamp = Some(piece.stamp);
        match (piece.value(), piece.tape()) {
            (Some(value), _) => self.read_host_value(value, None),
            (None, Some(tape)) => self.read_tape(tape),
            (None, None) => self.host_problem(None, &too_deep(), NOT_AN_OBJECT),
        }
    }

    pub(super) fn read_held_text(&mut self, text: &'a HeldText) {
        let mut surroundings = Surroundings {
            lines_before: 0,
            template: None,
            is_last: false,
            is_one_document: false,
            mentions_a_secret: text.pieces.iter().any(|it| it.facts.mentions_a_secret),
        };
        self.open_texts += 1;
        for (position, piece) in text.pieces.iter().enumerate() {
            surroundings.is_last = position + 1 == text.pieces.len();
            let roots = piece.roots(self.arena.budget());
            surroundings.is_one_document = roots.is_some_and(|roots| roots.len() == 1);
            let source = Source::new(text.source.as_deref(), self.role, piece.text());
            let source = Rc::new(source.among(surroundings, &piece.facts));
            self.stamp = Some(piece.stamp);
            self.read_piece(roots, &source);
            surroundings.lines_before += piece.facts.line_breaks;
            surroundings.template = source.helm_template_before(piece.text().len());
        }
        self.open_texts -= 1;
    }

    fn read_piece(&mut self, roots: Option<&'a [Root<'a>]>, source: &Rc<Source<'a>>) {
        let Some(roots) = roots else {
            return self.read_source(source);
        };
        for root in roots.iter().filter(|root| !root.value.is_null()) {
            if let Some(span) = &root.span {
                self.read_document(root.value, Origin::text(source, span.clone()));
            }
        }
    }
}
