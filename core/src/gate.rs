//! Asking a report for certain effects and diagnostics, which is what a CI gate does.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::model::{Identity, nearest};
use crate::{AnyCode, Diagnostic, EffectCode, Error, Report, Resource, Topic};

/// An unknown code is an error, since a gate with a misspelt one would never close.
impl FromStr for AnyCode {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self, Error> {
        let word = word.trim();
        if let Some(code) = Self::all().find(|code| code.as_str() == word) {
            return Ok(code);
        }
        let advice = match nearest(word, Self::all().map(Self::as_str)) {
            Some(meant) => format!("did you mean {meant}?"),
            None => {
                let effects: Vec<_> = EffectCode::ALL.iter().map(|code| code.as_str()).collect();
                format!("expected a diagnostic's, or one of {}", effects.join(", "))
            }
        };
        Err(Error::options(format!("unknown code {word:?}; {advice}")))
    }
}

/// An effect or a diagnostic whose code was asked for, or the reason why the report could not have
/// found one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Match {
    pub code: String,
    pub message: String,
    /// Such as `Deployment shop/web`. A diagnostic that belongs to no single resource has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    /// Set where nothing was found, but the code may be missing because this was not checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<Topic>,
}

impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(resource) = &self.resource {
            write!(f, "{resource}: ")?;
        }
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl Report {
    /// The effects and diagnostics that have any of these codes, in the report's order. If there
    /// are none, it returns each unchecked topic that could hide one, so a gate closes then too. A
    /// gate should also ask for [`Report::ok`], since a refused resource has no effects.
    ///
    /// ```
    /// use kubedelta::{Differ, Options};
    ///
    /// let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: ci},
    ///     rules: [{apiGroups: [''], resources: [secrets], verbs: [get]}]}";
    /// let report = Differ::new(Options::default())?.diff(role, "");
    /// let found = report.matching(&["grants".parse()?, "deletes".parse()?]);
    /// assert_eq!(found[0].to_string(), "Role default/ci: grants: get on secrets");
    /// # Ok::<(), kubedelta::Error>(())
    /// ```
    pub fn matching(&self, codes: &[AnyCode]) -> Vec<Match> {
        let mut found = Vec::new();
        let mut consider = |resource: Option<&Resource>, code: AnyCode, message: &str| {
            if codes.contains(&code) {
                found.push(Match {
                    code: code.as_str().into(),
                    message: message.into(),
                    resource: resource.map(name_of),
                    unchecked: None,
                });
            }
        };
        for resource in &self.resources {
            for effect in &resource.effects {
                consider(
                    Some(resource),
                    AnyCode::Effect(effect.code),
                    &effect.message,
                );
            }
            for Diagnostic { code, message, .. } in &resource.diagnostics {
                consider(Some(resource), AnyCode::Diagnostic(*code), message);
            }
        }
        for Diagnostic { code, message, .. } in &self.diagnostics {
            consider(None, AnyCode::Diagnostic(*code), message);
        }
        if found.is_empty() {
            return self.unchecked_matches(codes);
        }
        found
    }

    fn unchecked_matches(&self, codes: &[AnyCode]) -> Vec<Match> {
        let mut found = Vec::new();
        for gap in self.unchecked.iter().filter(|gap| !gap.allowed) {
            if let Some(code) = codes.iter().find(|code| gap.codes.contains(code)) {
                found.push(Match {
                    code: code.as_str().into(),
                    message: format!("not checked: {}. {}", gap.message, gap.help),
                    resource: None,
                    unchecked: Some(gap.topic),
                });
            }
        }
        found
    }
}

fn name_of(resource: &Resource) -> String {
    let id = Identity {
        api_version: &resource.api_version,
        kind: &resource.kind,
        namespace: resource.namespace.as_deref().unwrap_or(""),
        name: &resource.name,
    };
    id.to_string()
}
