//! The forms that strings must have. Most are from apimachinery's `util/validation`.

use super::address::{Address, Cidr};
use super::time;

pub struct Format {
    /// This ends the sentence "is not".
    pub name: &'static str,
    pub help: &'static str,
    pub accepts: fn(&str) -> bool,
}

/// Whether a text has only letters, digits and some punctuation.
pub fn is_made_of(text: &str, punctuation: &[u8]) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(&byte))
}

/// Whether a text has only letters, digits and some punctuation, with none of that at its ends.
fn is_word(text: &str, punctuation: &[u8]) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(alphanumeric) && text.ends_with(alphanumeric) && is_made_of(text, punctuation)
}

fn is_lower_word(text: &str, punctuation: &[u8]) -> bool {
    is_word(text, punctuation) && !text.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// `IsDNS1123Label`
pub static DNS_LABEL: &Format = &Format {
    name: "a DNS label",
    help: "Use up to 63 lower-case letters, digits and dashes, with no dash at either end.",
    accepts: is_dns_label,
};

pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_lower_word(text, b"-")
}

/// `IsDNS1035Label`
pub static DNS_1035_LABEL: &Format = &Format {
    name: "a DNS label that starts with a letter",
    help: "Use up to 63 lower-case letters, digits and dashes, from a letter to a letter or digit.",
    accepts: is_dns_1035_label,
};

fn is_dns_1035_label(text: &str) -> bool {
    is_dns_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase())
}

pub static KIND: &Format = &Format {
    name: "the name of a kind",
    help: "Use up to 63 letters, digits and dashes, from a letter to a letter or digit.",
    accepts: |text| is_dns_1035_label(&text.to_lowercase()),
};

const SUBDOMAIN_HELP: &str = "Use up to 253 lower-case letters, digits, dashes and dots, with a \
    letter or digit at each end and beside each dot.";

/// `IsDNS1123Subdomain`
pub static DNS_SUBDOMAIN: &Format = &Format {
    name: "a DNS subdomain",
    help: SUBDOMAIN_HELP,
    accepts: is_dns_subdomain,
};

pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|part| is_lower_word(part, b"-"))
}

/// `IsDNS1123SubdomainWithUnderscore`
pub static SEARCH_DOMAIN: &Format = &Format {
    name: "a search domain",
    help: SUBDOMAIN_HELP,
    accepts: |text| {
        let is_part = |part: &str| is_lower_word(part.strip_prefix('_').unwrap_or(part), b"-_");
        text.len() <= 253 && text.split('.').all(is_part)
    },
};

/// `IsDNS1123Subdomain`, or `IsWildcardDNS1123Subdomain`.
pub static HOST: &Format = &Format {
    name: "a host name",
    help: "Use a lower-case DNS name with no scheme, port or path. Only its first part may be *.",
    accepts: |text| text.len() <= 253 && is_dns_subdomain(text.strip_prefix("*.").unwrap_or(text)),
};

/// `IsFullyQualifiedName`
pub static FULLY_QUALIFIED_NAME: &Format = &Format {
    name: "a DNS name of three parts or more",
    help: "Write it in lower case, like policy.example.com.",
    accepts: |text| is_dns_subdomain(text) && text.split('.').count() >= 3,
};

/// `IsFullyQualifiedDomainName`
pub static DOMAIN: &Format = &Format {
    name: "a DNS name of two parts or more",
    help: "Write it in lower case, like example.com.",
    accepts: |text| is_domain(text.strip_suffix('.').unwrap_or(text)),
};

fn is_domain(text: &str) -> bool {
    text.len() <= 253 && text.contains('.') && text.split('.').all(is_dns_label)
}

const QUALIFIED_NAME_HELP: &str = "Use up to 63 letters, digits, dashes, underscores and dots, \
    with a letter or digit at each end. A DNS subdomain and a slash may go before that.";

/// `IsQualifiedName`
pub static QUALIFIED_NAME: &Format = &Format {
    name: "a qualified name",
    help: QUALIFIED_NAME_HELP,
    accepts: is_qualified_name,
};

pub fn is_qualified_name(text: &str) -> bool {
    let is_name = |name: &str| name.len() <= 63 && is_word(name, b"-_.");
    match text.split_once('/') {
        Some((prefix, name)) => is_dns_subdomain(prefix) && is_name(name),
        None => is_name(text),
    }
}

/// `IsQualifiedName` of the text in lower case.
pub static QUALIFIED_NAME_IN_ANY_CASE: &Format = &Format {
    name: "a qualified name",
    help: QUALIFIED_NAME_HELP,
    accepts: |text| is_qualified_name(text) || is_qualified_name(&text.to_lowercase()),
};

/// `IsValidLabelValue`
pub static LABEL_VALUE: &Format = &Format {
    name: "a label value",
    help: "Use up to 63 letters, digits, dashes, underscores and dots, with a letter or digit at \
           each end.",
    accepts: |text| text.is_empty() || (text.len() <= 63 && is_word(text, b"-_.")),
};

/// `IsValidPortName`
pub static PORT_NAME: &Format = &Format {
    name: "a port name",
    help: "Use up to 15 lower-case letters, digits and single dashes, with at least one letter. \
           Write a port's number without quotes.",
    accepts: |text| {
        let has_letter = text.bytes().any(|byte| byte.is_ascii_lowercase());
        text.len() <= 15 && is_lower_word(text, b"-") && has_letter && !text.contains("--")
    },
};

/// `IsConfigMapKey`
pub static CONFIG_KEY: &Format = &Format {
    name: "a plain file name",
    help: "Use up to 253 letters, digits, dashes, underscores and dots.",
    accepts: |text| text.len() <= 253 && is_file_name(text),
};

fn is_file_name(text: &str) -> bool {
    !text.is_empty() && is_made_of(text, b"-_.") && text != "." && !text.starts_with("..")
}

/// `IsEnvVarName`
pub static STRICT_ENV_NAME: &Format = &Format {
    name: "a variable name that this release allows",
    help: "Use letters, digits, dashes, underscores and dots, and do not start with a digit.",
    accepts: |text| is_file_name(text) && !text.starts_with(|c: char| c.is_ascii_digit()),
};

/// `IsRelaxedEnvVarName`
pub static ENV_NAME: &Format = &Format {
    name: "a variable name",
    help: "Use printable ASCII characters other than =.",
    accepts: |text| {
        text.bytes()
            .all(|byte| (b' '..=b'~').contains(&byte) && byte != b'=')
    },
};

/// `IsCIdentifier`
pub static IDENTIFIER: &Format = &Format {
    name: "an identifier",
    help: "Use letters, digits and underscores, and do not start with a digit.",
    accepts: is_identifier,
};

pub fn is_identifier(text: &str) -> bool {
    is_made_of(text, b"_") && text.starts_with(|c: char| !c.is_ascii_digit())
}

/// `IsHTTPHeaderName`
pub static HEADER_NAME: &Format = &Format {
    name: "the name of an HTTP header",
    help: "Use letters, digits and dashes.",
    accepts: |text| !text.is_empty() && is_made_of(text, b"-"),
};

/// `IsValidPathSegmentName`
pub static PATH_SEGMENT: &Format = &Format {
    name: "a name that fits in a URL",
    help: "Leave out / and %, and use neither . nor .. alone.",
    accepts: |text| !matches!(text, "." | "..") && !text.contains(['/', '%']),
};

/// `IsDomainPrefixedPath`
pub static DOMAIN_AND_PATH: &Format = &Format {
    name: "a domain with a path",
    help: "Write it like example.com/controller.",
    accepts: |text| {
        text.split_once('/').is_some_and(|(domain, path)| {
            is_dns_subdomain(domain) && !path.is_empty() && is_made_of(path, b"/-._~%!$&'()*+,;=:")
        })
    },
};

/// `ValidateSignerName`
pub static SIGNER_NAME: &Format = &Format {
    name: "a signer's name",
    help: "Write it like example.com/signer.",
    accepts: |text| {
        text.split_once('/').is_some_and(|(domain, path)| {
            text.len() <= 571 && is_domain(domain) && path.split('.').all(is_dns_subdomain)
        })
    },
};

/// `ParseGroupVersion`
pub static API_VERSION: &Format = &Format {
    name: "an API version",
    help: "Write it like apps/v1.",
    accepts: |text| text.matches('/').count() <= 1,
};

/// `ValidateCSIDriverName`
pub static DRIVER_NAME: &Format = &Format {
    name: "a driver's name",
    help: "Use a DNS name of up to 63 characters.",
    accepts: |text| text.len() <= 63 && is_dns_subdomain(&text.to_lowercase()),
};

/// `IsValidSysctlName`
pub static SYSCTL_NAME: &Format = &Format {
    name: "the name of a sysctl",
    help: "Write it in lower case, like net.core.somaxconn.",
    accepts: |text| text.len() <= 253 && text.split(['.', '/']).all(|it| is_lower_word(it, b"-_")),
};

/// The names that `validateISCSIVolumeSource` allows.
pub static ISCSI_NAME: &Format = &Format {
    name: "an iSCSI name",
    help: "Write it like iqn.2001-04.com.example:storage, or in the eui or naa form.",
    accepts: |text| match text.get(..3) {
        Some("iqn") => text.rsplit_once(':').is_some_and(|(authority, name)| {
            authority.contains("iqn.") && !name.contains([',', ';', '*', '&', '$', '|', ' '])
        }),
        Some("eui") => text.chars().count() == 20,
        Some("naa") => text.chars().count() == 36,
        _ => false,
    },
};

pub static ABSOLUTE_PATH: &Format = &Format {
    name: "an absolute path",
    help: "Start it with a slash.",
    accepts: |text| text.starts_with('/'),
};

/// `validatePathNoBacksteps`
pub static DESCENDING_PATH: &Format = &Format {
    name: "a path that only leads down",
    help: "Leave out each .. step.",
    accepts: descends,
};

fn descends(path: &str) -> bool {
    path.split('/').all(|step| step != "..")
}

const RELATIVE_PATH_HELP: &str = "Start it with neither / nor .., and leave out each .. step.";

/// `validateLocalDescendingPath`
pub static RELATIVE_PATH: &Format = &Format {
    name: "a relative path that only leads down",
    help: RELATIVE_PATH_HELP,
    accepts: |text| descends(text) && !text.starts_with('/'),
};

/// `ValidateLocalNonReservedPath`
pub static PATH_IN_VOLUME: &Format = &Format {
    name: "a path inside the volume",
    help: RELATIVE_PATH_HELP,
    accepts: |text| descends(text) && !text.starts_with('/') && !text.starts_with(".."),
};

/// `IsValidIPForLegacyField`
pub static IP: &Format = &Format {
    name: "an IP address",
    help: "Write it like 192.0.2.1 or 2001:db8::1.",
    accepts: |text| Address::parse(text).is_some(),
};

/// The same under the feature gate StrictIPCIDRValidation.
pub static STRICT_IP: &Format = &Format {
    name: "an unambiguous IP address",
    help: "Write it like 192.0.2.1 or 2001:db8::1, with no leading zeros and no IPv4 inside IPv6.",
    accepts: |text| Address::parse(text).is_some_and(|address| !address.is_ambiguous),
};

/// `ValidateEndpointIP`, for what is an address at all.
pub static ROUTABLE_IP: &Format = &Format {
    name: "an address that other hosts can reach",
    help: "Use none that is unspecified, loopback or link-local.",
    accepts: |text| Address::parse(text).is_none_or(|address| !address.is_special()),
};

/// `IsValidCIDRForLegacyField`
pub static CIDR: &Format = &Format {
    name: "a CIDR range",
    help: "Write it like 192.0.2.0/24 or 2001:db8::/64.",
    accepts: |text| Cidr::parse(text).is_some(),
};

/// The same under the feature gate StrictIPCIDRValidation.
pub static STRICT_CIDR: &Format = &Format {
    name: "an unambiguous CIDR range",
    help: "Write it like 192.0.2.0/24, with no leading zeros and no bits set past the prefix.",
    accepts: |text| Cidr::parse(text).is_some_and(|range| !range.is_ambiguous()),
};

/// Whether a text is not empty and has only digits.
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `IsUUID` of kube-openapi's `strfmt`, to which each dash is optional.
pub fn is_uuid(text: &str) -> bool {
    let mut rest = text;
    for length in [8, 4, 4, 4, 12] {
        if length != 8 {
            rest = rest.strip_prefix('-').unwrap_or(rest);
        }
        match rest.split_at_checked(length) {
            Some((group, after)) if group.bytes().all(|it| it.is_ascii_hexdigit()) => rest = after,
            _ => return false,
        }
    }
    rest.is_empty()
}

/// `IsBase64`, which refuses an empty text.
pub fn is_base64(text: &str) -> bool {
    let digits = text.trim_end_matches('=');
    let is_padded = text.len().is_multiple_of(4) && text.len() - digits.len() <= 2;
    !text.is_empty() && is_padded && is_made_of(digits, b"+/")
}

/// `IsDate`
pub fn is_date(text: &str) -> bool {
    text.len() == 10 && time::parse(&format!("{text}T00:00:00Z")).is_some()
}

/// `IsDateTime`, which looks no further than a second letter T, and takes any character for the
/// point before a fraction.
pub fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    let date = parts.next().unwrap_or("");
    let (clock, rest) = parts
        .next()
        .and_then(|it| it.split_at_checked(8))
        .unwrap_or_default();
    let is_offset = |zone: &str| match zone.as_bytes() {
        [b'+' | b'-', a, b, b':', c, d] => [a, b, c, d].iter().all(|it| it.is_ascii_digit()),
        _ => false,
    };
    let before_offset = rest.split_at_checked(rest.len().saturating_sub(6));
    let before_offset = before_offset.filter(|it| is_offset(it.1)).map(|it| it.0);
    let Some(fraction) = rest.strip_suffix(['Z', 'z']).or(before_offset) else {
        return false;
    };
    let mut fraction = fraction.chars();
    let has_valid_fraction = fraction.next().is_none() || is_digits(fraction.as_str());
    has_valid_fraction && is_date(date) && time::parse(&format!("{date}T{clock}Z")).is_some()
}
