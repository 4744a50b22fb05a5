//! A session gives the report of a fresh diff, whatever was set before.

use std::collections::BTreeMap;

use fastrand::Rng;
use kubedelta::render::yaml;
use kubedelta::{Deploy, Differ, Input, Report, Session, Slot};
use kubedelta_tests::edits::mutate;
use kubedelta_tests::fixtures;
use serde_json::{Value, json};

use crate::deployers::{by_argocd, by_helm_3, record};
use crate::support::*;

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Object(Value),
}

/// A session, and beside it what it should hold.
struct Mirrored {
    options: Value,
    session: Session,
    parts: BTreeMap<Slot, Vec<(String, Part)>>,
}

fn push<'a>(input: &mut Input<'a>, name: &str, part: &'a Part) {
    match part {
        Part::Text(text) => input.push_text(Some(name), text),
        Part::Object(object) => input.push_value(object.clone()),
    }
}

impl Mirrored {
    fn new(options: Value) -> Self {
        Self {
            session: differ(options.clone()).session(),
            options,
            parts: BTreeMap::new(),
        }
    }

    fn remember(&mut self, slot: Slot, name: &str, part: Part) {
        let parts = self.parts.entry(slot).or_default();
        match parts.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = part,
            None => parts.push((name.into(), part)),
        }
    }

    fn set(&mut self, slot: Slot, name: &str, part: Part) {
        let mut input = Input::new();
        push(&mut input, name, &part);
        self.session.set(slot, name, input).unwrap();
        self.remember(slot, name, part);
    }

    fn delete(&mut self, slot: Slot, name: &str) {
        assert!(self.session.delete(slot, name));
        self.parts.get_mut(&slot).unwrap().retain(|it| it.0 != name);
    }

    fn input(&self, slot: Slot) -> Option<Input<'_>> {
        let parts = self.parts.get(&slot).filter(|parts| !parts.is_empty())?;
        let mut input = Input::new();
        for (name, part) in parts {
            push(&mut input, name, part);
        }
        Some(input)
    }

    fn fresh_differ(&self) -> Differ {
        let mut options = self.options.clone();
        let schemas = self.parts.get(&Slot::Schemas).into_iter().flatten();
        options["schemas"] = Value::from_iter(schemas.map(|(_, part)| match part {
            Part::Text(text) => json!(text),
            Part::Object(object) => object.clone(),
        }));
        differ(options)
    }

    fn fresh(&self) -> Report {
        let mut deploy = Deploy::new(self.input(Slot::Desired).unwrap_or_default());
        if let Some(live) = self.input(Slot::Live) {
            deploy = deploy.with_live(live);
        }
        if let Some(previous) = self.input(Slot::Previous) {
            deploy = deploy.with_previous(previous);
        }
        if let Some(dry_run) = self.input(Slot::DryRun) {
            deploy = deploy.with_dry_run(dry_run);
        }
        self.fresh_differ().diff_deploy(&deploy)
    }

    /// Checks the report, and gives the names of the resources that were diffed again.
    #[track_caller]
    fn redone(&mut self) -> Vec<String> {
        let (fresh, report) = (self.fresh(), self.session.diff().clone());
        for (held, fresh) in report.resources.iter().zip(&fresh.resources) {
            assert_eq!(held, fresh, "{:#?}", self.parts);
        }
        assert_eq!(report, fresh, "{:#?}", self.parts);
        let resources = report.resources.into_iter().zip(self.session.reused());
        let redone = resources.filter(|(_, reused)| reused.is_none());
        redone.map(|(resource, _)| resource.name).collect()
    }
}

fn text_of(objects: &[Value]) -> Part {
    Part::Text(
        objects
            .iter()
            .map(|it| format!("---\n{}", yaml(it)))
            .collect(),
    )
}

fn namespaced(api_version: &str, kind: &str, name: &str, more: Value) -> Value {
    let mut object = more;
    object["apiVersion"] = api_version.into();
    object["kind"] = kind.into();
    object["metadata"] = json!({"name": name, "namespace": "shop"});
    object
}

fn definition(default_size: u32) -> Value {
    let size = json!({"type": "integer", "default": default_size});
    let spec = json!({"type": "object", "properties": {"size": size, "note": {"type": "string"}}});
    gadget_crd(spec)
}

/// Objects that bear on one another through effects, schemas, masks and autoscaling.
fn release() -> Vec<Value> {
    let sources = json!([
        {"configMapRef": {"name": "conf-97t26c544m"}},
        {"configMapRef": {"name": "plain"}},
        {"secretRef": {"name": "keys"}},
    ]);
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let role = |name: &str, more: Value| {
        let mut role = namespaced("rbac.authorization.k8s.io/v1", "ClusterRole", name, more);
        role["metadata"] = json!({"name": name, "labels": {"part": name}});
        role
    };
    let selectors = json!({"clusterRoleSelectors": [{"matchLabels": {"part": "reader"}}]});
    let rule = json!({"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]});
    vec![
        config_map("conf-97t26c544m", json!({"app.json": r#"{"a": 1}"#})),
        config_map("plain", json!({"mode": "slow", "note": "é😀"})),
        namespaced(
            "v1",
            "Secret",
            "keys",
            json!({"stringData": {"token": "s3cr3t-value"}}),
        ),
        deployment(json!([{"name": "app", "image": "app:1", "envFrom": sources}])),
        namespaced(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            "scaler",
            json!({"spec": {"maxReplicas": 5, "scaleTargetRef": target}}),
        ),
        role("reader", json!({"rules": [rule]})),
        role("all", json!({"aggregationRule": selectors})),
        definition(1),
        gadget(json!({"note": "n"})),
    ]
}

#[test]
fn only_what_changed_is_diffed_again() {
    let mut objects = release();
    let mut held = Mirrored::new(json!({"objects": true}));
    for (number, object) in objects.iter().enumerate() {
        held.set(
            Slot::Live,
            &number.to_string(),
            Part::Object(applied(object)),
        );
    }
    held.set(Slot::Desired, "app.yaml", text_of(&objects));
    assert_eq!(held.redone().len(), objects.len());
    assert_eq!(held.redone(), [""; 0]);

    // The later documents move down a line, and the Deployment gains an effect.
    objects[1]["data"]["added"] = "x".into();
    held.set(Slot::Desired, "app.yaml", text_of(&objects));
    assert_eq!(held.redone(), ["plain"]);
    assert_eq!(held.session.diff().resources[3].effects.len(), 1);

    let scaled = edited(&applied(&objects[3]), &[("/spec/replicas", json!(9))]);
    held.set(Slot::Live, "3", Part::Object(scaled));
    assert_eq!(held.redone(), ["web"]);
    held.delete(Slot::Live, "2");
    assert_eq!(held.redone(), ["keys"]);

    objects[7] = definition(2);
    objects.swap(0, 4);
    held.set(Slot::Desired, "app.yaml", text_of(&objects));
    assert_eq!(held.redone(), ["gadgets.example.com", "g"]);
}

#[test]
fn a_resource_is_diffed_again_when_its_autoscaler_comes_or_goes() {
    let manifest = edited(&web(), &[("/spec/replicas", Value::Null)]);
    let mut live = edited(&applied(&manifest), &[("/spec/replicas", json!(9))]);
    live["metadata"]["managedFields"] = json!([{
        "manager": "kubectl-client-side-apply", "operation": "Update",
        "fieldsV1": {"f:spec": {"f:selector": {}}},
    }]);
    let scaler = |name: &str| {
        let spec = json!({"spec": {"scaleTargetRef": {"kind": "Deployment", "name": name}}});
        let kind = "HorizontalPodAutoscaler";
        Part::Object(namespaced("autoscaling/v2", kind, "scaler", spec))
    };
    let mut held = Mirrored::new(json!({}));
    held.set(Slot::Desired, "", Part::Object(manifest));
    held.set(Slot::Live, "web", Part::Object(live));
    held.redone();
    held.set(Slot::Live, "scaler", scaler("another"));
    assert_eq!(held.redone(), [""; 0]);
    for (target, scaled_by_hand) in [("web", 0), ("another", 1)] {
        held.set(Slot::Live, "scaler", scaler(target));
        assert_eq!(held.redone(), ["web"]);
        let resource = &held.session.diff().resources[0];
        assert_eq!(resource.unmanaged.len(), scaled_by_hand);
    }
}

#[test]
fn a_reused_resource_dangles_when_what_it_needs_is_pruned() {
    let objects = release();
    let mut held = Mirrored::new(json!({}));
    held.set(Slot::Previous, "", text_of(&objects[..4]));
    for (number, object) in objects[..4].iter().enumerate() {
        held.set(
            Slot::Desired,
            &number.to_string(),
            Part::Object(object.clone()),
        );
    }
    held.redone();
    for number in 0..2 {
        held.delete(Slot::Desired, &number.to_string());
        assert_eq!(held.redone(), [""; 0]);
        let web = &held.session.diff().resources[2 - number];
        assert_eq!(web.effects.len(), number + 1);
    }
}

#[test]
fn a_resource_that_shows_values_is_diffed_again_when_a_secret_changes() {
    const VALUE: &str = "twenty-or-more-plain-letters";
    let secret = |content: Value| Part::Object(namespaced("v1", "Secret", "keys", content));
    let [changed, unchanged] = ["changed", "unchanged"].map(|name| config_map(name, json!({})));
    let mut held = Mirrored::new(json!({}));
    let live = [applied(&changed), applied(&unchanged)];
    held.set(Slot::Live, "", text_of(&live));
    let changed = config_map("changed", json!({"greeting": VALUE}));
    held.set(Slot::Desired, "", text_of(&[changed, unchanged]));
    held.redone();
    for (content, is_shown) in [
        (json!({"stringData": {"a": VALUE}}), false),
        (json!({"stringData": {"a": "another"}}), true),
        (
            json!({"stringData": {"a": "another"}, "dtaa": {"a": VALUE}}),
            false,
        ),
    ] {
        held.set(Slot::Live, "secret", secret(content));
        assert_eq!(held.redone(), ["changed"]);
        let report = serde_json::to_string(held.session.diff()).unwrap();
        assert_eq!(report.contains(VALUE), is_shown);
    }
}

#[test]
fn a_resource_is_diffed_again_when_its_setup_changes() {
    let marked = |name: &str, release: &str| {
        let mut live = config_map(name, json!({}));
        live["metadata"]["labels"] = json!({"app.kubernetes.io/managed-by": "Helm"});
        live["metadata"]["annotations"] = json!({
            "meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": "shop",
        });
        live
    };
    let mut held = Mirrored::new(json!({"objects": true}));
    let manifests = ["old", "new"].map(|name| config_map(name, json!({})));
    held.set(Slot::Desired, "", text_of(&manifests));
    for release in ["one", "two"] {
        held.set(Slot::Live, "", Part::Object(marked("old", release)));
        assert_eq!(held.redone(), ["old", "new"]);
    }
    let mut watched = marked("old", "two");
    watched["metadata"]["resourceVersion"] = "2".into();
    held.set(Slot::Live, "", Part::Object(watched));
    assert_eq!(held.redone(), ["old"]);
}

#[test]
fn the_manifests_in_helms_record_are_kept_too() {
    let mut objects = release();
    let mut held = Mirrored::new(json!({}));
    held.set(
        Slot::Previous,
        "1",
        Part::Object(record(1, "deployed", &objects)),
    );
    held.set(Slot::Desired, "chart", text_of(&objects));
    held.redone();
    objects[3]["spec"]["replicas"] = 7.into();
    held.set(Slot::Desired, "chart", text_of(&objects));
    assert_eq!(held.redone(), ["web"]);

    held.set(
        Slot::Previous,
        "1",
        Part::Object(record(1, "deployed", &objects)),
    );
    assert_eq!(held.redone().len(), objects.len());
    assert!(!held.session.diff().changed);
}

#[test]
fn a_schema_that_cannot_be_used_changes_nothing() {
    let mut held = Mirrored::new(json!({"objects": true}));
    held.set(Slot::Desired, "", Part::Object(gadget(json!({}))));
    held.set(Slot::Schemas, "crd", Part::Object(definition(4)));
    let error = held.session.set(Slot::Schemas, "crd", "swagger: '2.0'");
    assert_has(&error.unwrap_err().to_string(), &["schemas", "OpenAPI v2"]);
    held.redone();
    let predicted = held.session.diff().resources[0].predicted.clone();
    assert_eq!(predicted.unwrap()["spec"]["size"], 4);
}

#[test]
fn a_budget_runs_out_where_it_would_in_a_fresh_diff() {
    let mut levels = "  a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..6 {
        let items = vec![format!("*a{}", level - 1); 8].join(", ");
        levels += &format!("  a{level}: &a{level} [{items}]\n");
    }
    let document = |number| {
        format!(
            "---\nkind: Gadget\napiVersion: e.com/v1\nmetadata: {{name: g{number}}}\nspec:\n{levels}"
        )
    };
    let mut held = Mirrored::new(json!({}));
    held.set(Slot::Desired, "", Part::Object(web()));
    let mut verdicts = Vec::new();
    for numbers in [5..6, 0..6, 4..6] {
        held.set(Slot::Live, "", Part::Text(numbers.map(document).collect()));
        held.redone();
        verdicts.push(held.session.diff().ok);
    }
    assert_eq!(verdicts, [true, false, true]);
}

/// What people type, and what makes and breaks documents.
const KEYSTROKES: [&str; 16] = [
    "",
    "",
    "\n",
    "\n",
    "x",
    " ",
    "-",
    "\n---\n",
    "---",
    "# note\n",
    "\r",
    "é😀",
    "{",
    ": ",
    "\n# Source: chart/templates/a.yaml\n",
    "Secret",
];

fn type_into(rng: &mut Rng, held: &mut Mirrored, slot: Slot, name: &str, text: &str) {
    let mut places: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    places.push(text.len());
    let mut first = rng.usize(..places.len());
    // The ends of lines and the separators are where most can go wrong.
    if let Some(mark) = rng.choice(["", "\n", "\n", "\n---"])
        && let Some(ahead) = places[first..]
            .iter()
            .position(|&at| text[at..].starts_with(mark))
    {
        first = (first + ahead + rng.usize(..=mark.len())).min(places.len() - 1);
    }
    let last = (first + rng.choice([0, 0, 0, 1, 4, 300]).unwrap()).min(places.len() - 1);
    let (start, end, typed) = (places[first], places[last], rng.choice(KEYSTROKES).unwrap());
    let part = Part::Text([&text[..start], typed, &text[end..]].concat());
    if slot == Slot::DryRun || rng.bool() {
        return held.set(slot, name, part);
    }
    let [start, end] = [start, end].map(|at| text[..at].encode_utf16().count());
    assert!(kubedelta::ffi::splice(
        &mut held.session,
        slot,
        name,
        start..end,
        typed
    ));
    held.remember(slot, name, part);
}

/// The objects in one of the forms that they come in, which is mostly the `usual` one.
fn written_as(usual: usize, rng: &mut Rng, objects: &[Value]) -> Part {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    let other = rng.usize(..40);
    match if other < 8 { other } else { usual } {
        0 => Part::Object(list),
        1 => Part::Text(list.to_string()),
        2 => Part::Text(yaml(&list)),
        3 => Part::Text(objects.iter().map(|it| format!("{it} ")).collect()),
        _ => text_of(objects),
    }
}

fn random_session(rng: &mut Rng, samples: &[(Value, Value)]) -> (usize, usize) {
    let mut objects = release();
    let deployed_by = rng.usize(..3);
    let deployed = |object: &Value| match deployed_by {
        0 => by_helm_3(object),
        1 => by_argocd(object, "shop"),
        _ => applied(object),
    };
    let mut live: Vec<_> = objects.iter().map(deployed).collect();
    for (desired, its_live) in rng.choose_multiple(samples, 3) {
        objects.push(desired.clone());
        live.push(its_live.clone());
    }
    let idle = json!({"kind": "Deployment", "group": "apps", "jsonPointers": ["/spec/replica"]});
    let mut held = Mirrored::new(json!({
        "objects": rng.bool(),
        "prune": rng.choice([None, Some(true)]).unwrap(),
        "ignoreDifferences": [idle, {"kind": "ConfigMap", "jqPathExpressions": [".data.note"]}],
        "mask": [{"kind": "ConfigMap", "name": "plain", "paths": [".data.mode"]}],
    }));
    let (original, usual) = (objects.clone(), rng.usize(..8));
    let written = |rng: &mut Rng, objects: &[Value]| written_as(usual, rng, objects);
    held.set(Slot::Desired, "app", written(rng, &objects));
    held.set(Slot::Live, "dump", written(rng, &live));

    let (mut reused, mut with_effects) = (0, 0);
    for _ in 0..25 {
        let (at, live_at) = (rng.usize(..objects.len()), rng.usize(..live.len()));
        let slot = *rng.choice(held.parts.keys()).unwrap();
        let part = rng.choice(held.parts[&slot].clone());
        match (rng.usize(..14), part) {
            (0..=3, Some((name, Part::Text(text)))) if slot != Slot::Schemas => {
                type_into(rng, &mut held, slot, &name, &text);
            }
            (4, Some((name, _))) if slot != Slot::Desired => held.delete(slot, &name),
            (5, _) => {
                mutate(rng, &mut live[live_at]);
                held.set(Slot::Live, "dump", written(rng, &live));
            }
            (6, _) if deployed_by == 0 => {
                let record = record(rng.u32(1..3), "deployed", &original[at % 2..]);
                held.set(Slot::Previous, "", written(rng, &[record]));
            }
            (6, _) => held.set(Slot::Previous, "", written(rng, &original[at % 2..])),
            (7, _) => held.set(Slot::DryRun, "", written(rng, &[deployed(&objects[at])])),
            (8, _) => held.set(Slot::Schemas, "", Part::Object(definition(rng.u32(..3)))),
            (choice, _) => {
                match choice {
                    9 if objects.len() > 2 => _ = objects.remove(at),
                    10 => objects.swap(0, at),
                    11 => {
                        let renamed = json!(objects)
                            .to_string()
                            .replace("97t26c544m", "57k69g6486");
                        objects = serde_json::from_str(&renamed.replace("slow", "fast")).unwrap();
                    }
                    _ => mutate(rng, &mut objects[at]),
                }
                held.set(Slot::Desired, "app", written(rng, &objects));
            }
        }
        if rng.usize(..5) > 0 {
            held.redone();
            reused += held.session.reused().iter().flatten().count();
            let resources = &held.session.diff().resources;
            with_effects += resources.iter().filter(|it| !it.effects.is_empty()).count();
        }
    }
    (reused, with_effects)
}

/// `KUBEDELTA_ROUNDS` asks for a longer run.
#[test]
fn every_report_is_that_of_a_fresh_diff() {
    let inputs = fixtures::all().into_values().map(|fixture| fixture.input);
    let samples: Vec<_> = inputs
        .filter(|input| input.desired.is_object() && input.live().is_object())
        .map(|input| (input.desired.clone(), input.live().clone()))
        .collect();
    let rounds = std::env::var("KUBEDELTA_ROUNDS").map_or(20, |it| it.parse().unwrap());
    let (mut reused, mut with_effects) = (0, 0);
    for seed in 0..rounds {
        let counts = random_session(&mut Rng::with_seed(seed), &samples);
        reused += counts.0;
        with_effects += counts.1;
    }
    assert!(
        reused > 500 && with_effects > 100,
        "{reused} {with_effects}"
    );
}
