"""What was looked up for one question."""

import re
import unicodedata
from dataclasses import dataclass, field

from bridge.ai.tools import Tool
from bridge.common.i18n import _
from bridge.knowledge.passages import Passage
from bridge.knowledge.terms import Terms
from bridge.text.spans import Span

MOST_SOURCES = 3

_PREFACE = "Facts about this server follow. Where they bear on the question, answer from them."
_GRID = " Name a recipe's ingredients, but not their places: the player is shown those."
_QUESTION = "The player's message:"
_VALUES = "In your instructions, for this message:"
_SCRIPTED = "Scripts on this server may have changed these recipes."
_ANSWER_SAMPLE = 2000
_TELLING = re.compile(r"\d[\d.,]*\d|\d|(?<![\w/])/[a-z]+")  # These outlive a translation.
# Each heading by its words alone, so that other spaces, marks or capitals do not hide it.
_HEADING = re.compile(
    "|".join(
        r"[\W_]{0,5}".join(re.findall(r"\w+", heading)) + end
        for heading, end in (
            *((sentence, r"\.?") for sentence in _PREFACE.split(". ")),
            (_QUESTION, r"[\W_]{0,5}:"),
            (_VALUES, ":?"),
        )
    ),
    re.IGNORECASE,
)
# A passage's place in brackets: a note's file, the recipes, or any source with its headings.
_LABEL = re.compile(
    r"(?i)\[(?=[^\[\]\n]{1,300}+\])"
    r"(?:[^\]]*\.(?:md|markdown|txt)\b|\s*recipes\s*\]|[^\](]+ \([^\]]+\)\])"
)


@dataclass
class Facts:
    question: str = ""
    overview: list[str] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    """The best matches come first. What a tool finds is added."""
    tools: list[Tool] = field(default_factory=list)
    """For a model that can look up more."""
    grid: list[Span] = field(default_factory=list)
    grid_source: str = ""
    may_be_scripted: bool = False
    lacking: dict[str, str] = field(default_factory=dict)
    """The question's words that no note has, by their stems."""
    shared_overview: list[str] = field(default_factory=list)
    shared_passages: list[Passage] = field(default_factory=list)
    """These two hold the part of `overview` and `passages` that goes with every question."""

    @property
    def prompt(self) -> str:
        """All the facts, to go after a system prompt."""
        return _paragraphs(self.shared_prompt, self._own_prompt)

    @property
    def shared_prompt(self) -> str:
        """The facts that are the same for every question, which a model can cache."""
        notes = _paragraphs(_PREFACE, as_notes(self.shared_passages))
        return _paragraphs("\n".join(self.shared_overview), notes if self.shared_passages else "")

    def with_question(self, question: str, values: str = "") -> str:
        """Return the last message: the values of placeholders, the other facts, and the question.

        They do not go at the end of the system prompt, because many chat templates put the tools
        after that, and a change there would take the tools and the history out of the cache.
        """
        context = _paragraphs(values and f"{_VALUES}\n{values}", self._own_prompt)
        question = without_headings(question)
        return f"{context}\n\n{_QUESTION}\n{question}" if context else question

    @property
    def optional_text(self) -> list[str]:
        """The passages as the prompt has them, with those most useful for the question first."""
        return [as_notes([passage]) for passage in self.passages]

    @property
    def _own_prompt(self) -> str:
        shared = set(self.shared_passages)
        own = [passage for passage in self.passages if passage not in shared]
        return _paragraphs(
            "\n".join(line for line in self.overview if line not in self.shared_overview),
            _PREFACE + _GRID * bool(self.grid and not self.grid_source) if own else "",
            as_notes(own),
            _SCRIPTED if self.may_be_scripted else "",
        )

    def footer(self, answer: str) -> list[Span]:
        """To go after the answer: the grid, a warning about scripts, and the sources."""
        lines = []
        if self.may_be_scripted:
            lines.append(_("This server's scripts may have changed recipes. Check in the game."))
        if sources := self.sources(answer):
            lines.append(_("Sources checked: {sources}", sources=", ".join(sources)))
        grid = self.grid if self.grid_source in ("", *sources) else []
        return grid + [Span(f"\n{line}", "gray") for line in lines]

    def not_found(self, answer: str) -> dict[str, str]:
        """There are none if the answer drew on a source, which may have put it in other words."""
        if not self.lacking or self.sources(answer):
            return {}
        found = " ".join([*self.overview, *(f"{p.place} {p.text}" for p in self.passages)])
        known = Terms().words(found)
        return {stem: word for stem, word in self.lacking.items() if stem not in known}

    def sources(self, answer: str) -> list[str]:
        """Name the passages that the answer repeats something of, which the question did not."""
        if not self.passages:
            return []

        def marks(text: str) -> set[str]:
            return {*terms.of(text), *(f"={found}" for found in _TELLING.findall(text))}

        terms, echoes = Terms(), dict[str, int]()
        asked = marks(self.question)
        told = marks(answer[:_ANSWER_SAMPLE]) - asked
        for passage in self.passages:
            echo = len(told & marks(passage.text))
            if echo >= max(1, min(4, len(told) / 5)):
                on_topic = len(asked & marks(" ".join([*passage.headings, passage.text])))
                echoes[passage.source] = max(echo + on_topic, echoes.get(passage.source, 0))
        best = sorted(echoes, key=lambda source: -echoes[source])[:MOST_SOURCES]
        return [source for source in best if echoes[source] * 3 >= echoes[best[0]] * 2]


def without_headings(text: str) -> str:
    """Return a player's text without the headings and labels that would make it look like facts.

    Text that has none is returned as it was typed.
    """
    letters = unicodedata.normalize("NFKC", text)
    plain = "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")
    if not (_HEADING.search(plain) or _LABEL.search(plain)):
        return text
    # What replaces a heading has a word in it, so that the words around it cannot form another.
    return _HEADING.sub("(removed)", plain).translate(str.maketrans("[]", "()"))


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def as_notes(passages: list[Passage]) -> str:
    return "\n\n".join(f"[{passage.place}]\n{passage.text}" for passage in passages)
