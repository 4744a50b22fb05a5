"""What was not checked, refusals, empty inputs and the manifests to apply."""

import json
import pickle

import kubedelta
import pytest
from samples import ROOT, config_map, secret

ERRORS = ROOT / "tests" / "released" / "fbfe955" / "saved" / "errors.json"


def test_a_gate_closes_on_what_was_not_checked_unless_it_is_allowed():
    report = kubedelta.diff(config_map(), config_map())
    (found,) = report.matching("deletes")
    assert (found.unchecked, found.resource) == ("deletions", None)
    assert "deletes" in report.unchecked[0].codes

    allowed = kubedelta.diff(config_map(), config_map(), allow_unchecked=["deletions"])
    assert (allowed.matching("deletes"), allowed.unchecked[0].allowed) == ([], True)


def test_an_older_report_and_an_older_pickled_resource_keep_their_refusal():
    report = kubedelta.Report.from_json(ERRORS.read_bytes())
    assert [each.refused for each in report.resources].count(True) == 1
    assert "deletions" in [gap.topic for gap in report.unchecked]
    # A pickle calls the class with the data as it was saved.
    alone = [kubedelta.Resource(each) for each in json.loads(ERRORS.read_bytes())["resources"]]
    assert alone == report.resources


def in_a_session(differ, desired, live):
    with differ.session() as session:
        session.set("desired", desired)
        session.set("live", live)
        session.diff()
        return session.diff()


def from_replies(differ, desired, live):
    replies = []
    while requests := differ.requests(desired, replies):
        for request in requests:
            is_there = request.path.endswith("/configmaps/settings")
            replies.append(request.reply(200, json.dumps(live)) if is_there else request.reply(404, ""))
    return differ.diff_replies(desired, replies)


@pytest.mark.parametrize("diff", [kubedelta.Differ.diff, in_a_session, from_replies])
def test_the_manifests_to_apply_hold_what_the_report_never_shows(diff):
    report = diff(kubedelta.Differ(objects=True), [secret("hunter2"), config_map()], config_map())
    assert report.manifests_to_apply() == [secret("hunter2"), config_map()]
    assert report.manifests_to_apply(changed_only=True) == [secret("hunter2")]

    shown = repr([report, report.to_dict(), report.to_json(), report.resources, pickle.dumps(report), str(report)])
    assert "hunter2" not in shown
    assert "aHVudGVyMg" not in shown
    with pytest.raises(kubedelta.Error, match="lacks the manifest of Secret login"):
        pickle.loads(pickle.dumps(report)).manifests_to_apply()
    with pytest.raises(kubedelta.Error, match="manifests_to_apply"):
        kubedelta.to_yaml(report.resources[0].to_apply)


def test_an_empty_previous_or_config_is_an_error_unless_it_is_meant(tmp_path):
    folder, file = tmp_path / "folder", tmp_path / "empty.yaml"
    folder.mkdir()
    file.write_text("# Nothing\n")
    for empty in (folder, file, "", [], iter([])):
        assert not kubedelta.diff(config_map(), previous=empty).ok
        assert kubedelta.diff(config_map(), previous=empty, allow_empty=True).ok
        with kubedelta.Differ().session() as session:
            session.set("desired", config_map())
            session.set("previous", empty)
            assert not session.diff().ok
    for empty in (folder, file, ""):
        with pytest.raises(kubedelta.Error, match=r"is empty.*`allow_empty`"):
            kubedelta.Differ(config=empty)
        assert kubedelta.diff(config_map(), config=empty, allow_empty=True).ok


def test_no_text_is_a_command_to_a_ci_runner():
    report = kubedelta.diff(config_map(mode="##[error]x"), config_map(mode="##vso[task.x]"))
    for text in (report.to_json(), str(report), repr(report.resources[0].changes)):
        assert "##[" not in text
        assert "##vso[" not in text
    assert kubedelta.Report.from_json(report.to_json()) == report
