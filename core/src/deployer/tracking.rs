//! The labels and annotations by which a tool knows its own objects.

use super::{DeployerConfig, argocd, flux, helm};
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::value::{Arena, Value};

/// What a set of objects belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Owner<'a> {
    Release { name: &'a str, namespace: &'a str },
    Kustomization { name: &'a str, namespace: &'a str },
    Application { name: &'a str },
}

impl<'a> Owner<'a> {
    /// The owner that a live object names. Tracking labels outlive the tool that set them, so Argo
    /// CD and Flux, which take objects over from Helm, are checked first.
    pub fn of(config: &DeployerConfig, live: Value<'a>) -> Option<Self> {
        if let Some(application) = argocd::owner(&config.argocd, live) {
            return Some(application);
        }
        // Neither Flux nor Helm leaves this annotation, so kubectl has applied the object since.
        if annotation(live, LAST_APPLIED).is_some() {
            return None;
        }
        flux::owner(live).or_else(|| helm::owner(live))
    }
}

impl std::fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Release { name, namespace } => write!(f, "the Helm release {namespace}/{name}"),
            Self::Kustomization { name, namespace } => {
                write!(f, "the Kustomization {namespace}/{name}")
            }
            Self::Application { name } => write!(f, "the Application {name}"),
        }
    }
}

pub fn label<'a>(object: Value<'a>, key: &str) -> Option<&'a str> {
    let labels = object.field("metadata").field("labels");
    labels.field(key).as_str()
}

pub fn annotation<'a>(object: Value<'a>, key: &str) -> Option<&'a str> {
    let annotations = object.field("metadata").field("annotations");
    annotations.field(key).as_str()
}

/// Adds a deployer's tracking labels and annotations to a manifest.
pub struct TrackingLabels<'a> {
    arena: &'a Arena,
    pub manifest: Value<'a>,
}

impl<'a> TrackingLabels<'a> {
    pub fn new(arena: &'a Arena, manifest: Value<'a>) -> Self {
        Self { arena, manifest }
    }

    pub fn label(&mut self, key: &'a str, value: &'a str) {
        self.set("metadata.labels", key, value);
    }

    pub fn annotate(&mut self, key: &'a str, value: &'a str) {
        self.set("metadata.annotations", key, value);
    }

    /// Gives the manifest live's value of a label that it lacks.
    pub fn carry_label(&mut self, live: Option<Value<'a>>, key: &'a str) {
        if let Some(value) = live.and_then(|live| label(live, key))
            && label(self.manifest, key).is_none()
        {
            self.label(key, value);
        }
    }

    /// Gives the manifest live's value of an annotation that it lacks.
    pub fn carry_annotation(&mut self, live: Option<Value<'a>>, key: &'a str) {
        if let Some(value) = live.and_then(|live| annotation(live, key))
            && annotation(self.manifest, key).is_none()
        {
            self.annotate(key, value);
        }
    }

    fn set(&mut self, path: &'a str, key: &'a str, value: &'a str) {
        let map = self.manifest.at(path);
        // Anything but a map is an error in the manifest, which is left for validation to report.
        if map.is_map() || map.is_null() {
            let map = map.with(self.arena, key, value.into());
            self.manifest = self.manifest.with_path(self.arena, path, Some(map));
        }
    }
}
