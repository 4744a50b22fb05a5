//! Credentials outside a Secret are masked by default, and what only resembles one is shown.

use kubedelta::render::{self, Format};
use kubedelta::{Deploy, Report};
use serde_json::{Value, json};

use crate::support::*;

const OLD: &str = "Zq7oldPassw0rd";
const NEW: &str = "Zq7newPassw0rd";

fn revisions(mut options: Value, desired: &Value, previous: &Value) -> Report {
    options["objects"] = json!(true);
    differ(options).diff_deploy(&Deploy::new(desired).with_previous(previous))
}

fn outputs(report: &Report) -> String {
    let rendered = Format::ALL
        .iter()
        .map(|it| render::report(report, *it, &Default::default()).unwrap());
    rendered
        .chain([json!(report).to_string(), format!("{report:?}")])
        .collect()
}

/// The value shows in no output, whether it is changed, unchanged, created or pruned. The change does.
#[track_caller]
fn assert_masked(options: Value, holder: impl Fn(&str) -> Value) {
    let (old, new, other) = (holder(OLD), holder(NEW), config_map("other", json!({})));
    assert!(revisions(options.clone(), &new, &old).changed, "{new}");
    for (desired, previous) in [(&new, &old), (&new, &new), (&new, &other), (&other, &old)] {
        let shown = outputs(&revisions(options.clone(), desired, previous));
        assert!(!shown.contains("Zq7"), "{new} in {shown}");
    }
}

fn container(more: Value) -> Value {
    let mut container = json!({"name": "app", "image": "app:1"});
    container
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    container
}

#[test]
fn a_value_that_is_named_like_a_credential_is_masked_in_any_kind() {
    let holders: [fn(&str) -> Value; 13] = [
        |it| gadget(json!({"values": {"auth": {"key": it}}})),
        |it| config_map("c", json!({"PSK": it})),
        |it| gadget(json!({"plugin": {"parameters": [{"name": "db-password", "string": it}]}})),
        |it| {
            deployment(json!([container(
                json!({"env": [{"name": "DB_PASSWORD", "value": it}]})
            )]))
        },
        |it| deployment(json!([container(json!({"args": ["--api-token", it]}))])),
        |it| {
            deployment(json!([container(
                json!({"args": [format!("--client-secret={it}")]})
            )]))
        },
        |it| {
            gadget(
                json!({"job": {"initContainers": [{"env": [{"name": "API_KEY", "value": it}]}]}}),
            )
        },
        |it| gadget(json!({"values": {"auth": {"postgresPassword": it}}})),
        |it| gadget(json!({"helm": {"parameters": [{"name": "auth.password", "value": it}]}})),
        |it| config_map("c", json!({"SMTP_PASS": it})),
        |it| gadget(json!({"command": ["/bin/redis-cli", "-a", it]})),
        |it| gadget(json!({"patch": [{"op": "add", "path": "/auth/password", "value": it}]})),
        |it| {
            let name = json!({"name": "env[0].name", "value": "DB_PASSWORD"});
            gadget(json!({"parameters": [name, {"name": "env[0].value", "value": it}]}))
        },
    ];
    for holder in holders {
        assert_masked(json!({}), holder);
    }
}

#[test]
fn a_credential_inside_a_string_is_masked_and_the_rest_is_shown() {
    for template in [
        "postgres://shop:VALUE@db:5432/shop",
        "redis://:VALUE@cache",
        "shop:VALUE@db:3306/shop",
        "shop/VALUE@//db:1521/shop",
        r#"{"kty": "EC", "x": "f83OJ3D2xF1B", "d": "VALUE"}"#,
        "shop:VALUE@tcp(db:3306)/shop",
        "Server=db;User Id=shop;Password=VALUE;Database=shop",
        "jdbc:postgresql://db/shop?user=shop&password=VALUE&ssl=true",
        "host=db password=VALUE dbname=shop",
        "auth:\n  user: shop\n  password: VALUE\n",
        "auth:\n  token: |\n    VALUE\nport: 80\n",
        r#"{"user": "shop", "apiKey": "VALUE"}"#,
        "[db]\nuser = shop\npassword = VALUE\n",
        "export TOKEN='VALUE'\nrun --user shop",
        "mysql -h db -u root -pVALUE < dump.sql",
        "curl -s \\\n  -u 'shop:VALUE' http://search:9200",
        "until redis-cli -a VALUE ping; do sleep 1; done",
        "psql -c \"CREATE USER shop WITH PASSWORD 'VALUE'\"",
        "- op: replace\n  path: /stringData/dsn\n  value: VALUE\n",
        r#"[{"op": "add", "path": "/spec/auth/password", "value": "VALUE"}]"#,
        "<db><password>VALUE</password></db>",
        "env:\n- value: VALUE\n  name: DB_PASSWORD\n",
        r#"<add key="DbPassword" value="VALUE"/>"#,
        "define('DB_PASSWORD', 'VALUE');",
        "[db]\npassword = \"\"\"\nVALUE\n\"\"\"\n",
        "machine git.example.com login shop password VALUE",
        "sqlcmd -S db -U sa -P VALUE",
        "clone with ghp_VALUE0123456789",
        "key:\n-----BEGIN EC PRIVATE KEY-----\nVALUE\n-----END EC PRIVATE KEY-----\n",
    ] {
        let holder =
            |value: &str| config_map("c", json!({"file": template.replace("VALUE", value)}));
        assert_masked(json!({}), holder);
        let change = only(revisions(json!({}), &holder(NEW), &holder(OLD)))
            .changes
            .remove(0);
        let after = change.after.unwrap();
        assert_has(
            after.as_str().unwrap(),
            &[&template[..4], "(masked: after)"],
        );
    }
}

#[test]
fn a_value_that_a_secret_of_the_diff_holds_is_masked_elsewhere() {
    assert_masked(json!({}), |it| {
        json!([
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"a": it}},
            config_map("c", json!({"plain": it, "within": format!("run {it} now")})),
        ])
    });
}

#[test]
fn a_value_that_a_secret_holds_is_masked_where_a_url_escapes_it() {
    assert_masked(json!({}), |it| {
        json!([
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"a": format!("p@/{it}")}},
            config_map("c", json!({"query": format!("x=p%40%2F{it}")})),
        ])
    });
}

#[test]
fn what_only_names_or_describes_a_credential_is_shown() {
    let holder = |n: u32| {
        gadget(json!({
            "existingSecret": format!("db-{n}"),
            "secretKeyRef": {"name": format!("db-{n}"), "key": format!("password-{n}")},
            "passwordKey": format!("admin-password-{n}"),
            "secretKeys": {"adminPasswordKey": format!("admin-password-{n}")},
            "script": format!("mkdir -p data{n}\nmysql -p shop{n}\ncurl -u shop:$TOKEN x\ncurl -u shop:$(< file) x | cp -a a{n} b"),
            "patch": format!("- op: add\n  path: /spec/replicas\n  value: 100{n}\n"),
            "variables": format!("- name: MODE\n  value: fast{n}\n- name: PASSWORD\n  value: $(DB)\n"),
            "passwordFile": format!("/run/secrets/{n}"),
            "tokenTTL": format!("{n}h"),
            "usePassword": n == 1,
            "tokenUrl": format!("https://login.example.com/v{n}/token"),
            "image": format!("example.com/token:1.{n}"),
            "env": [{"name": "PASSWORD", "value": format!("$(DB_PASSWORD_{n})")}],
        }))
    };
    let report = revisions(json!({}), &holder(1), &holder(2));
    assert!(!outputs(&report).contains("masked"), "{report:#?}");
}

#[test]
fn a_mask_that_narrowly_misses_lets_no_value_through() {
    for mask in [
        json!({"kind": "cm", "paths": [".data.pin"]}),
        json!({"kind": "configmaps", "paths": [".data.pin"]}),
        json!({"kind": "ConfigMap", "paths": [".data.Pin"]}),
    ] {
        let holder = |it: &str| config_map("c", json!({"pin": it}));
        let report = revisions(json!({"mask": [mask]}), &holder(NEW), &holder(OLD));
        let shown = outputs(&report);
        assert!(
            !shown.contains("Zq7") && shown.contains("rule-unmatched"),
            "{shown}"
        );
        assert_masked(json!({"mask": [mask]}), holder);
    }
    assert_has(
        &options_error(json!({"mask": [{"paths": ["..pin"]}]})),
        &["two dots"],
    );
}

#[test]
fn what_sops_encrypts_or_flux_substitutes_is_masked_in_live() {
    let live = config_map("c", json!({"dsn": OLD}));
    let mut encrypted = config_map(
        "c",
        json!({"url": "ENC[AES256_GCM,data:eA==,iv:eA==,tag:eA==,type:str]"}),
    );
    encrypted["sops"] = json!({"mac": "ENC[AES256_GCM,data:eA==,type:str]", "version": "3.9.0"});
    let kustomization = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": "apps"}, "spec": {"postBuild": {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}}});
    for desired in [encrypted, config_map("c", json!({"dsn": "${DSN}"}))] {
        let report = diff(
            json!({"config": [kustomization], "objects": true}),
            &desired,
            &applied(&live),
        );
        assert!(!outputs(&report).contains("Zq7"), "{report:#?}");
    }
}

#[test]
fn a_value_that_became_part_of_a_key_is_not_quoted() {
    let desired = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"},
        "stringData": {format!("password:{NEW}"): null}});
    let report = diff(
        json!({"apply": "server", "objects": true}),
        &desired,
        &Value::Null,
    );
    assert!(
        !report.ok && !outputs(&report).contains("Zq7"),
        "{report:#?}"
    );
}

#[test]
fn a_program_gets_the_manifests_that_the_report_withholds() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "shop"},
        "stringData": {"a": NEW}});
    let plain = config_map("c", json!({}));
    let report = revisions(json!({}), &json!([secret, plain]), &plain);
    assert!(!outputs(&report).contains("Zq7"));
    assert_eq!(report.manifests_to_apply(false).unwrap(), [&secret, &plain]);
    assert_eq!(report.manifests_to_apply(true).unwrap(), [&secret]);

    let saved: Report = serde_json::from_value(json!(report)).unwrap();
    assert_has(
        &saved.manifests_to_apply(false).unwrap_err().to_string(),
        &["Secret s"],
    );
}

#[test]
fn no_line_of_a_value_is_a_command_to_a_ci_runner() {
    let script = "a\n::error::b\n  ::add-mask::c\nd ##[error]e\n##vso[task.complete]f\n";
    let report = revisions(
        json!({}),
        &config_map("c", json!({"a": script})),
        &config_map("c", json!({"a": "a\n"})),
    );
    for format in Format::ALL {
        let shown = render::report(&report, *format, &Default::default()).unwrap();
        assert!(
            !shown.contains("##[") && !shown.contains("##vso["),
            "{shown}"
        );
        assert!(
            !shown
                .lines()
                .any(|line| line.trim_start().starts_with("::")),
            "{shown}"
        );
    }
}

#[test]
fn helms_failure_gives_its_place_and_withholds_the_charts_words() {
    let failure = format!(
        "Error: UPGRADE FAILED: execution error at (c/templates/a.yaml:10:26): {NEW} is weak"
    );
    let shown = kubedelta::ffi::helm_failure(&failure);
    assert_has(&shown, &["c/templates/a.yaml:10:26", "--reveal-secrets"]);
    assert!(!shown.contains("Zq7"));
    let unreachable = "Error: Kubernetes cluster unreachable: connection refused\n";
    assert_eq!(kubedelta::ffi::helm_failure(unreachable), unreachable);
}
