//! Finds the credentials inside a string: a file, a script, a URL or a flag. It reads no format in
//! particular, so a template or a file that does not parse is no blind spot.

use std::ops::Range;

use super::commands::command_passwords;
use super::names::{Hint, is_harmless, looks_random, may_name_a_credential};
use crate::sort::Sort;

const QUOTES: [char; 2] = ['"', '\''];

/// How the tokens of GitHub, GitLab, Slack, Stripe, Tailscale and Vault start.
const TOKEN_PREFIXES: [&str; 10] = [
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "sk_live_",
    "tskey-",
    "hvs.",
];

/// Where a text has private keys, passwords in URLs, and values that are named like a credential.
pub fn credentials_in(text: &str) -> Vec<Range<usize>> {
    // Nothing in a single word names a value, so only a token or an age key can count there.
    if text.bytes().all(|byte| is_in_token(&byte) || byte == b'/') {
        let mut found = branded_tokens(text);
        found.extend(age_keys(text));
        return found;
    }
    let mut found = command_passwords(text);
    found.extend(branded_tokens(text));
    if text.contains('@') {
        found.extend(url_passwords(text));
    }
    // Both kinds of private key say that they are a key.
    if may_name_a_credential(text)
        || ["Bearer", "Basic", "value", "kty"]
            .iter()
            .any(|it| text.contains(it))
    {
        found.extend(pem_keys(text));
        found.extend(age_keys(text));
        found.extend(named_values(text));
    }
    found
}

/// Whether a text holds the manifest of a Secret, in JSON or YAML, however it is quoted.
pub fn holds_a_secret(text: &str) -> bool {
    if !text.contains("Secret") {
        return false;
    }
    let bare = without_layout(text);
    // A reference to a Secret goes on with its name.
    let mut after_kinds = bare.split("kind:Secret").skip(1);
    let is_manifest =
        |rest: &str| !rest.starts_with(char::is_uppercase) && !rest.starts_with("name:");
    after_kinds.any(|rest| is_manifest(rest) || rest.starts_with("List")) && has_data(&bare)
}

/// Whether a text looks like some object's manifest.
pub fn holds_an_object(text: &str) -> bool {
    let bare = without_layout(text);
    bare.contains("apiVersion:") || bare.contains("spec:{") || has_data(&bare)
}

fn has_data(bare: &str) -> bool {
    let is_data = |(at, _)| {
        let (before, after) = bare.split_at(at);
        !before.ends_with("meta") && !after.starts_with("data:image/")
    };
    bare.contains("stringData:") || bare.match_indices("data:").any(is_data)
}

fn without_layout(text: &str) -> String {
    let is_layout = |it: char| it.is_whitespace() || matches!(it, '"' | '\'' | '\\' | ',');
    text.replace("\\n", "").replace(is_layout, "")
}

fn from(text: &str, start: usize) -> &str {
    text.get(start..).unwrap_or("")
}

/// The offset of the first character from `start` that passes a test, or else the text's length.
fn position(text: &str, start: usize, test: impl Fn(char) -> bool) -> usize {
    from(text, start)
        .find(test)
        .map_or(text.len(), |at| start + at)
}

fn pem_keys(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut blocks = text
        .match_indices("-----BEGIN ")
        .map(|(at, _)| at)
        .peekable();
    while let Some(start) = blocks.next() {
        let block = text
            .get(start..blocks.peek().copied().unwrap_or(text.len()))
            .unwrap_or("");
        if block
            .split("-----")
            .nth(1)
            .is_some_and(|label| label.contains("PRIVATE KEY"))
        {
            let last_line = block.find("-----END ").map(|at| at + "-----END ".len());
            let end = last_line.and_then(|at| Some(at + from(block, at).find("-----")? + 5));
            found.push(start..start + end.unwrap_or(block.len()));
        }
    }
    found
}

fn age_keys(text: &str) -> Vec<Range<usize>> {
    const START: &str = "AGE-SECRET-KEY-1";
    // `contains` passes over a short text, for which `match_indices` would still set up its search.
    if !text.contains(START) {
        return Vec::new();
    }
    let is_past = |it: char| !it.is_ascii_alphanumeric();
    let starts = text.match_indices(START).map(|(at, _)| at);
    Vec::from_iter(starts.map(|at| at..position(text, at + START.len(), is_past)))
}

fn is_in_token(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn branded_tokens(text: &str) -> Vec<Range<usize>> {
    const SHORTEST: usize = 20;
    if text.len() < SHORTEST {
        return Vec::new();
    }
    let (mut found, mut start) = (Vec::new(), 0);
    for word in text.as_bytes().split(|byte| !is_in_token(byte)) {
        let range = start..start + word.len();
        start = range.end + 1;
        if word.len() >= SHORTEST
            && TOKEN_PREFIXES
                .iter()
                .any(|it| word.starts_with(it.as_bytes()))
            && text.get(range.clone()).is_some_and(looks_random)
        {
            found.push(range);
        }
    }
    found
}

/// The passwords of `scheme://user:password@host`, `user:password@host:port`, Go's
/// `user:password@tcp(host)`, and Oracle's `thin:user/password@host` and `user/password@//host`.
fn url_passwords(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut offset = 0;
    for word in text.split_inclusive(|it: char| it.is_whitespace() || it == '"') {
        let mut parts = word.split("://").peekable();
        let mut is_after_scheme = false;
        while let Some(part) = parts.next() {
            let password = part.rsplit_once('@').and_then(|(login, host)| {
                let start = if let Some((driver, login)) = login.split_once("thin:") {
                    driver.len() + "thin:".len() + login.find('/')? + 1
                } else if host.starts_with("//") && !is_after_scheme {
                    login.find('/')? + 1
                } else if is_after_scheme || is_an_address(host) {
                    start_of_password(login)?
                } else {
                    return None;
                };
                (!is_harmless(from(login, start))).then_some(offset + start..offset + login.len())
            });
            found.extend(password);
            offset += part.len() + parts.peek().map_or(0, |_| "://".len());
            is_after_scheme = true;
        }
    }
    found
}

/// Whether what follows an `@` is where a database listens, and no mail domain or image's digest.
fn is_an_address(host: &str) -> bool {
    let port = host
        .split_once(':')
        .and_then(|(_, rest)| rest.split(['/', '?']).next());
    host.starts_with("tcp(")
        || host.starts_with("unix(")
        || port.is_some_and(|it| it.trim_end().parse::<u16>().is_ok())
}

/// `login` is all that comes before an `@`, which may as well be a host, a port and a path.
fn start_of_password(login: &str) -> Option<usize> {
    let Some((user, password)) = login.split_once(':') else {
        // A token may stand in the user's place.
        return (!login.contains('/') && looks_random(login)).then_some(0);
    };
    let port = password.split_once(['/', '?']).map(|(port, _)| port);
    let is_port = port.is_some_and(|it| !it.is_empty() && it.parse::<u16>().is_ok());
    (!user.contains('/') && !is_port).then_some(user.len() + 1)
}

/// The values of `password: x`, `"token":"x"`, `API_KEY=x`, `--password x` and `<password>x<`.
fn named_values(text: &str) -> Vec<Range<usize>> {
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-' | '.');
    let mut found = Vec::new();
    // What the last `name: …`, `path: …` or the last key without a value said of the next `value: …`.
    let mut pending = Hint::None;
    // Where the last `value` starts that nothing had named, since its name may follow it.
    let mut unnamed = None;
    let has_web_key = text.contains("\"kty\"");
    let mut end = 0;
    while end < text.len() {
        let start = position(text, end, is_in_name);
        end = position(text, start, |it| !is_in_name(it));
        let (before, name) = (text.split_at(start).0, text.get(start..end).unwrap_or(""));
        let hint = match name {
            "value" => std::mem::replace(&mut pending, Hint::None),
            "name" => Hint::Credential,
            "path" => {
                let rest = from(text, end).trim_start_matches(['\\', '"', '\'', ':', ' ']);
                let is_past = |it: char| it.is_whitespace() || "\\\"',".contains(it);
                let pointer = rest.split(is_past).next().unwrap_or("");
                pending = Hint::of_pointer(pointer);
                end = text.len() - rest.len() + pointer.len();
                continue;
            }
            "Bearer" | "Basic" => Hint::Ambiguous,
            // The private parts of a JSON Web Key.
            "d" | "dp" | "dq" | "k" | "p" | "q" | "qi" if has_web_key => Hint::Ambiguous,
            _ => Hint::of(name),
        };
        if hint == Hint::None {
            unnamed = (name == "value").then_some(start).or(unnamed);
            continue;
        }
        let Some((range, most)) = assigned_value(text, before, name) else {
            continue;
        };
        let value = text.get(range.clone()).unwrap_or("");
        let as_a_name = || Hint::of(value.split_whitespace().next().unwrap_or(""));
        if name == "name" {
            pending = as_a_name();
            found.extend(
                unnamed
                    .take()
                    .and_then(|at| value_just_before(before, at, pending)),
            );
        } else if value.is_empty() {
            pending = hint;
        } else if hint.min(most).is_credential(value) {
            found.push(range.clone());
        } else if name == "key" {
            pending = pending.max(as_a_name());
        }
        // Reading no value twice keeps the work in proportion to the text.
        if found.last() == Some(&range) || range.len() > LONGEST_REREAD {
            end = range.end;
        }
    }
    found
}

const LONGEST_REREAD: usize = 512;

/// The credential of the `value: …` at `start`, if the text ends with it and the next name has `hint`.
fn value_just_before(text: &str, start: usize, hint: Hint) -> Option<Range<usize>> {
    if hint == Hint::None {
        return None;
    }
    let (range, _) = assigned_value(text, text.get(..start)?, "value")?;
    let is_layout = |it: char| it.is_whitespace() || "\\\"',".contains(it);
    let is_last = from(text, range.end).chars().all(is_layout);
    (is_last && hint.is_credential(text.get(range.clone())?)).then_some(range)
}

/// The value that follows a name, and the most that the name can say of it there.
fn assigned_value(text: &str, before: &str, name: &str) -> Option<(Range<usize>, Hint)> {
    let after = from(text, before.len() + name.len());
    let lead = before.trim_end_matches([' ', '\t', '-', '"', '\'']);
    let starts_line = lead.is_empty() || lead.ends_with('\n') || lead.ends_with("export");
    let unquoted = after.trim_start_matches(['\\', '"', '\'']);
    let is_quoted = unquoted.len() < after.len();
    let is_key = starts_line || is_quoted || lead.ends_with(['{', ',', '[']);

    let signs = unquoted.trim_start_matches([' ', '\t']);
    let (rest, most) = if let Some(rest) = after.strip_prefix('>').filter(|_| before.ends_with('<'))
    {
        let start = text.len() - rest.len();
        return Some((
            start..position(text, start, |it| it == '<'),
            Hint::Credential,
        ));
    } else if let Some(rest) = signs.strip_prefix("=>").or(signs.strip_prefix('=')) {
        (
            rest.strip_prefix('=').map_or(Some(rest), |_| None)?,
            Hint::Credential,
        )
    } else if let Some(rest) = signs.strip_prefix(':') {
        // `token:1.2` is an image, and `a bad token: try again` is a sentence.
        let is_yaml = is_quoted || rest.is_empty() || rest.starts_with(char::is_whitespace);
        (
            is_yaml.then_some(rest)?,
            if is_key {
                Hint::Credential
            } else {
                Hint::Ambiguous
            },
        )
    } else if let Some(rest) = signs
        .strip_prefix(',')
        .filter(|_| is_quoted && lead.ends_with('('))
    {
        // A call such as `define('DB_PASSWORD', 'x')`.
        let is_literal = rest.trim_start().starts_with(QUOTES);
        (is_literal.then_some(rest)?, Hint::Credential)
    } else if name.starts_with('-') || matches!(name, "Bearer" | "Basic") {
        let rest = unquoted.trim_start_matches([',', ' ', '\t', '\r', '\n', '\\']);
        let rest = rest.strip_prefix("- ").unwrap_or(rest);
        let is_flag = rest.trim_start_matches(QUOTES).starts_with('-');
        (
            (rest.len() < unquoted.len() && !is_flag).then_some(rest)?,
            Hint::Credential,
        )
    } else if starts_line && signs.len() < after.len() && !is_quoted {
        // A directive such as `requirepass x` has one word after it.
        let word_count = signs.lines().next()?.split_whitespace().take(2).count();
        ((word_count == 1).then_some(signs)?, Hint::Credential)
    } else {
        return None;
    };

    let start = text.len() - rest.trim_start_matches([' ', '\t']).len();
    let ends_value = |it: char| match before.chars().next_back() {
        _ if matches!(it, '\n' | '\r') => true,
        _ if starts_line && !name.starts_with('-') || before.is_empty() => false,
        Some('?' | '&') => it == '&' || it == '"' || it.is_whitespace(),
        Some(';') => it == ';' || it == '"',
        _ => it == '"' || it.is_whitespace(),
    };
    let is_plural = name.ends_with('s');
    let range = match from(text, start).trim_start_matches('\\').chars().next() {
        Some('"' | '\'') => quoted(text, start),
        Some('|' | '>') if starts_line => indented_block(text, before, start),
        Some('\n' | '\r') | None if starts_line => {
            let block = indented_block(text, before, start);
            let is_map = text
                .get(block.clone())?
                .lines()
                .next()
                .is_some_and(|it| it.contains(':'));
            if is_map && !is_plural {
                start..start
            } else {
                block
            }
        }
        Some('[') if is_plural => start + 1..position(text, start, |it| it == ']'),
        Some('{') if is_plural => start + 1..position(text, start, |it| it == '}'),
        Some('[' | '{') if is_key && !signs.starts_with('=') => start..start,
        _ => {
            let first_word =
                start..position(text, start, |it| it.is_whitespace() || ends_value(it));
            let word = text
                .get(first_word.clone())?
                .trim_end_matches([',', ';', '}', ']']);
            let is_expression = word.starts_with("$(") || word.starts_with("{{");
            if is_harmless(word) || is_harmless(text.get(first_word)?) || is_expression {
                return None;
            }
            start..position(text, start, ends_value)
        }
    };
    Some((range, most))
}

/// What stands between the quote at `start` and its like. In JSON within JSON, both are escaped.
fn quoted(text: &str, start: usize) -> Range<usize> {
    let inside = position(text, start, |it| it != '\\') + 1;
    let quote = text.get(start..inside).unwrap_or("\"");
    // TOML and Python put three quotes around several lines.
    if let Some(rest) = from(text, start)
        .strip_prefix(&quote.repeat(3))
        .filter(|_| quote == "\"")
    {
        let inside = text.len() - rest.len();
        return inside..rest.find("\"\"\"").map_or(text.len(), |at| inside + at);
    }
    let rest = from(text, inside);
    let is_closing = |(at, _): &(usize, &str)| {
        let (before, after) = rest.split_at(*at);
        let escapes = before.len() - before.trim_end_matches('\\').len();
        // YAML doubles a single quote within single quotes.
        let is_doubled =
            quote == "'" && (after.starts_with("''") || (before.ends_with('\'') && *at > 0));
        escapes.is_multiple_of(2 * quote.len()) && !is_doubled
    };
    let closing = rest.match_indices(quote).find(is_closing);
    inside..closing.map_or(text.len(), |(at, _)| inside + at)
}

/// The lines after `start` that are indented further than the key which follows `before`, and the
/// items of a list that are indented as far.
fn indented_block(text: &str, before: &str, start: usize) -> Range<usize> {
    let key_indent = before.len() - before.rfind('\n').map_or(0, |at| at + 1);
    let first_line = position(text, start, |it| it == '\n') + 1;
    let mut end = first_line;
    for line in from(text, first_line).split_inclusive('\n') {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        if !content.is_empty() && indent + usize::from(content.starts_with("- ")) <= key_indent {
            break;
        }
        end += line.len();
    }
    let block = text.get(first_line..end).unwrap_or("");
    match block.trim() {
        "" => start..start,
        _ => end - block.trim_start().len()..first_line + block.trim_end().len(),
    }
}

/// A text with a mask in place of each range. Ranges that overlap or touch become one mask.
pub fn replace_ranges(
    text: &str,
    ranges: Vec<Range<usize>>,
    mut mask: impl FnMut(usize, Range<usize>) -> String,
) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut shown_from = 0;
    for (index, range) in merged(ranges).into_iter().enumerate() {
        masked.push_str(text.get(shown_from..range.start).unwrap_or(""));
        shown_from = range.end;
        masked.push_str(&mask(index, range));
    }
    masked + from(text, shown_from)
}

pub fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.order_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
