//! Tools keep copies of an object, or of one of its values, in annotations.

use super::encodings::{Unescaped, encoded_runs, is_gzip, passes_decoded};
use super::masks::Hider;
use super::scrub::{DISTINCTIVE, Scrubber};
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::path::Step;
use crate::model::value::Value;
use crate::rules::{Cover, Versions, rewrite};

/// kapp's account of how the server changed what it applied, with the values.
const KAPP_DIFF: &str = "kapp.k14s.io/original-diff";

/// Covers the annotations of an object, and those of each template and object in it.
enum Annotations {
    Above,
    Here,
}

impl<'a> Cover<'a> for Annotations {
    type Why = ();

    fn step(&self, _: &Versions<'a>, step: Step<'a>, child: &Versions<'a>) -> Option<Self> {
        match (step, child.next?) {
            (Step::Field("annotations"), Value::Map(_)) => Some(Self::Here),
            (_, Value::Map(_) | Value::List(_)) => Some(Self::Above),
            _ => None,
        }
    }

    fn covers(&self, _: &Versions<'a>) -> Option<()> {
        matches!(self, Self::Here).then_some(())
    }
}

/// The next version of `root`, with each annotation hidden that is a copy in either version.
/// `hidden` gives the values that are hidden elsewhere in the object.
pub(super) fn hide<'a, 's>(
    hider: &mut Hider<'_, 'a>,
    root: Versions<'a>,
    hidden: &dyn Fn() -> &'s Scrubber,
) -> Value<'a> {
    let arena = hider.arena;
    let mut hide = |_: &[Step<'a>], annotations: Versions<'a>| {
        Some(annotations.next?.map_entries(arena, |key, value| {
            let other = annotations.live.and_then(|other| other.get(key));
            let is_copy = matches!(key, LAST_APPLIED | KAPP_DIFF)
                || is_copy(value.text(), hidden)
                || other.is_some_and(|other| other != value && is_copy(other.text(), hidden));
            Some(if is_copy {
                hider.hide(value, other)
            } else {
                value
            })
        }))
    };
    rewrite(arena, &Annotations::Above, root, &mut Vec::new(), &mut hide).unwrap_or_default()
}

fn is_copy<'s>(text: &str, hidden: &dyn Fn() -> &'s Scrubber) -> bool {
    let bytes = text.as_bytes();
    let has_a_value = |text: &[u8]| !hidden().find(text, DISTINCTIVE).is_empty();
    bytes.len() >= 4
        && (looks_like_a_manifest(bytes)
            || !encoded_runs(bytes, &is_object).is_empty()
            || quotes_a_value(bytes, hidden())
            || passes_decoded(text, &|decoded| is_object(decoded) || has_a_value(decoded)))
}

/// Whether decoded bytes may be an object. An old copy has values that are known from nowhere else,
/// so its shape must tell.
pub(super) fn is_object(decoded: &[u8]) -> bool {
    is_gzip(decoded) || looks_like_a_manifest(decoded)
}

fn looks_like_a_manifest(text: &[u8]) -> bool {
    if !text.contains(&b':') && !text.contains(&b'%') {
        return false;
    }
    let mut words = Unescaped::new(text).bytes;
    words.retain(|byte| !b"\"'".contains(byte));
    let keys = ["data:", "stringData:", "apiVersion:", "spec:"];
    keys.into_iter().any(|key| {
        memchr::memmem::find_iter(&words, key).any(|at| {
            let (before, after) = (words.split_at(at).0, words.split_at(at + key.len()).1);
            // `data:image/png` is a URL.
            let has_a_value =
                matches!(after, [b' ' | b'{' | b'v', ..]) || after.starts_with(b"map[");
            matches!(before, [] | [.., b' ' | b'{' | b',' | b'[']) && has_a_value
        })
    })
}

/// A short value counts only where it is no plain word or number, or is assigned to something.
fn quotes_a_value(text: &[u8], hidden: &Scrubber) -> bool {
    hidden.find(text, 4).into_iter().any(|stretch| {
        let (before, rest) = text.split_at(stretch.start);
        let value = rest.split_at(stretch.len()).0;
        let is_plain =
            value.iter().all(u8::is_ascii_alphabetic) || value.iter().all(u8::is_ascii_digit);
        value.len() >= DISTINCTIVE || !is_plain || before.ends_with(b"=")
    })
}
