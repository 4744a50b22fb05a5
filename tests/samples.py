"""Small objects for the tests of the Python package and the command."""

import copy
import json
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def fixture_arguments(path):
    """The inputs and the options of a file in tests/fixtures, as keywords. An input that it lacks is left out."""

    def keywords(fields):
        return {re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key): value for key, value in fields.items()}

    fixture = json.loads(path.read_text(encoding="utf-8"))
    return keywords(fixture["input"]), keywords(fixture.get("options", {})) | {"objects": True}


def config_map(name="settings", namespace="shop", **data):
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data or {"mode": "on"}}


def secret(password, namespace="shop"):
    metadata = {"name": "login", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"password": password}}


def deployment(replicas=2, namespace="shop", image="nginx:1.27"):
    labels = {"app": "web"}
    container = {"name": "app", "image": image, "ports": [{"containerPort": 80}]}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web", "namespace": namespace},
        "spec": {"replicas": replicas, "selector": {"matchLabels": dict(labels)}, "template": template},
    }


def widget_definition(group):
    """A CRD whose `spec.size` defaults to 3."""
    spec = {"type": "object", "properties": {"size": {"type": "integer", "default": 3}, "colour": {"type": "string"}}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"widgets.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def widget(group, namespace="shop", **spec):
    metadata = {"name": "knob", "namespace": namespace}
    return {"apiVersion": f"{group}/v1", "kind": "Widget", "metadata": metadata, "spec": spec}


def listed(*objects):
    return {"apiVersion": "v1", "kind": "List", "items": list(objects)}


def applied(manifest):
    """The manifest as a live object that `kubectl apply` made."""
    live = copy.deepcopy(manifest)
    live["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(manifest)}
    return live


def statuses(report):
    """Of a report as plain data."""
    return {resource["name"]: resource["status"] for resource in report["resources"]}


def diagnostics(report):
    """Of a report as plain data, from the report and from each resource."""
    return report["diagnostics"] + [each for resource in report["resources"] for each in resource["diagnostics"]]
