//! A schema, and an object to default and validate by it.

use kubedelta::{Input, render};
use serde_json::{Value, json};

use super::{SEPARATOR, check, differ};

/// The input is the schema of `spec`, the manifest's `spec` and live's, each as YAML. The schema
/// serves in a CRD, and in OpenAPI documents for a custom resource and for a Go type, where
/// `{$ref: Spec}` refers to itself.
pub fn schema(text: &str) {
    let mut parts = text.split(SEPARATOR).map(value_of);
    let [Some(Some(schema)), Some(Some(desired)), live] = std::array::from_fn(|_| parts.next())
    else {
        return;
    };
    let (desired, live) = (gadget(desired), live.flatten().map_or(Value::Null, gadget));
    let crd = crd(&schema);
    let apply = if text.len().is_multiple_of(2) {
        "server"
    } else {
        "client"
    };

    // Among the manifests, the CRD is validated too.
    let plain = differ(json!({"objects": true, "apply": apply})).expect("good options");
    check(&plain.diff(&json!([crd, desired]), &live));

    for name in ["com.example.v1.Gadget", "io.k8s.api.example.v1.Gadget"] {
        let options = json!({"schemas": [openapi(name, &schema)], "objects": true, "apply": apply});
        let Some(differ) = differ(options) else {
            continue;
        };
        check(&differ.diff(&desired, &live));
        // Whatever the defaults make of an object must be within the limits of an input.
        for stored in differ.normalize(&desired).unwrap_or_default() {
            assert!(kubedelta::load(Input::from(&stored)).is_ok());
        }
    }
}

fn value_of(yaml: &str) -> Option<Value> {
    let text = format!("{{apiVersion: v1, kind: Holder, value: {yaml}\n}}");
    Some(kubedelta::load(&text).ok()?.pop()?["value"].take())
}

fn gadget(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Gadget", "metadata": {"name": "g"}, "spec": spec})
}

pub fn crd(spec: &Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "gadgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Gadget", "plural": "gadgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

pub fn openapi(name: &str, spec: &Value) -> Value {
    let text = json!({"type": "string"});
    let metadata = json!({"$ref": "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"});
    let kind = json!({
        "type": "object",
        "properties": {"apiVersion": text, "kind": text, "metadata": metadata, "spec": spec},
        "x-kubernetes-group-version-kind":
            [{"group": "example.com", "version": "v1", "kind": "Gadget"}],
    });
    json!({"openapi": "3.0.0", "components": {"schemas": {name: kind, "Spec": spec}}})
}

pub fn seeds() -> Vec<String> {
    let written = [
        [
            "{type: object, required: [a], properties: {a: {type: integer, default: 1, minimum: 0, \
             maximum: 9, exclusiveMaximum: true, multipleOf: 3}, b: {type: number, enum: [1.5]}, \
             c: {type: boolean, nullable: true}, d: {x-kubernetes-int-or-string: true}}}",
            "{b: 2, c: null, d: 5%, e: 1}",
            "{a: 3, c: true}",
        ],
        [
            "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k, p], \
             minItems: 1, maxItems: 2, default: [{}], items: {type: object, default: {k: z}, \
             properties: {k: {type: string}, p: {type: string, default: TCP}, v: {type: array, \
             x-kubernetes-list-type: set, items: {type: integer}}}}}",
            "[{k: a, v: [1, 1]}, null, {k: a}]",
            "[{k: b, p: TCP}, {k: a, p: TCP, v: [2]}]",
        ],
        [
            "{type: object, additionalProperties: {type: string, pattern: '^(?i)[a-z]{1,3}\\d*$', \
             minLength: 1, maxLength: 4, default: x}, minProperties: 1, maxProperties: 2, \
             x-kubernetes-map-type: atomic, x-kubernetes-validations: [{rule: self == oldSelf}]}",
            "{a: ab1, b: null, c: é}",
            "{a: b}",
        ],
        [
            "{type: object, properties: {a: {type: string}}, allOf: [{required: [a]}], \
             anyOf: [{properties: {a: {format: date-time}}}, {properties: {a: {format: cidr}}}], \
             oneOf: [{properties: {a: {format: duration}}}, {not: {required: [b]}}]}",
            "{a: '2030-01-31T12:00:00+01:00'}",
            "{a: '::1/64'}",
        ],
        [
            "{type: object, x-kubernetes-embedded-resource: true, \
             x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string, \
             format: byte}, b: {$ref: Quantity}, c: {$ref: Time}, d: {$ref: Duration}}}",
            "{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {a: b}}, a: aGk=, b: 1.5Gi}",
            "{c: '2030-01-31T12:00:00Z', d: 90s, e: [1]}",
        ],
        [
            "{type: object, properties: {next: {allOf: [{$ref: Spec}]}, n: {type: integer, \
             default: 0}, all: {type: array, x-kubernetes-patch-strategy: 'merge,retainKeys', \
             x-kubernetes-patch-merge-key: n, items: {$ref: Spec, default: {}}}}}",
            "{next: {next: {}}, all: [{n: 1}, {n: 2, next: {}}]}",
            "{all: [{n: 2}, {n: 3}]}",
        ],
        [
            "{type: object, properties: {next: {$ref: Spec, default: {}}}}",
            "{}",
            "{next: {}}",
        ],
    ];
    let mut seeds: Vec<_> = written.iter().map(|parts| parts.join(SEPARATOR)).collect();
    for (format, value) in [
        ("date", "2030-01-31"),
        ("email", "a@example.com"),
        ("hostname", "a.example.com"),
        ("ipv4", "192.0.2.1"),
        ("ipv6", "2001:db8::1"),
        ("mac", "00:00:5e:00:53:01"),
        ("uri", "https://example.com/a?b"),
        ("uuid", "123e4567-e89b-42d3-a456-426614174000"),
    ] {
        let value = render::yaml(&value.into());
        seeds.push(format!(
            "{{type: string, format: {format}}}{SEPARATOR}{value}"
        ));
    }
    seeds
}
