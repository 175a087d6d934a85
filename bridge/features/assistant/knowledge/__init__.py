"""Finds the passages of the admin's files that bear on a question."""

import asyncio
import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from bridge import Bridge, Reply, Sender, Span, Tool
from bridge.common.i18n import _
from bridge.features.assistant.knowledge.index import Index
from bridge.features.assistant.knowledge.passages import Passage as Passage
from bridge.features.assistant.knowledge.terms import Terms

_INDEX = "knowledge-1.sqlite3"
_FILES_SHOWN = 50
_ANSWER_SAMPLE = 2000
_TOO_FEW_TO_TELL = 6


@dataclass
class _Query:
    keywords: str


def as_notes(passages: list[Passage]) -> str:
    return "\n\n".join(f"[{passage.source}]\n{passage.text}" for passage in passages)


class Knowledge:
    """The folder is checked at each question: an edit counts at once, and idling is free."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._folder = bridge.config_folder / "aidbwapi_knowledge"
        self._index: Index | None = None
        self._searching = asyncio.Lock()

    async def search(self, question: str) -> list[Passage]:
        if not self._folder.is_dir():
            return []
        async with self._searching:
            with self._bridge.unhurried():  # The first search of many megabytes takes seconds.
                return await asyncio.to_thread(self._search, question)

    async def search_in_context(self, question: str, question_before: str) -> list[Passage]:
        """A bare follow-up, such as "for how long?", is about what was asked before it."""
        found = await self.search(question)
        if found or not (self._index and question_before and question.endswith(("?", "？"))):
            return found
        return await self.search(question_before) if len(set(Terms().of(question))) <= 1 else []

    def close(self) -> None:
        """A question that is still out opens the index again."""
        if self._index and not self._searching.locked():
            self._index.close()
            self._index = None

    async def list_files(self, sender: Sender) -> Reply:
        await self.search("")  # Brings the index up to date.
        files = self._index.files() if self._index and self._folder.is_dir() else {}
        data = [{"name": name, "problem": problem} for name, problem in files.items()]
        heading = _("Files in {folder}: {number}", folder=self._folder, number=len(files))
        return Reply.ok(heading, data=data).lines(
            [Span(_("{name} is left out: {problem}.", name=name, problem=problem), "red")]
            if problem
            else [Span(name, "yellow")]
            for name, problem in sorted(files.items(), key=lambda file: not file[1])[:_FILES_SHOWN]
        )

    def tools(self, sent: list[Passage]) -> list[Tool]:
        """Players seldom use the admin's words, but a model can guess them. Adds to `sent`."""

        async def search(query: _Query) -> str:
            found = await self.search(query.keywords)
            sent.extend(found)
            return as_notes(found) or "Nothing found. Try other words."

        about = "Search this server's rules and guides, in other words than the player's."
        return [Tool("search_server_notes", about, search, _Query)] if self._folder.is_dir() else []

    def sources(self, sent: list[Passage], question: str, answer: str) -> list[str]:
        """Name what was sent, except what matched by chance and was plainly not used."""
        if not sent:
            return []
        terms = Terms()
        asked = set(terms.of(question))
        told = set(terms.of(answer[:_ANSWER_SAMPLE])) - asked

        def may_have_been_used(passage: Passage) -> bool:
            own = set(terms.of(" ".join([*passage.headings, passage.text])))
            is_on_topic = len(asked & own) * 2 >= len(asked)
            is_echoed = len(told & own) >= min(4, len(told) / 5)
            return is_on_topic or is_echoed or len(told) < _TOO_FEW_TO_TELL

        return list(dict.fromkeys(p.source for p in sent if may_have_been_used(p)))

    def _index_file(self) -> Path:
        path = self._bridge.private_file(_INDEX)
        if not os.access(path, os.R_OK | os.W_OK):  # Another account made it.
            path.unlink()
        return self._bridge.private_file(_INDEX)

    def _search(self, question: str) -> list[Passage]:
        from bridge.features.assistant.knowledge.index import (
            Index,  # Most servers never need a stemmer.
        )

        try:
            if self._index is None:
                self._index = Index(self._folder, self._index_file, self._bridge.log)
            return self._index.search(question)
        except (OSError, sqlite3.Error) as error:
            self._bridge.log.warning(
                "Cannot search %s: %s. Check the disk's free space.", self._folder, error
            )
            return []
