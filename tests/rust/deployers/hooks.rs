//! The life of a hook. `tests/server/deploys/hooks.py` holds Helm's part against real Helm.

use kubedelta::{Code, Deploy, Report, Topic};
use serde_json::{Value, json};

use super::*;

const POLICY: &str = "helm.sh/hook-delete-policy";

fn helm() -> Value {
    json!({"deployer": "helm3", "release": "shop", "namespace": "shop"})
}

fn argocd() -> Value {
    json!({"config": [application(&[])], "prune": true})
}

fn hook(manifest: &Value, events: &str) -> Value {
    annotated(manifest, "helm.sh/hook", events)
}

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}})
}

fn claim() -> Value {
    let mut claim = object("v1", "PersistentVolumeClaim", "uploads");
    claim["spec"] =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    claim
}

fn secret() -> Value {
    let mut secret = object("v1", "Secret", "signing");
    secret["data"] = json!({"key": "YQ=="});
    secret
}

fn reader() -> Value {
    let env = json!([{"secretRef": {"name": "signing"}}]);
    deployment(json!([{"name": "app", "image": "app:1", "envFrom": env}]))
}

fn binding(account: &str) -> Value {
    let mut binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", "admin");
    binding["roleRef"] =
        json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "admin"});
    binding["subjects"] = json!([{"kind": "ServiceAccount", "name": account, "namespace": "shop"}]);
    binding
}

fn generated(manifest: &Value) -> Value {
    let names = [
        ("/metadata/name", Value::Null),
        ("/metadata/generateName", json!("run-")),
    ];
    annotated(
        &edited(manifest, &names),
        "argocd.argoproj.io/hook",
        "PreSync",
    )
}

fn revisions(options: Value, desired: &Value, previous: &Value) -> Report {
    differ(options).diff_deploy(&Deploy::new(desired).with_previous(previous))
}

/// Each resource that changes or has an effect, as `name status effect…`.
pub fn plan(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for resource in &report.resources {
        let mut line = format!("{} {}", resource.name, resource.status);
        if resource.refused {
            line += " refused";
        }
        for effect in &resource.effects {
            line += &format!(" {}", effect.code);
        }
        if !line.ends_with("unchanged") {
            lines.push(line);
        }
    }
    lines
}

const NOTHING: [&str; 0] = [];

#[test]
fn an_unchanged_hook_that_holds_data_loses_it() {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "extra"}});
    for (manifest, name) in [(claim(), "uploads"), (namespace, "extra")] {
        let lost = [format!("{name} replaced loses-data deletes")];
        let upgraded = hook(&manifest, "post-install,post-upgrade");
        assert_eq!(plan(&deploy(helm(), &upgraded, &upgraded, &upgraded)), lost);
        assert_eq!(plan(&revisions(helm(), &upgraded, &upgraded)), lost);

        // Argo CD runs an install's hooks at every sync.
        let installed = hook(&manifest, "pre-install");
        let report = deploy(helm(), &installed, &installed, &installed);
        assert_eq!(plan(&report), NOTHING);
        assert_eq!(plan(&revisions(argocd(), &installed, &installed)), lost);

        let transient = annotated(&upgraded, POLICY, "before-hook-creation,hook-succeeded");
        assert_eq!(plan(&revisions(helm(), &transient, &transient)), NOTHING);
        assert_eq!(
            plan(&deploy(helm(), &transient, &upgraded, &upgraded)),
            [format!("{name} pruned loses-data deletes runs-hook")]
        );
    }
}

#[test]
fn a_job_and_the_accounts_that_only_it_uses_are_not_deleted() {
    let chart = |version: &str, lasting_account: &str| {
        let mut job = job(&format!("run:{version}"));
        job["spec"]["template"]["spec"]["serviceAccountName"] = "runner".into();
        let hooks = [
            job,
            object("v1", "ServiceAccount", "runner"),
            binding("runner"),
        ];
        let mut all = hooks
            .map(|it| hook(&labelled(&it, "chart", version), "pre-upgrade"))
            .to_vec();
        all.push(web());
        all[3]["spec"]["template"]["spec"]["serviceAccountName"] = lasting_account.into();
        Value::from(all)
    };
    for options in [helm(), argocd()] {
        let diff = |new, account| {
            plan(&revisions(
                options.clone(),
                &chart(new, account),
                &chart("1", account),
            ))
        };
        assert_eq!(diff("1", "web"), NOTHING);
        assert_eq!(
            diff("2", "web"),
            [
                "migrate replaced image runs-hook",
                "runner replaced runs-hook",
                "admin replaced runs-hook"
            ]
        );
        assert_eq!(
            diff("1", "runner"),
            ["runner replaced deletes", "admin replaced deletes"]
        );
    }
}

#[test]
fn a_hook_that_is_deleted_on_success_leaves_its_reader_dangling() {
    let transient = annotated(&hook(&secret(), "pre-upgrade"), POLICY, "hook-succeeded");
    let manifests = json!([reader(), transient]);
    let report = deploy(helm(), &manifests, &by_helm_3(&reader()), &manifests);
    assert_eq!(
        plan(&report),
        ["web unchanged dangling", "signing created deletes"]
    );
}

#[test]
fn only_a_hook_that_runs_after_the_pruning_misses_what_is_pruned() {
    let mut job = job("run:1");
    job["spec"]["template"]["spec"]["imagePullSecrets"] = json!([{"name": "signing"}]);
    let diff = |events| {
        let job = hook(&job, events);
        plan(&revisions(helm(), &job, &json!([job, secret()])))
    };
    assert_eq!(diff("pre-upgrade"), ["signing pruned deletes"]);
    assert_eq!(
        diff("post-upgrade"),
        ["migrate replaced dangling", "signing pruned deletes"]
    );
}

#[test]
fn a_secret_that_was_filled_in_is_lost_when_its_hook_runs_again() {
    let filled = hook(&secret(), "pre-upgrade");
    let empty = edited(&filled, &[("/data", Value::Null)]);
    assert_eq!(plan(&deploy(helm(), &filled, &filled, &filled)), NOTHING);
    assert_eq!(
        plan(&deploy(helm(), &empty, &filled, &empty)),
        ["signing replaced deletes"]
    );
}

#[test]
fn hooks_with_generated_names_are_paired_by_their_prefix() {
    let [one, two, three] = ["run:1", "run:2", "run:3"].map(|image| generated(&job(image)));
    let diff = |desired: Value| plan(&revisions(argocd(), &desired, &json!([one, two])));
    assert_eq!(diff(json!([two, one])), NOTHING);
    assert_eq!(diff(json!([three, one])), ["run- replaced image runs-hook"]);
    assert_eq!(
        diff(json!([one, generated(&binding("ci"))])),
        ["run- created grants runs-hook"]
    );

    let report = deploy(argocd(), &three, &json!([]), &one);
    assert_eq!(plan(&report), ["run- created runs-hook"]);
}

#[test]
fn helm_fails_on_a_generated_name_unless_it_only_creates_the_hook() {
    let nameless = hook(&generated(&job("run:1")), "pre-upgrade");
    let undeleted = annotated(&nameless, POLICY, "hook-failed");
    let is_ok = |version, manifest| revisions(json!({"deployer": version}), manifest, &web()).ok;
    assert!(!is_ok("helm3", &nameless));
    assert!(is_ok("helm3", &undeleted));
    assert!(!is_ok("helm4", &undeleted));
}

#[test]
fn a_hook_that_cannot_be_compared_closes_the_gates_of_its_effects() {
    let closes = |report: &Report, code: &str| {
        let found = report.matching(&[code.parse().unwrap()]);
        found.first().and_then(|it| it.unchecked) == Some(Topic::Hooks)
    };
    for manifest in [
        generated(&binding("ci")),
        hook(&binding("ci"), "pre-upgrade"),
    ] {
        let report = diff(argocd(), &manifest, &json!([]));
        assert!(closes(&report, "grants") && closes(&report, "runs-hook"));
        assert!(!closes(&report, "deletes"));
    }
    let twins = json!([claim(), hook(&claim(), "pre-upgrade")]);
    assert!(closes(&revisions(helm(), &twins, &twins), "loses-data"));
    let twins = json!([claim(), hook(&claim(), "pre-install")]);
    assert!(!closes(&revisions(helm(), &twins, &twins), "loses-data"));
}

#[test]
fn helm_deletes_an_object_that_becomes_a_hook() {
    let diff = |old: &Value, new: &Value, events| {
        let report = deploy(helm(), &hook(new, events), &by_helm_3(old), old);
        plan(&report).concat()
    };
    let kept = annotated(&claim(), "helm.sh/resource-policy", "keep");
    for (old, new, events, expected) in [
        (
            &claim(),
            &claim(),
            "pre-install",
            "uploads pruned loses-data deletes",
        ),
        (
            &claim(),
            &claim(),
            "pre-upgrade",
            "uploads pruned loses-data deletes runs-hook",
        ),
        (
            &claim(),
            &claim(),
            "post-upgrade",
            "uploads replaced loses-data deletes runs-hook",
        ),
        (
            &claim(),
            &kept,
            "pre-upgrade",
            "uploads replaced loses-data deletes runs-hook",
        ),
        (&kept, &claim(), "pre-install", ""),
    ] {
        assert_eq!(diff(old, new, events), expected, "{events}");
    }
}

#[test]
fn argo_cd_prunes_an_object_that_becomes_a_hook_which_it_does_not_run() {
    let live = by_argocd(&claim(), "shop");
    let own = |kind| annotated(&claim(), "argocd.argoproj.io/hook", kind);
    for manifest in [hook(&claim(), "test"), own("PostDelete"), own("presync")] {
        let report = diff(argocd(), &manifest, &live);
        assert_eq!(plan(&report), ["uploads pruned loses-data deletes"]);
    }
    assert_eq!(plan(&diff(argocd(), &own("Skip"), &live)), NOTHING);

    // With this policy the hook is applied over the object, if that has not been pruned by then.
    let applied = |kind| {
        let manifest = annotated(
            &own(kind),
            "argocd.argoproj.io/hook-delete-policy",
            "HookFailed",
        );
        plan(&diff(argocd(), &manifest, &live))
    };
    assert_eq!(applied("PreSync"), ["uploads modified runs-hook"]);
    assert_eq!(
        applied("PostSync"),
        ["uploads replaced loses-data deletes runs-hook"]
    );
}

#[test]
fn helm_refuses_a_hook_that_becomes_an_object_unless_it_is_gone() {
    let old = hook(&secret(), "pre-install");
    assert_has(
        &says(&deploy(helm(), &secret(), &old, &old), Code::DeployRefused),
        &["was a hook"],
    );
    assert!(!revisions(helm(), &secret(), &old).ok);
    let transient = annotated(&old, POLICY, "hook-succeeded");
    assert_eq!(
        plan(&revisions(helm(), &secret(), &transient)),
        ["signing created"]
    );
}

#[test]
fn helm_deletes_what_only_argo_cd_takes_for_a_hook_and_leaves_its_own() {
    let of_argocd = annotated(&claim(), "argocd.argoproj.io/hook", "PreSync");
    let own = hook(&secret(), "pre-upgrade");
    let live = json!([by_helm_3(&web()), by_helm_3(&of_argocd), own]);
    let report = deploy(helm(), &web(), &live, &json!([web(), of_argocd, own]));
    assert_eq!(plan(&report), ["uploads pruned loses-data deletes"]);
}

#[test]
fn a_session_notices_that_a_hook_is_needed_now() {
    use kubedelta::Slot;
    let text =
        |objects: &[&Value]| String::from_iter(objects.iter().map(|it| format!("---\n{it}\n")));
    let signing = hook(&secret(), "pre-upgrade");
    let mut session = differ(helm()).session();
    session
        .set(Slot::Previous, "old", text(&[&signing]).as_str())
        .unwrap();
    for (manifests, expected) in [
        (text(&[&signing]), &NOTHING[..]),
        (
            text(&[&signing, &reader()]),
            &["signing replaced deletes", "web created"],
        ),
    ] {
        session
            .set(Slot::Desired, "new", manifests.as_str())
            .unwrap();
        assert_eq!(plan(session.diff()), expected);
    }
}

#[test]
fn what_is_in_a_namespace_that_is_a_hook_goes_with_it() {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    let manifests = json!([hook(&namespace, "post-upgrade"), secret()]);
    assert_eq!(
        plan(&revisions(helm(), &manifests, &manifests)),
        [
            "shop replaced loses-data deletes",
            "signing unchanged deletes"
        ]
    );
}

#[test]
fn a_changed_hook_for_another_occasion_closes_the_gates_of_its_effects() {
    for (options, annotations) in [
        (argocd(), json!({"argocd.argoproj.io/hook": "SyncFail"})),
        (argocd(), json!({"argocd.argoproj.io/hook": "PostDelete"})),
        (
            json!({"deployer": "helm4"}),
            json!({"helm.sh/hook": "pre-delete"}),
        ),
    ] {
        let hook = |account| {
            edited(
                &binding(account),
                &[("/metadata/annotations", annotations.clone())],
            )
        };
        let closes = |new, old| {
            let report = revisions(options.clone(), &hook(new), &hook(old));
            !report.matching(&["grants".parse().unwrap()]).is_empty()
        };
        assert!(closes("ci", "web"), "{annotations}");
        assert!(!closes("ci", "ci"), "{annotations}");
    }
}

#[test]
fn a_job_that_each_sync_replaces_is_not_deleted() {
    let job = |image| {
        let annotations = json!({"argocd.argoproj.io/sync-options": "Force=true,Replace=true"});
        let pod =
            json!({"restartPolicy": "Never", "containers": [{"name": "app", "image": image}]});
        json!({"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": {"spec": pod}},
            "metadata": {"name": "migrate", "namespace": "shop", "annotations": annotations}})
    };
    let report = revisions(argocd(), &job("app:2"), &job("app:1"));
    assert_eq!(plan(&report), ["migrate replaced restarts image"]);
}
