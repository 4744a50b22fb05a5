"""Times `kubedelta diff --server-dry-run` beside `kubectl diff`, on one upgrade against a throwaway server.

    python tests/command/benchmark.py [--before OLD.yaml --after NEW.yaml]

Without files it makes a release of 60 objects, three of them large CRDs. It builds the command in release mode first.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from samples import ROOT, config_map, deployment, listed, widget_definition
from server.cluster import start, unwind_when_terminated

COMPONENTS = 11
#: The number of fields in each CRD. As JSON they have about 20, 130 and 220 KB.
CRD_FIELDS = (150, 1000, 1700)
TARGET = 1 / 3


def named(kind: str, api_version: str, name: str, **fields: object) -> dict:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def large_definition(group: str, fields: int, revision: int) -> dict:
    leaf = {"type": "string", "description": "One of the many settings of a large resource, described at some length."}
    section = {"type": "object", "properties": {f"settingNumber{number}": leaf for number in range(10)}}
    sections = {f"section{number}": section for number in range(fields // 10 + revision)}
    definition = widget_definition(group)
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"] = sections
    return definition


def release(revision: int) -> dict:
    objects = [large_definition(f"g{fields}.example.com", fields, revision) for fields in CRD_FIELDS]
    objects += [config_map(name, None, revision=str(revision)) for name in ("settings", "flags")]
    rbac = "rbac.authorization.k8s.io/v1"
    for name in (f"part-{number}" for number in range(COMPONENTS)):
        workload = deployment(image=f"registry.example.com/{name}:{revision}") | {"metadata": {"name": name}}
        variables = [{"name": f"SETTING_{number}", "value": "on"} for number in range(30 + revision)]
        workload["spec"]["template"]["spec"]["containers"][0]["env"] = variables
        subjects = [{"kind": "ServiceAccount", "name": name}]
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name}
        objects += [
            workload,
            named("Service", "v1", name, spec={"ports": [{"port": 80}], "selector": {"app": name}}),
            named("ServiceAccount", "v1", name),
            named("Role", rbac, name, rules=[{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]),
            named("RoleBinding", rbac, name, subjects=subjects, roleRef=role),
        ]
    return listed(*objects)


def compare(program: Path, before: Path, after: Path, how: list[str], rounds: int) -> None:
    with start() as cluster:
        place = ["--namespace", cluster.client.namespace()]
        # A client-side apply refuses a CRD of more than 256 KiB, and goes on with the rest.
        cluster.kubectl("apply", *how, *place, "-f", before, check=False)
        commands = {
            "kubectl": [cluster.kubectl_program, "diff", *how, *place, "-f", after],
            "kubedelta": [program, "diff", "--server-dry-run", *how, *place, "-f", after],
        }
        report = json.loads(cluster.run(*commands["kubedelta"], "-o", "json", check=False).stdout)
        dry_runs = sum(resource.get("method") == "dry-run" for resource in report["resources"])
        if not dry_runs:
            sys.exit("no dry run succeeded, so there is nothing to time")
        cluster.run(*commands["kubectl"], check=False)  # It fills its cache of discovery and OpenAPI.

        seconds: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(rounds):
            for name, command in commands.items():
                started = time.perf_counter()
                done = cluster.run(*command, check=False)
                seconds[name].append(time.perf_counter() - started)
                if not done.stdout:
                    sys.exit(f"{name} showed no diff: {done.stderr}")
    theirs, ours = (statistics.median(seconds[name]) for name in commands)
    apply, objects = "Server-side" if how else "Client-side", len(report["resources"])
    print(f"| {apply} | {objects} | {dry_runs} | {theirs:.2f} s | {ours:.2f} s | {ours / theirs:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--before", type=Path, help="the manifests to apply first")
    parser.add_argument("--after", type=Path, help="the manifests to compare with them")
    parser.add_argument("--program", type=Path, help="a build of the command to use instead")
    parser.add_argument("--rounds", type=int, default=5, help="the median of this many runs counts")
    arguments = parser.parse_args()
    if bool(arguments.before) != bool(arguments.after):
        parser.error("--before and --after go together")
    unwind_when_terminated()
    if not arguments.program:
        subprocess.run(["cargo", "build", "--quiet", "--release", "-p", "kubedelta-cli"], cwd=ROOT, check=True)
    program = arguments.program or ROOT / "target" / "release" / "kubedelta"

    with tempfile.TemporaryDirectory() as folder:
        before, after = arguments.before, arguments.after
        if not before:
            before, after = Path(folder, "before.json"), Path(folder, "after.json")
            before.write_text(json.dumps(release(1)))
            after.write_text(json.dumps(release(2)))
        print(f"| Apply | Objects | Dry runs | `kubectl diff` | `kubedelta diff` | Ratio (target {TARGET:.2f}) |")
        print("|---|---|---|---|---|---|")
        for how in ([], ["--server-side"]):
            compare(program, before, after, how, arguments.rounds)


if __name__ == "__main__":
    main()
