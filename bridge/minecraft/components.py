"""Renders spans as text components, in commands that each fit one RCON packet.

Minecraft 1.21.5 renamed the keys of click and hover events, and a server ignores the keys of the
other era. Components are made with the new keys, and `with_old_keys` converts one as it is sent. So
a message that is kept while the server is upgraded still suits it.

Sending the keys of both eras would nearly double the size of a line of items.
"""

import bisect
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bridge.minecraft.connection import MAX_COMMAND_BYTES, byte_size
from bridge.text.spans import Span, safe_to_show, shorten

NEW_KEYS_SINCE = (1, 21, 5)

# Together these leave room for text in a command, whatever a span carries.
_MAX_SUGGESTION_BYTES = 256
"""Limit: The size of the text that a click puts in the chat box, which holds 256 characters. The
message is shown without the click."""
_MAX_ID_BYTES = 200
"""Limit: The size of a translation key, or of the id of a tooltip's item. The text is shown without
the translation or the tooltip."""
_MAX_HOVER_BYTES = 500
"""Limit: The size of a tooltip's text. The text is cut."""

_NAME_LENGTH = 60  # A span as short as this may be a name, so a line is not broken inside it.
_SEPARATOR = re.compile(r" ?[,+→] ")
_ITEM_ID = re.compile(r"(?:[a-z0-9_.-]+:)?[a-z0-9_./-]+")
_OLD_ITEM_KEYS_GROWTH = len("hoverEvent" + "contents") - len("hover_event" + "id")
_FLAGS = ("bold", "italic", "underlined", "strikethrough")
_JOINER = "\u200d"
_LINE_BREAK = Span("\n")
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

_Part = dict[str, Any]


def split(spans: Iterable[Span], head_bytes: int, margin: Span | None = None) -> Iterator[str]:
    """Yield components that each fit a command. `margin` starts every line of them.

    A component is plain JSON, which is also the SNBT that servers read from 1.21.5 on.
    """
    # The first, empty part keeps the others from inheriting a style.
    room = MAX_COMMAND_BYTES - head_bytes - len(' [""]')
    for message in _pack_lines(_split_lines(spans), room, [margin] if margin else []):
        yield _encode(["", *map(_as_part, message)])


def has_events(component: str) -> bool:
    """Return True if a component has a click or a tooltip. In text, quotes would be escaped."""
    return '_event":{"' in component


def has_item_tooltips(component: str) -> bool:
    """Return True if a component names an item, which the server may not have."""
    return '{"action":"show_item"' in component


def without_item_tooltips(component: str) -> str:
    """Return a component with its items' tooltips removed, and all else as it was."""

    def remove(part: _Part) -> None:
        if "id" in part.get("hover_event", ()):
            del part["hover_event"]

    return _edit_parts(component, remove)


def with_old_keys(component: str) -> str:
    """Return a component with its clicks and tooltips as servers before 1.21.5 read them."""

    def convert(part: _Part) -> None:
        if click := part.pop("click_event", None):
            part["clickEvent"] = {"action": click["action"], "value": click["command"]}
        if hover := part.pop("hover_event", None):
            # An older server takes text as `value` too.
            part["hoverEvent"] = {"contents" if key == "id" else key: hover[key] for key in hover}

    return _edit_parts(component, convert)


def _edit_parts(component: str, edit: Callable[[_Part], None]) -> str:
    """Return a component after `edit` has changed each of its styled parts in place."""
    parts = json.loads(component)
    for part in parts:
        if isinstance(part, dict):
            edit(part)
    return _encode(parts)


def _split_lines(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """Yield the spans of each line of text, made safe to show."""
    line: list[Span] = []
    for span in map(_made_safe, spans):
        first, *others = span.text.split("\n")
        if first:
            line.append(span.with_text(first))
        for text in others:
            yield line
            line = [span.with_text(text)] if text else []
    yield line


def _made_safe(span: Span) -> Span:
    """Return a span without whatever is unsafe to show, too long, or sure to be rejected."""
    item = _if_usable(span.item, _MAX_ID_BYTES)
    return span._replace(
        text=safe_to_show(span.text),
        suggest=_if_usable(span.suggest, _MAX_SUGGESTION_BYTES),
        translate=_if_usable(span.translate, _MAX_ID_BYTES),
        item=item if item and _ITEM_ID.fullmatch(item) else None,
        hover=span.hover and _shortened_hover(safe_to_show(span.hover)),
    )


def _if_usable(text: str | None, max_bytes: int) -> str | None:
    """Return text that is only of use whole, or None if it is too long or not safe as it is."""
    if text and text.isprintable() and safe_to_show(text) == text:
        return text if byte_size(_encode(text)) <= max_bytes else None
    return None


def _shortened_hover(text: str) -> str:
    """Return hover text that is within its limit, ending with an ellipsis if it was cut."""
    fits = _longest_fitting(
        text, _MAX_HOVER_BYTES, lambda length: byte_size(_encode(shorten(text, length)))
    )
    return shorten(text, fits)


def _pack_lines(lines: Iterable[list[Span]], room: int, margin: list[Span]) -> Iterator[list[Span]]:
    """Yield the lines packed into messages of at most `room` bytes.

    Each message starts a new line in chat, so break where the text does, if it fits.
    """
    message: list[Span] | None = None
    used = 0
    margin_size, break_size = _size(*margin), _size(_LINE_BREAK)
    for line in lines:
        size = margin_size + _size(*line)
        if message is not None:
            used += break_size + size
            if used <= room:
                message += [_LINE_BREAK, *margin, *line]
                continue
            yield message
        *full, last = [line] if size <= room else _wrap(line, room - margin_size)
        yield from (margin + piece for piece in full)
        message = margin + last
        used = _size(*message) if full else size
    yield message or []


def _wrap(line: list[Span], room: int) -> list[list[Span]]:
    """Split a line that is too long for one message into several."""
    pieces: list[list[Span]] = [[]]
    room_left = room
    for at, span in enumerate(line):
        size = _size(span)
        is_name = span.translate or span.item or len(span.text) <= _NAME_LENGTH
        entry_size = _size(*_entry_at(line, at)) or size
        if is_name and (room_left < entry_size <= room or room_left < size <= room):
            pieces.append([])
            room_left = room
        if size <= room_left:
            pieces[-1].append(span)
            room_left -= size
            continue
        plain, text = span._replace(translate=None), span.text
        while text:
            cut = _cut_position(plain, text, room_left, must_cut=not pieces[-1])
            if cut:
                pieces[-1].append(plain.with_text(text[:cut]))
                room_left -= _size(pieces[-1][-1])
            text = text[cut:]
            if text:
                pieces.append([])
                room_left = room
    return pieces


def _entry_at(line: list[Span], at: int) -> list[Span]:
    """Return the entry of a list that starts at a span, such as "4 Stick, ", or else nothing."""
    if not (at and _SEPARATOR.fullmatch(line[at - 1].text)):
        return []
    ends = (end for end in range(at, len(line)) if _SEPARATOR.fullmatch(line[end].text))
    return line[at : next(ends, len(line)) + 1]


def _cut_position(span: Span, text: str, room: int, *, must_cut: bool) -> int:
    """Return how much of the text to put in this room. 0 leaves it all for the next message."""
    fits = _longest_fitting(text, room, lambda length: _size(span.with_text(text[:length])))
    if fits == len(text):
        return fits
    after_space = text.rfind(" ", 0, fits) + 1
    if after_space > fits // 2:
        return after_space
    whole = next((at for at in range(fits, 0, -1) if not _belong_together(text, at)), 0)
    return whole or (fits if must_cut else 0)


def _longest_fitting(text: str, room: int, size_at: Callable[[int], int]) -> int:
    """Return how many characters of the text fit in the room, given the bytes of each length."""
    return bisect.bisect_right(range(1, min(len(text), room) + 1), room, key=size_at)


def _belong_together(text: str, at: int) -> bool:
    """Return True if a cut here would separate an accent from its letter, or split an emoji."""
    before, after = text[at - 1], text[at]
    is_skin_tone = "\U0001f3fb" <= after <= "\U0001f3ff"
    return _JOINER in (before, after) or is_skin_tone or unicodedata.category(after)[0] == "M"


def _size(*spans: Span) -> int:
    """Return the most bytes that the spans add to a component in either era, with their commas."""
    return sum(
        1 + byte_size(_encode(_as_part(span))) + (_OLD_ITEM_KEYS_GROWTH if span.item else 0)
        for span in spans
    )


def _as_part(span: Span) -> _Part | str:
    """Return a span as one part of a component."""
    if span is _LINE_BREAK:
        return span.text
    part: _Part = {"text": span.text}
    if span.translate:  # The fallback is a format string.
        part = {"translate": span.translate, "fallback": span.text.replace("%", "%%")}
    if span.color:
        part["color"] = span.color
    part |= {flag: True for flag in _FLAGS if getattr(span, flag)}
    if span.suggest:
        part["click_event"] = {"action": "suggest_command", "command": span.suggest}
    if span.item:
        part["hover_event"] = {"action": "show_item", "id": span.item}
    elif span.hover:
        part["hover_event"] = {"action": "show_text", "value": span.hover}
    return part


def _encode(value: object) -> str:
    """Return JSON with repeated spaces escaped, since Paper collapses them even within quotes."""
    encoded = _to_json(value)
    return re.sub(r"(?<= ) ", r"\\u0020", encoded) if "  " in encoded else encoded
