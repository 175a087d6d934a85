"""Searches the admin's notes for passages relevant to a question, by words and by meaning."""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from typing import TypeVar

from bridge.ai.routing.health import ModelState
from bridge.common.i18n import speaking
from bridge.host import Host
from bridge.knowledge.background_update import BRIEF_WAIT_SECONDS, BackgroundUpdate
from bridge.knowledge.index import Index
from bridge.knowledge.index_access import IndexWorker, cache_file
from bridge.knowledge.note_files import LeftOut, Listing, NoteFile
from bridge.knowledge.passages import Passage
from bridge.knowledge.terms import describe_language
from bridge.knowledge.vectors import MAX_EMBEDDED_PASSAGES, Vectors
from bridge.knowledge.watch import stamp_at

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_WHOLE_NOTES_LENGTH = 6000
"""Limit: The total length of the notes, if all of them are to be sent with each question. Longer
notes are searched, and only the matching passages are sent.
"""
MAX_FOUND_NOTES_LENGTH = 2800
"""Limit: The passages of notes that one search finds by words and by meaning together. The best
matches are sent.
"""
MAX_AWAITED_BYTES = 2 * 2**20
"""Limit: The size of the new or changed notes that are indexed while a question waits. If there is
more to index, the question searches only what is already indexed.
"""

_FIRST_BATCH_SIZE = 32
_REFUSALS_IN_A_ROW = 2
_SAMPLE_PASSAGES = 1000
_VECTORS_FILE = "vectors.sqlite3"


class Notes:
    """The notes folder, with its word index and its embeddings.

    The folder is checked at each question, so an edit counts at once and idling costs nothing.
    Much new text is indexed in the background, and questions search what is there meanwhile.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self.folder = host.paths.notes
        self._index: Index | None = None
        self._vectors: Vectors | None = None
        self._worker = IndexWorker()
        self._revision = 0
        """The revision of the index that `_short_notes` and `language` were taken from."""
        self._short_notes: list[Passage] | None = []
        """All the passages, or None if they are too long to send with every question."""
        self._vectors_synced_to: tuple[int, str] | None = None
        """The revision and the embedding model that `_unembedded` was worked out for."""
        self._embedded_files: dict[str, NoteFile] = {}
        """The files as they were when the vectors were last matched with their passages."""
        self._indexer = BackgroundUpdate(host, self._finish_indexing)
        self._full_check = BackgroundUpdate(host, self.update_index)
        self._embedder = BackgroundUpdate(host, self._embed_notes)
        self._questions: dict[asyncio.Task[object], float] = {}
        """The start time of each request in flight for the embedding of a question."""
        self._unembedded: list[tuple[bytes, str]] = []
        self._batch_size = _FIRST_BATCH_SIZE
        self.language = ""
        """The language of the notes, in words for a model."""

    @property
    def are_sent_whole(self) -> bool:
        """Whether the notes are short enough to send with every question, or there are none."""
        return self._short_notes is not None or not self.folder.is_dir()

    @property
    def whole(self) -> list[Passage]:
        """All the notes, if they are short enough to go with every question."""
        return list(self._short_notes) if self._short_notes and self.folder.is_dir() else []

    @property
    def texts_to_embed(self) -> int:
        """The number of chunks that are waiting to be embedded."""
        return len(self._unembedded)

    @property
    def is_indexing(self) -> bool:
        """Whether the word index is behind the files."""
        return bool(self._index and self._index.is_busy)

    @property
    def left_out(self) -> dict[str, LeftOut]:
        """The files that are not used, by name."""
        return self._index.left_out if self._index and self.folder.is_dir() else {}

    def files(self) -> dict[str, str | None]:
        """Return each file's name, with the reason if it is left out."""
        listing = self._index.listing if self._index and self.folder.is_dir() else None
        reasons = {name: file.reason for name, file in self.left_out.items()}
        return dict.fromkeys(sorted(listing.notes if listing else ())) | reasons

    async def update_index(self, *, until_done: bool = False) -> None:
        """Check every file, and index and embed what has changed, in the background if need be."""
        if not self.folder.is_dir():
            return
        with speaking(None):  # The reasons are for admins, in the server's language.
            listing = await asyncio.to_thread(Listing, self.folder)
        await self._use_index(lambda index: index.follow(listing))
        await self._indexer.start_and_wait(until_done=until_done)

    async def take_in_changes(self) -> None:
        """Check the folder for changes as a question does, which is quick however large it is."""
        await self.search("")

    async def search(self, question: str, *, by_meaning: bool = True) -> list[Passage]:
        """Check the folder for changes, and return the passages that match, best first."""
        if not self.folder.is_dir():
            return []
        by_words = await self._search_by_words(question)
        if self._short_notes is not None:
            return by_words
        similar = []
        if question and by_meaning and self._can_search_by_meaning():
            similar = await self._search_by_meaning(question)
        return _within_length_limit(_interleave(similar, by_words))

    async def missing_words(self, words: dict[str, str]) -> dict[str, str]:
        """Return those of the words, keyed by stem, that no note had at the last search."""
        if not words or not self.folder.is_dir():
            return words
        if self.is_indexing:
            return {}

        def find_missing() -> dict[str, str]:
            index = self._index
            if index is None:
                return words
            return {stem: word for stem, word in words.items() if not index.words.has_word(word)}

        return await self._in_thread(find_missing) or {}

    def close(self) -> None:
        with self._worker.lock:
            if self._index:
                self._index.close()
            if self._vectors:
                self._vectors.close()
            self._index = self._vectors = self._vectors_synced_to = None

    def _open_index(self) -> Index:
        """Return the word index, which is opened on first use."""
        if self._index is None:
            self._index = Index(self.folder, partial(cache_file, self._host, "notes.sqlite3"), log)
            self._revision = 0
        return self._index

    async def _use_index(self, use: Callable[[Index], T]) -> T | None:
        """Call `use` with the word index in the worker thread. Return None if that fails."""

        def work() -> T:
            index = self._open_index()
            with speaking(None):  # The index's warnings are for admins, in the server's language.
                result = use(index)
            self._sample_if_changed(index)
            return result

        return await self._in_thread(work)

    async def _search_by_words(self, question: str) -> list[Passage]:
        """Search the word index, after a brief wait if only a little is left to index."""
        search = partial(self._use_index, lambda index: index.search(question))
        found = await search()
        index = self._index
        if index and index.is_busy:
            self._indexer.start()
            if index.bytes_left <= MAX_AWAITED_BYTES or not self._host.is_daemon:
                await self._indexer.start_and_wait()
                found = await search()
        if index and index.listing and index.listing.watch.is_full_check_due:
            self._full_check.start()
        return found or []

    async def _finish_indexing(self) -> None:
        """Index the rest in steps, between which questions are answered, and then embed it."""
        while self.is_indexing:
            await self._in_thread(self._take_step)
        if self._short_notes is None and self._can_search_by_meaning():
            self._embedder.start()

    def _take_step(self) -> None:
        """Index a little more. It blocks, so call it in the worker thread."""
        if index := self._index:
            index.take_step()
            if not index.is_busy:
                self._sample_if_changed(index)

    def _sample_if_changed(self, index: Index) -> None:
        """Work out the notes' language, and whether they are short, if they have changed."""
        if self._revision == index.revision:
            return
        sample = index.first(_SAMPLE_PASSAGES)
        length = sum(len(passage.text) + len("".join(passage.headings[-1:])) for passage in sample)
        is_short = length < MAX_WHOLE_NOTES_LENGTH and len(sample) < _SAMPLE_PASSAGES
        self._revision = index.revision
        self._short_notes = index.drop_outdated(sample) if is_short else None
        self.language = describe_language(" ".join(passage.text for passage in sample))

    def _can_search_by_meaning(self) -> bool:
        """Return True if there is an embedding model, and no request for a question is overdue.

        An overdue request keeps running, to warm the model up or to show that it is down. Other
        questions do not wait for the model meanwhile.
        """
        if not self._host.config.embedding_model:
            return False
        overdue_before = time.monotonic() - BRIEF_WAIT_SECONDS
        return all(started >= overdue_before for started in self._questions.values())

    async def _search_by_meaning(self, question: str) -> list[Passage]:
        """Embed the question and return the nearest passages, or none if that takes too long."""
        if not self._vectors or self._vectors.is_empty:  # There is nothing to compare with yet.
            await self._embedder.start_and_wait()
            if not self._vectors or self._vectors.is_empty:
                return []
        asking = self._host.tasks.start(self._host.ai.embeddings.of([question]))
        self._questions[asking] = time.monotonic()
        asking.add_done_callback(self._questions.pop)
        await asyncio.gather(
            self._embedder.start_and_wait(), asyncio.wait([asking], timeout=BRIEF_WAIT_SECONDS)
        )
        if not (self._vectors and asking.done()):
            return []
        vectors = asking.result()
        if not vectors:
            return []
        return await self._in_thread(partial(self._nearest, vectors[0])) or []

    def _nearest(self, vector: Sequence[float]) -> list[Passage]:
        """Return the nearest passages, except those of a file that has changed or is gone.

        The vectors catch up with a change only after all indexing has ended.
        """
        found = self._vectors.nearest(vector) if self._vectors else []
        files = {passage.file: self._embedded_files[passage.file] for passage in found}
        unchanged = {name for name, file in files.items() if stamp_at(file.path) == file.stamp}
        return [passage for passage in found if passage.file in unchanged]

    async def _embed_notes(self) -> None:
        """Embed the chunks that have no vector yet, a batch at a time.

        It stops at a failure, and the next question resumes it.
        """
        refused = 0
        while model := self._host.config.embedding_model:
            if self.is_indexing:
                return
            if self._vectors_synced_to != (self._revision, model.id):
                if not await self._in_thread(partial(self._sync_vectors, model.id)):
                    return
                continue
            batch = self._unembedded[: self._batch_size]
            if not (self._vectors and batch):
                return
            keys, texts = zip(*batch, strict=True)
            if found := await self._host.ai.embeddings.of(texts):
                if not await self._in_thread(partial(self._vectors.add, keys, found)):
                    return  # Do not pay for more vectors that cannot be stored.
                del self._unembedded[: len(batch)]
                refused = 0
            elif self._host.ai.health.status(model).state is not ModelState.READY:
                return
            elif len(batch) > 1:  # The provider or the budget may allow only a smaller batch.
                self._batch_size = len(batch) // 2
            elif not self._host.ai.embeddings.may_send(model, texts):
                self._batch_size = _FIRST_BATCH_SIZE
                return
            else:
                # This one text may be at fault. Only word search finds it, until the notes change.
                del self._unembedded[0]
                self._batch_size = _FIRST_BATCH_SIZE
                refused += 1
                if refused == _REFUSALS_IN_A_ROW:
                    return

    def _sync_vectors(self, model: str) -> bool:
        """Drop outdated vectors and list the chunks to embed.

        Return False if the index is behind the files, since vectors that it lacks would be lost.
        """
        if not (self._index and self._index.listing) or self._index.is_busy:
            return False
        self._vectors = self._vectors or Vectors(cache_file(self._host, _VECTORS_FILE))
        passages = self._index.first(MAX_EMBEDDED_PASSAGES)
        self._embedded_files = self._index.listing.notes
        self._unembedded = self._vectors.set_passages(model, passages)
        self._vectors_synced_to = (self._revision, model)
        self._batch_size = _FIRST_BATCH_SIZE
        return True

    async def _in_thread(self, work: Callable[[], T]) -> T | None:
        """Run work on the indexes in the worker thread. Log a failure, and return None for it."""

        def guarded() -> T | None:
            try:
                return work()
            except (OSError, sqlite3.Error) as error:
                log.warning(
                    "Cannot search the notes in %s: %s. Check that the disk has free space.",
                    self.folder,
                    error,
                )
                if type(error) is sqlite3.DatabaseError:
                    # The word index rebuilds itself, so the damage must be in the vectors.
                    self.close()
                    with contextlib.suppress(OSError):
                        cache_file(self._host, _VECTORS_FILE).unlink()
            return None

        return await self._worker.run(guarded)


def _interleave(first: list[Passage], second: list[Passage]) -> list[Passage]:
    """Merge two rankings by taking from each in turn, without duplicates."""
    merged: list[Passage] = []
    for pair in zip_longest(first, second):
        merged += [passage for passage in pair if passage is not None]
    return list(dict.fromkeys(merged))


def _within_length_limit(passages: list[Passage]) -> list[Passage]:
    """Return as many of the first passages as fit in MAX_FOUND_NOTES_LENGTH."""
    length = 0
    for count, passage in enumerate(passages):
        length += len(passage.place) + len(passage.text)
        if length > MAX_FOUND_NOTES_LENGTH:
            return passages[:count]
    return passages
