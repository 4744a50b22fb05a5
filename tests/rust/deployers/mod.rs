//! What each deployer does. `tests/server/deploys` holds the same against the real tools.

mod applications;
mod argocd;
mod argocd_settings;
mod cascades;
mod cluster;
mod flux;
mod flux_settings;
mod helm;
mod helm_release;
mod hooks;
mod kubectl;
mod previous;
mod served;
mod skipped;

use std::io::Write;

use base64::prelude::*;
use kubedelta::{Deploy, Report};
use serde_json::{Value, json};

use crate::support::*;

pub fn deploy(options: Value, desired: &Value, live: &Value, previous: &Value) -> Report {
    let deploy = Deploy::new(desired).with_live(live).with_previous(previous);
    differ(options).diff_deploy(&deploy)
}

pub fn annotated(object: &Value, key: &str, value: &str) -> Value {
    let mut object = object.clone();
    object["metadata"]["annotations"][key] = value.into();
    object
}

pub fn labelled(object: &Value, key: &str, value: &str) -> Value {
    let mut object = object.clone();
    object["metadata"]["labels"][key] = value.into();
    object
}

/// An object with one more entry in managedFields, which owns the leaves of `part`.
pub fn owned(object: &Value, manager: &str, operation: &str, part: &Value) -> Value {
    fn fields(value: &Value) -> Value {
        let entries = value.as_object().into_iter().flatten();
        let named = entries.map(|(key, child)| (format!("f:{key}"), fields(child)));
        Value::Object(named.collect())
    }
    let mut part = part.clone();
    for field in ["apiVersion", "kind"] {
        part.as_object_mut().unwrap().remove(field);
    }
    if let Some(Value::Object(metadata)) = part.get_mut("metadata") {
        metadata.retain(|key, _| key == "labels" || key == "annotations");
    }
    let entry = json!({
        "manager": manager,
        "operation": operation,
        "apiVersion": object["apiVersion"],
        "time": "2026-01-01T00:00:00Z",
        "fieldsV1": fields(&part),
    });
    let mut object = object.clone();
    object["metadata"]["uid"] = "1".into();
    match &mut object["metadata"]["managedFields"] {
        Value::Array(entries) => entries.push(entry),
        none => *none = json!([entry]),
    }
    object
}

/// A ConfigMap after `kubectl edit` has set one key.
pub fn edited_by_hand(live: &Value, key: &str, value: &str) -> Value {
    let mut live = live.clone();
    live["data"][key] = value.into();
    for entry in live["metadata"]["managedFields"].as_array_mut().unwrap() {
        if let Some(Value::Object(data)) = entry["fieldsV1"].get_mut("f:data") {
            data.remove(&format!("f:{key}"));
        }
    }
    owned(
        &live,
        "kubectl-edit",
        "Update",
        &json!({"data": {key: value}}),
    )
}

pub fn job(image: &str) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "run", "image": image}]});
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "migrate", "namespace": "shop"},
        "spec": {"template": {"spec": pod}},
    })
}

/// A manifest with the marks of the release `shop/shop`.
pub fn helm_marked(manifest: &Value) -> Value {
    let marked = labelled(manifest, "app.kubernetes.io/managed-by", "Helm");
    let marked = annotated(&marked, "meta.helm.sh/release-name", "shop");
    annotated(&marked, "meta.helm.sh/release-namespace", "shop")
}

pub fn by_helm_3(manifest: &Value) -> Value {
    let marked = helm_marked(manifest);
    owned(&marked, "helm", "Update", &marked)
}

/// Helm's Secret for one revision of the release `shop/shop`.
pub fn record(revision: u32, status: &str, manifests: &[Value]) -> Value {
    let documents: Vec<_> = manifests.iter().map(|it| format!("---\n{it}\n")).collect();
    let release = json!({
        "name": "shop",
        "namespace": "shop",
        "version": revision,
        "info": {"status": status},
        "manifest": documents.concat(),
    });
    record_holding(revision, status, release.to_string().as_bytes())
}

pub fn record_holding(revision: u32, status: &str, release: &[u8]) -> Value {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(release).unwrap();
    let once = BASE64_STANDARD.encode(gzip.finish().unwrap());
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "helm.sh/release.v1",
        "metadata": {
            "name": format!("sh.helm.release.v1.shop.v{revision}"),
            "namespace": "shop",
            "labels": {"owner": "helm", "name": "shop", "status": status},
        },
        "data": {"release": BASE64_STANDARD.encode(once)},
    })
}

/// A manifest with the labels of a Kustomization in `flux-system`, as Flux applied it.
pub fn by_flux(manifest: &Value, kustomization: &str) -> Value {
    let marked = labelled(manifest, "kustomize.toolkit.fluxcd.io/name", kustomization);
    let marked = labelled(
        &marked,
        "kustomize.toolkit.fluxcd.io/namespace",
        "flux-system",
    );
    owned(&marked, "kustomize-controller", "Apply", &marked)
}

pub fn kustomization(spec: Value, inventory: &[&str]) -> Value {
    let entry = |name| json!({"id": format!("shop_{name}__ConfigMap"), "v": "v1"});
    let mut kustomization = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "apps", "namespace": "flux-system"},
        "spec": spec,
    });
    if !inventory.is_empty() {
        let entries: Vec<_> = inventory.iter().map(entry).collect();
        kustomization["status"]["inventory"]["entries"] = entries.into();
    }
    kustomization
}

/// A manifest in `shop` as Argo CD applied it client-side for an Application.
pub fn by_argocd(manifest: &Value, application: &str) -> Value {
    let text = |pointer| manifest.pointer(pointer).unwrap().as_str().unwrap();
    let group = text("/apiVersion")
        .rsplit_once('/')
        .map_or("", |(group, _)| group);
    let id = format!(
        "{application}:{group}/{}:shop/{}",
        text("/kind"),
        text("/metadata/name")
    );
    let live = applied(&annotated(manifest, "argocd.argoproj.io/tracking-id", &id));
    owned(&live, "argocd-controller", "Update", &live)
}

pub fn application(sync_options: &[&str]) -> Value {
    json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "shop"},
        "spec": {"destination": {"namespace": "shop"}, "syncPolicy": {"syncOptions": sync_options}},
    })
}
