//! What `ClusterState` answers for the inputs of a diff.

use serde_json::{Value as Json, json};

use crate::model::schema::{Catalog, TypeTable};
use crate::model::value::Arena;
use crate::model::{ClusterState, Lookup, ObjectKey, Order};
use crate::options::Settings;
use crate::pipeline::{DiffContext, cluster_state, pair, read};
use crate::{Deploy, Options};

fn with_state(options: Json, deploy: &Deploy<'_>, check: impl Fn(&ClusterState<'_>)) {
    let settings = Settings::new(&Options::from_value(options).unwrap()).unwrap();
    let (arena, no_crds) = (Arena::new(), TypeTable::new());
    let context = DiffContext {
        settings: &settings,
        kube_version: &settings.kube_version,
        catalog: Catalog::new(&no_crds, &no_crds, settings.kube_version.minor()),
        namespace: "shop",
    };
    let (paired, setups) = pair::pair(&arena, context, read(&arena, deploy), &[]);
    check(&cluster_state(&arena, &setups, &paired));
}

fn object(kind: &str, name: &str) -> Json {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}})
}

fn secret(namespace: &'static str, name: &'static str) -> ObjectKey<'static> {
    ObjectKey::core("Secret", namespace, name)
}

#[test]
fn only_a_typed_list_proves_absence_and_only_where_it_is_whole() {
    let list = |kind: &str, link: Json| json!({"apiVersion": "v1", "kind": kind, "metadata": {"selfLink": link}, "items": []});
    let nameless = json!({"apiVersion": "v1", "kind": "Secret"});
    let cases = [
        (list("SecretList", json!(null)), [true, false]),
        (list("SecretList", json!("/api/v1/secrets")), [true, true]),
        (
            list("SecretList", json!("/api/v1/namespaces/bank/secrets")),
            [false, true],
        ),
        (
            list("SecretList", json!("/api/v1/secrets?labelSelector=a")),
            [false, false],
        ),
        (list("List", json!(null)), [false, false]),
        (object("Secret", "other"), [false, false]),
        (
            json!([list("SecretList", json!(null)), nameless]),
            [false, false],
        ),
    ];
    let desired = object("ConfigMap", "settings");
    for (given, expected) in cases {
        let deploy = Deploy::new(&desired).with_cluster_state(&given);
        with_state(json!({}), &deploy, |state| {
            let is_absent = |namespace| state.get(secret(namespace, "login")) == Lookup::Absent;
            assert_eq!(["shop", "bank"].map(is_absent), expected, "{given}");
            let is_whole = |namespace| state.list("", "Secret", namespace).is_whole;
            assert_eq!(["shop", "bank"].map(is_whole), expected, "{given}");
            let everywhere = state.list_everywhere("", "Secret").is_whole;
            assert_eq!(everywhere, expected == [true, true], "{given}");
        });
    }
}

#[test]
fn a_list_has_the_live_and_the_deployed_and_no_secret_value() {
    let mut kept = object("Secret", "kept");
    kept["data"] = json!({"password": "aHVudGVyMg=="});
    let given = json!({"apiVersion": "v1", "kind": "SecretList", "items": [kept]});
    let desired = object("Secret", "added");
    let deploy = Deploy::new(&desired).with_cluster_state(&given);
    with_state(json!({}), &deploy, |state| {
        let [added, kept] = state.list("", "Secret", "shop").objects else {
            panic!("not two Secrets");
        };
        assert!(added.before == Lookup::Absent && added.manifest.is_some());
        assert!(matches!(kept.after(), Lookup::Live(it) if it.at("data.password").is_unknown()));
    });
}

#[test]
fn an_excluded_manifest_is_not_proven_absent() {
    let given = json!({"apiVersion": "v1", "kind": "SecretList", "items": []});
    let desired = json!([object("Secret", "login"), object("ConfigMap", "settings")]);
    let deploy = Deploy::new(&desired).with_cluster_state(&given);
    with_state(json!({"exclude": [{"kind": "Secret"}]}), &deploy, |state| {
        assert!(state.after(secret("shop", "login")) == Lookup::Unknown);
        assert!(!state.list("", "Secret", "shop").is_whole);
    });
}

#[test]
fn each_deployer_has_its_own_order() {
    use Order::*;
    let annotated = |kind, annotations: Json| {
        let mut object = object(kind, "x");
        object["metadata"]["annotations"] = annotations;
        object
    };
    let plain = |kind| object(kind, "x");
    let hook = |events: &str| annotated("Service", json!({"helm.sh/hook": events}));
    let wave = |kind, wave: &str| annotated(kind, json!({"argocd.argoproj.io/sync-wave": wave}));
    // The order of the first manifest against a ConfigMap that follows it in the file.
    let cases = [
        ("kubectl", plain("Service"), Before),
        ("helm3", plain("Service"), After),
        ("helm3", plain("LimitRange"), Before),
        ("helm3", plain("ConfigMap"), Unknown),
        ("helm4", hook("pre-install,pre-upgrade"), Before),
        ("helm4", hook("post-install,post-upgrade"), After),
        ("helm4", hook("test"), Unknown),
        ("flux", plain("Namespace"), Before),
        ("flux", plain("LimitRange"), Unknown),
        ("argocd", plain("LimitRange"), Before),
        ("argocd", wave("LimitRange", "1"), After),
        ("argocd", wave("Service", "-1"), Before),
        ("argocd", wave("Namespace", "1"), Unknown),
    ];
    for (deployer, first, expected) in cases {
        let kind = first["kind"].as_str().unwrap();
        let desired = json!([first, object("ConfigMap", "settings")]);
        with_state(
            json!({"deployer": deployer}),
            &Deploy::new(&desired),
            |state| {
                let namespace = if kind == "Namespace" { "" } else { "shop" };
                let settings = ObjectKey::core("ConfigMap", "shop", "settings");
                let order = state.order(ObjectKey::core(kind, namespace, "x"), settings);
                assert_eq!(order, expected, "{deployer}: {first}");
            },
        );
    }
}
