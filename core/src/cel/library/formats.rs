//! The named formats of strings: `library.Format`.

use super::Library;
use super::url;
use crate::cel::Evaluator;
use crate::cel::value::CelValue::{self, *};
use crate::cel::value::{self, NO_OVERLOAD, Outcome};
use crate::model::formats::{self, DNS_1035_LABEL, DNS_LABEL, DNS_SUBDOMAIN, LABEL_VALUE};
use crate::model::value::Value;

pub const LIBRARY: Library = Library {
    since: 31,
    functions: ".validate format.named format.dns1123Label format.dns1123Subdomain \
                format.dns1035Label format.qualifiedName format.dns1123LabelPrefix \
                format.dns1123SubdomainPrefix format.dns1035LabelPrefix format.labelValue \
                format.uri format.uuid format.byte format.date format.datetime",
    call,
};

fn call<'a>(evaluator: &Evaluator<'a>, name: &str, arguments: &[CelValue<'a>]) -> Outcome<'a> {
    match (name, arguments) {
        ("format.named", [Str(name)]) => evaluator.optional(named(name)),
        (".validate", [Format(format), Str(text)]) => {
            // The server's wording of what is wrong differs between its versions.
            let problems = List(value::List::Data(&[Value::Unknown], None));
            evaluator.optional((!accepts(format, text)?).then_some(problems))
        }
        (_, []) => name
            .strip_prefix("format.")
            .and_then(named)
            .ok_or(NO_OVERLOAD),
        _ => Err(NO_OVERLOAD),
    }
}

fn named(name: &str) -> Option<CelValue<'static>> {
    let functions = LIBRARY.functions.split(' ');
    let mut formats = functions.filter_map(|it| it.strip_prefix("format."));
    formats
        .find(|it| *it == name && name != "named")
        .map(Format)
}

fn accepts(format: &str, text: &str) -> Outcome<'static, bool> {
    if let Some(format) = format.strip_suffix("Prefix") {
        // `maskTrailingDash` replaces the dash together with the byte before it.
        let start = text
            .strip_suffix('-')
            .and_then(|it| it.get(..it.len().checked_sub(1)?));
        return accepts(
            format,
            &start.map_or(text.into(), |start| [start, "a"].concat()),
        );
    }
    Ok(match format {
        "dns1123Label" => (DNS_LABEL.accepts)(text),
        "dns1123Subdomain" => (DNS_SUBDOMAIN.accepts)(text),
        "dns1035Label" => (DNS_1035_LABEL.accepts)(text),
        "qualifiedName" => formats::is_qualified_name(text),
        "labelValue" => (LABEL_VALUE.accepts)(text),
        "uri" => url::is_request_uri(text)?,
        "uuid" => formats::is_uuid(text),
        "byte" => formats::is_base64(text),
        "date" => formats::is_date(text),
        _ => formats::is_date_time(text),
    })
}
