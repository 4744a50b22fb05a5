//! Containers, from `pkg/apis/core/validation`.

use super::*;
use crate::model::value::KeyIndex;

/// What a container's rules need to know of its pod.
pub struct PodContext<'a> {
    spec: Field<'a>,
    volumes: KeyIndex<'a>,
    /// The names of a StatefulSet's claims, each of which hides a volume of the same name.
    claim_templates: KeyIndex<'a>,
    resource_claims: KeyIndex<'a>,
}

impl<'a> PodContext<'a> {
    pub fn new(spec: Field<'a>, claim_templates: Value<'a>) -> Self {
        Self {
            spec,
            volumes: spec.at("volumes").index_by(&["name"]),
            claim_templates: volumes::claim_names(spec, claim_templates),
            resource_claims: spec.at("resourceClaims").index_by(&["name"]),
        }
    }

    /// Checks that a name is a volume's. Returns that volume, unless it is a StatefulSet's claim.
    fn volume_named(&self, name: Field<'a>) -> Option<Field<'a>> {
        if name.is_empty() || self.claim_templates.first(name.value()).is_some() {
            return None;
        }
        let Some(index) = self.volumes.first(name.value()) else {
            name.refuse_with(
                "names no volume of the pod",
                "Add the volume, or correct the name.",
            );
            return None;
        };
        Some(self.spec.at("volumes").item(index))
    }
}

const PROBES_AND_HOOKS: &[&str] = &[
    "lifecycle",
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
];

/// `validateContainers` and `validateInitContainers`.
pub fn containers(pod: &PodContext<'_>) {
    let regular = pod.spec.at("containers").required().unique_by("name");
    for container in regular.items() {
        common(*container, pod);
        probes_and_hooks(*container, pod);
        if container.gate_is_off(Gate::ContainerRestartRules) {
            container
                .at("restartPolicy")
                .forbidden("outside initContainers");
        } else {
            restart_rules(*container);
        }
    }
    host_ports(regular.items(), pod.spec.at("hostNetwork").is_true());

    let regular_names = regular.index_by(&["name"]);
    for container in pod.spec.at("initContainers").unique_by("name").items() {
        common(*container, pod);
        if regular_names.first(container.at("name").value()).is_some() {
            container
                .at("name")
                .refuse("is also the name of a regular container");
        }
        host_ports(&[*container], false);
        if container.gate_is_off(Gate::ContainerRestartRules) {
            container.at("restartPolicy").one_of(&["Always"]);
        } else {
            restart_rules(*container);
        }
        if container.text_of("restartPolicy") == "Always" {
            probes_and_hooks(*container, pod);
        } else {
            container.forbid(
                PROBES_AND_HOOKS,
                "unless this init container's restartPolicy is Always",
            );
        }
    }
}

/// `validateContainerCommon`
fn common<'a>(container: Field<'a>, pod: &PodContext<'a>) {
    container.at("name").required().is(DNS_LABEL);
    container.at("image").required();
    container
        .at("imagePullPolicy")
        .one_of(CONTAINER_IMAGE_PULL_POLICY);
    container
        .at("terminationMessagePolicy")
        .one_of(CONTAINER_TERMINATION_MESSAGE_POLICY);
    container.at("ports").check(ports);
    container.at("env").each(env_var);
    container.at("envFrom").each(env_from);
    mounts(container, pod);
    devices(container, pod);
    container.at("resources").check(resources::requirements);
    resources::claim_references(container.at("resources").at("claims"), &pod.resource_claims);
    resize_policy(container.at("resizePolicy"), pod);
    container
        .at("securityContext")
        .check(security::container_context);
    env_files(container.at("env"), pod);
}

/// `validateFileKeyRefVolumes`
fn env_files<'a>(env: Field<'a>, pod: &PodContext<'a>) {
    for (index, variable) in env.value().items().iter().enumerate() {
        if variable.field("valueFrom").get("fileKeyRef").is_some() {
            let selector = env.item(index).at("valueFrom").at("fileKeyRef");
            let name = selector.at("volumeName");
            if pod
                .volume_named(name)
                .is_some_and(|volume| !volume.has("emptyDir"))
            {
                name.refuse("must name an emptyDir volume");
            }
        }
    }
}

/// `validateContainerPorts`
fn ports(ports: Field<'_>) {
    for port in ports.unique_by("name").items() {
        port.at("name").is(PORT_NAME);
        port_number(port.at("containerPort").required());
        port_number(port.at("hostPort"));
        port.at("protocol").one_of(CONTAINER_PORT_PROTOCOL);
    }
}

/// `checkHostPortConflicts` and `validatePodHostNetworkDeps`.
fn host_ports(containers: &[Field<'_>], host_network: bool) {
    let mut taken = foldhash::HashSet::default();
    for container in containers {
        for port in container.at("ports").items() {
            let host_port = port.at("hostPort");
            if host_port.is_empty() {
                continue;
            }
            if !taken.insert((
                port.text_of("protocol"),
                port.text_of("hostIP"),
                host_port.int(),
            )) {
                host_port.duplicate();
            }
            if host_network && host_port.int() != port.at("containerPort").int() {
                host_port.refuse("must equal containerPort under hostNetwork");
            }
        }
    }
}

fn env_name(name: Field<'_>) {
    let is_strict = name.gate_is_off(Gate::RelaxedEnvironmentVariableValidation);
    name.is(if is_strict { STRICT_ENV_NAME } else { ENV_NAME });
}

/// `ValidateEnv` and `validateEnvVarValueFrom`.
fn env_var(variable: Field<'_>) {
    const FIELDS: &[&str] = &[
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
        "spec.nodeName",
        "spec.serviceAccountName",
        "status.hostIP",
        "status.hostIPs",
        "status.podIP",
        "status.podIPs",
    ];
    env_name(variable.at("name").required());
    let source = variable.at("valueFrom");
    if !source.exists() {
        return;
    }
    if variable.has("value") {
        source.forbidden("beside value");
    }
    source.exactly_one_of(&[
        "fieldRef",
        "resourceFieldRef",
        "configMapKeyRef",
        "secretKeyRef",
        "fileKeyRef",
    ]);
    // `spec.host` is the old name of `spec.nodeName`.
    if source.at("fieldRef").text_of("fieldPath") != "spec.host" {
        field_selector(source.at("fieldRef"), FIELDS);
    }
    source.at("resourceFieldRef").check(resource_selector);
    source.at("configMapKeyRef").check(key_selector);
    source.at("secretKeyRef").check(key_selector);
    source.at("fileKeyRef").check(|selector| {
        selector.at("key").required().is(ENV_NAME);
        selector.at("volumeName").required().is(DNS_LABEL);
        selector.at("path").required().is(DESCENDING_PATH);
    });
}

/// `validateConfigMapKeySelector` and `validateSecretKeySelector`.
fn key_selector(selector: Field<'_>) {
    selector.at("name").required().is(DNS_SUBDOMAIN);
    selector.at("key").required().is(CONFIG_KEY);
}

/// `validateObjectFieldSelector`
pub fn field_selector(selector: Field<'_>, supported: &[&str]) {
    if !selector.exists() {
        return;
    }
    selector.at("apiVersion").spelt("fieldPath").one_of(&["v1"]);
    let path = selector.at("fieldPath").required();
    match path
        .text()
        .strip_suffix("']")
        .and_then(|rest| rest.split_once("['"))
    {
        Some(("metadata.labels", key)) => path.as_parent().holding(key).is(QUALIFIED_NAME),
        Some(("metadata.annotations", key)) => {
            path.as_parent().holding(key).is(QUALIFIED_NAME_IN_ANY_CASE)
        }
        _ => path.one_of(supported),
    };
}

/// `validateContainerResourceFieldSelector`
pub fn resource_selector(selector: Field<'_>) {
    const RESOURCES: &[&str] = &[
        "limits.cpu",
        "limits.memory",
        "limits.ephemeral-storage",
        "requests.cpu",
        "requests.memory",
        "requests.ephemeral-storage",
    ];
    const BYTE_UNITS: &[&str] = &[
        "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei",
    ];
    let resource = selector.at("resource").required();
    let name = resource.text();
    if !name.starts_with("limits.hugepages-") && !name.starts_with("requests.hugepages-") {
        resource.one_of(RESOURCES);
    }
    let divisor = selector.at("divisor");
    if divisor.amount() != Some(0) {
        divisor.one_of(if name.ends_with(".cpu") {
            &["1m", "1"]
        } else {
            BYTE_UNITS
        });
    }
}

/// `ValidateEnvFrom`
fn env_from(source: Field<'_>) {
    const REFERENCES: &[&str] = &["configMapRef", "secretRef"];
    env_name(source.at("prefix"));
    source.as_parent().exactly_one_of(REFERENCES);
    for name in REFERENCES {
        source
            .at(name)
            .check(|it| meta::name_prefix(it.at("name").required(), DNS_SUBDOMAIN));
    }
}

/// `ValidateVolumeMounts`
fn mounts<'a>(container: Field<'a>, pod: &PodContext<'a>) {
    for mount in container.at("volumeMounts").unique_by("mountPath").items() {
        pod.volume_named(mount.at("name").required());
        mount.at("mountPath").required();
        mount.as_parent().at("subPath").is(RELATIVE_PATH);
        mount.as_parent().at("subPathExpr").is(RELATIVE_PATH);
        if mount.has("subPath") {
            mount.at("subPathExpr").forbidden("beside subPath");
        }
        let propagation = mount.as_parent().at("mountPropagation");
        if propagation.one_of(VOLUME_MOUNT_MOUNT_PROPAGATION).text() == "Bidirectional"
            && !container.at("securityContext").at("privileged").is_true()
        {
            propagation.refuse("may only be Bidirectional in a privileged container");
        }
        let recursive = mount.as_parent().at("recursiveReadOnly");
        if recursive
            .one_of(&["Disabled", "IfPossible", "Enabled"])
            .text()
            != "Disabled"
            && (!mount.at("readOnly").is_true() || !matches!(propagation.text(), "" | "None"))
        {
            recursive.forbidden("without readOnly, or with mountPropagation");
        }
    }
}

/// `ValidateVolumeDevices`
fn devices<'a>(container: Field<'a>, pod: &PodContext<'a>) {
    let devices = container.at("volumeDevices");
    if devices.is_empty() {
        return;
    }
    let mounts = container.at("volumeMounts");
    let (mounted, mount_paths) = (mounts.index_by(&["name"]), mounts.index_by(&["mountPath"]));
    for device in devices.unique_by("name").unique_by("devicePath").items() {
        let name = device.at("name").required();
        let path = device.at("devicePath").required().is(DESCENDING_PATH);
        if let Some(volume) = pod.volume_named(name)
            && volume.count_of(&["persistentVolumeClaim", "ephemeral"]) == 0
        {
            name.refuse("must name a persistentVolumeClaim or an ephemeral volume");
        }
        for (field, in_mounts) in [(name, &mounted), (path, &mount_paths)] {
            if in_mounts.first(field.value()).is_some() {
                field.refuse("is also in volumeMounts");
            }
        }
    }
    if pod.spec.at("hostUsers").value() == Value::Bool(false) && devices.since(34) {
        devices.forbidden("when hostUsers is false");
    }
}

/// `validateResizePolicy`
fn resize_policy<'a>(policies: Field<'a>, pod: &PodContext<'a>) {
    for policy in policies.unique_items_by(&["resourceName"]).items() {
        let policy = policy.as_parent();
        policy
            .at("resourceName")
            .as_parent()
            .one_of(&["cpu", "memory"]);
        let restart = policy.at("restartPolicy").as_parent();
        if pod.spec.text_of("restartPolicy") == "Never" {
            restart.one_of(&["NotRequired"]);
        } else {
            restart.one_of(&["NotRequired", "RestartContainer"]);
        }
    }
}

/// `validateContainerRestartPolicy`
fn restart_rules(container: Field<'_>) {
    let policy = container
        .at("restartPolicy")
        .one_of(POD_SPEC_RESTART_POLICY);
    for rule in container.at("restartPolicyRules").max_items(20).items() {
        policy.must_exist();
        rule.at("action")
            .required()
            .one_of(&["Restart", "RestartAllContainers"]);
        rule.at("exitCodes").must_exist().check(|codes| {
            codes.at("operator").required().one_of(&["In", "NotIn"]);
            codes.at("values").max_items(255);
        });
    }
}

/// `validateLifecycle`, `validateLivenessProbe`, `validateReadinessProbe` and
/// `validateStartupProbe`.
fn probes_and_hooks<'a>(container: Field<'a>, pod: &PodContext<'a>) {
    let lifecycle = container.at("lifecycle");
    for name in ["postStart", "preStop"] {
        let hook = lifecycle.at(name);
        hook.check(handler);
        let seconds = hook.at("sleep").at("seconds").as_parent();
        let least = i64::from(hook.gate_is_off(Gate::PodLifecycleSleepActionAllowZero));
        let grace_period = pod.spec.at("terminationGracePeriodSeconds");
        if seconds.at_least(least).exists() && seconds.int() > grace_period.int().max(1) {
            seconds.refuse("is longer than terminationGracePeriodSeconds");
        }
    }
    let stop_signal = lifecycle.at("stopSignal").one_of(LIFECYCLE_STOP_SIGNAL);
    match pod.spec.at("os").text_of("name") {
        "" => stop_signal.forbidden("without the pod's os.name"),
        "windows" => _ = stop_signal.one_of(&["SIGKILL", "SIGTERM"]),
        _ => {}
    }
    for name in ["livenessProbe", "readinessProbe", "startupProbe"] {
        container.at(name).check(probe);
    }
}

/// `validateProbe`
fn probe(probe: Field<'_>) {
    handler(probe);
    for name in [
        "initialDelaySeconds",
        "timeoutSeconds",
        "periodSeconds",
        "failureThreshold",
    ] {
        probe.at(name).at_least(0);
    }
    let grace_period = probe.at("terminationGracePeriodSeconds").at_least(1);
    let successes = probe.at("successThreshold");
    if probe.name() == "readinessProbe" {
        successes.at_least(0);
        grace_period.forbidden("on a readiness probe");
    } else if successes.int() != 1 {
        successes.refuse("must be 1");
    }
}

/// `validateHandler`
fn handler(handler: Field<'_>) {
    const ACTIONS: &[&str] = &["exec", "httpGet", "tcpSocket", "grpc", "sleep"];
    let Some(action) = handler.member_of(ACTIONS, "an action, such as exec or httpGet") else {
        return;
    };
    if action.name() == "exec" {
        action.at("command").required();
    }
    port_number_or_name(action.at("port"));
    action.at("scheme").one_of(HTTP_GET_ACTION_SCHEME);
    for header in action.at("httpHeaders").items() {
        header.as_parent().at("name").as_parent().is(HEADER_NAME);
    }
}
