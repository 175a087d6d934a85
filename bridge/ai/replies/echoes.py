"""Removes the pieces of a prompt that a provider quotes in its error.

An error goes to the console, to `ai errors` and to the error files in the world, and `forget` does
not erase it there. So it must not carry a private question.
"""

import json
from collections.abc import Iterator
from itertools import groupby

from bridge.ai.replies.loose_json import as_mappings, as_text, parse

_HIDDEN = "[...]"
_PIECE_BYTES = 20
"""Limit: The shortest piece of a prompt that is removed from a provider's error. A shorter piece is
removed only if it is a whole message."""
_SHORTEST_MESSAGE_BYTES = 6  # A message such as `hi` or `model` is part of many ordinary errors.


def without_echoes(error: str, sent: bytes) -> str:
    """Return an error with each quoted piece of the request `sent` replaced by a mark.

    Pieces are measured in bytes, so that fewer letters are enough in a script such as Japanese.
    """
    texts = [form for text in _texts_in(sent) for form in _quoted_forms(text)]
    prompt = b"\n".join(texts)
    data = error.encode(errors="ignore")
    pieces = {data[start : start + _PIECE_BYTES] for start in range(len(data) - _PIECE_BYTES + 1)}
    echoes = {piece for piece in pieces if piece in prompt}
    echoes |= {text for text in texts if _SHORTEST_MESSAGE_BYTES <= len(text) < _PIECE_BYTES}
    hidden = set[int]()
    for echo in echoes:
        start = data.find(echo)
        while start >= 0:
            hidden.update(range(start, start + len(echo)))
            start = data.find(echo, start + 1)
    return "".join(
        _HIDDEN if is_hidden else bytes(data[place] for place in places).decode(errors="ignore")
        for is_hidden, places in groupby(range(len(data)), hidden.__contains__)
    )


def _texts_in(sent: bytes) -> Iterator[str]:
    """Yield the text of each message in a chat request, or each input of an embedding request."""
    request = parse(sent) or {}
    if isinstance(inputs := request.get("input"), list):
        yield from map(as_text, inputs)
    for message in as_mappings(request.get("messages")):
        content = message.get("content")
        yield as_text(content)
        yield from (as_text(part.get("text")) for part in as_mappings(content))


def _quoted_forms(text: str) -> set[bytes]:
    """Return a text as an error may quote it: on one line, or with JSON's escapes."""
    forms = (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    return {" ".join(form.split()).encode() for form in forms}
