//! A CEL expression, to parse and to evaluate.

use kubedelta::{Report, Severity};
use serde_json::{Value, json};

use super::schemas::crd;
use super::{check, differ};

/// The text is a rule and a `messageExpression` of a CRD among the manifests. If the CRD is refused
/// for its syntax, the rule refuses no object.
pub fn cel(text: &str) {
    let rules = json!([{"rule": text}, {"rule": "self.size < 0", "messageExpression": text}]);
    let properties = json!({
        "size": {"type": "number"},
        "wait": {"type": "string", "format": "duration"},
        "tags": {"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"},
        "labels": {"type": "object", "additionalProperties": {"type": "string"}},
    });
    let schema =
        json!({"type": "object", "properties": properties, "x-kubernetes-validations": rules});
    let gadget = |tags: Value| {
        let spec = json!({"size": 2, "wait": "3 days", "tags": tags, "labels": {"a-b": "é"}});
        json!({"apiVersion": "example.com/v1", "kind": "Gadget", "metadata": {"name": "g"}, "spec": spec})
    };
    let mut desired = gadget(json!(["b", "a"]));
    desired["spec"]["size"] = 3.into();
    let differ = differ(json!({"kubernetesVersion": "1.34"})).expect("good options");
    let report = differ.diff(&json!([crd(&schema), desired]), &gadget(json!(["a"])));
    check(&report);
    if errors(&report, "CustomResourceDefinition").any(|it| it.contains("is not valid CEL")) {
        assert_eq!(errors(&report, "Gadget").count(), 1);
    }
}

fn errors<'r>(report: &'r Report, kind: &'r str) -> impl Iterator<Item = &'r str> {
    let resources = report.resources.iter().filter(move |it| it.kind == kind);
    let diagnostics = resources.flat_map(|it| &it.diagnostics);
    let errors = diagnostics.filter(|it| it.severity == Severity::Error);
    errors.map(|it| it.message.as_str())
}

pub const SEEDS: [&str; 8] = [
    r#"self.tags.all(t, t in oldSelf.tags || !t.matches('^[a-z]{1,3}$')) ? -0x1F < 2u : 1.5e3 > .5"#,
    r#"r'\d' + """a"b""" + '\u00e9\x41\101' + string(b'\xff') == self.labels.`a-b` // end"#,
    "{'a': [1, ?optional.none()], ?'b': self.?size}[?'a'].optMap(x, x.sum()).orValue(0) % 2 == 1",
    "'%s %.2f %x'.format([self.labels, self.size, 'é']).split(' ', 2).join('-').substring(1, 4)",
    "(timestamp('2024-02-29T00:00:00+01:00') - self.wait).getHours('-08:00') < int(duration('1h'))",
    "url('https://u@[::1]:80/a%20b?x=1#f').getQuery().transformMap(k, v, v.sortBy(x, size(x))) != {}",
    "cidr('10.0.0.0/8').containsIP(ip('::1')) || quantity('1.5Gi').add(1).isLessThan(quantity('1e3'))",
    "format.datetime().validate('x').hasValue() && semver('v1.2', true).compareTo(semver('1.2.0-rc.1')) > Object{a: 1}.a",
];
