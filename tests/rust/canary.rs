//! A planted value, in every shape and place that we know, comes out nowhere.

use std::io::{Read, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use kubedelta::render::{self, Format};
use kubedelta::{Deploy, Report};
use serde_json::{Value, json};

use crate::support::*;

const MASK: &str = r#".spec.template.spec.containers[*].env[name="*PASSWORD"].value"#;

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn gzipped(text: &str) -> String {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    base64(encoder.finish().unwrap())
}

/// A value around the letters that must never show.
struct Canary {
    letters: String,
    value: String,
}

fn canary(rng: &mut Rng) -> Canary {
    let random: String = (0..rng.usize(9..40)).map(|_| rng.alphanumeric()).collect();
    let letters = format!("Q7{random}");
    let value = match rng.usize(..6) {
        0 => format!("{letters}\n"),
        1 => format!("a\"<{letters}>\\é"),
        2 => format!("user: shop\npassword: {letters}\n"),
        3 => format!("postgres://shop:{letters}@db/shop"),
        _ => letters.clone(),
    };
    Canary { letters, value }
}

fn secret(rng: &mut Rng, value: &str) -> Value {
    let mut secret = json!({"apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": "s", "namespace": "shop"}});
    if rng.bool() {
        secret["data"] = json!({"password": base64(value)});
    } else {
        secret["stringData"] = json!({"password": value});
    }
    secret
}

/// An object as some program writes it into a string.
fn written(rng: &mut Rng, object: &Value) -> String {
    let text = match rng.usize(..4) {
        0 => render::yaml(object),
        1 => format!("{object:#}"),
        2 => Value::from(object.to_string()).to_string(),
        _ => object.to_string(),
    };
    match rng.usize(..6) {
        0 => base64(text),
        1 => gzipped(&text),
        2 => base64(gzipped(&text)),
        _ => text,
    }
}

/// A value as some program quotes it.
fn quoted(rng: &mut Rng, value: &str) -> String {
    let json = Value::from(value).to_string();
    match rng.usize(..6) {
        0 => json.replace('<', "\\u003c").replace('é', "\\u00e9"),
        1 => Value::from(json).to_string(),
        2 => base64(value),
        3 => base64(format!("ab:{value}")),
        4 => gzipped(value),
        _ => value.to_owned(),
    }
}

const SHAPES: usize = 11;

fn holder(shape: usize, rng: &mut Rng, value: &str) -> Value {
    let secret = secret(rng, value);
    let script = format!("kubectl apply -f - <<END\n{}END", render::yaml(&secret));
    match shape {
        0 | 1 => secret,
        2 => gadget(json!({"forProvider": {"manifest": secret}})),
        3 => gadget(json!({"objects": [config_map("c", json!({})), secret]})),
        4 => gadget(json!({"list": {"kind": "List", "items": [secret]}})),
        5 => gadget(json!({"kind": "SecretList", "items": [{"data": {"a": base64(value)}}]})),
        6 => config_map("c", json!({"secret.yaml": written(rng, &secret)})),
        7 => deployment(json!([{"name": "app", "image": "i", "args": ["-c", script]}])),
        8 => edited(
            &secret,
            &[("/metadata/labels", json!([{"password": value}]))],
        ),
        9 => gadget(json!({"wrapped": written(rng, &gadget(json!({"manifest": secret})))})),
        _ => deployment(json!([
            {"name": "app", "image": "i", "env": [{"name": "DB_PASSWORD", "value": value}]},
        ])),
    }
}

/// The holder with copies in its annotations, of itself, of an older self or of the value.
fn with_copies(rng: &mut Rng, shape: usize, value: &str, older: &str) -> Value {
    let mut object = holder(shape, rng, value);
    let stale = holder(shape, rng, older);
    let copy = match rng.usize(..5) {
        0 => written(rng, &object),
        1 => written(rng, &stale),
        2 if !matches!(shape, 6 | 7 | 9) => format!("set PASSWORD={}", quoted(rng, value)),
        3 => return applied(&object),
        _ => return object,
    };
    object["metadata"]["annotations"] = json!({"example.com/copy": copy});
    object
}

fn server_reply(rng: &mut Rng, desired: &Value, value: Option<&str>, unknown: &str) -> Value {
    let unknown = secret(rng, unknown);
    let said = match (rng.usize(..3), value) {
        (0, Some(value)) => format!("Invalid value: {}", quoted(rng, value)),
        (1, _) => format!("cannot store {}", written(rng, &unknown)),
        _ => format!("error when applying patch:\n{desired}"),
    };
    match rng.usize(..4) {
        0 => json!({"kind": "Status", "code": 422, "message": said}),
        1 => json!({"status": 200, "body": desired, "warnings": [said]}),
        2 => json!({"status": 500, "body": unknown.to_string()}),
        _ => Value::Null,
    }
}

/// Whether the letters are in a text, or in any base64 or gzip in it.
fn shows(text: &[u8], letters: &str) -> bool {
    let text = String::from_utf8_lossy(text);
    let runs = text.split(|it: char| !it.is_ascii_alphanumeric() && !"+/".contains(it));
    text.contains(&letters[..10])
        || runs.filter(|run| run.len() >= 16).any(|run| {
            (0..4).any(|skipped| {
                let run = &run[skipped..];
                let decoded = BASE64_STANDARD.decode(&run[..run.len() / 4 * 4]).unwrap();
                let mut inflated = Vec::new();
                let _ = flate2::read::GzDecoder::new(&decoded[..]).read_to_end(&mut inflated);
                shows(&decoded, letters) || shows(&inflated, letters)
            })
        })
}

fn outputs(report: &Report) -> String {
    let mut all = json!(report).to_string();
    for format in Format::ALL {
        all += "\n";
        all += &render::report(report, *format, &Default::default()).unwrap();
    }
    all
}

#[test]
fn a_planted_value_is_in_no_output() {
    let options = json!({"objects": true, "prune": true,
        "mask": [{"group": "apps", "kind": "Deployment", "path": MASK}],
        "ignoreDifferences": [{"jqPathExpressions": [".[] | .[]? | error(tojson)"]}]});
    let masking = differ(options.clone());
    let revealing = differ(edited(&options, &[("/revealSecrets", json!(true))]));
    let mut rng = Rng::with_seed(1);
    let mut would_have_shown = 0;
    for round in 0..330 {
        let (rng, shape) = (&mut rng, round % SHAPES);
        let canaries = [(); 4].map(|()| canary(rng));
        let [new, old, older, unknown] = canaries.each_ref().map(|it| it.value.as_str());
        let desired = with_copies(rng, shape, new, older);
        let live = with_copies(rng, shape, old, older);
        let known = (!matches!(shape, 6 | 7 | 9)).then_some(new);
        let reply = server_reply(rng, &desired, known, unknown);
        let manifests = match rng.usize(..6) {
            0 => json!(render::yaml(&desired)),
            1 => json!([desired, desired]),
            _ => json!(desired.to_string()),
        };
        let deploy = match rng.usize(..6) {
            0 => Deploy::new(&manifests).with_dry_run(&reply),
            1 => Deploy::new(&manifests).with_previous(&live),
            2 => Deploy::new("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop}}")
                .with_live(&live),
            _ => Deploy::new(&manifests)
                .with_live(&live)
                .with_dry_run(&reply),
        };

        let shown = outputs(&masking.diff_deploy(&deploy))
            + &json!(masking.normalize(&desired).unwrap()).to_string();
        for Canary { letters, .. } in &canaries {
            assert!(
                !shows(shown.as_bytes(), letters),
                "round {round}: {letters} in {shown}"
            );
        }
        let revealed = json!(revealing.diff_deploy(&deploy)).to_string();
        would_have_shown += usize::from(
            canaries
                .iter()
                .any(|it| shows(revealed.as_bytes(), &it.letters)),
        );
    }
    assert!(would_have_shown > 250, "{would_have_shown}");
}

#[test]
fn a_damaged_secret_is_quoted_by_no_parser() {
    let differ = differ(json!({"objects": true}));
    let mut rng = Rng::with_seed(2);
    let letters = "Q7plantedW0RDx9";
    let head = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  password: ";
    let json = secret(&mut rng, letters).to_string();
    let prefixes = [
        "*",
        "&",
        "!",
        "!!int ",
        "!!binary ",
        "!a!",
        "\"\\",
        "'",
        "{",
        "[",
        "|",
        "@",
        "%",
    ];
    let mut texts: Vec<_> = prefixes.map(|it| format!("{head}{it}{letters}\n")).into();
    texts.extend((1..json.len()).map(|end| json[..end].to_owned()));
    texts.push(format!("{head}a\n {letters}: b\n"));
    texts.push(format!("{head}a\n--- {letters}\n"));
    for text in texts {
        let shown = outputs(&differ.diff_with_dry_run(&text, &text, &text))
            + &format!("{:?}", differ.normalize(&text));
        assert!(!shows(shown.as_bytes(), letters), "{text}\n{shown}");
    }
}
