"""A session, as Python's users meet it. The core's tests hold it to a fresh diff over random edits."""

from concurrent.futures import ThreadPoolExecutor

import kubedelta
import pytest
from samples import applied, config_map, statuses, widget, widget_definition


def test_each_report_is_that_of_a_fresh_diff(tmp_path):
    differ, file = kubedelta.Differ(objects=True), tmp_path / "app.yaml"
    live = {name: applied(config_map(name)) for name in "ab"}
    with differ.session() as session:
        for name, each in live.items():
            session.set("live", each, name)
        for names in ("ab", "ba", "bc"):
            file.write_text("".join(f"---\n{kubedelta.to_yaml(config_map(name))}" for name in names))
            session.set("desired", file)
            assert session.diff() == differ.diff(file, list(live.values()))
        earlier = session.diff()
        assert session.delete("live", "b")
        assert not session.delete("live", "b")
        assert session.diff() == differ.diff(file, live["a"]) != earlier
    assert statuses(earlier.to_dict()) == {"b": "unchanged", "c": "created"}
    with pytest.raises(kubedelta.Error, match="closed"):
        session.diff()


def test_schemas_and_the_default_namespace():
    session = kubedelta.Differ().session(default_namespace="staging")
    manifest, definition = widget("example.com"), widget_definition("example.com")
    del manifest["metadata"]["namespace"]
    session.set("desired", manifest)
    session.set("schemas", definition)
    assert session.diff() == kubedelta.diff(manifest, schemas=definition, namespace="staging")
    with pytest.raises(kubedelta.Error, match="schemas"):
        session.set("schemas", config_map("a"), "other")
    with pytest.raises(kubedelta.Error, match="dry_run"):
        session.set("dry", manifest)


def test_it_asks_what_the_differ_asks():
    differ = kubedelta.Differ()
    session = differ.session()
    session.set("desired", config_map("a"))
    requests = session.requests()
    assert [each.url for each in requests] == [each.url for each in differ.requests(config_map("a"))]
    replies = [each.reply(500, "down") for each in requests]
    session.set_replies(replies)
    assert session.diff() == differ.diff_replies(config_map("a"), replies)
    session.set_replies(None)
    assert session.diff().ok


def test_threads_may_share_one():
    session = kubedelta.Differ().session()

    def add(number):
        session.set("desired", config_map(f"c{number}"), str(number))
        return session.diff().ok

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(add, range(40)))
    assert len(session.diff().resources) == 40
