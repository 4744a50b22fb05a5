"""Slips in valid manifests of every kind, judged by a real server: python -m tests.server.slips --help."""

import argparse
import collections
import contextlib
import copy
import json
import random
import re
import sys
from pathlib import Path

from .catalog import openapi_documents, stored_kinds
from .cluster import start, unwind_when_terminated
from .constrained import install_constrained_kind
from .history import History
from .recorder import Coverage

MANAGER = "gitops"
LEAST_FORESEEN = 0.9
LEAST_NAMED = 0.95
#: A stored one would be the default of every new Pod.
NEVER_STORED = "globalDefault"

TEXT_SLIPS = {
    "empty": lambda _: "",
    "upper": lambda text: text.upper(),
    "lower": lambda text: text.lower(),
    "cut": lambda text: text[:-1],
    "space": lambda text: f"{text} x",
    "padded": lambda text: f" {text}",
    "underscore": lambda text: f"{text}_x",
    "dot": lambda text: f"{text}.x",
    "colon": lambda text: f"{text}:x",
    "dash": lambda text: f"{text}-",
    "digit": lambda text: f"9{text}",
    "slash": lambda text: f"/{text}",
    "path": lambda text: f"{text}/x",
    "parent": lambda text: f"../{text}",
    "star": lambda _: "*",
    "long": lambda text: text + "x" * 64,
    "very long": lambda text: text + "x" * 300,
}
NUMBER_SLIPS = {
    "zero": lambda _: 0,
    "negative": lambda _: -1,
    "double": lambda number: number * 2 + 1,
    "hundreds": lambda number: number + 100,
    "large": lambda number: number + 1_000_000,
    "huge": lambda number: number + 2**31,
}


class Slipper:
    """Makes one small mistake in a manifest, of the sort that editing by hand makes."""

    def __init__(self, generator, tried):
        self.generator = generator
        self.rng = generator.rng
        #: How often each field has had a slip, so that the rare ones get their turn.
        self.tried = tried

    def slipped(self, manifest, *, renames):
        """A copy of the manifest with one slip, and what the slip was."""
        manifest = copy.deepcopy(manifest)
        kind = self.generator.kind
        places = [(manifest, "metadata", kind.shape.fields["metadata"], ("metadata",))]
        places += self.generator.editable(manifest)
        weights = [1 / (1 + self.tried[kind.name, place[3]]) for place in places]
        container, key, shape, path = self.rng.choices(places, weights)[0]
        self.tried[kind.name, path] += 1
        if path != ("metadata",):
            how = self.slip(container, key, shape, path)
        elif renames:
            # An empty name is no request at all.
            how, path = self.rng.choice([how for how in TEXT_SLIPS if how != "empty"]), ("metadata", "name")
            manifest["metadata"]["name"] = TEXT_SLIPS[how](manifest["metadata"]["name"])
        else:
            how = "edit"
            self.generator.edit(manifest, "change")
        return manifest, f"{how} at {'.'.join(path)}"

    def slip(self, container, key, shape, path):
        value = container[key]
        how = self.rng.choice([*self.choices(value, shape), "null"])
        if how in TEXT_SLIPS:
            container[key] = TEXT_SLIPS[how](value)
        elif how in NUMBER_SLIPS:
            container[key] = NUMBER_SLIPS[how](value)
        elif how == "drop":
            del container[key]
        elif how == "null":
            container[key] = None
        elif how == "flip":
            container[key] = not value
        elif how == "clear":
            value.clear()
        elif how == "repeat":
            value.append(copy.deepcopy(self.rng.choice(value)))
        elif how == "other":
            container[key] = self.generator.pick(shape.schema["enum"])
        elif how == "minus":
            container[key] = f"-{value}"
        elif how == "key":
            old = self.rng.choice(list(value))
            value[self.rng.choice(list(TEXT_SLIPS.values()))(old)] = value.pop(old)
        else:
            self.paste(value, shape, path)
        return how

    def choices(self, value, shape):
        if shape.name == "Quantity":
            return ["drop", "minus", "zero", "hundreds" if isinstance(value, int) else "minus"]
        if isinstance(value, bool):
            return ["drop", "flip", "flip"]
        if isinstance(value, int | float):
            return ["drop", *NUMBER_SLIPS]
        if isinstance(value, str):
            return [*["drop"] * 3, *TEXT_SLIPS, *["other"] * (8 if "enum" in shape.schema else 0)]
        if isinstance(value, list) and value:
            return ["drop", "clear", "repeat", "repeat"]
        if isinstance(value, dict) and shape.fields:
            return ["drop", "clear", "paste", "paste", "paste"]
        return ["drop", "clear", "key", "key"] if isinstance(value, dict) and value else ["drop"]

    def paste(self, struct, shape, path):
        """Sets a field to a value that is valid by itself, with no regard for its neighbours."""
        fields = [field for field in shape.fields if (*path, field) in self.generator.writable]
        if fields:
            field = self.rng.choice([field for field in fields if field not in struct] or fields)
            struct[field] = self.generator.value(None, shape.fields[field], (), (shape.name, field))


class SlipRecorder:
    def __init__(self, client, seed, only="", slips_per_manifest=16):
        self.client = client
        self.rng = random.Random(seed)
        self.slips_per_manifest = slips_per_manifest
        documents = openapi_documents(client)
        self.components = documents["api/v1"]["components"]["schemas"]
        self.coverage = Coverage([kind for kind in stored_kinds(client, documents) if re.search(only, str(kind))])
        self.with_custom = re.search(only, "Gadget")
        self.tried = collections.Counter()
        self.count = 0
        # The generator's pods name this class.
        client.create(
            {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "plain"}, "handler": "plain"}
        )

    def round(self):
        """The cases of a creation and of an update of each kind. A kind with many fields has more of each."""
        kinds = [kind for kind in self.coverage.kinds for _ in range(1 + len(kind.writable) // 400)]
        if self.with_custom:
            group = f"g{self.rng.getrandbits(32):x}.example.com"
            kinds += [install_constrained_kind(self.client, self.rng, group, self.components)] * 3
        for kind in kinds:
            for update in (False, True):
                yield from self.cases(kind, update=update)

    def cases(self, kind, *, update):
        self.count += 1
        # A LimitRange or a ResourceQuota acts on its neighbours, so each kind has a namespace.
        namespace = kind.name.lower()
        self.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
        history = History(self.client, random.Random(self.rng.random()), kind, self.coverage)
        history.story = "server"
        manifest = None
        # The server hangs up on the rare request that makes its handler panic.
        with contextlib.suppress(ConnectionError):
            manifest = history.first_manifest(f"case-{1000 + self.count}", namespace)
        if not manifest:
            return
        live = None
        if update and not manifest.get(NEVER_STORED) and self.client.apply(manifest, MANAGER).ok:
            live = self.client.get(manifest).expect()
        self.coverage.reached(kind, manifest)
        slipper = Slipper(history.generator, self.tried)
        for _ in range(self.slips_per_manifest):
            desired, slip = slipper.slipped(manifest, renames=not live)
            with contextlib.suppress(ConnectionError):
                reply = self.client.apply(desired, MANAGER, force=True, dry_run=True)
                case = {"kind": str(kind), "slip": slip, "desired": desired, "live": live, "refused": causes(reply)}
                yield case | ({"crd": kind.crd} if kind.crd else {})
        if live:
            self.client.patch(manifest, {"metadata": {"finalizers": None}}, "cleaner")
            self.client.delete(manifest)


def causes(reply):
    """Why the server refused, or None."""
    if reply.ok:
        return None
    try:
        status = reply.body
    except ValueError:
        status = {"message": reply.text}
    listed = status.get("details", {}).get("causes") or [status]
    return [{"field": cause.get("field", ""), "message": cause.get("message", "")} for cause in listed]


class SlipScorer:
    """Compares the errors that the installed kubedelta foresees with the server's refusals."""

    def __init__(self, release):
        self.release = release
        self.differs = {}
        self.held = collections.Counter()
        self.tried = collections.Counter()
        self.faults = collections.defaultdict(list)

    def errors(self, case):
        import kubedelta

        schemas = [case["crd"]] if "crd" in case else []
        key = json.dumps(schemas)
        if key not in self.differs:
            self.differs[key] = kubedelta.Differ(
                apply="server", field_manager=MANAGER, kubernetes_version=self.release, schemas=schemas
            )
        report = self.differs[key].diff(case["desired"], case["live"] or []).to_dict()
        notes = [note for holder in (report, *report["resources"]) for note in holder["diagnostics"]]
        return [note for note in notes if note["severity"] == "error"]

    def checks(self, case):
        """Each measure that applies to the case, with its fault or None."""
        errors = self.errors(case)
        if not case["refused"]:
            yield "no false refusal", errors[0]["message"] if errors else None
            return
        first = case["refused"][0]
        yield "refusal foreseen", None if errors else f"{first['field']}: {first['message']}"
        fields = {cause["field"] for cause in case["refused"]} - {""}
        named = {error["field"] for error in errors if "field" in error}
        if errors and fields:
            yield "field named", None if fields & named else f"{sorted(named)}, not one of {sorted(fields)}"

    def add(self, case):
        for measure, fault in self.checks(case):
            self.tried[measure] += 1
            self.held[measure] += fault is None
            if fault:
                self.faults[measure].append(f"{case['kind']}, {case['slip']}: {fault}")

    def share(self, measure):
        return self.held[measure] / self.tried[measure]

    def passes(self):
        return (
            not self.faults["no false refusal"]
            and self.share("refusal foreseen") >= LEAST_FORESEEN
            and self.share("field named") >= LEAST_NAMED
        )

    def lines(self, show):
        for measure, faults in self.faults.items():
            yield from (f"{measure}: {fault[:300]}" for fault in sorted(faults)[:show])
        for measure, tried in self.tried.items():
            yield f"{measure}: {self.held[measure]}/{tried} ({self.share(measure):.2%})"


def record(arguments):
    """Has a real server judge slips in every kind."""
    unwind_when_terminated()
    arguments.file.parent.mkdir(parents=True, exist_ok=True)
    with start(arguments.release) as cluster, arguments.file.open("w") as output:
        recorder = SlipRecorder(cluster.client, arguments.seed, arguments.kinds)
        for _ in range(arguments.rounds):
            for case in recorder.round():
                output.write(json.dumps(case | {"release": cluster.release}) + "\n")
            output.flush()


def score(arguments):
    """Compares the installed kubedelta with a recording. Fails on a false refusal, or if too few are foreseen."""
    with arguments.file.open() as lines:
        cases = [json.loads(line) for line in lines]
    scorer = SlipScorer(cases[0]["release"])
    for case in cases:
        scorer.add(case)
    sys.stdout.writelines(f"{line}\n" for line in scorer.lines(arguments.show))
    return int(not scorer.passes())


def main():
    parser = argparse.ArgumentParser(description="Compare foreseen refusals with a real API server's.")
    commands = parser.add_subparsers(required=True)

    def command(action):
        subparser = commands.add_parser(action.__name__, help=action.__doc__)
        subparser.add_argument("file", type=Path, help="where the recording is kept")
        subparser.set_defaults(action=action)
        return subparser

    recording = command(record)
    recording.add_argument("--release", default="1.34")
    recording.add_argument("--seed", type=int, default=1)
    recording.add_argument("--rounds", type=int, default=10, help="each has about 2,500 slips")
    recording.add_argument("--kinds", default="", help="a pattern on apiVersion/Kind; custom resources are Gadget")
    command(score).add_argument("--show", type=int, default=20, help="how many faults to list for each measure")
    arguments = parser.parse_args()
    return arguments.action(arguments)


if __name__ == "__main__":
    sys.exit(main())
