"""Compares kubedelta's offline prediction with what the server did. Needs no server."""

import collections
import copy
import functools
import json
import re
import zlib

import kubedelta

ALLOCATED = "(allocated by the server)"
MISSING = "(absent)"
BOOKKEEPING = ("managedFields", "resourceVersion", "generation", "uid", "creationTimestamp")
BOOKKEEPING_ANNOTATIONS = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "deprecated.daemonset.template.generation",
)
#: The server's ways of saying that a field cannot change.
IMMUTABLE = re.compile(
    r"immutable|may not change|may not be changed|cannot change|may not add or remove containers|may not be updated"
    r"|updates to .* are forbidden|may not be modified|can not be modified|can't be changed|only additions"
    r"|only deletion is allowed|may not be update|may not (add|remove|update).* annotation"
)
#: One case in this many is also predicted from the cluster's own OpenAPI.
OPENAPI_SHARE = 4
EXACT_SHARE = 0.999


def essence(stored):
    """An object less its status and bookkeeping."""
    stored = copy.deepcopy({key: value for key, value in stored.items() if key != "status"})
    metadata = stored["metadata"]
    for field in BOOKKEEPING:
        metadata.pop(field, None)
    for key in BOOKKEEPING_ANNOTATIONS:
        (metadata.get("annotations") or {}).pop(key, None)
    if not metadata.get("annotations"):
        metadata.pop("annotations", None)
    return stored


def differences(stored, predicted, pointer=""):
    if isinstance(stored, list) and isinstance(predicted, list):
        stored, predicted = dict(enumerate(stored)), dict(enumerate(predicted))
    if isinstance(stored, dict) and isinstance(predicted, dict):
        for key in stored | predicted:
            yield from differences(stored.get(key, MISSING), predicted.get(key, MISSING), f"{pointer}/{key}")
    elif predicted == ALLOCATED and stored != MISSING:
        return
    elif stored != predicted or isinstance(stored, bool) != isinstance(predicted, bool):
        yield f"{pointer}: stored {json.dumps(stored)[:120]}, predicted {json.dumps(predicted)[:120]}"


def true_status(case):
    if not case["live"]:
        return "created"
    return "modified" if any(differences(essence(case["applied"]), essence(case["live"]))) else "unchanged"


def has_owners(case):
    """Live with no managedFields looks as if it was fetched without them, so no conflict is claimed for it."""
    return not case["live"] or "managedFields" in case["live"]["metadata"]


def codes(resource):
    return {diagnostic["code"] for diagnostic in resource["diagnostics"]}


def inexactness(case, resource):
    if not resource.get("predicted"):
        return f"no prediction: {resource['diagnostics']}"
    return "\n    ".join(differences(essence(case["applied"]), essence(resource["predicted"]))) or None


class Scorer:
    def __init__(self, documents):
        self.documents = documents
        self.tried = collections.Counter()
        self.faults = collections.defaultdict(list)
        self.statuses = collections.Counter()
        self.differ = functools.lru_cache(maxsize=64)(self.make_differ)

    def make_differ(self, settings, with_openapi):
        options, schema = json.loads(settings)
        keywords = {re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", key): value for key, value in options.items()}
        schemas = [schema] if schema else list(self.documents.values()) if with_openapi else []
        return kubedelta.Differ(**keywords, schemas=schemas, objects=True, reveal_secrets=True)

    def predict(self, case, *, with_openapi=False):
        schema = case.get("published" if with_openapi else "crd")
        differ = self.differ(json.dumps([case["options"], schema]), with_openapi)
        (resource,) = differ.diff(case["desired"], case["live"]).to_dict()["resources"]
        return resource

    def checks(self, case):
        """(measure, fault or None) for each measure that applies to the case."""
        resource = self.predict(case)
        flagged = "immutable-field" in codes(resource)
        if "refused" in case:
            if case["live"] and IMMUTABLE.search(case["refused"].partition("is invalid")[2]):
                yield "immutable flagged", None if flagged else re.sub(r"\{.*\}", "…", case["refused"])[:300]
            return
        status = true_status(case)
        self.statuses[status] += 1
        yield "verdict", None if resource["status"] == status else f"{resource['status']}, not {status}"
        if status != "unchanged":
            yield "change seen", "missed" if resource["status"] == "unchanged" else None
        yield "exact", inexactness(case, resource)
        yield "no false immutable", str(resource["diagnostics"]) if flagged else None
        if "conflicts" in case and has_owners(case):
            ours = sorted([conflict["manager"], conflict["path"]] for conflict in resource["conflicts"])
            yield "conflicts", None if ours == case["conflicts"] else f"{ours}, not {case['conflicts']}"
        if ("crd" not in case or "published" in case) and zlib.crc32(str(case["id"]).encode()) % OPENAPI_SHARE == 0:
            yield "exact from OpenAPI", inexactness(case, self.predict(case, with_openapi=True))

    def add(self, case):
        for measure, fault in self.checks(case):
            self.tried[measure] += 1
            if fault:
                self.faults[measure].append((case, fault))

    def share(self, measure):
        return 1 - len(self.faults[measure]) / self.tried[measure]

    def passes(self):
        strict = not self.faults["change seen"] and not self.faults["no false immutable"]
        return strict and self.share("exact") >= EXACT_SHARE

    def figures(self):
        accepted = self.statuses.total()
        counts = ", ".join(f"{count} {status}" for status, count in sorted(self.statuses.items()))
        yield f"accepted applies: {accepted} ({counts})"
        for measure, tried in sorted(self.tried.items()):
            yield f"{measure}: {tried - len(self.faults[measure])}/{tried} ({self.share(measure):.2%})"

    def mismatches(self):
        """For each sort of fault, how often it came and its smallest case, the commonest first."""
        groups = collections.defaultdict(list)
        for measure, faults in self.faults.items():
            for case, fault in faults:
                sort = re.sub(r"\d+|\".*?\"|.*/spec(?=/)", "", fault.partition(": stored")[0])[:60]
                groups[measure, sort].append((len(json.dumps(case)), case["id"], case, fault))
        for (measure, _), group in sorted(groups.items(), key=lambda item: -len(item[1])):
            _, number, case, fault = min(group)
            yield f"{len(group)} x {measure}: case {number}, {case['kind']}, {case['story']}\n    {fault}"
