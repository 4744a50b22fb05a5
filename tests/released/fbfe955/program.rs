//! A Rust program written for commit fbfe955: `previous`, effects, a gate, a refusal and a session.

use kubedelta::render::{self, Format};
use kubedelta::{
    AnyCode, Code, Deploy, Deployer, DeployerMode, Differ, EffectCode, Options, Report, Slot,
    Status,
};
use serde_json::Value;

const PREVIOUS: &str = include_str!("inputs/previous.yaml");
const DESIRED: &str = include_str!("inputs/desired.yaml");
const REFUSED: &str = include_str!("inputs/refused.yaml");
const SAVED_OPTIONS: &str = include_str!("saved/options.json");
const SAVED_REPORT: &str = include_str!("saved/report.json");
const SAVED_ERRORS: &str = include_str!("saved/errors.json");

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

fn differ() -> Differ {
    Differ::new(Options::from_value(parse(SAVED_OPTIONS)).unwrap()).unwrap()
}

fn upgrade_to(desired: &str) -> Report {
    differ().diff_deploy(&Deploy::new(desired).with_previous(PREVIOUS))
}

fn verdicts(report: &Report) -> Vec<(&str, Status, Vec<&str>, Vec<EffectCode>)> {
    let mut verdicts = Vec::new();
    for resource in &report.resources {
        let paths = resource.changes.iter().map(|it| it.path.as_str()).collect();
        let effects = resource.effects.iter().map(|it| it.code).collect();
        verdicts.push((resource.name.as_str(), resource.status, paths, effects));
    }
    verdicts
}

#[test]
fn the_saved_options_open() {
    let options = Options::from_value(parse(SAVED_OPTIONS)).unwrap();
    assert_eq!(options.deployer, Some(DeployerMode::Helm3));
    assert_eq!(options.kubernetes_version.as_deref(), Some("1.33"));
    assert_eq!(options.force_conflicts, Some(false));
    assert_eq!(options.exclude[0].kind, "Secret");
    assert_holds(
        &serde_json::to_value(options).unwrap(),
        &parse(SAVED_OPTIONS),
    );
}

#[test]
fn the_saved_reports_open_and_render() {
    for saved in [SAVED_REPORT, SAVED_ERRORS] {
        let report = Report::from_json(saved).unwrap();
        assert_holds(&parse(&report.to_json().unwrap()), &parse(saved));
        for format in ["text", "summary", "unified", "markdown", "html"] {
            let text = render::report(&report, format.parse().unwrap(), &Default::default());
            assert!(text.unwrap().contains("web"), "{format}");
        }
    }
}

#[test]
fn a_saved_refusal_reads_as_refused_and_a_failed_read_does_not() {
    let report = Report::from_json(SAVED_ERRORS).unwrap();
    let text = render::report(&report, Format::Text, &Default::default()).unwrap();
    assert!(text.contains("refused ConfigMap shop/settings"), "{text}");
    assert!(text.contains("error ServiceAccount shop/unread"), "{text}");
    assert_eq!(report.diagnostics[0].code, Code::DeletionsUnknown);
    assert!(render::summary(&report).contains("deletions"));
}

#[test]
fn previous_gives_the_saved_changes_and_effects() {
    let (report, saved) = (
        upgrade_to(DESIRED),
        Report::from_json(SAVED_REPORT).unwrap(),
    );
    assert!(report.ok && report.changed);
    assert_eq!(verdicts(&report), verdicts(&saved));
    assert_eq!(report.kubernetes_version, saved.kubernetes_version);
    assert_eq!(report.resources[0].deployer, Some(Deployer::Helm3));
}

#[test]
fn a_gate_closes_only_on_its_codes() {
    for report in [
        upgrade_to(DESIRED),
        Report::from_json(SAVED_REPORT).unwrap(),
    ] {
        let found = report.matching(&["loses-data".parse().unwrap()]);
        assert_eq!((found.len(), found[0].code.as_str()), (1, "loses-data"));
        let claim = "PersistentVolumeClaim shop/uploads";
        assert_eq!(found[0].resource.as_deref(), Some(claim));
        let others = [
            AnyCode::Effect(EffectCode::Dangling),
            AnyCode::Diagnostic(Code::ApplyConflict),
        ];
        assert_eq!(report.matching(&others), []);
    }
    assert!("lose-data".parse::<AnyCode>().is_err());
}

#[test]
fn a_refusal_is_an_error_with_the_servers_field() {
    let report = upgrade_to(REFUSED);
    let settings = report.resources.iter().find(|it| it.name == "settings");
    let refusal = &settings.unwrap().diagnostics[0];
    assert!(!report.ok);
    assert_eq!(refusal.code, Code::ImmutableField);
    assert_eq!(refusal.field.as_deref(), Some("data"));
}

#[test]
fn a_session_gives_what_a_fresh_diff_does() {
    let mut session = differ().session().with_default_namespace("other");
    session.set(Slot::Previous, "", PREVIOUS).unwrap();
    for desired in [DESIRED, REFUSED] {
        session.set(Slot::Desired, "app", desired).unwrap();
        assert_eq!(session.diff(), &upgrade_to(desired));
    }
    assert_eq!(session.reused()[..2], [Some(0), None]);

    assert!(session.delete(Slot::Previous, ""));
    assert!(
        session
            .requests(false)
            .iter()
            .any(|it| it.path.ends_with("/deployments/web"))
    );
    session.set_replies(Some(Vec::new()));
    assert_eq!(session.diff().resources[0].status, Status::Error);
    session.set_replies(None);
    assert_eq!(session.diff().resources[0].status, Status::Created);
}
