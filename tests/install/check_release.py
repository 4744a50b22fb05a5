"""python tests/install/check_release.py DIST

Installs and runs each package that tools/release has built, with no Rust on the PATH and no registry, and prints its
checksum. The examples that it runs are those of the packages' own READMEs.
"""

import email
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
import zipfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "revisions"


def path_without_rust(workspace):
    """Rust may be installed beside Node or the shell, so such a folder is replaced by links to its other programs."""
    folders = []
    for number, folder in enumerate(map(Path, os.get_exec_path())):
        if not (shutil.which("cargo", path=folder) or shutil.which("rustc", path=folder)):
            folders.append(folder)
        elif os.name != "nt":
            folders.append(workspace / f"path-{number}")
            folders[-1].mkdir()
            for program in folder.iterdir():
                if not program.name.startswith(("cargo", "rust")):
                    (folders[-1] / program.name).symlink_to(program)
    return os.pathsep.join(map(str, folders))


def run(program, *arguments):
    done = subprocess.run([shutil.which(program), *arguments], capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def example_in(readme, language):
    """The first example of a README, whose links must not lead into a repository that its reader lacks."""
    assert not re.search(r"\]\((?!https://|#)", readme), "the README has a relative link"
    return re.search(rf"^```{language}\r?\n(.*?)^```", readme, re.DOTALL | re.MULTILINE)[1]


def check_plan(plan):
    assert "pruned PodDisruptionBudget" in plan, plan
    assert "shop:1.5" in plan, plan


def check_wheel(wheel):
    assert "-abi3-" in wheel.name
    assert sys.platform != "linux" or "-manylinux" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = email.message_from_string(
            archive.read(next(it for it in names if it.endswith("/METADATA"))).decode()
        )
    assert "kubedelta/py.typed" in names
    assert any(name.endswith("/LICENSE") for name in names)
    assert metadata["Summary"]
    assert metadata["Description-Content-Type"].startswith("text/markdown")
    venv.create("venv", with_pip=True)
    python = shutil.which("python", path=Path("venv", "Scripts" if os.name == "nt" else "bin"))
    run(python, "-m", "pip", "install", "--no-index", wheel)
    check_plan(run(python, "-X", "utf8", "-c", example_in(metadata.get_payload(), "python")))


def check_sdist(sdist):
    """Building it takes Rust, so only its contents are checked."""
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    needed = {"Cargo.lock", "LICENSE", "core/src/lib.rs", "pyproject.toml", "python/README.md", "python/src/lib.rs"}
    assert needed <= names, needed - names


def check_tarball(tarball):
    Path("package.json").write_text("{}")
    run("npm", "install", "--offline", "--no-audit", tarball)
    package = Path("node_modules", "kubedelta")
    assert (package / "LICENSE").exists()
    assert json.loads((package / "package.json").read_bytes())["description"]
    readme = (package / "README.md").read_text(encoding="utf-8")
    Path("example.mjs").write_text(example_in(readme, "js"), encoding="utf-8")
    check_plan(run("node", "example.mjs"))


def check_command(program):
    if sys.platform == "linux":
        linked = subprocess.run(["ldd", program], capture_output=True, text=True, check=False)
        assert ".so" not in linked.stdout, linked.stdout
    check_plan(run(program, "diff", "-f", "new.yaml", "--previous=old.yaml", "--no-cluster", "--exit-zero"))
    # A renderer also takes the watchdog, which starts the program a second time.
    render = f"--render={'type' if os.name == 'nt' else 'cat'} new.yaml"
    check_plan(run(program, "diff", render, "--previous=old.yaml", "--no-cluster", "--exit-zero"))


def main(dist):
    packages = sorted(dist.iterdir())
    assert packages, f"{dist} is empty"
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["PATH"] = path_without_rust(Path(workspace))
        os.environ.pop("PYTHONPATH", None)
        assert not shutil.which("cargo")
        assert not shutil.which("rustc")
        os.chdir(workspace)
        shutil.copy(EXAMPLES / "main.yaml", "old.yaml")
        shutil.copy(EXAMPLES / "pull-request.yaml", "new.yaml")
        for package in packages:
            {".whl": check_wheel, ".gz": check_sdist, ".tgz": check_tarball}.get(package.suffix, check_command)(package)
            print(f"{hashlib.sha256(package.read_bytes()).hexdigest()}  {package.name}")
        # Windows cannot remove the working folder.
        os.chdir(dist)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
