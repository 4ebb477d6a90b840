"""The manual's pages, parsed."""

import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")]
PAGES += sorted((ROOT / "docs").rglob("*.md"))
RUN, NOT_RUN = ("sh", "python"), "console"


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page, *languages):
    """The language and text of each fenced block in one of those languages, or else in any."""
    found = [(token.info, token.content) for token in tokens(page) if token.type == "fence"]
    return [block for block in found if block[0] in languages or not languages]


def inline(page, *kinds):
    return [
        child for token in tokens(page) for child in token.children or () if child.type in kinds
    ]


def commands(text):
    """The words of each command in a block."""
    lines = text.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]
