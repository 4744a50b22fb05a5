//! What a custom resource's OpenAPI schema asks of values, beyond their structure.

use super::ValidationRule;
use crate::model::pattern::Pattern;
use crate::model::value::Value;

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
    pub is_set: bool,
    pub nullable: bool,
    pub rules: Vec<ValidationRule>,
    /// Whether this schema or one below it has CEL rules.
    pub has_rules: bool,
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
                "x-kubernetes-list-type" => constraints.is_set = value.text() == "set",
                "x-kubernetes-validations" => {
                    let rules = value.items().iter().copied();
                    constraints.rules = rules.filter_map(ValidationRule::of).collect();
                }
                _ => {
                    if let Some(keyword) = keyword(name, value, schema) {
                        constraints.keywords.push(keyword);
                    }
                }
            }
        }
        constraints.has_rules = !constraints.rules.is_empty()
            || constraints.element.as_ref().is_some_and(|it| it.has_rules)
            || constraints.properties.iter().any(|it| it.1.has_rules);
        constraints
    }

    pub fn json_type(&self) -> Option<JsonType> {
        self.keywords.iter().find_map(|keyword| match keyword {
            Keyword::Type(json_type) => Some(*json_type),
            _ => None,
        })
    }

    pub fn format(&self) -> Option<&str> {
        self.keywords.iter().find_map(|keyword| match keyword {
            Keyword::Format(name) => Some(name.as_str()),
            _ => None,
        })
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
        // Validation ignores the dashes in a format's name, but CEL wants this one.
        "format" if value.text() == "date-time" => Keyword::Format("date-time".into()),
        "format" => Keyword::Format(value.text().replace('-', "")),
        "pattern" => Keyword::Pattern(Pattern::new(value.text())),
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
