"""Random CustomResourceDefinitions that use each keyword of OpenAPI validation."""

import copy

from .catalog import Kind, Shape
from .custom import SchemaMaker, version, with_metadata

FORMATS = {
    "bsonobjectid": "507f1f77bcf86cd799439011",
    "byte": "YWxwaGE=",
    "cidr": "192.0.2.0/24",
    "creditcard": "4111 1111 1111 1111",
    "date": "2024-02-29",
    "date-time": "2024-01-02T03:04:05.5+02:00",
    "duration": "90s",
    "email": "team@example.com",
    "hexcolor": "#0a0B0c",
    "hostname": "www.example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "isbn": "978-0321751041",
    "isbn10": "0321751043",
    "k8s-long-name": "www.example.com",
    "k8s-short-name": "alpha",
    "mac": "02:00:5e:10:00:01",
    "not-a-format": "alpha",
    "rgbcolor": "rgb(0, 128,255)",
    "ssn": "123-45-6789",
    "uri": "https://example.com/a?b=c",
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
    "uuid4": "123e4567-e89b-42d3-a456-426614174000",
}
#: The generator's general values satisfy each of these. A format has an example of its own.
SCALARS = (
    {"type": "string", "pattern": r"^[a-z]+(\.[a-z]+)*$"},
    {"type": "string", "pattern": r"\w{4}"},
    {"type": "string", "minLength": 4, "maxLength": 6},
    {"type": "string", "enum": ["Fast", "Slow"]},
    {"type": "string", "not": {"pattern": "[A-Z/]"}},
    {"type": "string", "anyOf": [{"format": "ipv4"}, {"maxLength": 5}]},
    {"type": "string", "allOf": [{"minLength": 1}, {"pattern": "a$"}]},
    {"type": "integer", "minimum": 1, "maximum": 10},
    {"type": "integer", "minimum": 0, "exclusiveMinimum": True, "maximum": 21, "exclusiveMaximum": True},
    {"type": "integer", "format": "int32"},
    {"type": "integer", "enum": [1, 3]},
    {"type": "integer", "multipleOf": 5, "example": 10},
    {"type": "number", "minimum": 0.1, "maximum": 100},
    {"type": "number", "multipleOf": 0.5, "example": 2.5},
    {"type": "boolean", "enum": [True]},
    {"x-kubernetes-int-or-string": True, "anyOf": [{"type": "integer"}, {"type": "string"}], "pattern": r"^\d+%$"},
)


class ConstrainedSchemaMaker(SchemaMaker):
    def field(self, depth, correlatable):
        schema = super().field(depth, correlatable)
        if "example" in schema and "default" in schema:
            schema["default"] = schema["example"]
        return schema

    def scalar(self, *_):
        if self.rng.random() < 0.35:
            name = self.rng.choice(list(FORMATS))
            return {"type": "string", "format": name, "example": FORMATS[name]}
        return copy.deepcopy(self.rng.choice(SCALARS))

    def struct(self, depth, correlatable):
        schema = super().struct(depth, correlatable)
        first, second, *_ = schema["properties"]
        either = [{"required": [first]}, {"required": [second]}]
        return schema | self.rng.choice(
            (
                {},
                {"required": [first]},
                {"required": [first, second]},
                {"required": [first], "oneOf": either},
                {"required": [first], "minProperties": 1, "maxProperties": 3},
            )
        )

    def map(self, depth, correlatable):
        return super().map(depth, correlatable) | self.rng.choice(({}, {"minProperties": 1}, {"maxProperties": 2}))

    def list(self, item):
        return {"type": "array", "items": item, "maxItems": self.rng.choice((1, 2, 8)), "minItems": 1}


def with_examples_as_enums(schema):
    """The generator picks a value from a schema's enum."""
    if not isinstance(schema, dict):
        return schema
    pool = {"enum": [schema["example"]]} if "example" in schema else {}
    return {key: with_examples_as_enums(value) for key, value in schema.items()} | pool


def install_constrained_kind(client, rng, group, components):
    """Creates a random CRD that the server accepts, and returns its kind."""
    maker = ConstrainedSchemaMaker(rng)

    def definition():
        properties = {name: maker.struct(2, correlatable=True) for name in ("spec", "extra", "more")}
        root = {"type": "object", "properties": properties, "required": ["spec"]}
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"gadgets.{group}"},
            "spec": {
                "group": group,
                "names": {"plural": "gadgets", "kind": "Gadget"},
                "scope": "Namespaced",
                "versions": [version("v1", root, {}, storage=True)],
            },
        }

    # Most of those that are refused have a default that breaks a constraint.
    crd = next(crd for crd in (definition() for _ in range(500)) if client.create(crd).ok)
    metadata = {"$ref": "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}
    schema = with_metadata(with_examples_as_enums(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]), metadata)
    schema["properties"]["metadata"] = metadata
    return Kind(f"{group}/v1", "Gadget", namespaced=True, subresources=set(), shape=Shape(schema, components), crd=crd)
