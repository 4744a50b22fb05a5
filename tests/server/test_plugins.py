"""The admission plugins that read other objects, each against the real server."""

import copy
import itertools
import json
import re
import time

import kubedelta
import pytest

from .cluster import wait_for
from .effects.controllers import start_with_controllers
from .hardened import ENFORCE, live_of, manifest, state_of, wait_for_controllers
from .programs import controller_manager_program

MANAGER = "pipeline"
UNKNOWN = "(allocated by the server)"
#: Admission reads other objects from a cache, which a write reaches a moment later.
CACHE_SECONDS = 0.5
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}}


@pytest.fixture(scope="module")
def hardened(cluster, require):
    """`cluster` and `require` decide on skipping."""
    require(controller_manager_program, cluster.release)
    with start_with_controllers(hardened=True) as own:
        yield own


class Scene:
    """A namespace in which deploys are predicted and then made."""

    def __init__(self, cluster):
        self.client, self.name = cluster.client, cluster.client.namespace()
        options = {"apply": "server", "field_manager": MANAGER, "kubernetes_version": cluster.release}
        self.differ = kubedelta.Differ(objects=True, deployer="kubectl", **options)
        self.created = []

    def given(self, *manifests):
        for each in manifests:
            self.client.apply(each, "admin").expect()
        self.created += manifests
        wait_for_controllers(self.client, self.name)
        time.sleep(CACHE_SECONDS)

    def deploy(self, *manifests):
        """Applies the manifests in order, checks the prediction of each, and returns the names of the refused."""
        self.given()
        live, state = live_of(self.client, manifests), state_of(self.client, self.name)
        report = self.differ.diff(list(manifests), live, cluster_state=state)
        refused = []
        for each, resource in zip(manifests, report.resources, strict=True):
            reply = self.client.apply(each, MANAGER, force=True)
            assert resource.refused != reply.ok, f"{report}\n{reply.text}"
            if reply.ok:
                assert_matches(resource.predicted.get("spec"), reply.body.get("spec"))
                assert_matches(*(it["metadata"].get("annotations") for it in (resource.predicted, reply.body)))
            else:
                refused.append(resource.name)
        return refused

    def pod(self, name, resources=None, **spec):
        container = {"name": "app", "image": "app:1", "resources": resources or {}}
        return manifest("Pod", name, self.name, spec={"containers": [container]} | spec)

    def claim(self, name, size="2Gi", **spec):
        spec = CLAIM | {"resources": {"requests": {"storage": size}}} | spec
        return manifest("PersistentVolumeClaim", name, self.name, spec=spec)

    def service(self, name, kind="NodePort", **port):
        return manifest("Service", name, self.name, spec={"type": kind, "ports": [{"port": 80} | port]})

    def quota(self, name, hard, **spec):
        return manifest("ResourceQuota", name, self.name, spec={"hard": hard} | spec)


@pytest.fixture
def scene(hardened):
    scene = Scene(hardened)
    yield scene
    # A default class would reach into the other tests.
    for each in scene.created:
        if each["kind"].endswith("Class"):
            scene.client.delete(each).expect()


def assert_matches(predicted, stored):
    def with_unknowns(value, model):
        if model == UNKNOWN:
            return UNKNOWN
        if isinstance(value, dict) and isinstance(model, dict):
            return {key: with_unknowns(child, model.get(key)) for key, child in value.items()}
        if isinstance(value, list) and isinstance(model, list) and len(value) == len(model):
            return list(map(with_unknowns, value, model))
        return value

    assert predicted == with_unknowns(stored, predicted)


def test_namespace_lifecycle(scene):
    old, new = (manifest("ConfigMap", name, scene.name, data={"a": "1"}) for name in ("old", "new"))
    assert scene.deploy(old) == []
    scene.client.delete(manifest("Namespace", scene.name)).expect()
    assert scene.deploy(old | {"data": {"a": "2"}}, new) == ["new"]
    assert scene.deploy(manifest("ConfigMap", "lost", "nowhere")) == ["lost"]

    system = scene.client.get(manifest("Namespace", "kube-public")).expect()
    report = scene.differ.diff([old], [system], previous=[manifest("Namespace", "kube-public")])
    assert [it.refused for it in report.resources if it.status == "pruned"] == [not scene.client.delete(system).ok]


def test_limit_ranger(scene):
    bounds = {"min": {"cpu": "50m"}, "max": {"memory": "1Gi"}, "maxLimitRequestRatio": {"cpu": "4"}}
    limits = [
        {"type": "Container", "default": {"cpu": "200m"}} | bounds,
        {"type": "Pod", "max": {"cpu": "500m"}},
        {"type": "PersistentVolumeClaim", "min": {"storage": "1Gi"}, "max": {"storage": "5Gi"}},
    ]
    scene.given(manifest("LimitRange", "bounds", scene.name, spec={"limits": limits}))
    helpers = [{"name": name, "image": "helper:1"} for name in ("first", "second")]
    fitting = [
        scene.pod("bare"),
        scene.pod("at-ratio", {"requests": {"cpu": "50m"}}),
        scene.pod("init", initContainers=helpers),
        scene.claim("fits"),
    ]
    breaking = [
        scene.pod("low", {"requests": {"cpu": "49m"}, "limits": {"cpu": "50m"}}),
        scene.pod("high", {"limits": {"memory": "1025Mi"}}),
        scene.pod("ratio", {"requests": {"cpu": "50m"}, "limits": {"cpu": "201m"}}),
        scene.pod("above-default", {"requests": {"cpu": "300m"}}),
        scene.pod("sidecars", initContainers=[each | {"restartPolicy": "Always"} for each in helpers]),
        scene.claim("small", "1Mi"),
        scene.claim("large", "6Gi"),
    ]
    assert scene.deploy(*fitting, *breaking) == [each["metadata"]["name"] for each in breaking]


def test_service_account(scene):
    strict = {"annotations": {"kubernetes.io/enforce-mountable-secrets": "true"}}
    scene.given(
        manifest("ServiceAccount", "puller", scene.name, imagePullSecrets=[{"name": "registry"}]),
        manifest("ServiceAccount", "quiet", scene.name, automountServiceAccountToken=False),
        manifest("ServiceAccount", "strict", scene.name, metadata=strict, secrets=[{"name": "listed"}]),
    )

    def mounting(secret):
        return scene.pod(secret, serviceAccountName="strict", volumes=[{"name": "v", "secret": {"secretName": secret}}])

    assert scene.deploy(
        scene.pod("default"),
        *(scene.pod(name, serviceAccountName=name) for name in ("puller", "quiet", "missing")),
        scene.pod("insists", serviceAccountName="quiet", automountServiceAccountToken=True),
        mounting("listed"),
        mounting("unlisted"),
        scene.pod("early", serviceAccountName="new"),
        manifest("ServiceAccount", "new", scene.name),
        scene.pod("late", serviceAccountName="new"),
    ) == ["missing", "unlisted", "early"]


def test_priority(scene):
    scene.given(
        manifest("PriorityClass", "usual", value=7, globalDefault=True),
        manifest("PriorityClass", "patient", value=9, preemptionPolicy="Never"),
    )
    assert scene.deploy(
        scene.pod("default"),
        *(scene.pod(name, priorityClassName=name) for name in ("patient", "missing", "system-node-critical")),
        scene.pod("own-value", priorityClassName="patient", priority=1),
        scene.pod("own-policy", priorityClassName="patient", preemptionPolicy="PreemptLowerPriority"),
        manifest("PriorityClass", "second-default", value=1, globalDefault=True),
    ) == ["missing", "own-value", "own-policy", "second-default"]


def test_runtime_class(scene):
    scheduling = {"nodeSelector": {"sandbox": "yes"}, "tolerations": [{"key": "sandbox", "operator": "Exists"}]}
    overhead = {"podFixed": {"cpu": "250m"}}
    scene.given(manifest("RuntimeClass", "boxed", handler="boxed", overhead=overhead, scheduling=scheduling))
    covered = [{"key": "sandbox", "operator": "Equal", "value": "a"}]
    assert scene.deploy(
        scene.pod("merged", runtimeClassName="boxed", nodeSelector={"disk": "ssd"}, tolerations=covered),
        scene.pod("same", runtimeClassName="boxed", overhead={"cpu": "0.25"}),
        scene.pod("missing", runtimeClassName="missing"),
        scene.pod("selector", runtimeClassName="boxed", nodeSelector={"sandbox": "no"}),
        scene.pod("overhead", runtimeClassName="boxed", overhead={"cpu": "1"}),
        scene.pod("classless", overhead={"cpu": "1"}),
    ) == ["missing", "selector", "overhead", "classless"]


def test_the_newest_default_class_wins(scene):
    for name in ("a-older", "b-newer"):
        time.sleep(1)  # Creation times are whole seconds.
        storage = {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
        ingress = {"annotations": {"ingressclass.kubernetes.io/is-default-class": "true"}}
        scene.given(
            manifest("StorageClass", name, metadata=storage, provisioner="example.com/disk"),
            manifest("IngressClass", name, metadata=ingress, spec={"controller": "example.com/proxy"}),
        )
    spec = {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}
    ingress = manifest("Ingress", "web", scene.name, api_version="networking.k8s.io/v1", spec=spec)
    claim = scene.claim("default")
    assert scene.deploy(claim, scene.claim("none", storageClassName=""), ingress) == []
    assert scene.client.get(claim).expect()["spec"]["storageClassName"] == "b-newer"
    assert scene.client.get(ingress).expect()["spec"]["ingressClassName"] == "b-newer"


def test_a_claim_grows_only_if_its_class_allows_it(scene):
    names = {"fixed": False, "elastic": True}
    for name, allows in names.items():
        scene.given(manifest("StorageClass", name, provisioner="example.com/disk", allowVolumeExpansion=allows))
        claim = scene.claim(name, storageClassName=name)
        assert scene.deploy(claim) == []
        scene.client.patch(claim, {"status": {"phase": "Bound"}}, "binder", subresource="status").expect()
    assert scene.deploy(*(scene.claim(name, "3Gi", storageClassName=name) for name in names)) == ["fixed"]


def test_a_quota_is_added_up_over_the_deploy(scene):
    hard = {
        "count/secrets": "1",
        "services.loadbalancers": "1",
        "services.nodeports": "2",
        "requests.storage": "7Gi",
        "fast.storageclass.storage.k8s.io/persistentvolumeclaims": "1",
    }
    scene.given(scene.quota("all", hard))
    assert scene.deploy(
        *(manifest("Secret", name, scene.name) for name in ("secret-1", "secret-2")),
        *(scene.service(name, "LoadBalancer") for name in ("balancer-1", "balancer-2")),
        *(scene.service(name) for name in ("port-1", "port-2")),
        *(scene.claim(name, storageClassName="fast") for name in ("fast-1", "fast-2")),
        scene.claim("large", "6Gi"),
        scene.claim("rest", "5Gi"),
    ) == ["secret-2", "balancer-2", "port-2", "fast-2", "large"]


def test_a_quota_counts_the_pods_in_its_scopes(scene):
    critical = {"scopeName": "PriorityClass", "operator": "In", "values": ["system-node-critical"]}
    scene.given(
        scene.quota("idle", {"pods": "1"}, scopes=["BestEffort"]),
        scene.quota("timed", {"limits.cpu": "1"}, scopes=["Terminating"]),
        scene.quota("critical", {"pods": "0"}, scopeSelector={"matchExpressions": [critical]}),
    )
    cpu = {"limits": {"cpu": "600m"}}
    assert scene.deploy(
        *(scene.pod(name) for name in ("idle-1", "idle-2")),
        *(scene.pod(name, cpu, activeDeadlineSeconds=9) for name in ("timed-1", "timed-2")),
        scene.pod("unsaid", {"limits": {"memory": "1Gi"}}, activeDeadlineSeconds=9),
        scene.pod("lasting", cpu),
        scene.pod("critical", cpu, priorityClassName="system-node-critical"),
    ) == ["idle-2", "timed-2", "unsaid", "critical"]


def test_a_node_port_belongs_to_one_service(scene):
    assert scene.deploy(*(scene.service(name, nodePort=30001) for name in ("first", "second"))) == ["second"]
    moved = scene.service("first", nodePort=30002)
    assert scene.deploy(scene.service("udp", nodePort=30001, protocol="UDP"), moved) == ["udp"]
    assert scene.deploy(scene.service("first", nodePort=30003), scene.service("heir", nodePort=30002)) == []


def test_a_field_that_an_owners_api_version_lacks_stops_the_apply(scene):
    def version(name, *fields):
        spec = {"type": "object", "properties": {field: {"type": "string"} for field in fields}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        return {"name": name, "served": True, "storage": name == "v2", "schema": schema}

    def gate(name, version, **spec):
        return manifest("Gate", name, scene.name, api_version=f"example.com/{version}", spec=spec)

    spec = {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Gate", "plural": "gates"}}
    spec["versions"] = [version("v1", "port"), version("v2", "port", "policy")]
    crd = manifest("CustomResourceDefinition", "gates.example.com", api_version="apiextensions.k8s.io/v1", spec=spec)
    scene.given(crd)
    for name in ("same", "more"):
        wait_for(lambda name=name: scene.client.apply(gate(name, "v1", port="1"), MANAGER).ok, "the CRD")
    scene.differ = kubedelta.Differ(objects=True, apply="server", field_manager=MANAGER, schemas=[crd])
    assert scene.deploy(gate("same", "v2", port="2"), gate("more", "v2", port="2", policy="deny")) == ["more"]


RESTRICTED = {
    "metadata": {},
    "spec": {
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [
            {
                "name": "app",
                "image": "app:1",
                "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
            }
        ],
    },
}
POD, CONTAINER = "spec/securityContext/", "spec/containers/0/securityContext/"
#: Each is a few fields to set in a pod that meets the restricted level. None removes a field.
POD_EDITS = [
    {},
    *({f"spec/{name}": True} for name in ("hostNetwork", "hostPID", "hostIPC")),
    *(
        {"spec/volumes": [{"name": "v", kind: source}]}
        for kind, source in (("hostPath", {"path": "/"}), ("emptyDir", {}))
    ),
    {"spec/volumes": [{"name": "v", "nfs": {"server": "files", "path": "/"}}]},
    {"spec/initContainers": [{"name": "init", "image": "init:1"}]},
    {"spec/containers/0/ports": [{"containerPort": 80, "hostPort": 80}]},
    {"spec/containers/0/livenessProbe": {"tcpSocket": {"port": 80, "host": "other"}}},
    {"spec/containers/0/lifecycle": {"preStop": {"httpGet": {"port": 80, "host": "other"}}}},
    *(
        {POD + "sysctls": [{"name": f"net.ipv4.{name}", "value": "1"}]}
        for name in ("tcp_syncookies", "ip_local_reserved_ports", "tcp_fin_timeout", "tcp_rmem", "ip_forward")
    ),
    *({CONTAINER + "capabilities/add": [name]} for name in ("NET_BIND_SERVICE", "CHOWN", "NET_ADMIN")),
    *({CONTAINER + name: None} for name in ("capabilities", "allowPrivilegeEscalation")),
    {CONTAINER + "privileged": True, CONTAINER + "allowPrivilegeEscalation": None},
    {CONTAINER + "procMount": "Unmasked", "spec/hostUsers": False},
    {POD + "runAsUser": 0, "spec/hostUsers": False},
    *({POD + name: None} for name in ("runAsNonRoot", "seccompProfile")),
    {POD + "runAsNonRoot": None, CONTAINER + "runAsNonRoot": True},
    {POD + "seccompProfile": None, CONTAINER + "seccompProfile/type": "RuntimeDefault"},
    {"spec/os/name": "windows", POD + "seccompProfile": None, "spec/containers/0/securityContext": None},
    {"spec/hostNetwork": True, POD + "windowsOptions/hostProcess": True},
    *(
        {context + field: value}
        for context in (POD, CONTAINER)
        for field, value in [
            ("runAsUser", 0),
            ("runAsNonRoot", False),
            ("seccompProfile/type", "Unconfined"),
            ("appArmorProfile/type", "Unconfined"),
            ("seLinuxOptions/user", "root"),
            *(("seLinuxOptions/type", kind) for kind in ("container_t", "container_engine_t", "spc_t")),
        ]
    ),
    {"metadata/annotations": {"container.apparmor.security.beta.kubernetes.io/app": "unconfined"}},
    {"metadata/annotations": {"seccomp.security.alpha.kubernetes.io/pod": "unconfined"}, POD + "seccompProfile": None},
]
#: The versions on both sides of each change to the standards.
VERSIONS = [
    "latest",
    *(f"v1.{minor}" for minor in (7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 99)),
]


def edited(edits):
    pod = copy.deepcopy(RESTRICTED)
    for path, value in edits.items():
        *parents, last = path.split("/")
        parent = pod
        for step in parents:
            parent = parent[int(step)] if step.isdigit() else parent.setdefault(step, {})
        if value is None:
            del parent[last]
        else:
            parent[last] = value
    return pod


def test_pod_security_at_every_level_and_version(scene):
    namespaces = []
    for level, version in itertools.product(("baseline", "restricted"), VERSIONS):
        labels = {ENFORCE: level, f"{ENFORCE}-version": version}
        name = f"{scene.name}-{level}-{version.replace('.', '-')}"
        namespaces.append(scene.client.create(manifest("Namespace", name, metadata={"labels": labels})).expect())
    wrong, denials = [], 0
    for namespace in namespaces:
        name = namespace["metadata"]["name"]
        wait_for_controllers(scene.client, name)
        templates = enumerate(map(edited, POD_EDITS))
        pods = [manifest("Pod", f"p{at}", name, metadata=it["metadata"], spec=it["spec"]) for at, it in templates]
        report = scene.differ.diff(pods, [], cluster_state=[namespace])
        for edits, pod, resource in zip(POD_EDITS, pods, report.resources, strict=True):
            reply = scene.client.create(pod, dry_run=True)
            denials += "violates PodSecurity" in reply.text
            if resource.refused == reply.ok:
                wrong.append(f"{name} {edits}: {resource.diagnostics} {reply.ok or reply.text}")
    assert not wrong, "\n".join(wrong)
    assert 0.4 < denials / (len(namespaces) * len(POD_EDITS)) < 0.8


@pytest.mark.parametrize(
    "labels",
    [
        {"enforce": "restricted"},
        {"enforce": "restricted", "warn": "privileged"},
        {"enforce": "baseline", "enforce-version": "v1.20"},
        {"warn": "restricted", "warn-version": "v1.24"},
        {"audit": "restricted"},
    ],
)
def test_pod_security_only_warns_of_a_workload(hardened, scene, labels):
    labels = {f"pod-security.kubernetes.io/{name}": value for name, value in labels.items()}
    scene.given(manifest("Namespace", scene.name, metadata={"labels": labels}))
    template = edited({"spec/hostPID": True, "metadata/labels": {"app": "web"}})
    spec = {"selector": {"matchLabels": {"app": "web"}}, "template": template}
    deployment = manifest("Deployment", "web", scene.name, spec=spec)
    (resource,) = scene.differ.diff([deployment], [], cluster_state=state_of(scene.client, scene.name)).resources
    stderr = hardened.kubectl("create", "--dry-run=server", "-f", "-", stdin=json.dumps(deployment)).stderr
    said = " ".join(it.message for it in resource.diagnostics if it.code == "admission-warning")
    assert not resource.refused
    assert re.findall(r'PodSecurity "[^"]*"', said) == re.findall(r'PodSecurity "[^"]*"', stderr)


def test_pod_security_refuses_a_label_that_is_no_level_or_version(scene):
    values = {"level": {ENFORCE: "strict"}, "version": {f"{ENFORCE}-version": "1.30"}, "fine": {ENFORCE: "baseline"}}
    namespaces = [manifest("Namespace", name, metadata={"labels": labels}) for name, labels in values.items()]
    assert scene.deploy(*namespaces) == ["level", "version"]
