//! Inputs in which objects bear on each other, so that a search for each would take quadratic time.

use serde_json::{Value, json};

use super::crowds::{between, lines, object};
use super::shapes::Shape;

pub fn named(name: &str, size: usize) -> Option<Shape> {
    Some(match name {
        "crd-versions" => crd_versions(size),
        "policies" => policies(size),
        "owners" => owners(size),
        "selectors" => selectors(size),
        "network-policies" => network_policies(size),
        _ => return None,
    })
}

fn of_group(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    let mut object = object(kind, name, "spec", spec);
    object["apiVersion"] = api_version.into();
    object
}

/// A field changes its type in every version of one CRD.
fn crd_versions(count: usize) -> Shape {
    between(|age| {
        let field = json!({"type": if age == "new" { "string" } else { "integer" }});
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": field}}});
        let version = |number: usize| json!({"name": format!("v{}", number + 1), "served": true, "storage": number == 0, "schema": schema});
        let spec = json!({"group": "example.com", "scope": "Namespaced",
            "names": {"kind": "Form", "plural": "forms"}, "versions": (0..count).map(version).collect::<Value>()});
        of_group(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "forms.example.com",
            spec,
        )
        .to_string()
    })
}

/// Each of many policies judges the same twenty objects.
fn policies(count: usize) -> Shape {
    const GROUP: &str = "admissionregistration.k8s.io/v1";
    let policy = |number| {
        let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"]});
        let spec = json!({"matchConstraints": {"resourceRules": [rule]},
            "validations": [{"expression": format!("object.data.age != 'age-{number}'")}]});
        of_group(
            GROUP,
            "ValidatingAdmissionPolicy",
            &format!("p-{number}"),
            spec,
        )
    };
    let binding = |number| {
        let spec = json!({"policyName": format!("p-{number}"), "validationActions": ["Deny"]});
        of_group(
            GROUP,
            "ValidatingAdmissionPolicyBinding",
            &format!("b-{number}"),
            spec,
        )
    };
    let mut shape = between(|age| {
        lines(20, |number| {
            object(
                "ConfigMap",
                &format!("c-{number}"),
                "data",
                json!({"age": age}),
            )
        })
    });
    shape.live += &(lines(count, policy) + &lines(count, binding));
    shape
}

/// A chain of owners, whose first is pruned.
fn owners(count: usize) -> Shape {
    let link = |number: usize| {
        let mut link = object("ConfigMap", &format!("link-{number}"), "data", json!({}));
        link["metadata"]["uid"] = format!("uid-{number}").into();
        match number.checked_sub(1) {
            Some(owner) => {
                link["metadata"]["ownerReferences"] = json!([{"apiVersion": "v1", "kind": "ConfigMap",
                    "name": format!("link-{owner}"), "uid": format!("uid-{owner}")}]);
            }
            None => {
                link["metadata"]["annotations"] =
                    json!({"kubectl.kubernetes.io/last-applied-configuration": link.to_string()});
            }
        }
        link
    };
    let mut shape =
        between(|age| lines(1, |_| object("ConfigMap", "c", "data", json!({"age": age}))));
    shape.live += &lines(count, link);
    shape.options = json!({"deployer": "kubectl", "prune": true});
    shape
}

/// All share one label, and each has one of its own that changes.
fn workload(number: usize, age: &str) -> Value {
    let (name, team) = (format!("w-{number}"), json!({"team": "shop"}));
    let template = json!({"metadata": {"labels": {"team": "shop", "app": format!("{name}-{age}")}},
        "spec": {"containers": [{"name": "app", "image": "app:1"}]}});
    of_group(
        "apps/v1",
        "Deployment",
        &name,
        json!({"selector": {"matchLabels": team}, "template": template}),
    )
}

fn old_labels(number: usize) -> Value {
    json!({"team": "shop", "app": format!("w-{number}-old")})
}

/// Each Service loses the pods of its workload.
fn selectors(count: usize) -> Shape {
    let service = |number| {
        let spec = json!({"selector": old_labels(number), "ports": [{"port": 80}]});
        object("Service", &format!("s-{number}"), "spec", spec)
    };
    between(|age| lines(count, |number| workload(number, age)) + &lines(count, service))
}

/// Each workload has a policy that admits the next one, on a port that changes.
fn network_policies(count: usize) -> Shape {
    between(|age| {
        let policy = |number| {
            let rule = json!({"from": [{"podSelector": {"matchLabels": old_labels(number + 1)}}],
                "ports": [{"port": if age == "new" { 81 } else { 80 }}]});
            let spec =
                json!({"podSelector": {"matchLabels": old_labels(number)}, "ingress": [rule]});
            of_group(
                "networking.k8s.io/v1",
                "NetworkPolicy",
                &format!("n-{number}"),
                spec,
            )
        };
        lines(count, |number| workload(number, "old")) + &lines(count, policy)
    })
}
