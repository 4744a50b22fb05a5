"""With no options, kubedelta works out which tool applied an object, and predicts that tool's next apply."""

import copy
import json

import kubedelta
import pytest

from .scorer import differences, essence

GADGETS = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "gadgets.appliers.example.com"},
    "spec": {
        "group": "appliers.example.com",
        "names": {"plural": "gadgets", "kind": "Gadget"},
        "scope": "Namespaced",
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
            }
        ],
    },
}

FIRST = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front, team: a}}
spec:
  minReadySeconds: 5
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: web:1
          env: [{name: A, value: "1"}, {name: B, value: "2"}]
          ports: [{containerPort: 80}, {containerPort: 81}]
          resources: {limits: {cpu: "0.5"}}
          readinessProbe: {httpGet: {port: 80}}
        - {name: logs, image: logs}
---
apiVersion: v1
kind: Service
metadata: {name: web, annotations: {note: old}}
spec: {selector: {app: web}, ports: [{name: a, port: 80}, {name: b, port: 81}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {kept: "1", dropped: "2"}
---
apiVersion: appliers.example.com/v1
kind: Gadget
metadata: {name: web}
spec: {kept: 1, dropped: 2, list: [a, b]}
"""

SECOND = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: web:2
          env: [{name: A, value: "1"}]
          ports: [{containerPort: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{name: a, port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {kept: "1"}
---
apiVersion: appliers.example.com/v1
kind: Gadget
metadata: {name: web}
spec: {kept: 1, list: [a]}
"""


def tracked(manifests, labels=None, annotations=None):
    manifests = copy.deepcopy(manifests)
    for manifest in manifests:
        for field, extra in (("labels", labels), ("annotations", annotations and annotations(manifest))):
            if extra:
                manifest["metadata"].setdefault(field, {}).update(extra)
    return manifests


def with_kubectl(*flags, **tracking):
    def apply(cluster, manifests, *_):
        items = tracked(manifests, **tracking)
        cluster.kubectl("apply", *flags, "-f", "-", stdin={"apiVersion": "v1", "kind": "List", "items": items})

    return apply


def with_helm(major):
    def apply(cluster, manifests, helm, folder):
        (folder / "templates").mkdir(exist_ok=True)
        (folder / "Chart.yaml").write_text("{apiVersion: v2, name: web, version: 1.0.0}")
        (folder / "templates" / "all.yaml").write_text("\n---\n".join(map(json.dumps, manifests)))
        cluster.run(helm(major), "upgrade", "--install", "web", folder, "-n", manifests[0]["metadata"]["namespace"])

    return apply


def argo_id(manifest):
    group, metadata = manifest["apiVersion"].rpartition("/")[0], manifest["metadata"]
    own = f"web:{group}/{manifest['kind']}:{metadata['namespace']}/{metadata['name']}"
    return {"argocd.argoproj.io/tracking-id": own}


FLUX_LABELS = {"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux-system"}
TOOLS = {
    "kubectl": (with_kubectl(), "client", None),
    "kubectl server-side": (with_kubectl("--server-side"), "server", "kubectl"),
    "Helm 3": (with_helm(3), "client", None),
    "Helm 4": (with_helm(4), "server", "helm"),
    "Argo CD": (with_kubectl("--field-manager=argocd-controller", annotations=argo_id), "client", None),
    "Argo CD by label": (
        with_kubectl("--field-manager=argocd-controller", labels={"app.kubernetes.io/instance": "web"}),
        "client",
        None,
    ),
    "Argo CD server-side": (
        with_kubectl("--server-side", "--field-manager=argocd-controller", annotations=argo_id),
        "server",
        "argocd-controller",
    ),
    "Flux": (
        with_kubectl("--server-side", "--field-manager=kustomize-controller", labels=FLUX_LABELS),
        "server",
        "kustomize-controller",
    ),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_the_next_apply_is_predicted_with_no_options(tool, cluster, namespace, helm, tmp_path):
    apply, how, manager = TOOLS[tool]
    cluster.client.apply(GADGETS, "test").expect()
    first, second = kubedelta.load(FIRST), kubedelta.load(SECOND)
    for manifest in first + second:
        manifest["metadata"]["namespace"] = namespace
        cluster.client.collection(manifest)  # Waits until the kind is served.

    apply(cluster, first, helm, tmp_path)
    cluster.client.patch(first[0], {"spec": {"replicas": 4}}, "autoscaler", subresource="scale").expect()
    cluster.client.patch(first[2], {"data": {"foreign": "3"}}, "operator").expect()
    live = [cluster.client.get(manifest).expect() for manifest in first]

    differ = kubedelta.Differ(kubernetes_version=cluster.release, objects=True)
    for resource in differ.diff(first, live).to_dict()["resources"]:
        assert (resource["status"], resource["changes"], resource["apply"]) == ("unchanged", [], how)
        assert how == "client" or resource["fieldManager"] == manager

    predicted = {r["kind"]: r["predicted"] for r in differ.diff(second, live).to_dict()["resources"]}
    apply(cluster, second, helm, tmp_path)
    for manifest in second:
        stored = cluster.client.get(manifest).expect()
        assert not list(differences(essence(stored), essence(predicted[manifest["kind"]])))
