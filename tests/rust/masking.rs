use base64::prelude::{BASE64_STANDARD, Engine};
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
    assert_has(
        &says(&report, Code::ToApplyWithheld),
        &["manifests to apply"],
    );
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
    let said = refused(
        &desired,
        &desired,
        r#"Invalid value: "12": longer than 123 bytes"#,
    );
    assert_has(
        &said,
        &[r#"Invalid value: "(masked)": longer than 123 bytes"#],
    );

    // An escaped value has no end that can be told for sure.
    let said = refused(
        &desired,
        &desired,
        r#"Invalid value: "a\"quoted\"\ntoken": too long"#,
    );
    assert_has(
        &said,
        &["Invalid value: (the rest is withheld", "revealSecrets"],
    );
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
    assert_eq!(
        resource.predicted.unwrap()["spec"],
        json!({"token": "(masked: after)"})
    );

    let options =
        json!({"mask": [{"jqPathExpressions": [".spec.absent[], .metadata.annotations.a"]}]});
    let annotated = |value| {
        edited(
            &gadget(json!({})),
            &[("/metadata/annotations", json!({"a": value}))],
        )
    };
    let changes = only(diff(options, &annotated("new"), &annotated("old"))).changes;
    assert_eq!(changes[0].after, Some(json!("(masked: after)")));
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

/// What a report says of a refusal.
fn refused(desired: &Value, live: &Value, message: &str) -> String {
    let refusal = json!({"kind": "Status", "code": 422, "message": message});
    let report = differ(json!({})).diff_with_dry_run(desired, live, &refusal);
    says(&report, Code::DryRunRejected)
}

#[test]
fn ordinary_words_and_paths_stay_in_a_message() {
    let config = "apiVersion: v1\nmetadata:\n  namespace: elsewhere\n  annotations: {}\n";
    let desired = secret(json!({"a": config, "b": "shop", "c": "server", "password": "password"}));
    let message = "metadata.annotations: Too long, in the namespace \"shop\"; data[password] and \
                   .data.password are for apiVersion v1";
    let said = refused(&desired, &applied(&desired), message);
    assert_has(&said, &["the server refused", message]);
}

#[test]
fn a_message_is_withheld_from_where_it_prints_data_that_no_input_has() {
    let desired = secret(json!({"pin": 12345678901.5}));
    for rest in [
        "1.23456789015e+10!",
        r#"{"data":{"a":"x}\"y","b":"z"},"type":"Opaque"}"#,
        r#""{\"stringData\":{\"a\":\"x,y\"}}": no"#,
        "map[data:map[a:x y] metadata:map[name:s]]",
        r#"Data:map[string][]uint8{"a":[]uint8{0x1, 0x2}}, Type"#,
        "data:\n  a: |\n    x: y\ntype: Opaque",
    ] {
        let said = refused(&desired, &desired, &format!("cannot store {rest}"));
        assert_has(&said, &["cannot store (the rest is withheld"]);
    }
}

#[test]
fn a_nested_secret_is_masked_and_a_reference_to_one_is_not() {
    let holder = |value: &str| {
        let reference = json!({"apiVersion": "v1", "kind": "Secret", "name": value});
        let text = format!("data: {{a: b}}\nfrom: {{kind: Secret, name: {value}}}");
        gadget(json!({"manifest": secret(json!({"a": value})), "ref": reference, "text": text}))
    };
    let changes = only(diff(json!({}), &holder("new"), &holder("old"))).changes;
    assert_eq!(
        paths(&changes),
        [
            ".spec.manifest.stringData.a",
            ".spec.ref.name",
            ".spec.text"
        ]
    );
    let afters: Vec<_> = changes.iter().map(|it| it.after.clone().unwrap()).collect();
    assert_eq!(afters[..2], ["(masked: after)", "new"]);
    assert_eq!(afters[2], holder("new")["spec"]["text"]);
}

#[test]
fn an_annotation_that_is_no_copy_stays() {
    let annotations = json!({"release": "shop", "checksum": "9f86d081884c7d659a2feaa0c55ad015",
        "note": "To rotate it, see example.com/runbook"});
    let desired = edited(
        &secret(json!({"user": "shop", "url": "https://example.com/runbook?token=T0kenT0ken"})),
        &[("/metadata/annotations", annotations.clone())],
    );
    let normal = differ(json!({})).normalize(&desired).unwrap();
    assert_eq!(normal[0]["metadata"]["annotations"], annotations);
}

#[test]
fn no_range_gives_away_a_length() {
    let texts: [fn(&str) -> String; 6] = [
        |value| format!("kind: Secret\nstringData:\n  a: {value}:\n"),
        |value| format!(r#"{{"kind": "Secret", "data": {{"a": "{value}",}}}}"#),
        |value| {
            format!(
                "apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData:\n  a: {value}"
            )
        },
        |value| {
            format!(
                "apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData:\n  a: |\n    x\n    {value}\n"
            )
        },
        |value| {
            json!([
                secret(json!({"a": value, "b": "c"})),
                config_map("c", json!({"a": "b"}))
            ])
            .to_string()
        },
        |value| format!("apiVersion: v1\nkind: Secret\nstringData:\n  a: {value}"),
    ];
    let live = json!([secret(json!({"a": "old"})), config_map("c", json!({}))]);
    for text in texts {
        let report = |value| json!(differ(json!({"namespace": "shop"})).diff(&text(value), &live));
        assert!(report("short").to_string().contains("column"));
        assert_eq!(report("short"), report("very-much-longer"));
    }
}

#[test]
fn a_mask_that_nearly_selects_a_field_says_what_would() {
    let web = deployment(json!([
        {"name": "app", "image": "i", "env": [{"name": "DB_PASSWORD", "value": "x"}]},
    ]));
    let report = |mask: Value| diff(json!({"mask": [mask]}), &web, &web);
    let env = ".spec.template.spec.containers[*].env";
    for (mask, advice) in [
        (
            json!({"path": ".spec.tempalte.spec"}),
            ".spec.template.spec?",
        ),
        (json!({"path": ".Spec.replicas"}), ".spec.replicas?"),
        (
            json!({"path": format!("{env}[name=\"*password\"].value")}),
            "*PASSWORD",
        ),
        (
            json!({"jsonPointers": ["/spec/template/spec/containers/*/env"]}),
            "under paths",
        ),
        (
            json!({"path": format!("{env}[0].value.db.password")}),
            "env[0].value?",
        ),
        (
            json!({"jsonPointers": ["/spec/replica"]}),
            "/spec/replicas?",
        ),
        (
            json!({"jqPathExpressions": [".spec.replics"]}),
            ".spec.replicas?",
        ),
        (
            json!({"kind": "deployment", "path": env}),
            r#"kind: "Deployment" and group: "apps""#,
        ),
        (
            json!({"group": "apps/v1", "kind": "Deployment", "path": env}),
            r#"group: "apps""#,
        ),
    ] {
        assert_has(
            &says(&report(mask), Code::RuleUnmatched),
            &["warning", "mask[0]", advice],
        );
    }
    let misplaced = report(json!({"path": ".spec.containers[*].env"}));
    assert_has(
        &says(&misplaced, Code::RuleUnmatched),
        &["info", "selects no field"],
    );
    for path in [env, ".spec.vault.token"] {
        assert_eq!(report(json!({"path": path})).diagnostics, []);
    }
}

#[test]
fn a_secret_is_found_in_a_string_however_it_is_spaced_or_wrapped() {
    fn encoded(value: &str) -> String {
        BASE64_STANDARD.encode(secret(json!({"a": value})).to_string())
    }
    let texts: [fn(&str) -> String; 4] = [
        |value| format!(r#"{{"kind" : "Secret", "data" : {{"a" : "{value}"}}}}"#),
        |value| format!("echo {} | base64 -d | kubectl apply -f -", encoded(value)),
        |value| format!("data:text/plain;base64,{}", encoded(value)),
        |value| {
            let whole = encoded(value);
            let lines: Vec<_> = whole
                .as_bytes()
                .chunks(64)
                .map(String::from_utf8_lossy)
                .collect();
            format!("content: |\n  {}\npath: /secret.json\n", lines.join("\n  "))
        },
    ];
    for text in texts {
        let [old, new] = ["old", "new"].map(|it| config_map("c", json!({"a": text(it)})));
        let changes = only(diff(json!({}), &new, &old)).changes;
        assert_eq!(changes[0].after, Some(json!("(masked: after)")), "{new}");
    }
}

#[test]
fn a_value_is_scrubbed_as_go_escapes_or_shortens_it() {
    for (value, quoted) in [
        ("Zq7 pass word", "Zq7+pass+word"),
        ("Zq7p&ss<w0rd", "Zq7p&amp;ss&lt;w0rd"),
        ("Zq7\u{1f600}pass", "Zq7\\U0001f600pass"),
        (
            "Zq7x9K2mB4vN8cL1pW5rT3yH6jD0fG",
            "Zq7x9K2mB4vN8cL1pW5rT3yH6jD0...",
        ),
    ] {
        let desired = secret(json!({"a": value}));
        let said = refused(&desired, &applied(&desired), &format!("too weak: {quoted}"));
        assert!(!said.contains("Zq7") && !said.contains("jD0"), "{said}");
        assert_has(&said, &["too weak: ("]);
    }
}

#[test]
fn a_saved_report_says_that_its_secrets_are_revealed() {
    let desired = secret(json!({"password": "x"}));
    for is_revealed in [false, true] {
        let report = diff(
            json!({"revealSecrets": is_revealed}),
            &desired,
            &applied(&desired),
        );
        let saved = kubedelta::Report::from_json(&report.to_json().unwrap()).unwrap();
        assert_eq!(saved.secrets_revealed, is_revealed);
    }
}
