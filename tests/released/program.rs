//! A Rust program written for commit 16524c5. It names every public item of that commit.

use std::collections::BTreeMap;

use kubedelta::render::{self, Format, Sides};
use kubedelta::{
    ALLOCATED, Apply, ApplyMode, Cause, Change, Code, Conflict, Diagnostic, Differ, Error,
    FORMAT_VERSION, Input, KnownTypeField, Method, Op, Options, Position, Purpose, Range, Reply,
    Report, Request, Resource, Rule, Severity, Status, Target, limits, load,
};
use serde_json::{Value, json};

const DESIRED: &str = include_str!("inputs/desired.yaml");
const LIVE: &str = include_str!("inputs/live.yaml");
const DRY_RUN: &str = include_str!("inputs/dry-run.yaml");
const CRD: &str = include_str!("inputs/crd.yaml");
const DIAGNOSTIC_CASES: &str = include_str!("inputs/diagnostics.json");
const SAVED_OPTIONS: &str = include_str!("saved/options.json");
const SAVED_REPORT: &str = include_str!("saved/report.json");
const SAVED_DIAGNOSTICS: &str = include_str!("saved/diagnostics.jsonl");

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Later releases may add fields, but all that was saved must still be there.
fn assert_holds(now: &Value, saved: &Value) {
    match (now, saved) {
        (Value::Object(now), Value::Object(saved)) => {
            for (key, value) in saved {
                assert_holds(now.get(key).unwrap_or_else(|| panic!("lost {key}")), value);
            }
        }
        (Value::Array(now), Value::Array(saved)) if now.len() == saved.len() => {
            for (item, saved_item) in now.iter().zip(saved) {
                assert_holds(item, saved_item);
            }
        }
        _ => assert_eq!(now, saved),
    }
}

/// Sets every field of the options by name.
fn options() -> Options {
    let mut rule = Rule::default();
    rule.group = "apps".into();
    rule.kind = "Deployment".into();
    rule.name = "web".into();
    rule.namespace = "shop".into();
    rule.label_selector = Some(json!("!absent"));
    rule.json_pointers = vec!["/spec/replicas".into()];
    rule.jq_path_expressions = vec![".spec.paused".into()];
    rule.managed_fields_managers = vec!["autoscaler".into()];
    rule.paths = vec![".spec.progressDeadlineSeconds".into()];

    let mut mask = Rule::default();
    mask.kind = "ConfigMap".into();
    mask.paths = vec![".data.token".into()];

    let mut known = KnownTypeField::default();
    known.group = "shop.test".into();
    known.kind = "Widget".into();
    known.field = "spec.memory".into();
    known.type_name = "core/Quantity".into();

    let mut options = Options::default();
    options.apply = Some(ApplyMode::Server);
    options.field_manager = Some("pipeline".into());
    options.migrate_client_side = Some(false);
    options.namespace = Some("shop".into());
    options.schemas = load(CRD).unwrap();
    options.feature_gates = BTreeMap::from([("ContainerStopSignals".into(), true)]);
    options.known_type_fields = vec![known];
    options.ignore_differences = vec![rule];
    options.ignore_aggregated_roles = Some(true);
    options.include_mutation_webhook = Some(true);
    options.argocd_annotations = Some(false);
    options.prune = Some(true);
    options.hand_tools = Some(vec!["kubectl-*".into()]);
    options.count_unmanaged = Some(false);
    options.objects = Some(true);
    options.mask = vec![mask];
    options.reveal_secrets = Some(false);
    options.config = Vec::new();
    options
}

fn diff_the_deploy(options: Options) -> Report {
    let mut desired = Input::new();
    desired.push_text(Some("desired.yaml"), DESIRED);
    let differ = Differ::new(options).unwrap();
    differ.diff_with_dry_run(&desired, LIVE, &DRY_RUN.to_owned())
}

fn codes(report: &Report) -> Vec<&'static str> {
    let of_resources = report.resources.iter().flat_map(|each| &each.diagnostics);
    let all = report.diagnostics.iter().chain(of_resources);
    all.map(|diagnostic| diagnostic.code.as_str()).collect()
}

#[test]
fn saved_options_open_whole_and_give_the_saved_changes() {
    let saved = parse(SAVED_OPTIONS);
    let opened = Options::from_value(saved.clone()).unwrap();
    assert_holds(&serde_json::to_value(&opened).unwrap(), &saved);
    assert_eq!(opened, options());
    assert_eq!(opened, serde_json::from_str(SAVED_OPTIONS).unwrap());

    let mut as_file = Options::default();
    as_file.config = vec![json!({"source": "options.json", "text": SAVED_OPTIONS})];
    let saved = Report::from_json(SAVED_REPORT).unwrap();
    let verdicts = |report: &Report| -> Vec<_> {
        let verdict = |resource: &Resource| {
            let paths: Vec<_> = resource.changes.iter().map(|it| it.path.clone()).collect();
            (resource.name.clone(), resource.status, paths)
        };
        report.resources.iter().map(verdict).collect()
    };
    assert_eq!(verdicts(&diff_the_deploy(opened)), verdicts(&saved));
    assert_eq!(verdicts(&diff_the_deploy(as_file)), verdicts(&saved));
}

#[test]
fn saved_reports_open_whole() {
    for text in SAVED_DIAGNOSTICS.lines().chain([SAVED_REPORT]) {
        let report = Report::from_json(text).unwrap();
        assert_holds(&serde_json::to_value(&report).unwrap(), &parse(text));
        for format in [Format::Text, Format::Markdown, Format::Html] {
            let shown = render::report(&report, format, &Default::default()).unwrap();
            for code in codes(&report) {
                assert!(shown.contains(code), "{format} lacks {code}");
            }
        }
    }
}

#[test]
fn the_saved_report_renders() {
    let report = Report::from_json(SAVED_REPORT).unwrap();
    let mut settings = render::Options::default();
    settings.color = false;
    settings.context = 1;
    settings.max_length = Some(65_536);
    let spelt = json!({"color": false, "context": 1, "maxLength": 65_536});
    assert_eq!(render::Options::from_value(spelt).unwrap(), settings);
    for name in ["text", "unified", "markdown", "html"] {
        let shown = render::report(&report, name.parse().unwrap(), &settings).unwrap();
        for part in ["shop:1", "shop:2", "(masked: after)", "old", ALLOCATED] {
            assert!(shown.contains(part), "{name} lacks {part}");
        }
    }
    let Sides { before, after, .. } = render::sides(&report.resources[0]).unwrap();
    assert!(before.contains("shop:1") && after.contains("shop:2"));
    assert!(render::summary(&report).contains("3 modified"));
    assert!(render::explain(&report.resources[0].changes[0]).starts_with("drift"));
    assert_eq!(render::yaml(&json!({"a": 1})), "a: 1\n");
}

#[test]
fn a_report_has_every_field() {
    let report = diff_the_deploy(options());
    assert_eq!(report.format_version, FORMAT_VERSION);
    assert!(report.ok && report.changed);

    let web: &Resource = &report.resources[0];
    assert_eq!((&*web.api_version, &*web.kind), ("apps/v1", "Deployment"));
    assert_eq!(web.namespace.as_deref(), Some("shop"));
    assert_eq!((web.method, web.apply), (Method::Offline, Apply::Server));
    assert_eq!(web.field_manager.as_deref(), Some("pipeline"));
    assert_eq!(web.range.as_ref().unwrap().start.line, 1);
    for (object, seconds) in [(&web.live, 60), (&web.predicted, 5), (&web.to_apply, 5)] {
        assert_eq!(object.as_ref().unwrap()["spec"]["minReadySeconds"], seconds);
    }
    assert!(web.ignored[0].reason.as_ref().unwrap().contains("replicas"));
    assert_eq!(web.unmanaged[0].op, Op::Add);
    assert_eq!(report.resources[1].method, Method::DryRun);

    let change: &Change = &web.changes[0];
    assert_eq!((change.op, change.cause), (Op::Replace, Cause::Drift));
    assert_eq!(change.path, ".spec.minReadySeconds");
    assert_eq!(change.pointer, "/spec/minReadySeconds");
    assert_eq!(change.before, Some(json!(60)));
    assert_eq!(change.after, Some(json!(5)));
    assert_eq!(change.owners, ["kubectl-edit"]);
    assert!(web.changes[2].from.as_ref().unwrap().ends_with("/env/1"));

    let range: &Range = change.range.as_ref().unwrap();
    let Position { line, column, .. } = range.start;
    assert_eq!(range.source.as_deref(), Some("desired.yaml"));
    assert_eq!((line, column, range.end.column), (7, 3, 21));

    let conflict: &Conflict = &web.conflicts[0];
    assert_eq!(conflict.manager, "kubectl-edit");
    assert_eq!(conflict.path, change.path);

    let is_conflict = |diagnostic: &&Diagnostic| diagnostic.code == Code::ApplyConflict;
    let diagnostic = web.diagnostics.iter().find(is_conflict).unwrap();
    assert_eq!(diagnostic.severity, Severity::Warning);
    assert!(diagnostic.message.contains("kubectl-edit") && diagnostic.help.is_some());
    assert_eq!(diagnostic.pointer.as_ref(), Some(&change.pointer));
    assert_eq!(diagnostic.range, change.range);
}

#[test]
fn every_code_is_still_given() {
    let cases: BTreeMap<String, Value> = serde_json::from_str(DIAGNOSTIC_CASES).unwrap();
    for (code, case) in cases {
        let differ = Differ::new(Options::from_value(case["options"].clone()).unwrap()).unwrap();
        let report = differ.diff_with_dry_run(&case["desired"], &case["live"], &case["dryRun"]);
        assert!(codes(&report).contains(&&*code), "no {code} in {report:#?}");
    }
}

/// Checks that each variant is among `ALL`, and how it is spelt in messages and in JSON.
macro_rules! assert_words {
    ($type:ident: $($variant:ident $word:literal),+) => {$(
        assert!($type::ALL.contains(&$type::$variant));
        assert_eq!($type::$variant.as_str(), $word);
        assert_eq!($type::$variant.to_string(), $word);
        assert_eq!(json!($type::$variant), $word);
    )+};
}

#[test]
fn every_word_keeps_its_name_and_spelling() {
    assert_words!(Apply: Client "client", Server "server");
    assert_words!(ApplyMode: Auto "auto", Client "client", Server "server");
    assert_words!(Cause: Manifest "manifest", Drift "drift", Default "default",
        Admission "admission");
    assert_words!(Format: Text "text", Unified "unified", Markdown "markdown", Html "html");
    assert_words!(Method: DryRun "dry-run", Offline "offline");
    assert_words!(Op: Add "add", Remove "remove", Replace "replace", Move "move");
    assert_words!(Purpose: Discovery "discovery", Schema "schema", Live "live", DryRun "dry-run");
    assert_words!(Severity: Error "error", Warning "warning", Info "info");
    assert_words!(Status: Unchanged "unchanged", Modified "modified", Created "created",
        Pruned "pruned", Error "error");
    assert_words!(Code:
        UnreadableInput "unreadable-input", DuplicateResource "duplicate-resource",
        RequestFailed "request-failed", ServerWarning "server-warning",
        DryRunRejected "dry-run-rejected", DryRunUnreadable "dry-run-unreadable",
        ImmutableField "immutable-field", ApplyConflict "apply-conflict",
        AssumedManager "assumed-manager", RemovalsUnknown "removals-unknown",
        DuplicateKey "duplicate-key", StrandedField "stranded-field",
        UnknownField "unknown-field", InvalidType "invalid-type",
        MissingSchema "missing-schema", VersionMismatch "version-mismatch",
        FeatureGated "feature-gated", RuleUnmatched "rule-unmatched",
        RuleFailed "rule-failed", UnknownManager "unknown-manager",
        IgnoredButApplied "ignored-but-applied", ToApplyWithheld "to-apply-withheld",
        UnsupportedSetting "unsupported-setting", HookSkipped "hook-skipped");
}

#[test]
fn inputs_normalize_and_errors() {
    fn shareable(_: impl Clone + Send + Sync + std::fmt::Debug) {}
    let differ = Differ::new(options()).unwrap();
    assert_eq!(differ.options(), &options());
    assert_eq!(differ.namespace(), Some("shop"));
    shareable(differ.clone());

    let widget = json!({"apiVersion": "shop.test/v1", "kind": "Widget", "metadata": {"name": "a"},
        "spec": {}});
    assert_eq!(differ.normalize(&widget).unwrap()[0]["spec"]["size"], 3);

    let mut input = Input::default();
    input.push_bytes(Some("crd.yaml"), CRD.as_bytes());
    input.push_value(widget);
    assert_eq!(load(&input).unwrap().len(), 2);
    input.push_unreadable(Some("gone.yaml"), "there is no such file");
    assert!(!differ.diff(input.clone(), Input::new()).ok);

    assert!(matches!(load(input), Err(Error::Input(why)) if why.contains("gone.yaml")));
    assert!(matches!(Report::from_json("{}"), Err(Error::Report(_))));
    let misspelt = Options::from_value(json!({"prun": true}));
    assert!(matches!(misspelt, Err(Error::Options(why)) if why.contains("prun")));
}

#[test]
fn no_limit_is_lower() {
    let now_and_then = [
        (limits::MAX_DEPTH, 200),
        (limits::MAX_TEXT_BYTES, 1 << 30),
        (limits::MAX_ALIAS_VALUES, 1_000_000),
        (limits::MAX_ALIAS_BYTES, 32 << 20),
        (limits::MAX_JQ_STEPS, 1_000_000),
        (limits::MAX_JQ_BYTES, 8192),
        (limits::MAX_JQ_OPERATORS, 400),
    ];
    for (now, then) in now_and_then {
        assert!(now >= then, "a limit fell from {then} to {now}");
    }
}

/// A host that serves `live.yaml` and forbids dry runs. It answers what it does not know with 404.
fn answer(request: &Request) -> Reply {
    let refusal = |code: u16, reason: &str, message: String| {
        let status = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure",
            "code": code, "reason": reason, "message": message});
        Reply::new(request, code, status.to_string(), Vec::new())
    };
    assert!(request.url.starts_with(&request.path));
    match (request.purpose, &request.target) {
        (Purpose::DryRun, Some(Target { name, .. })) => {
            assert_eq!(request.query["dryRun"], "All");
            assert!(request.content_type.is_some() && request.body.is_some());
            let why = r#"User "reader" cannot patch resource "objects" in API group """#;
            refusal(403, "Forbidden", format!("{name:?} is forbidden: {why}"))
        }
        (Purpose::Live, Some(target)) if target.namespace.is_some() => {
            assert_eq!(request.method, "GET");
            let is_target = |object: &Value| {
                object["apiVersion"] == target.api_version
                    && object["kind"] == target.kind
                    && object["metadata"]["name"] == target.name
            };
            match load(LIVE).unwrap().into_iter().find(is_target) {
                Some(object) => Reply::new(request, 200, object.to_string(), Vec::new()),
                None => {
                    let plural = request.path.rsplit('/').nth(1).unwrap();
                    let message = format!("{plural} {:?} not found", target.name);
                    refusal(404, "NotFound", message)
                }
            }
        }
        _ => Reply::new(request, 404, "", Vec::new()),
    }
}

#[test]
fn a_host_answers_requests() {
    let mut options = options();
    options.prune = None;
    let differ = Differ::new(options).unwrap();
    let mut replies: Vec<Reply> = Vec::new();
    for _ in 0..10 {
        replies.extend(differ.requests(DESIRED, &replies, true).iter().map(answer));
    }
    assert_eq!(differ.requests(DESIRED, &replies, true), []);

    let report = differ.diff_replies(DESIRED, &replies);
    let statuses: Vec<_> = report.resources.iter().map(|it| it.status).collect();
    use Status::{Created, Modified, Unchanged};
    assert_eq!(statuses, [Modified, Modified, Modified, Unchanged, Created]);
    assert!(report.ok, "{report:#?}");

    // Replies that were stored in JSON have only these fields.
    let stored = |reply: &Reply| {
        let fields = json!({"method": reply.method, "path": reply.path, "for": reply.target,
            "status": reply.status, "body": reply.body, "warnings": reply.warnings});
        serde_json::from_value(fields).unwrap()
    };
    let reopened: Vec<Reply> = replies.iter().map(stored).collect();
    assert_eq!(differ.diff_replies(DESIRED, &reopened), report);
}
