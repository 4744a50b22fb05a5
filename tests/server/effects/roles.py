"""Seeded roles. The difference that kubedelta gives for any two is compared with what the authorizer allows."""

import copy
import itertools
import random
import re

import kubedelta

from ..cluster import wait_for

RBAC = "rbac.authorization.k8s.io/v1"
WORDS = {
    "verbs": ["get", "list", "*"],
    "apiGroups": ["", "apps", "*"],
    "resources": ["pods", "pods/log", "jobs", "*/log", "*"],
    "resourceNames": ["a", "b"],
    "nonResourceURLs": ["/x", "/x/y", "/x/*", "/x*"],
}
#: Each word of a rule, and one that only a wildcard allows. A request for a URL has no group.
VERBS, RESOURCES = ("get", "list", "other"), ("pods", "pods/log", "jobs", "other/log", "other")
REQUESTS = [
    *itertools.product(VERBS, ("", "apps", "other"), RESOURCES, ("a", "b", "other")),
    *itertools.product(VERBS, [None], ("/x", "/x/y", "/x/other", "/xother"), [None]),
]
#: Once this is allowed, the authorizer has seen the role.
SEEN = {"verbs": ["get"], "nonResourceURLs": ["/seen"]}


def role(name, rules):
    return {"apiVersion": RBAC, "kind": "ClusterRole", "metadata": {"name": name}, "rules": [*rules, SEEN]}


def random_rules(seed, count):
    """Each set is a small edit of the one before, so that many pairs differ little or not at all."""
    dice, rules = random.Random(seed), []
    for _ in range(count):
        rules = copy.deepcopy(rules[-3:])
        if rules and dice.random() < 0.5:
            rule = dice.choice(rules)
            field = dice.choice(sorted(rule))
            rule[field] = dice.sample(WORDS[field], dice.choice((1, 2)))
        else:
            shapes = [["nonResourceURLs"], ["apiGroups", "resources"], ["apiGroups", "resources", "resourceNames"]]
            fields = ["verbs", *dice.choices(shapes, (1, 3, 1))[0]]
            rules.append({field: dice.sample(WORDS[field], dice.choice((1, 2))) for field in fields})
        yield rules


def is_allowed(client, user, request):
    verb, group, target, name = request
    if group is None:
        spec = {"nonResourceAttributes": {"verb": verb, "path": target}}
    else:
        resource, _, subresource = target.partition("/")
        attributes = {"verb": verb, "group": group, "resource": resource, "subresource": subresource, "name": name}
        spec = {"resourceAttributes": attributes}
    head = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "metadata": {}}
    return client.create(head | {"spec": spec | {"user": user}}).expect()["status"]["allowed"]


def allowed_by(client, name, rules):
    client.create(role(name, rules)).expect()
    binding = {"roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [{"kind": "User", "name": name}]}
    client.create({"apiVersion": RBAC, "kind": "ClusterRoleBinding", "metadata": {"name": name}} | binding).expect()
    wait_for(lambda: is_allowed(client, name, ("get", None, "/seen", None)), "the authorizer to see a role")
    return {request for request in REQUESTS if is_allowed(client, name, request)}


def each_with_its_group(braces):
    """`apps/{jobs, pods/log}` as `jobs.apps, pods.apps/log`."""
    parts = (resource.partition("/") for resource in braces[2].split(", "))
    return ", ".join(f"{resource}.{braces[1]}{slash}{subresource}" for resource, slash, subresource in parts)


def named_by(message):
    """For each verb on each resource of a message, the requests that it stands for."""
    verbs, targets, names = re.fullmatch(r"(.+?) on (.+?)(?: named (.+?))?(?: \(it .*\))?", message).groups()
    targets = re.sub(r"([\w*]+)/\{(.*?)\}", each_with_its_group, targets)
    for verb, target in itertools.product(verbs.split(", "), targets.split(", ")):
        if target.startswith("URL "):
            group, pattern = None, re.escape(target.removeprefix("URL ")).replace(r"\*", ".*")
        else:
            resource, group, subresource = re.fullmatch(r"([^./ ]+)\.?([^/ ]*)(/\w+)?.*", target).groups("")
            pattern = (resource + subresource).replace("*", ".*")
        yield {
            request
            for request in REQUESTS
            if verb in ("*", request[0])
            and (request[1] == group or (group == "*" and request[1] is not None))
            and re.fullmatch(pattern, request[2])
            and (not names or request[3] in names.split(", "))
        }


def mismatches(client, seed, count):
    """Yields what is wrong or missing in the effects between each two of so many roles."""
    roles = [(rules, allowed_by(client, f"r{seed}-{at}", rules)) for at, rules in enumerate(random_rules(seed, count))]
    for (old, had), (new, has) in itertools.permutations(roles, 2):
        effects = kubedelta.diff(role("r", new), previous=role("r", old)).resources[0].effects
        for code, real, bound in (("grants", has - had, has), ("revokes", had - has, had)):
            said = [requests for effect in effects if effect.code == code for requests in named_by(effect.message)]
            if not real <= set().union(*said) <= bound or not all(requests & real for requests in said):
                yield f"{code}: from {old} to {new}: {effects}"
