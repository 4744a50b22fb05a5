//! What Helm's messages may quote, as far as the command line tells.

use std::path::Path;

use kubedelta::{Input, MessageFilter};
use serde_json::{Value, json};

use super::HelmFlags;

/// A filter that knows the values which the flags give.
pub fn filter_for(flags: &HelmFlags) -> MessageFilter {
    let mut filter = MessageFilter::default();
    let texts = |name| {
        flags
            .values(name)
            .into_iter()
            .map(|it| it.to_string_lossy())
    };
    for password in texts("password") {
        filter.add_chart_values(&json!({"password": password}));
    }
    for paths in texts("values") {
        for text in paths.split(',').filter_map(read_file) {
            for values in kubedelta::read_values(&Input::from(&text))
                .into_iter()
                .flatten()
            {
                filter.add_chart_values(&values);
            }
        }
    }
    for name in ["set", "set-string", "set-literal", "set-json", "set-file"] {
        for argument in texts(name) {
            // A comma parts two settings, or else belongs to a value, so both readings are learnt.
            for setting in argument.split(',').chain([&*argument]) {
                let (key, text) = setting.split_once('=').unwrap_or(("", setting));
                let value = match name {
                    "set-file" => read_file(text).into(),
                    "set-json" => serde_json::from_str(text)
                        .or_else(|_| serde_json::from_str(setting))
                        .unwrap_or_else(|_| Value::from(text)),
                    _ => text.into(),
                };
                filter.add_chart_values(&json!({key: value}));
            }
        }
    }
    filter
}

/// A pipe is left for Helm to read, and Helm reports a file that cannot be read.
fn read_file(path: &str) -> Option<String> {
    if !Path::new(path).is_file() {
        return None;
    }
    std::fs::read_to_string(path).ok()
}
