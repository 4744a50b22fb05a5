"""Result objects and their renderings."""

import json
import pickle
import random

import kubedelta
import pytest
from samples import applied, config_map, deployment, secret


@pytest.fixture
def report():
    manifests = {"source": "web.yaml", "text": kubedelta.to_yaml(deployment())}
    return kubedelta.diff(manifests, applied(deployment(replicas=5)), objects=True, apply="client")


def test_results_are_typed_and_say_what_they_are(report):
    (resource,) = report.resources
    (change,) = resource.changes
    assert repr(report) == "<Report: Changes found. 1 resource: 1 modified.>"
    assert repr(resource) == "<Resource Deployment shop/web: modified, changes=1>"
    assert repr(change) == "<Change replace .spec.replicas: 5 -> 2 (manifest)>"
    assert repr(change.range.start) == "Position(line=7, column=3)"
    assert (resource.api_version, change.from_, change.explain()) == ("apps/v1", None, "manifest: changes this")
    assert resource.to_apply["spec"]["replicas"] == 2
    assert resource.to_dict() == report.to_dict()["resources"][0]
    with pytest.raises(AttributeError):
        resource.status = "unchanged"


def test_reports_pickle_and_reopen(report):
    assert pickle.loads(pickle.dumps(report)) == report != kubedelta.diff(config_map())
    assert pickle.loads(pickle.dumps(report.resources)) == report.resources
    assert kubedelta.Report.from_dict(report.to_dict()) == report
    assert str(kubedelta.Report.from_json(report.to_json().encode("utf-16"))) == str(report)
    with pytest.raises(kubedelta.Error, match="newer kubedelta"):
        kubedelta.Report.from_dict(report.to_dict() | {"formatVersion": 99})


def test_the_deepest_report_pickles():
    deep = "x"
    for _ in range(190):
        deep = [deep]
    report = kubedelta.diff(
        {"apiVersion": "a.test/v1", "kind": "A", "metadata": {"name": "a"}, "spec": deep}, objects=True
    )
    assert report.resources[0].predicted["spec"] == deep
    assert pickle.loads(pickle.dumps(report)) == report


def test_each_rendering_shows_the_change(report):
    assert "- 5\n    + 2" in str(report)
    assert "\x1b[32m" in report.render(color=True)
    assert "@@\n-  replicas: 5\n+  replicas: 2\n" in report.render("unified", context=0)
    assert "```diff" in report.render("markdown")
    assert "left out" in report.render("markdown", max_length=100)
    assert ".spec.replicas" in report._repr_html_()
    before, after = report.resources[0].sides()
    assert before.replace("replicas: 5", "replicas: 2") == after != before


def test_a_rendering_that_cannot_be_made_says_why(report):
    with pytest.raises(kubedelta.Error, match="`objects`"):
        kubedelta.diff(config_map()).resources[0].sides()
    with pytest.raises(kubedelta.Error, match="unknown format"):
        report.render("yaml")
    with pytest.raises(kubedelta.Error, match="max_length"):
        report.render("markdown", max_length=-1)


def test_no_rendering_shows_a_secret():
    (live,) = kubedelta.normalize(secret("hunter1"), reveal_secrets=True)
    report = kubedelta.diff(secret("hunter2"), live, objects=True)
    shown = [*map(report.render, ("text", "unified", "markdown", "html")), repr(report.resources[0].changes)]
    for text in (*shown, report.resources[0].sides().after):
        assert "(masked: after)" in text
        assert "hunter" not in text
        assert "aHVudGVy" not in text


WORDS = """yes No on OFF y n ~ null true 0644 0o14 0x1F 0b1 1_000 1e3 1E+3 .5 5. +1 -.inf .NaN 1:30 2024-05-06 << = - ?
    --- ... # & * ! | > % @ ` ' " \\ [ ] { } , : é 😀 _1 0_x1 -0o7 +0x_f 1__0 2024-05-06T07:08:09Z""".split()  # noqa: SIM905
GAPS = ["", " ", "\n", "\n\n", "\t", "\r\n", "\r", "\0", "\x1b", "\x7f", "\x85", "\xa0", "\u2028", "\ufeff", "\uffff"]


def test_kubectl_reads_our_yaml_back_unchanged(cluster):
    choose = random.Random(1)
    mixed = ["".join(choose.choices(WORDS + GAPS * 4, k=choose.randint(2, 5))) for _ in range(3000)]
    texts = [*WORDS, *GAPS, *mixed, "word " * 400, "k" * 2000]
    spec = {"texts": texts, "keys": [{text: [text]} for text in texts], "rest": [{}, [], [[]], None, 0.5, 1e21, 2**62]}
    manifest = {"apiVersion": "a.test/v1", "kind": "A", "metadata": {"name": "a"}, "spec": spec}
    read = cluster.kubectl("label", "--local", "-f", "-", "a=b", "-o", "json", stdin=kubedelta.to_yaml(manifest))
    for got in (json.loads(read.stdout)["spec"], kubedelta.load(kubedelta.to_yaml(manifest))[0]["spec"]):
        for key, values in spec.items():
            assert [(want, have) for want, have in zip(values, got[key], strict=True) if want != have] == []


def test_a_report_gives_the_effects_and_diagnostics_of_some_codes(report):
    (effect,) = report.resources[0].effects
    assert (effect.code, effect.path) == ("scales", ".spec.replicas")
    (found,) = report.matching("deletes", "scales")
    assert (found.code, found.message) == ("scales", effect.message)
    assert found.resource.startswith("Deployment ")
    assert report.matching("restarts", "apply-conflict") == []
    with pytest.raises(kubedelta.Error, match="did you mean restarts"):
        report.matching("restart")


def test_a_change_is_under_its_path_in_every_form():
    report = kubedelta.diff(config_map(**{"app.conf": "new"}), config_map(**{"app.conf": "old"}))
    (change,) = report.resources[0].changes
    assert (change.path, change.readable_path) == (".data.app.conf", '.data["app.conf"]')
    assert change.readable_path in str(report)
    assert all(map(change.is_under, [change.path, change.readable_path, change.pointer, ".data", ".data.*"]))
    assert not change.is_under(".data.app")
    with pytest.raises(kubedelta.Error, match="is empty"):
        change.is_under("")
