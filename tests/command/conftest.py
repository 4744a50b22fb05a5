import json
import subprocess
from pathlib import Path

import pytest
from samples import ROOT


@pytest.fixture(scope="session")
def program():
    """The path of the command, freshly built."""
    command = ["cargo", "build", "-q", "-p", "kubedelta-cli", "--message-format=json-render-diagnostics"]
    built = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return Path(next(filter(None, (json.loads(line).get("executable") for line in built))))
