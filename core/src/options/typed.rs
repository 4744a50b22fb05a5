//! JSON into typed options, with errors that say which option is at fault. serde_path_to_error does this too, but
//! compiles every type's reader again, which the WebAssembly module has no room for.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    let read = |value: Value| serde_json::from_value::<T>(value).map_err(|error| error.to_string());
    read(value.clone()).map_err(|message| {
        let path = culprit(value, &|part| {
            read(part).is_err_and(|other| other == message)
        });
        if path.is_empty() {
            message
        } else {
            format!("{}: {message}", path.trim_start_matches('.'))
        }
    })
}

/// The path to the part of a value that fails by itself as the whole does.
fn culprit(value: &Value, fails: &dyn Fn(Value) -> bool) -> String {
    let within = |step: String, child: &Value, alone: &dyn Fn(Value) -> Value| {
        fails(alone(child.clone())).then(|| step + &culprit(child, &|part| fails(alone(part))))
    };
    let found = match value {
        Value::Object(map) if !fails(Map::new().into()) => map.iter().find_map(|(key, child)| {
            within(format!(".{key}"), child, &|part| {
                let mut alone = Map::new();
                alone.insert(key.clone(), part);
                alone.into()
            })
        }),
        Value::Array(items) if !fails(Value::Array(Vec::new())) => {
            items.iter().enumerate().find_map(|(at, item)| {
                within(format!("[{at}]"), item, &|part| Value::Array(vec![part]))
            })
        }
        _ => None,
    };
    found.unwrap_or_default()
}
