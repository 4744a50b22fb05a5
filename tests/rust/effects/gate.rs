use kubedelta::AnyCode;
use serde_json::json;

use super::{object, upgrade_with};
use crate::support::{assert_has, config_map};

#[test]
fn a_report_gives_the_effects_and_diagnostics_of_some_codes() {
    let options = json!({"ignoreDifferences": [{"kind": "Gadget", "jsonPointers": ["/spec"]}]});
    let previous = [object("v1", "Namespace", "old", json!({}))];
    let desired = [config_map("conf", json!({"a": 1}))];
    let report = upgrade_with(options, &previous, &desired);
    let matching = |codes: &[&str]| {
        let codes: Vec<AnyCode> = codes.iter().map(|code| code.parse().unwrap()).collect();
        let found = report.matching(&codes).into_iter();
        Vec::from_iter(found.map(|it| format!("{} {:?}", it.code, it.resource)))
    };
    assert_eq!(
        matching(&["rule-unmatched", "loses-data", "invalid-type", "restarts"]),
        [
            r#"invalid-type Some("ConfigMap shop/conf")"#,
            r#"loses-data Some("Namespace old")"#,
            "rule-unmatched None",
        ]
    );
    assert!(matching(&["restarts", "apply-conflict"]).is_empty());
}

#[test]
fn an_unknown_code_is_an_error_that_names_the_near_one() {
    let error = |word: &str| word.parse::<AnyCode>().unwrap_err().to_string();
    assert_has(&error("restart"), &["did you mean restarts?"]);
    assert_has(&error("apply_conflict"), &["did you mean apply-conflict?"]);
    assert_has(&error(""), &["one of loses-data, uninstalls"]);
}
