"""Separates a model's answer from the reasoning, tool calls and special tokens in its text."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from bridge.ai import marks, text_calls
from bridge.ai.expected import Expected
from bridge.ai.marks import Mark
from bridge.ai.text_calls import TextCall, is_call_shaped, parse_calls

MAX_CALL_CANDIDATES = 100

_TAIL_LENGTH = 200  # No unfinished mark is longer.
_QUOTES = ('"', "'")
_NOT_MARKUP = (Mark.FENCE, Mark.CODE, Mark.JSON, Mark.FUNCTION)
_CALL_LANGUAGES = ("", "json", "xml", "tool", "tool_call", "tool_calls", "tool_code")
_CALL_KEYS = "|".join(
    text_calls.NAME_KEYS
    + text_calls.ARGUMENT_KEYS
    + text_calls.WRAPPER_KEYS
    + text_calls.OTHER_KEYS
)
_CALL_START = re.compile(rf"""(?:{_CALL_KEYS})["']|\w*\Z""")
_NAMED = re.compile(r"""["'](?:name|tool_name|tool|function)["']\s*:\s*["']([\w.-]+)["']""")
_CODE_END = re.compile(r"[`\n]|\Z")
_NOT_BLANK = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)


@dataclass
class ModelText:
    answer: str = ""
    calls: list[TextCall] = field(default_factory=list)
    has_call_markup: bool = False
    """True also when the markup holds no call that can be read."""
    has_reasoned: bool = False
    began_in_thought: bool = False
    """The model's template opened the reasoning, so that only its end is marked."""


def read_whole(text: str, expected: Expected) -> ModelText:
    """Take apart the text of a finished reply."""
    cut_mark = marks.CUT_MARK.search(text, max(0, len(text) - _TAIL_LENGTH))
    return _Reader(text[: cut_mark.start()] if cut_mark else text, expected, is_whole=True).read()


def read_so_far(text: str, expected: Expected, *, begins_in_thought: bool) -> str:
    """Return the part of an unfinished reply that is certain to be its answer."""
    opening = text.lstrip()
    if _starts_any(opening, marks.OPENING_WORD_MARKS + marks.REASONING_OPENINGS):
        return ""
    found = _Reader(_without_unfinished_mark(text, expected), expected, is_whole=False).read()
    may_be_thought = begins_in_thought or opening.startswith(marks.REASONING_OPENINGS)
    return "" if may_be_thought and not found.has_reasoned else found.answer


def _without_unfinished_mark(text: str, expected: Expected) -> str:
    tail = max(0, len(text) - _TAIL_LENGTH)
    if unfinished := marks.UNFINISHED_MARK.search(text, tail):
        text = text[: unfinished.start()]
    last_line = re.split(r"[\n>]", text[tail:])[-1]
    begun = last_line.removeprefix("[").removeprefix("call:")
    if expected.tools and last_line and _starts_any(begun, ["call:", *expected.tools]):
        return text.removesuffix(last_line)
    starts = range(max(0, len(text) - max(map(len, marks.WORD_MARKS))), len(text))
    return next((text[:at] for at in starts if _starts_any(text[at:], marks.WORD_MARKS)), text)


def _starts_any(start: str, words: Iterable[str]) -> bool:
    return any(word.startswith(start) for word in words)


class _Reader:
    """Goes through a text from mark to mark.

    Each method that handles a mark returns the place to go on from, or None to stop.
    """

    def __init__(self, text: str, expected: Expected, *, is_whole: bool) -> None:
        self._text, self._expected, self._is_whole = text, expected, is_whole
        self._found = ModelText()
        self._kept: list[str] = []
        self._has_answer = self._is_thinking = self._is_final_channel = False
        self._calls_start: int | None = None
        self._candidates_left = MAX_CALL_CANDIDATES
        self._strikethrough_at = text.find("<s>")
        self._is_in_open_quote = False
        """Code or JSON has begun and may yet be closed, which would make its marks plain text."""

    def read(self) -> ModelText:
        text, at = self._text, 0
        while found := marks.ANY_MARK.search(text, at):
            self._keep(text[at : found.start()])
            if (go_on := self._handle(Mark[found.lastgroup or ""], found)) is None:
                return self._finish(found.start())
            at = go_on
        self._keep(text[at:])
        return self._finish(len(text))

    @property
    def _is_answering(self) -> bool:
        return not self._is_thinking and self._calls_start is None

    def _keep(self, text: str) -> None:
        if self._is_answering:
            self._kept.append(text)
            self._has_answer = self._has_answer or bool(text.strip())

    def _keep_to(self, found: re.Match[str], end: int) -> int:
        self._keep(self._text[found.start() : end])
        return end

    def _finish(self, end: int) -> ModelText:
        if self._calls_start is not None:
            markup = self._text[self._calls_start : end]
            if self._expected.keeps_call_markup:
                self._kept.append(markup)
            elif self._is_whole:
                self._found.has_call_markup = True
                self._found.calls = parse_calls(markup, self._expected)
        self._found.answer = "".join(self._kept).lstrip()
        return self._found

    def _handle(self, mark: Mark, found: re.Match[str]) -> int | None:
        if mark in _NOT_MARKUP:
            return self._handle_possible_call(mark, found) if self._is_answering else found.end()
        if self._is_plain_text(found):
            return self._keep_to(found, found.end())
        if self._is_in_open_quote:
            return None
        match mark:
            case Mark.THOUGHT_START:
                self._is_thinking = self._found.has_reasoned = True
            case Mark.THOUGHT_END:
                if not self._is_thinking:
                    self._discard_as_thought()
                self._is_thinking = False
            case Mark.CHANNEL:
                return self._handle_channel(found)
            case Mark.OWN_TURN_START if not self._has_answer and self._calls_start is None:
                pass
            case Mark.OWN_TURN_START | Mark.TURN_END | Mark.MESSAGE_END if not self._is_thinking:
                return None
            case Mark.CALL if self._is_answering:
                self._calls_start = found.start()
        return found.end()

    def _is_plain_text(self, found: re.Match[str]) -> bool:
        """Return True for a mark that is quoted, or that closes a tag of ordinary HTML or XML."""
        before = self._text[max(0, found.start() - 1) : found.start()]
        if before in (*_QUOTES, "`") and self._text.startswith(before, found.end()):
            return True
        if found[0] == "</reasoning>":
            return not self._is_thinking
        return found[0] == "</s>" and 0 <= self._strikethrough_at < found.start()

    def _discard_as_thought(self) -> None:
        self._found.began_in_thought |= not self._found.has_reasoned
        self._found.has_reasoned = True
        self._kept, self._has_answer, self._calls_start = [], False, None

    def _handle_channel(self, found: re.Match[str]) -> int | None:
        header = found[0]
        is_call = "to=" in header
        if self._is_final_channel or (self._calls_start is not None and not is_call):
            return None  # The model has gone on past its turn.
        if self._has_answer and (not self._found.has_reasoned or "final" in header):
            self._discard_as_thought()
        self._is_thinking = not is_call and "analysis" in header
        self._is_final_channel = not is_call and "final" in header
        self._found.has_reasoned |= self._is_thinking
        if is_call and self._calls_start is None:
            self._calls_start = found.start() + header.index("to=")
        return found.end()

    def _handle_possible_call(self, mark: Mark, found: re.Match[str]) -> int | None:
        if mark is Mark.CODE:
            return self._handle_code(found)
        if mark is Mark.FENCE:
            return self._handle_fence(found)
        if not self._candidates_left:  # Each try may read to the end of the text.
            return self._keep_to(found, found.end())
        return self._handle_json(found) if mark is Mark.JSON else self._handle_function(found)

    def _handle_code(self, found: re.Match[str]) -> int:
        closing = _CODE_END.search(self._text, found.end())
        if closing and closing[0] == "`":
            return self._keep_to(found, closing.end())
        self._is_in_open_quote |= not self._is_whole and not (closing and closing[0])
        return self._keep_to(found, found.end())

    def _handle_fence(self, found: re.Match[str]) -> int | None:
        text, closing = self._text, self._text.find("```", found.end())
        may_be_call = not self._expected.keeps_call_markup and (
            found[0].lstrip("`").lower() in _CALL_LANGUAGES or found.end() == len(text)
        )
        if closing < 0 and not self._is_whole:
            self._is_in_open_quote = True
            return None if may_be_call else self._keep_to(found, found.end())
        body_end, end = (len(text), len(text)) if closing < 0 else (closing, closing + 3)
        if may_be_call and self._is_call(text[found.end() : body_end].strip(), end):
            return self._start_calls(found)
        return self._keep_to(found, found.end() if closing < 0 else end)

    def _handle_json(self, found: re.Match[str]) -> int | None:
        start = found.end() - len(found[0].lstrip())
        try:
            _data, end = _DECODER.raw_decode(self._text, start)
        except (ValueError, RecursionError):
            self._candidates_left -= 1
            return self._handle_broken_json(found)
        if self._is_call(self._text[start:end], end):
            return self._start_calls(found)
        return self._keep_to(found, end)

    def _handle_broken_json(self, found: re.Match[str]) -> int | None:
        if not self._expected.keeps_call_markup and _CALL_START.match(self._text, found.end()):
            if not self._is_whole:
                return None
            named = _NAMED.search(self._text, found.start(), found.end() + _TAIL_LENGTH)
            if named and self._expected.tool_name(named[1]) in self._expected.tools:
                return self._start_calls(found)
        self._is_in_open_quote |= not self._is_whole
        return self._keep_to(found, found.end())

    def _handle_function(self, found: re.Match[str]) -> int | None:
        name = self._expected.tool_name(found[0].removeprefix("[").removeprefix("call:"))
        if name in self._expected.tools:
            self._candidates_left -= 1
            if not self._is_whole:
                return None
            if parse_calls(self._text[found.start() :], self._expected, allows_prose=False):
                return self._start_calls(found)
        return self._keep_to(found, found.end())

    def _start_calls(self, found: re.Match[str]) -> int:
        self._calls_start = found.start()
        return found.end()

    def _is_call(self, source: str, end: int) -> bool:
        """Return True if JSON or fenced code is a tool call, and not an example in the answer.

        It is a call if it names an offered tool, or if the reply is nothing but that call.
        """
        expected = self._expected
        if expected.keeps_call_markup:
            return False
        try:
            data = _DECODER.raw_decode(source)[0]
            if not is_call_shaped(data, needs_arguments=expected.wants_json):
                return False
            has_call_form = is_call_shaped(data, needs_arguments=True)
        except (ValueError, RecursionError):
            has_call_form = bool(marks.CALL_MARK.match(source))
        if not (calls := parse_calls(source, expected, allows_prose=False)):
            return False
        if any(call.name in expected.tools for call in calls):
            return True
        is_alone = not self._has_answer and not self._has_text_after(end)
        return has_call_form and is_alone and not expected.wants_json

    def _has_text_after(self, end: int) -> bool:
        following = _NOT_BLANK.search(self._text, end)
        mark = following and marks.ANY_MARK.match(self._text, following.start())
        return bool(following) and not (mark and mark.lastgroup == Mark.TURN_END.name)
