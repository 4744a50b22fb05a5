//! What each built-in kind's update validation holds fixed.

use super::{Check, equivalent};
use crate::ALLOCATED;
use crate::apiserver::kinds::APP_ARMOR;
use crate::model::path::Step;
use crate::model::schema::TypeId;
use crate::model::schema::builtin::*;
use crate::model::value::{Value, zip};

const BETA_CLASS: &str = "volume.beta.kubernetes.io/storage-class";

impl<'a> Check<'a> {
    pub(super) fn by_kind(&mut self, kind: TypeId) {
        match kind {
            APPS_V1_DEPLOYMENT | APPS_V1_DAEMON_SET | APPS_V1_REPLICA_SET => self.fixed("spec.selector"),
            APPS_V1_STATEFUL_SET => {
                self.fixed("spec.selector spec.serviceName spec.volumeClaimTemplates spec.podManagementPolicy");
            }
            APPS_V1_CONTROLLER_REVISION => self.fixed("data"),
            BATCH_V1_JOB => self.job(),
            CORE_V1_POD => self.pod(),
            CORE_V1_SERVICE => self.service(),
            CORE_V1_PERSISTENT_VOLUME_CLAIM => self.claim(),
            CORE_V1_PERSISTENT_VOLUME => self.volume(),
            CORE_V1_SECRET | CORE_V1_CONFIG_MAP if self.live.field("immutable").is_true() => {
                self.fixed(if kind == CORE_V1_SECRET { "immutable type data" } else { "immutable data binaryData" });
            }
            CORE_V1_SECRET => self.fixed("type"),
            CORE_V1_NODE => {
                self.fixed("spec.externalID");
                self.fixed_once_set("spec.podCIDRs spec.providerID");
            }
            CORE_V1_RESOURCE_QUOTA => {
                let [live, next] = self.both("spec.scopes").map(Value::items);
                if live.iter().any(|scope| !next.contains(scope)) || next.iter().any(|scope| !live.contains(scope)) {
                    self.refuse("spec.scopes");
                }
            }
            EVENTS_V1_EVENT => self.fixed(
                "action deprecatedCount deprecatedFirstTimestamp deprecatedLastTimestamp deprecatedSource eventTime \
                 note reason regarding related reportingController reportingInstance type",
            ),
            RBAC_V1_ROLE_BINDING | RBAC_V1_CLUSTER_ROLE_BINDING => self.fixed("roleRef"),
            // Until a definition is established nothing is stored under it, so these can change.
            APIEXTENSIONS_V1_CUSTOM_RESOURCE_DEFINITION if !self.lacks_condition("Established") => {
                self.fixed("spec.scope spec.names.kind");
            }
            DISCOVERY_V1_ENDPOINT_SLICE => self.fixed("addressType"),
            NETWORKING_V1_INGRESS_CLASS => self.fixed("spec.controller"),
            NETWORKING_V1_IP_ADDRESS => self.fixed("spec.parentRef"),
            NETWORKING_V1_SERVICE_CIDR => {
                let [live, next] = self.both("spec.cidrs").map(Value::items);
                if !next.starts_with(live) {
                    self.refuse("spec.cidrs");
                }
            }
            NODE_V1_RUNTIME_CLASS => self.fixed("handler"),
            SCHEDULING_V1_PRIORITY_CLASS => self.fixed("value preemptionPolicy"),
            RESOURCE_V1_RESOURCE_CLAIM | RESOURCE_V1_RESOURCE_CLAIM_TEMPLATE | STORAGE_V1_VOLUME_ATTACHMENT => {
                self.fixed_except("spec", "");
            }
            RESOURCE_V1_RESOURCE_SLICE => self.fixed("spec.driver spec.nodeName spec.pool.name"),
            STORAGE_V1_STORAGE_CLASS => self.fixed("parameters provisioner reclaimPolicy volumeBindingMode"),
            STORAGE_V1_VOLUME_ATTRIBUTES_CLASS => self.fixed("driverName parameters"),
            STORAGE_V1_CSI_DRIVER => self.fixed("spec.attachRequired spec.volumeLifecycleModes"),
            STORAGE_V1_CSI_STORAGE_CAPACITY => self.fixed("nodeTopology storageClassName"),
            STORAGE_V1_CSI_NODE => {
                let [live, next] = self.both("spec.drivers").map(Value::items);
                if live.iter().any(|old| next.iter().any(|new| new.field("name") == old.field("name") && new != old)) {
                    self.refuse("spec.drivers");
                }
            }
            _ => {}
        }
    }

    fn both(&self, path: &str) -> [Value<'a>; 2] {
        [self.live.at(path), self.next.at(path)]
    }

    fn refuse_annotation(&mut self, key: &'a str) {
        self.found
            .push(["metadata", "annotations", key].map(Step::Field).to_vec());
    }

    /// Whether live has a status, and it does not show a condition as true.
    fn lacks_condition(&self, name: &str) -> bool {
        let holds =
            |it: &Value<'_>| it.field("type").text() == name && it.field("status").text() == "True";
        !self.status.is_null() && !self.status.field("conditions").items().iter().any(holds)
    }

    fn job(&mut self) {
        self.fixed(
            "spec.selector spec.completionMode spec.podFailurePolicy spec.successPolicy spec.backoffLimitPerIndex \
             spec.managedBy",
        );
        // An indexed Job can be resized, if its parallelism goes along.
        let indexed = self.next.at("spec.completionMode").text() == "Indexed";
        if !indexed || self.next.at("spec.completions") != self.next.at("spec.parallelism") {
            self.fixed("spec.completions");
        }
        // A suspended Job that never ran can still be steered to other nodes.
        if self.live.at("spec.suspend").is_true() && self.status.get("startTime").is_none() {
            self.fixed_except("spec.template.metadata", "labels annotations");
            self.fixed_except(
                "spec.template.spec",
                "nodeSelector tolerations schedulingGates affinity",
            );
            self.fixed("spec.template.spec.affinity.podAffinity spec.template.spec.affinity.podAntiAffinity");
        } else {
            self.fixed("spec.template");
        }
    }

    fn pod(&mut self) {
        let [live, next] = self.both("metadata.annotations");
        for (key, live, next) in zip(live, next) {
            if live != next && (key.starts_with(APP_ARMOR) || key == "kubernetes.io/config.mirror")
            {
                self.refuse_annotation(key);
            }
        }
        for path in ["spec.containers", "spec.initContainers"] {
            let without_image =
                |_, container: Value<'a>| Some(container.without(self.arena, "image"));
            let [live, next] = self
                .both(path)
                .map(|containers| containers.map_items(self.arena, without_image));
            if equivalent(self.ty.field("spec").field("containers"), live, next) {
                self.allow(path);
            }
        }
        let timeless =
            |_, toleration: Value<'a>| Some(toleration.without(self.arena, "tolerationSeconds"));
        let [live, next] = self
            .both("spec.tolerations")
            .map(|all| all.map_items(self.arena, timeless).items());
        if live.iter().all(|toleration| next.contains(toleration)) {
            self.allow("spec.tolerations");
        }
        let [live_gates, next_gates] = self.both("spec.schedulingGates").map(Value::items);
        if next_gates.iter().all(|gate| live_gates.contains(gate)) {
            self.allow("spec.schedulingGates");
        }
        // A pod that waits at a gate can be confined to fewer nodes.
        if !live_gates.is_empty() {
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
        if self
            .live
            .at("spec.terminationGracePeriodSeconds")
            .as_int()
            .is_some_and(i64::is_negative)
        {
            self.allow("spec.terminationGracePeriodSeconds");
        }
        self.fixed_except("spec", "activeDeadlineSeconds");
    }

    fn service(&mut self) {
        let types = self.both("spec.type").map(Value::text);
        let set_on_both = |path| {
            self.both(path)
                .iter()
                .all(|value| !value.is_zero() && value.text() != ALLOCATED)
        };
        let [address, health_port] =
            ["spec.clusterIP", "spec.healthCheckNodePort"].map(set_on_both);
        if address && !types.contains(&"ExternalName") {
            self.fixed("spec.clusterIP");
            let [live, next] = self
                .both("spec.ipFamilies")
                .map(|families| families.items().first());
            if live.zip(next).is_some_and(|(live, next)| live != next)
                && self.live.at("spec.clusterIP").text() != "None"
            {
                self.refuse("spec.ipFamilies");
            }
        }
        if health_port {
            self.fixed("spec.healthCheckNodePort");
        }
        if types == ["LoadBalancer"; 2] {
            self.fixed("spec.loadBalancerClass");
        }
    }

    fn claim(&mut self) {
        self.fixed_once_set("spec.storageClassName spec.volumeName");
        // The annotation that came before `storageClassName` may only give way to it.
        let [old, new] = self
            .both("metadata.annotations")
            .map(|annotations| annotations.field(BETA_CLASS));
        let [had_class, class] = self.both("spec.storageClassName");
        let gives_way = had_class.is_null() && class == old && new.is_null();
        if old.text() != new.text() && !gives_way {
            self.refuse_annotation(BETA_CLASS);
        } else if had_class.is_null() && !class.is_null() && !old.is_null() && class != old {
            self.refuse("spec.storageClassName");
        }
        // Only a bound claim can be resized. Without its status, one that names a volume may be bound.
        let named = !self.live.at("spec.volumeName").is_zero();
        if self
            .status
            .get("phase")
            .map_or(named, |phase| phase.text() == "Bound")
        {
            self.allow("spec.resources.requests.storage");
            self.allow("spec.volumeAttributesClassName");
        }
        // Claims from before `dataSourceRef` get it on their next write.
        self.fixed_once_set("spec.dataSourceRef");
        self.fixed_except("spec", "storageClassName volumeName dataSourceRef");
    }

    fn volume(&mut self) {
        for path in [
            "spec.csi.controllerExpandSecretRef",
            "spec.csi.nodeExpandSecretRef",
        ] {
            if self.live.at(path).is_null() {
                self.allow(path);
            }
        }
        // Beta topology labels may be replaced by their successors.
        if !self
            .live
            .at("spec.nodeAffinity")
            .to_text()
            .contains("beta.kubernetes.io/")
        {
            self.fixed_once_set("spec.nodeAffinity");
        }
        self.fixed_except(
            "spec",
            "accessModes capacity claimRef mountOptions nodeAffinity persistentVolumeReclaimPolicy storageClassName \
             volumeAttributesClassName",
        );
    }
}
