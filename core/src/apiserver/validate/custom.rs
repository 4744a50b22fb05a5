//! A custom resource against its OpenAPI schema: `ValidateCustomResource` of
//! apiextensions-apiserver, and the validators of kube-openapi that it runs.

use std::cell::LazyCell;

use super::builtin::meta;
use super::field::{Field, either};
use super::{nulls, openapi_formats};
use crate::apiserver::Gate;
use crate::limits::{BASE_STEPS, validation_steps};
use crate::model::formats::{API_VERSION, DNS_LABEL, DNS_SUBDOMAIN, KIND, PATH_SEGMENT};
use crate::model::schema::constraints::{Constraints, JsonType, Keyword, Size, number};
use crate::model::value::{self, Value};

/// A refusal is kept with its message, which costs as much as this many steps.
const REFUSAL_STEPS: usize = 16;

/// Returns whether the object has a fault that keeps the server from running its CEL rules.
pub fn validate<'a>(object: Field<'a>, schema: &'a Constraints, live: Option<Value<'a>>) -> bool {
    meta::object_meta(object.at("metadata"), DNS_SUBDOMAIN);
    let ratchets = !object.gate_is_off(Gate::CRDValidationRatcheting);
    Walk::run(object, schema, live.filter(|_| ratchets))
}

/// Checks one value, such as a schema's own default.
pub fn validate_value(value: Field<'_>, schema: &Constraints) {
    Walk::run(value, schema, None);
}

/// Each keyword of a schema may apply to each item of a list, so the work is bounded. Past the
/// bound, the rest of the object is left for the server to judge.
struct Walk<'w> {
    blocks_rules: bool,
    steps: usize,
    /// How many steps the object allows. Most walks are too short for it to be worth measuring.
    limit: &'w dyn Fn() -> usize,
}

impl Walk<'_> {
    fn run<'a>(root: Field<'a>, schema: &Constraints, old: Option<Value<'a>>) -> bool {
        let limit = LazyCell::new(|| {
            let size = value::Size::of(root.value());
            validation_steps(size.cost(), size.text_bytes())
        });
        let mut walk = Walk {
            blocks_rules: false,
            steps: 0,
            limit: &|| *limit,
        };
        walk.value(root, schema, old);
        walk.blocks_rules
    }

    /// Counts some steps, and says whether the walk may go on.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_add(steps);
        self.steps <= BASE_STEPS || self.steps <= (self.limit)()
    }

    /// `old` is the value that this one replaces, if the server can tell. It lets pass whatever has
    /// not changed: `ratchetingValueValidator`.
    fn value<'a>(&mut self, place: Field<'a>, schema: &Constraints, old: Option<Value<'a>>) {
        let value = place.value();
        if !self.spend(1 + value.entries().len() + value.items().len()) || old == Some(value) {
            return;
        }
        if value.is_null() {
            // A null never matches an enum, even one that lists it: `basicCommonValidator`.
            let has_enum = schema
                .keywords
                .iter()
                .any(|it| matches!(it, Keyword::Enum(_)));
            if has_enum || (schema.json_type().is_some() && !schema.nullable) {
                place.refuse_with("may not be null", nulls::HELP);
                self.blocks_rules = true;
            }
            return;
        }
        for keyword in &schema.keywords {
            if !self.spend(steps_of_check(keyword, value)) {
                return;
            }
            match keyword {
                Keyword::AllOf(schemas) => {
                    for schema in schemas {
                        self.value(place, schema, old);
                    }
                }
                Keyword::AnyOf(_) | Keyword::OneOf(_) | Keyword::Not(_) => {
                    // The server reports a fault of an alternative only if none of them fits.
                    let (before, blocked_before) = (place.refusals(), self.blocks_rules);
                    self.alternatives(place, keyword, old);
                    if place.refusals() == before {
                        self.blocks_rules = blocked_before;
                    }
                }
                _ => {
                    let before = place.refusals();
                    check(place, keyword);
                    let refusals = place.refusals() - before;
                    if refusals > 0 {
                        self.blocks_rules |= blocks_rules(keyword);
                        let each = REFUSAL_STEPS + advice_bytes(keyword) / 16;
                        self.spend(refusals.saturating_mul(each));
                    }
                }
            }
        }
        for &(key, _) in value.entries() {
            if let Some(schema) = schema.under(key) {
                self.value(place.at(key), schema, old.and_then(|old| old.get(key)));
            }
        }
        if let (Value::List(_), Some(element)) = (value, &schema.element) {
            let olds = correlate(place, &schema.list_keys, old);
            for (index, item) in place.items().iter().enumerate() {
                self.value(*item, element, olds.get(index).copied().flatten());
            }
        }
    }

    /// `schemaPropsValidator`. Where an alternative has a keyword that is not checked here, only a
    /// failure of all alternatives is certain.
    fn alternatives<'a>(&mut self, place: Field<'a>, keyword: &Keyword, old: Option<Value<'a>>) {
        // The server's cause has no field, and its message has the path.
        let whole = place.spelt_from_root("<nil>");
        let is_certain = |schema| is_checked_exactly(schema, place.value(), old.is_some());
        match keyword {
            Keyword::AnyOf(schemas) | Keyword::OneOf(schemas) => {
                let (mut possible, mut certain) = (0, 0);
                for schema in schemas {
                    if self.passes(place, schema, old) && self.spend(0) {
                        possible += 1;
                        certain += usize::from(is_certain(schema));
                    }
                }
                // What the walk gave up on has passed unchecked.
                if !self.spend(0) {
                    return;
                }
                if possible == 0 {
                    whole.refuse("matches none of the alternatives in its schema");
                } else if certain > 1 && matches!(keyword, Keyword::OneOf(_)) {
                    whole.refuse("matches more than one of the alternatives in its schema");
                }
            }
            Keyword::Not(schema)
                if self.passes(place, schema, old) && self.spend(0) && is_certain(schema) =>
            {
                whole.refuse("has a form that its schema rules out");
            }
            _ => {}
        }
    }

    fn passes<'a>(
        &mut self,
        place: Field<'a>,
        schema: &Constraints,
        old: Option<Value<'a>>,
    ) -> bool {
        place.passes(&mut || self.value(place, schema, old))
    }
}

/// Whether rules may rely on a keyword, so that none is run once it fails: `hasBlockingErr`.
fn blocks_rules(keyword: &Keyword) -> bool {
    use Keyword::*;
    matches!(
        keyword,
        Type(_) | Format(_) | Enum(_) | Required(_) | MaxSize(..)
    )
}

/// Whether a value that passes a schema here is sure to pass it on the server. If it `had_old`
/// one, a part of it may have passed only for being unchanged.
fn is_checked_exactly(schema: &Constraints, value: Value<'_>, had_old: bool) -> bool {
    let is_exact = |keyword: &Keyword| match keyword {
        Keyword::Format(name) => matches!(name.as_str(), "ipv4" | "ipv6" | "cidr"),
        Keyword::Pattern(pattern) => pattern.matches(value.text()).is_some(),
        Keyword::AllOf(all) | Keyword::AnyOf(all) | Keyword::OneOf(all) => all
            .iter()
            .all(|schema| is_checked_exactly(schema, value, had_old)),
        Keyword::Not(schema) => is_checked_exactly(schema, value, had_old),
        _ => true,
    };
    let holds_below = |schema: Option<&Constraints>, child: Value<'_>| {
        schema.is_none_or(|schema| !had_old && is_checked_exactly(schema, child, false))
    };
    schema.keywords.iter().all(is_exact)
        && value
            .entries()
            .iter()
            .all(|(key, child)| holds_below(schema.under(key), *child))
        && value
            .items()
            .iter()
            .all(|item| holds_below(schema.element.as_deref(), *item))
}

/// For each item of a list, the old item with the same keys: `CorrelatedObject.Index`.
pub fn correlate<'a>(
    list: Field<'a>,
    keys: &[String],
    old: Option<Value<'a>>,
) -> Vec<Option<Value<'a>>> {
    let Some(old) = old.filter(|_| !keys.is_empty()) else {
        return Vec::new();
    };
    let keys: Vec<_> = keys.iter().map(String::as_str).collect();
    let old_index = list.holding(old).index_by(&keys);
    let old_item = |key: &Value<'a>| old.items().get(old_index.first(*key)?).copied();
    list.index_by(&keys).keys().iter().map(old_item).collect()
}

/// About how many steps it takes to check a keyword, without the schemas in it.
fn steps_of_check(keyword: &Keyword, value: Value<'_>) -> usize {
    let text_bytes = value.text().len();
    match keyword {
        Keyword::Pattern(pattern) => {
            let search = pattern.cost.of_search(text_bytes);
            search.saturating_add(pattern.cost.of_compiling())
        }
        Keyword::Enum(allowed) => 1 + (allowed.len() + value::Size::of(value).text_bytes()) / 16,
        Keyword::Required(names) => 1 + names.len() / 4,
        _ => 1 + text_bytes / 16,
    }
}

/// How much of a keyword a refusal quotes.
fn advice_bytes(keyword: &Keyword) -> usize {
    match keyword {
        Keyword::Pattern(pattern) => pattern.source.len(),
        Keyword::Enum(allowed) => allowed.iter().map(|it| it.len() + 2).sum(),
        Keyword::Required(names) => names.iter().map(String::len).max().unwrap_or(0),
        _ => 0,
    }
}

/// Checks a keyword that has no schemas of its own. Each passes over a value of another type.
#[inline(never)]
fn check(place: Field<'_>, keyword: &Keyword) {
    let value = place.value();
    // The server compares an integer with a bound that it has cut to an integer.
    let as_compared = |bound: f64| {
        if value.as_int().is_some() {
            bound.trunc()
        } else {
            bound
        }
    };
    match (keyword, number(value)) {
        (Keyword::Type(wanted), _) if !has_type(value, *wanted) => {
            place.refuse(&format!(
                "is {}, which its schema does not allow",
                value.describe()
            ));
        }
        (Keyword::Format(name), _) => openapi_formats::check(place, name),
        (Keyword::Pattern(pattern), _)
            if value.as_str().and_then(|text| pattern.matches(text)) == Some(false) =>
        {
            let help = format!("Make it match {}", pattern.source);
            place.refuse_with("does not match the pattern in its schema", &help);
        }
        (Keyword::Enum(allowed), _) if !allowed.contains(&value.to_text()) => {
            let allowed: Vec<_> = allowed.iter().map(String::as_str).collect();
            place.refuse_with(
                "is not a supported value",
                &format!("Use {}.", either(&allowed)),
            );
        }
        (Keyword::Required(names), _) if value.is_map() => {
            for name in names {
                // A status is no part of what is predicted.
                if value.get(name).is_none() && !(name == "status" && place.is_root()) {
                    place.at(place.arena().alloc_str(name)).must_exist();
                }
            }
        }
        (&Keyword::Minimum { bound, exclusive }, Some(number))
            if number < as_compared(bound) || (exclusive && number == as_compared(bound)) =>
        {
            let relation = if exclusive {
                "greater than"
            } else {
                "at least"
            };
            place.refuse(&format!("must be {relation} {}", as_json(bound)));
        }
        (&Keyword::Maximum { bound, exclusive }, Some(number))
            if number > as_compared(bound) || (exclusive && number == as_compared(bound)) =>
        {
            let relation = if exclusive { "less than" } else { "at most" };
            place.refuse(&format!("must be {relation} {}", as_json(bound)));
        }
        (&Keyword::MultipleOf(factor), Some(number)) => {
            let times = number / factor;
            let is_multiple = match value {
                Value::Int(whole) => whole
                    .checked_rem(factor as i64)
                    .is_none_or(|rest| rest == 0),
                _ => (times - times.round()).abs() <= 1e-6 * times.abs().max(1.0),
            };
            if !is_multiple {
                place.refuse(&format!("must be a multiple of {}", as_json(factor)));
            }
        }
        (&Keyword::MinSize(unit, least), _) if size(value, unit).is_some_and(|it| it < least) => {
            place.refuse(&format!(
                "has too few {}: the least is {least}",
                unit_name(unit)
            ));
        }
        (&Keyword::MaxSize(unit, most), _) if size(value, unit) > Some(most) => {
            place.refuse(&format!(
                "has too many {}: the limit is {most}",
                unit_name(unit)
            ));
        }
        (Keyword::EmbeddedResource, _) if value.is_map() => embedded_resource(place),
        _ => {}
    }
}

fn as_json(number: f64) -> String {
    Value::number(number).unwrap_or(Value::Null).to_text()
}

fn has_type(value: Value<'_>, wanted: JsonType) -> bool {
    use JsonType::*;
    matches!(
        (value, wanted),
        (Value::Map(_), Object)
            | (Value::List(_), Array)
            | (Value::Str(_), String | IntOrString)
            | (Value::Int(_), Integer | Number | IntOrString)
            | (Value::Float(_), Number)
            | (Value::Bool(_), Boolean)
    )
}

fn size(value: Value<'_>, unit: Size) -> Option<usize> {
    match (value, unit) {
        (Value::Str(text), Size::Characters) => Some(text.chars().count()),
        (Value::List(items), Size::Items) => Some(items.len()),
        (Value::Map(map), Size::Properties) => Some(map.entries().len()),
        _ => None,
    }
}

fn unit_name(unit: Size) -> &'static str {
    match unit {
        Size::Characters => "characters",
        Size::Items => "items",
        Size::Properties => "entries",
    }
}

/// `validateEmbeddedResource`
fn embedded_resource(object: Field<'_>) {
    object.at("apiVersion").required().is(API_VERSION);
    object.at("kind").required().is(KIND);
    object.at("metadata").check(|metadata| {
        meta::object_meta(metadata, PATH_SEGMENT);
        metadata.at("namespace").is(DNS_LABEL);
    });
}
