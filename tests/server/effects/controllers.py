"""A server with its controllers, two nodes, and a stand-in for their kubelets."""

import contextlib
import time

from ..cluster import DEFAULT_RELEASE, DISABLED_ADMISSION, background, start
from ..programs import controller_manager_program

NODES = 2
CONTROLLERS = (
    "deployment",
    "replicaset",
    "statefulset",
    "daemonset",
    "garbagecollector",
    "pvc-protection",
    "clusterrole-aggregation",
    "endpointslice",
)
#: Nothing may be written for this long. Some edits keep the generation, so no status shows that they are seen.
QUIET_SECONDS = 0.7
SETTLE_SECONDS = 180
READY = {"type": "Ready", "status": "True"}
#: A pod needs an address to be an endpoint. All share one, from a range for documentation.
RUNNING = {"status": {"phase": "Running", "conditions": [READY], "podIP": "192.0.2.1"}}


@contextlib.contextmanager
def start_with_controllers(release=DEFAULT_RELEASE, *, hardened=False):
    """Yields a Cluster of its own, since controllers would rewrite the objects of other tests.

    A `hardened` one also has the ServiceAccount plugin, and the controllers that admission depends on.
    """
    disabled = DISABLED_ADMISSION.removeprefix("ServiceAccount,") if hardened else DISABLED_ADMISSION
    with start(release, extra_flags={"disable-admission-plugins": disabled}) as cluster:
        for number in range(NODES):
            node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"node-{number}"}}
            cluster.client.create(node).expect()
            cluster.client.patch(node, {"spec": {"taints": None}}, "test").expect()
        flags = {
            "kubeconfig": cluster.kubeconfig,
            "leader-elect": "false",
            "secure-port": 0,
            "controllers": ",".join(CONTROLLERS + (("job", "resourcequota", "serviceaccount") if hardened else ())),
            "kube-api-qps": 1000,
            "kube-api-burst": 1000,
        }
        with background(controller_manager_program(release), flags, cluster.kubeconfig.parent):
            yield cluster


def listed(client, api_version, kind, namespace):
    head = {"apiVersion": api_version, "kind": kind}
    items = client.request("GET", client.collection(head | {"metadata": {"namespace": namespace}})).expect()["items"]
    return [head | item for item in items]


def settle(client, namespace):
    """Starts each new pod until the controllers are done. Returns each workload with its pods, by name."""
    deadline, last_versions, quiet_since = time.monotonic() + SETTLE_SECONDS, None, None
    while True:
        kinds = ("Deployment", "StatefulSet", "DaemonSet")
        workloads = [each for kind in kinds for each in listed(client, "apps/v1", kind, namespace)]
        pods = listed(client, "v1", "Pod", namespace)
        state = {workload["metadata"]["name"]: (workload, []) for workload in workloads}
        for pod in pods:
            if pod["status"]["phase"] != "Running":
                client.patch(pod, RUNNING, "kubelet", subresource="status")  # It may be gone by now.
            if owner := state.get(pod["metadata"]["labels"]["app"]):
                owner[1].append(pod)

        versions = [each["metadata"]["resourceVersion"] for each in workloads + pods]
        busy = [name for name, (workload, its_pods) in state.items() if not is_at_rest(workload, its_pods)]
        if busy or versions != last_versions:
            last_versions, quiet_since = versions, time.monotonic()
        elif time.monotonic() - quiet_since > QUIET_SECONDS:
            return state
        if time.monotonic() > deadline:
            raise TimeoutError(f"these did not come to rest: {[state[name][0] for name in busy]}")
        time.sleep(0.1)


def is_at_rest(workload, pods):
    """As `kubectl rollout status` judges it, but a rollout that is held back is at rest too."""
    spec, status = workload["spec"], workload["status"]
    wanted = spec.get("replicas", NODES)
    ready = status.get("readyReplicas", status.get("numberReady", 0))
    if status.get("observedGeneration") != workload["metadata"]["generation"] or not len(pods) == ready == wanted:
        return False
    strategy = spec.get("updateStrategy", {})
    if spec.get("paused") or strategy.get("type") == "OnDelete":
        return True
    if workload["kind"] != "StatefulSet":
        return status.get("updatedReplicas", status.get("updatedNumberScheduled", 0)) == wanted
    first = spec.get("ordinals", {}).get("start", 0) + strategy.get("rollingUpdate", {}).get("partition", 0)
    labels = [pod["metadata"]["labels"] for pod in pods]
    due = [each for each in labels if int(each["apps.kubernetes.io/pod-index"]) >= first]
    return all(each["controller-revision-hash"] == status["updateRevision"] for each in due)
