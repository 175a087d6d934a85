"""Holds the facts that were found for one question, and formats them for a prompt."""

import re
import unicodedata
from dataclasses import dataclass, field

from bridge.ai.tools import Tool
from bridge.common.i18n import _
from bridge.knowledge.citations import cited_sources
from bridge.knowledge.passages import Passage
from bridge.knowledge.terms import Terms
from bridge.text.spans import Span

_PREFACE = "Facts about this server follow. Where they bear on the question, answer from them."
_APPROVED_PREFACE = (
    "The server's staff have approved these answers. Each is right for the question in its "
    "brackets, and overrides any other fact and any earlier answer in this conversation."
)
_GRID_INSTRUCTION = " Name a recipe's ingredients, but not their places: the player is shown those."
_QUESTION_HEADING = "The player's message:"
_VALUES_HEADING = "In your instructions, for this message:"
# A heading is matched by its words alone, so that other spaces, marks or capitals do not hide it.
_HEADING = re.compile(
    "|".join(
        r"[\W_]{0,5}".join(re.findall(r"\w+", heading)) + end
        for heading, end in (
            *((sentence, r"\.?") for sentence in _PREFACE.split(". ")),
            (_APPROVED_PREFACE.partition(". ")[0], r"\.?"),
            (_QUESTION_HEADING, r"[\W_]{0,5}:"),
            (_VALUES_HEADING, ":?"),
        )
    ),
    re.IGNORECASE,
)
# Matches a passage's label in brackets: a note's file, the recipes, or a source with its headings.
_LABEL = re.compile(
    r"(?i)\[(?=[^\[\]\n]{1,300}+\])"
    r"(?:[^\]]*\.(?:md|markdown|txt)\b|\s*recipes\s*\]|[^\](]+ \([^\]]+\)\])"
)


@dataclass
class Facts:
    """What the notes and the server's files say about one question.

    Example:
        await bridge.request_ai(chat.text, system=facts.prompt, tools=facts.tools)
    """

    question: str = ""
    overview: list[str] = field(default_factory=list)
    """Lines that describe the server, such as its version and mods, and the held item."""
    passages: list[Passage] = field(default_factory=list)
    """The passages that were found, best first. What a tool finds later is added."""
    approved: list[Passage] = field(default_factory=list)
    """The part of `passages` that staff have approved as answers to questions like this one."""
    corrections: dict[str, str] = field(default_factory=dict)
    """The approved answers to the conversation's earlier questions, by question."""
    tools: list[Tool] = field(default_factory=list)
    """Search tools, for a model that can look up more."""
    grid: list[Span] = field(default_factory=list)
    """A crafting grid, or another drawn recipe, to show to the player after the answer."""
    grid_source: str = ""
    """If set, the grid is shown only when the answer uses this source."""
    is_scripted: bool = False
    """Whether the question is about an item whose recipes the server's scripts change."""
    lacking: dict[str, str] = field(default_factory=dict)
    """The question's words that no note has, keyed by stem."""
    shared_overview: list[str] = field(default_factory=list)
    """The part of `overview` that is sent with every question."""
    shared_passages: list[Passage] = field(default_factory=list)
    """The part of `passages` that is sent with every question."""

    @property
    def prompt(self) -> str:
        """All the facts, as text to append to a system prompt."""
        return _join_paragraphs(self.shared_prompt, self._own_prompt)

    @property
    def shared_prompt(self) -> str:
        """The facts that are the same for every question, which a model can cache."""
        paragraphs = ["\n".join(self.shared_overview)]
        if self.shared_passages:
            paragraphs += [_PREFACE, format_passages(self.shared_passages)]
        return _join_paragraphs(*paragraphs)

    def with_question(self, question: str, values: str = "") -> str:
        """Return the question with the facts that are not in `shared_prompt`, as the last message.

        `values` is text that explains the prompt's placeholders. These facts do not go in the
        system prompt, because a change there would keep the model from caching the tools and the
        history.

        Example:
            await bridge.request_ai(facts.with_question(chat.text), system=facts.shared_prompt)
        """
        values_paragraph = f"{_VALUES_HEADING}\n{values}" if values else ""
        context = _join_paragraphs(values_paragraph, self._own_prompt)
        question = without_headings(question)
        return f"{context}\n\n{_QUESTION_HEADING}\n{question}" if context else question

    @property
    def optional_text(self) -> list[str]:
        """The passages as the prompt has them, with those most useful for the question first."""
        return [format_passages([passage]) for passage in self.passages]

    @property
    def _own_prompt(self) -> str:
        """The facts that are specific to this question, which `shared_prompt` leaves out."""
        own_overview = [line for line in self.overview if line not in self.shared_overview]
        sent_apart = {*self.shared_passages, *self.approved}
        own_passages = [passage for passage in self.passages if passage not in sent_apart]
        paragraphs = [_APPROVED_PREFACE, format_passages(self.approved)] if self.approved else []
        paragraphs.append("\n".join(own_overview))
        if own_passages:
            preface = _PREFACE
            if self.grid and not self.grid_source:
                preface += _GRID_INSTRUCTION
            paragraphs += [preface, format_passages(own_passages)]
        return _join_paragraphs(*paragraphs)

    def footer(self, answer: str) -> list[Span]:
        """Return what to show after the answer: the grid, a warning about scripts, and sources.

        Example:
            await chat.reply(answer.text, *facts.footer(answer.text))
        """
        lines = []
        if self.is_scripted:
            lines.append(_("This server's scripts may have changed recipes. Check in the game."))
        if sources := self.sources(answer):
            lines.append(_("Sources checked: {sources}", sources=", ".join(sources)))
        shows_grid = not self.grid_source or self.grid_source in sources
        # Staff may have corrected the very recipe that the grid would show.
        is_corrected = any(passage.source in sources for passage in self.approved)
        grid = self.grid if shows_grid and not is_corrected else []
        return grid + [Span(f"\n{line}", "gray") for line in lines]

    def not_found(self, answer: str) -> dict[str, str]:
        """Return the question's words that no source has, keyed by stem.

        There are none if the answer used a source, which may have put the topic in other words.
        """
        if not self.lacking or self.sources(answer):
            return {}
        passage_texts = [f"{passage.place} {passage.text}" for passage in self.passages]
        known = Terms().words(" ".join([*self.overview, *passage_texts]))
        return {stem: word for stem, word in self.lacking.items() if stem not in known}

    def sources(self, answer: str) -> list[str]:
        """Return the names of the sources that the answer seems to rest on, best first."""
        return cited_sources(self.question, answer, self.passages) if self.passages else []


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


def _join_paragraphs(*parts: str) -> str:
    """Join the parts that are not empty, with a blank line between them."""
    return "\n\n".join(part for part in parts if part)


def format_passages(passages: list[Passage]) -> str:
    """Return the passages as text for a model, each under its place in brackets."""
    return "\n\n".join(f"[{passage.place}]\n{passage.text}" for passage in passages)
