use kubedelta::{Code, Report};
use serde_json::{Value, json};

use crate::support::*;

fn under(expression: &str, live: &Value, desired: &Value) -> Report {
    diff(
        json!({"ignoreDifferences": [{"jqPathExpressions": [expression]}]}),
        desired,
        &applied(live),
    )
}

/// Every `v` changes.
fn on_items(expression: &str) -> Report {
    let items = |v: u8| ["alpha", "beta", "gamma"].map(|name| json!({"name": name, "v": v}));
    let spec = |v: u8| json!({"items": items(v), "map": {"a/1": v, "b/2": v}});
    under(expression, &gadget(spec(1)), &gadget(spec(2)))
}

#[test]
fn expressions_select_what_jq_selects() {
    for (expression, wanted) in [
        (".spec.items[].v", "items/0/v items/1/v items/2/v"),
        (
            r#".spec.items[] | select(.name | toarray | IN(.[]; "beta")) | .v"#,
            "items/1/v",
        ),
        (r#".spec.map | select([leaf_paths] | length == 2)"#, "map"),
        (".spec.items[-1].v", "items/2/v"),
        (".spec.items[1:]", "items/1 items/2"),
        (".spec.items[1:][0].v", "items/1/v"),
        (
            r#".spec.items[] | select(.name | test("^A|mm"; "i")) | .v"#,
            "items/0/v items/2/v",
        ),
        (
            r#".spec.items[] | select(.name | IN("beta", "delta"))"#,
            "items/1",
        ),
        (
            r#".spec.items[] | select(.name | startswith("g") or endswith("ha") | not)"#,
            "items/1",
        ),
        (
            r#".spec.items[] | select((.name | sub("e"; "-") | split("-") | length) * 2 == 4)"#,
            "items/1",
        ),
        (
            r#".spec.map["a/1"], .spec.map."nowhere", .spec.absent[]?"#,
            "map/a~11",
        ),
        (
            r#".spec.map | .[keys[] | select(contains("b"))]"#,
            "map/b~12",
        ),
        (
            r#".spec.map | getpath(to_entries[] | select(.key | endswith("2")) | [.key])"#,
            "map/b~12",
        ),
        (
            r#".spec | .. | objects | select(has("name") and .name == "gamma") | .v # a comment"#,
            "items/2/v",
        ),
        (
            "first(.spec.items[]) | if .v then .v else .name end",
            "items/0/v",
        ),
    ] {
        let report = on_items(expression);
        assert_eq!(
            all_with(&report, Code::RuleFailed),
            [] as [&kubedelta::Diagnostic; 0],
            "{expression}"
        );
        let ignored: Vec<_> = only(report)
            .ignored
            .iter()
            .map(|change| change.pointer.replace("/spec/", ""))
            .collect();
        assert_eq!(ignored.join(" "), wanted, "{expression}");
    }
}

/// The three forms that Argo CD's documentation shows.
#[test]
fn an_injected_item_a_bundle_in_each_webhook_and_a_dotted_key() {
    let init = |names: &[&str]| {
        let containers = names
            .iter()
            .map(|name| json!({"name": name, "image": "i:1"}))
            .collect();
        edited(
            &web(),
            &[("/spec/template/spec/initContainers", containers)],
        )
    };
    let expression =
        r#".spec.template.spec.initContainers[] | select(.name == "injected-init-container")"#;
    let resource = only(under(
        expression,
        &init(&["injected-init-container", "migrate"]),
        &web(),
    ));
    assert_eq!(
        paths(&resource.ignored),
        [r#".spec.template.spec.initContainers[name="injected-init-container"]"#]
    );
    assert_eq!(
        paths(&resource.changes),
        [r#".spec.template.spec.initContainers[name="migrate"]"#]
    );

    let hooks = |bundle: &str, url: &str| {
        let hook = |name| json!({"name": name, "clientConfig": {"caBundle": bundle, "url": url}});
        let (api_version, kind) = (
            "admissionregistration.k8s.io/v1",
            "MutatingWebhookConfiguration",
        );
        json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"name": "h"},
            "webhooks": [hook("a"), hook("b")],
        })
    };
    let resource = only(under(
        ".webhooks[]?.clientConfig.caBundle",
        &hooks("Q0E=", "one"),
        &hooks("", "two"),
    ));
    assert_eq!(
        paths(&resource.ignored),
        ["a", "b"].map(|name| format!(r#".webhooks[name="{name}"].clientConfig.caBundle"#))
    );
    assert_eq!(resource.changes.len(), 2);

    let files = |text| config_map("c", json!({"config.yaml": text, "other": text}));
    assert_eq!(
        paths(&only(under(r#".data["config.yaml"]"#, &files("1"), &files("2"))).ignored),
        [".data.config.yaml"]
    );
}

#[test]
fn an_expression_that_fails_hides_nothing() {
    for (expression, said) in [
        (".spec | (", "not valid jq"),
        (".spec | now", "uses now"),
        (".spec.map | keys[]", "values, not paths"),
        (".spec.map, .spec.absent[]", "[]?"),
        (".spec.items.name", "fails ("),
    ] {
        let report = on_items(expression);
        assert_has(&says(&report, Code::RuleFailed), &[said]);
        assert_eq!(only(report).changes.len(), 5);
    }
}

#[test]
fn endless_or_huge_work_is_stopped() {
    for expression in [
        "repeat(.spec)",
        "def f: f; f",
        "def f: (f | .a), .b; f",
        "try (def f: try f catch f; f) catch .",
        "select(last(range(1e18)))",
        "select([range(1e9)])",
        r#"select("x" * 2000000000)"#,
        r#"select("x" | . *= 2000000000)"#,
        r#"select(reduce range(99) as $n ("x"; . + .))"#,
        r#"select(reduce range(99) as $n ("x"; "\(.)\(.)"))"#,
        "select(reduce range(99) as $n (3; . * .))",
        "select(reduce range(1e5) as $n (1; [.]))",
        "select(reduce range(99) as $n (1; {a: ., b: .}))",
        &format!("{}empty", "(., .) | ".repeat(50)),
        &format!("{}.{}", "(".repeat(3000), ")".repeat(3000)),
    ] {
        assert_has(&says(&on_items(expression), Code::RuleFailed), &["limit"]);
    }
}
