//! What Helm and kustomize print when they fail, which no diff has seen.

use serde_json::Value as Json;

use super::masks::Masks;
use super::quoted::{encoded_objects, printed_maps, quoted_data};
use super::scrub::{Scrubber, without};
use crate::Input;
use crate::input::read::{Role, read};
use crate::model::Identity;
use crate::model::value::{Arena, Value};
use crate::options::Settings;

/// A value of a chart is taken for a secret if one of the keys above it has one of these.
const SECRET_WORDS: [&str; 6] = ["pass", "secret", "token", "key", "credential", "private"];

/// For the command: takes secret values out of another program's messages.
#[derive(Default)]
pub struct MessageFilter {
    scrubber: Scrubber,
}

impl MessageFilter {
    /// Learns the values of the Secrets among some manifests.
    pub fn add_manifests(&mut self, manifests: &Input<'_>) {
        let (arena, settings) = (Arena::new(), Settings::default());
        for document in read(&arena, manifests, Role::Manifests).documents {
            let id = Identity::of_object(document.value);
            Masks::untyped(&settings, &arena, &id, &[document.value]).teach(&mut self.scrubber);
        }
    }

    /// Learns those of a chart's values that are named like a secret, or that look like one.
    pub fn add_chart_values(&mut self, values: &Json) {
        if let Some(values) = Value::from_json(&Arena::new(), values) {
            self.add_value(values, false);
        }
    }

    fn add_value(&mut self, value: Value<'_>, is_secret: bool) {
        match value {
            Value::Map(entries) => {
                for (key, child) in entries {
                    let key = key.to_ascii_lowercase();
                    let is_named = SECRET_WORDS.iter().any(|word| key.contains(word));
                    self.add_value(*child, is_secret || is_named);
                }
            }
            Value::List(items) => {
                for item in items {
                    self.add_value(*item, is_secret);
                }
            }
            _ if is_secret => self.scrubber.learn(value),
            _ => self.scrubber.learn_tokens(value.text().as_bytes()),
        }
    }

    pub fn scrub(&self, message: &str) -> String {
        let mut found = self.scrubber.find(message.as_bytes(), 0);
        found.extend(quoted_data(message));
        found.extend(printed_maps(message));
        found.extend(encoded_objects(message));
        without(message, found)
    }
}
