"""Writes values into command storage, in commands that each fit one RCON packet.

Text is only ever written inside a quoted string, so it cannot become part of a command. It
arrives unchanged, `§` included, with two exceptions before 1.21.5. A NUL becomes U+FFFD. And Paper
and Spigot collapse runs of spaces, so there a new part starts inside each run. Where there are no
parts, as in a field or a list, the later spaces of a run become no-break spaces.
"""

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bridge.common.errors import InvalidError
from bridge.minecraft import snbt
from bridge.minecraft.connection import byte_size
from bridge.minecraft.server_commands import OWN_COMMAND_BYTES, Command, modify_storage

MAX_PART_BYTES = 1300
"""Limit: The size of one string in a response, which must fit in one command. A longer text is
split into parts, and a longer array fails with `BAD_REQUEST`."""

_NEEDS_ESCAPE = re.compile(r"[\x00-\x1f]|(?<= ) ")
_LATER_SPACE = re.compile(r"(?<= ) ")
_PLAIN_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Writer:
    """Turns values into SNBT and storage commands for one kind of server.

    Its methods raise ValueError, saying why, for a value that this server cannot be sent.
    """

    is_modern: bool
    """Whether the server is 1.21.5 or later, where strings have escapes and lists may mix types."""
    collapses_spaces: bool = False
    """Whether the server collapses runs of spaces, as Paper and Spigot do even within quotes."""

    def commands(self, storage: str, path: str, value: Any) -> Iterator[Command[bool]]:
        """Yield the commands that set a path to the value, with a compound's keys in order."""
        return self._write_commands(storage, path, "set", value)

    def parts(self, text: str) -> Iterator[str]:
        """Cut text into pieces that each arrive unchanged, and join up to the whole."""
        pieces = re.split(r"(?<= )(?= )", text) if self._loses_spaces else [text]
        for piece in pieces:
            while (cut := self._part_length(piece)) < len(piece):
                yield piece[:cut]
                piece = piece[cut:]
            yield piece

    def split_long(self, value: Any) -> Any:
        """Return the value with each string that is too long replaced by a list of its parts."""
        if isinstance(value, dict) and not snbt.typed_literal(value):
            return {key: self.split_long(item) for key, item in value.items()}
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            # Split all or none, because before 1.21.5 a list cannot mix strings and lists.
            is_any_long = any(map(self._is_long, value))
            return [list(self.parts(item)) for item in value] if is_any_long else value
        if isinstance(value, list):
            return [self.split_long(item) for item in value]
        if isinstance(value, str) and self._is_long(value):
            return list(self.parts(value))
        return value

    def first_part(self, text: str) -> str:
        """Return as much of the start of the text as fits in one part."""
        return text[: self._part_length(text)]

    def literal(self, value: Any) -> str:
        """Return the value as SNBT."""
        if typed := snbt.typed_literal(value):
            return typed
        match value:
            case bool():
                return f"{value:d}b"
            case int() if -(2**63) <= value < 2**63:
                return str(value) if -(2**31) <= value < 2**31 else f"{value}L"
            case float():
                return f"{value!r}d"
            case str():
                return self._quoted(value)
            case list():
                items = [self.literal(item) for item in value]
                if not self.is_modern and len(set(map(_tag_type, items))) > 1:
                    raise InvalidError("it has a list of mixed types, which needs Minecraft 1.21.5")
                return f"[{','.join(items)}]"
            case dict() if "" not in value:
                entries = (
                    f"{self._compound_key(key)}:{self.literal(item)}" for key, item in value.items()
                )
                return f"{{{','.join(entries)}}}"
        raise InvalidError(
            "it contains a null, an empty key or a very large number, which NBT does not support"
        )

    @property
    def _loses_spaces(self) -> bool:
        """Whether the server collapses spaces, and has no escapes with which to prevent that."""
        return self.collapses_spaces and not self.is_modern

    def _write_commands(
        self, storage: str, path: str, verb: str, value: Any
    ) -> Iterator[Command[bool]]:
        """Yield one command that sets or appends the value, or several if it is too long.

        A long list or compound is created empty, and then filled item by item.
        """
        whole = modify_storage(storage, path, verb, self.literal(value))
        if byte_size(whole.text) <= OWN_COMMAND_BYTES:
            yield whole
            return
        if not (value and isinstance(value, list | dict)) or snbt.typed_literal(value):
            raise InvalidError(
                "an array or an NBT path inside it is too long for one command. Keep arrays and "
                "paths under about {limit:,} bytes",
                limit=MAX_PART_BYTES,
            )
        yield from self._write_commands(storage, path, verb, type(value)())
        if verb == "append":
            path += "[-1]"
        if isinstance(value, list):
            for item in value:
                yield from self._write_commands(storage, path, "append", item)
        else:
            for key, item in value.items():
                yield from self._write_commands(storage, f"{path}.{_path_key(key)}", "set", item)

    def _is_long(self, text: str) -> bool:
        """Return True if the text, once quoted, does not fit in one part."""
        return byte_size(self._quoted(text)) > MAX_PART_BYTES

    def _compound_key(self, key: str) -> str:
        """Return a compound's key as SNBT, quoted only if it must be."""
        return key if _PLAIN_KEY.fullmatch(key) else self._quoted(key)

    def _quoted(self, text: str) -> str:
        """Return the text as a quoted SNBT string, escaped as far as this server allows."""
        quoted = snbt.quote(text)
        if self.is_modern:
            quoted = quoted.replace("\n", "\\n")
            return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
        if self._loses_spaces:
            quoted = _LATER_SPACE.sub("\N{NO-BREAK SPACE}", quoted)
        # Other control characters, newlines too, are sent as they are. A NUL would end the packet.
        return quoted.replace("\0", "\ufffd")

    def _part_length(self, text: str) -> int:
        """Return how many characters go in the first part, ending after a space if one is near."""
        lengths = range(1, min(len(text), MAX_PART_BYTES) + 1)
        fits = bisect.bisect(
            lengths, MAX_PART_BYTES, key=lambda n: byte_size(self._quoted(text[:n]))
        )
        after_space = text.rfind(" ", 0, fits) + 1
        return after_space if fits < len(text) and after_space > fits // 2 else fits


def _path_key(key: str) -> str:
    """Return a key as it is written in an NBT path, where no version has escapes."""
    if _NEEDS_ESCAPE.search(key):
        raise InvalidError(
            "in a value this large, a key must not contain a control character or two spaces in a "
            "row"
        )
    return key if _PLAIN_KEY.fullmatch(key) else snbt.quote(key)


def _tag_type(literal: str) -> str:
    """Return the mark of an SNBT literal's type: how it opens, or else its suffix."""
    opening = re.match(r'\[[BIL];|[\[{"]', literal)
    return opening[0] if opening else literal[-1].strip("0123456789")
