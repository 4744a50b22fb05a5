"""A Python program written for commit fbfe955: `previous`, effects, a gate, a refusal and a session."""

import json
from pathlib import Path

import kubedelta
import pytest

INPUTS, SAVED = (Path(__file__).parent / folder for folder in ("inputs", "saved"))
PREVIOUS, DESIRED, REFUSED = (INPUTS / f"{name}.yaml" for name in ("previous", "desired", "refused"))
OPTIONS = {
    "namespace": "shop",
    "deployer": "helm3",
    "kubernetes_version": "1.33",
    "force_conflicts": False,
    "objects": True,
    "exclude": [{"kind": "Secret"}],
}


def saved(name):
    return kubedelta.Report.from_json((SAVED / name).read_text(encoding="utf-8"))


def verdicts(report):
    return [
        (each.name, each.status, [change.path for change in each.changes], [effect.code for effect in each.effects])
        for each in report.resources
    ]


@pytest.mark.parametrize("options", [OPTIONS, {"config": SAVED / "options.json"}])
def test_previous_gives_the_saved_changes_and_effects(options):
    report = kubedelta.diff(DESIRED, previous=PREVIOUS, **options)
    assert (report.ok, report.changed, report.kubernetes_version) == (True, True, "1.33")
    assert verdicts(report) == verdicts(saved("report.json"))
    web = report.resources[0]
    (image,) = (effect for effect in web.effects if effect.code == "image")
    assert (web.deployer, image.path) == ("helm3", '.spec.template.spec.containers[name="app"].image')
    assert len(web.explain_changes()) == len(web.changes)


def test_a_gate_closes_only_on_its_codes():
    for report in (kubedelta.diff(DESIRED, previous=PREVIOUS, **OPTIONS), saved("report.json")):
        (match,) = report.matching("loses-data", "dangling")
        assert isinstance(match, kubedelta.Match)
        assert (match.code, match.resource) == ("loses-data", "PersistentVolumeClaim shop/uploads")
        assert (report.ok, report.matching("dangling", "apply-conflict")) == (True, [])
        with pytest.raises(kubedelta.Error, match="lose-data"):
            report.matching("lose-data")


def test_a_refusal_is_an_error_with_the_servers_field():
    report = kubedelta.diff(REFUSED, previous=PREVIOUS, **OPTIONS)
    (refusal,) = report.resources[1].diagnostics
    assert (report.ok, refusal.code, refusal.severity, refusal.field) == (False, "immutable-field", "error", "data")


def test_a_saved_refusal_reads_as_refused_and_a_failed_read_does_not():
    report = saved("errors.json")
    assert "refused ConfigMap shop/settings" in report.render("text")
    assert "error ServiceAccount shop/unread" in report.render("text")
    assert (report.ok, [each.code for each in report.diagnostics]) == (False, ["deletions-unknown"])
    assert "deletions" in report.summary()
    assert json.loads((SAVED / "errors.json").read_bytes()).keys() <= report.to_dict().keys()


def test_a_session_gives_what_a_fresh_diff_does():
    differ = kubedelta.Differ(**OPTIONS)
    with differ.session(default_namespace="other") as session:
        session.set("previous", PREVIOUS)
        for desired in (DESIRED, REFUSED):
            session.set("desired", desired, "app")
            assert session.diff() == differ.diff(desired, previous=PREVIOUS)

        assert session.delete("previous")
        replies = []
        while requests := session.requests(dry_run=False):
            replies += [request.reply(404, "") for request in requests]
            session.set_replies(replies)
        assert {each.status for each in session.diff().resources} == {"created"}
        assert session.diff() == differ.diff_replies(REFUSED, replies)
    with pytest.raises(kubedelta.Error, match="closed"):
        session.diff()
