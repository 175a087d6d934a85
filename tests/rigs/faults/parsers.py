"""Each parser of outside text: the pieces that mean something to it, and what must hold."""

import contextlib
import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bridge.ai.replies import classify as replies
from bridge.ai.schemas import Schema
from bridge.commands.dispatcher import MAX_LINE_LENGTH
from bridge.commands.syntax import without_secrets
from bridge.common.paths import Paths
from bridge.common.secrets import Secret, mask_possible_keys, scrub
from bridge.conversations import pages
from bridge.features import build_host
from bridge.features.datapack.mailbox import MAX_REQUEST_BYTES
from bridge.knowledge import passages
from bridge.knowledge.terms import Terms
from bridge.minecraft import components, loglines, snbt
from bridge.minecraft.line_filter import MAX_LINE_BYTES, LineFilter
from bridge.minecraft.names import author
from bridge.plugins.chat import MAX_REPLY_LENGTH
from bridge.text import markdown
from bridge.text.spans import Span, safe_to_show
from tests.harness import KEY, ROOT
from tests.rigs.faults.trial import check

_HEADER = "[12:00:01] [Server thread/INFO]: "
_CHAT_HEADER = "[12:00:01] [Async Chat Thread - #3/INFO]: "
_HEAD = "tellraw @a"
_PACKET_BYTES = 1446
_LARGE = 2**17  # For text that may be megabytes: enough for quadratic time to show.

_key = Secret(KEY)
_tree = build_host(Paths(ROOT)).commands.tree
_terms = Terms()
_shape = Schema(dict[str, int])


class Parser(NamedTuple):
    parse: Callable[[str], object]
    """Raises only if the parser is at fault."""
    longest: int
    pieces: Sequence[str]
    starts: Sequence[str] = ("",)
    """What takes an input past the first checks."""


def _command(text: str) -> None:
    parse = _tree.parse(text)
    check(bool(parse.command) != bool(parse.error), "it is neither a command nor a mistake")
    without_secrets(parse)


def _log_line(text: str) -> None:
    for line in LineFilter().feed(f"{text}\n".encode(), None):
        event = loglines.parse(line.text, line.lines_before, has_styled_chat=True)
        for reading in event.readings if isinstance(event, loglines.ChatLine) else ():
            check(author(reading.display_name, {"Steve"}) in ("Steve", None), "a stranger")


def _snbt(text: str) -> None:
    with contextlib.suppress(ValueError):
        snbt.parse(text, keep_types=True)


def _markdown(text: str) -> None:
    spans = markdown.to_spans(text)
    check(not any(span.suggest for span in spans), "something is clickable")
    pages.split(spans)


def _tellraw(text: str) -> None:
    shown = []
    for component in components.split([Span(text)], len(_HEAD)):
        command = f"{_HEAD} {component}"
        check(len(command.encode()) <= _PACKET_BYTES, "a command is larger than a packet")
        shown += [part["text"] for part in json.loads(command[len(_HEAD) :]) if "text" in part]
    check("".join(shown) == safe_to_show(text).replace("\n", ""), "the text has changed")


def _scrubber(text: str) -> None:
    check(KEY[:12] not in scrub(text) + safe_to_show(text), "the key shows")


def _mask(text: str) -> None:
    check(KEY not in mask_possible_keys(text).split(" "), "the key shows")


def _knowledge(text: str) -> None:
    for passage in passages.split("rules.md", text):
        check(len(passage.text) <= passages.PASSAGE_LENGTH, "a passage is too long")
        list(_terms.of(passage.text))


def _reply(text: str) -> None:
    answer = json.dumps({"choices": [{"message": {"content": text}}]})
    error = json.dumps({"error": {"message": text}})
    for status, body in ((200, answer), (429, error), (200, text), (500, text)):
        replies.classify(status, {}, body.encode(), now=0)


def _shaped(text: str) -> None:
    with contextlib.suppress(ValueError):
        _shape.read(text)


_WORDS = ["a", " ", "\n", "語", "1", "."]
_SECRETS = [*_WORDS, KEY, KEY[:11], KEY[11:], "*", "-", "§", "§r", "\x1b[", "\0", "://", "@", "key"]
_JSON = [*_WORDS, *'{}[]":,\\', '{"a":', "```", "1e999", "null", '"\\ud800"']

PARSERS = {
    "commands": Parser(
        _command,
        MAX_LINE_LENGTH,
        [*_WORDS, *"\"'\\-0", "keyname ", "add ", "model ", "true", "://", "@", KEY],
        ["", "dbwapi ", "dbwapi keyname add a ", "dbwapi config timeout ", "dbwapi config debug "],
    ),
    "log lines": Parser(
        _log_line,
        MAX_LINE_BYTES // 2,
        [*_WORDS, *"<>[](){【/:§»", "> ", "\x1b[", "Steve", "<--[HERE]", " lost connection: "],
        ["", "[12:00:01] [", _HEADER, f"{_HEADER}<", _CHAT_HEADER],
    ),
    "SNBT": Parser(
        _snbt,
        MAX_REQUEST_BYTES,
        [*_WORDS, *"{}[]\"':,\\-e", "1b,", "[I;", "{a:", "\\u12", "<...>"],
        ["", "[", '"', "[" * 100],
    ),
    "Markdown": Parser(
        _markdown,
        markdown.MAX_MARKDOWN_LENGTH,
        [*_WORDS, *"*_`[]()<>#\\\t", "**", "~~", "```", "- ", "1. ", "](", "*a", *"|$", "\\("],
        ["", "*a* "],
    ),
    "tellraw": Parser(
        _tellraw, MAX_REPLY_LENGTH // 4, [*_WORDS, *'"\\§\t\u200d\u0301\U0001f3fb\u2028', KEY]
    ),
    "the scrubber": Parser(_scrubber, _LARGE, _SECRETS),
    "echoed keys": Parser(_key.scrub_echo, _LARGE, _SECRETS),
    "possible keys": Parser(_mask, MAX_LINE_BYTES, _SECRETS),
    "knowledge": Parser(_knowledge, _LARGE, [*_WORDS, *"#-。ーの\t", "# ", "```", "\n\n", "я"]),
    "provider replies": Parser(
        _reply,
        _LARGE,
        [*_JSON, "<think>", "</think>", "<tool_call>", "<|", "1s", '{"error":', '{"choices":['],
        ["", "try again in "],
    ),
    "shapes": Parser(_shaped, _LARGE, _JSON, ["", "```"]),
}
