//! The field managers that stand for a person at a keyboard.

use super::tracking::annotation;
use crate::model::managed_fields::Manager;
use crate::model::value::{Arena, Value};
use crate::rules::Matcher;

/// kubectl's editing commands and dashboards. A browser's requests are `Mozilla`'s.
const DEFAULT_TOOLS: &str = "kubectl kubectl-edit kubectl-patch kubectl-set kubectl-label \
    kubectl-annotate kubectl-scale kubectl-rollout kubectl-replace kubectl-taint kubectl-cordon \
    kubectl-drain k9s oc Mozilla node-fetch dashboard kubernetes-dashboard dashboard-api \
    argocd-server headlamp Headlamp lens Lens freelens Freelens";

#[derive(Default)]
pub struct HandTools(Vec<Matcher>);

impl HandTools {
    pub fn new(globs: Option<&[String]>) -> Result<Self, String> {
        let Some(globs) = globs else {
            return Ok(Self(DEFAULT_TOOLS.split(' ').map(Matcher::exact).collect()));
        };
        let matchers = globs.iter().map(|glob| Matcher::checked_glob(glob));
        matchers.collect::<Result<_, _>>().map(Self)
    }

    pub fn includes(&self, manager: &Manager<'_>) -> bool {
        self.0.iter().any(|tool| tool.matches(manager.name))
    }
}

/// Copies the annotation of `kubectl rollout restart` from live into the manifest, so that a
/// restart does not count as drift.
pub fn with_routine_edits<'a>(arena: &'a Arena, manifest: Value<'a>, live: Value<'a>) -> Value<'a> {
    const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
    const ANNOTATIONS: &str = "spec.template.metadata.annotations";

    let Some(time) = annotation(live.at("spec.template"), RESTARTED_AT) else {
        return manifest;
    };
    let annotations = manifest
        .at(ANNOTATIONS)
        .with(arena, RESTARTED_AT, time.into());
    manifest.with_path(arena, ANNOTATIONS, Some(annotations))
}
