"""Everything that can be passed as manifests or live objects, sound and unsound."""

import collections
import enum
import functools
import gc
import io
import json
import os
import sys
import types

import kr8s.asyncio.objects
import kubedelta
import lightkube.codecs
import pytest
import yaml
from kubernetes import client
from kubernetes.dynamic.resource import ResourceInstance
from samples import applied, config_map, deployment, listed, statuses

WEB = deployment()
TEXT = yaml.safe_dump(WEB)


def typed_web(**head):
    container = client.V1Container(name="app", image="nginx:1.27", ports=[client.V1ContainerPort(container_port=80)])
    template = client.V1PodTemplateSpec(
        metadata=client.V1ObjectMeta(labels={"app": "web"}), spec=client.V1PodSpec(containers=[container])
    )
    selector = client.V1LabelSelector(match_labels={"app": "web"})
    spec = client.V1DeploymentSpec(replicas=2, selector=selector, template=template)
    return client.V1Deployment(metadata=client.V1ObjectMeta(name="web", namespace="shop"), spec=spec, **head)


FORMS = {
    "dict": lambda: WEB,
    "text": lambda: TEXT,
    "named text": lambda: {"source": "web.yaml", "text": TEXT},
    "bytes": TEXT.encode,
    "Windows bytes": lambda: TEXT.replace("\n", "\r\n").encode("utf-16"),
    "stream": lambda: io.StringIO(TEXT),
    "List": lambda: listed(WEB),
    "nested lists": lambda: [(), [None, (WEB,)], ()],
    "generator": lambda: yaml.safe_load_all(f"---\n---\n{TEXT}"),
    "OrderedDict": lambda: json.loads(json.dumps(WEB), object_pairs_hook=collections.OrderedDict),
    "Mapping": lambda: json.loads(json.dumps(WEB), object_hook=types.MappingProxyType),
    "typed": lambda: typed_web(api_version="apps/v1", kind="Deployment"),
    "typed list": lambda: client.V1DeploymentList(api_version="apps/v1", kind="DeploymentList", items=[typed_web()]),
    "items of a typed list": lambda: [typed_web()],
    "model in a dict": lambda: WEB | {"spec": typed_web().spec},
    "dynamic": lambda: ResourceInstance(None, WEB),
    "items of a dynamic list": lambda: ResourceInstance(None, listed(WEB)).items,
    "kr8s": lambda: kr8s.asyncio.objects.Deployment(deployment()),  # The synchronous class looks for a cluster.
    "lightkube": lambda: lightkube.codecs.from_dict(deployment()),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_the_same_object(form):
    assert kubedelta.load(FORMS[form]()) == [WEB]
    (change,) = kubedelta.diff(FORMS[form](), applied(deployment(replicas=5))).resources[0].changes
    assert (change.path, change.before, change.after) == (".spec.replicas", 5, 2)


def test_a_folder_gives_its_manifests_and_names_their_files(tmp_path):
    for name in ("a.yaml", "deep/b.JSON", "notes.txt", ".hidden/c.yaml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(config_map((tmp_path / name).stem)))
    found = [(resource.name, resource.range.source) for resource in kubedelta.diff(tmp_path).resources]
    assert found == [("a", str(tmp_path / "a.yaml")), ("b", str(tmp_path / "deep" / "b.JSON"))]


def test_a_folder_that_links_to_itself_is_read_once(tmp_path):
    (tmp_path / "a.yaml").write_text(TEXT)
    (tmp_path / "again").symlink_to(tmp_path)
    report = kubedelta.diff(tmp_path)
    assert statuses(report.to_dict()) == {"web": "created"}
    assert "links to a folder that contains it" in report.diagnostics[0].message


@pytest.mark.parametrize(
    ("make", "name", "message"),
    [(lambda path: path.symlink_to("gone"), "more", "links to nothing"), (os.mkfifo, "b.yaml", "not a regular file")],
)
def test_an_entry_of_a_folder_that_cannot_be_read_is_an_error(tmp_path, make, name, message):
    (tmp_path / "a.yaml").write_text(TEXT)
    make(tmp_path / name)
    report = kubedelta.diff(tmp_path)
    assert (report.ok, statuses(report.to_dict())) == (False, {"web": "created"})
    assert message in report.diagnostics[0].message


def test_missing_live_objects_are_not_a_creation(tmp_path):
    report = kubedelta.diff(WEB, tmp_path / "live.yaml")
    assert statuses(report.to_dict()) == {"web": "error"}
    assert "live.yaml" in report.diagnostics[0].message


def test_pyyaml_values_are_read_as_kubectl_reads_their_text():
    text = """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: odd}
        data: {9000: tcp, true: flag, day: 2024-05-06, moment: 2024-05-06T07:08:09Z}
    """
    expected = {"9000": "tcp", "true": "flag", "day": "2024-05-06", "moment": "2024-05-06T07:08:09Z"}
    assert kubedelta.load(yaml.safe_load(text))[0]["data"] == kubedelta.load(text)[0]["data"] == expected


def test_values_keep_their_types_and_digits():
    word, number = enum.Enum("Word", {"ON": "on"}, type=str).ON, enum.Enum("Number", {"ONE": 1}).ONE
    (loaded,) = kubedelta.load(config_map() | {"x": (2**63 - 1, -(2**63), 0.1, True, "\0é😀", word, number)})
    assert repr(loaded["x"]) == repr([2**63 - 1, -(2**63), 0.1, True, "\0é😀", "on", 1])


def test_an_integer_beyond_64_bits_is_a_float_as_in_text():
    manifest = config_map() | {"x": 2**64}
    assert repr(kubedelta.load(manifest)[0]["x"]) == repr(kubedelta.load(json.dumps(manifest))[0]["x"]) == repr(2.0**64)


def test_a_dict_that_changes_while_it_is_read_is_an_error():
    class Meddler:
        def to_dict(self):
            manifest["data"]["more"] = "x"
            return {}

    manifest = config_map(first=Meddler(), second="x")
    assert ".data changed while it was being read" in kubedelta.diff(manifest).diagnostics[0].message


def cyclic():
    loop = {}
    loop["a"] = loop["b"] = loop
    return loop


def multiplied():
    layer = [0] * 10
    for _ in range(12):
        layer = [layer] * 10
    return layer


class Broken:
    def to_dict(self):
        raise RuntimeError("no such luck")


BAD_VALUES = {
    "contains itself": cyclic(),
    "limit of 16777216 keys and values": multiplied(),
    "limit of 268435456 bytes": ["x" * 2**20] * 300,
    ".data.odd[0] holds a lone surrogate": ["hunter2\ud800"],
    ".data.odd holds a lone surrogate": {"\udc00": 1},
    ".data.odd is NaN or infinite": float("nan"),
    "too large even for a float": 10**400,
    "a key that is not a string": {(1, 2): "x"},
    "the key 1 twice": {1: "a", "1": "b"},
    "JSON has no set": {1},
    "JSON has no bytes": b"hunter2",
    "no such luck": Broken(),
}


@pytest.mark.parametrize("message", BAD_VALUES)
@pytest.mark.parametrize("container", [lambda *objects: objects, listed], ids=["tuple", "List"])
def test_a_value_that_json_lacks_is_named_and_loses_no_other_resource(message, container):
    manifests = container(config_map("bad", odd=BAD_VALUES[message]), WEB)
    report = kubedelta.diff(manifests, applied(WEB))
    assert statuses(report.to_dict()) == {"web": "unchanged"}
    assert (report.ok, report.changed) == (False, True)
    assert "ConfigMap bad" in report.diagnostics[0].message
    assert message in report.diagnostics[0].message
    assert "hunter2" not in report.to_json()


def list_in_itself():
    items = []
    items += [items, items]
    return items


BAD_INPUTS = {
    "pass the model itself": typed_web(api_version="apps/v1", kind="Deployment").to_dict(),
    "snake_case": listed(typed_web().to_dict()),
    "pathlib.Path('deploy/web.yaml')": "deploy/web.yaml",
    "type int": 7,
    "lone surrogate": "a: \ud800",
    "UTF-8": b"a: \xe9",
    "a list contains itself": list_in_itself(),
    "a Broken cannot be read": Broken(),
}


@pytest.mark.parametrize("message", BAD_INPUTS)
def test_a_bad_input_is_a_diagnostic_in_a_diff_and_an_error_in_load(message):
    report = kubedelta.diff([BAD_INPUTS[message], WEB])
    assert statuses(report.to_dict()) == {"web": "created"}
    assert message in report.diagnostics[0].message
    with pytest.raises(kubedelta.Error) as raised:
        kubedelta.load(BAD_INPUTS[message])
    assert message in str(raised.value)


def test_an_interrupt_is_not_taken_for_bad_input():
    class Slow:
        def to_dict(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kubedelta.diff(config_map(odd=Slow()))


def test_calls_leave_no_python_objects_behind():
    live, differ = applied(deployment(replicas=5)), kubedelta.Differ(objects=True)

    def blocks_after(calls):
        for _ in range(calls):
            differ.diff([WEB, TEXT, config_map(odd={1})], live).to_dict()
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(300)
    assert blocks_after(600) - before < 300


def nested(levels):
    return functools.reduce(lambda inner, _: [inner], range(levels), 1)


def test_the_limit_on_nesting_is_the_same_for_objects_as_for_text():
    deepest, too_deep = config_map() | {"x": nested(199)}, config_map() | {"x": nested(200)}
    assert kubedelta.load(kubedelta.to_yaml(deepest)) == kubedelta.load(deepest)
    for given in (too_deep, json.dumps(too_deep)):
        with pytest.raises(kubedelta.Error, match="limit of 200 levels"):
            kubedelta.load(given)


def test_the_objects_of_one_argument_share_a_limit_that_spares_the_ordinary_ones():
    large = config_map() | {"x": ["x" * 2**20] * 150}
    report = kubedelta.diff(config_map(), [large | {"kind": "First"}, large | {"kind": "Second"}, config_map()])
    (refusal,) = [each.message for each in report.diagnostics if each.severity == "error"]
    assert "Second" in refusal
    assert "limit of 268435456 bytes" in refusal
    assert [resource.status for resource in report.resources] == ["unchanged"]
