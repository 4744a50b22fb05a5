//! Label selectors, as text (`app=web,tier notin (test)`) or as the API's map.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::value::{Arena, Value};

/// Whether a selector in an object, a `metav1.LabelSelector`, matches a map of labels. An unknown
/// operator matches, since validation refuses it by itself.
pub fn selects(selector: Value<'_>, labels: Value<'_>) -> bool {
    let holds = |requirement: &Value<'_>| {
        let label = labels.get(requirement.field("key").text());
        let values = requirement.field("values").items();
        let is_listed = label.is_some_and(|label| values.iter().any(|it| it.same(label)));
        Operator::named(requirement.field("operator").text())
            .is_none_or(|operator| operator.holds(label.is_some(), is_listed))
    };
    has_labels(labels, selector.field("matchLabels"))
        && selector.field("matchExpressions").items().iter().all(holds)
}

/// Whether a map of labels matches a selector that is a plain map, as a Service's is.
pub fn has_labels(labels: Value<'_>, wanted: Value<'_>) -> bool {
    let mut wanted = wanted.entries().iter();
    wanted.all(|(key, value)| labels.field(key).same(*value))
}

/// The requirements of a `metav1.LabelSelector`: each one's key, operator and values.
fn requirements(selector: Value<'_>) -> impl Iterator<Item = (&str, Operator, &[Value<'_>])> {
    let labels = selector.field("matchLabels").entries().iter();
    let labels = labels.map(|(key, value)| (*key, Operator::In, std::slice::from_ref(value)));
    let expressions = selector.field("matchExpressions").items().iter();
    labels.chain(expressions.filter_map(|it| {
        let operator = Operator::named(it.field("operator").text())?;
        Some((it.field("key").text(), operator, it.field("values").items()))
    }))
}

pub fn keys_of(selector: Value<'_>) -> impl Iterator<Item = &str> {
    requirements(selector).map(|(key, ..)| key)
}

/// Whether `wider` matches all that `narrower` does, since each of its requirements follows from
/// one of the other's.
pub fn includes<'a>(wider: Value<'a>, narrower: Value<'a>) -> bool {
    use Operator::*;
    requirements(wider).all(|(key, operator, values)| {
        let mut others = requirements(narrower).filter(|other| other.0 == key);
        others.any(|(_, other, other_values)| match (operator, other) {
            (In, In) => other_values.iter().all(|it| values.contains(it)),
            (NotIn, In) => !other_values.iter().any(|it| values.contains(it)),
            (NotIn, NotIn) => values.iter().all(|it| other_values.contains(it)),
            (Exists, In | Exists) | (NotIn | DoesNotExist, DoesNotExist) => true,
            _ => false,
        })
    })
}

/// The fewest labels that a selector matches.
pub fn example_labels<'a>(arena: &'a Arena, selector: Value<'a>) -> Value<'a> {
    let mut labels = selector.field("matchLabels");
    for (key, operator, values) in requirements(selector) {
        if matches!(operator, Operator::In | Operator::Exists) && labels.get(key).is_none() {
            labels = labels.with(arena, key, values.first().copied().unwrap_or("".into()));
        }
    }
    labels
}

/// A selector in kubectl's syntax, such as `app=web, tier notin (test)`.
pub fn describe(selector: Value<'_>) -> String {
    let terms = requirements(selector).map(|(key, operator, values)| {
        let values = Vec::from_iter(values.iter().map(|it| it.text()));
        match (operator, values.as_slice()) {
            (Operator::In, [value]) => format!("{key}={value}"),
            (Operator::In, _) => format!("{key} in ({})", values.join(", ")),
            (Operator::NotIn, _) => format!("{key} notin ({})", values.join(", ")),
            (Operator::Exists, _) => key.to_owned(),
            (Operator::DoesNotExist, _) => format!("!{key}"),
        }
    });
    Vec::from_iter(terms).join(", ")
}

/// A selector from the options, compiled.
#[derive(Default)]
pub struct LabelSelector(Vec<Requirement>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Deserialize, Clone, Copy)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Operator {
    fn named(name: &str) -> Option<Self> {
        match name {
            "In" => Some(Self::In),
            "NotIn" => Some(Self::NotIn),
            "Exists" => Some(Self::Exists),
            "DoesNotExist" => Some(Self::DoesNotExist),
            _ => None,
        }
    }

    /// This mirrors apimachinery's `Requirement.Matches`.
    fn holds(self, has_label: bool, is_listed: bool) -> bool {
        match self {
            Self::In => is_listed,
            Self::NotIn => !is_listed,
            Self::Exists => has_label,
            Self::DoesNotExist => !has_label,
        }
    }
}

/// The API's `metav1.LabelSelector`.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct SelectorMap {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Requirement>,
}

impl LabelSelector {
    pub fn new(selector: &serde_json::Value) -> Result<Self, String> {
        if let Some(text) = selector.as_str() {
            return Self::parse(text);
        }
        let map = SelectorMap::deserialize(selector)
            .map_err(|error| format!("labelSelector: {error}"))?;
        let mut requirements = Vec::new();
        for (key, value) in map.match_labels {
            requirements.push(Requirement {
                key,
                operator: Operator::In,
                values: vec![value],
            });
        }
        requirements.extend(map.match_expressions);
        Ok(Self(requirements))
    }

    /// This mirrors apimachinery's `labels.Parse`, except that `<` and `>` are refused.
    pub fn parse(text: &str) -> Result<Self, String> {
        // A comma separates two terms, unless it is inside the brackets of a set.
        let mut in_set = false;
        let terms = text.split(|character| {
            match character {
                '(' => in_set = true,
                ')' => in_set = false,
                _ => {}
            }
            character == ',' && !in_set
        });
        let mut requirements = Vec::new();
        for term in terms.map(str::trim).filter(|term| !term.is_empty()) {
            match Requirement::parse(term) {
                Some(requirement) => requirements.push(requirement),
                None => return Err(format!("`{term}` is not a label selector")),
            }
        }
        Ok(Self(requirements))
    }

    pub fn matches(&self, labels: Value<'_>) -> bool {
        self.0.iter().all(|requirement| {
            let label = labels.field(&requirement.key).as_str();
            let listed =
                label.is_some_and(|label| requirement.values.iter().any(|value| value == label));
            requirement.operator.holds(label.is_some(), listed)
        })
    }
}

impl Requirement {
    fn parse(term: &str) -> Option<Self> {
        if let Some((key, value)) = term.split_once("!=") {
            return Self::new(key, Operator::NotIn, [value]);
        }
        if let Some((key, value)) = term.split_once("==").or_else(|| term.split_once('=')) {
            return Self::new(key, Operator::In, [value]);
        }
        if let Some((head, set)) = term.split_once('(') {
            let (key, word) = head.trim_end().rsplit_once(' ')?;
            let operator = match word {
                "in" => Operator::In,
                "notin" => Operator::NotIn,
                _ => return None,
            };
            return Self::new(key, operator, set.strip_suffix(')')?.split(','));
        }
        match term.strip_prefix('!') {
            Some(key) => Self::new(key, Operator::DoesNotExist, []),
            None => Self::new(term, Operator::Exists, []),
        }
    }

    /// It is `None` if the key or a value has a character that no label can have.
    fn new<'t>(
        key: &str,
        operator: Operator,
        values: impl IntoIterator<Item = &'t str>,
    ) -> Option<Self> {
        let key = key.trim().to_owned();
        let values: Vec<String> = values
            .into_iter()
            .map(|value| value.trim().into())
            .collect();
        if key.is_empty() || !fits_label(&key) || !values.iter().all(|value| fits_label(value)) {
            return None;
        }
        Some(Self {
            key,
            operator,
            values,
        })
    }
}

fn fits_label(text: &str) -> bool {
    text.chars()
        .all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character))
}
