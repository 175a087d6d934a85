"""Finds the passages of the admin's files that bear on a question, by words and by meaning."""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections.abc import Callable
from functools import partial
from itertools import accumulate, chain, zip_longest
from typing import TypeVar

from bridge.ai.routing.health import ModelState
from bridge.common.i18n import speaking
from bridge.host import Host
from bridge.knowledge.index import Index
from bridge.knowledge.passages import Passage
from bridge.knowledge.terms import language_of
from bridge.knowledge.upkeep import PATIENCE_SECONDS, Upkeep, Worker, cache_file
from bridge.knowledge.vectors import MAX_EMBEDDED_PASSAGES, Vectors

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_WHOLE_NOTES_LENGTH = 6000
MAX_FOUND_NOTES_LENGTH = 2800

_FIRST_BATCH_SIZE = 32
_REFUSALS_IN_A_ROW = 2
_SAMPLE_PASSAGES = 1000
_VECTORS = "vectors.sqlite3"


class Notes:
    """The folder is checked at each question: an edit counts at once, and idling is free."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.folder = host.paths.notes
        self._index: Index | None = None
        self._vectors: Vectors | None = None
        self._worker = Worker()
        self._edition = 0
        self._whole: list[Passage] | None = []
        self._followed: tuple[int, str] | None = None
        self._embedding = Upkeep(host, self._embed_notes)
        self._questions: dict[asyncio.Task[object], float] = {}
        self._unembedded: list[tuple[bytes, str]] = []
        self._batch_size = _FIRST_BATCH_SIZE
        self.language = ""

    @property
    def are_sent_whole(self) -> bool:
        return self._whole is not None or not self.folder.is_dir()

    @property
    def whole(self) -> list[Passage]:
        """All the notes, if they are short enough to go with every question."""
        return [*(self._whole or ())] if self.folder.is_dir() else []

    @property
    def texts_to_embed(self) -> int:
        return len(self._unembedded)

    def files(self) -> dict[str, str | None]:
        return self._index.files() if self._index and self.folder.is_dir() else {}

    async def search(self, question: str) -> list[Passage]:
        """Return the passages that match, best first."""
        if not self.folder.is_dir():
            return []
        by_words = await self._in_thread(partial(self._search, question)) or []
        if self._whole is not None:
            return by_words
        by_meaning = await self._by_meaning(question) if self._host.config.embedding_model else []
        joined = filter(None, chain.from_iterable(zip_longest(by_meaning, by_words)))
        found = list(dict.fromkeys(joined))
        lengths = accumulate(len(passage.place) + len(passage.text) for passage in found)
        return found[: sum(length <= MAX_FOUND_NOTES_LENGTH for length in lengths)]

    async def lacking(self, words: dict[str, str]) -> dict[str, str]:
        """Return those that are in no note, as of the last search."""

        def find() -> dict[str, str]:
            index = self._index
            return {stem: w for stem, w in words.items() if not (index and index.words.knows(w))}

        return await self._in_thread(find) or {} if words and self.folder.is_dir() else words

    def close(self) -> None:
        with self._worker.in_use:
            if self._index:
                self._index.close()
            if self._vectors:
                self._vectors.close()
            self._index = self._vectors = self._followed = None

    def _search(self, question: str) -> list[Passage]:
        if self._index is None:
            self._index = Index(self.folder, partial(cache_file, self._host, "notes.sqlite3"), log)
            self._edition = 0
        with speaking(None):  # What it finds wrong is for admins.
            found = self._index.search(question)
        if self._edition != self._index.edition:
            first = self._index.words.first(_SAMPLE_PASSAGES)
            length = sum(
                len(passage.text) + len("".join(passage.headings[-1:])) for passage in first
            )
            is_short = length < MAX_WHOLE_NOTES_LENGTH and len(first) < _SAMPLE_PASSAGES
            self._edition, self._whole = self._index.edition, first if is_short else None
            self.language = language_of(" ".join(passage.text for passage in first))
        return found

    async def _by_meaning(self, question: str) -> list[Passage]:
        # One that is late runs on, to warm the model or to show it down. Nobody else waits.
        late = time.monotonic() - PATIENCE_SECONDS
        if min(self._questions.values(), default=late) < late:
            return []
        if not question:
            self._embedding.start()
            return []
        if not self._vectors or self._vectors.is_empty:  # Nothing to compare it with, so far.
            await self._embedding.catch_up()
            if not self._vectors or self._vectors.is_empty:
                return []
        asking = self._host.tasks.start(self._host.ai.embeddings.of([question]))
        self._questions[asking] = time.monotonic()
        asking.add_done_callback(self._questions.pop)
        await asyncio.gather(
            self._embedding.catch_up(), asyncio.wait([asking], timeout=PATIENCE_SECONDS)
        )
        if not (self._vectors and asking.done() and (vectors := asking.result())):
            return []
        return await self._in_thread(partial(self._vectors.nearest, vectors[0])) or []

    async def _embed_notes(self) -> None:
        """It stops at a failure, and the next question starts it where it left off."""
        refused = 0
        while model := self._host.config.embedding_model:
            if self._followed != (self._edition, model.id):
                if not await self._in_thread(partial(self._follow, model.id)):
                    return
                continue
            if not (self._vectors and (batch := self._unembedded[: self._batch_size])):
                return
            keys, texts = zip(*batch, strict=True)
            if found := await self._host.ai.embeddings.of(texts):
                if not await self._in_thread(partial(self._vectors.add, keys, found)):
                    return  # What cannot be kept is not worth buying.
                del self._unembedded[: len(batch)]
                refused = 0
            elif self._host.ai.health.status(model).state is not ModelState.READY:
                return
            elif len(batch) > 1:  # Some providers take fewer at once, and so may the budget.
                self._batch_size = len(batch) // 2
            elif not self._host.ai.embeddings.may_send(model, texts):
                self._batch_size = _FIRST_BATCH_SIZE
                return
            else:  # It may be this one text. It is left to word search, until the notes change.
                del self._unembedded[0]
                self._batch_size, refused = _FIRST_BATCH_SIZE, refused + 1
                if refused == _REFUSALS_IN_A_ROW:
                    return

    def _follow(self, model: str) -> bool:
        if not self._index:
            return False
        self._vectors = self._vectors or Vectors(cache_file(self._host, _VECTORS))
        passages = self._index.words.first(MAX_EMBEDDED_PASSAGES)
        self._unembedded = self._vectors.follow(model, passages)
        self._followed, self._batch_size = (self._edition, model), _FIRST_BATCH_SIZE
        return True

    async def _in_thread(self, work: Callable[[], T]) -> T | None:
        def guarded() -> T | None:
            try:
                return work()
            except (OSError, sqlite3.Error) as error:
                log.warning(
                    "Cannot search %s: %s. Check the disk's free space.", self.folder, error
                )
                if type(error) is sqlite3.DatabaseError:  # The word index mends itself.
                    self.close()
                    with contextlib.suppress(OSError):
                        cache_file(self._host, _VECTORS).unlink()
            return None

        return await self._worker.run(guarded)
