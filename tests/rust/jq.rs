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
        r#"select([range(3000)] | contains(.))"#,
        r#"select("a" * 2000000 | indices("a" * 1000000 + "b"))"#,
        r#"select([range(3000)] | join("a" * 100000))"#,
        r#"select("é" * 2000000 | range(1e5) as $n | length | false)"#,
        r#"select("a" * 4000000 | range(1e5) as $n | ltrimstr(.) | false)"#,
        r#"select("a" * 4000000 | range(1e5) as $n | try .a catch false)"#,
        r#"select("a" * 4000000 | explode)"#,
        r#"select("a" * 100000 | test("(a{100}){15}b"))"#,
        r#"select("a" * 5000 + "c" * 100000 | [match("a.*b|a"; "g")])"#,
        r#"select("a" * 1000000 | . as $key | [range(9999)] | sort_by($key))"#,
        "select([range(9999)] | range(1e5) as $n | .[1:] | false)",
        "select([range(9999)] | range(1e5) as $n | first(.[]) | false)",
        "select([range(9999)] | .[.[:5000]])",
        "select([range(9999)] | (range(1e5) as $n | .[0]) = 1)",
        "def _tick: .; def f: [f]; select(f)",
        &format!("{}empty", "(., .) | ".repeat(50)),
        &format!("{}.{}", "(".repeat(3000), ")".repeat(3000)),
    ] {
        assert_has(&says(&on_items(expression), Code::RuleFailed), &["limit"]);
    }
}

/// The answers are those of jq's manual.
#[test]
fn builtins_give_what_jq_gives() {
    for claim in [
        r#"[[1, 2], "é😀", {a: 1}, null, -5] | map(length) == [2, 2, 1, 0, 5]"#,
        r#"{a: [1, "x"]} | tojson | . == "{\"a\":[1,\"x\"]}" and fromjson.a[1] == "x""#,
        r#"["007", "1.5", "+1"] | map(tonumber) == [7, 1.5, 1]"#,
        r#"[try ("x" | tonumber) catch 0, ("9" * 400 | tonumber?)] == [0]"#,
        r#"[({a: null} | has("a"), has("b")), ([1] | has(0), has(1))] == [true, false, true, false]"#,
        r#"{a: ["foobar", 1]} | contains({a: ["bar"]}) and (contains({a: [2]}) | not)"#,
        r#""é, b, c" | indices(", ") == [1, 4] and rindex(",") == 4"#,
        "[0, 1, 2, 1, 2] | indices(1) == [1, 3] and indices([1, 2]) == [1, 3]",
        "[1, 3] | [bsearch(3, 2)] == [1, -2]",
        r#"[{}, "a", 2, null, [], 1] | sort == [null, 1, 2, "a", [], {}]"#,
        "[[2, 0], [1, 9], [2, -1], [1, 3]] | sort_by(.[0]) | map(.[1]) == [9, 3, 0, -1]",
        "[3, 2, 1, 4] | group_by(. % 2) == [[2, 4], [3, 1]] and min == 1 and max == 4",
        "[1, 2, 1, 3] | unique == [1, 2, 3] and . - [1, 3] == [2]",
        "[range(99) | ., nan, 99 - .] | (sort, unique, . - .) | length > -1",
        "{a: [1, 2, 3]} | del(.a[0]) | .a[1:] = [9] | .b += 1 | . == {a: [2, 9], b: 1}",
        r#"{a: [1]} | (try (.a[] |= error("own")) catch .) == "own""#,
        "{a: [1, {b: 2}]} | walk(numbers += 1) == {a: [2, {b: 3}]}",
        r#""éaéab" | [match("a(b)?"; "g") | .offset, .captures[].offset] == [1, 3, 4]"#,
        r#""a  b c" | gsub("\\s+"; "-") == "a-b-c" and (explode | implode) == ."#,
        "[[1, 2], [3]] | [combinations] == [[1, 3], [2, 3]]",
        "[try ([] | setpath([1000000000000]; 1)) catch 0, getpath([\"x\", 1000000000000])] == [0, null]",
    ] {
        let report = on_items(&format!(".spec.map | select({claim})"));
        assert!(all_with(&report, Code::RuleFailed).is_empty(), "{claim}");
        assert!(!only(report).ignored.is_empty(), "{claim}");
    }
}

#[test]
fn large_honest_work_is_not_stopped() {
    let paths: Vec<_> = (0..190).map(|n| format!(".data.k{n}")).collect();
    let keys = |first: u8| (0..5_000).map(move |n| (format!("k{n}"), json!(format!("{first}{n}"))));
    let [live, desired] = [1, 2].map(|first| config_map("c", keys(first).collect()));
    for (expression, ignored) in [
        (paths.join(", ").as_str(), 190),
        (r#".data | .[keys[] | select(test("^k\\d{2}$"))]"#, 90),
        (
            r#".data | select(with_entries(.) | [.[]] | join(",") | length > 0) | .k1"#,
            1,
        ),
    ] {
        let rules = json!({"ignoreDifferences": [{"jqPathExpressions": [expression]}]});
        assert_eq!(only(diff(rules, &desired, &live)).ignored.len(), ignored);
    }
}

#[test]
fn a_rule_that_is_over_its_limit_costs_other_rules_and_objects_nothing() {
    let objects = |value| {
        let object = |n| config_map(&format!("c{n}"), json!({"a": value, "b": value}));
        (0..20).map(object).collect::<Value>()
    };
    let expressions = [r#"select("x" * 2000000000)"#, ".data.a"];
    let rules = json!({"ignoreDifferences": [{"jqPathExpressions": expressions}]});
    let report = diff(rules.clone(), &objects("new"), &objects("old"));
    for resource in &report.resources {
        assert_eq!(paths(&resource.changes), [".data.b"]);
    }
    let alone = diff(rules, &objects("new")[19], &objects("old")[19]);
    assert_has(&says(&alone, Code::RuleFailed), &["limit of steps"]);
    assert_eq!(report.resources[19], only(alone));
}

#[test]
fn a_rule_that_is_over_a_limit_on_one_side_hides_nothing() {
    let [live, desired] =
        ["{}".to_owned(), "[".repeat(300)].map(|k| config_map("c", json!({"k": k})));
    let report = under(".data.k | select(fromjson)", &live, &desired);
    assert_has(&says(&report, Code::RuleFailed), &["limit"]);
    assert_eq!(paths(&only(report).changes), [".data.k"]);
}
