//! Hooks that have only a `generateName`. The prefix stands for the name. Such a hook has no live
//! object and no dry run, and is paired only with a previous manifest that has the same prefix.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::Pair;
use crate::deployer::generated_name_prefix;
use crate::input::read::{Document, Object, Problem};
use crate::model::value::Value;
use crate::model::{Identity, ObjectKey};

/// A manifest as an object, which a hook can be without a name.
pub fn identify_manifest(document: Document<'_>) -> Result<Object<'_>, Problem> {
    let Some(name) = generated_name_prefix(document.value) else {
        return document.identify();
    };
    document.check_type()?;
    Ok(Object {
        id: Identity {
            name,
            ..Identity::of_object(document.value)
        },
        value: document.value,
        origin: document.origin,
    })
}

pub fn has_generated_name(manifest: &Object<'_>) -> bool {
    generated_name_prefix(manifest.value).is_some()
}

/// Several hooks may share a prefix. Equal ones are paired first, and the rest in their order.
pub fn pair_generated_names<'a>(pairs: &mut [Pair<'a>], previous: Vec<Object<'a>>) {
    if previous.is_empty() {
        return;
    }
    let mut previous = Vec::from_iter(previous.into_iter().map(Some));
    for must_be_equal in [true, false] {
        let key_of = |object: &Object<'a>| -> (ObjectKey<'a>, Option<Value<'a>>) {
            (object.id.key(), must_be_equal.then_some(object.value))
        };
        let mut waiting: HashMap<_, VecDeque<_>> = HashMap::default();
        for slot in &mut previous {
            if let Some(key) = slot.as_ref().map(key_of) {
                waiting.entry(key).or_default().push_back(slot);
            }
        }
        for pair in pairs.iter_mut() {
            if pair.previous.is_none() && has_generated_name(&pair.manifest) {
                let alike = waiting.get_mut(&key_of(&pair.manifest));
                pair.previous = alike
                    .and_then(|alike| alike.pop_front()?.take())
                    .map(Box::new);
            }
        }
    }
}
