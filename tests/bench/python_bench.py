"""Times "dicts in, report out" beside `json.loads` of the same two inputs, and prints one JSON object.

    python_bench.py CASES.jsonl CRDS.json

Each figure is the mean for one case in microseconds, from the fastest of several passes. The passes take turns, so that
a busy machine slows all three alike. The garbage collector is off during a pass, as in `timeit`.
"""

import functools
import json
import platform
import sys
import timeit
from pathlib import Path

import kubedelta

PASSES = 9


def measure(cases, crds):
    @functools.cache
    def differ(apply, field_manager):
        return kubedelta.Differ(apply=apply, field_manager=field_manager, schemas=crds)

    calls = [(differ(case["apply"], case.get("fieldManager")), case["desired"], case["live"]) for case in cases]
    compact = functools.partial(json.dumps, separators=(",", ":"))
    texts = [(compact(case["desired"]), compact(case["live"])) for case in cases]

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

    work = {"diffMicros": diff, "diffToDictMicros": diff_to_dict, "jsonLoadsMicros": json_loads}
    passes = [{name: timeit.timeit(run, number=1) for name, run in work.items()} for _ in range(PASSES)]
    return {name: round(min(seconds[name] for seconds in passes) / len(cases) * 1e6, 2) for name in work}


def main(cases_path, crds_path):
    cases = [json.loads(line) for line in Path(cases_path).read_bytes().splitlines() if line.strip()]
    figures = measure(cases, json.loads(Path(crds_path).read_bytes()))
    print(json.dumps({"cases": len(cases), "python": platform.python_version(), **figures}))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
