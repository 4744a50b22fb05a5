"""A Python program written for commit 16524c5. It uses every public name and keyword of that commit."""

import json
import pickle
import re
from pathlib import Path

import kubedelta
import kubernetes
import pytest

INPUTS, SAVED = (Path(__file__).parent / folder for folder in ("inputs", "saved"))
DESIRED, LIVE, DRY_RUN = (INPUTS / f"{name}.yaml" for name in ("desired", "live", "dry-run"))
SAVED_REPORT = (SAVED / "report.json").read_text(encoding="utf-8")
DIAGNOSTIC_CASES = json.loads((INPUTS / "diagnostics.json").read_bytes())
CONFIG_MAP = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"


def keywords(fields):
    return {re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key): value for key, value in fields.items()}


OPTIONS = keywords(json.loads((SAVED / "options.json").read_bytes()))


def narrowed(now, saved):
    """`now` without the fields that later releases have added."""
    if isinstance(now, dict) and isinstance(saved, dict):
        return {key: narrowed(now[key], saved[key]) for key in saved if key in now}
    if isinstance(now, list) and isinstance(saved, list) and len(now) == len(saved):
        return list(map(narrowed, now, saved))
    return now


def verdicts(report):
    return [(each.name, each.status, [change.path for change in each.changes]) for each in report.resources]


def codes(report):
    return [diagnostic.code for holder in (report, *report.resources) for diagnostic in holder.diagnostics]


def test_the_saved_options_give_the_saved_changes():
    assert OPTIONS.keys() <= kubedelta.Options.__annotations__.keys()
    for report in (
        kubedelta.diff(DESIRED, LIVE, DRY_RUN, **OPTIONS),
        kubedelta.diff(desired=DESIRED, live=LIVE, dry_run=DRY_RUN, config=SAVED / "options.json"),
        kubedelta.Differ(**OPTIONS).diff(DESIRED, LIVE, DRY_RUN),
        kubedelta.Differ(**OPTIONS).diff(desired=DESIRED, live=LIVE, dry_run=DRY_RUN),
    ):
        assert verdicts(report) == verdicts(kubedelta.Report.from_json(SAVED_REPORT))


def test_saved_reports_open_whole():
    for text in [SAVED_REPORT, *(SAVED / "diagnostics.jsonl").read_text(encoding="utf-8").splitlines()]:
        saved, report = json.loads(text), kubedelta.Report.from_json(text=text)
        assert narrowed(report.to_dict(), saved) == narrowed(json.loads(report.to_json()), saved) == saved
        assert kubedelta.Report.from_dict(data=saved) == report
        assert all(code in str(report) for code in codes(report))


@pytest.mark.parametrize("name", ["text", "unified", "markdown", "html"])
def test_the_saved_report_renders(name):
    shown = kubedelta.Report.from_json(SAVED_REPORT).render(format=name, color=False, context=1, max_length=65_536)
    assert all(part in shown for part in ("shop:1", "shop:2", "(masked: after)", "old"))


def test_saved_pickles_open():
    differ, report, resource = pickle.loads((SAVED / "python.pickle").read_bytes())
    for each in (differ.diff(CONFIG_MAP).resources[0], report.resources[0], resource):
        assert (each.namespace, each.field_manager, each.status) == ("shop", "pipeline", "created")


@pytest.mark.parametrize("saved", [False, True])
def test_a_report_has_every_member(saved):
    named = {"source": "desired.yaml", "text": DESIRED.read_text(encoding="utf-8")}
    report = kubedelta.Report.from_json(SAVED_REPORT) if saved else kubedelta.diff(named, LIVE, DRY_RUN, **OPTIONS)
    assert (report.format_version, report.ok, report.changed) == (1, True, True)
    assert "3 modified" in report.summary()
    assert "shop:2" in report._repr_html_()

    web = report.resources[0]
    assert (web.api_version, web.kind, web.namespace, web.name) == ("apps/v1", "Deployment", "shop", "web")
    assert (web.method, web.apply, web.field_manager, web.range.start.line) == ("offline", "server", "pipeline", 1)
    assert [each["spec"]["minReadySeconds"] for each in (web.live, web.predicted, web.to_apply)] == [60, 5, 5]
    assert "replicas" in web.ignored[0].reason
    assert web.unmanaged[0].op == "add"
    assert web.to_dict()["apiVersion"] == "apps/v1"
    sides = web.sides()
    assert ("shop:1" in sides.before, "shop:2" in sides.after, tuple(sides)) == (True, True, (sides[0], sides[1]))

    change, conflict = web.changes[0], web.conflicts[0]
    assert (change.op, change.path, change.pointer) == ("replace", ".spec.minReadySeconds", "/spec/minReadySeconds")
    assert (change.before, change.after, change.cause, change.owners) == (60, 5, "drift", ["kubectl-edit"])
    assert change.explain().startswith("drift")
    assert web.changes[2].from_.endswith("/env/1")
    assert (change.range.source, change.range.start.line, change.range.end.column) == ("desired.yaml", 7, 21)
    assert (conflict.manager, conflict.path) == ("kubectl-edit", change.path)

    diagnostic = next(each for each in web.diagnostics if each.code == "apply-conflict")
    assert (diagnostic.severity, diagnostic.pointer, diagnostic.range) == ("warning", change.pointer, change.range)
    assert "kubectl-edit" in diagnostic.message
    assert diagnostic.help

    for value in (report, web, sides, change, conflict, diagnostic, change.range, change.range.start):
        assert type(value) is getattr(kubedelta, type(value).__name__)


@pytest.mark.parametrize("code", DIAGNOSTIC_CASES)
def test_every_code_is_still_given(code):
    arguments = keywords(DIAGNOSTIC_CASES[code])
    options = keywords(arguments.pop("options", {}))
    assert code in codes(kubedelta.diff(**arguments, **options))


def test_load_normalize_yaml_and_errors():
    widget: kubedelta.Input = {"apiVersion": "shop.test/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": {}}
    assert kubedelta.load(text=kubedelta.to_yaml(value=widget)) == [widget]
    assert kubedelta.normalize(widget, schemas=INPUTS / "crd.yaml")[0]["spec"] == {"size": 3}
    assert kubedelta.Differ(**OPTIONS).normalize(objects=widget)[0]["spec"] == {"size": 3}
    assert re.match(r"\d+\.\d+\.\d+", kubedelta.__version__)
    for expected in (kubedelta.Error, ValueError, TypeError):
        with pytest.raises(expected, match="prun"):
            kubedelta.Differ(prun=True)


def answer(request):
    """A host that serves live.yaml and forbids dry runs. It answers what it does not know with 404."""

    def refusal(code, reason, message):
        status = {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason}
        return request.reply(status=code, body=json.dumps(status | {"message": message}), warnings=[])

    assert isinstance(request, kubedelta.Request)
    assert request.url.startswith(request.path)
    if request.purpose == "dry-run":
        assert (request.query["dryRun"], bool(request.content_type), bool(request.body)) == ("All", True, True)
        why = 'User "reader" cannot patch resource "objects" in API group ""'
        return refusal(403, "Forbidden", f'"{request.for_["name"]}" is forbidden: {why}')
    if request.purpose != "live" or not request.for_ or not request.for_["namespace"]:
        return request.reply(404, b"")
    assert request.method == "GET"
    for live in kubedelta.load(LIVE):
        if (live["kind"], live["metadata"]["name"]) == (request.for_["kind"], request.for_["name"]):
            return request.reply(200, json.dumps(live))
    *_, plural, name = request.path.split("/")
    return refusal(404, "NotFound", f'{plural} "{name}" not found')


def test_a_host_answers_requests():
    differ, replies = kubedelta.Differ(**OPTIONS | {"prune": None}), []
    assert differ.requests(DESIRED)
    for _ in range(10):
        replies += map(answer, differ.requests(desired=DESIRED, replies=replies, dry_run=True))
    assert differ.requests(DESIRED, replies, dry_run=True) == []
    report = differ.diff_replies(desired=DESIRED, replies=replies)
    assert [each.status for each in report.resources] == ["modified", "modified", "modified", "unchanged", "created"]
    assert report.ok, str(report)

    reply = next(each for each in replies if each.status == 200)
    assert isinstance(reply, kubedelta.Reply)
    assert (reply.method, reply.for_["name"], reply.warnings) == ("GET", json.loads(reply.body)["metadata"]["name"], [])
    assert reply.path == reply.to_dict()["path"]


def test_diff_cluster(cluster, namespace):
    differ = kubedelta.Differ(namespace=namespace)
    chosen = {"kubeconfig": cluster.kubeconfig, "context": "test", "server_dry_run": True, "timeout": 60}
    with kubernetes.config.new_client_from_config(str(cluster.kubeconfig)) as client:
        reports = [
            kubedelta.diff_cluster(desired=CONFIG_MAP, **chosen, namespace=namespace),
            kubedelta.diff_cluster(CONFIG_MAP, client=client, server_dry_run=True, namespace=namespace),
            differ.diff_cluster(desired=CONFIG_MAP, **chosen),
            differ.diff_cluster(CONFIG_MAP, client=client, server_dry_run=True),
        ]
    for report in reports:
        assert [(each.status, each.method) for each in report.resources] == [("created", "dry-run")]
