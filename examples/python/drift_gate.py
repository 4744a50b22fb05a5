"""Fails a CI job when someone has changed the cluster behind the manifests' back.

Changes that the manifests themselves ask for pass. It needs only permission to read.
Exits 0 without drift, 1 with drift, and 2 when it cannot tell.
"""

import argparse
import sys
from pathlib import Path

import kubedelta

GITHUB_COMMENT_LIMIT = 65_536


def drift(report: kubedelta.Report) -> list[str]:
    """A line for each field that an apply would take back, and for each one added by hand that it would leave."""
    lines = []
    for resource in report.resources:
        name = f"{resource.kind} {resource.name}"
        lines += [f"{name}: {each.path} ({each.explain()})" for each in resource.changes if each.cause == "drift"]
        lines += [f"{name}: {each.path} (added by {', '.join(each.owners)})" for each in resource.unmanaged]
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path, nargs="+", help="files or folders")
    parser.add_argument("--context", help="the kubeconfig context")
    parser.add_argument("--config", type=Path, help="an Argo CD Application, or another file of ignore rules")
    parser.add_argument("--markdown", type=Path, help="also write the report here, for a pull request")
    arguments = parser.parse_args()

    try:
        report = kubedelta.diff_cluster(arguments.manifests, context=arguments.context, config=arguments.config)
    except kubedelta.Error as error:
        parser.error(str(error))
    print(report)
    if arguments.markdown:
        arguments.markdown.write_text(report.render("markdown", max_length=GITHUB_COMMENT_LIMIT), encoding="utf-8")
    if not report.ok:
        return 2
    drifted = drift(report)
    print(f"\nDrifted fields: {len(drifted)}", *drifted, sep="\n  ")
    return 1 if drifted else 0


if __name__ == "__main__":
    sys.exit(main())
