//! The sources of a pod's volumes and of PersistentVolumes, from `pkg/apis/core/validation`.

use super::*;
use crate::model::value::KeyIndex;

/// In the order of `validateVolumeSource`, which decides whom the server blames for a second one.
const POD_SOURCES: &[&str] = &[
    "emptyDir",
    "hostPath",
    "gitRepo",
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "secret",
    "nfs",
    "iscsi",
    "glusterfs",
    "flocker",
    "persistentVolumeClaim",
    "rbd",
    "cinder",
    "cephfs",
    "quobyte",
    "downwardAPI",
    "fc",
    "flexVolume",
    "configMap",
    "azureFile",
    "vsphereVolume",
    "photonPersistentDisk",
    "portworxVolume",
    "azureDisk",
    "storageos",
    "projected",
    "scaleIO",
    "csi",
    "ephemeral",
    "image",
];

/// In the order of `ValidatePersistentVolumeSpec`.
pub const PERSISTENT_SOURCES: &[&str] = &[
    "hostPath",
    "gcePersistentDisk",
    "awsElasticBlockStore",
    "glusterfs",
    "flocker",
    "nfs",
    "rbd",
    "quobyte",
    "cephfs",
    "iscsi",
    "cinder",
    "fc",
    "flexVolume",
    "azureFile",
    "vsphereVolume",
    "photonPersistentDisk",
    "portworxVolume",
    "azureDisk",
    "scaleIO",
    "local",
    "storageos",
    "csi",
];

/// The names of a StatefulSet's `volumeClaimTemplates`.
pub fn claim_names<'a>(near: Field<'a>, claim_templates: Value<'a>) -> KeyIndex<'a> {
    let names = claim_templates
        .items()
        .iter()
        .map(|claim| claim.at("metadata.name"));
    KeyIndex::new(near.arena(), near.arena().alloc_slice_fill_iter(names))
}

/// `ValidateVolumes`. A StatefulSet's claims come first, and each hides any volume of its name.
pub fn pod_volumes<'a>(volumes: Field<'a>, claim_templates: Value<'a>) {
    let hidden = claim_names(volumes, claim_templates);
    let is_visible = |volume: &&Field<'a>| hidden.first(volume.at("name").value()).is_none();
    for volume in volumes.repeats(&["name"]).iter().filter(is_visible) {
        volume.at("name").duplicate();
    }
    let claims = (0..)
        .zip(hidden.keys())
        .filter(|(index, name)| hidden.first(**name) == Some(*index))
        .count();
    for (index, volume) in volumes.items().iter().filter(is_visible).enumerate() {
        volume.spelt_as_item(claims + index).check(pod_volume);
    }
}

fn pod_volume(volume: Field<'_>) {
    volume.at("name").required().is(DNS_LABEL);
    // A source that the schema lacks may be newer than it, and is reported as an unknown field.
    if volume.count() > 1 && volume.count_of(POD_SOURCES) == 0 {
        return;
    }
    let Some(source) = volume.member_of(POD_SOURCES, "a source") else {
        return;
    };
    match source.name() {
        "emptyDir" => _ = source.at("sizeLimit").not_negative(),
        "persistentVolumeClaim" => source.require(&["claimName"]),
        "secret" => keys_to_paths(source, "secretName"),
        "configMap" => keys_to_paths(source, "name"),
        "downwardAPI" => downward_api(source),
        "projected" => projected(source),
        "gitRepo" => {
            source.require(&["repository"]);
            source.at("directory").is(RELATIVE_PATH);
        }
        "csi" => {
            source.at("driver").required().is(DRIVER_NAME);
            let secret = source.at("nodePublishSecretRef");
            secret.require(&["name"]);
            secret.as_parent().at("name").is(DNS_SUBDOMAIN);
        }
        "ephemeral" => source
            .at("volumeClaimTemplate")
            .must_exist()
            .check(claim_template),
        "image" => {
            _ = source
                .at("pullPolicy")
                .one_of(IMAGE_VOLUME_SOURCE_PULL_POLICY)
        }
        "cinder" | "storageos" => {
            source.at("secretRef").require(&["name"]);
            shared_source(source);
        }
        _ => shared_source(source),
    }
}

/// The source of a PersistentVolume.
pub fn persistent_source(spec: Field<'_>) {
    let Some(source) = spec.member_of(PERSISTENT_SOURCES, "a source, such as csi") else {
        return;
    };
    match source.name() {
        "local" => {
            source.at("path").required().is(DESCENDING_PATH);
            spec.at("nodeAffinity").must_exist();
        }
        "csi" => persistent_csi(source),
        "cinder" | "storageos" => source.at("secretRef").require(&["name", "namespace"]),
        "iscsi" => source.at("secretRef").require(&["name"]),
        "glusterfs" => _ = source.at("endpointsNamespace").is(DNS_LABEL),
        "azureFile" => source.at("secretNamespace").check(|it| _ = it.required()),
        _ => {}
    }
    shared_source(source);
}

/// `validateCSIPersistentVolumeSource`
fn persistent_csi(source: Field<'_>) {
    source.at("driver").required().is(DRIVER_NAME);
    source.at("volumeHandle").required();
    for name in [
        "controllerPublishSecretRef",
        "controllerExpandSecretRef",
        "nodePublishSecretRef",
        "nodeExpandSecretRef",
    ] {
        source.at(name).check(|reference| {
            reference.at("name").required().is(DNS_SUBDOMAIN);
            reference.at("namespace").required().is(DNS_LABEL);
        });
    }
}

/// The sources that both have: `validateNFSVolumeSource` and its like.
fn shared_source(source: Field<'_>) {
    match source.name() {
        "hostPath" => {
            source.at("path").required().is(DESCENDING_PATH);
            source.at("type").one_of(HOST_PATH_VOLUME_SOURCE_TYPE);
        }
        "nfs" => {
            source.at("server").required();
            source.at("path").required().is(ABSOLUTE_PATH);
        }
        "gcePersistentDisk" => disk(source.spelt("persistentDisk"), "pdName"),
        "awsElasticBlockStore" => disk(source, "volumeID"),
        "azureDisk" => azure_disk(source),
        "azureFile" => source.require(&["secretName", "shareName"]),
        "cephfs" => source.require(&["monitors"]),
        "cinder" | "portworxVolume" => source.require(&["volumeID"]),
        "glusterfs" => source.require(&["endpoints", "path"]),
        "photonPersistentDisk" => source.require(&["pdID"]),
        "rbd" => source.require(&["monitors", "image"]),
        "scaleIO" => source.require(&["gateway", "system", "volumeName"]),
        "vsphereVolume" => source.require(&["volumePath"]),
        "storageos" => {
            source.at("volumeName").required().is(DNS_LABEL);
            source.at("volumeNamespace").is(DNS_LABEL);
        }
        "iscsi" => {
            source.at("targetPortal").required();
            source.at("iqn").required().is(ISCSI_NAME);
            source
                .at("initiatorName")
                .spelt("initiatorname")
                .is(ISCSI_NAME);
            source.at("lun").between(0, 255);
            if source.count_of(&["chapAuthDiscovery", "chapAuthSession"]) > 0 {
                source.at("secretRef").must_exist();
            }
        }
        "fc" => {
            if source.has("targetWWNs") == source.has("wwids") {
                source
                    .at("targetWWNs")
                    .refuse("or wwids must be set, and not both");
            } else if source.has("targetWWNs") {
                source.at("lun").must_exist().between(0, 255);
            }
        }
        "flocker" => {
            source.exactly_one_of(&["datasetName", "datasetUUID"]);
            if source.text_of("datasetName").contains('/') {
                source.at("datasetName").refuse("may not have a slash");
            }
        }
        "quobyte" => {
            source.require(&["registry", "volume"]);
            source.at("tenant").max_bytes(64);
            if source
                .text_of("registry")
                .split(',')
                .any(|pair| pair.rsplit(']').next().unwrap_or(pair).matches(':').count() != 1)
            {
                source.at("registry").refuse("must list pairs of host:port");
            }
        }
        "flexVolume" => {
            source.at("driver").required();
            for option in source.at("options").entries() {
                let domain = option.name().split('/').next().unwrap_or("").to_lowercase();
                let dotted = format!(".{domain}");
                if dotted.ends_with(".kubernetes.io") || dotted.ends_with(".k8s.io") {
                    option.refuse("has a key in a domain that Kubernetes reserves");
                }
            }
        }
        _ => {}
    }
}

fn disk<'a>(source: Field<'a>, id: &'a str) {
    source.at(id).required();
    source.at("partition").between(0, 255);
}

/// `validateAzureDisk`
fn azure_disk(source: Field<'_>) {
    source.at("diskName").required();
    source
        .at("cachingMode")
        .one_of(AZURE_DISK_VOLUME_SOURCE_CACHING_MODE);
    let kind = source.at("kind").one_of(AZURE_DISK_VOLUME_SOURCE_KIND);
    let prefix = if kind.text() == "Managed" {
        "/subscriptions/"
    } else {
        "https://"
    };
    if !source.text_of("diskURI").starts_with(prefix) {
        source
            .at("diskURI")
            .refuse(&format!("must start with {prefix} for this kind of disk"));
    }
}

fn file_mode(mode: Field<'_>) {
    if !(0..=0o777).contains(&mode.int()) {
        let help =
            "YAML reads 0644 as octal, but 644 as decimal. JSON has only decimal, so use 420.";
        mode.refuse_with("must be between 0 and 0777 in octal", help);
    }
}

/// `validateSecretVolumeSource`, `validateConfigMapVolumeSource` and `validateKeyToPath`.
fn keys_to_paths<'a>(source: Field<'a>, name: &'a str) {
    source.at(name).required();
    file_mode(source.at("defaultMode"));
    for item in source.at("items").items() {
        item.at("key").required();
        item.at("path").required().is(PATH_IN_VOLUME);
        file_mode(item.at("mode"));
    }
}

/// `validateDownwardAPIVolumeSource`
fn downward_api(source: Field<'_>) {
    const FIELDS: &[&str] = &[
        "metadata.name",
        "metadata.namespace",
        "metadata.labels",
        "metadata.annotations",
        "metadata.uid",
    ];
    file_mode(source.at("defaultMode"));
    for file in source.at("items").as_parent().items() {
        let file = file.as_parent();
        file.at("path").required().is(PATH_IN_VOLUME);
        file_mode(file.at("mode"));
        file.exactly_one_of(&["fieldRef", "resourceFieldRef"]);
        container::field_selector(file.at("fieldRef"), FIELDS);
        file.at("resourceFieldRef").require(&["containerName"]);
        file.at("resourceFieldRef")
            .check(container::resource_selector);
    }
}

/// `validateProjectedVolumeSource`
fn projected(volume: Field<'_>) {
    file_mode(volume.at("defaultMode"));
    let mut paths = foldhash::HashSet::default();
    for projection in volume.at("sources").items() {
        if projection.count() > 1 {
            projection.refuse("may have only one source");
        }
        for source in projection.entries() {
            let source = source.spelt(source.name());
            match source.name() {
                "secret" | "configMap" => keys_to_paths(source, "name"),
                "downwardAPI" => downward_api(source),
                "serviceAccountToken" => {
                    source.at("expirationSeconds").between(600, 1 << 32);
                    let in_volume = volume.arena().alloc_str(&volume.at("path").field());
                    let path = source.at("path").spelt_from_root(in_volume).required();
                    if !path.before(30) {
                        path.is(PATH_IN_VOLUME);
                    }
                }
                "clusterTrustBundle" => trust_bundle(source),
                "podCertificate" => pod_certificate(source),
                _ => {}
            }
            for item in source.at("items").items() {
                if !paths.insert(item.text_of("path")) {
                    let in_volume = volume.arena().alloc_str(&volume.field());
                    item.at("path").spelt_from_root(in_volume).duplicate();
                }
            }
        }
    }
}

fn trust_bundle(source: Field<'_>) {
    source.exactly_one_of(&["name", "signerName"]);
    source.at("signerName").is(SIGNER_NAME);
    source.at("path").required().is(PATH_IN_VOLUME);
    source.at("labelSelector").check(meta::label_selector);
    if source.has("name") {
        source.at("name").required();
        source.at("labelSelector").forbidden("beside name");
    }
}

fn pod_certificate(source: Field<'_>) {
    const KEY_TYPES: &[&str] = &[
        "RSA3072",
        "RSA4096",
        "ECDSAP256",
        "ECDSAP384",
        "ECDSAP521",
        "ED25519",
    ];
    const PATHS: &[&str] = &["credentialBundlePath", "keyPath", "certificateChainPath"];
    source.at("signerName").required().is(SIGNER_NAME);
    source.at("keyType").required().one_of(KEY_TYPES);
    source
        .at("maxExpirationSeconds")
        .between(3600, 91 * 24 * 3600);
    for name in PATHS {
        source.at(name).is(PATH_IN_VOLUME);
    }
    if source.count_of(PATHS) == 0 {
        source.refuse("must have a path to write to");
    }
}

/// `ValidatePersistentVolumeClaimTemplate`
fn claim_template(template: Field<'_>) {
    for field in template.at("metadata").entries() {
        let field = field.spelt(field.name());
        match field.name() {
            "labels" => meta::labels(field),
            "annotations" => meta::annotations(field),
            _ => field
                .optional()
                .forbidden("in the template of an ephemeral volume"),
        }
    }
    storage::claim_spec(template.at("spec"));
}
