//! Random edits of manifests.

use fastrand::Rng;
use serde_json::{Value, json};

/// The pointer to every node of a value, its own first.
pub fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(map) => map
            .iter()
            .map(|(key, child)| (key.replace('~', "~0").replace('/', "~1"), child))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(at, item)| (at.to_string(), item))
            .collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(token, child)| {
        pointers(child)
            .into_iter()
            .map(move |rest| format!("/{token}{rest}"))
    });
    [String::new()].into_iter().chain(below).collect()
}

/// Changes, adds, drops or reorders one thing, and leaves what names the object.
pub fn mutate(rng: &mut Rng, manifest: &mut Value) {
    let names = [
        "",
        "/apiVersion",
        "/kind",
        "/metadata",
        "/metadata/name",
        "/metadata/namespace",
    ];
    let places: Vec<_> = pointers(manifest)
        .into_iter()
        .filter(|pointer| !names.contains(&pointer.as_str()))
        .collect();
    let Some(node) = rng
        .choice(places)
        .and_then(|pointer| manifest.pointer_mut(&pointer))
    else {
        return;
    };
    match node {
        Value::Object(map) => match rng
            .choice(map.keys().cloned().collect::<Vec<_>>())
            .filter(|_| rng.bool())
        {
            Some(key) => _ = map.remove(&key),
            None => _ = map.insert(format!("added{}", rng.u8(..3)), json!("new")),
        },
        Value::Array(items) if items.is_empty() => {}
        Value::Array(items) => match (rng.u8(..3), rng.usize(..items.len())) {
            (0, at) => _ = items.remove(at),
            (1, _) => rng.shuffle(items),
            (_, at) => {
                let mut copy = items[at].clone();
                if let Some(name) = copy.get_mut("name") {
                    *name = json!(format!("copy{}", rng.u16(..)));
                }
                items.insert(rng.usize(..=items.len()), copy);
            }
        },
        Value::String(text) => text.push(rng.lowercase()),
        Value::Number(_) => *node = json!(rng.u8(..)),
        Value::Bool(flag) => *flag = !*flag,
        Value::Null => {}
    }
}
