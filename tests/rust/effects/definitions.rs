use serde_json::{Value, json};

use super::{NONE, object, upgrade};

fn definition(spec: &Value, serves_beta: bool) -> [Value; 1] {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let versions = json!([
        {"name": "v1", "served": true, "storage": true, "schema": schema},
        {"name": "v1beta1", "served": serves_beta, "storage": false, "schema": schema},
    ]);
    let spec = json!({"group": "example.com", "scope": "Namespaced", "versions": versions,
        "names": {"kind": "Gadget", "plural": "gadgets"}});
    let (api, kind) = ("apiextensions.k8s.io/v1", "CustomResourceDefinition");
    [object(
        api,
        kind,
        "gadgets.example.com",
        json!({"spec": spec}),
    )]
}

fn fields(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

#[test]
fn a_definition_breaks_its_api_when_it_takes_less() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let list = |items| json!({"type": "array", "items": items});
    let map = |values| json!({"type": "object", "additionalProperties": values});
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let one = fields(json!({"a": text}), &[]);
    for (old, new, expected) in [
        (
            one.clone(),
            fields(json!({"b": text}), &[]),
            "drops .spec.a",
        ),
        (
            list(one.clone()),
            list(fields(json!({"a": text}), &["a"])),
            "now requires .spec[].a",
        ),
        (
            map(text.clone()),
            map(number),
            "changes the type of .spec.* (string → integer)",
        ),
        (
            open.clone(),
            one.clone(),
            "drops .spec.* (undeclared fields)",
        ),
        (one.clone(), open, ""),
        (one.clone(), map(text.clone()), ""),
        (fields(json!({"a": text}), &["a"]), one.clone(), ""),
        (
            one.clone(),
            fields(json!({"a": {"type": "string", "default": "x"}}), &["a"]),
            "",
        ),
        (
            one.clone(),
            fields(
                json!({"a": text, "b": fields(json!({"c": text}), &["c"])}),
                &[],
            ),
            "",
        ),
    ] {
        let found = upgrade(&definition(&old, false), &definition(&new, false));
        let line = format!("gadgets.example.com breaks-api: v1 {expected}");
        assert_eq!(
            found,
            Vec::from_iter((!expected.is_empty()).then_some(line)),
            "{new}"
        );
    }
}

#[test]
fn a_served_version_that_goes_breaks_and_a_pruned_definition_loses_data() {
    let spec = json!({"type": "string"});
    let (both, one) = (definition(&spec, true), definition(&spec, false));
    assert_eq!(
        upgrade(&both, &one),
        ["gadgets.example.com breaks-api: v1beta1 is no longer served"]
    );
    assert_eq!(upgrade(&one, &both), NONE);
    let pruned = upgrade(&one, &[]);
    assert!(
        pruned.len() == 2 && pruned[0].contains("loses-data"),
        "{pruned:?}"
    );
}

#[test]
fn a_custom_resource_goes_with_its_pruned_definition() {
    let [definition] = definition(&fields(json!({}), &[]), false);
    let spec = &definition["spec"];
    let api_version = format!("{}/v1", spec["group"].as_str().unwrap());
    let kind = spec["names"]["kind"].as_str().unwrap();
    let custom = [object(&api_version, kind, "mine", json!({}))];
    let effects = upgrade(&[definition.clone(), custom[0].clone()], &custom);
    assert_eq!(effects[0], "mine deletes: it is deleted with its CRD");
}

#[test]
fn a_tighter_constraint_breaks_the_api_and_a_looser_one_does_not() {
    let of = |kind: &str, mut rest: Value| {
        rest["type"] = kind.into();
        rest
    };
    let (text, number) = (|it| of("string", it), |it| of("integer", it));
    let rule = |rule: &str| number(json!({"x-kubernetes-validations": [{"rule": rule}]}));
    let list = |kind: &str| {
        of(
            "array",
            json!({"items": {"type": "string"}, "x-kubernetes-list-type": kind}),
        )
    };
    let found = |old: &Value, new: &Value| {
        let [old, new] = [old, new].map(|it| definition(&fields(json!({"a": it}), &[]), false));
        upgrade(&old, &new)
    };
    const RULE: &str = "a new or rewritten rule";
    for (loose, tight, keyword) in [
        (
            text(json!({"enum": ["a", "b"]})),
            text(json!({"enum": ["a"]})),
            "enum",
        ),
        (text(json!({})), text(json!({"enum": ["a"]})), "enum"),
        (text(json!({})), text(json!({"minLength": 1})), "minLength"),
        (text(json!({})), text(json!({"format": "uuid"})), "format"),
        (
            text(json!({"pattern": "^(a|b)$"})),
            text(json!({"pattern": "^(a)$"})),
            "pattern",
        ),
        (
            number(json!({"maximum": 100})),
            number(json!({"maximum": 10})),
            "maximum",
        ),
        (
            number(json!({"minimum": 0})),
            number(json!({"minimum": 0, "exclusiveMinimum": true})),
            "minimum",
        ),
        (
            number(json!({"multipleOf": 2})),
            number(json!({"multipleOf": 4})),
            "multipleOf",
        ),
        (list("atomic"), list("set"), "x-kubernetes-list-type"),
        (number(json!({})), rule("self == oldSelf"), RULE),
        (rule("self <= 20"), rule("self<=10"), RULE),
        (rule("self == 1 || self == 2"), rule("self == 1"), RULE),
        (rule("self > 0"), rule("(self > 0) && self != 5"), RULE),
    ] {
        let expected =
            format!("gadgets.example.com breaks-api: v1 allows less in .spec.a ({keyword})");
        assert_eq!(found(&loose, &tight), [expected]);
        assert_eq!(found(&tight, &loose), NONE, "{loose}");
    }
    for (old, new) in [
        (number(json!({})), json!({"type": "number"})),
        (
            number(json!({})),
            json!({"x-kubernetes-int-or-string": true, "pattern": "^[0-9]+%$"}),
        ),
        (number(json!({})), number(json!({"format": "int64"}))),
        (
            number(json!({"maximum": 10, "exclusiveMaximum": true})),
            number(json!({"maximum": 9})),
        ),
        (
            text(json!({"enum": ["abc"]})),
            text(json!({"enum": ["abc"], "minLength": 1, "maxLength": 3})),
        ),
    ] {
        assert_eq!(found(&old, &new), NONE, "{new}");
    }
    assert_eq!(
        found(&json!({"type": "number"}), &number(json!({}))).len(),
        1
    );

    let with_rule = |rule: &str| {
        let mut schema = fields(
            json!({"old": {"type": "string"}, "new": {"type": "string"}}),
            &[],
        );
        schema["x-kubernetes-validations"] = json!([{"rule": rule}]);
        found(&fields(json!({"old": {"type": "string"}}), &[]), &schema).len()
    };
    assert_eq!(with_rule("!has(self.new) || has(self.old)"), 0);
    assert_eq!(with_rule("!(has(self.old) && has(self.new))"), 0);
    assert_eq!(with_rule("has(self.new) ? has(self.old) : true"), 0);
    assert_eq!(with_rule("!has(self.old) || has(self.new)"), 1);
    assert_eq!(with_rule("!has(self.new) && has(self.old)"), 1);
}
