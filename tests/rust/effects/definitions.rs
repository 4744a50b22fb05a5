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
