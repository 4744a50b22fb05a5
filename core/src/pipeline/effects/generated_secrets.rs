//! The Secrets that a controller makes from an ExternalSecret or a SealedSecret, and deletes with it.

use foldhash::HashMap;

use super::objects::{Object, Objects};
use crate::model::ObjectKey;
use crate::model::value::Value;

/// One Secret, as one version of its source has it.
pub struct GeneratedSecret<'a> {
    /// This is `None` where they come from the store, as with `dataFrom`.
    keys: Option<Vec<&'a str>>,
}

impl GeneratedSecret<'_> {
    /// Whether it has a key, if its source says.
    pub fn has_key(&self, key: &str) -> Option<bool> {
        Some(self.keys.as_ref()?.contains(&key))
    }
}

#[derive(Default)]
pub struct GeneratedSecrets<'a> {
    pub before: HashMap<ObjectKey<'a>, GeneratedSecret<'a>>,
    pub after: HashMap<ObjectKey<'a>, GeneratedSecret<'a>>,
}

impl<'a> GeneratedSecrets<'a> {
    pub fn new(objects: Objects<'_, 'a>) -> Self {
        let mut secrets = Self::default();
        for source in objects.select(&is_source) {
            secrets.before.extend(generated(source, source.before));
            secrets.after.extend(generated(source, source.after));
        }
        secrets
    }
}

pub fn is_source(object: &Object<'_>) -> bool {
    matches!(
        (object.id.group(), object.id.kind),
        ("external-secrets.io", "ExternalSecret") | ("bitnami.com", "SealedSecret")
    )
}

/// The Secret that a version of a source owns.
fn generated<'a>(
    source: &Object<'a>,
    version: Value<'a>,
) -> Option<(ObjectKey<'a>, GeneratedSecret<'a>)> {
    let spec = version.get("spec")?;
    let (name, keys) = if source.id.kind == "SealedSecret" {
        // These leave the Secret in place, or keep the keys that it has.
        let annotations = version.at("spec.template.metadata.annotations");
        let is_shared = ["skip-set-owner-references", "patch"].iter().any(|it| {
            let annotation = format!("sealedsecrets.bitnami.com/{it}");
            annotations.field(&annotation).text() == "true"
        });
        if is_shared {
            return None;
        }
        let keys = ["encryptedData", "template.data"].map(|path| keys_of(spec.at(path)));
        ("", Some(keys.concat()))
    } else {
        if !matches!(spec.at("target.creationPolicy").text(), "" | "Owner") {
            return None;
        }
        (spec.at("target.name").text(), external_keys(spec))
    };
    let name = if name.is_empty() {
        source.id.name
    } else {
        name
    };
    let key = ObjectKey::core("Secret", source.id.namespace, name);
    let keys = keys.filter(|it| !it.is_empty());
    Some((key, GeneratedSecret { keys }))
}

/// A template with `data` takes the place of the fetched keys, unless it is merged with them.
fn external_keys(spec: Value<'_>) -> Option<Vec<&str>> {
    let template = spec.at("target.template");
    let mut keys = keys_of(template.field("data"));
    if keys.is_empty() || template.field("mergePolicy").text() == "Merge" {
        if !spec.field("dataFrom").items().is_empty() {
            return None;
        }
        let fetched = spec.field("data").items().iter();
        keys.extend(fetched.map(|it| it.field("secretKey").text()));
    }
    let has_templated_key = keys.iter().any(|key| key.contains(['{', '$']));
    (template.field("templateFrom").items().is_empty() && !has_templated_key).then_some(keys)
}

fn keys_of(map: Value<'_>) -> Vec<&str> {
    map.entries().iter().map(|(key, _)| *key).collect()
}
