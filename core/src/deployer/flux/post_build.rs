//! A Kustomization's `postBuild`, which puts variables into the manifests. See
//! `SubstituteVariables`.

use std::collections::BTreeMap;

use super::envsubst::{Expander, ExpansionError};
use crate::Error;
use crate::deployer::deserialize;
use crate::deployer::tracking::{annotation, label};
use crate::input::read::{Role, read_values};
use crate::model::value::{Arena, Value, sorted_map};
use crate::report::{Code, Diagnostic, Severity};

const SUBSTITUTE: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Clone, Default, PartialEq, Hash)]
pub struct PostBuild {
    /// The variables of `substitute`, which win over those of `substituteFrom`.
    variables: BTreeMap<String, String>,
    /// The kind and name of each ConfigMap or Secret in `substituteFrom`. They are not read.
    pub sources: Vec<(String, String)>,
    pub has_secret_source: bool,
    /// Without any variable Flux substitutes nothing, unless the strategy is `Always`.
    is_on: bool,
}

impl PostBuild {
    pub fn of(label: &str, post_build: Value<'_>) -> Result<Self, Error> {
        let label = format!("{label}: spec.postBuild.substitute");
        let given: Option<BTreeMap<String, String>> =
            deserialize(&label, post_build.field("substitute"))?;
        let mut variables = given.unwrap_or_default();
        for value in variables.values_mut() {
            value.retain(|character| character != '\n');
        }
        let sources = post_build.field("substituteFrom").items();
        let is_always_on = post_build.field("substituteStrategy").text() == "Always";
        Ok(Self {
            is_on: is_always_on || !variables.is_empty() || !sources.is_empty(),
            variables,
            sources: Vec::from_iter(sources.iter().map(|it| {
                (
                    it.field("kind").text().into(),
                    it.field("name").text().into(),
                )
            })),
            has_secret_source: sources.iter().any(|it| it.field("kind").text() == "Secret"),
        })
    }

    fn applies_to(&self, manifest: Value<'_>) -> bool {
        let switches = [
            label(manifest, SUBSTITUTE),
            annotation(manifest, SUBSTITUTE),
        ];
        self.is_on && !switches.contains(&Some("disabled"))
    }

    /// Whether a manifest from [`Self::substitute`] may still have variables that Flux replaces.
    pub fn leaves_variables_in(&self, manifest: Value<'_>) -> bool {
        !self.sources.is_empty() && self.applies_to(manifest) && super::has_variables(manifest)
    }

    /// The manifest with the known variables in it, and the reason why Flux fails or may fail on
    /// it. The output of `flux build` has the Kustomization's labels, and its variables already.
    pub fn substitute<'a>(
        &self,
        arena: &'a Arena,
        manifest: Value<'a>,
    ) -> (Value<'a>, Option<Diagnostic>) {
        if !self.applies_to(manifest) || super::is_built(manifest) {
            return (manifest, None);
        }
        let mut substitution = Substitution {
            arena,
            expander: Expander::new(&self.variables, !self.sources.is_empty()),
            failure: None,
        };
        let substituted = substitution.node(manifest);
        match substitution.failure {
            Some(failure) => (manifest, Some(failure)),
            None => (substituted, substitution.unset_warning()),
        }
    }
}

struct Substitution<'v, 'a> {
    arena: &'a Arena,
    expander: Expander<'v>,
    failure: Option<Diagnostic>,
}

impl<'a> Substitution<'_, 'a> {
    fn node(&mut self, value: Value<'a>) -> Value<'a> {
        match value {
            Value::Str(text) => self.scalar(text),
            Value::List(_) => value.map_items(self.arena, |_, item| Some(self.node(item))),
            Value::Map(map) if map.entries().iter().any(|(key, _)| key.contains('$')) => {
                let substitute = |&(key, child)| (self.text(key), self.node(child));
                let entries: Vec<_> = map.entries().iter().map(substitute).collect();
                sorted_map(self.arena, &entries)
            }
            Value::Map(_) => value.map_entries(self.arena, |_, child| Some(self.node(child))),
            _ => value,
        }
    }

    /// Flux substitutes in the YAML that kustomize prints, and parses that again. So a string that
    /// needs no quotes may become a number, a list or null.
    fn scalar(&mut self, template: &'a str) -> Value<'a> {
        let unexpanded_before = self.expander.unexpanded;
        let text = self.text(template);
        if text == template
            || needs_quotes(template)
            || self.expander.unexpanded > unexpanded_before
        {
            return Value::Str(text);
        }
        let line = Value::Str(self.arena.alloc_str(&format!("value: {text}\n")));
        let parsed = read_values(self.arena, &[line], Role::Settings).into_documents();
        if let Ok([document]) = parsed.as_deref() {
            return document.value.field("value");
        }
        self.failure = Some(Diagnostic::new(
            Code::DeployRefused,
            "the manifest is not valid YAML once Flux has put its variables in",
            "Put quotes inside the value of a variable that has \": \" or starts with punctuation.",
        ));
        Value::Str(template)
    }

    fn text(&mut self, template: &'a str) -> &'a str {
        if !template.contains('$') || self.failure.is_some() {
            return template;
        }
        self.failure = Some(match self.expander.expand(template) {
            Ok(text) if self.arena.overrun().is_none() => return self.arena.alloc_str(&text),
            Err(ExpansionError::Syntax) => Diagnostic::new(
                Code::DeployRefused,
                "the manifest has a ${...} that Flux cannot parse, so its postBuild fails",
                format!("Write $${{...}}, or annotate the object with {SUBSTITUTE}: disabled."),
            ),
            Ok(_) | Err(ExpansionError::OverLimit) => Diagnostic::new(
                Code::UnreadableInput,
                "the manifest's variables are too large or too deeply nested to substitute",
                "Give the output of flux build kustomization.",
            ),
        });
        template
    }

    /// Of the two things that Flux may do, this assumes the one that changes the cluster.
    fn unset_warning(&self) -> Option<Diagnostic> {
        let unset = &self.expander.unset;
        let name = match (unset.first()?, unset.len()) {
            (name, 1) => format!("${{{name}}}"),
            (name, count) => format!("${{{name}}} and {} more", count - 1),
        };
        let warning = Diagnostic::new(
            Code::DeployRefused,
            format!(
                "postBuild has no value for {name}. The diff shows empty text in its place, as \
                 older versions of Flux apply it; kustomize-controller 1.9 and later fail instead"
            ),
            "Set the variable or give it a default. If it is not meant for Flux, write $${...}.",
        );
        Some(warning.with_severity(Severity::Warning))
    }
}

/// Whether go-yaml prints a string in quotes or as a block. See `yaml_emitter_analyze_scalar`.
fn needs_quotes(text: &str) -> bool {
    text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || ["- ", "? ", "---", "..."]
            .iter()
            .any(|it| text.starts_with(it))
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(char::is_control)
}
