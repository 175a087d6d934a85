"""Separates a model's answer from the reasoning, tool calls and special tokens in its text.

These rules decide the doubtful cases:

- A mark in quotes, in code or inside a JSON value is text. But an end of turn that is followed by
  another turn ends the answer, even in code.
- A plain tag that is used as a word, as in `/note <thought> to save one`, is text. A thinking tag
  that is closed later still marks reasoning.
- JSON with no mark, bare or fenced, is a call only if it does not start in the middle of a
  sentence, and no prose follows it. It is run if it names an offered tool, even with extra keys or
  with its arguments beside the name. If it has only a call's fields and names another tool, the
  next model is asked, unless the request asked for JSON. Any other JSON is text.
- Text after a marked call is dropped, since the model wrote it before it had the result. A call
  that comes both as text and as a real call runs once.
- A gateway client that offers tools gets a call that was written as text in `tool_calls`. One that
  offers none, or sets `tool_choice` to `none`, gets the text as it was written.

Some models start inside a thinking block, and mark only its end. Text is held back until that mark
if the model's last answer began that way, if its name suggests so, or if the text opens as
reasoning usually does. Otherwise a reader of the stream sees the lines before the mark. They do not
enter the history, and the model's next answer is held back.
"""

import contextlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from bridge.ai.replies import marks, text_calls
from bridge.ai.replies.expected import Expected
from bridge.ai.replies.marks import Mark
from bridge.ai.replies.text_calls import TextCall, closing_end, is_call, parse_calls

MAX_CALL_CANDIDATES = 100
"""Limit: The code blocks and other places in an answer that are checked for a tool call, with a
long one counted as several. The rest are treated as text."""

_TAIL_LENGTH = 200  # No unfinished mark is longer.
_CANDIDATE_LENGTH = 1000  # A longer candidate counts as several.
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
_NAMED = re.compile(rf"""["'](?:{"|".join(text_calls.NAME_KEYS)})["']\s*:\s*["']([\w.-]+)["']""")
_CODE_END = re.compile(r"[`\n]|\Z")
_PROSE = re.compile(r"[^\s;,}\]]")  # Small models also close a call once too often.
_SENTENCE_ENDS = "\n.!?…。！？"
_MID_SENTENCE = re.compile(rf"(?:[^\s{_SENTENCE_ENDS}] |\()\Z")
_SENTENCE_GOES_ON = re.compile(r"[,.;:!?)]| (?!</function|</invoke|<param)[^\sA-ZА-Я{]")
_LINE_END = re.compile(r" *+(?:\n|\Z)\s*+(?!</function|</invoke|<param)")
_IN_COMMAND = re.compile(r"(?<![\w<])/\w[^\n.!?]*\Z")
_DECODER = json.JSONDecoder(strict=False)


@dataclass
class ModelText:
    """A model's text, split into its answer and its tool calls."""

    answer: str = ""
    calls: list[TextCall] = field(default_factory=list)
    has_call_markup: bool = False
    """True also when the markup holds no call that can be read."""
    has_reasoned: bool = False
    began_in_thought: bool = False
    """Whether the model's template opened the reasoning, so that only its end is marked."""


def read_whole(text: str, expected: Expected) -> ModelText:
    """Split the text of a finished reply into its answer and its tool calls."""
    cut_mark = marks.CUT_MARK.search(text, max(0, len(text) - _TAIL_LENGTH))
    if cut_mark:
        text = text[: cut_mark.start()]
    return _Reader(text, expected, is_whole=True).read()


def read_so_far(text: str, expected: Expected, *, begins_in_thought: bool) -> str:
    """Return the part of an unfinished reply that is certain to be its answer."""
    opening = text.lstrip()
    if _is_prefix_of_any(opening, marks.OPENING_WORD_MARKS + marks.REASONING_OPENINGS):
        return ""
    found = _Reader(_without_unfinished_mark(text, expected), expected, is_whole=False).read()
    may_be_thought = begins_in_thought or opening.startswith(marks.REASONING_OPENINGS)
    return "" if may_be_thought and not found.has_reasoned else found.answer


def _without_unfinished_mark(text: str, expected: Expected) -> str:
    """Cut off the end of a text if it may still grow into a mark or a tool's name."""
    tail = max(0, len(text) - _TAIL_LENGTH)
    if unfinished := marks.UNFINISHED_MARK.search(text, tail):
        text = text[: unfinished.start()]
    last_line = re.split(r"[\n>]", text[tail:])[-1]
    begun = last_line.removeprefix("[").removeprefix("call:")
    if expected.tools and last_line and _is_prefix_of_any(begun, ["call:", *expected.tools]):
        return text.removesuffix(last_line)
    starts = range(max(0, len(text) - max(map(len, marks.WORD_MARKS))), len(text))
    return next(
        (text[:at] for at in starts if _is_prefix_of_any(text[at:], marks.WORD_MARKS)), text
    )


def _is_prefix_of_any(start: str, words: Iterable[str]) -> bool:
    return any(word.startswith(start) for word in words)


class _Reader:
    """Goes through a text from mark to mark.

    Each method that handles a mark returns the place to go on from, or None to stop.
    """

    def __init__(self, text: str, expected: Expected, *, is_whole: bool) -> None:
        self._text = text
        self._expected = expected
        self._is_whole = is_whole
        self._found = ModelText()
        self._kept: list[str] = []
        self._has_answer = self._is_thinking = self._is_final_channel = False
        self._calls_start: int | None = None
        self._unmarked_calls: tuple[int, int] | None = None
        """Where calls with no mark begin, in the text and in `_kept`, until prose follows them."""
        self._is_mid_sentence = False
        self._candidates_left = MAX_CALL_CANDIDATES
        self._strikethrough_at = text.find("<s>")
        self._is_in_open_quote = False
        """Whether code or JSON has begun and may yet close, which would make its marks text."""

    def read(self) -> ModelText:
        """Handle each mark in turn, keep the text between the marks, and return the result."""
        text, at = self._text, 0
        while found := marks.ANY_MARK.search(text, at):
            self._keep(text[at : found.start()])
            resume_at = self._handle(Mark[found.lastgroup or ""], found)
            if resume_at is None:
                return self._finish(found.start())
            at = resume_at
        self._keep(text[at:])
        return self._finish(len(text))

    @property
    def _is_answering(self) -> bool:
        """Whether the current place is in the answer, and not in reasoning or tool calls."""
        return not self._is_thinking and self._calls_start is None

    def _keep(self, text: str) -> None:
        """Add text to the answer, unless it is inside reasoning or tool calls."""
        if not self._is_answering:
            return
        self._kept.append(text)
        self._has_answer = self._has_answer or bool(text.strip())
        if _PROSE.search(text):
            self._unmarked_calls = None
        if last := text.rstrip(" \t")[-1:]:
            self._is_mid_sentence = last not in _SENTENCE_ENDS

    def _keep_to(self, found: re.Match[str], end: int) -> int:
        """Keep the text from a mark's start up to `end` as plain text, and return `end`."""
        self._keep(self._text[found.start() : end])
        return end

    def _finish(self, end: int) -> ModelText:
        """Parse the tool calls that run up to `end`, and return all that was found."""
        if self._unmarked_calls:
            self._calls_start, kept = self._unmarked_calls
            del self._kept[kept:]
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
        """Handle one mark of any kind."""
        if mark in _NOT_MARKUP:
            return self._handle_possible_call(mark, found) if self._is_answering else found.end()
        if self._is_plain_text(found):
            return self._keep_to(found, found.end())
        if self._is_answering and self._is_used_as_word(found):
            if mark is Mark.THOUGHT_START and not self._is_whole:
                return None  # It may yet be closed.
            if mark is not Mark.THOUGHT_START or self._last_thought_end < found.start():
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
        if marks.SPACED_CHANNEL.match(found[0]):
            return self._is_final_channel or not self._opens_with_channel
        if found[0] == "</reasoning>":
            return not self._is_thinking
        return found[0] == "</s>" and 0 <= self._strikethrough_at < found.start()

    def _is_used_as_word(self, found: re.Match[str]) -> bool:
        """Return True for a tag in the middle of a sentence, or as a command's last argument."""
        text, start = self._text, found.start()
        tag = marks.WORD_LIKE_MARK.match(text, start)
        if not (tag and _MID_SENTENCE.search(text, max(0, start - 2), start)):
            return False
        if _SENTENCE_GOES_ON.match(text, tag.end()):
            return True
        line_end = _LINE_END.match(text, tag.end())
        if not line_end or tag[0].startswith(("</", "<eos")):
            return False
        is_certain = self._is_whole or line_end.end() + len("</function") <= len(text)
        return is_certain and bool(_IN_COMMAND.search(text, max(0, start - _TAIL_LENGTH), start))

    @cached_property
    def _last_thought_end(self) -> int:
        """Where the last mark that closes reasoning starts, or -1 if there is none."""
        ends = marks.THOUGHT_END.finditer(self._text)
        return max((end.start() for end in ends if not self._is_used_as_word(end)), default=-1)

    @cached_property
    def _opens_with_channel(self) -> bool:
        """Whether the text begins with one of gpt-oss's channel headers."""
        return bool(marks.CHANNEL_OPENING.match(self._text))

    def _discard_as_thought(self) -> None:
        """Drop all that has been kept, which has turned out to be reasoning."""
        self._found.began_in_thought |= not self._found.has_reasoned
        self._found.has_reasoned = True
        self._kept = []
        self._has_answer = self._is_mid_sentence = False
        self._calls_start = self._unmarked_calls = None

    def _handle_channel(self, found: re.Match[str]) -> int | None:
        """Handle a gpt-oss header, which starts reasoning, a tool call or the final answer."""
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
        """Handle code, JSON or a function's name, which may be a tool call with no mark."""
        if mark is Mark.CODE:
            return self._handle_code(found)
        if mark is Mark.FENCE:
            return self._handle_fence(found)
        if self._candidates_left <= 0:  # Each try may read to the end of the text.
            return self._keep_to(found, found.end())
        return self._handle_json(found) if mark is Mark.JSON else self._handle_function(found)

    def _handle_code(self, found: re.Match[str]) -> int:
        """Keep inline code as text, with any marks that are inside it."""
        closing = _CODE_END.search(self._text, found.end())
        if closing and closing[0] == "`":
            next_turn = marks.NEXT_TURN.search(self._text, found.end(), closing.start())
            return self._keep_to(found, next_turn.start() if next_turn else closing.end())
        reaches_end = not (closing and closing[0])
        self._is_in_open_quote |= reaches_end and not self._is_whole
        return self._keep_to(found, found.end())

    def _handle_fence(self, found: re.Match[str]) -> int | None:
        """Keep a fenced code block as text, or as a possible tool call if it reads as one."""
        text, closing = self._text, self._text.find("```", found.end())
        may_be_call = not self._expected.keeps_call_markup and (
            found[0].lstrip("`").lower() in _CALL_LANGUAGES or found.end() == len(text)
        )
        body_end, end = (len(text), found.end()) if closing < 0 else (closing, closing + 3)
        if next_turn := marks.NEXT_TURN.search(text, found.end(), body_end):
            body_end = end = next_turn.start()
        elif closing < 0 and not self._is_whole:
            self._is_in_open_quote = True
            return None if may_be_call else self._keep_to(found, end)
        if may_be_call and self._is_fenced_call(text[found.end() : body_end].strip()):
            return self._keep_unmarked_call(found, max(body_end, end))
        return self._keep_to(found, end)

    def _is_fenced_call(self, code: str) -> bool:
        """Return True if the content of a code block is only tool calls."""
        calls = self._try_parsing(code) if self._may_start_call else []
        if not calls:
            return False
        try:
            return is_call(_DECODER.raw_decode(code)[0], self._expected)
        except (ValueError, RecursionError):
            is_offered = any(call.name in self._expected.tools for call in calls)
            return is_offered or bool(marks.CALL_MARK.match(code))

    def _handle_json(self, found: re.Match[str]) -> int | None:
        """Keep a JSON value as text, or as a possible tool call if it reads as one."""
        start = found.end() - len(found[0].lstrip())
        try:
            data, end = _DECODER.raw_decode(self._text, start)
            if self._may_start_call and is_call(data, self._expected):
                return self._keep_unmarked_call(found, end)
        except (ValueError, RecursionError):
            self._candidates_left -= 1
            return self._handle_broken_json(found, start)
        return self._keep_to(found, end)

    def _handle_broken_json(self, found: re.Match[str], start: int) -> int | None:
        """Handle JSON that is unfinished, or that is written as Python."""
        text, expected = self._text, self._expected
        # A call to an offered tool may begin with any key, such as "thought".
        any_key_will_do = expected.tools and not expected.wants_json
        if self._may_start_call and (any_key_will_do or _CALL_START.match(text, found.end())):
            if not self._is_whole:
                return None
            named = _NAMED.search(text, start, found.end() + _TAIL_LENGTH)
            if named and expected.tool_name(named[1]) in expected.tools:
                with contextlib.suppress(ValueError):
                    return self._keep_unmarked_call(found, closing_end(text, start))
                return self._start_calls(found)
        self._is_in_open_quote |= not self._is_whole
        return self._keep_to(found, found.end())

    def _handle_function(self, found: re.Match[str]) -> int | None:
        """Start the tool calls at a line such as `name(...)`, if it calls an offered tool."""
        name = self._expected.tool_name(found[0].removeprefix("[").removeprefix("call:"))
        if name in self._expected.tools and self._may_start_call:
            if not self._is_whole:
                return None
            if self._try_parsing(self._text[found.start() :]):
                return self._start_calls(found)
        return self._keep_to(found, found.end())

    @property
    def _may_start_call(self) -> bool:
        """False in the middle of a sentence, where a call with no mark is only quoted."""
        is_in_place = bool(self._unmarked_calls) or not self._is_mid_sentence
        return is_in_place and not self._expected.keeps_call_markup

    def _try_parsing(self, source: str) -> list[TextCall]:
        """Return the calls in a text that holds nothing else, and count it as a candidate."""
        if self._candidates_left <= 0:
            return []
        self._candidates_left -= 1 + len(source) // _CANDIDATE_LENGTH
        return parse_calls(source, self._expected, allows_prose=False)

    def _keep_unmarked_call(self, found: re.Match[str], end: int) -> int:
        """Keep a call as text, which `_finish` takes back if no prose has followed it."""
        first = self._unmarked_calls or (found.start(), len(self._kept))
        self._keep_to(found, end)
        self._unmarked_calls = first
        return end

    def _start_calls(self, found: re.Match[str]) -> int:
        """Treat the text from this mark on as tool calls."""
        self._calls_start = found.start()
        return found.end()
