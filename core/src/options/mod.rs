//! What the user can set, as it is written in every language and in files.

mod settings;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::settings::Settings;
use crate::{Error, KnownTypeField, Rule, Topic};

/// Settings of a [`Differ`](crate::Differ). An option left unset takes its value from `config`,
/// else its default.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Options {
    /// How the manifests are applied. Worked out from live by default.
    pub apply: Option<ApplyMode>,
    /// The field manager that applies. With `auto` it implies server-side apply. Worked out from
    /// live by default.
    pub field_manager: Option<String>,
    /// First take over the fields of client-side apply. By default, as the deployer does.
    pub migrate_client_side: Option<bool>,
    /// The namespace for manifests that have none. `default` by default.
    pub namespace: Option<String>,
    /// CRDs and OpenAPI v3 documents: objects, `List`s, texts or `{source, text}`.
    pub schemas: Vec<Value>,
    /// Feature gates that the cluster sets differently from the Kubernetes defaults.
    pub feature_gates: BTreeMap<String, bool>,
    /// Fields of custom resources that hold a Kubernetes type, so that equivalent values such as
    /// `1000m` and `1` compare equal.
    pub known_type_fields: Vec<KnownTypeField>,
    /// Fields that keep their live values.
    pub ignore_differences: Vec<Rule>,
    /// Ignore the rules of aggregated ClusterRoles, which a controller fills in.
    pub ignore_aggregated_roles: Option<bool>,
    /// Count admission noise in a dry run as changes.
    pub include_mutation_webhook: Option<bool>,
    /// Honour Argo CD's per-resource annotations, hooks included.
    pub argocd_annotations: Option<bool>,
    /// Report what the deployer deletes. True by default with `previous` or `release`.
    pub prune: Option<bool>,
    /// Globs for the field managers that count as manual edits. By default they are kubectl's
    /// editing commands and dashboards.
    pub hand_tools: Option<Vec<String>>,
    /// Count what people added by hand as changes.
    pub count_unmanaged: Option<bool>,
    /// Add `live`, `predicted` and `toApply` to each resource.
    pub objects: Option<bool>,
    /// Further fields to mask, selected as by an ignore rule.
    pub mask: Vec<Rule>,
    /// Show secret values instead of masking them.
    pub reveal_secrets: Option<bool>,
    /// Files to take options from, given like `schemas`: an Argo CD `Application`, `argocd-cm`, a
    /// Flux `Kustomization` or `HelmRelease`, or a map of these options.
    pub config: Vec<Value>,
    /// The tool that deploys the manifests. Taken from `config`, else from live, by default.
    pub deployer: Option<DeployerMode>,
    /// The Helm release name. Its objects that are not in the manifests are reported as deleted.
    pub release: Option<String>,
    /// If false, a conflict is an error, as it is for an unforced apply. True by default.
    pub force_conflicts: Option<bool>,
    /// Resources to leave out, selected as by an ignore rule.
    pub exclude: Vec<Rule>,
    /// The cluster's Kubernetes version, such as `1.31` or `v1.31.4-eks-2d5f260`. By default it is
    /// read from the cluster, or else is the newest known version.
    pub kubernetes_version: Option<String>,
    /// Topics that close no gate when they are unchecked.
    pub allow_unchecked: Vec<Topic>,
    /// Accept no manifests, an empty `previous` or an empty `config` file. By default each is an
    /// error, because a failed command produces empty output.
    pub allow_empty: Option<bool>,
    /// The label selector of `kubectl apply --selector`. Only the manifests that match it are
    /// applied, and only the objects that match it are pruned.
    pub selector: Option<String>,
    /// The parent of `kubectl apply --applyset`: `NAME`, `secret/NAME` or `configmap/NAME`. It
    /// turns `prune` on.
    pub applyset: Option<String>,
}

words! {
    /// How the manifests are applied.
    ApplyMode {
        Auto = "auto",
        Client = "client",
        Server = "server",
    }
}

words! {
    /// The tool that deploys the manifests.
    DeployerMode {
        Auto = "auto",
        Kubectl = "kubectl",
        Helm3 = "helm3",
        Helm4 = "helm4",
        Flux = "flux",
        ArgoCd = "argocd",
    }
}

/// Prints the options that are set. `schemas` and `config` are only counted, because they are input
/// and may hold secrets.
impl std::fmt::Debug for Options {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let options = serde_json::to_value(self).unwrap_or_default();
        let mut shown = f.debug_struct("Options");
        for (name, value) in options.as_object().into_iter().flatten() {
            match (name.as_str(), value) {
                (_, Value::Null) => &mut shown,
                ("schemas" | "config", Value::Array(given)) => {
                    shown.field(name, &format_args!("{} given", given.len()))
                }
                _ => shown.field(name, &format_args!("{value}")),
            };
        }
        shown.finish()
    }
}

impl Options {
    /// Reads options from JSON. `null` means the default, and a lone `schemas` or `config` entry
    /// needs no list around it.
    pub fn from_value(value: Value) -> Result<Self, Error> {
        let mut given = match value {
            Value::Object(given) => given,
            Value::Null => return Ok(Self::default()),
            _ => return Err(Error::options("the options must be a map")),
        };
        given.retain(|_, value| !value.is_null());
        for name in ["schemas", "config"] {
            if let Some(value) = given.get_mut(name).filter(|value| !value.is_array()) {
                *value = Value::Array(vec![value.take()]);
            }
        }
        serde_path_to_error::deserialize(Value::Object(given))
            .map_err(|error| Error::of_shape("", &error).naming_its_key())
    }

    /// Fills each unset option from `other`, except for rules and schemas.
    fn fill_in(&mut self, other: &Self) {
        fn fill<T: Clone>(own: &mut Option<T>, other: &Option<T>) {
            if own.is_none() {
                own.clone_from(other);
            }
        }

        // The field manager and the apply mode go together, so a file cannot override just one of
        // them.
        if self.apply_mode().is_none()
            || (self.apply_mode() == other.apply_mode() && self.field_manager.is_none())
        {
            self.apply = other.apply;
            self.field_manager.clone_from(&other.field_manager);
            fill(&mut self.migrate_client_side, &other.migrate_client_side);
        }
        if self
            .deployer
            .is_none_or(|deployer| deployer == DeployerMode::Auto)
        {
            self.deployer = other.deployer;
        }
        self.allow_unchecked.extend(&other.allow_unchecked);
        fill(&mut self.allow_empty, &other.allow_empty);
        fill(&mut self.applyset, &other.applyset);
        fill(&mut self.argocd_annotations, &other.argocd_annotations);
        fill(&mut self.count_unmanaged, &other.count_unmanaged);
        fill(&mut self.force_conflicts, &other.force_conflicts);
        fill(&mut self.hand_tools, &other.hand_tools);
        fill(
            &mut self.ignore_aggregated_roles,
            &other.ignore_aggregated_roles,
        );
        fill(
            &mut self.include_mutation_webhook,
            &other.include_mutation_webhook,
        );
        fill(&mut self.kubernetes_version, &other.kubernetes_version);
        fill(&mut self.namespace, &other.namespace);
        fill(&mut self.objects, &other.objects);
        fill(&mut self.prune, &other.prune);
        fill(&mut self.release, &other.release);
        fill(&mut self.reveal_secrets, &other.reveal_secrets);
        fill(&mut self.selector, &other.selector);
        for (gate, is_on) in &other.feature_gates {
            self.feature_gates.entry(gate.clone()).or_insert(*is_on);
        }
    }

    /// A field manager alone means server-side.
    fn apply_mode(&self) -> Option<ApplyMode> {
        match (self.apply, &self.field_manager) {
            (None, Some(_)) => Some(ApplyMode::Server),
            (apply, _) => apply,
        }
    }
}
