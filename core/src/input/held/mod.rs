//! Input that a session holds between diffs. It is kept as pieces, each of which is parsed once and
//! stays for as long as its content does.

mod piece;
mod text;

use indexmap::IndexMap;

use self::piece::{Content, Spares};
pub use self::piece::{Piece, Stamp};
pub use self::text::HeldText;
use super::read::Role;
use super::{Input, Part};
use crate::limits::MAX_TEXT_BYTES;
use crate::model::value::{Arena, Value};

/// One of a diff's inputs, in named parts. They stay in the order in which they were first set.
pub struct HeldInput {
    role: Role,
    parts: IndexMap<String, Vec<Held>, foldhash::fast::RandomState>,
}

/// What a [`Part`] becomes.
#[derive(Debug)]
pub enum Held {
    Text(HeldText),
    /// A text that cannot be cut into documents before it is read, as kubectl's output cannot.
    Transcript {
        source: Option<String>,
        text: Piece,
    },
    Object {
        piece: Piece,
        /// The size of the part that it was made from.
        bytes: usize,
    },
    /// A text that is past the limit, and was not copied.
    TooLong {
        source: Option<String>,
    },
    TooDeep,
    Unreadable {
        source: Option<String>,
        problem: String,
    },
}

impl Held {
    /// As [`Part::bytes`].
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Transcript { text, .. } => text.text().len(),
            Self::Object { bytes, .. } => *bytes,
            Self::TooLong { .. } | Self::TooDeep | Self::Unreadable { .. } => 0,
        }
    }
}

impl HeldInput {
    pub fn new(role: Role) -> Self {
        Self {
            role,
            parts: IndexMap::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Adds or replaces a part. What it had before and still has is not parsed again.
    pub fn set(&mut self, name: &str, input: &Input<'_>) {
        let part = self.parts.entry(name.to_owned()).or_default();
        let mut spares = Spares::default();
        for held in part.drain(..) {
            match held {
                Held::Text(text) => spares.extend(text.into_pieces()),
                Held::Transcript { text: piece, .. } | Held::Object { piece, .. } => {
                    spares.extend([piece])
                }
                Held::TooLong { .. } | Held::TooDeep | Held::Unreadable { .. } => {}
            }
        }
        hold(self.role, &input.parts, &mut spares, part);
    }

    pub fn remove(&mut self, name: &str) -> bool {
        self.parts.shift_remove(name).is_some()
    }

    /// The text of a part that holds one text and nothing else.
    pub fn text_mut(&mut self, name: &str) -> Option<&mut HeldText> {
        match self.parts.get_mut(name)?.as_mut_slice() {
            [Held::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn as_input(&self) -> Input<'_> {
        Input {
            parts: self.parts.values().flatten().map(Part::Held).collect(),
        }
    }
}

fn hold(role: Role, parts: &[Part<'_>], spares: &mut Spares, held: &mut Vec<Held>) {
    for part in parts {
        let object = |piece| Held::Object {
            piece,
            bytes: part.bytes(),
        };
        match part {
            Part::All(parts) => hold(role, parts, spares, held),
            Part::Text { source, text } => held.push(hold_text(role, source.clone(), text, spares)),
            Part::Value(json) => held.push(match Value::from_json(&Arena::new(), json) {
                Some(value) => object(spares.piece(Content::Json(value.to_text().into()))),
                None => Held::TooDeep,
            }),
            Part::Tape(tape) => held.push(object(spares.piece(Content::of_tape(tape)))),
            Part::Unreadable { source, problem } => held.push(Held::Unreadable {
                source: source.clone(),
                problem: problem.clone(),
            }),
            // A host cannot get hold of one.
            Part::Held(_) => {}
        }
    }
}

fn hold_text(role: Role, source: Option<String>, text: &str, spares: &mut Spares) -> Held {
    if text.len() > MAX_TEXT_BYTES {
        Held::TooLong { source }
    } else if role == Role::DryRun {
        let text = spares.piece(Content::Text(text.into()));
        Held::Transcript { source, text }
    } else {
        Held::Text(HeldText::cut(source, text, spares))
    }
}
