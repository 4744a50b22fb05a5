"""The known ways in which a prediction differs from the server. docs/accuracy.md explains each under its name.

Each function says whether its mismatch accounts for one place at which a case went wrong. A missed change and a false
refusal have no excuse.
"""

import json
import re

from .generator import identity

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def empty_annotations(case, path):
    sent = case["desired"]["metadata"].get("annotations", "absent")
    return path == ".metadata.annotations" and not sent


def hidden_traffic_policy(case, path):
    return path == ".spec.internalTrafficPolicy" and case["live"]["spec"]["type"] == "ExternalName"


def histories(case, pointer):
    """For each list that a pointer leads into after a client-side apply: the item, the live list and last-applied's."""
    recorded = case["live"] and case["live"]["metadata"].get("annotations", {}).get(LAST_APPLIED)
    if case["options"]["apply"] != "client" or not recorded:
        return
    stored, live, previous = case["applied"], case["live"], json.loads(recorded)
    for token in pointer.split("/")[1:]:
        if isinstance(stored, list) and int(token) < len(stored):
            stored = stored[int(token)]
            yield stored, live or [], previous or []
            live, previous = namesake(live, stored), namesake(previous, stored)
        elif all(isinstance(node, dict) for node in (stored, live, previous)):
            stored, live, previous = stored.get(token), live.get(token, {}), previous.get(token, {})
        else:
            return


def lost_item(case, pointer):
    """The pointer leads into a list item that last-applied has and live has lost."""
    return any(
        namesake(previous, item) and not namesake(live, item) for item, live, previous in histories(case, pointer)
    )


def repeated_owner(case, pointer):
    """The pointer leads into a list of owners that had one uid twice in last-applied."""
    uids = [
        [owner.get("uid") for owner in previous]
        for _, _, previous in histories(case, pointer)
        if "/ownerReferences/" in pointer
    ]
    return bool(uids) and len(set(uids[-1])) < len(uids[-1])


def namesake(items, item):
    return next((other for other in items or [] if identity(other) == identity(item)), None)


def repeated_finalizers(case, pointer):
    owner, found, _ = pointer.partition("/finalizers/")
    node = case["live"]
    for token in owner.split("/")[1:] if found else []:
        node = node.get(token) if isinstance(node, dict) else None
    finalizers = (node or {}).get("finalizers", []) if found else []
    return len(set(finalizers)) < len(finalizers)


def repeated_container(case, pointer):
    """The pointer leads into a StatefulSet's list of containers that has one name twice."""
    found = re.match(r"/spec/template/spec/(containers|initContainers)", pointer)
    if case["desired"]["kind"] != "StatefulSet" or not found:
        return False
    names = [
        (container or {}).get("name") for container in case["desired"]["spec"]["template"]["spec"].get(found[1]) or []
    ]
    return len(set(names)) < len(names)


def null_key(case, pointer):
    """The pointer leads into a list of ports, and the manifest has a port whose protocol is null."""
    return "/ports/" in pointer and '"protocol": null' in json.dumps(case["desired"])


def null_annotation(case, pointer):
    """kubectl, which is of the server's release here, is older than 1.33 and the manifest has a null annotation."""
    has_null = None in (case["desired"]["metadata"].get("annotations") or {}).values()
    is_old_kubectl = case["options"]["apply"] == "client" and case["options"]["kubernetesVersion"] < "1.33"
    return pointer.startswith("/metadata/annotations") and has_null and is_old_kubectl


def erased_difference(case, _):
    """The manifest has a fraction of a second, or an unknown or gated field, which only validation sees."""
    has_more = re.search(r'T\d\d:\d\d:\d\d\.\d{3}Z"|"stray"', json.dumps(case["desired"]))
    return has_more or "feature-gated" in case["codes"]


#: For each measure, the mismatches that can spoil it.
INEXACT = (lost_item, repeated_owner, repeated_finalizers, repeated_container, null_key, null_annotation)
KNOWN = {
    "exact": INEXACT,
    "exact from OpenAPI": INEXACT,
    "verdict": INEXACT,
    "conflicts": (empty_annotations, hidden_traffic_policy),
    "immutable flagged": (erased_difference,),
}


def name_of(mismatch):
    return mismatch.__name__.replace("_", "-")


def excuse(measure, case, places):
    """The name of the known mismatch that accounts for every one of the places, or None."""
    for mismatch in KNOWN.get(measure, ()):
        if places and all(mismatch(case, place) for place in places):
            return name_of(mismatch)
    return None
