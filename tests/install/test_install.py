"""pip and cargo install from a git URL, outside the checkout, and what they install works."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv

import pytest
from samples import ROOT

MANIFESTS = ("examples/manifests/desired.yaml", "examples/manifests/live.yaml")
# Unoptimised builds in a folder that lasts, so that only the first run compiles the dependencies.
BUILD = {"CARGO_TARGET_DIR": str(ROOT / "target" / "install"), "MATURIN_PEP517_ARGS": "--profile dev"}


def run(*command, cwd, env=None):
    environment = {name: value for name, value in (os.environ | (env or {})).items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository of the working tree as it is now, less what git ignores."""
    repository = tmp_path_factory.mktemp("repository")
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    run(*git, "init", cwd=repository)
    for step in (("add", "--all"), ("commit", "--no-verify", "--message=Snapshot")):
        run(*git, f"--git-dir={repository / '.git'}", f"--work-tree={ROOT}", *step, cwd=ROOT)
    return repository.as_uri()


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    shutil.copytree(ROOT / "examples" / "manifests", folder / "examples" / "manifests")
    shutil.copytree(ROOT / "examples" / "manifests", folder, dirs_exist_ok=True)
    return folder


@pytest.fixture(scope="module")
def python(git_url, workspace):
    """The interpreter of an environment that holds the wheel and nothing else."""
    pip = (sys.executable, "-m", "pip")
    run(*pip, "wheel", "--no-deps", "--wheel-dir=wheels", f"git+{git_url}", cwd=workspace, env=BUILD)
    (wheel,) = (workspace / "wheels").glob("kubedelta-*-abi3-*.whl")
    venv.create(workspace / "venv")
    interpreter = shutil.which("python", path=workspace / "venv" / ("Scripts" if os.name == "nt" else "bin"))
    run(*pip, f"--python={interpreter}", "install", "--no-index", wheel, cwd=workspace)
    return interpreter


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def test_the_wheel_is_typed_and_needs_nothing_else(python, workspace):
    script = f"""
import importlib.metadata, kubedelta, pathlib
assert "import kubedelta" in importlib.metadata.metadata("kubedelta")["Description"]
package = pathlib.Path(kubedelta.__file__).parent
assert "venv" in package.parts and (package / "py.typed").exists() and (package / "_native.pyi").exists()
print(kubedelta.diff(*map(pathlib.Path, {MANIFESTS})).summary())
try:
    kubedelta.diff_cluster([], kubeconfig="none")
except ImportError as error:
    print(error)
"""
    summary, advice = run(python, "-c", script, cwd=workspace).splitlines()
    assert summary.startswith("Changes found")
    assert "[cluster]" in advice


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_documented_snippets_run_on_the_wheel(python, workspace, page):
    blocks = [block for block in python_blocks(page) if "diff_cluster" not in block]
    assert blocks
    run(python, "-c", "\n".join(blocks), cwd=workspace)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_documented_snippets_run_against_a_cluster(cluster, workspace, page):
    run(sys.executable, "-c", "\n".join(python_blocks(page)), cwd=workspace, env=cluster.environment(read_only=True))


def test_cargo_installs_the_command(git_url, workspace):
    install = ("cargo", "install", "--debug", "--locked", "--root=cargo", f"--git={git_url}", "kubedelta-cli")
    run(*install, cwd=workspace, env=BUILD)
    command = (workspace / "cargo" / "bin" / "kubedelta", "diff", "-f", MANIFESTS[0], "--live", MANIFESTS[1])
    report = json.loads(run(*command, "-o", "json", "--exit-zero", cwd=workspace))
    assert (report["ok"], report["changed"]) == (True, True)
