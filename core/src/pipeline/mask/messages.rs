//! The server's messages. A value that is quoted as it stands gets a mask. From the first sign of
//! one in any other form, the rest of the message is withheld.

use super::encoded::any_decoded;
use super::known::KnownValues;
use super::masks::Masks;
use super::names::is_random_word;
use super::secrets::DiffSecrets;
use super::text::{credentials_in, holds_a_secret, replace_ranges};
use crate::model::Quotation;
use crate::model::value::Value;
use crate::report::{Code, Diagnostic, MASKED};

pub const WITHHELD: &str = "(the rest is withheld, as it may quote a secret)";

const HOW_TO_SEE_IT: &str = "Set `revealSecrets` to see the whole message.";

/// How a Secret's data starts, in JSON, in YAML or as Go prints it, with the backslashes taken out.
const DATA_KEYS: [&str; 4] = ["data\":", "Data\":", "data:", "Data:"];

/// What a text has before a value that it quotes.
const BEFORE_A_VALUE: [char; 5] = ['"', '\'', ' ', ':', '='];

impl DiffSecrets<'_> {
    /// Cleans the diagnostics of one resource, or with no `masks` those that belong to none.
    pub fn clean(&self, masks: Option<&Masks<'_>>, diagnostics: &mut [Diagnostic]) {
        if self.settings.masks().is_none() {
            return;
        }
        for diagnostic in diagnostics.iter_mut().filter(|it| quotes_the_server(it)) {
            let start = own_words(diagnostic);
            self.clean_from(start, masks, diagnostic);
        }
    }

    /// Adds what the server would say to a message of ours, cleaned as its real words are. It is
    /// withheld whole if it was computed from a value that a message could not show.
    fn add_quotation(
        &self,
        masks: Option<&Masks<'_>>,
        diagnostic: &mut Diagnostic,
        quotation: &Quotation<'_>,
    ) {
        let start = diagnostic.message.len();
        if self.settings.masks().is_none() {
            diagnostic.message.extend([": ", &quotation.text]);
            return;
        }
        let (known, has_secrets) = self.known_for(masks, diagnostic);
        let is_secret = |source: &Value<'_>| {
            let text = source.as_str().map_or_else(|| source.to_text(), Into::into);
            // Params may have something to hide where the resource itself has nothing.
            let is_of_params = diagnostic.policy.is_some()
                && !self
                    .values_of_params()
                    .find_common(&text, &BEFORE_A_VALUE)
                    .is_empty();
            is_of_params || cleaned(&text, &known, has_secrets).0 != text
        };
        if quotation.sources.iter().any(is_secret) {
            diagnostic.message.extend([": ", WITHHELD]);
            say_how_to_see_it(diagnostic);
        } else {
            diagnostic.message.extend([": ", &quotation.text]);
            self.clean_from(start, masks, diagnostic);
        }
    }

    /// A diagnostic with its quotation, fit to be shown.
    pub fn cleaned(
        &self,
        masks: Option<&Masks<'_>>,
        mut diagnostic: Diagnostic,
        quotation: Option<&Quotation<'_>>,
    ) -> Diagnostic {
        self.clean(masks, std::slice::from_mut(&mut diagnostic));
        if let Some(quotation) = quotation {
            self.add_quotation(masks, &mut diagnostic, quotation);
        }
        diagnostic
    }

    /// The values that a diagnostic may quote, and whether its object may have any to hide.
    fn known_for<'s>(
        &'s self,
        masks: Option<&'s Masks<'_>>,
        diagnostic: &Diagnostic,
    ) -> (Vec<&'s KnownValues>, bool) {
        let mut known = vec![self.values()];
        known.extend(masks.map(Masks::hidden_values));
        known.extend(diagnostic.policy.is_some().then(|| self.values_of_params()));
        (known, masks.is_none_or(|masks| !masks.is_empty()))
    }

    /// Cleans a message from a byte offset on.
    fn clean_from(&self, start: usize, masks: Option<&Masks<'_>>, diagnostic: &mut Diagnostic) {
        let (known, has_secrets) = self.known_for(masks, diagnostic);
        let (ours, said) = diagnostic.message.split_at(start);
        let (shown, is_cut) = cleaned(said, &known, has_secrets);
        diagnostic.message = format!("{ours}{shown}");
        if is_cut {
            say_how_to_see_it(diagnostic);
        }
    }

    /// The values of a manifest that could not be read are not known, so nothing shows that a
    /// message which may be about it is clean.
    pub fn withhold(&self, diagnostics: &mut [Diagnostic]) {
        for diagnostic in diagnostics
            .iter_mut()
            .filter(|_| self.settings.masks().is_some())
        {
            diagnostic.message = "the server's message is withheld: it may quote a Secret in a \
                                  manifest that could not be read"
                .into();
            diagnostic.set_help(HOW_TO_SEE_IT.into());
        }
    }
}

fn say_how_to_see_it(diagnostic: &mut Diagnostic) {
    if let Some(help) = &diagnostic.help {
        diagnostic.set_help(format!("{help} {HOW_TO_SEE_IT}"));
    }
}

/// A note on a schema or a list that could not be fetched may end in the reply too.
fn quotes_the_server(diagnostic: &Diagnostic) -> bool {
    use Code::*;
    match diagnostic.code {
        ServerWarning | DryRunRejected | RequestFailed => true,
        // These quote names and policies' messages, as the server would.
        AdmissionDenied | AdmissionWarning => true,
        MissingSchema | DeletionsUnknown => diagnostic.message.contains("(status "),
        _ => false,
    }
}

/// The length of what comes before the server's words, such as "the server refused the dry run".
fn own_words(diagnostic: &Diagnostic) -> usize {
    use Code::*;
    let is_all_quoted = matches!(
        diagnostic.code,
        ServerWarning | AdmissionDenied | AdmissionWarning
    );
    match diagnostic.message.find(": ") {
        Some(colon) if !is_all_quoted => colon,
        _ => 0,
    }
}

/// A message that is fit to be shown, and whether its end was withheld. It `has_secrets` if it is
/// about an object with something to hide, or may be.
pub(super) fn cleaned(message: &str, known: &[&KnownValues], has_secrets: bool) -> (String, bool) {
    let mut ranges = credentials_in(message);
    for values in known {
        ranges.extend(values.find(message));
        if has_secrets {
            ranges.extend(values.find_common(message, &BEFORE_A_VALUE));
        }
    }
    ranges.retain(|range| {
        !is_a_name(
            message.split_at(range.start).0,
            message.split_at(range.end).1,
        )
    });
    let masked = replace_ranges(message, ranges, |_, _| MASKED.into());

    let fragments = known
        .iter()
        .filter_map(|values| values.first_fragment(&masked));
    let may_quote_data = has_secrets || masked.contains("ecret");
    let data = may_quote_data.then(|| start_of_data(&masked)).flatten();
    let encoded = start_of_encoded(&masked, known, has_secrets);
    let Some(first) = fragments.chain(data).chain(encoded).min() else {
        return (masked, false);
    };
    // A fragment may be the end of a word that is all secret.
    let shown = masked
        .split_at(first)
        .0
        .trim_end_matches(|it: char| !it.is_whitespace());
    (format!("{shown}{WITHHELD}"), true)
}

/// Whether a value stands where a message names what it is about. A mask there would garble the
/// message, and let a reader guess the value.
fn is_a_name(before: &str, after: &str) -> bool {
    (before.ends_with("namespace \"") && after.starts_with('"'))
        || after.starts_with("\" is forbidden")
        || after.starts_with("\" is invalid")
        || (before.ends_with("data[") && after.starts_with(']'))
        || before.ends_with(".data.")
}

/// Where a message starts to print a Secret's data, or bytes as numbers.
fn start_of_data(message: &str) -> Option<usize> {
    let is_data = |(at, _): &(usize, &str)| {
        let (before, rest) = message.split_at(at.saturating_sub(1));
        let key: String = rest.chars().filter(|it| *it != '\\').take(10).collect();
        let value = DATA_KEYS.iter().find_map(|it| key.strip_prefix(it));
        // `data: Forbidden` is a field and a reason.
        let is_map = value.is_some_and(|it| {
            it.trim_start_matches(' ')
                .starts_with(['{', 'm', 'n', '\n', '\r'])
        });
        is_map && !before.ends_with("meta")
    };
    let data = message
        .match_indices("ata")
        .filter(|(at, _)| message.is_char_boundary(at.saturating_sub(1)))
        .find(is_data);
    let is_numbers = |(at, _): &(usize, &str)| {
        let words = message.split_at(at + 1).1.splitn(4, ' ').take(3);
        words
            .filter(|it| it.len() <= 3 && it.parse::<u8>().is_ok())
            .count()
            == 3
    };
    let numbers = message.match_indices('[').find(is_numbers);
    let bytes = ["[]byte{", "[]uint8{"]
        .into_iter()
        .filter_map(|it| message.find(it));
    bytes
        .chain(data.map(|(at, _)| at - 1))
        .chain(numbers.map(|(at, _)| at))
        .min()
}

/// Where the first word starts that may be a secret in base64, in hex or as an exponent.
fn start_of_encoded(message: &str, known: &[&KnownValues], has_secrets: bool) -> Option<usize> {
    let is_secret = |decoded: &str| {
        holds_a_secret(decoded)
            || known
                .iter()
                .any(|it| it.first_fragment(decoded).is_some() || it.is_one(decoded))
    };
    let is_unreadable = |word: &str| {
        let mut runs = word.split(|it: char| !it.is_ascii_alphanumeric());
        word.contains("e+")
            || (!word.contains("sha256:") && runs.any(|it| it.len() >= 16 && is_random_word(it)))
    };
    let mut offset = 0;
    for word in message.split_inclusive(char::is_whitespace) {
        if (has_secrets && is_unreadable(word)) || any_decoded(word, &is_secret) {
            return Some(offset);
        }
        offset += word.len();
    }
    None
}
