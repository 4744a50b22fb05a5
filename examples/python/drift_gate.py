"""Fails a CI job when the cluster no longer holds what was deployed to it.

It needs only permission to read. Exits 0 without drift, 1 with drift, and 2 when it cannot tell.
"""

import argparse
import sys
from pathlib import Path

import kubedelta

GITHUB_COMMENT_LIMIT = 65_536


def drift(audit: kubedelta.Report) -> list[str]:
    """A line for each thing that deploying again would undo, and for each edit by hand that it would leave."""
    lines = []
    for resource in audit.resources:
        name = f"{resource.kind} {resource.name}"
        if resource.status == "created":
            lines.append(f"{name}: is missing from the cluster")
        elif resource.status == "pruned":
            lines.append(f"{name}: is not among the manifests")
        for change in resource.changes:
            lines.append(f"{name}: {change.path} ({change.explain()})")
        for edit in resource.unmanaged:
            lines.append(f"{name}: {edit.path} (edited by {', '.join(edit.owners) or 'hand'}; a deploy leaves it)")
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path, nargs="+", help="files or folders")
    parser.add_argument(
        "--previous", type=Path, action="append", help="the manifests that were deployed, if they are others"
    )
    parser.add_argument("--context", help="the kubeconfig context")
    parser.add_argument("--config", type=Path, help="an Argo CD Application, or another file of ignore rules")
    parser.add_argument("--markdown", type=Path, help="also write the report here, for a pull request")
    arguments = parser.parse_args()

    deployed = arguments.previous or arguments.manifests
    try:
        differ = kubedelta.Differ(config=arguments.config)
        # When the same manifests are also `previous`, they ask for nothing new, so every difference is drift.
        audit = differ.diff_cluster(deployed, previous=deployed, context=arguments.context)
        if arguments.previous:
            report = differ.diff_cluster(arguments.manifests, previous=deployed, context=arguments.context)
        else:
            report = audit
    except kubedelta.Error as error:
        parser.error(str(error))

    print(report)
    if arguments.markdown:
        arguments.markdown.write_text(report.render("markdown", max_length=GITHUB_COMMENT_LIMIT), encoding="utf-8")
    if not audit.ok and audit is not report:
        print(f"\nThe deployed manifests cannot be audited:\n{audit}")
    if not (audit.ok and report.ok):
        return 2
    drifted = drift(audit)
    print(f"\nDrift: {len(drifted)}", *drifted, sep="\n  ")
    return 1 if drifted else 0


if __name__ == "__main__":
    sys.exit(main())
