"""Random CustomResourceDefinitions that use each feature of structural schemas."""

import copy
import json

from .catalog import Kind, Shape, introduce_siblings
from .cluster import wait_for
from .generator import Generator

SCALARS = (
    {"type": "string"},
    {"type": "integer"},
    {"type": "number"},
    {"type": "boolean"},
    {"x-kubernetes-int-or-string": True},
)
PRESERVE = "x-kubernetes-preserve-unknown-fields"
PROSE = ("description", "parameters", "responses")
FIELDS = ("a", "b", "c", "d", "e")


class SchemaMaker:
    def __init__(self, rng):
        self.rng = rng
        self.values = Generator(
            rng, Kind("", "", namespaced=False, subresources=set(), shape=Shape({}, {}), crd={"": ""})
        )

    def field(self, depth, correlatable):
        """`correlatable` says whether the server can find the field's old value, which `oldSelf` needs."""
        makers = (self.struct, self.struct, self.map, self.keyed_list, self.atomic_list, self.set, self.free)
        maker = self.rng.choice(makers) if depth and self.rng.random() < 0.6 else self.scalar
        schema = maker(depth - 1, correlatable)
        if self.rng.random() < 0.25 and maker != self.free:
            schema["default"] = self.values.value(None, Shape(schema, {}), (), ("", ""))
        if self.rng.random() < 0.2:
            schema["nullable"] = True
        if correlatable and "type" in schema and self.rng.random() < 0.06:
            schema["x-kubernetes-validations"] = [{"rule": "self == oldSelf", "message": "is immutable"}]
        return schema

    def scalar(self, *_):
        return dict(self.rng.choice(SCALARS))

    def struct(self, depth, correlatable):
        names = self.rng.sample(FIELDS, self.rng.randint(2, 4))
        extras = self.rng.choice(({}, {}, {}, {"x-kubernetes-map-type": "atomic"}, {PRESERVE: True}))
        return {"type": "object", "properties": {name: self.field(depth, correlatable) for name in names}} | extras

    def map(self, depth, _):
        extras = self.rng.choice(({}, {}, {"x-kubernetes-map-type": "atomic"}))
        return {"type": "object", "additionalProperties": self.field(depth, correlatable=False)} | extras

    def keyed_list(self, depth, correlatable):
        item = self.struct(depth, correlatable) | {"required": ["name"]}
        item.pop("x-kubernetes-map-type", None)
        item["properties"]["name"] = {"type": "string", "maxLength": 16}
        keys = ["name"]
        if self.rng.random() < 0.4:
            item["properties"]["protocol"] = {"type": "string", "enum": ["TCP", "UDP"], "default": "TCP"}
            keys.append("protocol")
        return self.list(item) | {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys}

    def atomic_list(self, depth, _):
        return self.list(self.field(depth, correlatable=False))

    def set(self, *_):
        return self.list({"type": self.rng.choice(("string", "integer"))}) | {"x-kubernetes-list-type": "set"}

    def list(self, item):
        return {"type": "array", "maxItems": 8, "items": item}

    def free(self, *_):
        embedded = {"type": "object", "x-kubernetes-embedded-resource": True}
        typed = embedded | {"properties": {"spec": self.struct(0, correlatable=False)}}
        return self.rng.choice(
            ({PRESERVE: True}, {"type": "object", PRESERVE: True}, embedded | {PRESERVE: True}, typed)
        )

    def crd(self, group):
        root = {"type": "object", "properties": {"spec": self.struct(3, correlatable=True)}}
        root["properties"]["extra"] = self.field(1, correlatable=True)
        root["properties"]["status"] = self.struct(1, correlatable=False)
        subresources = self.rng.choice(({}, {"status": {}}))
        versions = [version("v1", root, subresources, storage=True)]
        if self.rng.random() < 0.5:
            other = copy.deepcopy(root)
            if self.rng.random() < 0.5:  # With no conversion, what only one version knows is pruned in the other.
                other["properties"]["spec"]["properties"]["added"] = self.field(1, correlatable=False)
            versions.append(version("v2", other, subresources, storage=False))
        names = {"plural": "widgets", "kind": "Widget"}
        scope = self.rng.choice(("Namespaced", "Cluster"))
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"widgets.{group}"},
            "spec": {"group": group, "names": names, "scope": scope, "versions": versions},
        }


def version(name, schema, subresources, storage):
    return {
        "name": name,
        "served": True,
        "storage": storage,
        "subresources": subresources,
        "schema": {"openAPIV3Schema": schema},
    }


def with_metadata(schema, metadata):
    """The schema with the fields that the server implies for a resource, embedded or not."""
    if not isinstance(schema, dict):
        return schema
    schema = {key: with_metadata(value, metadata) for key, value in schema.items()}
    if schema.get("x-kubernetes-embedded-resource"):
        implied = {"apiVersion": {"enum": ["v1"]}, "kind": {"enum": ["Part", "Piece"]}, "metadata": metadata}
        schema |= {"properties": schema.get("properties", {}) | implied, "required": ["apiVersion", "kind"]}
    return schema


def install_custom_kinds(client, rng, group, components):
    """Creates a random CRD that the server accepts, and returns a kind for each of its versions."""
    metadata = {"$ref": "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}
    maker = SchemaMaker(rng)
    attempts = (maker.crd(group) for _ in range(100))
    crd = next(crd for crd in attempts if client.create(crd).ok)  # Refused, mostly, for the cost of its rules.
    kinds = []
    for served in crd["spec"]["versions"]:
        schema = with_metadata(served["schema"]["openAPIV3Schema"], metadata)
        schema["properties"]["metadata"] = metadata
        namespaced = crd["spec"]["scope"] == "Namespaced"
        shape = Shape(schema, components)
        kinds.append(Kind(f"{group}/{served['name']}", "Widget", namespaced, set(served["subresources"]), shape, crd))
    kinds[0].published = published(client, kinds[0].api_version)
    return introduce_siblings(kinds)


def published(client, api_version):
    """The OpenAPI document of a new group version, less its prose."""
    path = f"/openapi/v3/apis/{api_version}"
    text = wait_for(lambda: (reply := client.request("GET", path)).ok and reply.text, path)
    return json.loads(text, object_hook=lambda node: {key: node[key] for key in node if key not in PROSE})
