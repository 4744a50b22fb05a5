//! Helm's record of a release.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use kubedelta::Deploy;
use serde_json::{Value, json};

use super::{SEPARATOR, check, differ};

const DESIRED: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {k: new}\n";

/// The input is the release's JSON, and then perhaps its manifest and its first hook's. It is
/// gzipped and encoded here, since no mutation would get past a checksum. It also stands in the
/// record as it is, in place of the gzip and of the base64.
pub fn helm_release(text: &str) {
    let mut parts = text.split(SEPARATOR);
    let mut release = parts.next().unwrap_or("").to_owned();
    if let Ok(mut fields) = serde_json::from_str::<Value>(&release) {
        for (pointer, manifest) in ["/manifest", "/hooks/0/manifest"].into_iter().zip(parts) {
            if let Some(slot) = fields.pointer_mut(pointer) {
                *slot = manifest.into();
            }
        }
        release = fields.to_string();
    }
    let encoded = encode(&release, 0);

    let differ = differ(json!({"objects": true, "release": "shop", "namespace": "shop"}));
    let differ = differ.expect("good options");
    let history = json!([
        record(1, "deployed", &encoded),
        record(2, "failed", &encoded)
    ]);
    check(&differ.diff_deploy(&Deploy::new(DESIRED).with_previous(&history)));

    let live = json!([
        record(1, "deployed", &encoded),
        DESIRED.replace("new", "old")
    ]);
    check(&differ.diff(DESIRED, &live));

    for damaged in [text, &BASE64_STANDARD.encode(text)] {
        let damaged = record(1, "deployed", damaged);
        let report = differ.diff_deploy(&Deploy::new(DESIRED).with_previous(&damaged));
        assert!(!report.ok, "text is never gzip");
    }
}

/// A release as Helm encodes it, at a level of compression.
pub fn encode(release: &str, level: u32) -> String {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::new(level));
    gzip.write_all(release.as_bytes()).expect("room in memory");
    BASE64_STANDARD.encode(gzip.finish().expect("room in memory"))
}

pub fn record(revision: u32, status: &str, release: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "helm.sh/release.v1",
        "metadata": {
            "name": format!("sh.helm.release.v1.shop.v{revision}"),
            "namespace": "shop",
            "labels": {"owner": "helm", "name": "shop", "status": status},
        },
        "data": {"release": BASE64_STANDARD.encode(release)},
    })
}

pub fn seeds() -> Vec<String> {
    let manifest = "---\n# Source: shop/templates/a.yaml\napiVersion: v1\nkind: ConfigMap\n\
        metadata: {name: a, labels: &l {x: y}}\ndata: {k: old, <<: *l}\n---\n\
        apiVersion: v1\nkind: Secret\nmetadata:\n  name: b\n  annotations:\n    \
        helm.sh/resource-policy: keep\nstringData: {p: q}\n---\n\
        apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Service, metadata: {name: c}}\n";
    let hook = "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: h\n  annotations:\n    \
        helm.sh/hook: pre-upgrade\n    helm.sh/hook-delete-policy: hook-succeeded\n";
    let mut seeds = Vec::new();
    for (status, method) in [
        ("deployed", "ssa"),
        ("failed", "csa"),
        ("pending-upgrade", ""),
        ("uninstalled", ""),
    ] {
        let mut release = json!({
            "namespace": "shop",
            "info": {"status": status},
            "manifest": "",
            "hooks": [{
                "manifest": "",
                "last_run": {"phase": "Succeeded"},
                "delete_policies": ["hook-succeeded"],
            }],
        });
        if !method.is_empty() {
            release["apply_method"] = method.into();
        }
        seeds.push([&release.to_string(), manifest, hook].join(SEPARATOR));
    }
    seeds
}
