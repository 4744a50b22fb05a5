"""Long rounds of release histories: python -m tests.server.deploys --help."""

import argparse
import json
import sys
from pathlib import Path

from ..cluster import add_release_arguments, start, unwind_when_terminated
from .authors import release_kinds
from .history import ReleaseHistory
from .hooks import HookHistory
from .ways import HELM_WAYS, WAYS, way_of


def record(arguments):
    """Plays histories on a real server, and keeps each as FOLDER/NUMBER.json."""
    unwind_when_terminated()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    numbers = range(arguments.first, arguments.first + arguments.histories)
    history = HookHistory if arguments.hooks else ReleaseHistory
    with start(arguments.release, arguments.emulate) as cluster:
        kinds = release_kinds(cluster.client, arguments.seed)
        for number in numbers:
            if way_of(number) not in arguments.ways or (arguments.hooks and way_of(number) not in HELM_WAYS):
                continue
            played = history(cluster, kinds, arguments.seed, number).play()
            (arguments.folder / f"{number}.json").write_text(json.dumps(played))
            print(number, played["way"], "refused" if played["refused"] else "deployed", flush=True)
    return 0


def score(arguments):
    """Compares the installed kubedelta with a recording. Fails on a missed change."""
    from .scorer import Scorer  # Recording needs no kubedelta.

    paths = sorted(arguments.folder.glob("*.json"), key=lambda path: int(path.stem))
    if not paths:
        sys.exit(f"{arguments.folder} holds no recording")
    scorer = Scorer()
    for path in paths:
        scorer.add(json.loads(path.read_text()))
    print(*scorer.mismatches, f"{len(paths)} histories", *scorer.figures(), sep="\n")
    return int(scorer.missed_changes() > 0)


def main():
    parser = argparse.ArgumentParser(description="Compare predictions with real Helm, kubectl and Flux's library.")
    commands = parser.add_subparsers(required=True)

    def command(action):
        subparser = commands.add_parser(action.__name__, help=action.__doc__)
        subparser.add_argument("folder", type=Path, help="where the recording is kept")
        subparser.set_defaults(action=action)
        return subparser

    recording = command(record)
    add_release_arguments(recording)
    recording.add_argument("--seed", type=int, default=1)
    recording.add_argument("--histories", type=int, default=300)
    recording.add_argument("--first", type=int, default=0, help="the number of the first history")
    recording.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS), help="skip the other histories")
    recording.add_argument("--hooks", action="store_true", help="play Helm releases that are mostly hooks")
    command(score)
    arguments = parser.parse_args()
    return arguments.action(arguments)


if __name__ == "__main__":
    sys.exit(main())
