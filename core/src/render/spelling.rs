//! The names of options, as each host's users write them. A report has them in camelCase.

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

/// The options and inputs that help may name. Those that are ordinary words count only in
/// backticks.
const NAMES: &str = "allowEmpty allowUnchecked apply argocdAnnotations config countUnmanaged deployer dryRun exclude \
    featureGates fieldManager forceConflicts handTools ignoreAggregatedRoles ignoreDifferences \
    includeMutationWebhook knownTypeFields kubernetesVersion live mask migrateClientSide \
    namespace objects previous prune release revealSecrets schemas";

/// A field of the report, which the command shows only when asked.
const TO_APPLY: &str = "toApply";

impl Spelling {
    /// A message or help with the options that it names in this spelling.
    pub fn respell(self, text: &str) -> String {
        let mut respelt = String::with_capacity(text.len());
        for piece in text.split_inclusive([' ', ',', '.', ':', ';', '?', ')']) {
            let word = piece.trim_end_matches(|last: char| last != '`' && !last.is_alphanumeric());
            match self.of_option(word) {
                Some(spelt) => respelt.extend([&spelt, piece.split_at(word.len()).1]),
                None => respelt.push_str(piece),
            }
        }
        respelt
    }

    fn of_option(self, word: &str) -> Option<String> {
        let name = word.trim_matches('`');
        let is_marked = name.len() < word.len() || name.contains(char::is_uppercase);
        if !is_marked || (name != TO_APPLY && !NAMES.split(' ').any(|known| known == name)) {
            return None;
        }
        Some(match self {
            Self::CamelCase => format!("`{name}`"),
            Self::SnakeCase => format!("`{}`", separated(name, '_')),
            Self::Flags if name == TO_APPLY => format!("the {name} of --objects -o json"),
            Self::Flags => format!("--{}", separated(name, '-')),
        })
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
