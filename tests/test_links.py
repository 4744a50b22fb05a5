"""Every relative link in the Markdown leads to a file and a heading, and so does every page that the code names."""

import os
import re
from pathlib import Path

import pytest
from samples import ROOT

GENERATED = {"target", "node_modules", "dist", "generated", "public"}


def files(*suffixes):
    for folder, folders, names in os.walk(ROOT):
        folders[:] = sorted(name for name in folders if name not in GENERATED and not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(suffixes))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", list(files(".md")), ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    links = re.findall(r"\]\(([^):\s]+)\)", prose(page))
    assert [link for link in links if not resolves(page, link)] == []


def test_the_pages_that_the_code_names_exist():
    sources = files(".rs", ".py", ".ts", ".mjs", ".css")
    named = {page for source in sources for page in re.findall(r"\bdocs/[\w/-]+\.md", source.read_text("utf-8"))}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []
