import argparse
import sys

from ..cluster import add_release_arguments, start, unwind_when_terminated
from .rounds import RULES_PER_ROUND, Rounds


def main():
    parser = argparse.ArgumentParser(description="Compare the CEL evaluator with a real API server's.")
    add_release_arguments(parser)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=50, help=f"each has {RULES_PER_ROUND} expressions")
    parser.add_argument("--show", type=int, default=20, help="how many differences to list, the shortest first")
    arguments = parser.parse_args()
    unwind_when_terminated()
    with start(arguments.release, arguments.emulate) as cluster:
        rounds = Rounds(cluster, arguments.seed)
        for _ in range(arguments.rounds):
            rounds.play()
    shortest = sorted(rounds.faults, key=lambda fault: fault.index("\n"))[: arguments.show]
    counts = [f"{what}: {count}" for what, count in [*rounds.counts.items(), ("different", len(rounds.faults))]]
    sys.stdout.writelines(f"{line}\n" for line in shortest + counts)
    return int(bool(rounds.faults))


sys.exit(main())
