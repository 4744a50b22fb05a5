//! The release of Kubernetes that a server runs, and its feature gates.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Default)]
pub struct Release {
    /// The gates that the cluster sets otherwise than the release does.
    feature_gates: BTreeMap<String, bool>,
}

impl Release {
    pub fn new(feature_gates: BTreeMap<String, bool>) -> Self {
        Self { feature_gates }
    }

    /// Whether the cluster turns on a gate that is off by default.
    pub fn enables(&self, gate: &str) -> bool {
        self.feature_gates.get(gate) == Some(&true)
    }
}
