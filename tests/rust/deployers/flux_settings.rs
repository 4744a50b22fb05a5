//! What a Kustomization's settings do to its manifests before Flux applies them.

use base64::prelude::*;
use kubedelta::{Code, Deploy, Report, Status, Topic};
use serde_json::{Value, json};

use super::*;

fn under(spec: Value) -> Value {
    json!({"config": kustomization(spec, &[]), "objects": true})
}

fn substituting() -> Value {
    under(json!({"postBuild": {"substitute": {
        "APP": "shop-Web", "COUNT": "3", "EMPTY": "", "PATH": "a/b/c.tar.gz", "QUOTE": "\""}}}))
}

fn is_unrendered(report: &Report) -> bool {
    report
        .unchecked
        .iter()
        .any(|it| it.topic == Topic::Rendering)
}

fn between(options: Value, new: &Value, old: &Value) -> Report {
    differ(options).diff_deploy(&Deploy::new(new).with_previous(old))
}

#[test]
fn inline_variables_are_substituted_as_envsubst_does() {
    let cases = json!({
        "${APP}": "shop-Web",
        "${COUNT}": 3,
        "${QUOTE}${COUNT}${QUOTE}": "3",
        "count: ${COUNT}": "count: 3",
        "${COUNT}\n": "3\n",
        "$APP $${APP} $$": "$APP ${APP} $",
        "${NONE:=[a, b]}": ["a", "b"],
        "${EMPTY:-x${COUNT}} ${APP:=x} ${NONE=y}": "x3 shop-Web y",
        "${APP^} ${APP^^} ${APP,,} ${#APP}": "Shop-Web SHOP-WEB shop-web 8",
        "${APP:5} ${APP:0:4} ${APP:20}.": "Web shop .",
        "${PATH#*/} ${PATH##*/} ${PATH%.*} ${PATH%%.*}": "b/c.tar.gz c.tar.gz a/b/c.tar a/b/c",
        "${PATH/./_} ${PATH//\\//-} ${APP/#shop/x} ${APP/%Web/x} ${APP/-/}":
            "a/b/c_tar.gz a-b-c.tar.gz x-Web shop-x shopWeb",
    });
    for (template, expected) in cases.as_object().unwrap() {
        let report = diff(substituting(), &gadget(json!({"v": template})), &json!([]));
        assert!(report.ok && !is_unrendered(&report), "{template}");
        assert_eq!(
            only(report).predicted.unwrap()["spec"]["v"],
            *expected,
            "{template}"
        );
    }
}

#[test]
fn a_variable_may_be_in_a_name_or_a_key() {
    let manifest = config_map("${APP,,}", json!({"${APP}": "x"}));
    let live = by_flux(&config_map("shop-web", json!({"shop-Web": "x"})), "apps");
    let report = deploy(substituting(), &manifest, &live, &manifest);
    assert_eq!(statuses(&report), ["shop-web unchanged"]);

    let disabled = annotated(
        &gadget(json!({"v": "${APP}"})),
        "kustomize.toolkit.fluxcd.io/substitute",
        "disabled",
    );
    let resource = only(diff(substituting(), &disabled, &json!([])));
    assert_eq!(resource.predicted.unwrap()["spec"]["v"], "${APP}");
}

#[test]
fn an_unset_variable_is_empty_and_a_bad_one_is_refused() {
    let live = by_flux(&config_map("a", json!({"k": "eu-1"})), "apps");
    let with = |text: &str| diff(substituting(), &config_map("a", json!({"k": text})), &live);
    let report = with("eu${REGION}");
    assert_has(
        &says(&report, Code::DeployRefused),
        &["warning", "${REGION}", "1.9"],
    );
    assert_eq!(only(report).changes[0].after, Some(json!("eu")));
    for bad in ["${{ github.sha }}", "${APP", "${a.b}", "${QUOTE}"] {
        assert!(only(with(bad)).refused, "{bad}");
    }
    let report = with(&"${A:=".repeat(100_000));
    assert_has(&says(&report, Code::UnreadableInput), &["deeply nested"]);
}

#[test]
fn a_variable_from_the_cluster_stays_unchecked_and_masked() {
    let options = under(json!({"postBuild": {
        "substitute": {"USER": "shop"}, "substituteFrom": [{"kind": "Secret", "name": "vars"}]}}));
    let manifest = config_map(
        "a",
        json!({"user": "${USER}", "word": "${USER}:${WORD:=none}"}),
    );
    let live = config_map("a", json!({"user": "shop", "word": "shop:sesame"}));
    let report = diff(options, &manifest, &by_flux(&live, "apps"));
    assert!(is_unrendered(&report));
    assert!(!serde_json::to_string(&report).unwrap().contains("sesame"));
    assert_eq!(paths(&only(report).changes), [".data.word"]);
}

#[test]
fn each_revision_has_its_own_variables() {
    let revision = |region| {
        let spec =
            json!({"postBuild": {"substitute": {"REGION": region}}, "targetNamespace": "shop"});
        let mut parent = kustomization(spec, &[]);
        parent["spec"]["path"] = json!("./shop");
        let mut input = named("cluster/apps.yaml", parent.to_string().leak());
        input.push_bytes(
            Some("shop/a.yaml"),
            config_map("a", json!({"k": "${REGION}"}))
                .to_string()
                .as_bytes(),
        );
        input
    };
    let deploy = Deploy::new(revision("south")).with_previous(revision("north"));
    let report = differ(json!({})).diff_deploy(&deploy);
    let change = &report.resources[1].changes[0];
    assert_eq!(
        (&change.before, &change.after),
        (&Some(json!("north")), &Some(json!("south")))
    );
}

#[test]
fn switches_are_read_from_common_metadata() {
    let live = by_flux(&job("run:1"), "apps");
    let status = |key: &str, value| {
        let annotations = json!({format!("kustomize.toolkit.fluxcd.io/{key}"): value});
        let options = under(json!({"commonMetadata": {"annotations": annotations}}));
        only(diff(options, &job("run:2"), &live)).status
    };
    assert_eq!(status("force", "enabled"), Status::Replaced);
    assert_eq!(status("ssa", "IfNotPresent"), Status::Unchanged);
}

#[test]
fn flux_has_no_default_namespace_and_applies_no_encrypted_secret() {
    let is_refused = |options, manifest: &Value| only(diff(options, manifest, &json!([]))).refused;
    let homeless = |object: &Value| edited(object, &[("/metadata/namespace", Value::Null)]);
    assert!(is_refused(under(json!({})), &homeless(&web())));
    assert!(!is_refused(under(json!({})), &homeless(&gadget(json!({})))));
    assert!(!is_refused(
        under(json!({"targetNamespace": "shop"})),
        &homeless(&web())
    ));
    assert!(!is_refused(
        edited(&under(json!({})), &[("/namespace", json!("shop"))]),
        &homeless(&web())
    ));

    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "shop"},
        "stringData": {"k": "ENC[AES256_GCM,data:x]"}, "sops": {"mac": "ENC[AES256_GCM,data:y]"}});
    assert!(is_refused(under(json!({})), &secret));
    assert!(!is_refused(
        under(json!({"decryption": {"provider": "sops"}})),
        &secret
    ));
    assert!(!is_refused(json!({"deployer": "flux"}), &secret));
}

#[test]
fn a_placeholder_bundle_leaves_the_injected_one() {
    let crd = |bundle: Option<&str>| {
        let mut config = json!({"service": {"name": "hook", "namespace": "shop"}});
        if let Some(bundle) = bundle {
            config["caBundle"] = BASE64_STANDARD.encode(bundle).into();
        }
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "gadgets.example.com"}, "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": "Gadget", "plural": "gadgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}],
            "conversion": {"strategy": "Webhook", "webhook": {"clientConfig": config, "conversionReviewVersions": ["v1"]}},
        }})
    };
    let pem = |body| format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n");
    let mut live = by_flux(&crd(None), "apps");
    live["spec"] = crd(Some(&pem("MIIB")))["spec"].take();
    let status = |bundle: &str| only(diff(json!({}), &crd(Some(bundle)), &live)).status;
    assert_eq!(status("\n"), Status::Unchanged);
    assert_eq!(status(&pem("MIIC")), Status::Modified);
}

#[test]
fn a_move_of_a_kind_of_unknown_scope_may_delete_nothing() {
    let moved = |object: &Value| edited(object, &[("/metadata/namespace", json!("other"))]);
    let old = json!([gadget(json!({})), config_map("a", json!({}))]);
    let report = between(json!({}), &json!([moved(&old[0]), moved(&old[1])]), &old);
    let [.., gadget, config_map] = &report.resources[..] else {
        panic!()
    };
    assert_has(
        &gadget.diagnostics[0].message,
        &["cluster-scoped", "other/g"],
    );
    assert_eq!(
        (config_map.status, config_map.diagnostics.len()),
        (Status::Pruned, 0)
    );
}

#[test]
fn an_unknown_variable_is_not_refused_but_unchecked() {
    let claim = |class, size| {
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "c", "namespace": "shop"},
            "spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": class, "resources": {"requests": {"storage": size}}}})
    };
    let live = by_flux(&claim("fast", "5Gi"), "apps");
    let report = diff(json!({}), &claim("${CLASS}", "${SIZE:=5Gi}"), &live);
    assert!(report.ok && is_unrendered(&report), "{report:#?}");
    assert!(
        !diff(
            json!({"deployer": "kubectl"}),
            &claim("fast", "${SIZE}"),
            &live
        )
        .ok
    );

    // A variable excuses no other change.
    let script = |image| {
        edited(
            &job(image),
            &[(
                "/spec/template/spec/containers/0/args",
                json!(["echo ${HOME}"]),
            )],
        )
    };
    assert!(
        only(diff(
            json!({}),
            &script("run:2"),
            &by_flux(&script("run:1"), "apps")
        ))
        .refused
    );
}
