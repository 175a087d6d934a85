"""Keeps the approved answers in step with their file, and changes that file for commands."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from bridge.common.errors import DeniedError, InvalidError
from bridge.common.i18n import _, speaking
from bridge.knowledge.approved.file import NEW_FILE, AnswersFile, ApprovedAnswer, tidied
from bridge.knowledge.approved.matching import Matcher
from bridge.knowledge.index_access import IndexWorker
from bridge.knowledge.note_files import ANSWERS_FILE, read_note, why_unreadable, write_note
from bridge.knowledge.watch import stamp_at
from bridge.text.spans import safe_to_show, shorten

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_ANSWERS_FILE_BYTES = 2**20


def checked_answer(question: str, answer: str) -> ApprovedAnswer:
    """Return an answer as it would be saved, or raise InvalidError."""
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

    @property
    def is_current(self) -> bool:
        """Whether the file is as it was at the last use."""
        return self._stamp == stamp_at(str(self.path))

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
            self._check_is_whole()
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
            self._check_is_whole()
            if not (old := self._matcher.equal(question)):
                raise DeniedError(
                    "No answer is approved for {question}. To see them all, run dbwapi ai answers.",
                    question=f'"{shorten(question, 80)}"',
                )
            self._write(self._file.edited(old))
            return old[-1]

        return await self._use(change, is_change=True)

    def describe_problem(self) -> str | None:
        """Return a sentence on what was wrong with the file at its last use, if anything."""
        if not self.problem:
            return None
        return _("{path} has a mistake: {problem}.", path=self.path, problem=self.problem)

    async def _use(self, work: Callable[[], T], *, is_change: bool = False) -> T:
        """Do some work in the worker thread, on the file as it is now."""

        def load_and_work() -> T:
            stamp = stamp_at(str(self.path))
            # File times move in steps, so a change does not trust them to show a hand edit.
            if is_change or stamp != self._stamp:
                self._stamp = stamp
                with speaking(None):  # A problem is for admins, in the server's language.
                    self._load()
            return work()

        return await self._worker.run(load_and_work)

    def _load(self) -> None:
        """Read the file, and warn of a mistake that is new."""
        known_problem, old_answers = self.problem, self._file.answers
        text, problem = "", None
        try:
            if self.path.stat().st_size > MAX_ANSWERS_FILE_BYTES:
                problem = _too_large()
            else:
                text = read_note(str(self.path))
        except FileNotFoundError:
            text = NEW_FILE
        except (OSError, UnicodeError) as error:
            problem = why_unreadable(error)
            if isinstance(error, OSError):  # The fault may pass, so the next use tries again.
                self._stamp = None
        self._file = AnswersFile(text)
        if self._file.answers != old_answers:
            self._matcher = Matcher(self._file.answers)
        self.problem = problem or self._file.problem
        if self.problem and self.problem != known_problem:
            log.warning("%s", self.describe_problem())

    def _check_is_whole(self) -> None:
        """Raise if the file has a mistake, since an edit could then lose what the admin wrote."""
        if self.problem:
            raise DeniedError("{problem} Nothing was changed.", problem=self.describe_problem())

    def _write(self, text: str) -> None:
        """Replace the file, and have the next use read it."""
        write_note(self.path, text)
        self._stamp = None


def _too_large() -> str:
    return _(
        "the approved answers may take {limit} MiB. Move the long ones to notes",
        limit=MAX_ANSWERS_FILE_BYTES >> 20,
    )
