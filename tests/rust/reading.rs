use kubedelta::{Input, Range, load};
use serde_json::{Value, json};

use crate::support::*;

fn scalar(yaml: &str) -> Result<Value, kubedelta::Error> {
    Ok(load(&format!("apiVersion: v1\nkind: Thing\nvalue: {yaml}\n"))?[0]["value"].clone())
}

#[test]
fn scalars_are_yaml_1_1() {
    for (yaml, wanted) in [
        ("Off", json!(false)),
        ("y", json!(true)),
        ("'no'", json!("no")),
        ("0755", json!(493)),
        ("019", json!(19)),
        ("0xff", json!(255)),
        ("2_048", json!(2048)),
        ("2.50", json!(2.5)),
        ("3.0", json!(3)),
        ("4e2", json!(400)),
        ("22:30", json!("22:30")),
        ("2030-02-03", json!("2030-02-03")),
        ("9007199254740995", json!(9_007_199_254_740_995_i64)),
        ("!!str true", json!("true")),
        ("{on: 1, 0x20: 2}", json!({"true": 1, "32": 2})),
        ("{a: 1, a: 2}", json!({"a": 2})),
        (
            "[&base {a: 1, b: 1}, {<<: *base, b: 2}]",
            json!([{"a": 1, "b": 1}, {"a": 1, "b": 2}]),
        ),
    ] {
        assert_eq!(scalar(yaml).unwrap(), wanted, "{yaml}");
    }
    for refused in [".Inf", "{~: 1}", "*nowhere", "!!int text", "&loop [*loop]"] {
        assert!(scalar(refused).is_err(), "{refused}");
    }
}

#[test]
fn files_as_people_save_them_read_alike() {
    let objects = [
        config_map("a", json!({"script": "one\ntwo\n"})),
        config_map("b", json!({"k": "é"})),
    ];
    let head = |name| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  namespace: shop\ndata:\n"
        )
    };
    let (a, b) = (
        head("a") + "  script: |\n    one\n    two\n",
        head("b") + "  k: é\n",
    );
    let clean = format!("{a}---\n{b}");
    let bare = |object: &Value| {
        edited(
            object,
            &[("/kind", Value::Null), ("/apiVersion", Value::Null)],
        )
    };
    for text in [
        clean.clone(),
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{a}---\n\u{feff}{b}"),
        format!(
            "---\n# Source: shop/a.yaml\n{a}---\n# Source: shop/off.yaml\n\n--- # next\n{b}...\n---"
        ),
        format!("{}\n{:#}", objects[0], objects[1]),
        format!("\u{feff}{:#}\n---\n{b}", objects[0]),
        json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
        json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": objects.each_ref().map(bare)})
            .to_string(),
    ] {
        assert_eq!(load(&text).unwrap(), objects, "{text}");
    }

    let mut from_power_shell = Input::new();
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    from_power_shell.push_bytes(None, &utf16);
    assert_eq!(load(from_power_shell).unwrap(), objects);
    assert_eq!(
        load(&json!([[objects[0]], {"source": "b.yaml", "text": b}])).unwrap(),
        objects
    );
}

/// The text of a range that lies in one line.
fn covered(text: &str, range: &Option<Range>) -> String {
    let Range { start, end, .. } = range.as_ref().unwrap();
    let line: Vec<u16> = text
        .lines()
        .nth(start.line as usize - 1)
        .unwrap()
        .encode_utf16()
        .collect();
    let end = if end.line == start.line {
        end.column as usize - 1
    } else {
        line.len()
    };
    String::from_utf16(&line[start.column as usize - 1..end]).unwrap()
}

#[test]
fn changes_point_into_the_manifest_in_utf_16_columns() {
    let live = applied(&config_map("a", json!({"a": "1", "gone": "1", "😀": "1"})));
    let yaml = "# note\r\n---\r\napiVersion: v1\r\nkind: ConfigMap\r\n\
                metadata: {name: a, namespace: shop}\r\ndata: {😀: '1', a: '2'} # why\r\n";
    let resource = only(differ(json!({})).diff(named("a.yaml", yaml), &live));
    let texts: Vec<_> = resource
        .changes
        .iter()
        .map(|change| covered(yaml, &change.range))
        .collect();
    assert_eq!(texts, ["a: '2'", "data: {😀: '1', a: '2'}"]);
    assert_eq!(
        resource.changes[0]
            .range
            .as_ref()
            .unwrap()
            .source
            .as_deref(),
        Some("a.yaml")
    );
    assert_eq!(covered(yaml, &resource.range), "apiVersion: v1");

    let list = json!({
        "kind": "List",
        "items": [config_map("z", json!({"😀": "😀"})), config_map("a", json!({"a": "2"}))],
    });
    let text = list.to_string();
    assert_eq!(
        covered(
            &text,
            &differ(json!({})).diff(&text, &live).resources[1].changes[0].range
        ),
        r#""a":"2""#
    );
}

#[test]
fn a_range_follows_the_item_and_not_its_index_in_live() {
    let live = deployment(
        json!([{"name": "injected", "image": "proxy:1"}, {"name": "app", "image": "app:1"}]),
    );
    let text = format!(
        "{:#}",
        deployment(json!([{"name": "app", "image": "app:2"}]))
    );
    let resource = only(differ(json!({})).diff(&text, &live));
    assert_eq!(resource.changes[0].pointer, format!("{CONTAINERS}/1/image"));
    assert_eq!(
        covered(&text, &resource.changes[0].range),
        r#""image": "app:2""#
    );
}

#[test]
fn a_key_that_starts_as_a_separator_does_is_written_so_that_it_reads_back() {
    let object = json!({"apiVersion": "v1", "kind": "Node", "---a": {"---b": "---"}});
    let text = kubedelta::render::yaml(&object);
    assert_eq!(kubedelta::load(&text), Ok(vec![object]));
}

#[test]
fn debug_prints_names_and_sizes_but_no_content() {
    let secret = json!({"kind": "Secret", "stringData": {"password": "hunter2"}});
    let text = secret.to_string();
    let mut input = Input::new();
    input.push_text(Some("secret.yaml"), &text);
    input.push_bytes(None, text.as_bytes());
    input.push_value(secret.clone());
    input.push_unreadable(Some("broken.yaml"), "hunter2");
    let deploy = kubedelta::Deploy::new(&input)
        .with_live(&secret)
        .with_dry_run(&text)
        .with_previous(&input);
    let options = json!({"schemas": [secret], "config": [text], "namespace": "shop"});
    let options = kubedelta::Options::from_value(options).unwrap();
    let mut tape = kubedelta::ffi::Tape::new();
    tape.string("hunter2");
    tape.int(8_675_309);

    let printed = format!("{input:?} {deploy:#?} {options:?} {tape:?}");
    let size = format!("bytes: {}", text.len());
    assert_has(&printed, &["secret.yaml", &size, "config: 1 given", "shop"]);
    for content in ["hunter2", "password", "8675309"] {
        assert!(!printed.contains(content), "{printed}");
    }
}
