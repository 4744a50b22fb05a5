"""The kinds that a server stores, and their fields, from its OpenAPI v3."""

import dataclasses
import functools
import re
from pathlib import Path

import yaml


@functools.cache
def hints(name):
    return yaml.safe_load((Path(__file__).parent / "hints" / f"{name}.yaml").read_text())


class Shape:
    """A schema with its reference resolved. `name` is the Go type's, where it has one."""

    def __init__(self, schema, components):
        reference = schema.get("allOf", [schema])[0].get("$ref", "").rpartition("/")[2]
        self.name = reference.rpartition(".")[2]
        self.schema = components[reference] if reference else schema
        self.components = components
        self.type = self.schema.get("type")

    @functools.cached_property
    def fields(self):
        return {name: Shape(schema, self.components) for name, schema in self.schema.get("properties", {}).items()}

    @functools.cached_property
    def element(self):
        """The shape of a list's items or of a map's values."""
        schema = self.schema.get("items") or self.schema.get("additionalProperties")
        return Shape(schema, self.components) if isinstance(schema, dict) else None

    @property
    def innermost(self):
        return self.element.innermost if self.element else self

    def paths(self, ancestors=()):
        """Each field below, as a tuple of names: lists and maps add no step, and a recursive type is entered once."""
        struct = self.innermost
        if struct.name and struct.name in ancestors:
            return
        for name, shape in struct.fields.items():
            yield (name,)
            yield from ((name, *rest) for rest in shape.paths((*ancestors, struct.name)))


@dataclasses.dataclass(eq=False)
class Kind:
    api_version: str
    name: str
    namespaced: bool
    subresources: set
    shape: Shape
    crd: dict | None = None
    #: A custom resource's OpenAPI document. Only the storage version has one, since OpenAPI does not say which that is.
    published: dict | None = None
    #: The same resource in the other API versions that serve it.
    siblings: list = dataclasses.field(default_factory=list)

    def __str__(self):
        return f"{self.api_version}/{self.name}"

    def why_left_out(self, path):
        text = f"{self.name}:{'.'.join(path)}"
        return next((why for why, pattern in hints("left-out").items() if re.search(pattern, text, re.VERBOSE)), None)

    @functools.cached_property
    def writable(self):
        return [path for path in self.shape.paths() if not self.why_left_out(path)]


def introduce_siblings(kinds):
    for kind in kinds:
        kind.siblings = [other for other in kinds if other.name == kind.name and other is not kind]
    return kinds


def openapi_documents(client):
    """The document of each built-in group version, by its path."""
    listed = client.request("GET", "/openapi/v3").expect()["paths"]
    built_in = (path for path in sorted(listed) if re.fullmatch(r"api/v1|apis/(\w+|.+\.k8s\.io)/v\w+", path))
    return {path: client.request("GET", listed[path]["serverRelativeURL"]).expect() for path in built_in}


def stored_kinds(client, documents):
    kinds = []
    for root, document in documents.items():
        components = document["components"]["schemas"]
        api_version = root.partition("/")[2]
        types = {
            (f"{gvk['group']}/{gvk['version']}".lstrip("/"), gvk["kind"]): name
            for name, schema in components.items()
            for gvk in schema.get("x-kubernetes-group-version-kind", [])
        }
        resources = client.request("GET", f"/{root}").expect()["resources"]
        names = [resource["name"].partition("/") for resource in resources]
        for resource in resources:
            if "/" not in resource["name"] and "patch" in resource["verbs"]:
                subresources = {sub for parent, _, sub in names if parent == resource["name"]}
                shape = Shape({"$ref": types[api_version, resource["kind"]]}, components)
                kinds.append(Kind(api_version, resource["kind"], resource["namespaced"], subresources, shape))
    return introduce_siblings(kinds)


def keys_of(value):
    """A map's keys or a list's indices."""
    if isinstance(value, list):
        return range(len(value))
    return list(value) if isinstance(value, dict) else []


def nodes(value, shape, path=()):
    """(container, key, shape, path of field names) for everything below `value` that the schema describes."""
    for key in keys_of(value):
        child = shape.element or shape.fields.get(key)
        if child:
            below = path if shape.element else (*path, key)
            yield value, key, child, below
            yield from nodes(value[key], child, below)
