"""The differential test as a command: python -m tests.server.differential --help."""

import argparse
import itertools
import json
import sys
from pathlib import Path

from .catalog import openapi_documents
from .cluster import add_release_arguments, start, unwind_when_terminated
from .recorder import Recorder

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
HISTORIES_PER_BATCH = 50
#: A long round must be this exact, with the known mismatches counted against it.
EXACT_SHARE = 0.999


def say(line):
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()


def record(arguments):
    """Plays histories on a real server until it has accepted enough applies."""
    unwind_when_terminated()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    server = start(arguments.release, arguments.emulate)
    with server as cluster, (arguments.folder / "cases.jsonl").open("w") as output:
        documents = openapi_documents(cluster.client)
        (arguments.folder / "openapi.json").write_text(json.dumps(documents))
        recorder = Recorder(cluster, documents, arguments.seed, arguments.kinds)
        accepted = 0
        while accepted < arguments.applies:
            for case in recorder.batch(HISTORIES_PER_BATCH):
                accepted += "applied" in case
                output.write(json.dumps(case) + "\n")
            output.flush()
            (arguments.folder / "coverage.json").write_text(json.dumps(recorder.coverage.summary(), indent=1))
            say(f"{accepted} applies accepted")


def recorded(folder):
    with (folder / "cases.jsonl").open() as lines:
        yield from map(json.loads, lines)


def score(arguments):
    """Compares the installed kubedelta with a recording. Fails on an unknown mismatch or short of 99.9%."""
    from .scorer import Scorer

    scorer = Scorer(json.loads((arguments.folder / "openapi.json").read_text()))
    for case in recorded(arguments.folder):
        scorer.add(case)
    for line in itertools.chain(itertools.islice(scorer.mismatches(), arguments.show), scorer.figures()):
        say(line)
    coverage = json.loads((arguments.folder / "coverage.json").read_text())
    writable, reached = coverage["writable"], coverage["writable"] - len(coverage["missing"])
    say(f"writable fields reached: {reached}/{writable} ({reached / writable:.2%}) in {coverage['kinds']} kinds")
    for why, count in coverage["leftOut"].items():
        say(f"  left out: {count}, {why}")
    return 0 if scorer.passes() and scorer.share("exact") >= EXACT_SHARE else 1


def save(arguments):
    """Keeps one recorded case as tests/fixtures/NAME.json."""
    from .fixture import fixture, written

    (case,) = (case for case in recorded(arguments.folder) if case["id"] == arguments.case)
    (FIXTURES / f"{arguments.name}.json").write_text(written(fixture(case, arguments.about)))


def main():
    parser = argparse.ArgumentParser(description="Compare offline predictions with a real API server.")
    commands = parser.add_subparsers(required=True)

    def command(action):
        subparser = commands.add_parser(action.__name__, help=action.__doc__.replace("%", "%%"))
        subparser.add_argument("folder", type=Path, help="where the recording is kept")
        subparser.set_defaults(action=action)
        return subparser

    recording = command(record)
    add_release_arguments(recording)
    recording.add_argument("--seed", type=int, default=1)
    recording.add_argument("--applies", type=int, default=10_000)
    recording.add_argument("--kinds", default="", help="a pattern on apiVersion/Kind; custom resources are Widget")
    command(score).add_argument("--show", type=int, default=20, help="how many sorts of mismatch to list")
    saving = command(save)
    saving.add_argument("case", type=int)
    saving.add_argument("name")
    saving.add_argument("about", help="one sentence on the behaviour that the case shows")
    arguments = parser.parse_args()
    return arguments.action(arguments)


if __name__ == "__main__":
    sys.exit(main())
