//! The basis of a prediction: the deployer, the field manager, and whether there was a dry run.
//! What is true of most resources is printed once, and each resource shows only its exceptions.

use super::entry::Entry;
use super::groups::Groups;
use super::line::{Line, Tone};
use super::{Options, phrases};
use crate::report::{Code, Method, Resource, Status};

/// Each function gives one part of a basis, or `None` if that part does not apply to the resource.
const PARTS: [fn(&Resource) -> Option<String>; 3] = [deployer, applier, method];

/// The commonest wording of each part.
pub(super) struct Basis([String; 3]);

impl Basis {
    pub fn of(entries: &[Entry<'_>]) -> Self {
        Self(PARTS.map(|part| {
            let mut wordings = Groups::default();
            for entry in entries {
                if let Some(wording) = part(entry.resource) {
                    wordings.add(&wording, entry.resource);
                }
            }
            wordings.commonest()
        }))
    }

    /// For example, "Helm 4, server-side apply by helm, predicted offline".
    pub fn line(&self, entries: &[Entry<'_>], options: &Options) -> Option<Line> {
        let is_worth_saying = |part: &&str| !part.is_empty() && *part != KUBECTL;
        let parts = self.0.iter().map(String::as_str).filter(is_worth_saying);
        let text = parts.collect::<Vec<_>>().join(", ");
        if text.is_empty() {
            return None;
        }
        let mut line = Line::new(Tone::Quiet, &text);
        let mut diagnostics = entries.iter().flat_map(|it| &it.resource.diagnostics);
        if diagnostics.any(|it| it.code == Code::AssumedManager) {
            let advice = options.fill_in("set `deployer` if this is wrong", &["deployer".into()]);
            line.add_remark(&format!("{}: {advice}", Code::AssumedManager));
        }
        Some(line)
    }

    /// It is empty for a resource that is like most.
    pub fn exceptions(&self, resource: &Resource) -> String {
        let mut exceptions = Vec::new();
        for (part, commonest) in PARTS.iter().zip(&self.0) {
            exceptions.extend(part(resource).filter(|wording| wording != commonest));
        }
        exceptions.join(", ")
    }
}

/// kubectl is the default deployer, so it is named only as an exception.
const KUBECTL: &str = "kubectl";

fn deployer(resource: &Resource) -> Option<String> {
    resource.deployer?;
    Some(phrases::deployer(resource).unwrap_or(KUBECTL).to_owned())
}

fn applier(resource: &Resource) -> Option<String> {
    let manager = resource.field_manager.as_ref()?;
    matches!(resource.status, Status::Modified | Status::Unchanged)
        .then(|| format!("{}-side apply by {manager}", resource.apply))
}

fn method(resource: &Resource) -> Option<String> {
    match (resource.status, resource.method) {
        (Status::Pruned | Status::Error, _) => None,
        (_, Method::DryRun) => Some("from a dry run".into()),
        (_, Method::Offline) => Some("predicted offline".into()),
    }
}
