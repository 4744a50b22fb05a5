//! Inputs at and past the limits, which every host is tried with on a small stack and under caps.

use kubedelta::limits::MAX_DEPTH;
use serde::Serialize;
use serde_json::{Value, json};

use crate::fuzz::{helm, schemas};

const HEAD: &str = "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: g}\n";

/// The manifests end with a ConfigMap `after`, which must get its verdict whatever came before.
#[derive(Serialize)]
pub struct Case {
    pub name: &'static str,
    pub options: Value,
    pub desired: String,
    pub live: String,
    /// What a diagnostic must say. With `None`, no diagnostic may speak of a limit.
    pub refusal: Option<&'static str>,
}

impl Case {
    fn new(name: &'static str, desired: &str, live: &str) -> Self {
        let after = |value| {
            format!(
                "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: after}}, data: {{k: {value}}}}}\n"
            )
        };
        Self {
            name,
            options: json!({"objects": true}),
            desired: format!("{desired}\n{}", after("new")),
            live: format!("{live}\n{}", after("old")),
            refusal: None,
        }
    }

    fn with(mut self, option: &str, value: Value) -> Self {
        self.options[option] = value;
        self
    }

    fn with_jq(self, expression: &str) -> Self {
        let rule = json!({"group": "example.com", "jqPathExpressions": [expression]});
        self.with("ignoreDifferences", json!([rule]))
    }

    fn refused(mut self, refusal: &'static str) -> Self {
        self.refusal = Some(refusal);
        self
    }
}

pub fn cases() -> Vec<Case> {
    let groups = [deepest(), too_deep(), expanding(), jq(), cel()];
    groups.into_iter().flatten().collect()
}

fn nested(open: &str, leaf: &str, close: &str, times: usize) -> String {
    format!("{}{leaf}{}", open.repeat(times), close.repeat(times))
}

fn gadget(spec: &str) -> String {
    format!("{HEAD}spec: {spec}")
}

fn gadgets(count: usize, spec: &str) -> String {
    let named = |n| gadget(spec).replace("name: g", &format!("name: g{n}"));
    (0..count).map(named).collect::<Vec<_>>().join("\n---\n")
}

fn json_gadget(metadata: &str, spec: &str) -> String {
    let head = r#""apiVersion": "example.com/v1", "kind": "Gadget""#;
    format!(r#"{{{head}, "metadata": {{"name": "g"{metadata}}}, "spec": {spec}}}"#)
}

fn maps(leaf: &str, levels: usize) -> String {
    nested(r#"{"a":"#, leaf, "}", levels)
}

/// A Gadget whose innermost value changes.
fn changing(name: &'static str, spec: impl Fn(&str) -> String) -> Case {
    Case::new(name, &gadget(&spec("1")), &gadget(&spec("2")))
}

fn deepest() -> Vec<Case> {
    let levels = MAX_DEPTH - 1;
    let deep_maps = |leaf: &str| maps(leaf, levels);
    let keyed = |leaf: &str| nested(r#"[{"name": "n", "a":"#, leaf, "}]", levels / 2);

    let fields = nested(r#"{"f:a":"#, "{}", "}", levels - 5);
    let managed = format!(
        r#", "managedFields": [{{"manager": "kubectl", "operation": "Apply",
        "apiVersion": "example.com/v1", "fieldsType": "FieldsV1",
        "fieldsV1": {{"f:spec": {fields}}}}}]"#
    );
    let last_applied = json!(json_gadget("", &deep_maps("3")));
    let annotated = format!(
        r#", "annotations": {{"kubectl.kubernetes.io/last-applied-configuration": {last_applied}}}"#
    );

    let mut schema = json!({"type": "integer", "maximum": 0});
    for _ in 0..MAX_DEPTH - 10 {
        schema = json!({"type": "object", "additionalProperties": schema});
    }
    let crd = schemas::crd(&schema).to_string();
    let under_crd = |leaf| gadget(&maps(leaf, MAX_DEPTH - 10));
    let recursive = json!({"type": "object", "properties": {"a": {"$ref": "Spec"}}});
    let file = |leaf| {
        let data =
            json!({"a.json": maps(leaf, MAX_DEPTH), "a.yaml": nested("- ", leaf, "", MAX_DEPTH)});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": data})
            .to_string()
    };
    vec![
        changing("the deepest maps", deep_maps),
        changing("the deepest lists", |leaf| nested("[", leaf, "]", levels)),
        changing("the deepest lists of maps", keyed).with("apply", json!("server")),
        Case::new("the deepest creation", &gadget(&deep_maps("1")), ""),
        Case::new(
            "the deepest managedFields",
            &json_gadget("", &maps("1", levels - 5)),
            &json_gadget(&managed, &maps("2", levels - 5)),
        )
        .with("apply", json!("server")),
        Case::new(
            "the deepest last-applied annotation",
            &json_gadget("", &deep_maps("null")),
            &json_gadget(&annotated, &deep_maps("2")),
        ),
        Case::new(
            "the deepest CRD",
            &format!("{crd}\n---\n{}", under_crd("1")),
            &format!("{}\n---\n{}", crd.replace(":0", ":9"), under_crd("2")),
        ),
        changing("the deepest value of a type that holds itself", deep_maps)
            .with("schemas", json!([go_type(&recursive)])),
        Case::new("the deepest files in a ConfigMap", &file("1"), &file("2")),
        changing("the deepest mask", deep_maps).with(
            "mask",
            json!([{"jsonPointers": [format!("/spec{}", "/a".repeat(levels))]}]),
        ),
        changing("the deepest value under jq", deep_maps).with_jq(".. | numbers"),
        changing("the deepest expression", deep_maps).with_jq(&nested("first(", ".spec", ")", 90)),
    ]
}

fn go_type(spec: &Value) -> Value {
    schemas::openapi("io.k8s.api.example.v1.Gadget", spec)
}

fn too_deep() -> Vec<Case> {
    let mut replies = "{}".to_owned();
    for _ in 0..8 {
        replies = nested("[", &json!({"body": replies}).to_string(), "]", 40);
    }
    let cases = [
        Case::new("nested JSON", &"[".repeat(1_000_000), ""),
        Case::new("nested YAML", &gadget(&"{a: ".repeat(100_000)), ""),
        Case::new("one level too many", &gadget(&maps("1", MAX_DEPTH)), ""),
        Case::new("replies in replies", "", &replies),
    ];
    cases.map(|case| case.refused("limit of")).into()
}

fn doubling_aliases(leaf: &str, times: usize) -> String {
    let doubled = (1..times).map(|n| format!("l{n}: &l{n} [*l{0}, *l{0}]\n", n - 1));
    format!("{HEAD}l0: &l0 [{leaf}]\n{}", doubled.collect::<String>())
}

fn expanding() -> Vec<Case> {
    let mut lists = json!({"type": "object"});
    for _ in 0..12 {
        let list = json!({"type": "array", "default": vec![json!({}); 10], "items": lists});
        lists = json!({"type": "object", "properties": {"a": list}});
    }
    let holding_itself = |default: Value| {
        let next = json!({"$ref": "Spec", "default": default});
        json!([go_type(
            &json!({"type": "object", "properties": {"next": next}})
        )])
    };

    // Each is within the limit alone. As live objects with no manifest they add to no report.
    let documents: Vec<_> = (0..50)
        .map(|n| doubling_aliases("1", 17).replace("name: g", &format!("name: g{n}")))
        .collect();
    let keys: Vec<_> = (0..700).map(|n| format!("k{n}: 0")).collect();
    let merging = format!(
        "---\n{HEAD}a: &a {{{}}}\nb: [{}]\n",
        keys.join(", "),
        "{<<: *a},".repeat(700)
    );
    let body = json!({"kind": "Gadget", "spec": vec![0; 50_000]});
    let replies = format!("- body: &a '{body}'\n{}", "- body: *a\n".repeat(100));
    let release = json!({"namespace": "shop", "manifest": format!("[{}]", "0,".repeat(3_000_000))});
    let record = helm::record(1, "deployed", &helm::encode(&release.to_string(), 1));
    vec![
        Case::new("aliased values", &doubling_aliases("1", 60), "").refused("1000000 values"),
        Case::new(
            "aliased bytes",
            &doubling_aliases(&"x".repeat(100_000), 60),
            "",
        )
        .refused("33554432 bytes"),
        Case::new("aliases in many documents", "", &documents.join("---\n"))
            .refused("with those of the other documents"),
        Case::new("merge keys in many documents", "", &merging.repeat(40))
            .refused("with those of the other documents"),
        Case::new("one body in many replies", "", &replies).refused("bodies of replies expand"),
        Case::new("defaults in many documents", &gadgets(500, "{}"), "")
            .with("schemas", json!([schemas::crd(&lists)]))
            .refused("defaults expand past the limit"),
        Case::new("defaults in defaults", &gadget("{}"), "")
            .with("schemas", json!([schemas::crd(&lists)]))
            .refused("defaults expand past the limit"),
        Case::new("a type that is its own default", &gadget("{next: {}}"), "")
            .with("schemas", holding_itself(json!({"next": null})))
            .refused("defaults expand past the limit"),
        Case::new(
            "a type that is its own empty default",
            &gadget("{next: {}}"),
            "",
        )
        .with("schemas", holding_itself(json!({})))
        .refused("defaults expand past the limit"),
        Case::new("a Helm release of many values", "", &record.to_string())
            .with("release", json!("shop"))
            .with("namespace", json!("shop"))
            .refused("inflates past the limit"),
    ]
}

fn jq() -> Vec<Case> {
    let expressions = [
        ("jq: recursion", "def f: [f]; select(f)".to_owned()),
        (
            "jq: recursion that works on deep values",
            "def f: select(. == . and tojson and walk(.)) | (f | .); f".to_owned(),
        ),
        (
            "jq: recursion in an update",
            "select(del(reduce range(1e5) as $n (.; .)))".to_owned(),
        ),
        ("jq: a chain of filters", "def f(g): f(g); f(.)".to_owned()),
        ("jq: a path without end", "def f: .b | f; f".to_owned()),
        (
            "jq: a deep value",
            "select(reduce range(1e5) as $n (0; [.]))".to_owned(),
        ),
        (
            "jq: deep JSON",
            r#"select("[" * 100000 | fromjson)"#.to_owned(),
        ),
        (
            "jq: a long string",
            r#"select("x" * 2000000000)"#.to_owned(),
        ),
        (
            "jq: many pieces",
            r#"select("x" * 8000000 / "")"#.to_owned(),
        ),
        ("jq: many brackets", nested("(", ".spec", ")", 400)),
        ("jq: many words", format!("{}.", "try ".repeat(400))),
        ("jq: a long pipe", format!("{}.", ".|".repeat(400))),
        ("jq: a long path", ".a".repeat(4000)),
        (
            "jq: a long chain",
            format!("select({} 1)", r#"""or"#.repeat(2000)),
        ),
        (
            "jq: many escapes",
            format!(r#".["{}"]"#, r"\n".repeat(4000)),
        ),
    ];
    let case = |(name, expression): (_, String)| {
        let case = changing(name, |leaf| maps(leaf, MAX_DEPTH - 1));
        case.with_jq(&expression).refused("limit of")
    };
    let many = Case::new("jq: many objects", &gadgets(100, "1"), &gadgets(100, "2"));
    let mut cases = Vec::from(expressions.map(case));
    cases.push(
        many.with_jq("select(last(range(1e18)))")
            .refused("limit of"),
    );
    cases
}

/// A rule that is false or fails shows that it was evaluated to the end. One past a limit is unknown.
fn cel() -> Vec<Case> {
    const UNKNOWN: &str = "1 CEL rule of a custom resource was not evaluated";
    const FALSE: &str = "breaks a rule of its CRD";
    let doubled = |start: &str, step: &str| {
        format!(
            "[{start}]{}.size() == 0",
            format!(".map(x, {step})").repeat(60)
        )
    };
    let wrapped = format!(".map(x, {})", nested("[", "x", "]", 40)).repeat(40);
    let rules = [
        (
            "CEL: the deepest brackets",
            nested("(", "false", ")", 99),
            FALSE,
        ),
        (
            "CEL: the deepest lists",
            nested("[", "1", "]", 97) + " == []",
            FALSE,
        ),
        (
            "CEL: the deepest calls",
            nested("dyn(", "false", ")", 99),
            FALSE,
        ),
        (
            "CEL: the deepest macros",
            nested("[1].map(x, ", "x", ")", 96) + " == []",
            FALSE,
        ),
        ("CEL: a long chain", vec!["false"; 9000].join(" || "), FALSE),
        (
            "CEL: many brackets",
            nested("(", "false", ")", 40_000),
            UNKNOWN,
        ),
        (
            "CEL: many operators",
            nested("1 > 1 || 1 > 1 && 1 == 1 + 1 * (", "1", ")", 3000),
            UNKNOWN,
        ),
        (
            "CEL: many fields",
            format!("self{}", ".a".repeat(40_000)),
            UNKNOWN,
        ),
        (
            "CEL: a long text",
            format!("'{}' == ''", "x".repeat(100_000)),
            UNKNOWN,
        ),
        (
            "CEL: nested loops",
            nested("[1, 2, 3, 4].all(x, ", "true", ")", 40),
            UNKNOWN,
        ),
        (
            "CEL: a string that doubles",
            doubled("'x'", "x + x"),
            UNKNOWN,
        ),
        (
            "CEL: a string that squares",
            doubled("'xx'", "x.replace('x', x)"),
            UNKNOWN,
        ),
        ("CEL: a list that doubles", doubled("[1]", "x + x"), UNKNOWN),
        (
            "CEL: a long range",
            "lists.range(9223372036854775807) == []".into(),
            UNKNOWN,
        ),
        (
            "CEL: a deep value",
            format!("[1]{wrapped}.all(x, x != x)"),
            UNKNOWN,
        ),
        (
            "CEL: a deep value as text",
            format!("'%s'.format([1]{wrapped}) == ''"),
            UNKNOWN,
        ),
        (
            "CEL: a value that shares its parts",
            format!("[1]{}.all(x, x != x)", ".map(x, [x, x])".repeat(60)),
            UNKNOWN,
        ),
        (
            "CEL: many large patterns",
            "lists.range(9000).all(n, !'a'.matches('(b{200}){200}' + string(n)))".into(),
            UNKNOWN,
        ),
    ];
    let case = |(name, rule, said): (_, String, _)| {
        let mut schema = json!({"type": "integer", "x-kubernetes-validations": [{"rule": rule}]});
        // The rule is as deep in the schema as it can be.
        for _ in 0..MAX_DEPTH - 12 {
            schema = json!({"type": "object", "additionalProperties": schema});
        }
        changing(name, |leaf| maps(leaf, MAX_DEPTH - 12))
            .with("schemas", json!([schemas::crd(&schema)]))
            .refused(said)
    };
    rules.into_iter().map(case).collect()
}
