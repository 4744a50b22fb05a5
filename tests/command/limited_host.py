"""Diffs the case in a file on a small stack, renders it in every way, and prints the report."""

import json
import sys
import threading
from pathlib import Path

import kubedelta


def diff_and_render(case):
    report = kubedelta.diff(case["desired"], case["live"], config=[case["options"]])
    for name in ("text", "unified", "markdown", "html"):
        report.render(name)
    for resource in report.resources:
        resource.sides()
    kubedelta.to_yaml(report.to_dict())
    print(kubedelta.Report.from_json(report.to_json()).to_json())


threading.stack_size(int(sys.argv[2]) << 10)
threading.Thread(target=diff_and_render, args=[json.loads(Path(sys.argv[1]).read_text())]).start()
