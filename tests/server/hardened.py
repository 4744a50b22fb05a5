"""Namespaces with admission rules, and their state as kubedelta takes it."""

from .cluster import wait_for

CLUSTER_SCOPED = [
    ("v1", "Namespace"),
    ("scheduling.k8s.io/v1", "PriorityClass"),
    ("node.k8s.io/v1", "RuntimeClass"),
    ("storage.k8s.io/v1", "StorageClass"),
    ("networking.k8s.io/v1", "IngressClass"),
]
NAMESPACED = [
    *(("v1", kind) for kind in ("ServiceAccount", "LimitRange", "ResourceQuota", "PersistentVolumeClaim", "Service")),
    *(("apps/v1", kind) for kind in ("Deployment", "StatefulSet", "DaemonSet")),
]
ENFORCE = "pod-security.kubernetes.io/enforce"


def manifest(kind, name, namespace=None, /, *, api_version=None, metadata=None, **fields):
    known = {kind: version for version, kind in CLUSTER_SCOPED + NAMESPACED}
    names = {"name": name} | ({"namespace": namespace} if namespace else {}) | (metadata or {})
    return {"apiVersion": api_version or known.get(kind, "v1"), "kind": kind, "metadata": names} | fields


def typed_list(client, api_version, kind, namespace=None):
    return client.request("GET", client.collection(manifest(kind, "", namespace, api_version=api_version))).expect()


def state_of(client, namespace):
    """Typed lists, which prove what is absent."""
    lists = [typed_list(client, *kind) for kind in CLUSTER_SCOPED]
    return lists + [typed_list(client, *kind, namespace) for kind in NAMESPACED]


def live_of(client, manifests):
    replies = [client.get(each) for each in manifests]
    return [reply.body for reply in replies if reply.ok]


def wait_for_controllers(client, namespace):
    """Until the namespace has its default account, and each quota's status has its limits and their use."""

    def is_counted(quota):
        hard, status = quota["spec"]["hard"], quota["status"]
        return status.get("hard") == hard and status.get("used", {}).keys() == hard.keys()

    def is_ready():
        quotas = typed_list(client, "v1", "ResourceQuota", namespace)["items"]
        return client.get(manifest("ServiceAccount", "default", namespace)).ok and all(map(is_counted, quotas))

    wait_for(is_ready, f"the controllers to see to {namespace}", 90)
