//! What goes with a deletion. `tests/server/effects/owners.py` has a real garbage collector judge
//! the owners too.

use kubedelta::{Code, EffectCode, Reply, Topic, render};

use super::*;

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop"});
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
    if !spec.is_null() {
        object["spec"] = spec;
    }
    object
}

fn set(object: &Value, path: &str, value: Value) -> Value {
    let mut object = object.clone();
    *path.split('.').fold(&mut object, |at, key| &mut at[key]) = value;
    object
}

fn plain(kind: &str, name: &str) -> Value {
    object("v1", kind, name, Value::Null)
}

fn anchor() -> Value {
    plain("ConfigMap", "anchor")
}

fn claim(name: &str) -> Value {
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    object("v1", "PersistentVolumeClaim", name, spec)
}

fn volume(policy: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
        "csi": {"driver": "d", "volumeHandle": "h"}, "persistentVolumeReclaimPolicy": policy});
    json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": spec})
}

fn owned_by(dependent: &Value, owners: &[&Value]) -> Value {
    let reference = |it: &&Value| {
        json!({"apiVersion": it["apiVersion"], "kind": it["kind"],
            "name": it["metadata"]["name"], "uid": it["metadata"]["uid"]})
    };
    set(
        dependent,
        "metadata.ownerReferences",
        owners.iter().map(reference).collect(),
    )
}

fn flux(name: &str, spec: Value) -> Value {
    let parent = object(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        name,
        spec,
    );
    set(&parent, "metadata.namespace", json!("flux-system"))
}

fn with_inventory(parent: &Value, ids: &[&str]) -> Value {
    let entries = ids.iter().map(|id| json!({"id": id, "v": "v1"}));
    set(parent, "status.inventory.entries", entries.collect())
}

fn child_of(manifest: &Value, parent: &str) -> Value {
    let child = labelled(manifest, "kustomize.toolkit.fluxcd.io/name", parent);
    labelled(
        &child,
        "kustomize.toolkit.fluxcd.io/namespace",
        "flux-system",
    )
}

fn helm_release() -> Value {
    let source = json!({"kind": "HelmRepository", "name": "charts"});
    let chart = json!({"spec": {"chart": "shop", "version": "1.0.0", "sourceRef": source}});
    object(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        "shop",
        json!({"chart": chart}),
    )
}

fn argo(name: &str) -> Value {
    let spec = json!({"source": {"path": name}, "destination": {"namespace": "shop"}});
    let application = object("argoproj.io/v1alpha1", "Application", name, spec);
    set(
        &application,
        "metadata.finalizers",
        json!(["resources-finalizer.argocd.argoproj.io"]),
    )
}

fn application_set(generators: Value) -> Value {
    let spec =
        json!({"generators": generators, "template": {"metadata": {"name": "app-{{ .name }}"}}});
    object("argoproj.io/v1alpha1", "ApplicationSet", "apps", spec)
}

fn list_of(names: &[&str]) -> Value {
    json!({"list": {"elements": Vec::from_iter(names.iter().map(|it| json!({"name": it})))}})
}

fn with_anchor(objects: &[&Value]) -> Value {
    objects.iter().copied().cloned().chain([anchor()]).collect()
}

/// From one revision to the next, with no cluster.
fn revisions(previous: &[&Value], desired: &[&Value]) -> Report {
    let (previous, desired) = (with_anchor(previous), with_anchor(desired));
    differ(json!({})).diff_deploy(&Deploy::new(&desired).with_previous(&previous))
}

fn with_live(options: Value, previous: &[&Value], desired: &[&Value], live: &[&Value]) -> Report {
    deploy(
        options,
        &with_anchor(desired),
        &with_anchor(live),
        &with_anchor(previous),
    )
}

/// Each resource that has effects, as `name: code code`, sorted.
fn effects(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for resource in report.resources.iter().filter(|it| !it.effects.is_empty()) {
        let codes: Vec<_> = resource.effects.iter().map(|it| it.code.as_str()).collect();
        lines.push(format!("{}: {}", resource.name, codes.join(" ")));
    }
    lines.sort();
    lines
}

fn is_unchecked(report: &Report, topic: Topic) -> bool {
    report.unchecked.iter().any(|gap| gap.topic == topic)
}

fn closes(report: &Report, code: EffectCode) -> bool {
    !report
        .matching(&[code.as_str().parse().unwrap()])
        .is_empty()
}

const NONE: [&str; 0] = [];

#[test]
fn an_object_is_collected_once_every_owner_is_gone() {
    let with_uid = |it: &Value, uid: &str| set(it, "metadata.uid", json!(uid));
    let database = object("db.example/v1", "Database", "db", json!({}));
    let (owner, other) = (
        with_uid(&database, "1"),
        with_uid(&plain("ConfigMap", "other"), "2"),
    );
    let login = owned_by(&with_uid(&plain("Secret", "login"), "3"), &[&owner]);
    let container =
        json!({"name": "app", "image": "app", "envFrom": [{"secretRef": {"name": "login"}}]});
    let pod = object("v1", "Pod", "web", json!({"containers": [container]}));
    let live = [
        &owner,
        &other,
        &login,
        &pod,
        &owned_by(&claim("chained"), &[&login]),
        &owned_by(&claim("shared"), &[&owner, &other]),
        &owned_by(&claim("of-a-namesake"), &[&with_uid(&database, "0")]),
        &owned_by(
            &set(&claim("elsewhere"), "metadata.namespace", json!("mall")),
            &[&owner],
        ),
        &owned_by(&set(&pod, "metadata.name", json!("routine")), &[&owner]),
    ];
    let report = with_live(json!({}), &[&database, &pod], &[&pod], &live);
    let expected = [
        "chained: loses-data deletes",
        "db: deletes",
        "login: deletes",
        "web: dangling",
    ];
    assert_eq!(effects(&report), expected);

    let orphans = json!({"config": [application(&["PrunePropagationPolicy=orphan"])]});
    let report = with_live(orphans, &[&database, &pod], &[&pod], &live);
    assert_eq!(effects(&report), ["db: deletes"]);
}

#[test]
fn a_removed_parent_uninstalls_unless_a_setting_spares_its_children() {
    let pruning = flux("x", json!({"prune": true}));
    let release = set(&helm_release(), "metadata.name", json!("x"));
    let generated = set(
        &application_set(json!([{"clusters": {}}])),
        "metadata.name",
        json!("x"),
    );
    let finalizer = json!(["resources-finalizer.argocd.argoproj.io/background"]);
    for parent in [
        &pruning,
        &flux("x", json!({"prune": false, "deletionPolicy": "Delete"})),
        &release,
        &argo("x"),
        &set(&argo("x"), "metadata.finalizers", finalizer),
        &generated,
    ] {
        assert_eq!(
            effects(&revisions(&[parent], &[])),
            ["x: loses-data uninstalls deletes"],
            "{parent}"
        );
    }
    for parent in [
        flux("x", json!({"prune": false})),
        set(&pruning, "spec.deletionPolicy", json!("Orphan")),
        set(&pruning, "spec.suspend", json!(true)),
        set(&release, "spec.suspend", json!(true)),
        set(&argo("x"), "metadata.finalizers", json!([])),
        set(
            &generated,
            "spec.syncPolicy.preserveResourcesOnDeletion",
            json!(true),
        ),
    ] {
        assert_eq!(
            effects(&revisions(&[&parent], &[])),
            ["x: deletes"],
            "{parent}"
        );
    }
}

#[test]
fn an_inventory_is_followed_through_a_helm_release_to_its_claim() {
    let parent = flux("app", json!({"prune": true}));
    let ids = [
        "shop_shop_helm.toolkit.fluxcd.io_HelmRelease",
        "shop_disabled__PersistentVolumeClaim",
        "shop_moved__PersistentVolumeClaim",
        "shop_by-name__ConfigMap",
    ];
    let kept = annotated(&claim("kept"), "helm.sh/resource-policy", "keep");
    let diff_with = |manifests: &[Value]| {
        let live = [
            &with_inventory(&parent, &ids),
            &child_of(&helm_release(), "app"),
            &annotated(
                &child_of(&claim("disabled"), "app"),
                "kustomize.toolkit.fluxcd.io/prune",
                "disabled",
            ),
            &child_of(&claim("moved"), "another"),
            &record(1, "deployed", manifests),
        ];
        with_live(json!({"deployer": "kubectl"}), &[&parent], &[], &live)
    };
    let report = diff_with(&[claim("data"), kept.clone()]);
    let expected = [
        "app: loses-data uninstalls deletes",
        "by-name: deletes",
        "data: loses-data deletes",
        "shop: loses-data uninstalls deletes",
    ];
    assert_eq!(effects(&report), expected);
    assert_eq!(all_with(&report, Code::ResourceKept).len(), 3);

    let report = diff_with(&[plain("Secret", "login"), kept]);
    assert!(closes(&report, EffectCode::Uninstalls) && !closes(&report, EffectCode::LosesData));
}

#[test]
fn an_application_spares_crds_and_what_opts_out() {
    let entry =
        |kind, name| json!({"version": "v1", "kind": kind, "namespace": "shop", "name": name});
    let crd = json!({"group": "apiextensions.k8s.io", "version": "v1", "kind": "CustomResourceDefinition", "name": "a.b.c"});
    let resources = json!([
        entry("PersistentVolumeClaim", "data"),
        entry("Service", "web"),
        crd
    ]);
    let live = set(&argo("db"), "status.resources", resources);
    let diff_with =
        |data: &Value| effects(&with_live(json!({}), &[&argo("db")], &[], &[&live, data]));

    let expected = [
        "data: loses-data deletes",
        "db: loses-data uninstalls deletes",
        "web: deletes",
    ];
    assert_eq!(diff_with(&claim("data")), expected);
    let spared = annotated(
        &claim("data"),
        "argocd.argoproj.io/sync-options",
        "Delete=false",
    );
    assert_eq!(
        diff_with(&spared),
        ["db: uninstalls deletes", "web: deletes"]
    );
}

#[test]
fn the_parent_decides_on_children_that_leave_with_it() {
    let diff_with = |spec: Value| {
        let parent = child_of(&flux("app", spec), "root");
        let inner = child_of(&flux("inner", json!({"prune": true})), "app");
        effects(&revisions(
            &[&parent, &inner, &child_of(&claim("data"), "inner")],
            &[],
        ))
    };
    let expected = [
        "app: loses-data uninstalls deletes",
        "data: loses-data deletes",
        "inner: loses-data uninstalls deletes",
    ];
    assert_eq!(diff_with(json!({"prune": true})), expected);
    assert_eq!(
        diff_with(json!({"prune": false, "deletionPolicy": "Delete"})),
        expected
    );
    assert_eq!(
        diff_with(json!({"prune": true, "deletionPolicy": "Orphan"})),
        ["app: deletes"]
    );
}

#[test]
fn a_renamed_kustomization_races_with_its_successor() {
    let rename = |spec: Value, taker: &str| {
        let [old, new] = ["old", "new"].map(|name| child_of(&flux(name, spec.clone()), "root"));
        let [before, after] = ["old", taker].map(|parent| child_of(&claim("data"), parent));
        revisions(&[&old, &before], &[&new, &after])
    };
    let spec = json!({"prune": true, "path": "./db"});
    let report = rename(spec.clone(), "new");
    assert_eq!(
        effects(&report),
        [
            "data: loses-data deletes",
            "old: loses-data uninstalls deletes"
        ]
    );
    let found = report.matching(&["uninstalls".parse().unwrap()]);
    assert_has(
        &found[0].message,
        &["unless Kustomization flux-system/new takes it over first"],
    );

    assert_eq!(
        effects(&rename(
            set(&spec, "deletionPolicy", json!("Orphan")),
            "new"
        )),
        ["old: deletes"]
    );
    // Flux applies before it prunes, so the Kustomization above has the claim in time.
    assert_eq!(effects(&rename(spec, "root")), ["old: deletes"]);
}

#[test]
fn an_edit_that_moves_the_children_uninstalls_them() {
    let automated = set(
        &argo("shop"),
        "spec.syncPolicy.automated.prune",
        json!(true),
    );
    let pruning = flux("shop", json!({"prune": true, "targetNamespace": "a"}));
    let in_place = set(
        &helm_release(),
        "spec.upgrade.chartNameChangeStrategy",
        json!("InPlaceUpdate"),
    );
    for (parent, path, uninstalls) in [
        (&helm_release(), "spec.releaseName", true),
        (&helm_release(), "spec.targetNamespace", true),
        (&helm_release(), "spec.storageNamespace", true),
        (&helm_release(), "spec.chart.spec.chart", true),
        (&helm_release(), "spec.chart.spec.version", false),
        (&in_place, "spec.chart.spec.chart", false),
        (&pruning, "spec.targetNamespace", true),
        (&pruning, "spec.namePrefix", true),
        (&pruning, "spec.path", false),
        (
            &flux("shop", json!({"prune": false})),
            "spec.targetNamespace",
            false,
        ),
        (&automated, "spec.destination.namespace", true),
        (&argo("shop"), "spec.destination.namespace", false),
    ] {
        let report = revisions(&[parent], &[&set(parent, path, json!("other"))]);
        let expected = Vec::from_iter(uninstalls.then_some("shop: loses-data uninstalls deletes"));
        assert_eq!(effects(&report), expected, "{path} of {parent}");
        assert!(is_unchecked(&report, Topic::Children));
    }
    let spelt_out = set(&helm_release(), "spec.releaseName", json!("shop"));
    assert_eq!(effects(&revisions(&[&helm_release()], &[&spelt_out])), NONE);
}

#[test]
fn a_helm_release_in_config_uninstalls_the_release_in_its_status() {
    let history = json!([{"name": "shop", "namespace": "shop", "version": 1}]);
    let renamed = set(&helm_release(), "spec.releaseName", json!("store"));
    let options = json!({"config": [set(&renamed, "status.history", history)], "prune": true});
    let secret = record(1, "deployed", &[claim("old")]);
    let report = diff(options.clone(), &json!([claim("new")]), &json!([secret]));
    assert_eq!(effects(&report), ["old: loses-data deletes"]);
    let report = diff(options, &json!([claim("new")]), &json!([]));
    assert!(is_unchecked(&report, Topic::Deletions));
}

#[test]
fn an_application_set_deletes_the_applications_that_it_no_longer_generates() {
    let edit = |old: Value, new: Value| {
        effects(&revisions(
            &[&application_set(old)],
            &[&application_set(new)],
        ))
    };
    let both = [
        "app-b: loses-data uninstalls deletes",
        "apps: loses-data uninstalls deletes",
    ];
    assert_eq!(
        edit(json!([list_of(&["a", "b"])]), json!([list_of(&["a"])])),
        both
    );
    assert_eq!(
        edit(
            json!([list_of(&["a", "b"])]),
            json!([list_of(&["b"]), list_of(&["c", "a"])])
        ),
        NONE
    );
    let matrix = |names| json!([{"matrix": {"generators": [list_of(names), {"clusters": {}}]}}]);
    assert_eq!(edit(matrix(&["a", "b"]), matrix(&["a"])), both);
    assert_eq!(
        edit(
            json!([list_of(&["a"]), {"clusters": {}}]),
            json!([list_of(&["a"])])
        ),
        both[1..]
    );

    let edit_with = |path, value: Value| {
        let [old, new] = [&["a", "b"][..], &["a"]]
            .map(|it| set(&application_set(json!([list_of(it)])), path, value.clone()));
        effects(&revisions(&[&old], &[&new]))
    };
    assert_eq!(
        edit_with("spec.syncPolicy.preserveResourcesOnDeletion", json!(true)),
        ["app-b: deletes"]
    );
    assert_eq!(
        edit_with("spec.syncPolicy.applicationsSync", json!("create-update")),
        NONE
    );
}

#[test]
fn a_changed_source_names_its_version_and_its_users_and_closes_gates() {
    let spec = json!({"url": "oci://registry.example/charts/redis", "ref": {"tag": "1.0"}});
    let old = object(
        "source.toolkit.fluxcd.io/v1",
        "OCIRepository",
        "chart",
        spec,
    );
    let user = set(
        &helm_release(),
        "spec",
        json!({"chartRef": {"kind": "OCIRepository", "name": "chart"}}),
    );
    let new = set(&old, "spec.ref.tag", json!("2.0"));
    let report = revisions(&[&old, &user], &[&new, &user]);
    let plan = render::report(&report, render::Format::Text, &render::Options::default()).unwrap();
    assert_has(
        &plan,
        &["version of redis: 1.0 → 2.0; used by HelmRelease shop/shop"],
    );
    assert!(closes(&report, EffectCode::LosesData) && closes(&report, EffectCode::Grants));

    let child = labelled(&claim("data"), "helm.toolkit.fluxcd.io/name", "shop");
    let child = labelled(&child, "helm.toolkit.fluxcd.io/namespace", "shop");
    let report = revisions(&[&old, &user, &child], &[&new, &user, &child]);
    assert!(!is_unchecked(&report, Topic::Children));

    let another = set(
        &old,
        "spec.url",
        json!("oci://registry.example/charts/valkey"),
    );
    let report = revisions(&[&old, &user], &[&another, &user]);
    assert_eq!(effects(&report), ["shop: loses-data uninstalls deletes"]);

    let created = revisions(&[], &[&user]);
    assert!(closes(&created, EffectCode::Grants) && !closes(&created, EffectCode::LosesData));
    assert!(!is_unchecked(
        &revisions(&[&old, &user], &[&old, &user]),
        Topic::Children
    ));
}

#[test]
fn a_retain_policy_saves_a_claim_only_if_it_is_applied_first() {
    let bound = set(&claim("data"), "spec.volumeName", json!("disk"));
    let loses = |config: Value, next_volume: &Value, next_claim: Option<&Value>| {
        let previous = json!([volume("Delete"), bound]);
        let desired: Value = [next_volume]
            .into_iter()
            .chain(next_claim)
            .cloned()
            .collect();
        let report = differ(json!({"config": [config]}))
            .diff_deploy(&Deploy::new(&desired).with_previous(&previous));
        closes(&report, EffectCode::LosesData)
    };
    let retained = volume("Retain");
    assert!(loses(application(&[]), &retained, None));
    assert!(!loses(application(&["PruneLast=true"]), &retained, None));
    assert!(!loses(
        application(&[]),
        &annotated(&retained, "argocd.argoproj.io/sync-wave", "-1"),
        None
    ));

    let forcing = kustomization(json!({"prune": true, "force": true}), &[]);
    assert!(!loses(forcing.clone(), &retained, None));
    assert!(loses(
        forcing,
        &retained,
        Some(&set(&bound, "spec.accessModes", json!(["ReadWriteMany"])))
    ));
}

#[test]
fn force_deletes_before_the_new_object_is_refused() {
    let options = json!({"config": [kustomization(json!({"force": true}), &[])]});
    let invalid = set(&claim("data"), "spec.accessModes", json!(["Sometimes"]));
    let report = diff(options, &invalid, &by_flux(&claim("data"), "apps"));
    assert!(report.resources[0].refused);
    assert_eq!(effects(&report), ["data: loses-data deletes"]);
}

#[test]
fn a_replaced_crd_takes_its_custom_resources_along() {
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let spec = json!({"group": "db.example", "scope": "Cluster", "versions": [version],
        "names": {"kind": "Database", "plural": "databases"}});
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "databases.db.example"}, "spec": spec});
    let established = json!([{"type": "Established", "status": "True"}]);
    let database = object("db.example/v1", "Database", "db", Value::Null);
    let live = json!([
        set(&by_flux(&crd, "apps"), "status.conditions", established),
        by_flux(&database, "apps")
    ]);
    let desired = json!([set(&crd, "spec.scope", json!("Namespaced")), database]);
    let report = diff(
        json!({"config": [kustomization(json!({"force": true}), &[])]}),
        &desired,
        &live,
    );
    assert_eq!(
        effects(&report),
        ["databases.db.example: loses-data deletes", "db: deletes"]
    );
}

#[test]
fn a_volumes_own_policy_decides() {
    let released = set(&volume("Retain"), "status.phase", json!("Released"));
    assert_eq!(
        effects(&diff(json!({}), &volume("Delete"), &released)),
        ["disk: loses-data"]
    );
    let bound = set(&released, "status.phase", json!("Bound"));
    assert_eq!(effects(&diff(json!({}), &volume("Delete"), &bound)), NONE);

    let template = set(&claim("data"), "spec.storageClassName", json!("class"));
    let spec = json!({"volumeClaimTemplates": [template], "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}});
    let stateful = object("apps/v1", "StatefulSet", "db", spec);
    let instance = set(&claim("data-db-0"), "spec.volumeName", json!("disk"));
    for (of_class, of_volume) in [("Retain", "Delete"), ("Delete", "Retain")] {
        let class = json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "class"}, "reclaimPolicy": of_class});
        let report = with_live(
            json!({}),
            &[&stateful],
            &[],
            &[&stateful, &class, &instance, &volume(of_volume)],
        );
        assert_eq!(
            closes(&report, EffectCode::LosesData),
            of_volume == "Delete"
        );
    }
}

/// A diff against a cluster that has these objects, and forbids the paths that end in `forbidden`.
fn against_cluster(objects: &[Value], previous: &Value, forbidden: &str) -> Report {
    let plural = |it: &Value| format!("{}s", it["kind"].as_str().unwrap().to_lowercase());
    let answer = |path: &str| {
        let mut segments = path.rsplit('/');
        let (last, before) = (segments.next().unwrap(), segments.next().unwrap());
        let is_it = |it: &&Value| plural(it) == before && it["metadata"]["name"] == last;
        let in_version = objects
            .iter()
            .filter(|it| path == format!("/apis/{}", it["apiVersion"].as_str().unwrap()));
        let resources: Vec<_> = in_version
            .map(|it| json!({"name": plural(it), "kind": it["kind"], "namespaced": true}))
            .collect();
        match objects.iter().find(is_it) {
            _ if last == forbidden => (403, json!({"kind": "Status"})),
            Some(object) => (200, object.clone()),
            None if !resources.is_empty() => (200, json!({"resources": resources})),
            None if before == "shop" => (
                200,
                json!({"items": Vec::from_iter(objects.iter().filter(|it| plural(it) == last))}),
            ),
            None => (404, json!({"kind": "Status", "details": {"name": last}})),
        }
    };
    let (differ, desired, mut replies) = (differ(json!({})), anchor(), Vec::new());
    let deploy = Deploy::new(&desired).with_previous(previous);
    for _ in 0..20 {
        for request in differ.deploy_requests(&deploy, &replies, false) {
            let (status, body) = answer(&request.path);
            replies.push(Reply::new(&request, status, body.to_string(), Vec::new()));
        }
    }
    differ.diff_deploy_replies(&deploy, &replies)
}

#[test]
fn a_cluster_is_searched_for_children_and_for_the_claims_that_they_own() {
    let database = object("db.example/v1", "Database", "db", json!({}));
    let between = owned_by(&plain("ConfigMap", "between"), &[&database]);
    let objects = [
        anchor(),
        helm_release(),
        record(1, "deployed", &[database.clone(), plain("Service", "gone")]),
        owned_by(&claim("data"), &[&between]),
        claim("unrelated"),
        between,
        database,
    ];
    let previous = json!([anchor(), helm_release()]);
    let report = against_cluster(&objects, &previous, "nothing");
    let expected = [
        "between: deletes",
        "data: loses-data deletes",
        "db: deletes",
        "shop: loses-data uninstalls deletes",
    ];
    assert_eq!(effects(&report), expected);
    assert!(!is_unchecked(&report, Topic::Deletions));

    for forbidden in ["persistentvolumeclaims", "secrets", "between"] {
        let report = against_cluster(&objects, &previous, forbidden);
        assert!(
            is_unchecked(&report, Topic::Deletions) && closes(&report, EffectCode::LosesData),
            "{forbidden}"
        );
    }
}
