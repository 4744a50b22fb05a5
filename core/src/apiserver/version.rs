//! The version of Kubernetes that a server runs, and its feature gates.

use std::collections::BTreeMap;

use super::gates::{GATES, Gate};
use super::prepare::{GatedField, gated_fields};
use crate::model::nearest;
use crate::model::schema::builtin::{NEWEST, OLDEST};

/// Everything that the server's steps ask about the server itself.
#[derive(Debug, Clone)]
pub struct KubernetesVersion {
    /// What the user or the cluster said, if anything.
    named: Option<Version>,
    /// The known Kubernetes version that is modelled.
    minor: u8,
    /// Whether each gate is on, in the order of `GATES`.
    gates: Vec<bool>,
    /// The fields whose gates are off, sorted by their struct.
    pub(super) disabled_fields: Vec<GatedField>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Version {
    major: u32,
    minor: u32,
    patch: Option<u32>,
}

impl Version {
    /// Reads `1.31`, or a server's own text such as `v1.31.4-eks-2d5f260` or `1.31+`.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let numbers = text
            .strip_prefix('v')
            .unwrap_or(text)
            .split(['-', '+'])
            .next()?;
        let mut numbers = numbers.splitn(3, '.');
        let major = numbers.next()?.parse().ok()?;
        let minor = numbers.next()?.parse().ok()?;
        let patch = match numbers.next() {
            Some(patch) => Some(patch.parse().ok()?),
            None => None,
        };
        Some(Self {
            major,
            minor,
            patch,
        })
    }

    fn nearest_known_minor(self) -> u8 {
        match self.major {
            0 => OLDEST,
            1 => self.minor.clamp(OLDEST.into(), NEWEST.into()) as u8,
            _ => NEWEST,
        }
    }
}

impl Default for KubernetesVersion {
    /// The newest Kubernetes version is assumed, since it drops the fewest fields and so hides no
    /// change.
    fn default() -> Self {
        Self::with_gates(None, &[])
    }
}

impl KubernetesVersion {
    /// The Kubernetes version that the options `kubernetesVersion` and `featureGates` describe, or
    /// what is wrong with them.
    pub fn new(
        version: Option<&str>,
        feature_gates: &BTreeMap<String, bool>,
    ) -> Result<Self, String> {
        let named = match version {
            Some(text) => Some(Version::parse(text).ok_or_else(|| {
                format!("kubernetesVersion: {text:?} is not a version such as \"1.{NEWEST}\"")
            })?),
            None => None,
        };
        // Another Kubernetes version may well have gates that none of the known ones has.
        let may_have_other_gates = named.is_some_and(|version| !is_modelled(version));
        let mut overrides = Vec::new();
        for (name, &is_on) in feature_gates {
            match GATES.iter().position(|(known, _)| known == name) {
                Some(gate) => overrides.push((gate, is_on)),
                None if may_have_other_gates => {}
                None => return Err(unknown_gate(name)),
            }
        }
        Ok(Self::with_gates(named, &overrides))
    }

    /// `overrides` says of some gates, by their place in `GATES`, whether they are on.
    fn with_gates(named: Option<Version>, overrides: &[(usize, bool)]) -> Self {
        let minor = named.map_or(NEWEST, Version::nearest_known_minor);
        let mut gates: Vec<_> = GATES.iter().map(|(_, on)| on.contains(minor)).collect();
        for &(gate, is_on) in overrides {
            if let Some(state) = gates.get_mut(gate) {
                *state = is_on;
            }
        }
        let mut kube_version = Self {
            named,
            minor,
            gates,
            disabled_fields: Vec::new(),
        };
        kube_version.disabled_fields = gated_fields(minor)
            .into_iter()
            .filter(|field| !kube_version.enables(field.gate))
            .collect();
        kube_version
    }

    /// The minor version that is modelled: 34 for 1.34.
    pub fn minor(&self) -> u8 {
        self.minor
    }

    /// The Kubernetes version that is modelled, as the report names it.
    pub fn name(&self) -> String {
        format!("1.{}", self.minor)
    }

    /// Whether the user or the cluster named this very Kubernetes version. If not, a field or a
    /// kind that it lacks may still be one that the real server has.
    pub fn is_known(&self) -> bool {
        self.named.is_some_and(is_modelled)
    }

    /// If the Kubernetes version that was named is not known, a sentence that says which stands in
    /// for it.
    pub fn substitution(&self) -> Option<String> {
        let Version { major, minor, .. } = self.named?;
        if self.is_known() {
            return None;
        }
        Some(format!(
            "Kubernetes {major}.{minor} is outside the known versions, 1.{OLDEST} to 1.{NEWEST}, \
             so it is assumed to behave as {} does",
            self.name()
        ))
    }

    /// Whether a feature is on. One that graduated and lost its gate is.
    pub fn enables(&self, gate: Gate) -> bool {
        self.gates.get(gate as usize) == Some(&true)
    }

    /// Whether server-side apply leaves a map or a list empty, rather than null, when it prunes
    /// all that was in it. Only 1.36.0 to 1.36.2 do, through structured-merge-diff 6.3.2.
    pub(super) fn keeps_emptied_containers(&self) -> bool {
        matches!(
            self.named,
            Some(Version {
                major: 1,
                minor: 36,
                patch: Some(0..=2)
            })
        )
    }
}

impl Gate {
    pub fn name(self) -> &'static str {
        GATES.get(self as usize).map_or("", |(name, _)| name)
    }
}

fn is_modelled(version: Version) -> bool {
    version.major == 1 && version.minor == u32::from(version.nearest_known_minor())
}

fn unknown_gate(name: &str) -> String {
    let problem =
        format!("featureGates: Kubernetes 1.{OLDEST} to 1.{NEWEST} has no gate named {name:?}");
    match nearest(name, GATES.iter().map(|(known, _)| *known)) {
        Some(known) => format!("{problem}; did you mean {known}?"),
        None => problem,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kube_version(version: &str, gates: &[(&str, bool)]) -> Result<KubernetesVersion, String> {
        let gates = gates.iter().map(|(name, on)| (name.to_string(), *on));
        KubernetesVersion::new(Some(version), &gates.collect())
    }

    #[test]
    fn reads_versions_as_servers_write_them() {
        for text in [
            "1.31",
            "v1.31.4-eks-2d5f260",
            "1.31+",
            "v1.31.4+k3s1",
            "v1.31.0-rc.1",
        ] {
            let kube_version = kube_version(text, &[]).unwrap();
            assert_eq!(
                (kube_version.minor(), kube_version.is_known()),
                (31, true),
                "{text}"
            );
            assert_eq!(kube_version.substitution(), None);
        }
        for text in ["", "1", "31", "latest", "1.x", "1.31.x"] {
            assert!(kube_version(text, &[]).is_err(), "{text}");
        }
    }

    #[test]
    fn takes_the_nearest_known_release_and_says_so() {
        for (text, minor) in [("1.3", OLDEST), ("1.285", NEWEST), ("2.0", NEWEST)] {
            let kube_version = kube_version(text, &[]).unwrap();
            assert_eq!(
                (kube_version.minor(), kube_version.is_known()),
                (minor, false),
                "{text}"
            );
            assert!(kube_version.substitution().unwrap().contains(text));
        }
        let assumed = KubernetesVersion::default();
        assert_eq!((assumed.minor(), assumed.is_known()), (NEWEST, false));
        assert_eq!(assumed.substitution(), None);
    }

    #[test]
    fn gates_follow_the_release_unless_they_are_set() {
        let enables = |version, gates: &[_]| {
            kube_version(version, gates)
                .unwrap()
                .enables(Gate::UserNamespacesSupport)
        };
        assert!(!enables("1.32", &[]) && enables("1.33", &[]));
        assert!(enables("1.32", &[("UserNamespacesSupport", true)]));
        assert!(!enables("1.33", &[("UserNamespacesSupport", false)]));
    }

    #[test]
    fn a_misspelt_gate_is_refused_unless_the_release_is_unknown() {
        let error = kube_version("1.34", &[("ImageVolumes", true)]).unwrap_err();
        assert!(error.contains("did you mean ImageVolume?"), "{error}");
        assert!(kube_version("1.99", &[("NotInventedYet", true)]).is_ok());
    }
}
