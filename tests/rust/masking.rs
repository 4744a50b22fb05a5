use kubedelta::Code;
use serde_json::{Value, json};

use crate::support::*;

fn secret(data: Value) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "s", "namespace": "shop"},
        "stringData": data,
    })
}

#[test]
fn a_mask_shows_only_that_a_value_changed() {
    let (live, desired) = (
        secret(json!({"same": "x", "new": "short"})),
        secret(json!({"same": "x", "new": "a much longer one"})),
    );
    let report = diff(json!({"objects": true}), &desired, &applied(&live));
    assert_has(&says(&report, Code::ToApplyWithheld), &["revealSecrets"]);
    let resource = only(report);
    assert_eq!(paths(&resource.changes), [".data.new"]);
    assert_eq!(
        resource.live.unwrap()["data"],
        json!({"new": "(masked: before)", "same": "(masked)"})
    );
    assert_eq!(
        resource.predicted.unwrap()["data"],
        json!({"new": "(masked: after)", "same": "(masked)"})
    );
    assert_eq!(resource.to_apply, None);

    let revealed = only(diff(
        json!({"objects": true, "revealSecrets": true}),
        &desired,
        &live,
    ));
    assert_eq!(
        (&revealed.changes[0].before, revealed.to_apply),
        (&Some(json!("c2hvcnQ=")), Some(desired))
    );
}

#[test]
fn normalize_masks_unless_told_not_to() {
    let data = |options| {
        differ(options)
            .normalize(&secret(json!({"a": "b"})))
            .unwrap()[0]["data"]["a"]
            .clone()
    };
    assert_eq!(
        (data(json!({})), data(json!({"revealSecrets": true}))),
        (json!("(masked)"), json!("Yg=="))
    );
}

#[test]
fn a_server_message_loses_the_secret_and_keeps_its_sense() {
    let desired = secret(json!({"pin": "12", "token": "a\"quoted\"\ntoken"}));
    let message = r#"Invalid value: "a\"quoted\"\ntoken" and "12": longer than 123 bytes"#;
    let refusal = json!({"kind": "Status", "code": 422, "message": message});
    let said = says(
        &differ(json!({})).diff_with_dry_run(&desired, &desired, &refusal),
        Code::DryRunRejected,
    );
    assert_has(&said, &[r#"and "(masked)": longer than 123 bytes"#]);
    assert!(
        !said.contains("quoted") && !said.contains("token"),
        "{said}"
    );
}

#[test]
fn further_fields_of_any_kind_can_be_masked() {
    let with_env = |value| {
        deployment(json!([
            {
                "name": "app",
                "image": "i:1",
                "env": [
                    {"name": "DB_PASSWORD", "value": value},
                    {"name": "MODE", "value": value},
                ],
            },
        ]))
    };
    let mask =
        json!([{"paths": [r#".spec.template.spec.containers[*].env[name="*PASSWORD"].value"#]}]);
    let resource = only(diff(
        json!({"mask": mask}),
        &with_env("new"),
        &applied(&with_env("old")),
    ));
    let afters: Vec<_> = resource
        .changes
        .iter()
        .map(|change| change.after.clone().unwrap())
        .collect();
    assert_eq!(afters, ["(masked: after)", "new"]);
}

#[test]
fn a_masked_value_shows_in_no_path_and_is_one_change() {
    let with_env =
        |name| deployment(json!([{"name": "app", "image": "i:1", "env": [{"name": name}]}]));
    let by = |path: &str| {
        only(diff(
            json!({"mask": [{"paths": [path]}]}),
            &with_env("hidden-new"),
            &applied(&with_env("hidden-old")),
        ))
    };
    let env = r#".spec.template.spec.containers[name="app"].env"#;
    assert_eq!(paths(&by(env).changes), [env]);
    assert_eq!(
        paths(&by(&format!("{env}[*].name")).changes),
        [format!("{env}[0]"), format!("{env}[0]")]
    );
}

#[test]
fn a_mask_that_fails_hides_more_and_not_less() {
    let options =
        json!({"mask": [{"jqPathExpressions": [".spec.absent[], .spec.token"]}], "objects": true});
    let resource = only(diff(
        options,
        &gadget(json!({"token": "new"})),
        &gadget(json!({"token": "old"})),
    ));
    assert_eq!(resource.predicted.unwrap()["spec"], "(masked: after)");
}

#[test]
fn a_mask_by_content_is_judged_on_each_side() {
    let options = json!({"mask": [{"path": r#".spec[="--password=*"]"#}]});
    let (plain, hidden) = (
        gadget(json!(["--verbose"])),
        gadget(json!(["--password=planted"])),
    );
    for (desired, live) in [(&plain, &hidden), (&hidden, &plain)] {
        let report = diff(options.clone(), desired, live);
        assert!(report.changed && !json!(report).to_string().contains("planted"));
    }
}

#[test]
fn a_mask_that_narrowly_misses_a_resource_says_so() {
    let report = diff(
        json!({
            "mask": [{"kind": "Deployment", "path": ".spec"}, {"kind": "Pod", "path": ".spec"}],
        }),
        &web(),
        &web(),
    );
    assert_has(
        &says(&report, Code::RuleUnmatched),
        &["mask[0]", r#"group: "apps""#],
    );
}

#[test]
fn a_secret_is_hidden_where_it_is_a_hook_a_duplicate_misspelt_or_copied() {
    let value = "a-planted-token-of-more-than-32-bytes";
    let (planted, other) = (
        secret(json!({"k": format!("{{\"auth\": \"{value}\"}}")})),
        config_map("c", json!({})),
    );
    let annotated =
        |key: &str, text: &str| edited(&planted, &[("/metadata/annotations", json!({key: text}))]);
    let refusal = json!(format!(
        "Error from server: error when applying patch:\n{planted}"
    ));
    for desired in [
        json!([annotated("helm.sh/hook", "pre-install"), other]),
        json!([secret(json!({})), planted]),
        edited(&planted, &[("/kind", json!("Secrets"))]),
        annotated("example.com/token", value),
        json!([
            planted,
            edited(
                &secret(json!({})),
                &[(
                    "/metadata",
                    json!({
                        "name": "t",
                        "annotations": {"copy": format!("kind: Secret\ndata: {value}")},
                    })
                )]
            )
        ]),
    ] {
        let report = differ(json!({"argocdAnnotations": true, "objects": true})).diff_with_dry_run(
            &desired,
            &Value::Null,
            &refusal,
        );
        assert!(!json!(report).to_string().contains(value), "{report:#?}");
    }
}
