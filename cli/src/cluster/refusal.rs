//! kubectl's complaints, turned back into the statuses and headers that the server sent.

use kubedelta::{Purpose, Request, Target};
use serde_json::json;

/// An HTTP status, or 0 for no answer, and a body.
type Answer = (u16, String);

const WARNING: &str = "Warning: ";

const STATUS_OF_REASON: &[(&str, u16)] = &[
    ("BadRequest", 400),
    ("Unauthorized", 401),
    ("Forbidden", 403),
    ("NotFound", 404),
    ("MethodNotAllowed", 405),
    ("AlreadyExists", 409),
    ("Conflict", 409),
    ("RequestEntityTooLarge", 413),
    ("Invalid", 422),
    ("TooManyRequests", 429),
    ("InternalError", 500),
    ("ServiceUnavailable", 503),
    ("Timeout", 504),
];

fn status(reason: &str, message: &str) -> Answer {
    // An admission webhook's denial has no reason, and is a 400.
    let code = STATUS_OF_REASON
        .iter()
        .find(|(known, _)| *known == reason)
        .map_or(400, |(_, code)| *code);
    let status = json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": reason, "code": code, "message": message,
    });
    (code, status.to_string())
}

pub fn not_found() -> Answer {
    status("NotFound", "not found")
}

/// The failure of a run for one request.
pub fn of(stderr: &str) -> Answer {
    let mut said: Vec<_> = stderr
        .lines()
        .filter(|line| !line.starts_with(WARNING) && !is_log_line(line))
        .collect();
    // kubectl repeats a general failure for each object.
    said.dedup();
    let said = said.join("\n");
    if let Some((_, rest)) = said.split_once("Error from server") {
        let (reason, message) = rest.split_once(": ").unwrap_or(("", rest));
        status(reason.trim_matches([' ', '(', ')']), servers_words(message))
    } else if said.starts_with("The ") && said.contains(" is invalid") {
        status("Invalid", said.trim())
    } else if said.trim().is_empty() {
        (0, "kubectl gave neither the object nor an error".into())
    } else {
        (0, servers_words(&said).into())
    }
}

/// kubectl puts its whole patch, which may hold a Secret's values, before the name of its input.
fn servers_words(message: &str) -> &str {
    message
        .rsplit("\"STDIN\": ")
        .next()
        .unwrap_or(message)
        .trim()
}

/// Such as `E0102 15:04:05.000000 ...`, which client-go writes beside the real message.
fn is_log_line(line: &str) -> bool {
    matches!(line.as_bytes(), [b'I' | b'W' | b'E', a, b, c, d, b' ', ..] if [a, b, c, d].into_iter().all(u8::is_ascii_digit))
}

/// Whether the failure would be the same for any request, so that asking again is of no use.
pub fn is_about_the_connection(stderr: &str) -> bool {
    let openings = [
        "Unable to connect to the server",
        "The connection to the server",
        "error: You must be logged in",
    ];
    stderr.contains("couldn't get current server API group list")
        || stderr
            .lines()
            .any(|line| openings.iter().any(|opening| line.starts_with(opening)))
}

pub fn is_of_unknown_kind(stderr: &str, request: &Request) -> bool {
    let words = |target: &Target| {
        format!(
            "no matches for kind \"{}\" in version \"{}\"",
            target.kind, target.api_version
        )
    };
    request
        .target
        .as_ref()
        .is_some_and(|target| stderr.contains(&words(target)))
}

/// Whether the server has no such path at all, as opposed to no such object.
pub fn is_unserved(stderr: &str) -> bool {
    stderr.contains("(NotFound): the server could not find the requested resource")
}

/// The refusal of this request among those of a batch, where the wording shows that it is meant.
pub fn naming(stderr: &str, request: &Request) -> Option<Answer> {
    forbidden(stderr, request).or_else(|| nowhere_to_create(stderr, request))
}

fn nowhere_to_create(stderr: &str, request: &Request) -> Option<Answer> {
    let target = request
        .target
        .as_ref()
        .filter(|_| request.purpose == Purpose::DryRun)?;
    if is_of_unknown_kind(stderr, request) {
        return Some(status(
            "NotFound",
            &format!(
                "the cluster does not serve {} {}",
                target.api_version, target.kind
            ),
        ));
    }
    let message = format!("namespaces \"{}\" not found", target.namespace.as_ref()?);
    stderr
        .contains(&message)
        .then(|| status("NotFound", &message))
}

fn forbidden(stderr: &str, request: &Request) -> Option<Answer> {
    let target = request.target.as_ref()?;
    let is_creation = request.method == "POST";
    let plural = request.path.rsplit('/').nth(usize::from(!is_creation))?;
    let group = target
        .api_version
        .split_once('/')
        .map_or("", |(group, _)| group);
    let subject = if is_creation {
        " cannot create ".into()
    } else {
        format!(" \"{}\" is forbidden: ", target.name)
    };
    let scope = target
        .namespace
        .as_ref()
        .map(|name| format!(" in the namespace \"{name}\""))
        .unwrap_or_default();
    let place = format!("resource \"{plural}\" in API group \"{group}\"{scope}");
    let line = stderr
        .lines()
        .find(|line| line.contains(&subject) && line.contains(&place))?;
    Some(status(
        "Forbidden",
        servers_words(line.trim_start_matches("Error from server (Forbidden): ")),
    ))
}

/// The server's warnings as its headers had them.
pub fn warning_headers(stderr: &str) -> Vec<String> {
    let is_kubectls_own =
        |text: &&str| text.contains("annotation which is required by kubectl apply");
    let texts = stderr
        .lines()
        .filter_map(|line| line.strip_prefix(WARNING))
        .filter(|text| !is_kubectls_own(text));
    texts
        .map(|text| {
            format!(
                "299 - \"{}\"",
                text.replace('\\', "\\\\").replace('"', "\\\"")
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_patch_is_not_quoted() {
        let (code, body) = of(
            "Error from server (Forbidden): error when applying patch:\n{\"data\":{\"k\":\"hunter2\"}}\n\
             to:\nResource: \"/v1, Resource=secrets\"\nfor: \"STDIN\": error when patching \"STDIN\": no entry\n",
        );
        assert_eq!(code, 403);
        assert!(
            body.contains(r#""message":"no entry""#) && !body.contains("hunter2"),
            "{body}"
        );
    }

    #[test]
    fn a_failure_of_kubectl_itself_has_no_status() {
        let stderr =
            "E0102 15:04:05.000000 7 memcache.go:265] noise\nerror: exec plugin: NotFound\n";
        assert_eq!(of(stderr), (0, "error: exec plugin: NotFound".into()));
    }
}
