"""A long round of effects against real controllers: python -m tests.server.effects --help."""

import argparse
import sys

from ..cluster import DEFAULT_RELEASE, unwind_when_terminated
from ..differential import say
from . import roles
from .controllers import start_with_controllers
from .rollouts import Round


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", default=DEFAULT_RELEASE)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workloads", type=int, default=36)
    parser.add_argument("--steps", type=int, default=14, help="edits of each workload")
    parser.add_argument("--roles", type=int, default=30, help="each is compared with every other")
    arguments = parser.parse_args()
    unwind_when_terminated()
    with start_with_controllers(arguments.release) as cluster:
        played = Round(cluster, arguments.seed)
        played.play(arguments.workloads, arguments.steps)
        mismatches = [*played.mismatches, *roles.mismatches(cluster.client, arguments.seed, arguments.roles)]
    for mismatch in mismatches:
        say(mismatch)
    for what, count in played.counts.items():
        say(f"{what}: {count}")
    say(f"pairs of roles: {arguments.roles * (arguments.roles - 1)}")
    say(f"mismatches: {len(mismatches)}")
    return int(bool(mismatches))


if __name__ == "__main__":
    sys.exit(main())
