"""Times a diff of YAML and of dicts beside `json.loads` of the same two inputs, and prints one JSON object.

    python_bench.py CASES.jsonl CRDS.json

Each figure is the mean CPU time for one case in microseconds, from the fastest of several passes. The passes take
turns, so that a busy machine slows all alike. The garbage collector is off during a pass, as in `timeit`.
"""

import functools
import json
import platform
import sys
import time
import timeit
from pathlib import Path

import kubedelta

PASSES = 9


def measure(cases, crds):
    @functools.cache
    def differ(apply, field_manager):
        return kubedelta.Differ(apply=apply, field_manager=field_manager, schemas=crds)

    # It reads its inputs, and then has no manifest to take through the stages.
    reader = kubedelta.Differ(exclude=[{"group": "*", "kind": "*"}])

    calls = [(differ(case["apply"], case.get("fieldManager")), case["desired"], case["live"]) for case in cases]
    compact = functools.partial(json.dumps, separators=(",", ":"))
    texts = [(compact(case["desired"]), compact(case["live"])) for case in cases]

    yaml_calls = [
        (each, kubedelta.to_yaml(desired), kubedelta.to_yaml(live) if live else "") for each, desired, live in calls
    ]

    def diff_yaml():
        for each, desired, live in yaml_calls:
            each.diff(desired, live)

    unchanged = [(each, desired, live) for each, desired, live in yaml_calls if not each.diff(desired, live).changed]

    def diff_unchanged():
        for each, desired, live in unchanged:
            each.diff(desired, live)

    def read_unchanged():
        for _, desired, live in unchanged:
            reader.diff(desired, live)

    def diff():
        for each, desired, live in calls:
            each.diff(desired, live)

    def diff_to_dict():
        for each, desired, live in calls:
            each.diff(desired, live).to_dict()

    def json_loads():
        for desired, live in texts:
            json.loads(desired)
            json.loads(live)

    work = {
        "yamlMicros": (diff_yaml, cases),
        "unchangedMicros": (diff_unchanged, unchanged),
        "readUnchangedMicros": (read_unchanged, unchanged),
        "diffMicros": (diff, cases),
        "diffToDictMicros": (diff_to_dict, cases),
        "jsonLoadsMicros": (json_loads, cases),
    }
    passes = [
        {
            name: timeit.timeit(run, timer=time.process_time, number=1) / len(taken)
            for name, (run, taken) in work.items()
        }
        for _ in range(PASSES)
    ]
    return {name: round(min(seconds[name] for seconds in passes) * 1e6, 2) for name in work}


def main(cases_path, crds_path):
    cases = [json.loads(line) for line in Path(cases_path).read_bytes().splitlines() if line.strip()]
    figures = measure(cases, json.loads(Path(crds_path).read_bytes()))
    print(json.dumps({"cases": len(cases), "python": platform.python_version(), **figures}))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
