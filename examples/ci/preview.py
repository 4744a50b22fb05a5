#!/usr/bin/env python3
"""Previews a GitHub pull request or a GitLab merge request in one comment, and gates the merge.

    preview.py diff -k apps/shop --fail-on loses-data
    preview.py helm shop charts/shop -f values/production.yaml --fail-on loses-data

The arguments are kubedelta's. The script adds the base revision and the output format, and exits as kubedelta does.
"""

import json
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# GitHub takes 65,536 characters in a comment, and GitLab more.
REPORT_BYTES = 58_000
MESSAGE_CHARACTERS = 4_000
PAGE_SIZE = 100
PROGRESS = re.compile(r"\(\d+ s\)$")


@dataclass
class Forge:
    """The comments of one pull request."""

    api: str
    token: str
    comments_url: str
    base: str
    is_github: bool

    @classmethod
    def from_environment(cls) -> "Forge":
        env = os.environ
        # The renderer runs on the pull request's files, so it must not inherit the token.
        token = env.pop("PREVIEW_TOKEN", "")
        if "CI_MERGE_REQUEST_IID" in env:
            api = env["CI_API_V4_URL"]
            project, number = env["CI_MERGE_REQUEST_PROJECT_ID"], env["CI_MERGE_REQUEST_IID"]
            url = f"{api}/projects/{project}/merge_requests/{number}/notes"
            # A pipeline for merged results already holds the target branch's latest commit.
            base = env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or env["CI_MERGE_REQUEST_DIFF_BASE_SHA"]
            return cls(api, token, url, base, is_github=False)
        if env.get("GITHUB_BASE_REF"):
            api = env["GITHUB_API_URL"]
            number = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes())["number"]
            url = f"{api}/repos/{env['GITHUB_REPOSITORY']}/issues/{number}/comments"
            return cls(api, token, url, f"origin/{env['GITHUB_BASE_REF']}", is_github=True)
        print("preview.py: this job runs for no pull request or merge request", file=sys.stderr)
        sys.exit(2)

    def request(self, method: str, url: str, comment: str | None = None) -> Any:
        data = None if comment is None else json.dumps({"body": comment}).encode()
        request = urllib.request.Request(url, data, {"Content-Type": "application/json"}, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)

    def comments(self) -> Iterator[Any]:
        page = 1
        while found := self.request("GET", f"{self.comments_url}?per_page={PAGE_SIZE}&page={page}"):
            yield from found
            page += 1

    def own_name(self) -> str:
        try:
            return str(self.request("GET", f"{self.api}/user")["login" if self.is_github else "username"])
        except urllib.error.HTTPError as error:
            # A workflow's own token may not ask who it is.
            if self.is_github and error.code == 403:
                return "github-actions[bot]"
            raise

    def publish(self, marker: str, text: str) -> None:
        """Updates our comment with this marker, or posts it. Anyone can copy a marker, so the author counts too."""
        own_name, body = self.own_name(), f"{marker}\n{text}"
        for comment in self.comments():
            author = (comment["user"] or {}).get("login") if self.is_github else comment["author"]["username"]
            if author != own_name or not comment["body"].startswith(marker):
                continue
            if self.is_github:
                self.request("PATCH", comment["url"], body)
            else:
                self.request("PUT", f"{self.comments_url}/{comment['id']}", body)
            return
        self.request("POST", self.comments_url, body)


def as_code(text: str) -> str:
    """A fenced block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}\n"


def comment_for(done: "subprocess.CompletedProcess[str]") -> str:
    if not done.stdout:
        verdict = "**The preview failed, so nothing was checked.** The job's log has the cause."
    elif done.returncode:
        verdict = "**The check failed.**"
    else:
        verdict = "**The check passed.**"
    # A renderer's messages stay in the log, where the runner masks its secrets.
    own_lines = re.findall("^kubedelta: (.*)", done.stderr, re.MULTILINE)
    messages = "\n".join(line for line in own_lines if not PROGRESS.search(line))[:MESSAGE_CHARACTERS]
    return "\n".join([verdict, "", as_code(messages) if messages else "", done.stdout])


def main(arguments: list[str]) -> int:
    forge = Forge.from_environment()
    flags = [f"--base={forge.base}", "--no-cluster", "--exit-zero", "--output=markdown", f"--max-length={REPORT_BYTES}"]
    command = ["kubedelta", *arguments, *flags]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    print(done.stdout, flush=True)
    print(done.stderr, file=sys.stderr)

    comment = comment_for(done)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(comment)
    name = re.sub(r"[^\w./]+", "_", os.environ.get("PREVIEW_NAME", "default"))
    try:
        forge.publish(f"<!-- kubedelta preview: {name} -->", comment)
    except (OSError, ValueError) as error:
        # A pull request from a fork has no token that may comment. The gate holds without one.
        print(f"preview.py: the comment was not posted: {error}", file=sys.stderr)
    return done.returncode if done.returncode >= 0 else 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
