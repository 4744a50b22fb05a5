//! Inputs that grow in one direction.

use serde_json::{Value, json};

#[derive(Default)]
pub struct Shape {
    pub options: Value,
    pub desired: String,
    pub live: String,
    pub dry_runs: Value,
}

pub fn named(name: &str, size: usize) -> Option<Shape> {
    Some(match name {
        "resources" => resources(size),
        "items-client" => items(size, "client"),
        "items-server" => items(size, "server"),
        "managers" => managers(size),
        "rules" => rules(size),
        _ => return super::crowds::named(name, size),
    })
}

/// Copies of a fixture's Deployment, as a stream of manifests and one live `List`. One in ten
/// changes.
fn resources(count: usize) -> Shape {
    let fixture = kubedelta_tests::fixtures::all()
        .remove("webhook-stamp-is-noise")
        .expect("the fixture");
    let [manifest, object] =
        [&fixture.input.desired, fixture.input.live()].map(|object| object.to_string());
    let (mut desired, mut live) = (String::new(), String::from(r#"{"kind":"List","items":["#));
    for number in 0..count {
        let renamed =
            |text: &str| text.replace(r#""name":"stamped""#, &format!(r#""name":"copy-{number}""#));
        desired += &renamed(&manifest)
            .replace("--warm", if number % 10 == 0 { "--cold" } else { "--warm" });
        desired += "\n";
        live.extend([if number == 0 { "" } else { "," }, &renamed(&object)]);
    }
    Shape {
        options: fixture.options,
        desired,
        live: live + "]}",
        ..Shape::default()
    }
}

pub fn owner(name: &str, fields: Value) -> Value {
    json!({"manager": name, "operation": "Apply", "apiVersion": "v1", "fieldsV1": fields})
}

/// One keyed list. Of every ten items one changes and one goes, and the last comes first.
fn items(count: usize, apply: &str) -> Shape {
    let pod = |env: &[String]| {
        let container = format!(
            r#"{{"name":"app","image":"app:1","env":[{}]}}"#,
            env.join(",")
        );
        format!(
            r#"{{"apiVersion":"v1","kind":"PodTemplate","metadata":{{"name":"p"}},"template":{{"spec":{{"containers":[{container}]}}}}}}"#
        )
    };
    let variable =
        |number: usize, value: &str| format!(r#"{{"name":"VARIABLE_{number}","value":"{value}"}}"#);
    let previous = pod(&(0..count)
        .map(|number| variable(number, "old"))
        .collect::<Vec<_>>());
    let kept = (0..count).filter(|number| number % 10 != 1);
    let mut next: Vec<_> = kept
        .map(|number| variable(number, if number % 10 == 0 { "new" } else { "old" }))
        .collect();
    next.rotate_right(1);

    let record = if apply == "client" {
        format!(
            r#""annotations":{{"kubectl.kubernetes.io/last-applied-configuration":{}}}"#,
            json!(previous)
        )
    } else {
        let listed = |number| {
            format!(
                r#""k:{{\"name\":\"VARIABLE_{number}\"}}":{{".":{{}},"f:name":{{}},"f:value":{{}}}}"#
            )
        };
        let env = format!(
            "{{{}}}",
            (0..count).map(listed).collect::<Vec<_>>().join(",")
        );
        let fields = json!({"f:template": {"f:spec": {"f:containers": {r#"k:{"name":"app"}"#: {".": {}, "f:env": "ENV"}}}}});
        format!(r#""managedFields":[{}]"#, owner("ci", fields)).replace(r#""ENV""#, &env)
    };
    let live = previous.replacen(r#""name":"p""#, &format!(r#""name":"p",{record}"#), 1);
    Shape {
        options: json!({"apply": apply}),
        desired: pod(&next),
        live,
        ..Shape::default()
    }
}

fn config_map(count: usize, value: impl Fn(usize) -> &'static str, metadata: &str) -> String {
    let data: Vec<_> = (0..count)
        .map(|number| format!(r#""key-{number}":"{}""#, value(number)))
        .collect();
    format!(
        r#"{{"apiVersion":"v1","kind":"ConfigMap","metadata":{{"name":"c"{metadata}}},"data":{{{}}}}}"#,
        data.join(",")
    )
}

/// Each manager owns one key, and the manifest takes ten of them.
fn managers(count: usize) -> Shape {
    let entry = |number| {
        owner(
            &format!("manager-{number}"),
            json!({"f:data": {format!("f:key-{number}"): {}}}),
        )
        .to_string()
    };
    let record = format!(
        r#","managedFields":[{}]"#,
        (0..count).map(entry).collect::<Vec<_>>().join(",")
    );
    let desired = config_map(count, |number| if number < 10 { "new" } else { "old" }, "");
    Shape {
        options: json!({}),
        desired,
        live: config_map(count, |_| "old", &record),
        ..Shape::default()
    }
}

/// A hundred keys change, and the rules, of every kind, are for half of them or for none.
fn rules(count: usize) -> Shape {
    let rule = |number: usize| {
        let key = format!("key-{}", if number < 50 { number } else { number + 50 });
        match number % 3 {
            0 => json!({"kind": "ConfigMap", "jsonPointers": [format!("/data/{key}")]}),
            1 => json!({"kind": "Config*", "paths": [format!(".data.{key}")]}),
            _ => json!({"kind": "ConfigMap", "jqPathExpressions": [format!(r#".data["{key}"]"#)]}),
        }
    };
    let options = json!({"ignoreDifferences": (0..count).map(rule).collect::<Value>()});
    Shape {
        options,
        desired: config_map(100, |_| "new", ""),
        live: config_map(100, |_| "old", ""),
        ..Shape::default()
    }
}
