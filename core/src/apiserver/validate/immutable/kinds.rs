//! What each built-in kind's update validation holds immutable.

use foldhash::HashSet;

use super::{Update, equivalent, is_subset, refusal, steps};
use crate::apiserver::Gate;
use crate::apiserver::prepare::APP_ARMOR;
use crate::model::path::{Id, Step};
use crate::model::quantity::Quantity;
use crate::model::schema::TypeId;
use crate::model::schema::builtin::*;
use crate::model::value::{Value, zip};
use crate::report::Code;

const BETA_CLASS: &str = "volume.beta.kubernetes.io/storage-class";

impl<'a> Update<'a> {
    pub(super) fn rules_of_kind(&mut self, kind: TypeId) {
        match kind {
            // `ValidateDeploymentUpdate`, `ValidateDaemonSetUpdate` and `ValidateReplicaSetUpdate`.
            APPS_V1_DEPLOYMENT | APPS_V1_DAEMON_SET | APPS_V1_REPLICA_SET => {
                self.immutable(&["spec.selector"]);
            }
            APPS_V1_STATEFUL_SET => self.stateful_set(),
            // `ValidateControllerRevisionUpdate`
            APPS_V1_CONTROLLER_REVISION => self.immutable(&["data"]),
            BATCH_V1_JOB => self.job(),
            CORE_V1_POD => self.pod(),
            CORE_V1_SERVICE => self.service(),
            CORE_V1_PERSISTENT_VOLUME_CLAIM => self.claim(),
            CORE_V1_PERSISTENT_VOLUME => self.volume(),
            CORE_V1_SECRET => self.secret(),
            // `ValidateConfigMapUpdate`
            CORE_V1_CONFIG_MAP if self.live.field("immutable").is_true() => {
                self.immutable(&["immutable", "data", "binaryData"]);
            }
            CORE_V1_NODE => self.node(),
            CORE_V1_RESOURCE_QUOTA => self.resource_quota(),
            EVENTS_V1_EVENT => self.event(),
            // `ValidateRoleBindingUpdate` and `ValidateClusterRoleBindingUpdate`.
            RBAC_V1_ROLE_BINDING | RBAC_V1_CLUSTER_ROLE_BINDING => self.immutable(&["roleRef"]),
            APIEXTENSIONS_V1_CUSTOM_RESOURCE_DEFINITION => self.definition(),
            // `ValidateEndpointSliceUpdate`
            DISCOVERY_V1_ENDPOINT_SLICE => self.immutable(&["addressType"]),
            // `ValidateIngressClassUpdate`
            NETWORKING_V1_INGRESS_CLASS => self.immutable(&["spec.controller"]),
            // `ValidateIPAddressUpdate`
            NETWORKING_V1_IP_ADDRESS => self.immutable(&["spec.parentRef"]),
            NETWORKING_V1_SERVICE_CIDR => self.service_cidr(),
            // `ValidateRuntimeClassUpdate`
            NODE_V1_RUNTIME_CLASS => self.immutable(&["handler"]),
            // `ValidatePriorityClassUpdate`
            SCHEDULING_V1_PRIORITY_CLASS => self.immutable(&["value", "preemptionPolicy"]),
            // `ValidateResourceClaimUpdate`, its twin for templates, and
            // `ValidateVolumeAttachmentUpdate`.
            RESOURCE_V1_RESOURCE_CLAIM
            | RESOURCE_V1_RESOURCE_CLAIM_TEMPLATE
            | STORAGE_V1_VOLUME_ATTACHMENT => self.immutable_except("spec", &[]),
            // `ValidatePodCertificateRequestUpdate` and `ValidateStorageVersionMigrationUpdate`.
            CERTIFICATES_V1_POD_CERTIFICATE_REQUEST
            | STORAGEMIGRATION_V1_STORAGE_VERSION_MIGRATION => self.immutable(&["spec"]),
            // `ValidateClusterTrustBundleUpdate`
            CERTIFICATES_V1_CLUSTER_TRUST_BUNDLE => self.immutable(&["spec.signerName"]),
            // `ValidateResourceSliceUpdate`
            RESOURCE_V1_RESOURCE_SLICE => {
                self.immutable(&["spec.driver", "spec.nodeName", "spec.pool.name"]);
            }
            // `ValidateStorageClassUpdate`
            STORAGE_V1_STORAGE_CLASS => {
                self.immutable(&[
                    "parameters",
                    "provisioner",
                    "reclaimPolicy",
                    "volumeBindingMode",
                ]);
            }
            // `ValidateVolumeAttributesClassUpdate`
            STORAGE_V1_VOLUME_ATTRIBUTES_CLASS => self.immutable(&["driverName", "parameters"]),
            STORAGE_V1_CSI_DRIVER => self.csi_driver(),
            // `ValidateCSIStorageCapacityUpdate`
            STORAGE_V1_CSI_STORAGE_CAPACITY => {
                self.immutable(&["nodeTopology", "storageClassName"])
            }
            STORAGE_V1_CSI_NODE => self.csi_node(),
            _ => {}
        }
    }

    /// `ValidateStatefulSetUpdate`
    fn stateful_set(&mut self) {
        self.immutable(&[
            "spec.selector",
            "spec.serviceName",
            "spec.volumeClaimTemplates",
            "spec.podManagementPolicy",
        ]);
        if self.kube_version.minor() < 33 {
            self.immutable(&["spec.revisionHistoryLimit"]);
        }
    }

    /// `ValidateJobSpecUpdate`
    fn job(&mut self) {
        self.immutable(&[
            "spec.selector",
            "spec.completionMode",
            "spec.podFailurePolicy",
            "spec.successPolicy",
            "spec.backoffLimitPerIndex",
            "spec.managedBy",
        ]);
        // `validateCompletions`: an indexed Job can be resized, if its parallelism goes along.
        let is_indexed = self.next.at("spec.completionMode").text() == "Indexed";
        if !is_indexed || self.next.at("spec.completions") != self.next.at("spec.parallelism") {
            self.immutable(&["spec.completions"]);
        }
        // `validatePodTemplateUpdate`: a suspended Job that never ran can still be steered.
        let never_ran = self.live_status.get("startTime").is_none();
        let may_resume_changed = self
            .kube_version
            .enables(Gate::MutableSchedulingDirectivesForSuspendedJobs);
        let is_suspended = self.live.at("spec.suspend").is_true();
        if is_suspended
            && self
                .kube_version
                .enables(Gate::MutablePodResourcesForSuspendedJobs)
        {
            self.allow_in_containers("spec.template.spec.containers", "resources");
            self.allow_in_containers("spec.template.spec.initContainers", "resources");
            self.allow("spec.template.spec.resources");
        }
        if is_suspended && (never_ran || may_resume_changed) {
            self.immutable_except("spec.template.metadata", &["labels", "annotations"]);
            let scheduling = ["nodeSelector", "tolerations", "schedulingGates", "affinity"];
            self.immutable_except("spec.template.spec", &scheduling);
            self.immutable(&[
                "spec.template.spec.affinity.podAffinity",
                "spec.template.spec.affinity.podAntiAffinity",
            ]);
        } else {
            self.immutable(&["spec.template"]);
        }
    }

    /// `ValidatePodUpdate`
    fn pod(&mut self) {
        // `ValidatePodSpecificAnnotationUpdates`
        let [live, next] = self.both("metadata.annotations");
        for (key, live, next) in zip(live, next) {
            let is_immutable = key.starts_with(APP_ARMOR) || key == "kubernetes.io/config.mirror";
            if is_immutable && live != next {
                self.refuse_entry("metadata.annotations", key);
            }
        }
        for path in ["spec.containers", "spec.initContainers"] {
            let [live, next] = self.both(path);
            if live.items().len() != next.items().len() {
                // `ValidateContainerUpdates`
                let help = "Undo the change, or delete the pod and create it again.";
                self.found.push(refusal(
                    Code::ImmutableField,
                    &steps(path),
                    path.to_owned(),
                    "cannot change",
                    help,
                ));
                self.allow(path);
            } else {
                self.allow_in_containers(path, "image");
            }
        }
        // `validateOnlyAddedTolerations`
        let [live, next] = self.both_without("spec.tolerations", "tolerationSeconds");
        if is_subset(live, next) {
            self.allow("spec.tolerations");
        }
        // `validateOnlyDeletedSchedulingGates`
        let [live_gates, next_gates] = self.both("spec.schedulingGates");
        if is_subset(next_gates, live_gates) {
            self.allow("spec.schedulingGates");
        }
        // `validateNodeSelectorMutation`: a pod that waits at a gate can be given fewer nodes.
        if !live_gates.items().is_empty() {
            let [live, next] = self.both("spec.nodeSelector");
            if live
                .entries()
                .iter()
                .all(|(key, value)| next.field(key) == *value)
            {
                self.allow("spec.nodeSelector");
            }
            self.allow("spec.affinity");
        }
        let grace_period = self.live.at("spec.terminationGracePeriodSeconds");
        if grace_period.as_int().is_some_and(i64::is_negative) {
            self.allow("spec.terminationGracePeriodSeconds");
        }
        if let [Value::Int(live), next] = self.both("spec.activeDeadlineSeconds")
            && next.as_int().is_none_or(|next| next > live)
        {
            let help = "Undo the change, or delete the pod and create it again.";
            self.refuse_change("spec.activeDeadlineSeconds", "can only be lowered", help);
        }
        self.immutable_except("spec", &["activeDeadlineSeconds"]);
    }

    /// Lets the checks that follow pass over a list of containers that differ in one field only.
    fn allow_in_containers(&mut self, path: &'a str, field: &str) {
        let [live, next] = self.both_without(path, field);
        if equivalent(self.type_at(path), live, next) {
            self.allow(path);
        }
    }

    /// Both versions of a list, with one field taken out of every item.
    fn both_without(&self, path: &str, field: &str) -> [Value<'a>; 2] {
        let arena = self.arena;
        self.both(path)
            .map(|list| list.map_items(arena, |_, item| Some(item.without(arena, field))))
    }

    /// `ValidateServiceUpdate`
    fn service(&mut self) {
        let types = self.both("spec.type").map(Value::text);
        // `validateUpgradeDowngradeClusterIPs` and `validateUpgradeDowngradeIPFamilies`.
        if self.is_known_on_both_sides("spec.clusterIP") && !types.contains(&"ExternalName") {
            self.immutable(&["spec.clusterIP"]);
            let is_headless = self.live.at("spec.clusterIP").text() == "None";
            if let [[live, ..], [next, ..]] = self.both("spec.ipFamilies").map(Value::items)
                && live != next
                && !is_headless
            {
                self.refuse("spec.ipFamilies");
            }
        }
        // `validateServiceExternalTrafficFieldsUpdate`
        if self.is_known_on_both_sides("spec.healthCheckNodePort") {
            self.immutable(&["spec.healthCheckNodePort"]);
        }
        // `validateLoadBalancerClassField`
        if types == ["LoadBalancer"; 2] {
            self.immutable(&["spec.loadBalancerClass"]);
        }
    }

    fn is_known_on_both_sides(&self, path: &str) -> bool {
        self.both(path)
            .iter()
            .all(|value| !value.is_zero() && !value.is_unknown())
    }

    /// `ValidatePersistentVolumeClaimUpdate`
    fn claim(&mut self) {
        self.immutable_once_set(&["spec.storageClassName", "spec.volumeName"]);
        self.storage_class_annotation();
        // Only a bound claim can be resized. Without its status, one that names a volume may be.
        let may_be_bound = match self.live_status.get("phase") {
            Some(phase) => phase.text() == "Bound",
            None => !self.live.at("spec.volumeName").is_zero(),
        };
        if may_be_bound {
            self.claim_size();
            self.allow("spec.resources.requests.storage");
            self.allow("spec.volumeAttributesClassName");
        }
        // Claims from before `dataSourceRef` get it on their next write.
        self.immutable_once_set(&["spec.dataSourceRef"]);
        self.immutable_except("spec", &["storageClassName", "volumeName", "dataSourceRef"]);
    }

    /// A claim never shrinks. One whose expansion failed may go back to more than it has.
    fn claim_size(&mut self) {
        const PATH: &str = "spec.resources.requests.storage";
        let amount = |value| Quantity::of(value).map(Quantity::nanos);
        let [Some(live), Some(next)] = self.both(PATH).map(amount) else {
            return;
        };
        let is_refused = if self
            .kube_version
            .enables(Gate::RecoverVolumeExpansionFailure)
        {
            amount(self.live_status.at("capacity.storage")) >= Some(next)
        } else {
            true
        };
        if next < live && is_refused {
            let help = "Keep the size, or make a smaller claim and copy the data over. If you \
                        delete this one, its data is lost.";
            self.refuse_change(PATH, "cannot shrink", help);
        }
    }

    /// `validateStorageClassUpgradeFromAnnotation` and `validateStorageClassUpgradeFromNil`. The
    /// annotation that came before `storageClassName` may only give way to it.
    fn storage_class_annotation(&mut self) {
        let [live_annotation, next_annotation] = self
            .both("metadata.annotations")
            .map(|annotations| annotations.field(BETA_CLASS));
        let [live_class, next_class] = self.both("spec.storageClassName");
        let gives_way =
            live_class.is_null() && next_class == live_annotation && next_annotation.is_null();
        let gains_class = live_class.is_null() && !next_class.is_null();
        if live_annotation.text() != next_annotation.text() && !gives_way {
            self.refuse_entry("metadata.annotations", BETA_CLASS);
        } else if gains_class && !live_annotation.is_null() && next_class != live_annotation {
            self.refuse("spec.storageClassName");
        }
    }

    /// `ValidatePersistentVolumeUpdate`
    fn volume(&mut self) {
        for path in [
            "spec.csi.controllerExpandSecretRef",
            "spec.csi.nodeExpandSecretRef",
        ] {
            if self.live.at(path).is_null() {
                self.allow(path);
            }
        }
        // `validatePvNodeAffinity`: beta topology labels may be replaced by their successors.
        let has_beta_label = self
            .live
            .at("spec.nodeAffinity")
            .to_text()
            .contains("beta.kubernetes.io/");
        if !has_beta_label && !self.kube_version.enables(Gate::MutablePVNodeAffinity) {
            self.immutable_once_set(&["spec.nodeAffinity"]);
        }
        if let [Value::Str(_), Value::Null] = self.both("spec.volumeAttributesClassName") {
            self.refuse_change(
                "spec.volumeAttributesClassName",
                "cannot be removed",
                "Name another class.",
            );
        }
        const MUTABLE: &[&str] = &[
            "accessModes",
            "capacity",
            "claimRef",
            "mountOptions",
            "nodeAffinity",
            "persistentVolumeReclaimPolicy",
            "storageClassName",
            "volumeAttributesClassName",
        ];
        self.immutable_except("spec", MUTABLE);
    }

    /// `ValidateSecretUpdate`
    fn secret(&mut self) {
        if self.live.field("immutable").is_true() {
            self.immutable(&["immutable", "type", "data"]);
        } else {
            self.immutable(&["type"]);
        }
    }

    /// `ValidateNodeUpdate`
    fn node(&mut self) {
        self.immutable(&["spec.externalID"]);
        self.immutable_once_set(&["spec.podCIDRs", "spec.providerID"]);
    }

    /// `ValidateResourceQuotaUpdate`
    fn resource_quota(&mut self) {
        let [live, next] = self.both("spec.scopes");
        if !is_subset(live, next) || !is_subset(next, live) {
            self.refuse("spec.scopes");
        }
    }

    /// `ValidateEventUpdate`
    fn event(&mut self) {
        self.immutable(&[
            "action",
            "deprecatedCount",
            "deprecatedFirstTimestamp",
            "deprecatedLastTimestamp",
            "deprecatedSource",
            "eventTime",
            "note",
            "reason",
            "regarding",
            "related",
            "reportingController",
            "reportingInstance",
            "type",
        ]);
    }

    /// `validateCustomResourceDefinitionSpecUpdate`
    fn definition(&mut self) {
        // Until a definition is established nothing is stored under it, so these can change.
        let is_established = |condition: &Value<'_>| {
            condition.field("type").text() == "Established"
                && condition.field("status").text() == "True"
        };
        let conditions = self.live_status.field("conditions").items();
        if self.live_status.is_null() || conditions.iter().any(is_established) {
            self.immutable(&["spec.scope", "spec.names.kind"]);
        }
        // `ValidateCustomResourceDefinitionStoredVersions`
        let versions = self.next.at("spec.versions").items().iter();
        let names: HashSet<_> = versions.map(|version| version.field("name")).collect();
        for (index, stored) in self
            .live_status
            .field("storedVersions")
            .items()
            .iter()
            .enumerate()
        {
            if !names.contains(stored) {
                self.found.push(refusal(
                    Code::InvalidValue,
                    &steps("spec.versions"),
                    format!("status.storedVersions[{index}]"),
                    "lacks a version in which resources have been stored",
                    "Keep the version with served: false until its resources are migrated and it \
                     is taken out of status.storedVersions.",
                ));
            }
        }
    }

    /// `ValidateServiceCIDRUpdate`
    fn service_cidr(&mut self) {
        let [live, next] = self.both("spec.cidrs").map(Value::items);
        if !next.starts_with(live) {
            let mut path = steps("spec.cidrs");
            if next.len() >= live.len()
                && let Some(index) = live.iter().zip(next).position(|(live, next)| live != next)
            {
                path.push(Step::item(Id::Position, index));
            }
            self.refused.push(path);
        }
    }

    /// `ValidateCSIDriverUpdate`
    fn csi_driver(&mut self) {
        self.immutable(&["spec.attachRequired", "spec.volumeLifecycleModes"]);
        if self.kube_version.minor() < 30 {
            self.immutable(&["spec.podInfoOnMount", "spec.fsGroupPolicy"]);
        }
    }

    /// `ValidateCSINodeUpdate`
    fn csi_node(&mut self) {
        let may_recount = self
            .kube_version
            .enables(Gate::MutableCSINodeAllocatableCount);
        let mutable = if may_recount { "allocatable" } else { "" };
        let [live, next] = self.both_without("spec.drivers", mutable).map(Value::items);
        let has_changed = |old: &Value<'_>| {
            next.iter()
                .any(|new| new.field("name") == old.field("name") && new != old)
        };
        if live.iter().any(has_changed) {
            self.refuse("spec.drivers");
        }
    }
}
