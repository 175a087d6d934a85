"""Renders spans as text components, in commands that each fit one RCON packet."""

import bisect
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator

from bridge.minecraft.connection import MAX_COMMAND_BYTES, byte_size
from bridge.text.spans import Span, safe_to_show

_MAX_SUGGESTION_BYTES = 256  # The chat box holds 256 characters.
_FLAGS = ("bold", "italic", "underlined", "strikethrough")
_JOINER = "\u200d"
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def split(spans: Iterable[Span], head_bytes: int, margin: Span | None = None) -> Iterator[str]:
    """Yield components that each fit a command. `margin` starts every line of them.

    A component is plain JSON, which is also the SNBT that servers read from 1.21.5 on.
    """
    # The first, empty part keeps the others from inheriting a style.
    room = MAX_COMMAND_BYTES - head_bytes - len(' [""]')
    for parts in _pack_lines(_split_lines(spans), room, _encode_span(margin) if margin else ""):
        yield f'[""{parts}]'


def _split_lines(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """Yield the spans of each line of text, made safe to show."""
    line: list[Span] = []
    for span in spans:
        first, *others = safe_to_show(span.text).split("\n")
        if first:
            line.append(span._replace(text=first))
        for text in others:
            yield line
            line = [span._replace(text=text)] if text else []
    yield line


def _pack_lines(lines: Iterable[list[Span]], room: int, margin: str) -> Iterator[str]:
    """Yield the lines packed into messages of at most `room` bytes.

    Each message starts a new line in chat, so break where the text does, if it fits.
    """
    message: str | None = None
    for line in lines:
        whole = margin + "".join(map(_encode_span, line))
        if message is not None:
            longer = f'{message},"\\n"{whole}'
            if byte_size(longer) <= room:
                message = longer
                continue
            yield message
        *full, message = [whole] if byte_size(whole) <= room else _wrap(line, room, margin)
        yield from full
    yield message or ""


def _wrap(line: list[Span], room: int, margin: str) -> list[str]:
    """Split a line that is too long for one message into several."""
    messages = [margin]
    for span in line:
        text = span.text
        while text:
            room_left = room - byte_size(messages[-1])
            cut = _cut_position(span, text, room_left, must_cut=messages[-1] == margin)
            if cut:
                messages[-1] += _encode_span(span._replace(text=text[:cut]))
            text = text[cut:]
            if text:
                messages.append(margin)
    return messages


def _cut_position(span: Span, text: str, room: int, *, must_cut: bool) -> int:
    """Return how much of the text to put in this room. 0 leaves it all for the next message."""
    fits = bisect.bisect_right(
        range(1, min(len(text), room) + 1),
        room,
        key=lambda length: byte_size(_encode_span(span._replace(text=text[:length]))),
    )
    if fits == len(text):
        return fits
    after_space = text.rfind(" ", 0, fits) + 1
    if after_space > fits // 2:
        return after_space
    whole = next((at for at in range(fits, 0, -1) if not _belong_together(text, at)), 0)
    return whole or (fits if must_cut else 0)


def _belong_together(text: str, at: int) -> bool:
    """Return True if a cut here would separate an accent from its letter, or split an emoji."""
    before, after = text[at - 1], text[at]
    is_skin_tone = "\U0001f3fb" <= after <= "\U0001f3ff"
    return _JOINER in (before, after) or is_skin_tone or unicodedata.category(after)[0] == "M"


def _encode_span(span: Span) -> str:
    """Return a span as a JSON text component, with a comma before it."""
    part: dict[str, object] = {"text": span.text}
    if span.color:
        part["color"] = span.color
    part |= {flag: True for flag in _FLAGS if getattr(span, flag)}
    if span.suggest and _is_typable(span.suggest):
        # A server ignores the keys of the other era, before or since 1.21.5.
        part["clickEvent"] = {"action": "suggest_command", "value": span.suggest}
        part["click_event"] = {"action": "suggest_command", "command": span.suggest}
    return "," + _escape_double_spaces(_encode(part))


def _is_typable(text: str) -> bool:
    """Return True if the text can be suggested in a player's chat box."""
    fits = byte_size(_escape_double_spaces(_encode(text))) <= _MAX_SUGGESTION_BYTES
    return text.isprintable() and safe_to_show(text) == text and fits


def _escape_double_spaces(encoded: str) -> str:
    """Escape repeated spaces, which Paper collapses in a command, even within quotes."""
    return re.sub(r"(?<= ) ", r"\\u0020", encoded) if "  " in encoded else encoded
