//! Opens a report as any release saved it, and works out the fields that came later.

use serde::Deserialize;

use super::{AnyCode, Code, Diagnostic, EffectCode, Report, Resource, Topic, Unchecked};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SavedReport {
    format_version: u32,
    ok: bool,
    changed: bool,
    kubernetes_version: Option<String>,
    #[serde(default)]
    secrets_revealed: bool,
    resources: Vec<Resource>,
    #[serde(default)]
    left_out: Vec<String>,
    diagnostics: Vec<Diagnostic>,
    unchecked: Option<Vec<Unchecked>>,
}

impl From<SavedReport> for Report {
    fn from(mut saved: SavedReport) -> Self {
        saved.resources.iter_mut().for_each(Resource::upgrade);
        saved
            .diagnostics
            .iter_mut()
            .for_each(Diagnostic::list_options);
        let mut unchecked = saved.unchecked.unwrap_or_else(|| {
            let of_resources = saved.resources.iter().flat_map(|it| &it.diagnostics);
            unchecked_in(saved.diagnostics.iter().chain(of_resources))
        });
        for gap in unchecked.iter_mut().filter(|gap| gap.codes.is_empty()) {
            gap.codes = widest_codes(gap.topic);
        }
        Self {
            format_version: saved.format_version,
            ok: saved.ok,
            changed: saved.changed,
            kubernetes_version: saved.kubernetes_version,
            secrets_revealed: saved.secrets_revealed,
            resources: saved.resources,
            left_out: saved.left_out,
            diagnostics: saved.diagnostics,
            unchecked,
        }
    }
}

impl Resource {
    /// Works out the fields that an earlier release did not save. It changes no newer resource.
    pub(crate) fn upgrade(&mut self) {
        self.refused = self.diagnostics.iter().any(Diagnostic::is_refusal);
        self.diagnostics
            .iter_mut()
            .for_each(Diagnostic::list_options);
    }
}

/// One entry for each topic that these diagnostics tell of.
fn unchecked_in<'d>(diagnostics: impl Iterator<Item = &'d Diagnostic>) -> Vec<Unchecked> {
    let mut unchecked: Vec<Unchecked> = Vec::new();
    for diagnostic in diagnostics {
        let topic = match diagnostic.code {
            Code::DeletionsUnknown => Topic::Deletions,
            Code::RemovalsUnknown => Topic::Removals,
            Code::DryRunUnreadable | Code::CelNotEvaluated => Topic::Admission,
            Code::SopsEncrypted => Topic::Encrypted,
            _ => continue,
        };
        if unchecked.iter().all(|gap| gap.topic != topic) {
            let help = diagnostic.help.as_deref().unwrap_or("");
            unchecked.push(Unchecked {
                codes: widest_codes(topic),
                ..Unchecked::new(topic, &diagnostic.message, help)
            });
        }
    }
    unchecked
}

/// All that a topic can hide, for a report that does not say what it hid.
fn widest_codes(topic: Topic) -> Vec<AnyCode> {
    let mut codes = topic.codes();
    if !matches!(
        topic,
        Topic::Deletions | Topic::Admission | Topic::Conflicts
    ) {
        codes.extend(EffectCode::ALL.iter().copied().map(AnyCode::Effect));
    }
    codes
}
