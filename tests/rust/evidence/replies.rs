//! What a refusal of a dry run means.

use kubedelta::{Code, Report};
use serde_json::{Value, json};

use crate::support::*;

const RBAC: &str = r#"configmaps "a" is forbidden: User "ci" cannot patch resource "configmaps""#;

fn refused(dry_run: Value) -> Report {
    let objects = config_map("a", json!({}));
    differ(json!({})).diff_with_dry_run(&objects, &objects, &dry_run)
}

/// A refusal as a `Status`, as one with no code, as a whole reply, and as kubectl prints it.
fn in_every_form(code: u16, reason: &str, message: &str) -> [Value; 5] {
    let status = json!({"kind": "Status", "code": code, "reason": reason, "message": message});
    let patch = r#"{"data":{"x":"admission webhook \"w\" denied (NotFound), is forbidden: User \"x\" cannot "}}"#;
    [
        edited(&status, &[("/code", Value::Null)]),
        json!({"status": code, "body": status.to_string()}),
        status,
        json!(format!("Error from server ({reason}): {message}\n")),
        json!(format!(
            "Error from server ({reason}): error when applying patch:\n{patch}\nto:\n\
             Resource: \"/v1, Resource=configmaps\"\nfor: \"a.yaml\": {message}\n"
        )),
    ]
}

#[test]
fn admission_refuses_the_apply_whatever_words_and_status_it_picks() {
    let webhook = |words: &str| format!("admission webhook \"w\" denied the request: {words}");
    let policy = format!("configmaps \"a\" is forbidden: ValidatingAdmissionPolicy 'p': {RBAC}");
    for (code, reason, message) in [
        (403, "Forbidden", webhook(RBAC)),
        (429, "TooManyRequests", webhook("slow down")),
        (400, "BadRequest", webhook("it does not support dry run")),
        (403, "Forbidden", policy),
    ] {
        for form in in_every_form(code, reason, &message) {
            assert_eq!(statuses(&refused(form.clone())), ["a error"], "{form}");
        }
    }
    let with_causes = json!({"kind": "Status", "code": 403, "message": RBAC,
        "details": {"causes": [{"message": "no"}]}});
    assert!(!refused(with_causes).ok);
}

#[test]
fn a_refusal_of_the_dry_run_alone_leaves_the_offline_verdict() {
    for (code, reason, message) in [
        (403, "Forbidden", RBAC),
        (429, "TooManyRequests", "try later"),
        (
            400,
            "BadRequest",
            "admission webhook \"w\" does not support dry run",
        ),
    ] {
        for form in in_every_form(code, reason, message) {
            let report = refused(form.clone());
            assert_eq!(statuses(&report), ["a unchanged"], "{form}");
            let mut said = report.resources[0].diagnostics.iter();
            assert!(said.any(|it| it.message.contains("so the prediction is offline")));
        }
    }
}

#[test]
fn kubectls_conflicts_are_read_without_its_advice() {
    let advice = "Please review the fields above--they currently have other managers. Here\n\
                  are the ways you can resolve this warning:\n* If you intend: re-run\n";
    let one = "Apply failed with 1 conflict: conflict with \"hpa\": .data.x";
    let two = "Apply failed with 2 conflicts: conflicts with \"hpa\":\n- .data.x\n- .data.y";
    let other = "unable to recognize no matches for kind \"Q\" in version \"x.io/v1\"";
    let objects = json!(["a", "b"].map(|name| config_map(name, json!({}))));
    for (text, conflicts) in [
        (format!("error: {two}\n{advice}"), vec![two]),
        (
            format!("{other}\n{one}\n{advice}{two}\n{advice}"),
            vec![one, two],
        ),
    ] {
        let report = differ(json!({})).diff_with_dry_run(&objects, &objects, &text);
        let mut said = all_with(&report, Code::DryRunRejected);
        said.retain(|it| it.help.as_ref().unwrap().contains("--force-conflicts"));
        assert_eq!(said.len(), conflicts.len(), "{report:#?}");
        assert!(
            said.iter()
                .zip(conflicts)
                .all(|(it, text)| it.message.ends_with(text))
        );
        assert!(all_with(&report, Code::DryRunUnreadable).is_empty());
    }
}
