//! The CEL rules of CRDs. tests/server/test_cel.py compares their results with a real server's, so
//! these tests are for what it cannot see: wording, ranges, masks, versions and unknown results.

use kubedelta::{Code, Diagnostic, Report, Severity};
use kubedelta_tests::fuzz::{self, schemas::crd};
use serde_json::{Value, json};

use crate::support::*;

fn crd_with(rules: Value) -> Value {
    let properties = json!({
        "size": {"type": "integer"},
        "password": {"type": "string"},
        "note": {"type": "string"},
    });
    crd(&json!({"type": "object", "properties": properties, "x-kubernetes-validations": rules}))
}

fn under(rules: Value) -> Value {
    json!({"kubernetesVersion": "1.34", "schemas": [crd_with(rules)]})
}

fn errors(report: &Report) -> Vec<&Diagnostic> {
    let all = report.resources.iter().flat_map(|it| &it.diagnostics);
    all.filter(|it| it.severity == Severity::Error).collect()
}

/// The message of the one error for a new Gadget.
fn refusal(options: Value, spec: Value) -> String {
    let report = diff(options, &gadget(spec), &json!([]));
    let [error] = errors(&report)[..] else {
        panic!("not one error in {report:#?}")
    };
    error.message.clone()
}

#[test]
fn a_refusal_has_the_rules_message_on_the_line_of_its_field_path() {
    let rule = json!({"rule": "self.size < 5", "message": "is too big", "fieldPath": ".size"});
    let text = "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: g}\nspec:\n  note: a\n  size: 9\n";
    let report = differ(under(json!([rule]))).diff(text, &json!([]));
    let error = errors(&report)[0];
    assert_eq!(
        error.message,
        ".spec.size breaks a rule of its CRD, so the server will refuse the apply: is too big"
    );
    assert_eq!(error.field.as_deref(), Some("spec.size"));
    assert_eq!(error.range.as_ref().unwrap().start.line, 6);
    assert_has(error.help.as_ref().unwrap(), &["self.size < 5"]);
    assert!(report.resources[0].refused);
}

#[test]
fn a_message_expression_gives_way_to_the_message_and_that_to_the_rule() {
    let said = |more: Value| {
        let mut rule = more;
        rule["rule"] = "self.size < 5".into();
        let message = refusal(under(json!([rule])), json!({"size": 9}));
        message.split_once("apply: ").unwrap().1.to_owned()
    };
    let computed = |expression| json!({"messageExpression": expression, "message": "fixed"});
    assert_eq!(said(computed("' is ' + string(self.size)")), "is 9");
    for unfit in ["self.note", "' '", r"'a\nb'"] {
        assert_eq!(said(computed(unfit)), "fixed");
    }
    assert_eq!(said(json!({})), "failed rule: self.size < 5");
}

#[test]
fn a_rule_that_forbids_any_change_is_an_immutable_field() {
    let options = under(json!([{"rule": "self == oldSelf", "message": "is fixed"}]));
    let live = applied(&gadget(json!({"size": 1})));
    let report = diff(options, &gadget(json!({"size": 2})), &live);
    assert_has(
        &says(&report, Code::ImmutableField),
        &["spec cannot change", "is fixed", "create it again"],
    );
}

#[test]
fn a_rules_message_shows_no_masked_value() {
    const PASSWORD: &str = "correct-horse-battery-9731";
    let spec = json!({"password": PASSWORD, "note": "plain-note"});
    let quoting = |expression: &str| json!([{"rule": "false", "messageExpression": expression}]);
    for rules in [
        quoting("'is not good: ' + self.password"),
        quoting("'ends in ' + self.password.substring(8)"),
        quoting("self.password.split('').join(' ')"),
        quoting("'%x'.format([self.password])"),
        quoting("'%s'.format([self])"),
        json!([{"rule": "{'a': true}[self.password.substring(8)]"}]),
    ] {
        let mut options = under(rules);
        options["mask"] = json!([{"group": "example.com", "paths": [".spec.password"]}]);
        let is_shown = |said: &str| {
            said.replace(' ', "").contains("battery-9731") || said.contains("62617474657279")
        };
        let report = diff(options.clone(), &gadget(spec.clone()), &json!([]));
        assert_eq!(errors(&report).len(), 1);
        assert!(
            !is_shown(&serde_json::to_string(&report).unwrap()),
            "{report:#?}"
        );

        options["mask"] = json!([]);
        options["revealSecrets"] = true.into();
        assert!(is_shown(&refusal(options, spec.clone())));
    }
    let harmless = refusal(under(quoting("'has ' + self.note")), spec);
    assert!(harmless.ends_with(": has plain-note"), "{harmless}");
}

#[test]
fn only_rules_with_an_unknown_result_are_counted_and_once_for_the_report() {
    let unknown = "timestamp(self.size).getHours('Europe/Paris') > 0";
    let rules = json!([
        {"rule": unknown},
        {"rule": "self.newerFunction()"},
        {"rule": format!("{unknown} || self.size == 1")},
        {"rule": "self.size > 0"},
    ]);
    let first = gadget(json!({"size": 1}));
    let both = json!([first, edited(&first, &[("/metadata/name", json!("h"))])]);
    let report = diff(under(rules.clone()), &both, &json!([]));
    assert_eq!(errors(&report), [] as [&Diagnostic; 0]);
    assert_has(
        &says(&report, Code::CelNotEvaluated),
        &["info", "4 CEL rules"],
    );

    let unchanged = diff(under(rules), &first, &applied(&first));
    assert!(all_with(&unchanged, Code::CelNotEvaluated).is_empty());
    let known = diff(
        under(json!([{"rule": "self.size > 0"}])),
        &first,
        &json!([]),
    );
    assert!(all_with(&known, Code::CelNotEvaluated).is_empty());
}

#[test]
fn an_unknown_result_outweighs_an_error_but_not_a_decisive_one() {
    let unknown = "'a'.matches('\\\\p{Greek}')";
    let is_refused = |rule: String| {
        let report = diff(
            under(json!([{"rule": rule}])),
            &gadget(json!({})),
            &json!([]),
        );
        !errors(&report).is_empty()
    };
    assert!(!is_refused(format!("self.size > 0 || {unknown}")));
    assert!(!is_refused(format!(
        "[0, 1].exists(n, 1 / n > 0 && {unknown})"
    )));
    assert!(is_refused(format!("{unknown} && has(self.size)")));
}

#[test]
fn an_unchanged_value_is_ratcheted_from_the_version_that_ratchets() {
    let size = json!({"type": "integer", "x-kubernetes-validations": [{"rule": "self < 5"}]});
    let schema =
        json!({"type": "object", "properties": {"size": size, "note": {"type": "string"}}});
    let live = applied(&gadget(json!({"size": 9})));
    for (version, refusals) in [("1.29", 1), ("1.30", 0)] {
        let options = json!({"kubernetesVersion": version, "schemas": [crd(&schema)]});
        let report = diff(options, &gadget(json!({"size": 9, "note": "n"})), &live);
        assert_eq!(errors(&report).len(), refusals, "{version}");
    }
}

#[test]
fn a_field_that_the_storage_version_prunes_is_there_for_a_rule() {
    let mut definition = crd_with(json!([{"rule": "has(self.note)"}]));
    let mut stored = crd(&json!({"type": "object"}))["spec"]["versions"][0].take();
    stored["name"] = "v2".into();
    let versions = definition["spec"]["versions"].as_array_mut().unwrap();
    versions[0]["storage"] = false.into();
    versions.push(stored);
    for (spec, refusals) in [(json!({"note": "n"}), 0), (json!({"size": 1}), 1)] {
        let report = diff(json!({"schemas": [definition]}), &gadget(spec), &json!([]));
        assert_eq!(errors(&report).len(), refusals);
    }
}

/// What is said of an object that is being created, if it is refused.
fn compile_error(version: Option<&str>, object: Value) -> Option<String> {
    let report = diff(json!({"kubernetesVersion": version}), &object, &json!([]));
    errors(&report).first().map(|it| it.message.clone())
}

#[test]
fn a_crd_is_refused_for_a_syntax_error_or_an_undeclared_name() {
    let error = |version, rule: &str| compile_error(version, crd_with(json!([{"rule": rule}])));
    assert_has(
        &error(None, "self.size = 1").unwrap(),
        &["rule is not valid CEL"],
    );
    assert_has(
        &error(None, "slef.size == 1").unwrap(),
        &["reference to 'slef'"],
    );
    let misspelt = "self.note.startWith('a')";
    assert_has(
        &error(Some("1.34"), misspelt).unwrap(),
        &["reference to 'startWith'"],
    );
    assert_eq!(error(None, misspelt), None);

    // A library can be used from the version after the one that brings it.
    assert!(error(Some("1.33"), "isSemver(self.note)").is_some());
    assert_eq!(error(Some("1.34"), "isSemver(self.note)"), None);
}

#[test]
fn a_policy_is_refused_for_a_variable_that_it_does_not_have() {
    let error = |expression: &str, param_kind: Value| {
        let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
        let policy = json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingAdmissionPolicy",
            "metadata": {"name": "p"},
            "spec": {
                "paramKind": param_kind,
                "matchConstraints": {"resourceRules": [rule]},
                "validations": [{"expression": expression}],
            },
        });
        compile_error(Some("1.34"), policy)
    };
    let config_map = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    let checks = "authorizer.group('').resource('pods').check('get').allowed() || params != null";
    assert_eq!(error(checks, config_map), None);
    assert_has(
        &error(checks, Value::Null).unwrap(),
        &["reference to 'params'"],
    );
    assert_has(
        &error("self.a", Value::Null).unwrap(),
        &["reference to 'self'"],
    );
}

/// A short, seeded run of the fuzz target, on its seeds with pieces of one another put in.
#[test]
fn damaged_expressions_get_an_answer() {
    let seeds = fuzz::seeds().into_iter().filter(|it| it.0 == "cel");
    let seeds: Vec<Vec<char>> = seeds.map(|it| it.1.chars().collect()).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let mut text = rng.choice(&seeds).unwrap().clone();
        for _ in 0..rng.usize(0..3) {
            let other = rng.choice(&seeds).unwrap();
            let piece = other.iter().skip(rng.usize(..other.len()));
            let at = rng.usize(..text.len());
            let end = text.len().min(at + rng.usize(..4));
            text.splice(at..end, piece.take(rng.usize(..8)).copied());
        }
        fuzz::cel(&String::from_iter(text));
    }
}
