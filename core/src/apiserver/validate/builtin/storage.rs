//! Claims and volumes from `pkg/apis/core/validation`, and the kinds of
//! `pkg/apis/storage/validation`.

use super::*;

/// `ValidatePersistentVolumeClaim`
pub fn claim(claim: Field<'_>) {
    claim.at("spec").check(claim_spec);
}

/// `ValidatePersistentVolumeClaimSpec`
pub fn claim_spec(spec: Field<'_>) {
    access_modes(spec.at("accessModes"));
    spec.at("selector").check(meta::label_selector);
    spec.at("resources")
        .at("requests")
        .as_parent()
        .key("storage")
        .must_exist()
        .positive();
    spec.at("storageClassName").optional().is(DNS_SUBDOMAIN);
    if !spec.gate_is_off(Gate::VolumeAttributesClass) {
        spec.at("volumeAttributesClassName")
            .optional()
            .is(DNS_SUBDOMAIN);
    }
    spec.at("volumeMode")
        .one_of(PERSISTENT_VOLUME_CLAIM_SPEC_VOLUME_MODE);

    let (source, reference) = (spec.at("dataSource"), spec.at("dataSourceRef"));
    source.check(data_source);
    reference.check(data_source);
    if !reference
        .at("namespace")
        .optional()
        .is(DNS_LABEL)
        .is_empty()
    {
        source
            .as_parent()
            .forbidden("when dataSourceRef has a namespace");
    } else if source.exists() && reference.exists() {
        let differs = |name| source.at(name).value() != reference.at(name).value();
        if ["apiGroup", "kind", "name"].into_iter().any(differs) {
            source.as_parent().refuse("must match dataSourceRef");
        }
    }
}

/// `validateDataSource` and `validateDataSourceRef`.
fn data_source(source: Field<'_>) {
    source.require(&["kind", "name"]);
    if source
        .at("apiGroup")
        .optional()
        .is(DNS_SUBDOMAIN)
        .is_empty()
    {
        source
            .at("kind")
            .as_parent()
            .one_of(&["PersistentVolumeClaim"]);
    }
}

fn access_modes(modes: Field<'_>) {
    const ONE_POD: &str = "ReadWriteOncePod";
    for mode in modes.required().items() {
        mode.as_parent().one_of(PERSISTENT_VOLUME_SPEC_ACCESS_MODES);
    }
    if modes.contains(ONE_POD) && modes.items().iter().any(|mode| mode.text() != ONE_POD) {
        modes.refuse("may not have another mode beside ReadWriteOncePod");
    }
}

/// `ValidatePersistentVolume`
pub fn volume(volume: Field<'_>) {
    let spec = volume.at("spec");
    volume_spec(spec);
    let capacity = spec.at("capacity");
    if !capacity.has("storage") || capacity.count() > 1 {
        capacity.refuse("must have storage, and nothing else");
    }
    capacity.key("storage").positive();
    let policy = spec.at("persistentVolumeReclaimPolicy");
    policy.one_of(PERSISTENT_VOLUME_SPEC_PERSISTENT_VOLUME_RECLAIM_POLICY);
    if policy.text() == "Recycle" && spec.at("hostPath").text_of("path") == "/" {
        policy.refuse("may not be Recycle for the root of the host");
    }
    spec.at("nodeAffinity").check(|it| {
        it.at("required")
            .must_exist()
            .check(scheduling::node_selector)
    });
    spec.at("storageClassName").is(DNS_SUBDOMAIN);
    spec.at("volumeMode")
        .one_of(PERSISTENT_VOLUME_SPEC_VOLUME_MODE);
}

/// The part of `ValidatePersistentVolumeSpec` that holds for an inline volume too.
fn volume_spec(spec: Field<'_>) {
    access_modes(spec.at("accessModes"));
    volumes::persistent_source(spec);
    let class = spec.at("volumeAttributesClassName");
    if !spec.gate_is_off(Gate::VolumeAttributesClass) && class.is(DNS_SUBDOMAIN).exists() {
        spec.at("csi").must_exist();
    }
}

/// `ValidateVolumeAttachment` and `ValidateVolumeAttachmentV1`.
pub fn attachment(attachment: Field<'_>) {
    let spec = attachment.at("spec");
    spec.at("attacher").required();
    spec.at("nodeName").is(DNS_SUBDOMAIN);
    let source = spec.at("source");
    source.exactly_one_of(&["persistentVolumeName", "inlineVolumeSpec"]);
    if !attachment.is_update() {
        spec.at("attacher").optional().is(DRIVER_NAME);
        source.at("persistentVolumeName").is(DNS_SUBDOMAIN);
    }
    source.at("inlineVolumeSpec").check(|inline| {
        volume_spec(inline);
        inline.at("csi").must_exist();
        inline.forbid(
            &["claimRef", "capacity", "nodeAffinity", "storageClassName"],
            "inline",
        );
        inline
            .at("persistentVolumeReclaimPolicy")
            .one_of(&["Retain"]);
        inline.at("volumeMode").one_of(&["Filesystem"]);
    });
}

/// `ValidateStorageClass`
pub fn storage_class(class: Field<'_>) {
    class
        .at("provisioner")
        .required()
        .is(QUALIFIED_NAME_IN_ANY_CASE);
    parameters(class.at("parameters"));
    class
        .at("reclaimPolicy")
        .optional()
        .one_of(&["Delete", "Retain"]);
    class
        .at("volumeBindingMode")
        .one_of(STORAGE_CLASS_VOLUME_BINDING_MODE);
    // `validateAllowedTopologies`
    let terms = class.at("allowedTopologies");
    for term in terms.items() {
        for requirement in term
            .at("matchLabelExpressions")
            .required()
            .unique_by("key")
            .items()
        {
            requirement.at("key").is(QUALIFIED_NAME);
            requirement.at("values").required().unique();
        }
    }
    for term in terms.repeats(&[]) {
        term.at("matchLabelExpressions").duplicate();
    }
}

/// `validateParameters`
fn parameters(parameters: Field<'_>) {
    if parameters.max_items(512).value().get("").is_some() {
        parameters.refuse("has an empty key");
    }
    if meta::text_bytes(parameters.value()) > 256 * 1024 {
        parameters.refuse("is larger than 256 KiB");
    }
}

/// `ValidateVolumeAttributesClass`
pub fn attributes_class(class: Field<'_>) {
    class
        .at("driverName")
        .required()
        .is(QUALIFIED_NAME_IN_ANY_CASE);
    parameters(class.at("parameters").required());
}

/// `validateCSIDriverSpec`
pub fn csi_driver(driver: Field<'_>) {
    let spec = driver.at("spec");
    spec.at("fsGroupPolicy")
        .one_of(&["File", "None", "ReadWriteOnceWithFSType"]);
    spec.at("nodeAllocatableUpdatePeriodSeconds").at_least(10);
    for mode in spec.at("volumeLifecycleModes").items() {
        mode.as_parent().one_of(&["Persistent", "Ephemeral"]);
    }
    let requests = spec.at("tokenRequests");
    for request in requests.repeats(&["audience"]) {
        request.at("audience").duplicate();
    }
    requests.each(|request| _ = request.at("expirationSeconds").between(600, 1 << 32));
    if requests.is_empty() {
        spec.at("serviceAccountTokenInSecrets")
            .forbidden("without tokenRequests");
    }
}

/// `validateCSINodeDrivers`
pub fn csi_node(node: Field<'_>) {
    for driver in node
        .at("spec")
        .at("drivers")
        .unique_items_by(&["name"])
        .items()
    {
        driver.at("name").required().is(DRIVER_NAME);
        driver.at("nodeID").required().max_bytes(256);
        driver.at("allocatable").at("count").at_least(0);
        let keys = driver.at("topologyKeys");
        for key in keys.as_parent().items() {
            key.as_parent().is(QUALIFIED_NAME);
        }
        for key in keys.as_parent().repeats(&[]) {
            key.as_parent().duplicate();
        }
    }
}

/// `ValidateCSIStorageCapacity`
pub fn csi_capacity(capacity: Field<'_>) {
    capacity.at("nodeTopology").check(meta::label_selector);
    capacity.at("storageClassName").is(DNS_SUBDOMAIN);
    capacity.at("capacity").not_negative();
}
