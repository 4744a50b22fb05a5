"""Real dry runs of earlier manifests, and real YAML that is cut off, never pass for proof that nothing changes."""

import random

import kubedelta
import pytest

DOUBTS = {"unreadable-input", "dry-run-unreadable", "removals-unknown"}
WAYS = {"client": [], "server": ["--server-side", "--field-manager=ci"]}


def revision(namespace, names):
    """Objects with a status and without, in which each name is a key, a keyed item or part of an atomic list."""
    labels = {"app": "web"}
    pod = {
        "containers": [{"name": "app", "image": f"app:{names[0]}", "env": [{"name": name} for name in names]}],
        "tolerations": [{"key": name, "operator": "Exists"} for name in names],
    }
    template = {"metadata": {"labels": labels}, "spec": pod}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "view"}
    subjects = [{"apiGroup": role["apiGroup"], "kind": "User", "name": name} for name in names]
    bodies = [
        ("apps/v1", "Deployment", {"spec": {"selector": {"matchLabels": labels}, "template": template}}),
        ("v1", "ConfigMap", {"data": dict.fromkeys(names, names[0])}),
        ("rbac.authorization.k8s.io/v1", "RoleBinding", {"roleRef": role, "subjects": subjects}),
    ]
    metadata = {"name": "web", "namespace": namespace}
    return [{"apiVersion": version, "kind": kind, "metadata": metadata} | body for version, kind, body in bodies]


@pytest.fixture(scope="module", params=WAYS)
def history(request, cluster):
    """The way, the next manifests, live, their dry run, and the dry runs of all that came before, as kubectl's text."""
    namespace = cluster.client.namespace()
    *earlier, desired = (revision(namespace, list(names)) for names in ("ab", "cab", "abc", "ab"))

    def kubectl(verb, manifests, *flags):
        listed = {"apiVersion": "v1", "kind": "List", "items": manifests}
        return cluster.kubectl(verb, "-f", "-", "-o", "yaml", "--show-managed-fields", *flags, stdin=listed).stdout

    def dry_run(manifests):
        return kubectl("apply", manifests, "--dry-run=server", *WAYS[request.param])

    older = []
    for manifests in earlier:
        older.append(dry_run(manifests))
        kubectl("apply", manifests, *WAYS[request.param])
    older.append(dry_run(earlier[-1]))
    return request.param, desired, kubectl("get", desired), dry_run(desired), older


def doubts(report):
    found = [*report.diagnostics, *(each for resource in report.resources for each in resource.diagnostics)]
    return [each for each in found if each.code in DOUBTS]


def test_the_fresh_dry_run_is_used_and_every_older_one_is_set_aside(history):
    _, desired, live, fresh, older = history
    report = kubedelta.diff(desired, live, dry_run=fresh)
    assert not doubts(report)
    assert {(each.status, each.method) for each in report.resources} == {("modified", "dry-run")}
    for stale in older:
        report = kubedelta.diff(desired, live, dry_run=stale)
        assert {(each.status, each.method) for each in report.resources} == {("modified", "offline")}
        assert len(doubts(report)) == len(desired)


def test_no_cut_of_a_list_hides_a_change_in_silence(history):
    _, desired, live, fresh, _ = history
    choose = random.Random(1)
    for _ in range(60):
        cut_live, cut_dry_run = (text[: choose.randrange(1, len(text))] for text in (live, fresh))
        for report in (kubedelta.diff(desired, cut_live), kubedelta.diff(desired, live, dry_run=cut_dry_run)):
            assert not report.ok or [each.status for each in report.resources] == ["modified"] * len(desired)


def test_no_cut_of_one_object_hides_a_change_in_silence(history, cluster):
    way, desired, *_ = history
    for manifest in desired:
        text = cluster.kubectl("get", "-f", "-", "-o", "yaml", "--show-managed-fields", stdin=manifest).stdout
        assert not doubts(kubedelta.diff(manifest, text))
        # Nothing follows a binding's subjects, and after a server-side apply nothing records how many there were.
        traceless = text.find("\nsubjects:\n") if way == "server" else -1
        end = traceless + len("\nsubjects:\n") if traceless > 0 else len(text)
        for at in range(end, 0, -7):
            report = kubedelta.diff(manifest, text[:at])
            assert report.changed or doubts(report), text[:at]
