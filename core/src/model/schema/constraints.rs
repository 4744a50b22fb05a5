//! What a custom resource's OpenAPI schema asks of values, beyond their structure.

use std::sync::OnceLock;

use regex_lite::{Regex, RegexBuilder};

use crate::model::regex_cost::RegexCost;
use crate::model::value::Value;

/// A pattern is left unchecked if it compiles to more than this, which bounds the time of a match.
const MAX_PATTERN_BYTES: usize = 1 << 20;

/// One schema's keywords. The depth of a schema is bounded by that of any value.
#[derive(Debug, Clone, Default)]
pub struct Constraints {
    pub keywords: Vec<Keyword>,
    /// Sorted by name.
    pub properties: Vec<(String, Constraints)>,
    /// The schema of a list's items, or of a map's values under keys that are not declared.
    pub element: Option<Box<Constraints>>,
    /// The fields that tell a list's items apart, if they have any.
    pub list_keys: Vec<String>,
    pub nullable: bool,
    /// How many CEL rules there are, other than `self == oldSelf`.
    pub cel_rules: usize,
}

#[derive(Debug, Clone)]
pub enum Keyword {
    Type(JsonType),
    Format(String),
    Pattern(Pattern),
    /// Each allowed value, as JSON.
    Enum(Vec<String>),
    Required(Vec<String>),
    Minimum {
        bound: f64,
        exclusive: bool,
    },
    Maximum {
        bound: f64,
        exclusive: bool,
    },
    MultipleOf(f64),
    MinSize(Size, usize),
    MaxSize(Size, usize),
    AllOf(Vec<Constraints>),
    AnyOf(Vec<Constraints>),
    OneOf(Vec<Constraints>),
    Not(Box<Constraints>),
    EmbeddedResource,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JsonType {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
    IntOrString,
}

/// What a limit on size counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Characters,
    Items,
    Properties,
}

/// A regular expression, compiled when it is first needed.
#[derive(Debug, Clone)]
pub struct Pattern {
    pub source: String,
    pub cost: RegexCost,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    /// `None` where Go's engine may answer otherwise than ours.
    pub fn matches(&self, text: &str) -> Option<bool> {
        // Go folds case in all of Unicode, and does not take a vertical tab for white space.
        if (!text.is_ascii() && self.source.contains("(?i")) || text.contains('\u{b}') {
            return None;
        }
        let compile = || {
            // These are word boundaries to our engine, and plain characters to Go's.
            if self.source.contains("\\<") || self.source.contains("\\>") {
                return None;
            }
            RegexBuilder::new(&self.source)
                .size_limit(MAX_PATTERN_BYTES)
                .build()
                .ok()
        };
        Some(self.compiled.get_or_init(compile).as_ref()?.is_match(text))
    }
}

impl Constraints {
    pub fn of(schema: Value<'_>) -> Self {
        let mut constraints = Self::default();
        for &(name, value) in schema.entries() {
            match name {
                "properties" => {
                    for (name, property) in value.entries() {
                        constraints
                            .properties
                            .push(((*name).to_owned(), Self::of(*property)));
                    }
                }
                "items" | "additionalProperties" if value.is_map() => {
                    constraints.element = Some(Box::new(Self::of(value)));
                }
                "x-kubernetes-list-map-keys" => constraints.list_keys = strings(value),
                "nullable" => constraints.nullable = value.is_true(),
                "x-kubernetes-validations" => {
                    let rules = value.items().iter();
                    constraints.cel_rules = rules.filter(|rule| !forbids_change(**rule)).count();
                }
                _ => {
                    if let Some(keyword) = keyword(name, value, schema) {
                        constraints.keywords.push(keyword);
                    }
                }
            }
        }
        constraints
    }

    /// The schema of a map's value under a key.
    pub fn under(&self, key: &str) -> Option<&Self> {
        let order = |(name, _): &(String, Self)| crate::model::value::key_order(name, key);
        match self.properties.binary_search_by(order) {
            Ok(index) => self.properties.get(index).map(|(_, property)| property),
            Err(_) => self.element.as_deref(),
        }
    }
}

/// Whether a CEL rule is `self == oldSelf`, the one rule that is evaluated.
pub fn forbids_change(rule: Value<'_>) -> bool {
    let text: String = rule.field("rule").text().split_whitespace().collect();
    matches!(text.as_str(), "self==oldSelf" | "oldSelf==self")
        && !rule.field("optionalOldSelf").is_true()
}

fn keyword(name: &str, value: Value<'_>, schema: Value<'_>) -> Option<Keyword> {
    let count = || usize::try_from(value.as_int()?).ok();
    let schemas = || {
        value
            .items()
            .iter()
            .map(|schema| Constraints::of(*schema))
            .collect()
    };
    if value.is_null() || matches!(value, Value::List([])) {
        return None;
    }
    Some(match name {
        "type" if !schema.field("x-kubernetes-int-or-string").is_true() => {
            Keyword::Type(json_type(value.text())?)
        }
        "x-kubernetes-int-or-string" if value.is_true() => Keyword::Type(JsonType::IntOrString),
        "x-kubernetes-embedded-resource" if value.is_true() => Keyword::EmbeddedResource,
        "format" => Keyword::Format(value.text().replace('-', "")),
        "pattern" => Keyword::Pattern(Pattern {
            source: value.text().to_owned(),
            cost: RegexCost::of(value.text()),
            compiled: OnceLock::new(),
        }),
        "enum" => Keyword::Enum(value.items().iter().map(|it| it.to_text()).collect()),
        "required" => Keyword::Required(strings(value)),
        "minimum" => Keyword::Minimum {
            bound: number(value)?,
            exclusive: schema.field("exclusiveMinimum").is_true(),
        },
        "maximum" => Keyword::Maximum {
            bound: number(value)?,
            exclusive: schema.field("exclusiveMaximum").is_true(),
        },
        "multipleOf" => Keyword::MultipleOf(number(value)?),
        "minLength" => Keyword::MinSize(Size::Characters, count()?),
        "maxLength" => Keyword::MaxSize(Size::Characters, count()?),
        "minItems" => Keyword::MinSize(Size::Items, count()?),
        "maxItems" => Keyword::MaxSize(Size::Items, count()?),
        "minProperties" => Keyword::MinSize(Size::Properties, count()?),
        "maxProperties" => Keyword::MaxSize(Size::Properties, count()?),
        "allOf" => Keyword::AllOf(schemas()),
        "anyOf" => Keyword::AnyOf(schemas()),
        "oneOf" => Keyword::OneOf(schemas()),
        "not" => Keyword::Not(Box::new(Constraints::of(value))),
        _ => return None,
    })
}

fn json_type(name: &str) -> Option<JsonType> {
    Some(match name {
        "object" => JsonType::Object,
        "array" => JsonType::Array,
        "string" => JsonType::String,
        "integer" => JsonType::Integer,
        "number" => JsonType::Number,
        "boolean" => JsonType::Boolean,
        _ => return None,
    })
}

pub fn number(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Int(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

fn strings(list: Value<'_>) -> Vec<String> {
    list.items()
        .iter()
        .map(|item| item.text().to_owned())
        .collect()
}
