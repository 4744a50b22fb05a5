"""Compares kubedelta's report on a recorded deploy with what the tool did. Needs no server."""

import collections
import json

import kubedelta

from ..scorer import differences, essence, keywords
from .history import is_hook, name_of

MEASURES = ("verdict", "change seen", "exact", "no false error", "refusal foreseen")
WRITTEN = ("created", "modified", "replaced")
HOLD_DATA = ("Namespace", "PersistentVolumeClaim", "CustomResourceDefinition")
TASKS = ("Job", "Pod")
HELPERS = ("ConfigMap", "Secret", "ServiceAccount", "NetworkPolicy", "Role", "ClusterRole", "RoleBinding")


def report_on(record):
    differ = kubedelta.Differ(**keywords(record["options"]), objects=True, reveal_secrets=True)
    previous = {"previous": record["previous"]} if "previous" in record else {}
    return differ.diff(record["desired"], record["live"], **previous).to_dict()


def by_name(objects):
    """No two objects of a history have one name."""
    return {name_of(each): each for each in objects}


def true_status(before, after):
    if not before:
        return "created" if after else "unchanged"
    if not after or "deletionTimestamp" in after["metadata"].keys() - before["metadata"].keys():
        return "pruned"
    if before["metadata"]["uid"] != after["metadata"]["uid"]:
        return "replaced"
    return "modified" if any(differences(essence(after), essence(before))) else "unchanged"


def errors_in(report):
    notes = [note for holder in (report, *report["resources"]) for note in holder["diagnostics"]]
    return [f"{note['code']}: {note['message']}" for note in notes if note["severity"] == "error"]


def is_noted_rerun(report, before, after):
    """Helm runs a harmless hook again although it is the same. By design that is only noted."""
    stored = before or after
    skipped = (note["message"] for note in report["diagnostics"] if note["code"] == "hook-skipped")
    if not any(f"{name_of(stored)} is a hook that has not changed" in message for message in skipped):
        return False
    if not before:
        return stored["kind"] in TASKS
    # A Job's labels hold its uid.
    same_uid = json.loads(json.dumps(after).replace(after["metadata"]["uid"], before["metadata"]["uid"]))
    return stored["kind"] in TASKS + HELPERS and not any(differences(essence(same_uid), essence(before)))


def is_transient(stored):
    annotations = stored["metadata"].get("annotations") or {}
    return is_hook(stored) and "hook-succeeded" in annotations.get("helm.sh/hook-delete-policy", "")


def is_harmless_deletion(before):
    """A hook's finished Job, or what a failed deploy left of a hook that was to be deleted."""
    return (is_hook(before) and before["kind"] in TASKS) or (is_transient(before) and before["kind"] in HELPERS)


def effects_of(resource):
    return {effect["code"] for effect in resource.get("effects", ())}


def checks(record):
    """(measure, fault or None) for each measure that applies to the deploy, or to one of its objects."""
    report = report_on(record)
    errors = errors_in(report)
    if record["refused"]:
        yield "refusal foreseen", None if errors else record["refused"][-400:]
    else:
        yield "no false error", "; ".join(errors) or None

    resources = {resource["name"]: resource for resource in report["resources"]}
    desired, live, stored = (by_name(record[side]) for side in ("desired", "live", "after"))
    for name in desired | live | stored | resources:
        before, after = live.get(name), stored.get(name)
        resource = resources.get(name, {"status": "unchanged"})
        said, truth = resource["status"], true_status(before, after)
        if name in desired and is_hook(desired[name]) and not before and not after and "predicted" in resource:
            continue  # Helm deleted the hook once it had run, so nothing shows whether it did.
        if record["refused"] and not before and after and is_transient(after):
            continue  # Helm failed before it could delete this hook.
        if said == "pruned" and not before and not after:
            continue  # `live` may be partial, so by design an object that was deleted by hand is pruned all the same.
        if truth in ("replaced", "created") and is_noted_rerun(report, before, after):
            truth = "unchanged"
        if truth == "pruned" and is_harmless_deletion(before) and said != "pruned":
            continue
        if truth in ("replaced", "pruned") and before["kind"] in HOLD_DATA and not errors:
            yield "change seen", None if "loses-data" in effects_of(resource) else f"{name} loses its data"
        if truth != "unchanged":
            yield "change seen", f"{name} is {truth}" if said == "unchanged" else None
        if record["refused"]:
            continue  # The tool stopped half way, so what it left alone shows nothing.
        yield "verdict", None if said == truth else f"{name} is {said}, not {truth}"
        if truth in WRITTEN:
            predicted = resource.get("predicted")
            wrong = list(differences(essence(after), essence(predicted))) if predicted else ["no prediction"]
            yield "exact", f"{name}: {'; '.join(wrong[:4])}" if wrong else None


class Scorer:
    def __init__(self):
        #: Each counts by way and then by measure.
        self.tried = collections.defaultdict(collections.Counter)
        self.held = collections.defaultdict(collections.Counter)
        self.statuses = collections.Counter()
        self.mismatches = []

    def add(self, record):
        for measure, fault in checks(record):
            for row in (record["way"], "all"):
                self.tried[row][measure] += 1
                self.held[row][measure] += not fault
            if fault:
                self.mismatches.append(f"history {record['number']}, {record['way']}, {measure}: {fault}")
        live, stored = by_name(record["live"]), by_name(record["after"])
        self.statuses.update(true_status(live.get(name), stored.get(name)) for name in live | stored)

    def missed_changes(self):
        return self.tried["all"]["change seen"] - self.held["all"]["change seen"]

    def figures(self):
        """A Markdown table with a row for each way, and what the tools did to the objects."""
        yield f"| way | {' | '.join(MEASURES)} |"
        yield "|---" * (1 + len(MEASURES)) + "|"
        for way in sorted(self.tried, key=lambda way: (way == "all", way)):
            cells = (f"{self.held[way][measure]}/{self.tried[way][measure]}" for measure in MEASURES)
            yield f"| {way} | {' | '.join(cells)} |"
        yield ", ".join(f"{count} {status}" for status, count in sorted(self.statuses.items()))
