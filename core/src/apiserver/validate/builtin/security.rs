//! Security contexts and what they share with the host, from `pkg/apis/core/validation`.

use super::pod::all_containers;
use super::*;
use crate::apiserver::prepare::APP_ARMOR;

const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
const CONTAINER_SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";

/// `validatePodSpecSecurityContext`, `validateHostUsers` and `validateOS`.
pub fn pod_security(spec: Field<'_>) {
    let context = spec.at("securityContext");
    context.check(pod_context);
    sysctls(context.at("sysctls"), spec);
    if spec.at("hostPID").is_true() && spec.at("shareProcessNamespace").is_true() {
        let shared = spec.at("shareProcessNamespace");
        shared
            .spelt("securityContext.shareProcessNamespace")
            .forbidden("with hostPID");
    }
    if spec.at("hostUsers").value() == Value::Bool(false) {
        const WHEN: &str = "when hostUsers is false";
        if spec.gate_is_off(Gate::UserNamespacesHostNetworkSupport) {
            spec.at("hostNetwork").forbidden(WHEN);
        }
        spec.at("hostPID").spelt("HostPID").forbidden(WHEN);
        spec.at("hostIPC").spelt("HostIPC").forbidden(WHEN);
    } else if spec.since(30) {
        for container in all_containers(spec) {
            let proc_mount = container.at("securityContext").at("procMount");
            if proc_mount.text() == "Unmasked" {
                proc_mount.refuse("may only be Unmasked when hostUsers is false");
            }
        }
    }
    host_process(spec);
    if spec.has("os") {
        let name = spec.at("os").at("name").required();
        match name.as_parent().one_of(&["linux", "windows"]).text() {
            "linux" => linux(spec),
            "windows" => windows(spec),
            _ => {}
        }
    }
}

fn pod_context(context: Field<'_>) {
    shared_context(context);
    context.at("fsGroup").between(0, MAX_INT32);
    context
        .at("supplementalGroups")
        .each(|group| _ = group.between(0, MAX_INT32));
    context
        .at("fsGroupChangePolicy")
        .one_of(POD_SECURITY_CONTEXT_FS_GROUP_CHANGE_POLICY);
    context
        .at("supplementalGroupsPolicy")
        .one_of(POD_SECURITY_CONTEXT_SUPPLEMENTAL_GROUPS_POLICY);
    if context.gate_is_off(Gate::SELinuxMount) {
        context.at("seLinuxChangePolicy").one_of(&["Recursive"]);
    } else {
        context
            .at("seLinuxChangePolicy")
            .one_of(&["Recursive", "MountOption"]);
    }
}

/// `ValidateSecurityContext`
pub fn container_context(context: Field<'_>) {
    shared_context(context);
    context.at("procMount").one_of(SECURITY_CONTEXT_PROC_MOUNT);
    if context.at("allowPrivilegeEscalation").value() == Value::Bool(false)
        && (context.at("privileged").is_true()
            || context
                .at("capabilities")
                .at("add")
                .contains("CAP_SYS_ADMIN"))
    {
        context
            .refuse("may not forbid privilege escalation and be privileged or add CAP_SYS_ADMIN");
    }
}

/// The fields that a pod's context and a container's both have.
fn shared_context(context: Field<'_>) {
    context.at("runAsUser").between(0, MAX_INT32);
    context.at("runAsGroup").between(0, MAX_INT32);
    context
        .at("seccompProfile")
        .check(|it| _ = config(it).is(RELATIVE_PATH));
    context.at("appArmorProfile").check(|it| {
        let name = config(it).max_bytes(4095);
        if name.exists() && (name.is_empty() || name.text().trim() != name.text()) {
            name.refuse("may not be empty, or start or end with white space");
        }
    });
    context.at("windowsOptions").check(windows_options);
}

/// `validateSeccompProfileField` and `ValidateAppArmorProfileField`. Returns the profile's name.
fn config(config: Field<'_>) -> Field<'_> {
    let name = config.at("localhostProfile");
    if config.at("type").one_of(SECCOMP_PROFILE_TYPE).text() == "Localhost" {
        name.must_exist();
    } else {
        name.forbidden("unless the type is Localhost");
    }
    name
}

/// `validateWindowsSecurityContextOptions`
fn windows_options(options: Field<'_>) {
    options.at("gmsaCredentialSpecName").is(DNS_SUBDOMAIN);
    options
        .at("gmsaCredentialSpec")
        .check(|it| _ = it.required().max_bytes(64 * 1024));
    let account = options.at("runAsUserName");
    let (domain, user) = account
        .text()
        .split_once('\\')
        .unwrap_or(("", account.text()));
    let is_blank = user.chars().all(|c| c == '.' || c == ' ');
    let has_reserved =
        user.contains(|c: char| c.is_ascii_control() || "\"/\\:;|=,+*?<>@[]".contains(c));
    if account.exists() && (is_blank || has_reserved || user.len() > 104 || domain.len() >= 256) {
        account.refuse("is not a Windows user name");
    }
}

/// `validateSysctls`
fn sysctls<'a>(sysctls: Field<'a>, spec: Field<'a>) {
    for sysctl in sysctls.unique_by("name").items() {
        let name = sysctl.at("name").required().is(SYSCTL_NAME);
        let dotted = name.text().replace('/', ".");
        let is_ipc = matches!(
            dotted.strip_prefix("kernel."),
            Some(
                "sem"
                    | "shmall"
                    | "shmmax"
                    | "shmmni"
                    | "shm_rmid_forced"
                    | "msgmax"
                    | "msgmnb"
                    | "msgmni"
            )
        ) || dotted.starts_with("fs.mqueue.");
        if (is_ipc && spec.at("hostIPC").is_true())
            || (dotted.starts_with("net.") && spec.at("hostNetwork").is_true())
        {
            name.refuse("is in a namespace that the pod shares with the host");
        }
    }
}

/// `validateWindowsHostProcessPod`
fn host_process(spec: Field<'_>) {
    let of_pod = host_process_of(spec);
    let (mut containers, mut on_host) = (0, 0);
    for container in all_containers(spec) {
        let own = host_process_of(container);
        if own.exists() && of_pod.exists() && own.value() != of_pod.value() {
            own.refuse("differs from the pod's");
        }
        containers += 1;
        on_host += usize::from(if own.exists() {
            own.is_true()
        } else {
            of_pod.is_true()
        });
    }
    if on_host > 0 && on_host < containers {
        spec.refuse("must have hostProcess for all containers or for none");
    }
    if on_host > 0 && !spec.at("hostNetwork").is_true() {
        spec.at("hostNetwork")
            .refuse("must be true for hostProcess containers");
    }
}

fn host_process_of(holder: Field<'_>) -> Field<'_> {
    holder
        .at("securityContext")
        .at("windowsOptions")
        .at("hostProcess")
}

/// `validateLinux`
fn linux(spec: Field<'_>) {
    for holder in all_containers(spec).chain([spec]) {
        holder
            .at("securityContext")
            .at("windowsOptions")
            .forbidden("for a Linux pod");
    }
}

/// `validateWindows`
fn windows(spec: Field<'_>) {
    const LINUX_ONLY: &[&str] = &[
        "allowPrivilegeEscalation",
        "appArmorProfile",
        "capabilities",
        "fsGroup",
        "fsGroupChangePolicy",
        "privileged",
        "procMount",
        "readOnlyRootFilesystem",
        "runAsGroup",
        "runAsUser",
        "seLinuxChangePolicy",
        "seLinuxOptions",
        "seccompProfile",
        "supplementalGroups",
        "supplementalGroupsPolicy",
        "sysctls",
    ];
    const WHEN: &str = "for a Windows pod";
    spec.forbid(
        &[
            "hostUsers",
            "hostPID",
            "hostIPC",
            "shareProcessNamespace",
            "resources",
        ],
        WHEN,
    );
    for holder in all_containers(spec).chain([spec]) {
        holder.at("securityContext").forbid(LINUX_ONLY, WHEN);
    }
}

/// `ValidateSeccompPodAnnotations` and `ValidateAppArmorPodAnnotations`.
pub fn profile_annotation<'a>(annotation: Field<'a>, spec: Field<'a>) {
    let (key, config) = (annotation.name(), annotation.text());
    let local = config.strip_prefix("localhost/");
    if let Some(name) = key.strip_prefix(APP_ARMOR) {
        let is_named = |container: Field<'_>| container.text_of("name") == name;
        if !all_containers(spec).any(is_named) && !spec.has("ephemeralContainers") {
            annotation.refuse("names no container of the pod");
        }
        if local.is_none() {
            annotation.one_of(&["", "runtime/default", "unconfined", "localhost/NAME"]);
        }
    } else if key == POD_SECCOMP || key.starts_with(CONTAINER_SECCOMP) {
        let annotation = annotation.spelt(key);
        match local {
            Some(path) => annotation.holding(path).is(RELATIVE_PATH),
            None => annotation.one_of(&[
                "runtime/default",
                "docker/default",
                "unconfined",
                "localhost/NAME",
            ]),
        };
    }
}

/// `validateSeccompAnnotationsAndFields` and `validateAppArmorAnnotationsAndFieldsMatchOnCreate`.
pub fn profiles_match_annotations<'a>(spec: Field<'a>, annotations: Field<'a>) {
    if annotations.is_empty() {
        return;
    }
    let check = |holder: Field<'a>, field: &'a str, key: &str| {
        let config = holder.at("securityContext").at(field);
        let Some(annotated) = annotations.value().field(key).as_str() else {
            return;
        };
        let matches = match config.text_of("type") {
            "Unconfined" => annotated == "unconfined",
            "RuntimeDefault" => matches!(annotated, "runtime/default" | "docker/default"),
            "Localhost" => {
                annotated.strip_prefix("localhost/") == Some(config.text_of("localhostProfile"))
            }
            _ => true,
        };
        if !matches {
            config
                .at("type")
                .refuse("differs from the annotation for the same profile");
        }
    };
    check(spec, "seccompProfile", POD_SECCOMP);
    for container in all_containers(spec) {
        let name = container.text_of("name");
        check(
            container,
            "seccompProfile",
            &format!("{CONTAINER_SECCOMP}{name}"),
        );
        check(container, "appArmorProfile", &format!("{APP_ARMOR}{name}"));
    }
}
