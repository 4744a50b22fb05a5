//! Inputs that grow in two directions at once, where trying each thing on every other would take
//! quadratic time.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use super::shapes::{Shape, owner};

pub fn named(name: &str, size: usize) -> Option<Shape> {
    Some(match name {
        "forbidden-secrets" => forbidden_secrets(size),
        "annotated-secret" => annotated_secret(size),
        "named-rules" => named_rules(size),
        "rules-for-keys" => rules_for_keys(size),
        "conflicts" => conflicts(size),
        "wide-crd" => wide_crd(size),
        "node-ports" => node_ports(size),
        "releases" => releases(size),
        "broken-documents" => broken_documents(size),
        _ => return super::relations::named(name, size),
    })
}

pub fn object(kind: &str, name: &str, field: &str, content: Value) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "default"},
        field: content})
}

fn keys(count: usize, value: impl Fn(usize) -> Value) -> Value {
    let entries = (0..count).map(|number| (format!("key-{number}"), value(number)));
    entries.collect::<Map<_, _>>().into()
}

pub fn lines(count: usize, object: impl Fn(usize) -> Value) -> String {
    (0..count)
        .map(|number| format!("{}\n", object(number)))
        .collect()
}

/// The manifests are the `new` version of something, and live is the `old` one.
pub fn between(version: impl Fn(&str) -> String) -> Shape {
    Shape {
        options: json!({}),
        desired: version("new"),
        live: version("old"),
        dry_runs: Value::Null,
    }
}

fn password(age: &str, number: usize) -> Value {
    BASE64_STANDARD
        .encode(format!("{age}-Passw0rd-{number:06}"))
        .into()
}

/// A read-only account asks for a dry run of each Secret.
fn forbidden_secrets(count: usize) -> Shape {
    let secret = |age: &str, number| {
        object(
            "Secret",
            &format!("s-{number}"),
            "data",
            json!({"a": password(age, number)}),
        )
    };
    let refusal = |number| {
        let name = format!("s-{number}");
        let message = format!("secrets \"{name}\" is forbidden: User \"ci\" cannot patch resource");
        json!({"kind": "Status", "code": 403, "reason": "Forbidden", "message": message,
            "details": {"kind": "secrets", "name": name}})
    };
    Shape {
        dry_runs: (0..count).map(refusal).collect(),
        ..between(|age| lines(count, |number| secret(age, number)))
    }
}

/// Each annotation might be a copy of any of the values.
fn annotated_secret(count: usize) -> Shape {
    between(|age| {
        let mut secret = object("Secret", "s", "data", keys(count, |it| password(age, it)));
        secret["metadata"]["annotations"] = keys(count, |it| format!("a note on {it}").into());
        secret.to_string()
    })
}

fn config_map(number: usize, age: &str) -> Value {
    object(
        "ConfigMap",
        &format!("c-{number}"),
        "data",
        json!({"a": age, "b": age}),
    )
}

/// An ignore rule, a mask, and a rule and an exclusion that match nothing, for each resource.
fn named_rules(count: usize) -> Shape {
    let rules = |prefix: &'static str, paths: Value| {
        (0..count).map(move |it| json!({"name": format!("{prefix}-{it}"), "paths": paths}))
    };
    let ignored = rules("c", json!(".data.a")).chain(rules("gone", json!(".data.a")));
    Shape {
        options: json!({
            "ignoreDifferences": ignored.collect::<Value>(),
            "mask": rules("c", json!(".data.b")).collect::<Value>(),
            "exclude": rules("gone", json!([])).collect::<Value>(),
        }),
        ..between(|age| lines(count, |number| config_map(number, age)))
    }
}

/// Every key of one object changes, and each has a pointer that ignores it or a path that masks it.
fn rules_for_keys(count: usize) -> Shape {
    let each = |first, prefix: &str| -> Value {
        (first..count)
            .step_by(2)
            .map(|it| format!("{prefix}key-{it}"))
            .collect()
    };
    Shape {
        options: json!({
            "ignoreDifferences": [{"jsonPointers": each(0, "/data/")}],
            "mask": [{"paths": each(1, ".data.")}],
        }),
        ..between(|age| object("ConfigMap", "c", "data", keys(count, |_| age.into())).to_string())
    }
}

/// Each manager owns one key, and the manifest takes them all.
fn conflicts(count: usize) -> Shape {
    let entry = |it| {
        owner(
            &format!("m-{it}"),
            json!({"f:data": {format!("f:key-{it}"): {}}}),
        )
    };
    let shape = between(|age| {
        let mut map = object("ConfigMap", "c", "data", keys(count, |_| age.into()));
        if age == "old" {
            map["metadata"]["managedFields"] = (0..count).map(entry).collect();
        }
        map.to_string()
    });
    Shape {
        options: json!({"apply": "server", "fieldManager": "m-0"}),
        ..shape
    }
}

/// Every field of a wide custom resource changes, and a tenth as many are unknown.
fn wide_crd(count: usize) -> Shape {
    let spec = json!({"type": "object", "properties": keys(count, |_| json!({"type": "string"}))});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "forms.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced",
            "names": {"kind": "Form", "plural": "forms"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}]},
    });
    between(|age| {
        let mut form = object(
            "Form",
            "f",
            "spec",
            keys(count + count / 10, |_| age.into()),
        );
        form["apiVersion"] = "example.com/v1".into();
        format!("{definition}\n{form}")
    })
}

/// Each port of a Service changes its target, and keeps the node port that it was given.
fn node_ports(count: usize) -> Shape {
    between(|age| {
        let port = |number: usize| {
            let mut port =
                json!({"name": format!("p-{number}"), "port": number + 1, "targetPort": age});
            if age == "old" {
                port["nodePort"] = (30_000 + number).into();
            }
            port
        };
        let spec = json!({"type": "NodePort", "ports": (0..count).map(port).collect::<Value>()});
        object("Service", "s", "spec", spec).to_string()
    })
}

/// A dump of a namespace in which each object belongs to a Helm release of its own.
fn releases(count: usize) -> Shape {
    let deployed = |number| {
        let mut map = config_map(number, "old");
        map["metadata"]["labels"] = json!({"app.kubernetes.io/managed-by": "Helm"});
        map["metadata"]["annotations"] = json!({"meta.helm.sh/release-name": format!("r-{number}"),
            "meta.helm.sh/release-namespace": "default"});
        map
    };
    let record = |number| {
        let release = json!({"namespace": "default", "info": {"status": "deployed"},
            "manifest": config_map(number, "old").to_string()});
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        write!(gzip, "{release}").expect("room in memory");
        let encoded = BASE64_STANDARD.encode(gzip.finish().expect("room in memory"));
        let data = json!({"release": BASE64_STANDARD.encode(encoded)});
        let mut secret = object(
            "Secret",
            &format!("sh.helm.release.v1.r-{number}.v1"),
            "data",
            data,
        );
        secret["type"] = "helm.sh/release.v1".into();
        secret
    };
    Shape {
        live: lines(count, deployed) + &lines(count, record),
        ..between(|age| lines(count, |number| config_map(number, age)))
    }
}

/// One object that changes, and then lines of JSON that were each cut off.
fn broken_documents(count: usize) -> Shape {
    let mut shape = between(|age| lines(1, |number| config_map(number, age)));
    shape.desired += &"{\"metadata\":\n".repeat(count);
    shape
}
