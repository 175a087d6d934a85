"""Cuts a Markdown or text file into passages, each under its headings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bridge.common.i18n import _

PASSAGE_LENGTH = 700

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.{0,200})")
# A line that is too long by itself is cut after a sentence, else after a word, else anywhere.
_PIECE = re.compile(
    rf".{{1,{PASSAGE_LENGTH}}}$|.{{100,{PASSAGE_LENGTH - 2}}}(?:[.!?] |[。！？])"
    rf"|.{{100,{PASSAGE_LENGTH - 1}}} |.{{{PASSAGE_LENGTH}}}"
)


class Passage(NamedTuple):
    file: str
    headings: tuple[str, ...]
    text: str

    @property
    def source(self) -> str:
        """As a player is shown it. One that is no file, such as "Recipes", has a translation."""
        return f"{_(self.file)} ({self.headings[-1]})" if self.headings else _(self.file)

    @property
    def place(self) -> str:
        """With every heading that it is under: "Survival > PvP" is not "Arena > PvP"."""
        return f"{self.file} ({' > '.join(self.headings)})" if self.headings else self.file


def split(file: str, text: str) -> Iterator[Passage]:
    for headings, lines in _sections(text):
        kept = ""
        for paragraph in re.split(r"\n{2,}", "\n".join(lines).strip()):
            is_short = len(paragraph) <= PASSAGE_LENGTH
            pieces = [paragraph] if is_short else _pieces(paragraph)
            for piece in pieces:
                if kept and len(kept) + len(piece) >= PASSAGE_LENGTH:
                    yield Passage(file, headings, kept)
                    kept = ""
                kept = f"{kept}\n{piece}".strip()
        if kept:
            yield Passage(file, headings, kept)


def _pieces(paragraph: str) -> list[str]:
    return [piece for line in paragraph.split("\n") for piece in _PIECE.findall(line)]


def _sections(text: str) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    path: dict[int, str] = {}
    lines: list[str] = []
    is_code = False
    for line in map(str.rstrip, text.splitlines()):
        is_code ^= line.lstrip().startswith("```")
        if is_code or not (heading := _HEADING.fullmatch(line)):
            lines.append(line)
            continue
        level = len(heading[1])
        # A heading with nothing under it says something by itself: "# No griefing".
        is_bare = not any(lines) and level <= max(path, default=0)
        yield tuple(path.values()), [path[max(path)]] if is_bare else lines
        path = {depth: title for depth, title in path.items() if depth < level}
        path[level], lines = heading[2].strip("# \t"), []
    yield tuple(path.values()), lines if any(lines) else list(path.values())[-1:]
