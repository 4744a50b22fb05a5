//! The names of options, as each host's users write them. A report has them in camelCase.

use super::Options;
use crate::Error;
use crate::report::TO_APPLY;

words! {
    /// How help names the options of a diff.
    Spelling {
        /// As in JavaScript and in files: `revealSecrets`.
        CamelCase = "camelCase",
        /// As in Python and Rust: `reveal_secrets`.
        SnakeCase = "snake_case",
        /// As the command's flags: `--reveal-secrets`.
        Flags = "flags",
    }
}

impl Spelling {
    pub(crate) fn name_of(self, option: &str) -> String {
        match self {
            Self::CamelCase => option.into(),
            Self::SnakeCase => separated(option, '_'),
            Self::Flags if option == TO_APPLY => format!("the {option} of --objects -o json"),
            Self::Flags => format!("--{}", separated(option, '-')),
        }
    }

    /// An error's message, with this spelling of the options that it lists.
    pub(crate) fn describe(self, error: &Error) -> String {
        let Error::Options(fault) = error else {
            return error.to_string();
        };
        let mut message = Options::spelt(self).fill_in(fault, fault.options());
        for option in fault.options() {
            if let Some(rest) = message.strip_prefix(option.as_str()) {
                message = self.name_of(option) + rest;
            }
        }
        Error::options(message).to_string()
    }
}

impl Options {
    pub(crate) fn spelt(spelling: Spelling) -> Self {
        Self {
            spelling,
            ..Self::default()
        }
    }

    /// Help, with the host's name in the place of each of `options`, which it has in backticks.
    pub(crate) fn fill_in(&self, help: &str, options: &[String]) -> String {
        let mut filled = help.to_owned();
        for option in options {
            let label = self.option_labels.iter().find(|(name, _)| name == option);
            let name = match (label, self.spelling) {
                (Some((_, label)), _) => label.clone(),
                (None, Spelling::Flags) => self.spelling.name_of(option),
                (None, _) => format!("`{}`", self.spelling.name_of(option)),
            };
            filled = filled.replace(&format!("`{option}`"), &name);
        }
        filled
    }
}

fn separated(camel_case: &str, separator: char) -> String {
    let mut name = String::new();
    for letter in camel_case.chars() {
        if letter.is_ascii_uppercase() {
            name.push(separator);
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
