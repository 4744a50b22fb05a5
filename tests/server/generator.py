"""Random manifests and edits, driven by the schema and steered towards validity by hints/."""

import copy
import functools
import re

from .catalog import hints, nodes

ANY_VALUE = "*"
ZERO = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}


def hinted(table, owner, field):
    """A pool of values or keys: the one for this type's field, else for any field of that name."""
    pools = hints("values")[table]
    return pools.get(f"{owner}.{field}") or pools.get(field)


class Generator:
    def __init__(self, rng, kind):
        self.rng = rng
        self.kind = kind
        self.writable = set(kind.writable)

    def pick(self, pool):
        return copy.deepcopy(self.rng.choice(pool))

    def chance(self, probability):
        return self.rng.random() < probability

    def seed(self, name, namespace):
        """A minimal manifest."""
        metadata = {"name": name} | ({"namespace": namespace} if self.kind.namespaced else {})
        manifest = {"apiVersion": self.kind.api_version, "kind": self.kind.name, "metadata": metadata}
        self.complete(manifest, self.kind.shape)
        seeds = hints("seeds")
        seed = seeds.get(str(self.kind)) or seeds.get(self.kind.name, {})
        self.overlay(manifest, self.kind.shape, self.named(seed, name))
        return manifest

    def named(self, seed, name):
        """The seed with $name and $number, which tell its objects apart, filled in."""
        if isinstance(seed, dict):
            return {key: self.named(value, name) for key, value in seed.items()}
        if isinstance(seed, str):
            return seed.replace("$name", name).replace("$number", name.rpartition("-")[2][-4:])
        return [self.named(item, name) for item in seed] if isinstance(seed, list) else seed

    def reach(self, node, shape, path):
        """Gives the field at `path` a new value, making what lies between."""
        field = path[0]
        node[field] = self.value(node.get(field), shape.fields[field], path[1:], (shape.name, field))
        self.settle(node, shape, path)

    def value(self, old, shape, path, site):
        if shape.element:
            grow = self.list_with if shape.type == "array" else self.map_with
            return grow(old, shape.element, path, site)
        if not shape.fields:
            return self.scalar(shape, site)
        node = old if isinstance(old, dict) else self.complete({}, shape)
        if path:
            self.reach(node, shape, path)
        return node

    def list_with(self, old, shape, path, site):
        items = old if isinstance(old, list) else []
        if items and self.chance(0.7 if path else 0.2):
            index = self.rng.randrange(len(items))
            items[index] = self.value(items[index], shape, path, site)
            return items
        for _ in range(3):
            item = self.value(None, shape, path, site)
            if identity(item) not in map(identity, items):
                items.insert(self.rng.randint(0, len(items)), item)
                break
        return items

    def map_with(self, old, shape, path, site):
        entries = old if isinstance(old, dict) else {}
        key = self.pick(hinted("keys", *site) or hints("values")["types"]["string"])
        entries[key] = self.value(entries.get(key), shape, path, site)
        return entries

    def scalar(self, shape, site):
        types, schema = hints("values")["types"], shape.schema
        general = "IntOrString" if schema.get("x-kubernetes-int-or-string") else shape.type or "JSON"
        specific = None if self.kind.crd and not site[0] else hinted("fields", *site)
        pools = (schema.get("enum"), types.get(shape.name), types.get(schema.get("format")), types[general])
        return self.pick(specific or next(filter(None, pools)))

    def complete(self, node, shape):
        """Adds what a new node cannot do without."""
        for field in shape.schema.get("required", []):
            if field not in node:
                self.reach(node, shape, (field,))
        self.overlay(node, shape, rules(shape.name).get("always", {}))
        members = [member for member in rules(shape.name).get("oneOf", []) if member in shape.fields]
        if members and not node.keys() & members:
            self.reach(node, shape, (self.pick(members),))
        return node

    def settle(self, node, shape, path):
        """Makes the rest of `node` agree with the field just set."""
        own = rules(shape.name)
        for group in (own.get("oneOf", []), *own.get("exclusive", [])):
            if path[0] in group:
                for rival in set(group) - {path[0]}:
                    node.pop(rival, None)
        setting = ".".join(path) + (f"={node[path[0]]}" if len(path) == 1 else "")
        for trigger, patch in own.get("needs", {}).items():
            if re.match(rf"({trigger})([.=]|$)", setting):
                self.overlay(node, shape, patch)

    def overlay(self, node, shape, patch):
        """Merges a hint in.

        Null removes and `*` asks for any value. On a list, a map goes into each item and named items are added.
        """
        for field, wanted in patch.items():
            child, old = shape.element or shape.fields.get(field), node.get(field)
            if wanted is None or not child:
                node.pop(field, None)
            elif wanted == ANY_VALUE:
                if not old:
                    self.reach(node, shape, (field,))
            elif isinstance(wanted, dict) and child.type == "array":
                for item in filter(None, old or []):
                    self.overlay(item, child.element, wanted)
            elif isinstance(wanted, dict) and (child.fields or child.element):
                node[field] = old if isinstance(old, dict) else self.complete({}, child)
                self.overlay(node[field], child, wanted)
            elif isinstance(old, list) and wanted and isinstance(wanted[0], dict) and "name" in wanted[0]:
                old.extend(copy.deepcopy(item) for item in wanted if identity(item) not in map(identity, old))
            else:
                node[field] = copy.deepcopy(wanted)

    def editable(self, manifest):
        return [node for node in nodes(manifest, self.kind.shape) if node[3] in self.writable]

    def edit(self, manifest, how, live=None):
        """One edit of something that the manifest has. An edit with nothing to work on does nothing."""
        if how == "pin":
            self.pin(manifest, live or {})
            return
        if how == "lengthen":
            self.lengthen(manifest)
            return
        present = self.editable(manifest)
        if how in ("reorder", "duplicate"):
            present = [node for node in present if isinstance(node[0][node[1]], list) and node[0][node[1]]]
        elif how == "respell":
            present = [node for node in present if node[2].name == "Quantity"]
        if not present:
            return
        container, key, shape, path = self.rng.choice(present)
        if how == "remove":
            del container[key]
        elif how == "zero":
            container[key] = copy.copy(ZERO.get(shape.type, self.pick([0, ""])))
        elif how == "null":
            container[key] = None if isinstance(container, dict) else container[key]
        elif how == "reorder":
            self.rng.shuffle(container[key])
        elif how == "duplicate":
            self.duplicate(container[key], shape.element, path)
        elif how == "respell":
            spellings = [group for group in hints("values")["spellings"] if container[key] in group]
            container[key] = self.pick(self.pick(spellings or hints("values")["spellings"]))
        else:
            self.reach(manifest, self.kind.shape, path)

    def duplicate(self, items, shape, path):
        """Repeats an item with one field changed: an env name twice, one port on two protocols."""
        twin = self.pick(items)
        fields = [field for field in shape.fields if (*path, field) in self.writable] if shape else []
        if fields and isinstance(twin, dict):
            self.reach(twin, shape, ("protocol" if "protocol" in fields and self.chance(0.6) else self.pick(fields),))
        items.insert(self.rng.randint(0, len(items)), twin)

    def lengthen(self, manifest):
        """Many env items, some perhaps with one name: kubectl pairs those otherwise in a long list."""
        containers = [parent[key] for parent, key, shape, _ in self.editable(manifest) if shape.name == "Container"]
        if containers := [container for container in containers if isinstance(container, dict)]:
            count = self.pick([13, 20, 60])
            names = self.rng.choices(range(count * self.pick([2, 50])), k=count)
            self.rng.choice(containers)["env"] = [
                {"name": f"E{name}", "value": str(at)} for at, name in enumerate(names)
            ]

    def pin(self, manifest, live):
        """Copies into the manifest a value that only live has, such as a default or an allocated address."""
        found = [spot for spot in only_in(live, manifest, self.kind.shape, ()) if spot[3] in self.writable]
        if found:
            container, key, value, _ = self.rng.choice(found)
            container[key] = copy.deepcopy(value)

    def stray(self, manifest):
        """Adds a field that the schema lacks, for the server to prune or preserve."""
        structs = [parent[key] for parent, key, shape, _ in self.editable(manifest) if shape.fields]
        if structs := [struct for struct in structs if isinstance(struct, dict)]:
            self.rng.choice(structs)["stray"] = self.pick(hints("values")["types"]["JSON"])

    def part(self, manifest):
        """Some of a manifest's fields, as a second applier would send them."""
        part = copy.deepcopy(manifest)
        for container, key, _, _ in self.editable(part):
            if isinstance(container, dict) and key not in IDENTIFYING and self.chance(0.25):
                del container[key]
        return part


IDENTIFYING = ("uid", "mountPath", "containerPort", "port", "name", "devicePath", "ip", "topologyKey", "spec")


def identity(item):
    return next(((key, item[key]) for key in IDENTIFYING if key in item), item) if isinstance(item, dict) else item


def only_in(live, manifest, shape, path):
    if isinstance(live, list) and isinstance(manifest, list) and shape.element:
        for ours, theirs in zip(manifest, live, strict=False):
            yield from only_in(theirs, ours, shape.element, path)
    elif isinstance(live, dict) and isinstance(manifest, dict):
        for key in (key for key in live if key in shape.fields):
            if key in manifest:
                yield from only_in(live[key], manifest[key], shape.fields[key], (*path, key))
            else:
                yield manifest, key, live[key], (*path, key)


@functools.cache
def rules(type_name):
    return next((own for names, own in hints("rules").items() if type_name in names.split("|")), {})
