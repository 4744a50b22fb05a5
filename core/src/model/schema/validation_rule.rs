//! One CEL rule of a schema's `x-kubernetes-validations`.

use crate::model::cel_source::CelSource;
use crate::model::value::Value;

#[derive(Debug, Clone)]
pub struct ValidationRule {
    pub rule: CelSource,
    /// It is empty if the rule has none.
    pub message: String,
    pub message_expression: Option<CelSource>,
    /// The field that a failure is reported for, relative to the value that the rule is on.
    pub field_path: String,
    pub optional_old_self: bool,
}

impl ValidationRule {
    pub fn of(rule: Value<'_>) -> Option<Self> {
        Some(Self {
            rule: CelSource::new(rule.field("rule").text())?,
            message: rule.field("message").text().trim().to_owned(),
            message_expression: CelSource::new(rule.field("messageExpression").text()),
            field_path: rule.field("fieldPath").text().to_owned(),
            optional_old_self: rule.field("optionalOldSelf").is_true(),
        })
    }

    /// Whether the rule is `self == oldSelf`, which is how a CRD makes a field immutable.
    pub fn forbids_change(&self) -> bool {
        let text: String = self.rule.text.split_whitespace().collect();
        matches!(text.as_str(), "self==oldSelf" | "oldSelf==self")
    }

    /// The keys in a `fieldPath` such as `.limits['example.com/gpu']`. See `ValidFieldPath`.
    pub fn field_path_keys(&self) -> Vec<String> {
        let mut keys = Vec::new();
        let mut rest = self.field_path.as_str();
        loop {
            let (key, after) = if let Some(quoted) = rest.strip_prefix("['") {
                quoted.split_once("']").unwrap_or((quoted, ""))
            } else if let Some(name) = rest.strip_prefix('.') {
                name.split_at(name.find(['.', '[']).unwrap_or(name.len()))
            } else {
                return keys;
            };
            keys.push(key.replace("\\'", "'").replace("\\\\", "\\"));
            rest = after;
        }
    }
}
