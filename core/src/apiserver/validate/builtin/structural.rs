//! The schema in a CustomResourceDefinition: `ValidateCustomResourceDefinitionOpenAPISchema` and
//! `ValidateStructural`.

use super::*;
use crate::apiserver::validate::custom;
use crate::model::schema::constraints::Constraints;

const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const PRESERVE_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const RULES: &str = "x-kubernetes-validations";
const JUNCTORS: &[&str] = &["allOf", "anyOf", "oneOf"];

pub fn root(schema: Field<'_>) {
    schema.at("type").one_of(&["object"]);
    schema.forbid(&["nullable", "additionalProperties"], "at the root");
    object_fields(schema);
    // `validateStructuralMetadataInvariants`
    let metadata = schema.at("properties").key("metadata");
    let is_name = |property: &Field<'_>| matches!(property.name(), "name" | "generateName");
    if metadata.count_of(&["description", "required", PRESERVE_UNKNOWN]) > 0
        || !metadata.at("properties").entries().iter().all(is_name)
    {
        metadata.refuse("may describe only name and generateName");
    }
    node(schema);
}

/// The part of `validateCustomResourceDefinitionValidation` for a status subresource.
pub fn root_with_status(schema: Field<'_>) {
    const UNFIT: &[&str] = &[
        "allOf",
        "anyOf",
        "oneOf",
        "not",
        "enum",
        "default",
        "minProperties",
        "maxProperties",
    ];
    for name in UNFIT {
        schema
            .at(name)
            .as_parent()
            .forbidden("at the root when there is a status subresource");
    }
}

/// The schema of the field at a path such as `.spec.size`, or null.
pub fn schema_at<'a>(mut schema: Value<'a>, path: &str) -> Value<'a> {
    let Some(path) = path.strip_prefix('.') else {
        return Value::Null;
    };
    for name in path.split('.') {
        schema = schema
            .field("properties")
            .get(name)
            .unwrap_or(schema.field("additionalProperties"));
    }
    schema
}

/// A schema that describes a value, and those below it.
fn node(schema: Field<'_>) {
    if !schema.value().is_map() {
        return;
    }
    keywords(schema);
    invariants(schema);
    for property in schema.at("properties").entries() {
        property.check(node);
    }
    schema.at("additionalProperties").check(node);
    schema.at("items").check(node);
    junctors(schema);
}

/// What holds for every schema, under a junctor too.
#[inline(never)]
fn keywords(schema: Field<'_>) {
    const UNSUPPORTED: &[&str] = &[
        "$ref",
        "additionalItems",
        "definitions",
        "dependencies",
        "id",
        "patternProperties",
        "uniqueItems",
    ];
    for keyword in schema.value().entries().iter().map(|(keyword, _)| *keyword) {
        if UNSUPPORTED.contains(&keyword) {
            schema.at(keyword).forbidden("in a CRD");
        }
    }
    if schema.value().field("items").is_list() {
        schema.at("items").refuse("must be one schema, not a list");
    }
    if looks_around(schema.text_of("pattern")) {
        schema
            .at("pattern")
            .refuse("looks ahead or behind, which Go's patterns cannot do");
    }
}

/// Schemas that were written for other languages often do this.
fn looks_around(pattern: &str) -> bool {
    let Some((before, group)) = pattern.split_once("(?") else {
        return false;
    };
    let is_literal = before.ends_with('\\') || before.rfind('[') > before.rfind(']');
    !is_literal
        && ["=", "!", "<=", "<!"]
            .iter()
            .any(|start| group.starts_with(start))
}

/// `validateStructuralInvariants`, and the rules for Kubernetes' extensions.
#[inline(never)]
fn invariants(schema: Field<'_>) {
    let of_type = schema.at("type");
    of_type.one_of(&["object", "array", "string", "integer", "number", "boolean"]);
    if schema.count_of(&[INT_OR_STRING, PRESERVE_UNKNOWN]) == 0 {
        of_type.required();
    }
    if of_type.text() == "array" {
        schema.at("items").must_exist();
    }
    let additional = schema.at("additionalProperties");
    if schema.has("properties") && !additional.is_true() {
        additional.forbidden("beside properties");
    }
    if schema.value().field(PRESERVE_UNKNOWN) == Value::Bool(false) {
        schema
            .at(PRESERVE_UNKNOWN)
            .refuse("must be true, or left out");
    }
    if schema.has(INT_OR_STRING) {
        schema.forbid(
            &[PRESERVE_UNKNOWN, EMBEDDED],
            "beside x-kubernetes-int-or-string",
        );
    }
    if schema.count_of(&[EMBEDDED, MAP_TYPE]) > 0 {
        of_type.must_exist().one_of(&["object"]);
        schema.at(MAP_TYPE).one_of(&["atomic", "granular"]);
    }
    if schema.has(EMBEDDED) {
        additional.forbidden("for an embedded resource");
        object_fields(schema);
        if !schema.has(PRESERVE_UNKNOWN) {
            schema.at("properties").required();
        }
    }
    if schema.count_of(&[LIST_TYPE, LIST_KEYS]) > 0 {
        list_type(schema);
    }
    if schema.has(RULES) {
        for rule in schema.at(RULES).items() {
            rule.check(cel_rule);
            let path = rule.at("fieldPath");
            if path.exists()
                && !path.text().contains('[')
                && schema_at(schema.value(), path.text()).is_null()
            {
                path.refuse("leads to no field of the schema");
            }
        }
    }
    if schema.has("default") {
        default(schema);
    }
}

/// The fields that every object has keep their types.
fn object_fields(schema: Field<'_>) {
    for (name, of_type) in [
        ("apiVersion", "string"),
        ("kind", "string"),
        ("metadata", "object"),
    ] {
        schema
            .at("properties")
            .key(name)
            .at("type")
            .one_of(&[of_type]);
    }
}

fn list_type(schema: Field<'_>) {
    schema.at("type").must_exist().one_of(&["array"]);
    let (list_type, keys) = (schema.at(LIST_TYPE), schema.at(LIST_KEYS));
    list_type.must_exist().one_of(if keys.exists() {
        &["map"]
    } else {
        &["atomic", "set", "map"]
    });
    let items = schema.at("items");
    if list_type.text() != "atomic" {
        items
            .at("nullable")
            .forbidden("for the items of a set or a map");
    }
    match (list_type.text(), items.text_of("type")) {
        ("set", "array") => _ = items.at(LIST_TYPE).one_of(&["atomic"]),
        ("set", "object") => _ = items.at(MAP_TYPE).must_exist().one_of(&["atomic"]),
        ("map", "object") => list_keys(keys.required(), items),
        ("map", _) => items
            .at("type")
            .refuse("must be object for a list of the type map"),
        _ => {}
    }
}

/// `validateMapListKeysMapSet`
fn list_keys<'a>(keys: Field<'a>, items: Field<'a>) {
    if !keys.repeats(&[]).is_empty() {
        keys.refuse("has one key twice");
    }
    for key in keys.items() {
        let property = items.at("properties").key(key.text());
        if !property.exists() {
            key.as_parent().refuse("names no property of the items");
        } else if !items.at("required").contains(key.text()) && !property.has("default") {
            property
                .at("default")
                .refuse("is required for a list's key that is not itself required");
        }
        property
            .at("type")
            .one_of(&["string", "integer", "number", "boolean"]);
        property.at("nullable").forbidden("for a list's key");
    }
}

fn cel_rule(rule: Field<'_>) {
    expressions::of_crd(rule.at("rule"));
    rule.at("messageExpression").check(expressions::of_crd);
    rule.at("message").check(admission::one_line);
    rule.at("reason").one_of(VALIDATION_RULE_REASON);
    if rule.text_of("rule").trim().contains('\n') && !rule.has("messageExpression") {
        rule.at("message").required();
    }
    if !rule.text_of("rule").contains("oldSelf") {
        rule.at("optionalOldSelf")
            .forbidden("for a rule that does not use oldSelf");
    }
}

/// `ValidateDefaults`
fn default(schema: Field<'_>) {
    custom::validate_value(schema.at("default"), &Constraints::of(schema.value()));
}

fn junctors(schema: Field<'_>) {
    for name in JUNCTORS {
        if schema.has(name) && !spells_out_int_or_string(schema.value().field(name)) {
            schema.at(name).each(nested);
        }
    }
    if schema.has("not") {
        nested(schema.at("not"));
    }
}

/// The one junctor that may name types: `isIntOrStringAnyOfPattern`.
fn spells_out_int_or_string(schemas: Value<'_>) -> bool {
    schemas
        .items()
        .iter()
        .map(|it| it.field("type").text())
        .eq(["integer", "string"])
}

/// `validateNestedValueValidation`
fn nested(schema: Field<'_>) {
    const STRUCTURAL: &[&str] = &[
        "type",
        "additionalProperties",
        "default",
        "title",
        "description",
        "nullable",
        INT_OR_STRING,
        EMBEDDED,
        LIST_TYPE,
        LIST_KEYS,
        MAP_TYPE,
        RULES,
    ];
    keywords(schema);
    schema.forbid(STRUCTURAL, "under allOf, anyOf, oneOf or not");
    for property in schema.at("properties").entries() {
        property.check(nested);
    }
    schema.at("items").check(nested);
    junctors(schema);
}
