"""Command lines written for commit fbfe955: `--previous`, effects, `--fail-on` and a refusal."""

import json
import subprocess
from pathlib import Path

import pytest

INPUTS, SAVED = (Path(__file__).parent / folder for folder in ("inputs", "saved"))
CONFIG = ("--config", SAVED / "options.json")
FLAGS = ("-n", "shop", "--deployer", "helm3", "--kubernetes-version", "1.33", "--force-conflicts=false")
UPGRADE = ("--previous", "previous.yaml", "--no-cluster")


@pytest.fixture(scope="module")
def program():
    command = ["cargo", "build", "-q", "-p", "kubedelta-cli", "--message-format=json-render-diagnostics"]
    built = subprocess.run(command, cwd=INPUTS, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return Path(next(filter(None, (json.loads(line).get("executable") for line in built))))


@pytest.fixture
def diff(program, tmp_path):
    def diff(*arguments):
        """With nothing on PATH, so that no mistake can reach a cluster."""
        options = {"cwd": INPUTS, "env": {"PATH": str(tmp_path)}, "capture_output": True, "text": True}
        return subprocess.run([program, "diff", *arguments], check=False, **options)

    return diff


def verdicts(text):
    return [
        (
            each["name"],
            each["status"],
            [change["path"] for change in each["changes"]],
            [effect["code"] for effect in each["effects"]],
            [diagnostic["code"] for diagnostic in each["diagnostics"] if diagnostic["severity"] == "error"],
        )
        for each in json.loads(text)["resources"]
    ]


@pytest.mark.parametrize("options", [CONFIG, FLAGS])
@pytest.mark.parametrize(
    ("inputs", "saved", "exit_code"),
    [
        (("-f", "desired.yaml", *UPGRADE), "report.json", 1),
        (("-f", "refused.yaml", "--live", "live.json"), "errors.json", 2),
    ],
)
def test_the_inputs_give_the_saved_verdicts(diff, options, inputs, saved, exit_code):
    done = diff(*inputs, *options, "-o", "json")
    assert (done.returncode, verdicts(done.stdout)) == (exit_code, verdicts((SAVED / saved).read_bytes()))


@pytest.mark.parametrize(
    ("manifests", "flags", "exit_code", "named"),
    [
        ("desired.yaml", ("--fail-on", "dangling,apply-conflict"), 0, ""),
        ("desired.yaml", ("--fail-on", "loses-data,dangling"), 1, "PersistentVolumeClaim shop/uploads"),
        ("desired.yaml", ("--fail-on", "restarts", "--exit-zero"), 1, "shop/web"),
        ("desired.yaml", ("--fail-on", "lose-data"), 2, "lose-data"),
        ("refused.yaml", ("--fail-on", "dangling"), 2, ""),
    ],
)
def test_a_gate_sets_the_exit_code(diff, manifests, flags, exit_code, named):
    done = diff("-f", manifests, *UPGRADE, *CONFIG, *flags)
    assert done.returncode == exit_code, done.stderr
    assert named in done.stderr


def test_the_summary_names_a_refusal(diff):
    done = diff("-f", "refused.yaml", *UPGRADE, *CONFIG, "-o", "summary")
    assert "refused ConfigMap shop/settings" in done.stdout
