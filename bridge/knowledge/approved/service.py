"""Keeps the approved answers in step with their file, and changes that file for commands."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from bridge.common.errors import DeniedError, InvalidError
from bridge.common.i18n import _, speaking
from bridge.common.secrets import scrub
from bridge.knowledge.approved.file import NEW_FILE, AnswersFile, ApprovedAnswer, tidied
from bridge.knowledge.approved.matching import Matcher
from bridge.knowledge.index_access import IndexWorker
from bridge.knowledge.note_files import (
    ANSWERS_FILE,
    is_ordinary_note,
    read_note,
    why_unreadable,
    write_note,
)
from bridge.knowledge.watch import stamp_at
from bridge.text.spans import safe_to_show, shorten

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_ANSWERS_FILE_BYTES = 2**20
"""Limit: The size of the file of approved answers. `ai teach` refuses to add more, and a larger
file is skipped with a warning.
"""


def checked_answer(question: str, answer: str) -> ApprovedAnswer:
    """Return an answer as it would be saved, or raise InvalidError."""
    if any(scrub(text) != text for text in (question, answer)):
        raise InvalidError(
            "the text contains an API key or a password, which players must not see. Delete it "
            "from the text"
        )
    approved = tidied(safe_to_show(question), safe_to_show("\n".join(answer.splitlines())))
    if problem := approved.problem:
        raise InvalidError(problem)
    return approved


class ApprovedAnswers:
    """The answers that staff have approved.

    The file is checked at each use, so a hand edit counts at once. Without it, nothing is loaded.
    """

    def __init__(self, notes_folder: Path) -> None:
        self.path = notes_folder / ANSWERS_FILE
        self.problem: str | None = None
        """What was wrong with the file at the last use. Its other answers still count."""
        self._worker = IndexWorker()
        self._stamp: str | None = None
        self._file = AnswersFile("")
        self._matcher = Matcher([])

    @property
    def has_file(self) -> bool:
        """Whether there is a file of approved answers."""
        return bool(stamp_at(str(self.path)))

    async def all(self) -> list[ApprovedAnswer]:
        """Return every answer, in the file's order."""
        return await self._use(lambda: self._file.answers)

    async def same(self, question: str) -> ApprovedAnswer | None:
        """Return the answer that was approved for this question, in any spelling."""
        return await self._use(lambda: self._matcher.same(question)) if self.has_file else None

    async def similar(self, question: str) -> list[ApprovedAnswer]:
        """Return the answers to this question and to those like it, best first."""
        return await self._use(lambda: self._matcher.similar(question)) if self.has_file else []

    async def missing_words(self, words: dict[str, str]) -> dict[str, str]:
        """Return those of the words, keyed by stem, that no approved question or answer has."""

        def find_missing() -> dict[str, str]:
            return {stem: word for stem, word in words.items() if not self._matcher.has_word(word)}

        return await self._use(find_missing) if words and self.has_file else words

    async def teach(self, approved: ApprovedAnswer) -> ApprovedAnswer | None:
        """Save an answer, and return the one that it replaces. Raises BridgeError.

        A question that seems to be a typo of another replaces nothing, since it may be no typo.
        """

        def change() -> ApprovedAnswer | None:
            self._check_may_change()
            old = self._matcher.equal(approved.question)
            text = self._file.edited(old, approved)
            # Each line break is counted twice, since Windows writes it as two bytes.
            if len(text.encode()) + text.count("\n") > MAX_ANSWERS_FILE_BYTES:
                raise InvalidError(_too_large())
            self._write(text)
            return old[-1] if old else None

        return await self._use(change, is_change=True)

    async def remove(self, question: str) -> ApprovedAnswer:
        """Remove the answer to a question, and return it. Raises BridgeError."""

        def change() -> ApprovedAnswer:
            self._check_may_change()
            if not (old := self._matcher.equal(question)):
                raise DeniedError(
                    "There is no approved answer to {question}. To list the approved answers, run "
                    "dbwapi ai answers.",
                    question=f'"{shorten(question, 80)}"',
                )
            self._write(self._file.edited(old))
            return old[-1]

        return await self._use(change, is_change=True)

    def describe_problem(self) -> str | None:
        """Return a sentence on what is wrong with the file now, if anything.

        This blocks only if the file has changed since its last use.
        """
        is_current = self._stamp == stamp_at(str(self.path))
        problem = self.problem if is_current else self._read()[1]
        return self._in_a_sentence(problem) if problem else None

    def _in_a_sentence(self, problem: str) -> str:
        return _("{path} has a mistake: {problem}.", path=self.path, problem=problem)

    async def _use(self, work: Callable[[], T], *, is_change: bool = False) -> T:
        """Do some work in the worker thread, on the file as it is now."""

        def load_and_work() -> T:
            # File times move in steps, so a change does not trust them to show a hand edit.
            if is_change or self._stamp != stamp_at(str(self.path)):
                self._load()
            return work()

        return await self._worker.run(load_and_work)

    @speaking(None)  # A problem is for admins, in the server's language.
    def _load(self) -> None:
        """Take in the file, and warn of a mistake that is new."""
        self._stamp = stamp_at(str(self.path))
        known_problem, old_answers = self.problem, self._file.answers
        self._file, self.problem = self._read()
        if self._file.answers != old_answers:
            self._matcher = Matcher(self._file.answers)
        if self.problem and self.problem != known_problem:
            log.warning("%s", self._in_a_sentence(self.problem))

    @speaking(None)
    def _read(self) -> tuple[AnswersFile, str | None]:
        """Return what the file holds now, and its first mistake."""
        if is_ordinary_note(self.path):
            return AnswersFile(""), None
        try:
            if self.path.stat().st_size > MAX_ANSWERS_FILE_BYTES:
                return AnswersFile(""), _too_large()
            file = AnswersFile(read_note(str(self.path)))
        except FileNotFoundError:
            file = AnswersFile(NEW_FILE)
        except (OSError, UnicodeError) as error:
            if isinstance(error, OSError):  # The fault may pass, so the next use tries again.
                self._stamp = None
            return AnswersFile(""), why_unreadable(error)
        return file, file.problem

    def _check_may_change(self) -> None:
        """Raise if an edit could lose what the admin wrote: the file is a note, or is damaged."""
        if is_ordinary_note(self.path):
            raise DeniedError(
                "The bridge saves approved answers in {path}, but one of your notes has that "
                "name. Rename the note, and try again.",
                path=self.path,
            )
        if self.problem:
            problem = self._in_a_sentence(self.problem)
            raise DeniedError("{problem} Nothing was changed.", problem=problem)

    def _write(self, text: str) -> None:
        """Replace the file, and take it in now, so that `describe_problem` need not read it."""
        write_note(self.path, text)
        self._load()


def _too_large() -> str:
    return _(
        "the file of approved answers cannot be larger than {limit} MiB. Move the longest answers "
        "into notes",
        limit=MAX_ANSWERS_FILE_BYTES >> 20,
    )
