"""Compares kubedelta's offline prediction with what the server did. Needs no server."""

import collections
import copy
import dataclasses
import functools
import json
import re
import zlib

import kubedelta

from .mismatches import excuse
from .recorder import SECOND_APPLY_REFUSED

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
MEASURES = (
    "change seen",
    "verdict",
    "exact",
    "exact from OpenAPI",
    "conflicts",
    "no false immutable",
    "immutable flagged",
)


@dataclasses.dataclass
class Fault:
    """How one case went wrong by one measure."""

    text: str
    #: The pointers, or the paths of conflicts, at which it did.
    places: tuple = ()
    #: The codes of the resource's diagnostics, where they bear on the fault.
    codes: tuple = ()


def keywords(options):
    """Recorded options as Python spells them."""
    return {re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", key): value for key, value in options.items()}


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


def is_tried_with_openapi(case_id):
    return zlib.crc32(str(case_id).encode()) % OPENAPI_SHARE == 0


def codes(resource):
    return {diagnostic["code"] for diagnostic in resource["diagnostics"]}


def inexactness(case, resource):
    if not resource.get("predicted"):
        return Fault(f"no prediction: {resource['diagnostics']}")
    found = list(differences(essence(case["applied"]), essence(resource["predicted"])))
    pointers = tuple(line.partition(": stored")[0] for line in found)
    return Fault("\n    ".join(found), pointers) if found else None


def wrong_conflicts(case, resource):
    ours = sorted([conflict["manager"], conflict["path"]] for conflict in resource["conflicts"])
    if ours == case["conflicts"]:
        return None
    disputed = {*map(tuple, ours)} ^ {*map(tuple, case["conflicts"])}
    return Fault(f"{ours}, not {case['conflicts']}", tuple(path for _, path in disputed))


def missed_immutability(case, resource):
    """Its places are the fields that the server names, where the prediction leaves them as they are in live."""
    if "immutable-field" in codes(resource):
        return None
    # kubectl only warns when the second apply of a migration is refused, and so does the report.
    if case["refused"].startswith(SECOND_APPLY_REFUSED) and "stranded-field" in codes(resource):
        return None
    causes = case["refused"].partition("is invalid: ")[2]
    fields = re.findall(r"(?:^|[\[ ])([a-z][\w.]*): (?:Invalid value|Forbidden)", causes)
    if "updates to statefulset spec" in causes:  # The server names the whole spec, most of which may change.
        immutable = ("selector", "serviceName", "volumeClaimTemplates", "podManagementPolicy", "revisionHistoryLimit")
        fields = [f"spec.{field}" for field in immutable]
    changed = [change["path"] for change in resource["changes"]]
    unchanged = [field for field in fields if not any(path.startswith(f".{field}") for path in changed)]
    places = tuple(fields) if unchanged == fields else ()
    return Fault(re.sub(r"\{.*\}", "…", case["refused"])[:300], places, tuple(codes(resource)))


class Scorer:
    def __init__(self, documents):
        self.documents = documents
        self.tried = collections.Counter()
        #: For each measure, (case, fault) where no known mismatch accounts for it.
        self.faults = collections.defaultdict(list)
        #: For each measure, how many cases each known mismatch spoiled.
        self.excused = collections.defaultdict(collections.Counter)
        self.statuses = collections.Counter()
        self.differ = functools.lru_cache(maxsize=64)(self.make_differ)

    def make_differ(self, settings, with_openapi):
        options, schema = json.loads(settings)
        schemas = [schema] if schema else list(self.documents.values()) if with_openapi else []
        return kubedelta.Differ(**keywords(options), schemas=schemas, objects=True, reveal_secrets=True)

    def predict(self, case, *, with_openapi=False):
        schema = case.get("published" if with_openapi else "crd")
        differ = self.differ(json.dumps([case["options"], schema]), with_openapi)
        (resource,) = differ.diff(case["desired"], case["live"]).to_dict()["resources"]
        return resource

    def checks(self, case):
        """(measure, fault or None) for each measure that applies to the case."""
        resource = self.predict(case)
        if "refused" in case:
            if case["live"] and IMMUTABLE.search(case["refused"].partition("is invalid")[2]):
                yield "immutable flagged", missed_immutability(case, resource)
            return
        status, inexact = true_status(case), inexactness(case, resource)
        self.statuses[status] += 1
        wrong_status = Fault(f"{resource['status']}, not {status}", inexact.places if inexact else ())
        yield "verdict", None if resource["status"] == status else wrong_status
        if status != "unchanged":
            yield "change seen", Fault("missed") if resource["status"] == "unchanged" else None
        yield "exact", inexact
        flagged = "immutable-field" in codes(resource)
        yield "no false immutable", Fault(str(resource["diagnostics"])) if flagged else None
        if "conflicts" in case and has_owners(case):
            yield "conflicts", wrong_conflicts(case, resource)
        if ("crd" not in case or "published" in case) and is_tried_with_openapi(case["id"]):
            yield "exact from OpenAPI", inexactness(case, self.predict(case, with_openapi=True))

    def add(self, case):
        for measure, fault in self.checks(case):
            self.tried[measure] += 1
            if not fault:
                continue
            if name := excuse(measure, case | {"codes": fault.codes}, fault.places):
                self.excused[measure][name] += 1
            else:
                self.faults[measure].append((case, fault))

    def held(self, measure):
        """How many cases were right. One that a known mismatch spoiled was not."""
        return self.tried[measure] - len(self.faults[measure]) - self.excused[measure].total()

    def share(self, measure):
        return self.held(measure) / self.tried[measure]

    def passes(self):
        """Whether every measure holds in every case, but for the known mismatches."""
        return not any(self.faults.values())

    def figures(self):
        accepted = self.statuses.total()
        counts = ", ".join(f"{count} {status}" for status, count in sorted(self.statuses.items()))
        yield f"accepted applies: {accepted} ({counts})"
        for measure in filter(self.tried.get, MEASURES):
            known = "".join(f", {count} x {name}" for name, count in self.excused[measure].items())
            yield f"{measure}: {self.held(measure)}/{self.tried[measure]} ({self.share(measure):.2%}){known}"

    def mismatches(self):
        """For each sort of unknown fault, how often it came and its smallest case, the commonest first."""
        groups = collections.defaultdict(list)
        for measure, faults in self.faults.items():
            for case, fault in faults:
                sort = re.sub(r"\d+|\".*?\"|.*/spec(?=/)", "", fault.text.partition(": stored")[0])[:60]
                groups[measure, sort].append((len(json.dumps(case)), case["id"], case, fault.text))
        for (measure, _), group in sorted(groups.items(), key=lambda item: -len(item[1])):
            _, number, case, fault = min(group)
            yield f"{len(group)} x {measure}: case {number}, {case['kind']}, {case['story']}\n    {fault}"
