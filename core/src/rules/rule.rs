//! Rules as users write them.

use serde::{Deserialize, Deserializer, Serialize};

/// Selects fields of some resources. An entry of Argo CD's `ignoreDifferences` is a valid rule.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Rule {
    /// A glob. As in Argo CD, none means the core group.
    #[serde(deserialize_with = "or_default")]
    pub group: String,
    /// A glob. None means every kind.
    #[serde(deserialize_with = "or_default")]
    pub kind: String,
    /// A glob. None means every name.
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    /// A glob. None means every namespace.
    #[serde(deserialize_with = "or_default")]
    pub namespace: String,
    /// As kubectl's `-l` takes it, or as a `matchLabels` and `matchExpressions` map.
    pub label_selector: Option<serde_json::Value>,
    #[serde(deserialize_with = "or_default")]
    pub json_pointers: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub jq_path_expressions: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub managed_fields_managers: Vec<String>,
    /// Field paths in the format of reports, with `*` for any key or item. `path` takes a single
    /// one.
    #[serde(alias = "path", deserialize_with = "one_or_many")]
    pub paths: Vec<String>,
}

/// Says that a field of a custom resource holds a Kubernetes type, as Argo CD's `knownTypeFields`
/// does.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct KnownTypeField {
    #[serde(default)]
    pub group: String,
    pub kind: String,
    /// A dotted path, which passes through every item of a list: `spec.template.spec`.
    pub field: String,
    /// `core/v1/PodSpec` or another built-in type, `core/Quantity` or `meta/v1/Duration`.
    #[serde(rename = "type")]
    pub type_name: String,
}

/// Reads `null`, which is what an empty key in YAML holds, as if the key were absent.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(one) => Ok(vec![one]),
        many => or_default(many).map_err(serde::de::Error::custom),
    }
}
