//! Whether one node of a CRD's schema allows fewer values than it did.
//!
//! A pattern or a rule that is rewritten counts as tighter, unless its form shows that it is not.

use foldhash::HashSet;

use crate::cel::Program;
use crate::model::value::Value;

/// The keywords that bound a value, after the types that they apply to.
const BOUNDS: [(&[&str], &str, &str); 4] = [
    (
        &["integer", "number", "int-or-string"],
        "minimum",
        "maximum",
    ),
    (&["string", "int-or-string"], "minLength", "maxLength"),
    (&["array"], "minItems", "maxItems"),
    (&["object"], "minProperties", "maxProperties"),
];

const RULES: &str = "x-kubernetes-validations";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";

/// The keywords of `new` that may refuse a value which `old` allows. `old_type` is that of such
/// values, or `any`.
pub fn tightened(old_type: &str, old: Value<'_>, new: Value<'_>) -> Vec<&'static str> {
    let applies = |types: &[&str]| old_type == "any" || types.contains(&old_type);
    let is_changed =
        |keyword| !new.field(keyword).is_zero() && new.field(keyword) != old.field(keyword);
    let mut found = Vec::new();
    let mut add_if = |is_tighter, keyword| found.extend(Some(keyword).filter(|_| is_tighter));

    add_if(
        is_changed("enum") && !is_part_of(old.field("enum"), new.field("enum")),
        "enum",
    );
    for (_, lower, upper) in BOUNDS.iter().filter(|(types, ..)| applies(types)) {
        for (keyword, sign) in [(*lower, -1.0), (*upper, 1.0)] {
            let limit = |schema| limit(schema, keyword, sign, old_type == "integer");
            let reach = reach_of_enum(old, sign).unwrap_or(f64::INFINITY);
            add_if(
                limit(new) < limit(old) && limit(new) < (reach, true),
                keyword,
            );
        }
    }
    if let Some(step) = number(new.field("multipleOf")) {
        let old_step = number(old.field("multipleOf")).or((old_type == "integer").then_some(1.0));
        add_if(
            old_step.is_none_or(|it| (it / step).fract() != 0.0),
            "multipleOf",
        );
    }
    if applies(&["string", "int-or-string"]) {
        add_if(
            is_changed("pattern")
                && !adds_alternatives(old.field("pattern").text(), new.field("pattern").text()),
            "pattern",
        );
        // The server checks no format of a number, and any text is a password.
        let is_checked = !["int32", "int64", "float", "double", "password"]
            .contains(&new.field("format").text());
        add_if(is_changed("format") && is_checked, "format");
    }
    let is_unique = matches!(new.field(LIST_TYPE).text(), "set" | "map");
    let was_as_unique = match old.field(LIST_TYPE).text() {
        "set" => new.field(LIST_TYPE).text() == "set",
        "map" => {
            new.field(LIST_TYPE).text() == "set"
                || is_part_of(old.field(LIST_KEYS), new.field(LIST_KEYS))
        }
        _ => false,
    };
    add_if(is_unique && !was_as_unique, LIST_TYPE);

    // An int-or-string may restate its two types as an `anyOf`.
    if !new.field("x-kubernetes-int-or-string").is_true() {
        add_if(
            is_changed("anyOf") && !is_part_of(old.field("anyOf"), new.field("anyOf")),
            "anyOf",
        );
        add_if(
            is_changed("allOf") && !is_part_of(new.field("allOf"), old.field("allOf")),
            "allOf",
        );
    }
    add_if(
        is_changed("oneOf") && !adds_choices_of_new_fields(old, new),
        "oneOf",
    );
    add_if(is_changed("not"), "not");
    add_if(is_changed(RULES) && has_tighter_rule(old, new), RULES);
    found
}

/// Whether a list has items, all of which are in another list.
fn is_part_of(part: Value<'_>, whole: Value<'_>) -> bool {
    let whole: HashSet<_> = whole.items().iter().collect();
    !part.items().is_empty() && part.items().iter().all(|it| whole.contains(it))
}

fn number(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Int(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

/// A bound and whether it is inclusive. `sign` turns a lower bound over, so less is always tighter.
fn limit(schema: Value<'_>, keyword: &str, sign: f64, is_integer: bool) -> (f64, bool) {
    let (is_exclusive, absent) = match keyword {
        "minimum" => (schema.field("exclusiveMinimum").is_true(), f64::INFINITY),
        "maximum" => (schema.field("exclusiveMaximum").is_true(), f64::INFINITY),
        // No size is below zero.
        _ if sign < 0.0 => (false, 0.0),
        _ => (false, f64::INFINITY),
    };
    match number(schema.field(keyword)).map(|bound| bound * sign) {
        None => (absent, true),
        Some(bound) if is_integer && is_exclusive => (bound.ceil() - 1.0, true),
        Some(bound) if is_integer => (bound.floor(), true),
        Some(bound) => (bound, !is_exclusive),
    }
}

/// How far an enum's numbers, or the lengths of its strings, go in the direction of `sign`.
fn reach_of_enum(schema: Value<'_>, sign: f64) -> Option<f64> {
    let sizes = schema.field("enum").items().iter().map(|value| {
        let length = value.as_str().map(|text| text.chars().count() as f64);
        length
            .or(number(*value))
            .map_or(f64::INFINITY, |size| size * sign)
    });
    sizes.reduce(f64::max)
}

/// Whether a pattern is the old one with more alternatives in a group or at its top.
fn adds_alternatives(old: &str, new: &str) -> bool {
    (0..=old.len())
        .filter_map(|at| old.split_at_checked(at))
        .any(|(head, tail)| {
            if !(tail.is_empty() || tail.starts_with([')', '|'])) || head.ends_with('\\') {
                return false;
            }
            let added = new
                .strip_prefix(head)
                .and_then(|rest| rest.strip_suffix(tail));
            added.is_some_and(|it| {
                it.starts_with('|') && it.matches('(').count() == it.matches(')').count()
            })
        })
        && !old.is_empty()
}

/// Whether no object that was valid has this field, even after defaulting.
fn is_new_field(old: Value<'_>, new: Value<'_>, name: &str) -> bool {
    let property = new.field("properties").field(name);
    let kept_any = old.field("x-kubernetes-preserve-unknown-fields").is_true();
    property.is_map()
        && property.get("default").is_none()
        && old.field("properties").get(name).is_none()
        && !kept_any
}

/// Whether a `oneOf` keeps its choices, and adds only choices that require a new field.
fn adds_choices_of_new_fields(old: Value<'_>, new: Value<'_>) -> bool {
    let old_choices: HashSet<_> = old.field("oneOf").items().iter().collect();
    is_part_of(old.field("oneOf"), new.field("oneOf"))
        && new.field("oneOf").items().iter().all(|choice| {
            let mut required = choice.field("required").items().iter();
            old_choices.contains(choice) || required.any(|name| is_new_field(old, new, name.text()))
        })
}

fn has_tighter_rule(old: Value<'_>, new: Value<'_>) -> bool {
    let [old_rules, mut new_rules] = [old, new].map(|schema| {
        Vec::from_iter(
            schema
                .field(RULES)
                .items()
                .iter()
                .map(|it| it.field("rule").text()),
        )
    });
    let unchanged: HashSet<_> = old_rules.iter().collect();
    new_rules.retain(|rule| !unchanged.contains(rule));
    let premises = Vec::from_iter(old_rules.iter().filter_map(|it| Program::compile(it).ok()));
    let is_absent = |name: &str| is_new_field(old, new, name);
    let follows =
        |rule: &&str| Program::compile(rule).is_ok_and(|it| it.follows_from(&premises, &is_absent));
    !new_rules.iter().all(follows)
}
