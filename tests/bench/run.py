"""Runs kubedelta beside its peers on the same cases, and prints the ratios.

It builds release versions of the Rust, Python and npm packages first. Run `tools/test` once before, for the set-up,
and run this with `.venv/bin/python`. The Go peers need Go.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BENCH = ROOT / "target" / "release" / "bench"
COMMAND = ROOT / "target" / "release" / "kubedelta"
DYFF = "github.com/homeport/dyff/cmd/dyff@v1.10.2"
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


def row(what, ours, other, ratio, target):
    print(f"| {what} | {ours} | {other} | {ratio} | {target} |", flush=True)


def write_cases(corpus, folder):
    if corpus:
        with gzip.open(corpus / "cases.jsonl.gz", "rt") as cases, gzip.open(corpus / "crds.jsonl.gz", "rt") as crds:
            lines, schemas = list(cases), [json.loads(line) for line in crds]
    else:
        lines, schemas = run(BENCH, "generate", str(GENERATED_CASES)).splitlines(), []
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
        ours.append(measure(BENCH, "speed", folder / "taken.jsonl", 15))
    for apply, peer in (("client", "strategicpatch"), ("server", "managedfields")):
        us, them = (min(each[apply] for each in side) for side in (ours, theirs))
        row(f"Rust, {apply}-side", f"{us:.1f} µs", f"{peer}: {them:.0f} µs", f"{them / us:.1f} times as fast", "10")


def python(folder):
    run(Path(sys.executable).with_name("maturin"), "develop", "--release", "--quiet")
    found = measure(sys.executable, HERE / "python_bench.py", folder / "cases.jsonl", folder / "crds.json")
    loads = found["jsonLoadsMicros"]
    for what, ours in (("report out", found["diffMicros"]), ("`to_dict()` out", found["diffToDictMicros"])):
        row(f"Python, dicts in, {what}", f"{ours:.1f} µs", f"`json.loads`: {loads:.1f} µs", f"{ours / loads:.2f}", "1")


def node(folder):
    run("npm", "pack", "--loglevel=error", f"--pack-destination={folder}")
    found = measure("node", HERE / "node.mjs", folder / "cases.jsonl", folder / "crds.json")
    for key, what, other, target in (
        ("diff", "objects in, report out", "`JSON.parse`", "3"),
        ("import", "`import` and first diff", "an empty module", "2"),
        ("require", "`require` and first diff", "an empty script", "2"),
        ("memory", "memory after 1,000,000 calls", "after 100,000", "flat"),
    ):
        ours, baseline, unit, ratio = (found[key][name] for name in ("ours", "baseline", "unit", "ratio"))
        row(f"Node, {what}", f"{ours:.1f} {unit}", f"{other}: {baseline:.1f} {unit}", ratio, target)
    row("WebAssembly for browsers, gzipped", f"{found['wasm']['gzipped'] / 1000:.0f} KB", "", "", "850 KB")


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
    run("cargo", "build", "--quiet", "--release", "--package", "kubedelta-cli")
    run("env", f"GOBIN={folder}", "go", "install", DYFF)
    script = ("node", HERE / "large.mjs")
    run(*script, "write", folder)

    def files(name):
        return folder / f"{name}-desired.yaml", folder / f"{name}-live.yaml"

    def command(name):
        desired, live = files(name)
        return COMMAND, "diff", "-f", desired, "--live", live, "-o", "json", "--exit-zero"

    node = measure(*script, "time", folder)
    whole, keystroke = node["whole"], node["keystroke"]
    native = min(cost(*command("release"))[0] for _ in range(3 * ROUNDS))
    dyff = min(cost(folder / "dyff", "between", *reversed(files("release")))[0] for _ in range(ROUNDS))
    against = f"a whole diff: {whole:.0f} ms"
    row("Node, one edit to a large release", f"{keystroke:.1f} ms", against, f"1/{whole / keystroke:.0f}", "1/30")
    row("Node, that release", f"{whole:.0f} ms", f"the command: {native:.0f} ms", f"{whole / native:.1f}", "1.8")
    row(
        "The command, that release",
        f"{native:.0f} ms",
        f"dyff: {dyff:.0f} ms",
        f"{dyff / native:.1f} times as fast",
        "",
    )

    size = sum(file.stat().st_size for file in files("crowd"))
    for host, program, target in (("The command", command("crowd"), 15), ("Node", (*script, "crowd", folder), 25)):
        peak = cost(*program)[1]
        what = f"{host}, peak memory for 100,000 changed resources"
        row(what, f"{peak / MB:.0f} MB", f"the input: {size / MB:.0f} MB", f"{peak / size:.1f}", target)


def policies(folder):
    run("npm", "pack", "--loglevel=error", f"--pack-destination={folder}")
    none, sixty = measure("node", HERE / "policies.mjs").values()
    what = "Node, 60 admission policies over 1,000 objects"
    row(what, f"{sixty:.0f} ms", f"with none: {none:.0f} ms", f"{sixty - none:.0f} ms more", "1,000 ms more")


def growth(_):
    for shape, size in SHAPES.items():
        runs = [[measure(BENCH, "scale", shape, size * factor, 5) for factor in (1, 10)] for _ in range(ROUNDS)]
        small, large = (min(side, key=lambda each: each["seconds"]) for side in zip(*runs, strict=True))
        what, against = f"{size * 10:,} {shape}", f"{size:,}: {small['seconds'] * 1000:.1f} ms"
        row(
            f"{what}, time",
            f"{large['seconds'] * 1000:.1f} ms",
            against,
            f"{large['seconds'] / small['seconds']:.1f}",
            "12",
        )
        if peak := large["peakBytes"]:
            allowed = f"12, and {(5 * large['inputBytes'] + 30 * MB) / MB:.0f} MB"
            against = f"{size:,}: {small['peakBytes'] / MB:.0f} MB"
            row(f"{what}, peak memory", f"{peak / MB:.0f} MB", against, f"{peak / small['peakBytes']:.1f}", allowed)
    early, late = measure(BENCH, "repeat", 1_000_000).values()
    if early:
        against = f"after 100,000: {early / MB:.1f} MB"
        row("Rust, memory after 1,000,000 calls", f"{late / MB:.1f} MB", against, f"{late / early:.2f}", "flat")


def main():
    parts = {part.__name__: part for part in (rust, python, node, large, policies, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder with cases.jsonl.gz and crds.jsonl.gz")
    parser.add_argument("--only", action="append", choices=parts)
    arguments = parser.parse_args()
    run("cargo", "build", "--quiet", "--release", "--package", "kubedelta-tests", "--bin", "bench")
    with tempfile.TemporaryDirectory() as folder:
        write_cases(arguments.corpus, Path(folder))
        print("| Path | kubedelta | Against | Ratio | Target |\n|---|---|---|---|---|")
        for name in arguments.only or parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
