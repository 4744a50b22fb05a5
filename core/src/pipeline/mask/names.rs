//! Whether a name says that its value is a credential, and whether a value could be one.

/// What a key, variable, flag or parameter says of its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hint {
    None,
    /// It may as well be the name of a Secret or of its key, as under `secret` or `passwordKey`.
    Ambiguous,
    Credential,
}

/// A word that ends in one of these is about a password, as `pgpassword` is.
const PASSWORD_ENDINGS: &str = "password passwords passwd passphrase requirepass masterauth apikey \
    apikeys secretkey accesskey privatekey clientsecret";
const AMBIGUOUS_WORDS: &str = "key keys secret secrets token tokens credential credentials creds \
    auth authorization pass pwd pw salt pat psk cookie";
/// So is a word that ends in one of these, as `authkey` and `storepass` do.
const AMBIGUOUS_ENDINGS: [&str; 5] = ["key", "pass", "pwd", "secret", "token"];
const ORDINARY_WORDS: &str = "bypass compass highpass lowpass multipass proxypass";
/// Before `key` or `secret`, these leave no doubt.
const QUALIFIERS: &str = "access account api app client cookie encryption hmac jwt license master \
    private secret session shared signing";
/// Before `secret`, these make it a Secret's name.
const REFERENCE_QUALIFIERS: &str = "tls ssl pull cert ca password token credentials k8s";
/// After a credential's word, these make the value a fact about it, as in `passwordFile`.
const DESCRIBING_WORDS: &str = "algorithm annotations audience class command dir directory \
    enabled encryption endpoint env expiration expiry field file filename files format header id \
    issuer kind label labels length lifetime location method mode name names namespace path \
    pattern policy prefix provider ref regex size source timeout ttl type uri url user username \
    version conf ini js json lua properties py sh sql toml tpl xml yaml yml";
const BOOLEANS: &str = "true false yes no on off none null nil enabled disabled";

fn is_among(word: &str, words: &str) -> bool {
    let mut words = words.as_bytes().split(|byte| *byte == b' ');
    words.any(|it| it.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether a text has a part of any word that is about a credential. Most texts have none, and need
/// no closer look.
pub fn may_name_a_credential(text: &str) -> bool {
    let bytes = text.as_bytes();
    bytes
        .iter()
        .zip(bytes.iter().skip(1))
        .enumerate()
        .any(|(at, (first, second))| {
            let stem = match [first | 0x20, second | 0x20] {
                [b'a', b'u'] => "auth",
                [b'c', b'r'] => "cre", // Both `secret` and `credential` have it.
                [b'c', b'o'] => "cookie",
                [b'k', b'e'] => "key",
                // A personal access token, and no path.
                [b'p', b'a'] if !bytes.get(at + 3).is_some_and(u8::is_ascii_alphabetic) => "pat",
                [b'p', b'a'] => "pass",
                [b'p', b's'] => "psk",
                [b'p', b'w'] => "pw",
                [b's', b'a'] => "salt",
                [b't', b'o'] => "token",
                _ => return false,
            };
            let part = bytes.get(at..at + stem.len());
            part.is_some_and(|it| it.eq_ignore_ascii_case(stem.as_bytes()))
        })
}

/// The words of a name in lower case, whether it is `dbPassword`, `DB_PASSWORD2` or `db.password`.
fn words_of(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.as_bytes().split(|byte| !byte.is_ascii_alphabetic()) {
        let in_one_word = |a: &u8, b: &u8| a.is_ascii_uppercase() || b.is_ascii_lowercase();
        for word in part.chunk_by(in_one_word) {
            words.push(String::from_utf8_lossy(word).to_ascii_lowercase());
        }
    }
    words
}

impl Hint {
    pub fn of(name: &str) -> Self {
        if !may_name_a_credential(name) {
            return Self::None;
        }
        // The prefix of a label or an annotation is a domain, or says that this is a checksum.
        let (prefix, name) = name.rsplit_once('/').unwrap_or(("", name));
        let words = words_of(name);
        let is_password = |word: &str| {
            let mut endings = PASSWORD_ENDINGS.as_bytes().split(|byte| *byte == b' ');
            endings.any(|it| word.as_bytes().ends_with(it))
        };
        let is_about_one = |word: &String| {
            may_name_a_credential(word)
                && !is_among(word, ORDINARY_WORDS)
                && (is_password(word)
                    || is_among(word, AMBIGUOUS_WORDS)
                    || AMBIGUOUS_ENDINGS.iter().any(|it| word.ends_with(it)))
        };
        let Some((before, [word, after @ ..])) = words
            .iter()
            .rposition(is_about_one)
            .map(|at| words.split_at(at))
        else {
            return Self::None;
        };
        let qualifier = before.last().map_or("", String::as_str);
        let is_variable = !name.contains(char::is_lowercase);
        // Vault's `SECRET_ID` and `TOKEN_ID` are the credentials themselves.
        if is_variable && after == ["id"] && is_among(word, "secret token") {
            return Self::Ambiguous;
        }
        if prefix.starts_with("checksum")
            || after.iter().any(|it| is_among(it, DESCRIBING_WORDS))
            || before
                .iter()
                .any(|it| is_among(it, "existing public checksum"))
        {
            return Self::None;
        }
        let is_certain = match word.as_str() {
            word if is_password(word) => true,
            _ if !after.is_empty() && !is_variable => false,
            // `secretKey` after a password is which key of a Secret holds it.
            "key" | "keys" => {
                is_among(qualifier, QUALIFIERS) && !before.iter().any(|it| is_password(it))
            }
            "secret" if is_variable => !is_among(qualifier, REFERENCE_QUALIFIERS),
            "secret" => is_among(qualifier, QUALIFIERS),
            word if word.ends_with("pass") || word.ends_with("pwd") || word == "pw" => {
                after.is_empty()
            }
            word => word.ends_with("token"),
        };
        if is_certain {
            Self::Credential
        } else {
            Self::Ambiguous
        }
    }

    /// What the `path` of a JSON patch says of its `value`. It does not show the target's kind, nor
    /// the name of a variable.
    pub fn of_pointer(pointer: &str) -> Self {
        if pointer.starts_with("/stringData/") {
            Self::Credential
        } else if pointer.starts_with("/data/") || pointer.ends_with("/value") {
            Self::of(pointer).max(Self::Ambiguous)
        } else {
            Self::of(pointer)
        }
    }

    /// Whether a value under a name with this hint is a credential.
    pub fn is_credential(self, value: &str) -> bool {
        match self {
            Self::None => false,
            Self::Ambiguous => looks_random(value) && !is_harmless(value),
            Self::Credential => !is_harmless(value),
        }
    }
}

/// Whether a value is no credential whatever it is called: a boolean, a duration, a path, a URL or a
/// reference to a variable. The password in a URL is found apart from this.
pub fn is_harmless(value: &str) -> bool {
    let value = value.trim();
    let is_address = value.starts_with('/') || value.contains("://");
    value.is_empty()
        || (value.len() <= 8 && is_among(value, BOOLEANS))
        || (value.len() < 4 && value.bytes().all(|byte| byte.is_ascii_digit()))
        || is_duration(value)
        || is_reference(value)
        || (is_address && !value.contains(char::is_whitespace) && !looks_random(value))
}

fn is_duration(value: &str) -> bool {
    let mut units = value.split(|it: char| it.is_ascii_digit() || it == '.');
    value.len() <= 10
        && value.starts_with(|it: char| it.is_ascii_digit())
        && value.ends_with(char::is_alphabetic)
        && units.all(|unit| ["", "ns", "us", "ms", "s", "m", "h", "d", "w", "y"].contains(&unit))
}

/// `$(NAME)`, `${NAME}`, `$NAME`, a tag such as `!secret name`, or a template's `{{ … }}`.
fn is_reference(value: &str) -> bool {
    let between = |start, end| value.strip_prefix(start)?.strip_suffix(end);
    let has_default = |name: &str| name.contains([':', '=', '-']) && !name.ends_with(['-', '=']);
    let is_name = |name: &str| {
        !name.contains(char::is_lowercase)
            && name
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || it == b'_')
            || name.bytes().all(|it| it.is_ascii_lowercase() || it == b'_')
    };
    between("$(", ")").or(between("{{", "}}")).is_some()
        || between("${", "}").is_some_and(|name| !has_default(name))
        || value.strip_prefix('$').is_some_and(is_name)
        || ["!env_var ", "!secret "]
            .iter()
            .any(|tag| value.strip_prefix(tag).is_some_and(is_name))
}

/// Whether some part of a value is neither a word, a short number nor the hash in a generated name.
pub fn looks_random(value: &str) -> bool {
    value
        .split(|it: char| !it.is_ascii_alphanumeric())
        .any(is_random_word)
}

pub fn is_random_word(word: &str) -> bool {
    let count = |test: fn(&u8) -> bool| word.bytes().filter(test).count();
    let (digits, capitals) = (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase));
    let lower_case = word.len() - digits - capitals;
    let runs = word
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let is_name_hash =
        word.len() == 10 && capitals == 0 && !word.contains(['a', 'e', 'i', 'o', 'u']);
    match digits {
        _ if word.len() < 6 || (is_name_hash && lower_case > 0) => false,
        // camelCase has few capitals, and a word in one case is short.
        0 if capitals > 0 && lower_case > 0 => capitals * 3 > word.len(),
        0 => word.len() >= 20,
        // As in `sha256`, `oauth2` and `v1beta1`.
        _ => digits > 3 || runs.count() > 4 || word.len() > 12 || (capitals > 0 && lower_case > 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_passes_every_word_that_counts() {
        for word in PASSWORD_ENDINGS
            .split(' ')
            .chain(AMBIGUOUS_WORDS.split(' '))
        {
            assert!(may_name_a_credential(&word.to_uppercase()), "{word}");
        }
        assert!(!may_name_a_credential("containerPort"));
    }

    #[test]
    fn a_name_and_its_value_decide_together() {
        for (name, value) in [
            ("DB_PASSWORD", "postgres"),
            ("PGPASSWORD", "x y"),
            ("auth.password", "1234"),
            ("DB_PASSWORD_PROD", "letmein"),
            ("password", "${UNSET:-letmein}"),
            ("password", "$2a$10$N9qo8uLOickgx2ZMRZoMye"),
            ("--client-secret", "letmein"),
            ("AWS_SECRET_ACCESS_KEY", "/JalrXUtnFEMI/K7MDENG"),
            ("SECRET_KEY_BASE", "letmein"),
            ("WEBHOOK_SECRET", "letmein"),
            ("APIKey", "letmein"),
            ("example.com/token", "letmein"),
            ("SMTP_PASS", "letmein"),
            ("DBPASS", "letmein"),
            ("-storepass", "letmein"),
            ("TS_AUTHKEY", "Zq7newPassw0rd"),
            ("GITHUB_PAT", "Zq7newPassw0rd"),
            ("VAULT_SECRET_ID", "Zq7newPassw0rd"),
            ("RABBITMQ_ERLANG_COOKIE", "Zq7newPassw0rd"),
            ("secret", "Zq7newPassw0rd"),
            ("STRIPE_KEY", "sk_live_4eC39HqLyjWD"),
        ] {
            assert!(Hint::of(name).is_credential(value), "{name}: {value}");
        }
        for (name, value) in [
            ("existingSecret", "Zq7newPassw0rd"),
            ("secretName", "db"),
            ("secret", "db-credentials-97t26c544m"),
            ("TLS_SECRET", "webhook-tls"),
            ("passwordKey", "admin-password"),
            ("passwordSecretKey", "admin-password"),
            ("topologyKey", "topology.kubernetes.io/zone"),
            ("DB_PASSWORD_FILE", "password.txt"),
            ("ALLOW_EMPTY_PASSWORD", "yes"),
            ("password", "$(DB_PASSWORD)"),
            ("api_key", "!env_var SONARR_API_KEY"),
            ("token", "1h30m"),
            ("token", "https://login.example.com/oauth2/token"),
            ("max_tokens", "4096"),
            ("checksum/secret", "9f86d081884c7d659a2feaa0c55ad015"),
            ("keycloak", "Zq7newPassw0rd"),
            ("CACHE_BYPASS", "always"),
            ("AWS_ACCESS_KEY_ID", "AKIAIOSFODNN7EXAMPLE"),
            ("path", "Zq7newPassw0rd"),
        ] {
            assert!(!Hint::of(name).is_credential(value), "{name}: {value}");
        }
    }
}
