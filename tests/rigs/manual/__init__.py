"""Generates the manual's reference tables from the code, so that they cannot go out of date.

A page marks a generated part like this:

    <!-- generated: settings triggers -->
    <!-- end -->

The first word names a module of this package. Its `render` function gets the other words, and
returns the Markdown that goes between the two marks.
"""

import importlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tests.harness import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
GENERATED_PART = re.compile(r"(?s)<!-- generated: (.+?) -->\n(.*?)<!-- end -->")


def regenerate(page: Path) -> str:
    """Return the page's text, with each generated part brought up to date."""

    def render_part(part: re.Match[str]) -> str:
        module, *arguments = part[1].split()
        text = importlib.import_module(f"{__name__}.{module}").render(*arguments)
        return f"<!-- generated: {part[1]} -->\n\n{text.strip()}\n\n<!-- end -->"

    return GENERATED_PART.sub(render_part, page.read_text("utf-8"))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a Markdown table. The cells are Markdown, and may hold line breaks, `|` and `<`."""
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(map(_cell, line)) + " |\n" for line in lines)


def _cell(text: str) -> str:
    text = " ".join(text.split()).replace("|", r"\|")
    # Outside backticks, <name> would be hidden as an unknown HTML tag.
    return re.sub(r"(`[^`]*`)|<", lambda found: found[1] or "&lt;", text)


def code_blocks(page: Path, language: str) -> list[str]:
    """Return the page's fenced examples in one language, in order, for a test to run."""
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))
