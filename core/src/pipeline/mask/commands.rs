//! The passwords that common clients and SQL take without calling them so.

use std::ops::Range;

use super::names::is_harmless;

/// The start of a program's name, and the flag that carries its password. A line of `.netrc` has
/// the same form.
const PASSWORD_FLAGS: [(&str, &str); 11] = [
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("mongo", "-p"),
    ("sshpass", "-p"),
    ("login", "-p"),
    ("redis-cli", "-a"),
    ("valkey-cli", "-a"),
    ("curl", "-u"),
    ("curl", "--user"),
    ("sqlcmd", "-P"),
    ("machine", "password"),
];

const BEFORE_SQL_PASSWORD: [&str; 4] = [
    "PASSWORD '",
    "password '",
    "IDENTIFIED BY '",
    "identified by '",
];

/// Whether a program, which may be given by its path, takes a password after a flag.
pub fn takes_password(program: &str, flag: &str) -> bool {
    let name = || program.rsplit('/').next().unwrap_or(program);
    (PASSWORD_FLAGS.iter()).any(|it| it.1 == flag && name().starts_with(it.0))
}

pub fn command_passwords(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut flags = text.split(" -").skip(1);
    if flags.any(|rest| rest.starts_with(['a', 'p', 'P', 'u']) || rest.starts_with("-user"))
        || text.contains(" login ")
    {
        found.extend(flag_values(text));
    }
    if text.contains(" '") {
        for (at, words) in BEFORE_SQL_PASSWORD
            .iter()
            .flat_map(|it| text.match_indices(it))
        {
            let start = at + words.len();
            let length = text.split_at(start).1.find(['\'', '\n']);
            found.extend(length.map(|length| start..start + length));
        }
    }
    // A command substitution may go on past its first word.
    let is_literal = |value: &str| !is_harmless(value) && !value.starts_with("$(");
    found.retain(|range| text.get(range.clone()).is_some_and(is_literal));
    found
}

fn flag_values(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let (mut program, mut awaits_value, mut offset) = ("", false, 0);
    for piece in text.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end();
        let value = if std::mem::take(&mut awaits_value) {
            Some(word).filter(|it| !it.starts_with(['-', '<', '>', '|']))
        } else if takes_password(program, word) {
            // MySQL prompts for the password after a bare `-p`, and the next word is a database.
            awaits_value = !program.contains("mysql") && !program.contains("mariadb");
            None
        } else {
            let (flag, value) = word.split_at_checked(2).unwrap_or_default();
            takes_password(program, flag).then_some(value)
        };
        // curl takes `user:password`.
        let value = value.and_then(|it| match program.ends_with("curl") {
            true => Some(it.split_once(':')?.1),
            false => Some(it),
        });
        if let Some(value) = value.map(|it| it.trim_start_matches(['"', '\''])) {
            let start = offset + word.len() - value.len();
            found.push(start..start + value.trim_end_matches(['"', '\'', ';']).len());
        }

        let command = word.rsplit(['"', '\'', '(', '/']).next().unwrap_or(word);
        if (piece.ends_with('\n') && word != "\\") || matches!(word, "|" | "&&" | "||") {
            program = "";
        } else if program.is_empty() && PASSWORD_FLAGS.iter().any(|it| command.starts_with(it.0)) {
            program = command;
        }
        offset += piece.len();
    }
    found
}
