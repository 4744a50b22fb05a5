//! Decodes a release Secret into the release and its manifests.

use std::io::Read;

use super::release_cache::{CachedRelease, ReleaseCache};
use crate::input::cache::CachedText;
use crate::input::read::{Contents, Role, read_cached_texts, read_values};
use crate::limits::{MAX_ALIAS_VALUES, MAX_RELEASE_BYTES, VALUES_PER_BYTE};
use crate::model::budget::values_in;
use crate::model::bytes::decode_bytes;
use crate::model::value::{Arena, Value, json, sorted_map};
use crate::report::{Code, Diagnostic};

/// So many inflated bytes count as one value in the call's budget.
const BYTES_PER_VALUE: usize = 64;

#[derive(Clone, Copy)]
pub struct DecodedRelease<'a> {
    secret: Value<'a>,
    pub release: Value<'a>,
    cached: Option<&'a CachedRelease>,
}

impl<'a> DecodedRelease<'a> {
    pub fn new(
        arena: &'a Arena,
        cache: Option<&'a ReleaseCache>,
        secret: Value<'a>,
    ) -> Result<Self, Box<Diagnostic>> {
        let (cached, release) = if let Some(cached) = cache.and_then(|it| it.find(secret)) {
            spend(arena, secret, cached.expansion)?;
            (Some(cached), cached.release.value(Role::Manifests))
        } else {
            let (text, expansion) = inflate(arena, secret)?;
            if let Some(cache) = cache {
                let cached = cache.add(secret, text, expansion);
                (Some(cached), cached.release.value(Role::Manifests))
            } else {
                (None, json::parse(arena, arena.alloc_str(&text)).ok())
            }
        };
        match release.filter(|release| release.field("namespace").as_str().is_some()) {
            Some(release) => Ok(Self {
                secret,
                release,
                cached,
            }),
            None => Err(unreadable_release_secret(secret, "holds no release")),
        }
    }

    /// The release's manifests and hooks. `source` names them in messages.
    pub fn manifests(
        self,
        arena: &'a Arena,
        source: &str,
    ) -> Result<Contents<'a>, Box<Diagnostic>> {
        let hooks = self.release.field("hooks").items().iter().copied();
        let hooks = hooks.filter(|hook| !is_yet_to_be_created(*hook));
        let parts = [self.release].into_iter().chain(hooks);
        let texts = parts.map(|part| part.field("manifest").text());

        if let Some(cached) = self.cached {
            let to_cached = |text| (CachedText::new(Some(source.into()), text), values_in(text));
            let texts = cached.texts.get_or_init(|| texts.map(to_cached).collect());
            for (_, values) in texts {
                spend(arena, self.secret, *values)?;
            }
            let texts = texts.iter().map(|(text, _)| text);
            return Ok(read_cached_texts(arena, texts, Role::Manifests));
        }
        let source = Value::Str(arena.alloc_str(source));
        let mut named = Vec::new();
        for text in texts {
            spend(arena, self.secret, values_in(text))?;
            named.push(sorted_map(
                arena,
                &[("source", source), ("text", text.into())],
            ));
        }
        Ok(read_values(arena, &named, Role::Manifests))
    }
}

/// Whether a hook in the release did not run, and will leave its object behind when it does. That
/// is so of a `pre-upgrade` hook after an install, whose first run is a change in itself.
fn is_yet_to_be_created(hook: Value<'_>) -> bool {
    let has_run = !hook.at("last_run.phase").text().is_empty();
    let policies = hook.field("delete_policies").items();
    !has_run && !policies.iter().any(|it| it.text() == "hook-succeeded")
}

/// A release Secret holds base64 of gzipped JSON, and a Secret's `data` is base64 once more. No
/// message quotes any of it. See `decodeRelease`. Returns the JSON, and how many values it counts
/// as.
fn inflate(arena: &Arena, secret: Value<'_>) -> Result<(String, usize), Box<Diagnostic>> {
    // Nothing more is inflated once the call is past its limit.
    spend(arena, secret, 0)?;
    let fail = |what: &str| unreadable_release_secret(secret, what);
    let mut bytes = decode_bytes(secret.at("data.release").text());
    if secret.field("kind").text() == "Secret" {
        bytes = bytes.and_then(|once| decode_bytes(str::from_utf8(&once).ok()?));
    }
    let bytes = bytes.ok_or_else(|| fail("is not base64"))?;

    let mut inflated = Vec::new();
    let result = flate2::read::GzDecoder::new(bytes.as_slice())
        .take(MAX_RELEASE_BYTES as u64 + 1)
        .read_to_end(&mut inflated);
    let for_bytes = inflated.len() / BYTES_PER_VALUE;
    spend(arena, secret, for_bytes)?;
    if inflated.len() > MAX_RELEASE_BYTES {
        let what = format!("inflates past the limit of {MAX_RELEASE_BYTES} bytes");
        return Err(fail(&what));
    }
    let (Ok(_), Ok(text)) = (result, String::from_utf8(inflated)) else {
        return Err(fail("is damaged, or is not gzipped JSON"));
    };

    // A value takes far more memory than its text, so a limit on bytes is not enough.
    let values = values_in(&text);
    let for_size = VALUES_PER_BYTE.saturating_mul(secret.at("data.release").text().len());
    if values > for_size.saturating_add(MAX_ALIAS_VALUES) {
        let what = format!("inflates past the limit of {MAX_ALIAS_VALUES} values");
        return Err(fail(&what));
    }
    spend(arena, secret, values)?;
    Ok((text, for_bytes + values))
}

/// Counts values that come out of a release Secret towards the call's budget.
fn spend(arena: &Arena, secret: Value<'_>, values: usize) -> Result<(), Box<Diagnostic>> {
    if arena.budget().spend(values) {
        return Ok(());
    }
    let what =
        format!("inflates past the limit of {MAX_ALIAS_VALUES} values, with the other documents");
    Err(unreadable_release_secret(secret, &what))
}

fn unreadable_release_secret(secret: Value<'_>, what: &str) -> Box<Diagnostic> {
    let name = secret.at("metadata.name").text();
    unreadable(
        format!("Helm's release Secret {name} {what}"),
        "Fetch it again with kubectl get secrets -l owner=helm -o yaml.",
    )
}

pub(super) fn unreadable(message: String, help: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(Code::UnreadableInput, message, help))
}
