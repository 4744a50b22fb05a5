//! What a Kustomization, HelmRelease, Application or ApplicationSet deploys from.

use serde::{Deserialize, Serialize};

/// A change of the chart, version or revision that is deployed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceChange {
    pub field: SourceField,
    /// The chart or repository that a version or a revision belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

/// A Kustomization or HelmRelease that reads a changed object.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceUser {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

words! {
    /// What a [`SourceChange`] is about.
    SourceField {
        Chart = "chart",
        /// A chart's version, a tag, or a range of either.
        Version = "version",
        /// A branch, a commit or a digest.
        Revision = "revision",
        /// The folder in the source.
        Path = "path",
        /// A repository's URL, or the name of a source object.
        Source = "source",
    }
}
