"""Keyword options, their errors, and a Differ's life across threads and processes."""

import json
import pickle
import sys
import threading

import kubedelta
import pytest
from samples import applied, config_map, deployment, widget, widget_definition

APPLICATION = """
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  destination: {namespace: shop}
  ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]
"""


@pytest.mark.parametrize("keyword", ["fieldManager", "feild_manager"])
def test_an_unknown_keyword_is_a_type_error_too_and_suggests_the_right_one(keyword):
    with pytest.raises(kubedelta.Error, match=f"`{keyword}`; did you mean `field_manager`") as raised:
        kubedelta.diff(config_map(), **{keyword: None})
    assert isinstance(raised.value, TypeError)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"field_manager": 7}, "field_manager: invalid type"),
        ({"apply": "sideways"}, "sideways"),
        ({"ignore_differences": [{"jsonPointer": []}]}, r"ignore_differences\[0\].*`jsonPointers`"),
        ({"hand_tools": {object()}}, "hand_tools: JSON has no set"),
        ({"config": "app.yaml"}, r"config: .*pathlib.Path\('app.yaml'\)"),
        ({"schemas": b"\xe9"}, "schemas: .*UTF-8"),
    ],
)
def test_a_bad_option_is_named_as_python_spells_it(options, message):
    with pytest.raises(kubedelta.Error, match=message) as raised:
        kubedelta.Differ(**options)
    assert raised.value.options == list(options)


def test_an_option_in_a_file_is_named_as_the_file_has_it():
    with pytest.raises(kubedelta.Error, match="fieldManager: invalid type"):
        kubedelta.Differ(field_manager=None, config="fieldManager: 7")


def test_none_is_the_default_of_every_option():
    nothing = dict.fromkeys(kubedelta.Options.__annotations__)
    assert kubedelta.diff(config_map(), **nothing) == kubedelta.diff(config_map())


def test_a_differ_pickles_with_the_files_that_it_read(tmp_path):
    config, schema = tmp_path / "application.yaml", tmp_path / "crd.json"
    config.write_text(APPLICATION, encoding="utf-16")
    schema.write_text(json.dumps(widget_definition("shop.test")))
    saved = pickle.dumps(kubedelta.Differ(config=config, schemas=[schema], prune=False))
    config.unlink()
    with pytest.raises(kubedelta.Error, match=r"application\.yaml: cannot be read"):
        kubedelta.Differ(config=config)

    differ = pickle.loads(saved)
    assert repr(differ) == "Differ(schemas=<1 given>, prune=False, config=<1 given>)"
    (resource,) = differ.diff(deployment(), applied(deployment(replicas=5))).resources
    assert (resource.status, resource.ignored[0].path) == ("unchanged", ".spec.replicas")
    assert differ.normalize(widget("shop.test"))[0]["spec"] == {"size": 3}


def test_other_threads_run_during_a_diff():
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": [config_map(f"c{n}") for n in range(3000)]})
    gate, ran = threading.Lock(), []

    def note():
        with gate:
            ran.append(True)

    gate.acquire()
    thread = threading.Thread(target=note)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now the other thread runs only if the GIL is given up.
    try:
        thread.start()
        gate.release()
        assert any(kubedelta.diff(text, text).ok and ran for _ in range(50))
    finally:
        sys.setswitchinterval(interval)
        thread.join()
