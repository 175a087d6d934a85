"""Reads and edits the text of the approved answers' file, which admins also edit by hand.

An entry is a `Q:` line and an `A:` line, and the answer goes on until the next `Q:`. A line of an
answer that would be read as anything else is written after a backslash.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from bridge.common.i18n import N_, _
from bridge.knowledge.passages import Passage

MAX_APPROVED_QUESTION_LENGTH = 300
"""Limit: The question of an approved answer. `ai teach` refuses a longer one, and in the file it is
skipped with a warning.
"""
MAX_APPROVED_ANSWER_LENGTH = 4000
"""Limit: The text of an approved answer. `ai teach` refuses a longer one, and in the file it is
skipped with a warning.
"""

SOURCE = N_("Approved by staff")
NEW_FILE = """\
# Approved answers. Edit this file, or use: dbwapi ai teach "<question>" "<answer>"
# Start each question with Q:, and start its answer on the next line with A:.
# An answer may have several lines. A line that starts with # is a comment.
# If a line of an answer must start with #, Q: or A:, put a backslash before it.
# Any player can be shown these questions and answers, so write nothing secret here.
"""

# A Russian keyboard's "A" and a Japanese one's letters look the same as the English ones.
_LABEL = re.compile(r"(?i)\s*(?:(?P<question>question|[qｑ])|answer|[aаａ])\s*[:：](?P<text>.*)")
_COMMENT = re.compile(r"\s*#")
_ESCAPE = re.compile(r"\s*\\")


class ApprovedAnswer(NamedTuple):
    """A question, and the answer that staff want it to get."""

    question: str
    answer: str

    @property
    def passage(self) -> Passage:
        """The answer as a fact, under its question."""
        return Passage(SOURCE, (self.question,), self.answer)

    @property
    def problem(self) -> str | None:
        """Why it cannot be used, or None if it can."""
        if not any(map(str.isalnum, self.question)):
            return _("the question has no words. Write the question as a player would ask it")
        if not self.answer:
            return _("the question has no answer. Write an answer after the question")
        limits = MAX_APPROVED_QUESTION_LENGTH, MAX_APPROVED_ANSWER_LENGTH
        if len(self.question) > limits[0] or len(self.answer) > limits[1]:
            return _(
                "the text is too long. Shorten the question to {question:,} characters or fewer, "
                "and the answer to {answer:,} or fewer",
                question=limits[0],
                answer=limits[1],
            )
        return None


def tidied(question: str, answer: str) -> ApprovedAnswer:
    """Return the pair as the file holds it: a question of one line, and no stray spaces."""
    lines = (line.rstrip() for line in answer.splitlines())
    return ApprovedAnswer(" ".join(question.split()), "\n".join(lines).strip())


@dataclass
class _Entry:
    """One question in the file, with the lines that it takes up."""

    question: str
    rows: list[int]
    answer_lines: list[str] = field(default_factory=list)
    is_damaged: bool = False


class AnswersFile:
    """The file's text, as answers. An edit changes only the lines of the answers that it is for."""

    def __init__(self, text: str) -> None:
        self._lines = text.splitlines()
        self._entries: list[_Entry] = []
        self._rows: dict[ApprovedAnswer, list[int]] = {}
        self._problems: dict[int, str] = {}
        for row, line in enumerate(self._lines):
            if not _COMMENT.match(line):
                self._read_line(row, line)
        for entry in self._entries:
            self._take(entry)

    @property
    def answers(self) -> list[ApprovedAnswer]:
        """The answers that have no mistake, in the file's order."""
        return list(self._rows)

    @property
    def problem(self) -> str | None:
        """The first mistake in the file, with its line, or None if there is none."""
        if not self._problems:
            return None
        row = min(self._problems)
        return _("on line {line}, {problem}", line=row + 1, problem=self._problems[row])

    def edited(self, removed: list[ApprovedAnswer], added: ApprovedAnswer | None = None) -> str:
        """Return the text without some answers, and with a new one in their place or at the end."""
        rows = {row for answer in removed for row in self._rows[answer]}
        new_lines = _lines_of(added) if added else []
        lines = [line for row, line in enumerate(self._lines) if row not in rows]
        if rows:
            first = min(rows)
            lines[first:first] = new_lines
            if not added and first and not "".join(lines[first - 1 : first + 1]).strip():
                del lines[first - 1]  # Else two blank lines would be left in a row.
        else:
            lines += ["", *new_lines]
        return "".join(f"{line}\n" for line in lines)

    def _read_line(self, row: int, line: str) -> None:
        """Add a line to its entry, or record why it fits none."""
        label = _LABEL.match(line)
        entry = self._entries[-1] if self._entries else None
        if label and label["question"]:
            self._entries.append(_Entry(label["text"], [row]))
        elif entry and bool(label) != bool(entry.answer_lines):  # Only its first line has `A:`.
            escape = _ESCAPE.match(line)
            plain = line[escape.end() :] if escape else line
            entry.answer_lines.append(label["text"] if label else plain)
            entry.rows.append(row)
        elif line.strip():
            self._problems[row] = _(
                "the text is out of place. Start each question with Q:, and start its answer on "
                "the next line with A:"
            )
            if entry:
                entry.is_damaged = True

    def _take(self, entry: _Entry) -> None:
        """Keep an entry's answer, unless it has a mistake."""
        if entry.is_damaged:
            return
        answer = tidied(entry.question, "\n".join(entry.answer_lines))
        if problem := answer.problem:
            self._problems[entry.rows[0]] = problem
            return
        last = max(row for row in entry.rows if self._lines[row].strip())
        self._rows.setdefault(answer, []).extend(row for row in entry.rows if row <= last)


def is_prose(text: str) -> bool:
    """Return True for text that was not meant as answers: it has words, but no `Q:` or `A:`."""
    lines = [line for line in text.splitlines() if line.strip() and not _COMMENT.match(line)]
    return bool(lines) and not any(map(_LABEL.match, lines))


def _lines_of(approved: ApprovedAnswer) -> list[str]:
    """Return the lines that hold an answer, none of which can be read as another entry."""
    first, *rest = approved.answer.splitlines()
    escaped = [
        f"\\{line}" if any(mark.match(line) for mark in (_LABEL, _COMMENT, _ESCAPE)) else line
        for line in rest
    ]
    return [f"Q: {approved.question}", f"A: {first}", *escaped]
