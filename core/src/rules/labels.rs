//! Label selectors, as text (`app=web,tier notin (test)`) or as the API's map.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::value::Value;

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

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Structured {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Requirement>,
}

impl LabelSelector {
    pub fn new(selector: &serde_json::Value) -> Result<Self, String> {
        if let Some(text) = selector.as_str() {
            return Self::parse(text);
        }
        let structured: Structured = serde_json::from_value(selector.clone())
            .map_err(|error| format!("labelSelector: {error}"))?;
        let equal = |(key, value)| Requirement {
            key,
            operator: Operator::In,
            values: vec![value],
        };
        Ok(Self(
            structured
                .match_labels
                .into_iter()
                .map(equal)
                .chain(structured.match_expressions)
                .collect(),
        ))
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let mut in_set = false;
        let terms = text.split(|char| {
            in_set = char == '(' || (in_set && char != ')');
            char == ',' && !in_set
        });
        let terms = terms.map(str::trim).filter(|term| !term.is_empty());
        let read =
            |term| requirement(term).ok_or_else(|| format!("`{term}` is not a label selector"));
        terms.map(read).collect::<Result<_, _>>().map(Self)
    }

    pub fn matches(&self, labels: Value<'_>) -> bool {
        self.0.iter().all(|requirement| {
            let label = labels.field(&requirement.key).as_str();
            let listed =
                label.is_some_and(|label| requirement.values.iter().any(|value| value == label));
            match requirement.operator {
                Operator::In => listed,
                Operator::NotIn => !listed,
                Operator::Exists => label.is_some(),
                Operator::DoesNotExist => label.is_none(),
            }
        })
    }
}

fn requirement(term: &str) -> Option<Requirement> {
    use Operator::*;
    let compared =
        [("!=", NotIn), ("==", In), ("=", In)]
            .into_iter()
            .find_map(|(sign, operator)| {
                term.split_once(sign)
                    .map(|(key, value)| (key, operator, vec![value.trim().to_owned()]))
            });
    let (key, operator, values) = match (compared, term.split_once('(')) {
        (Some(compared), _) => compared,
        (None, Some((head, set))) => {
            let (key, word) = head.trim_end().rsplit_once(' ')?;
            let (_, operator) = [("in", In), ("notin", NotIn)]
                .into_iter()
                .find(|(known, _)| *known == word)?;
            (
                key,
                operator,
                set.strip_suffix(')')?
                    .split(',')
                    .map(|value| value.trim().to_owned())
                    .collect(),
            )
        }
        (None, None) => term
            .strip_prefix('!')
            .map_or((term, Exists, Vec::new()), |key| {
                (key, DoesNotExist, Vec::new())
            }),
    };
    let is_word = |word: &str| {
        word.chars()
            .all(|char| char.is_ascii_alphanumeric() || "-_./".contains(char))
    };
    let valid =
        !key.trim().is_empty() && is_word(key.trim()) && values.iter().all(|value| is_word(value));
    valid.then(|| Requirement {
        key: key.trim().to_owned(),
        operator,
        values,
    })
}
