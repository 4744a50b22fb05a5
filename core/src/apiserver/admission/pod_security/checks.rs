//! The controls of the Pod Security Standards, as each version has them. This mirrors the package
//! `policy` of pod-security-admission.

use crate::apiserver::{Gate, KubernetesVersion};
use crate::model::schema::node::Node;
use crate::model::value::Value;

const DEFAULT_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// Each comes with the minor version from which it is allowed.
const SAFE_SYSCTLS: [(&str, u8); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
];

const RESTRICTED_VOLUME_TYPES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

const HANDLERS: [&str; 5] = [
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle.postStart",
    "lifecycle.preStop",
];

const NOT_TRUE: &str = "must not be true";
const NOT_SET: &str = "must not be set";
const CONFINED: &str = "must be RuntimeDefault or Localhost";
const CONFINED_ANNOTATION: &str = "must be runtime/default or a localhost profile";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Privileged,
    Baseline,
    Restricted,
}

impl Level {
    pub fn parse(text: &str) -> Option<Self> {
        let mut all = [Self::Privileged, Self::Baseline, Self::Restricted].into_iter();
        all.find(|level| level.name() == text)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Privileged => "privileged",
            Self::Baseline => "baseline",
            Self::Restricted => "restricted",
        }
    }
}

/// One level of the standards, at one version.
#[derive(Clone, Copy)]
pub struct Standard {
    level: Level,
    minor: u8,
    /// Before 1.35 a feature gate relaxes some controls for pods in a user namespace.
    has_user_namespace_gate: bool,
}

pub struct Violation<'a> {
    /// The control's name, which is mostly that of its field.
    pub control: &'static str,
    pub field: Node<'a>,
    /// What is asked of the field, such as "must not be true".
    pub rule: &'static str,
}

impl Standard {
    /// A server takes a later version than its own to be its own.
    pub fn new(level: Level, minor: u8, server: &KubernetesVersion) -> Self {
        Self {
            level,
            minor: minor.min(server.minor()),
            has_user_namespace_gate: server.enables(Gate::UserNamespacesPodSecurityStandards),
        }
    }

    /// `pod` is a pod or a pod template. What the baseline forbids comes first.
    pub fn violations(self, pod: Node<'_>) -> Vec<Violation<'_>> {
        if self.level == Level::Privileged {
            return Vec::new();
        }
        let spec = pod.field("spec");
        let containers = [spec.each("initContainers"), spec.each("containers")].concat();
        let contexts = Vec::from_iter(containers.iter().map(|it| it.field("securityContext")));
        let mut check = Check {
            standard: self,
            spec,
            found: Vec::new(),
        };
        check.host_access();
        for &container in &containers {
            check.container(container);
        }
        for &context in [spec.field("securityContext")].iter().chain(&contexts) {
            check.security_context(context);
        }
        check.annotations(pod.at("metadata.annotations"), &containers);
        if self.level == Level::Restricted {
            check.restricted(&contexts);
        }
        check.found
    }
}

struct Check<'a> {
    standard: Standard,
    spec: Node<'a>,
    found: Vec<Violation<'a>>,
}

impl<'a> Check<'a> {
    fn add_if(&mut self, fails: bool, control: &'static str, field: Node<'a>, rule: &'static str) {
        if fails && !field.value.is_unknown() {
            self.found.push(Violation {
                control,
                field,
                rule,
            });
        }
    }

    fn since(&self, minor: u8) -> bool {
        self.standard.minor >= minor
    }

    fn restricted_since(&self, minor: u8) -> bool {
        self.standard.level == Level::Restricted && self.since(minor)
    }

    /// Whether a restricted control that only Linux has applies.
    fn linux_since(&self, minor: u8) -> bool {
        self.restricted_since(minor) && !(self.since(25) && self.spec.text("os.name") == "windows")
    }

    /// Root in a user namespace is not root on the node. See `relaxPolicyForUserNamespacePod`.
    fn is_relaxed(&self) -> bool {
        self.spec.value.field("hostUsers") == false.into()
            && (self.since(35) || self.standard.has_user_namespace_gate)
    }

    fn host_access(&mut self) {
        let spec = self.spec;
        for name in ["hostNetwork", "hostPID", "hostIPC"] {
            self.add_if(
                spec.value.field(name).is_true(),
                name,
                spec.field(name),
                NOT_TRUE,
            );
        }
        for volume in spec.each("volumes") {
            let has = |kind: &&str| !volume.value.field(kind).is_null();
            if self.restricted_since(0) {
                let is_allowed = RESTRICTED_VOLUME_TYPES.iter().any(has);
                let rule = "must be a configMap, csi, downwardAPI, emptyDir, ephemeral, image, \
                    persistentVolumeClaim, projected or secret volume";
                let kind = volume.value.entries().iter().find(|it| it.0 != "name");
                let field = kind.map_or(volume, |it| volume.field(it.0));
                self.add_if(!is_allowed, "volume types", field, rule);
            } else {
                self.add_if(
                    has(&"hostPath"),
                    "hostPath",
                    volume.field("hostPath"),
                    NOT_SET,
                );
            }
        }
        for sysctl in spec.each("securityContext.sysctls") {
            let name = sysctl.field("name");
            let mut safe = SAFE_SYSCTLS.iter();
            let is_safe = safe.any(|&(safe, minor)| safe == name.value.text() && self.since(minor));
            self.add_if(!is_safe, "sysctls", name, "must be one of the safe sysctls");
        }
    }

    fn container(&mut self, container: Node<'a>) {
        let context = container.field("securityContext");
        let privileged = context.field("privileged");
        self.add_if(
            privileged.value.is_true(),
            "privileged",
            privileged,
            NOT_TRUE,
        );
        for added in context.each("capabilities.add") {
            let name = added.value.text();
            if self.linux_since(22) {
                let rule = "must be NET_BIND_SERVICE, the only capability that may be added";
                self.add_if(name != "NET_BIND_SERVICE", "capabilities", added, rule);
            } else if !self.restricted_since(22) {
                let rule = "must be one of the default capabilities";
                self.add_if(
                    !DEFAULT_CAPABILITIES.contains(&name),
                    "capabilities",
                    added,
                    rule,
                );
            }
        }
        let mount = context.field("procMount");
        let may_unmask = self.is_relaxed() && !self.restricted_since(35);
        let is_unmasked = mount.value.as_str().is_some_and(|it| it != "Default");
        self.add_if(
            is_unmasked && !may_unmask,
            "procMount",
            mount,
            "must be Default",
        );
        for port in container.each("ports") {
            let port = port.field("hostPort");
            self.add_if(!port.value.is_zero(), "hostPort", port, NOT_SET);
        }
        for handler in HANDLERS {
            for host in ["httpGet.host", "tcpSocket.host"] {
                if self.since(34) && !container.value.at(handler).at(host).is_zero() {
                    self.add_if(true, "probe hosts", container.at(handler).at(host), NOT_SET);
                }
            }
        }
    }

    /// The controls on the fields that a pod's security context shares with a container's.
    fn security_context(&mut self, context: Node<'a>) {
        if context.value.is_zero() {
            return;
        }
        let process = context.at("windowsOptions.hostProcess");
        self.add_if(process.value.is_true(), "hostProcess", process, NOT_TRUE);

        let judges_seccomp = self.linux_since(19) || (self.since(19) && !self.restricted_since(19));
        for (name, applies) in [
            ("appArmorProfile", true),
            ("seccompProfile", judges_seccomp),
        ] {
            let kind = context.field(name).field("type");
            let is_confined = matches!(kind.value.text(), "RuntimeDefault" | "Localhost");
            let is_set = !context.value.field(name).is_null();
            self.add_if(applies && is_set && !is_confined, name, kind, CONFINED);
        }

        let options = context.field("seLinuxOptions");
        let is_container_type = match options.text("type") {
            "" | "container_t" | "container_init_t" | "container_kvm_t" => true,
            other => other == "container_engine_t" && self.since(31),
        };
        let rule = "must be one of the container types";
        self.add_if(
            !is_container_type,
            "seLinuxOptions",
            options.field("type"),
            rule,
        );
        for field in ["user", "role"].map(|name| options.field(name)) {
            self.add_if(!field.value.is_zero(), "seLinuxOptions", field, NOT_SET);
        }

        if self.restricted_since(0) && !self.is_relaxed() {
            let (user, non_root) = (context.field("runAsUser"), context.field("runAsNonRoot"));
            let is_root = self.since(23) && user.value == 0.into();
            self.add_if(is_root, "runAsUser", user, "must not be 0");
            let may_be_root = non_root.value == false.into();
            self.add_if(may_be_root, "runAsNonRoot", non_root, "must not be false");
        }
    }

    /// AppArmor and seccomp were set by annotations before they had fields.
    fn annotations(&mut self, annotations: Node<'a>, containers: &[Node<'a>]) {
        for &(key, value) in annotations.value.entries() {
            let profile = value.text();
            let is_confined = profile == "runtime/default" || profile.starts_with("localhost/");
            let (control, is_allowed) =
                if key.starts_with("container.apparmor.security.beta.kubernetes.io/") {
                    ("appArmorProfile", is_confined || profile.is_empty())
                } else if !self.since(19) && sets_seccomp(key, containers) {
                    ("seccompProfile", is_confined || profile == "docker/default")
                } else {
                    continue;
                };
            self.add_if(
                !is_allowed,
                control,
                annotations.field(key),
                CONFINED_ANNOTATION,
            );
        }
    }

    /// What the restricted level needs each container to set.
    fn restricted(&mut self, contexts: &[Node<'a>]) {
        let of_pod = self.spec.value.field("securityContext");
        for &context in contexts {
            let escalation = context.field("allowPrivilegeEscalation");
            let may_escalate = self.linux_since(8) && escalation.value != false.into();
            self.add_if(
                may_escalate,
                "allowPrivilegeEscalation",
                escalation,
                "must be false",
            );

            let dropped = context.at("capabilities.drop");
            let keeps_some = self.linux_since(22) && !dropped.value.items().contains(&"ALL".into());
            self.add_if(keeps_some, "capabilities", dropped, "must have ALL");

            let is_unset =
                |name| [of_pod, context.value].map(|it| it.field(name)) == [Value::Null; 2];
            let may_be_root = !self.is_relaxed() && is_unset("runAsNonRoot");
            let rule = "must be true, here or for the pod,";
            self.add_if(
                may_be_root,
                "runAsNonRoot",
                context.field("runAsNonRoot"),
                rule,
            );

            let is_unconfined = self.linux_since(19) && is_unset("seccompProfile");
            let rule = "must be RuntimeDefault or Localhost, here or for the pod,";
            self.add_if(
                is_unconfined,
                "seccompProfile",
                context.at("seccompProfile.type"),
                rule,
            );
        }
    }
}

fn sets_seccomp(annotation: &str, containers: &[Node<'_>]) -> bool {
    match annotation.strip_prefix("container.seccomp.security.alpha.kubernetes.io/") {
        Some(name) => containers.iter().any(|it| it.text("name") == name),
        None => annotation == "seccomp.security.alpha.kubernetes.io/pod",
    }
}
