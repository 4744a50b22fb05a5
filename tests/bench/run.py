"""Runs kubedelta beside its peers on the same cases, and prints the ratios.

It builds release versions of the Rust, Python and npm packages first. Run `tools/test` once before, for the set-up,
and run this with `.venv/bin/python`. The Go peers need Go.
Some rows compare with an earlier commit, which is built too.
"""

import argparse
import functools
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
COMMAND = ROOT / "target" / "release" / "kubedelta"
DYFF = "github.com/homeport/dyff/cmd/dyff@v1.10.2"
BASELINE = "fbfe955"
BASELINE_FOLDER = ROOT / "target" / f"baseline-{BASELINE}"
CROWD = 100_000
GENERATED_CASES = 2000
ROUNDS = 3
SHAPES = {
    "resources": 10_000,
    "items-client": 1000,
    "items-server": 1000,
    "managers": 1000,
    "rules": 100,
    "forbidden-secrets": 200,
    "annotated-secret": 300,
    "named-rules": 300,
    "rules-for-keys": 300,
    "conflicts": 1000,
    "wide-crd": 1000,
    "node-ports": 1000,
    "releases": 300,
    "broken-documents": 1000,
    "crd-versions": 300,
    "policies": 100,
    "owners": 1000,
    "selectors": 300,
    "network-policies": 300,
}
MB = 1e6


def run(*command, cwd=ROOT):
    environment = os.environ | {"VIRTUAL_ENV": sys.prefix}
    return subprocess.run(command, cwd=cwd, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(*command):
    return json.loads(run(*map(str, command)))


def row(what, ours, other="", ratio=""):
    print(f"| {what} | {ours} | {other} | {ratio} |", flush=True)


def baseline():
    """The folder of the earlier commit's files, in which it is built."""
    if not BASELINE_FOLDER.exists():
        archive = ROOT / "target" / "baseline.zip"
        run("git", "archive", f"--output={archive}", BASELINE)
        with zipfile.ZipFile(archive) as files:
            files.extractall(BASELINE_FOLDER)
    return BASELINE_FOLDER


@functools.cache
def bench():
    run("cargo", "build", "--quiet", "--release", "--package", "kubedelta-tests", "--bin", "bench")
    return ROOT / "target" / "release" / "bench"


def write_cases(corpus, folder):
    if corpus:
        with gzip.open(corpus / "cases.jsonl.gz", "rt") as cases, gzip.open(corpus / "crds.jsonl.gz", "rt") as crds:
            lines, schemas = list(cases), [json.loads(line) for line in crds]
    else:
        lines, schemas = run(bench(), "generate", str(GENERATED_CASES)).splitlines(), []
    fields = ("desired", "live", "apply", "fieldManager")
    cases = ({field: case.get(field) for field in fields} for case in map(json.loads, lines))
    (folder / "cases.jsonl").write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases))
    (folder / "crds.json").write_text(json.dumps(schemas))


def rust(folder):
    run("go", "build", "-o", folder / "peer", ".", cwd=HERE / "peer")
    lines = (folder / "cases.jsonl").read_text().splitlines(keepends=True)
    theirs, ours = [], []
    for _ in range(ROUNDS):  # They take turns, so that a busy spell does not hit one alone.
        theirs.append(measure(folder / "peer", folder / "cases.jsonl"))
        (folder / "taken.jsonl").write_text("".join(lines[number] for number in theirs[-1]["taken"]))
        ours.append(measure(bench(), "speed", folder / "taken.jsonl", 15))
    for apply, peer in (("client", "strategicpatch"), ("server", "managedfields")):
        us, them = (min(each[apply] for each in side) for side in (ours, theirs))
        row(f"Rust, {apply}-side", f"{us:.1f} µs", f"{peer}: {them:.0f} µs", f"{them / us:.1f} times as fast")


def python(folder):
    maturin = Path(sys.executable).with_name("maturin")
    run(maturin, "develop", "--release", "--quiet")
    run(maturin, "build", "--release", "--quiet", f"--out={folder / 'wheels'}", cwd=baseline())
    with zipfile.ZipFile(next((folder / "wheels").iterdir())) as wheel:
        wheel.extractall(folder / "baseline")
    script = (sys.executable, HERE / "python_bench.py", folder / "cases.jsonl", folder / "crds.json")
    found, earlier = measure(*script), measure("env", f"PYTHONPATH={folder / 'baseline'}", *script)
    for what, key in (("YAML in", "yamlMicros"), ("dicts in", "diffMicros")):
        ours, then = found[key], earlier[key]
        row(f"Python, {what}", f"{ours:.0f} µs", f"{BASELINE}: {then:.0f} µs", f"{then / ours:.1f} times as fast")
    ours, reading = found["unchangedMicros"], found["readUnchangedMicros"]
    row("Python, YAML in, unchanged", f"{ours:.0f} µs", f"reading it: {reading:.0f} µs", f"{ours / reading:.2f}")
    loads = found["jsonLoadsMicros"]
    for what, ours in (("report out", found["diffMicros"]), ("`to_dict()` out", found["diffToDictMicros"])):
        row(f"Python, dicts in, {what}", f"{ours:.0f} µs", f"`json.loads`: {loads:.0f} µs", f"{ours / loads:.2f}")


def node(folder):
    run("npm", "pack", "--loglevel=error", f"--pack-destination={folder}")
    found = measure("node", HERE / "node.mjs", folder / "cases.jsonl", folder / "crds.json")
    for key, what, other in (
        ("diff", "objects in, report out", "`JSON.parse`"),
        ("import", "`import` and first diff", "an empty module"),
        ("require", "`require` and first diff", "an empty script"),
        ("memory", "memory after 1,000,000 calls", "after 100,000"),
    ):
        ours, baseline, unit, ratio = (found[key][name] for name in ("ours", "baseline", "unit", "ratio"))
        row(f"Node, {what}", f"{ours:.1f} {unit}", f"{other}: {baseline:.1f} {unit}", ratio)
    row("WebAssembly for browsers, gzipped", f"{found['wasm']['gzipped'] / 1000:.0f} KB")


def cost(*command):
    """The milliseconds and the peak bytes of a whole process."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return 1000 * (time.perf_counter() - start), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def large(folder):
    run("npm", "pack", "--loglevel=error", f"--pack-destination={folder}")
    for tree in (ROOT, baseline()):
        run("cargo", "build", "--quiet", "--release", "--package", "kubedelta-cli", cwd=tree)
    run("env", f"GOBIN={folder}", "go", "install", DYFF)
    script = ("node", HERE / "large.mjs")
    run(*script, "write", folder)

    def files(name):
        return folder / f"{name}-desired.yaml", folder / f"{name}-live.yaml"

    def command(name, program=COMMAND):
        desired, live = files(name)
        return program, "diff", "-f", desired, "--live", live, "-o", "json", "--exit-zero"

    programs = (COMMAND, baseline() / COMMAND.relative_to(ROOT))
    turns = [[cost(*command("release", program))[0] for program in programs] for _ in range(3 * ROUNDS)]
    native, earlier = map(min, zip(*turns, strict=True))
    dyff = min(cost(folder / "dyff", "between", *reversed(files("release")))[0] for _ in range(ROUNDS))
    for name, other in ((BASELINE, earlier), ("dyff", dyff)):
        against, ratio = f"{name}: {other:.0f} ms", f"{other / native:.1f} times as fast"
        row("The command, a large release as YAML", f"{native:.0f} ms", against, ratio)
    whole, keystroke = measure(*script, "time", folder).values()
    row("Node, that release", f"{whole:.0f} ms", f"the command: {native:.0f} ms", f"{whole / native:.1f}")
    against = f"a whole diff: {whole:.0f} ms"
    row("Node, one edit to it under 60 policies", f"{keystroke:.1f} ms", against, f"1/{whole / keystroke:.0f}")

    size = sum(file.stat().st_size for file in files("crowd")) / CROWD
    for host, program in (("The command", command("crowd")), ("Node", (*script, "crowd", folder))):
        peak = cost(*program)[1] / CROWD
        what = f"{host}, memory for each small changed resource"
        row(what, f"{peak / 1000:.1f} KB", f"its input: {size:.0f} bytes", f"{peak / size:.1f}")


def cluster(_):
    run(Path(sys.executable).with_name("maturin"), "develop", "--release", "--quiet")
    run("cargo", "build", "--quiet", "--release", "--package", "kubedelta-cli")
    objects, requests, ours, theirs = measure(sys.executable, HERE / "cluster.py", COMMAND).values()
    what = f"The command, {objects:,} objects on a real server"
    row(what, f"{ours:.1f} s, {requests} requests", f"`kubectl diff`: {theirs:.0f} s", f"1/{theirs / ours:.0f}")


def policies(folder):
    run("npm", "pack", "--loglevel=error", f"--pack-destination={folder}")
    none, sixty = measure("node", HERE / "policies.mjs").values()
    what = "Node, 60 admission policies over 1,000 objects"
    row(what, f"{sixty:.0f} ms", f"with none: {none:.0f} ms", f"{sixty - none:.0f} ms more")


def growth(_):
    for shape, size in SHAPES.items():
        runs = [[measure(bench(), "scale", shape, size * factor, 5) for factor in (1, 10)] for _ in range(ROUNDS)]
        small, large = (min(side, key=lambda each: each["seconds"]) for side in zip(*runs, strict=True))
        what, against = f"{size * 10:,} {shape}", f"{size:,}: {small['seconds'] * 1000:.1f} ms"
        row(
            f"{what}, time",
            f"{large['seconds'] * 1000:.1f} ms",
            against,
            f"{large['seconds'] / small['seconds']:.1f}",
        )
        if peak := large["peakBytes"]:
            against = f"{size:,}: {small['peakBytes'] / MB:.0f} MB"
            row(f"{what}, peak memory", f"{peak / MB:.0f} MB", against, f"{peak / small['peakBytes']:.1f}")
    early, late = measure(bench(), "repeat", 1_000_000).values()
    if early:
        against = f"after 100,000: {early / MB:.1f} MB"
        row("Rust, memory after 1,000,000 calls", f"{late / MB:.1f} MB", against, f"{late / early:.2f}")


def main():
    parts = {part.__name__: part for part in (large, python, node, rust, cluster, policies, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder with cases.jsonl.gz and crds.jsonl.gz")
    parser.add_argument("--only", action="append", choices=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_cases(arguments.corpus, Path(folder))
        print("| Path | kubedelta | Against | Ratio |\n|---|---|---|---|")
        for name in arguments.only or parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
