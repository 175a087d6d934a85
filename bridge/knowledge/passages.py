"""Cuts a Markdown or text file into passages, each under its headings."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from bridge.common.i18n import _

PASSAGE_LENGTH = 700
"""Limit: One passage of a note or a guide book. Longer text is split into several passages."""

# Past this length, a section is also cut at fixed points, which are about this far apart.
_LONG_SECTION_LENGTH = 50 * PASSAGE_LENGTH
_FIXED_POINT_SPACING = 15 * PASSAGE_LENGTH

# A heading's space may be a no-break one, or a Japanese keyboard's full-width one.
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.{0,200})")
# A line that is too long by itself is cut after a sentence, else after a word, else anywhere.
_PIECE = re.compile(
    rf".{{1,{PASSAGE_LENGTH}}}$|.{{100,{PASSAGE_LENGTH - 2}}}(?:[.!?] |[。！？])"
    rf"|.{{100,{PASSAGE_LENGTH - 1}}} |.{{{PASSAGE_LENGTH}}}"
)


class Passage(NamedTuple):
    """A short piece of a source, which is the unit that is searched and sent to a model."""

    file: str
    headings: tuple[str, ...]
    text: str

    @property
    def source(self) -> str:
        """The file and the last heading, as shown to a player.

        A source that is not a file, such as "Recipes", is translated.
        """
        return f"{_(self.file)} ({self.headings[-1]})" if self.headings else _(self.file)

    @property
    def place(self) -> str:
        """The file and all the headings, so that "Survival > PvP" differs from "Arena > PvP"."""
        return f"{self.file} ({' > '.join(self.headings)})" if self.headings else self.file


def split(file: str, text: str) -> Iterator[Passage]:
    """Yield the passages of a file's text, each of up to PASSAGE_LENGTH characters."""
    for headings, lines in _sections(text):
        pending = ""
        section_length = 0
        for paragraph in re.split(r"\n{2,}", "\n".join(lines).strip()):
            is_short = len(paragraph) <= PASSAGE_LENGTH
            pieces = [paragraph] if is_short else _cut_paragraph(paragraph)
            for piece in pieces:
                section_length += len(piece)
                is_full = len(pending) + len(piece) >= PASSAGE_LENGTH
                is_long = section_length > _LONG_SECTION_LENGTH
                if pending and (is_full or (is_long and _is_fixed_point(piece))):
                    yield Passage(file, headings, pending)
                    pending = ""
                pending = f"{pending}\n{piece}".strip()
        if pending:
            yield Passage(file, headings, pending)


def _is_fixed_point(piece: str) -> bool:
    """Return True if a passage must start with this piece, which depends on its text alone.

    An edit then moves the cuts only up to the next such piece, and the rest is not indexed again.
    """
    digest = hashlib.blake2b(piece.encode(), digest_size=4).digest()
    return int.from_bytes(digest) % _FIXED_POINT_SPACING < len(piece)


def _cut_paragraph(paragraph: str) -> list[str]:
    """Cut a long paragraph into its lines, and each long line into pieces that fit a passage."""
    return [piece for line in paragraph.split("\n") for piece in _PIECE.findall(line)]


def _sections(text: str) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """Yield each section of Markdown as its headings, outermost first, and its lines.

    A heading with nothing under it, such as "# No griefing", is also the text of its section.
    """
    titles: dict[int, str] = {}  # The headings above the current line, by level.
    lines: list[str] = []
    is_in_code = False
    for line in map(str.rstrip, text.splitlines()):
        if line.lstrip().startswith("```"):
            is_in_code = not is_in_code
        heading = None if is_in_code else _HEADING.fullmatch(line)
        if not heading:
            lines.append(line)
            continue
        level = len(heading[1])
        previous_level = max(titles, default=0)
        if not any(lines) and level <= previous_level:
            lines = [titles[previous_level]]
        yield tuple(titles.values()), lines
        titles = {depth: title for depth, title in titles.items() if depth < level}
        titles[level] = heading[2].strip("# \t")
        lines = []
    if not any(lines):
        lines = list(titles.values())[-1:]
    yield tuple(titles.values()), lines
