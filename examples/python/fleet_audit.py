"""Compares one set of manifests with the dumps of many clusters, in parallel on Dask.

Each file or folder in DUMPS is one cluster. Exits 0 when all match, 1 when some differ, and 2 on any error.
"""

import argparse
import collections
import sys
from pathlib import Path

import kubedelta
from dask.distributed import Client


def audit(differ: kubedelta.Differ, manifests: Path, dumps: list[Path], client: Client) -> dict[str, kubedelta.Report]:
    """The workers get the Differ and send back reports, both by pickle. Each reads its own dump."""
    desired = kubedelta.load(manifests)
    futures = [client.submit(differ.diff, desired, dump, pure=False) for dump in dumps]
    return {dump.name: future.result() for dump, future in zip(dumps, futures, strict=True)}


def commonest_changes(reports: dict[str, kubedelta.Report]) -> list[tuple[str, int]]:
    changes = (
        f"{resource.kind} {resource.name} {change.path}"
        for report in reports.values()
        for resource in report.resources
        for change in resource.changes
    )
    return collections.Counter(changes).most_common(10)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path, help="a file or folder")
    parser.add_argument("dumps", type=Path, help="a folder of `kubectl get -o json --show-managed-fields` outputs")
    parser.add_argument("--config", type=Path, help="an Argo CD Application, or another file of ignore rules")
    parser.add_argument("--scheduler", help="a Dask scheduler whose workers see DUMPS (default: local processes)")
    parser.add_argument("--reports", type=Path, help="a folder in which to save each cluster's report")
    arguments = parser.parse_args()

    dumps = sorted(arguments.dumps.resolve().glob("[!.]*"))
    if not dumps:
        parser.error(f"there are no dumps in {arguments.dumps}")
    local = {} if arguments.scheduler else {"dashboard_address": None}
    try:
        differ = kubedelta.Differ(config=arguments.config)
        with Client(arguments.scheduler, **local) as client:  # type: ignore[no-untyped-call]
            reports = audit(differ, arguments.manifests, dumps, client)
    except kubedelta.Error as error:
        parser.error(str(error))

    for name, report in reports.items():
        print(f"{name}: {report.summary()}")
        if arguments.reports:
            arguments.reports.mkdir(parents=True, exist_ok=True)
            (arguments.reports / f"{name}.report.json").write_text(report.to_json(), encoding="utf-8")
    for field, count in commonest_changes(reports):
        print(f"differs in {count} of {len(reports)} clusters: {field}")
    return max(int(report.changed) if report.ok else 2 for report in reports.values())


if __name__ == "__main__":
    sys.exit(main())
