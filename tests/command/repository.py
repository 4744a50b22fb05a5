"""A git repository in which to run the command, with no cluster in reach."""

import json
import os
import subprocess

import yaml
from samples import config_map, deployment

CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "orders", "namespace": "shop"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}
SHOP = {
    "apps/shop/kustomization.yaml": {"resources": ["web.yaml", "claim.yaml"]},
    "apps/shop/web.yaml": deployment(),
    "apps/shop/claim.yaml": CLAIM,
    "plain/settings.yaml": config_map(),
}


class Repository:
    def __init__(self, root, programs):
        self.root = root
        self.temporary = root.parent / "temporary"
        self.temporary.mkdir(exist_ok=True)
        self.programs = programs
        self.environment = {
            "PATH": os.pathsep.join([*(str(program.parent) for program in programs), os.environ["PATH"]]),
            "HOME": str(root.parent),
            "TMPDIR": str(self.temporary),
            "KUBECONFIG": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ALLOW_PROTOCOL": "file",
            **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
        }

    def beside(self, name):
        return Repository(self.root.parent / name, self.programs)

    def create(self, files):
        """Commits the files to main, and starts the branch `change`."""
        self.root.mkdir()
        self.git("init", "--initial-branch=main")
        self.commit(files)
        self.git("switch", "--create", "change")
        return self

    def run(self, *command, folder=".", **environment):
        options = {"cwd": self.root / folder, "env": self.environment | environment, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, capture_output=True, text=True, check=False, timeout=120, **options)

    def git(self, *arguments):
        done = self.run("git", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """`None` removes a file."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change")

    def preview(self, *arguments, base="main", **options):
        flags = ["--no-cluster", "--output=json", *([f"--base={base}"] if base else [])]
        return self.run("kubedelta", *arguments, *flags, **options)

    def changes(self, *arguments, **options):
        """The status of each resource that changes, by its name."""
        done = self.preview(*arguments, **options)
        assert done.returncode in (0, 1), done.stdout + done.stderr
        resources = json.loads(done.stdout)["resources"]
        return {it["name"]: it["status"] for it in resources if it["status"] != "unchanged"}

    def unchecked(self, *arguments, **options):
        """The message of each topic that was not checked."""
        done = self.preview(*arguments, **options)
        assert done.stdout, done.stderr
        return {it["topic"]: it["message"] for it in json.loads(done.stdout)["unchecked"]}

    def failure(self, *arguments, **options):
        """The messages of a run that stops with no report."""
        done = self.preview(*arguments, **options)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr

    def fingerprint(self):
        """Every file, those of .git too, and when it was written."""
        return {path: (path.lstat().st_mtime_ns, path.read_bytes()) for path in self.root.rglob("*") if path.is_file()}
