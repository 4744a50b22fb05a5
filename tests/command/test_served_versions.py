"""A custom resource in the deploy that adds or retires its version, against the real kubectl and Helm."""

import json
import time

import pytest
from command.reports import resource, said
from samples import widget, widget_definition
from server.cluster import wait_for

#: The server stops serving a version a moment after its CRD has changed.
SETTLING_SECONDS = 1


def definition(group, **served):
    crd = widget_definition(group)
    (first,) = crd["spec"]["versions"]
    versions = [first | {"name": name, "served": is_served, "storage": False} for name, is_served in served.items()]
    crd["spec"]["versions"] += versions
    return crd


class Tool:
    def __init__(self, name, cluster, helm, folder, namespace):
        self.name, self.cluster, self.folder, self.namespace = name, cluster, folder, namespace
        self.helm = None if name == "kubectl" else helm(int(name[-1]))
        (folder / "templates").mkdir()
        (folder / "Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")

    def render(self, *manifests):
        (self.folder / "templates" / "all.yaml").write_text("".join(f"---\n{json.dumps(it)}\n" for it in manifests))
        if not self.helm:
            return (self.folder / "templates" / "all.yaml").read_text()
        return self.cluster.run(self.helm, "template", "shop", self.folder).stdout

    def deploy(self, *manifests):
        text = self.render(*manifests)
        if not self.helm:
            return self.cluster.kubectl("apply", "-f", "-", stdin=text, check=False)
        upgrade = ("upgrade", "--install", "shop", self.folder, "--namespace", self.namespace)
        return self.cluster.run(self.helm, *upgrade, check=False)


@pytest.mark.parametrize("name", ["kubectl", "helm3", "helm4"])
def test_the_refusals_are_the_tools_own(name, program, cluster, helm, namespace, tmp_path):
    tool, group = Tool(name, cluster, helm, tmp_path, namespace), f"{namespace}.test"

    def knob(version, **annotations):
        manifest = widget(group, namespace) | {"apiVersion": f"{group}/{version}"}
        return manifest | {"metadata": manifest["metadata"] | {"annotations": annotations}}

    def is_foreseen(*manifests):
        command = (program, "diff", "-f", "-", "-o", "json", "--deployer", name, "-n", namespace)
        report = json.loads(cluster.run(*command, stdin=tool.render(*manifests), check=False).stdout)
        assert report["ok"] != resource(report, "knob")["refused"], said(report)
        return not report["ok"]

    def settle(crd):
        assert tool.deploy(crd).returncode == 0
        time.sleep(SETTLING_SECONDS)

    for crd, version in [(definition(group), "v1"), (definition(group, v2=True), "v2")]:
        assert is_foreseen(crd, knob(version))
        assert "no matches for kind" in tool.deploy(crd, knob(version)).stderr
        settle(crd)
        assert not is_foreseen(crd, knob(version))
        assert tool.deploy(crd, knob(version)).returncode == 0

    retired = definition(group, v2=False)
    assert is_foreseen(retired, knob("v2", edited="yes"))
    # Whether the first try already fails is a race within the server.
    wait_for(lambda: tool.deploy(retired, knob("v2", edited="yes")).returncode != 0, "the refusal")
