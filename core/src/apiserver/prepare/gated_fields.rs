//! Which fields belong to which feature gate. Most say so in their declarations, and are generated.
//! This file has the rest, from the strategies' `dropDisabledFields` functions.

use std::sync::LazyLock;

use crate::apiserver::gates::{Gate, MARKED_FIELDS};
use crate::model::schema::TypeId;
use crate::model::schema::builtin::*;
use crate::model::schema::releases::{ALL, Releases, since, until};
use crate::sort::Sort;

/// A field that the server drops while its gate is off, unless the live object uses the feature.
#[derive(Debug, Clone, Copy)]
pub struct GatedField {
    /// The struct that has the field.
    pub owner: TypeId,
    pub name: &'static str,
    pub gate: Gate,
    pub removal: Removal,
    /// If this is set, the rule holds only where the struct is under a field of this name.
    pub under: Option<&'static str>,
    /// A value that is not the feature's, and stays.
    pub spared: Option<&'static str>,
    /// The Kubernetes versions whose strategy has this rule.
    releases: Releases,
}

/// What goes when a field is dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Removal {
    Field,
    /// The struct that has the field goes whole.
    Owner,
    /// The field goes, and so does the struct if it has nothing else.
    FieldAndEmptyOwner,
    /// The field stays, with the value that is spared.
    Reset,
}

const fn gated(owner: TypeId, name: &'static str, gate: Gate) -> GatedField {
    GatedField {
        owner,
        name,
        gate,
        removal: Removal::Field,
        under: None,
        spared: None,
        releases: ALL,
    }
}

impl GatedField {
    /// A strategy looks into pod templates, but seldom into the templates of other kinds: a
    /// StatefulSet's claims keep what a claim would lose.
    pub fn is_dropped_from(&self, kind: TypeId) -> bool {
        match self.owner {
            BATCH_V1_JOB_SPEC => kind == BATCH_V1_JOB || self.gate == Gate::WorkloadWithJob,
            CORE_V1_PERSISTENT_VOLUME_SPEC => kind == CORE_V1_PERSISTENT_VOLUME,
            CORE_V1_PERSISTENT_VOLUME_CLAIM_SPEC
            | CORE_V1_PERSISTENT_VOLUME_CLAIM_STATUS
            | CORE_V1_TYPED_OBJECT_REFERENCE => kind == CORE_V1_PERSISTENT_VOLUME_CLAIM,
            _ => true,
        }
    }

    const fn removing(self, removal: Removal) -> Self {
        Self { removal, ..self }
    }

    const fn under(self, field: &'static str) -> Self {
        Self {
            under: Some(field),
            ..self
        }
    }

    const fn sparing(self, value: &'static str) -> Self {
        Self {
            spared: Some(value),
            ..self
        }
    }

    const fn only(self, releases: Releases) -> Self {
        Self { releases, ..self }
    }
}

/// The fields whose declarations name no gate, or that are dropped otherwise than by simply
/// removing them. A row here takes the place of a generated one for the same field and gate.
#[rustfmt::skip]
const HAND_WRITTEN: &[GatedField] = {
    use Gate::*;
    use Removal::*;
    &[
        // Pods
        gated(CORE_V1_POD_SPEC, "hostUsers", UserNamespacesSupport),
        gated(CORE_V1_POD_SECURITY_CONTEXT, "appArmorProfile", AppArmorFields),
        gated(CORE_V1_SECURITY_CONTEXT, "appArmorProfile", AppArmorFields),
        gated(CORE_V1_SECURITY_CONTEXT, "procMount", ProcMountType)
            .sparing("Default").removing(Reset),
        gated(CORE_V1_POD_AFFINITY_TERM, "matchLabelKeys", MatchLabelKeysInPodAffinity),
        gated(CORE_V1_POD_AFFINITY_TERM, "mismatchLabelKeys", MatchLabelKeysInPodAffinity),
        gated(SPREAD, "matchLabelKeys", MatchLabelKeysInPodTopologySpread),
        gated(SPREAD, "minDomains", MinDomainsInPodTopologySpread),
        gated(SPREAD, "nodeAffinityPolicy", NodeInclusionPolicyInPodTopologySpread),
        gated(SPREAD, "nodeTaintsPolicy", NodeInclusionPolicyInPodTopologySpread),
        gated(CORE_V1_VOLUME, "image", ImageVolume).removing(Owner),
        gated(CORE_V1_VOLUME_PROJECTION, "podCertificate", PodCertificateRequest),
        gated(CORE_V1_LIFECYCLE, "stopSignal", ContainerStopSignals).removing(FieldAndEmptyOwner),
        gated(CORE_V1_LIFECYCLE_HANDLER, "sleep", PodLifecycleSleepAction).only(until(29)),
        gated(CORE_V1_LIFECYCLE_HANDLER, "sleep", PodLifecycleSleepAction)
            .removing(FieldAndEmptyOwner).only(since(30)),
        gated(CORE_V1_CONTAINER, "restartPolicy", SidecarContainers).under("initContainers"),
        gated(CORE_V1_CONTAINER, "restartPolicy", ContainerRestartRules)
            .under("initContainers").sparing("Always").only(since(34)),
        gated(CORE_V1_CONTAINER, "restartPolicy", ContainerRestartRules)
            .under("containers").only(since(34)),

        // Workloads
        gated(APPS_V1_STATEFUL_SET_SPEC, "ordinals", StatefulSetStartOrdinal),
        gated(APPS_V1_STATEFUL_SET_SPEC, CLAIM_RETENTION, StatefulSetAutoDeletePVC),
        gated(BATCH_V1_JOB_SPEC, "backoffLimitPerIndex", JobBackoffLimitPerIndex),
        gated(BATCH_V1_JOB_SPEC, "maxFailedIndexes", JobBackoffLimitPerIndex),
        gated(BATCH_V1_JOB_SPEC, "managedBy", JobManagedBy),
        gated(BATCH_V1_JOB_SPEC, "podFailurePolicy", JobPodFailurePolicy),
        gated(BATCH_V1_JOB_SPEC, "podReplacementPolicy", JobPodReplacementPolicy),
        gated(BATCH_V1_JOB_SPEC, "successPolicy", JobSuccessPolicy),
        gated(AUTOSCALING_V2_METRIC_SPEC, "containerResource", HPAContainerMetrics),
        gated(DISRUPTION_BUDGET, "unhealthyPodEvictionPolicy", PDBUnhealthyPodEvictionPolicy),

        // Networking and storage
        gated(DISCOVERY_V1_ENDPOINT, "hints", TopologyAwareHints).only(until(32)),
        gated(DISCOVERY_V1_ENDPOINT_HINTS, "forNodes", PreferSameTrafficDistribution),
        gated(CORE_V1_PERSISTENT_VOLUME_CLAIM_SPEC, "dataSourceRef", AnyVolumeDataSource),
        gated(CORE_V1_PERSISTENT_VOLUME_SPEC, "volumeAttributesClassName", VolumeAttributesClass)
            .only(since(31)),
        gated(CORE_V1_TYPED_OBJECT_REFERENCE, "namespace", CrossNamespaceVolumeDataSource)
            .sparing("").removing(Owner),

        // Devices. The strategy of claims in 1.34 overlooks these.
        gated(RESOURCE_V1_EXACT_DEVICE_REQUEST, "tolerations", DRADeviceTaints).only(since(35)),
        gated(RESOURCE_V1_DEVICE_SUB_REQUEST, "tolerations", DRADeviceTaints).only(since(35)),
        gated(RESOURCE_V1_DEVICE_CONSTRAINT, "distinctAttribute", DRAConsumableCapacity)
            .only(since(35)),
    ]
};

const SPREAD: TypeId = CORE_V1_TOPOLOGY_SPREAD_CONSTRAINT;
const DISRUPTION_BUDGET: TypeId = POLICY_V1_POD_DISRUPTION_BUDGET_SPEC;
const CLAIM_RETENTION: &str = "persistentVolumeClaimRetentionPolicy";

/// The gated fields of a minor version of Kubernetes, sorted by their struct.
pub fn gated_fields(minor: u8) -> Vec<GatedField> {
    static ALL: LazyLock<Vec<GatedField>> = LazyLock::new(all_gated_fields);
    let fields = ALL.iter().filter(|field| field.releases.contains(minor));
    fields.copied().collect()
}

fn all_gated_fields() -> Vec<GatedField> {
    let mut fields = HAND_WRITTEN.to_vec();
    for &(owner, name, gate) in &MARKED_FIELDS {
        let is_same = |it: &GatedField| it.owner == owner && it.name == name && it.gate == gate;
        if !HAND_WRITTEN.iter().any(is_same) {
            fields.push(gated(owner, name, gate));
        }
    }
    fields.order_by_key(|field| field.owner);
    fields
}
